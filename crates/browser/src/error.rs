//! What can go wrong, sorted by whose fault it is.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use vibeproof_spec::Frame;

/// Our side could not do the job. None of these says anything about the app's quality.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BrowserError {
    #[error("no browser was found: install chromium-headless-shell, Chromium or Chrome, or set VIBEPROOF_BROWSER")]
    NotFound,
    #[error("the browser {} did not start: {reason}. VIBEPROOF_BROWSER names another one", path.display())]
    Launch { path: PathBuf, reason: String },
    /// The browser or one of its processes died. The next page gets a new one, so the work can be tried again.
    #[error("the browser stopped unexpectedly, perhaps for lack of memory")]
    Gone,
    #[error("the browser gave no answer for {} s; the machine may be overloaded", .0.as_secs())]
    Silent(Duration),
    #[error("the browser refused {method}: {message}")]
    Protocol { method: String, message: String },
    #[error("a script that Vibeproof ran in the page failed: {0}")]
    Script(String),
    #[error("a library that the browser needs is missing: {0}")]
    Library(String),
    /// An instance of the app could not be started or kept running.
    #[error("{0}")]
    Environment(String),
    #[error("{url} is not an http or https address")]
    NotHttp { url: String },
    #[error("{host} is not this machine; pass --allow-remote if the app there is yours to test")]
    RemoteHost { host: String },
    #[error("{url} could not be opened: {reason}. Is the server running at that address?")]
    Unreachable { url: String, reason: String },
    #[error("{url} leads on to {to}, which is another origin; give that address, or log in with Setup steps")]
    Redirected { url: String, to: String },
}

impl BrowserError {
    /// Whether the user asked for something that is refused, as against something failing.
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::NotHttp { .. } | Self::RemoteHost { .. })
    }
}

/// An exception that the app did not catch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    /// Such as `TypeError: x is not a function`.
    pub message: String,
    /// Innermost first, with lines and columns counted from 1.
    pub stack: Vec<Frame>,
}

/// Why an action could not be done to its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetProblem {
    Missing,
    Ambiguous,
    /// Something else would take the click, or the target cannot be scrolled into view.
    Covered,
    /// It is disabled or read-only.
    Disabled,
    /// It is the wrong kind of element for the step, or does not take that value or option.
    Unsuitable,
}

/// Why a step failed. Messages say what was looked for and what was there, and hold no `${env.NAME}` value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StepError {
    /// The app's fault if the user wrote the step. If a model wrote it, it may be the model's.
    #[error("{message}")]
    Target { problem: TargetProblem, message: String },
    /// An expectation did not hold, or an action landed and did not take (a box that stays unticked).
    #[error("{0}")]
    Unmet(String),
    #[error("the page threw {}", .0.message)]
    Crash(Crash),
    /// The page is lost: every later call on it fails the same way.
    #[error("the page hangs: a script kept running and never let go")]
    Hang,
    /// The step cannot be run as written, or its author may not do that. It says nothing about the app.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Browser(#[from] BrowserError),
}
