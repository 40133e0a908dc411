//! Running lists of steps, side by side where that is safe.

mod database;
mod http;
mod sight;
mod walk;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use vibeproof_browser::{AppUnderTest, Author, Browser, BrowserError};
use vibeproof_spec::Step;

pub(crate) use self::http::Exchange;
pub(crate) use self::sight::{noteworthy, with_groups};
use self::walk::Walk;
use crate::{EvaluateError, EvaluationEvent, EvaluationOptions, OnEvent, Screenshot, StepFailure};

/// A list of steps to run on a fresh page.
pub(crate) struct Job {
    pub id: String,
    pub title: String,
    pub steps: Vec<Step>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The spec's steps, whose end is where every later job starts.
    Setup(Author),
    /// The spec's steps. A planner may have written them.
    Scenario(Author),
    /// A model's steps, to see whether they hold and no more.
    Check,
    /// A model's steps that failed. They go on past an unmet expectation, to show all that is wrong in one go.
    Repeat,
    /// A model's steps with the actions taken out. They are meant to fail, so nobody is shown them.
    Control,
    /// A model's steps, to see where they lead.
    Look,
    /// The steps of a finding, for a screenshot of where they lead.
    Photograph,
}

impl Purpose {
    pub fn author(self) -> Author {
        if let Self::Setup(author) | Self::Scenario(author) = self { author } else { Author::Tool }
    }

    /// Whether a failure of the job is reported.
    fn is_judged(self) -> bool {
        matches!(self, Self::Setup(_) | Self::Scenario(_) | Self::Check | Self::Repeat)
    }
}

#[derive(Default)]
pub(crate) struct Run {
    /// Empty if every step held.
    pub stops: Vec<Stop>,
    pub exchanges: Vec<Exchange>,
    /// For [`Purpose::Look`], what was there at the end.
    pub sight: String,
    /// The page at the end: for [`Purpose::Photograph`], and in a live run for steps that held.
    pub screenshot: Option<Screenshot>,
    login: Option<Login>,
}

#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub cause: Cause,
    pub failure: StepFailure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Target,
    Unmet,
    /// The page crashed or hung, or the app answered with a server error.
    Broke,
    /// The step cannot be run as written.
    Refused,
    /// It takes a write that its author may not send.
    WriteHeld,
}

/// Where every job starts from.
#[derive(Clone)]
struct Login {
    subject: AppUnderTest,
    cookies: http::Cookies,
    /// The saved values that were not text.
    numbers: BTreeMap<String, serde_json::Value>,
}

pub(crate) struct Runner<'a> {
    /// `None` in API mode.
    browser: Option<&'a Browser>,
    login: Login,
    pub options: &'a EvaluationOptions,
    on_event: OnEvent<'a>,
    /// Made on first use, since reading the system's certificates takes longer than a scenario does.
    client: tokio::sync::OnceCell<reqwest::Client>,
    /// Jobs share data on a server, so they run one at a time.
    shares_data: AtomicBool,
    /// Held by the one job that is being shown live.
    camera: tokio::sync::Mutex<()>,
}

impl<'a> Runner<'a> {
    pub fn new(
        browser: Option<&'a Browser>,
        subject: &AppUnderTest,
        options: &'a EvaluationOptions,
        on_event: OnEvent<'a>,
    ) -> Self {
        Self {
            browser,
            login: Login { subject: subject.by(Author::Tool), cookies: BTreeMap::new(), numbers: BTreeMap::new() },
            options,
            on_event,
            client: tokio::sync::OnceCell::new(),
            shares_data: AtomicBool::new(options.reset.is_some() || browser.is_none()),
            camera: tokio::sync::Mutex::new(()),
        }
    }

    /// The app, logged in once [`Self::log_in`] has held.
    pub fn subject(&self) -> &AppUnderTest {
        &self.login.subject
    }

    pub fn announce(&self, text: impl Into<String>) {
        (self.on_event)(EvaluationEvent::Stage { text: text.into() });
    }

    pub async fn log_in(&mut self, job: &Job) -> Result<Run, EvaluateError> {
        let mut run = self.run(job, false).await?.unwrap_or_default();
        if let Some(login) = run.login.take() {
            self.login = login;
        }
        Ok(run)
    }

    pub async fn reset(&self) -> Result<(), EvaluateError> {
        match &self.options.reset {
            Some(reset) => reset.reset().await.map_err(EvaluateError::Unavailable),
            None => Ok(()),
        }
    }

    /// Gives what running the jobs one after another would give.
    ///
    /// They start side by side with their writes held back. From the first one that tries to write, they start again
    /// and take turns, so no job sees the half-done work of another.
    pub async fn run_all(&self, jobs: &[Job]) -> Result<Vec<Run>, EvaluateError> {
        let mut runs = Vec::new();
        if !self.shares_data.load(Ordering::Relaxed) {
            let mut rehearsals: FuturesOrdered<_> = jobs.iter().map(|job| self.run(job, self.may_write(job))).collect();
            while let Some(Some(run)) = rehearsals.next().await.transpose()? {
                self.tell(&jobs[runs.len()], &run);
                runs.push(run);
            }
        }
        for job in &jobs[runs.len()..] {
            self.shares_data.store(true, Ordering::Relaxed);
            self.reset().await?;
            let run = self.run(job, false).await?.unwrap_or_default();
            self.tell(job, &run);
            runs.push(run);
        }
        Ok(runs)
    }

    /// Whether a second run of a check starts from the same data as the first.
    pub fn can_repeat(&self) -> bool {
        self.options.reset.is_some() || !self.login.subject.policy.changes_shared_data(Author::Tool)
    }

    fn may_write(&self, job: &Job) -> bool {
        self.login.subject.policy.changes_shared_data(job.purpose.author())
    }

    fn tell(&self, job: &Job, run: &Run) {
        if matches!(job.purpose, Purpose::Scenario(_) | Purpose::Check) {
            (self.on_event)(EvaluationEvent::Checked {
                id: job.id.clone(),
                title: job.title.clone(),
                held: run.stops.is_empty(),
            });
        }
    }

    /// `None` if this is a rehearsal, and the job needs more than a rehearsal allows.
    async fn run(&self, job: &Job, rehearsal: bool) -> Result<Option<Run>, EvaluateError> {
        let mut restarts = 0..2;
        loop {
            let mut has_acted = false;
            match Walk::take(self, job, rehearsal, &mut has_acted).await {
                // A browser that dies may not have told of its last request, so any action counts as a write.
                Err(EvaluateError::Browser(error @ BrowserError::Gone))
                    if has_acted && !rehearsal && self.may_write(job) =>
                {
                    return Err(EvaluateError::Unavailable(format!(
                        "{error}. \"{}\" may already have sent a write, so it was not run again",
                        job.title
                    )));
                }
                Err(EvaluateError::Browser(BrowserError::Gone)) if restarts.next().is_some() => {
                    if self.shares_data.load(Ordering::Relaxed) && !matches!(job.purpose, Purpose::Setup(_)) {
                        self.reset().await?;
                    }
                }
                Err(EvaluateError::Browser(BrowserError::Redirected { .. })) if rehearsal => return Ok(None),
                outcome => return outcome,
            }
        }
    }
}
