//! An app's localStorage as values, each at a path such as `diary[].note`.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::vocabulary::Vocabulary;

pub type Entries = BTreeMap<String, String>;

/// The kit's storage hook copies what it cannot read to a key with this in its name.
pub const UNREADABLE: &str = ".unreadable";
const ITEM: &str = "[]";
/// The last segment of the path of a key that a person typed, which is a value too.
const NAME: &str = "(name)";

/// A storage key, then object keys and [`ITEM`]s. What a person typed in a key is `*`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(pub Vec<String>);

impl Path {
    pub fn parent(&self) -> &[String] {
        &self.0[..self.0.len() - 1]
    }

    /// The last segment that is a key.
    pub fn name(&self) -> &str {
        self.0.iter().rfind(|segment| *segment != ITEM).map_or("", String::as_str)
    }

    pub fn is_in_collection(&self) -> bool {
        self.0.iter().any(|segment| segment == ITEM || segment.contains('*'))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(".").replace(".[]", ITEM))
    }
}

/// The strings, numbers and booleans at one path. There is at least one, and no string is empty.
#[derive(Debug)]
pub struct Field {
    pub path: Path,
    pub values: Vec<Value>,
}

/// Text that is not JSON is a string.
pub fn parse(stored: &str) -> Value {
    serde_json::from_str(stored).unwrap_or_else(|_| stored.into())
}

/// A string without its quotes, or any other value as JSON.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub fn is_scalar(value: &Value) -> bool {
    value.is_boolean() || value.is_number() || value.as_str().is_some_and(|text| !text.is_empty())
}

pub fn fields(entries: &Entries, vocabulary: &Vocabulary) -> Vec<Field> {
    let mut found: BTreeMap<Path, Vec<Value>> = BTreeMap::new();
    rewrite(entries, vocabulary, &mut |path, value| {
        if is_scalar(value) {
            found.entry(path.clone()).or_default().push(value.clone());
        }
        None
    });
    found.into_iter().map(|(path, values)| Field { path, values }).collect()
}

/// Gives the replacement for a value, or None to leave it and go on to what it contains.
pub type Replace<'a> = dyn FnMut(&Path, &Value) -> Option<Value> + 'a;

pub fn rewrite(entries: &Entries, vocabulary: &Vocabulary, replace: &mut Replace<'_>) -> Entries {
    let mut walk = Walk { vocabulary, replace, path: Path::default() };
    let entry = |(key, stored): (&String, &String)| match serde_json::from_str(stored) {
        Ok(json) => {
            let (key, value) = walk.entry(key, &json);
            (key, value.to_string())
        }
        Err(_) => {
            let (key, value) = walk.entry(key, &stored.as_str().into());
            (key, text(&value))
        }
    };
    entries.iter().map(entry).collect()
}

struct Walk<'a, 'b> {
    vocabulary: &'a Vocabulary,
    replace: &'a mut Replace<'b>,
    path: Path,
}

impl Walk<'_, '_> {
    fn entry(&mut self, key: &str, value: &Value) -> (String, Value) {
        let pattern = self.vocabulary.pattern(key);
        let is_typed = pattern != key;
        self.inside(&pattern, |walk| {
            let renamed = is_typed.then(|| walk.inside(NAME, |walk| (walk.replace)(&walk.path, &key.into())));
            (renamed.flatten().map_or_else(|| key.into(), |name| text(&name)), walk.value(value))
        })
    }

    fn value(&mut self, value: &Value) -> Value {
        let json = value.as_str().filter(|text| text.starts_with(['[', '{']));
        if let Some(inner) = json.and_then(|json| serde_json::from_str(json).ok()) {
            return self.value(&inner).to_string().into();
        }
        (self.replace)(&self.path, value).unwrap_or_else(|| match value {
            Value::Array(items) => self.inside(ITEM, |walk| items.iter().map(|item| walk.value(item)).collect()),
            Value::Object(object) => Value::Object(object.iter().map(|(key, value)| self.entry(key, value)).collect()),
            _ => value.clone(),
        })
    }

    fn inside<T>(&mut self, segment: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.path.0.push(segment.into());
        let result = work(self);
        self.path.0.pop();
        result
    }
}

#[cfg(test)]
pub fn entries(pairs: &[(&str, &str)]) -> Entries {
    pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

#[test]
fn values_are_grouped_by_path_and_typed_keys_are_values() {
    let stored = entries(&[("rows", r#"[{"n":1,"t":""},{"n":2,"t":"{\"n\":3}"}]"#), ("owes", r#"{"Anna":300}"#)]);
    let found = fields(&stored, &Vocabulary::of_code("[rows, owes, n, t]"));
    let listed: Vec<_> = found.iter().map(|it| format!("{} {}", it.path, Value::from(it.values.clone()))).collect();
    assert_eq!(listed, ["owes.* [300]", r#"owes.*.(name) ["Anna"]"#, "rows[].n [1,2]", "rows[].t.n [3]"]);
}
