//! Ordinary YAML, such as an OpenAPI file, as JSON.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::Value;

use crate::ParseError;

const MAX_DEPTH: usize = 100;
/// Aliases of aliases can make a small file expand without end.
const MAX_VALUES: usize = 2_000_000;
/// A long text counts as one more value for each so many bytes, since its aliases copy it.
const BYTES_IN_A_VALUE: usize = 64;

struct Open {
    anchor: usize,
    items: Vec<Value>,
    values_before: usize,
}

/// The first document in `text`. Unlike in steps, comments, aliases and unquoted numbers mean what YAML says.
pub fn yaml_to_json(text: &str) -> Result<Value, ParseError> {
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, (Value, usize)> = HashMap::new();
    let mut values = 0;
    for event in Parser::new_from_str(text.trim_start_matches('\u{feff}')) {
        let (event, span) = event.map_err(|error| ParseError::new(error.marker().line(), error.info()))?;
        if open.len() > MAX_DEPTH || values > MAX_VALUES {
            return Err(ParseError::new(
                span.start.line(),
                format!(
                    "this YAML is nested too deeply, or expands too far: the limits are {MAX_DEPTH} levels and {MAX_VALUES} values"
                ),
            ));
        }
        let (value, anchor, size) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push(Open { anchor, items: Vec::new(), values_before: values });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(Open { anchor, items, values_before }) = open.pop() else { continue };
                let size = values - std::mem::replace(&mut values, values_before) + 1;
                (if event == Event::SequenceEnd { Value::Array(items) } else { object(items) }, anchor, size)
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) if matches!(&*text, "" | "~") => {
                (Value::Null, anchor, 1)
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) => {
                (serde_json::from_str(&text).unwrap_or_else(|_| text.as_ref().into()), anchor, size_of_text(&text))
            }
            Event::Scalar(text, _, anchor, _) => (text.as_ref().into(), anchor, size_of_text(&text)),
            Event::Alias(anchor) => {
                let (value, size) = anchors.get(&anchor).cloned().unwrap_or_default();
                (value, 0, size)
            }
            _ => continue,
        };
        values += size;
        if anchor != 0 {
            anchors.insert(anchor, (value.clone(), size));
        }
        match open.last_mut() {
            Some(parent) => parent.items.push(value),
            None => return Ok(value),
        }
    }
    Ok(Value::Null)
}

fn size_of_text(text: &str) -> usize {
    1 + text.len() / BYTES_IN_A_VALUE
}

fn object(keys_and_values: Vec<Value>) -> Value {
    let mut members = serde_json::Map::new();
    let mut items = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        match (key, value) {
            (Value::String(key), Value::Object(merged)) if key == "<<" => {
                merged.into_iter().for_each(|(key, value)| _ = members.entry(key).or_insert(value));
            }
            (Value::String(key), value) => _ = members.insert(key, value),
            (key, value) => _ = members.insert(key.to_string(), value),
        }
    }
    Value::Object(members)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn types_comments_and_aliases_are_read() {
        let yaml = "base: &b { a: 1, s: '1' } #note\n200:\n  <<: *b\n  a: true\n  none:\n";
        let expected = json!({ "base": { "a": 1, "s": "1" }, "200": { "a": true, "s": "1", "none": null } });
        assert_eq!(yaml_to_json(yaml), Ok(expected));
    }

    #[test]
    fn aliases_of_a_long_text_count_by_its_size() {
        let yaml = format!("- &a {}\n{}", "x".repeat(100_000), "- *a\n".repeat(1_500));
        assert!(yaml_to_json(&yaml).is_err_and(|error| error.message.contains("expands too far")));
    }

    #[test]
    fn endless_nesting_is_refused() {
        assert!(yaml_to_json(&"- ".repeat(500)).unwrap_err().message.contains("too deeply"));
    }
}
