//! The generator of the rounds when Vibeproof's own models write the app.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use vibeproof_evaluate::{
    Checks, Design, Evaluation, EvaluationEvent as Progress, EvaluationOptions, Evaluator, Probe, Report, Ruling,
};
use vibeproof_model::{Ask, Role};
use vibeproof_spec::Spec;
use vibeproof_store::Status;

use crate::evidence::next_round;
use crate::inspection::Stage;
use crate::review::APPROVED;
use crate::rounds::{Advice, Exam, Generator, Judged, Place};
use crate::running::{Examiner, Running};
use crate::shown_version::Offer;
use crate::workshop::{Opening, Workshop};
use crate::{Ending, Event, Level, Phase, Result, RoundResult, Task, Version};

pub struct AppGenerator<'a> {
    pub workshop: Workshop<'a>,
    pub spec: Spec,
    /// What every evaluation of the run has in common.
    pub options: EvaluationOptions,
    /// Of the first round.
    pub label: String,
    pub opening: Opening,
    /// The version that is being edited or taken further.
    pub inherited: Option<Version>,
}

impl AppGenerator<'_> {
    fn running(&self) -> &Running {
        self.workshop.running
    }

    async fn version(&self, number: i64) -> Result<Version> {
        self.running().engine.version(&self.running().app.id, number).await
    }

    /// Whether an edit fails a check that the version before it passed, for a requirement that still stands.
    fn regresses(&self, report: &Report) -> bool {
        let edited = self.inherited.as_ref().filter(|_| matches!(self.running().job.task, Task::Edit { .. }));
        let Some(before) = edited.and_then(|version| version.body.report.as_ref()) else { return false };
        let is_ruled = |id: &str| report.decisions.iter().any(|it| it.check == id && it.ruling == Ruling::Regression);
        !report.regressions(before).is_empty() || report.failed_checks().any(|check| is_ruled(&check.id))
    }

    /// Gives the run's ending, now that the rounds have given theirs.
    pub async fn close(&self, ending: Ending, best: Option<&Judged<i64>>) -> Result<Ending> {
        if let Some(number) = self.running().recall(APPROVED).await? {
            return self.approve(self.version(number).await?).await;
        }
        let gave_up = matches!(ending, Ending::Exhausted | Ending::Escalated);
        Ok(if gave_up && best.is_some_and(|best| self.regresses(&best.report)) { Ending::Regressed } else { ending })
    }

    async fn approve(&self, mut version: Version) -> Result<Ending> {
        let passed = version.body.report.as_ref().is_some_and(|report| report.passed);
        if passed {
            version.head.status = Status::Verified;
            self.running().save(&mut version).await?;
        }
        self.running().offer(&version, Offer::Approved).await?;
        Ok(if passed { Ending::Reached } else { Ending::Approved })
    }

    async fn evaluate(&self, slot: &str, version: &Version, checks: &Checks, exam: Exam<'_>) -> Result<Evaluation> {
        let (running, engine) = (self.running(), &self.running().engine);
        let stage = Stage::new(Arc::new(engine.site(version).await?.unwrap_or_default())).await?;
        let examiner = Examiner { running, models: self.workshop.models, slot, calls: AtomicU32::new(0) };
        let probe = Probe::Given(version.body.findings.clone());
        let options = EvaluationOptions { probe, ..self.options.clone() };
        let (model, options) = match exam {
            Exam::Full { fresh_checks } => (
                Some(&examiner as &dyn Ask),
                EvaluationOptions { fresh_checks, live: engine.settings().live, ..options },
            ),
            Exam::Replay(earlier) => {
                (None, EvaluationOptions { design: Design::Given(earlier.answers.clone()), ..options })
            }
        };
        if model.is_none() {
            let text = format!("Running the new checks on version {} too, to compare", version.head.number);
            running.emit(Event::phase(Phase::Evaluating, text));
        }
        let tell = |progress| match progress {
            // The older version's failures would read as the new one's.
            _ if model.is_none() => {}
            Progress::Stage { text } => running.emit(Event::phase(Phase::Evaluating, text)),
            Progress::Step { check, step, screenshot } => running.log.step(check, step, screenshot.0),
            Progress::Checked { id, title, held } => running.emit(Event::Checked { id, title, held }),
        };
        let evaluator = Evaluator::new(engine.browser().clone());
        Ok(evaluator.evaluate(&self.spec, &stage.subject, checks, model, &options, &tell).await?)
    }

    async fn record(
        &self,
        mut version: Version,
        Evaluation { report, checks }: Evaluation,
    ) -> Result<(Report, Checks)> {
        let running = self.running();
        version.body.screenshots.clear();
        for check in &report.checks {
            if let Some(screenshot) = check.last_screenshot() {
                let hash = running.store().put_blob(&running.app.id, &screenshot.0).await?;
                version.body.screenshots.insert(check.id.clone(), hash);
            }
        }
        let report = report.without_screenshots();
        let verified = report.passed && running.job.level != Level::Production;
        version.head.status = if verified { Status::Verified } else { Status::Runs };
        version.head.score = Some(report.total_score.into());
        (version.body.report, version.body.checks) = (Some(report.clone()), checks.clone());
        running.save(&mut version).await?;
        Ok((report, checks))
    }
}

