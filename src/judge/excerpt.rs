//! Makes differences of changed rows and cursors, with as much of the screen as a reader needs.

use std::collections::{BTreeSet, HashSet};

use super::difference::{Difference, DifferenceKind, RowChange, Side};
use super::line::Line;
use super::step::Step;
use super::suggest::general_masks;
use crate::base::text::count;
use crate::terminal::screen::{Cursor, Row, Screen};

/// Unchanged rows shown on each side of a changed one.
const CONTEXT_ROWS: usize = 2;

/// Changed rows kept in one difference.
pub(super) const MAX_ROWS: usize = 1000;

/// Fewer changed rows are easy to read one by one, however much of them changed.
const MIN_REDESIGNED_ROWS: usize = 4;

/// Both screens' rows, if most of the text on each has changed. Marks on what changed would only be noise then.
pub fn redesigned(changes: &[RowChange], expected: &Screen, actual: &Screen) -> Option<[Vec<Row>; 2]> {
    let is_mostly_changed = |screen: &Screen, sides: Vec<&Side>| {
        let written = screen.rows.iter().flat_map(Row::cells).filter(|cell| !cell.is_blank());
        2 * sides.into_iter().flat_map(Side::changed_cells).count() > written.count()
    };
    let is_redesigned = changes.len() >= MIN_REDESIGNED_ROWS
        && is_mostly_changed(expected, changes.iter().flat_map(|change| &change.expected).collect())
        && is_mostly_changed(actual, changes.iter().flat_map(|change| &change.actual).collect());
    is_redesigned.then(|| {
        [expected, actual].map(|screen| {
            let used =
                screen.rows.iter().rposition(|row| !row.trimmed().is_empty()).map_or(0, |last| last + 1);
            screen.rows[..used].to_vec()
        })
    })
}

pub fn cursor_difference(step: &Step, was: (Cursor, &[Line]), is: (Cursor, &[Line])) -> Difference {
    let [(from, expected), (to, actual)] = [was, is].map(|(Cursor { row, col, visible }, lines)| {
        let words = if visible { format!("row {row}, column {col}") } else { "hidden".to_owned() };
        let changed = Vec::from_iter(visible.then_some(col..col + 1));
        (words, Side { index: row, row: lines[row].row.clone(), changed })
    });
    let mut difference = Difference::new(DifferenceKind::Cursor, step, format!("cursor {from} -> {to}"));
    difference.rows = vec![RowChange {
        expected: Some(expected),
        actual: Some(actual),
        recorded_row: was.0.row,
        style: None,
        signatures: Vec::new(),
    }];
    difference
}

pub fn row_difference(
    kind: DifferenceKind,
    step: &Step,
    changes: &[RowChange],
    expected: &[Line],
) -> Difference {
    let message = match kind {
        DifferenceKind::Scrollback => {
            format!("text differs in {}", count(changes.len(), "scrolled-off line"))
        }
        DifferenceKind::Style => {
            let descriptions: BTreeSet<_> =
                changes.iter().filter_map(|change| change.style.as_deref()).collect();
            let first = Vec::from_iter(descriptions.into_iter().take(3)).join("; ");
            format!("style differs in {}: {first}", count(changes.len(), "row"))
        }
        _ => format!("text differs in {}", count(changes.len(), "row")),
    };
    let mut difference = Difference::new(kind, step, message);
    difference.rows = changes.iter().take(MAX_ROWS).cloned().collect();
    difference.context = context(changes, expected);
    difference.suggested_masks = general_masks(&difference.rows);
    difference
}

/// The unchanged recorded rows around the changes that are kept.
fn context(changes: &[RowChange], expected: &[Line]) -> Vec<Side> {
    let changed: HashSet<_> =
        changes.iter().filter_map(|change| Some(change.expected.as_ref()?.index)).collect();
    let around = |change: &RowChange| {
        let below = change.recorded_row + usize::from(change.expected.is_some());
        change.recorded_row.saturating_sub(CONTEXT_ROWS)..expected.len().min(below + CONTEXT_ROWS)
    };
    let near: BTreeSet<_> = changes.iter().take(MAX_ROWS).flat_map(around).collect();
    let unchanged = near.into_iter().filter(|index| !changed.contains(index));
    unchanged.map(|index| Side { index, row: expected[index].row.clone(), changed: Vec::new() }).collect()
}
