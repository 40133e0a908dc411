//! What a hunt found, as findings and as saved checks.

use std::fmt;

use serde::{Deserialize, Serialize};
use vibeproof_runner::text::counted;
use vibeproof_runner::{Cause, SavedClock};
use vibeproof_spec::{Finding, FindingKind, ScenarioKind, Severity, Spec, Step};

use super::attempt::{Attempt, State};
use crate::model_checks::page_digest;
use crate::{Check, ConfirmedFailure, ModelUse, Screenshot, StepFailure};

/// How far a hunt went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HuntTally {
    /// Those that ran, and expected something.
    pub tries: usize,
    pub defects: usize,
}

impl fmt::Display for HuntTally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tries = if self.tries == 1 { "1 try".into() } else { format!("{} tries", self.tries) };
        write!(f, "The hunt found {} in {tries}.", counted(self.defects, "defect"))
    }
}

/// A hunt of an app with no checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct HuntReport {
    pub findings: Vec<Finding>,
    /// What leaves the hunt unfinished.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
    /// What each try that held shows.
    pub held: Vec<String>,
    #[serde(flatten)]
    pub tally: HuntTally,
    pub model_use: ModelUse,
    /// The page at each finding's failure.
    #[serde(skip)]
    pub screenshots: Vec<Option<Screenshot>>,
}

impl HuntReport {
    pub fn passed(&self) -> bool {
        self.findings.is_empty() && self.doubts.is_empty()
    }
}

pub(crate) struct Defect {
    /// What should be so.
    title: String,
    steps: Vec<Step>,
    /// Its diagnosis is the second look's.
    pub failure: StepFailure,
    /// The words before the colon of the second look, among which a requirement's id may be.
    names: Vec<String>,
}

impl Defect {
    pub(super) fn of(attempt: Attempt) -> Option<Self> {
        let State::Defect { stop, message, names } = attempt.state else { return None };
        let mut steps = attempt.steps;
        // What comes after an unmet expectation has had no second look.
        if stop.cause == Cause::Unmet && steps[..stop.failure.step].last().is_some_and(Step::is_expectation) {
            steps.truncate(stop.failure.step);
        }
        let failure = StepFailure { diagnosis: Some(message), ..stop.failure };
        Some(Self { title: attempt.title, steps, failure, names })
    }

    pub fn finding(&self) -> Finding {
        let message = self.failure.diagnosis.clone().unwrap_or_default();
        let finding = Finding::new(FindingKind::Defect, Severity::Error, message, self.steps.clone());
        Finding { stack: self.failure.stack.clone(), ..finding }
    }

    /// Filed under the nearest requirement, so that it retires when an edit takes that feature away.
    pub fn check(&self, spec: &Spec, clock: Option<SavedClock>) -> Option<Check> {
        let is_named = |id: &str| self.names.iter().any(|name| name.eq_ignore_ascii_case(id));
        let nearest = spec.requirements.iter().find(|it| is_named(&it.id)).or(spec.requirements.first())?;
        let StepFailure { step, snapshot, diagnosis, .. } = &self.failure;
        let (page, diagnosis) = (page_digest(snapshot), diagnosis.clone().unwrap_or_default());
        Some(Check {
            requirement: nearest.id.clone(),
            requirement_text: nearest.text.clone(),
            title: self.title.clone(),
            kind: ScenarioKind::EdgeCase,
            steps: self.steps.clone(),
            fault: Some(ConfirmedFailure { step: *step, page, diagnosis }),
            clock,
            from_hunt: true,
            ..Check::default()
        })
    }
}
