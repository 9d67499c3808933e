//! Learns masks and holds by replaying a recording against the program that made it.

mod forms;
mod known_kinds;
mod learner;
mod places;
mod restless;
mod values;
mod waits;

use std::path::Path;
use std::time::Duration;

pub(super) use self::learner::Learner;
use super::plan::Plan;
use super::start::start_on_pty;
use super::{Options, Outcome};
use crate::cast::{self, Hold};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::scratch::ScratchPath;
use crate::values::Mask;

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

/// Gives what makes `runs` replays pass at full speed.
pub fn learn(project: &Project, path: &Path, options: &Options, runs: usize) -> Result<Vec<Lesson>, Failure> {
    Learner::new(Plan::new(project, path, options)?, &mut start_on_pty)?.learn(runs, CLOCK_TICK)
}

/// A copy of the recording, with `lessons` in its header.
pub fn with_lessons(path: &Path, lessons: &[Lesson]) -> Result<ScratchPath> {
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
