//! Waits until the live program has reached a recorded step, or is known not to.

use std::sync::Arc;
use std::time::Duration;

use super::limits::{Limits, Phase, Tempo};
use super::plan::Plan;
use super::readiness::{Readiness, Waited};
use super::upcoming::Upcoming;
use crate::cast::Unsettled;
use crate::compare::{Comparer, SETTLE, Step, View};
use crate::error::Result;
use crate::pty::Activity;
use crate::screen::Screen;
use crate::session::{Patience, Pauses, Scrolled, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Matched,
    /// There is nothing to compare: the step is no checkpoint, or the program has already moved past it.
    Unchecked,
    Mismatched,
    Hung,
}

pub struct Pacer<'a> {
    plan: &'a Plan<'a>,
    pub session: Session,
    pub comparer: Comparer,
    /// When the step before was taken.
    pub since: Duration,
    /// When the program was last seen with input still unread.
    pub unread_at: Duration,
    readiness: Readiness,
    /// For a screen that never comes to rest.
    for_rest: Patience,
    has_hung: bool,
    upcoming: Upcoming,
}

/// What one wait has seen so far.
struct Watch {
    screen: Arc<Screen>,
    matches: bool,
    /// When the screen last began or ceased to match, or changed outside the masks.
    changed_at: Duration,
    first_match: Option<Duration>,
    /// When the latest match that has ended began and ended.
    lost_match: Option<(Duration, Duration)>,
}

impl<'a> Pacer<'a> {
    pub fn new(plan: &'a Plan<'a>, session: Session) -> Self {
        Self {
            plan,
            session,
            comparer: Comparer::new(Arc::clone(&plan.masks)),
            since: Duration::ZERO,
            unread_at: Duration::ZERO,
            readiness: Readiness::default(),
            for_rest: Patience::between(100, plan.timeout.as_millis().max(100) as u64),
            has_hung: false,
            upcoming: Upcoming::default(),
        }
    }

    pub fn arrive(&mut self, step: &Step, expected: View, limits: Limits, tempo: Tempo) -> Result<Arrival> {
        let screen = self.session.screen();
        let matches = self.matches(step, expected, &screen);
        let (now, mut pauses, mut ready_from) = (self.session.now(), Pauses::default(), None);
        let mut watch =
            Watch { screen, matches, changed_at: now, first_match: matches.then_some(now), lost_match: None };
        loop {
            self.look(step, expected, &mut watch);
            let (now, has_exited) = (self.session.now(), self.session.exit_status().is_some());
            let recorded_time = self.since + limits.reaction + limits.pause;
            let due = match watch.first_match.filter(|_| watch.matches) {
                _ if has_exited => (watch.matches || !step.is_checkpoint()).then_some(now),
                Some(_) if tempo == Tempo::Fast => Some(now),
                Some(first) if step.is_checkpoint() => Some(recorded_time.max(first + limits.pause)),
                _ => (!step.is_checkpoint()).then_some(self.since + step.gap),
            };
            match due {
                Some(due) if now < due => self.session.pump(Some(due))?,
                Some(_) => {
                    let time = now - *ready_from.get_or_insert(now);
                    let has_paused = tempo != Tempo::Fast && step.is_checkpoint();
                    let waited = Waited { time, has_paused, for_probes: limits.soft_if_silent + step.gap };
                    if step.unsettled == Some(Unsettled::TypedAhead)
                        || self.readiness.allows(&mut self.session, step, &waited)
                    {
                        return Ok(if step.is_checkpoint() { Arrival::Matched } else { Arrival::Unchecked });
                    }
                    self.pause(&mut pauses)?;
                }
                None if has_exited => return Ok(Arrival::Mismatched),
                None => {
                    if let Some(arrival) = self.bear_mismatch(step, &watch, limits, tempo, &mut pauses)? {
                        return Ok(arrival);
                    }
                }
            }
        }
    }

    fn pause(&mut self, pauses: &mut Pauses) -> Result<()> {
        let was_unread = self.session.has_unread_input();
        pauses.pause(&mut self.session)?;
        if was_unread {
            self.unread_at = self.session.now();
        }
        Ok(())
    }

