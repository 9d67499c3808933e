//! What earlier runs of one replay have found, and what the next run has to rule out.

use std::collections::BTreeMap;
use std::time::Duration;

use super::trail::{Skipped, Stale};
use crate::cast::Awaited;
use crate::drive::durations::{DOUBLE_PRESS, FIRST_RUN_UP, LATER_RUN_UP, LONGEST_PAUSE, PERSONS_RUN_UP};

#[derive(Clone, Debug, Default)]
pub struct Suspects {
    by_step: BTreeMap<usize, Suspect>,
    /// What the program was seen to wait for with no effect: for a whole time-out, or where the recording does not say.
    pub harmless: Awaited,
    /// How often the whole time-out has been waited in vain.
    pub timeouts: usize,
}

/// A mismatch at one step.
#[derive(Clone, Debug, Default)]
pub struct Suspect {
    pub standing: Standing,
    /// The pauses to keep before it, by step, in case the pace was its cause.
    pub run_up: BTreeMap<usize, Duration>,
    pub closest: Option<Closest>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    #[default]
    Open,
    /// A second run had it too.
    Confirmed,
    /// A slower run did not have it.
    Cleared,
}

/// The screen that came closest to the recorded one, from a program that went on waiting.
#[derive(Clone, Copy, Debug)]
pub struct Closest {
    pub distance: usize,
    /// From the step before.
    pub after: Duration,
}

impl Suspects {
    pub fn is_empty(&self) -> bool {
        self.by_step.is_empty()
    }

    pub fn first(&self) -> Option<(usize, &Suspect)> {
        self.by_step.first_key_value().map(|(step, suspect)| (*step, suspect))
    }

    pub fn at(&self, step: usize) -> Option<&Suspect> {
        self.by_step.get(&step)
    }

    pub fn add(&mut self, step: usize, suspect: Suspect) {
        self.by_step.insert(step, suspect);
    }

    pub fn settle(&mut self, step: usize, standing: Standing) {
        if let Some(suspect) =
            self.by_step.get_mut(&step).filter(|suspect| suspect.standing != Standing::Confirmed)
        {
            suspect.standing = standing;
        }
    }

    /// Whether the pace has been shown to matter before `step`. The run then keeps every pause.
    pub fn is_slow_at(&self, step: usize) -> bool {
        self.by_step.range(..step).any(|(_, suspect)| suspect.standing == Standing::Cleared)
    }

    /// How much of the pause before `step` to keep, whatever the program does.
    pub fn least_pause(&self, step: usize) -> Duration {
        if self.is_slow_at(step) {
            return LONGEST_PAUSE;
        }
        let unconfirmed =
            self.by_step.range(step..).filter(|(_, suspect)| suspect.standing != Standing::Confirmed);
        unconfirmed.filter_map(|(_, suspect)| suspect.run_up.get(&step)).max().copied().unwrap_or_default()
    }

    /// The pauses to keep before a new mismatch. `skipped` are those that this run left out before it.
    pub fn run_up(&self, skipped: &[Skipped], stale: Option<Stale>) -> BTreeMap<usize, Duration> {
        let open = self.by_step.values().filter(|suspect| suspect.standing == Standing::Open);
        let spent: Duration = open.flat_map(|suspect| suspect.run_up.values()).sum();
        let mut budget = if self.is_empty() { FIRST_RUN_UP } else { LATER_RUN_UP.saturating_sub(spent) };
        let mut run_up = BTreeMap::new();
        for (index, skip) in skipped.iter().rev().enumerate() {
            let is_a_persons =
                index == 0 && self.is_empty() && !skip.is_scripted && skip.pause > DOUBLE_PRESS;
            let kept = match stale {
                Some(stale) if skip.step >= stale.from => skip.pause,
                _ if is_a_persons => skip.pause.min(PERSONS_RUN_UP),
                _ => skip.pause.min(budget),
            };
            if kept.is_zero() {
                break;
            }
            budget = budget.saturating_sub(kept);
            run_up.insert(skip.step, kept);
        }
        run_up
    }
}
