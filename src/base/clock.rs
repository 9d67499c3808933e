//! A reading of a program's wall clock.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// The year 2200, which leaves a clock decades to run before its nanoseconds overflow.
const END_SECONDS: i64 = 7_258_118_400;
const END_NANOS: i64 = END_SECONDS * NANOS_PER_SECOND;

/// Stored as an RFC 3339 time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "TomlTime", into = "String")]
pub struct ClockTime {
    /// Since 1970.
    pub nanos: i64,
}

/// Reads `now`, a date (its midnight in UTC) or an RFC 3339 time.
impl FromStr for ClockTime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let time = if text == "now" {
            return Ok(Self { nanos: Utc::now().timestamp() * NANOS_PER_SECOND });
        } else if let Ok(date) = text.parse::<NaiveDate>() {
            date.and_time(NaiveTime::MIN).and_utc()
        } else if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            time.to_utc()
        } else {
            return Err(Error::invalid(format!(
                "{text:?} is not `now`, a date such as 2024-03-01, or a time such as 2024-03-01T09:30:00Z"
            )));
        };
        match time.timestamp_nanos_opt() {
            Some(nanos) if (0..END_SECONDS).contains(&time.timestamp()) => Ok(Self { nanos }),
            _ => Err(Error::invalid(format!("{text} is not in the years 1970 to 2199"))),
        }
    }
}

impl fmt::Display for ClockTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&DateTime::from_timestamp_nanos(self.nanos).to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

/// TOML has dates of its own, which need no quotes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected \"now\", a date or an RFC 3339 time")]
enum TomlTime {
    Text(String),
    Toml(toml::value::Datetime),
}

impl TryFrom<TomlTime> for ClockTime {
    type Error = Error;

    fn try_from(written: TomlTime) -> Result<Self> {
        match written {
            TomlTime::Text(text) => text.parse(),
            TomlTime::Toml(time) => time.to_string().parse(),
        }
    }
}

impl From<ClockTime> for String {
    fn from(time: ClockTime) -> Self {
        time.to_string()
    }
}

impl std::ops::Add<Duration> for ClockTime {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        let nanos = i64::try_from(time.as_nanos()).unwrap_or(i64::MAX);
        Self { nanos: self.nanos.saturating_add(nanos).min(END_NANOS) }
    }
}

impl ClockTime {
    pub fn now() -> Self {
        Self { nanos: Utc::now().timestamp_nanos_opt().unwrap_or(0) }
    }

    /// Steps start at a full second, so that each run of them shows the same seconds. It is the next second and
    /// not the last, so that no file has a date after it.
    pub fn next_second() -> Self {
        Self { nanos: (Utc::now().timestamp() + 1) * NANOS_PER_SECOND }
    }

    /// `None` outside the years that a clock can show.
    pub fn of_seconds(seconds: i64) -> Option<Self> {
        (0..END_SECONDS).contains(&seconds).then(|| Self { nanos: seconds * NANOS_PER_SECOND })
    }

    pub fn distance_to(self, other: Self) -> Duration {
        Duration::from_nanos(self.nanos.abs_diff(other.nanos))
    }

    /// The time at which to take a step that is being recorded now. A program draws its answer some milliseconds
    /// sooner or later in each run, so a step just before a full second is moved onto it.
    pub fn clear_of_next_second(self) -> Self {
        const MARGIN: i64 = NANOS_PER_SECOND / 4;
        let left = NANOS_PER_SECOND - self.nanos % NANOS_PER_SECOND;
        // Rounded up to a millisecond, it is shorter to store.
        let ahead = if left <= MARGIN { left } else { left % 1_000_000 };
        Self { nanos: self.nanos + ahead }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_a_date_or_rfc_3339() {
        let read =
            |text: &str| text.parse::<ClockTime>().map(String::from).map_err(|error| error.to_string());
        assert_eq!(read("2024-03-01").unwrap(), "2024-03-01T00:00:00Z");
        assert_eq!(read("2024-03-01T09:30:00.5+01:00").unwrap(), "2024-03-01T08:30:00.500Z");
        assert_eq!(read("1969-12-31").unwrap_err(), "1969-12-31 is not in the years 1970 to 2199");
        for wrong in ["2200-01-01", "2024-02-30", "2024-03-01T09:30", "tomorrow", ""] {
            assert!(read(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_step_is_not_taken_just_before_a_full_second() {
        let moved = |nanos| ClockTime { nanos }.clear_of_next_second().nanos;
        assert_eq!(
            [7_000_000_000, 7_400_000_001, 7_990_000_000].map(moved),
            [7_000_000_000, 7_401_000_000, 8_000_000_000]
        );
    }
}
