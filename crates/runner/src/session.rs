//! One instance of the app, and the steps that run on it: in a page, over HTTP or in the database.

use vibeproof_browser::{AppUnderTest, Author, Effect, Page, People, StepError};
use vibeproof_spec::Step;

use crate::login::Login;
use crate::page::{Origins, start};
use crate::request::RequestState;
use crate::text::excerpt;
use crate::{
    Cause, Exchange, Instance, RunError, Runner, SavedWrite, Screenshot, StepFailure, StepTrace, Stop, mail, query,
};

const STATIC_EXTENSIONS: &[&str] = &[
    "json", "geojson", "csv", "txt", "md", "js", "css", "wasm", "svg", "png", "jpg", "webp", "glb", "mp3", "wav", "ogg",
];

pub struct Session<'a, 'e> {
    runner: &'a Runner<'e>,
    /// With the instance's address. Its `author` wrote the steps.
    app: AppUnderTest,
    requests: RequestState,
    /// `None` in API mode.
    people: Option<People>,
    /// In API mode, the name in the last `as` step.
    caller: Option<String>,
    instance: Box<dyn Instance>,
    origins: Origins,
}

impl<'a, 'e> Session<'a, 'e> {
    /// Opens a fresh instance with these settings, as the runner's Setup left it. `steps` say how many people will act.
    pub async fn open(runner: &'a Runner<'e>, app: AppUnderTest, steps: &[Step]) -> Result<Self, RunError> {
        let (instance, app) = start(&runner.login, &app).await?;
        let people = match runner.browser {
            Some(browser) => Some(People::open(browser, &app, steps).await?),
            None => None,
        };
        let (requests, origins) = (runner.login.requests.clone(), Origins::new(&app, runner.app()));
        Ok(Self { runner, app, requests, people, caller: None, instance, origins })
    }

    pub fn app(&self) -> &AppUnderTest {
        &self.app
    }

    /// The current tab of the current person.
    pub async fn page(&mut self) -> Option<&mut Page> {
        self.people.as_mut()?.open_page().await.ok()
    }

    /// An error is our own failure. The app's is in the trace.
    pub async fn step(&mut self, step: &Step) -> Result<StepTrace, RunError> {
        if let Some(people) = &self.people {
            self.instance.set_time(people.now()).await?;
        }
        let mut exchange = None;
        let stop = self.dispatch(step, &mut exchange).await?.err();
        Ok(StepTrace { stop, exchange, effects: self.take_effects() })
    }

    async fn dispatch(
        &mut self,
        written: &Step,
        exchange: &mut Option<Exchange>,
    ) -> Result<Result<(), Stop>, RunError> {
        let refusal = |message: &str| Ok(Err(Stop::new(Cause::Refused, message)));
        if self.app.author != Author::User && (written.reads_local_data() || matches!(written, Step::Query(_))) {
            return refusal("only steps that the user wrote may read the environment, a local file or the database");
        }
        let step = match self.app.variables.expand(written) {
            Ok(step) => step,
            Err(error) => return refusal(&error.to_string()),
        };
        let outcome = match (written, step, &mut self.people) {
            (Step::Request(written), Step::Request(request), people) => {
                self.runner.note_server_use();
                let person = people.as_ref().map_or(self.caller.as_deref(), People::name);
                self.requests.person = person.unwrap_or_default().to_lowercase();
                let page = match people {
                    Some(people) => Some(people.open_page().await.map_err(RunError::unreadable_storage)?),
                    None => None,
                };
                self.requests.run(self.runner, &mut self.app, page, written, *request, exchange).await?
            }
            (_, Step::Query(query), _) => {
                let database = self.runner.options.database.as_deref().unwrap_or_default();
                query::check(database, &query).await?.map_err(|message| (Cause::Unmet, message))
            }
            (_, Step::Mail { to, text, open }, Some(_)) => {
                match mail::find(&*self.instance, &to, text.as_deref(), open).await? {
                    Ok(Some(link)) => return Box::pin(self.dispatch(&Step::Open(link), exchange)).await,
                    found => found.map(drop),
                }
            }
            (_, Step::As(name), None) => {
                self.caller = Some(name);
                Ok(())
            }
            (_, Step::Repeat { steps, until, limit }, _)
                if until.is_empty() && written.walk().any(runs_beside_page) =>
            {
                for step in std::iter::repeat_n(&steps, limit as usize).flatten() {
                    if let Err(stop) = Box::pin(self.dispatch(step, exchange)).await? {
                        return Ok(Err(stop));
                    }
                }
                Ok(())
            }
            (_, _, None) => return refusal("an API has no page, so only `request` and `query` steps can run"),
            (_, _, Some(people)) => {
                people.variables_mut().saved.clone_from(&self.app.variables.saved);
                let outcome = people.run(written).await;
                self.app.variables.saved.clone_from(&people.variables_mut().saved);
                return match outcome {
                    Ok(()) => Ok(Ok(())),
                    Err(error) => classify(self.origins.normalize_error(error)).map(Err),
                };
            }
        };
        Ok(outcome.map_err(|(cause, message)| Stop::new(cause, excerpt(&self.app.variables.redact(&message), 700))))
    }

