//! Turns the names that a model gives into safe paths within the app.

use std::collections::BTreeMap;

use super::blocks::Block;
use super::format_fault;
use crate::text::is_one_of;
use crate::{Draft, Files, paths};

/// Folders that show a leading slash to mean the app's root, and not the disk's.
const APP_FOLDERS: &str = "src app components hooks lib utils pages data types styles public store context";

/// The blocks for each file, in the reply's order.
pub(super) fn place(blocks: Vec<Block>, base: &Files, draft: &mut Draft) -> BTreeMap<String, Vec<Block>> {
    let mut safe = Vec::new();
    for block in blocks {
        match block.path.as_deref().map(|path| Files::safe_path(from_app_root(path))) {
            Some(Ok(path)) => safe.push((path, block)),
            Some(Err(error)) => draft.diagnostics.push(format_fault("unsafe-path", error.to_string())),
            None if block.is_edit() && !base.is_empty() => draft.diagnostics.push(
                format_fault("edit-without-file", "an edit names no file, and its SEARCH text is not in exactly one")
                    .with_suggestion("Name the file in the info string of the edit's fenced block."),
            ),
            None => {}
        }
    }
    let project =
        project_folder(safe.iter().map(|(path, _)| path.as_str())).filter(|_| base.is_empty()).map(String::from);
    let mut placed = BTreeMap::<_, Vec<_>>::new();
    for (path, block) in safe {
        let path = project.as_deref().and_then(|folder| path.strip_prefix(folder)).unwrap_or(&path);
        placed.entry(in_base(path, &block, base)).or_default().push(block);
    }
    placed
}

fn from_app_root(path: &str) -> &str {
    if let Some(inside) = path.strip_prefix("/home/project/").or(path.strip_prefix("@/")) {
        return inside;
    }
    let is_in_app = |inside: &&str| inside.split_once('/').is_none_or(|(first, _)| is_one_of(first, APP_FOLDERS));
    path.strip_prefix('/').filter(is_in_app).unwrap_or(path)
}

/// `my-app/`, if the app is written as `my-app/src/App.tsx`.
fn project_folder<'a>(paths: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let app = paths
        .filter(|path| paths::is_script(path) && paths::module_name(path) == "App")
        .min_by_key(|path| path.len())?;
    let folder = app.strip_suffix(paths::file_name(app))?;
    let folder = folder.strip_suffix("src/").filter(|above| above.ends_with('/') || above.is_empty()).unwrap_or(folder);
    (!folder.is_empty() && !is_one_of(folder.trim_end_matches('/'), APP_FOLDERS)).then_some(folder)
}

/// Follows the base's layout where the model adds or drops `src/`, or edits a file by its bare name.
fn in_base(path: &str, block: &Block, base: &Files) -> String {
    if base.is_empty() || base.contains(path) {
        return path.into();
    }
    let is_source = paths::is_script(path) && !path.contains(".config.") || path.ends_with(".css");
    let moved = match (path.strip_prefix("src/"), base.paths().any(|path| path.starts_with("src/"))) {
        (Some(inside), false) => inside.into(),
        (None, true) if is_source => Files::safe_path(&format!("src/{path}")).unwrap_or_else(|_| path.into()),
        _ => path.to_owned(),
    };
    if block.is_edit() && !base.contains(&moved) {
        let mut alike = base.paths().filter(|other| paths::module_name(other) == paths::module_name(path));
        if let (Some(only), None, false) = (alike.next(), alike.next(), super::edits::creates(block)) {
            return only.into();
        }
    }
    moved
}

/// The script that differs from a new `path` only in its extension, and that imports could not tell from it.
pub(super) fn twin<'a>(path: &str, files: &'a Files) -> Option<&'a str> {
    let is_new_script = paths::is_script(path) && !files.contains(path);
    files
        .paths()
        .find(|other| is_new_script && paths::is_script(other) && paths::module_path(other) == paths::module_path(path))
}
