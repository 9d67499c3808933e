//! Keys by name, and the bytes that a terminal sends for them.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::screen::Modes;
use crate::values::text::closest;

pub(super) const SHIFT: u8 = 1;
pub(super) const ALT: u8 = 2;
pub(super) const CTRL: u8 = 4;

const KITTY_DISAMBIGUATE: u8 = 1;
const KITTY_ALL_KEYS: u8 = 8;
const KITTY_TEXT: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    pub(super) modifiers: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyCode {
    /// Also Enter, Tab, Escape and Backspace, as their control characters.
    Char(char),
    /// Sent as `CSI letter`: the arrows, Home, End and F1 to F4.
    Letter(char),
    /// Sent as `CSI number ~`.
    Tilde(u8),
}

use KeyCode::{Char, Letter, Tilde};

/// The first name of a key is the one that is printed.
#[rustfmt::skip]
const NAMES: [(&str, KeyCode); 33] = [
    ("Enter", Char('\r')), ("Return", Char('\r')), ("Escape", Char('\x1b')), ("Esc", Char('\x1b')),
    ("Tab", Char('\t')), ("Backspace", Char('\x7f')), ("Space", Char(' ')),
    ("Up", Letter('A')), ("Down", Letter('B')), ("Right", Letter('C')), ("Left", Letter('D')),
    ("Home", Letter('H')), ("End", Letter('F')), ("Insert", Tilde(2)), ("Delete", Tilde(3)), ("Del", Tilde(3)),
    ("PageUp", Tilde(5)), ("PgUp", Tilde(5)), ("PageDown", Tilde(6)), ("PgDn", Tilde(6)), ("Ins", Tilde(2)),
    ("F1", Letter('P')), ("F2", Letter('Q')), ("F3", Letter('R')), ("F4", Letter('S')),
    ("F5", Tilde(15)), ("F6", Tilde(17)), ("F7", Tilde(18)), ("F8", Tilde(19)),
    ("F9", Tilde(20)), ("F10", Tilde(21)), ("F11", Tilde(23)), ("F12", Tilde(24)),
];
const MODIFIERS: [(&str, u8); 5] =
    [("Ctrl", CTRL), ("Alt", ALT), ("Shift", SHIFT), ("Control", CTRL), ("Meta", ALT)];

impl Key {
    pub const ENTER: Self = Self::plain(Char('\r'));
    pub const BACKSPACE: Self = Self::plain(Char('\x7f'));

    pub const fn plain(code: KeyCode) -> Self {
        Self { code, modifiers: 0 }
    }

    pub const fn ctrl(character: char) -> Self {
        Self { code: Char(character), modifiers: CTRL }
    }

    /// The key that types `character`.
    pub fn typing(character: char) -> Self {
        Self::plain(Char(if character == '\n' { '\r' } else { character }))
    }

    /// The character that this key types, if it types one.
    pub fn text(self) -> Option<char> {
        match self.code {
            Char(character) if self.modifiers == 0 && !character.is_control() => Some(character),
            _ => None,
        }
    }

    /// What a terminal in these modes sends.
    pub fn encode(self, modes: Modes) -> String {
        let kitty = modes.kitty_keyboard & (KITTY_DISAMBIGUATE | KITTY_ALL_KEYS) != 0;
        let parameter = self.modifiers + 1;
        match (self.code, self.modifiers) {
            // `CSI R` is the cursor position's reply, so the kitty protocol moved F3.
            (Letter('R'), _) if kitty => Self { code: Tilde(13), ..self }.encode(modes),
            (Letter(letter), 0) if !kitty && (modes.application_cursor || letter >= 'P') => {
                format!("\x1bO{letter}")
            }
            (Letter(letter), 0) => format!("\x1b[{letter}"),
            (Letter(letter), _) => format!("\x1b[1;{parameter}{letter}"),
            (Tilde(number), 0) => format!("\x1b[{number}~"),
            (Tilde(number), _) => format!("\x1b[{number};{parameter}~"),
            (Char(character), 0) if character != '\x1b' && modes.kitty_keyboard & KITTY_ALL_KEYS == 0 => {
                character.into()
            }
            (Char(character), _) if kitty => self.encode_kitty(character, modes.kitty_keyboard),
            (Char('\t'), SHIFT) => "\x1b[Z".into(),
            (Char(character), 1..) if modes.modify_other_keys == 2 => {
                format!("\x1b[27;{parameter};{}~", u32::from(character))
            }
            (Char(character), _) => self.encode_legacy(character),
        }
    }

