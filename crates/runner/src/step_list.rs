//! The step loop: one list in one session.

use std::time::{Duration, Instant};

use vibeproof_browser::{Author, Effect};
use vibeproof_spec::Step;

use crate::failed_saves::HeldList;
use crate::login::Login;
use crate::request::{expects, needs_writes};
use crate::text::excerpt;
use crate::{
    Cause, EvaluationEvent, Exchange, RunError, Runner, SavedClock, SavedWrite, Session, StepFailure, StepLog,
    StepTrace, Stop, Trace, http, is_confined_to_step, noteworthy, with_groups,
};

/// How many failures one [`Purpose::Retry`] gathers.
const MAX_STOPS: usize = 3;
const BETWEEN_FRAMES: Duration = Duration::from_millis(250);

/// A list of steps to run on a fresh page.
pub struct StepList {
    pub id: String,
    pub title: String,
    pub steps: Vec<Step>,
    pub purpose: Purpose,
    /// The time and zone that a saved check was written in. They apply unless the data is on a real server.
    pub clock: Option<SavedClock>,
}

impl StepList {
    pub fn setup(steps: Vec<Step>, author: Author) -> Self {
        Self { id: "Setup".into(), title: "Setup".into(), steps, purpose: Purpose::Setup(author), clock: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The spec's steps, whose end is where every later list starts.
    Setup(Author),
    /// The spec's steps. A planner may have written them.
    Scenario(Author),
    /// A model's steps, to see whether they hold and no more.
    Check,
    /// A model's steps that failed. They go on past an unmet expectation, to show all that is wrong in one go.
    Retry,
    /// A model's steps with the actions taken out. They are meant to fail, so nobody is shown them.
    Control,
    /// A model's steps, to see where they lead.
    Snapshot,
    /// The steps of a finding, for a screenshot of where they lead.
    Screenshot,
}

impl Purpose {
    pub fn author(self) -> Author {
        if let Self::Setup(author) | Self::Scenario(author) = self { author } else { Author::Tool }
    }

    /// Whether a failure of the list is reported.
    fn is_judged(self) -> bool {
        matches!(self, Self::Setup(_) | Self::Scenario(_) | Self::Check | Self::Retry)
    }
}

pub(crate) struct StepLoop<'a, 'e> {
    runner: &'a Runner<'e>,
    list: &'a StepList,
    session: Session<'a, 'e>,
    trace: Trace,
    /// What the page did besides changing, since the first step.
    effects: Vec<Effect>,
    /// Each with the index of its step.
    writes: Vec<(usize, SavedWrite)>,
}

impl<'a, 'e> StepLoop<'a, 'e> {
    /// Sets `has_acted` as soon as a step begins that could send a write.
    pub async fn run(
        runner: &'a Runner<'e>,
        list: &'a StepList,
        dry_run: bool,
        has_acted: &mut bool,
        login: &mut Option<Login<'e>>,
    ) -> Result<Option<Trace>, RunError> {
        let writes = |step: &Step| matches!(step, Step::Request(request) if http::is_write(request));
        if dry_run && list.steps.iter().flat_map(Step::walk).any(|step| writes(step) || step.reads_local_data()) {
            return Ok(None);
        }
        let mut app = runner.app().clone();
        app.variables.unique = std::iter::repeat_with(fastrand::lowercase).take(8).collect();
        match dry_run {
            true => app.policy = app.policy.protecting_shared_data(),
            false => app.author = list.purpose.author(),
        }
        // Use the crawl's seed, so that the page matches what the model saw, unless random ids could reach a server.
        if app.policy.blocks_writes_of(list.purpose.author()) {
            app.seed.get_or_insert(1);
        }
        app.init_script = runner.coverage_script.clone().or(app.init_script);
        app.types_by_key = list.purpose.author() == Author::Tool && app.policy.fresh_data;
        if let Some(clock) = runner.saved_clock(list, dry_run) {
            clock.apply(&mut app);
        }
        let session = Session::open(runner, app.clone(), &list.steps).await?;
        let mut execution =
            Self { runner, list, session, trace: Trace::default(), effects: Vec::new(), writes: Vec::new() };
        if !execution.run_steps(dry_run, has_acted).await? {
            return Ok(None);
        }
        let writes = std::mem::take(&mut execution.writes);
        if list.purpose.is_judged()
            && execution.trace.stops.is_empty()
            && !writes.is_empty()
            && !matches!(list.purpose, Purpose::Setup(_))
        {
            runner.held_lists.lock().await.push(HeldList {
                id: list.id.clone(),
                app,
                steps: list.steps.clone(),
                writes,
            });
        }
        execution.finish(login).await.map(Some)
    }

    /// `false` if a dry run had to be given up.
    async fn run_steps(&mut self, dry_run: bool, has_acted: &mut bool) -> Result<bool, RunError> {
        let (runner, list) = (self.runner, self.list);
        let is_shown = runner.options.live && list.purpose != Purpose::Control;
        let (mut live_view, mut last_frame) = (None, None::<Instant>);
        let mut effects_of_loading = self.session.take_effects();
        self.log(None, &effects_of_loading, None).await;
        // What the page saved as it loaded was caused by no step.
        self.session.take_writes();
        for (step, number) in list.steps.iter().zip(1..) {
            *has_acted |= step.walk().any(|step| !step.is_expectation() || matches!(step, Step::Request(_)));
            let StepTrace { mut stop, effects, exchange } = match self.session.step(step).await {
                Err(RunError::Browser(error))
                    if is_confined_to_step(&error) && !matches!(list.purpose, Purpose::Setup(_)) =>
                {
                    let message = self.session.app().variables.redact(&error.to_string());
                    let failure = StepFailure { step: number, ..StepFailure::saying(message) };
                    self.trace.stops.push(Stop { cause: Cause::Internal, failure });
                    return Ok(true);
                }
                trace => trace?,
            };
            self.log(Some(step), &effects, exchange.as_ref()).await;
            self.effects.extend(effects);
            self.writes.extend(self.session.take_writes().into_iter().map(|write| (number - 1, write)));
            self.trace.exchanges.extend(exchange);
            let was_held = |effect: &Effect| matches!(effect, Effect::HeldWrite { .. } | Effect::Departure { .. });
            let was_refused = matches!(stop, Some(Stop { cause: Cause::Refused, .. }));
            if dry_run && (was_refused || effects_of_loading.iter().chain(&self.effects).any(was_held)) {
                return Ok(false);
            }
            let server_error = effects_of_loading.iter().chain(&self.effects).find(|it| self.is_server_error(it));
            let server_error = server_error.map(|effect| format!("the app had a server error: {effect}"));
            if let Some(message) = &server_error {
                let failure = match stop {
                    None => StepFailure::saying(message),
                    Some(Stop { failure, .. }) => {
                        StepFailure { message: format!("{message}, and {}", failure.message), ..failure }
                    }
                };
                stop = Some(Stop { cause: Cause::Broke, failure });
            }
            if let Some(Stop { mut cause, mut failure }) = stop {
                self.effects.append(&mut effects_of_loading);
                if let Some(message) = self.held_write(false).filter(|_| !was_refused && server_error.is_none()) {
                    (cause, failure.message) = (Cause::WriteHeld, message);
                }
                let stop = self.stop(cause, StepFailure { step: number, ..failure }).await;
                let goes_on = stop.cause == Cause::Unmet && list.purpose == Purpose::Retry;
                self.trace.stops.push(stop);
                if !goes_on || self.trace.stops.len() == MAX_STOPS {
                    return Ok(true);
                }
            }
            if is_shown && !step.is_expectation() && last_frame.is_none_or(|time| time.elapsed() > BETWEEN_FRAMES) {
                live_view = live_view.or_else(|| runner.live_view.try_lock().ok());
                if live_view.is_some()
                    && let Some(screenshot) = self.session.screenshot().await
                {
                    (runner.on_event)(EvaluationEvent::Step {
                        check: list.title.clone(),
                        step: step.to_string(),
                        screenshot,
                    });
                    last_frame = Some(Instant::now());
                }
            }
        }
        // A page may show a change before its server has taken it. Beacons to other hosts do not matter.
        if let Some(message) = self.held_write(true).filter(|_| self.trace.stops.is_empty()) {
            let failure = StepFailure { step: list.steps.len(), ..StepFailure::saying(message) };
            self.trace.stops.push(Stop { cause: Cause::WriteHeld, failure });
        }
        Ok(true)
    }

    async fn finish(mut self, login: &mut Option<Login<'e>>) -> Result<Trace, RunError> {
        match self.list.purpose {
            Purpose::Snapshot => self.trace.final_snapshot = self.snapshot().await,
            Purpose::Screenshot => self.trace.screenshot = self.session.screenshot().await,
            Purpose::Scenario(_) | Purpose::Check if self.runner.options.live && self.trace.stops.is_empty() => {
                self.trace.screenshot = self.session.screenshot().await;
            }
            Purpose::Setup(_) if self.trace.stops.is_empty() => {
                *login = Some(self.session.login().await?);
            }
            _ => {}
        }
        if self.list.purpose.is_judged() {
            self.runner.coverage.lock().await.insert(self.list.id.clone(), self.session.coverage());
        }
        self.session.finish().await?;
        Ok(self.trace)
    }

    async fn log(&mut self, step: Option<&Step>, effects: &[Effect], exchange: Option<&Exchange>) {
        let options = &self.runner.options;
        if !self.list.purpose.is_judged() || self.list.purpose == Purpose::Retry {
            return;
        }
        if !options.step_delay.is_zero() {
            tokio::time::sleep(options.step_delay).await;
        }
        if options.log_steps {
            let mut log = StepLog { step: step.map(Step::to_string), ..StepLog::of(effects) };
            log.requests.extend(exchange.map(|it| excerpt(&self.session.app().variables.redact(&it.shown()), 700)));
            let previous = self.trace.step_log.iter().rev().find_map(|log| log.screenshot.as_ref());
            log.screenshot = self.session.screenshot().await.filter(|screenshot| Some(screenshot) != previous);
            self.trace.step_log.push(log);
        }
    }

    async fn stop(&mut self, cause: Cause, mut failure: StepFailure) -> Stop {
        if self.list.purpose.is_judged() && cause != Cause::WriteHeld {
            failure.snapshot = self.snapshot().await;
            if self.trace.stops.is_empty() {
                failure.screenshot = self.session.screenshot().await;
            }
        }
        Stop { cause, failure }
    }

    fn held_write(&self, on_own_host: bool) -> Option<String> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::HeldWrite { method, url } if !on_own_host || self.is_own(url) => Some(needs_writes(method, url)),
            _ => None,
        })
    }

    /// Whether the address is on the app's host, a subdomain of it, or this machine.
    fn is_own(&self, address: &str) -> bool {
        let home = &self.runner.app().url;
        let subdomain = format!(".{}", home.host_str().unwrap_or_default().trim_start_matches("www."));
        url::Url::parse(address).is_ok_and(|url| {
            url.host_str().is_some_and(|host| format!(".{host}").ends_with(&subdomain))
                || vibeproof_browser::AppUnderTest::foreign(home.clone(), false).check_address(&url).is_ok()
        })
    }

    /// Whether the app answered the page with a 5xx that no `request` step of the list expects of that path.
    fn is_server_error(&self, effect: &Effect) -> bool {
        let Effect::FailedRequest { url, status: Some(status @ 500..) } = effect else { return false };
        let path = |address: &str| self.runner.app().url.join(address).ok().map(|url| url.path().to_owned());
        let expects_it = |step: &Step| matches!(step, Step::Request(request) if expects(request, *status) && path(&request.url) == path(url));
        // Vite's dev server answers so while it bundles packages anew, and then reloads the page.
        let is_vite_restarting = *status == 504 && url.contains("/.vite/deps/");
        self.list.purpose.is_judged()
            && self.is_own(url)
            && !is_vite_restarting
            && !self.list.steps.iter().any(expects_it)
    }

    /// A page that has crashed or hung may have nothing to show, and that is no further failure.
    async fn snapshot(&mut self) -> String {
        let mut lines: Vec<String> = match self.session.page().await {
            Some(page) => match page.snapshot().await {
                Ok(snapshot) if self.list.purpose.author() == Author::Tool => {
                    vec![with_groups(page, snapshot.to_string()).await]
                }
                snapshot => snapshot.iter().map(ToString::to_string).collect(),
            },
            None => self.trace.exchanges.iter().map(Exchange::shown).collect(),
        };
        lines.splice(0..0, noteworthy(&self.effects));
        let most = if self.runner.browser.is_some() { usize::MAX } else { 1_500 };
        let lines: Vec<_> =
            lines.iter().map(|line| excerpt(&self.session.app().variables.redact(line), most)).collect();
        lines.join("\n")
    }
}
