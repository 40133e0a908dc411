//! Waiting for a job, with progress: the end of every long tool, and the tools `poll` and `stop`.

use std::time::Duration;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::jobs::Job;
use super::tool_result::ToolResult;
use super::{Server, Side};
use crate::outcome::Failure;

/// Under the minute after which many hosts give a call up.
const USUAL_WAIT_SECONDS: u32 = 45;
const LONGEST_WAIT_SECONDS: u32 = 3600;
/// Progress is repeated this often, for hosts that take silence for a hang.
const HEARTBEAT: Duration = Duration::from_secs(10);

pub type Call = RequestContext<RoleServer>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Poll {
    job: String,
    /// How long to wait before answering `running`. Default 45.
    wait_seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stop {
    job: String,
}

pub fn deadline(wait_seconds: Option<u32>) -> tokio::time::Sleep {
    tokio::time::sleep(Duration::from_secs(wait_seconds.unwrap_or(USUAL_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS).into()))
}

#[tool_router(router = waiting, vis = "pub(super)")]
impl Server {
    /// Wait for a job that is `running`, and get its result. A create or edit that outlived its server is taken up again.
    #[tool]
    async fn poll(&self, Parameters(poll): Parameters<Poll>, call: Call) -> Result<ToolResult, Failure> {
        self.wait(&self.job(&poll.job).await?, poll.wait_seconds, &call).await
    }

    /// Stop a job. A create or edit keeps its best version, and asking again goes on without paying twice.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true))]
    async fn stop(&self, Parameters(stop): Parameters<Stop>, call: Call) -> Result<ToolResult, Failure> {
        let job = self.job(&stop.job).await?;
        job.stop_and_wait().await;
        self.wait(&job, Some(0), &call).await
    }
}

impl Server {
    async fn job(&self, id: &str) -> Result<Job, Failure> {
        if let Some(job) = self.jobs.find(|job| job.id == id) {
            return Ok(job);
        }
        let engine = self.context.engine().await?;
        match engine.runs().get(id).await {
            Ok(run) if self.only != Some(Side::Evaluator) => Ok(self.follow(engine.clone(), run.id, None)),
            Err(error) if !error.is_usage() => Err(error.into()),
            _ => Err(Failure::usage(format!("there is no job {id:?}; if it is an old one, call its tool again"))),
        }
    }

    /// For the call that began `job`. A host that cancels it never learns the job's id, so the job is stopped.
    pub(super) async fn wait_for_new(
        &self,
        job: Job,
        wait_seconds: Option<u32>,
        call: &Call,
    ) -> Result<ToolResult, Failure> {
        let answer = self.wait(&job, wait_seconds, call).await;
        if call.ct.is_cancelled() {
            job.stop.cancel();
        }
        answer
    }

    /// Answers when the job is done or needs a reply, or the time is up.
    pub(super) async fn wait(&self, job: &Job, wait_seconds: Option<u32>, call: &Call) -> Result<ToolResult, Failure> {
        let (mut states, mut deadline) = (job.state.subscribe(), std::pin::pin!(deadline(wait_seconds)));
        for turn in 1_u32.. {
            let (doing, prompts, result) = {
                let state = states.borrow_and_update();
                (state.doing.clone(), state.prompts.clone(), state.result.clone())
            };
            if let Some(result) = result {
                return Ok(result.with_fact("state", "done").with_fact("job", &*job.id));
            }
            if let Some(waiting) = self.still_waiting(&prompts)? {
                return Ok(ToolResult::new(json!({ "state": "needs_reply", "job": job.id, "prompts": waiting })));
            }
            if let Some(token) = call.meta.get_progress_token().filter(|_| !doing.is_empty()) {
                let _ = call
                    .peer
                    .notify_progress(ProgressNotificationParam::new(token, turn.into()).with_message(doing))
                    .await;
            }
            tokio::select! {
                () = &mut deadline => break,
                () = call.ct.cancelled() => break,
                _ = tokio::time::timeout(HEARTBEAT, states.changed()) => {}
            }
        }
        let doing = job.state.borrow().doing.clone();
        Ok(ToolResult::new(json!({ "state": "running", "job": job.id, "doing": doing, "next": "poll" })))
    }

    /// Those of these prompts that await a reply. Their text is never here: each side fetches its own.
    fn still_waiting(&self, ids: &[String]) -> Result<Option<Vec<Value>>, Failure> {
        if ids.is_empty() {
            return Ok(None);
        }
        let pending =
            self.relay.pending().map_err(Failure::ours)?.into_iter().filter(|prompt| ids.contains(&prompt.id));
        let describe = |prompt: vibeproof_model::PendingPrompt| {
            let next = match Side::of(prompt.role) {
                Side::Generator => "generator_prompt, then reply",
                Side::Evaluator => "evaluator_prompt, then reply, from an agent that has not seen the code; then poll",
            };
            json!({ "id": prompt.id, "role": prompt.role, "next": next })
        };
        Ok(Some(pending.map(describe).collect::<Vec<_>>()).filter(|waiting| !waiting.is_empty()))
    }
}
