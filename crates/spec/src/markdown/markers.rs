//! Comments that keep ids and links as they were when a spec is edited by code.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::ids::Id;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r" ?<!-- (?:id: ([^\s<>]+)|covers: ([^\n<>]*?)|([^\s<>]+): removed|gherkin) -->")
        .expect("a valid pattern")
});

pub const GHERKIN: &str = "<!-- gherkin -->";

#[derive(Default)]
pub struct Markers {
    /// `<!-- id: FR-002 -->`, by line: the id of that line's requirement. No other requirement is given it.
    pub ids: HashMap<usize, (Id, String)>,
    /// `<!-- covers: FR-002 -->`, by line: that line's scenario covers only the ids that it names.
    pub covers: HashMap<usize, String>,
    /// `<!-- FR-002: removed -->`: the spec is still read as one with written ids.
    pub removed: Vec<Id>,
    /// [`GHERKIN`]: `Feature:` and `Background:` keep their meaning, though no scenario in Gherkin is left.
    pub is_gherkin: bool,
}

impl Markers {
    /// The markers, and the text without them.
    pub fn take(text: &str) -> (Self, String) {
        let mut markers = Self { is_gherkin: text.contains(GHERKIN), ..Self::default() };
        for (line, typed) in (1..).zip(text.split('\n')) {
            for found in MARKER.captures_iter(typed) {
                let [id, covers, removed] = [1, 2, 3].map(|group| found.get(group).map(|group| group.as_str()));
                markers.ids.extend(id.and_then(|id| Some((line, (Id::parse(id)?, id.to_uppercase())))));
                markers.covers.extend(covers.map(|covers| (line, covers.to_owned())));
                markers.removed.extend(removed.and_then(Id::parse));
            }
        }
        (markers, strip(text))
    }
}

pub fn strip(text: &str) -> String {
    MARKER.replace_all(text, "").into_owned()
}

pub fn id(id: &str) -> String {
    format!("<!-- id: {id} -->")
}

pub fn covers(ids: &[String]) -> String {
    format!("<!-- covers: {} -->", if ids.is_empty() { "none".to_owned() } else { ids.join(", ") })
}

pub fn removed(id: &str) -> String {
    format!("<!-- {id}: removed -->")
}
