//! What is asked: a role, and one fresh turn of text and images.

use std::fmt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// What a screenshot of 1280 by 800 costs.
const IMAGE_TOKENS: u64 = 1_330;

/// The job that a call does. Each role has its own chain of models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Generate,
    /// Fixes, edits and later rounds.
    Fix,
    Plan,
    Evaluate,
    Learn,
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Generate, Self::Fix, Self::Plan, Self::Evaluate, Self::Learn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Generate => "generate",
            Self::Fix => "fix",
            Self::Plan => "plan",
            Self::Evaluate => "evaluate",
            Self::Learn => "learn",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name() == name)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// With `cache_mark`, everything up to the end of this part may be cached by the vendor.
    Text { text: String, cache_mark: bool },
    /// A model that takes no images is told that one was left out.
    Image { media_type: String, bytes: Bytes },
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), cache_mark: false }
    }

    /// Text that ends a stable prefix.
    pub fn cached(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), cache_mark: true }
    }

    pub fn png(bytes: impl Into<Bytes>) -> Self {
        Self::Image { media_type: "image/png".into(), bytes: bytes.into() }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            Self::Image { .. } => None,
        }
    }
}

/// One fresh turn, ordered from stable to changing. Images belong in `user`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub system: Vec<Part>,
    pub user: Vec<Part>,
    /// Tells apart calls of one role that run at the same time, such as those for each feature. No model is sent it.
    #[serde(default)]
    pub topic: Option<String>,
}

impl Prompt {
    /// A prompt of two plain texts.
    pub fn new(system: impl Into<String>, user: impl Into<String>) -> Self {
        Self::of(vec![Part::text(system)], vec![Part::text(user)])
    }

    pub fn of(system: Vec<Part>, user: Vec<Part>) -> Self {
        Self { system, user, topic: None }
    }

    pub fn about(self, topic: impl Into<String>) -> Self {
        Self { topic: Some(topic.into()), ..self }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.system.iter().chain(&self.user)
    }

    /// All the text, with a blank line between parts.
    pub fn text(&self) -> String {
        joined(self.parts())
    }

    /// Bytes ÷ 3, plus a fixed number for each image.
    pub fn estimated_tokens(&self) -> u64 {
        self.parts().map(|part| part.as_text().map_or(IMAGE_TOKENS, estimated_tokens)).sum()
    }
}

pub(crate) fn joined<'a>(parts: impl IntoIterator<Item = &'a Part>) -> String {
    parts.into_iter().filter_map(Part::as_text).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn estimated_tokens(text: &str) -> u64 {
    tokens_in_bytes(text.len())
}

pub(crate) fn tokens_in_bytes(bytes: usize) -> u64 {
    (bytes as u64).div_ceil(3)
}
