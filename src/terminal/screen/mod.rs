//! The emulated screen. Only this module knows the emulator crate.

mod answer;
mod controls;
mod drawing;
mod emulator;
mod grid;
mod guard;
mod handler;
mod history;
mod margins;
mod modes;
mod palette;
mod query;
mod redraw;
mod replies;
mod row;
pub mod sequence;
mod style;
#[cfg(test)]
mod tests;
mod tracked;

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

pub use drawing::DrawingCounts;
pub use emulator::Emulator;
pub use history::{History, Scrollback, line_limit};
pub use modes::{CELL_PIXELS, Modes, MouseEncoding, MouseTracking};
pub use palette::Palette;
pub use query::{Query, Question};
pub use replies::Replies;
pub use row::{Cell, Row, StyleRun};
pub use style::{Attribute, BACKGROUND, Color, Style};

use crate::base::Size;

/// What a terminal shows at one moment. `Display` prints its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    pub(crate) size: Size,
    pub(crate) rows: Vec<Row>,
    pub(crate) cursor: Cursor,
    pub(crate) modes: Modes,
    pub(crate) title: String,
    pub(crate) links: Vec<Link>,
    pub(crate) palette: Palette,
    /// How often the bell has rung so far.
    pub(crate) bells: usize,
    /// What the program last copied, with OSC 52.
    pub(crate) clipboard: Option<Arc<str>>,
}

/// Where the cursor is, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cursor {
    /// Its row.
    pub row: usize,
    /// Its column.
    pub col: usize,
    /// Whether the program shows it.
    pub visible: bool,
}

/// An OSC 8 hyperlink.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    pub row: usize,
    pub col: usize,
    pub width: usize,
    pub uri: String,
}

impl Screen {
    /// The screen's size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The text of each row, without blanks at its end.
    pub fn lines(&self) -> Vec<&str> {
        self.rows.iter().map(Row::trimmed).collect()
    }

    /// The rows as one text, without the empty ones at the bottom.
    pub fn text(&self) -> String {
        self.lines().join("\n").trim_end_matches('\n').to_owned()
    }

    /// The cursor.
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// The window title that the program set; empty if it set none.
    pub fn title(&self) -> &str {
        &self.title
    }

    pub(crate) fn has_cells_and_cursor_of(&self, other: &Self) -> bool {
        (self.size, self.cursor, &self.rows) == (other.size, other.cursor, &other.rows)
    }

    /// What `show --format json` prints.
    pub(crate) fn to_json(&self) -> Value {
        #[derive(Serialize)]
        struct StyledRun<'a> {
            row: usize,
            #[serde(flatten)]
            run: StyleRun<'a>,
        }
        let runs = self.rows.iter().enumerate().flat_map(|(row, cells)| {
            let styled = cells.runs().into_iter().filter(|run| run.style != Style::default());
            styled.map(move |run| StyledRun { row, run })
        });
        json!({
            "cols": self.size.cols(),
            "rows": self.size.rows(),
            "cursor": self.cursor,
            "lines": self.lines(),
            "styles": runs.collect::<Vec<_>>(),
            "links": self.links,
            "modes": self.modes,
            "title": self.title,
        })
    }

    /// The screen that `output` draws. A line feed also returns the carriage.
    #[cfg(test)]
    pub(crate) fn drawn(size: &str, output: &str) -> Self {
        let mut emulator = Emulator::new(size.parse().unwrap());
        emulator.feed(&output.replace('\n', "\r\n"), None);
        emulator.screen()
    }
}

impl std::fmt::Display for Screen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text())
    }
}
