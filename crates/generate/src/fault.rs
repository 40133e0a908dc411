//! A fault of the build or the probe, and the prompt that asks for its fix.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use vibeproof_model::{Part, Prompt};
use vibeproof_source::{Diagnostic, DiagnosticKind, Files};
use vibeproof_spec::{Finding, FindingKind, Step};

use crate::Brief;
use crate::markup::{clipped, paragraphs, section, tagged};

const INSTRUCTIONS: &str = include_str!("../prompts/faults.md");
const AGAIN: &str = include_str!("../prompts/tasks/again.md");
/// A page can throw a message of any length.
const MESSAGE_BYTES: usize = 1_200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum FaultKind {
    Build(DiagnosticKind),
    Probe(FindingKind),
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Build(kind) => kind.fmt(f),
            Self::Probe(kind) => kind.fmt(f),
        }
    }
}

/// A diagnosis. One of type `type` is shown as a hint that may explain the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    #[serde(rename = "type")]
    pub kind: FaultKind,
    pub message: String,
    pub library: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The numbered source lines around it.
    pub frame: Option<String>,
    pub suggestion: Option<String>,
    /// How to reproduce it from a fresh page.
    pub steps: Vec<Step>,
}

/// How a fix is to be made. After `Rewrite`, the last resort is [`Brief::regenerate`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approach {
    /// The smallest change that removes the cause.
    #[default]
    Edit,
    /// The same fault came back after a fix: write that part another way.
    Rewrite,
}

impl From<&Diagnostic> for Fault {
    fn from(diagnostic: &Diagnostic) -> Self {
        let Diagnostic { kind, message, library, file, line, frame, suggestion, .. } = diagnostic.clone();
        Self { kind: FaultKind::Build(kind), message, library, file, line, frame, suggestion, steps: Vec::new() }
    }
}

impl From<&Finding> for Fault {
    fn from(finding: &Finding) -> Self {
        Self {
            kind: FaultKind::Probe(finding.kind),
            message: finding.message.clone(),
            library: None,
            file: None,
            line: None,
            frame: None,
            suggestion: None,
            steps: finding.steps.clone(),
        }
    }
}

impl Fault {
    /// Further faults mostly follow from the first ones.
    pub(crate) const MAX_SHOWN: usize = 15;

    /// Places a finding in the source, once its stack has been mapped back.
    pub fn at(self, file: impl Into<String>, line: u32, frame: Option<String>) -> Self {
        Self { file: Some(file.into()), line: Some(line), frame, ..self }
    }

    /// The fault in full.
    pub fn render(&self) -> String {
        let place = self.file.as_ref().map(|file| self.line.map_or(file.clone(), |line| format!("{file}:{line}")));
        let fields = [
            ("type: ", Some(self.kind.to_string())),
            ("message: ", Some(clipped(&self.message, MESSAGE_BYTES))),
            ("library: ", self.library.clone()),
            ("at: ", place),
            ("", self.frame.clone()),
            ("suggestion: ", self.suggestion.clone()),
            ("", reproduction(&self.steps)),
        ];
        fields
            .into_iter()
            .filter_map(|(label, value)| Some(format!("{label}{}", value?)))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn is_hint(&self) -> bool {
        self.kind == FaultKind::Build(DiagnosticKind::Type)
    }
}

/// The type and the message.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, clipped(self.message.lines().next().unwrap_or_default(), MESSAGE_BYTES))
    }
}

pub(crate) fn reproduction(steps: &[Step]) -> Option<String> {
    let lines: String = steps.iter().map(|step| format!("\n- {step}")).collect();
    (!steps.is_empty()).then(|| format!("steps, from a fresh page:{lines}"))
}

/// The faults with hints last, then the instructions for each type among them.
pub(crate) fn diagnosis(faults: &[Fault], small: bool) -> Vec<String> {
    let mut shown: Vec<_> = faults.iter().filter(|fault| !(small && fault.is_hint())).collect();
    shown.sort_by_key(|fault| fault.is_hint());
    let unshown = shown.split_off(shown.len().min(if small { 3 } else { Fault::MAX_SHOWN }));
    let mut parts: Vec<_> = shown.iter().map(|fault| tagged("fault", &fault.render())).collect();
    if !small {
        parts.extend(
            (!unshown.is_empty()).then(|| format!("There are {} more. Look for their like throughout.", unshown.len())),
        );
        let kinds: BTreeSet<_> = shown.iter().map(|fault| fault.kind).collect();
        parts.extend(
            kinds
                .iter()
                .filter_map(|kind| Some(format!("For `{kind}`: {}", section(INSTRUCTIONS, &kind.to_string())?))),
        );
    }
    parts
}

pub(crate) fn files_of(faults: &[Fault]) -> Vec<&str> {
    faults.iter().filter(|fault| !fault.is_hint()).filter_map(|fault| fault.file.as_deref()).collect()
}

/// The same prompt once more, after an answer that could not be read or applied.
pub fn ask_again(mut prompt: Prompt, faults: &[Fault]) -> Prompt {
    let reasons = faults.iter().take(Fault::MAX_SHOWN).map(|fault| tagged("fault", &fault.render()));
    let names = [Some("always"), faults.iter().any(|fault| fault.file.is_some()).then_some("files")];
    let task = names.into_iter().flatten().filter_map(|name| section(AGAIN, name)).map(String::from);
    prompt.user.push(Part::text(paragraphs(reasons.chain(task))));
    prompt
}

impl Brief {
    /// Asks for the faults to be fixed.
    pub fn fix(&self, files: &Files, faults: &[Fault], approach: Approach) -> Prompt {
        let mut task = diagnosis(faults, self.small);
        task.push(match approach {
            Approach::Edit if self.small => paragraphs([include_str!("../prompts/small/fix.md"), &self.answer_form()]),
            Approach::Rewrite if self.small => {
                paragraphs([include_str!("../prompts/small/rewrite.md"), &self.answer_form()])
            }
            Approach::Edit => paragraphs([include_str!("../prompts/tasks/fix.md"), &self.answer_form()]),
            Approach::Rewrite => include_str!("../prompts/tasks/rewrite.md").into(),
        });
        let errors = faults.iter().filter(|fault| !fault.is_hint());
        let words =
            paragraphs(errors.flat_map(|fault| [Some(fault.message.clone()), reproduction(&fault.steps)]).flatten());
        self.prompt(vec![Part::text(self.listing(files, &files_of(faults), &words, faults.len()))], task)
    }
}
