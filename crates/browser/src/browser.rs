//! The browser that all runs share, and its pool of tabs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use url::Origin;
use vibeproof_packages::Packages;

use crate::cdp::text;
use crate::chromium::Chromium;
use crate::context::BrowserContext;
use crate::discover::{installed_browsers, named_browser};
use crate::script::driver_script;
use crate::tab::{COMMAND_TIMEOUT, Tab};
use crate::{AppUnderTest, BrowserError, Page, locked};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrowserOptions {
    /// `None` leaves it to [`crate::find_browser`].
    pub executable: Option<PathBuf>,
    /// How many permits there are. A page takes one. A session takes one for each person, or all if it has more people.
    pub max_pages: usize,
    /// Where the browser's profile is made.
    pub scratch: PathBuf,
    /// Whether the browser shows its windows.
    pub headed: bool,
}

/// A share of [`BrowserOptions::max_pages`], which is given back when the last page that holds it closes.
pub(crate) type Permits = Arc<OwnedSemaphorePermit>;

/// Idle tabs beyond one for each permit: a tab serves one origin, and sessions with a back end use several.
const SPARE_TABS: usize = 6;
/// A headless page is laid out for its viewport, but only this corner is drawn, until a screenshot asks for more.
const HEADLESS_WINDOW_SIDE: u32 = 16;
/// The height of a visible window's tab strip and address bar.
const TOOLBAR_HEIGHT: u32 = 140;

impl Default for BrowserOptions {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self { executable: None, max_pages: cores.clamp(2, 6), scratch: std::env::temp_dir(), headed: false }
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
    /// Installed browsers that did not start, such as one with no usable sandbox.
    unusable: Mutex<Vec<PathBuf>>,
    idle: Mutex<Vec<Tab>>,
    permits: Arc<Semaphore>,
    /// The app that hung last. Its later pages run under a debugger, which can say where.
    hung: Mutex<Option<Origin>>,
}

impl Browser {
    pub fn new(mut options: BrowserOptions, packages: Packages) -> Self {
        options.max_pages = options.max_pages.max(1);
        options.executable = options.executable.or_else(named_browser);
        let permits = Arc::new(Semaphore::new(options.max_pages));
        let (driver, running, unusable, idle, hung) = Default::default();
        Self(Arc::new(Shared { options, packages, driver, running, unusable, idle, permits, hung }))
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
        Ok(self.started().await?.version.get().cloned().unwrap_or_default())
    }

    /// The running browser, once it has answered. If one does not start, the next that is installed is tried.
    async fn started(&self) -> Result<Arc<Chromium>, BrowserError> {
        loop {
            let started = async {
                let chromium = self.chromium()?;
                let ask = async || {
                    let answer = or_kill(&chromium, chromium.ask("Browser.getVersion", json!({}))).await?;
                    Ok::<_, BrowserError>(text(&answer["product"]).to_owned())
                };
                chromium.version.get_or_try_init(ask).await?;
                Ok(chromium)
            };
            match started.await {
                Err(BrowserError::Launch { path, .. }) if self.mark_unusable(&path) => {}
                started => return started,
            }
        }
    }

    /// Refuses, with false, if it is the user's choice or the last one, whose failure is then the one to report.
    fn mark_unusable(&self, failed: &Path) -> bool {
        let mut unusable = locked(&self.0.unusable);
        let is_other = |path: PathBuf| path != failed && !unusable.contains(&path);
        let has_other = self.0.options.executable.is_none() && installed_browsers(self.0.options.headed).any(is_other);
        unusable.extend(has_other.then(|| failed.to_owned()));
        has_other
    }

    /// The id of the browser's process, which leads its process group, while it runs.
    pub fn process_id(&self) -> Option<u32> {
        locked(&self.0.running).as_ref().map(|chromium| chromium.process.id())
    }

    /// Opens the app with the app's storage and no other, waiting for a server that is still starting.
    ///
    /// An app that throws or hangs as it loads still gives a page: [`Page::health`] or the first step reports it.
    pub async fn page(&self, app: &AppUnderTest) -> Result<Page, BrowserError> {
        app.check_address(&app.url)?;
        let permits = self.reserve(1).await?;
        let mut page = Page::new(self.clone(), app.clone(), self.idle_tab(app), permits);
        page.reset().await?;
        Ok(page)
    }

    /// Waits for that many permits at once, or for all if there are fewer.
    pub(crate) async fn reserve(&self, count: usize) -> Result<Permits, BrowserError> {
        let count = count.clamp(1, self.max_pages()) as u32;
        self.0.permits.clone().acquire_many_owned(count).await.map(Arc::new).map_err(|_| BrowserError::Gone)
    }

    /// Returns once the app can be opened.
    pub async fn wait_for(&self, app: &AppUnderTest) -> Result<(), BrowserError> {
        self.page(app).await.map(drop)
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
        let BrowserOptions { executable, scratch, headed, .. } = &self.0.options;
        let found = || installed_browsers(*headed).find(|path| !locked(&self.0.unusable).contains(path));
        let executable = executable.clone().or_else(found).ok_or(BrowserError::NotFound)?;
        Ok(running.insert(Arc::new(Chromium::start(&executable, scratch, *headed)?)).clone())
    }

    /// A tab that showed this app before, if one is idle.
    pub(crate) fn idle_tab(&self, app: &AppUnderTest) -> Option<Tab> {
        let mut idle = locked(&self.0.idle);
        let found = idle.iter().rposition(|tab| tab.can_be_reused_for(app))?;
        Some(idle.remove(found))
    }

    pub(crate) async fn new_tab(&self, app: &AppUnderTest) -> Result<Tab, BrowserError> {
        let driver = self.0.driver.get_or_try_init(|| driver_script(&self.0.packages));
        let (started, driver) = tokio::join!(self.started(), driver);
        let (chromium, driver) = (started?, driver?);
        let context = or_kill(&chromium, BrowserContext::create(chromium.clone(), app, driver)).await?;
        self.tab_in(Arc::new(context), app).await
    }

    pub(crate) async fn tab_in(&self, context: Arc<BrowserContext>, app: &AppUnderTest) -> Result<Tab, BrowserError> {
        let (width, height) = match self.0.options.headed {
            true => (app.viewport.width, app.viewport.height + TOOLBAR_HEIGHT),
            false => (HEADLESS_WINDOW_SIDE, HEADLESS_WINDOW_SIDE),
        };
        let page = or_kill(&context.chromium, context.open_page(width, height)).await?;
        Ok(Tab::new(context, page, app.timeouts.hang).await)
    }

    pub(crate) fn note_hang(&self, app: &AppUnderTest) {
        *locked(&self.0.hung) = Some(app.url.origin());
    }

    pub(crate) fn has_hung(&self, app: &AppUnderTest) -> bool {
        *locked(&self.0.hung) == Some(app.url.origin())
    }

    pub(crate) fn keep(&self, tab: Tab) {
        let mut idle = locked(&self.0.idle);
        idle.push(tab);
        if idle.len() > self.max_pages() + SPARE_TABS {
            idle.remove(0);
        }
    }
}

/// Kills a browser that does not answer, so that the next page starts a new one.
async fn or_kill<T>(
    chromium: &Chromium,
    work: impl Future<Output = Result<T, BrowserError>>,
) -> Result<T, BrowserError> {
    timeout(COMMAND_TIMEOUT, work).await.unwrap_or_else(|_| {
        chromium.process.kill();
        Err(BrowserError::Silent(COMMAND_TIMEOUT))
    })
}

impl std::fmt::Debug for Browser {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Browser").field("options", &self.0.options).finish_non_exhaustive()
    }
}
