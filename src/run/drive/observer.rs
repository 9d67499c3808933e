//! Turns one look after another into observations, which also tell since when things have been so.

use std::sync::Arc;
use std::time::Duration;

use super::durations::WORK_PATIENCE;
use super::goal::{Goal, Sight};
use super::observation::{Fit, Observation};
use crate::base::error::Result;
use crate::judge::Masks;
use crate::os::Activity;
use crate::run::session::{Obstacle, Session};
use crate::terminal::screen::Screen;

/// What a goal is after on the screen.
pub trait Target {
    /// Is asked at each look, so it should be quick for a screen that it has seen.
    fn fit(&mut self, session: &mut Session) -> Result<Fit>;

    /// Says more about a screen that does not fit, once the program has drawn it whole.
    fn misfit(&mut self, _session: &mut Session, _has_matched: bool) -> Result<Fit> {
        Ok(Fit::Off(None))
    }

    /// Is told before each wait for a program that is asleep.
    fn sleeps_on(&mut self, _session: &mut Session) {}
}

impl<F: FnMut(&mut Session) -> bool> Target for F {
    fn fit(&mut self, session: &mut Session) -> Result<Fit> {
        Ok(if self(session) { Fit::Match } else { Fit::Off(None) })
    }
}

pub struct Observer<'a> {
    masks: &'a Arc<Masks>,
    goal: &'a Goal,
    /// What the threads do decides a wait, or moves the virtual clock. Only a wait for the screen in real time does without.
    pub looks_at_threads: bool,
    /// The screen that has stood since then.
    standing: Option<(Arc<Screen>, Duration)>,
    last_output_at: Option<Duration>,
    did_match: bool,
    matched_at: Option<Duration>,
    lost_at: Option<Duration>,
    asleep_since: Option<Duration>,
    pub blocked_since: Option<Duration>,
}

/// What the program does, and how its screen fits with all the output until then.
struct RawObservation {
    fit: Fit,
    activity: Activity,
    has_unread_input: bool,
}

impl<'a> Observer<'a> {
    pub fn new(session: &Session, masks: &'a Arc<Masks>, goal: &'a Goal) -> Self {
        Self {
            masks,
            goal,
            looks_at_threads: session.has_virtual_time()
                || !(goal.skips_readiness && matches!(goal.sight, Sight::Awaited(_))),
            standing: None,
            last_output_at: session.last_output_at(),
            did_match: false,
            matched_at: None,
            lost_at: None,
            asleep_since: None,
            blocked_since: None,
        }
    }

    pub fn observe(&mut self, session: &mut Session, target: &mut dyn Target) -> Result<Observation> {
        let RawObservation { mut fit, activity, has_unread_input } = self.look(session, target)?;
        let (is_busy, has_drawn) = (activity == Activity::Busy, self.has_drawn(session));
        // The work that the recorded program did too says nothing about the screen. There, only drawing does.
        let may_draw_on = is_busy && (has_drawn || !self.goal.is_amid_work);
        if fit == Fit::Off(None) && !may_draw_on && matches!(self.goal.sight, Sight::Required(_)) {
            fit = target.misfit(session, self.matched_at.is_some())?;
        }
        let now = session.now();
        if is_busy || has_drawn {
            self.asleep_since = None;
        }
        self.last_output_at = session.last_output_at();
        let is_silent = self.last_output_at.is_none() || self.last_output_at < session.last_input_at();
        // A screen that matches before the program has dealt with its input proves nothing yet.
        if !(fit.matches() && is_silent && (is_busy || has_unread_input)) {
            self.note_fit(fit, now);
        }
        self.note_input_taken(session, is_busy || has_unread_input);
        let is_fresh = session.last_input_at().is_none();
        Ok(Observation {
            fit,
            activity,
            tty: session.tty_mode(),
            has_unread_input,
            is_mid_frame: session.modes().synchronized_update,
            is_blank: self.goal.needs_paint && is_fresh && session.screen().text().is_empty(),
            is_silent,
            took_input_at: session.pacing.took_input_at,
            standing_since: self.standing_since(session),
            matched_at: self.matched_at,
            lost_at: self.lost_at,
            asleep_since: if is_busy { now } else { *self.asleep_since.get_or_insert(now) },
            blocked_since: *self.blocked_since.get_or_insert(now),
        })
    }

    /// A program is asleep only if its threads are, and no output follows that look. The order matters, since each can
    /// lead to the next: input is read, work is done, output is written.
    fn look(&self, session: &mut Session, target: &mut dyn Target) -> Result<RawObservation> {
        let mut fit = target.fit(session)?;
        let has_unread_input = self.looks_at_threads && session.has_unread_input();
        let awaits_output = !fit.matches() && !matches!(self.goal.sight, Sight::Preferred(..));
        let activity = match session.exit_status() {
            Some(_) => Activity::Exited,
            None if !self.looks_at_threads => Activity::Unknown,
            // In a flood, a look at the threads after each read would only slow it down.
            None if awaits_output && self.has_drawn(session) => Activity::Busy,
            None => match session.activity() {
                Activity::Busy | Activity::Exited => Activity::Busy,
                _ if session.take_output() => {
                    fit = target.fit(session)?;
                    Activity::Busy
                }
                asleep => asleep,
            },
        };
        Ok(RawObservation { fit, activity, has_unread_input })
    }

    /// Since the last observation.
    fn has_drawn(&self, session: &Session) -> bool {
        self.last_output_at != session.last_output_at()
    }

    fn note_fit(&mut self, fit: Fit, now: Duration) {
        if fit.matches() {
            self.matched_at.get_or_insert(now);
        } else if self.did_match {
            self.lost_at = Some(now);
        }
        self.did_match = fit.matches();
    }

    fn note_input_taken(&self, session: &mut Session, is_at_work: bool) {
        let (now, has_lasted) = (session.now(), session.pacing.lasting.contains(&Obstacle::Busy));
        // A program may never read its input, and the waits that count from here must end.
        let latest = session.last_input_at().unwrap_or_default() + WORK_PATIENCE;
        let pacing = &mut session.pacing;
        if !pacing.has_taken_input && is_at_work {
            pacing.took_input_at = now.min(latest);
        }
        pacing.has_taken_input |= self.looks_at_threads && (!is_at_work || has_lasted);
    }

    fn standing_since(&mut self, session: &mut Session) -> Duration {
        let (output_at, input_at) = (session.last_output_at(), session.last_input_at());
        if self.goal.quiet.is_zero() {
            return output_at.max(input_at).unwrap_or_default();
        }
        let (screen, output_at) = (session.screen(), output_at.unwrap_or_default());
        let (standing, since) = self.standing.get_or_insert_with(|| (Arc::clone(&screen), output_at));
        let looks_the_same = Arc::ptr_eq(standing, &screen)
            || screen.modes.synchronized_update
            || self.masks.same_screen(standing, &screen);
        if !looks_the_same {
            (*standing, *since) = (screen, output_at);
        }
        input_at.unwrap_or_default().max(*since)
    }
}
