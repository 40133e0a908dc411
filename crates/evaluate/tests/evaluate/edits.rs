//! After an edit: a check that held and now fails is a regression or outdated, and the user has the last word.

use vibeproof_evaluate::{Checks, Edit, EvaluationOptions, Report, Ruling};
use vibeproof_spec::Spec;

use crate::{Bench, checks_only, page, saved_checks, spec, statuses};

const BEFORE: &str = "- FR-001: A member can join the waiting list.";
const AFTER: &str = "- FR-001: A member can join the waiting list.\n- FR-002: A member with no credits cannot join.";

const BOOKING: &str = "<label>Credits <input id=credits value=0></label><p id=shown>Waiting: 0</p>
    <button onclick=\"shown.textContent = credits.value > 0 ? 'Waiting: 1' : 'No credits'\">Join</button>
    <button onclick=\"shown.textContent = 'Waiting: 1'\">Add a guest</button>";

const JOINS: &str = "click: Join; see: 'Waiting: 1'";
const OUTDATED: &str = "OUTDATED C1 (FR-002): joining takes a credit\n- fill: { into: Credits, text: 1 }\n- click: Join\n- see: 'Waiting: 1'\n";
const REFUSES: &str = "CHECK FR-002: refuses\n- click: Join\n- see: No credits\n";

fn before() -> Checks {
    saved_checks(&Spec::parse(&spec(BEFORE, &[])).unwrap(), &[JOINS])
}

fn edit(rulings: &[(&str, Ruling)], scenarios: &[(&str, &str)]) -> Bench {
    let edit = Edit {
        request: "Members with no credits can't book".into(),
        previous_spec: Spec::parse(&spec(BEFORE, scenarios)).unwrap(),
        previous_checks: before(),
        rulings: rulings.iter().map(|&(id, ruling)| (id.into(), ruling)).collect(),
    };
    Bench { options: EvaluationOptions { edit: Some(edit), ..checks_only() }, ..Bench::new(&spec(AFTER, scenarios)) }
}

fn rulings(report: &Report) -> Vec<(&str, Ruling, bool)> {
    report.decisions.iter().map(|decision| (decision.check.as_str(), decision.ruling, decision.by_user)).collect()
}

#[tokio::test]
async fn an_intended_change_goes_through_and_is_listed_for_as_long_as_the_edit_lasts() {
    let mut bench = edit(&[], &[]);
    let (first, prompts) = bench.converse(BOOKING, &before(), &[&format!("{OUTDATED}{REFUSES}")]).await;
    assert!(prompts[0].contains("no credits can't book") && prompts[0].matches("<spec>").count() == 2);
    assert!(first.report.passed, "{:#?}", first.report);
    assert_eq!(rulings(&first.report), [("C1", Ruling::Outdated, false)]);
    let decision = &first.report.decisions[0];
    assert_eq!((decision.cites.as_deref(), decision.old_steps.len(), decision.new_steps.len()), (Some("FR-002"), 2, 3));
    assert!(first.report.to_html().contains("because of FR-002: joining takes a credit"));

    let stored: Checks = serde_json::from_value(serde_json::to_value(&first.checks).unwrap()).unwrap();
    assert_eq!(bench.converse(BOOKING, &stored, &[]).await.0.report.decisions, first.report.decisions);

    let next = bench.options.edit.as_mut().unwrap();
    (next.previous_spec, next.previous_checks) = (bench.spec.clone(), stored.clone());
    assert_eq!(bench.converse(BOOKING, &stored, &[]).await.0.report.decisions, []);
}

#[tokio::test]
async fn a_regression_is_ruled_on_once() {
    let (bench, broken) = (edit(&[], &[]), BOOKING.replace("> 0", "> 9"));
    let replies = [&format!("{OUTDATED}{REFUSES}"), "FAULT C1: nobody can join"];
    let (first, _) = bench.converse(&broken, &before(), &replies).await;
    assert_eq!(
        (statuses(&first.report).as_str(), &first.checks.checks[0].steps),
        ("FAIL PASS", &before().checks[0].steps)
    );
    assert_eq!(rulings(&first.report), [("C1", Ruling::Regression, false)]);
    assert_eq!(first.report.decisions[0].reason, "nobody can join");
    let (second, _) = bench.converse(&format!("{broken}<p>Restyled</p>"), &first.checks, &[]).await;
    assert_eq!((statuses(&second.report).as_str(), &second.report.decisions), ("FAIL PASS", &first.report.decisions));
}

