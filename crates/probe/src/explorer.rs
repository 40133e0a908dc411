//! Drives one page for the probe: runs a step, waits for the page to settle, and inspects the result.

use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::json;
use vibeproof_browser::{AppUnderTest, BrowserError, Effect, StepError, TargetProblem};
use vibeproof_runner::{AppPage, Launcher};
use vibeproof_spec::{SeeTarget, Step, Target};

use crate::Survey;
use crate::evidence::Evidence;
use crate::history::History;
use crate::map::ControlMap;
use crate::survey::{Activity, Fill, QuickSurvey, call, survey_app};

/// Page time for an animation that runs on frames, whose end cannot be known.
pub const FRAMES_FOR: Duration = Duration::from_millis(400);
/// Page time that a page may stay empty, or say that it is loading.
pub const LOADING_LIMIT: Duration = Duration::from_secs(8);
/// After this many crashes there is enough to fix.
const MAX_CRASHES: usize = 4;

/// Why a move ended early.
#[derive(Debug)]
pub enum Interrupt {
    /// The page was broken, and a fresh one has taken its place.
    Restarted,
    /// The app cannot be walked any further.
    Finished,
    Browser(BrowserError),
}

pub type StepResult<T = ()> = Result<T, Interrupt>;

/// Lets a walk go on after a move that broke the page.
pub fn ignore_restart<T: Default>(outcome: StepResult<T>) -> StepResult<T> {
    match outcome {
        Err(Interrupt::Restarted) => Ok(T::default()),
        other => other,
    }
}

/// The result of a step that ran. `Explorer::now` is the page after it.
pub struct Reaction {
    pub before: Survey,
    pub activity: Activity,
    /// The page just after the step, before any wait.
    pub first_print: u32,
    pub effects: Vec<Effect>,
}

pub struct Explorer<'a> {
    pub subject: &'a AppUnderTest,
    launcher: &'a Launcher<'a>,
    pub page: AppPage,
    pub now: Survey,
    pub evidence: Evidence,
    pub map: ControlMap,
    pub history: History,
    /// What the app throws on every load, though it goes on working.
    pub thrown_at_load: Vec<String>,
    crashes: usize,
}

impl<'a> Explorer<'a> {
    /// Call [`Self::inspect_start`] next.
    pub async fn open(launcher: &'a Launcher<'a>, map: ControlMap) -> Result<Self, BrowserError> {
        let page = launcher.open().await?;
        let (now, evidence, history, thrown_at_load) = Default::default();
        Ok(Self { subject: &launcher.app, launcher, page, now, evidence, map, history, thrown_at_load, crashes: 0 })
    }

    /// Waits for a fresh page to load, and inspects it.
    pub async fn inspect_start(&mut self) -> StepResult {
        (self.history, self.now) = Default::default();
        let loaded = self.page.health().await;
        let mut effects = self.page.take_effects();
        self.note_effects(&effects);
        self.recover_at_load(loaded)?;
        for _ in 0..2 {
            let played = self.settle(None).await.map(drop);
            if played.is_ok() {
                break;
            }
            self.recover_at_load(played)?;
        }
        effects.extend(self.page.take_effects());
        let held = effects.iter().filter_map(|effect| match effect {
            Effect::HeldWrite { url, .. } => Some(without_query(url).to_owned()),
            _ => None,
        });
        self.evidence.held_at_load.extend(held);
        if self.now.fill == Fill::Empty && !self.thrown_at_load.is_empty() {
            return Err(Interrupt::Finished);
        }
        self.inspect(None, &effects).await?;
        if self.now.fill == Fill::Empty { Err(Interrupt::Finished) } else { Ok(()) }
    }

    fn recover_at_load(&mut self, outcome: Result<(), StepError>) -> StepResult {
        match outcome {
            Err(StepError::Crash(crash)) => {
                self.note_crash(&crash);
                self.thrown_at_load.push(crash.message);
                Ok(())
            }
            Err(StepError::Hang) => Err(self.note_hang()),
            Err(StepError::Browser(ours)) => Err(Interrupt::Browser(ours)),
            _ => Ok(()),
        }
    }

