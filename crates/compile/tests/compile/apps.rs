//! Generated apps: what goes into a site, and the way back from it to the source.

use vibeproof_compile::{BuildOptions, Types};
use vibeproof_source::DiagnosticKind;

use crate::{build, build_with, fault, file, site};

#[tokio::test]
async fn a_site_holds_only_what_the_app_uses() {
    let app =
        "import { Star } from 'lucide-react';\nimport { format } from 'date-fns';\nexport default () => <Star />;";
    let build = build(&[("App.tsx", app), ("Unused.tsx", "import 'three';")]).await;
    assert_eq!(Vec::from_iter(build.packages.keys()), ["lucide-react", "react", "react-dom"]);
    let (_, icons) = file(&build, "lucide-react");
    assert!(icons.contains("\"star\"") && icons.len() < 10_000, "{} bytes", icons.len());
    assert!(site(&build).total_bytes() < 300_000);
}

#[tokio::test]
async fn libraries_that_share_state_have_one_instance() {
    let app =
        "import { useParams } from 'react-router';\nimport { BrowserRouter, useNavigate } from 'react-router-dom';
        import { useNavigate as again } from 'react-router';
        const Page = () => <p>{useParams().id}{String(useNavigate() === again())}</p>;
        export default () => <BrowserRouter><Page /></BrowserRouter>;";
    let site = site(&build(&[("App.tsx", app)]).await);
    for mark in ["useNavigate() may be used only", ".useSyncExternalStore=function"] {
        let copies = site.iter().filter(|(_, code)| String::from_utf8_lossy(code).contains(mark)).count();
        assert_eq!(copies, 1, "{mark}");
    }
}

#[tokio::test]
async fn a_place_in_the_site_maps_to_its_source() {
    let app = "type Unused = 1;\r\n\r\nexport default function App() {\r\n  const a = ['🙂', import.meta.env.MODE, (null as any).boom()];\r\n  return <p>{a}</p>;\r\n}";
    let build = build(&[("App.tsx", app)]).await;
    let (path, code) = file(&build, "App_");
    let (line, text) = code.lines().enumerate().find(|(_, text)| text.contains("boom")).unwrap();
    let column = text[..text.find("boom").unwrap()].encode_utf16().count() as u32 + 1;
    let place = build.locate(&format!("http://app.localhost:1/{path}"), line as u32 + 1, column).unwrap();
    assert_eq!((place.file.as_str(), place.line, place.column), ("App.tsx", 4, 55));
    assert!(place.frame.unwrap().contains("> 4 |"));
    assert_eq!(build.locate(&file(&build, "react_").0, 1, 1), None);
}

#[tokio::test]
async fn elements_are_tagged_only_on_request() {
    let app = "import { Button } from '@/components/ui/button';\nexport default () => (\n<main>\n<Button />\n<mesh />\n</main>);";
    let tagged = build_with(&[("App.tsx", app)], BuildOptions { tag_sources: true, ..BuildOptions::default() }).await;
    let (_, code) = file(&tagged, "App_");
    assert_eq!(
        Vec::from_iter(code.split("\"data-source\": \"").skip(1).map(|rest| &rest[..9])),
        ["App.tsx:3", "App.tsx:4"]
    );
    assert!(!file(&tagged, "button_").1.contains("data-source"));
    assert!(!file(&build(&[("App.tsx", app)]).await, "App_").1.contains("data-source"));
}

#[tokio::test]
async fn data_and_assets_are_imported_and_a_title_stays_text() {
    let app = "import data, { size } from './data.json';\nimport logo from './my logo.svg';\nimport notes from './notes.md?raw';
        export default () => <img src={logo} alt={notes + data.size + size} />;";
    let files = [
        ("App.tsx", app),
        ("data.json", "{\"size\":3}"),
        ("my logo.svg", "<svg/>"),
        ("notes.md", "# \"a\""),
        ("public/a.txt", "a"),
    ];
    let build = build_with(&files, BuildOptions { title: Some("</title><b>".into()), ..BuildOptions::default() }).await;
    let site = site(&build);
    let (logo, _) = site.iter().find(|(_, content)| **content == "<svg/>").unwrap();
    assert!(site.iter().any(|(_, code)| *code == format!("export default \"/{logo}\";")));
    assert_eq!(file(&build, "notes_").1, r##"export default "# \"a\"";"##);
    assert_eq!(file(&build, "a.txt").0, "a.txt");
    assert!(file(&build, "index.html").1.contains("<title>&lt;/title&gt;&lt;b&gt;</title>"));
}

#[tokio::test]
async fn a_model_cannot_choose_packages_or_leave_one() {
    let manifest = r#"{ "dependencies": { "left-pad": "1" } }"#;
    for specifier in ["left-pad", "esbuild", "react/../../../x", "react/absent"] {
        let app = format!("import pad from '{specifier}';\nexport default () => <p>{{pad()}}</p>;");
        let build = build(&[("App.tsx", &app), ("package.json", manifest)]).await;
        assert_eq!((build.diagnostics[0].kind, fault(&build).1), (DiagnosticKind::Import, Some(1)), "{specifier}");
    }
}

#[tokio::test]
async fn an_add_on_is_found_without_its_extension() {
    let app = "import { OrbitControls } from 'three/addons/controls/OrbitControls';\nexport default () => <p>{OrbitControls.name}</p>;";
    assert!(file(&build(&[("App.tsx", app)]).await, "three-addons").1.contains("as OrbitControls"));
}

#[tokio::test]
async fn the_names_of_a_commonjs_package_are_checked() {
    let build =
        build(&[("App.tsx", "import { useNothing } from 'react';\nexport default () => <p>{useNothing()}</p>;")]).await;
    assert!(fault(&build).2.contains("useNothing"));
}

#[tokio::test]
async fn type_errors_are_hints_and_never_stop_a_build() {
    let app = "import { useState } from 'react';\nimport { Button } from '@/components/ui/button';\nimport './a.css';
        export default function App() {\nconst [user] = useState<{ name: string } | null>(null);
        return <Button onClick={(event) => event.preventDefault()}>{user.name}</Button>;\n}";
    let build = build_with(
        &[("App.tsx", app), ("a.css", "")],
        BuildOptions { types: Types::Always, ..BuildOptions::default() },
    )
    .await;
    let hints = build.hints.iter().map(|hint| (hint.kind, hint.line, hint.message.as_str()));
    assert_eq!(Vec::from_iter(hints), [(DiagnosticKind::Type, Some(6), "'user' is possibly 'null'.")]);
    assert!(build.site.is_some());
}
