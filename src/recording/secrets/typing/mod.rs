//! Keys that are secret for where they were typed.
//!
//! | Where | Known by | In |
//! |---|---|---|
//! | At a prompt that turns echo off or asks for a password, or with secret typing on | The terminal's mode, and the prompt | `hidden` |
//! | In a field of a program in raw mode | What the keys draw | `masked` |
//! | Before a prompt turns echo off | The prompt that takes them | `ahead` |

mod ahead;
mod held;
mod hidden;
mod masked;
mod prompts;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

pub use ahead::Reading;
pub use hidden::HiddenTyping;
pub use prompts::{asks_for_password, is_border};

use self::ahead::TypedAhead;
use self::held::Held;
use self::masked::Fields;
use self::prompts::is_at_password_prompt;
use super::Secrets;
use super::redactor::MAX_HELD_BYTES;
use crate::base::{Size, TtyMode};
use crate::recording::cast::{Event, Template, Timed};
use crate::terminal::input::Key;
use crate::terminal::screen::{Emulator, Screen};

/// A longer paste is no password.
const MAX_PASTE_BYTES: usize = 4096;

/// Of the output between two keys, this much is drawn. That is many screens.
const MAX_UNDRAWN_BYTES: usize = 128 << 10;

/// Finds the passwords that the terminal's mode does not tell of. Keys wait here, with the events after them,
/// until it is known whether they are one.
pub struct PasswordFinder {
    screen: LazyScreen,
    held: Held,
    fields: Fields,
    ahead: TypedAhead,
}

impl PasswordFinder {
    pub fn new(size: Size) -> Self {
        let (held, fields, ahead) = Default::default();
        let screen = LazyScreen { size, emulator: None, undrawn: String::new(), drawn: None };
        Self { screen, held, fields, ahead }
    }

    /// Whether [`Self::type_keys`] will go by how the program reads. Finding that out takes time.
    pub fn needs_reading(&self, keys: &[u8], tty: TtyMode) -> bool {
        tty == TtyMode::COOKED && self.ahead.needs_reading(keys)
    }

    pub fn is_at_password_prompt(&mut self) -> bool {
        is_at_password_prompt(&self.screen.now())
    }

    /// Takes the keys of one write, which is the session's step `step`. Gives the events that can go on.
    pub fn type_keys(
        &mut self,
        (time, step): (Duration, usize),
        keys: &[u8],
        (tty, reading): (TtyMode, Reading),
        secrets: &mut Secrets,
    ) -> Vec<Timed> {
        if keys.len() > MAX_PASTE_BYTES || keys.is_empty() {
            return self.pass(Timed { time, event: Event::Input(Template::of(keys)) }, secrets);
        }
        let screen = self.screen.now();
        if tty == TtyMode::COOKED {
            self.fields.finish(&screen, &mut self.held, secrets);
            self.ahead.type_keys((time, step), keys, (reading, &screen), &mut self.held, secrets);
        } else {
            if self.ahead.first_undecided().is_some() && is_at_password_prompt(&screen) {
                self.ahead.note_raw_prompt();
            }
            self.ahead.finish(tty, &mut self.held, secrets);
            self.fields.type_keys((time, step), keys, &screen, &mut self.held, secrets);
        }
        self.release()
    }

    /// Takes any other event, and gives the events that can go on.
    pub fn pass(&mut self, mut timed: Timed, secrets: &mut Secrets) -> Vec<Timed> {
        let mut events = Vec::new();
        match &mut timed.event {
            Event::Output(text) => self.screen.add(text),
            Event::Resize(size) => self.screen.resize(*size),
            Event::Input(_) => events = self.finish(None, secrets),
            Event::Files(files) => {
                events = self.finish(None, secrets);
                for step in files.values_mut().filter_map(|change| change.step.as_mut()) {
                    *step = self.held.stored_step(*step);
                }
            }
            _ => {}
        }
        let (time, is_output) = (timed.time, matches!(timed.event, Event::Output(_)));
        self.held.add_event(timed);
        if self.held.output_bytes() > MAX_HELD_BYTES {
            return self.finish(None, secrets);
        }
        if is_output && self.fields.wants_screen(time) {
            self.fields.see(&self.screen.now());
        }
        events.extend(self.release());
        events
    }

