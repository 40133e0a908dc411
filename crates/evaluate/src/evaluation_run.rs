//! What web and API evaluations share: the login, the spec's scenarios, the saved checks, and a report of them.

use vibeproof_browser::{AppUnderTest, Author};
use vibeproof_spec::{ScenarioKind, Spec, Step};

use crate::access::NEEDS_TWO_ACCOUNTS;
use crate::budgeted_model::BudgetedModel;
use crate::model_checks::{ModelChecks, proves};
use crate::{
    CheckOrigin, CheckResult, CheckStatus, Checks, Decision, EvaluateError, Evaluation, EvaluationOptions, Mode,
    Report, RequirementResult, RequirementStatus, Ruling,
};
use vibeproof_runner::text::counted;
use vibeproof_runner::{Cause, Exchange, Purpose, Runner, StepList, Trace};

const EXPECTS_NOTHING: &str = "expects nothing of its actions, so it shows only that they can be done";

pub(crate) struct EvaluationRun<'a> {
    pub spec: &'a Spec,
    /// With the results of the spec's own steps, so far.
    pub report: Report,
    pub model_checks: ModelChecks<'a>,
    /// Of the spec's own steps.
    pub exchanges: Vec<Exchange>,
    /// `false` if Setup failed, so that nothing else can be tried.
    pub setup_passed: bool,
    /// Ids of requirements with a scenario or check that was not selected.
    partly_run: Vec<String>,
}

/// Refuses, before anything runs, steps of the user's that could not be run to their end.
pub(crate) fn validate_steps(
    spec: &Spec,
    subject: &AppUnderTest,
    options: &EvaluationOptions,
    mode: Mode,
) -> Result<(), EvaluateError> {
    subject.check_address(&subject.url)?;
    let setup = Some(&spec.setup).filter(|steps| options.user_spec.author_of_setup(steps) == Author::User);
    let scenarios = spec.scenarios.iter().map(|scenario| &scenario.steps);
    let scenarios = scenarios.filter(|steps| options.user_spec.author_of_scenario(steps) == Author::User);
    for step in setup.into_iter().chain(scenarios).flatten() {
        let unset = step.env_names().into_iter().find(|name| !subject.variables.env.contains_key(name));
        let problem = match (step, unset) {
            (_, Some(name)) => format!("reads the environment variable {name}, which is not set"),
            (Step::Query(_), _) if options.database.is_none() => "reads a database: name it with --database".into(),
            (Step::Query(_) | Step::Request(_), _) => continue,
            _ if step.walk().all(|it| matches!(it, Step::As(_) | Step::Repeat { .. } | Step::Request(_))) => continue,
            _ if mode == Mode::Api => "needs a page, and in api mode there is none".into(),
            _ => continue,
        };
        return Err(EvaluateError::Input(format!("the step `{step}` {problem}")));
    }
    Ok(())
}

/// Runs Setup, if the spec has one. Every later step list starts from what it leaves.
pub(crate) async fn log_in(
    spec: &Spec,
    runner: &mut Runner<'_>,
    options: &EvaluationOptions,
) -> Result<Option<CheckResult>, EvaluateError> {
    if spec.setup.is_empty() {
        return Ok(None);
    }
    runner.announce("Running Setup");
    let list = StepList::setup(spec.setup.clone(), options.user_spec.author_of_setup(&spec.setup));
    let trace = runner.log_in(&list).await?;
    result(list, &trace).map(Some)
}

fn result(StepList { id, title, steps, purpose, .. }: StepList, trace: &Trace) -> Result<CheckResult, EvaluateError> {
    let stop = trace.stops.first();
    let verdict = match stop.map(|stop| stop.cause) {
        None => CheckStatus::Held,
        Some(Cause::Refused | Cause::WriteHeld | Cause::Internal) => CheckStatus::Inconclusive,
        Some(_) => CheckStatus::Failed,
    };
    let (covers, kind, failure) = (Vec::new(), ScenarioKind::HappyPath, stop.map(|stop| stop.failure.clone()));
    let result = CheckResult {
        id,
        title,
        covers,
        kind,
        origin: CheckOrigin::Spec,
        steps,
        verdict,
        failure,
        screenshot: trace.screenshot.clone(),
        step_log: trace.step_log.clone(),
    };
    match stop {
        Some(stop) if stop.cause == Cause::Refused && purpose.author() == Author::User => {
            Err(EvaluateError::Input(result.observation()))
        }
        _ => Ok(result),
    }
}

