//! What an app must do, and the scenarios that show it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ParseError, Step};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub goal: String,
    pub requirements: Vec<Requirement>,
    /// The groups under headings such as `### Feature: Deals`. A requirement need not be in one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<Feature>,
    pub out_of_scope: Vec<String>,
    /// Run once, to log in. Scenarios and the probe start from the state that it leaves.
    pub setup: Vec<Step>,
    pub scenarios: Vec<Scenario>,
    /// The user's own weights, by dimension as written, in lower case with `_` between words.
    pub weights: BTreeMap<String, f64>,
    /// The table under `## Access`. `None` if the spec has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Vec<AccessRow>>,
    /// Parts that may be requirements or steps, and were not read as such. Each one rules out a pass.
    #[serde(default)]
    pub unread: Vec<Unread>,
    /// The document as it was written, for prompts and for showing to people.
    pub text: String,
}

impl Spec {
    /// Reads a Markdown spec. It has at least one requirement.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        crate::markdown::parse(text)
    }

    pub fn requirement(&self, id: &str) -> Option<&Requirement> {
        self.requirements.iter().find(|requirement| requirement.id == id)
    }

    pub fn feature_of(&self, id: &str) -> Option<&Feature> {
        self.features.iter().find(|feature| feature.requirements.iter().any(|own| own == id))
    }
}

/// A part of an app that can be written and checked apart from the others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    /// Its name as one word of ASCII, such as `csv-import`. No other feature of the spec has it.
    pub slug: String,
    /// Ids, at least one.
    pub requirements: Vec<String>,
}

/// Who may do what to one kind of record. Each cell is as written, such as `anyone` or `its owner, an admin`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessRow {
    pub records: String,
    pub read: String,
    pub create: String,
    pub change: String,
    pub delete: String,
}

/// A part of a spec that could be a requirement or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unread {
    /// Counted from 1.
    pub line: usize,
    pub text: String,
    /// Why it is in doubt, and the edit that settles it.
    pub reason: String,
}

impl fmt::Display for Unread {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const QUOTED_CHARS: usize = 60;
        let text = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let start: String = text.chars().take(QUOTED_CHARS).collect();
        let ellipsis = if start.len() < text.len() { "…" } else { "" };
        write!(formatter, "line {} of the spec was not read (\"{start}{ellipsis}\"): {}", self.line, self.reason)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Requirement {
    /// As written, in capitals, or made up (`FR-001`) if none was.
    pub id: String,
    pub kind: RequirementKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequirementKind {
    /// FR
    Functional,
    /// UI
    Interaction,
    /// AC
    Acceptance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub title: String,
    /// The prose under the title.
    pub description: String,
    /// Ids of requirements, each of which exists.
    pub covers: Vec<String>,
    pub kind: ScenarioKind,
    /// Empty if the scenario is only prose.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScenarioKind {
    #[default]
    HappyPath,
    EdgeCase,
    Boundary,
}
