//! Tables of observations, and what is decided on each.

use std::time::Duration;

use super::decide::Decision::{self, GoOn, Mismatch, Wait};
use super::decide::decide;
use super::observation::Observation;
use super::reason::Awaiting;
use super::*;
use crate::cast::Awaited;
use crate::pty::{Activity, Listening, Timer, Waits};
use crate::session::Obstacle;
use crate::values::TtyMode;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

const AT_REST: Activity = Activity::AtRest(Listening::Only);

/// Timers of these lengths, set at the start.
fn timers(lengths: &[u64]) -> Waits {
    let timers = lengths.iter().map(|length| Timer { length: ms(*length), earliest: ms(*length) }).collect();
    Waits { timers, listening: Listening::AmongOtherThings, ..Waits::default() }
}

fn waiting(lengths: &[u64]) -> Activity {
    Activity::Waiting(timers(lengths))
}

fn on_socket(listening: Listening) -> Activity {
    Activity::Waiting(Waits { sockets: 1, listening, ..Waits::default() })
}

/// All has been so since the start.
fn seen(fit: Fit, activity: Activity) -> Observation {
    Observation {
        matched_at: fit.matches().then_some(ms(0)),
        fit,
        activity,
        tty: TtyMode::RAW,
        has_unread_input: false,
        is_mid_frame: false,
        is_blank: false,
        is_silent: false,
        took_input_at: ms(0),
        standing_since: ms(0),
        lost_at: None,
        lead: ms(0),
        asleep_since: ms(0),
        blocked_since: ms(0),
    }
}

#[track_caller]
fn holds(goal: &Goal, fit: Fit, table: impl IntoIterator<Item = (Activity, u64, Decision)>) {
    for (activity, now, expected) in table {
        assert_eq!(
            decide(goal, &seen(fit, activity.clone()), &[], ms(now)),
            expected,
            "{activity} at {now} ms"
        );
    }
}

#[test]
fn a_wrong_screen_is_final_once_nothing_can_change_it() {
    let goal = Goal {
        sight: Sight::Required(Required { deadline: ms(5000), ..Required::default() }),
        ..Goal::default()
    };
    let whole_wait = Wait(Awaiting::Screen, ms(5000));
    let table = [
        (AT_REST, 1, Wait(Awaiting::Screen, ms(2))),
        (AT_REST, 2, Mismatch(Miss::Final)),
        (waiting(&[9000]), 2, Mismatch(Miss::Final)),
        (waiting(&[9000, 4000]), 2, whole_wait),
        (on_socket(Listening::AmongOtherThings), 2, whole_wait),
        (Activity::Waiting(Waits { alarms: 1, ..timers(&[]) }), 2, whole_wait),
        (Activity::Busy, 4999, whole_wait),
        (Activity::Unknown, 4999, whole_wait),
        (Activity::Unknown, 5000, Mismatch(Miss::TimedOut)),
        (Activity::Exited, 0, Mismatch(Miss::Exited)),
    ];
    holds(&goal, Fit::Off(None), table);
}

#[test]
fn after_a_first_difference_the_recorded_idle_timer_is_not_waited_for() {
    let vim = |lengths| Activity::Waiting(Waits { alarms: 1, ..timers(lengths) });
    let recorded = Awaited { timers: 1, shortest_ms: Some(4000), alarms: 1, ..Awaited::default() };
    let required =
        Required { deadline: ms(5000), idle_waits: Some((recorded, ms(1000))), ..Required::default() };
    let table =
        [(vim(&[4000]), 2, Mismatch(Miss::Final)), (vim(&[2000]), 2, Wait(Awaiting::Screen, ms(5000)))];
    holds(&Goal { sight: Sight::Required(required), ..Goal::default() }, Fit::Off(None), table);
}

