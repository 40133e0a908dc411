//! Tells what a heading introduces, in the many wordings that people use.

use std::sync::LazyLock;

use regex::Regex;

use super::words::WordList;
use crate::{RequirementKind, ScenarioKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Goal,
    Requirements(RequirementKind),
    /// A subject such as "Error handling", whose items are requirements.
    Topic,
    OutOfScope,
    Setup,
    Scenarios,
    Weights,
    /// Known to hold no requirements.
    Notes,
    /// "Timeline" or "Team": about the project, unless the app has a part of that name.
    Project,
    /// As likely to hold exclusions or background as requirements, so only an id makes an item one.
    Mixed,
    Unknown,
}

/// The first that matches wins, so the narrower wordings come first.
static SECTIONS: [(WordList, Section); 12] = [
    (WordList::whole("mixed"), Section::Mixed),
    (WordList::whole("out_of_scope"), Section::OutOfScope),
    (WordList::whole("setup"), Section::Setup),
    (WordList::whole("weights"), Section::Weights),
    (WordList::whole("scenarios"), Section::Scenarios),
    (WordList::whole("acceptance"), Section::Requirements(RequirementKind::Acceptance)),
    (WordList::whole("interaction"), Section::Requirements(RequirementKind::Interaction)),
    (WordList::whole("functional"), Section::Requirements(RequirementKind::Functional)),
    (WordList::whole("goal"), Section::Goal),
    (WordList::whole("notes"), Section::Notes),
    (WordList::whole("project"), Section::Project),
    (WordList::whole("topic"), Section::Topic),
];

/// `IV.`, `b)`, `Section 2` or `三、`.
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:[IVX]+|[A-Za-z])[.)]\s|(?:Section|Part) [0-9]+|[一二三四五六七八九十]+、)")
        .expect("a valid pattern")
});

const LONGEST_HEADING_BYTES: usize = 200;

impl Section {
    pub fn of(heading: &str) -> Self {
        // Numbering, emoji and a remark in brackets say nothing about the kind.
        let name = heading.split(['(', '（']).next().unwrap_or_default();
        if name.len() > LONGEST_HEADING_BYTES {
            return Self::Unknown;
        }
        let name = NUMBERING.replace(name, "");
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| word.contains(char::is_alphabetic));
        let words = words.collect::<Vec<_>>().join(" ");
        SECTIONS.iter().find(|(wording, _)| wording.matches(&words)).map_or(Self::Unknown, |(_, section)| *section)
    }

    /// Its heading has the same meaning wherever it stands.
    pub fn is_standard(self) -> bool {
        !matches!(self, Self::Topic | Self::Project | Self::Mixed | Self::Unknown)
    }
}

impl ScenarioKind {
    /// The kind that a scenario's title, or the heading above it, names.
    pub fn from_title(title: &str) -> Self {
        let lower = title.to_lowercase();
        let has = |wanted: &[&str]| lower.split(|c: char| !c.is_alphanumeric()).any(|word| wanted.contains(&word));
        if has(&["happy"]) {
            Self::HappyPath
        } else if has(&["boundary", "boundaries"]) {
            Self::Boundary
        } else if has(&["edge", "invalid", "unhappy", "negative"]) {
            Self::EdgeCase
        } else {
            Self::HappyPath
        }
    }
}
