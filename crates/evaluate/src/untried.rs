//! The controls and views that the crawl found, and that no scenario or check used.

use std::fmt;

use serde::{Deserialize, Serialize};
use vibeproof_spec::Step;

/// A part of the app that the verdict says nothing about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Untried {
    pub kind: UntriedKind,
    /// As in `the button "Export"`.
    pub name: String,
    /// From the start to where it shows. There are none if that is the first page.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UntriedKind {
    Control,
    /// A page, tab or dialog that nothing opened. It stands for the controls in it too.
    View,
}

impl fmt::Display for Untried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<String> = self.steps.iter().map(Step::to_string).collect();
        match steps.is_empty() {
            true => write!(f, "{}, on the first page", self.name),
            false => write!(f, "{}, after {}", self.name, steps.join("; ")),
        }
    }
}
