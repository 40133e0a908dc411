//! The tabs in which experiments run, and the steps that have run there since they were fresh.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vibeproof_browser::{AppUnderTest, BrowserError, Crash, Effect, PageTarget, People, StepError, Timeouts};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{Step, Target};

use super::entry::Record;
use super::list::List;
use super::view::View;
use crate::explorer::without_query;
use crate::operate::Act;
use crate::survey::call;
use crate::{Control, Survey};

/// Page time for a menu or a dialog to open.
const BRIEF_MS: u64 = 800;
/// Page time for a toast to go, and for an Undo or a delayed save to run out.
const LONG_MS: u64 = 10_000;
/// An app may save only this often.
pub const AUTOSAVE_MS: u64 = 30_000;
/// The page has settled before any expectation runs, so it need not be waited for again.
const EXPECTATION_TIMEOUT: Duration = Duration::from_millis(100);

/// Why an experiment ended with no result.
#[derive(Debug)]
pub enum Halt {
    /// The page did not offer the next step. A fresh one may.
    Stuck,
    /// Nothing more may be tried on this list: its writes are held back, it hangs, or the actions are used up.
    Finished,
    Browser(BrowserError),
}

pub type Attempt<T = ()> = Result<T, Halt>;

/// `None` where the page did not offer a step.
pub fn unless_stuck<T>(outcome: Attempt<T>) -> Attempt<Option<T>> {
    match outcome {
        Err(Halt::Stuck) => Ok(None),
        other => other.map(Some),
    }
}

/// What has happened since the page was fresh.
#[derive(Default)]
pub struct Past {
    pub steps: Vec<Step>,
    /// Those that the session has added, less those that it has deleted.
    pub records: Vec<Record>,
    /// Every name that it has used.
    pub names: Vec<String>,
    /// No click or key has reached the document since it loaded.
    pub is_just_loaded: bool,
    /// How many times a form has been filled.
    pub entries: usize,
    pub native_dialogs: usize,
    pub requests: usize,
    /// What has been read of the page since the last step, each with the arguments that it was read with.
    view: Option<(Value, View)>,
    controls: Option<(Value, Survey)>,
}

pub struct Session<'a> {
    launcher: &'a Launcher<'a>,
    held_at_load: &'a BTreeSet<String>,
    tabs: Option<AppPage<People>>,
    thrown_at_load: Option<String>,
    pub list: List,
    pub past: Past,
    pub zone: Option<&'static str>,
    pub actions: usize,
    pub max_actions: usize,
    pub crashes: Vec<(Crash, Vec<Step>)>,
}

impl<'a> Session<'a> {
    /// Call [`Self::restart`] next.
    pub fn new(launcher: &'a Launcher<'a>, held_at_load: &'a BTreeSet<String>, list: List, max_actions: usize) -> Self {
        let (tabs, thrown_at_load, past, zone, actions, crashes) = Default::default();
        Self { launcher, held_at_load, tabs, thrown_at_load, list, past, zone, actions, max_actions, crashes }
    }

    pub fn app(&self) -> &AppUnderTest {
        &self.launcher.app
    }

    /// Whether what the app saves as it loads reaches its server. If not, a reload shows nothing of what it keeps.
    pub fn sends_all_writes(&self) -> bool {
        self.held_at_load.is_empty()
    }

    pub fn is_open(&self) -> bool {
        self.tabs.is_some()
    }

    /// Gives the browser permit back.
    pub fn close(&mut self) {
        self.tabs = None;
    }

    /// Starts again on a fresh instance, in that time zone or else the machine's.
    pub async fn restart(&mut self, zone: Option<&'static str>) -> Attempt {
        self.restart_at_once(zone).await?;
        self.settle().await
    }

    /// For steps that bring their own waits.
    pub fn restart_at_once(&mut self, zone: Option<&'static str>) -> BoxFuture<'_, Attempt> {
        Box::pin(async move {
            self.close();
            let steps = zone.map(|zone| Step::Timezone(zone.to_owned())).into_iter().collect();
            (self.zone, self.past) = (zone, Past { steps, is_just_loaded: true, ..Past::default() });
            let app = AppUnderTest {
                timezone: zone.map(str::to_owned).or_else(|| self.app().timezone.clone()),
                timeouts: Timeouts { expectation: EXPECTATION_TIMEOUT, ..self.app().timeouts },
                ..self.app().clone()
            };
            let mut tabs = self.launcher.with(app).open_tabs().await.map_err(Halt::Browser)?;
            if let Some(page) = tabs.page()
                && let Err(StepError::Crash(crash)) = page.health().await
            {
                self.thrown_at_load = Some(crash.message);
            }
            self.tabs = Some(tabs);
            Ok(())
        })
    }

    pub async fn run(&mut self, step: Step) -> Attempt {
        if self.holds(step).await? { Ok(()) } else { Err(Halt::Stuck) }
    }

    /// Runs a step. False if it is an expectation that fails, and then it is not kept among the steps.
    pub fn holds(&mut self, step: Step) -> BoxFuture<'_, Attempt<bool>> {
        Box::pin(async move {
            self.actions += usize::from(!matches!(step, Step::Wait(_)));
            if self.actions > self.max_actions {
                return Err(Halt::Finished);
            }
            let tabs = self.tabs.as_mut().ok_or(Halt::Stuck)?;
            (self.past.view, self.past.controls) = (None, None);
            let outcome = tabs.run(&step).await;
            let effects = tabs.take_effects();
            tracing::debug!(actions = self.actions, ?outcome, "{}", self.app().variables.redact_step(&step));
            self.note_effects(&effects)?;
            match outcome {
                Err(StepError::Unmet(_)) => return Ok(false),
                Err(StepError::Crash(crash)) if Some(&crash.message) != self.thrown_at_load.as_ref() => {
                    self.crashes.push((crash, [self.past.steps.clone(), vec![step]].concat()));
                    self.close();
                    return Err(Halt::Stuck);
                }
                Err(StepError::Crash(_)) | Ok(()) => {}
                Err(error) => return Err(halt_for(error)),
            }
            self.past.is_just_loaded =
                step == Step::Reload || (self.past.is_just_loaded && matches!(step, Step::Wait(_)));
            self.past.steps.push(step);
            Ok(true)
        })
    }

