//! What the scripted vendor says, in each protocol's documented form.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{Protocol, Usage};

#[derive(Clone, Debug)]
pub struct Answer {
    content: Content,
    usage: Usage,
    pub(super) ending: StreamEnd,
    pub(super) headers: Vec<(String, String)>,
    pub(super) chunk_bytes: usize,
    pub(super) gate: Option<Arc<Semaphore>>,
    pub(super) pace: Pace,
}

/// Slows the end of an answer down.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    /// How many chunks, counted from the last, each wait for `pause` first.
    pub chunks: usize,
    pub pause: Duration,
    /// Gets the time at which the last chunk leaves.
    pub ended: Arc<OnceLock<SystemTime>>,
}

#[derive(Clone, Debug)]
enum Content {
    Text(String),
    Raw { status: u16, content_type: &'static str, body: String },
    Overloaded,
    SpendLimit,
    BadKey,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StreamEnd {
    Complete,
    OutputLimit,
    Refused,
    Error,
    Cut,
    Stalled,
}

impl Answer {
    /// What a reply reports unless [`Self::using`] says otherwise.
    pub const USAGE: Usage = Usage { input: 100, output: 300, cache_read: 800, cache_write: 0 };

    fn new(content: Content) -> Self {
        Self {
            content,
            usage: Self::USAGE,
            ending: StreamEnd::Complete,
            headers: Vec::new(),
            chunk_bytes: 1 << 16,
            gate: None,
            pace: Pace::default(),
        }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Content::Text(text.into()))
    }

    pub fn status(status: u16, body: Value) -> Self {
        Self::raw(status, "application/json", body.to_string())
    }

    pub fn raw(status: u16, content_type: &'static str, body: impl Into<String>) -> Self {
        Self::new(Content::Raw { status, content_type, body: body.into() })
    }

    /// Asks for a retry after a millisecond.
    pub fn overloaded() -> Self {
        Self::new(Content::Overloaded).header("retry-after-ms", "1")
    }

    pub fn spend_limit() -> Self {
        Self::new(Content::SpendLimit)
    }

    /// Its message repeats the key, as some servers' do.
    pub fn bad_key() -> Self {
        Self::new(Content::BadKey)
    }

    /// The text ends at the output limit.
    pub fn truncated(self) -> Self {
        Self { ending: StreamEnd::OutputLimit, ..self }
    }

    /// The text is followed by a refusal.
    pub fn refused(self) -> Self {
        Self { ending: StreamEnd::Refused, ..self }
    }

    /// The text is followed by an error event.
    pub fn then_error(self) -> Self {
        Self { ending: StreamEnd::Error, ..self }
    }

    /// The stream closes after the text, with no stop reason.
    pub fn cut(self) -> Self {
        Self { ending: StreamEnd::Cut, ..self }
    }

    /// The stream stays open and silent after the text.
    pub fn stalled(self) -> Self {
        Self { ending: StreamEnd::Stalled, ..self }
    }

    pub fn split_every(self, chunk_bytes: usize) -> Self {
        Self { chunk_bytes, ..self }
    }

    pub fn paced(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    /// Nothing is sent until the answer has taken a permit from `gate`.
    pub fn held_by(self, gate: Arc<Semaphore>) -> Self {
        Self { gate: Some(gate), ..self }
    }

    pub fn using(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// The status, the content type and the body.
    pub(super) fn render(&self, protocol: Protocol) -> (u16, &'static str, String) {
        let text = match &self.content {
            Content::Text(text) => text,
            Content::Raw { status, content_type, body } => return (*status, content_type, body.clone()),
            fault => {
                let (status, body) = error(fault, protocol);
                return (status, "application/json", body.to_string());
            }
        };
        let characters: Vec<char> = text.chars().collect();
        let pieces = characters.chunks(17).map(String::from_iter);
        let reason = |reasons: [&'static str; 3]| match self.ending {
            StreamEnd::Complete => Some(reasons[0]),
            StreamEnd::OutputLimit => Some(reasons[1]),
            StreamEnd::Refused => Some(reasons[2]),
            StreamEnd::Error | StreamEnd::Cut | StreamEnd::Stalled => None,
        };
        let mut events = match protocol {
            Protocol::Anthropic => anthropic(pieces, self.usage, reason(["end_turn", "max_tokens", "refusal"])),
            Protocol::Gemini => gemini(pieces, self.usage, reason(["STOP", "MAX_TOKENS", "SAFETY"])),
            Protocol::OpenAi => openai(pieces, self.usage, reason(["stop", "length", "content_filter"])),
            Protocol::Ollama => ollama(pieces, self.usage, reason(["stop", "length", "unload"])),
        };
        events.extend((self.ending == StreamEnd::Error).then(|| error(&Content::Overloaded, protocol).1));
        let frame = |event: &Value| match (protocol, event) {
            (Protocol::Ollama, _) => format!("{event}\n"),
            (Protocol::Anthropic, _) => {
                format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
            }
            (Protocol::Gemini, _) => format!("data: {event}\r\n\r\n"),
            (Protocol::OpenAi, Value::String(end)) => format!("data: {end}\n\n"),
            (Protocol::OpenAi, _) => format!(": keep-alive\n\ndata: {event}\n\n"),
        };
        let content_type = if protocol == Protocol::Ollama { "application/x-ndjson" } else { "text/event-stream" };
        (200, content_type, events.iter().map(frame).collect())
    }
}

fn error(fault: &Content, protocol: Protocol) -> (u16, Value) {
    let (status, mut error) = match (protocol, fault) {
        (Protocol::Anthropic, Content::Overloaded) => (529, json!({ "type": "overloaded_error" })),
        (Protocol::Anthropic, Content::SpendLimit) => {
            (429, json!({ "type": "rate_limit_error", "details": { "error_code": "enforced_spend_limit_reached" } }))
        }
        (Protocol::Anthropic, _) => (401, json!({ "type": "authentication_error" })),
        (Protocol::Gemini, Content::Overloaded) => (503, json!({ "code": 503, "status": "UNAVAILABLE" })),
        (Protocol::Gemini, Content::SpendLimit) => (402, json!({ "code": 402 })),
        (Protocol::Gemini, _) => {
            (400, json!({ "code": 400, "status": "INVALID_ARGUMENT", "details": [{ "reason": "API_KEY_INVALID" }] }))
        }
        (_, Content::Overloaded) => (503, json!({ "type": "server_error", "code": "server_is_overloaded" })),
        (_, Content::SpendLimit) => (429, json!({ "type": "insufficient_quota", "code": "credit_balance_exhausted" })),
        (_, _) => (401, json!({ "type": "invalid_request_error", "code": "invalid_api_key" })),
    };
    error["message"] = match fault {
        Content::BadKey => format!("Incorrect key: {}", super::KEY).into(),
        _ => "Scripted.".into(),
    };
    (status, json!({ "type": "error", "error": if protocol == Protocol::Ollama { &error["message"] } else { &error } }))
}

fn anthropic(pieces: impl Iterator<Item = String>, usage: Usage, reason: Option<&str>) -> Vec<Value> {
    let at_start = json!({
        "input_tokens": usage.input,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "output_tokens": 1,
    });
    let mut events = vec![
        json!({ "type": "ping" }),
        json!({ "type": "message_start", "message": { "role": "assistant", "content": [], "usage": at_start } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "thinking", "thinking": "" } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "thinking_delta", "thinking": "Hm." } }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "content_block_start", "index": 1, "content_block": { "type": "text", "text": "" } }),
    ];
    let delta =
        |text| json!({ "type": "content_block_delta", "index": 1, "delta": { "type": "text_delta", "text": text } });
    events.extend(pieces.map(delta));
    if let Some(reason) = reason {
        let at_end = json!({ "input_tokens": null, "output_tokens": usage.output });
        events.push(json!({ "type": "content_block_stop", "index": 1 }));
        events.push(json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": at_end }));
        events.push(json!({ "type": "message_stop" }));
    }
    events
}

fn gemini(pieces: impl Iterator<Item = String>, usage: Usage, reason: Option<&str>) -> Vec<Value> {
    let parts =
        [json!({ "text": "Hm.", "thought": true })].into_iter().chain(pieces.map(|text| json!({ "text": text })));
    let events = parts.map(|part| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] }));
    let figures = json!({
        "promptTokenCount": usage.prompt(),
        "cachedContentTokenCount": usage.cache_read,
        "thoughtsTokenCount": usage.output / 3,
        "candidatesTokenCount": usage.output - usage.output / 3,
    });
    events
        .chain(reason.map(|reason| json!({ "candidates": [{ "finishReason": reason }], "usageMetadata": figures })))
        .collect()
}

