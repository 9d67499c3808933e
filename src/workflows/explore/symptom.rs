//! What a difference has in common with the same fault after other input.

use std::collections::{BTreeSet, HashSet};

use crate::judge::{Change, Difference, DifferenceKind, RowChange, Side};

/// The ids of the changes that the recordings show already.
#[derive(Clone, Default)]
pub struct KnownIds(HashSet<String>);

impl KnownIds {
    pub fn add(&mut self, symptoms: impl IntoIterator<Item = Symptom>) {
        self.0.extend(symptoms.into_iter().flat_map(|symptom| symptom.changes).map(|change| change.id));
    }

    /// Those of `differences` that have a change which is not known.
    pub fn unknown_in(&self, differences: impl IntoIterator<Item = Difference>) -> Vec<Symptom> {
        differences.into_iter().filter_map(|difference| Symptom::of(difference, self)).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Symptom {
    pub difference: Difference,
    /// Those that are not known. There is at least one.
    pub changes: Vec<Change>,
    /// Two symptoms that share one are the same.
    pub(super) marks: BTreeSet<String>,
}

impl Symptom {
    fn of(difference: Difference, known: &KnownIds) -> Option<Self> {
        // Word by word, since a change of a whole screen has another id for each screen.
        let mut changes = Change::of(&difference);
        changes.retain(|change| !known.0.contains(&change.id));
        let mut marks: BTreeSet<_> = changes.iter().map(|change| change.id.clone()).collect();
        let kind = difference.kind;
        match kind {
            DifferenceKind::Text | DifferenceKind::Scrollback => {
                marks.extend(difference.rows.iter().map(edit))
            }
            DifferenceKind::Style | DifferenceKind::Cursor | DifferenceKind::Mode => {}
            DifferenceKind::Exit if difference.subject.is_some() => {}
            DifferenceKind::Exit | DifferenceKind::Timeout => {
                _ = marks
                    .insert(difference.exit.as_ref().map_or("still running".to_owned(), ToString::to_string))
            }
            _ => _ = marks.insert(format!("{kind} {}", place(&difference))),
        }
        (!changes.is_empty()).then_some(Self { difference, changes, marks })
    }

    pub fn kind(&self) -> DifferenceKind {
        self.difference.kind
    }

    /// A crash, another exit or a hang. These look alike whatever their cause.
    pub fn is_ending(&self) -> bool {
        matches!(self.kind(), DifferenceKind::Exit | DifferenceKind::Timeout)
    }

    /// These are about many gestures, and leave the screens the same.
    pub fn is_drawing_or_cost(&self) -> bool {
        matches!(self.kind(), DifferenceKind::Drawing | DifferenceKind::Cost)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        !self.marks.is_disjoint(&other.marks)
    }

    pub(super) fn place(&self) -> String {
        place(&self.difference)
    }
}

/// What a difference is about: a file, a pointer, a probe's name, or else the first row that changed.
fn place(difference: &Difference) -> String {
    let call = difference.missing_calls.iter().chain(&difference.extra_calls).next();
    let row = difference.rows.first().and_then(|row| row.expected.as_ref().or(row.actual.as_ref()));
    let name = call.map(|call| call.split(' ').take(1).collect());
    difference.subject.clone().or(name).or(row.map(|side| side.index.to_string())).unwrap_or_default()
}

/// The cells that changed, without the word around them. A wrong number is known by its row, whatever its value.
fn edit(row: &RowChange) -> String {
    let changed = |side: &Side| -> String {
        let cells = side.row.cells().filter(|cell| side.changed.iter().any(|cols| cols.contains(&cell.col)));
        cells.map(|cell| cell.text).collect()
    };
    let [old, new] = [&row.expected, &row.actual].map(|side| side.as_ref().map(changed).unwrap_or_default());
    let is_numeric = |text: &str| text.chars().all(|it| it.is_ascii_digit() || it == ' ');
    match row.expected.as_ref().or(row.actual.as_ref()) {
        Some(side) if is_numeric(&old) && is_numeric(&new) => {
            format!("in {}", side.row.text().replace(|it: char| it.is_ascii_digit() || it == ' ', ""))
        }
        _ => format!("{old} -> {new}"),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::judge::{Comparer, Step};
    use crate::terminal::screen::Screen;

    fn symptoms(old: &str, new: &str, known: &KnownIds) -> Vec<Symptom> {
        let [old, new] = [old, new].map(|output| Screen::drawn("40x3", &format!("{output}\n")));
        let step = Step::unrecorded(1, old.clone());
        known.unknown_in(Comparer::new(Arc::default()).judge(&step, (&old).into(), (&new).into()))
    }

    fn are_same(one: [&str; 2], other: [&str; 2]) -> bool {
        let [one, other] = [one, other].map(|[old, new]| symptoms(old, new, &KnownIds::default()).remove(0));
        one.is_same_as(&other)
    }

    #[test]
    fn a_fault_is_the_same_after_other_input() {
        assert!(are_same(["total: 57", "total: 58"], ["total: 2", "total: 3"]));
        assert!(are_same(["> abcdefé", "> abcdef?"], ["> xyzé", "> xyz?"]));
        assert!(!are_same(["total: 57", "total: 58"], ["version 57", "version 59"]));
        assert!(!are_same(["Saved", "Failed"], ["Saved", "Lost"]));
    }

    #[test]
    fn a_known_change_hides_no_other_in_its_row() {
        let mut known = KnownIds::default();
        known.add(symptoms("Tasks v1", "Tasks v2", &KnownIds::default()));
        assert!(symptoms("Tasks v1 [3]", "Tasks v2 [3]", &known).is_empty());
        assert_eq!(symptoms("Tasks v1 [3]", "Tasks v2 [4]", &known)[0].changes[0].summary, "`3` -> `4`");
    }
}
