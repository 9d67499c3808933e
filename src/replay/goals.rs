//! Turns a recorded step into a goal for the driver.

use std::time::Duration;

use super::suspects::Suspects;
use crate::cast::{Awaited, Found, Outline, Unsettled};
use crate::compare::{Action, Step};
use crate::drive::durations::{LONGEST_PAUSE, REST_GRACE, SECOND_LOOK, SETTLE, TICK, UNCHECKED_GRACE};
use crate::drive::{Foresight, Goal, Input, Pause, Required, Sight, Vigil};

/// After so many time-outs in vain, a program that waits only as it did in those, or as recorded, gets a shorter wait.
const WHOLE_TIMEOUTS: usize = 3;

/// Which pauses a run keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tempo {
    /// Those in which the program waits for something new.
    Fast,
    /// All in which something may happen, so that the run can become the recording.
    Careful,
    /// All, because the user asked.
    Recorded,
}

/// Where a run stands before a step.
pub struct Situation<'a> {
    pub outline: &'a Outline,
    pub suspects: &'a Suspects,
    pub tempo: Tempo,
    pub timeout: Duration,
    /// When the step before was taken.
    pub since: Duration,
    /// How long tuirec took to draw the recorded output.
    pub drawing: Duration,
    pub differs: bool,
    pub has_hung: bool,
    /// A screen that is no checkpoint has been waited for in vain, as one with a spinner is.
    pub has_missed_unchecked: bool,
}

impl Situation<'_> {
    pub fn goal(&self, step: &Step) -> Goal {
        let is_input = matches!(step.action, Action::Input(_));
        let needs_reader = step.found().is_some_and(|found| !matches!(found, Found::Occupied | Found::Busy));
        let came_amid_work = step.found() == Some(Found::Busy);
        Goal {
            sight: if step.is_checkpoint() {
                Sight::Required(self.required(step))
            } else {
                self.preferred(step)
            },
            is_heedless: step.unsettled == Some(Unsettled::TypedAhead),
            patience: step.gap,
            input: is_input.then_some(Input {
                needs_reader,
                came_amid_work,
                is_first: step.number == 1,
                tty: step.tty,
            }),
            pause: Some(self.pause(step)),
            ..Goal::default()
        }
    }

    /// What the program may wait for at this step without that being news.
    fn known_waits(&self, step: &Step) -> Awaited {
        let Some(here) = step.awaited else { return self.suspects.harmless };
        let ticks = here.shortest_ms.is_some_and(|shortest| Duration::from_millis(shortest) <= TICK);
        if ticks { self.outline.awaited.with(here) } else { here }
    }

    fn pause(&self, step: &Step) -> Pause {
        let is_asked_for = self.tempo == Tempo::Recorded || !step.wait.is_zero();
        let length = if is_asked_for { step.pause() } else { step.pause().min(LONGEST_PAUSE) };
        Pause {
            from: self.since + step.recorded_wait(),
            length,
            least: match self.tempo {
                // Also where the pause is nothing, and only the step's time is to be kept.
                Tempo::Recorded => Duration::MAX,
                _ => self.suspects.least_pause(step.number),
            },
            vigil: match self.tempo {
                _ if !step.wait.is_zero() => Vigil::UnlessAtRest,
                Tempo::Fast => Vigil::ForNews,
                _ => Vigil::ForTimers,
            },
            recorded: self.known_waits(step),
            horizon: self.since + step.gap + self.outline.duration.saturating_sub(step.time),
        }
    }

    fn preferred(&self, step: &Step) -> Sight {
        let usual = self.since + kept_gap(step);
        // Output that came by itself comes on the program's clock, which a fast run is ahead of.
        let came_by_itself = step.recorded_wait() >= SETTLE && step.unsettled == Some(Unsettled::Changing);
        let lead = step.time.saturating_sub(usual).min(self.timeout);
        let extra = if came_by_itself && !self.has_missed_unchecked {
            lead + UNCHECKED_GRACE
        } else {
            Duration::ZERO
        };
        Sight::Preferred(usual, usual + extra)
    }

    fn required(&self, step: &Step) -> Required {
        let (wait, recorded_at) = (step.recorded_wait(), self.since + kept_gap(step));
        let timeout = if self.has_hung { self.timeout.min(2 * SETTLE) } else { self.timeout };
        let known = self.known_waits(step);
        let is_calm = step.found() == Some(Found::Calm)
            || known.sockets == 0 && known.shortest_ms.is_some_and(|ms| Duration::from_millis(ms) > TICK);
        let has_waited_before = self.differs || self.suspects.at(step.number).is_some();
        let has_waited_enough = self.suspects.timeouts >= WHOLE_TIMEOUTS;
        let waits_idly = has_waited_before && wait < SETTLE && (is_calm || has_waited_enough);
        let idle = if has_waited_enough { known.with(self.suspects.harmless) } else { known };
        let closest = self.suspects.at(step.number).and_then(|suspect| suspect.closest);
        let is_in_passing = self.tempo == Tempo::Careful
            && step.wait.is_zero()
            && self.suspects.at(step.number).is_none()
            && (wait >= SETTLE || step.gap < TICK);
        Required {
            // Drawing a flood is tuirec's work, and must not use up the program's time. The live output
            // is drawn too, and stored.
            deadline: self.since + wait + timeout + 4 * self.drawing,
            max_lead: 2 * timeout,
            answer_due: answer_due(step, self.since),
            expects_output: step.reaction.is_some(),
            expects_exit: step.awaits_exit(),
            may_move_on_at: match step.found() {
                Some(Found::AtRest) => None,
                // The pause is kept only for the new recording: a fast run would have gone on at the match.
                None | Some(Found::Listening | Found::Occupied | Found::Busy) if is_in_passing => {
                    Some(Duration::ZERO)
                }
                _ => Some(recorded_at.saturating_sub(SETTLE).max(self.since + SETTLE)),
            },
            idle_waits: waits_idly.then_some((idle, self.since + SECOND_LOOK)),
            foresight: closest.map(|closest| {
                let came_at = self.since + closest.after;
                Foresight {
                    distance: closest.distance,
                    recorded_at: if step.found() == Some(Found::AtRest) {
                        recorded_at.max(came_at)
                    } else {
                        recorded_at
                    },
                    latest: recorded_at.max(came_at + closest.after / 2) + SECOND_LOOK,
                }
            }),
        }
    }
}

/// A recorded answer that took a while may have been brought by something outside, such as a signal.
pub fn answer_due(step: &Step, since: Duration) -> Duration {
    match step.reaction {
        Some(reaction) if reaction >= SETTLE => since + reaction + reaction / 4 + REST_GRACE,
        _ => Duration::ZERO,
    }
}

/// The recorded time since the step before, without what a person dawdled.
pub fn kept_gap(step: &Step) -> Duration {
    step.gap.min(step.recorded_wait() + LONGEST_PAUSE)
}
