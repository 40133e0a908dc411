//! The hunt of an evaluation, once all checks hold.

use vibeproof_model::Ask;
use vibeproof_runner::Runner;

use super::{Brief, Hunt, HuntOptions, Hunted};
use crate::EvaluateError;
use crate::budgeted_model::BudgetedModel;
use crate::evaluation_run::EvaluationRun;
use crate::model_checks::AppDescription;

impl EvaluationRun<'_> {
    /// Each defect becomes a saved check that has failed.
    pub async fn hunt(
        &mut self,
        runner: &Runner<'_>,
        model: &dyn Ask,
        description: &AppDescription,
        options: &HuntOptions,
    ) -> Result<(), EvaluateError> {
        let held = [self.report.checks.clone(), self.model_checks.results()].concat();
        let brief =
            Brief { request: &options.request, spec: self.spec, description, held, untried: &self.report.untried };
        let mut model = BudgetedModel::new(model, options.max_calls);
        let keeping_checks = |source| EvaluateError::Model { source, checks: Box::new(self.model_checks.checks()) };
        let Hunted { defects, report } = Hunt::start(brief, runner).await?.run(&mut model, keeping_checks).await?;

        for defect in defects {
            match defect.check(self.spec, description.clock.clone()) {
                Some(check) => self.model_checks.add_failed(check, defect.failure),
                None => self.report.findings.push(defect.finding()),
            }
        }
        self.report.hunt = report.doubts.is_empty().then_some(report.tally);
        self.report.doubts.extend(report.doubts);
        self.report.notes.extend(report.notes.into_iter().chain([report.tally.to_string()]));
        self.report.model_use.add(&model.used);
        Ok(())
    }
}
