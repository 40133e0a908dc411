//! An app's source as a prompt shows it.

use vibeproof_source::{Files, is_script};

use crate::markup::{fenced, paragraphs, tagged};

/// A generated app is far below this. An imported project may not be, and each call would pay for all of it.
const BUDGET_BYTES: usize = 180_000;
/// Leaves a context of 8,192 tokens room for the answer.
const SMALL_BUDGET_BYTES: usize = 8_000;
const MAX_NAMED: usize = 300;

/// A project's own copy of a component kit, which is rarely what a change is about.
fn is_stock(path: &str) -> bool {
    path.contains("components/ui/")
}

pub(crate) fn own_scripts(files: &Files) -> impl Iterator<Item = &str> {
    files.texts().filter(|(path, _)| is_script(path) && !is_stock(path)).map(|(_, text)| text)
}

/// The files, whole, as far as the budget goes, and the names of the rest. Those in `focus` are always shown.
pub(crate) fn listing(files: &Files, focus: &[&str], small: bool) -> String {
    let is_project = files.contains("package.json");
    let rank = |path: &str| match path {
        _ if focus.contains(&path) => Some(0),
        _ if is_project && is_stock(path) => None,
        _ if is_script(path) || path.ends_with(".css") || path == "package.json" => Some(1),
        _ if path.contains("lock") || path.ends_with(".svg") || is_project && path != "index.html" => None,
        _ => Some(2),
    };
    let mut wanted: Vec<_> = files.texts().filter_map(|(path, text)| Some((rank(path)?, path, text))).collect();
    wanted.sort_unstable();
    let mut room = if small { SMALL_BUDGET_BYTES } else { BUDGET_BYTES };
    wanted.retain(|&(rank, _, text)| {
        let shown = rank == 0 || text.len() <= room;
        if shown {
            room = room.saturating_sub(text.len());
        }
        shown
    });
    // In path order, the listing stays the same when only the focus moves.
    wanted.sort_unstable_by_key(|&(_, path, _)| path);

    let block = |&(_, path, text): &(u8, &str, &str)| {
        fenced(&format!("{} {path}", path.rsplit('.').next().unwrap_or_default()), text)
    };
    let mut parts: Vec<_> = wanted.iter().map(block).collect();
    let unshown: Vec<_> =
        files.paths().filter(|path| wanted.iter().all(|(_, shown, _)| shown != path)).take(MAX_NAMED).collect();
    if !unshown.is_empty() {
        parts.push(format!(
            "These files exist too. They are not shown, so leave them as they are: {}",
            unshown.join(", ")
        ));
    }
    if is_project {
        parts.push(include_str!("../prompts/tasks/project.md").into());
    }
    tagged("source", &paragraphs(parts))
}
