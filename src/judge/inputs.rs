//! Recorded input in other modes than it was recorded in.

use super::step::{Action, Step};
use crate::recording::cast::Template;
use crate::terminal::input::{Recoder, Stroke, strokes};
use crate::terminal::screen::Modes;

/// What a terminal in modes `to` sends in place of `input`. Gaps stay as they are.
pub fn recoded(recoder: &mut Recoder, input: &Template, from: Modes, to: Modes) -> Template {
    let mut recoded = Template::default();
    for part in input.parts() {
        match part.literal() {
            Some(bytes) => recoded.push_bytes(&recoder.recode(bytes, from, to)),
            None => recoded.push(part.clone()),
        }
    }
    recoded
}

/// Follows the inputs of two recordings.
#[derive(Default)]
pub(super) struct InputComparer {
    forward: Recoder,
    backward: Recoder,
}

impl InputComparer {
    /// Whether the two steps do the same. One key may be other bytes in other modes.
    pub fn same_action(&mut self, was: &Step, is: &Step) -> bool {
        let (Action::Input(old), Action::Input(new)) = (&was.action, &is.action) else {
            return was.action == is.action;
        };
        let (from, to) = (was.modes, is.modes);
        let (forward, backward) =
            (recoded(&mut self.forward, old, from, to), recoded(&mut self.backward, new, to, from));
        old == new || forward == *new || backward == *old
    }
}

/// Whether `step` only reports a key's release, and `other`, in the other recording, does something else.
pub(super) fn is_unmatched_release(step: &Step, other: &Step) -> bool {
    let is_release = |step: &Step| {
        let Action::Input(input) = &step.action else { return false };
        let is_silent = |(stroke, bytes): (Stroke, &[u8])| {
            stroke == Stroke::Silent && !bytes.starts_with(b"\x1b[200~") && !bytes.starts_with(b"\x1b[201~")
        };
        input.as_text().is_some_and(|text| strokes(text.as_bytes()).all(is_silent))
    };
    is_release(step)
        && !is_release(other)
        && step.screen.modes.kitty_keyboard != other.screen.modes.kitty_keyboard
}
