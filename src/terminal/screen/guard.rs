//! Stands between the parser and alacritty's terminal. It mends what alacritty does differently from xterm, adds
//! what it lacks, and keeps its memory bounded. `margins`, `handler` and `controls` each add a layer of methods.

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line, Point};
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi::Handler;

use super::tracked::{Area, Tracked};
use super::{History, grid};

/// Lines that alacritty may hold before they are handed over: a resize can push many at once.
pub const HISTORY_CAPACITY: usize = 10_000;

/// Scrolled-off lines are handed over in batches of this many.
const HISTORY_BATCH: usize = 64;

pub struct Guard<'a, 'history> {
    pub term: &'a mut Term<VoidListener>,
    pub tracked: &'a mut Tracked,
    pub history: Option<&'a mut (dyn History + 'history)>,
}

impl Guard<'_, '_> {
    pub fn hand_over_history(&mut self) {
        let lines = self.term.history_size();
        if lines == 0 {
            return;
        }
        if let Some(history) = &mut self.history {
            for line in -(lines as i32)..0 {
                history.push(grid::row(&self.term.grid()[Line(line)][..]));
            }
        }
        self.term.grid_mut().clear_history();
    }

    /// Hands the rows over itself: alacritty's first line of history makes it set up a thousand.
    pub fn scroll_up_whole_rows(&mut self, count: usize) {
        if self.tracked.margins.top > 0 || self.term.mode().contains(TermMode::ALT_SCREEN) {
            return self.term.scroll_up(count);
        }
        self.hand_over_history();
        if let Some(history) = &mut self.history {
            for line in 0..count.min(self.tracked.margins.bottom + 1) {
                history.push(grid::row(&self.term.grid()[Line(line as i32)][..]));
            }
        }
        self.term.grid_mut().update_history(0);
        self.term.scroll_up(count);
        self.term.grid_mut().update_history(HISTORY_CAPACITY);
    }

    #[inline]
    pub fn may_have_scrolled(&mut self) {
        if self.term.history_size() >= HISTORY_BATCH {
            self.hand_over_history();
        }
    }

    pub fn whole_screen(&self) -> Area {
        Area::all_of(self.tracked.size)
    }

    /// The cursor's row and column.
    #[inline]
    pub fn position(&self) -> (usize, usize) {
        let point = self.term.grid().cursor.point;
        (point.line.0 as usize, point.column.0)
    }

    /// Moves the cursor to a cell that exists.
    #[inline]
    pub fn place(&mut self, row: usize, col: usize) {
        let cursor = &mut self.term.grid_mut().cursor;
        cursor.point = Point::new(Line(row as i32), Column(col));
        cursor.input_needs_wrap = false;
    }

    /// The attributes of the next character.
    pub fn pen(&mut self) -> &mut Flags {
        &mut self.term.grid_mut().cursor.template.flags
    }

    /// What erasing leaves.
    pub fn blank(&self) -> Cell {
        self.term.grid().cursor.template.bg.into()
    }

    pub fn cell(&mut self, row: usize, col: usize) -> &mut Cell {
        &mut self.term.grid_mut()[Line(row as i32)][Column(col)]
    }

    /// Moves what is in `area` down and to the right. What leaves it is lost, and blanks come in.
    pub fn shift(&mut self, area: Area, down: isize, right: isize) {
        let blank = self.blank();
        let (height, width) = (area.bottom + 1 - area.top, area.right + 1 - area.left);
        // Each cell is read before it is overwritten.
        let nth = |n: usize, from: usize, to: usize, by: isize| if by > 0 { to - n } else { from + n };
        for row in (0..height).map(|n| nth(n, area.top, area.bottom, down)) {
            let from_row = row.checked_add_signed(-down).filter(|row| area.has_row(*row));
            for col in (0..width).map(|n| nth(n, area.left, area.right, right)) {
                let from_col = col.checked_add_signed(-right).filter(|col| area.has_col(*col));
                let mut moved = match from_row.zip(from_col) {
                    Some((row, col)) => self.cell(row, col).clone(),
                    None => blank.clone(),
                };
                moved.flags.remove(Flags::WRAPLINE);
                *self.cell(row, col) = moved;
            }
        }
    }
}
