//! Compares the live screen with one recorded step, for as long as the driver waits for it.

use std::sync::Arc;
use std::time::Duration;

use super::Pace;
use super::plan::Plan;
use super::upcoming::Upcoming;
use crate::base::error::Result;
use crate::judge::{
    Comparer, MAX_PASSING_SCREENS, Masks, RowChange, SETTLE, ScreenView, Side, Step, changed_rows,
};
use crate::recording::cast::{Found, Remark};
use crate::run::drive::{Fit, Target};
use crate::run::session::Session;
use crate::terminal::screen::Screen;

/// What stays the same from step to step.
pub struct ScreenMatcher<'a> {
    plan: &'a Plan<'a>,
    /// Recorded probe calls that were waited for in vain.
    pub missing_calls: usize,
    upcoming: Upcoming,
}

pub struct StepWait<'a, 'b> {
    matcher: &'b mut ScreenMatcher<'a>,
    comparer: &'b Comparer,
    step: &'b Step,
    expected: ScreenView<'b>,
    masks: Masks,
    /// When the step before was taken.
    since: Duration,
    /// From then on the recording is known to have stood still, so that a passing screen is the program's doing.
    still_from: Option<Duration>,
    /// The last screen that was compared, whether the program had exited then, and whether it matched.
    compared: Option<(Arc<Screen>, bool, bool)>,
    wrong: WrongScreens,
}

/// The wrong screens of one wait.
#[derive(Default)]
pub struct WrongScreens {
    /// The one that shows now.
    current: Option<WrongScreen>,
    /// The closest of those that are gone and had stood until the step's recorded time, or later.
    closest: Option<WrongScreen>,
    /// One that came after the right screen, stood, and went again.
    pub stray: Option<WrongScreen>,
    /// The first few that stood, and went again.
    pub passing: Vec<Arc<Screen>>,
}

#[derive(Clone)]
pub struct WrongScreen {
    pub screen: Arc<Screen>,
    pub from: Duration,
    distance: usize,
    /// It came after the right one, where the recording stood still.
    is_stray: bool,
}

/// The wrong screen to report at a step.
#[derive(Clone, Copy, Debug)]
pub struct Closest {
    pub distance: usize,
    /// It is not looked for sooner than so long after the step before.
    pub after: Duration,
}

impl<'a> ScreenMatcher<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { plan, missing_calls: 0, upcoming: Upcoming::default() }
    }

    /// Keeps handlers away from the screens that the recording has here. Between checkpoints, the live
    /// program may be a little ahead.
    pub fn tell_handlers(&mut self, step: &Step, session: &mut Session) -> Result<()> {
        let looks_ahead = !session.handlers.is_empty() && !step.is_checkpoint();
        let ahead = looks_ahead.then(|| self.upcoming.after(step.number, self.plan)).transpose()?;
        session
            .handlers
            .expect([step].into_iter().chain(ahead.into_iter().flatten()).map(|step| &step.screen));
        Ok(())
    }

    pub fn wait_for<'b>(
        &'b mut self,
        step: &'b Step,
        expected: ScreenView<'b>,
        comparer: &'b mut Comparer,
        since: Duration,
    ) -> StepWait<'a, 'b> {
        comparer.reach(step.number);
        let was_still = step.found() == Some(Found::AtRest) && step.recorded_wait() < SETTLE;
        let still_from = match self.plan.options.pace {
            Pace::Recorded => Some(since + step.recorded_wait() + SETTLE),
            Pace::Fast => was_still.then_some(since + SETTLE),
        };
        let (masks, wrong) = (self.plan.masks.at(step.number), WrongScreens::default());
        StepWait { matcher: self, comparer, step, expected, masks, since, still_from, compared: None, wrong }
    }
}

impl StepWait<'_, '_> {
    pub fn end(self) -> WrongScreens {
        self.wrong
    }

