//! Which of an app's files import which, found without parsing.

use std::collections::{BTreeMap, VecDeque};

use crate::pattern::regex;
use crate::{Files, Resolved, Resolver, is_script};

/// Every specifier that a text seems to import, with the place of its first letter. It may list too many.
pub fn mentioned_specifiers(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    regex!(r#"(?:from|import|require|@plugin)[ (]*["']([^"'\n ]+)["']"#)
        .captures_iter(text)
        .filter_map(|found| found.get(1))
}

/// For each script and stylesheet, the files of the app that it imports.
pub struct ImportGraph(BTreeMap<String, Vec<String>>);

impl ImportGraph {
    pub fn of(files: &Files) -> Self {
        let no_kit = Files::new();
        let resolver = Resolver::new(files, &no_kit, Vec::new());
        let sources = files.texts().filter(|(path, _)| is_script(path) || path.ends_with(".css"));
        let edges = sources.map(|(path, text)| {
            let targets = mentioned_specifiers(text).filter_map(|found| match resolver.resolve(path, found.as_str()) {
                Resolved::App(target) => Some(target),
                _ => None,
            });
            (path.to_owned(), targets.collect())
        });
        Self(edges.collect())
    }

    pub fn imports(&self, path: &str) -> impl Iterator<Item = &str> {
        self.0.get(path).into_iter().flatten().map(String::as_str)
    }

    /// Each file that `roots` lead to, with the number of imports on the shortest way there.
    pub fn depths<'a>(&'a self, roots: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, usize> {
        let mut waiting: VecDeque<_> = roots.into_iter().map(|root| (root, 0)).collect();
        let mut depths = BTreeMap::new();
        while let Some((path, depth)) = waiting.pop_front() {
            if !depths.contains_key(path) {
                depths.insert(path, depth);
                waiting.extend(self.imports(path).map(|target| (target, depth + 1)));
            }
        }
        depths
    }
}
