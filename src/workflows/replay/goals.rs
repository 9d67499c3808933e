//! Turns a recorded step into a goal for the driver.

use std::time::Duration;

use super::matcher::Closest;
use crate::judge::{Action, Step};
use crate::recording::cast::{Found, Unsettled};
use crate::run::drive::durations::{
    JITTER, NOTICEABLY_SLOWER, PHASE_TOLERANCE, REST_GRACE, SETTLE, UNCHECKED_GRACE,
};
use crate::run::drive::{EarlierMismatch, Goal, Input, Pause, Required, Sight};

/// Where a run stands before a step.
pub struct Situation {
    pub timeout: Duration,
    /// When the step before was taken.
    pub since: Duration,
    /// When that step ended, if it is a side command.
    pub command_ended: Option<Duration>,
    /// How long tuirec took to draw the recorded output.
    pub drawing: Duration,
    /// What the recording asks to be waited once the screen is there.
    pub hold: Duration,
    /// How long the recording goes on after this step, in a run that may skip pauses.
    pub time_left: Option<Duration>,
    /// The screen that an earlier run was left with at this step.
    pub earlier: Option<Closest>,
    /// A screen that is no checkpoint has been waited for in vain, as one with a spinner is.
    pub has_missed_unchecked: bool,
    /// The program has been seen to wait for a key.
    pub has_listened: bool,
}

impl Situation {
    pub fn goal(&self, step: &Step) -> Goal {
        let is_input = matches!(step.action, Action::Input(_));
        let needs_reader = step.found().is_some_and(|found| !matches!(found, Found::Occupied | Found::Busy));
        let pause = self.pause(step);
        Goal {
            sight: if step.is_checkpoint() {
                Sight::Required(self.required(step))
            } else {
                self.preferred(step)
            },
            skips_readiness: step.unsettled == Some(Unsettled::TypedAhead),
            input: is_input.then_some(Input { needs_reader, is_first: step.number == 1, tty: step.tty }),
            is_amid_work: step.found() == Some(Found::Busy),
            hold: self.hold,
            pause: Some(pause),
            ..Goal::default()
        }
    }

    fn pause(&self, step: &Step) -> Pause {
        let command_ended = self.command_ended.unwrap_or_default();
        let end = (self.since + step.gap).max(command_ended + step.wait);
        // The time between two keys may matter to the program, and the time before the first does not.
        let leeway = if step.number == 1 { JITTER } else { NOTICEABLY_SLOWER };
        Pause {
            early_before: (self.since + step.first_shown).saturating_sub(leeway),
            end,
            first_shown: self.since + step.first_shown,
            last_drawn: (self.since + step.recorded_wait()).max(command_ended),
            horizon: self.time_left.map(|left| end + left),
        }
    }

    /// Output that came by itself may come a little later this time.
    fn preferred(&self, step: &Step) -> Sight {
        let came_by_itself = step.recorded_wait() >= SETTLE && step.unsettled == Some(Unsettled::Changing);
        let grace =
            if came_by_itself && !self.has_missed_unchecked { UNCHECKED_GRACE } else { Duration::ZERO };
        Sight::Preferred(self.since + step.gap + grace)
    }

    fn required(&self, step: &Step) -> Required {
        let waited_for_others = step.awaited.is_some_and(|awaited| awaited.sockets > 0);
        Required {
            // Drawing a flood is tuirec's work, and must not use up the program's time. The live output
            // is drawn too, and stored.
            deadline: self.since + step.gap + self.timeout + 4 * self.drawing,
            expects_output: step.reaction.is_some(),
            expects_exit: step.awaits_exit(),
            expects_reader: self.has_listened && step.ends_ready_for_keys(),
            may_move_on: match step.found() {
                Some(Found::AtRest) => None,
                // Work and servers take another time in each run.
                Some(Found::Busy) => Some(Duration::MAX),
                Some(Found::Occupied) if waited_for_others => Some(Duration::MAX),
                // The recorded screen went too, so it has to come back too.
                _ if step.has_come_back => None,
                _ => Some(PHASE_TOLERANCE),
            },
            earlier: self.earlier.map(|Closest { distance, after }| EarlierMismatch {
                distance,
                from: self.since + step.first_shown.max(after) + SETTLE,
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
