//! The form of every tool's result: a line of JSON, then words, then pictures.

use base64::prelude::*;
use rmcp::ErrorData;
use rmcp::handler::server::tool::IntoCallToolResult;
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::outcome::Failure;

/// An agent pays for every token that it is handed.
const MOST_TEXT_BYTES: usize = 12_000;
const MOST_SCREENSHOTS: usize = 3;

#[derive(Clone)]
pub struct ToolResult {
    facts: Value,
    content: Vec<ContentBlock>,
    /// The tool could not do its job. An app that fails its check is not that.
    is_error: bool,
}

impl ToolResult {
    pub fn new(facts: Value) -> Self {
        Self { facts, content: Vec::new(), is_error: false }
    }

    pub fn with_fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts[name] = value.into();
        self
    }

    /// Text that was written for a terminal, cut to size.
    pub fn with_summary(self, styled: &str) -> Self {
        let mut text = anstream::adapter::strip_str(styled).to_string();
        if text.len() > MOST_TEXT_BYTES {
            let more = text.split_off(text.floor_char_boundary(MOST_TEXT_BYTES)).len();
            text += &format!("\n[{more} more bytes are left out. Fix the above, and run it again.]");
        }
        self.with_text(text.trim_end())
    }

    pub fn with_text(mut self, text: &str) -> Self {
        self.content.extend((!text.is_empty()).then(|| ContentBlock::text(text)));
        self
    }

    /// Each image follows its caption.
    pub fn with_image(self, caption: &str, bytes: &[u8]) -> Self {
        let Some(media_type) = vibeproof_engine::image::media_type(bytes) else { return self };
        let mut answer = self.with_text(caption);
        answer.content.push(ContentBlock::image(BASE64_STANDARD.encode(bytes), media_type));
        answer
    }

    pub fn with_screenshots(self, screenshots: impl IntoIterator<Item = (String, impl AsRef<[u8]>)>) -> Self {
        let shown = screenshots.into_iter().take(MOST_SCREENSHOTS);
        shown.fold(self, |answer, (caption, bytes)| answer.with_image(&caption, bytes.as_ref()))
    }
}

impl From<Failure> for ToolResult {
    fn from(failure: Failure) -> Self {
        let cause = match failure.code {
            1 => "app",
            2 => "input",
            _ => "vibeproof",
        };
        Self { is_error: true, ..Self::new(json!({ "error": failure.message, "cause": cause })) }
    }
}

impl IntoCallToolResult for ToolResult {
    // Some hosts show structured content in place of the rest, which would hide the words and the pictures.
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        let content = [ContentBlock::text(self.facts.to_string())].into_iter().chain(self.content).collect();
        Ok(if self.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}

impl IntoCallToolResult for Failure {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        ToolResult::from(self).into_call_tool_result()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_loses_its_colours_and_says_what_is_cut() {
        let answer =
            ToolResult::new(json!({})).with_summary(&format!("\x1b[1mé\x1b[0m!{}", "é".repeat(MOST_TEXT_BYTES)));
        let text = &answer.content[0].as_text().unwrap().text;
        assert!(text.starts_with("é!é") && text.contains("[12004 more bytes") && text.len() < MOST_TEXT_BYTES + 100);
    }
}
