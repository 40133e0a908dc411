//! All notes, indexed by topic and by fault, and the rules by which a new one joins them.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::rank::NoteRanks;
use crate::scope::Topic;
use crate::select::{LINES_BUDGET, tokens};
use crate::words::words;
use crate::{Context, GenerationResult, Lesson, Library, ManualStatus, Note, Origin, Scope, Signature};

/// How many lessons may be tried against one fault.
const MAX_RIVALS: usize = 3;
/// Nearly every app uses these, so they say nothing of where a note applies.
const EVERYDAY_LIBRARIES: [&str; 5] = ["react", "react-dom", "lucide-react", "radix-ui", "tailwindcss"];

/// The fault that a lesson was drawn from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub signature: Signature,
    pub library: Option<Library>,
    pub origin: Origin,
}

/// A working copy of the stored notes. After a note changes, store it and [`Memory::put`] it here.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub(crate) notes: Vec<Note>,
    pub(crate) ranks: NoteRanks,
    pub(crate) by_topic: HashMap<Topic, BTreeSet<usize>>,
    /// The sum over all signatures of the runs that had that fault.
    pub(crate) faults_seen: u64,
    by_id: HashMap<String, usize>,
    by_signature: HashMap<Signature, Vec<usize>>,
}

impl Memory {
    pub fn new(notes: impl IntoIterator<Item = Note>) -> Self {
        let mut memory = Self::default();
        notes.into_iter().for_each(|note| memory.put(note));
        memory
    }

    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    pub fn get(&self, id: &str) -> Option<&Note> {
        self.by_id.get(id).map(|&at| &self.notes[at])
    }

    /// Adds a note, or replaces the one with its id.
    pub fn put(&mut self, note: Note) {
        let signature = note.signature.clone();
        self.faults_seen -= u64::from(self.seen(signature.as_ref()));
        let at = *self.by_id.entry(note.id.clone()).or_insert(self.notes.len());
        if let Some(old) = self.notes.get(at) {
            for topic in old.scope.topics() {
                self.by_topic.entry(topic).or_default().remove(&at);
            }
        } else if let Some(signature) = &signature {
            self.by_signature.entry(signature.clone()).or_default().push(at);
        }
        for topic in note.scope.topics() {
            self.by_topic.entry(topic).or_default().insert(at);
        }
        self.ranks.set(at, &note);
        if at == self.notes.len() {
            self.notes.push(note);
        } else {
            self.notes[at] = note;
        }
        self.faults_seen += u64::from(self.seen(signature.as_ref()));
    }

    /// The notes on one fault.
    pub fn about(&self, signature: &Signature) -> impl Iterator<Item = &Note> {
        self.by_signature.get(signature).into_iter().flatten().map(|&at| &self.notes[at])
    }

    /// The lines for a fixer that faces these faults: the best first, within the token budget.
    pub fn for_faults(&self, signatures: &[Signature]) -> Vec<String> {
        let signatures: BTreeSet<_> = signatures.iter().collect();
        let mut notes: Vec<_> = signatures
            .into_iter()
            .flat_map(|signature| self.about(signature))
            .filter(|note| note.status().is_live())
            .collect();
        notes.sort_by_key(|note| (note.status(), !note.fixed));
        let mut spent = 0;
        let fits = |text: &String| {
            spent += tokens(text);
            spent <= LINES_BUDGET
        };
        notes.into_iter().map(Note::text).take_while(fits).collect()
    }

    /// The ids of the notes that must [`Note::observe`] this run.
    pub fn touched_by(&self, outcome: &GenerationResult) -> Vec<String> {
        let picked = outcome.selection.applied.iter().chain(&outcome.selection.withheld).map(|pick| &pick.id);
        let recalled = outcome.faults.iter().flat_map(|signature| self.about(signature)).map(|note| &note.id);
        picked.chain(recalled).cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Whether a lesson on this fault would be kept, and so is worth a model call.
    ///
    /// A fault that has a note merges into it. Another lesson is tried only once the fault has come back in spite of
    /// each note so far, and a "this failed" note is only ever the first.
    pub fn wants(&self, signature: &Signature, fixed: bool) -> bool {
        if !fixed {
            return self.about(signature).next().is_none();
        }
        let retired = |note: &Note| matches!(note.hold, Some(ManualStatus::Retired { .. }));
        let rivals: Vec<_> = self.about(signature).filter(|note| note.fixed && !retired(note)).collect();
        let beaten = |note: &&Note| {
            !note.status().is_live() || note.evidence.values().any(|evidence| evidence.applied().faults > 0)
        };
        rivals.len() < MAX_RIVALS && rivals.iter().all(beaten)
    }

    /// The new note to store for this lesson, or None if it merges into a note that exists.
    ///
    /// Two workers that learn from one fault at once arrive at the same id, so insert it only if the id is free.
    pub fn admit(&self, lesson: Lesson, diagnosis: Diagnosis, context: &Context) -> Option<Note> {
        let Diagnosis { signature, library, origin } = diagnosis;
        let fixed = origin.fix.is_some();
        let repeats = |note: &Note| note.library == library && words(&note.lesson) == words(&lesson.lesson);
        if !self.wants(&signature, fixed) || self.about(&signature).any(repeats) {
            return None;
        }
        let scope = scope_of(&lesson, library.as_ref(), context);
        Some(Note {
            fixed,
            library,
            seen: self.seen(Some(&signature)).max(1),
            origin: Some(origin),
            signature: Some(signature.clone()),
            ..Note::new(&format!("{signature}\n{}", self.about(&signature).count()), lesson, scope)
        })
    }

    /// Whether a note from elsewhere is new here, and its fault can take another.
    pub(crate) fn has_room_for(&self, note: &Note) -> bool {
        let rivals: Vec<_> = note.signature.iter().flat_map(|signature| self.about(signature)).collect();
        self.get(&note.id).is_none()
            && rivals.iter().all(|rival| words(&rival.lesson) != words(&note.lesson))
            && rivals.iter().filter(|rival| rival.fixed && rival.status().is_live()).count() < MAX_RIVALS
    }

    fn seen(&self, signature: Option<&Signature>) -> u32 {
        signature.and_then(|signature| self.about(signature).map(|note| note.seen).max()).unwrap_or(0)
    }
}

fn scope_of(lesson: &Lesson, library: Option<&Library>, context: &Context) -> Scope {
    let libraries: BTreeSet<_> = library
        .map(|library| library.name.clone())
        .filter(|name| !EVERYDAY_LIBRARIES.contains(&name.as_str()))
        .into_iter()
        .collect();
    let for_any_app = libraries.is_empty() && lesson.topics.as_ref().is_some_and(BTreeSet::is_empty);
    // The library is the sharper test, unless the request got to it without the skill that teaches it.
    let by_library = libraries.iter().any(|name| context.libraries.contains(name));
    let skills = if for_any_app || by_library { BTreeSet::new() } else { context.skills.iter().cloned().collect() };
    Scope { skills, libraries, words: lesson.topics.clone().unwrap_or_default() }
}
