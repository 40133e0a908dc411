//! Loads the app afresh, and moves between its pages.

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, timeout};
use url::Url;

use super::Page;
use super::time::{FRAME, PageClock};
use crate::activity::{Activity, PageState};
use crate::cdp::text;
use crate::tab::rules_for;
use crate::traffic::BLANK_PAGE;
use crate::{BrowserError, Effect, StepError};

/// What the browser says of a server that is not listening yet, or is restarting.
const NOT_READY: &[&str] = &["CONNECTION_REFUSED", "CONNECTION_RESET", "CONNECTION_CLOSED", "EMPTY_RESPONSE"];
const MAX_RETRY_DELAY: Duration = Duration::from_millis(500);
/// The page time that loading a document takes.
const LOAD_MS: f64 = 50.0;
/// How long a reload or a step back may take to start.
const NAVIGATION_START_TIMEOUT: Duration = Duration::from_secs(10);

impl Page {
    /// Starts again as a fresh page of the app. It works after a hang, and after the browser died.
    pub async fn reset(&mut self) -> Result<(), BrowserError> {
        match self.restart().await {
            Err(StepError::Browser(BrowserError::Gone)) => self.restart().await,
            other => other,
        }
        .or_else(|error| match error {
            StepError::Browser(ours) => Err(ours),
            // The app's own failure is reported by `health` or by the first step.
            _ => Ok(()),
        })
    }

    async fn restart(&mut self) -> Result<(), StepError> {
        (self.author, self.effects_taken, self.touched) = (self.app.author, 0, false);
        self.clock = PageClock::new(&self.app);
        let reusable = self.tab.as_ref().is_some_and(|tab| tab.can_be_reused_for(&self.app));
        if !reusable || self.restore_storage().await.is_err() {
            self.tab = Some(self.browser.new_tab(&self.app).await?);
            self.restore_storage().await?;
        }
        self.tab().context.set_loads_popups(self.peers.loads_popups);
        self.load_app().await
    }

    /// Opens the app's first address, with whatever the browser context has stored.
    pub(super) async fn load_app(&mut self) -> Result<(), StepError> {
        let (rules, viewport) = (rules_for(&self.app, self.author), self.app.viewport);
        let (has_hung, hang) = (self.browser.has_hung(&self.app), self.app.timeouts.hang);
        let tab = self.tab_mut();
        if has_hung {
            tab.attach_debugger();
        }
        tab.used = true;
        tab.activity.send_modify(|activity| (activity.rules, activity.page) = (rules, PageState::default()));
        tab.resize(viewport, hang).await?;
        self.prepare_next_document(0.0, 0.0).await?;
        self.load(&self.app.url).await?;
        self.wait_for_network_idle().await?;
        self.tab().session.tell("Page.resetNavigationHistory", json!({}));
        self.advance_clock(FRAME).await
    }

    /// Leaves the tab with the app's cookies and storage, and nothing else.
    async fn restore_storage(&self) -> Result<(), StepError> {
        let (tab, stored) = (self.tab(), &self.app.storage);
        let origin = self.app.url.origin().ascii_serialization();
        if tab.activity.borrow().page.opened_database {
            let kinds = json!({ "origin": origin, "storageTypes": "indexeddb,cache_storage,file_systems" });
            self.command("Storage.clearDataForOrigin", kinds).await?;
        }
        if !tab.used && stored.has_origin_data() {
            self.command("Page.navigate", json!({ "url": format!("{origin}{BLANK_PAGE}") })).await?;
        }
        let in_page = async {
            let entries = json!([{ "local": stored.local, "session": stored.session, "databases": stored.databases }]);
            if tab.used || stored.has_origin_data() { self.call::<()>("resetStorage", entries).await } else { Ok(()) }
        };
        let cookies = async {
            if tab.used {
                tab.ask_context("Storage.clearCookies", json!({})).await?;
            }
            if !stored.cookies.is_empty() {
                tab.ask_context("Storage.setCookies", json!({ "cookies": stored.cookies })).await?;
            }
            Ok(())
        };
        tokio::try_join!(in_page, cookies).map(drop)
    }

