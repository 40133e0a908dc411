//! Tells what a heading introduces, in the many wordings that people use.

use std::sync::LazyLock;

use regex::Regex;

use crate::{RequirementKind, ScenarioKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Goal,
    Requirements(RequirementKind),
    OutOfScope,
    Setup,
    Scenarios,
    Weights,
    /// Known to hold no requirements.
    Notes,
    Unknown,
}

/// The first that matches wins, so the narrower wordings come first.
const WORDINGS: &[(&str, Section)] = &[
    (
        r"out of scope|not in scope|non ?goals?|exclusions?|excluded|not included|won ?t (do|have)|will not do|future( work| ideas)?|later|limitations?",
        Section::OutOfScope,
    ),
    (r"(test )?set ?up( steps)?|preconditions?|before (all|each)|log ?in steps", Section::Setup),
    (r"((evaluation|scoring|rubric) )?(weights?|rubric)|scoring weights?", Section::Weights),
    (
        r"(\w+ )?scenarios?|((acceptance|e2e|end to end|manual) )?tests?|test (cases?|plan)|testing|checks",
        Section::Scenarios,
    ),
    (
        r"acceptance( criteria| criterion)?|ac|(success )?criteria|definition of done|done when",
        Section::Requirements(RequirementKind::Acceptance),
    ),
    (
        r"(ui|ux|ui ux|ui and ux|user interface|interface|interactions?|design|usability)( (specs?|specifications?|requirements?|behaviou?rs?|details))?",
        Section::Requirements(RequirementKind::Interaction),
    ),
    (
        r"(\w+ ){0,2}(requirements?|features?)|fr|functional(ity)?|functions|capabilities|user stories|behaviou?rs?|must haves?|(in )?scope|what it (does|should do|must do)",
        Section::Requirements(RequirementKind::Functional),
    ),
    (
        r"((project|product|main) )?(goals?|purpose|objectives?|overview|summary|description|aim)|introduction|intro|about|idea",
        Section::Goal,
    ),
    (
        r"((implementation|technical|other) )?notes?|background|context|references?|links|(tech |technology )?stack|assumptions?|(open )?questions|change ?log|glossary|(table of )?contents|dependencies|appendix",
        Section::Notes,
    ),
];

static SECTIONS: LazyLock<Vec<(Regex, Section)>> = LazyLock::new(|| {
    let whole = |wording| Regex::new(&format!("^(the )?({wording})$")).expect("a valid pattern");
    WORDINGS.iter().map(|(wording, section)| (whole(wording), *section)).collect()
});

impl Section {
    pub fn of(heading: &str) -> Self {
        // Numbering, emoji and a remark in brackets say nothing about the kind.
        let lower = heading.split('(').next().unwrap_or_default().to_lowercase();
        let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| word.contains(char::is_alphabetic));
        let words = words.collect::<Vec<_>>().join(" ");
        SECTIONS.iter().find(|(wording, _)| wording.is_match(&words)).map_or(Self::Unknown, |(_, section)| *section)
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
