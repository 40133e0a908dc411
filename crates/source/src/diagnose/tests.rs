//! What is diagnosed, what is not, and the limits.

use std::sync::Mutex;

use crate::testing::{World, leaves, leaves_among, refuses, repaired};
use crate::{Draft, Files, Lookup, Modules, limits, repair};

#[test]
fn all_faults_come_at_once_with_their_nearest_names() {
    let app = "import { useStat } from 'react';
import { Line } from 'react-chartjs-2';
import Seats from './SeatPlan';
import Broken from './Broken';
export default function App() {
  const [stamps, setStamps] = useStat(early);
  const early = 1, tariff = 2;
  stamps = tarif;
  return [Line, Seats, Broken];
}";
    let broken = "export default () => (\n  <section>\n  </aside>\n);";
    let draft = repaired(&[("App.tsx", app), ("SeatingPlan.tsx", ""), ("Broken.tsx", broken)]);
    insta::assert_snapshot!(draft.diagnostics.iter().map(|fault| fault.render()).collect::<Vec<_>>().join("\n\n"));
}

#[test]
fn each_kind_has_its_code() {
    refuses("cut-off", "export default function App() {\n  return [1,");

    refuses("syntax", "export default function One() {}\nexport default function Two() {}");
    refuses("syntax", "function a() {}\nfunction a(b) {}\nexport default a;");
    refuses("syntax", "const a = 1;\nexport { a };\nexport { a };\nexport default a;");
    refuses("syntax", "export default function App() {\n  import a from 'react';\n}");
    refuses("syntax", "const a;\nexport default a;");
    refuses("unknown-export", "import * as THREE from 'three';\nexport default () => new THREE.Geometry(THREE.Old);");
    refuses("cut-off", "export default () => (\n  <p>Some te");
    refuses("constant-assigned", "const total = 0;\nexport default () => total++;");
    refuses("used-before-declared", "export default App;\nconst App = () => 1;");
    let mut files = Files::new();
    files.insert("App.tsx", vec![0xff, 0xfe, b'a', 0]).unwrap();
    assert_eq!(repair(files, &World).diagnostics[0].code, "not-text");
}

#[test]
fn sound_code_that_looks_faulty_is_left_alone() {
    for app in [
        "import type { Gone } from './gone';\nimport { Unused } from 'nowhere';\nexport default (a: Gone) => a;",
        "declare const injected: string;\nexport default () => injected;",
        "window.counter = 0;\nexport default () => counter;",
        "const later = () => size;\ntype Size = typeof size;\nconst size = 1;\nexport default later;",
        "class A { b = c; }\nconst c = [];\nc[0] = 1;\nexport default () => A;",
        "type A = 1;\ntype A = 2;\nexport default (a: NodeJS.Timeout, b: typeof Gone) => a;",
        "enum Way { Up, Down = Up }\nfunction f(a: 1): 1;\nfunction f(a) { return arguments[0]; }\nexport default () => f(Way.Up);",
        "\u{feff}export default () => [new ResizeObserver(fetch), structuredClone(crypto), webkitAudioContext];",
    ] {
        leaves(app);
    }
    leaves_among(&[("App.tsx", "export default () => 1;"), ("unused.tsx", "import 'nowhere'; <<<")]);
    leaves_among(&[
        ("App.tsx", "import { a } from './all';\nexport default () => a;"),
        ("all.ts", "export * from './a';\nexport * from './all';"),
        ("a.ts", "export const { a } = { a: 1 };"),
    ]);
}

#[test]
fn a_worker_is_part_of_the_app() {
    for app in [
        "export default () => new URL('./work.ts', import.meta.url);",
        "import W from './work?worker';\nexport default () => W;",
    ] {
        let draft = repaired(&[("App.tsx", app), ("work.ts", "importScripts(missing);")]);
        assert_eq!(Vec::from_iter(draft.diagnostics.iter().map(|fault| &*fault.message)), ["`missing` is not defined"]);
    }
}

