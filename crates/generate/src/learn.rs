//! The prompt that turns a fault and its fix into a note.

use vibeproof_model::{Part, Prompt};

use crate::markup::{clipped, paragraphs, section, tagged};

const LEARNER: &str = include_str!("../prompts/learner.md");
const TASKS: &str = include_str!("../prompts/tasks/learn.md");
const FAULT_BYTES: usize = 3_000;
const DIFF_BYTES: usize = 8_000;

/// Asks for a note on a rendered fault. `fix` is the diff that cured it, or None if nothing did.
///
/// The request is left out, so that the note has less of it to repeat. `tried` holds the notes that the fault already has.
pub fn learn(fault: &str, fix: Option<&str>, tried: &[String]) -> Prompt {
    let mut parts = vec![tagged("fault", &clipped(fault, FAULT_BYTES))];
    parts.extend(fix.map(|diff| tagged("fix", &clipped(diff, DIFF_BYTES))));
    parts.extend(crate::markup::list("tried", tried));
    let tasks = [Some(if fix.is_some() { "fixed" } else { "unfixed" }), (!tried.is_empty()).then_some("tried")];
    parts.extend(tasks.into_iter().flatten().filter_map(|name| section(TASKS, name)).map(String::from));
    Prompt::of(vec![Part::text(LEARNER.trim())], vec![Part::text(paragraphs(parts))])
}