impl<'a> EvaluationRun<'a> {
    /// Runs the spec's scenarios and the saved checks.
    pub async fn run_without_model(
        spec: &'a Spec,
        runner: &'a Runner<'a>,
        options: &'a EvaluationOptions,
        saved: &Checks,
        setup: Option<CheckResult>,
        mode: Mode,
    ) -> Result<Self, EvaluateError> {
        let last_number = saved.checks.iter().map(|check| check.number).max().unwrap_or(0);
        let (mut current, retired) = saved.for_spec(spec);
        let unselected_checks = current.checks.extract_if(.., |check| !options.selects(&check.id()));
        let unselected_scenarios =
            spec.scenarios.iter().zip(1..).filter(|(_, number)| !options.selects(&format!("S{number}")));
        let partly_run = unselected_checks
            .map(|check| check.requirement)
            .chain(unselected_scenarios.flat_map(|(it, _)| it.covers.clone()))
            .collect();
        let mut address = runner.app().url.clone();
        // An address with no password refuses the change, and needs none.
        let _ = address.set_password(None);
        let setup_passed = setup.as_ref().is_none_or(|setup| setup.verdict == CheckStatus::Held);
        let (subject, checks) = (address.into(), setup.into_iter().collect());
        let report = Report { mode, subject, retired, checks, ..Report::of(spec) };
        let model_checks = ModelChecks::new(spec, runner, options, current, last_number);
        let mut evaluation = Self { spec, report, model_checks, exchanges: Vec::new(), partly_run, setup_passed };
        if setup_passed {
            evaluation.run_scenarios(runner, options).await?;
            let replays = evaluation.model_checks.count();
            if replays > 0 {
                runner.announce(format!("Replaying {}", counted(replays, "saved check")));
                evaluation.model_checks.run_pending().await?;
            }
        }
        Ok(evaluation)
    }

    async fn run_scenarios(&mut self, runner: &Runner<'_>, options: &EvaluationOptions) -> Result<(), EvaluateError> {
        let scenarios = || {
            self.spec
                .scenarios
                .iter()
                .zip(1..)
                .filter(|(scenario, number)| !scenario.steps.is_empty() && options.selects(&format!("S{number}")))
        };
        let lists: Vec<StepList> = scenarios()
            .map(|(scenario, number)| StepList {
                id: format!("S{number}"),
                title: scenario.title.clone(),
                steps: scenario.steps.clone(),
                purpose: Purpose::Scenario(options.user_spec.author_of_scenario(&scenario.steps)),
                clock: None,
            })
            .collect();
        if lists.is_empty() {
            return Ok(());
        }
        runner.announce(format!("Running {}", counted(lists.len(), "scenario")));
        let traces = runner.run_all(&lists).await?;
        for ((list, trace), (scenario, _)) in lists.into_iter().zip(traces).zip(scenarios()) {
            let mut result =
                CheckResult { covers: scenario.covers.clone(), kind: scenario.kind, ..result(list, &trace)? };
            if result.verdict == CheckStatus::Held {
                result.covers.retain(|id| self.spec.requirement(id).is_some_and(|it| proves(scenario, it)));
                if result.covers != scenario.covers || !result.steps.iter().any(Step::is_expectation) {
                    self.report.notes.push(format!("{} {EXPECTS_NOTHING}.", result.id));
                }
            }
            let decision = self.decision(&result, options);
            if decision.as_ref().is_some_and(|decision| decision.ruling == Ruling::Outdated) {
                self.model_checks.lost_scenarios.extend(result.covers);
            } else {
                self.report.checks.push(result);
                self.exchanges.extend(trace.exchanges);
            }
            self.report.decisions.extend(decision);
        }
        Ok(())
    }

