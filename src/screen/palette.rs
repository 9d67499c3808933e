//! The colours that a theme or a program puts in place of the built-in ones.

use std::collections::BTreeMap;

use super::style::{BACKGROUND, Color, FOREGROUND};

/// The 256 indexed colours have their own numbers as slots, and the default colours follow them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Palette(BTreeMap<usize, [u8; 3]>);

impl Palette {
    pub const FOREGROUND_SLOT: usize = 256;
    pub const BACKGROUND_SLOT: usize = 257;
    const CURSOR_SLOT: usize = 258;

    pub fn set(&mut self, slot: usize, rgb: [u8; 3]) {
        self.0.insert(slot, rgb);
    }

    pub fn reset(&mut self, slot: usize) {
        self.0.remove(&slot);
    }

    /// These colours, and the theme's where there is none.
    pub fn over(&self, theme: &Self) -> Self {
        Self(theme.0.iter().chain(&self.0).map(|(slot, rgb)| (*slot, *rgb)).collect())
    }

    pub fn foreground(&self) -> [u8; 3] {
        self.slot(Self::FOREGROUND_SLOT).unwrap_or(FOREGROUND)
    }

    pub fn background(&self) -> [u8; 3] {
        self.slot(Self::BACKGROUND_SLOT).unwrap_or(BACKGROUND)
    }

    pub fn cursor(&self) -> [u8; 3] {
        self.slot(Self::CURSOR_SLOT).unwrap_or_else(|| self.foreground())
    }

    /// `None` for the default colour, which depends on whether it is in front or behind.
    pub fn rgb(&self, color: Color) -> Option<[u8; 3]> {
        match color {
            Color::Indexed(index) => self.slot(index.into()).or_else(|| color.rgb()),
            _ => color.rgb(),
        }
    }

    fn slot(&self, slot: usize) -> Option<[u8; 3]> {
        self.0.get(&slot).copied()
    }
}
