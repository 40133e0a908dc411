//! Compares a run in which a save failed with one in which it worked.

use super::actions::SavingAction;
use super::replay::{Failure, Replay};

/// How a failure was kept from the person.
#[derive(Debug, PartialEq)]
pub(super) enum Untold {
    /// With the text that the sound run brought too.
    ShowsSuccess(String),
    Throws(String),
    Silent,
}

impl Replay {
    fn showed(&self, key: &str) -> bool {
        self.after.iter().any(|texts| texts.contains_key(key))
    }

    fn showed_phrase(&self, phrase: &str) -> bool {
        self.after.iter().flatten().any(|(key, _)| key.contains(phrase))
    }

    fn ends_with(&self, key: &str) -> bool {
        self.after.last().is_some_and(|texts| texts.contains_key(key))
    }
}

/// `None` if the person was told, or need not be.
pub(super) fn untold(action: &SavingAction, sound: &Replay, failed: &Replay, failure: Failure) -> Option<Untold> {
    let shown = || failed.after.iter().flatten();
    let is_expected = |key: &str| sound.expected.iter().any(|phrase| key.contains(phrase));
    let successes = shown().filter(|(key, _)| sound.showed(key) && !failed.before.contains_key(*key));
    let success = successes.min_by_key(|(key, _)| !is_expected(key));

    // A toast that the list expects. What stays on the page may be the view that the action opened.
    let toasts_success = success.is_some_and(|(key, _)| is_expected(key) && !sound.ends_with(key));
    let opens_view = !action.is_deliberate && sound.opened_view && !toasts_success;
    // The person asked to see something, and does. The write was a side effect, such as marking it as read.
    let is_bookkeeping = opens_view && success.is_some();
    let lacks_expected =
        sound.expected.iter().any(|phrase| sound.showed_phrase(phrase) && !failed.showed_phrase(phrase));
    if is_bookkeeping || (action.is_follow_up && failed.rest_held && !lacks_expected) {
        return None;
    }
    if failure == Failure::Offline {
        // A control that stays disabled says that the app is waiting. Code that could not be loaded says nothing of saving.
        let was_enabled = |key| failed.before.get(key).is_some_and(|it| !it.is_disabled);
        let is_waiting = failed.after.last()?.iter().any(|(key, it)| {
            it.is_disabled
                && was_enabled(key)
                && !sound.after.iter().any(|texts| texts.get(key).is_some_and(|it| it.is_disabled))
        });
        if is_waiting || opens_view || (failed.crash.is_some() && !failed.sent_write) {
            return None;
        }
    }

    // A toast of success is taken back by another message, and not by some other change of the page.
    let tells = shown().any(|(key, text)| {
        let is_message = text.is_alert || !failed.ends_with(key);
        !sound.showed(key) && (text.is_alert || !failed.known.contains(key)) && (is_message || !toasts_success)
    });
    let replaced_page = failed.crash.is_some() && !failed.before.keys().any(|key| failed.ends_with(key));
    match (&failed.crash, success) {
        _ if tells && !replaced_page => None,
        (Some(crash), _) => Some(Untold::Throws(crash.clone())),
        (_, Some((key, shown))) if is_expected(key) || !sound.ends_with(key) => {
            Some(Untold::ShowsSuccess(shown.text.clone()))
        }
        _ => Some(Untold::Silent),
    }
}
