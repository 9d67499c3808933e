//! Reads alacritty's cells into our own rows.

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi;
use unicode_width::UnicodeWidthChar;

use super::{Attribute, Color, Link, Row, Style};

// alacritty has one unused bit, and a bit for each of five underlines that exclude each other. Writing two of those
// as pairs of the other three makes room for what it lacks.
pub const BLINK: Flags = Flags::from_bits_retain(1 << 15);
pub const OVERLINE: Flags = Flags::DOTTED_UNDERLINE;
/// Selective erasing spares the cell.
pub const PROTECTED: Flags = Flags::DASHED_UNDERLINE;
pub const DOTTED_UNDERLINE: Flags = Flags::UNDERLINE.union(Flags::UNDERCURL);
pub const DASHED_UNDERLINE: Flags = Flags::UNDERLINE.union(Flags::DOUBLE_UNDERLINE);
pub const UNDERLINES: Flags = DOTTED_UNDERLINE.union(DASHED_UNDERLINE);

const ATTRIBUTES: [(Flags, Attribute); 13] = [
    (Flags::BOLD, Attribute::Bold),
    (Flags::DIM, Attribute::Dim),
    (Flags::ITALIC, Attribute::Italic),
    (Flags::UNDERLINE, Attribute::Underline),
    (Flags::DOUBLE_UNDERLINE, Attribute::DoubleUnderline),
    (Flags::UNDERCURL, Attribute::CurlyUnderline),
    (DOTTED_UNDERLINE, Attribute::DottedUnderline),
    (DASHED_UNDERLINE, Attribute::DashedUnderline),
    (OVERLINE, Attribute::Overline),
    (BLINK, Attribute::Blink),
    (Flags::INVERSE, Attribute::Inverse),
    (Flags::HIDDEN, Attribute::Hidden),
    (Flags::STRIKEOUT, Attribute::Strikethrough),
];

pub fn row(cells: &[Cell]) -> Row {
    let used = cells.iter().rposition(|cell| !shows_nothing(cell)).map_or(0, |last| last + 1);
    styled_row(cells, used, style)
}

/// The row as it looks while the whole screen is in reverse video.
pub fn reversed_row(cells: &[Cell]) -> Row {
    let seen = |cell: &Cell| if cell.c == ' ' { style(cell).on_blank() } else { style(cell) };
    styled_row(cells, cells.len(), |cell| seen(cell).in_reverse_video())
}

fn styled_row(cells: &[Cell], used: usize, style: impl Fn(&Cell) -> Style) -> Row {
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
        col += row.push_in_same_style(ascii_like(cell, cells.get(col..used).unwrap_or_default()));
    }
    row
}

/// The characters at the start of `rest` that are sure to show in the style of `first`, as most do.
#[inline]
fn ascii_like<'a>(first: &'a Cell, rest: &'a [Cell]) -> impl Iterator<Item = char> + 'a {
    let look = |cell: &Cell| (cell.fg, cell.bg, cell.flags);
    let is_simple = |cell: &Cell| matches!(cell.c, ' '..='~') && cell.extra.is_none();
    // A blank loses the part of its style that cannot be seen.
    let has_no_style = look(first) == look(&Cell::default());
    let is_like = move |next: &&Cell| {
        is_simple(next) && look(next) == look(first) && (has_no_style || (next.c == ' ') == (first.c == ' '))
    };
    rest[..if is_simple(first) { rest.len() } else { 0 }].iter().take_while(is_like).map(|cell| cell.c)
}

pub fn add_links(row: usize, cells: &[Cell], links: &mut Vec<Link>) {
    for (col, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.extra.is_some()) {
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
    let visible_on_blank = Flags::INVERSE.union(UNDERLINES).union(OVERLINE).union(Flags::STRIKEOUT);
    matches!(cell.c, ' ' | '\t')
        && matches!(cell.bg, ansi::Color::Named(ansi::NamedColor::Background))
        && !cell.flags.intersects(visible_on_blank)
        && cell.zerowidth().is_none_or(<[char]>::is_empty)
}

pub fn style(cell: &Cell) -> Style {
    let mut style = Style { fg: color(cell.fg), bg: color(cell.bg), ..Style::default() };
    if !cell.flags.is_empty() {
        for (flag, attribute) in ATTRIBUTES {
            let field = if UNDERLINES.contains(flag) { UNDERLINES } else { flag };
            style.attributes.set(attribute, cell.flags.intersection(field) == flag);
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
