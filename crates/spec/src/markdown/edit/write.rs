//! Writes the parts of a spec as Markdown.

use std::sync::LazyLock;

use regex::Regex;

use super::document::Document;
use crate::markdown::ids::{self, Id};
use crate::markdown::typed::BULLETS;
use crate::{AccessRow, RequirementKind, Scenario, ScenarioKind, Step, steps_to_yaml};

/// The indentation, then the bullet, checkbox or heading mark with which a line starts.
static LINE_START: LazyLock<Regex> = LazyLock::new(|| {
    let bullets = String::from_iter(BULLETS);
    let mark = format!(r"(?:\\?[-*+]|[0-9]+\\?[.)]|#+|h[1-6]\.)\s+(?:\[[ xX]\]\s+)?|[{bullets}]\s*");
    Regex::new(&format!(r"^([\s>]*)({mark})?")).expect("a valid pattern")
});

/// Between the ids of a list.
const SEPARATORS: [&str; 6] = [", ", " and ", ",", "; ", " & ", "/"];

/// What a line has before its text.
pub fn line_start(line: &str) -> &str {
    LINE_START.find(line).map_or("", |found| found.as_str())
}

/// What a new item starts with, to be in the same list as this line.
pub fn next_bullet(line: &str) -> String {
    let Some(found) = LINE_START.captures(line) else { return "- ".to_owned() };
    let mark = found.get(2).map_or("", |mark| mark.as_str());
    let digits = mark.len() - mark.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    match mark[..digits].parse::<u32>() {
        Ok(number) => format!("{}{}{}", &found[1], number.saturating_add(1), &mark[digits..]),
        Err(_) if mark.is_empty() => "\n- ".to_owned(),
        Err(_) => found[0].replace(['x', 'X'], " "),
    }
}

pub fn one_line(text: &str) -> String {
    crate::plain_text(text).lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The text as it is, and then with everything escaped that Markdown could take for markup.
pub const SPELLINGS: [fn(&str) -> String; 2] = [str::to_owned, escape];

fn escape(text: &str) -> String {
    let escaped = text.char_indices().map(|(at, c)| match c {
        // A backslash there would be taken for one that an export added.
        _ if at == 0 && (c.is_ascii_punctuation() || c.is_ascii_digit()) => format!("&#{};", u32::from(c)),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '#' | '|' | '~' | '{' => format!("\\{c}"),
        _ => c.to_string(),
    });
    escaped.collect()
}

pub fn heading_of(kind: RequirementKind) -> &'static str {
    match kind {
        RequirementKind::Functional => "Functional Requirements",
        RequirementKind::Interaction => "Interaction Specifications",
        RequirementKind::Acceptance => "Acceptance Criteria",
    }
}

/// The document with a new section: before the line given, or else at the end, under each form of heading.
pub(super) fn with_section(document: &Document, before: Option<usize>, heading: &str, body: &str) -> Vec<Document> {
    let inserted = before.map(|line| document.clone().insert_before(line, &format!("## {heading}\n{body}\n")));
    let appended = ["##", "#", "h2."].map(|mark| document.clone().append(&format!("{mark} {heading}\n{body}")));
    inserted.into_iter().chain(appended).collect()
}

pub fn fenced(steps: &[Step]) -> String {
    format!("```yaml\n{}```", steps_to_yaml(steps))
}

pub fn access_table(rows: &[AccessRow]) -> String {
    let mut table = String::from("| Records | Read | Create | Change | Delete |\n|---|---|---|---|---|");
    for AccessRow { records, read, create, change, delete } in rows {
        let cells = [records, read, create, change, delete].map(|cell| cell.replace('|', "\\|"));
        table += &format!("\n| {} |", cells.join(" | "));
    }
    table
}

/// The title, with the scenario's kind before it if it names another.
pub fn title_of(scenario: &Scenario) -> String {
    let title = one_line(&scenario.title).trim_end_matches(':').to_owned();
    match scenario.kind {
        kind if kind == ScenarioKind::from_title(&title) => title,
        ScenarioKind::HappyPath => format!("Happy path: {title}"),
        ScenarioKind::EdgeCase => format!("Edge case: {title}"),
        ScenarioKind::Boundary => format!("Boundary: {title}"),
    }
}

pub fn scenario(scenario: &Scenario, number: usize, spell: fn(&str) -> String) -> String {
    let mut text = format!("**Scenario {number}:** {}", spell(&scenario.title));
    let named: Vec<Id> = ids::mentions(&scenario.title).into_iter().map(|mention| mention.id).collect();
    if !scenario.covers.iter().filter_map(|id| Id::parse(id)).all(|id| named.contains(&id)) {
        text += &format!("\nCovers: {}", scenario.covers.join(", "));
    }
    if !scenario.description.is_empty() {
        text += &format!("\n{}", spell(&scenario.description));
    }
    if !scenario.steps.is_empty() {
        text += &format!("\n\n{}", fenced(&scenario.steps));
    }
    text
}

/// The line with no mention of `id`. A range that it starts or ends is written out, from the ids in `others`.
pub fn without_mention(line: &str, id: &Id, others: &[String]) -> String {
    let line = line.replace("\\-", "-");
    let mentions = ids::mentions(&line);
    let Some(index) = mentions.iter().position(|mention| mention.id == *id) else { return line };
    let first = &mentions[if mentions[index].ends_range { index.saturating_sub(1) } else { index }];
    let last = mentions.get(index + 1).filter(|next| next.ends_range).unwrap_or(&mentions[index]);
    let (before, after) = (&line[..first.range.start], &line[last.range.end..]);
    let is_only_in_range = |other: &&String| {
        let is_named =
            |id: &Id| [before, after].iter().any(|part| ids::mentions(part).iter().any(|found| found.id == *id));
        first.range != last.range
            && Id::parse(other).is_some_and(|other| other.prefix == id.prefix && !is_named(&other))
    };
    let rest: Vec<&str> = others.iter().filter(is_only_in_range).map(String::as_str).collect();
    let separator = |text: &str| SEPARATORS.into_iter().find(|s| text.starts_with(s));
    let shorter = if !rest.is_empty() {
        format!("{before}{}{after}", rest.join(", "))
    } else if let Some(before) = SEPARATORS.iter().find_map(|s| before.strip_suffix(s)) {
        format!("{before}{after}")
    } else if let Some(separator) = separator(after) {
        format!("{before}{}", &after[separator.len()..])
    } else if let (Some(before), Some(after)) = (before.strip_suffix(['(', '[']), after.strip_prefix([')', ']'])) {
        format!("{}{after}", before.trim_end())
    } else {
        format!("{before}{}", after.trim_start_matches([':', ' ']))
    };
    without_mention(&shorter, id, others)
}
