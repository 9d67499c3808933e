//! Learns masks and holds by replaying a recording against the program that made it.

mod masks;
mod restless;
mod waits;

use std::path::Path;
use std::time::{Duration, Instant};

use super::attempt::{Attempted, Purpose};
use super::plan::Plan;
use super::run::{Start, start_on_pty};
use super::{Options, Outcome};
use crate::cast::{self, Hold};
use crate::error::{Error, ErrorKind, Result};
use crate::project::Project;
use crate::values::{Mask, Verdict};

/// Each round learns something, so only a program that never runs the same way twice needs more.
const MAX_ROUNDS: usize = 40;

/// The first and the last run are this far apart, so that a clock's seconds differ between them.
const CLOCK_TICK: Duration = Duration::from_millis(1100);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lesson {
    Mask(Mask),
    Hold(Hold),
}

impl std::fmt::Display for Lesson {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mask(mask) => mask.fmt(f),
            Self::Hold(Hold { step, ms }) => write!(f, "hold {ms}ms before step {step}"),
        }
    }
}

/// Why nothing was stored.
pub enum Failure {
    /// A run that no mask or hold can make the same, and why.
    Unstable(Box<Outcome>, Error),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Gives what makes `runs` replays in a row pass at full speed.
pub fn learn(project: &Project, path: &Path, options: &Options, runs: usize) -> Result<Vec<Lesson>, Failure> {
    learn_from(Plan::new(project, path, options)?, &mut start_on_pty, runs, CLOCK_TICK)
}

pub(super) fn learn_from(
    mut plan: Plan,
    start: Start,
    runs: usize,
    spread: Duration,
) -> Result<Vec<Lesson>, Failure> {
    let (began, mut lessons, mut passes) = (Instant::now(), Vec::new(), 0);
    let mut new: Vec<_> = restless::masks_that_settle(&plan)?.into_iter().map(Lesson::Mask).collect();
    for _ in 0..MAX_ROUNDS {
        for lesson in new {
            match &lesson {
                Lesson::Mask(mask) => plan.add_masks(std::slice::from_ref(mask))?,
                Lesson::Hold(hold) => plan.recipe.holds.push(*hold),
            }
            lessons.push(lesson);
        }
        let suspicion = loop {
            if passes + 1 == runs {
                std::thread::sleep(spread.saturating_sub(began.elapsed()));
            }
            match plan.run_once(start, Purpose::default())?.0 {
                Attempted::Suspected(suspects, _) => break Some(suspects),
                Attempted::Finished(run) if !run.comparison.differences.is_empty() => break None,
                Attempted::Finished(run) => {
                    run.comparison.require_checked_input(plan.outline.inputs, "").map_err(|error| {
                        error.with_hint("record it again, and let the screen come to rest before some keys")
                    })?
                }
            }
            passes += 1;
            if passes == runs {
                return Ok(lessons);
            }
        };
        passes = 0;
        let outcome = plan.replay(start);
        new = match (outcome.verdict(), suspicion) {
            (Verdict::Same, Some(suspicion)) if outcome.course.retried => {
                waits::holds_for(&mut plan, start, &suspicion)?.into_iter().map(Lesson::Hold).collect()
            }
            (Verdict::Same, _) => Vec::new(),
            _ if outcome.differences().is_empty() => {
                return Err(outcome.error.map_or_else(unsteady, Failure::Other));
            }
            _ => match masks::masks_for(&plan, &outcome, &lessons) {
                Ok(masks) => masks.into_iter().map(Lesson::Mask).collect(),
                Err(error) => return Err(Failure::Unstable(Box::new(outcome), error)),
            },
        };
    }
    Err(unsteady())
}

fn unsteady() -> Failure {
    Failure::Other(Error::new(ErrorKind::StepFailed, "the program does not run the same way twice"))
}

/// A copy of the recording, with `lessons` in its header.
pub fn with_lessons(path: &Path, lessons: &[Lesson]) -> Result<tempfile::TempPath> {
    let mut header = cast::Reader::open(path)?.header;
    let recipe = header.recipe.get_or_insert_default();
    for lesson in lessons {
        match lesson {
            Lesson::Mask(mask) => recipe.masks.push(mask.clone()),
            Lesson::Hold(hold) => {
                recipe.holds.retain(|old| old.step != hold.step);
                recipe.holds.push(*hold);
            }
        }
    }
    cast::copy_with_header(path, &header)
}
