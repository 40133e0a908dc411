//! The everyday defects of data, each in a variation of `records.html`, and the apps that rightly behave so.

use vibeproof_probe::{ProbeOptions, ProbeReport};
use vibeproof_spec::FindingKind::{self, AlteredInput, CancelSaves, LostData, RepeatedAction, StaleView, WrongRow};

use crate::harness::report_with;

const KINDS: [FindingKind; 6] = [LostData, StaleView, WrongRow, RepeatedAction, CancelSaves, AlteredInput];

fn report(variations: &[&str]) -> ProbeReport {
    let page =
        format!("<script>const on = (name) => {variations:?}.includes(name)</script>{}", include_str!("records.html"));
    report_with(&page, &ProbeOptions { audit: false, ..ProbeOptions::default() })
}

/// Each is a kind and the last step of its finding. No other kind may be found.
#[track_caller]
fn check(variations: &[&str], expected: &[(FindingKind, &str)]) {
    let mut findings = report(variations).findings;
    findings.retain(|finding| KINDS.contains(&finding.kind));
    let found: Vec<_> = findings.iter().map(|it| (it.kind, it.steps.last().unwrap().to_string())).collect();
    let is_found = |(kind, step): &(FindingKind, &str)| found.iter().any(|it| it.0 == *kind && it.1.contains(step));
    let is_expected = |kind: FindingKind| expected.iter().any(|it| it.0 == kind);
    assert!(expected.iter().all(is_found) && found.iter().all(|it| is_expected(it.0)), "{found:#?} {findings:#?}");
}

#[test]
fn chance_ranks_toasts_rounding_and_capitals_are_no_defects() {
    check(&["chance", "rounds", "capitals"], &[]);
}

#[test]
fn an_app_may_keep_nothing_or_keep_it_for_one_tab() {
    check(&["keeps nothing"], &[]);
    check(&["session storage"], &[]);
}

#[test]
fn an_unsaved_edit_and_a_stale_total_show_after_a_reload() {
    check(&["edit unsaved"], &[(LostData, "see: ")]);
    check(&["stale total"], &[(StaleView, "Total: $")]);
}

#[test]
fn a_second_tab_must_not_overwrite_the_first() {
    check(&["no sync"], &[(LostData, "see: Wagtail")]);
}

#[test]
fn a_row_must_not_be_known_by_its_name_or_its_place() {
    check(&["edits by name"], &[(WrongRow, "has: Wagtail }, count: 1")]);
    check(&["deletes by place"], &[(WrongRow, "count: 1")]);
}

#[test]
fn a_double_click_saves_and_deletes_once() {
    check(&["closes late"], &[(RepeatedAction, "count: 1")]);
    check(&["takes second click"], &[(RepeatedAction, "has: Wagtail }, count: 1")]);
}

#[test]
fn what_is_cancelled_or_refused_is_not_saved() {
    check(&["cancel submits"], &[(CancelSaves, "not_see: ")]);
    check(&["refusal saves"], &[(CancelSaves, "count: 1")]);
}

#[test]
fn what_was_typed_comes_back_as_it_was() {
    check(&["cuts cents", "name as HTML"], &[(AlteredInput, "43.75"), (AlteredInput, "<hot>")]);
    check(&["date as UTC"], &[(AlteredInput, "has: Walnut }, text: ")]);
    check(&["editor forgets"], &[(AlteredInput, "text: Double")]);
}

#[test]
fn a_crash_that_only_a_new_row_shows_is_found() {
    let report = report(&["samples"]);
    let errors: Vec<_> = report.errors().map(|it| (it.kind, it.steps.last().unwrap().to_string())).collect();
    assert!(matches!(&errors[..], [(FindingKind::Crash, step)] if step.contains("Extras")), "{errors:?}");
}
