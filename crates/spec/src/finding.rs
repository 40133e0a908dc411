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
    /// What is wrong, without the example in `message` that differs from run to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

impl Finding {
    pub fn new(kind: FindingKind, severity: Severity, message: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { kind, severity, message: message.into(), steps, stack: Vec::new(), odd_input: false, subject: None }
    }

    /// The same for two findings of one defect.
    pub fn identity(&self) -> (FindingKind, &str) {
        (self.kind, self.subject.as_deref().unwrap_or(&self.message))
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
    /// A change is gone after a reload, or a new version drops or hides what the one before it stored.
    LostData,
    /// The back end allows what the spec does not.
    Access,
    /// A save fails, and the page shows success or says nothing.
    FailedSave,
    /// The hunt showed a behaviour that the app's users would call wrong.
    Defect,
    /// Acting on one row changes another.
    WrongRow,
    /// What was typed comes back different.
    AlteredInput,
    /// Cancel or Escape keeps the change, or a refused entry changes something.
    CancelSaves,
    /// A double click adds twice, or deletes two rows.
    RepeatedAction,
    /// After a change, a view differs from what a reload then shows.
    StaleView,
    Covered,
    BrokenLink,
    IgnoresInput,
    DeadControl,
    GarbageText,
    /// On a touch phone a control needs hover, cannot be scrolled to, or stays covered.
    Unreachable,
    /// Text overlaps other text, or spills out of its box.
    ClippedText,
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
    /// The kinds that the probe reports as warnings, unless it is strict.
    pub fn is_everyday(self) -> bool {
        use FindingKind::*;
        [LostData, StaleView, WrongRow, RepeatedAction, CancelSaves, AlteredInput, Unreachable, ClippedText]
            .contains(&self)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Blank => "blank",
            Self::LostData => "lost_data",
            Self::Access => "access",
            Self::FailedSave => "failed_save",
            Self::Defect => "defect",
            Self::WrongRow => "wrong_row",
            Self::AlteredInput => "altered_input",
            Self::CancelSaves => "cancel_saves",
            Self::RepeatedAction => "repeated_action",
            Self::StaleView => "stale_view",
            Self::Unreachable => "unreachable",
            Self::ClippedText => "clipped_text",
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
