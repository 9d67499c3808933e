//! The one rule over all runs of a replay: whether to run again, and which differences count.
//!
//! A mismatch that shows in two runs is a difference, and so is a crash in any run. A mismatch is excused only if
//! seven later runs lack it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Comparison, Difference, DifferenceKind, RunCount};

/// A fault that shows in half of all runs gets past so many once in 128 replays.
const RUNS_TO_EXCUSE: usize = 7;

/// So many runs with a mismatch are a difference, even if no two have the same.
const MAX_DIFFERING_RUNS: usize = 4;

/// One run, as far as the rule needs it.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub comparison: &'a Comparison,
    /// It ended at this step as it was asked to, with nothing wrong.
    pub left_at: Option<usize>,
    /// Pauses were skipped, so a key may have asked for an exit, as a second Ctrl-C does.
    pub has_skipped: bool,
    /// Another run would harm nothing, and would start as this one did.
    pub may_be_repeated: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum RerunDecision {
    /// It may end at the step `until`, if nothing has differed by then.
    Run {
        until: Option<usize>,
    },
    Rule,
}

/// The result of all runs together.
#[derive(Debug)]
pub struct Ruling {
    /// The run to show, and to accept.
    pub run: usize,
    /// That run's, with the differences that only other runs had.
    pub comparison: Comparison,
    /// Mismatches that never showed again.
    pub excused: Vec<Difference>,
    /// Some difference is another one in each run, as a random value is.
    pub varies: bool,
}

/// What a mismatch has in common with the same one in another run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// `None` for what is compared over the whole run, and may come a step sooner or later.
    step: Option<usize>,
    kind: DifferenceKind,
}

impl Place {
    fn of(difference: &Difference) -> Self {
        use DifferenceKind::{Assertion, Cursor, Exit, Mode, Scrollback, State, Style, Text, Timeout};
        match difference.kind {
            Text | Style | Cursor | Scrollback | Mode => Self { step: Some(difference.step), kind: Text },
            kind @ (Exit | Timeout | State | Assertion) => Self { step: Some(difference.step), kind },
            kind => Self { step: None, kind },
        }
    }
}

impl Trial<'_> {
    fn places(&self) -> BTreeSet<Place> {
        self.comparison.differences.iter().map(Place::of).collect()
    }

    fn differs(&self) -> bool {
        !self.comparison.differences.is_empty()
    }

    /// `None` if it came to the recording's end.
    fn last_step(&self) -> Option<usize> {
        self.left_at.or(self.comparison.stopped.map(|stop| stop.step))
    }

    fn has_reached(&self, place: Place) -> bool {
        self.last_step().is_none_or(|last| place.step.is_some_and(|step| step <= last))
    }

    /// A crash, or any other exit that no earlier mismatch can have led to.
    fn needs_no_confirming(&self) -> bool {
        let differences = &self.comparison.differences;
        differences.iter().any(|difference| {
            let Some(status) = &difference.exit else { return false };
            status.signal().is_some_and(|name| name != "SIGINT")
                || !self.has_skipped && (difference.is_crash() || difference.step == differences[0].step)
        })
    }
}

/// The mismatches of all runs, each in one of these unless it is excused.
#[derive(Default)]
struct MismatchTally {
    confirmed: BTreeSet<Place>,
    open: BTreeSet<Place>,
    counts: BTreeMap<Place, RunCount>,
}

impl MismatchTally {
    fn of(runs: &[Trial], repeat: usize) -> Self {
        let (mut tally, places) = (Self::default(), Vec::from_iter(runs.iter().map(Trial::places)));
        for place in places.iter().flatten().copied().collect::<BTreeSet<_>>() {
            let showing = Vec::from_iter((0..runs.len()).filter(|run| places[*run].contains(&place)));
            let lacking = |from: usize| {
                (from..runs.len())
                    .filter(|run| !showing.contains(run) && runs[*run].has_reached(place))
                    .count()
            };
            tally.counts.insert(place, RunCount { showed: showing.len(), of: showing.len() + lacking(0) });
            if showing.len() > 1 || runs[showing[0]].needs_no_confirming() {
                tally.confirmed.insert(place);
            } else if lacking(showing[0]) < RUNS_TO_EXCUSE.max(repeat) {
                tally.open.insert(place);
            }
        }
        tally
    }
}

