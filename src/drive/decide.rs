//! The one decision: go on, wait, or give up. It does no I/O and reads no clock.

use std::time::Duration;

use super::durations::{
    BRIEF_PATIENCE, BRIEF_SETTLE_PATIENCE, EARLY, FIRST_PAINT, PATIENCE, REST_PROOF, SECOND_LOOK, SETTLE,
    SETTLE_PATIENCE, STARTUP_PATIENCE, WORK_PATIENCE,
};
use super::goal::{Foresight, Goal, Pause, Required, Sight, Vigil};
use super::observation::{Fit, Observation, Shortfall};
use super::reason::{Awaiting, Miss, Reached, Why};
use crate::cast::Awaited;
use crate::pty::{Activity, Waits};
use crate::session::Obstacle;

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
    let hold_end = goal.not_before.max(seen.took_input_at + goal.hold);
    on_screen(goal, seen, now)
        .or_else(|| on_obstacles(goal, seen, lasting, now))
        .or_else(|| (now < hold_end).then_some(Wait(Awaiting::Hold, hold_end)))
        .or_else(|| goal.pause.as_ref().map(|pause| on_pause(pause, seen, now)))
        .unwrap_or(GoOn(Reached::Ready))
}

/// `None` if the screen is no reason to wait.
fn on_screen(goal: &Goal, seen: &Observation, now: Duration) -> Option<Decision> {
    let wait_until = |end| (now < end).then_some(Wait(Awaiting::Screen, end));
    match &goal.sight {
        _ if seen.fit.matches() => None,
        Sight::Any => None,
        Sight::Preferred(_, late) if seen.matched_at.is_some() || seen.activity.is_quiet_until(*late) => None,
        Sight::Preferred(usual, late) => {
            wait_until(if seen.activity == Activity::Unknown { *usual } else { *late })
        }
        Sight::Awaited(deadline) => wait_until(*deadline).or(Some(Mismatch(Miss::TimedOut))),
        Sight::Asserted { deadline, answer_due } => match seen.activity.is_quiet_until(*deadline) {
            true => wait_until(*deadline.min(answer_due).max(&(seen.asleep_since + REST_PROOF)))
                .or(Some(Mismatch(Miss::Final))),
            false => wait_until(*deadline).or(Some(Mismatch(Miss::TimedOut))),
        },
        Sight::Required(required) => Some(on_mismatch(required, seen, now)),
    }
}

fn on_mismatch(required: &Required, seen: &Observation, now: Duration) -> Decision {
    let was_due = required.may_move_on_at.zip(seen.lost_at).is_some_and(|(due, lost)| lost >= due);
    if seen.fit == Fit::Later || (was_due && !seen.is_mid_frame) {
        return GoOn(Reached::MovedOn);
    }
    let shortfall = if let Fit::Off(shortfall) = seen.fit { shortfall } else { None };
    let stale_by = shortfall.and_then(|shortfall| shortfall.stale_by);
    let idle = match (&seen.activity, stale_by, required.idle_waits) {
        (Activity::Waiting(waits), None, Some((idle, soon))) if is_known(waits, idle, required.deadline) => {
            Some((waits, soon))
        }
        _ => None,
    };
    let usual_deadline = required.deadline + seen.lead.min(required.max_lead);
    let deadline = idle.map_or(usual_deadline, |(_, soon)| soon.min(required.deadline));
    let is_quiet = seen.activity.is_quiet_until(deadline)
        || idle.is_some_and(|(waits, _)| has_only_timers_after(waits, deadline));
    let is_stuck = seen.has_unread_input || required.expects_exit;
    let is_at_work = seen.activity == Activity::Busy || seen.activity.is_deaf();
    let has_hung = is_stuck || (is_at_work && seen.is_silent && required.expects_output);
    if now >= deadline {
        return Mismatch(if has_hung { Miss::Hung } else { Miss::TimedOut });
    }
    if is_quiet {
        let due = if stale_by.is_some() { required.answer_due } else { Duration::ZERO };
        let proved_at = (seen.asleep_since + REST_PROOF).max(due).min(deadline);
        return match () {
            () if now < proved_at => Wait(Awaiting::Screen, proved_at),
            () if has_hung && matches!(seen.activity, Activity::AtRest(_)) => Mismatch(Miss::Stuck),
            () if has_hung => Mismatch(Miss::Hung),
            () => Mismatch(Miss::Final),
        };
    }
    match required.foresight.zip(shortfall).filter(|_| !is_stuck) {
        Some((foresight, shortfall)) => on_foresight(foresight, shortfall, seen, now, deadline),
        None => Wait(Awaiting::Screen, deadline),
    }
}

/// The whole time-out has been waited here before, so this run takes the step when the recording did, or
/// when the closest screen comes. Waiting longer would let a toast vanish that the baseline should have.
fn on_foresight(
    foresight: Foresight,
    shortfall: Shortfall,
    seen: &Observation,
    now: Duration,
    deadline: Duration,
) -> Decision {
    let due = match shortfall {
        Shortfall { distance, .. } if distance > foresight.distance => foresight.latest,
        // The run before may have lost a key, whose effect is still to come in this one.
        Shortfall { stale_by: Some(_), .. } => foresight.recorded_at + SECOND_LOOK,
        _ => foresight
            .recorded_at
            .saturating_sub(EARLY)
            .max(seen.standing_since + SETTLE)
            .min(foresight.latest),
    };
    if now < due { Wait(Awaiting::Screen, due.min(deadline)) } else { Mismatch(Miss::SeenBefore) }
}

