//! Values in a line that are known to vary: times, dates, pids, the free disk space and the like.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, Local, NaiveDateTime, TimeDelta, Timelike, Utc};
use regex::Regex;

use crate::judge::{Cover, Finder};
use crate::project::presets::GENERAL;

pub struct KnownKind {
    pub name: &'static str,
    pub regex: &'static str,
    pub finder: Finder,
}

pub const THE_TIME: &str = "the time";
const DISK: &str = "disk";
const TERMINAL: &str = "terminal";
const BARE_SECONDS: &str = "bare seconds";

/// `36G`, `35.9 GiB / 252 GiB`, `36G/252G (14%)`
const DISK_SPACE: &str =
    r"\b\d+(?:[.,]\d+)? ?[KMGT](?:i?B)?\b(?: ?/ ?\d+(?:[.,]\d+)? ?[KMGT](?:i?B)?\b)?(?: \(\d+%\))?";

/// Most specific first.
pub static KINDS: LazyLock<Vec<KnownKind>> = LazyLock::new(|| {
    let presets = GENERAL.iter().flat_map(|preset| preset.masks.iter().map(|regex| (preset.name, *regex)));
    let all = presets.chain([
        (TERMINAL, r"\bpts/(?<mask>\d+)"),
        (DISK, DISK_SPACE),
        (BARE_SECONDS, r"\b0\.\d{3,}\b"),
    ]);
    let finder = |regex| Finder::new(regex, Cover::Match).expect("the regex is valid");
    all.map(|(name, regex)| KnownKind { name, regex, finder: finder(regex) }).collect()
});

/// Words before a duration that say that it was measured.
static MEASURED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(took|elapsed|time(\W+real)?|(\w+ed|done|ran|built|ready|set)( \w+ly)? in)\W*$")
        .expect("the regex is valid")
});

/// A program reads its clock a little before or after a step.
const CLOCK_SLACK: TimeDelta = TimeDelta::seconds(3);

/// How far a figure on the screen may be from the disk's.
const DISK_TOLERANCE: f64 = 0.03;

/// What was so when the recording was made, to tell a clock or the disk space from other values.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// From the recording's start to its end. `None` under `--clock`, where no run has another.
    pub period: Option<[DateTime<Utc>; 2]>,
    /// Replays have today's date and not the recording's.
    pub has_real_clock: bool,
    /// The free and the used bytes of the disks that the program may show.
    pub disk_bytes: Vec<u64>,
    /// The user, the host and the like, which are others on another machine.
    pub names: Vec<String>,
}

impl KnownKind {
    pub fn in_words(&self) -> &'static str {
        match self.name {
            "time" => THE_TIME,
            "date" => "the date",
            "relative-time" => "an age",
            "duration" | BARE_SECONDS => "a duration",
            "tmp" => "a temporary path",
            "pid" => "the pid",
            "address" => "an address",
            "spinner" => "a spinner",
            DISK => "the free disk space",
            TERMINAL => "the terminal's number",
            _ => "an id",
        }
    }

    /// Whether the match at `bytes` of a recorded line will be another one some day, even if all runs now agree.
    pub fn will_vary(&self, line: &str, bytes: &Range<usize>, facts: &Facts) -> bool {
        let text = &line[bytes.clone()];
        let shows_present = || facts.period.is_some_and(|period| is_within(self.name, text, period));
        match self.name {
            // A replay has the recording's time, but a slower machine gets to it some seconds later.
            "time" => (facts.has_real_clock || text.matches(':').count() > 1) && shows_present(),
            "date" => facts.has_real_clock && shows_present(),
            "duration" | BARE_SECONDS => {
                MEASURED.is_match(&line[..bytes.start]) && (text.contains('.') || text.ends_with("ms"))
            }
            DISK => is_disk_space(text, &facts.disk_bytes),
            TERMINAL => true,
            _ => false,
        }
    }

    /// A size is a figure like any other, unless it is the disk's. So is a fraction, unless it was measured.
    pub fn is_told_by_its_form(&self) -> bool {
        !matches!(self.name, DISK | BARE_SECONDS)
    }
}