/// `repeat` is how many runs the user asks for, as long as none differs.
pub fn next(runs: &[Trial], repeat: usize) -> RerunDecision {
    let Some(last) = runs.last() else { return RerunDecision::Run { until: None } };
    let MismatchTally { confirmed, open, .. } = MismatchTally::of(runs, repeat);
    let is_settled = match last.differs() {
        // Only a run that did not wait in vain for a screen is fit to be accepted, so it must have no new mismatch.
        true => last.places().is_subset(&confirmed) && open.iter().all(|place| last.has_reached(*place)),
        false => open.is_empty() && (runs.len() >= repeat || !confirmed.is_empty()),
    };
    let differing = runs.iter().filter(|run| run.differs()).count();
    if is_settled
        || last.needs_no_confirming()
        || differing >= MAX_DIFFERING_RUNS
        || differing > 0 && !last.may_be_repeated
    {
        return RerunDecision::Rule;
    }
    // A pass needs one whole run with nothing wrong.
    let may_be_short = runs.len() >= repeat && runs.iter().any(|run| !run.differs() && run.left_at.is_none());
    let steps: Option<Vec<_>> = open.iter().map(|place| place.step).collect();
    RerunDecision::Run { until: steps.and_then(|steps| steps.into_iter().max()).filter(|_| may_be_short) }
}

