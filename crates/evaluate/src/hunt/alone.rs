//! A hunt of an app that has no checks.

use futures::future::BoxFuture;
use vibeproof_model::Ask;
use vibeproof_runner::{Environment, Runner};
use vibeproof_spec::{Finding, FindingKind, Severity, Spec};

use super::{Brief, Hunt, HuntOptions, HuntReport, Hunted};
use crate::budgeted_model::BudgetedModel;
use crate::{EvaluateError, EvaluationOptions, Evaluator, Mode, OnEvent, evaluation_run, screenshots};

impl Evaluator {
    /// Of the spec, which may be empty, only Setup runs.
    pub fn hunt<'a>(
        &'a self,
        spec: &'a Spec,
        environment: &'a dyn Environment,
        model: &'a dyn Ask,
        hunt: &'a HuntOptions,
        options: &'a EvaluationOptions,
        on_event: OnEvent<'a>,
    ) -> BoxFuture<'a, Result<HuntReport, EvaluateError>> {
        // Boxed, so that its large state and its code stay out of every caller.
        Box::pin(async move {
            let spec = &Spec { scenarios: Vec::new(), ..spec.clone() };
            evaluation_run::validate_steps(spec, environment.app(), options, Mode::Web)?;
            let mut runner = Runner::new(Some(&self.browser), environment, options.for_runner(), on_event);
            let setup = evaluation_run::log_in(spec, &mut runner, options).await?;
            if let Some(setup) = setup.filter(|setup| setup.failure.is_some()) {
                return Ok(HuntReport { doubts: vec![setup.observation()], ..HuntReport::default() });
            }
            runner.reset().await?;
            let mut description = match screenshots::first_view(&self.read_only(&runner)).await? {
                Ok(view) => view.description,
                Err(trouble) => {
                    let message = format!("The app does not load: {trouble}");
                    let finding = Finding::new(FindingKind::Blank, Severity::Error, message, Vec::new());
                    return Ok(HuntReport { findings: vec![finding], ..HuntReport::default() });
                }
            };
            self.crawl(&runner, &mut description).await?;

            let brief =
                Brief { request: &hunt.request, spec, description: &description, held: Vec::new(), untried: &[] };
            let mut model = BudgetedModel::new(model, hunt.max_calls);
            let hunt = Hunt::start(brief, &runner).await?;
            let Hunted { defects, report } =
                hunt.run(&mut model, |source| EvaluateError::Model { source, checks: Box::default() }).await?;
            Ok(HuntReport {
                findings: defects.iter().map(|defect| defect.finding()).collect(),
                screenshots: defects.into_iter().map(|defect| defect.failure.screenshot).collect(),
                model_use: model.used,
                ..report
            })
        })
    }
}
