//! Reads alacritty's cells into our own rows.

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi;
use unicode_width::UnicodeWidthChar;

use super::{Attribute, Color, Link, Row, Style};

/// alacritty has no flag for blinking, and leaves this bit unused.
pub const BLINK: Flags = Flags::from_bits_retain(1 << 15);

const ATTRIBUTES: [(Flags, Attribute); 12] = [
    (Flags::BOLD, Attribute::Bold),
    (Flags::DIM, Attribute::Dim),
    (Flags::ITALIC, Attribute::Italic),
    (Flags::UNDERLINE, Attribute::Underline),
    (Flags::DOUBLE_UNDERLINE, Attribute::DoubleUnderline),
    (Flags::UNDERCURL, Attribute::CurlyUnderline),
    (Flags::DOTTED_UNDERLINE, Attribute::DottedUnderline),
    (Flags::DASHED_UNDERLINE, Attribute::DashedUnderline),
    (BLINK, Attribute::Blink),
    (Flags::INVERSE, Attribute::Inverse),
    (Flags::HIDDEN, Attribute::Hidden),
    (Flags::STRIKEOUT, Attribute::Strikethrough),
];

pub fn row(cells: &[Cell]) -> Row {
    let used = cells.iter().rposition(|cell| !shows_nothing(cell)).map_or(0, |last| last + 1);
    let mut row = Row::with_capacity(used);
    row.wrapped = cells.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE));
    let mut col = 0;
    while let Some(cell) = cells[..used].get(col) {
        let is_wide = !cell.c.is_ascii() && cell.c.width() > Some(1);
        let has_second_half = is_wide && cells.get(col + 1).is_some_and(is_spacer);
        // Erasing or shifting can leave half of a wide character, which shows as a blank.
        let character = if cell.c.is_control() || is_wide != has_second_half { ' ' } else { cell.c };
        row.push(character, cell.zerowidth().unwrap_or_default(), style(cell));
        col += if has_second_half { 2 } else { 1 };
    }
    row
}

pub fn add_links(row: usize, cells: &[Cell], links: &mut Vec<Link>) {
    for (col, cell) in cells.iter().enumerate() {
        let Some(link) = cell.hyperlink() else { continue };
        match links.last_mut() {
            Some(last) if (last.row, last.col + last.width) == (row, col) && last.uri == link.uri() => {
                last.width += 1;
            }
            _ => links.push(Link { row, col, width: 1, uri: link.uri().to_owned() }),
        }
    }
}

fn is_spacer(cell: &Cell) -> bool {
    cell.flags.contains(Flags::WIDE_CHAR_SPACER)
}

fn shows_nothing(cell: &Cell) -> bool {
    let visible_on_blank = Flags::INVERSE.union(Flags::ALL_UNDERLINES).union(Flags::STRIKEOUT);
    matches!(cell.c, ' ' | '\t')
        && matches!(cell.bg, ansi::Color::Named(ansi::NamedColor::Background))
        && !cell.flags.intersects(visible_on_blank)
        && cell.zerowidth().is_none_or(<[char]>::is_empty)
}

fn style(cell: &Cell) -> Style {
    let mut style = Style { fg: color(cell.fg), bg: color(cell.bg), ..Style::default() };
    if !cell.flags.is_empty() {
        for (flag, attribute) in ATTRIBUTES {
            style.attributes.set(attribute, cell.flags.contains(flag));
        }
        if style.attributes.is_underlined() {
            style.underline_color = cell.underline_color().map_or(Color::Default, color);
        }
    }
    style
}

fn color(color: ansi::Color) -> Color {
    match color {
        ansi::Color::Named(named) => u8::try_from(named as usize).map_or(Color::Default, Color::Indexed),
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Spec(rgb) => Color::Rgb([rgb.r, rgb.g, rgb.b]),
    }
}
