//! The values that steps take: text, numbers, times, keys, and maps with known names.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::yaml::{Node, QUOTE_IT, Value};
use crate::{Comparison, Offset, ParseError};

type Result<T> = std::result::Result<T, ParseError>;

const MAX_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

static DURATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([0-9]+(?:\.[0-9]+)?) ?([a-z]+)$").expect("a valid pattern"));
static ANY_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\$\{\s*(env|saved|unique)\b[^}]*\}").expect("a valid pattern"));

/// `Not See` and `not-see` are `not_see`.
pub fn normalize_name(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

/// A hint for a misspelt name: the nearest known one, or else all of them.
pub fn suggest(name: &str, known: &[&str]) -> String {
    let scored =
        known.iter().map(|known| (strsim::damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase()), known));
    match scored.min_by_key(|(distance, _)| *distance) {
        Some((distance, nearest)) if distance <= 2 && distance * 2 < nearest.len() + 1 => {
            format!("did you mean `{nearest}`?")
        }
        _ => format!("use one of {}", known.join(", ")),
    }
}

impl Node {
    /// Any text, `""` included.
    pub fn text(&self) -> Result<String> {
        match &self.value {
            Value::Text { text, .. } => {
                match ANY_VARIABLE.find_iter(text).find(|m| !crate::variables::is_variable(m.as_str())) {
                    Some(wrong) => Err(self.error(format!(
                        "`{}` is not a variable: write `${{env.NAME}}`, `${{saved.NAME}}` or `${{unique}}`",
                        wrong.as_str()
                    ))),
                    None => Ok(text.clone()),
                }
            }
            Value::Empty => Err(self.error(format!("a value is missing here; if it starts with `#`, {QUOTE_IT}"))),
            _ => Err(self.error(format!("text is expected here; if it holds brackets or a colon, {QUOTE_IT}"))),
        }
    }

    /// Text to look for. Blank text would match everything.
    pub fn phrase(&self) -> Result<String> {
        let text = self.text()?;
        if text.trim().is_empty() {
            Err(self.error("this text is empty, so it would match anything"))
        } else {
            Ok(text)
        }
    }

    pub fn boolean(&self) -> Result<bool> {
        match self.text()?.to_lowercase().as_str() {
            "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            other => Err(self.error(format!("`{other}` should be true or false"))),
        }
    }

