//! Work that may outlast the tool call that began it.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use vibeproof_engine::Event;
use vibeproof_host::{Preview, Site};

use super::tool_result::ToolResult;
use crate::outcome::Failure;
use crate::watch::ProgressPrinter;

const MOST_RUNNING: usize = 16;
const MOST_KEPT: usize = 48;
const TIME_TO_STOP: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct State {
    /// What the job is doing, in a line.
    pub doing: String,
    /// The ids of the prompts that it has handed to the relay.
    pub prompts: Vec<String>,
    pub result: Option<ToolResult>,
    /// Serves the job's app for as long as the job is kept.
    preview: Option<Preview>,
}

#[derive(Clone)]
pub struct Job {
    pub id: String,
    pub state: watch::Sender<State>,
    pub stop: CancellationToken,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.state.borrow().result.is_none()
    }

    pub fn say(&self, text: &str) {
        let line = anstream::adapter::strip_str(text.lines().next().unwrap_or_default()).to_string();
        self.state.send_modify(|state| state.doing = line);
    }

    pub fn observe(&self, event: &Event) {
        match event {
            Event::Relayed { id, .. } => self.state.send_modify(|state| state.prompts.push(id.clone())),
            Event::Calling { role, model, .. } => self.say(&format!("Waiting for {model} to {role}")),
            Event::Checked { title, .. } => self.say(&format!("Checked: {title}")),
            Event::Planned { .. } | Event::Spent { .. } => {}
            event => ProgressPrinter::plain().line(event).iter().for_each(|line| self.say(line)),
        }
    }

    /// The address at which `site` is now served.
    pub async fn serve(&self, site: Arc<Site>) -> Result<String, Failure> {
        let preview = Preview::start(site).await.map_err(Failure::ours)?;
        let url = preview.url.clone();
        self.state.send_modify(|state| state.preview = Some(preview));
        Ok(url)
    }

    pub async fn stop_and_wait(&self) {
        self.stop.cancel();
        let _ =
            tokio::time::timeout(TIME_TO_STOP, self.state.subscribe().wait_for(|state| state.result.is_some())).await;
    }
}

/// Oldest first.
#[derive(Default)]
pub struct Jobs(Mutex<VecDeque<Job>>);

impl Jobs {
    fn all(&self) -> MutexGuard<'_, VecDeque<Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find(&self, is_wanted: impl Fn(&Job) -> bool) -> Option<Job> {
        self.all().iter().rev().find(|job| is_wanted(job)).cloned()
    }

    pub fn refuse_if_full(&self) -> Result<(), Failure> {
        if self.all().iter().filter(|job| job.is_running()).count() >= MOST_RUNNING {
            return Err(Failure::ours(format!("{MOST_RUNNING} jobs are running; poll or stop one of them first")));
        }
        Ok(())
    }

    /// Joins the job of this id if it is running. `work` must end soon after the job's `stop` is cancelled.
    pub fn start<F>(&self, id: String, work: impl FnOnce(Job) -> F) -> Job
    where
        F: Future<Output = Result<ToolResult, Failure>> + Send + 'static,
    {
        let mut all = self.all();
        if let Some(running) = all.iter().find(|job| job.id == id && job.is_running()) {
            return running.clone();
        }
        let job = Job { id, state: watch::Sender::default(), stop: CancellationToken::new() };
        let (working, state) = (AssertUnwindSafe(Box::pin(work(job.clone()))).catch_unwind(), job.state.clone());
        tokio::spawn(async move {
            let result =
                working.await.unwrap_or_else(|_| Err(Failure::ours("Vibeproof has a bug; its stderr has the details")));
            state.send_modify(|state| state.result = Some(result.unwrap_or_else(ToolResult::from)));
        });
        if let Some(oldest) = all.iter().position(|job| !job.is_running()).filter(|_| all.len() >= MOST_KEPT) {
            all.remove(oldest);
        }
        all.push_back(job.clone());
        job
    }

    /// For work that is stopped by being dropped.
    pub fn start_droppable<F>(&self, tool: &str, work: impl FnOnce(Job) -> F) -> Result<Job, Failure>
    where
        F: Future<Output = Result<ToolResult, Failure>> + Send + 'static,
    {
        self.refuse_if_full()?;
        Ok(self.start(format!("{tool}-{:08x}", fastrand::u32(..)), |job| {
            let working = job.stop.clone().run_until_cancelled_owned(Box::pin(work(job)));
            working
                .map(|result| result.unwrap_or_else(|| Ok(ToolResult::new(serde_json::json!({ "ending": "stopped" })))))
        }))
    }

    pub async fn stop_all(&self) {
        let all = self.all().clone();
        futures::future::join_all(all.iter().map(Job::stop_and_wait)).await;
    }
}
