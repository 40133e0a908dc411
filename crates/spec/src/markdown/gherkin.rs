//! The keywords of Gherkin, and the label that starts a scenario in any spec.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{WordList, alternatives};

static SCENARIO_LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"\s*(?:[-#]?\s*[0-9]+[a-z]?\s*(?:[:：.)\-–—]\s*|\s+|$)|[:：]\s*)";
    Regex::new(&format!("(?i)^(?:({})|test case|test|tc){number}", alternatives("scenario"))).expect("a valid pattern")
});
static FEATURE: WordList = WordList::whole("feature");
static BACKGROUND: WordList = WordList::whole("background");
static RULE: WordList = WordList::whole("rule");
static KEYWORDS: [(WordList, Keyword); 4] = [
    (WordList::at_start("given"), Keyword::Given),
    (WordList::at_start("when"), Keyword::When),
    (WordList::at_start("then"), Keyword::Then),
    (WordList::at_start("and"), Keyword::And),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Given,
    When,
    Then,
    And,
}

pub fn keyword(line: &str) -> Option<Keyword> {
    KEYWORDS.iter().find(|(words, _)| words.matches(line)).map(|(_, keyword)| *keyword)
}

/// The title after `Scenario 2:`. The label `Test 2:` counts only among scenarios.
pub fn scenario_title(text: &str, among_scenarios: bool) -> Option<&str> {
    let label = SCENARIO_LABEL.captures(text)?;
    (among_scenarios || label.get(1).is_some()).then(|| text[label[0].len()..].trim())
}

pub fn feature(line: &str) -> Option<&str> {
    after_label(line, &FEATURE)
}

pub fn rule(line: &str) -> Option<&str> {
    after_label(line, &RULE)
}

pub fn is_background(line: &str) -> bool {
    after_label(line, &BACKGROUND).is_some()
}

fn after_label<'a>(line: &'a str, labels: &WordList) -> Option<&'a str> {
    line.split_once([':', '：']).filter(|(label, _)| labels.matches(label)).map(|(_, rest)| rest.trim())
}

/// Whether the line starts a feature or a scenario.
pub fn opens(line: &str) -> bool {
    let line = line.trim_start();
    scenario_title(line, false).is_some() || (line.starts_with(char::is_alphabetic) && feature(line).is_some())
}

/// Whether some line that opens a feature or a scenario has a `Then` after it.
pub fn occurs_in(text: &str) -> bool {
    let lines = text.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
    lines.skip_while(|line| !opens(line)).any(|line| keyword(line) == Some(Keyword::Then))
}

/// A line of a feature file, without its indentation, comments and tags.
pub fn to_markdown(line: &str) -> String {
    let line = line.trim();
    match line.strip_prefix("Example:") {
        Some(title) => format!("Scenario:{title}"),
        None if line.starts_with(['#', '@']) => String::new(),
        None => line.to_owned(),
    }
}
