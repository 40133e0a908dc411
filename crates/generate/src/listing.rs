//! An app's source as a prompt shows it, and the rule that a model changes only what it was shown.

use std::collections::BTreeSet;

use vibeproof_model::{Part, Prompt};
use vibeproof_source::{
    Diagnostic, DiagnosticKind, Draft, Files, IGNORED_LIST, ignored_files, is_env_file, is_hidden, is_script,
};

use crate::markup::{fenced, paragraphs, tagged};
use crate::project_map::project_map;
use crate::relevance::{names_file, sort_by_relevance};
use crate::{Brief, Fault};

/// An app up to this size is shown whole, since a turn to read more would cost as much.
const WHOLE_BYTES: usize = 80_000;
/// What is shown of a larger one grows with the number of things that the task asks for.
const BASE_BYTES: usize = 20_000;
const BYTES_PER_ITEM: usize = 8_000;
const MAX_BYTES: usize = 76_000;
/// Leaves a context of 8,192 tokens room for the answer.
const SMALL_BUDGET_BYTES: usize = 8_000;
pub(crate) const SOURCE: &str = "source";

/// A project's own copy of a component kit, which is rarely what a change is about.
fn is_stock(path: &str) -> bool {
    path.contains("components/ui/")
}

pub(crate) fn is_lock_file(path: &str) -> bool {
    path.ends_with(".lock") || path.ends_with("-lock.json") || path.ends_with("-lock.yaml")
}

pub(crate) fn own_scripts(files: &Files) -> impl Iterator<Item = &str> {
    files.texts().filter(|(path, _)| is_script(path) && !is_stock(path) && !is_hidden(path)).map(|(_, text)| text)
}

/// The paths that a model may know of.
pub(crate) fn public_paths(files: &Files) -> Vec<&str> {
    let ignored = ignored_files(files);
    files.paths().filter(|path| !ignored.contains(path) && !is_env_file(path) && *path != IGNORED_LIST).collect()
}

/// Whether a file is worth showing when nothing points to it.
fn is_source(path: &str, is_project: bool) -> bool {
    match path {
        _ if is_project && (is_stock(path) || is_hidden(path)) => false,
        _ if path.starts_with("supabase/") && path.ends_with(".sql") => true,
        _ if is_script(path) || path.ends_with(".css") || path == "package.json" || path == "index.html" => true,
        _ => !is_project && !is_lock_file(path) && !path.ends_with(".svg"),
    }
}

pub(crate) fn block(path: &str, text: &str) -> String {
    fenced(&format!("{} {path}", path.rsplit('.').next().unwrap_or_default()), text)
}

impl Brief {
    /// The likeliest files, whole, as far as the budget goes, and a map of the rest.
    ///
    /// Those in `focus` are always shown, and so is any that the brief or the text of the `task` names. `items` is how
    /// many faults or failures the task has.
    pub(crate) fn listing(&self, files: &Files, focus: &[&str], task: &str, items: usize) -> String {
        let is_project = files.contains("package.json");
        let task = [task, &self.instruction, &self.changed.join("\n")].join("\n");
        let all_words = [&task, &self.request, self.spec.as_deref().unwrap_or_default()].join("\n");
        let size = |path: &str| files.text(path).map(str::len);
        let mut paths = public_paths(files);
        let is_required = |path: &&str| size(path).is_some() && (focus.contains(path) || names_file(&all_words, path));
        // In path order, the listing stays the same when only the focus moves.
        let mut shown: BTreeSet<_> = paths.iter().copied().filter(is_required).collect();
        sort_by_relevance(&mut paths, files, &shown, &self.folders, &task);
        paths.sort_by_key(|path| *path != "package.json");

        let sources = || paths.iter().copied().filter(|path| is_source(path, is_project));
        let budget = match sources().filter_map(size).sum() {
            _ if self.small => SMALL_BUDGET_BYTES,
            ..=WHOLE_BYTES => usize::MAX,
            _ => MAX_BYTES.min(BASE_BYTES + BYTES_PER_ITEM * items.max(self.changed.len())),
        };
        let mut room = budget.saturating_sub(shown.iter().filter_map(|path| size(path)).sum());
        for path in sources() {
            if let Some(left) = size(path).and_then(|size| room.checked_sub(size))
                && shown.insert(path)
            {
                room = left;
            }
        }

        let mut parts: Vec<_> = shown.iter().filter_map(|path| Some(block(path, files.text(path)?))).collect();
        let unshown: Vec<_> = paths.into_iter().filter(|path| !shown.contains(path)).collect();
        if !unshown.is_empty() {
            let lead = match self.small {
                true => include_str!("../prompts/small/unshown.md"),
                false => include_str!("../prompts/tasks/unshown.md"),
            };
            parts.extend([lead.into(), project_map(files, &unshown, self.small)]);
        }
        if is_project {
            parts.push(include_str!("../prompts/tasks/project.md").into());
        }
        tagged(SOURCE, &paragraphs(parts))
    }
}

/// Whether `prompt` holds the whole file, as it is in `files`.
pub(crate) fn shows(prompt: &Prompt, files: &Files, path: &str) -> bool {
    let Some(text) = files.text(path) else { return false };
    let listed = tagged(SOURCE, &block(path, text));
    let escaped = listed.split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n')).map_or("", |(block, _)| block);
    prompt.user.iter().filter_map(Part::as_text).any(|part| part.contains(escaped))
}

/// Undoes what a reply did to any file of `base` that `prompt` did not show, with a diagnostic for each.
pub fn refuse_unseen_changes(draft: &mut Draft, prompt: &Prompt, base: &Files) {
    for (path, content) in base.iter() {
        let is_about_it = |fault: &Diagnostic| fault.file.as_deref() == Some(path);
        let is_touched = draft.files.get(path) != Some(content) || draft.diagnostics.iter().any(is_about_it);
        if !is_touched || shows(prompt, base, path) {
            continue;
        }
        // The diagnostic of an edit that did not apply may quote the file.
        draft.diagnostics.retain(|fault| !is_about_it(fault));
        draft.files.insert(path, content.clone()).expect("the path was accepted before");
        let fault = |message| Diagnostic::new(DiagnosticKind::Format, "unseen-file", message);
        draft.diagnostics.push(
            if base.text(path).is_some() && !is_lock_file(path) && public_paths(base).contains(&path) {
                fault(format!("the reply changes {path}, which the prompt did not show"))
                    .in_file(path)
                    .with_suggestion("Start from the file as it is, and keep all of it that the task does not concern.")
            } else {
                fault(format!("the reply changes {path}, which a model may neither see nor change"))
                    .with_suggestion("Leave that file alone.")
            },
        );
    }
}

/// Adds to `prompt` each file that a fault points to and that it does not show yet.
pub fn show_missing_files(mut prompt: Prompt, files: &Files, faults: &[Fault]) -> Prompt {
    let is_missing =
        |path: &&str| faults.iter().any(|fault| fault.file.as_deref() == Some(path)) && !shows(&prompt, files, path);
    let missing = public_paths(files).into_iter().filter(is_missing);
    let blocks: Vec<_> = missing.filter_map(|path| Some(block(path, files.text(path)?))).collect();
    if !blocks.is_empty() {
        prompt.user.push(Part::text(tagged(SOURCE, &paragraphs(blocks))));
    }
    prompt
}
