//! Keys by name, on a US keyboard.

use std::fmt;
use std::str::FromStr;

use crate::base::error::{Error, Result};
use crate::base::text::closest;

pub(super) const SHIFT: u8 = 1;
pub(super) const ALT: u8 = 2;
pub(super) const CTRL: u8 = 4;

/// The keys that type another symbol with Shift, and those symbols.
const UNSHIFTED: &str = "`1234567890-=[]\\;',./";
const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?";

/// Each key has one form. Shift is a part of the character where it changes it: `Shift+1` is `!`. Only with Ctrl
/// does a letter stay small, since `Ctrl+C` is written without meaning Shift.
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
/// The first three are the names that are printed.
const MODIFIERS: [(&str, u8); 5] =
    [("Ctrl", CTRL), ("Alt", ALT), ("Shift", SHIFT), ("Control", CTRL), ("Meta", ALT)];

/// The modifier keys that are down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeldKeys(pub(super) u8);

impl HeldKeys {
    /// Splits a word such as `Ctrl+Shift+left`.
    pub fn before(word: &str) -> (Self, &str) {
        let (mut bits, mut rest) = (0, word);
        while let Some((name, after)) = rest.split_once('+').filter(|(_, after)| !after.is_empty())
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

impl Key {
    pub const ENTER: Self = Self::plain(Char('\r'));
    pub const ESCAPE: Self = Self::plain(Char('\x1b'));
    pub const BACKSPACE: Self = Self::plain(Char('\x7f'));

    pub const fn plain(code: KeyCode) -> Self {
        Self { code, modifiers: 0 }
    }

    pub const fn ctrl(character: char) -> Self {
        Self { code: Char(character), modifiers: CTRL }
    }

    /// The key of `character`, which may be the shifted one, with these modifiers held.
    pub(super) fn chord(character: char, modifiers: u8) -> Self {
        let base = unshifted(character);
        let shift = if base == character { modifiers & SHIFT } else { SHIFT };
        let keeps_shift = shifted(base) == base || (base.is_alphabetic() && modifiers & CTRL != 0);
        if shift == 0 || keeps_shift {
            Self { code: Char(base), modifiers: modifiers | shift }
        } else {
            Self { code: Char(shifted(base)), modifiers: modifiers & !SHIFT }
        }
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
}

/// What the key of `character` types with Shift.
pub(super) fn shifted(character: char) -> char {
    let symbol = UNSHIFTED.find(character).map(|index| char::from(SHIFTED.as_bytes()[index]));
    symbol.or_else(|| other_case(character)).filter(|_| !character.is_uppercase()).unwrap_or(character)
}

/// What the key of `character` types without Shift.
pub(super) fn unshifted(character: char) -> char {
    let symbol = SHIFTED.find(character).map(|index| char::from(UNSHIFTED.as_bytes()[index]));
    symbol.or_else(|| other_case(character)).filter(|_| !character.is_lowercase()).unwrap_or(character)
}

/// `None` unless the two are a pair, as `ß` and `SS` are not.
fn other_case(letter: char) -> Option<char> {
    let flip = |letter: char| {
        let (small, capital) = (letter.to_lowercase().next(), letter.to_uppercase().next());
        if letter.is_uppercase() { small } else { capital }
    };
    flip(letter).filter(|other| flip(*other) == Some(letter))
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (HeldKeys(modifiers), rest) = HeldKeys::before(text);
        let named = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(rest));
        match (named, rest.parse::<char>()) {
            (Some((_, code)), _) => Ok(Self { code: *code, modifiers }),
            // `Ctrl+C` means Ctrl and the C key, with no Shift.
            (_, Ok(letter)) if modifiers & CTRL != 0 && letter.is_alphabetic() => {
                Ok(Self::chord(unshifted(letter), modifiers))
            }
            (_, Ok(character)) => Ok(Self::chord(character, modifiers)),
            _ => Err(unknown_key(text, rest)),
        }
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
        write!(f, "{}", HeldKeys(self.modifiers))?;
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