    fn encode_kitty(self, character: char, flags: u8) -> String {
        let shift = if character.is_ascii_uppercase() { SHIFT } else { 0 };
        let (code, parameter) = (u32::from(character.to_ascii_lowercase()), (self.modifiers | shift) + 1);
        match self.text() {
            Some(text) if flags & KITTY_TEXT != 0 => format!("\x1b[{code};{parameter};{}u", u32::from(text)),
            _ if parameter == 1 => format!("\x1b[{code}u"),
            _ => format!("\x1b[{code};{parameter}u"),
        }
    }

    fn encode_legacy(self, character: char) -> String {
        let sent = match character.to_ascii_uppercase() {
            _ if self.modifiers & CTRL == 0 => character,
            upper @ '@'..='_' => char::from(upper as u8 & 0x1f),
            ' ' | '2' => '\0',
            '/' | '-' => '\x1f',
            '?' => '\x7f',
            '\x7f' => '\x08',
            _ => character,
        };
        if self.modifiers & ALT == 0 { sent.into() } else { format!("\x1b{sent}") }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut rest, mut modifiers) = (text, 0);
        while let Some((word, after)) = rest.split_once('+').filter(|(_, after)| !after.is_empty()) {
            let Some((_, bit)) = MODIFIERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) else {
                break;
            };
            (rest, modifiers) = (after, modifiers | bit);
        }
        let named = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(rest));
        let code = match (named, rest.parse::<char>()) {
            (Some((_, code)), _) => *code,
            // `Ctrl+C` means Ctrl and the C key, with no Shift.
            (_, Ok(character)) if modifiers & CTRL != 0 => Char(character.to_ascii_lowercase()),
            (_, Ok(letter)) if modifiers & SHIFT != 0 && letter.is_ascii_alphabetic() => {
                modifiers &= !SHIFT;
                Char(letter.to_ascii_uppercase())
            }
            (_, Ok(character)) => Char(character),
            _ => return Err(unknown_key(text, rest)),
        };
        Ok(Self { code, modifiers })
    }
}

fn unknown_key(text: &str, name: &str) -> Error {
    let chord = name.split_once(['+', '-']).and_then(|(modifier, key)| {
        let names = MODIFIERS.map(|(name, _)| name);
        let by_initial = names.into_iter().find(|name| name[..1].eq_ignore_ascii_case(modifier));
        Some(format!("{}+{key}", by_initial.or_else(|| closest(modifier, names))?))
    });
    let hint = match chord.as_deref().or_else(|| closest(name, NAMES.map(|(name, _)| name))) {
        Some(suggestion) => format!("did you mean `{suggestion}`?"),
        None => {
            "a key is one character or a name such as Enter, Up, F5 or Ctrl+C; `type` types text".to_owned()
        }
    };
    Error::invalid(format!("there is no key `{text}`")).with_hint(hint)
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, _) in MODIFIERS[..3].iter().filter(|(_, bit)| self.modifiers & bit != 0) {
            write!(f, "{name}+")?;
        }
        match (NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (_, Char(character)) if character.is_control() => write!(f, "{}", character.escape_default()),
            (_, Char(character)) if self.modifiers & CTRL != 0 => {
                write!(f, "{}", character.to_ascii_uppercase())
            }
            (_, Char(character)) => write!(f, "{character}"),
            (_, Letter(letter)) => write!(f, "CSI-{letter}"),
            (_, Tilde(number)) => write!(f, "CSI-{number}~"),
        }
    }
}
