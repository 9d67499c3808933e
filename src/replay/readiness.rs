//! What must hold, besides the screen, before a step is taken. Each condition is waited for within a bound.

use std::time::Duration;

use crate::compare::{Action, SETTLE, Step};
use crate::session::{Patience, Session};

pub struct Readiness {
    for_reading: Patience,
    for_work: Patience,
    for_tty: Patience,
    /// Recorded probe calls that were waited for in vain.
    missing_calls: usize,
}

impl Default for Readiness {
    fn default() -> Self {
        let patience = Patience::between(10, 1000);
        Self { for_reading: patience, for_work: patience, for_tty: patience, missing_calls: 0 }
    }
}

/// How one wait stands.
pub struct Waited {
    /// Since the screen allowed the step.
    pub time: Duration,
    /// The recorded pause is over, and the recording's user did not wait for a busy program either.
    pub has_paused: bool,
    pub for_probes: Duration,
}

impl Readiness {
    /// Whether to take `step` now. If so, the session's screen has not changed during the call.
    pub fn allows(&mut self, session: &mut Session, step: &Step, waited: &Waited) -> bool {
        let missing_calls = step.probe_calls.saturating_sub(session.probes.len());
        if missing_calls > self.missing_calls && waited.time < waited.for_probes {
            return false;
        }
        let is_over = |patience: Patience| {
            waited.time >= patience.now + if patience.is_whole() { step.gap } else { Duration::ZERO }
        };
        let is_running = session.exit_status().is_none();
        let has_read = !session.has_unread_input();
        if !has_read && !is_over(self.for_reading) {
            return false;
        }
        let is_busy = session.is_running();
        if is_busy && !is_over(self.for_work) && !(waited.has_paused && waited.time >= SETTLE) {
            return false;
        }
        let tty = step.tty.filter(|_| is_running && matches!(step.action, Action::Input(_)));
        let has_tty = tty.is_none_or(|recorded| recorded == session.tty_mode());
        if !has_tty && !is_over(self.for_tty) {
            return false;
        }
        // Last, since a program writes before it falls asleep.
        if !is_busy && session.take_output() {
            return false;
        }
        self.for_reading.learn(has_read);
        self.for_work.learn(!is_busy);
        self.for_tty.learn(has_tty);
        self.missing_calls = missing_calls;
        true
    }
}
