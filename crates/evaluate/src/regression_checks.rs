//! Checks of a project that has no spec of its own. They are written before an edit, for what it must leave working.

use serde::{Deserialize, Serialize};
use vibeproof_model::{Ask, Part, Prompt};
use vibeproof_runner::text::excerpt;
use vibeproof_runner::{Cause, Environment, Purpose, RunOptions, Runner, SavedClock, StepList};
use vibeproof_spec::{Finding, FindingKind, STEP_GUIDE, Severity, Spec, Step, steps_to_yaml};

use crate::budgeted_model::{BudgetedModel, as_data};
use crate::model_checks::read_steps;
use crate::pages::Pages;
use crate::reply::Block;
use crate::{EvaluateError, EvaluationOptions, Evaluator, StepFailure, UserSpec, evaluation_run, screenshots};

const RULES: &str = include_str!("../prompts/regression.md");
const REVIEW: &str = include_str!("../prompts/regression-review.md");
/// The cost of an edit must follow its size, and not the project's.
const PAGES_BYTES: usize = 11_000;
/// The newest are kept.
const MAX_CHECKS: usize = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegressionCheck {
    pub title: String,
    pub steps: Vec<Step>,
    pub clock: Option<SavedClock>,
}

/// One version of a project, and the edit that is made to it.
#[derive(Clone, Copy)]
pub struct EditedProject<'a> {
    pub environment: &'a dyn Environment,
    /// Only its Setup is used.
    pub spec: &'a Spec,
    pub instruction: &'a str,
}

impl Evaluator {
    /// Those of `saved`, and of the checks that the model writes, that hold on the version before the edit.
    pub async fn write_regression_checks(
        &self,
        project: EditedProject<'_>,
        saved: &[RegressionCheck],
        model: &dyn Ask,
    ) -> Result<Vec<RegressionCheck>, EvaluateError> {
        let runner = self.logged_in(project).await?;
        let Ok(view) = screenshots::first_view(&self.read_only(&runner)).await? else { return Ok(Vec::new()) };
        let mut description = view.description;
        self.crawl(&runner, &mut description).await?;
        sort_by_shared_words(&mut description.views, project.instruction);
        let home = excerpt(&description.home, PAGES_BYTES / 3);
        let views = excerpt(&description.views.join("\n\n"), PAGES_BYTES - home.len().min(PAGES_BYTES));
        let pages = format!(
            "# What is there at first\n{}\n\n# What some steps led to (+ came, - went)\n{}",
            as_data(&home),
            as_data(&views)
        );
        let blocks = ask(model, RULES.replace("{steps}", STEP_GUIDE.trim_end()), project.instruction, pages).await?;

        let mut checks = saved.to_vec();
        for block in blocks.iter().filter(|block| block.keyword == "CHECK") {
            let steps = read_steps(&block.steps).unwrap_or_default();
            if steps.iter().any(Step::is_expectation) && checks.iter().all(|known| known.steps != steps) {
                checks.push(RegressionCheck { title: block.text.clone(), steps, clock: description.clock.clone() });
            }
        }
        let traces = runner.run_all(&step_lists(checks.iter().enumerate(), Purpose::Check)).await?;
        let held = checks.into_iter().zip(traces).filter(|(_, trace)| trace.stops.is_empty());
        let mut held: Vec<_> = held.map(|(check, _)| check).collect();
        Ok(held.split_off(held.len().saturating_sub(MAX_CHECKS)))
    }