fn openai(pieces: impl Iterator<Item = String>, usage: Usage, reason: Option<&str>) -> Vec<Value> {
    let first = json!({ "role": "assistant", "content": null, "reasoning_content": "Hm." });
    let deltas = [first].into_iter().chain(pieces.map(|text| json!({ "content": text })));
    let mut events: Vec<_> =
        deltas.map(|delta| json!({ "choices": [{ "delta": delta, "finish_reason": null }] })).collect();
    if let Some(reason) = reason {
        let details = json!({ "cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write });
        let figures = json!({ "prompt_tokens": usage.prompt(), "completion_tokens": usage.output, "prompt_tokens_details": details });
        events.push(json!({ "choices": [{ "delta": {}, "finish_reason": reason }], "usage": null }));
        events.extend([json!({ "choices": [], "usage": figures }), json!("[DONE]")]);
    }
    events
}

fn ollama(pieces: impl Iterator<Item = String>, usage: Usage, reason: Option<&str>) -> Vec<Value> {
    let events = pieces.map(|text| json!({ "message": { "role": "assistant", "content": text }, "done": false }));
    let last = |reason| json!({ "done": true, "done_reason": reason, "prompt_eval_count": usage.prompt(), "eval_count": usage.output });
    events.chain(reason.map(last)).collect()
}
