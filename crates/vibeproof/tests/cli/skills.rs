//! What the prompts teach is true: the skills' examples and the kit build, pass the type checker and work in a browser.

use vibeproof_browser::{AppUnderTest, Browser, BrowserOptions, Effect, Page};
use vibeproof_compile::{BuildOptions, Compiler, CompilerOptions, Types, kit};
use vibeproof_generate::{Brief, Skills};
use vibeproof_host::Preview;
use vibeproof_packages::{Packages, catalogue};
use vibeproof_source::{Files, read_reply};
use vibeproof_spec::parse_steps;

const KIT_PAGE: &str = include_str!("fixtures/kit.tsx");

/// For each skill, steps that prove its example.
const EXAMPLES: [(&str, &str); 11] = [
    ("3d", "[see: { css: canvas }, changes: { that: { css: canvas }, after: [click: Spin, wait: 300ms] }]"),
    ("audio", "[click: Play A, see: 'Last note: A', expect: { sound: true }]"),
    ("charts", "[see: Mar, click: Wet months, not_see: Mar, expect: { that: { css: .recharts-rectangle }, count: 2 }]"),
    ("content", r#"[fill: { into: Markdown, text: "| a |\n| - |" }, see: { role: table }]"#),
    (
        "csv",
        r#"[upload: { into: { css: input }, name: a.csv, text: "Name;Grams\nDill;1,5\nRue;\n" }, see: "Imported 1. No name or grams in row 3",
            click: Export CSV, expect: { download: seeds.csv, text: "Dill,1.5" }]"#,
    ),
    (
        "drag-and-drop",
        "[click: Move Jig up, see: Opens with Jig, drag: { from: Drag Air, to: Drag Jig }, see: Opens with Air]",
    ),
    ("drawing", "[changes: { that: Drawing surface, after: [click: Drawing surface] }, click: Undo, see: 'Shapes: 0']"),
    (
        "forms",
        "[click: Book, see: Enter an email address, fill: { into: Email, text: a@b.test }, click: Book, see: Booked for]",
    ),
    ("games", "[click: Start, see: Playing, changes: { that: { role: img }, after: [wait: 800ms] }]"),
    ("routing", "[click: Crag Hut, reload, see: 12 beds, open: /huts/none, see: no such page]"),
    ("url-state", "[fill: { into: Search, text: wr }, reload, see: 'Found: Wren', not_see: Rook]"),
];

struct Bench {
    compiler: Compiler,
    browser: Browser,
}

impl Bench {
    fn new() -> Self {
        let packages = Packages::from_env().unwrap();
        Self {
            compiler: Compiler::new(packages.clone(), CompilerOptions::default()),
            browser: Browser::new(BrowserOptions::default(), packages),
        }
    }

    /// Builds a reply that must need no repair, and opens it.
    async fn open(&self, name: &str, reply: &str) -> (Preview, Page) {
        let options = BuildOptions { types: Types::Always, ..BuildOptions::default() };
        let build = self.compiler.build(read_reply(reply, &Files::new()), &options).await.unwrap();
        assert_eq!((build.repairs, build.diagnostics, build.hints), (vec![], vec![], vec![]), "{name}");
        let preview = Preview::start(build.site.unwrap()).await.unwrap();
        let page = self.browser.page(&AppUnderTest::generated(preview.url.parse().unwrap())).await.unwrap();
        (preview, page)
    }
}

async fn drive(name: &str, page: &mut Page, steps: &str) {
    for step in parse_steps(steps).unwrap() {
        page.run(&step).await.unwrap_or_else(|error| panic!("{name}: {step}: {error}"));
    }
    let errors: Vec<_> = page
        .take_effects()
        .into_iter()
        .filter(|effect| matches!(effect, Effect::ConsoleError { .. } | Effect::Blocked { .. }))
        .collect();
    assert_eq!(errors, [], "{name}");
}

fn rules() -> String {
    Brief::new("", vec![]).generate().system[0].as_text().unwrap().into()
}

/// The names in backticks under a heading of the rules, on the lines that `is_list` picks.
fn names_under(heading: &str, is_list: fn(&&str) -> bool) -> Vec<String> {
    let rules = rules();
    let section = rules.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.lines().filter(is_list).flat_map(|line| line.split('`').skip(1).step_by(2)).map(String::from).collect()
}

#[tokio::test]
async fn every_skills_example_works() {
    let bench = Bench::new();
    // These two need a database, and are checked in `backend_runs` and `publishing`.
    for skill in Skills::builtin().iter().filter(|skill| !["backend", "functions"].contains(&&*skill.name)) {
        let (_, steps) = EXAMPLES.iter().find(|(name, _)| *name == skill.name).expect("steps for each skill");
        let (_preview, mut page) = bench.open(&skill.name, &skill.text).await;
        drive(&skill.name, &mut page, steps).await;
    }
    bench.browser.close().await;
}

