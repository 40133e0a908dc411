//! What a page needs in order to be one of several: further tabs, popups, a shared clock and messages from the others.

use std::sync::Mutex;
use std::time::{Duration, UNIX_EPOCH};

use futures::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use super::Page;
use super::time::FRAME;
use crate::browser::Permits;
use crate::tab::Tab;
use crate::{AppUnderTest, Browser, BrowserError, StepError, locked};

/// How long a popup that the page announced may take to appear.
const POPUP_TIMEOUT: Duration = Duration::from_secs(10);
/// The real time that a message from a server or from another tab is given to arrive.
const DELIVERY_TIME: Duration = Duration::from_millis(300);
/// Added to the seed for each further tab, so that two tabs do not make the same ids.
const SEED_STEP_PER_TAB: u32 = 15_485_863;

/// A page's place among the pages of a session.
#[derive(Default)]
pub(super) struct Peers {
    /// The person's index, and the tab's number.
    pub id: (usize, u32),
    /// While this page runs a step, it holds the session's other pages and moves their clocks with its own.
    pub others: Vec<Page>,
    pub loads_popups: bool,
    /// When another page last acted, unless this one has received the result since.
    pub others_acted: Option<Instant>,
    /// Dropping the receiver says that this page is ready to send input. The sender tells when all are.
    pub input_barrier: Mutex<Option<(watch::Receiver<()>, watch::Sender<()>)>>,
}

impl Page {
    /// Opens the app in a new browser context, or in a cleaned one.
    pub(super) async fn open_person(
        browser: &Browser,
        app: AppUnderTest,
        permits: &Permits,
    ) -> Result<Self, BrowserError> {
        let tab = browser.idle_tab(&app);
        let mut page = Self::new(browser.clone(), app, tab, permits.clone());
        page.peers.loads_popups = true;
        page.reset().await?;
        Ok(page)
    }

    /// Opens the app in another tab that shares this one's cookies and storage.
    pub(super) async fn open_tab(&mut self, number: u32) -> Result<Self, StepError> {
        let tab = self.browser.tab_in(self.tab().context.clone(), &self.app).await?;
        let mut page = self.sibling(tab, number);
        page.load_app().await?;
        Ok(page)
    }

    /// The next window that this page has opened, once it has loaded.
    pub(super) async fn take_popup(&mut self, number: u32) -> Option<Self> {
        let mut address = None;
        self.tab().activity.send_modify(|activity| address = activity.page.popups.pop_front());
        let (address, context) = (address?, self.tab().context.clone());
        let attached = timeout(POPUP_TIMEOUT, async { context.popups.lock().await.recv().await }).await;
        let Ok(Some(attached)) = attached else {
            self.tab().activity.send_modify(|activity| activity.page.popups.clear());
            return None;
        };
        let tab = Tab::new(context, attached, self.app.timeouts.hang).await;
        let mut popup = self.sibling(tab, number);
        if address.starts_with("http") {
            popup.wait_for_activity(|activity| activity.page.documents > 0 || !activity.page.effects.is_empty()).await;
        }
        // A crash or a hang stays on record, for the session's health check.
        popup.finish_navigation().await.ok();
        Some(popup)
    }

    fn sibling(&mut self, tab: Tab, number: u32) -> Self {
        let steps = number.wrapping_sub(self.peers.id.1);
        let app = AppUnderTest {
            seed: self.app.seed.map(|seed| seed.wrapping_add(steps.wrapping_mul(SEED_STEP_PER_TAB))),
            date: Some(UNIX_EPOCH + Duration::from_millis(self.clock.now as u64)),
            author: self.author,
            ..self.app.clone()
        };
        let mut page = Self::new(self.browser.clone(), app, Some(tab), self.permits.clone());
        page.peers.id = (self.peers.id.0, number);
        // Neither may restart from now on, since that would clear the storage of both.
        (self.touched, page.touched) = (true, true);
        page
    }

    /// Whether the app has closed this tab.
    pub(super) fn is_closed(&self) -> bool {
        self.tab().activity.borrow().closed
    }

    pub(super) fn shows_app(&self) -> bool {
        let activity = self.tab().activity.borrow();
        !activity.closed && activity.rules.is_app_origin(&activity.url)
    }

    pub(super) fn has_socket(&self) -> bool {
        self.tab().activity.borrow().page.opened_socket
    }

    pub(super) fn bring_to_front(&self) {
        self.tab().session.tell("Page.bringToFront", json!({}));
    }

    /// Cuts or restores the network of this page's browser context.
    pub(super) async fn set_offline(&mut self, offline: bool) -> Result<(), StepError> {
        self.touched = true;
        let switched = async {
            self.tab().context.set_offline(offline).await;
            Ok(())
        };
        self.tab().answered(switched, self.app.timeouts.hang).await?;
        self.advance_clock(FRAME).await
    }

    /// Gives a message that was sent at that time the real time to arrive, and lets the page react.
    pub(super) async fn await_delivery(&mut self, sent: Instant) -> Result<(), StepError> {
        sleep_until(sent + DELIVERY_TIME).await;
        self.advance_clock(FRAME).await
    }

    /// Moves the clock on to that time, firing its timers.
    pub(super) fn advance_to(&mut self, now: f64) -> BoxFuture<'_, Result<(), StepError>> {
        Box::pin(async move {
            let behind = Duration::from_millis((now - self.clock.now) as u64);
            if behind.is_zero() { Ok(()) } else { self.advance_clock(behind).await }
        })
    }

    /// Moves the other pages' clocks on to this one's. A crash or a hang stays on that page's record.
    pub(super) async fn advance_others(&mut self) {
        let now = self.clock.now;
        join_all(self.peers.others.iter_mut().map(|page| page.advance_to(now))).await;
    }

    /// Sets the other pages' dates to this one's, firing no timer.
    pub(super) async fn set_date_of_others(&mut self) {
        for page in &mut self.peers.others {
            page.clock.now = self.clock.now;
            page.call::<Value>("setDate", json!([self.clock.now])).await.ok();
        }
    }

    /// In a `together` step, waits until every page is ready to send its input.
    pub(super) async fn await_input_barrier(&self) {
        let barrier = locked(&self.peers.input_barrier).take();
        if let Some((ready, all_ready)) = barrier {
            drop(ready);
            all_ready.closed().await;
        }
    }
}
