//! Specs as people type them.

use vibeproof_spec::{ScenarioKind, Spec, TEMPLATE};

const STEPS: &str = "```yaml\n- click: Add\n- see: Milk\n```\n";

/// The requirements, then what each scenario covers and how many steps it has.
fn outline(text: &str) -> String {
    let spec = Spec::parse(&text.replace("STEPS", STEPS)).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let requirements = spec.requirements.iter().map(|r| format!("{} {}", r.id, r.text));
    let scenarios = spec.scenarios.iter().map(|s| format!("{} x{}", s.covers.join("+"), s.steps.len()));
    requirements.chain(scenarios).collect::<Vec<_>>().join(" | ")
}

#[test]
fn the_template_reads_in_full() {
    let spec = Spec::parse(TEMPLATE).unwrap();
    assert_eq!(spec.title, "My app");
    assert_eq!(spec.goal, "Say in one sentence who uses the app, and for what.");
    assert_eq!(
        spec.requirements.iter().map(|r| r.id.as_str()).collect::<Vec<_>>(),
        ["FR-001", "FR-002", "UI-001", "AC-001"]
    );
    assert_eq!(spec.out_of_scope, ["Accounts and sharing."]);
    assert_eq!(spec.setup, []);
    let scenarios: Vec<_> = spec.scenarios.iter().map(|s| (s.kind, s.covers.len(), s.steps.len())).collect();
    assert_eq!(scenarios, [(ScenarioKind::HappyPath, 3, 5), (ScenarioKind::EdgeCase, 1, 3)]);
}

#[test]
fn what_editors_add_changes_nothing() {
    for saved in [format!("\u{feff}{TEMPLATE}"), TEMPLATE.replace('\n', "\r\n"), TEMPLATE.replace('\n', "\r")] {
        assert_eq!(Spec::parse(&saved), Spec::parse(TEMPLATE));
    }
}

#[test]
fn other_layouts_give_the_same_spec() {
    for text in [
        "## REQUIREMENTS\n* fr-001 - Add\n* fr-002 - Keep\n## TESTS\n### Adding (fr1)\nSTEPS",
        "Requirements\n============\n1. **FR-001**: Add\n2. **FR-002:** Keep\n\nScenario 1: Adding [FR-001]\nSTEPS",
        "**Features**\n- [ ] Add\n- [x] Keep\n\n**Test cases**\n\n**Adding (FR-001)**\nSTEPS",
        "Goal: a list\nRequirements:\n• Add\n• Keep\nScenarios:\nTest 1: Adding\nCovers: FR-001\nSTEPS",
        "## 2. 🧩 Core features\n| ID | Text |\n|---|---|\n| FR-001 | Add |\n| FR-002 | Keep |\n## 3. Scenarios\n1. Adding (FR-001)\n\nSTEPS",
        "# App\n## Functional\n### FR-001\nAdd\n### FR-002: Keep\n## Scenario 1 – Adding (FR-001)\n- click: Add\n- see: Milk\n",
        "##Requirements\nFR-001 Add\n\nFR-002: Keep\n##Scenarios\n### Happy paths\n#### Adding (FR-001)\n**Steps:**\nSTEPS",
        "# Liste\n## Anforderungen\n- Add\n- Keep\n## Szenarien\n**Scenario 1:** Größe (FR-001)\nSTEPS",
        "## Requirements\n- Add\n\nSTEPS\n- Keep\n## Notes\n- Uses React\n",
        "## Requirements\n- Add\n- Keep\n## Scenarios\n### Add\nSTEPS",
        "---\nowner: me\n---\n## Requirements\nThe app must:\n- [FR-001] Add\n- (FR-002) Keep\n\n---\n## Scenarios\nScenario: Adding UTF-8 (FR-001)\nSTEPS---\n",
        "## Requirements\n- FR-001: Add\n- FR-002: Keep\n## For the designer\n- Blue\n## Scenarios\n**Scenario 1:** Adding (FR-001)\n1. Open it\n2. Type\n\nSTEPS",
    ] {
        assert_eq!(outline(text), "FR-001 Add | FR-002 Keep | FR-001 x2", "{text}");
    }
}

