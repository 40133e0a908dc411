//! What the engine needs to know of a model in order to suit its prompts and its loop to it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::catalog::Model;

const SMALL_TIME_CAP: Duration = Duration::from_secs(15 * 60);
/// A local model needs this many billion parameters, and this much context, for the full prompts.
const LARGE_BILLIONS: f64 = 20.0;
const LARGE_CONTEXT: u64 = 32_768;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub model: String,
    /// Wants a short prompt, whole-file fixes and level `quick`.
    pub small: bool,
    pub takes_images: bool,
    pub context_tokens: Option<u64>,
    /// The longest that one call, and one run, may take.
    pub time_cap: Option<Duration>,
}

impl Profile {
    pub(crate) fn of(model: &Model) -> Self {
        let entry = &model.entry;
        let large = billions(&model.id) >= LARGE_BILLIONS && entry.context_tokens.is_none_or(|n| n >= LARGE_CONTEXT);
        let small = entry.small.unwrap_or(model.is_local() && !large);
        Self {
            model: model.reference.clone(),
            small,
            takes_images: entry.takes_images.unwrap_or(false),
            context_tokens: entry.context_tokens,
            time_cap: entry.time_cap_seconds.map(Duration::from_secs_f64).or(small.then_some(SMALL_TIME_CAP)),
        }
    }
}

/// The size in an id such as `qwen3-coder:30b`, or 0.
pub(crate) fn billions(id: &str) -> f64 {
    let words = id.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    words.filter_map(|word| word.trim_end_matches(".gguf").strip_suffix(['b', 'B'])?.parse().ok()).fold(0.0, f64::max)
}
