//! Reads steps from YAML, and names the line of each mistake.

mod backend;
mod control;
mod names;
mod steps;
mod values;
mod yaml;

use std::str::FromStr;

pub(crate) use steps::VERBS;
pub(crate) use values::normalize_name;

use crate::{ParseError, Step, Target};

/// The longest spec or list of steps, in bytes.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// Reads a YAML list of steps. Text with no steps gives an empty list.
pub fn parse_steps(text: &str) -> Result<Vec<Step>, ParseError> {
    steps::list(&yaml::read(&normalize_input(text)?)?)
}

impl FromStr for Step {
    type Err = ParseError;

    /// Reads one step, with or without the dash before it.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let [step] = parse_steps(text)?.try_into().map_err(|_| ParseError::new(1, "exactly one step is expected"))?;
        Ok(step)
    }
}

impl FromStr for Target {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        steps::target(&yaml::read(&normalize_input(text)?)?)
    }
}

/// Removes the byte order mark, carriage returns and no-break spaces that editors add. Line numbers stay as they were.
pub fn plain_text(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

pub(crate) fn normalize_input(text: &str) -> Result<String, ParseError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(ParseError::new(1, "this is larger than 1 MiB, the most that a spec or its steps may be"));
    }
    let text = plain_text(text);
    match text.find('\0') {
        // YAML would take it for the end, and drop every later step.
        Some(at) => {
            Err(ParseError::new(text[..at].matches('\n').count() + 1, "this is not plain text: save it as UTF-8"))
        }
        None => Ok(text),
    }
}
