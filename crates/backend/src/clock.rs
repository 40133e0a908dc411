//! The server's time, which in a check follows the page's clock.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};

use crate::locked;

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
