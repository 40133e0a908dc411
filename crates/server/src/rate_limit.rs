//! Bounds how many runs start in an hour.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_hours(1);

#[derive(Debug)]
pub struct RateLimit {
    per_hour: usize,
    starts: Mutex<VecDeque<Instant>>,
}

impl RateLimit {
    pub fn per_hour(runs: u32) -> Self {
        Self { per_hour: runs as usize, starts: Mutex::default() }
    }

    /// Counts a run that starts `now`, or says how long to wait.
    pub fn take(&self, now: Instant) -> Result<(), Duration> {
        let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        starts.retain(|start| now.duration_since(*start) < WINDOW);
        if starts.len() >= self.per_hour {
            return Err(starts.front().map_or(WINDOW, |first| WINDOW - now.duration_since(*first)));
        }
        starts.push_back(now);
        Ok(())
    }

    /// Uncounts a run that was refused before it started.
    pub fn give_back(&self, taken_at: Instant) {
        let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = starts.iter().position(|start| *start == taken_at) {
            starts.remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_frees_an_hour_after_it_was_taken_or_when_given_back() {
        let (limit, start) = (RateLimit::per_hour(2), Instant::now());
        let after = |minutes| start + Duration::from_mins(minutes);
        assert_eq!((limit.take(after(0)), limit.take(after(10))), (Ok(()), Ok(())));
        assert_eq!(limit.take(after(45)), Err(Duration::from_mins(15)));
        assert_eq!(limit.take(after(60)), Ok(()));
        assert_eq!(limit.take(after(61)), Err(Duration::from_mins(9)));
        limit.give_back(after(60));
        assert_eq!(limit.take(after(61)), Ok(()));
    }
}
