//! Moving and scrolling within the four margins. alacritty has no left and right ones, and lets the cursor
//! cross the other two.

use alacritty_terminal::term::TermMode;
use alacritty_terminal::vte::ansi::{Handler, NamedMode};
use unicode_width::UnicodeWidthChar;

use super::guard::Guard;
use super::tracked::Area;

impl Guard<'_, '_> {
    /// Sets the margins, and leaves the cursor where it is.
    pub fn set_margins(&mut self, margins: Area) {
        let cursor = self.term.grid().cursor.clone();
        self.term.set_scrolling_region(margins.top + 1, Some(margins.bottom + 1));
        self.term.grid_mut().cursor = cursor;
        self.tracked.margins = margins;
    }

    /// The part of the screen that positions count in.
    pub fn addressed_area(&self) -> Area {
        if self.tracked.origin { self.tracked.margins } else { self.whole_screen() }
    }

    /// The cursor's row and column as the program counts them.
    pub fn address(&self) -> (usize, usize) {
        let ((row, col), area) = (self.position(), self.addressed_area());
        (row.saturating_sub(area.top), col.saturating_sub(area.left))
    }

    pub fn go_to(&mut self, row: usize, col: usize) {
        let area = self.addressed_area();
        self.place((area.top + row).min(area.bottom), (area.left + col).min(area.right));
    }

    /// How far the cursor can move. A margin that it is already beyond does not stop it.
    pub fn reach(&self) -> Area {
        let ((row, col), margins, screen) = (self.position(), self.tracked.margins, self.whole_screen());
        Area {
            top: if row < margins.top { 0 } else { margins.top },
            left: if col < margins.left { 0 } else { margins.left },
            bottom: if row > margins.bottom { screen.bottom } else { margins.bottom },
            right: if col > margins.right { screen.right } else { margins.right },
        }
    }

    pub fn move_by(&mut self, down: isize, right: isize) {
        let ((row, col), reach) = (self.position(), self.reach());
        self.place(
            row.saturating_add_signed(down).clamp(reach.top, reach.bottom),
            col.saturating_add_signed(right).clamp(reach.left, reach.right),
        );
    }

    /// Scrolls what is between the margins; up if `down` is negative.
    pub fn scroll(&mut self, down: isize) {
        if self.tracked.has_side_margins() {
            self.shift(self.tracked.margins, down, 0);
        } else if down > 0 {
            self.term.scroll_down(down.unsigned_abs());
        } else {
            self.scroll_up_whole_rows(down.unsigned_abs());
        }
    }

    /// One row down (1) or up (-1), scrolling at the margin.
    pub fn index(&mut self, down: isize) {
        let ((row, col), margins) = (self.position(), self.tracked.margins);
        if row == (if down > 0 { margins.bottom } else { margins.top }) && margins.has_col(col) {
            self.scroll(-down);
        }
        self.move_by(down, 0);
    }

    /// Inserts lines at the cursor, or deletes them if `count` is negative.
    pub fn insert_lines(&mut self, count: isize) {
        let ((row, col), margins) = (self.position(), self.tracked.margins);
        if !margins.has_row(row) || !margins.has_col(col) {
            return;
        }
        if self.tracked.has_side_margins() {
            self.shift(Area { top: row, ..margins }, count, 0);
        } else if count > 0 {
            self.term.insert_blank_lines(count.unsigned_abs());
        } else {
            // Lines deleted at the top did not scroll off.
            self.hand_over_history();
            self.term.delete_lines(count.unsigned_abs());
            self.term.grid_mut().clear_history();
        }
        self.place(row, margins.left);
    }

    /// Inserts blanks at the cursor, or deletes characters if `count` is negative.
    pub fn insert_cells(&mut self, count: isize) {
        let ((row, col), margins) = (self.position(), self.tracked.margins);
        if !margins.has_col(col) {
            return;
        }
        // alacritty erases left of the cursor when the count reaches past the edge.
        let cells = count.unsigned_abs().min(margins.right + 1 - col);
        if self.tracked.has_side_margins() {
            self.shift(Area { top: row, bottom: row, left: col, ..margins }, 0, count);
        } else if count > 0 {
            self.term.insert_blank(cells);
        } else {
            self.term.delete_chars(cells);
        }
        self.place(row, col);
    }

    /// Draws a character where the line ends at the right margin, and goes on at the left one.
    pub fn input_between_margins(&mut self, character: char) {
        let Some(width @ 1..) = character.width() else { return self.term.input(character) };
        if self.term.grid().cursor.input_needs_wrap || self.position().1 + width > self.reach().right + 1 {
            if self.term.mode().contains(TermMode::LINE_WRAP) {
                self.place(self.position().0, self.tracked.margins.left);
                self.index(1);
            } else if width > 1 {
                return;
            }
        }
        let ((row, col), right) = (self.position(), self.reach().right);
        let inserts = self.term.mode().contains(TermMode::INSERT);
        if inserts {
            self.insert_cells(width as isize);
            self.term.unset_mode(NamedMode::Insert.into());
        }
        self.place(row, col);
        self.term.input(character);
        if inserts {
            self.term.set_mode(NamedMode::Insert.into());
        }
        if col + width > right {
            self.place(row, right);
            self.term.grid_mut().cursor.input_needs_wrap = true;
        }
    }
}
