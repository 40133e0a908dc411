//! Reads a model's reply: finds its blocks, names them, and applies them to the app's files.

mod blocks;
mod edits;
mod elision;
mod fences;
mod labels;
mod naming;
mod placement;
#[cfg(test)]
mod tests;
mod unfinished;
mod wholeness;
mod wrappers;

use self::blocks::Block;
pub use self::unfinished::read_unfinished;
use crate::{Diagnostic, DiagnosticKind, Draft, Files, Repair, limits, nesting, paths};

const WHOLE_FILE: &str = "Write the whole file, in a fenced block whose info string names it.";

/// Reads a reply's whole files and edits, and applies them to `base`, which is empty for a first reply.
///
/// A file that is cut off, elided or has an edit that cannot be applied gets a diagnostic and stays as in `base`.
pub fn read_reply(reply: &str, base: &Files) -> Draft {
    with_unix_text(reply, base, |reply| lay_over(blocks::scan(reply), base))
}

/// Gives `read` a reply that is within the limits, with plain line ends, on a stack that is deep enough for it.
fn with_unix_text(reply: &str, base: &Files, read: impl FnOnce(&str) -> Draft + Send) -> Draft {
    let refused = |fault| Draft { diagnostics: vec![fault], ..Draft::from(base.clone()) };
    if reply.len() > limits::REPLY_BYTES {
        let message = format!("the reply has {} bytes, past the limit of {}", reply.len(), limits::REPLY_BYTES);
        return refused(format_fault("limit", message).with_suggestion("Write a smaller app, with less inline data."));
    }
    let reply = reply.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    nesting::with_stack_for([reply.as_str()], || read(&reply)).unwrap_or_else(|fault| refused(*fault))
}

fn lay_over(mut blocks: Vec<Block>, base: &Files) -> Draft {
    let mut draft = Draft::from(base.clone());
    if blocks.len() > limits::REPLY_FILES {
        let message = format!("the reply has more files or blocks than the limit of {}", limits::REPLY_FILES);
        draft.diagnostics.push(format_fault("limit", message).with_suggestion("Write the app in fewer files."));
        return draft;
    }
    naming::name_blocks(&mut blocks, base);
    let placed = placement::place(blocks, base, &mut draft);
    if placed.is_empty() && draft.diagnostics.is_empty() {
        let help = "Write each file as a fenced block whose info string names it, such as ```tsx App.tsx.";
        draft.diagnostics.push(format_fault("no-code", "the reply holds no file or edit").with_suggestion(help));
    }
    for (path, blocks) in placed {
        match final_text(&path, &blocks, base) {
            Ok(text) => store(&mut draft, &path, text),
            Err(fault) => draft.diagnostics.push(*fault),
        }
    }
    draft
}

/// What a file holds after all the blocks that name it. `None` if it is deleted.
fn final_text(path: &str, blocks: &[Block], base: &Files) -> Result<Option<String>, Box<Diagnostic>> {
    let before = base.text(path).or_else(|| base.text(placement::twin(path, base)?));
    let mut text = Ok(before.map(String::from));
    let mut written: Option<String> = None;
    for block in blocks {
        if block.deletes() {
            text = Ok(None);
        } else if block.is_edit() {
            text = text.and_then(|text| edits::apply(path, text.as_deref(), block).map(Some));
        } else if written.is_some() && naming::is_usage(block) {
            continue;
        } else if let Some(body) = wholeness::after(path, written.as_deref(), block) {
            // A later whole file clears the errors of an earlier one.
            text = wholeness::check(path, &body, block.is_closed, before).map(|()| Some(body.clone()));
            written = Some(body);
        }
    }
    let text = text?;
    match text.as_deref().and_then(|text| elision::find(path, text, before)) {
        Some(fault) => Err(fault.into()),
        None => Ok(text),
    }
}

fn store(draft: &mut Draft, path: &str, text: Option<String>) {
    if let Some(twin) = placement::twin(path, &draft.files).map(String::from).filter(|_| paths::is_script(path)) {
        draft.files.remove(&twin);
        draft.repairs.push(Repair::new("file-name", path, 1, format!("took the place of {twin}")));
    }
    match text {
        Some(text) => draft.files.insert(path, text).expect("placement gives only safe paths"),
        None => drop(draft.files.remove(path)),
    }
}

fn format_fault(code: &str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::Format, code, message)
}
