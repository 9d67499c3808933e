//! Finds the first of many versions that differs from a recording.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use serde::Serialize;

use super::Outcome;
use crate::base::Verdict;
use crate::base::error::Result;
use crate::judge::{Change, Difference, DifferenceKind};

const PLACEHOLDER: &str = "{}";

/// What one version showed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VersionResult {
    Same,
    Differs,
    /// With the reason.
    Skipped(String),
}

impl std::fmt::Display for VersionResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Same => f.write_str("same"),
            Self::Differs => f.write_str("differs"),
            Self::Skipped(why) => write!(f, "skipped: {why}"),
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct BisectAnswer {
    pub first_different: Option<String>,
    pub last_same: Option<String>,
    pub skipped: Vec<String>,
    /// The versions that the change may have come with: more than one where skipped ones lie between.
    pub candidates: Vec<String>,
    /// Where a major change of the newest version came, if the first that differs lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worst: Option<Box<LaterChange>>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct LaterChange {
    pub summary: String,
    #[serde(flatten)]
    pub answer: BisectAnswer,
}

impl VersionResult {
    /// Whether the version has a major change. Its words may be others, as the line numbers of a stack trace are.
    pub fn of_change(outcome: &Outcome, wanted: &Change) -> Self {
        let is_alike = |change: &Change| {
            change.id == wanted.id
                || (change.is_major && (change.step, &change.kind) == (wanted.step, &wanted.kind))
        };
        match (&outcome.error, outcome.comparison.stopped) {
            (Some(error), _) => Self::Skipped(error.message().to_owned()),
            _ if outcome.changes().iter().any(is_alike) => Self::Differs,
            (_, Some(stop)) if stop.step < wanted.step => Self::Skipped(format!("the replay {stop}")),
            _ => Self::Same,
        }
    }

    pub fn of(outcome: &Outcome, only: Option<DifferenceKind>) -> Self {
        // A run that stopped or lost step has not made its later calls, which is no change in them.
        let is_off_course = outcome.comparison.stopped.is_some() || outcome.comparison.typed_blind;
        let counts = |difference: &Difference| {
            difference.kind != DifferenceKind::Probe || !is_off_course || !difference.extra_calls.is_empty()
        };
        let of_kind = || outcome.differences().iter().filter(|difference| Some(difference.kind) == only);
        match (&outcome.error, only, outcome.comparison.stopped) {
            (Some(error), ..) => Self::Skipped(error.message().to_owned()),
            (_, None, _) if outcome.verdict() == Verdict::Differs => Self::Differs,
            _ if of_kind().any(counts) => Self::Differs,
            (_, _, Some(stop)) => Self::Skipped(format!("the replay {stop}")),
            _ if of_kind().next().is_some() => Self::Skipped("the replay lost step, and lacks calls".into()),
            _ => Self::Same,
        }
    }
}

/// Assumes that once a version differs, all later ones do. Neither end is taken on trust.
pub fn search(
    versions: &[String],
    mut test: impl FnMut(&str) -> Result<VersionResult>,
) -> Result<BisectAnswer> {
    let (mut open, mut skipped) = (0..versions.len(), Vec::new());
    let mut answer = BisectAnswer::default();
    loop {
        let untried: Vec<_> = open.clone().filter(|index| !skipped.contains(index)).collect();
        let Some(&index) = untried.get(untried.len() / 2) else { break };
        let version = Some(versions[index].clone());
        match test(&versions[index])? {
            VersionResult::Same => (open.start, answer.last_same) = (index + 1, version),
            VersionResult::Differs => (open.end, answer.first_different) = (index, version),
            VersionResult::Skipped(_) => skipped.push(index),
        }
    }
    skipped.sort_unstable();
    answer.skipped = skipped.into_iter().map(|index| versions[index].clone()).collect();
    answer.candidates = versions[open].iter().chain(&answer.first_different).cloned().collect();
    Ok(answer)
}

pub fn has_placeholder(word: &OsStr) -> bool {
    memchr::memmem::find(word.as_bytes(), PLACEHOLDER.as_bytes()).is_some()
}

pub fn with_version(word: &OsStr, version: &str) -> OsString {
    let mut filled = Vec::new();
    for chunk in word.as_bytes().utf8_chunks() {
        filled.extend(chunk.valid().replace(PLACEHOLDER, version).bytes());
        filled.extend(chunk.invalid());
    }
    OsString::from_vec(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each version is a letter: `s` is the same, `d` differs and `x` cannot be tested.
    fn bisect(kinds: &str) -> (BisectAnswer, usize) {
        let versions: Vec<_> = kinds.char_indices().map(|(index, kind)| format!("{kind}{index}")).collect();
        let mut tests = 0;
        let answer = search(&versions, |version| {
            tests += 1;
            Ok(match &version[..1] {
                "s" => VersionResult::Same,
                "d" => VersionResult::Differs,
                _ => VersionResult::Skipped(String::new()),
            })
        });
        (answer.unwrap(), tests)
    }

    #[test]
    fn every_place_of_the_change_is_found_in_log_n_tests() {
        for same in 0..=100 {
            let (answer, tests) = bisect(&("s".repeat(same) + &"d".repeat(100 - same)));
            assert_eq!(answer.first_different, (same < 100).then(|| format!("d{same}")));
            assert_eq!(answer.last_same, same.checked_sub(1).map(|last| format!("s{last}")));
            assert!(tests <= 7, "{tests}");
        }
    }

    #[test]
    fn skipped_versions_make_the_answer_a_range() {
        let (answer, _) = bisect("ssxxdd");
        assert_eq!((answer.last_same.unwrap(), answer.first_different.unwrap()), ("s1".into(), "d4".into()));
        assert_eq!(answer.candidates, ["x2", "x3", "d4"]);
        assert_eq!(bisect("sssxsdd").0.candidates, ["d5"]);
    }
}
