//! Replays a list up to an action that saves, and records what the page says after it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use vibeproof_browser::{Effect, ShownText};
use vibeproof_spec::{SeeTarget, Step};

use super::actions::{SavingAction, is_passive};
use crate::{Cause, RunError, Runner, Session, StepTrace, is_confined_to_step};

/// Page time between looks. They are close enough to see any toast, and outlast three retries with backoff.
const PAUSES_MS: [u64; 7] = [300, 700, 1500, 2000, 2500, 3000, 3000];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Failure {
    Refused,
    Offline,
}

/// A page's texts, by [`key`].
pub(super) type Texts = BTreeMap<String, ShownText>;

#[derive(Default)]
pub(super) struct Replay {
    /// What the page said at any time before the action, but for its answers to earlier failed tries.
    pub known: BTreeSet<String>,
    pub before: Texts,
    /// At each look after the action.
    pub after: Vec<Texts>,
    /// What the list expects to see next, by [`key`].
    pub expected: Vec<String>,
    /// The action led to another address, or read something for the first time.
    pub opened_view: bool,
    pub sent_write: bool,
    pub crash: Option<String>,
    /// For a follow-up: the list's later steps held.
    pub rest_held: bool,
}

/// Times, counts and ids differ from run to run, and tell of no failure.
pub(super) fn key(text: &str) -> String {
    text.to_lowercase().chars().filter(|letter| !letter.is_numeric() && !letter.is_whitespace()).collect()
}

/// `None` if the action could not be reached or done, as when the app disables it while offline.
pub(super) async fn replay(
    runner: &Runner<'_>,
    action: &SavingAction<'_>,
    failure: Option<Failure>,
) -> Result<Option<Replay>, RunError> {
    let replaying = async {
        // The session is dropped and not finished, so the access proof does not run on it.
        let session = Session::open(runner, action.list.app.clone(), &action.list.steps).await?;
        Replayer { session, action, reads: BTreeSet::new(), replay: Replay::default() }.run(failure).await
    };
    match replaying.await {
        Err(RunError::Browser(error)) if is_confined_to_step(&error) => Ok(None),
        outcome => outcome,
    }
}

struct Replayer<'a, 'e> {
    session: Session<'a, 'e>,
    action: &'a SavingAction<'a>,
    /// The addresses that pages have read.
    reads: BTreeSet<String>,
    replay: Replay,
}

impl Replayer<'_, '_> {
    async fn run(mut self, failure: Option<Failure>) -> Result<Option<Replay>, RunError> {
        let SavingAction { list, index, .. } = *self.action;
        if !self.reach_action().await? {
            return Ok(None);
        }
        let (address, before) = self.look(&[]).await;
        self.replay.before = before;
        match failure {
            Some(Failure::Refused) => {
                self.session.refuse_writes(self.action.writes.iter().map(|&it| it.into()).collect())
            }
            Some(Failure::Offline) => drop(self.session.step(&Step::Offline(true)).await?),
            None => {}
        }
        let pauses = PAUSES_MS.map(|pause| Step::Wait(Duration::from_millis(pause)));
        for step in [&list.steps[index]].into_iter().chain(&pauses) {
            let StepTrace { stop, effects, .. } = self.session.step(step).await?;
            match stop {
                Some(stop) if stop.cause == Cause::Broke => drop(self.replay.crash.get_or_insert(stop.failure.message)),
                // A checkbox that waits for the server stays as it was.
                Some(stop) if stop.cause == Cause::Unmet && failure.is_some() => {}
                Some(_) if !effects.iter().any(is_write) => return Ok(None),
                _ => {}
            }
            let (now_at, texts) = self.look(&effects).await;
            self.replay.opened_view |= self.note_reads(&effects) || now_at != address;
            self.replay.sent_write |= effects.iter().any(is_write);
            self.replay.after.push(texts);
        }
        let rest = &list.steps[index + 1..];
        let phrase = |step| match self.session.app().variables.expand(step) {
            Ok(Step::See(SeeTarget::Phrase(phrase))) => Some(key(&phrase)).filter(|key| !key.is_empty()),
            _ => None,
        };
        self.replay.expected = rest.iter().take_while(|step| is_passive(step)).filter_map(phrase).collect();
        if self.action.is_follow_up && failure.is_some() {
            self.session.refuse_writes(Vec::new());
            self.replay.rest_held = self.holds(rest).await?;
        }
        Ok(Some(self.replay))
    }

    async fn reach_action(&mut self) -> Result<bool, RunError> {
        let SavingAction { list, index, .. } = *self.action;
        let mut follows_failed_try = false;
        for (step, next) in list.steps[..index].iter().zip(&list.steps[1..]) {
            // A person's first page must not open before their `device` or `timezone`.
            if self.replay.known.is_empty() && !configures_person(step) {
                let (_, texts) = self.look(&[]).await;
                self.replay.known.extend(texts.into_keys());
            }
            let StepTrace { stop, effects, .. } = self.session.step(step).await?;
            if stop.is_some() {
                return Ok(false);
            }
            self.note_reads(&effects);
            // The message of an earlier failure may be the very one that this failure brings.
            let saved = !self.session.take_writes().is_empty();
            follows_failed_try |= effects.iter().any(|effect| matches!(effect, Effect::FailedRequest { .. }))
                || (*step == list.steps[index] && !saved);
            if !follows_failed_try && !configures_person(next) {
                let (_, texts) = self.look(&effects).await;
                self.replay.known.extend(texts.into_keys());
            }
        }
        if !follows_failed_try {
            let (_, texts) = self.look(&[]).await;
            self.replay.known.extend(texts.into_keys());
        }
        let loading = self.session.take_effects();
        self.note_reads(&loading);
        Ok(true)
    }

    /// What passed by in the looks, such as a toast, cannot be expected any more, so it starts at the next action.
    async fn holds(&mut self, steps: &[Step]) -> Result<bool, RunError> {
        for step in steps.iter().skip_while(|step| is_passive(step)) {
            if self.session.step(step).await?.stop.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether any of them is new.
    fn note_reads(&mut self, effects: &[Effect]) -> bool {
        let known = self.reads.len();
        self.reads.extend(effects.iter().filter_map(|effect| match effect {
            Effect::Request { url, .. } if !is_write(effect) && url.contains("/rest/") => Some(url.clone()),
            _ => None,
        }));
        self.reads.len() > known
    }

    /// The address, and the texts with those of native dialogs. A page that hangs has none.
    async fn look(&mut self, effects: &[Effect]) -> (String, Texts) {
        let snapshot = match self.session.page().await {
            Some(page) => page.snapshot().await.unwrap_or_default(),
            None => Default::default(),
        };
        let dialogs = effects.iter().filter_map(|effect| match effect {
            Effect::Dialog { message } => Some(ShownText { text: message.clone(), is_alert: true, is_disabled: false }),
            _ => None,
        });
        let texts = snapshot.texts().into_iter().chain(dialogs).map(|shown| (key(&shown.text), shown));
        (snapshot.address().into(), texts.filter(|(key, _)| !key.is_empty()).collect())
    }
}

fn configures_person(step: &Step) -> bool {
    matches!(step, Step::As(_) | Step::Device(_) | Step::Timezone(_) | Step::Together(_))
}

fn is_write(effect: &Effect) -> bool {
    matches!(effect, Effect::Request { method, .. } if !matches!(method.as_str(), "GET" | "HEAD"))
}
