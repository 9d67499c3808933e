//! The colours that a style comes to.

use crate::screen::{Attribute, BACKGROUND, FOREGROUND, Style};

pub type Rgb = [u8; 3];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ink {
    pub text: Rgb,
    pub background: Rgb,
    pub underline: Rgb,
    pub bold: bool,
    pub italic: bool,
    pub hidden: bool,
}

impl Ink {
    pub fn of(style: Style) -> Self {
        let has = |attribute| style.attributes.has(attribute);
        let (mut text, mut background) =
            (style.fg.rgb().unwrap_or(FOREGROUND), style.bg.rgb().unwrap_or(BACKGROUND));
        if has(Attribute::Inverse) {
            std::mem::swap(&mut text, &mut background);
        }
        if has(Attribute::Dim) {
            text =
                std::array::from_fn(|n| ((3 * u16::from(text[n]) + 2 * u16::from(background[n])) / 5) as u8);
        }
        Self {
            text,
            background,
            underline: style.underline_color.rgb().unwrap_or(text),
            bold: has(Attribute::Bold),
            italic: has(Attribute::Italic),
            hidden: has(Attribute::Hidden),
        }
    }
}
