//! The people of one session, each with a browser context and tabs of their own, all on one clock.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures::future::BoxFuture;
use tokio::time::Instant;
use vibeproof_spec::{Device, Step, Variables};

use super::Page;
use crate::browser::Permits;
use crate::{AppUnderTest, Browser, BrowserError, Effect, StepError, Viewport};

/// Added to the seed for each further person, so that two people do not draw the same numbers.
const SEED_STEP_PER_PERSON: u32 = 104_729;
const MAX_PEOPLE: usize = 12;
const MAX_PAGES: usize = 36;

struct Person {
    /// `None` for whoever acts before any `as` step.
    name: Option<String>,
    app: AppUnderTest,
    tab: u32,
    has_acted: bool,
}

/// For a model's steps. A `repeat` whose end never comes would otherwise take ten minutes.
const MOST_TRIES: u32 = 1200;

/// Runs every step but `request`, `query` and `mail`.
pub struct People {
    browser: Browser,
    /// Its variables are shared by all pages.
    pub(super) app: AppUnderTest,
    permits: Permits,
    people: Vec<Person>,
    /// An index into `people`. `None` until the first step.
    pub(super) current: Option<usize>,
    pub(super) pages: Vec<Page>,
    /// Of pages that were replaced.
    earlier_effects: Vec<Effect>,
    last_action: Option<Instant>,
    /// Steps that were run or tried in a page.
    tries: u32,
}

impl std::fmt::Debug for People {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("People").field("pages", &self.pages).finish_non_exhaustive()
    }
}

impl People {
    /// Takes at once all the permits that these steps need, so that two sessions never wait for each other.
    pub async fn open(browser: &Browser, app: &AppUnderTest, steps: &[Step]) -> Result<Self, BrowserError> {
        app.check_address(&app.url)?;
        let permits = browser.reserve(app.people_in(steps).len()).await?;
        let (browser, app) = (browser.clone(), app.clone());
        let (people, pages, earlier_effects) = Default::default();
        let mut session =
            Self { browser, app, permits, people, current: None, pages, earlier_effects, last_action: None, tries: 0 };
        if !matches!(steps.first(), Some(Step::As(_) | Step::Device(_) | Step::Timezone(_) | Step::Together(_))) {
            let person = session.current_person();
            session.open_first_tab(person).await?;
        }
        Ok(session)
    }

    /// The page that the next step would run in, if it is open.
    pub fn page(&mut self) -> Option<&mut Page> {
        let index = self.page_index(self.current?)?;
        self.pages.get_mut(index)
    }

    /// The page that the next step would run in. A person's first page opens when it is first needed, since `device`
    /// and `timezone` may come before.
    pub async fn open_page(&mut self) -> Result<&mut Page, StepError> {
        let index = self.current_page().await?;
        Ok(&mut self.pages[index])
    }

    /// The name of the person who is acting.
    pub fn name(&self) -> Option<&str> {
        self.people[self.current?].name.as_deref()
    }

    /// The time on the session's clock.
    pub fn now(&self) -> SystemTime {
        let latest = self.latest_time().map(|now| UNIX_EPOCH + Duration::from_millis(now as u64));
        latest.or(self.app.date).unwrap_or_else(SystemTime::now)
    }

    pub fn variables_mut(&mut self) -> &mut Variables {
        &mut self.app.variables
    }

