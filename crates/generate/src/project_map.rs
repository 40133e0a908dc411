//! A map of the files that a prompt does not show, of about the same size for any project.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use vibeproof_source::{Files, is_script};

use crate::markup::clipped;

/// For the files that get a line of their own. The rest are counted by folder.
const LINES_BYTES: usize = 5_000;
const SMALL_LINES_BYTES: usize = 800;
const NAMES_BYTES: usize = 260;
const MAX_FOLDERS: usize = 50;

static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^export (?:default )?(?:async )?(?:function\*?|const|let|class|type|interface|enum) +([\w$]+)";
    Regex::new(pattern).expect("a valid pattern")
});
static SQL_OBJECT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i)\bcreate\s+(?:or\s+replace\s+)?(?:table|view|function)\s+(?:if\s+not\s+exists\s+)?([\w."]+)"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// `paths` has the likeliest first.
pub(crate) fn project_map(files: &Files, paths: &[&str], small: bool) -> String {
    let mut paths = paths.to_vec();
    // A new migration must sort after the last one, and build on what the others define.
    paths.sort_by_key(|path| path.ends_with(".sql").then_some(std::cmp::Reverse(*path)).ok_or(()));
    let mut room = if small { SMALL_LINES_BYTES } else { LINES_BYTES };
    let (mut lines, mut counted) = (Vec::new(), Vec::new());
    for path in paths {
        match counted.is_empty().then(|| describe(files, path)).filter(|line| line.len() <= room) {
            Some(line) => {
                room -= line.len();
                lines.push(line);
            }
            None => counted.push(path),
        }
    }
    lines.sort();
    lines.extend(count_by_folder(&counted));
    lines.join("\n")
}

fn describe(files: &Files, path: &str) -> String {
    let Some(text) = files.text(path) else { return path.into() };
    let pattern = if is_script(path) { Some(&EXPORT) } else { path.ends_with(".sql").then_some(&SQL_OBJECT) };
    let found = pattern.into_iter().flat_map(|pattern| pattern.captures_iter(text));
    let names: Vec<_> = found.filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let line = format!("{path} ({} lines) {}", text.lines().count(), clipped(&names.join(", "), NAMES_BYTES));
    line.trim_end().into()
}

/// At the greatest depth that gives few enough folders.
fn count_by_folder(paths: &[&str]) -> Vec<String> {
    let at_depth = |depth| {
        let mut counts = BTreeMap::<&str, usize>::new();
        for path in paths {
            let end = path.match_indices('/').take(depth).last().map_or(0, |(at, _)| at + 1);
            *counts.entry(if end == 0 { "./" } else { &path[..end] }).or_default() += 1;
        }
        counts
    };
    let counts = (1..=4).rev().map(at_depth).find(|counts| counts.len() <= MAX_FOLDERS).unwrap_or_else(|| at_depth(0));
    counts.into_iter().map(|(folder, count)| format!("{folder} has {count} more")).collect()
}
