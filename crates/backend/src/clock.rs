//! The server's time, which in a check follows the page's clock.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::http::HeaderMap;
use jiff::{SignedDuration, Timestamp};

use crate::locked;

/// In milliseconds since 1970.
const PAGE_TIME: &str = "x-vibeproof-time";

/// Real time, until it is set.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<Mutex<Option<Stopped>>>);

#[derive(Debug)]
struct Stopped {
    set_to: Timestamp,
    last_read: Timestamp,
}

impl Clock {
    /// It stands still from here on, as the page's clock does between steps.
    pub fn set(&self, time: SystemTime) {
        let (set_to, mut clock) = (Timestamp::try_from(time).unwrap_or_default(), locked(&self.0));
        let last_read =
            clock.as_ref().filter(|old| old.set_to <= set_to).map_or(set_to, |old| old.last_read.max(set_to));
        *clock = Some(Stopped { set_to, last_read });
    }

    /// Moves a clock that has been set on to the time that a check's page sent. Real time cannot be moved.
    pub(crate) fn follow_page(&self, headers: &HeaderMap) {
        let sent = headers.get(PAGE_TIME).and_then(|value| value.to_str().ok()?.parse().ok());
        let sent = sent.and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok());
        if let (Some(stopped), Some(sent)) = (locked(&self.0).as_mut(), sent) {
            stopped.last_read = stopped.last_read.max(sent);
        }
    }

    /// Each reading is later than the last, so that rows sort by their `created_at`.
    pub(crate) fn read_if_set(&self) -> Option<Timestamp> {
        let mut clock = locked(&self.0);
        let stopped = clock.as_mut()?;
        stopped.last_read += SignedDuration::from_micros(1);
        Some(stopped.last_read)
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.read_if_set().unwrap_or_else(Timestamp::now)
    }
}

#[test]
fn a_request_moves_only_a_checks_clock() {
    let (clock, later) = (Clock::default(), Timestamp::from_second(4_000_000_000).unwrap());
    let headers = HeaderMap::from_iter([(PAGE_TIME.parse().unwrap(), later.as_millisecond().into())]);
    clock.follow_page(&headers);
    assert!(clock.now() < later);
    clock.set(SystemTime::now());
    clock.follow_page(&headers);
    assert!(clock.now() > later);
}
