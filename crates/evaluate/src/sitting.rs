//! What web and API evaluations share: the login, the spec's scenarios, the saved checks, and a report of them.

use vibeproof_browser::Subject;
use vibeproof_spec::{ScenarioKind, Spec, Step};

use crate::consult::Consultant;
use crate::exam::Exam;
use crate::excerpt::counted;
use crate::run::{Cause, Exchange, Job, Purpose, Run, Runner};
use crate::{
    CheckResult, Checks, EvaluateError, Evaluation, Mode, Options, Origin, Report, RequirementResult, Verdict,
};

pub(crate) struct Sitting<'a> {
    spec: &'a Spec,
    /// With the results of the spec's own steps, so far.
    pub report: Report,
    pub exam: Exam<'a>,
    /// Of the spec's own steps.
    pub exchanges: Vec<Exchange>,
    /// `false` if Setup failed, so that nothing else can be tried.
    pub got_in: bool,
}

/// Refuses, before anything runs, a spec that could not be run to its end.
pub(crate) fn admit(spec: &Spec, subject: &Subject, options: &Options, mode: Mode) -> Result<(), EvaluateError> {
    subject.admit(&subject.url)?;
    for step in spec.setup.iter().chain(spec.scenarios.iter().flat_map(|scenario| &scenario.steps)) {
        let unset = step.env_names().into_iter().find(|name| !subject.variables.env.contains_key(name));
        let problem = match (step, unset) {
            (_, Some(name)) => format!("reads the environment variable {name}, which is not set"),
            (Step::Query(_), _) if options.database.is_none() => "reads a database: name it with --database".into(),
            (Step::Query(_) | Step::Request(_), _) => continue,
            _ if mode == Mode::Api => "needs a page, and in api mode there is none".into(),
            _ => continue,
        };
        return Err(EvaluateError::Input(format!("the step `{step}` {problem}")));
    }
    Ok(())
}

/// Runs Setup, if the spec has one. Every later job starts from what it leaves.
pub(crate) async fn log_in(spec: &Spec, runner: &mut Runner<'_>) -> Result<Option<CheckResult>, EvaluateError> {
    if spec.setup.is_empty() {
        return Ok(None);
    }
    runner.announce("Running Setup");
    let job = Job { id: "Setup".into(), title: "Setup".into(), steps: spec.setup.clone(), purpose: Purpose::Setup };
    let run = runner.log_in(&job).await?;
    result(job, &run).map(Some)
}

fn result(Job { id, title, steps, .. }: Job, run: &Run) -> Result<CheckResult, EvaluateError> {
    let stop = run.stops.first();
    let verdict = if stop.is_some() { Verdict::Failed } else { Verdict::Held };
    let (covers, kind, failure) = (Vec::new(), ScenarioKind::HappyPath, stop.map(|stop| stop.failure.clone()));
    let result = CheckResult {
        id,
        title,
        covers,
        kind,
        origin: Origin::Spec,
        steps,
        verdict,
        failure,
        screenshot: run.screenshot.clone(),
    };
    match stop {
        Some(stop) if stop.cause == Cause::Refused => Err(EvaluateError::Input(result.observation())),
        _ => Ok(result),
    }
}

impl<'a> Sitting<'a> {
    /// Runs all that needs no model.
    pub async fn begin(
        spec: &'a Spec,
        runner: &'a Runner<'a>,
        saved: &Checks,
        setup: Option<CheckResult>,
        mode: Mode,
    ) -> Result<Self, EvaluateError> {
        let last_number = saved.checks.iter().map(|check| check.number).max().unwrap_or(0);
        let (current, retired) = saved.for_spec(spec);
        let replays = current.checks.len();
        let mut address = runner.subject().url.clone();
        // An address with no password refuses the change, and needs none.
        let _ = address.set_password(None);
        let got_in = setup.as_ref().is_none_or(|setup| setup.verdict == Verdict::Held);
        let (title, subject, checks) = (spec.title.clone(), address.into(), setup.into_iter().collect());
        let report = Report { title, mode, subject, retired, checks, ..Report::default() };
        let exam = Exam::new(spec, runner, current, last_number);
        let mut sitting = Self { spec, report, exam, exchanges: Vec::new(), got_in };
        if got_in {
            sitting.run_scenarios(runner).await?;
            if replays > 0 {
                runner.announce(format!("Replaying {}", counted(replays, "saved check")));
                sitting.exam.run_unrun().await?;
            }
        }
        Ok(sitting)
    }

    async fn run_scenarios(&mut self, runner: &Runner<'_>) -> Result<(), EvaluateError> {
        let scenarios = || self.spec.scenarios.iter().zip(1..).filter(|(scenario, _)| !scenario.steps.is_empty());
        let jobs: Vec<Job> = scenarios()
            .map(|(scenario, number)| Job {
                id: format!("S{number}"),
                title: scenario.title.clone(),
                steps: scenario.steps.clone(),
                purpose: Purpose::Scenario,
            })
            .collect();
        if jobs.is_empty() {
            return Ok(());
        }
        runner.announce(format!("Running {}", counted(jobs.len(), "scenario")));
        let runs = runner.run_all(&jobs).await?;
        for ((job, run), (scenario, _)) in jobs.into_iter().zip(runs).zip(scenarios()) {
            if !job.steps.iter().any(Step::is_expectation) {
                self.report
                    .notes
                    .push(format!("{} expects nothing, so it shows only that its actions can be done.", job.id));
            }
            self.report.checks.push(CheckResult {
                covers: scenario.covers.clone(),
                kind: scenario.kind,
                ..result(job, &run)?
            });
            self.exchanges.extend(run.exchanges);
        }
        Ok(())
    }

    /// Fresh checks are worth a call only when they alone stand between the app and a pass.
    pub fn wants_fresh_checks(&self, options: &Options) -> bool {
        options.fresh_checks && !self.exam.is_refreshed && self.all_held() && self.report.probe_errors() == 0
    }

    fn all_held(&self) -> bool {
        self.report.checks.iter().all(|check| check.verdict == Verdict::Held)
            && self.exam.all_held()
            && self.exam.unchecked().is_empty()
    }

    /// The report, but for its score and its conclusion.
    pub fn end(self, model: Option<Consultant>, options: &Options) -> Evaluation {
        let Self { spec, mut report, mut exam, got_in, .. } = self;
        exam.settle(false);
        if got_in {
            report.checks.extend(exam.results());
        }
        for requirement in &spec.requirements {
            let why_unchecked = match (exam.skipped.get(&requirement.id), &model) {
                _ if !got_in => "The app could not be reached past its Setup or its first page.".into(),
                (Some(reason), _) => format!("The model found no way to check it: {reason}"),
                (None, Some(_)) => "The model wrote no check of it that could be used.".into(),
                (None, None) => {
                    "No steps cover it. Name it in a scenario's title, or have --model write a check.".into()
                }
            };
            report.requirement_results.push(RequirementResult::of(requirement, &report.checks, &why_unchecked));
        }
        report.notes.append(&mut exam.notes);
        report.threshold = options.threshold;
        report.model_use = model.map(|model| model.used).unwrap_or_default();
        Evaluation { report, checks: exam.checks() }
    }
}
