//! Requirement ids: `FR-001`, `fr1` and `[FR 01]` are one id.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::RequirementKind;

const KNOWN_PREFIXES: &[&str] = &["FR", "UI", "UX", "AC", "NFR", "REQ"];

static LEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^[\[(]?(([A-Za-z]{1,5})[-‑–_ ]?([0-9]{1,6}(?:\.[0-9]+)*[a-z]?))\b(\s*[\])]?\s*[:：.\-–—]\s*|[\])]\s*|\s+|$)",
    )
    .expect("a valid pattern")
});
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)([A-Za-z]{1,5})[-‑–_ ]?([0-9]{1,6}(?:\.[0-9]+)*[a-z]?)(?-u:\b)").expect("a valid pattern")
});

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub prefix: String,
    /// With no leading zeros.
    pub number: String,
}

impl Id {
    pub fn new(prefix: &str, number: &str) -> Self {
        Self { prefix: prefix.to_uppercase(), number: number.trim_start_matches('0').to_owned() }
    }

    /// Text that is one id and nothing else.
    pub fn parse(text: &str) -> Option<Self> {
        mentions(text).pop().filter(|mention| mention.written == text).map(|mention| mention.id)
    }

    pub fn has_known_prefix(&self) -> bool {
        KNOWN_PREFIXES.contains(&self.prefix.as_str())
    }

    pub fn kind(&self) -> Option<RequirementKind> {
        match self.prefix.as_str() {
            "FR" => Some(RequirementKind::Functional),
            "UI" | "UX" => Some(RequirementKind::Interaction),
            "AC" => Some(RequirementKind::Acceptance),
            _ => None,
        }
    }
}

pub struct Leading<'a> {
    pub id: Id,
    pub written: String,
    pub rest: &'a str,
    /// A colon, a dash or a bracket sets it off, as it would not in "FR-001 is the first thing to build".
    pub is_set_off: bool,
}

/// The id that a line starts with. `Top 10 scores` and `MP3 files` start with none.
pub fn leading(text: &str) -> Option<Leading<'_>> {
    let found = LEADING.captures(text)?;
    let id = Id::new(&found[2], &found[3]);
    let rest = text[found[0].len()..].trim();
    let is_set_off = !found[4].trim().is_empty() || found[4].contains('\t') || rest.is_empty();
    let is_own_scheme = is_set_off && found[2] == id.prefix && !found[1].contains(' ');
    (id.has_known_prefix() || is_own_scheme).then(|| Leading { id, written: found[1].to_uppercase(), rest, is_set_off })
}

/// The id of a line such as `FR-001: …`, which is a requirement under nearly any heading.
pub fn declared(text: &str) -> Option<Id> {
    leading(text).filter(|found| found.is_set_off && found.id.has_known_prefix()).map(|found| found.id)
}

pub struct Mention<'a> {
    pub id: Id,
    pub written: &'a str,
    pub range: Range<usize>,
    /// It closes a range, as in `FR-001 to FR-004`.
    pub ends_range: bool,
}

/// Everything in the text that has the shape of an id.
pub fn mentions(text: &str) -> Vec<Mention<'_>> {
    let mut previous_end = 0;
    let found = MENTION.captures_iter(text).map(|found| {
        let whole = found.get_match();
        let between = text[std::mem::replace(&mut previous_end, whole.end())..whole.start()].trim();
        let ends_range = matches!(between, "to" | "through" | ".." | "..." | "…" | "–");
        Mention { id: Id::new(&found[1], &found[2]), written: whole.as_str(), range: whole.range(), ends_range }
    });
    found.collect()
}