    /// How soon [`Self::look`] is due, if keys wait for it.
    pub fn next_look(&self, time: Duration) -> Option<Duration> {
        self.ahead.next_look().or(self.fields.due().map(|due| due.saturating_sub(time)))
    }

    /// `terminal` gives its mode, and whether it has input that the program has not read.
    pub fn look(
        &mut self,
        time: Duration,
        terminal: impl FnOnce() -> (TtyMode, bool),
        secrets: &mut Secrets,
    ) -> Vec<Timed> {
        // At a prompt, echo may be about to go off.
        if self.ahead.next_look().is_some()
            && self.ahead.look(time, terminal(), &self.held)
            && !is_at_password_prompt(&self.screen.now())
        {
            self.ahead.finish(TtyMode::COOKED, &mut self.held, secrets);
        }
        if self.fields.due().is_some_and(|due| due <= time) {
            self.fields.finish(&self.screen.now(), &mut self.held, secrets);
        }
        self.release()
    }

    /// Decides all that waits. `tty` is the terminal's mode, if that is known.
    pub fn finish(&mut self, tty: Option<TtyMode>, secrets: &mut Secrets) -> Vec<Timed> {
        if self.fields.first_undecided().is_some() {
            self.fields.finish(&self.screen.now(), &mut self.held, secrets);
        }
        self.ahead.finish(tty.unwrap_or(self.ahead.last_tty()), &mut self.held, secrets);
        self.release()
    }

    /// Takes out the start of a line that was typed while echo was still on. Call it when a key comes with echo off.
    pub fn take_begun_line(&mut self) -> Vec<u8> {
        self.ahead.take_begun_line(&mut self.held)
    }

    fn release(&mut self) -> Vec<Timed> {
        self.held.release_before(self.fields.first_undecided().or(self.ahead.first_undecided()))
    }
}

/// Draws only when it is asked for the screen, so that a flood costs little.
struct LazyScreen {
    size: Size,
    emulator: Option<Box<Emulator>>,
    undrawn: String,
    drawn: Option<Arc<Screen>>,
}

impl LazyScreen {
    fn add(&mut self, output: &str) {
        self.undrawn += output;
        self.drawn = None;
        if self.undrawn.len() > 2 * MAX_UNDRAWN_BYTES {
            self.undrawn.drain(..self.undrawn.floor_char_boundary(self.undrawn.len() - MAX_UNDRAWN_BYTES));
        }
    }

    fn resize(&mut self, size: Size) {
        if self.emulator.is_some() {
            self.emulator().resize(size, None);
        }
        (self.size, self.drawn) = (size, None);
    }

    fn emulator(&mut self) -> &mut Emulator {
        let emulator = self.emulator.get_or_insert_with(|| Box::new(Emulator::new(self.size)));
        emulator.feed(&std::mem::take(&mut self.undrawn), None);
        emulator
    }

    fn now(&mut self) -> Arc<Screen> {
        let screen = self.drawn.take().unwrap_or_else(|| Arc::new(self.emulator().screen()));
        Arc::clone(self.drawn.insert(screen))
    }
}

fn ends_line(key: Key) -> bool {
    key == Key::ENTER || key == Key::ctrl('j')
}

/// Whether `key` takes text back: Backspace, Ctrl+H, Ctrl+U or Ctrl+W.
fn is_erasing(key: Key) -> bool {
    key == Key::BACKSPACE || "huw".chars().any(|letter| key == Key::ctrl(letter))
}

/// Takes from the end of `value` what an erasing key does.
fn erase(value: &mut Vec<u8>, key: Key) {
    let kept = if key == Key::ctrl('u') {
        None
    } else if key == Key::ctrl('w') {
        value.trim_ascii_end().iter().rposition(|byte| *byte == b' ').map(|space| space + 1)
    } else {
        value.iter().rposition(|byte| byte & 0xc0 != 0x80)
    };
    value.truncate(kept.unwrap_or(0));
}

/// The text that these keys leave in a field.
fn text_of(keys: impl IntoIterator<Item = Key>) -> String {
    let mut value = Vec::new();
    for key in keys {
        match key.text() {
            Some(character) => value.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None if is_erasing(key) => erase(&mut value, key),
            None => {}
        }
    }
    String::from_utf8_lossy(&value).into_owned()
}
