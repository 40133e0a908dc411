//! The file in which notes travel between installations.
//!
//! It holds a note's words, fault and scope. The fault and fix behind it may quote someone's app, and evidence from
//! elsewhere cannot be checked, so both stay behind: an imported note is a candidate.

use serde::{Deserialize, Serialize};

use crate::{Lesson, Library, Note, Scope, Signature, Unusable};

const FORMAT: u32 = 1;
const MOST_NOTES: usize = 100_000;

#[derive(Serialize, Deserialize)]
struct File {
    vibeproof_notes: u32,
    notes: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    trigger: String,
    lesson: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unfixed: bool,
    #[serde(default, skip_serializing_if = "Scope::is_everywhere")]
    scope: Scope,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    library: Option<Library>,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("this is not a file that `vibeproof notes export` wrote: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the file has notes of format {0}, and this version reads format {FORMAT}; update Vibeproof")]
    Format(u32),
    #[error("the file has {0} notes, past the limit of {MOST_NOTES}; split it")]
    TooMany(usize),
}

/// What a file adds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Import {
    pub added: Vec<Note>,
    /// How many merged into notes that exist.
    pub merged: usize,
    /// The place in the file, from 1, of each note that was refused.
    pub refused: Vec<(usize, Unusable)>,
}

/// The notes that are in use, as JSON. Every installation has the starter notes already.
pub fn export(notes: &[Note]) -> String {
    let entry = |note: Note| Entry {
        trigger: note.trigger,
        lesson: note.lesson,
        signature: note.signature,
        unfixed: !note.fixed,
        scope: note.scope,
        library: note.library,
    };
    let notes = notes.iter().filter(|note| note.status().is_live() && !note.starter).cloned().map(entry).collect();
    serde_json::to_string_pretty(&File { vibeproof_notes: FORMAT, notes }).expect("plain data is valid JSON") + "\n"
}

/// Reads an exported file. Each note is cleaned like any other, and none of the `existing` ones changes.
pub fn import(text: &str, existing: &[Note]) -> Result<Import, ImportError> {
    let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    if file.vibeproof_notes != FORMAT {
        return Err(ImportError::Format(file.vibeproof_notes));
    }
    if file.notes.len() > MOST_NOTES {
        return Err(ImportError::TooMany(file.notes.len()));
    }
    let mut memory = crate::Memory::new(existing.iter().cloned());
    let mut import = Import::default();
    for (index, entry) in file.notes.into_iter().enumerate() {
        let lesson = match Lesson::new(&entry.trigger, &entry.lesson) {
            Ok(lesson) => lesson,
            Err(why) => {
                import.refused.push((index + 1, why));
                continue;
            }
        };
        let note = Note {
            signature: entry.signature,
            fixed: !entry.unfixed,
            library: entry.library,
            ..Note::written(lesson, entry.scope)
        };
        if memory.has_room_for(&note) {
            memory.put(note.clone());
            import.added.push(note);
        } else {
            import.merged += 1;
        }
    }
    Ok(import)
}

#[test]
fn fuzz_what_was_imported_exports_and_adds_nothing_again() {
    let file = r#"{"vibeproof_notes": 1, "notes": [
        {"trigger": "When a café menu has prices,", "lesson": "Round with `toFixed(2)`. 価格 too", "scope": {"words": ["menu"]}},
        {"trigger": "charts are drawn", "lesson": "Give it a height.", "signature": "runtime: x", "unfixed": true}]}"#;
    vibeproof_fuzz::fuzz("notes", &[file], |text| {
        let Ok(Import { added, .. }) = import(text, &[]) else { return false };
        assert_eq!(import(&export(&added), &added).unwrap(), Import { merged: added.len(), ..Import::default() });
        true
    });
}

#[test]
fn a_trigger_is_cleaned_for_good() {
    assert_eq!(Lesson::new("When when a menu has prices :", "Round."), Lesson::new("a menu has prices", "Round."));
}