    /// No model rewrites a scenario, so one that an edit breaks is a regression unless the user rules otherwise.
    fn decision(&self, scenario: &CheckResult, options: &EvaluationOptions) -> Option<Decision> {
        let previous = &options.edit.as_ref()?.previous_spec.scenarios;
        let failure = scenario.failure.as_ref().filter(|_| scenario.verdict == CheckStatus::Failed)?;
        previous.iter().find(|previous| previous.steps == scenario.steps)?;
        let user_ruling = self.model_checks.user_ruling(&scenario.id);
        let ruling = user_ruling.unwrap_or(Ruling::Regression);
        let reason = match ruling {
            Ruling::Regression => format!("Only you can change a scenario, and it now fails: {}", failure.message),
            Ruling::Outdated => "It does not count for this edit. Change it in the spec, or remove it.".into(),
        };
        Some(Decision {
            check: scenario.id.clone(),
            title: scenario.title.clone(),
            requirement: scenario.covers.join(", "),
            ruling,
            by_user: user_ruling.is_some(),
            reason,
            cites: None,
            old_steps: scenario.steps.clone(),
            new_steps: Vec::new(),
        })
    }

    /// Fresh checks are worth a call only when the app would otherwise pass.
    pub fn wants_fresh_checks(&self, options: &EvaluationOptions) -> bool {
        options.fresh_checks && !self.model_checks.is_refreshed && self.all_held()
    }

    /// Whether every requirement has its checks, all of them held, and the probe found no error.
    pub fn all_held(&self) -> bool {
        self.report.probe_errors() == 0
            && self.report.checks.iter().all(|check| check.verdict == CheckStatus::Held)
            && self.model_checks.all_held()
            && self.model_checks.unchecked().is_empty()
    }

    /// The report, before it is scored and concluded.
    pub fn end(self, model: Option<BudgetedModel>, options: &EvaluationOptions) -> Evaluation {
        let Self { spec, mut report, mut model_checks, setup_passed, partly_run, .. } = self;
        model_checks.settle(false);
        if setup_passed {
            report.checks.extend(model_checks.results());
        }
        for requirement in &spec.requirements {
            let has_steps = spec.scenarios.iter().any(|it| it.covers.contains(&requirement.id) && !it.steps.is_empty());
            let why_unchecked = match (model_checks.skipped.get(&requirement.id), &model) {
                _ if !setup_passed => "The app could not be reached past its Setup or its first page.".into(),
                (Some(reason), _) => format!("The model found no way to check it: {reason}"),
                (None, Some(_)) => "The model wrote no check of it that could be used.".into(),
                (None, None) if has_steps => {
                    format!(
                        "Its scenario {EXPECTS_NOTHING}. End it with a step such as `see`, or have --model write a check."
                    )
                }
                (None, None) => {
                    "No steps cover it. Name it in a scenario's title, or have --model write a check.".into()
                }
            };
            let mut result = RequirementResult::of(requirement, &report.checks, &why_unchecked);
            if model_checks.needs_replacement(&requirement.id)
                && matches!(result.status, RequirementStatus::Pass | RequirementStatus::Untested)
            {
                result.status = RequirementStatus::Untested;
                result.observation = "You ruled a check of it outdated, and no new one has taken its place.".into();
            }
            if let Some(cases) =
                model_checks.unproven_cases(&requirement.id).filter(|_| result.status == RequirementStatus::Pass)
            {
                (result.status, result.observation) = (RequirementStatus::Untested, cases);
            }
            let is_left_out = !options.only.is_empty() && result.checks.is_empty();
            if is_left_out || (result.status == RequirementStatus::Pass && partly_run.contains(&requirement.id)) {
                result.status = RequirementStatus::Untested;
                result.observation = "Not all of its scenarios and checks were run.".into();
            }
            let covering = report.checks.iter().filter(|check| check.covers.contains(&requirement.id));
            if result.status == RequirementStatus::Pass
                && model_checks.lacks_two_accounts(requirement, covering.map(|check| &check.steps).collect())
            {
                (result.status, result.observation) = (RequirementStatus::Untested, NEEDS_TWO_ACCOUNTS.into());
            }
            report.requirement_results.push(result);
        }
        if model_checks.had_unreadable_replies && !model_checks.unchecked().is_empty() {
            report.doubts.push("The evaluator's replies could not be read as checks, so check again.".into());
        }
        if !options.only.is_empty() {
            report.only.clone_from(&options.only);
            report.doubts.push(format!("Only {} ran, so this is no verdict on the spec.", options.only.join(", ")));
        }
        report.retired.extend(model_checks.retired());
        report.decisions.extend(model_checks.decisions());
        report.notes.append(&mut model_checks.notes);
        report.threshold = options.threshold;
        report.model_use.add(&model.map(|model| model.used).unwrap_or_default());
        Evaluation { report, checks: model_checks.checks() }
    }
}
