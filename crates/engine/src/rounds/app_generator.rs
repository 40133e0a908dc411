//! The generator of the rounds when Vibeproof's own models write the app.

use std::sync::atomic::Ordering;

use async_trait::async_trait;
use vibeproof_evaluate::{
    Checks, Design, Evaluation, EvaluationEvent, EvaluationOptions, Evaluator, HuntOptions, Probe, Report, Ruling,
};
use vibeproof_model::{Ask, Role};
use vibeproof_spec::Spec;
use vibeproof_store::Status;

use crate::apps::shown_version::Offer;
use crate::builder::serving::serve_version;
use crate::builder::{Start, VersionBuilder};
use crate::rounds::feedback::{design_fault_key, next_round};
use crate::rounds::parts::draft_source;
use crate::rounds::{CandidateId, Evaluated, EvaluationRequest, Feedback, Generator};
use crate::run::context::{EvaluatorModel, RunContext};
use crate::run::journal::JournalKey;
use crate::{Ending, EngineError, Event, Level, Phase, Result, RoundResult, Task, Version};

const HUNT_CALLS_OF_AN_EDIT: u32 = 3;

pub struct AppGenerator<'a> {
    pub builder: VersionBuilder<'a>,
    pub spec: Spec,
    /// What every evaluation of the run has in common.
    pub options: EvaluationOptions,
    /// The label of the first round's version.
    pub label: String,
    pub start: Start,
    /// The version that is being edited or taken further.
    pub inherited: Option<Version>,
}

impl AppGenerator<'_> {
    fn ctx(&self) -> &RunContext {
        self.builder.ctx
    }

    /// `None` if the settings turn it off, an edit changes no requirement, or the evaluator's model is too small for it.
    fn hunt(&self) -> Option<HuntOptions> {
        let (request, calls) = (&self.ctx().app.request, self.ctx().engine.settings().config.hunt_calls);
        let hunt = match &self.ctx().job.task {
            Task::Edit { .. } if self.builder.brief.changed.is_empty() => return None,
            Task::Edit { instruction, .. } => {
                let request = format!(
                    "{request}\n\nThe app has just been changed, as asked here or as its spec now says. Hunt only in \
                     what that change touches.\n{instruction}"
                );
                HuntOptions::new(request, calls.min(HUNT_CALLS_OF_AN_EDIT)).ok()
            }
            _ => HuntOptions::new(request.clone(), calls).ok(),
        };
        hunt.filter(|_| !self.builder.models.profile(Role::Evaluate).small)
    }

    /// Whether an edit fails a check that the version before it passed, for a requirement that still stands.
    fn regresses(&self, report: &Report) -> bool {
        let edited = self.inherited.as_ref().filter(|_| matches!(self.ctx().job.task, Task::Edit { .. }));
        let Some(before) = edited.and_then(|version| version.body.report.as_ref()) else { return false };
        let is_ruled = |id: &str| report.decisions.iter().any(|it| it.check == id && it.ruling == Ruling::Regression);
        !report.regressions(before).is_empty() || report.failed_checks().any(|check| is_ruled(&check.id))
    }

    /// Turns the rounds' ending into the run's, allowing for an approval or a regression.
    pub async fn close(&self, ending: Ending, best: Option<&Evaluated<i64>>) -> Result<Ending> {
        if let Some(number) = self.ctx().journal_entry(JournalKey::Approved).await? {
            return self.approve(self.ctx().version(number).await?).await;
        }
        let gave_up = matches!(ending, Ending::Exhausted | Ending::Plateaued);
        Ok(if gave_up && best.is_some_and(|best| self.regresses(&best.report)) { Ending::Regressed } else { ending })
    }

    async fn approve(&self, mut version: Version) -> Result<Ending> {
        let passed = version.body.report.as_ref().is_some_and(|report| report.passed);
        if passed {
            version.head.status = Status::Verified;
            self.ctx().save(&mut version).await?;
        }
        self.ctx().offer(&version, Offer::Approved).await?;
        Ok(if passed { Ending::Reached } else { Ending::Approved })
    }

    async fn run_evaluator(
        &self,
        request: EvaluationRequest<'_>,
        version: &Version,
        checks: &Checks,
    ) -> Result<Evaluation> {
        let (ctx, engine) = (self.ctx(), &self.ctx().engine);
        let environment = serve_version(ctx, version, checks).await?.map_err(|faults| {
            EngineError::Unavailable(format!("the app's database could not be made again: {}", faults[0].message))
        })?;
        let EvaluationRequest { id, pass, replay_of, fresh_checks, may_hunt } = request;
        let model =
            EvaluatorModel::new(ctx, self.builder.models, move |call| JournalKey::EvaluatorReply(id, pass, call));
        let is_written = ctx.job.written().is_some();
        let model = (replay_of.is_none() && !is_written).then_some(&model as &dyn Ask);
        // With no model, the design keeps the grade that it had.
        let inherited = self.inherited.as_ref().and_then(|version| version.body.report.as_ref());
        let options = EvaluationOptions {
            probe: Probe::Given(version.body.findings.clone()),
            fresh_checks,
            hunt: self.hunt().filter(|_| may_hunt),
            live: replay_of.is_none() && engine.settings().live,
            design: replay_of.or(inherited.filter(|_| is_written)).map_or(self.options.design.clone(), |earlier| {
                Design::Given(earlier.answers.clone(), earlier.design_faults.clone())
            }),
            // The look of an imported project is its author's.
            strict: !version.body.is_imported(),
            ..self.options.clone()
        };
        if replay_of.is_some() {
            let text = format!("Running the new checks on version {} too, to compare", version.head.number);
            ctx.emit(Event::phase(Phase::Evaluating, text));
        }
        let on_event = |progress| match progress {
            // The older version's failures would read as the new one's.
            _ if replay_of.is_some() => {}
            EvaluationEvent::Stage { text } => ctx.emit(Event::phase(Phase::Evaluating, text)),
            EvaluationEvent::Step { check, step, screenshot } => ctx.log.step(check, step, screenshot.0),
            EvaluationEvent::Checked { id, title, held } => ctx.emit(Event::Checked { id, title, held }),
        };
        let evaluator = Evaluator::new(engine.browser().clone());
        Ok(evaluator.evaluate(&self.spec, &*environment, checks, model, &options, &on_event).await?)
    }

    async fn record(
        &self,
        mut version: Version,
        Evaluation { report, checks }: Evaluation,
    ) -> Result<(Report, Checks)> {
        let ctx = self.ctx();
        // A replay takes no new screenshots of design faults.
        version
            .body
            .screenshots
            .retain(|key, _| (0..report.design_faults.len()).any(|index| *key == design_fault_key(index)));
        let of_checks = report.checks.iter().map(|check| (check.id.clone(), check.last_screenshot()));
        let of_faults = report
            .design_faults
            .iter()
            .enumerate()
            .map(|(index, it)| (design_fault_key(index), it.screenshot.as_ref()));
        for (key, screenshot) in of_checks.chain(of_faults).collect::<Vec<_>>() {
            if let Some(screenshot) = screenshot {
                version.body.screenshots.insert(key, ctx.store().put_blob(&ctx.app.id, &screenshot.0).await?);
            }
        }
        let report = report.without_screenshots();
        let verified = report.passed && ctx.job.level != Level::Production;
        version.head.status = if verified { Status::Verified } else { Status::Runs };
        version.head.score = Some(report.total_score.into());
        (version.body.report, version.body.checks) = (Some(report.clone()), checks.clone());
        ctx.save(&mut version).await?;
        Ok((report, checks))
    }
}