    pub fn integer<T>(&self, range: RangeInclusive<T>) -> Result<T>
    where
        T: std::str::FromStr + PartialOrd + std::fmt::Display,
    {
        let text = self.text()?;
        let number = text.trim_end_matches("px").parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.error(format!("`{text}` should be a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// The choice that prints as this text, in any letter case.
    pub fn one_of<T: Copy + ToString>(&self, choices: &[T]) -> Result<T> {
        let (text, names) = (self.text()?, choices.iter().map(T::to_string).collect::<Vec<_>>());
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let index = names.iter().position(|name| name.eq_ignore_ascii_case(&text));
        index
            .map(|index| choices[index])
            .ok_or_else(|| self.error(format!("`{text}` is not known here: {}", suggest(&text, &names))))
    }

    pub fn comparison(&self) -> Result<Comparison> {
        self.text()?.parse().map_err(|message: String| self.error(message))
    }

    pub fn duration(&self) -> Result<Duration> {
        let text = self.text()?.to_lowercase();
        let milliseconds = DURATION.captures(&text).and_then(|parts| {
            let unit = match &parts[2] {
                "ms" => 1.0,
                "s" | "sec" | "second" | "seconds" => 1e3,
                "m" | "min" | "minute" | "minutes" => 6e4,
                "h" | "hour" | "hours" => 3.6e6,
                _ => return None,
            };
            Some(parts[1].parse::<f64>().ok()? * unit)
        });
        match milliseconds.map(|ms| Duration::from_millis(ms.round() as u64)) {
            Some(duration) if duration <= MAX_WAIT => Ok(duration),
            Some(_) => Err(self.error(format!("`{text}` is more than 24 hours: use `clock` to go to another day"))),
            None => Err(self.error(format!("`{text}` is not a length of time: write it like 500ms, 90s or 25m"))),
        }
    }

    pub fn offset(&self) -> Result<Offset> {
        let text = self.text()?;
        let within = |number: &str, most: f64| number.trim().parse().ok().filter(|n| (0.0..=most).contains(n));
        let offset = match text.strip_suffix('%') {
            Some(percent) => within(percent, 100.0).map(Offset::Percent),
            None => within(text.trim_end_matches("px"), 100_000.0).map(Offset::Pixels),
        };
        offset.ok_or_else(|| self.error(format!("`{text}` should be pixels, as in 40, or from 0% to 100%")))
    }

    /// A date, with a time or at midnight.
    pub fn date_time(&self) -> Result<String> {
        let text = self.text()?;
        match text.parse::<jiff::civil::DateTime>() {
            // An offset would be dropped without a word.
            Ok(moment) if moment.year() >= 1970 && !text.contains('+') && text.matches('-').count() == 2 => {
                Ok(moment.strftime("%Y-%m-%dT%H:%M:%S").to_string())
            }
            _ => Err(self.error(format!(
                "`{text}` is not a date from 1970 on: write it like 2030-01-31 or 2030-01-31 09:00, with no time zone"
            ))),
        }
    }

    pub fn list(&self, what: &str) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ => Err(self.error(format!("a list is expected here, as in {what}"))),
        }
    }

    /// The entries of a map whose names are the user's own.
    pub fn entries(&self) -> Result<&[(String, Node)]> {
        let Value::Map(entries) = &self.value else {
            return Err(self.error("a map is expected here, as in { name: value }"));
        };
        let mut names = std::collections::HashSet::new();
        for (name, node) in entries {
            if matches!(node.value, Value::Empty) {
                return Err(node.error(format!("`{name}` has no value; if a comma cut some text in two, {QUOTE_IT}")));
            }
            if !names.insert(name) {
                return Err(node.error(format!("`{name}` is given twice")));
            }
        }
        Ok(entries)
    }

    pub fn pairs(&self) -> Result<Vec<(String, String)>> {
        self.entries()?.iter().map(|(name, node)| Ok((name.clone(), node.text()?))).collect()
    }

    /// A map whose names are among `known`. `example` shows the form in messages.
    pub fn fields(&self, known: &[&str], example: &'static str) -> Result<Fields<'_>> {
        if !matches!(self.value, Value::Map(_)) {
            return Err(self.error(format!("write this as `{example}`")));
        }
        let mut entries: Vec<(String, &Node)> = Vec::new();
        for (name, node) in self.entries()? {
            let normal = normalize_name(name).replace("colour", "color");
            if !known.contains(&normal.as_str()) {
                return Err(node.error(format!("`{name}` has no meaning here: {}", suggest(name, known))));
            }
            if entries.iter().any(|(earlier, _)| *earlier == normal) {
                return Err(node.error(format!("`{name}` is given twice")));
            }
            entries.push((normal, node));
        }
        Ok(Fields { map: self, entries, example })
    }

    /// Here, unlike elsewhere, an unquoted `12`, `true` or `null` is not text.
    pub fn json(&self) -> Result<serde_json::Value> {
        use serde_json::Value as Json;
        Ok(match &self.value {
            Value::Text { text, quoted: false } => match serde_json::from_str(text) {
                Ok(typed) => typed,
                Err(_) => Json::String(self.text()?),
            },
            Value::Text { .. } | Value::Empty => Json::String(self.text()?),
            Value::List(items) => items.iter().map(Node::json).collect::<Result<_>>()?,
            Value::Map(_) => {
                let members = self.entries()?.iter().map(|(name, node)| Ok((name.clone(), node.json()?)));
                Json::Object(members.collect::<Result<_>>()?)
            }
        })
    }
}

pub struct Fields<'a> {
    map: &'a Node,
    pub entries: Vec<(String, &'a Node)>,
    example: &'static str,
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        self.entries.iter().find(|(key, _)| key == name).map(|(_, node)| *node)
    }

    pub fn required(&self, name: &str) -> Result<&'a Node> {
        self.get(name).ok_or_else(|| self.error(&format!("`{name}` is missing")))
    }

    pub fn optional<T>(&self, name: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub fn error(&self, problem: &str) -> ParseError {
        self.map.error(format!("{problem}: write it like `{}`", self.example))
    }
}