fn is_disk_space(text: &str, disk_bytes: &[u64]) -> bool {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(0));
    let (Ok(shown), Some(power)) = (number.trim().replace(',', ".").parse::<f64>(), "KMGT".find(&unit[..1]))
    else {
        return false;
    };
    let rounding = if number.contains(['.', ',']) { 0.1 } else { 1.0 };
    let in_units = disk_bytes
        .iter()
        .flat_map(|bytes| [1000f64, 1024.0].map(|base| *bytes as f64 / base.powi(power as i32 + 1)));
    in_units
        .filter(|real| *real >= 1.0)
        .any(|real| (real - shown).abs() <= (real * DISK_TOLERANCE).max(rounding))
}

/// Whether a time or a date lies in the period, here or in UTC. A meeting's time or a due date does not.
fn is_within(kind: &str, text: &str, [start, end]: [DateTime<Utc>; 2]) -> bool {
    const HALF_DAY: i64 = 12 * 3600;
    let numbers: Vec<u32> =
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect();
    let names = |time: &NaiveDateTime, form| text.contains(&time.format(form).to_string());
    let length = (end - start + CLOCK_SLACK * 2).num_seconds();
    let is_shown = |from: NaiveDateTime| match (kind, &numbers[..]) {
        ("time", [hour, minute, rest @ ..]) => {
            // With no seconds, it stands for its whole minute.
            let (second, leeway) = rest.first().map_or((59, 59), |second| (*second, 0));
            let shown = 3600 * i64::from(*hour) + 60 * i64::from(*minute) + i64::from(second);
            (shown - i64::from(from.num_seconds_from_midnight())).rem_euclid(HALF_DAY) <= length + leeway
        }
        ("date", numbers) => [from, from + TimeDelta::seconds(length)].iter().any(|time| {
            let is_this_year = numbers.iter().all(|number| *number < 1000 || *number as i32 == time.year());
            let is_this_day =
                numbers.contains(&time.day()) && (numbers.contains(&time.month()) || names(time, "%b"));
            if numbers.is_empty() { names(time, "%a") } else { is_this_year && is_this_day }
        }),
        _ => false,
    };
    let from = start - CLOCK_SLACK;
    is_shown(from.naive_utc()) || is_shown(from.with_timezone(&Local).naive_local())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lasting(line: &str, has_real_clock: bool) -> Vec<&str> {
        let period = Some(["2030-03-09T14:07:30Z", "2030-03-09T14:07:50Z"].map(|time| time.parse().unwrap()));
        let facts = Facts { period, has_real_clock, disk_bytes: vec![36 << 30], ..Facts::default() };
        let found =
            KINDS.iter().flat_map(|kind| kind.finder.find(line).into_iter().map(move |bytes| (kind, bytes)));
        found
            .filter(|(kind, bytes)| kind.will_vary(line, bytes, &facts))
            .map(|(_, bytes)| &line[bytes])
            .collect()
    }

    #[test]
    fn only_the_present_the_disk_and_what_was_measured_will_vary() {
        assert_eq!(lasting("14:07:41, 14:07, 14:20:00, 2030-03-09", false), ["14:07:41"]);
        assert_eq!(
            lasting("2:07 PM, 14:20, 2030-03-09, 2029-03-09, Saturday", true),
            ["2:07 PM", "2030-03-09", "Saturday"]
        );
        assert_eq!(lasting("35.9G free, 4.0K sum, 12G, 36G/252G (14%)", false), ["35.9G", "36G/252G (14%)"]);
        assert_eq!(
            lasting("executed successfully in 0.01 seconds, retry in 0.5s, limit 20ms", false),
            ["0.01 seconds"]
        );
        assert_eq!(lasting("Run Time: real 0.000, type real 0.125, rate 0.250", false), ["0.000"]);
    }
}
