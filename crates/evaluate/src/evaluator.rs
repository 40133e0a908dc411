//! One evaluation of a web app, from its login to its report.

use futures::future::BoxFuture;
use vibeproof_browser::{AppUnderTest, Browser};
use vibeproof_model::Ask;
use vibeproof_probe::{Crawl, ProbeOptions, crawl, probe_with_baseline, usage_script};
use vibeproof_spec::{Finding, Spec, Step};

use crate::budgeted_model::BudgetedModel;
use crate::evaluation_run::{self, EvaluationRun};
use crate::model_checks::{AppDescription, Pending};
use crate::screenshots::{self, FirstView};
use crate::{
    CheckResult, CheckStatus, Checks, Design, EvaluateError, EvaluationOptions, Mode, OnEvent, Probe, Report, score,
};
use vibeproof_runner::{Environment, Launcher, Purpose, Runner, StepList, is_confined_to_step};

#[derive(Clone)]
pub struct Evaluator {
    pub(crate) browser: Browser,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub report: Report,
    /// To be saved, and given to the next evaluation of this spec.
    pub checks: Checks,
}

impl Evaluator {
    pub fn new(browser: Browser) -> Self {
        Self { browser }
    }

    /// Runs only the Setup of a spec that the user wrote, if it has one.
    pub async fn log_in(spec: &Spec, runner: &mut Runner<'_>) -> Result<Option<CheckResult>, EvaluateError> {
        evaluation_run::log_in(spec, runner, &EvaluationOptions::default()).await
    }

