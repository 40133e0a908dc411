//! One note, and the ways in which it changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Context, Evidence, Lesson, Scope, Selection, Signature, Status};

/// After its fault has turned up this often outside its scope, a note applies everywhere.
const STRAYS_TO_GENERALISE: u32 = 2;

/// A trigger and a lesson, with the evidence for it. Stored as one JSON document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    /// The situation, which reads on from "When".
    pub trigger: String,
    pub lesson: String,
    /// The fault that taught it. A note that a person wrote has none, and is judged on failures of any kind.
    pub signature: Option<Signature>,
    /// False for a "this failed" note, whose fault was never fixed.
    pub fixed: bool,
    pub scope: Scope,
    pub library: Option<Library>,
    pub hold: Option<ManualStatus>,
    /// How many runs have had its fault.
    pub seen: u32,
    /// How many of those were outside its scope.
    pub strays: u32,
    pub origin: Option<Origin>,
    /// By generating model.
    pub evidence: BTreeMap<String, Evidence>,
    /// It came with Vibeproof.
    #[serde(default)]
    pub starter: bool,
}

/// The package that a note is about, at the version where its fault was seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub name: String,
    pub version: String,
}

/// A decision that overrules the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ManualStatus {
    Pinned,
    Retired { reason: String },
}

/// The fault and the fix behind a note. It may quote an app, so it never goes into a prompt or an export.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub run: String,
    pub fault: String,
    /// The change that fixed the fault, as a diff. None if nothing did.
    pub fix: Option<String>,
}

/// How one generation went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GenerationResult {
    pub context: Context,
    pub selection: Selection,
    /// The faults that appeared, whether or not they were fixed later.
    pub faults: Vec<Signature>,
    /// Whether the first try failed for any reason of the app's own.
    pub failed: bool,
}

impl Note {
    /// A note that a person wrote. The same words give the same id.
    pub fn written(lesson: Lesson, scope: Scope) -> Self {
        Self::new(&format!("{}\n{}", lesson.trigger, lesson.lesson), lesson, scope)
    }

    pub(crate) fn new(identity: &str, lesson: Lesson, scope: Scope) -> Self {
        Self {
            id: hex::encode(&Sha256::digest(identity)[..6]),
            trigger: lesson.trigger,
            lesson: lesson.lesson,
            signature: None,
            fixed: true,
            scope,
            library: None,
            hold: None,
            seen: 0,
            strays: 0,
            origin: None,
            evidence: BTreeMap::new(),
            starter: false,
        }
    }

    /// The note as a prompt shows it.
    pub fn text(&self) -> String {
        let warning = if self.fixed { "" } else { "this failed, and no fix is known: " };
        format!("When {}: {warning}{}", self.trigger, self.lesson)
    }

    /// Its best status with any model.
    pub fn status(&self) -> Status {
        self.held().or_else(|| self.evidence.values().map(Evidence::status).min()).unwrap_or(Status::Candidate)
    }

    pub fn status_with(&self, model: &str) -> Status {
        self.held().or_else(|| self.evidence.get(model).map(Evidence::status)).unwrap_or(Status::Candidate)
    }

    pub(crate) fn held(&self) -> Option<Status> {
        self.hold.as_ref().map(|hold| if *hold == ManualStatus::Pinned { Status::Pinned } else { Status::Retired })
    }

    /// Records one run. Call it once a run for each note in [`crate::Memory::touched_by`].
    pub fn observe(&mut self, outcome: &GenerationResult) {
        let fault = self.signature.as_ref().map_or(outcome.failed, |signature| outcome.faults.contains(signature));
        if fault && self.signature.is_some() {
            self.seen += 1;
            self.widen(&outcome.context);
        }
        let Selection { applied, withheld, .. } = &outcome.selection;
        let mut picks = applied.iter().map(|pick| (pick, true)).chain(withheld.iter().map(|pick| (pick, false)));
        if let Some((pick, applied)) = picks.find(|(pick, _)| pick.id == self.id) {
            let evidence = self.evidence.entry(outcome.context.model.clone()).or_default();
            evidence.record(pick.withheld_percent, applied, fault, outcome.failed);
        }
    }

    /// Retires the note if its library has changed major version, and says whether it did. A pin is left alone.
    pub fn retire_if_outdated(&mut self, version_of: impl Fn(&str) -> Option<String>) -> bool {
        let (Some(Library { name, version }), None) = (&self.library, &self.hold) else { return false };
        let Some(current) = version_of(name).filter(|current| major(current) != major(version)) else { return false };
        self.hold = Some(ManualStatus::Retired { reason: format!("{name} went from {version} to {current}") });
        true
    }

    fn widen(&mut self, context: &Context) {
        if self.scope.is_everywhere() || self.scope.matches(context) {
            return;
        }
        self.strays += 1;
        if self.strays >= STRAYS_TO_GENERALISE && self.scope.libraries.is_empty() {
            self.scope = Scope::default();
        } else {
            self.scope.skills.extend(context.skills.iter().cloned());
        }
    }
}

/// The part of a version that a breaking change moves. Before 1.0 that includes the minor number.
fn major(version: &str) -> Vec<&str> {
    version.split('.').take(if version.starts_with("0.") { 2 } else { 1 }).collect()
}
