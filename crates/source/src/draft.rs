//! What reading a reply or repairing files gives back.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Files};

/// Files, with what was repaired in them and what is still wrong. Publish it only if it [is sound](Self::is_sound).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub files: Files,
    pub repairs: Vec<Repair>,
    pub diagnostics: Vec<Diagnostic>,
    /// Specifiers for which [`crate::Modules`] answered [`crate::Lookup::Pending`]. If there are any, this draft
    /// is provisional: fetch them and repair the original files again.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub wanted: BTreeSet<String>,
}

impl Draft {
    pub fn is_sound(&self) -> bool {
        self.diagnostics.is_empty() && self.wanted.is_empty()
    }
}

impl From<Files> for Draft {
    fn from(files: Files) -> Self {
        Self { files, ..Self::default() }
    }
}

/// One change that a rule made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    /// The rule's name, such as `missing-import`.
    pub rule: String,
    pub file: String,
    /// Counted from 1, in the file as it was just before the change.
    pub line: u32,
    pub message: String,
}

impl Repair {
    pub fn new(rule: &str, file: &str, line: u32, message: impl Into<String>) -> Self {
        Self { rule: rule.into(), file: file.into(), line, message: message.into() }
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {} [{}]", self.file, self.line, self.message, self.rule)
    }
}
