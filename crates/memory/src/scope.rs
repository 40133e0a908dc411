//! Which requests a note applies to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::words::{stem, words};

/// What is known of a run before its prompt is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The generating model. Evidence is kept apart for each.
    pub model: String,
    pub request: String,
    /// The names of the skills that match the request.
    pub skills: Vec<String>,
    /// The packages that those skills teach.
    pub libraries: Vec<String>,
    /// A small model is asked for a small app, and gets no starter notes.
    #[serde(default)]
    pub small: bool,
}

/// A note applies where any one of these matches. With none at all, it applies to every request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub skills: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub libraries: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub words: BTreeSet<String>,
}

/// One thing that a request and a note can have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    Any,
    Skill(String),
    Library(String),
    Word(String),
}

fn topics<'a>(
    skills: impl IntoIterator<Item = &'a String>,
    libraries: impl IntoIterator<Item = &'a String>,
    texts: impl IntoIterator<Item = &'a String>,
) -> Vec<Topic> {
    let skills = skills.into_iter().cloned().map(Topic::Skill);
    let libraries = libraries.into_iter().cloned().map(Topic::Library);
    let words = texts.into_iter().flat_map(|text| words(text)).map(|word| Topic::Word(stem(&word).to_owned()));
    skills.chain(libraries).chain(words).collect()
}

impl Context {
    pub(crate) fn topics(&self) -> std::collections::HashSet<Topic> {
        topics(&self.skills, &self.libraries, [&self.request]).into_iter().chain([Topic::Any]).collect()
    }
}

impl Scope {
    pub fn is_everywhere(&self) -> bool {
        self.skills.is_empty() && self.libraries.is_empty() && self.words.is_empty()
    }

    pub fn matches(&self, context: &Context) -> bool {
        let wanted = context.topics();
        self.topics().iter().any(|topic| wanted.contains(topic))
    }

    pub(crate) fn topics(&self) -> Vec<Topic> {
        if self.is_everywhere() { vec![Topic::Any] } else { topics(&self.skills, &self.libraries, &self.words) }
    }
}
