//! Keeps a program's own clock in step with its recording.

use super::Session;
use crate::cast::Event;
use crate::values::ClockTime;

impl Session {
    /// Makes the clock read at the next step what it read there in a recording.
    pub fn set_clock_at_next_step(&mut self, time: Option<ClockTime>) {
        self.sent.next_clock_time = time;
    }

    /// Sets the clock just before the program is acted on, and records what it reads.
    pub(super) fn step_clock(&mut self) {
        let Some(clock) = &self.launch.invocation.clock else { return };
        // All the keys of a password are one step, and their times would tell its length.
        if self.tape.is_amid_hidden_keys() {
            return;
        }
        let time = self.sent.next_clock_time.take().unwrap_or_else(|| clock.now().clear_of_next_second());
        clock.set(time);
        self.tape.record(self.now(), Event::Clock(time));
    }
}
