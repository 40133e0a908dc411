//! What the probe found, with the steps that show it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Step;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub message: String,
    /// From a fresh page. Empty if loading the page is enough.
    pub steps: Vec<Step>,
    /// Innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// It takes input that is odd on purpose, such as an empty form or a huge number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub odd_input: bool,
}

impl Finding {
    pub fn new(kind: FindingKind, severity: Severity, message: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { kind, severity, message: message.into(), steps, stack: Vec::new(), odd_input: false }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Crash,
    Hang,
    Blank,
    /// A new version drops or hides what the one before it stored.
    LostData,
    /// The back end allows what the spec does not.
    Access,
    /// A save fails, and the page shows success or says nothing.
    FailedSave,
    Covered,
    BrokenLink,
    IgnoresInput,
    DeadControl,
    GarbageText,
    Overflow,
    BrokenImage,
    ConsoleError,
    /// A call of the back end that its schema cannot answer.
    Query,
    /// A control that the keyboard cannot reach.
    Keyboard,
    /// Found by axe-core.
    Accessibility,
}

impl FindingKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Blank => "blank",
            Self::LostData => "lost_data",
            Self::Access => "access",
            Self::FailedSave => "failed_save",
            Self::Query => "query",
            Self::Covered => "covered",
            Self::BrokenLink => "broken_link",
            Self::IgnoresInput => "ignores_input",
            Self::DeadControl => "dead_control",
            Self::GarbageText => "garbage_text",
            Self::Overflow => "overflow",
            Self::BrokenImage => "broken_image",
            Self::ConsoleError => "console_error",
            Self::Keyboard => "keyboard",
            Self::Accessibility => "accessibility",
        }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A place in a script that the page loaded. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub url: String,
    pub line: u32,
    pub column: u32,
}
