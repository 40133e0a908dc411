//! One request's failure, classified once by what to do next.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// Worth another try, after the wait that the server asked for, if it asked.
    Transient(Option<Duration>),
    /// The server took the request, and then sent nothing for too long.
    Stalled,
    /// Thinking used up the output limit before any text came.
    OnlyThinking,
    /// This model will not answer this prompt.
    Rejected,
    TooLong,
    TimeCap,
    /// This model will answer nothing until the user acts.
    Model,
    /// Nor will any model of its provider.
    Provider,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SendError {
    pub cause: Cause,
    pub reason: String,
    /// The request arrived, and then neither an answer nor a refusal did. Its prompt may be billed.
    pub unanswered: bool,
}

impl SendError {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into(), unanswered: false }
    }

    pub fn transient(reason: impl Into<String>) -> Self {
        Self::new(Cause::Transient(None), reason)
    }

    pub fn rejected(reason: impl Into<String>) -> Self {
        Self::new(Cause::Rejected, reason)
    }
}

/// Another program's words on one line, without the control characters that a terminal would obey.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut room = 500_usize;
    // Whole words only: a key that was cut in two could no longer be found and hidden.
    let fitting = words.take_while(|word| room.checked_sub(word.len() + 1).map(|left| room = left).is_some());
    fitting.collect::<Vec<_>>().join(" ")
}