#[async_trait]
impl Generator for AppGenerator<'_> {
    /// A version's number.
    type Work = i64;
    const CAN_REVERT: bool = true;

    async fn make(&self, id: CandidateId, from: Option<&Evaluated<i64>>, feedback: &Feedback) -> Result<Option<i64>> {
        let (ctx, brief) = (self.ctx(), &self.builder.brief);
        ctx.round.store(id.round, Ordering::Relaxed);
        let (mut label, parent, source) = match from {
            None => (self.label.clone(), self.inherited.as_ref().map(|base| base.head.number), self.start.clone()),
            Some(best) => {
                let version = self.ctx().version(best.work).await?;
                let base = ctx.engine.apps().files(&version.body.files).await?;
                let round = next_round(&ctx.engine, &self.spec, &version, &best.report, feedback).await?;
                let source = draft_source(brief, &self.spec, round, base);
                (format!("Round {}", id.round), Some(best.work), Start::Draft(source))
            }
        };
        if id.candidate > 1 {
            label = format!("{label}, candidate {}", id.candidate);
        }
        let made = self.builder.make(id, &label, parent, source).await?;
        Ok((made.head.status >= Status::Runs).then_some(made.head.number))
    }

    async fn evaluate(&self, request: EvaluationRequest<'_>, number: &i64, checks: &Checks) -> Result<Evaluation> {
        let evaluating = async {
            let version = self.ctx().version(*number).await?;
            let evaluation = self.run_evaluator(request, &version, checks).await?;
            self.record(version, evaluation).await
        };
        let (report, checks) = self.ctx().once(request.key(), evaluating).await?;
        Ok(Evaluation { report, checks })
    }

    async fn keep(&self, best: &Evaluated<i64>) -> Result<()> {
        let ctx = self.ctx();
        let offer = match &best.report {
            report if report.passed => Offer::Succeeded,
            report if self.regresses(report) => Offer::Regression,
            _ => Offer::BestSoFar,
        };
        let offering = async { ctx.offer(&self.ctx().version(best.work).await?, offer).await.map(drop) };
        ctx.best_version.store(best.work, Ordering::Relaxed);
        ctx.once(JournalKey::Show(best.work), offering).await
    }

    fn needs_user(&self, report: &Report) -> bool {
        let proposals = &self.builder.inspector.template.proposals;
        let is_proposed = |id: &String| proposals.iter().any(|proposal| proposal.part == *id);
        report.failed_checks().any(|check| is_proposed(&check.id) || check.covers.iter().any(is_proposed))
    }

    async fn report_round(&self, id: CandidateId, round: RoundResult) -> Result<()> {
        let emitting = async {
            self.ctx().emit(Event::Round { round });
            Ok(())
        };
        self.ctx().once(JournalKey::RoundResult(id), emitting).await
    }
}