    /// Navigates, and retries while the server is not ready.
    async fn load(&self, url: &Url) -> Result<(), StepError> {
        let deadline = Instant::now() + self.app.timeouts.server;
        let mut pause = Duration::from_millis(50);
        let unreachable = |reason: String| BrowserError::Unreachable { url: self.redact(url.as_str()), reason }.into();
        loop {
            let (effects, documents) = {
                let activity = self.tab().activity.borrow();
                (activity.page.effects.len(), activity.page.documents)
            };
            self.tab().activity.send_modify(|activity| activity.status = None);
            let answer = match self.command("Page.navigate", json!({ "url": url })).await {
                Err(StepError::Browser(BrowserError::Silent(limit))) => {
                    return Err(unreachable(format!("no answer came in {} s", limit.as_secs())));
                }
                answer => answer?,
            };
            let failure = text(&answer["errorText"]);
            if failure.is_empty() && !answer["loaderId"].is_null() {
                self.wait_for_activity(|activity| activity.page.documents > documents).await;
            }
            let reason = match (self.status(), failure) {
                (Some(status @ 502..=504), _) => format!("it answers with status {status}"),
                // An error status with no body counts as a failure, but the server did answer.
                (Some(_), _) if !failure.contains("ABORTED") => return Ok(()),
                (_, "") => return Ok(()),
                _ if answer["isDownload"] == true && documents > 0 => return Ok(()),
                _ => failure.to_owned(),
            };
            match self.tab().activity.borrow().page.effects.get(effects) {
                // As after a click, the page stays where it was, and the effect says why.
                Some(Effect::HeldWrite { .. }) if documents > 0 => return Ok(()),
                Some(Effect::Departure { url: to }) => {
                    return Err(BrowserError::Redirected { url: self.redact(url.as_str()), to: self.redact(to) }.into());
                }
                _ => {}
            }
            if self.tab().activity.borrow().offline {
                return Err(StepError::Unmet(format!("{} does not load while offline", url.path())));
            }
            let starting =
                self.status().is_some_and(|status| status >= 500) || NOT_READY.iter().any(|it| failure.contains(it));
            if !starting || Instant::now() + pause > deadline {
                return Err(unreachable(reason));
            }
            tokio::time::sleep(pause).await;
            pause = MAX_RETRY_DELAY.min(pause * 2);
            self.tab().activity.send_modify(|activity| {
                activity.page.effects.truncate(effects);
                activity.page.crashes.clear();
            });
        }
    }

    pub(super) async fn wait_for_activity(&self, condition: impl Fn(&Activity) -> bool) {
        let mut activity = self.tab().activity.subscribe();
        timeout(NAVIGATION_START_TIMEOUT, activity.wait_for(|activity| activity.lost.is_some() || condition(activity)))
            .await
            .map(drop)
            .ok();
    }

    pub(super) async fn open_address(&mut self, address: &str) -> Result<(), StepError> {
        let (rules, here) = {
            let activity = self.tab().activity.borrow();
            (activity.rules.clone(), activity.url.clone())
        };
        let base =
            Url::parse(&here).ok().filter(|_| rules.is_app_origin(&here)).unwrap_or_else(|| self.app.url.clone());
        let url =
            base.join(address).map_err(|error| StepError::Refused(format!("{address} is not an address: {error}")))?;
        self.app.check_address(&url).map_err(|error| StepError::Refused(error.to_string()))?;
        if !rules.may_leave && !rules.is_app_origin(url.as_str()) {
            return Err(StepError::Refused(format!("{address} is outside the app, and this step may not leave it")));
        }
        self.prepare_next_document(LOAD_MS, 0.0).await?;
        match self.load(&url).await {
            Err(StepError::Browser(error @ BrowserError::Redirected { .. })) => {
                Err(StepError::Refused(error.to_string()))
            }
            other => other,
        }?;
        self.finish_navigation().await
    }

    pub(super) async fn reload(&mut self) -> Result<(), StepError> {
        self.prepare_next_document(LOAD_MS, 0.0).await?;
        self.navigate_with("Page.reload", json!({})).await
    }

    pub(super) async fn back(&mut self) -> Result<(), StepError> {
        let history = self.command("Page.getNavigationHistory", json!({})).await?;
        let previous = history["currentIndex"].as_u64().and_then(|index| index.checked_sub(1));
        let Some(previous) = previous else {
            return Err(StepError::Unmet("there is no earlier page to go back to".into()));
        };
        self.prepare_next_document(LOAD_MS, 0.0).await?;
        self.navigate_with(
            "Page.navigateToHistoryEntry",
            json!({ "entryId": history["entries"][previous as usize]["id"] }),
        )
        .await
    }

    /// Sends a command that is answered before its navigation begins.
    async fn navigate_with(&mut self, method: &'static str, params: serde_json::Value) -> Result<(), StepError> {
        let progress = |activity: &Activity| (activity.moves, activity.page.effects.len());
        let before = progress(&self.tab().activity.borrow());
        self.command(method, params).await?;
        self.wait_for_activity(|activity| progress(activity) != before || activity.loading.busy_until().is_some())
            .await;
        self.finish_navigation().await
    }

    pub(super) async fn finish_navigation(&mut self) -> Result<(), StepError> {
        self.wait_for_network_idle().await?;
        self.advance_clock(FRAME).await
    }
}
