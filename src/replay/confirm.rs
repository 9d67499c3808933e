//! Runs the program until each difference is confirmed or cleared.

use super::Pace;
use super::attempt::{Attempted, Finished, Purpose};
use super::files::ExcusedFiles;
use super::plan::Plan;
use super::start::Start;
use crate::audit::Program;
use crate::compare::Difference;
use crate::error::Result;
use crate::scratch::ScratchPath;

/// Two runs confirm one difference and three any number. More are needed only where a wait went past the
/// screen to report, or the program does not run the same way twice.
const MAX_RUNS: usize = 6;

/// The run that counts.
pub struct Confirmed {
    pub run: Finished,
    pub cast: ScratchPath,
    pub program: Program,
    pub excused: ExcusedFiles,
    /// What the first run saw, if it was given up.
    pub first_run: Option<Vec<Difference>>,
}

impl Confirmed {
    fn differs(&self) -> bool {
        !self.run.comparison.differences.is_empty()
    }
}

impl Plan<'_> {
    /// Gives the first repetition that differs, and its number, or else one that does not.
    pub(super) fn repeat(&self, start: Start) -> Result<(Confirmed, Option<usize>)> {
        let times = self.options.repeat.map_or(1, usize::from);
        let (mut last, mut done) = (self.confirm(start, Purpose::default())?, 1);
        while done < times && !last.differs() && last.first_run.is_none() {
            (last, done) = (self.confirm(start, Purpose::default())?, done + 1);
        }
        // A second, slower run may have passed by luck. If its pace was the cure, more such runs all pass.
        let slower_runs = if times > 1 && last.first_run.is_some() { times } else { 0 };
        for _ in 0..slower_runs {
            if last.differs() {
                break;
            }
            let purpose = Purpose {
                suspects: last.run.suspects.clone(),
                earlier_runs: done,
                is_last: true,
                ..Purpose::default()
            };
            last = Confirmed { first_run: last.first_run, ..self.confirm(start, purpose)? };
            done += 1;
        }
        let failed_repetition = (times > 1 && last.differs()).then_some(done);
        Ok((last, failed_repetition))
    }

    fn confirm(&self, start: Start, mut purpose: Purpose) -> Result<Confirmed> {
        purpose.is_last |= self.options.no_retry || self.options.pace == Pace::Recorded;
        let mut first_run = None;
        loop {
            let earlier_runs = purpose.earlier_runs + 1;
            match self.run_once(start, purpose)? {
                (Attempted::Finished(mut run), cast, program) => {
                    let excused = self.judge_files(start, &mut run)?;
                    return Ok(Confirmed { run: *run, cast, program, excused, first_run });
                }
                (Attempted::Suspected(suspects, differences), ..) => {
                    first_run.get_or_insert(differences);
                    purpose = Purpose {
                        suspects,
                        earlier_runs,
                        is_last: earlier_runs + 1 >= MAX_RUNS,
                        ..Purpose::default()
                    };
                }
            }
        }
    }
}
