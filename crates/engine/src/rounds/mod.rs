//! The round loop: generate, evaluate, keep the best, and repeat until it passes. It works over any [`Generator`].

pub mod app_generator;
pub mod feedback;
pub mod iterate;
mod parts;
pub mod plateau;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use async_trait::async_trait;
use futures::future::join_all;
use vibeproof_evaluate::{Checks, Evaluation, Report, RequirementStatus};
use vibeproof_generate::Focus;
use vibeproof_runner::text::counted;

use crate::rounds::plateau::{PlateauAction, PlateauDetector, first_failing_focus};
use crate::run::journal::{EvaluationPass, JournalKey};
use crate::{Ending, Result, RoundResult, Variant};

/// The score from which the variant with a person asks them.
const REVIEW_FROM: u32 = 60;
/// Rounds in a row whose app does not run. Each has used up its fixes, so more would only cost money.
const MAX_EMPTY_ROUNDS: u32 = 2;
/// Rounds that are made for design faults alone. A model can always find one more.
const MAX_DESIGN_ROUNDS: u32 = 2;

#[async_trait]
pub trait Generator: Sync {
    type Work: Send + Sync;

    /// Whether a round can start from an earlier work than the last.
    const CAN_REVERT: bool;

    /// None if the result does not build or run, and so cannot be evaluated.
    async fn make(
        &self,
        id: CandidateId,
        from: Option<&Evaluated<Self::Work>>,
        feedback: &Feedback,
    ) -> Result<Option<Self::Work>>;

    async fn evaluate(&self, request: EvaluationRequest<'_>, work: &Self::Work, checks: &Checks) -> Result<Evaluation>;

    /// Called with each new best result.
    async fn keep(&self, best: &Evaluated<Self::Work>) -> Result<()>;

    /// Whether this fails a part of the spec that the user must settle before another round can help.
    fn needs_user(&self, _: &Report) -> bool {
        false
    }

    async fn report_round(&self, id: CandidateId, result: RoundResult) -> Result<()>;
}

/// Identifies a candidate within a run. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CandidateId {
    pub round: u32,
    pub candidate: u32,
}

impl CandidateId {
    pub const FIRST: Self = Self { round: 1, candidate: 1 };
}

#[derive(Clone, Copy)]
pub struct EvaluationRequest<'a> {
    pub id: CandidateId,
    pub pass: EvaluationPass,
    /// With this earlier report on the same work no model is called, and its design answers are reused.
    pub replay_of: Option<&'a Report>,
    /// Once the generator has been shown a requirement's failure, a pass needs checks that it has not seen.
    pub fresh_checks: bool,
    /// The run has had no hunt yet.
    pub may_hunt: bool,
}

impl EvaluationRequest<'_> {
    pub fn key(self) -> JournalKey {
        JournalKey::Evaluation(self.id, self.pass)
    }
}

pub struct Evaluated<W> {
    pub work: W,
    pub report: Report,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Feedback {
    pub history: Vec<String>,
    /// Which change of approach this round makes, from 1. Zero for none.
    pub switch: usize,
    pub stage: Option<Focus>,
}

pub struct RoundRules {
    pub rounds: u32,
    pub variant: Variant,
    pub candidates: u32,
    /// A pass still needs a person's approval.
    pub approval: bool,
    /// A round that fixes none of the failures of the round before ends the run, with no change of approach.
    pub stops_on_repeat: bool,
}

pub struct Rounds<'a, G: Generator> {
    generator: &'a G,
    rules: RoundRules,
    pub checks: Checks,
    pub best: Option<Evaluated<G::Work>>,
    feedback: Feedback,
    last_evaluated_round: u32,
    has_hunted: bool,
    /// A version that was the best has failed a requirement.
    has_failed_requirement: bool,
    /// For each round so far, the id of each failed check and the step at which it failed.
    failures: Vec<BTreeSet<(String, usize)>>,
}

impl<'a, G: Generator> Rounds<'a, G> {
    pub fn new(generator: &'a G, rules: RoundRules, checks: Checks) -> Self {
        Self {
            generator,
            rules,
            checks,
            best: None,
            feedback: Feedback::default(),
            last_evaluated_round: 0,
            has_hunted: false,
            has_failed_requirement: false,
            failures: Vec::new(),
        }
    }

    pub async fn run(&mut self) -> Result<Ending> {
        let (mut plateau, mut design_rounds) = (PlateauDetector::default(), 0);
        for round in 1..=self.rules.rounds {
            self.run_round(round).await?;
            let Some(Evaluated { report, .. }) = &self.best else { return Ok(Ending::Exhausted) };
            self.has_failed_requirement |= report.failed_checks().any(|check| !check.covers.is_empty());
            let is_repeat =
                matches!(&self.failures[..], [.., before, last] if before.is_subset(last) && !before.is_empty());
            design_rounds += u32::from(report.fails_only_on_design_faults() && report.total_score >= report.threshold);
            let is_last = round == self.rules.rounds
                || design_rounds > MAX_DESIGN_ROUNDS
                || round - self.last_evaluated_round >= MAX_EMPTY_ROUNDS
                || is_repeat && self.rules.stops_on_repeat
                || self.generator.needs_user(report);
            if self.rules.variant == Variant::Person && report.total_score >= REVIEW_FROM
                || self.rules.approval && report.passed
            {
                return Ok(Ending::AwaitingReview);
            }
            if report.passed {
                return Ok(Ending::Reached);
            }
            if report.is_unproven() {
                return Ok(Ending::Unproven);
            }
            if is_last {
                break;
            }
            self.feedback.stage = (self.rules.variant == Variant::Staged).then(|| first_failing_focus(report));
            self.feedback.switch = match plateau.after(report.total_score) {
                PlateauAction::Continue => 0,
                PlateauAction::Switch(number) => number,
                PlateauAction::GiveUp => return Ok(Ending::Plateaued),
            };
        }
        Ok(Ending::Exhausted)
    }

