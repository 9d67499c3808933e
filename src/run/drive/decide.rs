//! The one decision: go on, wait, or give up. It does no I/O and reads no clock.

use std::time::Duration;

use super::durations::{
    BRIEF_PATIENCE, BRIEF_SETTLE_PATIENCE, FIRST_PAINT, NOTICEABLY_SLOWER, PATIENCE, REST_PROOF, SETTLE,
    SETTLE_PATIENCE, STARTUP_PATIENCE, WORK_PATIENCE,
};
use super::goal::{Goal, Pause, Required, Sight};
use super::observation::{Fit, Observation};
use super::reason::{Awaiting, Miss, Reached, Why};
use crate::os::Activity;
use crate::run::session::Obstacle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    GoOn(Reached),
    /// At most until then. A change may end the wait sooner.
    Wait(Awaiting, Duration),
    Mismatch(Miss),
}

use Decision::{GoOn, Mismatch, Wait};

impl Decision {
    pub fn why(self) -> Option<Why> {
        match self {
            GoOn(reached) => Some(Why::Reached(reached)),
            Mismatch(miss) => Some(Why::Missed(miss)),
            Wait(..) => None,
        }
    }
}

/// `lasting` are the obstacles that have outlasted their bound before.
pub fn decide(goal: &Goal, seen: &Observation, lasting: &[Obstacle], now: Duration) -> Decision {
    if seen.activity == Activity::Exited {
        let is_fine = seen.fit.matches() || matches!(goal.sight, Sight::Any | Sight::Preferred(..));
        return if is_fine { GoOn(Reached::Exited) } else { Mismatch(Miss::Exited) };
    }
    let due = goal.pause.as_ref().map_or(Duration::ZERO, |pause| pause.end_for(seen));
    let skips = goal
        .pause
        .as_ref()
        .and_then(|pause| pause.horizon)
        .is_some_and(|end| seen.activity.is_quiet_until(end));
    let pause = (now < due && !skips).then_some(Wait(Awaiting::Pause, due));
    let hold_end = seen.took_input_at + goal.hold;
    let reached = match goal.sight {
        Sight::Required(_) if !seen.fit.matches() => Reached::MovedOn,
        _ if now < due => Reached::Skipped,
        _ => Reached::Ready,
    };
    match on_screen(goal, seen, due, now) {
        Some(Mismatch(miss)) => pause.unwrap_or(Mismatch(miss)),
        // The screen may yet come, but the wait must not leap past the time at which the step is due.
        Some(Wait(awaiting, until)) if now < due => Wait(awaiting, until.min(due)),
        waits => waits
            .or(pause)
            .or_else(|| on_obstacles(goal, seen, lasting, now))
            .or_else(|| (now < hold_end).then_some(Wait(Awaiting::Hold, hold_end)))
            .unwrap_or(GoOn(reached)),
    }
}

impl Pause {
    /// A screen that comes much sooner or later than it did takes its pause along. That keeps the steps in
    /// phase with the program's timers, on a machine that starts it faster or more slowly.
    pub fn end_for(&self, seen: &Observation) -> Duration {
        match seen.matched_at {
            Some(at) if at < self.early_before => self.end.saturating_sub(self.first_shown - at),
            Some(at) if at > self.last_drawn + NOTICEABLY_SLOWER => self.end + (at - self.last_drawn),
            _ => self.end,
        }
    }
}

/// `None` if the screen is no reason to wait.
fn on_screen(goal: &Goal, seen: &Observation, due: Duration, now: Duration) -> Option<Decision> {
    let wait_until = |end| (now < end).then_some(Wait(Awaiting::Screen, end));
    match &goal.sight {
        Sight::Required(required) if lacks_reader(required, seen) => match seen.activity {
            // Another thread may be reading, so work that does not end is for the judge.
            Activity::Busy => wait_until(required.deadline),
            _ => Some(on_mismatch(goal, required, seen, now)),
        },
        _ if seen.fit.matches() => None,
        Sight::Any => None,
        Sight::Preferred(late) if seen.matched_at.is_some() || seen.activity.is_quiet_until(*late) => None,
        Sight::Preferred(late) => wait_until(*late),
        Sight::Awaited(deadline) => wait_until(*deadline).or(Some(Mismatch(Miss::TimedOut))),
        Sight::Asserted { deadline, answer_due } => match seen.activity.is_quiet_until(*deadline) {
            true => wait_until(*deadline.min(answer_due).max(&(seen.asleep_since + REST_PROOF)))
                .or(Some(Mismatch(Miss::Final))),
            false => wait_until(*deadline).or(Some(Mismatch(Miss::TimedOut))),
        },
        Sight::Required(required) => {
            let was_due = required
                .may_move_on
                .zip(seen.lost_at)
                .is_some_and(|(early, lost)| lost.saturating_add(early) >= due);
            (seen.fit != Fit::Later && (!was_due || seen.is_mid_frame))
                .then(|| on_mismatch(goal, required, seen, now))
        }
    }
}

fn lacks_reader(required: &Required, seen: &Observation) -> bool {
    let is_known = seen.activity != Activity::Unknown;
    required.expects_reader && seen.fit.matches() && is_known && !seen.activity.listens()
}

