//! A masked match of another length moves the places where its line wraps, and with them all below.

use super::line::{Glyph, Line, Spacing, all_alike, join};
use crate::terminal::screen::Cursor;

/// Whether the rows look the same, as they are or unwrapped.
pub fn all_same(expected: &[Line], actual: &[Line]) -> bool {
    same_as_they_are(expected, actual) || same_rows(expected, actual)
}

fn same_as_they_are(old: &[Line], new: &[Line]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.looks_like(b))
}

/// The rows of each line, without the empty ones at the bottom.
pub fn paragraphs<'s, 'a>(lines: &'s [Line<'a>]) -> Vec<&'s [Line<'a>]> {
    let used = lines.iter().rposition(|line| !line.row.text().is_empty()).map_or(0, |last| last + 1);
    lines[..used].chunk_by(|line, _| line.row.wrapped).collect()
}

fn can_reflow(paragraph: &[Line]) -> bool {
    paragraph.len() > 1 && paragraph.iter().any(|line| line.matches().next().is_some())
}

fn has_reflow(lines: &[Line]) -> bool {
    lines.chunk_by(|line, _| line.row.wrapped).any(can_reflow)
}

/// Where a line wraps at a gap cannot be told from the rows, so gaps do not count here.
fn unwrapped<'a>(paragraph: &[Line<'a>]) -> Vec<Glyph<'a>> {
    join(paragraph.iter().flat_map(|line| line.glyphs(Spacing::Exact)).filter(|glyph| !glyph.is_blank()))
}

/// Whether the rows are the same once such lines are unwrapped.
pub fn same_rows(old: &[Line], new: &[Line]) -> bool {
    let is_same = |(old, new): (&&[Line], &&[Line])| match can_reflow(old) || can_reflow(new) {
        true => all_alike(&unwrapped(old), &unwrapped(new)),
        false => same_as_they_are(old, new),
    };
    (has_reflow(old) || has_reflow(new)) && {
        let (old, new) = (paragraphs(old), paragraphs(new));
        old.len() == new.len() && old.iter().zip(&new).all(is_same)
    }
}

/// Whether the cursors are at one place of the unwrapped text.
pub fn same_place((was, old): (Cursor, &[Line]), (is, new): (Cursor, &[Line]), same_col: bool) -> bool {
    if !has_reflow(old) && !has_reflow(new) {
        return false;
    }
    let [(old_index, old_wraps, old_before, old_at_end), (new_index, new_wraps, new_before, new_at_end)] =
        [(was, old), (is, new)].map(|(cursor, lines)| {
            let above = &lines[..cursor.row];
            let start = above.iter().rposition(|line| !line.row.wrapped).map_or(0, |last| last + 1);
            let mut own = unwrapped(&lines[cursor.row..=cursor.row]);
            // After text that just fills its row, the cursor stays on the last cell.
            let is_at_end =
                !lines[cursor.row].row.wrapped && own.iter().all(|glyph| glyph.cols.start <= cursor.col);
            own.retain(|glyph| glyph.cols.start < cursor.col);
            let before = join(unwrapped(&above[start..]).into_iter().chain(own)).len();
            let wraps = start < cursor.row || lines[cursor.row].row.wrapped;
            (above.iter().filter(|line| !line.row.wrapped).count(), wraps, before, is_at_end)
        });
    old_index == new_index
        && if old_wraps || new_wraps {
            old_before == new_before || (old_at_end && new_at_end)
        } else {
            same_col
        }
}