/// All that stands in the way now, in the order in which one leads to the next.
pub fn obstacles(goal: &Goal, seen: &Observation, now: Duration) -> Vec<Obstacle> {
    let (input, activity) = (goal.input.unwrap_or_default(), &seen.activity);
    let is_at_rest = matches!(activity, Activity::AtRest(_));
    let lacking = if let Fit::Lacking(what) = seen.fit { Some(what) } else { None };
    let is_awake = match activity {
        // Whether an alarm is armed cannot be seen, and zsh and fish always have a handler for one.
        Activity::Waiting(waits) => !waits.timers.is_empty() || waits.sockets > 0,
        Activity::Unknown => now < seen.standing_since + PATIENCE,
        _ => false,
    };
    let all = [
        (Obstacle::Unread, seen.has_unread_input && !is_at_rest),
        (Obstacle::Busy, *activity == Activity::Busy && !(input.came_amid_work && seen.fit.matches())),
        (Obstacle::MidFrame, seen.is_mid_frame && !is_at_rest),
        (Obstacle::Lacking(lacking.unwrap_or_default()), lacking.is_some() && !is_at_rest),
        (Obstacle::Deaf, input.needs_reader && activity.is_deaf()),
        (Obstacle::Tty, input.tty.is_some_and(|tty| tty != seen.tty) && !is_at_rest),
        (Obstacle::Blank, goal.needs_paint && seen.is_blank && !activity.is_quiet_until(now + FIRST_PAINT)),
        (Obstacle::Silent, goal.needs_answer && seen.is_silent && !is_at_rest),
        (Obstacle::Restless, now < seen.standing_since + goal.quiet),
        (Obstacle::Awake, goal.needs_rest && is_awake),
    ];
    let present = all.into_iter().filter(|(_, is_present)| *is_present && !goal.is_heedless);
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
            Obstacle::Deaf if asks_a_server && goal.input.is_some_and(|input| input.is_first) => {
                goal.patience + STARTUP_PATIENCE
            }
            Obstacle::Unread | Obstacle::Busy | Obstacle::MidFrame => goal.patience + WORK_PATIENCE,
            _ => goal.patience + PATIENCE,
        };
        // At the recorded pace, the step is taken when the recording took it, ready or not.
        let whole_pause =
            goal.pause.as_ref().filter(|pause| pause.least >= pause.length && !pause.least.is_zero());
        let end = seen.blocked_since + length;
        whole_pause.map_or(end, |pause| end.min(pause_start(pause, seen) + pause.length + SETTLE))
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

fn pause_start(pause: &Pause, seen: &Observation) -> Duration {
    pause.from.max(seen.matched_at.unwrap_or_default())
}

fn on_pause(pause: &Pause, seen: &Observation, now: Duration) -> Decision {
    let end = pause_start(pause, seen) + pause.length;
    let kept_until = match pause.least {
        Duration::ZERO => Duration::ZERO,
        least if least >= pause.length => end,
        least => seen.matched_at.unwrap_or(pause.from) + least,
    };
    if now < kept_until {
        return Wait(Awaiting::Pause, kept_until);
    }
    let activity = &seen.activity;
    let (is_watched, watched_until) = match (pause.vigil, activity) {
        (_, Activity::AtRest(_)) => (false, end),
        (Vigil::UnlessAtRest, _) => (true, end),
        (_, Activity::Waiting(waits)) if !is_known(waits, pause.recorded, pause.horizon) => (true, end),
        (Vigil::ForTimers, _) => {
            (!has_only_idle_timers(activity, pause, end), end - EARLY.min(pause.length / 4))
        }
        (Vigil::ForNews, _) => (false, end),
    };
    match () {
        () if now >= end || (is_watched && now >= watched_until) => GoOn(Reached::Watched),
        () if is_watched => Wait(Awaiting::Events, watched_until),
        () if activity.is_quiet_until(end) => GoOn(Reached::SkippedWithProof),
        () => GoOn(Reached::SkippedWithoutProof),
    }
}

/// Whether the program waits for nothing that `recorded` lacks, but for timers beyond `horizon`.
fn is_known(waits: &Waits, recorded: Awaited, horizon: Duration) -> bool {
    // A timer is seen a little after it is set, and a loop that is woken early sets what is left of it.
    let shortest = Duration::from_millis(recorded.shortest_ms.unwrap_or(0)) * 3 / 4;
    let mut near = waits.timers.iter().filter(|timer| timer.earliest <= horizon);
    near.all(|timer| timer.length >= shortest && waits.timers.len() <= recorded.timers)
        && waits.sockets <= recorded.sockets
        && waits.alarms <= recorded.alarms
}

/// Whether each timer that matters is one that every key sets anew, as vim's for its swap file. Such a one
/// has the length that was recorded, while one that runs down had less left in the slower recording.
fn has_only_idle_timers(activity: &Activity, pause: &Pause, end: Duration) -> bool {
    let Activity::Waiting(waits) = activity else { return false };
    let recorded = Duration::from_millis(pause.recorded.shortest_ms.unwrap_or(0));
    let mut near = waits.timers.iter().filter(|timer| timer.earliest <= pause.horizon);
    has_only_timers_after(waits, end) && near.all(|timer| timer.length.abs_diff(recorded) <= recorded / 50)
}

/// Beside a timer, a known alarm does not count: vim keeps one that it arms only while it matches a regex.
fn has_only_timers_after(waits: &Waits, time: Duration) -> bool {
    waits.sockets == 0 && !waits.timers.is_empty() && waits.timers.iter().all(|timer| timer.earliest > time)
}