#[test]
fn a_screen_that_is_no_checkpoint_is_waited_for_only_while_it_may_come() {
    let table = [
        (AT_REST, 0, GoOn(Reached::Ready)),
        (waiting(&[1500]), 0, GoOn(Reached::Ready)),
        (waiting(&[200]), 0, Wait(Awaiting::Screen, ms(300))),
        (on_socket(Listening::Only), 0, Wait(Awaiting::Screen, ms(300))),
        (Activity::Busy, 0, Wait(Awaiting::Screen, ms(300))),
        (Activity::Unknown, 0, Wait(Awaiting::Screen, ms(50))),
    ];
    holds(&Goal { sight: Sight::Preferred(ms(50), ms(300)), ..Goal::default() }, Fit::Off(None), table);
}

fn pause(vigil: Vigil, recorded: Awaited) -> Goal {
    let pause = Pause { length: ms(2000), vigil, recorded, horizon: ms(10_000), ..Pause::default() };
    Goal { pause: Some(pause), ..Goal::default() }
}

const WATCH: Decision = Wait(Awaiting::Events, ms(2000));

#[test]
fn a_pause_is_watched_for_what_the_recording_did_not_have() {
    let table = [
        (AT_REST, 0, GoOn(Reached::SkippedWithProof)),
        (waiting(&[100]), 0, WATCH),
        (waiting(&[5000]), 0, WATCH),
        (waiting(&[60_000]), 0, GoOn(Reached::SkippedWithProof)),
        (on_socket(Listening::Only), 0, WATCH),
        (on_socket(Listening::Only), 2000, GoOn(Reached::Watched)),
        (Activity::Unknown, 0, GoOn(Reached::SkippedWithoutProof)),
    ];
    holds(&pause(Vigil::ForNews, Awaited::default()), Fit::Match, table);
    let table = [
        (waiting(&[500]), 0, GoOn(Reached::SkippedWithoutProof)),
        (waiting(&[4000]), 0, GoOn(Reached::SkippedWithProof)),
        (waiting(&[100]), 0, WATCH),
        (waiting(&[500, 500]), 0, WATCH),
    ];
    holds(
        &pause(Vigil::ForNews, Awaited { timers: 1, shortest_ms: Some(500), ..Awaited::default() }),
        Fit::Match,
        table,
    );
}

#[test]
fn a_wait_step_and_a_run_that_may_be_accepted_keep_known_timers_too() {
    let recorded = Awaited { timers: 1, shortest_ms: Some(4000), ..Awaited::default() };
    let table = [
        (AT_REST, 0, GoOn(Reached::SkippedWithProof)),
        (waiting(&[4000]), 0, WATCH),
        (Activity::Unknown, 0, WATCH),
    ];
    holds(&pause(Vigil::UnlessAtRest, recorded), Fit::Match, table);
    let table = [
        (waiting(&[4000]), 0, GoOn(Reached::SkippedWithProof)),
        (waiting(&[4500]), 0, Wait(Awaiting::Events, ms(1975))),
    ];
    holds(&pause(Vigil::ForTimers, recorded), Fit::Match, table);
}

#[test]
fn input_waits_for_each_obstacle_within_its_bound_and_briefly_for_a_lasting_one() {
    let input = Input { needs_reader: true, is_first: true, ..Input::default() };
    let goal = Goal { input: Some(input), ..Goal::default() };
    let asleep = Activity::Waiting(Waits { listening: Listening::No, ..timers(&[9000]) });
    let table = [
        (AT_REST, 0, GoOn(Reached::Ready)),
        (Activity::Busy, 0, Wait(Awaiting::Obstacle(Obstacle::Busy), ms(3000))),
        (Activity::Busy, 3000, GoOn(Reached::Ready)),
        (asleep, 0, Wait(Awaiting::Obstacle(Obstacle::Deaf), ms(1000))),
        (on_socket(Listening::No), 0, Wait(Awaiting::Obstacle(Obstacle::Deaf), ms(5000))),
        (on_socket(Listening::AmongOtherThings), 0, GoOn(Reached::Ready)),
    ];
    holds(&goal, Fit::Match, table);
    assert_eq!(
        decide(&goal, &seen(Fit::Match, Activity::Busy), &[Obstacle::Busy], ms(5)),
        GoOn(Reached::Ready)
    );
}
