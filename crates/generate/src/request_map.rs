//! The request map: each thing that a request asks for, and what the plan does about it.

use std::fmt;

use serde::{Deserialize, Serialize};

const ARROWS: [&str; 4] = ["->", "→", "=>", "|"];
const NOT_BUILT: &str = "not built";
const ESSENTIAL: &str = "essential";
const INSTEAD: &str = "instead:";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestItem {
    pub asked: String,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Coverage {
    /// The ids are as the planner wrote them, until the engine has checked them against the spec.
    Required { requirements: Vec<String> },
    /// A wish about appearance, which only the score judges.
    Looks,
    NotBuilt {
        reason: String,
        /// What the app does in its place. It may be empty.
        instead: String,
        /// It is the main point of the request or the edit that was last planned.
        essential: bool,
    },
    /// An edit takes it back. No stored map has this.
    Dropped,
}

/// A line of the map, as the planner writes it.
impl fmt::Display for RequestItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -> ", self.asked)?;
        match &self.coverage {
            Coverage::Required { requirements } => write!(f, "{}", requirements.join(", ")),
            Coverage::Looks => write!(f, "Looks"),
            Coverage::Dropped => write!(f, "Dropped"),
            Coverage::NotBuilt { reason, instead, .. } if instead.is_empty() => write!(f, "Not built: {reason}"),
            Coverage::NotBuilt { reason, instead, .. } => write!(f, "Not built: {reason} Instead: {instead}"),
        }
    }
}

/// Takes each map out of a reply's `lines`, wherever it stands, and returns the items of all.
pub(crate) fn take_request_map(lines: &mut Vec<&str>, is_footer: impl Fn(&str) -> bool) -> Vec<RequestItem> {
    let is_heading = |line: &&str| {
        let name = line.trim_matches(['#', '*', ':', '<', '>', ' ']).replace('_', " ");
        name.eq_ignore_ascii_case("request map")
    };
    let is_fence = |line: &str| line.starts_with("```");
    let mut items = Vec::new();
    while let Some(heading) = lines.iter().position(is_heading) {
        let first = (heading + 1..lines.len()).find(|&at| !lines[at].trim().is_empty()).unwrap_or(lines.len());
        let is_fenced = lines.get(first).is_some_and(|line| is_fence(line));
        let start = first + usize::from(is_fenced);
        let ends_map = |line: &str| {
            line.starts_with("# ")
                || line.starts_with("## ")
                || line.starts_with("</")
                || is_fence(line)
                || is_footer(line)
        };
        let end = (start..lines.len()).find(|&at| ends_map(lines[at])).unwrap_or(lines.len());
        items.extend(entries(&lines[start..end]).iter().filter_map(|entry| read_item(entry)));
        let is_closed = lines.get(end).is_some_and(|line| is_fenced && is_fence(line) || line.starts_with("</request"));
        lines.drain(heading..end + usize::from(is_closed));
    }
    items
}

/// The text of each list item, table row or bare line with an arrow. An indented line continues the one above.
fn entries(lines: &[&str]) -> Vec<String> {
    let is_rule = |line: &str| line.contains("--") && line.chars().all(|letter| "|-: ".contains(letter));
    let mut entries: Vec<String> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let text = line.trim();
        let is_table_head = text.starts_with('|') && lines.get(at + 1).is_some_and(|next| is_rule(next));
        if is_rule(text) || is_table_head {
            continue;
        }
        let unnumbered = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let listed = ["- ", "* ", "+ ", ". ", ") "].iter().find_map(|marker| unnumbered.strip_prefix(marker));
        match (listed, entries.last_mut()) {
            (Some(item), _) => entries.push(item.into()),
            (None, Some(last)) if line.starts_with("  ") => *last += &format!(" {text}"),
            _ if ARROWS.iter().any(|arrow| text.contains(arrow)) => entries.push(text.trim_matches('|').into()),
            _ => {}
        }
    }
    entries
}

/// An entry whose right side cannot be read names no requirement, which the engine then refuses.
fn read_item(entry: &str) -> Option<RequestItem> {
    let entry = entry.replace("**", "").replace('`', "");
    // Lower case in ASCII alone keeps every offset.
    let lower = entry.to_ascii_lowercase();
    let spans = |separator: &str| -> Vec<_> {
        lower.match_indices(separator).map(|(at, found)| (at, at + found.len())).collect()
    };
    let separators = ARROWS.iter().chain(&[":"]).map(|arrow| spans(arrow)).find(|found| !found.is_empty());
    let separators = separators.unwrap_or_else(|| vec![(entry.len(), entry.len())]);
    // The thing asked for and the reason may both hold an arrow of their own.
    let after_first = separators[0].1;
    let marker = lower[after_first..].find(NOT_BUILT).map(|at| after_first + at);
    let &(left, right) = separators.iter().rfind(|(_, end)| marker.is_none_or(|marker| *end <= marker))?;
    let coverage = match (marker, lower[right..].trim_start()) {
        (Some(marker), _) => read_not_built(&entry[marker + NOT_BUILT.len()..]),
        (None, answer) if answer.starts_with("looks") => Coverage::Looks,
        (None, answer) if answer.starts_with("dropped") => Coverage::Dropped,
        (None, answer) => Coverage::Required { requirements: ids_in(answer) },
    };
    let asked = entry[..left].trim();
    (!asked.is_empty()).then(|| RequestItem { asked: asked.into(), coverage })
}

/// Reads ` (essential): REASON Instead: TEXT`, of which every part may be missing.
fn read_not_built(text: &str) -> Coverage {
    let is_filler = |letter: char| letter.is_whitespace() || ":,.()|-–—".contains(letter);
    let text = text.trim_start_matches(is_filler);
    let essential = text.get(..ESSENTIAL.len()).is_some_and(|word| word.eq_ignore_ascii_case(ESSENTIAL));
    let text = if essential { text[ESSENTIAL.len()..].trim_start_matches(is_filler) } else { text };
    let (reason, instead) = match text.to_ascii_lowercase().find(INSTEAD) {
        Some(at) => (&text[..at], &text[at + INSTEAD.len()..]),
        None => (text, ""),
    };
    Coverage::NotBuilt { reason: reason.trim().into(), instead: instead.trim().into(), essential }
}

/// Words that start with a letter and hold a digit, outside any remark in brackets.
fn ids_in(text: &str) -> Vec<String> {
    let outside = text.split(['(', ')']).step_by(2);
    let words = outside.flat_map(|part| part.split(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter)));
    let ids = words.filter(|word| word.starts_with(char::is_alphabetic) && word.contains(char::is_numeric));
    ids.map(|id| id.trim_end_matches('.').to_uppercase()).collect()
}
