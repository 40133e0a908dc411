//! Moves the page's clock, and waits for what happens outside it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::Page;
use super::miss::Miss;
use crate::tab::COMMAND_TIMEOUT;
use crate::{AppUnderTest, StepError};

/// One frame. An action is given this long before it, to show that its target is still, and as long after it.
pub(super) const FRAME: Duration = Duration::from_millis(17);
const LONGEST_SLICE: Duration = Duration::from_millis(200);
const SETTLE_TIMEOUT: Duration = Duration::from_secs(2);
/// A document that the page itself navigates to finds the clock at most this far ahead.
pub(super) const PLAN_AHEAD_MS: f64 = 250.0;
/// A page that answers each response with another request is not waited for more often than this at one instant.
const MAX_REQUEST_ROUNDS: u32 = 12;
/// Into how many turns a long wait is split when several pages share it.
const MAX_TURNS: u64 = 20;

pub(super) struct PageClock {
    /// Milliseconds since 1970.
    pub now: f64,
    pub elapsed: Duration,
    /// Events can reach the page from outside at any time, so waits must take real time too.
    pub live: bool,
    pub has_canvas: bool,
    pub requests_before_step: u32,
    /// The date that the next document would start at, and what else its settings were made from.
    planned: Option<(f64, u32, bool)>,
}

impl PageClock {
    pub fn new(app: &AppUnderTest) -> Self {
        let since_epoch = app.date.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH).unwrap_or_default();
        let now = since_epoch.as_millis() as f64;
        Self { now, elapsed: Duration::ZERO, live: false, has_canvas: false, requests_before_step: 0, planned: None }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tick {
    strayed: Option<Miss>,
    left: f64,
    now: f64,
    live: bool,
    has_canvas: bool,
}

/// How much page time a step has spent on waiting, and may spend.
pub(super) struct WaitBudget {
    spent: Duration,
    limit: Duration,
}

impl WaitBudget {
    pub fn up_to(limit: Duration) -> Self {
        Self { spent: Duration::ZERO, limit }
    }

    pub fn spent(&self) -> Duration {
        self.spent
    }

    pub fn is_over(&self) -> bool {
        self.spent >= self.limit
    }
}

impl Page {
    /// The time on the page's clock.
    pub fn now(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.clock.now as u64)
    }

    /// Starts again as a fresh page of the same app at another address.
    pub async fn move_to(&mut self, url: url::Url) -> Result<(), crate::BrowserError> {
        self.app.check_address(&url)?;
        if url.origin() != self.app.url.origin() {
            self.release_tab();
        }
        self.app.url = url;
        self.tab = self.tab.take().or_else(|| self.browser.idle_tab(&self.app));
        self.reset().await
    }

    /// Moves the clock on until the page stops changing, for two seconds at most. Entrance animations are then over.
    pub async fn settle(&mut self) -> Result<(), StepError> {
        let mut waiting = WaitBudget::up_to(SETTLE_TIMEOUT);
        self.call::<bool>("isStirring", json!([])).await?;
        loop {
            let slice = (FRAME * 3).max(waiting.spent / 3);
            waiting.spent += slice;
            self.tick(slice, false).await?;
            if waiting.is_over() || !self.call::<bool>("isStirring", json!([])).await? {
                return Ok(());
            }
        }
    }

    pub(super) async fn advance_clock(&mut self, duration: Duration) -> Result<(), StepError> {
        self.tick(duration, false).await.map(drop)
    }

    /// Lets the page react to a change that it learns of only when the browser draws.
    pub(super) async fn render_frame(&mut self) -> Result<(), StepError> {
        self.tick(FRAME, true).await.map(drop)
    }

    /// Moves the clock on. It stands still while requests are under way. Returns why the last press missed, if it did.
    pub(super) async fn tick(&mut self, duration: Duration, frame: bool) -> Result<Option<Miss>, StepError> {
        if self.peers.others.is_empty() {
            return self.tick_own_clock(duration, frame).await;
        }
        // The pages take turns, so that each sees what the others' timers did in the meantime.
        let turn = Duration::from_millis(duration.as_millis() as u64 / MAX_TURNS).max(LONGEST_SLICE);
        let (mut left, mut missed) = (duration, None);
        loop {
            missed = missed.or(self.tick_own_clock(left.min(turn), frame).await?);
            self.advance_others().await;
            left = left.saturating_sub(turn);
            if left.is_zero() {
                return Ok(missed);
            }
        }
    }

    async fn tick_own_clock(&mut self, duration: Duration, mut frame: bool) -> Result<Option<Miss>, StepError> {
        let (mut left, mut rounds, mut strayed) = (duration.as_millis() as f64, 0, None);
        self.clock.elapsed += duration;
        loop {
            self.prepare_next_document(left, PLAN_AHEAD_MS).await?;
            let requests = self.requests_awaited();
            let awaits_requests = rounds < MAX_REQUEST_ROUNDS;
            let tick: Tick =
                self.call("tick", json!([{ "ms": left, "frame": frame, "stopForRequests": awaits_requests }])).await?;
            rounds = if tick.left < left { 0 } else { rounds + 1 };
            (left, strayed) = (tick.left, strayed.or(tick.strayed));
            (self.clock.now, self.clock.live, self.clock.has_canvas) = (tick.now, tick.live, tick.has_canvas);
            let waited = awaits_requests && (self.wait_for_network_idle().await? || self.requests_awaited() > requests);
            if (left == 0.0 && !waited) || !self.tab().activity.borrow().page.crashes.is_empty() {
                return Ok(strayed);
            }
            frame = false;
        }
    }

