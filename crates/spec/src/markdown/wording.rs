//! What the words of one line suggest that it is.

use std::sync::LazyLock;

use regex::Regex;

use super::words::WordList;

static OBLIGATION: WordList = WordList::anywhere("obligation");
static BEHAVIOUR: WordList = WordList::anywhere("behaviour");
static MONTH: WordList = WordList::anywhere("month");
static JOB: WordList = WordList::whole("job");
static STORY: WordList = WordList::at_start("story");
static METADATA: WordList = WordList::whole("metadata");
static EXCLUDED: WordList = WordList::whole("excluded");
static NOTHING: WordList = WordList::whole("nothing");

/// One to three capitalised words, then perhaps a remark.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^@?\p{Lu}[^ :,(]*(?: \p{Lu}[^ :,(]*){0,2}(?:\s*(?:[(:,–—]|- )(.*))?$").expect("a valid pattern")
});

const LONGEST_DATE_WORDS: usize = 8;

pub fn states_obligation(text: &str) -> bool {
    let is_question = text.ends_with(['?', '？']);
    !is_question && OBLIGATION.matches(text)
}

pub fn is_user_story(text: &str) -> bool {
    STORY.matches(text)
}

/// It states an obligation, or says what an app does.
pub fn may_be_requirement(text: &str) -> bool {
    states_obligation(text) || is_user_story(text) || BEHAVIOUR.matches(text)
}

/// "None", as an empty section says.
pub fn says_nothing(text: &str) -> bool {
    NOTHING.matches(text)
}

/// "Owner: Dana".
pub fn is_metadata(text: &str) -> bool {
    text.split_once([':', '：']).is_some_and(|(label, value)| METADATA.matches(label) && !may_be_requirement(value))
}

/// "Sharing (out of scope)", or a row with the priority "Won't have".
pub fn is_excluded(text: &str) -> bool {
    let mut parts = text.split([':', '：', '(', ')', '[', ']', '（', '）']);
    // In quotes, these are the app's own words.
    parts.any(|part| part.len() < text.len() && !part.contains(['"', '“']) && EXCLUDED.matches(part))
}

/// "Beta: 3 March".
pub fn is_date(text: &str) -> bool {
    text.split_whitespace().count() <= LONGEST_DATE_WORDS && MONTH.matches(text) && !BEHAVIOUR.matches(text)
}

/// "Dana (PM)".
pub fn is_person_with_job(text: &str) -> bool {
    NAME.captures(text).and_then(|found| found.get(1)).is_some_and(|remark| JOB.matches(remark.as_str()))
}

/// "Dana Lee", with or without a remark.
pub fn is_name(text: &str) -> bool {
    NAME.is_match(text) && !may_be_requirement(text)
}