#[tokio::test]
async fn the_example_in_the_rules_works() {
    let (bench, rules) = (Bench::new(), rules());
    let example = rules.split("\n# ").find(|layer| layer.starts_with("An example")).unwrap();
    let (_preview, mut page) = bench.open("rules", example).await;
    let steps = "[click: Log swim, see: Enter a distance, fill: { into: Metres, text: 1250 }, press: Enter, reload, see: 'Total: 1,250 m']";
    drive("rules", &mut page, steps).await;
    let colour: String =
        page.evaluate("getComputedStyle(document.querySelector('button')).backgroundColor").await.unwrap();
    assert_eq!(colour, "rgb(11, 93, 107)", "an app's theme reaches the kit");
    bench.browser.close().await;
}

#[tokio::test]
async fn a_double_click_on_a_kit_button_counts_twice_and_never_reaches_the_next_row() {
    let app = r#"```tsx App.tsx
import { useState } from "react";
import { Button } from "@/components/ui/button";
export default function App() {
  const [rows, setRows] = useState([1, 2, 3]);
  const remove = (row: number) => setRows(rows.filter((it) => it !== row));
  return <main><p>Rows: {rows.length}</p><Button onClick={() => setRows([...rows, rows.length + 9])}>Add</Button>
    {rows.map((row) => <p key={row}><Button onClick={() => remove(row)}>Delete {row}</Button></p>)}</main>;
}
```"#;
    let bench = Bench::new();
    let (_preview, mut page) = bench.open("rows", app).await;
    drive("rows", &mut page, "[dblclick: Delete 1, see: 'Rows: 2', dblclick: Add, see: 'Rows: 4']").await;
    bench.browser.close().await;
}

#[tokio::test]
async fn stored_data_outlives_another_tab_a_new_shape_and_full_storage() {
    let (bench, rules) = (Bench::new(), rules());
    let example = rules.split("\n# ").find(|layer| layer.starts_with("An example")).unwrap();
    let (_preview, mut page) = bench.open("stored", example).await;
    let log = |metres: u32, then: &str| format!("[fill: {{ into: Metres, text: {metres} }}, press: Enter, {then}]");
    for (script, steps) in [
        // Another tab writes, and this one is told of it, or sleeps through it.
        ("localStorage.swims = '[100]'; dispatchEvent(new StorageEvent('storage'))", "[see: 'Total: 100 m']".into()),
        ("localStorage.swims = '[100,200]'", log(1, "reload, see: 'Total: 301 m'")),
        (r#"localStorage.swims = '{"laps":7}'"#, log(2, "see: 'Total: 2 m', not_see: not being saved")),
        (
            "window.save = Storage.prototype.setItem; Storage.prototype.setItem = () => { throw 'full' }",
            log(3, "see: 'Total: 5 m', see: not being saved"),
        ),
        ("Storage.prototype.setItem = save", log(4, "not_see: not being saved, reload, see: 'Total: 9 m'")),
    ] {
        page.evaluate::<u8>(&format!("{script}; 0")).await.unwrap();
        drive(script, &mut page, &steps).await;
    }
    assert_eq!(page.evaluate::<String>("localStorage['swims.unreadable']").await.unwrap(), r#"{"laps":7}"#);
    bench.browser.close().await;
}

#[test]
fn the_prompts_name_only_what_exists() {
    let listed = names_under("Packages", |line| line.starts_with("- "));
    assert!(listed.len() > 20);
    for package in listed.iter().chain(Skills::builtin().iter().flat_map(|skill| &skill.packages)) {
        assert!(catalogue().any(|(name, _)| package == name || package.starts_with(&format!("{name}/"))), "{package}");
    }
    let components: Vec<_> =
        kit().paths().filter_map(|path| path.strip_prefix("components/ui/")?.split('.').next()).collect();
    let mut taught = names_under("The kit", |line| line.starts_with('`'));
    // These exist for apps written elsewhere. New apps are taught one kind of toast.
    taught.extend(["toast", "toaster", "use-toast"].map(String::from));
    assert_eq!(taught.len(), components.len());
    for component in components {
        assert!(taught.iter().any(|name| name == component), "{component} is not in the prompt");
        assert!(KIT_PAGE.contains(&format!("\"@/components/ui/{component}\"")), "{component} is not on the test page");
    }
}

#[tokio::test]
async fn every_component_of_the_kit_works_and_is_accessible_in_light_and_dark() {
    let bench = Bench::new();
    let (_preview, mut page) = bench.open("kit", &format!("```tsx App.tsx\n{KIT_PAGE}```")).await;
    let widths = "[...new Set([...document.querySelectorAll('button > .lucide')].map((icon) => icon.clientWidth))]";
    assert_eq!(page.evaluate::<Vec<u32>>(widths).await.unwrap(), [16], "icons have one size, whatever their names");
    for theme in ["light", "dark"] {
        let report = page.axe().await.unwrap();
        assert_eq!(report, serde_json::json!([]), "{theme}");
        drive("kit", &mut page, "[click: Dark, wait: 1s]").await;
    }
    drive("kit", &mut page, include_str!("fixtures/kit.yaml")).await;
    assert!(
        page.evaluate::<bool>("document.documentElement.scrollWidth <= innerWidth").await.unwrap(),
        "it fits a phone"
    );
    bench.browser.close().await;
}
