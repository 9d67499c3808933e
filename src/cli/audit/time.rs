//! Times as people type and read them. One with no zone is local.

use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use crate::error::{Error, Result};
use crate::values::duration;

pub fn local_time(time: DateTime<Utc>) -> String {
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M:%S").to_string()
}

/// A date means the start of that day.
pub fn parse_start(text: &str) -> Result<DateTime<Utc>> {
    parse(text, NaiveTime::MIN)
}

/// A date means the end of that day.
pub fn parse_end(text: &str) -> Result<DateTime<Utc>> {
    parse(text, NaiveTime::from_hms_nano_opt(23, 59, 59, 999_999_999).expect("it is a time"))
}

fn parse(text: &str, time_of_day: NaiveTime) -> Result<DateTime<Utc>> {
    let in_local_zone = || {
        let day = text.parse::<NaiveDate>().map(|day| day.and_time(time_of_day));
        let time = day.or_else(|_| text.replacen(' ', "T", 1).parse::<NaiveDateTime>()).ok()?;
        Some(time.and_local_timezone(Local).earliest()?.to_utc())
    };
    let ago = || {
        let age = if text == "now" { Default::default() } else { duration::parse(text).ok()? };
        Utc::now().checked_sub_signed(chrono::TimeDelta::from_std(age).ok()?)
    };
    text.parse().ok().or_else(in_local_zone).or_else(ago).ok_or_else(|| {
        Error::invalid(format!("{text:?} is neither a duration such as 7d nor a time such as 2026-03-01"))
    })
}
