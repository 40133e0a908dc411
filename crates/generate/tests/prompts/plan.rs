//! Reading the planner's reply.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vibeproof_generate::{Brief, Change, Coverage, PlanError, read_plan};
use vibeproof_spec::ScenarioKind;

/// The example that the planner is shown.
fn example_reply() -> &'static str {
    let prompt = include_str!("../../prompts/planner.md");
    &prompt[prompt.find("# Spec:").unwrap()..]
}

/// Its spec alone.
fn example() -> &'static str {
    example_reply().split("\n## Request map").next().unwrap()
}

fn map_of(reply: &str) -> Vec<String> {
    read_plan(reply).unwrap().request_map.iter().map(ToString::to_string).collect()
}

#[test]
fn the_request_map_is_read_in_any_layout_and_is_no_part_of_the_spec() {
    let (spec, lines) = (example(), "- Log -> FR-001, FR-004\n- Pay -> Not built: No cards. Instead: Cash.");
    let table = "| Asked | Plan |\n|---|---|\n| Log | FR-001, FR-004 |\n| Pay | Not built: No cards. Instead: Cash. |";
    let loose = "1. **Log** → `fr-001` and FR-004 (see A4).\n2. Pay: NOT BUILT - No cards.\n   Instead: Cash.";
    for reply in [
        format!("{spec}\n## Request map\n{lines}\n\nRelated: a/b"),
        format!("## Request Map\n{lines}\n\n{spec}\nRelated: a/b"),
        format!("```md\n{spec}\n**Request map:**\n{table}\n```\nRelated: a/b"),
        format!("{spec}\n### Request map\n\n```\n{loose}\n```\nRelated: a/b"),
        format!("<spec>\n{spec}</spec>\n<request_map>\n{lines}\n</request_map>\nRelated: a/b"),
    ] {
        let plan = read_plan(&reply).unwrap();
        assert_eq!((plan.spec.text.as_str(), plan.related.join(" ")), (spec, "a/b".into()), "{reply}");
        assert_eq!(map_of(&reply), lines.lines().map(|line| &line[2..]).collect::<Vec<_>>(), "{reply}");
    }
    assert_eq!((map_of(example_reply()).len(), map_of(spec).len()), (3, 0));
}

#[test]
fn a_line_of_the_map_is_split_at_the_right_arrow() {
    let required = |id: &str| Coverage::Required { requirements: vec![id.into()] };
    let not_built =
        |reason: &str, essential| Coverage::NotBuilt { reason: reason.into(), instead: "".into(), essential };
    for (line, asked, coverage) in [
        ("EUR -> USD -> FR-002", "EUR -> USD", required("FR-002")),
        ("Flag rooms not built yet -> FR-001", "Flag rooms not built yet", required("FR-001")),
        ("Größe: İ -> Not built (essential): No A -> B.", "Größe: İ", not_built("No A -> B.", true)),
        ("Pay -> FR-001, but really not built: No cards.", "Pay", not_built("No cards.", false)),
        ("Calm -> Looks", "Calm", Coverage::Looks),
        ("Pay by card", "Pay by card", Coverage::Required { requirements: Vec::new() }),
    ] {
        let item = read_plan(&format!("{}## Request map\n- {line}", example())).unwrap().request_map.remove(0);
        assert_eq!((item.asked.as_str(), item.coverage), (asked, coverage));
    }
}

#[test]
fn the_author_is_told_what_is_not_built_and_the_planner_gets_the_whole_map() {
    let brief = Brief { request_map: read_plan(example_reply()).unwrap().request_map, ..crate::brief("a") };
    let task = |prompt: vibeproof_model::Prompt| prompt.user[0].as_text().unwrap().to_owned();
    let (author, planner) = (task(brief.generate()), task(brief.revise_spec(&Change::default())));
    assert!(author.contains("<not_built>\n- Fetch swims") && !author.contains("season total"));
    assert!(planner.contains("- A season total -> FR-002\n- Fetch swims"));
}

#[test]
fn a_damaged_map_gives_named_items_or_an_error() {
    let sample =
        "# A\n- FR-001: é\n## Request map\n- é → FR-001\n| b | Not built (essential): ü Instead: ß |\n1. c: Looks";
    vibeproof_fuzz::fuzz("request_map", &[sample, example_reply()], |reply| {
        let map = read_plan(reply).map(|plan| plan.request_map).unwrap_or_default();
        assert!(map.iter().all(|item| !item.asked.is_empty()));
        !map.is_empty()
    });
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
