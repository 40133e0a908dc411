//! Joins the data from before a restore with the rows that were added after it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::values::{Entries, UNREADABLE, is_scalar, parse, text};

/// The rows of some storage, each as the set of its strings and numbers, so that a row is known in another shape too.
#[derive(Default)]
struct Rows {
    rows: Vec<HashSet<String>>,
    by_text: HashMap<String, Vec<usize>>,
}

impl Rows {
    fn of(entries: &Entries) -> Self {
        let mut rows = Self::default();
        entries.values().for_each(|stored| rows.add(&parse(stored)));
        rows
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::Object(object) => object.values().for_each(|value| self.add(value)),
            Value::Array(rows) => {
                for texts in rows.iter().map(texts) {
                    texts.iter().for_each(|text| self.by_text.entry(text.clone()).or_default().push(self.rows.len()));
                    self.rows.push(texts);
                }
            }
            _ => {}
        }
    }

    fn has(&self, row: &Value) -> bool {
        let texts = texts(row);
        let candidates = texts.iter().map(|text| self.by_text.get(text).map_or(&[][..], Vec::as_slice));
        let fewest = candidates.min_by_key(|rows| rows.len());
        fewest.is_none_or(|rows| rows.iter().any(|index| texts.is_subset(&self.rows[*index])))
    }

    fn remove_from(&self, value: &mut Value) {
        match value {
            Value::Object(object) => object.values_mut().for_each(|value| self.remove_from(value)),
            Value::Array(rows) => rows.retain(|row| !self.has(row)),
            _ => {}
        }
    }
}

/// The strings and numbers in a value.
pub fn texts(value: &Value) -> HashSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(object) => object.values().flat_map(texts).collect(),
        _ => (is_scalar(value) && !value.is_boolean()).then(|| text(value)).into_iter().collect(),
    }
}

/// The entries of `later` that differ from `earlier`, without the rows that `earlier` has.
pub fn added_since(earlier: &Entries, later: &Entries) -> Entries {
    let known = Rows::of(earlier);
    let changed = later.iter().filter(|(key, stored)| !key.contains(UNREADABLE) && earlier.get(*key) != Some(stored));
    let added = changed.filter_map(|(key, stored)| {
        let mut value = parse(stored);
        known.remove_from(&mut value);
        (!texts(&value).is_empty()).then(|| (key.clone(), serialize(&value, stored)))
    });
    added.collect()
}

/// Lists are joined. Where both have a single value, that of `earlier` stays.
pub fn merge(earlier: &Entries, added: &Entries) -> Entries {
    let mut merged = earlier.clone();
    for (key, stored) in added_since(earlier, added) {
        let joined = merged.get(&key).map(|kept| {
            let mut value = parse(kept);
            append(&mut value, parse(&stored));
            serialize(&value, kept)
        });
        merged.insert(key, joined.unwrap_or(stored));
    }
    merged
}

fn append(into: &mut Value, added: Value) {
    match (into, added) {
        (Value::Array(rows), Value::Array(added)) => rows.extend(added),
        (Value::Object(object), Value::Object(added)) => {
            added.into_iter().for_each(|(key, value)| append(object.entry(key).or_insert(Value::Null), value));
        }
        (into @ Value::Null, added) => *into = added,
        _ => {}
    }
}

/// Only lists and objects are changed here, and anything else may not be JSON.
fn serialize(value: &Value, stored: &str) -> String {
    if value.is_array() || value.is_object() { value.to_string() } else { stored.into() }
}

#[cfg(test)]
mod tests {
    use super::super::values::entries;
    use super::*;

    #[test]
    fn a_row_that_lost_a_field_or_changed_shape_is_not_new() {
        let earlier = entries(&[("rows", r#"[{"title":"Oats","note":"fine"},{"title":"Tea"}]"#), ("theme", "dark")]);
        let later =
            entries(&[("rows", r#"[{"title":"Oats"},"Tea","Rice"]"#), ("theme", "dark"), ("rows.unreadable", "[1]")]);
        assert_eq!(added_since(&earlier, &later), entries(&[("rows", r#"["Rice"]"#)]));
    }

    #[test]
    fn lists_are_joined_at_any_depth_and_single_values_stay() {
        let earlier = entries(&[("app", r#"{"goal":70,"log":[81.5],"owes":{"Ann":3}}"#), ("name", "Eve")]);
        let added = entries(&[("app", r#"{"goal":0,"log":[80.1],"owes":{"Bo":4}}"#), ("name", "Guest"), ("new", "x")]);
        let merged = r#"{"goal":70,"log":[81.5,80.1],"owes":{"Ann":3,"Bo":4}}"#;
        assert_eq!(merge(&earlier, &added), entries(&[("app", merged), ("name", "Eve"), ("new", "x")]));
    }
}
