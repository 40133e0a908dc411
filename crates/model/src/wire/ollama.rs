//! Ollama's own chat API, the only one of its routes on which the context size can be set.

use serde_json::{Value, json};
use url::Url;

use super::{Flow, base64, count, stopped, text};
use crate::failure::SendError;
use crate::prompt::joined;
use crate::provider::Server;
use crate::request::{Attempt, Received, Stop};
use crate::{Part, Usage};

pub fn write(server: &Server, request: &Attempt) -> (Url, Value) {
    let prompt = &request.prompt;
    let images = prompt.user.iter().filter_map(|part| match part {
        Part::Image { bytes, .. } => Some(base64(bytes)),
        Part::Text { .. } => None,
    });
    let system = (!prompt.system.is_empty()).then(|| json!({ "role": "system", "content": joined(&prompt.system) }));
    let user = json!({ "role": "user", "content": joined(&prompt.user), "images": images.collect::<Value>() });
    let mut body = json!({
        "model": request.model.id,
        "stream": true,
        "messages": system.into_iter().chain([user]).collect::<Value>(),
        // Left to itself, Ollama drops the start of a prompt that does not fit.
        "truncate": false,
        "shift": false,
        "options": { "num_predict": request.max_output_tokens },
    });
    if let Some(context) = request.model.entry.context_tokens {
        body["options"]["num_ctx"] = context.into();
    }
    if let Some(temperature) = request.temperature {
        body["options"]["temperature"] = temperature.into();
    }
    if let Some(effort) = &request.effort {
        body["think"] = if effort == "none" { false.into() } else { effort.as_str().into() };
    }
    (server.url("/api/chat"), body)
}

pub fn read(event: &Value, received: &mut Received) -> Result<Flow, SendError> {
    received.count_thinking(text(&event["message"]["thinking"]));
    received.push(text(&event["message"]["content"]))?;
    if event["done"] != true {
        return Ok(Flow::More);
    }
    let output = count(&event["eval_count"]);
    received.usage = event["prompt_eval_count"].as_u64().map(|input| Usage { input, output, ..Usage::default() });
    received.stop = match text(&event["done_reason"]) {
        "" => None,
        "stop" => Some(Stop::Complete),
        "length" => Some(Stop::OutputLimit),
        other => return Err(stopped(other)),
    };
    Ok(Flow::End)
}
