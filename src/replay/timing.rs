//! What a result says of its pace: what was skipped on trust, and what took longer.

use std::time::Duration;

use crate::drive::durations::NOTICEABLY_SLOWER;
use crate::drive::{Arrival, Reached, Why};
use crate::pty::Activity;
use crate::values::duration::brief;
use crate::values::text::count;

#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// Pauses that were skipped while the program waited for something, as the recorded one did.
    pub unproved_pauses: usize,
    /// The system did not tell what the program waits for.
    pub was_blind: bool,
    slower_steps: usize,
    longest_delay: Duration,
}

impl Timing {
    /// `due` is when the step's screen would have come at the recorded speed.
    pub fn note(&mut self, arrival: &Arrival, due: Duration, has_pause: bool) {
        self.was_blind |= arrival.seen.activity == Activity::Unknown;
        self.unproved_pauses +=
            usize::from(has_pause && arrival.why == Why::Reached(Reached::SkippedWithoutProof));
        let delay = arrival.seen.matched_at.unwrap_or_default().saturating_sub(due);
        if delay >= NOTICEABLY_SLOWER {
            self.slower_steps += 1;
            self.longest_delay = self.longest_delay.max(delay);
        }
    }

    pub fn notice_of_slowness(&self) -> Option<String> {
        (self.slower_steps > 0).then(|| {
            format!(
                "it was slower than recorded at {}, by up to {}; a shorter --timeout (`timeout` in tuirec.toml) makes that a failure",
                count(self.slower_steps, "step"),
                brief(self.longest_delay)
            )
        })
    }
}

/// A line of `--trace`. It quotes no key and no screen, and so no secret.
pub fn trace_line(arrival: &Arrival) -> String {
    let waits: Vec<_> = arrival.waits.iter().map(|(what, time)| format!("{time:.1?} for {what}")).collect();
    let waits = if waits.is_empty() { "no wait".to_owned() } else { format!("waited {}", waits.join(", ")) };
    format!("{waits}; {}: {}", arrival.seen.activity, arrival.why)
}
