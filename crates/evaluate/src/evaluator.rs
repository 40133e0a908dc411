//! One evaluation of a web app, from its login to its report.

use vibeproof_browser::{Browser, Subject};
use vibeproof_model::Ask;
use vibeproof_spec::Spec;

use crate::{Checks, EvaluateError, OnEvent, Options, Report};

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
    pub async fn evaluate(
        &self,
        spec: &Spec,
        subject: &Subject,
        saved: &Checks,
        model: Option<&dyn Ask>,
        options: &Options,
        on_event: OnEvent<'_>,
    ) -> Result<Evaluation, EvaluateError> {
        let _ = (&self.browser, spec, subject, saved, model, options, on_event);
        todo!()
    }
}