#[test]
fn only_the_packages_in_use_are_asked_for() {
    struct Cold(Mutex<Vec<String>>);
    impl Modules for Cold {
        fn lookup(&self, specifier: &str) -> Lookup {
            self.0.lock().unwrap().push(specifier.into());
            Lookup::Pending
        }
        fn packages(&self) -> Vec<String> {
            World.packages()
        }
        fn kit(&self) -> &Files {
            World.kit()
        }
    }
    let app =
        "import { create } from 'zustand';\nimport { Scene } from 'three';\nexport default () => create(useState());";
    let cold = Cold(Mutex::default());
    let draft = repair(Files::from_texts([("App.tsx", app)]).unwrap(), &cold);
    assert_eq!(Vec::from_iter(draft.wanted), ["react", "zustand"]);
    assert_eq!(cold.0.lock().unwrap().len(), 2);
}

#[test]
fn any_nesting_is_refused_without_overflow() {
    let nests = [
        ("(", ")"),
        ("[", "]"),
        ("<a>", "</a>"),
        ("!", ""),
        ("a=>", ""),
        ("a+", ""),
        ("new ", ""),
        ("a?a:", ""),
        ("a=", ""),
    ];
    let hidden = [("(')'+", ")"), ("`${", "}`"), ("typeof ", ""), ("", ".a"), ("", "()"), ("-", " "), ("é**", "")];
    for (open, close) in nests.into_iter().chain(hidden) {
        for depth in [limits::NESTING + 1, 9_000, 20_000] {
            let app =
                format!("export default () => {}a{};", open.replace('-', "- ").repeat(depth), close.repeat(depth));
            let draft = repair(Files::from_texts([("App.tsx", &*app)]).unwrap(), &World);
            assert_eq!(draft.diagnostics[0].code, "limit", "{open} {depth}");
        }
    }
    refuses("limit", &format!("{}1;", "if (a) b; else ".repeat(30_000)));
    refuses("limit", &format!("type A = {}1;", "keyof ".repeat(30_000)));
    refuses("limit", &" ".repeat(limits::SCRIPT_BYTES + 1));
    leaves(&format!("export default () => {}{};", "<a>".repeat(900), "</a>".repeat(900)));
}

const SOUND: &str = "import { useState } from 'react';\nimport { Star } from \"lucide-react\";\n// é\nconst all = [{ text: 'Año', n: `${1}` }];\n\
    export default function App() {\n  const [n, setN] = useState(0);\n  return (\n    <p className=\"a\" onClick={() => setN(n + 1)}>\n      \
    <Star /> 你好 {n > 1 && all.map((a) => <b>{a.text}</b>)}\n    </p>\n  );\n}\n";

const FAULTY: &str = "const { z } = require('zustand');\nimport Link from 'next/link';\nimport { Foo, Star, Star } from 'lucide-react';\n\
    import { Switch, Route } from 'react-router-dom';\nimport './a.css';\nfunction Star() {}\n<!-- é -->\nasync function App() {\n  \
    useEffect(async () => { await toast(process.env.A); }, []);\n  \
    return <Switch class={cn(`bg-opacity-50`)} style=\"color: red\"><br><Button>a > b &amp; “c”</Button></Switch><p />;\n}\n\
    ReactDOM.render(<App />, root);\n";

#[test]
fn fuzz_damage_is_mended_for_good_or_diagnosed() {
    vibeproof_fuzz::fuzz("repair", &[SOUND, FAULTY], |app| {
        let files = Files::from_texts([("App.tsx", app)]).unwrap();
        let draft = repair(files.clone(), &World);
        assert_eq!(draft.repairs.is_empty(), draft.files == files);
        draft.diagnostics.iter().for_each(|fault| drop(fault.render()));
        if draft.is_sound() {
            assert_eq!(repair(draft.files.clone(), &World), Draft::from(draft.files.clone()));
        }
        draft.is_sound()
    });
}
