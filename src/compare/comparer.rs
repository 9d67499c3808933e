//! Judges one checkpoint after another, and remembers what it has reported.

use std::collections::HashSet;
use std::sync::Arc;

use super::difference::{Difference, DifferenceKind, RowChange, Side, Signature};
use super::line::Line;
use super::masks::Masks;
use super::scrolled::View;
use super::suggest::general_masks;
use super::timeline::Step;
use super::transcript::Transcript;
use super::{reflow, rows};
use crate::cast::Ending;
use crate::screen::{Cursor, Screen};
use crate::values::text::count;

/// Unchanged rows shown on each side of a changed one.
const CONTEXT_ROWS: usize = 2;

/// Changed rows kept in one difference.
pub(super) const MAX_ROWS: usize = 200;

pub struct Comparer {
    /// Those of the current step.
    masks: Masks,
    known: HashSet<Signature>,
}

impl Comparer {
    pub fn new(masks: Arc<Masks>) -> Self {
        Self { masks: Arc::unwrap_or_clone(masks), known: HashSet::new() }
    }

    /// Makes the masks that are limited to this step hold, until the next call.
    pub fn reach(&mut self, step: usize) {
        self.masks = self.masks.at(step);
    }

    /// Whether the two differ in nothing but known differences.
    pub fn matches(&self, expected: View, actual: View) -> bool {
        self.matches_in_place(expected, actual) || self.is_reflow(expected, actual)
    }

    fn is_reflow(&self, expected: View, actual: View) -> bool {
        let (masks, [expected, actual]) = (&self.masks, View::alike(expected, actual));
        let reflows = |old: Option<Transcript>, new: Option<Transcript>| {
            old.zip(new).is_some_and(|(old, new)| old.is_reflow_of(&new, masks))
        };
        masks.has_regexes()
            && expected.screen.size == actual.screen.size
            && (expected.has_wrapped_line() || actual.has_wrapped_line())
            && (masks.same_cells(expected.screen, actual.screen)
                || reflows(Transcript::near(expected, masks), Transcript::near(actual, masks)))
            && reflows(Transcript::of(expected, masks), Transcript::of(actual, masks))
    }

    fn matches_in_place(&self, expected: View, actual: View) -> bool {
        let (old, new) = (self.masks.lines(expected.screen), self.masks.lines(actual.screen));
        let is_known = |signature: Option<Signature>| signature.is_none_or(|one| self.known.contains(&one));
        let lines_match = |old: &[Line], new: &[Line]| {
            reflow::all_same(old, new) || (!self.known.is_empty() && self.new_changes(old, new).is_empty())
        };
        is_known((expected.screen.size != actual.screen.size).then_some(Signature::Size))
            && is_known(self.cursor_change((expected.screen, &old), (actual.screen, &new)))
            && lines_match(&old, &new)
            && expected.scrolled.zip(actual.scrolled).is_none_or(|(old, new)| {
                let same_rows = old.rows == new.rows
                    || lines_match(
                        &self.masks.scrolled_lines(&old.rows),
                        &self.masks.scrolled_lines(&new.rows),
                    );
                same_rows && old.same_overflow(new)
            })
    }

    /// The differences that are new at this step. From now on they are known.
    pub fn judge(&mut self, step: &Step, expected: View, actual: View) -> Vec<Difference> {
        self.reach(step.number);
        let mut differences = Vec::new();
        if self.is_reflow(expected, actual) {
            return differences;
        }
        let masks = self.masks.clone();
        let (old, new) = (masks.lines(expected.screen), masks.lines(actual.screen));
        let (old_size, new_size) = (expected.screen.size, actual.screen.size);
        if old_size != new_size && self.known.insert(Signature::Size) {
            let message = format!("the screen is {new_size}, not {old_size}");
            differences.push(Difference::new(DifferenceKind::Text, step, message));
        }
        let changes = self.new_changes(&old, &new);
        let mut scrolled_changes = Vec::new();
        if let Some((was, is)) = expected.scrolled.zip(actual.scrolled) {
            let lines = masks.scrolled_lines(&was.rows);
            scrolled_changes = self.new_changes(&lines, &masks.scrolled_lines(&is.rows));
            if !scrolled_changes.is_empty() {
                differences.push(row_difference(DifferenceKind::Scrollback, step, &scrolled_changes, &lines));
            } else if !was.same_overflow(is) {
                let (kept, was, is) = (was.rows.len(), was.count(), is.count());
                let message =
                    format!("the scrolled-off lines differ after the first {kept} ({was} lines -> {is})");
                differences.push(Difference::new(DifferenceKind::Scrollback, step, message));
            }
        }
        let (restyled, reworded): (Vec<_>, Vec<_>) =
            changes.iter().cloned().partition(|change| change.style.is_some());
        for (kind, changes) in [(DifferenceKind::Text, &reworded), (DifferenceKind::Style, &restyled)] {
            differences.extend((!changes.is_empty()).then(|| row_difference(kind, step, changes, &old)));
        }
        self.known.extend(changes.into_iter().chain(scrolled_changes).flat_map(|change| change.signatures));

        let (was, is) = (expected.screen.cursor, actual.screen.cursor);
        let change = self.cursor_change((expected.screen, &old), (actual.screen, &new));
        let is_new = change.is_some_and(|change| self.known.insert(change));
        // Changed text moves the cursor with it, which is no second difference.
        if is_new && (reworded.is_empty() || was.visible != is.visible) {
            differences.push(cursor_difference(step, (was, &old), (is, &new)));
        }
        differences
    }

