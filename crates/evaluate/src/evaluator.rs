//! One evaluation of a web app, from its login to its report.

use futures::future::BoxFuture;
use vibeproof_browser::{AppUnderTest, Browser};
use vibeproof_model::Ask;
use vibeproof_probe::{Crawl, crawl};
use vibeproof_spec::Spec;

use crate::consult::Consultant;
use crate::exam::{Agenda, Scene};
use crate::screenshots::{self, FirstSight};
use crate::sitting::{self, Sitting};
use crate::{Checks, Design, EvaluateError, EvaluationOptions, Mode, OnEvent, Probe, Report, score};
use vibeproof_runner::{Environment, Job, Launcher, Purpose, Runner};

#[derive(Clone)]
pub struct Evaluator {
    browser: Browser,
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
            let weights = Mode::Web.weights(&spec.weights)?;
            sitting::admit(spec, environment.app(), options, Mode::Web)?;
            let mut runner = Runner::new(Some(&self.browser), environment, options.for_runner(), on_event);
            let setup = sitting::log_in(spec, &mut runner, options).await?;
            let mut sitting = Sitting::begin(spec, &runner, options, saved, setup, Mode::Web).await?;
            let mut model = model.map(|model| Consultant::new(model, options.max_calls));

            if let Probe::Given(findings) = &options.probe {
                sitting.report.findings.clone_from(findings);
            }
            let mut scene = None;
            if let Some(model) = model.as_mut().filter(|_| sitting.got_in) {
                scene = self.consult(&runner, &mut sitting, model, options).await?;
            }
            if let Design::Given(answers) = &options.design {
                sitting.report.answers.clone_from(answers);
            }
            let probed = self.probe(&runner, &mut sitting, options).await?;
            if let (Some(model), Some(scene)) = (&mut model, &mut scene)
                && sitting.wants_fresh_checks(options)
            {
                if scene.views.is_empty() {
                    scene.views = self.crawl(&runner).await?.views;
                }
                let agenda = sitting.exam.fresh_agenda(None);
                sitting.exam.converse(model, scene, agenda).await?;
            }

            let Evaluation { mut report, checks } = sitting.end(model, options);
            report.score(score::web(&report, probed), &weights);
            report.conclude();
            Ok(Evaluation { report, checks })
        })
    }

    /// Gives what the model was shown, or `None` if the app shows nothing that is worth a call.
    async fn consult(
        &self,
        runner: &Runner<'_>,
        sitting: &mut Sitting<'_>,
        model: &mut Consultant<'_>,
        options: &EvaluationOptions,
    ) -> Result<Option<Scene>, EvaluateError> {
        runner.reset().await?;
        let FirstSight { mut scene, look } = match screenshots::first_sight(&self.read_only(runner)).await? {
            Ok(sight) => sight,
            Err(trouble) => {
                sitting.report.critical_failures.push(format!("The app does not load: {trouble}"));
                return Ok(None);
            }
        };
        sitting.report.screenshot = scene.screenshots.first().map(|(_, screenshot)| screenshot.clone());
        // With no probe still to come, fresh checks share a call with the design questions.
        let is_fresh = !matches!(options.probe, Probe::Run) && sitting.wants_fresh_checks(options);
        let exam = &mut sitting.exam;
        let is_judged = |design: &crate::SavedDesign| design.look == look;
        let open_look =
            (options.design == Design::Ask && !exam.design.as_ref().is_some_and(is_judged)).then(|| look.clone());
        let agenda = if is_fresh { exam.fresh_agenda(open_look) } else { Agenda::new(exam.unchecked(), open_look) };
        if !agenda.unchecked.is_empty() || exam.has_doubts() || agenda.look.is_some() {
            let Crawl { views, fullest } = self.crawl(runner).await?;
            scene.views = views;
            if agenda.look.is_some() && !fullest.is_empty() {
                scene.screenshots.extend(screenshots::in_use(&self.read_only(runner), &fullest).await?);
            }
        }
        exam.converse(model, &scene, agenda).await?;
        if options.design == Design::Ask {
            sitting.report.answers =
                exam.design.clone().filter(is_judged).map(|design| design.answers).unwrap_or_default();
        }
        Ok(Some(scene))
    }

    async fn crawl(&self, runner: &Runner<'_>) -> Result<Crawl, EvaluateError> {
        runner.announce("Looking round the app");
        Ok(crawl(&self.read_only(runner)).await?)
    }

    /// Whether the report now holds the findings of a probe.
    async fn probe(
        &self,
        runner: &Runner<'_>,
        sitting: &mut Sitting<'_>,
        options: &EvaluationOptions,
    ) -> Result<bool, EvaluateError> {
        let report = &mut sitting.report;
        match &options.probe {
            Probe::Given(_) => {}
            Probe::Run if sitting.got_in => {
                runner.announce("Probing");
                runner.reset().await?;
                let options = vibeproof_probe::ProbeOptions::default();
                let found = vibeproof_probe::probe(&self.browser, runner.environment(), &options).await?;
                report.findings = found.findings;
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
            let job = |steps| Job { id: String::new(), title: String::new(), steps, purpose: Purpose::Screenshot };
            let jobs: Vec<Job> = errors.map(|finding| job(finding.steps.clone())).collect();
            let mut runs = runner.run_all(&jobs).await?.into_iter();
            let photograph =
                |finding: &vibeproof_spec::Finding| finding.is_error().then(|| runs.next()?.screenshot).flatten();
            report.finding_screenshots = report.findings.iter().map(photograph).collect();
        }
        Ok(true)
    }

    /// The crawl and the screenshots change no data, whatever is allowed, so checks find the app as the model saw it.
    fn read_only<'a>(&'a self, runner: &'a Runner) -> Launcher<'a> {
        let app = runner.app().clone();
        Launcher::new(&self.browser, runner.environment()).with(AppUnderTest {
            policy: app.policy.protecting_shared_data(),
            seed: app.seed.or(Some(1)),
            ..app
        })
    }
}
