//! The mouse, in each of the encodings that a program can turn on.

use std::fmt;

use crate::error::{Error, ErrorKind, Result};
use crate::screen::{CELL_PIXELS, Modes, MouseEncoding, MouseTracking};

const MOTION_BIT: u32 = 32;
const MODIFIER_BITS: u32 = 4 | 8 | 16;
/// The first three are the names that are printed.
const MODIFIERS: [(&str, u32); 5] = [("Ctrl", 16), ("Alt", 8), ("Shift", 4), ("Control", 16), ("Meta", 8)];
/// The older encodings add this to each number, to make it printable.
const OFFSET: u32 = 32;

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

/// The modifier keys that are down, as their bits in a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeldKeys(u32);

impl HeldKeys {
    /// Splits a word such as `Ctrl+Shift+left`.
    pub fn before(word: &str) -> (Self, &str) {
        let (mut bits, mut rest) = (0, word);
        while let Some((name, after)) = rest.split_once('+')
            && let Some((_, bit)) = MODIFIERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
        {
            (bits, rest) = (bits | bit, after);
        }
        (Self(bits), rest)
    }
}

/// `Ctrl+Shift+`, or nothing.
impl fmt::Display for HeldKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut held = MODIFIERS[..3].iter().filter(|(_, bit)| self.0 & bit != 0);
        held.try_for_each(|(name, _)| write!(f, "{name}+"))
    }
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
        let failed = |message: &str| Err(Error::new(ErrorKind::StepFailed, message));
        let (needed, code) = match self.action {
            MouseAction::Press => (MouseTracking::Press, self.button as u32),
            MouseAction::Release => (MouseTracking::Click, Button::None as u32),
            MouseAction::Move => (MouseTracking::Drag, self.button as u32 | MOTION_BIT),
        };
        if modes.mouse == MouseTracking::Off {
            return failed("the program has not turned mouse reports on");
        }
        if modes.mouse < needed {
            return Ok(None);
        }
        // The X10 protocol reports no modifiers.
        let held = if modes.mouse == MouseTracking::Press { 0 } else { self.held.0 };
        let code = code | held;
        let (width, height) =
            if modes.mouse_encoding == MouseEncoding::Pixels { CELL_PIXELS } else { (1, 1) };
        let middle = |cell: u16, size: u16| u32::from(cell) * u32::from(size) + u32::from(size.div_ceil(2));
        let (x, y) = (middle(self.col, width), middle(self.row, height));
        let numbers = [code, x, y].map(|number| number + OFFSET);
        Ok(Some(match (modes.mouse_encoding, self.action) {
            (MouseEncoding::Sgr | MouseEncoding::Pixels, MouseAction::Release) => {
                format!("\x1b[<{};{x};{y}m", self.button as u32 | held).into()
            }
            (MouseEncoding::Sgr | MouseEncoding::Pixels, _) => format!("\x1b[<{code};{x};{y}M").into(),
            (MouseEncoding::Urxvt, _) => format!("\x1b[{};{x};{y}M", numbers[0]).into(),
            (MouseEncoding::Utf8, _) => "\x1b[M"
                .chars()
                .chain(numbers.into_iter().filter_map(char::from_u32))
                .collect::<String>()
                .into(),
            (MouseEncoding::Legacy, _) if numbers.iter().any(|number| *number > 255) => {
                return failed("the program's mouse encoding cannot reach past row or column 222");
            }
            (MouseEncoding::Legacy, _) => [*b"\x1b[M", numbers.map(|number| number as u8)].concat(),
        }))
    }

    /// From a report's three numbers, without [`OFFSET`].
    pub(super) fn from_report([code, x, y]: [u32; 3], is_release: bool) -> Self {
        let button = match code & !(MOTION_BIT | MODIFIER_BITS) {
            0 => Button::Left,
            1 => Button::Middle,
            2 => Button::Right,
            64 => Button::WheelUp,
            65 => Button::WheelDown,
            _ => Button::None,
        };
        let action = match button {
            _ if code & MOTION_BIT != 0 => MouseAction::Move,
            Button::None => MouseAction::Release,
            _ if is_release => MouseAction::Release,
            _ => MouseAction::Press,
        };
        Self {
            action,
            button,
            held: HeldKeys(code & MODIFIER_BITS),
            col: x.saturating_sub(1) as u16,
            row: y.saturating_sub(1) as u16,
        }
    }

    pub(super) fn from_legacy_report(bytes: [u8; 3]) -> Self {
        Self::from_report(bytes.map(|byte| u32::from(byte).saturating_sub(OFFSET)), false)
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
