//! What the access proof found, in the words that reports show.

use serde::{Deserialize, Serialize};
use vibeproof_spec::Finding;

#[derive(Default)]
pub struct AccessResult {
    pub findings: Vec<Finding>,
    /// What could not be tried.
    pub doubts: Vec<String>,
    pub observed: Vec<RecordsAccess>,
    /// What no check of this back end covers.
    pub notes: Vec<String>,
}

/// Who can do what with one table, view, function or bucket.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordsAccess {
    pub records: String,
    pub status: AccessStatus,
    /// Read, create, change and delete. A function that the spec does not name has none.
    pub verbs: Vec<VerbAccess>,
    pub holes: Vec<AccessHole>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VerbAccess {
    pub verb: String,
    /// Who may, by the spec. `None` if it has no Access table.
    pub meant: Option<String>,
    /// What happened when a visitor and a stranger tried.
    pub found: String,
    pub status: AccessStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessHole {
    pub message: String,
    /// The HTTP request that shows it.
    pub request: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessStatus {
    Hole,
    NotTried,
    Held,
}

impl AccessStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Hole => "Hole",
            Self::NotTried => "Untried",
            Self::Held => "Held",
        }
    }
}
