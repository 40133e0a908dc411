//! The YAML between two `---` lines at the top of a skill file.

use std::collections::BTreeMap;

use saphyr_parser::{Event, Parser};

/// The scalars under each key, so that one value and a list of values read alike.
pub(crate) type Fields = BTreeMap<String, Vec<String>>;

/// The fields and the text after them, or what is wrong.
pub(crate) fn split(text: &str) -> Result<(Fields, String), String> {
    let is_rule = |line: &&str| line.trim_end() == "---";
    let lines: Vec<_> = text.lines().collect();
    let start = lines.iter().position(|line| !line.trim().is_empty()).filter(|&at| is_rule(&lines[at]));
    let start = start.ok_or("it does not start with a `---` line")? + 1;
    let end = start + lines[start..].iter().position(is_rule).ok_or("the `---` block at its top is never closed")?;
    let yaml = lines[start..end].join("\n");

    let (mut fields, mut key, mut depth) = (Fields::new(), None::<String>, 0);
    for event in Parser::new_from_str(&yaml) {
        let (event, _) = event.map_err(|error| format!("line {}: {}", start + error.marker().line(), error.info()))?;
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(name, ..) if depth == 1 && key.is_none() => {
                key = Some(name.to_lowercase());
                continue;
            }
            Event::Scalar(value, ..) => {
                fields.entry(key.clone().unwrap_or_default()).or_default().push(value.into_owned())
            }
            _ => {}
        }
        if depth == 1 {
            key = None;
        }
    }
    Ok((fields, lines[end + 1..].join("\n")))
}
