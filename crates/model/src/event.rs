//! What a call reports while it runs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Role;

pub type OnEvent<'a> = &'a (dyn Fn(CallEvent) + Send + Sync);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CallEvent {
    /// The concurrency limit is reached, so this call is queued.
    Queued,
    /// A reply starts from nothing: any text seen so far is void.
    Started {
        model: String,
    },
    /// The next piece of the reply.
    Text {
        text: String,
    },
    /// The output limit cut the reply, and the rest is being asked for.
    Continuing {
        model: String,
    },
    /// The request was sent this long ago, and none of the reply has come.
    Silent {
        model: String,
        seconds: u64,
    },
    Retrying {
        model: String,
        reason: String,
        delay_ms: u64,
    },
    /// This model is given up, and the next in the chain is tried, if there is one.
    GaveUp {
        model: String,
        reason: String,
    },
    /// The relay has handed the prompt out, and waits for a reply.
    Relayed {
        prompt: PendingPrompt,
    },
}

/// A prompt that the relay has handed out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingPrompt {
    pub id: String,
    pub role: Role,
    /// From `Models::labelled`: the run that asks.
    pub label: String,
    /// What it is about, where several prompts of its role wait at the same time.
    #[serde(default)]
    pub topic: Option<String>,
    /// The self-contained Markdown prompt.
    pub path: PathBuf,
    pub images: Vec<PathBuf>,
    /// Where to save the reply.
    pub reply_path: PathBuf,
}
