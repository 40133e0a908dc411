//! Tells the names and values that an app's code chose from those that a person typed.

use std::collections::HashSet;

use serde_json::Value;
use vibeproof_source::{Files, names_and_literals};

use super::values::{Entries, fields, parse};

/// Code builds keys and ids with these, as in `note:Anna` or `task-17`.
const JOINERS: [char; 6] = [':', '.', '-', '_', '/', '|'];
const URL_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

/// In lower case, since code often changes the case of a label to store it.
#[derive(Default)]
pub struct Vocabulary(HashSet<String>);

impl Vocabulary {
    /// `sample` is storage that no person had a part in. It shows the keys that libraries write and code computes.
    pub fn of(sources: &[&Files], sample: &Entries) -> Self {
        let mut texts: Vec<String> = sources.iter().flat_map(|files| names_and_literals(files)).collect();
        texts.extend(sample.keys().cloned().chain(URL_SCHEMES.map(String::from)));
        sample.values().for_each(|stored| collect_names(&parse(stored), &mut texts));
        let joined = texts.iter().filter(|text| !text.contains(char::is_whitespace));
        let parts = joined.flat_map(|text| text.split(JOINERS)).filter(|part| part.starts_with(char::is_alphabetic));
        Self(parts.chain(texts.iter().map(|text| text.trim())).map(str::to_lowercase).collect())
    }

    pub fn has(&self, text: &str) -> bool {
        text.is_empty() || self.0.contains(&text.to_lowercase())
    }

    /// The start that the code chose, the part that it did not, and the end that it chose.
    pub fn split<'a>(&self, text: &'a str) -> (&'a str, &'a str, &'a str) {
        if self.has(text) {
            return (text, "", "");
        }
        let is_own = |piece: &&str| {
            let word = piece.trim_matches(JOINERS);
            word.is_empty() || (word.starts_with(char::is_alphabetic) && !word.contains(' ') && self.has(word))
        };
        let (start, rest) = text.split_at(text.split_inclusive(JOINERS).take_while(is_own).map(str::len).sum());
        let end: usize = rest.rsplit(JOINERS).take_while(is_own).map(|word| word.len() + 1).sum();
        let (typed, end) = rest.split_at(rest.len().saturating_sub(end));
        (start, typed, end)
    }

    /// A key with `*` for the part that a person typed.
    pub fn pattern(&self, key: &str) -> String {
        match self.split(key) {
            (_, "", _) => key.into(),
            (start, _, end) => format!("{start}*{end}"),
        }
    }

    /// The strings and numbers in this storage that the code did not choose.
    pub fn typed_texts(&self, entries: &Entries) -> Vec<String> {
        let values = fields(entries, self).into_iter().flat_map(|field| field.values);
        values.map(|value| super::values::text(&value)).filter(|text| !self.has(text)).collect()
    }
}

/// Object keys, and the `type` tags of documents such as a rich text editor's.
fn collect_names(value: &Value, names: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_names(item, names)),
        Value::Object(object) => {
            names.extend(object.keys().cloned().chain(object.get("type").and_then(Value::as_str).map(String::from)));
            object.values().for_each(|value| collect_names(value, names));
        }
        _ => {}
    }
}

#[cfg(test)]
impl Vocabulary {
    pub fn of_code(code: &str) -> Self {
        Self::of(&[&Files::from_texts([("App.tsx", code)]).unwrap()], &Entries::new())
    }
}

#[test]
fn a_key_is_split_into_what_the_code_chose_and_what_was_typed() {
    let vocabulary = Vocabulary::of_code("get(`note:${title}`); get(`${APP}.list`); const APP = 'pantry'");
    for (key, pattern) in [
        ("pantry.list", "pantry.list"),
        ("note:Anna Berger", "note:*"),
        ("Anna.list", "*.list"),
        ("note-2027-01-02", "note-*"),
        ("note to self", "*"),
    ] {
        assert_eq!(vocabulary.pattern(key), pattern);
    }
}
