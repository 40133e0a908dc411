//! What an evaluation tells while it runs.

use serde::{Deserialize, Serialize};

use crate::Screenshot;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum EvaluationEvent {
    /// A new stage began. The text is a short line for people, such as "Replaying 12 saved checks".
    Stage { text: String },
    /// A step has just run. Sent only with [`crate::RunOptions::live`], for one check at a time, a few times a second.
    Step { check: String, step: String, screenshot: Screenshot },
    /// A check ran. One that did not hold may yet turn out to be the model's mistake: only the report is final.
    Checked { id: String, title: String, held: bool },
}

pub type OnEvent<'a> = &'a (dyn Fn(EvaluationEvent) + Send + Sync);