    /// What the recording has before this step besides its screen, and this run does not have yet.
    fn lacking(&self, session: &mut Session) -> Option<&'static str> {
        let missing_calls = self.step.probe_calls.saturating_sub(session.gathered.probes.len());
        let calls = (missing_calls > self.matcher.missing_calls).then_some("probe calls");
        calls.or(session.lacks_traffic().then_some("a request or its answer"))
    }

    /// The wrong screen that showed has given way to another.
    fn close_wrong_screen(&mut self, now: Duration) {
        let WrongScreens { current, closest, stray, passing } = &mut self.wrong;
        let Some(gone) = current.take() else { return };
        if now >= gone.from + SETTLE {
            passing.extend((passing.len() < MAX_PASSING_SCREENS).then(|| Arc::clone(&gone.screen)));
            if gone.is_stray {
                *stray = Some(gone.clone());
            }
        }
        let was_there_in_time = now + SETTLE >= self.since + self.step.gap && now >= gone.from + SETTLE / 2;
        if was_there_in_time && closest.as_ref().is_none_or(|closest| gone.distance < closest.distance) {
            *closest = Some(gone);
        }
    }

    fn distance_to(&self, screen: &Screen) -> usize {
        let rows: usize = changed_rows(&self.step.screen, screen, &self.masks).iter().map(distance).sum();
        rows + usize::from(screen.cursor.visible != self.step.screen.cursor.visible)
    }
}

/// How much of a recorded row is missing. Other text in its place is closer than none.
fn distance(change: &RowChange) -> usize {
    let [missing, instead] =
        [&change.expected, &change.actual].map(|side| side.iter().flat_map(Side::changed_cells).count());
    1 + missing + usize::from(instead == 0)
}

impl Target for StepWait<'_, '_> {
    fn fit(&mut self, session: &mut Session) -> Result<Fit> {
        let (screen, has_exited) = (session.screen(), session.exit_status().is_some());
        let matches = match &self.compared {
            Some((compared, had_exited, matched))
                if Arc::ptr_eq(compared, &screen) && *had_exited == has_exited =>
            {
                *matched
            }
            _ => {
                let matches = (has_exited || !self.step.awaits_exit())
                    && self.comparer.matches(self.expected, session.view(&screen));
                let is_gone = |shown: &WrongScreen| {
                    matches
                        || !screen.modes.synchronized_update && !self.masks.same_cells(&shown.screen, &screen)
                };
                if self.wrong.current.as_ref().is_some_and(is_gone) {
                    self.close_wrong_screen(session.now());
                }
                self.compared = Some((screen, has_exited, matches));
                matches
            }
        };
        Ok(if matches { self.lacking(session).map_or(Fit::Match, Fit::Lacking) } else { Fit::Off(None) })
    }

    fn misfit(&mut self, session: &mut Session, has_matched: bool) -> Result<Fit> {
        let screen = session.screen();
        if self.wrong.current.is_none() && !screen.modes.synchronized_update {
            let (ScreenMatcher { plan, upcoming, .. }, comparer) = (&mut *self.matcher, self.comparer);
            let is_later = |later: &Step| comparer.matches((&later.screen).into(), (&*screen).into());
            // What a program at rest showed could not have changed by itself.
            let may_move_on = has_matched && self.step.found() != Some(Found::AtRest);
            if may_move_on && upcoming.after(self.step.number, plan)?.iter().any(is_later) {
                return Ok(Fit::Later);
            }
            let from = session.last_output_at().unwrap_or_default().max(self.since);
            let is_stray = has_matched
                && self.wrong.stray.is_none()
                && self.still_from.is_some_and(|still| from >= still);
            if is_stray {
                session.remark(Remark::StrayScreen);
            }
            self.wrong.current =
                Some(WrongScreen { distance: self.distance_to(&screen), screen, from, is_stray });
        }
        Ok(Fit::Off(self.wrong.current.as_ref().map(|shown| shown.distance)))
    }
}

impl WrongScreens {
    /// The wait may have gone on past the screen to report, as past a toast whose text has changed. A recorded
    /// program that was at rest had finished, so there it is the last screen. The step before was taken at `since`.
    pub fn closest(&self, step: &Step, since: Duration) -> Option<Closest> {
        if step.found() == Some(Found::AtRest) {
            let last = self.current.as_ref()?;
            return Some(Closest { distance: last.distance, after: last.from.saturating_sub(since) });
        }
        let distance = self.closest.iter().chain(&self.current).map(|shown| shown.distance).min()?;
        Some(Closest { distance, after: Duration::ZERO })
    }
}
