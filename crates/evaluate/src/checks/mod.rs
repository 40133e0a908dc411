//! The checks that a model wrote for a spec, kept so that they can be replayed with no model.

mod cases;
mod file;
mod marks;

use serde::{Deserialize, Serialize};
use vibeproof_runner::SavedClock;
use vibeproof_spec::{ScenarioKind, Spec, Step};

pub(crate) use self::cases::case_letters;
pub use self::cases::{Case, CaseList, Cases};
pub use self::marks::{Mark, Marks};
use crate::{DesignFault, Retired, RubricAnswer, Ruling};

/// It displays as Markdown that [`Checks::parse`] reads back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    pub checks: Vec<Check>,
    pub design: Option<SavedDesign>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// Shown as `C7`.
    pub number: u32,
    pub requirement: String,
    /// The check belongs to this text, whatever id the text has.
    pub requirement_text: String,
    pub title: String,
    pub kind: ScenarioKind,
    pub steps: Vec<Step>,
    /// It has held at least once, so its targets and its wording were right.
    pub proven: bool,
    /// The last failure that the model confirmed as the app's fault.
    pub fault: Option<ConfirmedFailure>,
    /// Kept for the later rounds of an edit. The Markdown form leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<SavedDecision>,
    /// When it was written. It is replayed at that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock: Option<SavedClock>,
    /// The model marked its requirement as one about who may see or do what.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub about_access: bool,
    /// It showed a defect in a hunt. It retires with its requirement, but tests something that the requirement does not say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_hunt: bool,
    #[serde(default, skip_serializing_if = "Cases::is_empty")]
    pub cases: Cases,
    #[serde(default, skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
}

/// The model's ruling on a check that an edit broke.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedDecision {
    pub ruling: Ruling,
    pub reason: String,
    pub cites: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfirmedFailure {
    /// Counted from 1.
    pub step: usize,
    /// A digest of the page at that step. While it is the same, there is nothing new to look into.
    pub page: String,
    pub diagnosis: String,
}

/// The answers to the design questions, and a digest of the look that they were given for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedDesign {
    pub look: String,
    pub answers: Vec<RubricAnswer>,
    /// Without their steps and screenshots.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<DesignFault>,
}

impl Check {
    pub fn id(&self) -> String {
        format!("C{}", self.number)
    }

    pub(crate) fn retired(&self) -> Retired {
        let Self { title, requirement, requirement_text, .. } = self.clone();
        Retired { id: self.id(), title, requirement, requirement_text }
    }
}

impl Checks {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty() && self.design.is_none()
    }

    /// The checks whose requirement the spec still has, under its present id, and those that retire.
    pub fn for_spec(&self, spec: &Spec) -> (Self, Vec<Retired>) {
        let (mut checks, mut retired) = (Vec::new(), Vec::new());
        for check in &self.checks {
            let alike = || spec.requirements.iter().filter(|now| same_words(&now.text, &check.requirement_text));
            match alike().find(|now| now.id == check.requirement).or_else(|| alike().next()) {
                Some(now) => checks.push(Check { requirement: now.id.clone(), ..check.clone() }),
                None => retired.push(check.retired()),
            }
        }
        (Self { checks, design: self.design.clone() }, retired)
    }
}

/// Wrapping a line anew does not change a requirement.
pub(crate) fn same_words(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}