    fn note_effects(&mut self, effects: &[Effect]) -> Attempt {
        for effect in effects {
            match effect {
                Effect::HeldWrite { url, .. } if !self.held_at_load.contains(without_query(url)) => {
                    return Err(Halt::Finished);
                }
                Effect::Dialog { .. } => self.past.native_dialogs += 1,
                Effect::Request { .. } => self.past.requests += 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Calls a function of the page's script in the current tab.
    pub async fn call<T: DeserializeOwned>(&mut self, function: &str, arguments: Value) -> Attempt<T> {
        let page = self.tabs.as_mut().and_then(|tabs| tabs.page()).ok_or(Halt::Stuck)?;
        call(page, function, arguments).await.map_err(halt_for)
    }

    /// Waits until toasts have gone and nothing is left to happen.
    pub async fn settle(&mut self) -> Attempt {
        self.wait_for_timers(LONG_MS, 0).await
    }

    /// Waits for a menu or a message, and not for so long that it goes again.
    pub async fn settle_briefly(&mut self) -> Attempt {
        self.wait_for_timers(BRIEF_MS, 0).await
    }

    /// Lets timers run out that end within `timeout_ms`, and intervals of at most `interval_ms` run once.
    pub async fn wait_for_timers(&mut self, timeout_ms: u64, interval_ms: u64) -> Attempt {
        // One thing may follow another, as a toast follows a save and then fades.
        for interval_ms in [interval_ms, 0, 0] {
            match self.call("pendingMs", json!([timeout_ms, interval_ms])).await? {
                0 => break,
                ms => self.run(Step::Wait(Duration::from_millis(u64::next_multiple_of(ms, 100)))).await?,
            }
        }
        Ok(())
    }

    pub async fn view(&mut self) -> Attempt<View> {
        let arguments = json!([self.list.shape, self.past.names]);
        let view: View = match self.past.view.take() {
            Some((read_with, view)) if read_with == arguments => view,
            _ => self.call("readView", arguments.clone()).await?,
        };
        self.past.view = Some((arguments, view.clone()));
        Ok(view)
    }

    /// The page's controls, each with the number of its row. The rest of the survey is left empty.
    pub async fn controls(&mut self) -> Attempt<Survey> {
        let arguments = json!([self.list.shape, self.past.names]);
        let survey = match self.past.controls.take() {
            Some((read_with, survey)) if read_with == arguments => survey,
            _ => self
                .call::<Survey>("surveyControls", arguments.clone())
                .await?
                .normalized(self.tabs.as_ref().ok_or(Halt::Stuck)?),
        };
        self.past.controls = Some((arguments, survey.clone()));
        Ok(survey)
    }

    /// Of a control in the last result of [`Self::controls`].
    pub async fn target_of(&mut self, control: &Control) -> Attempt<Target> {
        let target: Option<PageTarget> = self.call("targetOfControl", json!([control.key, control.label])).await?;
        target.filter(|_| control.is_harmless(self.app())).map(Target::from).ok_or(Halt::Stuck)
    }

    pub async fn act(&mut self, control: &Control, act: Act) -> Attempt {
        let target = self.target_of(control).await?;
        self.run(act.on(target)).await
    }

    pub async fn press(&mut self, key: &str) -> Attempt {
        self.run(Step::Press(key.to_owned())).await
    }

    /// Runs those of the steps whose target is there.
    pub async fn run_where_possible(&mut self, steps: &[Step]) -> Attempt {
        for step in steps {
            if self.can_run(step).await? && unless_stuck(self.run(step.clone()).await)?.is_some() {
                self.settle_briefly().await?;
            }
        }
        Ok(())
    }

    pub async fn can_run(&mut self, step: &Step) -> Attempt<bool> {
        match step.clone().targets_mut().first() {
            Some(target) => self.call("findsOne", json!([PageTarget::from(&**target)])).await,
            None => Ok(true),
        }
    }
}

fn halt_for(error: StepError) -> Halt {
    match error {
        StepError::Browser(ours) => Halt::Browser(ours),
        StepError::Hang => Halt::Finished,
        _ => Halt::Stuck,
    }
}