#[test]
fn a_requirement_keeps_all_of_its_text() {
    let text = "## Requirements\n- Shows `<b>` and\n  2*3*4\n  - in red\n- Top 10 scores\n- MP3 files play\n## UI\n- Esc closes\n## Done when\n- AC-001: A\n- B\n";
    let expected = "FR-001 Shows <b> and 2*3*4 in red | FR-002 Top 10 scores | FR-003 MP3 files play | UI-001 Esc closes | AC-001 A | AC-002 B";
    assert_eq!(outline(text), expected);
}

#[test]
fn ranges_and_scenarios_alone_are_understood() {
    let ranged = "- FR-1: A\n- FR-2: B\n- FR-3: C\n\nScenario 1: All (FR-1 to FR-3)\nSTEPS";
    assert_eq!(outline(ranged), "FR-1 A | FR-2 B | FR-3 C | FR-1+FR-2+FR-3 x2");
    assert_eq!(outline("## Scenarios\n### Add milk\nSTEPS"), "FR-001 Add milk | FR-001 x2");
}

#[test]
fn setup_and_weights_are_read() {
    let text = format!(
        "## Requirements\n- A\n## Setup\nLog in.\n{STEPS}## Weights\n- Edge cases: 40%\n- Design quality = 0\n"
    );
    let spec = Spec::parse(&text).unwrap();
    assert_eq!((spec.setup.len(), spec.scenarios.len()), (2, 0));
    assert_eq!(spec.weights, [("edge_cases".to_owned(), 40.0), ("design_quality".to_owned(), 0.0)].into());
}

#[test]
fn a_mistake_names_its_line_in_the_file() {
    let head = "## Requirements\r\n- FR-001: A\r\n";
    for (rest, line, said) in [
        ("\nScenario 1: B (FR-001)\n```yaml\n- reload\n- clik: C\n```\n", 7, "`click`"),
        ("\nScenario 1: B (FR-001)\n- see: C\n- see: Order #12\n", 6, "quotes"),
        ("\nScenario 1: B (FR-002)\n", 4, "no requirement FR-002"),
        ("- FR-1: B\n", 3, "already on line 2"),
        ("\nScenario 1: B\n```yaml\n- reload\n\n**Scenario 2:** C\n```yaml\n- back\n```\n", 5, "no ``` line"),
        ("## Notes\n```yaml\n- reload\n```\n", 5, "no scenario"),
    ] {
        let error = Spec::parse(&format!("{head}{rest}")).expect_err(rest);
        assert!(error.line == line && error.message.contains(said), "{rest}: {error}");
    }
    assert!(Spec::parse("").unwrap_err().message.contains("no requirement"));
    assert!(Spec::parse(&"- A\n".repeat(501)).unwrap_err().message.contains("at most 500"));
}

#[test]
fn any_number_of_rules_may_look_like_front_matter() {
    let rules = "\n---\nSo it goes.\n\n---\n".repeat(5_000);
    assert_eq!(outline(&format!("---\ntitle: a\n---\n## Notes\n{rules}## Requirements\n- Adds")), "FR-001 Adds");
}

#[test]
fn many_lists_under_one_long_requirement_do_not_each_copy_it() {
    let lists = "```\n- reload\n```\n".repeat(3);
    let spec = Spec::parse(&format!("## Requirements\n- FR-1: {}\n{lists}", "é".repeat(5_000))).unwrap();
    assert_eq!(Vec::from_iter(spec.scenarios.iter().map(|scenario| scenario.title.chars().count())), [1_000; 3]);
}

#[test]
fn any_number_of_lists_may_open_on_one_line() {
    assert_eq!(outline(&format!("{}Adds", "- ".repeat(50_000))), "FR-001 Adds");
}