#[tokio::test]
async fn a_rewrite_that_code_refuses_leaves_a_failure() {
    let mut bench = edit(&[], &[]);
    bench.options.max_calls = 2;
    for (from, to, objection) in [
        (" (FR-002)", "", "must cite"),
        ("FR-002", "FR-001", "must cite"),
        ("'Waiting: 1'", "No credits", "may not be weakened"),
        ("click: Join", "click: Join\n- click: Add a guest", "its own actions removed"),
        ("OUTDATED", "FIX", "no FIX can mend"),
    ] {
        let reply = OUTDATED.replace(from, to);
        let (left, prompts) = bench.converse(BOOKING, &before(), &[&format!("{reply}{REFUSES}"), "Hmm."]).await;
        assert!(prompts[1].contains(objection), "{objection}: {}", prompts[1]);
        assert_eq!((statuses(&left.report).as_str(), &left.checks.checks[0]), ("FAIL PASS", &before().checks[0]));
        assert_eq!(rulings(&left.report), [("C1", Ruling::Regression, false)]);
    }
}

#[tokio::test]
async fn the_user_can_overrule_either_way() {
    let outdated = edit(&[], &[]).converse(BOOKING, &before(), &[&format!("{OUTDATED}{REFUSES}")]).await.0.checks;
    let (restored, _) = edit(&[("C1", Ruling::Regression)], &[]).converse(BOOKING, &outdated, &[]).await;
    assert_eq!((statuses(&restored.report).as_str(), &restored.checks.checks[0]), ("FAIL PASS", &before().checks[0]));
    assert_eq!(rulings(&restored.report), [("C1", Ruling::Regression, true)]);

    let blamed = edit(&[], &[]).converse(BOOKING, &before(), &[&format!("FAULT C1: no\n{REFUSES}")]).await.0.checks;
    let bench = edit(&[("C1", Ruling::Outdated)], &[]);
    let (rewritten, prompts) = bench.converse(BOOKING, &blamed, &[&OUTDATED.replace(" (FR-002)", "")]).await;
    assert!(prompts[0].contains("The user has ruled") && rewritten.report.passed);
    assert_eq!(rulings(&rewritten.report), [("C1", Ruling::Outdated, true)]);

    let retired = bench.judge(&page(BOOKING).await, &blamed, None).await;
    assert_eq!((statuses(&retired.report).as_str(), retired.report.retired[0].id.as_str()), ("UNTESTED PASS", "C1"));
    let anew = OUTDATED.replace("OUTDATED C1 (FR-002)", "CHECK FR-001");
    for (saved, replies) in [(&retired.checks, vec![&*anew]), (&blamed, vec!["DROP C1: cannot", &anew])] {
        let (replaced, _) = bench.converse(BOOKING, saved, &replies).await;
        assert!(replaced.report.passed && replaced.report.check("C3").is_some(), "{:#?}", replaced.report);
        assert_eq!(rulings(&replaced.report), [("C1", Ruling::Outdated, true)]);
    }
}

#[tokio::test]
async fn only_the_user_can_set_a_scenario_aside() {
    let scenarios = [("Refuse (FR-001)", "click: Join; not_see: 'Waiting: 0'"), ("Join (FR-001)", JOINS)];
    let reply = format!("{}{REFUSES}", OUTDATED.replace("C1", "S2"));
    let (kept, _) = edit(&[], &scenarios).converse(BOOKING, &Checks::default(), &[&reply]).await;
    assert_eq!(
        (statuses(&kept.report).as_str(), rulings(&kept.report)),
        ("PARTIAL PASS", vec![("S2", Ruling::Regression, false)])
    );

    let report = edit(&[("S2", Ruling::Outdated)], &scenarios)
        .judge(&page(BOOKING).await, &Checks::default(), None)
        .await
        .report;
    assert_eq!(
        (statuses(&report).as_str(), rulings(&report)),
        ("UNTESTED UNTESTED", vec![("S2", Ruling::Outdated, true)])
    );
}
