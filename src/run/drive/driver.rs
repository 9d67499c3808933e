//! The loop: observe, decide, wait.

use std::sync::Arc;
use std::time::Duration;

use super::decide::{Decision, decide, obstacles};
use super::durations::ONLY_WAITING;
use super::goal::{Goal, Sight};
use super::observation::Observation;
use super::observer::{Observer, Target};
use super::reason::{Awaiting, Why};
use crate::base::error::Result;
use crate::judge::Masks;
use crate::os::Activity;
use crate::run::session::{Obstacle, OnWaiting, Session};

/// How a wait ended.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub why: Why,
    /// The last look.
    pub seen: Observation,
    /// What was waited for, and how long in all.
    pub waits: Vec<(Awaiting, Duration)>,
}

/// Waits for a goal that asks nothing of what the screen shows. Masked cells do not keep it from standing.
pub fn reach(session: &mut Session, masks: &Arc<Masks>, goal: &Goal) -> Result<Arrival> {
    reach_watched(session, masks, goal, &mut |_: &mut Session| true)
}

pub fn reach_watched(
    session: &mut Session,
    masks: &Arc<Masks>,
    goal: &Goal,
    target: &mut dyn Target,
) -> Result<Arrival> {
    let mut observer = Observer::new(session, masks, goal);
    let mut waits = Vec::<(Awaiting, Duration)>::new();
    let (began, mut idling) = (session.now(), None);
    // The answer to the last input is often there already, and would cost a second look.
    session.take_traffic();
    session.take_output();
    loop {
        let (seen, now) = (observer.observe(session, target)?, session.now());
        let decision = decide(goal, &seen, &session.pacing.lasting, now);
        if !matches!(decision, Decision::Wait(Awaiting::Obstacle(_), _)) {
            observer.blocked_since = None;
        }
        let is_past_obstacles = matches!(decision, Decision::GoOn(_) | Decision::Wait(Awaiting::Hold, _));
        if is_past_obstacles && seen.activity != Activity::Exited && !goal.skips_readiness {
            learn(&mut session.pacing.lasting, goal, obstacles(goal, &seen, now));
        }
        let Decision::Wait(awaiting, until) = decision else {
            return Ok(Arrival { why: decision.why().expect("it is no wait"), seen, waits });
        };
        let may_leap = session.has_virtual_time() && seen.activity.leap_towards(until).is_some();
        let only_waits = seen.activity != Activity::Busy && !may_leap && now - began >= ONLY_WAITING;
        if only_waits && matches!(awaiting, Awaiting::Screen | Awaiting::Pause) {
            idling.get_or_insert_with(|| Idling::begin(session));
        }
        if seen.activity != Activity::Busy {
            target.sleeps_on(session);
        }
        if observer.looks_at_threads {
            session.await_change(&seen.activity, until)?
        } else {
            session.pump(Some(until))?
        }
        let waited = session.now() - now;
        match waits.iter_mut().find(|(earlier, _)| *earlier == awaiting) {
            Some((_, total)) => *total += waited,
            None => waits.push((awaiting, waited)),
        }
    }
}

/// Lasts for as long as the program only waits.
struct Idling(Option<OnWaiting>);

impl Idling {
    fn begin(session: &Session) -> Self {
        session.pacing.on_waiting.iter().for_each(|tell| tell(&true));
        Self(session.pacing.on_waiting.clone())
    }
}

impl Drop for Idling {
    fn drop(&mut self) {
        self.0.iter().for_each(|tell| tell(&false));
    }
}

/// Notes the obstacles that were passed over, and forgets those that this goal found gone.
fn learn(lasting: &mut Vec<Obstacle>, goal: &Goal, passed_over: Vec<Obstacle>) {
    lasting.retain(|obstacle| match obstacle {
        Obstacle::NotReading | Obstacle::Tty => goal.input.is_none(),
        Obstacle::Restless => goal.quiet.is_zero(),
        Obstacle::Lacking(_) => !matches!(goal.sight, Sight::Required(_) | Sight::Preferred(..)),
        _ => false,
    });
    lasting.retain(|obstacle| !passed_over.contains(obstacle));
    lasting.extend(passed_over);
}
