//! One instance of the app, and the steps that run on it: in a page, over HTTP or in the database.

use vibeproof_browser::{AppUnderTest, Author, Effect, Page, StepError};
use vibeproof_spec::Step;

use crate::login::Login;
use crate::page::{Origins, start};
use crate::request::RequestState;
use crate::text::excerpt;
use crate::{Cause, Exchange, Instance, RunError, Runner, Screenshot, StepFailure, StepTrace, Stop, query};

pub struct Session<'a, 'e> {
    runner: &'a Runner<'e>,
    /// With the instance's address. Its `author` wrote the steps.
    app: AppUnderTest,
    requests: RequestState,
    /// `None` in API mode.
    page: Option<Page>,
    instance: Box<dyn Instance>,
    origins: Origins,
}

impl<'a, 'e> Session<'a, 'e> {
    /// Opens a fresh instance with these settings, as the runner's Setup left it.
    pub async fn open(runner: &'a Runner<'e>, app: AppUnderTest) -> Result<Self, RunError> {
        let (instance, app) = start(&runner.login, &app).await?;
        let page = match runner.browser {
            Some(browser) => Some(browser.page(&app).await?),
            None => None,
        };
        let (requests, origins) = (runner.login.requests.clone(), Origins::new(&app, runner.app()));
        Ok(Self { runner, app, requests, page, instance, origins })
    }

    pub fn app(&self) -> &AppUnderTest {
        &self.app
    }

    pub fn page(&mut self) -> Option<&mut Page> {
        self.page.as_mut()
    }

    /// An error is our own failure. The app's is in the trace.
    pub async fn step(&mut self, step: &Step) -> Result<StepTrace, RunError> {
        if let Some(page) = &self.page {
            self.instance.set_time(page.now()).await?;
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
        let outcome = match (written, step, &mut self.page) {
            (Step::Request(written), Step::Request(request), page) => {
                self.requests.run(self.runner, &mut self.app, page.as_mut(), written, *request, exchange).await?
            }
            (_, Step::Query(query), _) => {
                let database = self.runner.options.database.as_deref().unwrap_or_default();
                query::check(database, &query).await?.map_err(|message| (Cause::Unmet, message))
            }
            (_, _, None) => return refusal("an API has no page, so only `request` and `query` steps can run"),
            (_, _, Some(page)) => {
                page.variables_mut().saved.clone_from(&self.app.variables.saved);
                return match page.run(written).await {
                    Ok(()) => Ok(Ok(())),
                    Err(error) => classify(self.origins.normalize_error(error)).map(Err),
                };
            }
        };
        Ok(outcome.map_err(|(cause, message)| Stop::new(cause, excerpt(&self.app.variables.redact(&message), 700))))
    }

    /// What the page did since the last step, or since it was opened.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.origins.normalize(self.page.as_mut().map(Page::take_effects).unwrap_or_default())
    }

    pub async fn screenshot(&mut self) -> Option<Screenshot> {
        self.page.as_mut()?.screenshot().await.ok().map(|png| Screenshot(png.into()))
    }

    /// Where later sessions start from, if this one ran Setup.
    pub(crate) async fn login(&mut self) -> Result<Login<'e>, RunError> {
        let mut app = AppUnderTest { url: self.runner.app().url.clone(), ..self.app.by(Author::Tool) };
        if let Some(page) = &mut self.page {
            page.settle().await.map_err(RunError::unreadable_storage)?;
            app.storage = page.storage().await.map_err(RunError::unreadable_storage)?;
        }
        let mut login = self.runner.login.clone();
        (login.app, login.requests, login.fork) = (app, self.requests.clone(), self.instance.fork().await?);
        Ok(login)
    }

    pub async fn finish(self) -> Result<(), RunError> {
        drop(self.page);
        Ok(self.instance.finish().await?)
    }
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
