//! Works out masks from changed rows.

use std::ops::Range;

use super::difference::{RowChange, Side};
use super::masks::Masks;
use crate::project::presets::{GENERAL, Preset};
use crate::screen::{Cell, Row};
use crate::values::Mask;

/// The general masks (times, pids, temporary paths) that cover some changed cell on both sides.
pub fn general_masks(changes: &[RowChange]) -> Vec<Mask> {
    let pairs: Vec<_> =
        changes.iter().filter(|change| change.style.is_none()).filter_map(both_sides).collect();
    let mut chosen = Vec::new();
    for mask in GENERAL.iter().flat_map(|preset| preset.all_masks()).take_while(|_| !pairs.is_empty()) {
        let Ok(masks) = Masks::new([mask.clone()]) else { continue };
        if pairs.iter().any(|(old, new)| explains(&masks, old, new)) {
            chosen.push(mask);
        }
    }
    chosen
}

fn both_sides(change: &RowChange) -> Option<(&Side, &Side)> {
    change.expected.as_ref().zip(change.actual.as_ref())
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

/// The narrowest masks that hide one change, now and when its values move on. `on_screen` allows rectangles.
pub fn narrowest_masks(change: &RowChange, on_screen: bool) -> Vec<Mask> {
    let Some((old, new)) = both_sides(change) else { return Vec::new() };
    let mut general = general_masks(std::slice::from_ref(change));
    if !general.is_empty() {
        // The date beside a running clock changes too, though not today.
        let named =
            |name| GENERAL.iter().filter(move |preset| preset.name == name).flat_map(Preset::all_masks);
        let has_clock = named("time").any(|time| general.contains(&time));
        let is_in_row = |date: &Mask| {
            Masks::new([date.clone()]).is_ok_and(|masks| masks.blot(old.row.text()) != old.row.text())
        };
        let dates: Vec<_> =
            named("date").filter(|date| has_clock && is_in_row(date) && !general.contains(date)).collect();
        general.extend(dates);
        return general;
    }
    let mut patterns: Vec<_> = [old, new].into_iter().flat_map(value_patterns).collect();
    patterns.sort();
    patterns.dedup();
    let regexes: Vec<_> = patterns.into_iter().map(Mask::Regex).collect();
    if change.style.is_none() && Masks::new(regexes.clone()).is_ok_and(|masks| explains(&masks, old, new)) {
        return regexes;
    }
    let words =
        [old, new].into_iter().flat_map(|side| side.changed.iter().map(|cols| word_around(&side.row, cols)));
    let rectangle = |cols: Range<usize>| Mask::Rectangle {
        row: old.index as u16,
        col: cols.start as u16,
        width: cols.len() as u16,
        height: 1,
    };
    let bounds = words.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    bounds.filter(|_| on_screen && old.index == new.index).map(rectangle).into_iter().collect()
}

fn is_in_value(cell: &Cell) -> bool {
    cell.text.chars().all(char::is_alphanumeric)
}

/// `cols`, widened to whole words: the rest of a number changes later, though only one digit did now.
fn word_around(row: &Row, cols: &Range<usize>) -> Range<usize> {
    let cells: Vec<_> = row.cells().collect();
    let words = cells.chunk_by(|a, b| is_in_value(a) && is_in_value(b));
    let words = words.map(|word| word[0].col..word[word.len() - 1].col + word[word.len() - 1].width);
    words
        .filter(|word| word.start < cols.end && cols.start < word.end)
        .fold(cols.clone(), |all, word| all.start.min(word.start)..all.end.max(word.end))
}

/// For each changed number or random name, a regex of its kind, tied to the label before it.
fn value_patterns(side: &Side) -> Vec<String> {
    let text_in = |cols: Range<usize>| -> String {
        side.row.cells().filter(|cell| cols.contains(&cell.col)).map(|cell| cell.text).collect()
    };
    let pattern = |cols: &Range<usize>| {
        let cols = word_around(&side.row, cols);
        let (before, value) = (text_in(0..cols.start), text_in(cols.clone()));
        let value = value.trim();
        let is_number = |c: char| c.is_ascii_digit() || c == '.';
        let kind = match value {
            "" => return None,
            _ if value.chars().all(is_number) => r"\d+(\.\d+)?",
            _ if value.len() >= 6 && value.chars().all(|c| c.is_ascii_hexdigit()) => "[0-9a-fA-F]+",
            _ if value.chars().all(char::is_alphanumeric) => r"\w+",
            _ => return None,
        };
        let label = before.trim_end_matches(is_number).split_whitespace().next_back();
        Some(match (label, text_in(cols.end..usize::MAX).split_whitespace().next()) {
            (Some(label), _) => format!(r"{} *{kind}", generalise(label)),
            (None, Some(unit)) => format!(r"^ *{kind} *{}", generalise(unit)),
            (None, None) if kind != r"\w+" => format!(r"^ *{kind}$"),
            (None, None) => return None,
        })
    };
    side.changed.iter().filter_map(pattern).collect()
}

/// `text` as a regex in which its numbers are free.
fn generalise(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let runs = characters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(
        |run| {
            if run[0].is_ascii_digit() { r"\d+".to_owned() } else { regex::escape(&String::from_iter(run)) }
        },
    )
    .collect()
}