/// Call it once [`next`] says so.
pub fn rule(runs: &[Trial], repeat: usize) -> Ruling {
    let MismatchTally { confirmed, open, counts } = MismatchTally::of(runs, repeat);
    // What was neither confirmed nor excused counts where nothing else does.
    let counted = if confirmed.is_empty() { open } else { confirmed };
    let fitness = |run: &Trial| {
        let (places, is_final) = (run.places(), run.needs_no_confirming());
        let others = places.difference(&counted).count();
        let has_no_excused = !counted.is_empty() || others == 0;
        (
            is_final,
            places.len() - others,
            has_no_excused,
            run.last_step().unwrap_or(usize::MAX),
            Reverse(others),
        )
    };
    let run = (0..runs.len()).max_by_key(|run| fitness(&runs[*run])).expect("there has been a run");
    let mut comparison = runs[run].comparison.clone();
    let at = |trial: &Trial, place: Place| -> Vec<Difference> {
        trial.comparison.differences.iter().filter(|one| Place::of(one) == place).cloned().collect()
    };
    for place in counted.difference(&runs[run].places()) {
        let mut latest_first = runs.iter().rev().map(|trial| at(trial, *place));
        comparison.add(latest_first.find(|found| !found.is_empty()).unwrap_or_default());
    }
    for difference in &mut comparison.differences {
        difference.runs = Some(counts[&Place::of(difference)]);
    }
    // The figures of a cost are never the same twice.
    let varies = counted.iter().filter(|place| place.kind != DifferenceKind::Cost).any(|place| {
        let forms = runs.iter().map(|trial| at(trial, *place)).filter(|found| !found.is_empty());
        forms.map(|found| serde_json::json!(found).to_string()).collect::<BTreeSet<_>>().len() > 1
    });
    let all = runs.iter().flat_map(|trial| trial.comparison.differences.iter().cloned());
    Ruling { run, comparison, excused: all.filter(|_| counted.is_empty()).collect(), varies }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::ExitStatus;
    use crate::judge::Stop;
    use crate::recording::cast::StopReason;

    /// Each word is a difference: a letter for its kind, and its step. A hang and an exit stop the run.
    fn comparison(words: &str) -> Comparison {
        let mut comparison = Comparison::default();
        for word in words.split_whitespace() {
            let (letter, step) = (&word[..1], word[1..].parse().unwrap());
            let (kind, exit, reason) = match letter {
                "t" => (DifferenceKind::Text, None, None),
                "s" => (DifferenceKind::Style, None, None),
                "f" => (DifferenceKind::File, None, None),
                "h" => (DifferenceKind::Timeout, None, Some(StopReason::Hung)),
                "q" => (DifferenceKind::Exit, Some(ExitStatus::of_code(0)), Some(StopReason::Exited)),
                _ => (DifferenceKind::Exit, Some(ExitStatus::of_code(1)), Some(StopReason::Exited)),
            };
            comparison.add([Difference { exit, ..Difference::at_step(kind, step, word.to_owned()) }]);
            comparison.stopped = reason.map(|reason| Stop { step, reason });
        }
        comparison
    }

    /// `script` has the runs in their order, parted by `|`. Later ones are clean. Gives where each run was told it
    /// may end, the run that is shown, from 1, and the differences with their counts.
    fn replay(script: &str, repeat: usize) -> (String, usize, String) {
        let scripted: Vec<_> = script.split('|').chain([""; 40]).map(comparison).collect();
        let (mut runs, mut ends) = (Vec::new(), String::new());
        while let RerunDecision::Run { until } = next(&runs, repeat) {
            let comparison = &scripted[runs.len()];
            let left_at = until.filter(|_| comparison.differences.is_empty());
            ends += &until.map_or("-".to_owned(), |step| step.to_string());
            runs.push(Trial { comparison, left_at, has_skipped: false, may_be_repeated: true });
        }
        let Ruling { run, comparison, excused, .. } = rule(&runs, repeat);
        let counted = comparison.differences.iter().map(|one| {
            let RunCount { showed, of } = one.runs.unwrap();
            format!("{} {showed}/{of}", one.message)
        });
        let words: Vec<_> = counted.chain(excused.iter().map(|one| format!("({})", one.message))).collect();
        (ends, run + 1, words.join(", "))
    }

    #[test]
    fn the_runs_come_to_this() {
        let cases = [
            ("", "-", 1, ""),
            ("t3 | t3", "--", 2, "t3 2/2"),
            ("t3 | s3", "--", 2, "s3 2/2"),
            ("t3", "--333333", 2, "(t3)"),
            ("f9", "--------", 8, "(f9)"),
            ("t3 | | | | | | | t3", "--333333", 8, "t3 2/8"),
            // One in the second run starts the count anew.
            ("t3 | t5", "---555555", 3, "(t3), (t5)"),
            ("t1 | t2 | t3 | t4", "----", 4, "t1 1/4, t2 1/4, t3 1/4, t4 1/4"),
            // A long wait in the first run may cause later mismatches, which cost no more runs.
            ("t3 t5 | t3", "--", 2, "t3 2/2"),
            ("t3 | t3 t5 | t3 t5", "---", 3, "t3 3/3, t5 2/3"),
            ("x4", "-", 1, "x4 1/1"),
            ("q4", "-", 1, "q4 1/1"),
            ("f9 | x4", "--", 2, "x4 1/2"),
            ("t2 | | | x2", "--22", 4, "x2 1/4"),
            ("t2 x4", "-", 1, "t2 1/1, x4 1/1"),
            ("t2 q4", "---44444", 2, "(t2), (q4)"),
            // One stall hides no changes, and is not reported. Two are.
            ("t3 | t3 t5 | h1 | t3 t5", "----", 4, "t3 3/3, t5 2/3"),
            ("h1 | t3 t5 | h1 | t3 t5", "----", 4, "h1 2/4, t3 2/2, t5 2/2"),
        ];
        for (script, ends, run, differences) in cases {
            let (found_ends, found_run, found) = replay(script, 1);
            assert_eq!((found_run, &*found), (run, differences), "{script}");
            assert_eq!(found_ends.len(), ends.len(), "{script}: {found_ends}");
            assert_eq!(found_ends.chars().last(), ends.chars().last(), "{script}: {found_ends}");
        }
    }

    #[test]
    fn repeating_asks_for_as_many_clean_runs_after_a_mismatch() {
        assert_eq!(replay("", 10), ("-".repeat(10), 10, String::new()));
        assert_eq!(replay("| | t3", 10).0, "----------333");
        assert_eq!(replay("| t3 | | | | | | | | | t3", 10).2, "t3 2/11");
    }

    #[test]
    fn a_run_that_cannot_be_repeated_leaves_nothing_excused() {
        let (differing, clean) = (comparison("t3"), comparison(""));
        let trial = |comparison, may_be_repeated| Trial {
            comparison,
            left_at: None,
            has_skipped: false,
            may_be_repeated,
        };
        for runs in [&[trial(&differing, false)][..], &[trial(&differing, true), trial(&clean, false)]] {
            assert_eq!((next(runs, 1), rule(runs, 1).comparison.differences.len()), (RerunDecision::Rule, 1));
        }
    }
}
