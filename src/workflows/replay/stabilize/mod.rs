//! Learns what varies, by replaying a recording against the build that made it. docs/check.md has the rules.

mod animations;
mod changes;
mod known_kinds;
mod lag;
mod lesson;
mod runs;
mod samples;
mod screens;
mod study;
mod texts;
mod trust;
mod values;
mod waits;

use std::num::NonZeroUsize;
use std::path::Path;

pub use self::changes::masks_for_changes;
pub use self::lesson::{Lesson, mask_lines};
pub(super) use self::runs::Checker;
use super::plan::Plan;
use super::start::start_on_pty;
use super::{Options, Outcome};
use crate::base::error::{Error, Result};
use crate::base::scratch::ScratchPath;
use crate::base::text::count;
use crate::project::Project;

/// How many replays have to agree, unless the user says otherwise.
pub const RUNS: NonZeroUsize = NonZeroUsize::new(3).unwrap();

/// What a check has found.
pub struct CheckResult {
    /// The recording with all this in it, if that is another file.
    pub cast: Option<ScratchPath>,
    pub lesson: Lesson,
    /// The steps that have got a finished screen.
    pub finished_steps: usize,
    pub runs: usize,
    pub unexplained: Option<Unexplained>,
}

/// What a replay still finds, and why it got no mask.
pub struct Unexplained {
    pub outcome: Box<Outcome>,
    pub why: Error,
}

impl CheckResult {
    /// One line for each mask.
    pub fn mask_lines(&self) -> String {
        mask_lines(&self.lesson.masks())
    }

    /// What it has learnt, in a sentence or two.
    pub fn in_words(&self) -> Option<String> {
        let steps = count(self.finished_steps, "step");
        let finished = (self.finished_steps > 0).then(|| {
            format!("At {steps} that came early, a replay compares the screen that the program finishes.")
        });
        self.lesson.in_words().into_iter().chain(finished).reduce(|first, second| format!("{first} {second}"))
    }
}

/// `runs` replays have to agree. `is_just_recorded` says that the build is known to be the recorded one.
pub fn check(
    project: &Project,
    path: &Path,
    options: &Options,
    runs: usize,
    is_just_recorded: bool,
) -> Result<CheckResult> {
    // The program is the recorded one, so an unknown screen is only one that varies, and input can go on.
    let options = Options { keep_going: true, ..options.clone() };
    Checker::new(Plan::new(project, path, &options)?, &mut start_on_pty, is_just_recorded).check(runs)
}
