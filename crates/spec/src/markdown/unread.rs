//! Decides which of the parts that were passed over may be requirements, and says how to settle each.

use std::collections::HashSet;

use super::ids::{self, Id};
use super::wording::{may_be_requirement, says_nothing, states_obligation};
use crate::Unread;

const MOVE_IT: &str = "move it under `## Requirements` as a bullet if it is one";

/// A part that was not read as a requirement or as steps.
pub struct Skipped {
    pub line: usize,
    pub text: String,
    pub place: Place,
    /// The line of the heading above it.
    pub heading: usize,
}

#[derive(Clone, PartialEq)]
pub enum Place {
    /// An item under a heading that may or may not introduce requirements.
    Item,
    /// A paragraph in a section of requirements.
    AmongRequirements,
    /// A heading that is not known.
    Heading,
    /// Text under a heading that is not known, or that has two meanings.
    Unknown,
    /// Text where requirements are not expected.
    Notes,
    /// Text that is only in doubt if it starts with a new id.
    Description,
    Code,
    OpenComment,
    /// Lines that look like steps, and their mistake.
    Steps(String),
}

/// `listing` has the lines of the headings that have requirements under them.
pub fn select(skipped: Vec<Skipped>, known_ids: &HashSet<Id>, listing: &HashSet<usize>) -> Vec<Unread> {
    let unread = skipped.into_iter().filter_map(|part| {
        let reason = reason(&part, known_ids, listing.contains(&part.heading))?;
        Some(Unread { line: part.line, text: part.text, reason })
    });
    let mut unread: Vec<Unread> = unread.collect();
    unread.sort_by_key(|part| part.line);
    unread
}

fn reason(part: &Skipped, known_ids: &HashSet<Id>, is_beside_requirements: bool) -> Option<String> {
    let text = part.text.as_str();
    let declared = ids::declared(text);
    let is_doubtful = match &part.place {
        Place::Steps(mistake) => {
            return Some(format!("it looks like a step, so correct it or write it as a sentence; {mistake}"));
        }
        Place::OpenComment => return Some("this comment hides the rest of the spec; end it with `-->`".to_owned()),
        // A remark on a requirement that is stated elsewhere.
        _ if declared.as_ref().is_some_and(|id| known_ids.contains(id)) && !states_obligation(text) => false,
        _ if declared.is_some_and(|id| !known_ids.contains(&id)) => true,
        _ if says_nothing(text) => false,
        Place::Item | Place::Code => true,
        Place::Description => false,
        // It introduces the list below it.
        _ if text.ends_with([':', '：']) && is_beside_requirements => false,
        Place::AmongRequirements => !is_beside_requirements || may_be_requirement(text),
        Place::Heading => !is_beside_requirements && states_obligation(text),
        Place::Unknown => may_be_requirement(text),
        Place::Notes => states_obligation(text),
    };
    is_doubtful.then(|| {
        let is_note = part.place != Place::Description && !states_obligation(text) && ids::declared(text).is_none();
        let otherwise = if is_note { "under `## Notes`" } else { "inside `<!-- -->`" };
        format!("it may be a requirement; {MOVE_IT}, or put it {otherwise} if not")
    })
}