    async fn run_round(&mut self, round: u32) -> Result<()> {
        self.failures.push(BTreeSet::new());
        let candidates = if self.rules.variant == Variant::Parallel { self.rules.candidates } else { 1 };
        let ids: Vec<CandidateId> = (1..=candidates).map(|candidate| CandidateId { round, candidate }).collect();
        let making = ids.iter().map(|id| self.generator.make(*id, self.best.as_ref(), &self.feedback));
        let works = join_all(making).await;

        // Candidates that were paid for are evaluated even when another one hit a cap.
        let (mut changed, mut error_seen) = (false, None);
        for (id, work) in ids.into_iter().zip(works) {
            match work {
                Ok(work) => changed |= self.rank_candidate(id, work).await?,
                Err(error) => error_seen = Some(error),
            }
        }
        error_seen.filter(|_| !changed).map_or(Ok(()), Err)
    }

    async fn rank_candidate(&mut self, id: CandidateId, work: Option<G::Work>) -> Result<bool> {
        let Some(work) = work else {
            return self.record(id, None, false, "did not build or run, so it was dropped".into()).await;
        };
        self.last_evaluated_round = id.round;
        let (fresh_checks, may_hunt) = (self.has_failed_requirement, !self.has_hunted);
        let request = EvaluationRequest { id, pass: EvaluationPass::First, replay_of: None, fresh_checks, may_hunt };
        let mut evaluation = self.generator.evaluate(request, &work, &self.checks).await?;
        self.has_hunted |= evaluation.report.hunt.is_some();
        if evaluation.report.is_unproven() {
            // That is the evaluator's fault, so it is retried and the generator is not told.
            let request = EvaluationRequest { pass: EvaluationPass::Retry, may_hunt: !self.has_hunted, ..request };
            evaluation = self.generator.evaluate(request, &work, &evaluation.checks).await?;
            self.has_hunted |= evaluation.report.hunt.is_some();
        }
        let Evaluation { report, checks } = evaluation;
        let failures =
            report.failed_checks().filter_map(|check| Some((check.id.clone(), check.failure.as_ref()?.step)));
        self.failures.last_mut().expect("a round has begun").extend(failures);

        // A candidate that passes has no regression, so it needs no comparison.
        if G::CAN_REVERT && !report.passed {
            self.replay_on_best(id, &checks).await?;
        }
        let broken = self.best.as_ref().map(|best| report.regressions(&best.report)).unwrap_or_default();
        let broken = broken.iter().flat_map(|check| check.covers.clone()).collect::<Vec<_>>();
        let no_worse = self
            .best
            .as_ref()
            .is_none_or(|best| report.passed && !best.report.passed || report.rank() >= best.report.rank());
        let kept = !G::CAN_REVERT || broken.is_empty() && no_worse;
        self.record(id, Some(&report), kept, summary(&report, &broken, kept)).await?;
        if kept {
            self.checks = checks;
            self.generator.keep(self.best.insert(Evaluated { work, report })).await?;
        }
        Ok(kept)
    }

    /// Runs the checks that are new on the best version too, so that both are ranked on one set.
    async fn replay_on_best(&mut self, id: CandidateId, latest: &Checks) -> Result<()> {
        let Some(best) = &mut self.best else { return Ok(()) };
        // Known checks are not updated: their targets may have been repaired for a candidate that is then dropped.
        let is_new = |number| self.checks.checks.iter().all(|known| known.number != number);
        let new: Vec<_> = latest.checks.iter().filter(|check| is_new(check.number)).cloned().collect();
        if !new.is_empty() {
            self.checks.checks.extend(new);
            let request = EvaluationRequest {
                id,
                pass: EvaluationPass::ReplayOnBest,
                replay_of: Some(&best.report),
                fresh_checks: false,
                may_hunt: false,
            };
            best.report = self.generator.evaluate(request, &best.work, &self.checks).await?.report;
        }
        Ok(())
    }

    async fn record(&mut self, id: CandidateId, report: Option<&Report>, kept: bool, what: String) -> Result<bool> {
        let summary = format!("Round {}: {what}", id.round);
        self.feedback.history.push(summary.clone());
        let (score, passed) = (report.map(|report| report.total_score), report.is_some_and(|report| report.passed));
        self.generator.report_round(id, RoundResult { number: id.round, score, passed, kept, summary }).await?;
        Ok(kept)
    }
}

fn summary(report: &Report, broken: &[String], kept: bool) -> String {
    let unmet = report
        .requirement_results
        .iter()
        .filter(|it| matches!(it.status, RequirementStatus::Fail | RequirementStatus::Partial));
    let unmet: Vec<&str> = unmet.map(|result| result.id.as_str()).collect();
    let (held, all) = (report.count(RequirementStatus::Pass), report.requirement_results.len());
    let mut parts = vec![format!("score {}, {held} of {all} requirements hold", report.total_score)];
    parts.extend((!unmet.is_empty()).then(|| format!("failing: {}", unmet.join(", "))));
    let defects = report.hunt.map(|hunt| hunt.defects).filter(|&defects| defects > 0);
    parts.extend(defects.map(|defects| format!("the hunt found {}", counted(defects, "defect"))));
    let design_faults: Vec<&str> = report.design_errors().map(|fault| fault.kind.as_str()).collect();
    parts.extend((!design_faults.is_empty()).then(|| format!("design faults: {}", design_faults.join(", "))));
    parts.extend((!broken.is_empty()).then(|| format!("it broke {}", broken.join(", "))));
    parts.extend((!kept).then(|| "so it was dropped".to_owned()));
    parts.join("; ")
}
