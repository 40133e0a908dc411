//! Which of a project's files a task is most likely about.

use std::collections::{BTreeMap, BTreeSet};

use vibeproof_source::{Files, ImportGraph, entry, is_script};

/// Each term is searched for in every file.
const MAX_TERMS: usize = 200;
/// A term in a file's name counts this many times as much as one in its text.
const NAME_WEIGHT: f64 = 3.0;
/// For a file that imports, or is imported by, one that the task points to. About two rare terms.
const NEIGHBOUR_SCORE: f64 = 8.0;

/// For a file of a feature that the task is about.
const FEATURE_SCORE: f64 = 30.0;

/// Whether `text` names the file: by its path, by an end of its path, or as an import would.
pub(crate) fn names_file(text: &str, path: &str) -> bool {
    let (text, path) = (text.replace('\\', "/").to_lowercase(), path.to_lowercase());
    let module = path.rsplit_once('.').filter(|_| is_script(&path)).map(|(module, _)| module);
    written_paths(&text, &path).next().is_some()
        || module.is_some_and(|module| written_paths(&text, module).any(|written| written.contains('/')))
}

/// The paths in `text` that can mean `path`.
fn written_paths<'a>(text: &'a str, path: &'a str) -> impl Iterator<Item = &'a str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let ends_in =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.is_empty() || it.ends_with('/'));
    let name = path.rsplit('/').next().unwrap_or(path);
    text.match_indices(name).filter_map(move |(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let start = before.trim_end_matches(|c| is_in_name(c) || "./".contains(c)).len();
        let written = &text[start..at + name.len()];
        let inner = written.rsplit("./").next().unwrap_or(written).trim_start_matches('/');
        let goes_on = after.strip_prefix(['.', '/']).unwrap_or(after).starts_with(is_in_name);
        (!goes_on && (ends_in(path, inner) || ends_in(inner, path))).then_some(written)
    })
}

/// Sorts `paths`, the likeliest first: by the words of `task`, by imports to and from `focus`, by being in one of
/// `folders`, and by nearness to the entry.
pub(crate) fn sort_by_relevance(
    paths: &mut [&str],
    files: &Files,
    focus: &BTreeSet<&str>,
    folders: &[String],
    task: &str,
) {
    let mut scores = term_scores(paths, files, task);
    let (graph, entry) = (ImportGraph::of(files), entry(files));
    let depths = graph.depths(entry.iter().map(|entry| entry.path()));
    let is_in_feature = |path: &str| folders.iter().any(|folder| path.starts_with(folder));
    let importers = focus.iter().copied().chain(paths.iter().copied().filter(|path| is_in_feature(path)));
    let imported: BTreeSet<_> = importers.flat_map(|path| graph.imports(path)).collect();
    for (path, score) in &mut scores {
        if imported.contains(path) || graph.imports(path).any(|target| focus.contains(target)) {
            *score += NEIGHBOUR_SCORE;
        }
        if is_in_feature(path) {
            *score += FEATURE_SCORE;
        }
        *score += depths.get(path).map_or(0.0, |&depth| 2.0 / (depth + 1) as f64);
    }
    paths.sort_by(|a, b| scores[b].total_cmp(&scores[a]));
}

/// Inverse document frequency: a term counts for more, the fewer files have it.
fn term_scores<'a>(paths: &[&'a str], files: &Files, task: &str) -> BTreeMap<&'a str, f64> {
    let lowered: Vec<_> =
        paths.iter().map(|path| (*path, path.to_lowercase(), files.text(path).unwrap_or("").to_lowercase())).collect();
    let mut scores: BTreeMap<_, _> = paths.iter().map(|path| (*path, 0.0)).collect();
    for term in terms(task) {
        let in_names: Vec<_> = lowered.iter().filter(|(_, name, _)| name.contains(&term)).collect();
        let in_texts: Vec<_> = lowered.iter().filter(|(_, _, text)| text.contains(&term)).collect();
        for (found, weight) in [(in_names, NAME_WEIGHT), (in_texts, 1.0)] {
            let rarity = (paths.len() as f64 / found.len() as f64).ln();
            found.iter().for_each(|(path, ..)| *scores.entry(path).or_default() += weight * rarity);
        }
    }
    scores
}

/// The words of `task` and its pairs of words, which find a quoted label.
fn terms(task: &str) -> BTreeSet<String> {
    let task = task.to_lowercase();
    let words: Vec<_> = task.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut terms = BTreeSet::new();
    for (at, word) in words.iter().enumerate() {
        if terms.len() >= MAX_TERMS {
            break;
        }
        terms.extend((word.len() > 2).then(|| word.strip_suffix('s').unwrap_or(word).to_owned()));
        terms.extend(words.get(at + 1).map(|next| format!("{word} {next}")));
    }
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_as_people_write_it() {
        let names = |text: &&str| names_file(text, "src/pages/Settings.tsx");
        let naming = [
            "In src/pages/Settings.tsx, rename",
            "fix `settings.tsx`.",
            "see Settings.tsx.",
            "./pages/Settings.tsx:12",
            "src\\pages\\Settings.tsx",
            "/home/me/crm/src/pages/Settings.tsx",
            "@/pages/Settings",
            "修改Settings.tsx里的按钮",
        ];
        assert_eq!(naming.into_iter().find(|text| !names(text)), None);
        let others =
            ["the settings", "UserSettings.tsx", "admin/Settings.tsx", "pages/Settings.css", "pages/Settings/a"];
        assert_eq!(others.into_iter().find(names), None);
    }

    #[test]
    fn fuzz_a_path_after_any_text_is_found() {
        vibeproof_fuzz::fuzz("named-file", &["İ ../é/a.tsx, @/b\\a.TSX:1 a."], |text| {
            assert!(names_file(&format!("{text} src/my é/a.tsx"), "src/my é/a.tsx"));
            names_file(text, "b/a.tsx")
        });
    }
}
