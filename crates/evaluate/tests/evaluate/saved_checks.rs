//! Later rounds: replay, targets that move, requirements that change, and fresh checks.

use vibeproof_evaluate::{Checks, EvaluationOptions};
use vibeproof_spec::Spec;

use crate::model_checks::{ADDS, STOPS};
use crate::{Bench, COUNTER, COUNTER_SPEC, checks_only, page, saved_checks, spec, statuses};

const SAVED: &str = "\u{feff}# Saved checks\r
## FR-001: Add raises the count by one, up to 2.\r
### C4: adds one\r
```yaml\r
- click: Add\r
- see: \"Count: 1\"\r
```\r
";

fn saved() -> Checks {
    Checks::parse(SAVED).unwrap()
}

#[tokio::test]
async fn a_wrong_result_fails_with_no_call_and_is_a_regression() {
    let bench = Bench::new(COUNTER_SPEC);
    let (before, _) = bench.converse(COUNTER, &saved(), &[]).await;
    let (after, _) = bench.converse(&COUNTER.replace("+ 1", "+ 2"), &saved(), &[]).await;
    assert_eq!((statuses(&after.report).as_str(), &after.checks), ("FAIL", &saved()));
    assert_eq!(after.report.regressions(&before.report)[0].id, "C4");
    assert!(after.report.rank() < before.report.rank());
}

#[tokio::test]
async fn a_target_is_found_anew_but_an_expectation_is_never_weakened() {
    let (bench, renamed) = (Bench::new(COUNTER_SPEC), COUNTER.replace(">Add<", ">Raise<"));
    assert_eq!(statuses(&bench.judge(&page(&renamed).await, &saved(), None).await.report), "FAIL");

    let replies =
        ["FIX C4: x\n- click: Raise\n- not_see: \"Count: 0\"", "FIX C4: x\n- click: Raise\n- see: \"Count: 1\""];
    let (moved, prompts) = bench.converse(&renamed, &saved(), &replies).await;
    assert!(prompts[1].contains("may not be weakened") && moved.report.passed);
    assert_eq!(moved.checks, Checks::parse(&SAVED.replace("click: Add", "click: Raise")).unwrap());

    let (kept, _) = bench.converse(&renamed, &saved(), &["DROP C4: gone", "DROP C4: gone"]).await;
    assert_eq!((statuses(&kept.report).as_str(), &kept.checks), ("FAIL", &saved()));
}

const SHOP_REQUIREMENTS: &str =
    "- FR-001: Order works on a phone.\n- FR-002: Enter in Note saves.\n- FR-003: A double click on Milk renames it.";
const SHOP_CHECKS: [&str; 3] = [
    "viewport: { width: 375, height: 667 }; click: Order; see: Ordered",
    "click: Note; press: Enter; see: Saved",
    "dblclick: Milk; see: Renaming",
];

fn fixes(steps: [&str; 3]) -> String {
    steps.iter().zip(1..).map(|(steps, id)| format!("FIX C{id}: moved\n- {}\n", steps.replace("; ", "\n- "))).collect()
}

#[tokio::test]
async fn no_fix_hides_a_lost_key_double_click_or_phone_layout() {
    let regressed = "<meta name=viewport content='width=device-width'><style>@media (max-width: 500px) { #order { display: none } }</style>
        <button id=order onclick=\"shown.textContent = 'Ordered'\">Order</button><p id=shown></p>
        <button onclick=\"shown.textContent = 'Saved'\">Save</button><button onclick=\"shown.textContent = 'Renaming'\">Rename</button>";
    let bench = Bench {
        options: EvaluationOptions { max_calls: 2, ..checks_only() },
        ..Bench::new(&spec(SHOP_REQUIREMENTS, &[]))
    };
    let saved = saved_checks(&bench.spec, &SHOP_CHECKS);
    let dropping = fixes(["click: Order; see: Ordered", "click: Save; see: Saved", "click: Rename; see: Renaming"]);
    let wider = SHOP_CHECKS[0].replace("375", "900");
    let retargeting = fixes([&wider, "click: Save; press: Enter; see: Saved", "dblclick: Rename; see: Renaming"]);
    let adding = fixes([
        &SHOP_CHECKS[0].replace("click", "viewport: { width: 900, height: 667 }; click"),
        "click: Save; click: Saved; press: Enter; see: Saved",
        "click: Rename; dblclick: Renaming; see: Renaming",
    ]);
    let (after, _) = bench.converse(regressed, &saved, &[&dropping]).await;
    assert_eq!((statuses(&after.report).as_str(), &after.checks), ("FAIL FAIL FAIL", &saved));
    assert!(after.report.critical_failures[1].contains("does without `press: Enter`"));
    let (after, prompts) = bench.converse(regressed, &saved, &[&retargeting, &adding]).await;
    assert_eq!((statuses(&after.report).as_str(), &after.checks), ("FAIL FAIL FAIL", &saved));
    assert!(
        prompts[1].contains("no longer proves that key") && prompts[1].contains("no longer proves the double click")
    );
}

