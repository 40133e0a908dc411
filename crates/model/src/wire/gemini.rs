//! Gemini's `streamGenerateContent`.

use bytes::Bytes;
use serde_json::{Value, json};
use url::Url;

use super::{Flow, base64, count, items, stopped, text};
use crate::failure::SendError;
use crate::provider::Server;
use crate::request::{Attempt, Received, Stop};
use crate::{Part, Usage};

pub fn model_url(server: &Server, id: &str, action: &str) -> Url {
    let mut url = server.url("/v1beta/models");
    if let Ok(mut path) = url.path_segments_mut() {
        path.push(&format!("{}{action}", id.trim_start_matches("models/")));
    }
    url
}

pub fn write(server: &Server, request: &Attempt) -> (Url, Value) {
    let parts = |parts: &[Part]| parts.iter().map(part).collect::<Value>();
    let mut config = json!({ "maxOutputTokens": request.max_output_tokens });
    if let Some(effort) = &request.effort {
        config["thinkingConfig"] = json!({ "thinkingLevel": effort.to_uppercase() });
    }
    if let Some(temperature) = request.temperature {
        config["temperature"] = temperature.into();
    }
    let mut body = json!({ "generationConfig": config });
    if !request.prompt.system.is_empty() {
        body["systemInstruction"] = json!({ "parts": parts(&request.prompt.system) });
    }
    body["contents"] = json!([{ "role": "user", "parts": parts(&request.prompt.user) }]);
    let mut url = model_url(server, &request.model.id, ":streamGenerateContent");
    url.query_pairs_mut().append_pair("alt", "sse");
    (url, body)
}

/// An error in mid-stream comes as JSON between the events, which an event parser would skip.
pub fn bare_json_as_events() -> impl FnMut(Bytes) -> Bytes {
    let mut is_line_start = true;
    move |chunk| {
        let mut marked = Vec::with_capacity(chunk.len());
        for byte in chunk {
            if is_line_start && b"{} ".contains(&byte) {
                marked.extend(b"data:");
            }
            marked.push(byte);
            is_line_start = byte == b'\n';
        }
        marked.into()
    }
}

fn part(part: &Part) -> Value {
    match part {
        Part::Text { text, .. } => json!({ "text": text }),
        Part::Image { media_type, bytes } => json!({ "inlineData": { "mimeType": media_type, "data": base64(bytes) } }),
    }
}

pub fn read(event: &Value, received: &mut Received) -> Result<Flow, SendError> {
    let figures = &event["usageMetadata"];
    if let Some(prompt) = figures["promptTokenCount"].as_u64() {
        let cache_read = count(&figures["cachedContentTokenCount"]);
        let output = count(&figures["candidatesTokenCount"]).saturating_add(count(&figures["thoughtsTokenCount"]));
        received.usage = Some(Usage { input: prompt.saturating_sub(cache_read), output, cache_read, cache_write: 0 });
    }
    if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
        return Err(stopped(reason));
    }
    let candidate = &event["candidates"][0];
    for part in items(&candidate["content"]["parts"]) {
        match part["thought"] == true {
            true => received.count_thinking(text(&part["text"])),
            false => received.push(text(&part["text"]))?,
        }
    }
    received.stop = match text(&candidate["finishReason"]) {
        "" | "FINISH_REASON_UNSPECIFIED" => received.stop,
        "STOP" => Some(Stop::Complete),
        "MAX_TOKENS" | "CONTINUATION" => Some(Stop::OutputLimit),
        other => return Err(stopped(other)),
    };
    Ok(Flow::More)
}
