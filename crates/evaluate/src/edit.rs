//! What an evaluation that follows an edit is told, and what it decides about the checks that the edit broke.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vibeproof_spec::{Spec, Step};

use crate::Checks;

/// The change that the user asked for, and what stood before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub request: String,
    pub previous_spec: Spec,
    pub previous_checks: Checks,
    /// The user's own rulings, by check id. They are binding.
    pub rulings: BTreeMap<String, Ruling>,
}

/// Why a check that held before an edit fails after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    /// The edit broke the app.
    Regression,
    /// The check relies on behaviour that the user asked to change.
    Outdated,
}

/// The ruling on one check, with the evidence for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The check's id, such as `C3`, or `S2` for a scenario.
    pub check: String,
    pub title: String,
    pub requirement: String,
    pub ruling: Ruling,
    pub by_user: bool,
    pub reason: String,
    /// The id of the new or changed requirement that outdates the check.
    pub cites: Option<String>,
    pub old_steps: Vec<Step>,
    /// Empty unless the check was rewritten.
    pub new_steps: Vec<Step>,
}

impl Ruling {
    pub fn label(self) -> &'static str {
        match self {
            Self::Regression => "Regression",
            Self::Outdated => "Outdated",
        }
    }
}

impl Decision {
    /// Who ruled, on what ground, and why, in a line.
    pub fn explanation(&self) -> String {
        let by = if self.by_user { "Your ruling" } else { "The evaluator's ruling" };
        let cites = self.cites.as_ref().map(|id| format!(", because of {id}")).unwrap_or_default();
        format!("{by}{cites}: {}", self.reason)
    }
}