    fn cursor_change(&self, old: (&Screen, &[Line]), new: (&Screen, &[Line])) -> Option<Signature> {
        let (was, is) = (old.0.cursor, new.0.cursor);
        let moved =
            |from: usize, to: usize| if was.visible && is.visible { to as isize - from as isize } else { 0 };
        (!self.masks.same_cursor(old, new)).then(|| Signature::Cursor {
            rows: moved(was.row, is.row),
            cols: moved(was.col, is.col),
            visible: is.visible,
        })
    }

    fn new_changes(&self, old: &[Line], new: &[Line]) -> Vec<RowChange> {
        let mut changes = rows::changes(old, new);
        changes.retain(|change| change.signatures.iter().any(|signature| !self.known.contains(signature)));
        changes
    }

    /// Whether most of the recorded screen's words are gone, so that the next key would be typed blind.
    pub fn has_lost_step(&self, expected: &Screen, actual: &Screen) -> bool {
        let words = |screen| -> HashSet<String> {
            let text = self.masks.lines(screen).iter().map(Line::wording).collect::<Vec<_>>().join(" ");
            text.split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let (recorded, live) = (words(expected), words(actual));
        match recorded.len() {
            // A bare `$` has no word to lose, but a dialog can still take its place.
            0 => live.len() >= 3,
            all => 2 * recorded.difference(&live).count() > all,
        }
    }

    /// Whether the cursor is on a row that reads the same. No known difference counts here.
    pub fn same_prompt(&self, expected: &Screen, actual: &Screen) -> bool {
        // With the cursor on an empty row, the prompt is the last row above it that has text.
        let prompt = |screen: &Screen| {
            let lines = self.masks.lines(screen);
            let mut above = lines[..=screen.cursor.row].iter().rev().map(Line::wording).enumerate();
            above.find(|(_, wording)| !wording.is_empty()).map(|(distance, wording)| (distance == 0, wording))
        };
        prompt(expected) == prompt(actual)
    }

    /// The difference between two endings, if there is one.
    pub fn judge_ending(step: &Step, expected: &Ending, actual: &Ending) -> Option<Difference> {
        let same = match (expected, actual) {
            (Ending::Unknown, Ending::Exited(status)) => status.signal.is_none(),
            (Ending::Unknown, _) | (_, Ending::Unknown) | (Ending::Ended(_), Ending::Ended(_)) => true,
            // Other recorders store a signal as its code alone, so only a signal that is gone shows.
            (Ending::Exited(old), Ending::Exited(new)) => {
                old.code == new.code && (old.signal == new.signal || step.is_foreign)
            }
            _ => false,
        };
        (!same).then(|| Difference::new(DifferenceKind::Exit, step, format!("{expected} -> {actual}")))
    }
}

fn cursor_difference(step: &Step, was: (Cursor, &[Line]), is: (Cursor, &[Line])) -> Difference {
    let [(from, expected), (to, actual)] = [was, is].map(|(Cursor { row, col, visible }, lines)| {
        let words = if visible { format!("row {row}, column {col}") } else { "hidden".to_owned() };
        (
            words,
            Side {
                index: row,
                row: lines[row].row.clone(),
                changed: Vec::from_iter(visible.then_some(col..col + 1)),
            },
        )
    });
    let mut difference = Difference::new(DifferenceKind::Cursor, step, format!("cursor {from} -> {to}"));
    difference.rows = vec![RowChange {
        expected: Some(expected),
        actual: Some(actual),
        style: None,
        signatures: Vec::new(),
    }];
    difference
}

fn row_difference(kind: DifferenceKind, step: &Step, changes: &[RowChange], expected: &[Line]) -> Difference {
    let message = match kind {
        DifferenceKind::Scrollback => {
            format!("text differs in {}", count(changes.len(), "scrolled-off line"))
        }
        DifferenceKind::Style => {
            let mut descriptions: Vec<_> =
                changes.iter().filter_map(|change| change.style.as_deref()).collect();
            descriptions.sort_unstable();
            descriptions.dedup();
            format!(
                "style differs in {}: {}",
                count(changes.len(), "row"),
                descriptions[..descriptions.len().min(3)].join("; ")
            )
        }
        _ => format!("text differs in {}", count(changes.len(), "row")),
    };
    let mut difference = Difference::new(kind, step, message);
    difference.rows = changes.iter().take(MAX_ROWS).cloned().collect();
    let index =
        |change: &RowChange| change.expected.as_ref().or(change.actual.as_ref()).map_or(0, |side| side.index);
    let changed: HashSet<_> =
        changes.iter().filter_map(|change| Some(change.expected.as_ref()?.index)).collect();
    let near =
        difference.rows.iter().map(index).flat_map(|at| at.saturating_sub(CONTEXT_ROWS)..=at + CONTEXT_ROWS);
    let near: std::collections::BTreeSet<_> =
        near.filter(|at| *at < expected.len() && !changed.contains(at)).collect();
    difference.context = near
        .into_iter()
        .map(|index| Side { index, row: expected[index].row.clone(), changed: Vec::new() })
        .collect();
    difference.suggested_masks = general_masks(&difference.rows);
    difference
}
