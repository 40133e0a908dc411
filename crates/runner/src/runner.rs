//! Running lists of steps, side by side where that is safe.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserError, StepError};

use crate::failed_saves::HeldList;
use crate::login::Login;
use crate::step_list::StepLoop;
use crate::{Environment, EvaluationEvent, OnEvent, Purpose, Reset, SavedClock, StepList, Trace};

/// Our side could not run the steps. It says nothing about the app.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Browser(#[from] BrowserError),
    /// The reset command, the database or the HTTP client could not be used.
    #[error("{0}")]
    Unavailable(String),
}

impl RunError {
    pub(crate) fn unreadable_storage(error: StepError) -> Self {
        match error {
            StepError::Browser(error) => error.into(),
            other => BrowserError::Script(format!("its cookies and storage could not be read: {other}")).into(),
        }
    }
}

/// Whether other pages can still be used after this error.
pub fn is_confined_to_step(error: &BrowserError) -> bool {
    matches!(error, BrowserError::Protocol { .. } | BrowserError::Script(_) | BrowserError::Silent(_))
}

#[derive(Clone, Default)]
pub struct RunOptions {
    /// Send screenshots as steps run, and keep one of each list that passes.
    pub live: bool,
    /// Keep a [`crate::StepLog`] of each step. It costs a screenshot a step.
    pub log_steps: bool,
    /// Real time to wait after each step, so that a person can follow.
    pub step_delay: Duration,
    /// Runs before each list. Lists then run one at a time.
    pub reset: Option<Arc<dyn Reset>>,
    /// What `query` steps read: the path of a SQLite file, or a `sqlite:` or `postgres:` URL.
    pub database: Option<String>,
}

pub struct Runner<'a> {
    /// `None` in API mode.
    pub(crate) browser: Option<&'a Browser>,
    pub(crate) login: Login<'a>,
    pub(crate) options: RunOptions,
    pub(crate) on_event: OnEvent<'a>,
    /// Made on first use, since reading the system's certificates takes longer than a scenario does.
    pub(crate) client: tokio::sync::OnceCell<reqwest::Client>,
    /// Lists share data on a server, so they run one at a time.
    shares_data: AtomicBool,
    uses_server: AtomicBool,
    /// Held by the one list that is being shown live.
    pub(crate) live_view: tokio::sync::Mutex<()>,
    /// Those that wrote, for [`Self::fail_saves`].
    pub(crate) held_lists: tokio::sync::Mutex<Vec<HeldList>>,
    pub(crate) coverage_script: Option<Arc<str>>,
    /// Of the latest run of Setup, each scenario and each check, by id.
    pub(crate) coverage: tokio::sync::Mutex<HashMap<String, Vec<String>>>,
}

impl<'a> Runner<'a> {
    pub fn new(
        browser: Option<&'a Browser>,
        environment: &'a dyn Environment,
        options: RunOptions,
        on_event: OnEvent<'a>,
    ) -> Self {
        Self {
            browser,
            login: Login::anonymous(environment),
            on_event,
            client: tokio::sync::OnceCell::new(),
            shares_data: AtomicBool::new(options.reset.is_some() || browser.is_none()),
            uses_server: AtomicBool::new(browser.is_none()),
            live_view: tokio::sync::Mutex::new(()),
            held_lists: tokio::sync::Mutex::default(),
            coverage_script: None,
            coverage: tokio::sync::Mutex::default(),
            options,
        }
    }

    /// The app, logged in once [`Self::log_in`] has held.
    pub fn app(&self) -> &AppUnderTest {
        &self.login.app
    }

    /// The source of instances, which start from what Setup left.
    pub fn environment(&self) -> &dyn Environment {
        &self.login
    }

    pub fn announce(&self, text: impl Into<String>) {
        (self.on_event)(EvaluationEvent::Stage { text: text.into() });
    }

    /// Runs Setup. If it passes, every later list starts from what it left.
    pub async fn log_in(&mut self, list: &StepList) -> Result<Trace, RunError> {
        let mut login = None;
        let trace = self.run_keeping_login(list, false, &mut login).await?.unwrap_or_default();
        if let Some(login) = login {
            self.login = login;
        }
        Ok(trace)
    }

    pub async fn reset(&self) -> Result<(), RunError> {
        match &self.options.reset {
            Some(reset) => reset.reset().await.map_err(RunError::Unavailable),
            None => Ok(()),
        }
    }

