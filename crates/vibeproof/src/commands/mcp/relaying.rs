//! The relay as tools, so that the host's own agents are the models. Each side fetches only its own prompts.

use std::path::PathBuf;
use std::time::Duration;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{JsonObject, MetaObject};
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use vibeproof_model::{PendingPrompt, RelayError, Role};

use super::tool_result::ToolResult;
use super::waiting::{Call, deadline};
use super::{Server, Side};
use crate::commands::check::read_text;
use crate::outcome::Failure;

/// Other processes hand prompts out too, so only the folder tells.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Codex cuts a result at about 10,000 tokens.
const PART_BYTES: usize = 28_000;
const IF_CUT: &str = "If the text below is cut short, read `file`, or fetch it again with its `id` and each `part`.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fetch {
    /// From a `needs_reply` result. Default: the oldest prompt that waits.
    id: Option<String>,
    /// How long to wait if there is none. Default 0.
    wait_seconds: Option<u32>,
    /// For a host that cuts long results: only this part of the prompt, from 1 to the result's `parts`. Default: all of it.
    part: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reply {
    /// The prompt's id.
    id: String,
    /// The whole reply, in the form that the prompt asks for.
    text: Option<String>,
    /// A file that holds the reply, in place of `text`.
    file: Option<PathBuf>,
    /// How long to wait for the job's next step. Default 45.
    wait_seconds: Option<u32>,
}

/// Claude Code keeps a longer result than 50,000 characters from the model, unless the tool declares this.
fn long_results() -> MetaObject {
    MetaObject(JsonObject::from_iter([("anthropic/maxResultSizeChars".into(), 500_000.into())]))
}

/// Each ends with a whole line where there is one.
fn parts(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while text.len() > PART_BYTES {
        let most = text.floor_char_boundary(PART_BYTES);
        let (part, rest) = text.split_at(text[..most].rfind('\n').map_or(most, |at| at + 1));
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

impl Side {
    pub fn of(role: Role) -> Self {
        if role == Role::Evaluate { Self::Evaluator } else { Self::Generator }
    }
}

impl From<RelayError> for Failure {
    fn from(error: RelayError) -> Self {
        if matches!(error, RelayError::Io(_)) { Self::ours(error) } else { Self::usage(error) }
    }
}

#[tool_router(router = relaying, vis = "pub(super)")]
impl Server {
    /// Fetch a waiting prompt to plan, write or fix an app. It is complete in itself. Answer it with `reply`.
    #[tool(annotations(read_only_hint = true), meta = long_results())]
    async fn generator_prompt(&self, Parameters(fetch): Parameters<Fetch>, call: Call) -> Result<ToolResult, Failure> {
        self.hand_out(Side::Generator, fetch, &call).await
    }

    /// Fetch a waiting prompt to write checks or judge screenshots. Only an agent that has seen neither the app's code nor the generator's prompts may call this. Answer it with `reply`.
    #[tool(annotations(read_only_hint = true), meta = long_results())]
    async fn evaluator_prompt(&self, Parameters(fetch): Parameters<Fetch>, call: Call) -> Result<ToolResult, Failure> {
        self.hand_out(Side::Evaluator, fetch, &call).await
    }

    /// Answer a prompt. For a generator's prompt, the result is the job's next state, as from `poll`.
    #[tool(annotations(destructive_hint = false))]
    async fn reply(&self, Parameters(reply): Parameters<Reply>, call: Call) -> Result<ToolResult, Failure> {
        let text = match (reply.text, reply.file) {
            (Some(text), None) => text,
            (None, Some(file)) => read_text(&file)?,
            _ => return Err(Failure::usage("give either `text` or `file`")),
        };
        let prompt = self.prompt_for(self.only, &reply.id)?;
        self.relay.answer(&prompt.id, &text)?;
        // A job's state can quote the code, which whoever answers for the evaluator must not see.
        let job = self.jobs.find(|job| job.id == prompt.label).filter(|_| Side::of(prompt.role) == Side::Generator);
        match job {
            Some(job) => self.wait(&job, reply.wait_seconds, &call).await,
            None => Ok(ToolResult::new(json!({ "state": "accepted" }))),
        }
    }
}

impl Server {
    fn prompt_for(&self, side: Option<Side>, id: &str) -> Result<PendingPrompt, Failure> {
        let prompt = self.relay.find(id)?;
        if side.is_some_and(|side| side != Side::of(prompt.role)) {
            return Err(Failure::usage(format!(
                "{id} is for the other side: the generator and the evaluator are kept apart"
            )));
        }
        Ok(prompt)
    }

    async fn hand_out(&self, side: Side, fetch: Fetch, call: &Call) -> Result<ToolResult, Failure> {
        let mut deadline = std::pin::pin!(deadline(fetch.wait_seconds.or(Some(0))));
        let prompt = loop {
            if let Some(id) = &fetch.id {
                break self.prompt_for(Some(side), id)?;
            }
            let pending = self.relay.pending().map_err(Failure::ours)?;
            if let Some(oldest) = pending.into_iter().find(|prompt| Side::of(prompt.role) == side) {
                break oldest;
            }
            let given_up = tokio::select! {
                () = &mut deadline => true,
                () = call.ct.cancelled() => true,
                () = tokio::time::sleep(LOOK_EVERY) => false,
            };
            if given_up {
                return Ok(ToolResult::new(json!({ "state": "none_waiting" })));
            }
        };
        let whole = self.relay.read(&prompt.id)?;
        let parts = parts(&whole);
        let facts = json!({ "state": "prompt", "id": prompt.id, "role": prompt.role, "file": prompt.path, "parts": parts.len() });
        let mut answer = match fetch.part {
            None if parts.len() > 1 => ToolResult::new(facts).with_fact("note", IF_CUT).with_text(&whole),
            None => ToolResult::new(facts).with_text(&whole),
            Some(number) => {
                let part = parts.get(number.wrapping_sub(1));
                let part = part.ok_or_else(|| Failure::usage(format!("`part` must be from 1 to {}", parts.len())))?;
                ToolResult::new(facts).with_text(part)
            }
        };
        let has_images = fetch.part.is_none_or(|number| number == parts.len());
        for (index, image) in prompt.images.iter().enumerate().filter(|_| has_images) {
            answer = answer.with_image(&format!("Image {}:", index + 1), &fs_err::read(image).map_err(Failure::ours)?);
        }
        Ok(answer)
    }
}
