//! The warm browser that serves every run, and its pool of tabs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::timeout;
use url::Origin;
use vibeproof_packages::Packages;
use vibeproof_spec::Step;

use crate::cdp::text;
use crate::chromium::Chromium;
use crate::script::driver_script;
use crate::tab::{SILENCE_LIMIT, Tab};
use crate::{AppUnderTest, Author, BrowserError, Page, SetupError, find_browser, locked};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrowserOptions {
    /// `None` leaves it to [`find_browser`].
    pub executable: Option<PathBuf>,
    /// How many pages may be open at once. [`Browser::page`] waits for a free place.
    pub max_pages: usize,
    /// Where the browser's profile is made.
    pub scratch: PathBuf,
}

impl Default for BrowserOptions {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self { executable: None, max_pages: cores.clamp(2, 6), scratch: std::env::temp_dir() }
    }
}

impl BrowserOptions {
    /// The defaults, with the browser that [`find_browser`] gives.
    pub fn from_env() -> Self {
        Self { executable: find_browser(), ..Self::default() }
    }
}

/// A handle on a browser that starts on first use, and again if it dies. The browser ends with the last handle.
#[derive(Clone)]
pub struct Browser(Arc<Shared>);

struct Shared {
    options: BrowserOptions,
    packages: Packages,
    driver: OnceCell<String>,
    running: Mutex<Option<Arc<Chromium>>>,
    idle: Mutex<Vec<Tab>>,
    places: Arc<Semaphore>,
    /// The app that hung last. Its later pages run under a debugger, which can say where.
    hung: Mutex<Option<Origin>>,
}

impl Browser {
    pub fn new(mut options: BrowserOptions, packages: Packages) -> Self {
        options.max_pages = options.max_pages.max(1);
        let places = Arc::new(Semaphore::new(options.max_pages));
        let (driver, running, idle, hung) = Default::default();
        Self(Arc::new(Shared { options, packages, driver, running, idle, places, hung }))
    }

    pub fn max_pages(&self) -> usize {
        self.0.options.max_pages
    }

    /// Starts the browser without waiting for it. If that fails, the first page says why.
    pub fn warm(&self) {
        self.chromium().ok();
    }

    /// Starts the browser, and returns its name and version.
    pub async fn version(&self) -> Result<String, BrowserError> {
        let chromium = self.chromium()?;
        let answer = timeout(SILENCE_LIMIT, chromium.ask("Browser.getVersion", json!({}))).await;
        Ok(text(&answer.map_err(|_| BrowserError::Silent(SILENCE_LIMIT))??["product"]).to_owned())
    }

    /// The id of the browser's process, which leads its process group, while it runs.
    pub fn process_id(&self) -> Option<u32> {
        locked(&self.0.running).as_ref().map(|chromium| chromium.process.id())
    }

    /// Opens the app with the subject's storage and no other, waiting for a server that is still starting.
    ///
    /// An app that throws or hangs as it loads still gives a page: [`Page::health`] or the first step reports it.
    pub async fn page(&self, subject: &AppUnderTest) -> Result<Page, BrowserError> {
        subject.admit(&subject.url)?;
        let place = self.0.places.clone().acquire_owned().await.map_err(|_| BrowserError::Gone)?;
        Page::open(self.clone(), subject.clone(), place).await
    }

    /// Returns once the app can be opened.
    pub async fn wait_for(&self, subject: &AppUnderTest) -> Result<(), BrowserError> {
        self.page(subject).await.map(drop)
    }

    /// Runs the user's Setup steps once. Every page of the subject that is returned starts with the login they made.
    pub async fn log_in(&self, subject: &AppUnderTest, steps: &[Step]) -> Result<AppUnderTest, SetupError> {
        let Some(last) = steps.len().checked_sub(1) else { return Ok(subject.clone()) };
        let opened = self.page(&subject.by(Author::User)).await;
        let mut page = opened.map_err(|error| SetupError { index: 0, error: error.into() })?;
        for (index, step) in steps.iter().enumerate() {
            page.run(step).await.map_err(|error| SetupError { index, error })?;
        }
        let storage = async {
            page.settle().await?;
            page.storage().await
        };
        Ok(AppUnderTest {
            storage: storage.await.map_err(|error| SetupError { index: last, error })?,
            ..subject.clone()
        })
    }

    /// Ends the browser now. Pages that are still open fail, and a later page starts a new browser.
    pub async fn close(&self) {
        let running = locked(&self.0.running).take();
        running.inspect(|chromium| chromium.process.kill());
        locked(&self.0.idle).clear();
    }

    pub(crate) fn packages(&self) -> &Packages {
        &self.0.packages
    }

    fn chromium(&self) -> Result<Arc<Chromium>, BrowserError> {
        let mut running = locked(&self.0.running);
        if let Some(chromium) = running.as_ref().filter(|chromium| !chromium.root.is_closed()) {
            return Ok(chromium.clone());
        }
        locked(&self.0.idle).clear();
        let executable = self.0.options.executable.clone().or_else(find_browser).ok_or(BrowserError::NotFound)?;
        Ok(running.insert(Arc::new(Chromium::start(&executable, &self.0.options.scratch)?)).clone())
    }

    /// A tab that showed this app before, if one is idle.
    pub(crate) fn idle_tab(&self, subject: &AppUnderTest) -> Option<Tab> {
        let mut idle = locked(&self.0.idle);
        let found = idle.iter().rposition(|tab| tab.can_serve(subject))?;
        Some(idle.remove(found))
    }

    pub(crate) async fn new_tab(&self, subject: &AppUnderTest) -> Result<Tab, BrowserError> {
        let chromium = self.chromium()?;
        let driver = self.0.driver.get_or_try_init(|| driver_script(&self.0.packages)).await?;
        timeout(SILENCE_LIMIT, Tab::open(chromium.clone(), subject, driver)).await.unwrap_or_else(|_| {
            chromium.process.kill();
            Err(BrowserError::Silent(SILENCE_LIMIT))
        })
    }

    pub(crate) fn note_hang(&self, subject: &AppUnderTest) {
        *locked(&self.0.hung) = Some(subject.url.origin());
    }

    pub(crate) fn has_hung(&self, subject: &AppUnderTest) -> bool {
        *locked(&self.0.hung) == Some(subject.url.origin())
    }

    pub(crate) fn keep(&self, tab: Tab) {
        let mut idle = locked(&self.0.idle);
        idle.push(tab);
        if idle.len() > self.max_pages() {
            idle.remove(0);
        }
    }
}

impl std::fmt::Debug for Browser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Browser").field("options", &self.0.options).finish_non_exhaustive()
    }
}
