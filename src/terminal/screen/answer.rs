//! What tuirec's own terminal answers. It claims only what it does.

use alacritty_terminal::term::TermMode;

use super::grid;
use super::guard::Guard;
use super::modes::CELL_PIXELS;
use super::palette::Palette;
use super::query::Query;

/// The private modes that work here, beside those in `Modes`.
const SWITCHES: [u16; 5] = [5, 6, 7, 25, 69];

pub fn answer(query: &Query, terminal: &Guard) -> Option<String> {
    let tracked = &*terminal.tracked;
    let (row, col) = terminal.address();
    let (row, col) = (row + 1, col + 1);
    let (rows, cols) = (tracked.size.rows(), tracked.size.cols());
    Some(match query {
        Query::CursorPosition => format!("\x1b[{row};{col}R"),
        Query::ExtendedCursorPosition => format!("\x1b[?{row};{col};1R"),
        Query::Status => "\x1b[0n".into(),
        Query::ColorScheme => "\x1b[?997;1n".into(),
        // A VT220 with selective erase and colour.
        Query::DeviceAttributes(1) => "\x1b[?62;6;22c".into(),
        // From the second number, vim and others conclude that the SGR mouse and the queries here work.
        Query::DeviceAttributes(2) => "\x1b[>1;390;0c".into(),
        Query::DeviceAttributes(_) => "\x1bP!|00000000\x1b\\".into(),
        // With no version, so that a program which shows it looks the same in the next release.
        Query::Version => "\x1bP>|tuirec\x1b\\".into(),
        Query::Mode(mode) => {
            format!("\x1b[{mode};{}$y", is_on(mode, terminal).map_or(0, |on| if on { 1 } else { 2 }))
        }
        Query::KittyKeyboard => format!("\x1b[?{}u", tracked.modes.kitty_keyboard),
        Query::ModifyOtherKeys => format!("\x1b[>4;{}m", tracked.modes.modify_other_keys),
        Query::Dimensions(4) => format!("\x1b[4;{};{}t", rows * CELL_PIXELS.1, cols * CELL_PIXELS.0),
        Query::Dimensions(6) => format!("\x1b[6;{};{}t", CELL_PIXELS.1, CELL_PIXELS.0),
        Query::Dimensions(_) => format!("\x1b[8;{rows};{cols}t"),
        Query::Color(name) => {
            let rgb = tracked.palette.shown_in(Palette::slot_named(name)?)?;
            let [r, g, b] = rgb.map(|channel| u16::from(channel) * 0x101);
            format!("\x1b]{name};rgb:{r:04x}/{g:04x}/{b:04x}\x1b\\")
        }
        Query::Capability(name) => match capability(&hex::decode(name).ok()?) {
            Some(value) => format!("\x1bP1+r{}={}\x1b\\", name.to_uppercase(), hex::encode_upper(value)),
            None => format!("\x1bP0+r{}\x1b\\", name.to_uppercase()),
        },
        Query::Setting(name) => match setting(name, terminal) {
            Some(value) => format!("\x1bP1$r{value}{name}\x1b\\"),
            None => "\x1bP0$r\x1b\\".into(),
        },
        Query::KittyGraphics | Query::SixelGeometry(_) => return None,
    })
}

/// `None` for a mode that does nothing here.
fn is_on(mode: &str, terminal: &Guard) -> Option<bool> {
    let tracked = &*terminal.tracked;
    match (mode.starts_with('?'), mode.trim_start_matches('?').parse().ok()?) {
        (false, 4) => Some(terminal.term.mode().contains(TermMode::INSERT)),
        (false, 20) => Some(tracked.modes.newline),
        (false, _) => None,
        (true, 12) => Some(tracked.cursor_blinks),
        (true, number) if SWITCHES.contains(&number) => Some(tracked.is_on(number)),
        (true, number) => tracked.modes.is_on(number),
    }
}

fn capability(name: &[u8]) -> Option<&'static str> {
    match name {
        b"TN" | b"name" => Some("xterm-256color"),
        b"Co" | b"colors" => Some("256"),
        b"RGB" => Some("8"),
        _ => None,
    }
}

/// The parameters of the control that would set it as it is.
fn setting(name: &str, terminal: &Guard) -> Option<String> {
    let (tracked, pen) = (&*terminal.tracked, &terminal.term.grid().cursor.template);
    Some(match name {
        "m" => grid::style(pen).parameters(':'),
        " q" => (tracked.modes.cursor_shape as u8 - u8::from(tracked.cursor_blinks)).to_string(),
        "\"p" => "62;1".into(),
        "\"q" => u8::from(pen.flags.contains(grid::PROTECTED)).to_string(),
        "r" => format!("{};{}", tracked.margins.top + 1, tracked.margins.bottom + 1),
        "s" => format!("{};{}", tracked.margins.left + 1, tracked.margins.right + 1),
        "t" | "*|" => tracked.size.rows().to_string(),
        "$|" => tracked.size.cols().to_string(),
        _ => return None,
    })
}
