//! What running steps gives.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use vibeproof_browser::Effect;
use vibeproof_spec::Frame;

use crate::Exchange;

/// The result of one step.
pub struct StepTrace {
    /// `None` if the step passed.
    pub stop: Option<Stop>,
    pub effects: Vec<Effect>,
    /// Of a `request` step that was sent.
    pub exchange: Option<Exchange>,
}

/// What a report shows of one step, without secrets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepLog {
    /// As written. It is `None` for the page load.
    pub step: Option<String>,
    /// `None` if the page looks as it did before the step, or there is none.
    pub screenshot: Option<Screenshot>,
    pub requests: Vec<String>,
    pub console_errors: Vec<String>,
}

impl StepLog {
    pub(crate) fn of(effects: &[Effect]) -> Self {
        let mut log = Self::default();
        for effect in effects {
            match effect {
                Effect::Request { method, url } => log.requests.push(format!("{method} {url}")),
                Effect::HeldWrite { .. } | Effect::FailedRequest { .. } | Effect::Blocked { .. } => {
                    log.requests.push(effect.to_string())
                }
                Effect::ConsoleError { message } => log.console_errors.push(message.clone()),
                _ => {}
            }
        }
        log
    }
}

/// The result of a list.
#[derive(Default)]
pub struct Trace {
    /// Empty if every step held.
    pub stops: Vec<Stop>,
    pub exchanges: Vec<Exchange>,
    /// With [`crate::RunOptions::log_steps`]: the page load, then each step that ran.
    pub step_log: Vec<StepLog>,
    /// For [`crate::Purpose::Snapshot`], what was there at the end.
    pub final_snapshot: String,
    /// The page at the end: for [`crate::Purpose::Screenshot`], and in a live run for steps that held.
    pub screenshot: Option<Screenshot>,
}

#[derive(Clone, Debug)]
pub struct Stop {
    pub cause: Cause,
    pub failure: StepFailure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Target,
    Unmet,
    /// The page crashed or hung, or the app answered with a server error.
    Broke,
    /// The step cannot be run as written.
    Refused,
    /// It takes a write that its author may not send.
    WriteHeld,
    /// Our own script or a browser command failed. It says nothing about the app.
    Internal,
}

impl Stop {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, failure: StepFailure::saying(message) }
    }
}

/// Where a check stopped, and what was there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepFailure {
    /// Counted from 1. It is 0 if the page did not get as far as the first step.
    pub step: usize,
    pub message: String,
    /// Why the model holds that the app is at fault.
    pub diagnosis: Option<String>,
    /// The page at that moment, as text.
    pub snapshot: String,
    /// Of a crash, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<Screenshot>,
}

impl StepFailure {
    pub fn saying(message: impl Into<String>) -> Self {
        let (message, snapshot) = (message.into(), String::new());
        Self { step: 0, message, diagnosis: None, snapshot, stack: Vec::new(), screenshot: None }
    }
}

/// A PNG image. It is base64 in JSON.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Screenshot(pub Bytes);

impl Screenshot {
    pub fn data_url(&self) -> String {
        format!("data:image/png;base64,{}", BASE64_STANDARD.encode(&self.0))
    }
}

impl From<Screenshot> for String {
    fn from(screenshot: Screenshot) -> Self {
        BASE64_STANDARD.encode(screenshot.0)
    }
}

impl TryFrom<String> for Screenshot {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(BASE64_STANDARD.decode(text)?.into()))
    }
}

impl fmt::Debug for Screenshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Screenshot({} bytes)", self.0.len())
    }
}
