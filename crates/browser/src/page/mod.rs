//! An open page of the app, and the running of steps on it.

mod capture;
mod expect;
mod fields;
mod keyboard;
mod miss;
mod mouse;
mod navigate;
mod nested;
mod people;
mod properties;
mod script_calls;
mod tabs;
mod time;
mod touch;

use std::time::Duration;

use serde_json::json;
use vibeproof_spec::{Frame, Step, Variables};

use self::mouse::Button;
pub use self::people::People;
use self::tabs::Peers;
use self::time::PageClock;
use crate::browser::Permits;
use crate::snapshot::clip;
use crate::tab::{Tab, rules_for};
use crate::{AppUnderTest, Author, Browser, Crash, Effect, StepError, Trigger, Viewport};

/// One visit to the app. Dropping it frees its tab for the next page.
pub struct Page {
    browser: Browser,
    app: AppUnderTest,
    author: Author,
    /// Absent only while the page is being dropped.
    tab: Option<Tab>,
    clock: PageClock,
    effects_taken: usize,
    /// Whether a step has done anything to the page.
    touched: bool,
    peers: Peers,
    permits: Permits,
}

impl Drop for Page {
    fn drop(&mut self) {
        self.release_tab();
    }
}

impl std::fmt::Debug for Page {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Page").field("url", &self.url()).finish_non_exhaustive()
    }
}

impl Page {
    /// Leaves the tab for another page to use, if it can be cleaned, and closes it otherwise.
    fn release_tab(&mut self) {
        if let Some(tab) = self.tab.take().filter(|tab| tab.can_be_reused_for(&self.app)) {
            tab.activity.send_modify(|activity| activity.rules = rules_for(&self.app, Author::Tool));
            self.browser.keep(tab);
        }
    }

    /// A page that has not loaded anything yet.
    pub(crate) fn new(browser: Browser, app: AppUnderTest, tab: Option<Tab>, permits: Permits) -> Self {
        let (author, clock, peers) = (app.author, PageClock::new(&app), Peers::default());
        Self { browser, app, author, tab, clock, effects_taken: 0, touched: false, peers, permits }
    }

    /// Runs a step. When it returns, the page has done all that it can without its clock moving on.
    pub async fn run(&mut self, step: &Step) -> Result<(), StepError> {
        if self.author == Author::Tool && step.reads_local_data() {
            return Err(StepError::Refused(
                "only steps that the user wrote may read the environment or a local file".into(),
            ));
        }
        let step = self.app.variables.expand(step).map_err(|error| StepError::Refused(error.to_string()))?;
        self.check_health()?;
        self.tab().activity.send_modify(|activity| {
            activity.page.dialogs_in_step = 0;
            activity.loading.begin_step();
        });
        self.clock.requests_before_step = self.requests_awaited();
        let outcome = self.perform(&step).await;
        self.touched |= !matches!(step, Step::Clock(_) | Step::Seed(_) | Step::Dialog(_));
        // A crash is the cause of whatever else went wrong.
        self.check_health()?;
        outcome.map_err(|error| self.redact_error(error))
    }

    async fn perform(&mut self, step: &Step) -> Result<(), StepError> {
        if matches!(step, Step::Open(_) | Step::Reload | Step::Back) {
            self.tab().activity.send_modify(|activity| activity.page.history.trigger = Trigger::default());
        }
        match step {
            Step::Open(address) => self.open_address(address).await,
            Step::Reload => self.reload().await,
            Step::Back => self.back().await,
            Step::Click(target) => self.click(target, Button::Left, 1).await,
            Step::DoubleClick(target) => self.click(target, Button::Left, 2).await,
            Step::RightClick(target) => self.click(target, Button::Right, 1).await,
            Step::Hover(target) => self.hover(target).await,
            Step::Check(target) => self.set_checked(target, true).await,
            Step::Uncheck(target) => self.set_checked(target, false).await,
            Step::Drag { from, to } => self.drag(from, to).await,
            Step::ClickAt { on, point } => self.draw(on, std::slice::from_ref(point)).await,
            Step::Draw { on, through } => self.draw(on, through).await,
            Step::Fill { into, text } => self.fill(into, text).await,
            Step::Select { from, option } => self.select(from, option).await,
            Step::Upload { into, file } => self.upload(into, file).await,
            Step::Scroll { to, within } => self.scroll(to, within.as_ref()).await,
            Step::Type(text) => self.type_text(text).await,
            Step::Press(key) => self.press(key).await,
            Step::Hold { key, duration } => self.hold(key, *duration).await,
            Step::Dialog(answer) => {
                self.tab().activity.send_modify(|activity| activity.page.next_dialog = Some(answer.clone()));
                Ok(())
            }
            &Step::Viewport { width, height } => {
                let hang = self.app.timeouts.hang;
                self.tab_mut().resize(Viewport { width, height }, hang).await?;
                self.render_frame().await
            }
            Step::Wait(duration) => self.advance_clock(*duration).await,
            Step::Clock(date) => self.set_date(date).await,
            Step::Seed(seed) => self.set_seed(*seed).await,
            Step::See(sight) => self.see(sight, true).await,
            Step::NotSee(sight) => self.see(sight, false).await,
            Step::Expect { that, properties } => self.expect(that, properties).await,
            Step::ExpectEffect(effect) => self.expect_effect(effect).await,
            Step::Changes { that, after } | Step::Unchanged { that, after } => {
                let before = self.screenshot_of(that).await?;
                for step in after {
                    Box::pin(self.run(step)).await?;
                }
                self.expect_pixels(step, that, &before).await
            }
            Step::Swipe { on, direction } => self.swipe(on.as_ref(), *direction).await,
            Step::Remember { that, reading, name } => self.remember(that, *reading, name).await,
            Step::Request(_)
            | Step::Query(_)
            | Step::Mail { .. }
            | Step::Repeat { .. }
            | Step::FirstOf(_)
            | Step::Together(_)
            | Step::As(_)
            | Step::Tab(_)
            | Step::Device(_)
            | Step::Timezone(_)
            | Step::Offline(_) => Err(StepError::Refused(format!("`{step}` does not run in a single page"))),
        }
    }