    /// What all pages did since the last call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.earlier_effects.drain(..).chain(self.pages.iter_mut().flat_map(Page::take_effects)).collect()
    }

    /// What the init script has passed to `__vibeproof.reportCoverage`, in any page.
    pub fn coverage(&self) -> Vec<String> {
        self.pages.iter().flat_map(|page| page.tab().activity.borrow().page.coverage.clone()).collect()
    }

    /// Stores in `app` what each person's browser now holds, so that later sessions start with these logins.
    pub async fn save_logins(&mut self, app: &mut AppUnderTest) -> Result<(), StepError> {
        let has_unnamed = self.people.iter().any(|person| person.name.is_none());
        for (index, person) in self.people.iter().enumerate() {
            let own = self.pages.iter_mut().filter(|page| page.peers.id.0 == index && !page.is_closed());
            let Some(page) = own.min_by_key(|page| (!page.shows_app(), page.peers.id.1 != person.tab)) else {
                continue;
            };
            page.settle().await?;
            let storage = page.storage().await?;
            match &person.name {
                Some(name) if has_unnamed || index > 0 => app.other_people.push((name.clone(), storage)),
                name => (app.person, app.storage) = (name.clone(), storage),
            }
        }
        Ok(())
    }

    pub fn run<'a>(&'a mut self, step: &'a Step) -> BoxFuture<'a, Result<(), StepError>> {
        Box::pin(async move {
            match step {
                Step::As(name) => self.switch_person(name).await,
                Step::Tab(number) => self.switch_tab(*number).await,
                Step::Device(device) => self.set_device(*device),
                Step::Timezone(zone) => self.set_timezone(zone).await,
                Step::Repeat { steps, until, limit } => self.repeat(steps, until, *limit).await,
                Step::FirstOf(actions) => self.first_of(actions).await,
                Step::Together(people) => self.together(people).await,
                Step::Changes { .. } | Step::Unchanged { .. } if step.walk().any(needs_session) => {
                    self.compare_pixels(step).await
                }
                _ => self.run_in_page(step).await,
            }
        })
    }

    async fn run_in_page(&mut self, step: &Step) -> Result<(), StepError> {
        self.tries += 1;
        if self.tries > MOST_TRIES && self.app.author != crate::Author::User {
            return Err(StepError::Refused(format!(
                "the steps took over {MOST_TRIES} tries; reach that state in a shorter way"
            )));
        }
        let index = self.prepare_page(step).await?;
        let mut page = self.pages.remove(index);
        page.peers.others = std::mem::take(&mut self.pages);
        let outcome = match step {
            Step::Offline(offline) => page.set_offline(*offline).await,
            _ => page.run(step).await,
        };
        self.pages = std::mem::take(&mut page.peers.others);
        self.pages.insert(index, page);
        self.finish_step(index, step, outcome).await?;
        self.check_other_pages()
    }

    /// Brings the current page up to date with the others, and returns its index.
    pub(super) async fn prepare_page(&mut self, step: &Step) -> Result<usize, StepError> {
        let index = self.current_page().await?;
        let (now, person) = (self.latest_time().unwrap_or_default(), self.pages[index].peers.id.0);
        let has_tabs = self.pages.iter().filter(|page| page.peers.id.0 == person).count() > 1;
        let page = &mut self.pages[index];
        page.app.variables.saved.clone_from(&self.app.variables.saved);
        page.advance_to(now).await?;
        // `not_see` would pass just because the answer to this page's own action is still on its way.
        let own_action = self.last_action.filter(|_| page.has_socket() && matches!(step, Step::NotSee(_)));
        let others_action = page.peers.others_acted.take().filter(|_| has_tabs || page.clock.live);
        if let Some(sent) = own_action.max(others_action) {
            page.await_delivery(sent).await?;
        }
        Ok(index)
    }

    /// Records what a step in that page has left: saved values, new windows, or a closed tab.
    pub(super) async fn finish_step(
        &mut self,
        index: usize,
        step: &Step,
        outcome: Result<(), StepError>,
    ) -> Result<(), StepError> {
        let id = self.pages[index].peers.id;
        self.app.variables.saved.extend(self.pages[index].app.variables.saved.clone());
        if !matches!(step, Step::See(_) | Step::NotSee(_) | Step::Expect { .. } | Step::ExpectEffect(_)) {
            self.people[id.0].has_acted |= !matches!(step, Step::Clock(_) | Step::Seed(_) | Step::Remember { .. });
            self.last_action = Some(Instant::now());
            for page in self.pages.iter_mut().filter(|page| page.peers.id != id) {
                page.peers.others_acted = self.last_action;
            }
        }
        if let Step::Seed(seed) = step {
            (self.app.seed, self.people[id.0].app.seed) = (Some(*seed), Some(*seed));
        }
        self.adopt_popups().await;
        // A button that closes its own window has done its job.
        if self.pages[index].is_closed() && !step.is_expectation() { Ok(()) } else { outcome }
    }

    /// A crash in a tab of the app counts also while another tab is in front.
    pub(super) fn check_other_pages(&self) -> Result<(), StepError> {
        for page in self.pages.iter().filter(|page| page.shows_app()) {
            page.check_health()?;
        }
        Ok(())
    }

    async fn adopt_popups(&mut self) {
        let mut opener = 0;
        while opener < self.pages.len() {
            let person = self.pages[opener].peers.id.0;
            let numbers = self.pages.iter().filter(|page| page.peers.id.0 == person).map(|page| page.peers.id.1);
            let number = numbers.max().unwrap_or_default() + 1;
            match self.pages[opener].take_popup(number).await {
                Some(popup) => self.pages.push(popup),
                None => opener += 1,
            }
        }
    }

    fn latest_time(&self) -> Option<f64> {
        self.pages.iter().filter(|page| !page.is_closed()).map(|page| page.clock.now).reduce(f64::max)
    }

    fn page_index(&self, person: usize) -> Option<usize> {
        let own = || self.pages.iter().enumerate().filter(move |(_, page)| page.peers.id.0 == person);
        let open = |(_, page): &(usize, &Page)| !page.is_closed();
        let chosen = own().filter(open).find(|(_, page)| page.peers.id.1 == self.people[person].tab);
        // When a window closes, the person is back in the one before it.
        chosen.or_else(|| own().rfind(open)).or_else(|| own().next()).map(|(index, _)| index)
    }

    pub(super) async fn current_page(&mut self) -> Result<usize, StepError> {
        let person = self.current_person();
        match self.page_index(person) {
            Some(index) => Ok(index),
            None => Ok(self.open_first_tab(person).await?),
        }
    }

    fn current_person(&mut self) -> usize {
        let person = self.current.unwrap_or_else(|| self.add_person(self.app.person.clone()));
        *self.current.insert(person)
    }

    fn add_person(&mut self, name: Option<String>) -> usize {
        let storage = self.app.login_of(name.as_deref()).cloned().unwrap_or_default();
        let offset = self.people.len() as u32 * SEED_STEP_PER_PERSON;
        let app =
            AppUnderTest { storage, seed: self.app.seed.map(|seed| seed.wrapping_add(offset)), ..self.app.clone() };
        self.people.push(Person { name, app, tab: 1, has_acted: false });
        self.people.len() - 1
    }

    async fn open_first_tab(&mut self, person: usize) -> Result<usize, BrowserError> {
        let app = AppUnderTest { date: Some(self.now()), ..self.people[person].app.clone() };
        let mut page = Page::open_person(&self.browser, app, &self.permits).await?;
        page.peers.id = (person, 1);
        self.pages.push(page);
        Ok(self.pages.len() - 1)
    }

    pub(super) async fn switch_person(&mut self, name: &str) -> Result<(), StepError> {
        if self.current.is_some() {
            self.current_page().await?;
        }
        let is_named =
            |person: &Person| person.name.as_ref().is_some_and(|it| it.to_lowercase() == name.to_lowercase());
        self.current = Some(match self.people.iter().position(is_named) {
            Some(person) => person,
            None if self.people.len() < MAX_PEOPLE => self.add_person(Some(name.to_owned())),
            None => return Err(StepError::Refused(format!("a scenario can have at most {MAX_PEOPLE} people"))),
        });
        self.page().inspect(|page| page.bring_to_front());
        Ok(())
    }

    async fn switch_tab(&mut self, number: u32) -> Result<(), StepError> {
        let from = self.current_page().await?;
        let id = (self.pages[from].peers.id.0, number);
        if !self.pages.iter().any(|page| page.peers.id == id) {
            // The app may be about to open this window.
            self.pages[from].settle().await?;
            self.adopt_popups().await;
        }
        match self.pages.iter().find(|page| page.peers.id == id) {
            Some(page) if page.is_closed() => return Err(StepError::Unmet(format!("the app has closed tab {number}"))),
            Some(page) => page.bring_to_front(),
            None if self.pages.len() < MAX_PAGES => {
                let page = self.pages[from].open_tab(number).await?;
                self.pages.push(page);
            }
            None => return Err(StepError::Refused(format!("a scenario can have at most {MAX_PAGES} tabs"))),
        }
        (self.people[id.0].tab, self.people[id.0].has_acted) = (number, self.people[id.0].has_acted || number > 1);
        Ok(())
    }

    fn set_device(&mut self, device: Device) -> Result<(), StepError> {
        let app = self.settings_before_first_action("device")?;
        (app.device, app.viewport) =
            (device, if device == Device::Phone { Viewport::PHONE } else { Viewport::DESKTOP });
        Ok(())
    }

    async fn set_timezone(&mut self, zone: &str) -> Result<(), StepError> {
        let previous = self.settings_before_first_action("timezone")?.timezone.replace(zone.to_owned());
        // Only the browser knows which zones exist.
        match self.current_page().await {
            Err(StepError::Browser(BrowserError::Protocol { method, .. })) if method.contains("Timezone") => {
                self.settings_before_first_action("timezone")?.timezone = previous;
                Err(StepError::Refused(format!("{zone} is not a time zone: write one like America/Los_Angeles")))
            }
            other => other.map(drop),
        }
    }

    /// Closes the person's page, so that it opens again with the changed settings.
    fn settings_before_first_action(&mut self, step: &str) -> Result<&mut AppUnderTest, StepError> {
        let person = self.current_person();
        if self.people[person].has_acted {
            return Err(StepError::Refused(format!(
                "`{step}` must come before this person's first action: move it up, or go on as someone else with `as`"
            )));
        }
        if !self.pages.is_empty() {
            self.app.date = Some(self.now());
        }
        for mut page in self.pages.extract_if(.., |page| page.peers.id.0 == person) {
            self.earlier_effects.extend(page.take_effects());
        }
        Ok(&mut self.people[person].app)
    }
}

/// Whether a single page cannot run the step.
pub(super) fn needs_session(step: &Step) -> bool {
    use Step::{As, Device, FirstOf, Offline, Repeat, Tab, Timezone, Together};
    matches!(step, As(_) | Tab(_) | Device(_) | Timezone(_) | Offline(_) | Repeat { .. } | FirstOf(_) | Together(_))
}
