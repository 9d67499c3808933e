//! Compares two transcripts in which rows came or went. All that such rows push down, or off the top of the
//! screen, is no further change.

use super::alignment::{Pair, align_from_bottom, with_old_rows};
use super::cursor::same_col;
use super::difference::{RowChange, Signature};
use super::line::wordings;
use super::rows::changes_of_pair;
use super::transcript::Transcript;

/// An empty row that came or went. Unlike a row with text, it can only be known again by its place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Gap {
    is_new: bool,
    text_above: String,
    /// How many more there are below the same text.
    nth: usize,
}

pub struct ShiftedRow {
    /// Its rows count as on the screen, or as among the lines that scrolled off.
    pub change: RowChange,
    pub is_on_screen: bool,
    pub gap: Option<Gap>,
}

pub struct Shift {
    pub rows: Vec<ShiftedRow>,
    /// How the cursor differs, apart from moving with its row.
    pub cursor: Option<Signature>,
}

impl Shift {
    /// `has_history` is false where the lines above the screens are unknown.
    pub fn between(old: &Transcript, new: &Transcript, has_history: bool) -> Self {
        let [old_text, new_text] = [old, new].map(|side| wordings(side.used_lines()));
        let pairs = align_from_bottom(&old_text, &new_text);
        let is_unpaired = |(a, b): &&Pair| a.is_none() || b.is_none();
        let off_the_top = if has_history { 0 } else { pairs.iter().take_while(is_unpaired).count() };
        let mut rows: Vec<ShiftedRow> = Vec::new();
        for ((a, b), old_row) in with_old_rows(&pairs).into_iter().skip(off_the_top) {
            if a < Some(old.fresh_from) && b < Some(new.fresh_from) {
                continue;
            }
            let gap = match (a, b) {
                (Some(row), None) => gap_at(&old_text, row, false, &rows),
                (None, Some(row)) => gap_at(&new_text, row, true, &rows),
                _ => None,
            };
            let is_on_screen = a >= Some(old.screen_from) || b >= Some(new.screen_from);
            let [old_top, new_top] =
                [old, new].map(|side| if is_on_screen { side.screen_from } else { side.fresh_from });
            for mut change in changes_of_pair((a, b), old_row, &old.lines, &new.lines) {
                change.recorded_row = old_row.saturating_sub(old_top);
                for (side, top) in [(&mut change.expected, old_top), (&mut change.actual, new_top)] {
                    if let Some(side) = side {
                        side.index = side.index.saturating_sub(top);
                    }
                }
                rows.push(ShiftedRow { change, is_on_screen, gap: gap.clone() });
            }
        }
        Self { rows, cursor: cursor_change(old, new, &pairs) }
    }
}

fn gap_at(text: &[String], row: usize, is_new: bool, earlier: &[ShiftedRow]) -> Option<Gap> {
    if !text[row].is_empty() {
        return None;
    }
    let text_above = text[..row].iter().rfind(|text| !text.is_empty()).cloned().unwrap_or_default();
    let last = earlier.last().and_then(|row| row.gap.as_ref());
    let nth =
        last.filter(|gap| gap.is_new == is_new && gap.text_above == text_above).map_or(0, |gap| gap.nth + 1);
    Some(Gap { is_new, text_above, nth })
}

fn cursor_change(old: &Transcript, new: &Transcript, pairs: &[Pair]) -> Option<Signature> {
    let (was, is) = (old.cursor, new.cursor);
    if !was.visible || !is.visible {
        let change = Signature::Cursor { rows: 0, cols: 0, visible: is.visible };
        return (was.visible != is.visible).then_some(change);
    }
    let same_row = pairs.iter().find(|(a, _)| *a == Some(was.row)).and_then(|(_, b)| *b);
    let row = same_row.unwrap_or(was.row - old.screen_from + new.screen_from);
    let is_same = same_row == Some(is.row) && same_col((was, &old.lines), (is, &new.lines));
    (!is_same).then_some(Signature::Cursor {
        rows: is.row as isize - row as isize,
        cols: is.col as isize - was.col as isize,
        visible: true,
    })
}
