//! The round loop on a scripted generator, with no model and no browser.

use std::sync::Mutex;

use futures::FutureExt;
use serde_json::{from_value, json};
use vibeproof_model::ModelError;

use super::*;
use crate::EngineError;

/// What a candidate does: a letter for each of its checks, and its score. `+` passes, `-` fails and `?` is untested.
/// Each `d` at the end is a design fault. The third check covers an interaction requirement. An evaluation reports on all of the letters.
type Script = (&'static str, u32);
const BROKEN: Script = ("broken", 0);
const CAPPED: Script = ("capped", 0);
const PASSES: Script = ("+++", 90);

#[derive(Default)]
struct Fake<const CAN_REVERT: bool = true> {
    /// One for each candidate in turn. The last one repeats.
    scripts: Vec<Script>,
    needs_user: bool,
    /// For each candidate, the one that it was made from and its feedback.
    made: Mutex<Vec<(Option<usize>, Feedback)>>,
    /// The key and the candidate of each evaluation, and whether it asked for fresh checks.
    evaluated: Mutex<Vec<(String, usize, bool)>>,
    kept: Mutex<Vec<usize>>,
}

fn report((results, total_score): Script) -> Report {
    let mut report = Report { total_score, passed: results == "+++" && total_score >= 70, ..Report::default() };
    for _ in results.matches('d') {
        let fault = json!({ "kind": "covered", "severity": "error", "message": "", "view": "", "steps": [] });
        report.design_faults.push(from_value(fault).unwrap());
        report.critical_failures.push("covered".into());
    }
    for (result, number) in results.trim_end_matches('d').chars().zip(1..) {
        let (id, kind) = (format!("FR-{number}"), if number == 3 { "interaction" } else { "functional" });
        let (status, verdict) = match result {
            '+' => ("PASS", "held"),
            '-' => ("FAIL", "failed"),
            _ => ("UNTESTED", "inconclusive"),
        };
        let requirement =
            json!({ "id": id, "kind": kind, "text": "", "status": status, "observation": "", "checks": [] });
        let check = json!({
            "id": format!("C{number}"), "title": "", "covers": [id], "kind": "happy_path", "origin": "model", "steps": [],
            "verdict": verdict, "failure": (result == '-').then(|| json!({ "step": 1, "message": "", "snapshot": "" })),
        });
        report.requirement_results.push(from_value(requirement).unwrap());
        report.checks.push(from_value(check).unwrap());
        report.critical_failures.extend((result == '-').then_some(id));
    }
    report
}

#[async_trait]
impl<const CAN_REVERT: bool> Generator for Fake<CAN_REVERT> {
    /// The candidate's number in the whole run, from 0.
    type Work = usize;
    const CAN_REVERT: bool = CAN_REVERT;

    async fn make(
        &self,
        _: CandidateId,
        from: Option<&Evaluated<usize>>,
        feedback: &Feedback,
    ) -> Result<Option<usize>> {
        let mut made = self.made.lock().unwrap();
        made.push((from.map(|best| best.work), feedback.clone()));
        match self.script(made.len() - 1) {
            BROKEN => Ok(None),
            CAPPED => Err(ModelError::CapReached("no money".into()).into()),
            _ => Ok(Some(made.len() - 1)),
        }
    }

    async fn evaluate(&self, request: EvaluationRequest<'_>, work: &usize, _: &Checks) -> Result<Evaluation> {
        let key = request.key().to_string();
        self.evaluated.lock().unwrap().push((key, *work, request.fresh_checks));
        let script = self.script(*work);
        let check = |number| {
            json!({
                "number": number, "requirement": "", "requirement_text": "", "title": "", "kind": "happy_path",
                "steps": [], "proven": true,
            })
        };
        let checks =
            (1..=script.0.trim_end_matches('d').len()).map(|number| from_value(check(number)).unwrap()).collect();
        Ok(Evaluation { report: report(script), checks: Checks { checks, ..Checks::default() } })
    }

    async fn keep(&self, best: &Evaluated<usize>) -> Result<()> {
        self.kept.lock().unwrap().push(best.work);
        Ok(())
    }

    fn needs_user(&self, _: &Report) -> bool {
        self.needs_user
    }

    async fn report_round(&self, _: CandidateId, _: RoundResult) -> Result<()> {
        Ok(())
    }
}

impl<const CAN_REVERT: bool> Fake<CAN_REVERT> {
    fn script(&self, work: usize) -> Script {
        self.scripts[work.min(self.scripts.len() - 1)]
    }

    fn run(&self, rules: RoundRules) -> Result<Ending> {
        Rounds::new(self, rules, Checks::default()).run().now_or_never().expect("the fake never waits")
    }

    fn feedback<T>(&self, part: impl Fn(&Feedback) -> T) -> Vec<T> {
        self.made.lock().unwrap().iter().map(|(_, feedback)| part(feedback)).collect()
    }

    fn parents(&self) -> Vec<Option<usize>> {
        self.made.lock().unwrap().iter().map(|(parent, _)| *parent).collect()
    }

    fn evaluations(&self) -> Vec<String> {
        let line =
            |(key, work, fresh): &(String, usize, bool)| format!("{key} {work}{}", if *fresh { " fresh" } else { "" });
        self.evaluated.lock().unwrap().iter().map(line).collect()
    }
}

fn rules(variant: Variant) -> RoundRules {
    RoundRules { rounds: 15, variant, candidates: 2, approval: false, stops_on_repeat: false }
}

fn sequential() -> RoundRules {
    rules(Variant::Sequential)
}

/// Asserts the ending, how many candidates were made, and which were kept.
#[track_caller]
fn check(rules: RoundRules, scripts: &[Script], ending: Ending, made: usize, kept: &[usize]) -> Fake {
    let fake: Fake = Fake { scripts: scripts.into(), ..Fake::default() };
    assert_eq!((fake.run(rules).unwrap(), fake.parents().len()), (ending, made));
    assert_eq!(*fake.kept.lock().unwrap(), kept);
    fake
}

#[test]
fn a_pass_ends_the_rounds_and_takes_fresh_checks_after_the_first() {
    check(sequential(), &[PASSES], Ending::Reached, 1, &[0]);
    let fake = check(sequential(), &[("-++", 60), PASSES], Ending::Reached, 2, &[0, 1]);
    assert_eq!(fake.evaluations(), ["round-1.1/judge 0", "round-2.1/judge 1 fresh"]);
}

#[test]
fn a_regression_is_dropped_whatever_its_score_and_the_generator_is_told() {
    let fake = check(sequential(), &[("--+", 30), ("++-", 80), PASSES], Ending::Reached, 3, &[0, 2]);
    assert_eq!(fake.parents(), [None, Some(0), Some(0)]);
    let line = "Round 2: score 80, 2 of 3 requirements hold; failing: FR-3; it broke FR-3; so it was dropped";
    assert_eq!(fake.feedback(|it| it.history.last().cloned())[2].as_deref(), Some(line));
}

#[test]
fn a_lower_score_is_dropped_unless_it_passes() {
    check(sequential(), &[("-++", 95), ("-++", 80), PASSES], Ending::Reached, 3, &[0, 2]);
}

#[test]
fn a_generator_that_cannot_revert_keeps_every_round() {
    let fake = Fake::<false> { scripts: vec![("-++", 60), ("---", 0), PASSES], ..Fake::default() };
    assert_eq!((fake.run(sequential()).unwrap(), fake.parents()), (Ending::Reached, vec![None, Some(0), Some(1)]));
}

#[test]
fn new_checks_are_replayed_on_the_best_version_before_ranking() {
    let fake =
        check(RoundRules { rounds: 2, ..sequential() }, &[("-+", 50), ("-++", 60)], Ending::Exhausted, 2, &[0, 1]);
    assert_eq!(fake.evaluations()[1..], ["round-2.1/judge 1 fresh", "round-2.1/replay-on-best 0"]);
}

#[test]
fn a_plateau_switches_approach_three_times_and_then_escalates() {
    let fake = check(sequential(), &[("-++", 60)], Ending::Plateaued, 12, &Vec::from_iter(0..12));
    assert_eq!(fake.feedback(|it| it.switch), [0, 0, 0, 1, 0, 0, 2, 0, 0, 3, 0, 0]);
}

#[test]
fn a_plateau_is_three_rounds_within_five_points() {
    let scripts = [50, 53, 56, 58, 58].map(|score| ("-++", score));
    let fake = check(RoundRules { rounds: 5, ..sequential() }, &scripts, Ending::Exhausted, 5, &[0, 1, 2, 3, 4]);
    assert_eq!(fake.feedback(|it| it.switch), [0, 0, 0, 0, 1]);
    let fake = check(sequential(), &[("-++", 50), ("-++", 53), ("-++", 55), PASSES], Ending::Reached, 4, &[0, 1, 2, 3]);
    assert_eq!(fake.feedback(|it| it.switch), [0, 0, 0, 1]);
}

#[test]
fn the_rounds_end_when_nothing_runs_at_first_or_twice_in_a_row() {
    check(sequential(), &[BROKEN, PASSES], Ending::Exhausted, 1, &[]);
    check(sequential(), &[("-++", 60), BROKEN, PASSES], Ending::Reached, 3, &[0, 2]);
    check(sequential(), &[("-++", 60), BROKEN, BROKEN, PASSES], Ending::Exhausted, 3, &[0]);
}

#[test]
fn an_unproven_app_is_evaluated_again_and_never_sent_back_to_the_generator() {
    let fake = check(sequential(), &[("++?", 90), PASSES], Ending::Unproven, 1, &[0]);
    assert_eq!(fake.evaluations(), ["round-1.1/judge 0", "round-1.1/judge-again 0"]);
}

#[test]
fn the_parallel_variant_keeps_the_better_candidate() {
    let parallel = || rules(Variant::Parallel);
    check(parallel(), &[PASSES, ("-++", 60)], Ending::Reached, 2, &[0]);
    let fake = check(parallel(), &[("--+", 30), ("-++", 60), BROKEN, PASSES], Ending::Reached, 4, &[0, 1, 3]);
    assert_eq!(fake.parents(), [None, None, Some(1), Some(1)]);
}

#[test]
fn the_staged_variant_takes_function_then_interaction_then_design() {
    let scripts = [("-+-", 20), ("++-", 40), ("+++", 60), PASSES];
    let fake = check(rules(Variant::Staged), &scripts, Ending::Reached, 4, &[0, 1, 2, 3]);
    let expected = [None, Some(Focus::Function), Some(Focus::Interaction), Some(Focus::Design)];
    assert_eq!(fake.feedback(|it| it.stage), expected);
}

#[test]
fn a_review_is_due_from_70_with_a_person_and_after_a_pass_in_production() {
    let scripts = [("-++", 59), ("-++", 60), PASSES];
    check(rules(Variant::Person), &scripts, Ending::AwaitingReview, 2, &[0, 1]);
    check(RoundRules { approval: true, ..sequential() }, &scripts, Ending::AwaitingReview, 3, &[0, 1, 2]);
}

#[test]
fn a_cap_ends_the_rounds_but_candidates_that_were_paid_for_are_evaluated() {
    check(rules(Variant::Parallel), &[CAPPED, PASSES], Ending::Reached, 2, &[1]);
    let fake: Fake = Fake { scripts: vec![("-++", 60), CAPPED], ..Fake::default() };
    assert!(matches!(fake.run(sequential()), Err(EngineError::Model(ModelError::CapReached(_)))));
    assert_eq!(*fake.kept.lock().unwrap(), [0]);
}

#[test]
fn an_edit_stops_when_a_round_fixes_none_of_the_last_failures() {
    let edit = || RoundRules { stops_on_repeat: true, ..sequential() };
    check(edit(), &[("-++", 60), ("-++", 65), PASSES], Ending::Exhausted, 2, &[0, 1]);
    check(edit(), &[("--+", 30), ("-++", 60), PASSES], Ending::Reached, 3, &[0, 1, 2]);
}

#[test]
fn a_failure_that_only_the_user_can_settle_ends_the_rounds() {
    let fake: Fake = Fake { scripts: vec![("-++", 60), PASSES], needs_user: true, ..Fake::default() };
    assert_eq!((fake.run(sequential()).unwrap(), fake.parents().len()), (Ending::Exhausted, 1));
}

#[test]
fn design_faults_get_two_rounds_and_rank_between_requirements_and_the_score() {
    check(sequential(), &[("+++d", 85), ("+++d", 85), ("+++", 80)], Ending::Reached, 3, &[0, 1, 2]);
    check(sequential(), &[("+++dd", 85), ("+++d", 80), ("+++dd", 90)], Ending::Exhausted, 3, &[0, 1]);
    check(sequential(), &[("-++", 85), ("+++d", 80), ("+++d", 80), PASSES], Ending::Reached, 4, &[0, 1, 2, 3]);
}
