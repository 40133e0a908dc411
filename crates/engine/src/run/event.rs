//! What a run tells those who watch it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use vibeproof_generate::{Fault, RequestItem};
use vibeproof_model::{CallEvent, Role};
use vibeproof_source::Repair;
use vibeproof_store::VersionHead;

use crate::{Estimate, RunOutcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Phase {
        phase: Phase,
        text: String,
    },
    /// The spec, and what it leaves out, such as what a browser-only app cannot do.
    Planned {
        spec: String,
        out_of_scope: Vec<String>,
        #[serde(default)]
        #[schema(value_type = Vec<Object>)]
        request_map: Vec<RequestItem>,
    },
    /// What a new app will probably take, by the size of its spec.
    Estimated {
        estimate: Estimate,
    },
    /// A reply starts from nothing: any text seen so far for this `call` is void.
    Calling {
        call: String,
        #[schema(value_type = String)]
        role: Role,
        model: String,
    },
    /// The next piece of a reply. The evaluator's replies are not sent.
    Text {
        call: String,
        text: String,
    },
    /// The relay has handed out the prompt `id`, and waits for its reply.
    Relayed {
        id: String,
        #[schema(value_type = String)]
        role: Role,
        prompt_path: String,
        reply_path: String,
    },
    Spent {
        #[schema(value_type = String)]
        role: Role,
        model: String,
        usd: f64,
        total_usd: f64,
        estimated: bool,
    },
    Repaired {
        #[schema(value_type = Object)]
        repair: Repair,
    },
    Fault {
        #[schema(value_type = Object)]
        fault: Fault,
    },
    /// A version was stored, or more is known of it.
    Version {
        version: VersionHead,
    },
    /// The app now shows this version.
    Shown {
        version: i64,
    },
    /// `screenshot` is a blob's hash.
    Step {
        check: String,
        step: String,
        screenshot: String,
    },
    Checked {
        id: String,
        title: String,
        held: bool,
    },
    Round {
        round: RoundResult,
    },
    Notice {
        text: String,
    },
    /// More events follow only if the run is taken up again.
    Finished {
        outcome: Box<RunOutcome>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Planning,
    Generating,
    Building,
    Probing,
    Fixing,
    Evaluating,
    Improving,
}

/// How one candidate did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RoundResult {
    pub number: u32,
    /// None for a candidate that did not build or run.
    pub score: Option<u32>,
    pub passed: bool,
    /// Whether the next round builds on it.
    pub kept: bool,
    /// One line, such as "Round 2: 64, FR-003 still fails".
    pub summary: String,
}

impl Event {
    pub(crate) fn of_call(key: &str, role: Role, event: CallEvent) -> Option<Self> {
        Some(match event {
            CallEvent::Started { model } => Self::Calling { call: key.into(), role, model },
            CallEvent::Text { .. } if role == Role::Evaluate => return None,
            CallEvent::Text { text } => Self::Text { call: key.into(), text },
            CallEvent::Queued => Self::notice("Waiting for other model calls to end"),
            CallEvent::Continuing { model } => Self::notice(format!("{model} hit its output limit, and goes on")),
            CallEvent::Silent { model, seconds } => Self::notice(format!(
                "{model} has sent nothing for {seconds} s, and may be thinking. You can stop the run, and go on with another --model"
            )),
            CallEvent::Retrying { model, reason, delay_ms } => {
                Self::notice(format!("{model}: {reason}; trying again in {:.1} s", delay_ms as f64 / 1000.0))
            }
            CallEvent::GaveUp { model, reason } => Self::notice(format!("Gave up on {model}: {reason}")),
            CallEvent::Relayed { prompt } => Self::Relayed {
                id: prompt.id,
                role,
                prompt_path: prompt.path.display().to_string(),
                reply_path: prompt.reply_path.display().to_string(),
            },
        })
    }

    pub(crate) fn phase(phase: Phase, text: impl Into<String>) -> Self {
        Self::Phase { phase, text: text.into() }
    }

    pub(crate) fn notice(text: impl Into<String>) -> Self {
        Self::Notice { text: text.into() }
    }
}