    /// What the pages did since the last step, or since it was opened.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        let effects = self.people.as_mut().map(People::take_effects).unwrap_or_default();
        if effects.iter().any(calls_server) {
            self.runner.note_server_use();
        }
        self.origins.normalize(effects)
    }

    pub(crate) fn coverage(&self) -> Vec<String> {
        self.people.as_ref().map(People::coverage).unwrap_or_default()
    }

    pub(crate) fn take_writes(&self) -> Vec<SavedWrite> {
        self.instance.take_writes()
    }

    pub(crate) fn refuse_writes(&self, names: Vec<String>) {
        self.instance.refuse_writes(names);
    }

    pub async fn screenshot(&mut self) -> Option<Screenshot> {
        self.people.as_mut()?.page()?.screenshot().await.ok().map(|png| Screenshot(png.into()))
    }

    /// Where later sessions start from, if this one ran Setup.
    pub(crate) async fn login(&mut self) -> Result<Login<'e>, RunError> {
        let mut app = AppUnderTest { url: self.runner.app().url.clone(), ..self.app.by(Author::Tool) };
        if let Some(people) = &mut self.people {
            people.save_logins(&mut app).await.map_err(RunError::unreadable_storage)?;
        }
        // A server that renders its own pages shows itself only by the session cookie that it sets.
        if app.storage.cookies.iter().any(|cookie| cookie["httpOnly"] == true) {
            self.runner.note_server_use();
        }
        let mut login = self.runner.login.clone();
        (login.app, login.requests, login.fork) = (app, self.requests.clone(), self.instance.fork().await?);
        Ok(login)
    }

    pub async fn finish(self) -> Result<(), RunError> {
        drop(self.people);
        Ok(self.instance.finish().await?)
    }
}

fn runs_beside_page(step: &Step) -> bool {
    matches!(step, Step::Request(_) | Step::Query(_) | Step::Mail { .. })
}

/// Whether the page called an API. Fetching a static file, such as `/data.json`, is not that.
fn calls_server(effect: &Effect) -> bool {
    let (Effect::Request { method, url } | Effect::HeldWrite { method, url }) = effect else { return false };
    let is_file = |url: url::Url| {
        let extension = url.path().rsplit_once('.').map(|(_, extension)| extension);
        !url.path().contains("/api/") && extension.is_some_and(|it| STATIC_EXTENSIONS.contains(&it))
    };
    method != "GET" || !url.parse().is_ok_and(is_file)
}

fn classify(error: StepError) -> Result<Stop, RunError> {
    let failure = StepFailure::saying(error.to_string());
    let (cause, failure) = match error {
        StepError::Target { .. } => (Cause::Target, failure),
        StepError::Unmet(_) => (Cause::Unmet, failure),
        StepError::Crash(crash) => (Cause::Broke, StepFailure { stack: crash.stack, ..failure }),
        StepError::Hang => (Cause::Broke, failure),
        StepError::Refused(_) => (Cause::Refused, failure),
        StepError::Browser(error) => return Err(error.into()),
    };
    Ok(Stop { cause, failure })
}
