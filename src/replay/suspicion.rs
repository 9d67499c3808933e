//! A mismatch that is not confirmed yet, and from where a second run has to slow down to rule out the pace.

use std::time::Duration;

use crate::compare::Step;
use crate::screen::Screen;

/// A program may judge an input by those just before it, as when it looks for a paste.
const RUN_UP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suspicion {
    pub step: usize,
    /// The first step that gets its recorded pause.
    pub slow_from: usize,
}

/// How far a run is known to have gone well.
#[derive(Default)]
pub struct Progress {
    /// When each step was recorded.
    times: Vec<Duration>,
    /// The steps whose screens showed that the program had taken the input before them.
    proofs: Vec<usize>,
    last_screen: Option<Screen>,
    may_be_echo: bool,
    is_echoing: bool,
}

impl Progress {
    pub fn reach(&mut self, step: &Step) {
        self.times.push(step.time);
        // The terminal echoes keys that the program goes on to drop. A foreign recording does not tell.
        self.may_be_echo = std::mem::replace(&mut self.is_echoing, step.tty.is_none_or(|tty| tty.echo));
    }

    /// The screen of `step` has matched.
    pub fn confirm(&mut self, step: &Step) {
        let last = self.last_screen.replace(step.screen.clone());
        if !self.may_be_echo && last.is_some_and(|last| last.rows != step.screen.rows) {
            self.proofs.push(step.number);
        }
    }

    pub fn suspicion(&self, step: usize) -> Suspicion {
        let proof = self.proofs.iter().rfind(|proof| **proof < step).copied().unwrap_or(1);
        let last_input = self.times.get(step.saturating_sub(2)).copied().unwrap_or_default();
        let run_up = 1 + self.times.partition_point(|time| *time + RUN_UP < last_input);
        Suspicion { step, slow_from: proof.min(run_up) }
    }
}