    fn matches(&self, step: &Step, expected: View, screen: &Screen) -> bool {
        let has_exited = self.session.exit_status().is_some();
        // A recording can stop inside a frame that its program never ended.
        let is_whole =
            !screen.modes.synchronized_update || step.screen.modes.synchronized_update || has_exited;
        is_whole
            && (has_exited || !step.awaits_exit())
            && self.comparer.matches(expected, live_view(&self.session, screen))
    }

    fn look(&mut self, step: &Step, expected: View, watch: &mut Watch) {
        let (now, screen) = (self.session.now(), self.session.screen());
        if Arc::ptr_eq(&screen, &watch.screen) && self.session.exit_status().is_none() {
            return;
        }
        let matches = self.matches(step, expected, &screen);
        if watch.matches && !matches {
            watch.lost_match = Some((watch.changed_at, now));
        }
        if matches != watch.matches || !(matches || self.plan.masks.same_cells(&watch.screen, &screen)) {
            watch.changed_at = now;
        }
        watch.first_match = watch.first_match.or(matches.then_some(now));
        (watch.screen, watch.matches) = (screen, matches);
    }

    /// One turn of waiting at a screen that does not match. Gives the result, if there is one now.
    fn bear_mismatch(
        &mut self,
        step: &Step,
        watch: &Watch,
        limits: Limits,
        tempo: Tempo,
        pauses: &mut Pauses,
    ) -> Result<Option<Arrival>> {
        let now = self.session.now();
        let (elapsed, standing) = (now - self.since, now - watch.changed_at);
        let is_silent = self.session.last_output_at().is_none_or(|at| at < self.since);
        let soft = if is_silent { limits.soft_if_silent } else { limits.soft };
        let mut next_look = self.since + soft;

        if let Some((from, until)) = watch.lost_match.filter(|_| !watch.screen.modes.synchronized_update) {
            // What the recording's user typed at was about to change by itself.
            let was_due = until + SETTLE >= self.since + step.gap && until - from >= SETTLE;
            if tempo != Tempo::Fast && was_due {
                return Ok(Some(Arrival::Unchecked));
            }
            if standing < SETTLE {
                next_look = next_look.min(watch.changed_at + SETTLE);
            } else if self.is_upcoming(step, &watch.screen)? {
                return Ok(Some(Arrival::Unchecked));
            } else if tempo == Tempo::Recorded && until >= from.max(self.since + limits.reaction) + SETTLE {
                return Ok(Some(Arrival::Mismatched));
            }
        }
        if elapsed < soft {
            return self.session.pump(Some(next_look)).map(|()| None);
        }

        let activity = self.session.activity();
        let is_working = matches!(activity, Activity::Running | Activity::Napping);
        // A program that reads where it should exit may have dropped a key, which the next run will show.
        let wants_key = limits.phase == Phase::Trial && activity == Activity::Reading;
        let is_stuck = self.session.has_unread_input()
            || (step.awaits_exit() && !wants_key)
            || (is_working && is_silent && step.reaction.is_some());
        if self.session.take_output() && elapsed < limits.full {
            return Ok(None);
        }
        if elapsed >= limits.full {
            self.for_rest.learn(false);
            let is_new_hang = is_stuck && !self.has_hung;
            self.has_hung |= is_stuck;
            return Ok(Some(if is_new_hang { Arrival::Hung } else { Arrival::Mismatched }));
        }
        let is_at_rest = !is_working && standing >= limits.quiet;
        if (is_at_rest || elapsed >= soft + self.for_rest.now) && (!is_stuck || self.has_hung) {
            self.for_rest.learn(is_at_rest);
            return Ok(Some(Arrival::Mismatched));
        }
        self.pause(pauses).map(|()| None)
    }

    fn is_upcoming(&mut self, step: &Step, screen: &Screen) -> Result<bool> {
        let upcoming = self.upcoming.after(step.number, self.plan)?;
        Ok(upcoming.iter().any(|later| self.comparer.matches((&later.screen).into(), screen.into())))
    }
}

pub fn live_view<'a>(session: &'a Session, screen: &'a Screen) -> View<'a> {
    View {
        screen,
        scrolled: if let Scrolled::Compared(lines) = &session.scrolled { Some(lines) } else { None },
    }
}
