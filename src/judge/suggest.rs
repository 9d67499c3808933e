//! Works out masks from changed rows.

use std::ops::Range;
use std::sync::LazyLock;

use super::difference::{RowChange, Side};
use super::masks::Masks;
use crate::base::Mask;
use crate::project::presets::GENERAL;

static COMPILED: LazyLock<Vec<(Mask, Masks)>> = LazyLock::new(|| {
    let all = GENERAL.iter().flat_map(|preset| preset.all_masks());
    all.filter_map(|mask| Some((mask.clone(), Masks::new([mask]).ok()?))).collect()
});

/// The general masks (times, pids, temporary paths) that cover some changed cell on both sides.
pub fn general_masks(changes: &[RowChange]) -> Vec<Mask> {
    let pairs: Vec<_> =
        changes.iter().filter(|change| change.style.is_none()).filter_map(RowChange::both_sides).collect();
    if pairs.is_empty() {
        return Vec::new();
    }
    let covering =
        COMPILED.iter().filter(|(_, masks)| pairs.iter().any(|(old, new)| explains(masks, old, new)));
    covering.map(|(mask, _)| mask.clone()).collect()
}

/// Whether `masks` match on both sides, and there cover a change.
fn explains(masks: &Masks, old: &Side, new: &Side) -> bool {
    let [(old_spans, in_old), (new_spans, in_new)] = [old, new].map(|side| {
        let spans = masks.scrolled_lines(std::slice::from_ref(&side.row)).remove(0).spans;
        let overlaps = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
        let covers = spans.iter().any(|span| side.changed.iter().any(|cols| overlaps(cols, &span.cols)));
        (spans.len(), covers)
    });
    old_spans == new_spans && (in_old || in_new)
}
