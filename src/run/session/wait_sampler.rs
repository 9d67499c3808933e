//! Notes what a recorded program waits for between steps.
//!
//! It looks shortly after input and output, and when a key is due only if the program seems busy: a look
//! would delay the key, and would miss the timers that have fired by then.

use std::time::Duration;

use crate::os::Activity;
use crate::recording::cast::{Awaited, Found};

/// Traffic must have paused for this long before the first look. Each later one comes four times later.
const FIRST_LOOK: Duration = Duration::from_millis(1);
const LONGEST_BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// A program that ticks for ever is left alone after so many looks, until there is traffic again.
const MAX_LOOKS: u32 = 8;

/// A timer further off than this is no part of a key's effect.
const CALM: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct WaitSampler {
    /// Since the step before. `None` until the system has told anything.
    seen: Option<Awaited>,
    /// What the cast says last.
    stored: Option<Awaited>,
    /// The screen is certain to stand until then.
    calm_until: Duration,
    looks: u32,
    /// The last look found it at work, and none since the last traffic found it ready for a key.
    pub seems_busy: bool,
    pub next_look: Option<Duration>,
}

impl Awaited {
    /// `None` where the system does not tell.
    pub fn of(activity: &Activity, now: Duration) -> Option<Self> {
        let found = match activity {
            Activity::Unknown => return None,
            Activity::AtRest(_) => Found::AtRest,
            _ if !activity.listens() => Found::Occupied,
            _ if activity.is_quiet_until(now + CALM) => Found::Calm,
            _ => Found::Listening,
        };
        let reads = activity.listens();
        let Activity::Waiting(waits) = activity else {
            return Some(Self { found, reads, ..Self::default() });
        };
        Some(Self {
            timers: waits.timers.len(),
            shortest_ms: waits.shortest_timer().map(|length| length.as_millis() as u64),
            sockets: waits.sockets,
            alarms: waits.alarms,
            found,
            reads,
        })
    }
}

impl WaitSampler {
    pub fn start() -> Self {
        Self { next_look: Some(FIRST_LOOK), ..Self::default() }
    }

    pub fn note_traffic(&mut self, now: Duration) {
        self.seen.iter_mut().for_each(|seen| (seen.found, seen.reads) = (Found::Occupied, false));
        (self.looks, self.next_look, self.seems_busy) = (0, Some(now + FIRST_LOOK), false);
    }

    pub fn note(&mut self, activity: &Activity, now: Duration) {
        if let Some(awaited) = Awaited::of(activity, now).filter(|_| *activity != Activity::Busy) {
            self.seen = Some(self.seen.unwrap_or_default().with(awaited));
        }
        self.seems_busy = *activity == Activity::Busy && self.seen().found == Found::Occupied;
        let soon = now + LONGEST_BETWEEN_LOOKS.min(FIRST_LOOK * 4u32.pow(self.looks.min(MAX_LOOKS)));
        let is_due = self.next_look.is_some_and(|due| due <= now);
        self.looks += u32::from(is_due);
        match activity {
            Activity::Waiting(waits) => {
                let first_timer = waits.timers.iter().map(|timer| timer.earliest).min();
                self.calm_until = first_timer.unwrap_or_default();
                let next = first_timer.filter(|_| activity.is_quiet_until(soon)).unwrap_or(soon);
                if is_due {
                    self.next_look = (self.looks < MAX_LOOKS).then_some(next);
                }
            }
            Activity::Busy if is_due => self.next_look = Some(soon),
            Activity::Busy => {}
            Activity::AtRest(_) | Activity::Exited | Activity::Unknown => self.next_look = None,
        }
    }

    fn seen(&self) -> Awaited {
        self.seen.unwrap_or_default()
    }

    /// Whether a step now would be a checkpoint, however young the screen is.
    pub fn has_settled(&self, now: Duration) -> bool {
        self.as_of(now).is_some_and(Awaited::had_settled)
    }

    fn as_of(&self, now: Duration) -> Option<Awaited> {
        if self.seems_busy {
            return Some(Awaited { found: Found::Busy, ..self.seen() });
        }
        let mut seen = self.seen?;
        if seen.found == Found::Calm && self.calm_until < now + CALM {
            seen.found = Found::Listening;
        }
        Some(seen)
    }

    /// Ends the time before a step. Gives what to store, if the cast does not say so already.
    pub fn at_step(&mut self, now: Duration) -> Option<Awaited> {
        let seen = self.as_of(now).or(self.stored.map(|_| Awaited::default()));
        self.seen = None;
        self.note_traffic(now);
        seen.filter(|seen| self.stored.replace(*seen) != Some(*seen))
    }
}