    pub fn restart(&mut self) -> BoxFuture<'_, StepResult> {
        Box::pin(async {
            self.page.restart(self.launcher).await.map_err(Interrupt::Browser)?;
            self.evidence.actions += 1;
            self.inspect_start().await
        })
    }

    /// Runs a step and all that follows from it. The inner error says why the step failed, if its target was the cause.
    pub async fn perform(&mut self, step: Step) -> StepResult<Result<Reaction, Option<TargetProblem>>> {
        self.evidence.actions += 1;
        self.history.narrow |= matches!(step, Step::Viewport { .. });
        match self.run(step).await {
            Ok(()) => {}
            Err(error @ (StepError::Target { .. } | StepError::Unmet(_) | StepError::Refused(_))) => {
                self.history.trace.pop();
                self.history.route.pop();
                let looked = survey_app(&mut self.page).await;
                self.now = self.recover(looked).await?.unwrap_or_default();
                return Ok(Err(if let StepError::Target { problem, .. } = error { Some(problem) } else { None }));
            }
            Err(error) => _ = self.recover::<()>(Err(error)).await?,
        }
        let before = std::mem::take(&mut self.now);
        let played = self.settle(Some(&before)).await;
        let (activity, first_print) = self.recover(played).await?.unwrap_or_default();
        let effects = self.page.take_effects();
        self.note_effects(&effects);
        let reaction = Reaction { before, activity, first_print, effects };
        if self.held_write(&reaction.effects).is_none() {
            self.inspect(Some(&reaction.before), &reaction.effects).await?;
        }
        Ok(Ok(reaction))
    }

    /// For a step that is not the trial of a control.
    pub async fn run_plain(&mut self, step: Step) -> StepResult {
        match self.perform(step).await? {
            Ok(reaction) if self.held_write(&reaction.effects).is_some() => self.start_over().await,
            _ => Ok(()),
        }
    }

    pub async fn start_over<T>(&mut self) -> StepResult<T> {
        self.restart().await?;
        Err(Interrupt::Restarted)
    }

    /// A write that a step set off, and that was kept from the server. The page then waits for ever.
    pub fn held_write(&self, effects: &[Effect]) -> Option<String> {
        effects.iter().find_map(|effect| match effect {
            Effect::HeldWrite { method, url } if !self.evidence.held_at_load.contains(without_query(url)) => {
                Some(format!("{method} {}", without_query(url)))
            }
            _ => None,
        })
    }

    /// Deals with a crash or a hang. `None` means that something went wrong which does not break the page.
    pub async fn recover<T>(&mut self, outcome: Result<T, StepError>) -> StepResult<Option<T>> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(StepError::Browser(ours)) => Err(Interrupt::Browser(ours)),
            Err(StepError::Hang) => Err(self.note_hang()),
            Err(StepError::Crash(crash)) if !self.thrown_at_load.contains(&crash.message) => {
                let effects = self.page.take_effects();
                self.note_effects(&effects);
                self.crashes += usize::from(self.note_crash(&crash));
                if self.crashes >= MAX_CRASHES { Err(Interrupt::Finished) } else { self.start_over().await }
            }
            Err(_) => Ok(None),
        }
    }

    async fn run(&mut self, step: Step) -> Result<(), StepError> {
        self.history.trace.push(step.clone());
        self.history.route.push(step.clone());
        let outcome = self.page.run(&step).await;
        tracing::debug!(actions = self.evidence.actions, ?outcome, "{}", self.subject.variables.redact_step(&step));
        outcome
    }

    /// Moves the clock on only while the page has pending timers or animations. Returns its activity and hash before any wait.
    async fn settle(&mut self, before: Option<&Survey>) -> Result<(Activity, u32), StepError> {
        let QuickSurvey { activity: mut first, print, survey: mut settled } =
            call(&mut self.page, "glance", json!([true])).await?;
        let first_print = print.or(settled.as_ref().map(|survey| survey.print)).unwrap_or_default();
        // A game never settles, and would be over before its Pause button was tried.
        let is_playing = before.is_some_and(|before| before.game.is_some());
        let mut pause = Duration::from_millis(first.unfinished_ms);
        if first.draws_frames && !first.restless && (first.reshaped || !first.instant) && !is_playing {
            pause = pause.max(FRAMES_FOR);
        }
        if settled.is_none() && !pause.is_zero() && !(is_playing && first.restless) {
            self.run(Step::Wait(pause)).await?;
            // One thing may follow another, as a dialog closes after a simulated request.
            let second: QuickSurvey = call(&mut self.page, "glance", json!([false])).await?;
            first.acted |= second.activity.acted;
            settled = second.survey;
            if settled.is_none() && !is_playing {
                self.run(Step::Wait(Duration::from_millis(second.activity.unfinished_ms))).await?;
            }
        }
        self.now = match settled {
            Some(settled) => settled.normalized(&self.page),
            None => survey_app(&mut self.page).await?,
        };
        if self.now.fill != Fill::Content && before.is_none_or(|before| before.fill == Fill::Content) {
            self.wait_for_content().await?;
        }
        self.page.health().await.map(|()| (first, first_print))
    }

    async fn wait_for_content(&mut self) -> Result<(), StepError> {
        for pause in [Duration::from_secs(1), LOADING_LIMIT] {
            self.run(Step::Wait(pause)).await?;
            self.now = survey_app(&mut self.page).await?;
            if self.now.fill == Fill::Content {
                return Ok(());
            }
        }
        // What comes from a socket or a worker takes real time, which an expectation gives it.
        if self.now.fill != Fill::Shell {
            let anything = Step::See(SeeTarget::Target(Target::css("a, button, input, h1, h2, li, canvas, img")));
            match self.page.run(&anything).await {
                Ok(()) | Err(StepError::Unmet(_)) => self.now = survey_app(&mut self.page).await?,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

pub fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}