    /// Gives the page a little more time to get where a step wants it. False once there is none left.
    pub(super) async fn wait_more(&mut self, waiting: &mut WaitBudget) -> Result<bool, StepError> {
        if waiting.is_over() || !self.tab().activity.borrow().page.crashes.is_empty() {
            return Ok(false);
        }
        // Short slices at first, so that a passing state is seen and little time is taken from a running game.
        let slice = (waiting.spent / 4).clamp(FRAME, LONGEST_SLICE).min(waiting.limit - waiting.spent);
        let slice = Duration::from_millis(slice.as_millis().max(1) as u64);
        let began = Instant::now();
        waiting.spent += slice;
        self.tick(slice, true).await?;
        let has_foreign_frame = !self.tab().activity.borrow().foreign_frames.is_empty();
        let used_network = self.requests_awaited() > self.clock.requests_before_step;
        if self.clock.live || has_foreign_frame || used_network || !self.peers.others.is_empty() {
            tokio::time::sleep_until(began + slice).await;
        }
        Ok(true)
    }

    /// Waits until nothing is loading that is worth waiting for. Returns whether it had to wait.
    pub(super) async fn wait_for_network_idle(&self) -> Result<bool, StepError> {
        let (tab, mut waited) = (self.tab(), false);
        let (mut activity, deadline) = (tab.activity.subscribe(), Instant::now() + COMMAND_TIMEOUT);
        loop {
            let Some(until) = activity.borrow().loading.busy_until().filter(|_| Instant::now() < deadline) else {
                return Ok(waited);
            };
            waited = true;
            let ended =
                activity.wait_for(|activity| activity.lost.is_some() || activity.loading.busy_until().is_none());
            timeout_at(until.min(Instant::now() + LONGEST_SLICE), ended).await.map(drop).ok();
            if activity.borrow().loading.is_parsing() || activity.borrow().lost.is_some() {
                // Only a command that needs the page's thread shows whether a script is stuck while the page loads.
                let ping =
                    async { Ok(tab.session.call("Runtime.evaluate", json!({ "expression": "0" })).await.is_ok()) };
                tab.answered(ping, self.app.timeouts.hang * 2).await?;
            }
        }
    }

    /// Gives a document that loads within the next `span` milliseconds the current time and a new seed. With the same
    /// seed, ids made after a reload would collide with stored ones.
    pub(super) async fn prepare_next_document(&mut self, span: f64, spare: f64) -> Result<(), StepError> {
        let (documents, hold_writes) = {
            let activity = self.tab().activity.borrow();
            (activity.page.documents, activity.rules.hold_writes)
        };
        let earliest = self.clock.now + span;
        let holds = |(date, for_documents, holding)| {
            (earliest..=earliest + spare).contains(&date) && (for_documents, holding) == (documents, hold_writes)
        };
        if self.clock.planned.is_some_and(holds) {
            return Ok(());
        }
        self.clock.planned = Some((earliest + spare, documents, hold_writes));
        let settings = json!({
            "now": earliest + spare,
            "seed": self.app.seed.map(|seed| seed.wrapping_add(documents.wrapping_mul(7919))),
            "seedCrypto": hold_writes || self.app.policy.fresh_data,
            "holdWrites": hold_writes,
            "sendTime": self.app.policy.fresh_data,
        });
        let hang = self.app.timeouts.hang;
        self.tab_mut().set_start_script(&settings, hang).await
    }

    /// Before any other step, the page starts again at that date, since it has already drawn itself with the old one.
    pub(super) async fn set_date(&mut self, local: &str) -> Result<(), StepError> {
        let now = self.call::<Option<f64>>("setDate", json!([local])).await?.filter(|&now| now >= 0.0);
        self.clock.now = now.ok_or_else(|| StepError::Refused(format!("{local} is not a date from 1970 on")))?;
        self.set_date_of_others().await;
        let date = Some(UNIX_EPOCH + Duration::from_millis(self.clock.now as u64));
        self.restart_if_no_step_ran(AppUnderTest { date, ..self.app.clone() }).await
    }

    pub(super) async fn set_seed(&mut self, seed: u32) -> Result<(), StepError> {
        self.call::<Value>("seedRandom", json!([seed])).await?;
        self.restart_if_no_step_ran(AppUnderTest { seed: Some(seed), ..self.app.clone() }).await
    }

    async fn restart_if_no_step_ran(&mut self, app: AppUnderTest) -> Result<(), StepError> {
        if self.touched {
            return self.advance_clock(FRAME).await;
        }
        let author = self.author;
        self.app = app;
        self.reset().await?;
        self.set_author(author);
        Ok(())
    }
}
