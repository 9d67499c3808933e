//! What the mouse does, by name.

use std::fmt;

use super::key::HeldKeys;
use super::report::{MODIFIER_BITS, MOTION_BIT, MouseReport};
use crate::base::error::{Error, ErrorKind, Result};
use crate::terminal::screen::{Modes, MouseTracking};

/// A report has the modifier bits of a key, this far to the left.
const MODIFIER_SHIFT: u32 = 2;

/// The values are the buttons' numbers in a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left = 0,
    Middle = 1,
    Right = 2,
    None = 3,
    WheelUp = 64,
    WheelDown = 65,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MouseAction {
    Press,
    Release,
    Move,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mouse {
    pub action: MouseAction,
    pub button: Button,
    pub held: HeldKeys,
    pub col: u16,
    pub row: u16,
}

impl Mouse {
    /// The report; `None` if the program did not ask for this kind.
    pub fn encode(self, modes: Modes) -> Result<Option<Vec<u8>>> {
        let failed = |message: &str| Error::new(ErrorKind::StepFailed, message);
        if modes.mouse == MouseTracking::Off {
            return Err(failed("the program has not turned mouse reports on"));
        }
        let motion = if self.action == MouseAction::Move { MOTION_BIT } else { 0 };
        let code = self.button as u32 | u32::from(self.held.0) << MODIFIER_SHIFT | motion;
        let is_release = self.action == MouseAction::Release;
        let report = MouseReport { code, is_release, col: self.col, row: self.row };
        if !report.is_wanted(modes.mouse) {
            return Ok(None);
        }
        let bytes = report.encode(modes);
        bytes
            .map(Some)
            .ok_or_else(|| failed("the program's mouse encoding cannot reach past row or column 222"))
    }

    pub(super) fn from_report(report: MouseReport) -> Self {
        let button = match report.button() {
            0 => Button::Left,
            1 => Button::Middle,
            2 => Button::Right,
            64 => Button::WheelUp,
            65 => Button::WheelDown,
            _ => Button::None,
        };
        let action = match button {
            _ if report.is_motion() => MouseAction::Move,
            Button::None => MouseAction::Release,
            _ if report.is_release => MouseAction::Release,
            _ => MouseAction::Press,
        };
        let held = HeldKeys(((report.code & MODIFIER_BITS) >> MODIFIER_SHIFT) as u8);
        Self { action, button, held, col: report.col, row: report.row }
    }

    pub fn is_click(self) -> bool {
        self.action == MouseAction::Press && !matches!(self.button, Button::WheelUp | Button::WheelDown)
    }
}

impl fmt::Display for Mouse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match (self.action, self.button) {
            (MouseAction::Move, _) => "MouseMove",
            (MouseAction::Release, _) => "Release",
            (_, Button::WheelUp) => "ScrollUp",
            (_, Button::WheelDown) => "ScrollDown",
            (_, Button::Middle) => "MiddleClick",
            (_, Button::Right) => "RightClick",
            _ => "Click",
        };
        write!(f, "{}{what}({},{})", self.held, self.col, self.row)
    }
}