    /// Fails if the page hangs, or has thrown since the last step or call of this. Each crash is reported once.
    pub async fn health(&mut self) -> Result<(), StepError> {
        self.check_health()
    }

    fn check_health(&self) -> Result<(), StepError> {
        let mut failure = None;
        self.tab().activity.send_if_modified(|activity| {
            let first_crash = activity.page.crashes.drain(..).next().map(|(_, crash)| StepError::Crash(crash));
            failure = activity.lost.clone().or(first_crash);
            false
        });
        if failure == Some(StepError::Hang) {
            self.browser.note_hang(&self.app);
        }
        failure.map_or(Ok(()), |error| Err(self.redact_error(error)))
    }

    /// Where the page was stuck, innermost first. It is known from an app's second hang on, so replay the first.
    pub fn hang_stack(&self) -> Vec<Frame> {
        self.tab().activity.borrow().page.paused_at.clone().unwrap_or_default()
    }

    /// The address now, without secrets.
    pub fn url(&self) -> String {
        self.tab.as_ref().map(|tab| self.redact(&tab.activity.borrow().url)).unwrap_or_default()
    }

    /// The HTTP status of the document.
    pub fn status(&self) -> Option<u16> {
        self.tab().activity.borrow().status
    }

    /// How far the page's clock has moved since the page was opened.
    pub fn elapsed(&self) -> Duration {
        self.clock.elapsed
    }

    /// What the page did since the last call, in order and without secrets.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        let mut effects = self.tab().activity.borrow().page.effects[self.effects_taken..].to_vec();
        self.effects_taken += effects.len();
        for text in effects.iter_mut().filter_map(Effect::text_mut) {
            *text = clip(&self.redact(text), 2000);
        }
        effects
    }

    /// Says who wrote the steps that follow. [`Page::reset`] goes back to the app's author.
    pub fn set_author(&mut self, author: Author) {
        self.author = author;
        let rules = rules_for(&self.app, author);
        let expression = format!("__vibeproof.holdWrites({})", rules.hold_writes);
        self.tab().session.tell("Runtime.evaluate", json!({ "expression": expression }));
        self.tab().activity.send_modify(|activity| activity.rules = rules);
    }

    /// The values that later steps are filled in with.
    pub fn variables_mut(&mut self) -> &mut Variables {
        &mut self.app.variables
    }

    fn requests_awaited(&self) -> u32 {
        self.tab().activity.borrow().page.requests
    }

    fn tab(&self) -> &Tab {
        self.tab.as_ref().expect("an open page has a tab")
    }

    fn tab_mut(&mut self) -> &mut Tab {
        self.tab.as_mut().expect("an open page has a tab")
    }

    fn redact(&self, text: &str) -> String {
        self.app.variables.redact(text)
    }

    /// Page text for a message. Secrets go first, since half of one would no longer be recognised.
    fn quote(&self, text: &str, characters: usize) -> String {
        format!("\"{}\"", clip(&self.redact(text), characters))
    }

    fn redact_error(&self, error: StepError) -> StepError {
        match error {
            StepError::Target { problem, message } => StepError::Target { problem, message: self.redact(&message) },
            StepError::Unmet(message) => StepError::Unmet(self.redact(&message)),
            StepError::Refused(message) => StepError::Refused(self.redact(&message)),
            StepError::Crash(Crash { message, mut stack }) => {
                stack.iter_mut().for_each(|frame| frame.url = self.redact(&frame.url));
                StepError::Crash(Crash { message: clip(&self.redact(&message), 2000), stack })
            }
            other => other,
        }
    }
}
