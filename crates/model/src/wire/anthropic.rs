//! Anthropic's Messages API.

use serde_json::{Value, json};
use url::Url;

use super::{Flow, base64, items, stopped, text};
use crate::Part;
use crate::failure::SendError;
use crate::provider::Server;
use crate::request::{Attempt, Received, Stop};

pub const VERSION: &str = "2026-10-21";

pub fn write(server: &Server, request: &Attempt) -> (Url, Value) {
    let blocks = |parts: &[Part]| parts.iter().map(block).collect::<Value>();
    let mut body = json!({ "model": request.model.id, "max_tokens": request.max_output_tokens, "stream": true });
    if !request.prompt.system.is_empty() {
        body["system"] = blocks(&request.prompt.system);
    }
    body["messages"] = json!([{ "role": "user", "content": blocks(&request.prompt.user) }]);
    if let Some(effort) = &request.effort {
        body["output_config"] = json!({ "effort": effort });
    }
    if let Some(temperature) = request.temperature {
        body["temperature"] = temperature.into();
    }
    (server.url("/v1/messages"), body)
}

pub fn block(part: &Part) -> Value {
    match part {
        Part::Text { text, cache_mark: false } => json!({ "type": "text", "text": text }),
        Part::Text { text, .. } => json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }),
        Part::Image { media_type, bytes } => {
            json!({ "type": "image", "source": { "type": "base64", "media_type": media_type, "data": base64(bytes) } })
        }
    }
}

pub fn read(event: &Value, received: &mut Received) -> Result<Flow, SendError> {
    match text(&event["type"]) {
        "message_start" => note_usage(&event["message"]["usage"], received),
        "content_block_start" if event["content_block"]["type"] == "text" => {
            received.push(text(&event["content_block"]["text"]))?;
        }
        "content_block_delta" if event["delta"]["type"] == "text_delta" => {
            received.push(text(&event["delta"]["text"]))?
        }
        "content_block_delta" => received.count_thinking(text(&event["delta"]["thinking"])),
        "message_delta" => {
            note_usage(&event["usage"], received);
            note_stop(&event["delta"], received)?;
        }
        "message_stop" => return Ok(Flow::End),
        "message" => {
            for block in items(&event["content"]).iter().filter(|block| block["type"] == "text") {
                received.push(text(&block["text"]))?;
            }
            note_usage(&event["usage"], received);
            note_stop(event, received)?;
        }
        _ => {}
    }
    Ok(Flow::More)
}

/// Later figures are running totals, so they replace earlier ones.
fn note_usage(figures: &Value, received: &mut Received) {
    if figures.is_object() {
        let usage = received.usage.get_or_insert_default();
        for (field, name) in [
            (&mut usage.input, "input_tokens"),
            (&mut usage.output, "output_tokens"),
            (&mut usage.cache_read, "cache_read_input_tokens"),
            (&mut usage.cache_write, "cache_creation_input_tokens"),
        ] {
            *field = figures[name].as_u64().unwrap_or(*field);
        }
    }
}

fn note_stop(message: &Value, received: &mut Received) -> Result<(), SendError> {
    received.stop = match text(&message["stop_reason"]) {
        "" => received.stop,
        "end_turn" | "stop_sequence" | "tool_use" => Some(Stop::Complete),
        "max_tokens" | "model_context_window_exceeded" | "pause_turn" => Some(Stop::OutputLimit),
        other => return Err(stopped(&format!("{other} {}", text(&message["stop_details"]["category"])))),
    };
    Ok(())
}
