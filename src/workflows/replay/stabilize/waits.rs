//! How long the recorded build may sleep before it answers. One recording can have had luck with a random delay.

use std::collections::BTreeMap;
use std::time::Duration;

use super::trust::Trust;
use crate::judge::{SETTLE, Step};
use crate::recording::cast::LongestWaits;

/// What each run slept before each step.
#[derive(Default)]
pub struct SeenWaits(BTreeMap<usize, Vec<Duration>>);

impl SeenWaits {
    pub fn add(&mut self, run: &BTreeMap<usize, Duration>) {
        run.iter().for_each(|(step, wait)| self.0.entry(*step).or_default().push(*wait));
    }

    /// At the steps where a run slept longer than the recording did.
    pub fn longest(&self, steps: &[Step], trust: Trust) -> LongestWaits {
        let longest = |step: &Step| {
            let waits = self.0.get(&step.number)?;
            let are_longer = Vec::from_iter(waits.iter().map(|wait| *wait > step.recorded_wait() + SETTLE));
            let longest = waits.iter().max().filter(|_| trust.allows_known_kind(&false, &are_longer))?;
            Some((step.number, longest.as_millis() as u64))
        };
        steps.iter().filter_map(longest).collect()
    }
}
