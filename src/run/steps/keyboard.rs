//! The steps that type, and when the program is given each input.

use std::time::Duration;

use super::Checkpoints;
use super::run::Runner;
use crate::base::error::Result;
use crate::os::Listening;
use crate::run::drive::durations::{ENTER_HOLD, SETTLE};
use crate::run::drive::{self, Author, Goal, LONG_TEXT, Sending};
use crate::run::session;
use crate::terminal::input::Key;

impl Runner<'_, '_> {
    pub fn type_text(&mut self, text: &str) -> Result<()> {
        let mut is_checkpoint = self.wants_checkpoint();
        text.chars()
            .try_for_each(|character| self.press(Key::typing(character), std::mem::take(&mut is_checkpoint)))
    }

    pub fn press(&mut self, key: Key, mut is_checkpoint: bool) -> Result<()> {
        let typed = self.session.sent.last_input.text_length();
        if key == Key::ENTER && typed > 0 {
            self.await_idle()?;
            let hold = self.holds.before_enter.max(if self.may_see_a_paste(typed) {
                ENTER_HOLD
            } else {
                Duration::ZERO
            });
            self.reach(&Goal { hold, ..Goal::default() })?;
            is_checkpoint |= self.wants_checkpoint() && !hold.is_zero();
        }
        self.await_turn(is_checkpoint)?;
        self.send(Sending::Key(key))
    }

    pub fn send(&mut self, what: Sending) -> Result<()> {
        drive::send(self.session, &self.context.masks, what, Author::User)
    }

    /// A pager that blocks in `read` and has no bracketed paste needs no hold. A recording always gets
    /// it, since a replay at the recorded pace can be no slower than the recording.
    fn may_see_a_paste(&mut self, typed: usize) -> bool {
        let modes = self.session.modes();
        let is_full_tui = modes.focus_events
            || modes.alternate_screen
                && (modes.bracketed_paste || self.session.activity().listening() != Listening::Only);
        !self.session.tty_mode().canonical
            && (typed >= LONG_TEXT || is_full_tui || self.context.checkpoints == Checkpoints::All)
    }

    pub fn send_in_turn(&mut self, what: Sending) -> Result<()> {
        self.await_turn(self.wants_checkpoint())?;
        self.send(what)
    }

    /// Waits until the program is ready for the next input.
    pub fn await_turn(&mut self, is_checkpoint: bool) -> Result<()> {
        if let Some((gap, date)) = self.kept.pop_front() {
            self.session.pass_time_until(self.session.last_input_at().unwrap_or_default() + gap)?;
            self.session.set_date_at_next_step(date);
        }
        let quiet = if is_checkpoint { SETTLE } else { Duration::ZERO };
        self.reach(&Goal { quiet, ..self.ready_for_input() })?;
        if let Some(quiet) = self.holds.on(&self.session.screen()) {
            self.reach(&Goal { quiet, ..self.ready_for_input() })?;
        }
        self.session.exit_status().map_or(Ok(()), |status| Err(session::has_exited(&status)))
    }
}
