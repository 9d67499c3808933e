//! A screen and the lines that scrolled off it, as one text.
//!
//! A line that takes one more row pushes another off the top. Both sides then have the same text, cut at
//! different places.

use super::cursor::same_cursor;
use super::line::Line;
use super::masks::Masks;
use super::reflow;
use super::scrolled::ScreenView;
use crate::terminal::screen::{Cursor, Row};

/// Looking this far above the screen is cheap, and rules out most pairs of screens.
const NEAR_ROWS: usize = 100;

pub struct Transcript<'a> {
    pub lines: Vec<Line<'a>>,
    /// The lines before this one are context: an earlier checkpoint has compared them.
    pub fresh_from: usize,
    pub screen_from: usize,
    /// Its row counts in `lines`.
    pub cursor: Cursor,
}

impl<'a> Transcript<'a> {
    /// `None` after a flood, of which only the start is kept.
    pub fn of(view: ScreenView<'a>, masks: &Masks) -> Option<Self> {
        let (earlier, fresh) = view.rows_above()?;
        Some(Self::new(earlier.iter().chain(fresh).collect(), earlier.len(), view, masks))
    }

    /// The screen alone, with the nearest lines above it as context.
    pub fn near(view: ScreenView<'a>, masks: &Masks) -> Option<Self> {
        let (earlier, fresh) = view.rows_above()?;
        let mut above: Vec<_> = earlier.iter().chain(fresh).rev().take(NEAR_ROWS).collect();
        above.reverse();
        let fresh_from = above.len();
        Some(Self::new(above, fresh_from, view, masks))
    }

    fn new(above: Vec<&'a Row>, fresh_from: usize, view: ScreenView<'a>, masks: &Masks) -> Self {
        let screen_from = above.len();
        let cursor = Cursor { row: screen_from + view.screen.cursor.row, ..view.screen.cursor };
        Self { lines: masks.lines_of(above, &view.screen.rows), fresh_from, screen_from, cursor }
    }

    /// Without the empty rows below the text and the cursor.
    pub fn used_lines(&self) -> &[Line<'a>] {
        let last_text = self.lines.iter().rposition(|line| !line.row.text().is_empty());
        let last = last_text.max(self.cursor.visible.then_some(self.cursor.row));
        &self.lines[..last.map_or(0, |last| last + 1)]
    }

    /// Whether the two differ only in where lines with masked matches wrap, and in what that scrolled off.
    pub fn is_reflow_of(&self, other: &Self, masks: &Masks) -> bool {
        let (ours, theirs) = (reflow::paragraphs(&self.lines), reflow::paragraphs(&other.lines));
        let count = self.fresh_paragraphs(&ours).max(other.fresh_paragraphs(&theirs));
        let (Some(our_start), Some(their_start)) =
            (ours.len().checked_sub(count), theirs.len().checked_sub(count))
        else {
            return false;
        };
        let pairs = ours[our_start..].iter().zip(&theirs[their_start..]);
        let reflowed_rows: usize = pairs.map(|(ours, theirs)| ours.len().abs_diff(theirs.len())).sum();
        let [our_top, their_top] = [&ours[..our_start], &theirs[..their_start]]
            .map(|paragraphs| paragraphs.iter().map(|rows| rows.len()).sum::<usize>());
        // Any further scrolling is the program's own doing.
        let scrolled_apart = (self.screen_from + their_top).abs_diff(other.screen_from + our_top);
        let cursors = self.cursor_below(our_top).zip(other.cursor_below(their_top));
        scrolled_apart <= reflowed_rows
            && reflow::same_rows(&self.lines[our_top..], &other.lines[their_top..])
            && (masks.hides_cursor() || cursors.is_some_and(|(ours, theirs)| same_cursor(ours, theirs)))
    }

    /// How many of the last paragraphs have a row that no checkpoint has compared.
    fn fresh_paragraphs(&self, paragraphs: &[&[Line]]) -> usize {
        let mut end = 0;
        for (index, rows) in paragraphs.iter().enumerate() {
            end += rows.len();
            if end > self.fresh_from {
                return paragraphs.len() - index;
            }
        }
        0
    }

    fn cursor_below(&self, top: usize) -> Option<(Cursor, &[Line<'a>])> {
        Some((Cursor { row: self.cursor.row.checked_sub(top)?, ..self.cursor }, &self.lines[top..]))
    }
}
