//! Measures what a run costs, step by step.

use std::time::Duration;

use super::Session;
use crate::recording::cast::Cost;

/// Memory cannot grow by much in less work than this, so it need not be looked at.
const WORK_BETWEEN_LOOKS: Duration = Duration::from_millis(10);

const MARKED_GROWTH_MB: u32 = 5;

#[derive(Default)]
pub struct CostMeter {
    pub cost: Cost,
    /// The processor time at the last step, and at the last look at the memory.
    at_step: Duration,
    at_look: Duration,
    /// The work until the next step says nothing about the program, or must not be told.
    pub skips_step: bool,
    /// The peak of the memory rose markedly in the last step.
    pub has_grown: bool,
}

impl CostMeter {
    /// Call it once for each step, just before it is taken.
    pub fn note_step(&mut self, session: &mut Session) {
        let now = session.processor_time().unwrap_or_else(|| session.usage().processor_time);
        // Without a tracer, the time of a process that nobody waited for is gone with it.
        let spent = now.as_millis().saturating_sub(std::mem::replace(&mut self.at_step, now).as_millis());
        self.cost.processor_ms.push(spent.try_into().ok().filter(|_| !self.skips_step));
        (self.skips_step, self.has_grown) = (false, false);
        if now.abs_diff(self.at_look) >= WORK_BETWEEN_LOOKS {
            let megabytes = (session.usage().peak_memory >> 20).try_into().unwrap_or(u32::MAX);
            self.has_grown = megabytes.saturating_sub(self.cost.memory_mb) >= MARKED_GROWTH_MB;
            (self.cost.memory_mb, self.at_look) = (self.cost.memory_mb.max(megabytes), now);
        }
    }
}
