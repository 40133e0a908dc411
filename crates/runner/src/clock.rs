//! The time and time zone under which a check was written.

use std::fmt;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vibeproof_browser::AppUnderTest;

/// It displays as `2030-01-31T09:00:00Z in Europe/Berlin`, which parses back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedClock {
    time: Timestamp,
    timezone: String,
}

impl SavedClock {
    /// `timezone` is as a page reports it. A page that does not know its zone is in UTC.
    pub fn new(time: SystemTime, timezone: &str) -> Self {
        let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        let timezone = if is_zone_name(timezone) { timezone } else { "UTC" };
        Self { time: Timestamp::from_second(seconds).unwrap_or_default(), timezone: timezone.into() }
    }

    pub fn apply(&self, app: &mut AppUnderTest) {
        (app.date, app.timezone) =
            (Some(UNIX_EPOCH + self.time.as_duration().unsigned_abs()), Some(self.timezone.clone()));
    }
}

fn is_zone_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/_+-".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.chars().all(is_allowed) && name != "Etc/Unknown"
}

impl fmt::Display for SavedClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.time, self.timezone)
    }
}

impl FromStr for SavedClock {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (time, timezone) = text.split_once(" in ").filter(|(_, timezone)| is_zone_name(timezone))?;
            let time = time.parse().ok().filter(|&time| time >= Timestamp::UNIX_EPOCH)?;
            Some(Self { time, timezone: timezone.into() })
        };
        parse().ok_or("write the time like `2030-01-31T09:00:00Z in Europe/Berlin`")
    }
}
