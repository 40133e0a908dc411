//! OpenAI's chat completions, which OpenRouter, llama.cpp and LM Studio also speak.

use serde_json::{Value, json};
use url::Url;

use super::{Flow, anthropic, base64, count, stopped, text};
use crate::failure::SendError;
use crate::prompt::joined;
use crate::provider::Server;
use crate::request::{Attempt, Received, Stop};
use crate::{Part, Usage};

pub fn write(server: &Server, request: &Attempt) -> (Url, Value) {
    let sides = [("system", &request.prompt.system), ("user", &request.prompt.user)];
    let sides = sides.into_iter().filter(|(_, parts)| !parts.is_empty());
    let has_breakpoints = request.model.entry.cache_breakpoints == Some(true);
    let mut body = json!({
        "model": request.model.id,
        "stream": true,
        "stream_options": { "include_usage": true },
        "messages": sides.map(|(role, parts)| json!({ "role": role, "content": content(parts, has_breakpoints) })).collect::<Value>(),
    });
    body[request.model.entry.output_limit_field.as_deref().unwrap_or("max_tokens")] = request.max_output_tokens.into();
    if has_breakpoints {
        // The implicit one stands at the prompt's end, which is paid for as a write and never read again.
        body["prompt_cache_options"] = json!({ "mode": "explicit" });
    }
    if let Some(effort) = &request.effort {
        body["reasoning_effort"] = effort.as_str().into();
    }
    if let Some(temperature) = request.temperature {
        body["temperature"] = temperature.into();
    }
    (server.url("/chat/completions"), body)
}

/// A plain string where one will do, since every server takes that.
fn content(parts: &[Part], has_breakpoints: bool) -> Value {
    if parts.iter().all(|part| matches!(part, Part::Text { cache_mark: false, .. })) {
        return joined(parts).into();
    }
    let block = |part: &Part| match part {
        Part::Text { text, cache_mark: true } if has_breakpoints => {
            json!({ "type": "text", "text": text, "prompt_cache_breakpoint": { "mode": "explicit" } })
        }
        Part::Text { .. } => anthropic::block(part),
        Part::Image { media_type, bytes } => {
            json!({ "type": "image_url", "image_url": { "url": format!("data:{media_type};base64,{}", base64(bytes)) } })
        }
    };
    parts.iter().map(block).collect()
}

pub fn read(event: &Value, received: &mut Received) -> Result<Flow, SendError> {
    let figures = &event["usage"];
    if let Some(prompt) = figures["prompt_tokens"].as_u64() {
        let cache_read = count(&figures["prompt_tokens_details"]["cached_tokens"]);
        let cache_write = count(&figures["prompt_tokens_details"]["cache_write_tokens"]);
        let input = prompt.saturating_sub(cache_read).saturating_sub(cache_write);
        received.usage = Some(Usage { input, output: count(&figures["completion_tokens"]), cache_read, cache_write });
    }
    let choice = &event["choices"][0];
    let message = choice.get("delta").unwrap_or(&choice["message"]);
    if !text(&message["refusal"]).is_empty() {
        received.failure = Some(stopped("refusal"));
    }
    received.count_thinking(text(message.get("reasoning_content").unwrap_or(&message["reasoning"])));
    received.push(text(&message["content"]))?;
    match text(&choice["finish_reason"]) {
        "" => {}
        "stop" | "eos" => received.stop = Some(Stop::Complete),
        "length" => received.stop = Some(Stop::OutputLimit),
        "error" => received.failure = Some(SendError::transient("the server failed while the model was answering")),
        other => received.failure = Some(stopped(other)),
    }
    Ok(Flow::More)
}

/// Some servers leave a model's thinking at the start of its reply, and some templates omit the opening tag.
pub fn without_thinking(reply: &str) -> &str {
    let opened = reply.trim_start().starts_with("<think>");
    match reply.split_once("</think>") {
        Some((before, after)) if opened || (before.ends_with('\n') && !before.contains("```")) => {
            after.trim_start_matches(['\r', '\n'])
        }
        None if opened => "",
        _ => reply,
    }
}

#[cfg(test)]
mod tests {
    use super::without_thinking;

    #[test]
    fn only_leading_thinking_is_removed() {
        assert_eq!(without_thinking("<think>\n```a```</think>\n\nHello"), "Hello");
        assert_eq!(without_thinking("Let me see.\n</think>\nHello"), "Hello");
        assert_eq!(without_thinking("<think>and so on"), "");
        let code = "```tsx App.tsx\n<think>\n</think>\n```";
        assert_eq!(without_thinking(code), code);
    }
}
