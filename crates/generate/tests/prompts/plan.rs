//! Reading the planner's reply.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vibeproof_generate::{PlanError, read_plan};
use vibeproof_spec::ScenarioKind;

/// The example that the planner is shown.
fn example() -> &'static str {
    let prompt = include_str!("../../prompts/planner.md");
    &prompt[prompt.find("# Spec:").unwrap()..]
}

#[test]
fn the_planners_example_is_a_spec_with_each_kind_of_scenario_and_no_steps() {
    let spec = read_plan(example()).unwrap().spec;
    let kinds: Vec<_> = spec.scenarios.iter().map(|scenario| scenario.kind).collect();
    assert_eq!(kinds, [ScenarioKind::HappyPath, ScenarioKind::EdgeCase, ScenarioKind::Boundary]);
    assert!(spec.scenarios.iter().all(|scenario| scenario.steps.is_empty()));
    assert!(
        spec.requirements
            .iter()
            .all(|requirement| spec.scenarios.iter().any(|scenario| scenario.covers.contains(&requirement.id)))
    );
}

#[test]
fn what_is_around_the_spec_is_left_out() {
    let spec = example();
    for reply in [
        format!("{spec}\nRelated: sport/run-log, health/sleep"),
        format!(
            "<think>\n# Draft\n</think>\nHere it is:\n```markdown\n{spec}```\n**Related:** `sport/run-log`, `health/sleep`."
        ),
        format!("```md\n{spec}\nRelated:\n- sport/run-log\n- health/sleep\n```\nEnjoy!").replace('\n', "\r\n"),
        format!(
            "<spec>\n{spec}</spec>\nRelated: sport/run-log, ../etc, https://x.test/a, <b>/i, sport/run-log, health/sleep"
        ),
    ] {
        let plan = read_plan(&reply).unwrap();
        assert_eq!((plan.spec.text.as_str(), plan.related.join(" ")), (spec, "sport/run-log health/sleep".into()));
    }
}

#[test]
fn a_revised_spec_keeps_its_steps() {
    let spec = format!("{}\n```yaml\n- see: Total\n```\n", example());
    for reply in [spec.clone(), format!("````markdown\n{spec}````")] {
        assert_eq!(read_plan(&reply).unwrap().spec.text, spec);
    }
}

#[test]
fn a_reply_without_requirements_is_no_plan() {
    assert!(matches!(read_plan("I cannot help with that."), Err(PlanError::NoSpec)));
    assert!(read_plan("# Spec: Empty\n\n## Goal\nNothing.").is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_order_of_parts_gives_a_plan_or_an_error(
        lines in prop::collection::vec(prop::sample::select(&["# Spec: A", "```", "Related: a/b", "</think>", "## Functional Requirements", "- FR-001: é"][..]), 0..9)
    ) {
        if let Ok(plan) = read_plan(&lines.join("\n")) {
            prop_assert!(!plan.spec.requirements.is_empty());
            prop_assert_eq!(vibeproof_spec::Spec::parse(&plan.spec.text).unwrap(), plan.spec);
        }
    }
}
