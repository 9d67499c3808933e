//! The steps that type, and when the program is given each input.

use std::time::Duration;

use super::Checkpoints;
use super::run::Runner;
use crate::cast::Template;
use crate::error::Result;
use crate::input::{Key, PASTE_END, PASTE_START};
use crate::pty::Activity;
use crate::session::{self, LastInput};

/// Programs that take fast keys for a paste count an Enter within about 120 ms as part of it.
const ENTER_HOLD: Duration = Duration::from_millis(150);

/// So many keys in a row look like a paste.
const LONG_TEXT: usize = 32;

/// How long the first input waits for the first paint.
const FIRST_PAINT: Duration = Duration::from_millis(500);

impl Runner<'_, '_> {
    pub fn type_text(&mut self, text: &str) -> Result<()> {
        let mut is_checkpoint = self.wants_checkpoint();
        text.chars()
            .try_for_each(|character| self.press(Key::typing(character), std::mem::take(&mut is_checkpoint)))
    }

    pub fn press(&mut self, key: Key, mut is_checkpoint: bool) -> Result<()> {
        let typed = if let LastInput::Text(length) = self.session.last_input { length } else { 0 };
        if key == Key::ENTER && typed > 0 {
            self.session.wait_until_idle()?;
            let hold = self.holds.before_enter.max(if self.may_see_a_paste(typed) {
                ENTER_HOLD
            } else {
                Duration::ZERO
            });
            self.session.hold_after_input(hold)?;
            is_checkpoint |= self.wants_checkpoint() && !hold.is_zero();
        }
        self.await_turn(is_checkpoint)?;
        self.session.type_keys(key.encode(self.session.modes()).as_bytes());
        self.release(key)?;
        if key.text().is_some() {
            self.session.last_input = LastInput::Text(typed + 1);
        }
        Ok(())
    }

    /// The key comes up once the program has dealt with it, by when it may have exited or stopped asking for that.
    fn release(&mut self, key: Key) -> Result<()> {
        if key.encode_release(self.session.modes()).is_none() {
            return Ok(());
        }
        self.session.wait_until_idle()?;
        if let (Some(release), None) = (key.encode_release(self.session.modes()), self.session.exit_status())
        {
            self.session.type_keys(release.as_bytes());
        }
        Ok(())
    }

    /// A pager that blocks in `read` and knows no paste is spared the hold. A recording always gets
    /// it, since a replay at the recorded pace can be no slower than the recording.
    fn may_see_a_paste(&mut self, typed: usize) -> bool {
        let modes = self.session.modes();
        let is_full_tui = modes.focus_events
            || modes.alternate_screen
                && (modes.bracketed_paste || self.session.activity() != Activity::Reading);
        !self.session.tty_mode().canonical
            && (typed >= LONG_TEXT || is_full_tui || self.context.checkpoints == Checkpoints::All)
    }

    /// As terminals do, this turns line ends into Enter, and lets no text end the paste early.
    pub fn paste(&mut self, text: &str) -> Result<()> {
        self.await_turn(self.wants_checkpoint())?;
        let mut pasted = text.replace('\n', "\r");
        if self.session.modes().bracketed_paste {
            pasted = format!("{PASTE_START}{}{PASTE_END}", pasted.replace('\x1b', ""));
        }
        if !pasted.is_empty() {
            self.session.type_keys(pasted.as_bytes());
            self.session.last_input = LastInput::Text(LONG_TEXT);
        }
        Ok(())
    }

    pub fn type_secret(&mut self, name: &str) -> Result<()> {
        self.await_turn(self.wants_checkpoint())?;
        let gap = self.session.secrets().reference(name, 0);
        self.session.send(&Template::from_iter([gap]))?;
        self.session.last_input = LastInput::Text(LONG_TEXT);
        Ok(())
    }

    /// Waits until the program is ready for the next input.
    pub fn await_turn(&mut self, is_checkpoint: bool) -> Result<()> {
        self.await_first_paint()?;
        self.session.wait_until_ready()?;
        if let Some(hold) = self.holds.on(&self.session.screen()) {
            self.session.settle(&self.context.masks, hold)?;
        }
        if is_checkpoint {
            self.settle()?;
            self.session.wait_until_ready()?;
        }
        self.session.exit_status().map_or(Ok(()), |status| Err(session::has_exited(&status)))
    }

    /// A program that waits for something before it draws, and is not reading, would lose the keys.
    pub fn await_first_paint(&mut self) -> Result<()> {
        let session = &mut *self.session;
        if session.last_input_at().is_some() {
            return Ok(());
        }
        session.wait_until_idle()?;
        let deadline = session.now().min(FIRST_PAINT) + FIRST_PAINT;
        while session.now() < deadline
            && session.exit_status().is_none()
            && session.screen().text().is_empty()
            && session.activity() != Activity::Reading
        {
            session.pump(Some(deadline.min(session.now() + FIRST_PAINT / 100)))?;
        }
        Ok(())
    }
}
