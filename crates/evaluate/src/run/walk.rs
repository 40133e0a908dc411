//! One job, step by step: in the page, over HTTP or in the database.

use std::time::{Duration, Instant};

use vibeproof_browser::{Author, Effect, Page, StepError};
use vibeproof_spec::{Body, ExpectedStatus, RequestStep, Step};

use super::{Cause, Job, Login, Purpose, Run, Runner, Stop, database, http, noteworthy, with_groups};
use crate::excerpt::excerpt;
use crate::{EvaluateError, EvaluationEvent, Screenshot, StepFailure};

/// How many failures one [`Purpose::Repeat`] gathers.
const MAX_STOPS: usize = 3;
const BETWEEN_FRAMES: Duration = Duration::from_millis(250);

pub(super) struct Walk<'a> {
    runner: &'a Runner<'a>,
    job: &'a Job,
    state: Login,
    page: Option<Page>,
    run: Run,
    /// What the page did besides changing, since the first step.
    effects: Vec<Effect>,
}

impl<'a> Walk<'a> {
    /// Sets `has_acted` as soon as a step begins that could send a write.
    pub async fn take(
        runner: &'a Runner<'a>,
        job: &'a Job,
        rehearsal: bool,
        has_acted: &mut bool,
    ) -> Result<Option<Run>, EvaluateError> {
        let writes = |step: &Step| matches!(step, Step::Request(request) if http::is_write(request));
        if rehearsal && job.steps.iter().any(|step| writes(step) || step.reads_local_data()) {
            return Ok(None);
        }
        let mut state = runner.login.clone();
        state.subject.variables.unique = std::iter::repeat_with(fastrand::lowercase).take(8).collect();
        match rehearsal {
            true => state.subject.policy = state.subject.policy.protecting_shared_data(),
            false => state.subject.author = job.purpose.author(),
        }
        // The model's steps meet the chance that it saw on its tour, unless ids made by chance could reach a server.
        if state.subject.policy.blocks_writes_of(job.purpose.author()) {
            state.subject.seed.get_or_insert(1);
        }
        state.subject.types_by_key = job.purpose.author() == Author::Tool && state.subject.policy.fresh_data;
        let page = match runner.browser {
            Some(browser) => Some(browser.page(&state.subject).await?),
            None => None,
        };
        let mut walk = Self { runner, job, state, page, run: Run::default(), effects: Vec::new() };
        if !walk.go(rehearsal, has_acted).await? {
            return Ok(None);
        }
        walk.finish().await.map(Some)
    }

    /// `false` if a rehearsal had to be given up.
    async fn go(&mut self, rehearsal: bool, has_acted: &mut bool) -> Result<bool, EvaluateError> {
        let (runner, job) = (self.runner, self.job);
        let is_shown = runner.options.live && job.purpose != Purpose::Control;
        let (mut camera, mut last_frame) = (None, None::<Instant>);
        let mut effects_of_loading = self.page.as_mut().map(Page::take_effects).unwrap_or_default();
        for (step, number) in job.steps.iter().zip(1..) {
            *has_acted |= !step.is_expectation() || matches!(step, Step::Request(_) | Step::Changes { .. });
            let mut outcome = self.step(step).await?;
            self.effects.extend(self.page.as_mut().map(Page::take_effects).unwrap_or_default());
            let was_held = |effect: &Effect| matches!(effect, Effect::HeldWrite { .. } | Effect::Departure { .. });
            let was_refused = matches!(outcome, Err((Cause::Refused, _)));
            if rehearsal && (was_refused || effects_of_loading.iter().chain(&self.effects).any(was_held)) {
                return Ok(false);
            }
            let server_error = effects_of_loading.iter().chain(&self.effects).find(|it| self.is_server_error(it));
            let server_error = server_error.map(|effect| format!("the app had a server error: {effect}"));
            if let Some(message) = &server_error {
                outcome = Err((
                    Cause::Broke,
                    match outcome {
                        Ok(()) => StepFailure::saying(message),
                        Err((_, failure)) => {
                            StepFailure { message: format!("{message}, and {}", failure.message), ..failure }
                        }
                    },
                ));
            }
            if let Err((mut cause, mut failure)) = outcome {
                self.effects.append(&mut effects_of_loading);
                if let Some(message) = self.held_write(false).filter(|_| !was_refused && server_error.is_none()) {
                    (cause, failure.message) = (Cause::WriteHeld, message);
                }
                let stop = self.stop(cause, StepFailure { step: number, ..failure }).await;
                let goes_on = stop.cause == Cause::Unmet && job.purpose == Purpose::Repeat;
                self.run.stops.push(stop);
                if !goes_on || self.run.stops.len() == MAX_STOPS {
                    return Ok(true);
                }
            }
            if is_shown && !step.is_expectation() && last_frame.is_none_or(|time| time.elapsed() > BETWEEN_FRAMES) {
                camera = camera.or_else(|| runner.camera.try_lock().ok());
                if camera.is_some()
                    && let Some(screenshot) = self.screenshot().await
                {
                    (runner.on_event)(EvaluationEvent::Step {
                        check: job.title.clone(),
                        step: step.to_string(),
                        screenshot,
                    });
                    last_frame = Some(Instant::now());
                }
            }
        }
        // A page may show a change before its server has taken it. Beacons to other hosts do not matter.
        if let Some(message) = self.held_write(true).filter(|_| self.run.stops.is_empty()) {
            let failure = StepFailure { step: job.steps.len(), ..StepFailure::saying(message) };
            self.run.stops.push(Stop { cause: Cause::WriteHeld, failure });
        }
        Ok(true)
    }

