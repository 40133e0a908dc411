//! Checks that an app tells the person when a save fails.
//!
//! Each distinct write that a step caused is replayed three ways: as it was, refused by the server, and with the network
//! down. A failure is told if the page then shows some text that the sound run does not, so no language is assumed.

mod actions;
mod judge;
mod replay;

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use vibeproof_spec::{Finding, FindingKind, Severity, Step};

pub(crate) use self::actions::HeldList;
use self::actions::SavingAction;
use self::judge::Untold;
use self::replay::{Failure, Replay, replay};
use crate::text::{counted, excerpt};
use crate::{RunError, Runner};

const MAX_ACTIONS: usize = 20;
const SIDE_BY_SIDE: usize = 4;
/// No further action is started after this long.
const TIME_LIMIT: Duration = Duration::from_secs(180);

#[derive(Default)]
pub struct FailedSaves {
    pub findings: Vec<Finding>,
    /// What was not tried.
    pub notes: Vec<String>,
}

impl Runner<'_> {
    /// Makes the writes fail that were sent by the scenarios and checks which `counts` accepts and which held.
    pub async fn fail_saves(&self, counts: impl Fn(&[Step]) -> bool) -> Result<FailedSaves, RunError> {
        let mut lists = std::mem::take(&mut *self.held_lists.lock().await);
        lists.retain(|list| counts(&list.steps));
        // They ended in any order.
        lists.sort_by(|one, other| one.id.cmp(&other.id));
        let actions = actions::distinct(&lists);
        if actions.is_empty() {
            return Ok(FailedSaves::default());
        }
        self.announce(format!("Making {} fail", counted(actions.len().min(MAX_ACTIONS), "save")));
        let began = Instant::now();
        let trials: Vec<_> = actions.iter().take(MAX_ACTIONS).map(|action| self.try_failing(action, began)).collect();
        let results: Vec<Trial> = stream::iter(trials).buffered(SIDE_BY_SIDE).try_collect().await?;
        let (mut found, mut untried) = (FailedSaves::default(), Vec::new());
        for (action, result) in actions.iter().zip(results.into_iter().chain(std::iter::repeat(Trial::NotTried))) {
            match result {
                Trial::Told => {}
                Trial::Untold(finding) if found.findings.iter().any(|it| it.steps == finding.steps) => {}
                Trial::Untold(finding) => found.findings.push(finding),
                Trial::NotTried => untried.push(action.requests()),
            }
        }
        if !untried.is_empty() {
            found.notes.push(format!("It was not seen what the app says when these fail: {}.", untried.join("; ")));
        }
        Ok(found)
    }

    async fn try_failing(&self, action: &SavingAction<'_>, began: Instant) -> Result<Trial, RunError> {
        if began.elapsed() > TIME_LIMIT {
            return Ok(Trial::NotTried);
        }
        let Some(sound) = replay(self, action, None).await? else { return Ok(Trial::NotTried) };
        let offline = async {
            if action.is_follow_up { Ok(None) } else { self.confirmed(action, &sound, Failure::Offline).await }
        };
        Ok(match futures::try_join!(self.confirmed(action, &sound, Failure::Refused), offline)? {
            (None, None) => Trial::Told,
            (refused, offline) => Trial::Untold(finding(action, refused, offline)),
        })
    }

    /// What the person is left with, if two runs in a row do not tell them.
    async fn confirmed(
        &self,
        action: &SavingAction<'_>,
        sound: &Replay,
        failure: Failure,
    ) -> Result<Option<Untold>, RunError> {
        let once = async || {
            let failed = replay(self, action, Some(failure)).await?;
            Ok::<_, RunError>(failed.and_then(|failed| judge::untold(action, sound, &failed, failure)))
        };
        if once().await?.is_some() { once().await } else { Ok(None) }
    }
}

#[derive(Clone)]
enum Trial {
    Told,
    Untold(Finding),
    NotTried,
}

fn finding(action: &SavingAction, refused: Option<Untold>, offline: Option<Untold>) -> Finding {
    let (requests, mut steps) = (action.requests(), action.list.steps[..=action.last].to_vec());
    let when = match (&refused, &offline) {
        (Some(_), Some(_)) => format!("the server refuses {requests}, or the network is down"),
        (Some(_), None) => format!("the server refuses {requests}"),
        (None, _) => format!("the network is down for {requests}"),
    };
    if offline.is_some() {
        steps.insert(action.index, Step::Offline(true));
    }
    let outcome = match refused.or(offline) {
        Some(Untold::ShowsSuccess(text)) => format!("the page shows \"{}\" as if it had worked", excerpt(&text, 80)),
        Some(Untold::Throws(error)) => format!("the page shows no message, and {}", excerpt(&error, 200)),
        _ => "nothing on the page says that it failed".into(),
    };
    let message = format!("When {when}, after `{}` {outcome}", action.list.steps[action.index]);
    Finding::new(FindingKind::FailedSave, Severity::Error, message, steps)
}
