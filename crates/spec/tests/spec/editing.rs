//! Editing a spec by code changes one part of it, in any style, and nothing else.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vibeproof_spec::{Requirement, RequirementKind, Scenario, ScenarioKind, Spec, Step, TEMPLATE, parse_steps};

use crate::styles::examples;

#[derive(Clone, Debug)]
enum Change {
    Reword(usize, String),
    Add(&'static str, String),
    Remove(usize),
    AddScenario(Option<usize>, ScenarioKind, String),
    RemoveScenario(usize),
    Setup(bool),
    Exclude(String),
    Weigh,
}

fn specs() -> Vec<Spec> {
    // The unclosed comment of the last example hides whatever is added after it.
    let texts = examples().into_iter().map(|(_, text, _)| text).filter(|text| !text.contains("<!-- to do"));
    texts.chain([TEMPLATE]).map(|text| Spec::parse(text).unwrap()).collect()
}

fn steps() -> Vec<Step> {
    parse_steps("- click: Go\n- see: \"Total: 3\"").unwrap()
}

fn requirement(id: &str, text: &str) -> Requirement {
    let kind = if id.starts_with("AC") { RequirementKind::Acceptance } else { RequirementKind::Functional };
    Requirement { id: id.into(), kind, text: text.into() }
}

/// What is read from a spec, without what an edit may move: lines, order and the titles of scenarios.
fn meaning(spec: &Spec) -> Spec {
    let mut spec = Spec { text: String::new(), unread: Vec::new(), ..spec.clone() };
    spec.requirements.sort_by(|a, b| a.id.cmp(&b.id));
    for scenario in &mut spec.scenarios {
        scenario.title.clear();
        scenario.covers.sort();
    }
    spec
}

/// Makes the change both to the text and to the data, and gives the new spec if the two agree.
fn apply(spec: &Spec, change: &Change) -> Result<Spec, String> {
    let mut expected = spec.clone();
    let nth = |index: &usize| spec.requirements[index % spec.requirements.len()].clone();
    let edited = match change {
        Change::Remove(_) if spec.requirements.len() == 1 => Ok(spec.clone()),
        Change::RemoveScenario(_) if spec.scenarios.is_empty() => Ok(spec.clone()),
        Change::Reword(index, text) => {
            expected.requirements[index % spec.requirements.len()].text.clone_from(text);
            spec.with_requirement(&Requirement { text: text.clone(), ..nth(index) })
        }
        Change::Add(id, text) => {
            expected.requirements.retain(|other| other.id != *id);
            expected.requirements.push(requirement(id, text));
            spec.with_requirement(&requirement(id, text))
        }
        Change::Remove(index) => {
            let id = nth(index).id;
            expected.requirements.retain(|other| other.id != id);
            expected.scenarios.iter_mut().for_each(|scenario| scenario.covers.retain(|other| *other != id));
            spec.without_requirement(&id)
        }
        Change::AddScenario(covered, kind, text) => {
            let covers = Vec::from_iter(covered.as_ref().map(|index| nth(index).id));
            let scenario =
                Scenario { title: text.clone(), description: text.clone(), covers, kind: *kind, steps: steps() };
            expected.scenarios.push(scenario.clone());
            spec.with_scenario(&scenario)
        }
        Change::RemoveScenario(index) => {
            expected.scenarios.remove(index % spec.scenarios.len());
            spec.without_scenario(index % spec.scenarios.len())
        }
        Change::Setup(has_steps) => {
            expected.setup = if *has_steps { steps() } else { Vec::new() };
            spec.with_setup(&expected.setup)
        }
        Change::Exclude(text) => {
            expected.out_of_scope.extend((!spec.out_of_scope.contains(text)).then(|| text.clone()));
            spec.with_out_of_scope(text)
        }
        Change::Weigh => {
            expected.weights = BTreeMap::from([("design_quality".to_owned(), 2.5)]);
            spec.with_weights(&expected.weights)
        }
    };
    let edited = edited.map_err(|error| format!("{change:?}: {error}\n{}", spec.text))?;
    assert_eq!(meaning(&edited), meaning(&expected), "{change:?}\n{}", edited.text);
    assert_eq!(Spec::parse(&edited.text).as_ref(), Ok(&edited));
    Ok(edited)
}

#[test]
fn every_part_of_every_style_can_be_changed() {
    let text = || "Shows \"2 left\".".to_owned();
    let mut refused = Vec::new();
    for spec in specs() {
        let additions = [
            Change::Add("FR-020", text()),
            Change::Add("AC-020", text()),
            Change::AddScenario(Some(0), ScenarioKind::EdgeCase, text()),
            Change::AddScenario(None, ScenarioKind::HappyPath, text()),
            Change::Exclude(text()),
        ];
        for change in &additions {
            let Ok(edited) = apply(&spec, change).map_err(|error| refused.push(error)) else { continue };
            let mut lines = edited.text.lines();
            assert!(spec.text.lines().all(|old| lines.any(|new| new == old)), "{change:?}\n{}", edited.text);
            assert_eq!(edited.unread.len(), spec.unread.len());
        }
        let of_requirements =
            (0..spec.requirements.len()).flat_map(|at| [Change::Reword(at, text()), Change::Remove(at)]);
        let others = [Change::Setup(true), Change::Setup(false), Change::Weigh];
        let changes = of_requirements.chain((0..spec.scenarios.len()).map(Change::RemoveScenario)).chain(others);
        refused.extend(changes.filter_map(|change| apply(&spec, &change).err()));
    }
    assert!(refused.is_empty(), "{}", refused.join("\n=======\n"));
}

fn change() -> impl Strategy<Value = Change> {
    let text = || r#"(Shows|1\.|#|-|<b>|\*\*) [q1*_`<>&#|\[\]\\"é~]{1,8} z"#;
    let kind = prop_oneof![Just(ScenarioKind::HappyPath), Just(ScenarioKind::EdgeCase), Just(ScenarioKind::Boundary)];
    prop_oneof![
        (0..9usize, text()).prop_map(|(index, text)| Change::Reword(index, text)),
        (prop::sample::select(&["FR-020", "AC-020", "NFR-1"][..]), text()).prop_map(|(id, text)| Change::Add(id, text)),
        (0..9usize).prop_map(Change::Remove),
        (prop::option::of(0..9usize), kind, text()).prop_map(|(at, kind, text)| Change::AddScenario(at, kind, text)),
        (0..9usize).prop_map(Change::RemoveScenario),
        any::<bool>().prop_map(Change::Setup),
        text().prop_map(Change::Exclude),
        Just(Change::Weigh),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_series_of_changes_does_only_what_it_says(
        mut spec in prop::sample::select(specs()),
        changes in prop::collection::vec(change(), 1..5),
    ) {
        for change in &changes {
            spec = apply(&spec, change).map_err(TestCaseError::fail)?;
        }
    }
}

#[test]
fn the_usual_form_is_edited_as_a_person_would() {
    let spec = Spec::parse(TEMPLATE).unwrap();
    let kept = "- FR-002: Tasks are still there after a reload.\n";
    let text = |edited: Result<Spec, _>| edited.unwrap().text;
    assert_eq!(
        text(spec.with_requirement(&requirement("fr2", "Keeps."))),
        TEMPLATE.replace(kept, "- FR-002: Keeps.\n")
    );
    assert_eq!(
        text(spec.with_requirement(&requirement("FR-003", "Sorts."))),
        TEMPLATE.replace(kept, &format!("{kept}- FR-003: Sorts.\n"))
    );
    assert_eq!(text(spec.without_requirement("FR-002")), TEMPLATE.replace(kept, "").replace("FR-002, ", ""));
    assert_eq!(text(spec.with_out_of_scope("Print.")), TEMPLATE.replace("sharing.\n", "sharing.\n- Print.\n"));
    assert_eq!(
        text(spec.without_scenario(1).unwrap().with_scenario(&spec.scenarios[1])).trim_end(),
        TEMPLATE.trim_end()
    );
}

#[test]
fn ids_that_were_made_up_stay_when_an_earlier_one_goes() {
    let edited = Spec::parse("Features:\n* Adds\n* Sorts\n").unwrap().without_requirement("FR-001").unwrap();
    assert_eq!(edited.text, "Features:\n* Sorts\n\n<!-- id: FR-001 -->\n");
    assert_eq!(edited.requirements, [requirement("FR-002", "Sorts")]);
}

#[test]
fn an_edit_that_makes_no_sense_is_refused() {
    let spec = Spec::parse("- Adds\n").unwrap();
    let unknown = Scenario {
        title: "Sorting".into(),
        description: String::new(),
        covers: vec!["FR-009".into()],
        kind: ScenarioKind::HappyPath,
        steps: steps(),
    };
    assert!(spec.with_scenario(&unknown).unwrap_err().message.contains("no requirement FR-009"));
    assert!(spec.without_requirement("FR-001").unwrap_err().message.contains("no requirement here"));
    assert!(spec.without_requirement("FR-002").is_err() && spec.without_scenario(0).is_err());
    assert!(spec.with_requirement(&requirement("first", "Sorts")).unwrap_err().message.contains("not an id"));
    assert!(spec.with_requirement(&requirement("FR-002", " ")).is_err());
}