    /// A finding for each check that fails twice after the edit. Those that the model rules outdated leave `checks`.
    pub async fn find_regressions(
        &self,
        project: EditedProject<'_>,
        checks: &mut Vec<RegressionCheck>,
        model: Option<&dyn Ask>,
    ) -> Result<Vec<Finding>, EvaluateError> {
        let runner = self.logged_in(project).await?;
        let mut failed: Vec<(usize, StepFailure)> = Vec::new();
        let mut unproven: Vec<usize> = (0..checks.len()).collect();
        for purpose in [Purpose::Check, Purpose::Retry] {
            let traces = runner.run_all(&step_lists(unproven.iter().map(|&at| (at, &checks[at])), purpose)).await?;
            let stops =
                unproven.iter().zip(traces).filter_map(|(&at, trace)| Some((at, trace.stops.into_iter().next()?)));
            let is_apps = |cause| matches!(cause, Cause::Target | Cause::Unmet | Cause::Broke);
            failed = stops.filter(|(_, stop)| is_apps(stop.cause)).map(|(at, stop)| (at, stop.failure)).collect();
            unproven = failed.iter().map(|(at, _)| *at).collect();
        }
        let rulings = match model.filter(|_| !failed.is_empty()) {
            Some(model) => ask(model, REVIEW.into(), project.instruction, evidence(checks, &failed)).await?,
            None => Vec::new(),
        };
        let is_outdated = |at: usize| rulings.iter().any(|block| block.keyword == "OUTDATED" && block.names(&id(at)));
        let finding = |(at, failure): &(usize, StepFailure)| {
            let RegressionCheck { title, steps, .. } = &checks[*at];
            let message = format!("This worked before the edit, and fails now: {title}. {}", failure.message);
            Finding::new(
                FindingKind::Defect,
                Severity::Error,
                message,
                steps.iter().take(failure.step).cloned().collect(),
            )
        };
        let findings = failed.iter().filter(|(at, _)| !is_outdated(*at)).map(finding).collect();
        unproven.into_iter().rev().filter(|&at| is_outdated(at)).for_each(|at| drop(checks.remove(at)));
        Ok(findings)
    }

    async fn logged_in<'a>(&'a self, project: EditedProject<'a>) -> Result<Runner<'a>, EvaluateError> {
        let mut runner = Runner::new(Some(&self.browser), project.environment, RunOptions::default(), &|_| {});
        let options = EvaluationOptions { user_spec: UserSpec::Part(None), ..EvaluationOptions::default() };
        evaluation_run::log_in(project.spec, &mut runner, &options).await?;
        Ok(runner)
    }
}

fn id(index: usize) -> String {
    format!("R{}", index + 1)
}

fn step_lists<'a>(checks: impl Iterator<Item = (usize, &'a RegressionCheck)>, purpose: Purpose) -> Vec<StepList> {
    let list = |(index, check): (usize, &RegressionCheck)| {
        let RegressionCheck { title, steps, clock } = check.clone();
        StepList { id: id(index), title, steps, purpose, clock }
    };
    checks.map(list).collect()
}

async fn ask(model: &dyn Ask, rules: String, instruction: &str, material: String) -> Result<Vec<Block>, EvaluateError> {
    let user = vec![Part::text(material), Part::text(format!("# The change\n{instruction}"))];
    let prompt = Prompt::of(vec![Part::cached(rules)], user).about("regressions");
    let asked = BudgetedModel::new(model, 1).ask(prompt).await;
    asked.map_err(|source| EvaluateError::Model { source, checks: Box::default() })
}

fn evidence(checks: &[RegressionCheck], failed: &[(usize, StepFailure)]) -> String {
    let mut pages = Pages::new(PAGES_BYTES, failed.len(), "");
    let shown = failed.iter().map(|(at, failure)| {
        let (RegressionCheck { title, steps, .. }, id) = (&checks[*at], id(*at));
        let (message, page) = (as_data(&excerpt(&failure.message, 400)), pages.show(&id, &failure.snapshot));
        format!(
            "## {id}: {title}\n{}Step {} failed:\n{message}\nThe page then: {page}",
            steps_to_yaml(steps),
            failure.step
        )
    });
    shown.collect::<Vec<_>>().join("\n\n")
}

/// The views that have the most of the instruction's words come first.
fn sort_by_shared_words(views: &mut [String], instruction: &str) {
    let instruction = instruction.to_lowercase();
    let words: Vec<_> = instruction.split(|letter: char| !letter.is_alphanumeric()).filter(|it| it.len() > 3).collect();
    views.sort_by_cached_key(|view| {
        let view = view.to_lowercase();
        words.iter().filter(|word| !view.contains(**word)).count()
    });
}
