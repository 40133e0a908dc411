//! Gives an imported project checks before an edit is made, and runs them on each version after it.

use vibeproof_evaluate::{EditedProject, EvaluateError, Evaluator, RegressionCheck};
use vibeproof_model::{Ask, ModelError, Models, Role};
use vibeproof_runner::Environment;
use vibeproof_runner::text::counted;
use vibeproof_spec::{Finding, Spec};
use vibeproof_store::Status;

use crate::builder::serving::serve_version;
use crate::run::context::{EvaluatorModel, RunContext};
use crate::run::journal::JournalKey;
use crate::{Event, Phase, Result, Task, Version, VersionBody};

fn instruction(ctx: &RunContext) -> Option<&str> {
    match &ctx.job.task {
        Task::Edit { instruction, .. } => Some(instruction),
        _ => None,
    }
}

fn spec_of(body: &VersionBody) -> Spec {
    body.spec.as_deref().and_then(|text| Spec::parse(text).ok()).unwrap_or_default()
}

fn has_evaluator(ctx: &RunContext, models: &Models) -> bool {
    ctx.job.written().is_none() && !models.profile(Role::Evaluate).small
}

/// The checks that the run's versions must pass.
pub async fn checks_before_edit(ctx: &RunContext, models: &Models, base: &Version) -> Result<Vec<RegressionCheck>> {
    let saved = &base.body.regression_checks;
    let can_check = base.body.is_imported() && base.head.status >= Status::Runs && has_evaluator(ctx, models);
    let Some(instruction) = instruction(ctx).filter(|words| can_check && !words.trim().is_empty()) else {
        return Ok(saved.clone());
    };
    let writing = async {
        ctx.emit(Event::phase(Phase::Evaluating, "Writing checks for what the edit must leave working"));
        let Ok(environment) = serve_version(ctx, base, &base.body.checks).await? else { return Ok(saved.clone()) };
        let project = EditedProject { environment: &*environment, spec: &spec_of(&base.body), instruction };
        let model = EvaluatorModel::new(ctx, models, |_| JournalKey::RegressionReply(0));
        let checks =
            match Evaluator::new(ctx.engine.browser().clone()).write_regression_checks(project, saved, &model).await {
                // The edit was asked of another role's model, which may well answer.
                Err(EvaluateError::Model {
                    source: source @ (ModelError::Unavailable(_) | ModelError::SetUp(_)),
                    ..
                }) => {
                    ctx.emit(Event::notice(format!("No new checks could be written: {source}")));
                    saved.clone()
                }
                checks => checks?,
            };
        ctx.emit(Event::notice(format!("The edit must pass {}", counted(checks.len(), "check"))));
        Ok(checks)
    };
    ctx.once(JournalKey::RegressionChecks, writing).await
}

/// Takes the checks that the edit outdates out of the version.
pub async fn regressions_of(
    ctx: &RunContext,
    models: &Models,
    version: &mut Version,
    app: &dyn Environment,
) -> Result<Vec<Finding>> {
    let Some(instruction) = instruction(ctx).filter(|_| !version.body.regression_checks.is_empty()) else {
        return Ok(Vec::new());
    };
    let (number, spec) = (version.head.number, spec_of(&version.body));
    let model = EvaluatorModel::new(ctx, models, move |_| JournalKey::RegressionReply(number));
    let model = has_evaluator(ctx, models).then_some(&model as &dyn Ask);
    let project = EditedProject { environment: app, spec: &spec, instruction };
    let evaluator = Evaluator::new(ctx.engine.browser().clone());
    Ok(evaluator.find_regressions(project, &mut version.body.regression_checks, model).await?)
}