    async fn finish(mut self) -> Result<Run, EvaluateError> {
        match self.job.purpose {
            Purpose::Look => self.run.sight = self.snapshot().await,
            Purpose::Photograph => self.run.screenshot = self.screenshot().await,
            Purpose::Scenario(_) | Purpose::Check if self.runner.options.live && self.run.stops.is_empty() => {
                self.run.screenshot = self.screenshot().await;
            }
            Purpose::Setup(_) if self.run.stops.is_empty() => {
                if let Some(page) = &mut self.page {
                    page.settle().await.map_err(lost_page)?;
                    self.state.subject.storage = page.storage().await.map_err(lost_page)?;
                }
                self.state.subject.author = Author::Tool;
                self.run.login = Some(self.state);
            }
            _ => {}
        }
        Ok(self.run)
    }

    async fn step(&mut self, written: &Step) -> Result<Result<(), (Cause, StepFailure)>, EvaluateError> {
        let refusal = |message: String| Ok(Err((Cause::Refused, StepFailure::saying(message))));
        let is_users = self.job.purpose.author() == Author::User;
        if !is_users && (written.reads_local_data() || matches!(written, Step::Query(_))) {
            return refusal(
                "only steps that the user wrote may read the environment, a local file or the database".into(),
            );
        }
        let step = match self.state.subject.variables.expand(written) {
            Ok(step) => step,
            Err(error) => return refusal(error.to_string()),
        };
        let outcome = match (written, step, &mut self.page) {
            (Step::Request(written), Step::Request(request), _) => self.request(written, *request).await?,
            (_, Step::Query(query), _) => {
                let database = self.runner.options.database.as_deref().unwrap_or_default();
                database::check(database, &query).await?.map_err(|message| (Cause::Unmet, message))
            }
            (_, _, None) => return refusal("an API has no page, so only `request` and `query` steps can run".into()),
            (_, _, Some(page)) => {
                page.variables_mut().saved.clone_from(&self.state.subject.variables.saved);
                return match page.run(written).await {
                    Ok(()) => Ok(Ok(())),
                    Err(error) => classify(error).map(Err),
                };
            }
        };
        let hidden = |message: &str| excerpt(&self.state.subject.variables.redact(message), 700);
        Ok(outcome.map_err(|(cause, message)| (cause, StepFailure::saying(hidden(&message)))))
    }

    async fn request(
        &mut self,
        written: &RequestStep,
        mut request: RequestStep,
    ) -> Result<Result<(), (Cause, String)>, EvaluateError> {
        let subject = &self.state.subject;
        let Ok(url) = subject.url.join(&request.url) else {
            return Ok(Err((Cause::Refused, format!("`{}` is not an address", written.url))));
        };
        if self.job.purpose.author() == Author::User {
            subject.admit(&url)?;
        } else if url.origin() != subject.url.origin() {
            return Ok(Err((Cause::Refused, "only steps that the user wrote may call another origin".into())));
        } else if http::is_write(&request) && subject.policy.blocks_writes_of(Author::Tool) {
            return Ok(Err((Cause::WriteHeld, needs_writes(&request.method, url.as_str()))));
        }
        if let (Some(Body::Json(written)), Some(Body::Json(body))) = (&written.body, &mut request.body) {
            http::restore_types(written, body, &self.state.numbers);
        }
        if let (Some(written), Some(wanted)) = (&written.expect.json, &mut request.expect.json) {
            http::restore_types(written, wanted, &self.state.numbers);
        }
        let is_own_host = url.host() == subject.url.host();
        let mut cookies = if is_own_host { self.state.cookies.clone() } else { http::Cookies::new() };
        if let Some(page) = &mut self.page {
            cookies.extend(http::cookies_for(&page.storage().await.map_err(lost_page)?, &url));
        }
        let client = self.runner.client.get_or_try_init(|| async { http::client(subject.allow_remote) }).await?;
        let exchange = match http::send(client, url, &request, &cookies).await {
            Ok(exchange) => exchange,
            Err(message) => return Ok(Err((Cause::Refused, message))),
        };
        self.state.cookies.extend(exchange.cookies().filter(|_| is_own_host));
        let mut outcome = exchange.meets(&request.expect);
        for (name, pointer) in &request.save {
            let Some(value) = exchange.json().and_then(|body| body.pointer(pointer).cloned()) else {
                outcome = outcome.and(Err(format!("expected JSON with a value at {pointer}")));
                continue;
            };
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            self.state.subject.variables.saved.insert(name.clone(), text);
            match value.is_string() {
                true => self.state.numbers.remove(name),
                false => self.state.numbers.insert(name.clone(), value),
            };
        }
        let is_server_error = exchange.status.is_some_and(|status| status >= 500 && !expects(&request, status));
        let cause = if is_server_error { Cause::Broke } else { Cause::Unmet };
        let outcome = outcome.map_err(|wanted| (cause, format!("{wanted}, but {}", exchange.shown())));
        self.run.exchanges.push(exchange);
        Ok(outcome)
    }

