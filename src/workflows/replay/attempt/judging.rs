//! Shows the judge what the program has at one step, and notes in the cast how the wait for it ended.

use std::sync::Arc;
use std::time::Duration;

use super::Attempt;
use crate::base::error::Result;
use crate::judge::{Action, Step, Timeline, WaitEnd, same_ending};
use crate::os::Activity;
use crate::recording::cast::{Ending, Hang, Reader, Remark};
use crate::run::drive::{Arrival, Miss, Why};
use crate::workflows::replay::matcher::WrongScreens;

impl Attempt<'_> {
    pub(super) fn judge_screen(
        &mut self,
        step: &Step,
        arrival: &Arrival,
        wrong: &WrongScreens,
    ) -> Result<()> {
        let why = arrival.why;
        let hang = match why {
            Why::Missed(Miss::Hung) => Some(Hang::AfterMs(self.plan.timeout.as_millis() as u64)),
            Why::Missed(Miss::Stuck) => Some(Hang::Stuck),
            _ => None,
        };
        let was_handled = self.was_handled(step);
        let has_matched = matches!(why, Why::Reached(_));
        let stray = wrong.stray.as_ref().filter(|_| has_matched && !was_handled);
        // A first screen that is there, with one cell that a timer has yet to put right, keeps nobody waiting.
        let had_started =
            step.number == 1 && wrong.passing.iter().any(|screen| !screen.text().trim().is_empty());
        let shown_at = arrival.seen.matched_at.filter(|_| !had_started);
        let waited_ms = self.note_sleep(step, shown_at).map(|waited| waited.as_millis() as u64);
        let stays_busy = has_matched && arrival.seen.activity == Activity::Busy;
        // After an unchecked or a differing step, the run may have set out from another screen than the recording.
        let was_in_step = std::mem::replace(&mut self.last_checked, step.number) + 1 == step.number
            && self.mismatches.is_empty();
        let has_passing_text = has_matched
            && was_in_step
            && !was_handled
            && stray.is_none()
            && self.has_new_passing_text(step, wrong)?;
        let came_and_went = stray.is_some();
        self.session.remark(Remark::Checked { hang, came_and_went, waited_ms, stays_busy, has_passing_text });
        let wait = WaitEnd {
            hang,
            stray: stray.map(|shown| Arc::clone(&shown.screen)),
            waited: waited_ms.map(Duration::from_millis),
            stays_busy,
            has_passing_text,
            drawn: self.session.drawn(),
        };
        let screen = self.session.screen();
        match has_matched {
            true => self.judge.matching_screen(step, &wait),
            false => self.judge.screen(step, self.timeline.view(step), self.session.view(&screen), &wait),
        }
        self.timeline.pass_checkpoint();
        self.session.pass_checkpoint();
        Ok(())
    }

    /// Whether the run has shown text on its way to the step's screen that never passes in the recording.
    fn has_new_passing_text(&mut self, step: &Step, wrong: &WrongScreens) -> Result<bool> {
        let passing = self.timeline.passing_text_of_run(&wrong.passing, step);
        if !passing.is_empty() && self.recorded_passing_text.is_none() {
            let whole = Timeline::new(Reader::open(&self.plan.path)?, Arc::clone(&self.plan.masks));
            self.recorded_passing_text = Some(whole.all_passing_text()?);
        }
        Ok(self.recorded_passing_text.as_ref().is_some_and(|recorded| !passing.is_subset(recorded)))
    }

    /// All but the screen. `is_checked` says that the screen was compared.
    pub(super) fn judge_the_rest(&mut self, step: &Step, is_checked: bool) -> Result<()> {
        self.observer.judge(&mut self.session, &mut self.judge, step, is_checked)?;
        if self.session.exit_status().is_none() {
            self.inputs.await_modes(step, &mut self.session, &self.plan.masks)?;
        }
        if !self.has_exited_early(step) {
            self.judge.input(step, self.session.modes());
        }
        Ok(())
    }

    /// Keys typed ahead of the exit, and markers after it, find no program in the recording either.
    pub(super) fn has_exited_early(&self, step: &Step) -> bool {
        let Some(status) = self.session.exit_status().filter(|_| !step.is_end()) else { return false };
        step.is_checkpoint()
            && matches!(step.action, Action::Input(_) | Action::Resize(_) | Action::Signal(_))
            || !same_ending(&self.plan.outline.ending, &Ending::Exited(status), step.is_foreign)
    }
}
