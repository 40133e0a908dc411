//! A page together with the instance of the app that it shows.

use std::ops::{Deref, DerefMut};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use vibeproof_browser::{AppUnderTest, Browser, BrowserError, Effect, Page, People, StepError};
use vibeproof_spec::Step;

use crate::{Environment, Instance};

/// Opens pages, each on a fresh instance.
#[derive(Clone)]
pub struct Launcher<'a> {
    browser: &'a Browser,
    environment: &'a dyn Environment,
    /// The settings of its pages.
    pub app: AppUnderTest,
}

impl<'a> Launcher<'a> {
    pub fn new(browser: &'a Browser, environment: &'a dyn Environment) -> Self {
        Self { browser, environment, app: environment.app().clone() }
    }

    /// The same environment, with other settings for its pages.
    #[must_use]
    pub fn with(&self, app: AppUnderTest) -> Self {
        Self { app, ..*self }
    }

    pub async fn open(&self) -> Result<AppPage, BrowserError> {
        let (instance, app) = start(self.environment, &self.app).await?;
        Ok(AppPage { page: self.browser.page(&app).await?, origins: Origins::new(&app, &self.app), instance })
    }

    /// As [`Self::open`], for steps that use further tabs.
    pub async fn open_tabs(&self) -> Result<AppPage<People>, BrowserError> {
        let (instance, app) = start(self.environment, &self.app).await?;
        let page = People::open(self.browser, &app, &[]).await?;
        Ok(AppPage { page, origins: Origins::new(&app, &self.app), instance })
    }
}

/// A fresh instance, and the settings with its address.
pub(crate) async fn start(
    environment: &dyn Environment,
    app: &AppUnderTest,
) -> Result<(Box<dyn Instance>, AppUnderTest), BrowserError> {
    let instance = environment.fresh().await?;
    let app = AppUnderTest { url: instance.url().clone(), ..app.clone() };
    instance.set_time(app.date.unwrap_or_else(SystemTime::now)).await?;
    Ok((instance, app))
}

/// Rewrites an instance's origin as the app's, so that what two sessions report can be compared.
pub(crate) struct Origins {
    instance: String,
    app: String,
}

impl Origins {
    pub fn new(instance: &AppUnderTest, app: &AppUnderTest) -> Self {
        let [instance, app] = [instance, app].map(|it| it.url.origin().ascii_serialization() + "/");
        Self { instance, app }
    }

    pub fn normalize<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        if self.instance == self.app {
            return value;
        }
        let json = serde_json::to_string(&value).unwrap_or_default();
        serde_json::from_str(&json.replace(&self.instance, &self.app)).unwrap_or(value)
    }

    pub fn normalize_error(&self, error: StepError) -> StepError {
        match error {
            StepError::Crash(crash) => StepError::Crash(self.normalize(crash)),
            other => other,
        }
    }
}

pub struct AppPage<P = Page> {
    page: P,
    instance: Box<dyn Instance>,
    origins: Origins,
}

impl<P> AppPage<P> {
    /// Rewrites addresses on this instance as addresses of [`Environment::app`].
    pub fn normalize<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        self.origins.normalize(value)
    }
}

impl AppPage<People> {
    pub async fn run(&mut self, step: &Step) -> Result<(), StepError> {
        self.instance.set_time(self.page.now()).await?;
        self.page.run(step).await.map_err(|error| self.origins.normalize_error(error))
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.origins.normalize(self.page.take_effects())
    }
}

impl AppPage {
    pub async fn run(&mut self, step: &Step) -> Result<(), StepError> {
        self.instance.set_time(self.page.now()).await?;
        self.page.run(step).await.map_err(|error| self.origins.normalize_error(error))
    }

    /// Stops at the first step that fails.
    pub async fn run_all(&mut self, steps: &[Step]) -> Result<(), StepError> {
        for step in steps {
            self.run(step).await?;
        }
        Ok(())
    }

    pub async fn health(&mut self) -> Result<(), StepError> {
        self.page.health().await.map_err(|error| self.origins.normalize_error(error))
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.origins.normalize(self.page.take_effects())
    }

    /// Starts again on a fresh instance. The page keeps its browser permit.
    pub async fn restart(&mut self, launcher: &Launcher<'_>) -> Result<(), BrowserError> {
        self.instance.finish().await?;
        let (instance, app) = start(launcher.environment, &launcher.app).await?;
        self.page.move_to(app.url.clone()).await?;
        (self.origins, self.instance) = (Origins::new(&app, &launcher.app), instance);
        Ok(())
    }

    pub async fn finish(self) -> Result<(), BrowserError> {
        drop(self.page);
        self.instance.finish().await
    }
}

impl<P> Deref for AppPage<P> {
    type Target = P;

    fn deref(&self) -> &P {
        &self.page
    }
}

impl<P> DerefMut for AppPage<P> {
    fn deref_mut(&mut self) -> &mut P {
        &mut self.page
    }
}

/// The outer error is our own failure. The inner one says what went wrong in the app.
pub fn app_result<T>(outcome: Result<T, StepError>) -> Result<Result<T, StepError>, BrowserError> {
    match outcome {
        Err(StepError::Browser(error)) => Err(error),
        outcome => Ok(outcome),
    }
}