#[tokio::test]
async fn a_fix_may_open_a_menu_but_adds_no_click_that_it_can_do_without() {
    let bench = Bench::new(COUNTER_SPEC);
    let in_menu = COUNTER.replace(
        "<button id=\"add\">Add</button>",
        "<details><summary>Menu</summary><button id=add>Add</button></details>",
    );
    let fix = "FIX C4: it is in a menu\n- click: Menu\n- click: Add\n- see: \"Count: 1\"";
    let needless = fix.replace("- click: Menu", "- click: Help").replace("click: Add", "click: Raise");
    let (refused, prompts) =
        bench.converse(&COUNTER.replace(">Add<", ">Raise<"), &saved(), &[&needless, "FAULT C4: gone"]).await;
    assert!(prompts[1].contains("is there without `click: Help`") && !refused.report.passed);
    let (moved, _) = bench.converse(&in_menu, &saved(), &[fix]).await;
    assert!(moved.report.passed && moved.report.notes[0].contains("it is in a menu"), "{:#?}", moved.report);
}

#[tokio::test]
async fn a_check_follows_its_text_and_retires_when_that_changes() {
    let renumbered = Spec::parse(&COUNTER_SPEC.replace("FR-001", "FR-007")).unwrap();
    assert_eq!(saved().for_spec(&renumbered).0.checks[0].requirement, "FR-007");

    let bench = Bench::new(&COUNTER_SPEC.replace("up to 2", "and stops at 2"));
    let (evaluation, _) = bench.converse(COUNTER, &saved(), &[STOPS]).await;
    assert_eq!(evaluation.report.retired[0].id, "C4");
    assert_eq!(evaluation.checks.checks.iter().map(|check| check.number).collect::<Vec<_>>(), [5]);
}

#[tokio::test]
async fn fresh_checks_expose_an_app_that_was_fitted_to_the_old_ones() {
    let bench =
        Bench { options: EvaluationOptions { fresh_checks: true, ..checks_only() }, ..Bench::new(COUNTER_SPEC) };
    let fitted = COUNTER.replace("+ 1, 2", "+ 1, 1");
    let (evaluation, prompts) =
        bench.converse(&fitted, &saved(), &[&format!("{ADDS}{STOPS}"), "FAULT C5: it stops at 1"]).await;
    assert!(prompts[0].contains("may have been fitted"));
    assert_eq!(statuses(&evaluation.report), "PARTIAL");
    // While something known still fails, no call is spent on more checks.
    bench.converse(&fitted, &evaluation.checks, &[]).await;
}

#[tokio::test]
async fn fresh_checks_share_a_call_with_the_design_questions() {
    let options = EvaluationOptions { fresh_checks: true, design: vibeproof_evaluate::Design::Ask, ..checks_only() };
    let bench = Bench { options, ..Bench::new(COUNTER_SPEC) };
    let reply = format!("{STOPS}{}", crate::model_checks::design_answers("yes"));
    let (evaluation, prompts) = bench.converse(COUNTER, &saved(), &[&reply]).await;
    assert!(prompts[0].contains("may have been fitted") && prompts[0].contains("ANSWER id"));
    assert_eq!((evaluation.report.passed, evaluation.report.answers.len()), (true, 10));
}

#[test]
fn a_mistake_in_the_file_names_its_line() {
    for (from, to, line) in [("- see", "- sea", 6), ("- see: \"Count: 1\"", "- reload", 3), ("## FR-001", "FR-001", 3)]
    {
        assert_eq!(Checks::parse(&SAVED.replace(from, to)).unwrap_err().line, line, "{to}");
    }
}