#[async_trait]
impl Generator for AppGenerator<'_> {
    /// A version's number.
    type Work = i64;
    const CAN_GO_BACK: bool = true;

    async fn make(&self, place: Place, from: Option<&Judged<i64>>, advice: &Advice) -> Result<Option<i64>> {
        let (running, brief) = (self.running(), &self.workshop.brief);
        running.round.store(place.round, Ordering::Relaxed);
        let (mut label, parent, opening) = match from {
            None => (self.label.clone(), self.inherited.as_ref().map(|base| base.head.number), self.opening.clone()),
            Some(best) => {
                let version = self.version(best.work).await?;
                let base = running.engine.files(&version.body.files).await?;
                let prompt = brief.improve(&base, &next_round(&running.engine, &version, &best.report, advice).await?);
                (format!("Round {}", place.round), Some(best.work), Opening::Ask { role: Role::Fix, prompt, base })
            }
        };
        if place.lane > 1 {
            label = format!("{label}, candidate {}", place.lane);
        }
        let made = self.workshop.make(place, &label, parent, opening).await?;
        Ok((made.head.status >= Status::Runs).then_some(made.head.number))
    }

    async fn judge(&self, slot: &str, number: &i64, checks: &Checks, exam: Exam<'_>) -> Result<Evaluation> {
        let judging = async {
            let version = self.version(*number).await?;
            let evaluation = self.evaluate(slot, &version, checks, exam).await?;
            self.record(version, evaluation).await
        };
        let (report, checks) = self.running().once(slot, judging).await?;
        Ok(Evaluation { report, checks })
    }

    async fn keep(&self, best: &Judged<i64>) -> Result<()> {
        let running = self.running();
        let offer = match &best.report {
            report if report.passed => Offer::Succeeded,
            report if self.regresses(report) => Offer::Regression,
            _ => Offer::BestSoFar,
        };
        let offering = async { running.offer(&self.version(best.work).await?, offer).await.map(drop) };
        running.best_version.store(best.work, Ordering::Relaxed);
        running.once(&format!("show-{}", best.work), offering).await
    }

    fn needs_user(&self, report: &Report) -> bool {
        let proposals = &self.workshop.inspector.template.proposals;
        let is_proposed = |id: &String| proposals.iter().any(|proposal| proposal.part == *id);
        report.failed_checks().any(|check| is_proposed(&check.id) || check.covers.iter().any(is_proposed))
    }

    async fn tell(&self, place: Place, round: RoundResult) -> Result<()> {
        let telling = async {
            self.running().emit(Event::Round { round });
            Ok(())
        };
        self.running().once(&place.slot("result"), telling).await
    }
}