    async fn stop(&mut self, cause: Cause, mut failure: StepFailure) -> Stop {
        if self.job.purpose.is_judged() && cause != Cause::WriteHeld {
            failure.snapshot = self.snapshot().await;
            if self.run.stops.is_empty() {
                failure.screenshot = self.screenshot().await;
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
        let home = &self.state.subject.url;
        let subdomain = format!(".{}", home.host_str().unwrap_or_default().trim_start_matches("www."));
        url::Url::parse(address).is_ok_and(|url| {
            url.host_str().is_some_and(|host| format!(".{host}").ends_with(&subdomain))
                || vibeproof_browser::AppUnderTest::foreign(home.clone(), false).admit(&url).is_ok()
        })
    }

    /// Whether the app answered the page with a 5xx that no `request` step of the job expects of that path.
    fn is_server_error(&self, effect: &Effect) -> bool {
        let Effect::FailedRequest { url, status: Some(status @ 500..) } = effect else { return false };
        let path = |address: &str| self.state.subject.url.join(address).ok().map(|url| url.path().to_owned());
        let expects_it = |step: &Step| matches!(step, Step::Request(request) if expects(request, *status) && path(&request.url) == path(url));
        // Vite's dev server answers so while it bundles packages anew, and then reloads the page.
        let is_vite_restarting = *status == 504 && url.contains("/.vite/deps/");
        self.job.purpose.is_judged()
            && self.is_own(url)
            && !is_vite_restarting
            && !self.job.steps.iter().any(expects_it)
    }

    /// A page that has crashed or hung may have nothing to show, and that is no further failure.
    async fn snapshot(&mut self) -> String {
        let mut lines: Vec<String> = match &mut self.page {
            Some(page) => match page.snapshot().await {
                Ok(snapshot) if self.job.purpose.author() == Author::Tool => {
                    vec![with_groups(page, snapshot.to_string()).await]
                }
                snapshot => snapshot.iter().map(ToString::to_string).collect(),
            },
            None => self.run.exchanges.iter().map(http::Exchange::shown).collect(),
        };
        lines.splice(0..0, noteworthy(&self.effects));
        let most = if self.page.is_some() { usize::MAX } else { 1_500 };
        let lines: Vec<_> =
            lines.iter().map(|line| excerpt(&self.state.subject.variables.redact(line), most)).collect();
        lines.join("\n")
    }

    async fn screenshot(&mut self) -> Option<Screenshot> {
        self.page.as_mut()?.screenshot().await.ok().map(|png| Screenshot(png.into()))
    }
}

fn expects(request: &RequestStep, status: u16) -> bool {
    [Some(ExpectedStatus::Exactly(status)), Some(ExpectedStatus::Class(status / 100))].contains(&request.expect.status)
}

fn needs_writes(method: &str, url: &str) -> String {
    let address = url.split(['?', '#']).next().unwrap_or_default();
    format!("not run to its end: it sends {method} {address}, and a model's steps may write only with --allow-writes")
}

fn classify(error: StepError) -> Result<(Cause, StepFailure), EvaluateError> {
    let failure = StepFailure::saying(error.to_string());
    Ok(match error {
        StepError::Target { .. } => (Cause::Target, failure),
        StepError::Unmet(_) => (Cause::Unmet, failure),
        StepError::Crash(crash) => (Cause::Broke, StepFailure { stack: crash.stack, ..failure }),
        StepError::Hang => (Cause::Broke, failure),
        StepError::Refused(_) => (Cause::Refused, failure),
        StepError::Browser(error) => return Err(error.into()),
    })
}

fn lost_page(error: StepError) -> EvaluateError {
    match error {
        StepError::Browser(error) => error.into(),
        other => EvaluateError::Unavailable(format!("the page's cookies and storage could not be read: {other}")),
    }
}