    /// Gives what running the lists one after another would give.
    ///
    /// They start side by side with their writes held back. From the first one that tries to write, they start again
    /// and take turns, so no list sees the half-done work of another.
    pub async fn run_all(&self, lists: &[StepList]) -> Result<Vec<Trace>, RunError> {
        let mut traces = Vec::new();
        if !self.shares_data.load(Ordering::Relaxed) {
            let mut dry_runs: FuturesOrdered<_> =
                lists.iter().map(|list| self.run(list, self.may_write(list))).collect();
            while let Some(Some(trace)) = dry_runs.next().await.transpose()? {
                self.report_progress(&lists[traces.len()], &trace);
                traces.push(trace);
            }
        }
        for list in &lists[traces.len()..] {
            self.shares_data.store(true, Ordering::Relaxed);
            self.reset().await?;
            let trace = self.run(list, false).await?.unwrap_or_default();
            self.report_progress(list, &trace);
            traces.push(trace);
        }
        Ok(traces)
    }

    /// Gives every later page this init script, which reports what the steps use.
    pub fn record_coverage(&mut self, script: Arc<str>) {
        self.coverage_script = Some(script);
    }

    /// What that script reported while the lists with these ids last ran.
    pub async fn coverage(&self, ids: &[String]) -> Vec<String> {
        let by_id = self.coverage.lock().await;
        ids.iter().filter_map(|id| by_id.get(id)).flatten().cloned().collect()
    }

    /// Whether a second run of a check starts from the same data as the first.
    pub fn can_repeat(&self) -> bool {
        self.options.reset.is_some() || !self.login.app.policy.changes_shared_data(Author::Tool)
    }

    /// Whether any session so far has called a server. Until then, all of the app's data may be in the browser.
    pub fn uses_server(&self) -> bool {
        self.uses_server.load(Ordering::Relaxed)
    }

    pub(crate) fn note_server_use(&self) {
        self.uses_server.store(true, Ordering::Relaxed);
    }

    /// A real server's data follows the real clock, and no old date may be written to it.
    pub(crate) fn saved_clock<'j>(&self, list: &'j StepList, dry_run: bool) -> Option<&'j SavedClock> {
        let is_read_only = dry_run || !self.may_write(list);
        list.clock.as_ref().filter(|_| self.app().policy.fresh_data || (is_read_only && !self.uses_server()))
    }

    fn may_write(&self, list: &StepList) -> bool {
        self.login.app.policy.changes_shared_data(list.purpose.author())
    }

    fn report_progress(&self, list: &StepList, trace: &Trace) {
        if matches!(list.purpose, Purpose::Scenario(_) | Purpose::Check) {
            (self.on_event)(EvaluationEvent::Checked {
                id: list.id.clone(),
                title: list.title.clone(),
                held: trace.stops.is_empty(),
            });
        }
    }

    /// `None` if this is a dry run, in which writes are blocked, and the list needs to write.
    async fn run(&self, list: &StepList, dry_run: bool) -> Result<Option<Trace>, RunError> {
        self.run_keeping_login(list, dry_run, &mut None).await
    }

    async fn run_keeping_login(
        &self,
        list: &StepList,
        dry_run: bool,
        login: &mut Option<Login<'a>>,
    ) -> Result<Option<Trace>, RunError> {
        let mut restarts = 0..2;
        loop {
            let (mut has_acted, clock) = (false, self.saved_clock(list, dry_run));
            match StepLoop::run(self, list, dry_run, &mut has_acted, login).await {
                // A browser that dies may not have told of its last request, so any action counts as a write.
                Err(RunError::Browser(error @ BrowserError::Gone)) if has_acted && !dry_run && self.may_write(list) => {
                    return Err(RunError::Unavailable(format!(
                        "{error}. \"{}\" may already have sent a write, so it was not run again",
                        list.title
                    )));
                }
                Err(RunError::Browser(BrowserError::Gone)) if restarts.next().is_some() => {
                    if self.shares_data.load(Ordering::Relaxed) && !matches!(list.purpose, Purpose::Setup(_)) {
                        self.reset().await?;
                    }
                }
                Err(RunError::Browser(BrowserError::Redirected { .. })) if dry_run => return Ok(None),
                // The app turned out to have a server, so the list runs again under the real clock.
                Ok(Some(_)) if clock != self.saved_clock(list, dry_run) => {}
                outcome => return outcome,
            }
        }
    }
}