    /// Runs the spec's scenarios, the saved checks and the probe. A model is asked only for what is left.
    pub fn evaluate<'a>(
        &'a self,
        spec: &'a Spec,
        environment: &'a dyn Environment,
        saved: &'a Checks,
        model: Option<&'a dyn Ask>,
        options: &'a EvaluationOptions,
        on_event: OnEvent<'a>,
    ) -> BoxFuture<'a, Result<Evaluation, EvaluateError>> {
        // Boxed, so that its large state and its code stay out of every caller.
        Box::pin(async move {
            // Weights that cannot be used are refused before anything runs.
            Mode::Web.weights(&spec.weights)?;
            evaluation_run::validate_steps(spec, environment.app(), options, Mode::Web)?;
            // With neither the probe nor a model, nothing explores the app, so checks run with nothing added.
            let lists_untried = options.only.is_empty() && (model.is_some() || options.probe != Probe::Skip);
            let mut runner = Runner::new(Some(&self.browser), environment, options.for_runner(), on_event);
            if lists_untried {
                runner.record_coverage(usage_script());
            }
            let setup = evaluation_run::log_in(spec, &mut runner, options).await?;
            let mut evaluation =
                EvaluationRun::run_without_model(spec, &runner, options, saved, setup, Mode::Web).await?;
            let hunter = model.zip(options.hunt.as_ref());
            let mut model = model.map(|model| BudgetedModel::new(model, options.max_calls));

            if let Probe::Given(findings) = &options.probe {
                evaluation.report.findings.clone_from(findings);
            }
            let mut description = None;
            if let Some(model) = model.as_mut().filter(|_| evaluation.setup_passed) {
                description = self.ask_model(&runner, &mut evaluation, model, options).await?;
            }
            if let Design::Given(answers, faults) = &options.design {
                evaluation.report.answers.clone_from(answers);
                evaluation.report.design_faults.clone_from(faults);
            }
            let probed = self.probe(&runner, &mut evaluation, options).await?;
            if lists_untried && evaluation.setup_passed && evaluation.model_checks.found_controls.is_none() {
                let mut unshown = AppDescription::default();
                let crawl = self.crawl(&runner, description.as_mut().unwrap_or(&mut unshown)).await?;
                evaluation.model_checks.found_controls = Some(crawl.controls.clone());
            }
            if let (Some(model), Some(description)) = (&mut model, &mut description)
                && evaluation.wants_fresh_checks(options)
            {
                self.crawl(&runner, description).await?;
                let pending = evaluation.model_checks.request_fresh_checks(None);
                evaluation.model_checks.ask_until_done(model, description, pending).await?;
            }
            evaluation.report.untried = evaluation.model_checks.untried().await;
            if let (Some((model, hunt)), Some(description)) = (hunter, &mut description)
                && evaluation.all_held()
            {
                self.crawl(&runner, description).await?;
                evaluation.hunt(&runner, model, description, hunt).await?;
            }

            let Evaluation { mut report, checks } = evaluation.end(model, options);
            if let Some(access) = environment.access() {
                // The probe may have found the same hole, with other ids in its request.
                report
                    .findings
                    .retain(|known| access.findings.iter().all(|found| found.identity() != known.identity()));
                report.findings.extend(access.findings);
                report.doubts.extend(access.doubts);
                report.notes.extend(access.notes);
                report.access = access.observed;
            }
            let has_held =
                |steps: &[Step]| report.checks.iter().any(|it| it.verdict == CheckStatus::Held && it.steps == steps);
            let failed_saves = runner.fail_saves(has_held).await?;
            report.findings.extend(failed_saves.findings);
            report.notes.extend(failed_saves.notes);
            report.score(score::web(&report, probed), &score::web_weights(&report, &spec.weights)?);
            report.conclude();
            Ok(Evaluation { report, checks })
        })
    }

    /// Gives what the model was shown, or `None` if the app shows nothing that is worth a call.
    async fn ask_model(
        &self,
        runner: &Runner<'_>,
        evaluation: &mut EvaluationRun<'_>,
        model: &mut BudgetedModel<'_>,
        options: &EvaluationOptions,
    ) -> Result<Option<AppDescription>, EvaluateError> {
        runner.reset().await?;
        let FirstView { mut description, look } = match screenshots::first_view(&self.read_only(runner)).await? {
            Ok(view) => view,
            Err(trouble) => {
                evaluation.report.critical_failures.push(format!("The app does not load: {trouble}"));
                return Ok(None);
            }
        };
        evaluation.report.screenshot = description.screenshots.first().map(|view| view.screenshot.clone());
        // With no probe still to come, fresh checks share a call with the design questions.
        let is_fresh = !matches!(options.probe, Probe::Run) && evaluation.wants_fresh_checks(options);
        let model_checks = &mut evaluation.model_checks;
        let is_judged = |design: &crate::SavedDesign| design.stands_for(&look);
        let unjudged_look = (options.design == Design::Ask && !model_checks.design.as_ref().is_some_and(is_judged))
            .then(|| look.clone());
        let pending = if is_fresh {
            model_checks.request_fresh_checks(unjudged_look)
        } else {
            Pending::new(model_checks.unchecked(), unjudged_look)
        };
        if !pending.unchecked.is_empty() || model_checks.needs_review() || pending.look.is_some() {
            let Crawl { fullest, distinct, controls, .. } = self.crawl(runner, &mut description).await?;
            model_checks.found_controls = Some(controls.clone());
            if pending.look.is_some() {
                let in_use = screenshots::in_use(&self.read_only(runner), fullest, distinct).await?;
                description.screenshots.extend(in_use);
            }
        }
        model_checks.ask_until_done(model, &description, pending).await?;
        if let Some(review) = model_checks.design.as_ref().filter(|_| options.design == Design::Ask) {
            evaluation.report.take_design(review, &look, &description.screenshots, options.strict);
        }
        Ok(Some(description))
    }

    /// Adds the app's other views to the description, unless they are there.
    pub(crate) async fn crawl<'a>(
        &self,
        runner: &Runner<'_>,
        description: &'a mut AppDescription,
    ) -> Result<&'a Crawl, EvaluateError> {
        if let Some(ref known) = description.crawl {
            return Ok(known);
        }
        runner.announce("Crawling the app");
        let mut found = crawl(&self.read_only(runner)).await?;
        description.views = std::mem::take(&mut found.views);
        Ok(description.crawl.insert(found))
    }

    /// Whether the report now holds the findings of a probe.
    async fn probe(
        &self,
        runner: &Runner<'_>,
        evaluation: &mut EvaluationRun<'_>,
        options: &EvaluationOptions,
    ) -> Result<bool, EvaluateError> {
        let report = &mut evaluation.report;
        match &options.probe {
            Probe::Given(_) => {}
            Probe::Run if evaluation.setup_passed => {
                runner.announce("Probing");
                runner.reset().await?;
                let (limits, baseline) = (ProbeOptions::default(), options.baseline.as_ref());
                let mut found = match probe_with_baseline(&self.browser, runner.environment(), &limits, baseline).await
                {
                    Err(error) if is_confined_to_step(&error) => {
                        report
                            .doubts
                            .push(runner.app().variables.redact(&format!("The probe did not finish: {error}")));
                        return Ok(false);
                    }
                    found => found?,
                };
                if options.strict {
                    found.make_strict();
                }
                report.accepted = baseline.map(|_| found.accepted);
                report.findings = found.findings;
                evaluation.model_checks.found_controls.get_or_insert(found.controls);
                report.notes.extend(
                    found
                        .notes
                        .into_iter()
                        .chain(found.not_probed.iter().map(|control| format!("Not probed: {control}"))),
                );
                if let Some(png) = found.screenshot {
                    report.screenshot.get_or_insert(crate::Screenshot(png.into()));
                }
            }
            _ => return Ok(false),
        }
        if options.photograph_findings {
            let errors = report.findings.iter().filter(|finding| finding.is_error());
            let list = |steps| StepList {
                id: String::new(),
                title: String::new(),
                steps,
                purpose: Purpose::Screenshot,
                clock: None,
            };
            let lists: Vec<StepList> = errors.map(|finding| list(finding.steps.clone())).collect();
            let mut runs = runner.run_all(&lists).await?.into_iter();
            let photograph = |finding: &Finding| finding.is_error().then(|| runs.next()?.screenshot).flatten();
            report.finding_screenshots = report.findings.iter().map(photograph).collect();
        }
        Ok(true)
    }

    /// The crawl and the screenshots change no data, whatever is allowed, so checks find the app as the model saw it.
    pub(crate) fn read_only<'a>(&'a self, runner: &'a Runner) -> Launcher<'a> {
        let app = runner.app().clone();
        Launcher::new(&self.browser, runner.environment()).with(AppUnderTest {
            policy: app.policy.protecting_shared_data(),
            seed: app.seed.or(Some(1)),
            ..app
        })
    }
}