fn on_mismatch(goal: &Goal, required: &Required, seen: &Observation, now: Duration) -> Decision {
    let is_stuck = seen.has_unread_input || required.expects_exit || lacks_reader(required, seen);
    let is_at_work = seen.activity == Activity::Busy && !goal.is_amid_work || seen.activity.is_not_reading();
    let has_hung = is_stuck || (is_at_work && seen.is_silent && required.expects_output);
    if now >= required.deadline {
        return Mismatch(if has_hung { Miss::Hung } else { Miss::TimedOut });
    }
    if seen.activity.is_quiet_until(required.deadline) {
        let proved_at = (seen.asleep_since + REST_PROOF).min(required.deadline);
        return match () {
            () if now < proved_at => Wait(Awaiting::Screen, proved_at),
            () if has_hung && matches!(seen.activity, Activity::AtRest(_)) => Mismatch(Miss::Stuck),
            () if has_hung => Mismatch(Miss::Hung),
            () => Mismatch(Miss::Final),
        };
    }
    match (required.earlier, seen.fit) {
        (Some(earlier), Fit::Off(Some(distance))) if distance <= earlier.distance && !has_hung => {
            match now < earlier.from {
                true => Wait(Awaiting::Screen, earlier.from.min(required.deadline)),
                false => Mismatch(Miss::SeenBefore),
            }
        }
        _ => Wait(Awaiting::Screen, required.deadline),
    }
}

/// All that stands in the way now, in the order in which one leads to the next.
pub fn obstacles(goal: &Goal, seen: &Observation, now: Duration) -> Vec<Obstacle> {
    let (input, activity) = (goal.input.unwrap_or_default(), &seen.activity);
    let is_at_rest = matches!(activity, Activity::AtRest(_));
    let comes_amid_work = goal.is_amid_work && goal.input.is_some() && seen.fit.matches();
    let lacking = if let Fit::Lacking(what) = seen.fit { Some(what) } else { None };
    // Whether an alarm is armed cannot be seen, and zsh and fish always have a handler for one.
    let is_awake =
        matches!(activity, Activity::Waiting(waits) if !waits.timers.is_empty() || waits.sockets > 0);
    let all = [
        (Obstacle::Unread, seen.has_unread_input && !is_at_rest),
        (Obstacle::Busy, *activity == Activity::Busy && !comes_amid_work),
        (Obstacle::MidFrame, seen.is_mid_frame && !is_at_rest),
        (Obstacle::Lacking(lacking.unwrap_or_default()), lacking.is_some() && !is_at_rest),
        (Obstacle::NotReading, input.needs_reader && activity.is_not_reading()),
        (Obstacle::Tty, input.tty.is_some_and(|tty| tty != seen.tty) && !is_at_rest),
        (Obstacle::Blank, goal.needs_paint && seen.is_blank && !activity.is_quiet_until(now + FIRST_PAINT)),
        (Obstacle::Silent, goal.needs_answer && seen.is_silent && !is_at_rest),
        (Obstacle::Restless, now < seen.standing_since + goal.quiet),
        (Obstacle::Awake, goal.needs_rest && is_awake),
    ];
    let present = all.into_iter().filter(|(_, is_present)| *is_present && !goal.skips_readiness);
    present.map(|(obstacle, _)| obstacle).collect()
}

/// `None` if each obstacle is gone, or has outlasted its bound.
fn on_obstacles(goal: &Goal, seen: &Observation, lasting: &[Obstacle], now: Duration) -> Option<Decision> {
    let bound = |obstacle| {
        let is_lasting = lasting.contains(&obstacle);
        let asks_a_server = matches!(&seen.activity, Activity::Waiting(waits) if waits.sockets > 0);
        let length = match obstacle {
            Obstacle::Silent => return seen.took_input_at + SETTLE,
            Obstacle::Blank => return seen.took_input_at.min(FIRST_PAINT) + FIRST_PAINT,
            Obstacle::Restless if is_lasting => goal.quiet + BRIEF_SETTLE_PATIENCE,
            Obstacle::Restless => goal.quiet + SETTLE_PATIENCE,
            _ if is_lasting => BRIEF_PATIENCE,
            Obstacle::NotReading if asks_a_server && goal.input.is_some_and(|input| input.is_first) => {
                STARTUP_PATIENCE
            }
            Obstacle::Unread | Obstacle::Busy | Obstacle::MidFrame => WORK_PATIENCE,
            _ => PATIENCE,
        };
        seen.blocked_since + length
    };
    let mut present = obstacles(goal, seen, now).into_iter();
    let (obstacle, end) = match goal.insists_until {
        Some(deadline) => (present.next()?, deadline),
        None => present.map(|obstacle| (obstacle, bound(obstacle))).find(|(_, end)| now < *end)?,
    };
    let clears_at = if obstacle == Obstacle::Restless { seen.standing_since + goal.quiet } else { end };
    Some(if now < end {
        Wait(Awaiting::Obstacle(obstacle), end.min(clears_at))
    } else {
        Mismatch(Miss::TimedOut)
    })
}
