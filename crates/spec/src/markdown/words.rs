//! Matches text against the word lists of `words.txt`.

use std::sync::OnceLock;

use regex::Regex;

const LISTS: &str = include_str!("words.txt");

/// Their words have no spaces around them.
const UNSPACED_LANGUAGES: &[&str] = &["ja", "zh", "ko"];

enum Position {
    Whole,
    Start,
    Anywhere,
}

pub struct WordList {
    name: &'static str,
    position: Position,
    regex: OnceLock<Regex>,
}

impl WordList {
    pub const fn whole(name: &'static str) -> Self {
        Self { name, position: Position::Whole, regex: OnceLock::new() }
    }

    pub const fn at_start(name: &'static str) -> Self {
        Self { name, position: Position::Start, regex: OnceLock::new() }
    }

    pub const fn anywhere(name: &'static str) -> Self {
        Self { name, position: Position::Anywhere, regex: OnceLock::new() }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex.get_or_init(|| self.compile()).is_match(&normalise(text))
    }

    fn compile(&self) -> Regex {
        let patterns = entries(self.name).map(|(language, pattern)| {
            match (&self.position, UNSPACED_LANGUAGES.contains(&language)) {
                (Position::Whole, _) => format!("^(?:the )?(?:{pattern})$"),
                (Position::Start, true) => format!("^(?:{pattern})"),
                (Position::Start, false) => format!("^(?:{pattern})(?: |$)"),
                (Position::Anywhere, true) => pattern.to_owned(),
                (Position::Anywhere, false) => format!("(?:^| )(?:{pattern})(?: |$)"),
            }
        });
        Regex::new(&patterns.collect::<Vec<_>>().join("|")).expect("a valid word list")
    }
}

/// A whole list, as part of a larger pattern.
pub fn alternatives(name: &str) -> String {
    entries(name).map(|(_, pattern)| pattern).collect::<Vec<_>>().join("|")
}

/// Lower-case words with one space between them.
pub fn normalise(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The language and pattern of each line of a list.
fn entries(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let (_, list) = LISTS.split_once(&format!("\n[{name}]\n")).expect("a list in words.txt");
    list.lines().map_while(|line| line.split_once(": "))
}
