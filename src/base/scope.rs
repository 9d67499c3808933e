//! The steps, rows and columns that a mask is limited to.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

/// When and where a mask holds. What is absent is no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    pub steps: Option<StepSet>,
    /// Rows of the screen, so never a line that has scrolled off.
    pub rows: Option<Interval>,
    pub cols: Option<Interval>,
    /// With one, it does not hold on the screen.
    pub subject: Option<Subject>,
}

/// What is compared besides the screen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// The lines that scrolled off.
    Scrollback,
    FileNames,
    /// The content of the file with this path.
    File(String),
    State,
    /// The output of `check` steps.
    Checks,
    /// HTTP requests and MCP messages.
    Requests,
    /// The arguments of probe calls.
    Calls,
}

const SUBJECTS: [(&str, Subject); 6] = [
    ("scrollback", Subject::Scrollback),
    ("file-names", Subject::FileNames),
    ("state", Subject::State),
    ("checks", Subject::Checks),
    ("requests", Subject::Requests),
    ("calls", Subject::Calls),
];

impl FromStr for Subject {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(path) = text.strip_prefix("file:") {
            return Ok(Self::File(path.to_owned()));
        }
        SUBJECTS.into_iter().find(|(name, _)| *name == text).map(|(_, subject)| subject).ok_or_else(|| {
            let names = SUBJECTS.map(|(name, _)| name).join(", ");
            Error::invalid(format!("{text:?} is not one of file:PATH, {names}"))
        })
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "file:{path}"),
            _ => SUBJECTS
                .iter()
                .filter(|(_, subject)| subject == self)
                .try_for_each(|(name, _)| f.write_str(name)),
        }
    }
}

super::serde_as_string!(Subject);

/// `3`, `3-5`, or `3-` for all from 3 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenNumbers", into = "String")]
pub struct Interval {
    pub first: usize,
    pub last: Option<usize>,
}

/// Intervals of steps, as in `2,5-7,end`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenNumbers", into = "String")]
pub struct StepSet {
    intervals: Vec<Interval>,
    /// The last step, whatever its number.
    has_end: bool,
}

impl Interval {
    pub fn contains(self, number: usize) -> bool {
        self.first <= number && self.last.is_none_or(|last| number <= last)
    }
}

impl StepSet {
    pub fn contains(&self, step: usize, is_end: bool) -> bool {
        (is_end && self.has_end) || self.intervals.iter().any(|interval| interval.contains(step))
    }

    /// The same steps after an edit, and those `added`. `numbers` has the new number of each step that is left.
    /// `None` if that leaves no step.
    pub fn renumbered(&self, numbers: &BTreeMap<usize, usize>, added: Vec<usize>) -> Option<Self> {
        let moved = |interval: &Interval| {
            let mut left = numbers.iter().filter(|(old, _)| interval.contains(**old)).map(|(_, new)| *new);
            let first = left.next()?;
            Some(Interval { first, last: interval.last.map(|_| left.next_back().unwrap_or(first)) })
        };
        let mut steps = Self { intervals: self.intervals.iter().filter_map(moved).collect(), ..*self };
        let more: Self = added.into_iter().filter(|step| !steps.contains(*step, false)).collect();
        steps.intervals.extend(more.intervals);
        steps.intervals.sort_by_key(|interval| interval.first);
        Some(steps).filter(|steps| *steps != Self::default())
    }
}

/// The steps with these numbers.
impl FromIterator<usize> for StepSet {
    fn from_iter<I: IntoIterator<Item = usize>>(steps: I) -> Self {
        let mut steps = Vec::from_iter(steps);
        steps.sort_unstable();
        let runs = steps.chunk_by(|step, next| next - step <= 1);
        let intervals = runs.map(|run| Interval { first: run[0], last: run.last().copied() }).collect();
        Self { intervals, has_end: false }
    }
}

impl FromStr for Interval {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || Error::invalid(format!("{text:?} is not a number or a range such as 3-5 or 3-"));
        let number = |part: &str| part.trim().parse::<usize>().map_err(|_| invalid());
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let first = number(first)?;
        let last = if last.trim().is_empty() { None } else { Some(number(last)?) };
        if last.is_some_and(|last| last < first) { Err(invalid()) } else { Ok(Self { first, last }) }
    }
}

impl FromStr for StepSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut steps = Self::default();
        for part in text.split(',').map(str::trim) {
            match part.parse::<Interval>() {
                _ if part == "end" => steps.has_end = true,
                Ok(interval) if interval.first > 0 => steps.intervals.push(interval),
                _ => {
                    return Err(Error::invalid(format!(
                        "{text:?} is not a list of steps such as 2,5-7,end; steps count from 1"
                    )));
                }
            }
        }
        Ok(steps)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            Some(last) if last == self.first => write!(f, "{last}"),
            Some(last) => write!(f, "{}-{last}", self.first),
            None => write!(f, "{}-", self.first),
        }
    }
}

impl fmt::Display for StepSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.intervals.iter().map(Interval::to_string);
        f.write_str(&Vec::from_iter(parts.chain(self.has_end.then(|| "end".to_owned()))).join(","))
    }
}

/// The ways in which a file can give numbers.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a text such as \"3-5\", or a list of these")]
enum WrittenNumbers {
    Number(i64),
    Text(String),
    List(Vec<WrittenNumbers>),
}

impl WrittenNumbers {
    fn into_text(self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text,
            Self::List(parts) => Vec::from_iter(parts.into_iter().map(Self::into_text)).join(","),
        }
    }
}

impl TryFrom<WrittenNumbers> for Interval {
    type Error = Error;

    fn try_from(written: WrittenNumbers) -> Result<Self> {
        written.into_text().parse()
    }
}

impl TryFrom<WrittenNumbers> for StepSet {
    type Error = Error;

    fn try_from(written: WrittenNumbers) -> Result<Self> {
        written.into_text().parse()
    }
}

impl From<Interval> for String {
    fn from(interval: Interval) -> Self {
        interval.to_string()
    }
}

impl From<StepSet> for String {
    fn from(steps: StepSet) -> Self {
        steps.to_string()
    }
}
