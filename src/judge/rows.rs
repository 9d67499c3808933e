//! Which rows changed, and which cells in them.

use similar::DiffTag;

use super::alignment::{Pair, align, diff, with_old_rows};
use super::difference::{RowChange, Side, Signature};
use super::line::{Glyph, Line, Spacing, wordings};
use super::masks::Masks;
use super::reflow::all_same;
use crate::terminal::screen::Screen;

/// Every changed row of two screens.
pub fn changed_rows(expected: &Screen, actual: &Screen, masks: &Masks) -> Vec<RowChange> {
    changes(&masks.lines(expected), &masks.lines(actual))
}

/// Empty exactly when [`all_same`].
pub(super) fn changes(expected: &[Line], actual: &[Line]) -> Vec<RowChange> {
    if all_same(expected, actual) {
        return Vec::new();
    }
    let [old, new] = [expected, actual].map(wordings);
    let pairs = with_old_rows(&align(&old, &new)).into_iter();
    pairs.flat_map(|(pair, recorded_row)| changes_of_pair(pair, recorded_row, expected, actual)).collect()
}

pub(super) fn changes_of_pair(
    pair: Pair,
    recorded_row: usize,
    expected: &[Line],
    actual: &[Line],
) -> Vec<RowChange> {
    match pair {
        (Some(old), Some(new)) => changes_within((old, &expected[old]), (new, &actual[new])),
        (old, new) => {
            vec![whole_row(recorded_row, old.map(|i| (i, &expected[i])), new.map(|i| (i, &actual[i])))]
        }
    }
}

fn whole_row(
    recorded_row: usize,
    expected: Option<(usize, &Line)>,
    actual: Option<(usize, &Line)>,
) -> RowChange {
    let whole = |(index, line): (usize, &Line)| side(index, line, &line.glyphs(Spacing::Exact));
    let [old, new] = [expected, actual].map(|line| line.map(|(_, line)| line.wording()).unwrap_or_default());
    let signatures = vec![text_signature(old, new)];
    RowChange {
        expected: expected.map(whole),
        actual: actual.map(whole),
        recorded_row,
        style: None,
        signatures,
    }
}

/// The text change in a row, and the style change in the text that stayed.
fn changes_within((old_index, old): (usize, &Line), (new_index, new): (usize, &Line)) -> Vec<RowChange> {
    #[derive(Default)]
    struct FoundRow<'a> {
        old: Vec<Glyph<'a>>,
        new: Vec<Glyph<'a>>,
        signatures: Vec<Signature>,
    }
    if old.looks_like(new) {
        return Vec::new();
    }
    let (mut old_glyphs, mut new_glyphs) = old.glyph_pair(new);
    pad_to_coloured_blanks(&mut old_glyphs, &mut new_glyphs);
    let (old_words, new_words) = (words(&old_glyphs), words(&new_glyphs));
    let texts = |words: &[&[Glyph]]| words.iter().map(|word| text_of(word)).collect::<Vec<_>>();
    let (mut text, mut style) = (FoundRow::default(), FoundRow::default());
    let mut descriptions: Vec<String> = Vec::new();
    for op in diff(&texts(&old_words), &texts(&new_words)) {
        let (was, is) = (old_words[op.old_range()].concat(), new_words[op.new_range()].concat());
        if op.tag() != DiffTag::Equal {
            text.signatures.push(text_signature(text_of(&was), text_of(&is)));
            let (was, is) = without_common_ends(&was, &is);
            text.old.extend_from_slice(was);
            text.new.extend_from_slice(is);
            continue;
        }
        for (was, is) in was.into_iter().zip(is).filter(|(was, is)| !was.has_style_of(is)) {
            let description = was.style.describe_change(is.style);
            if !descriptions.contains(&description) {
                style.signatures.push(Signature::Style(description.clone()));
                descriptions.push(description);
            }
            style.old.push(was);
            style.new.push(is);
        }
    }
    [(text, None), (style, Some(descriptions.join("; ")))]
        .into_iter()
        .filter(|(found, _)| !found.signatures.is_empty())
        .map(|(found, style)| RowChange {
            expected: Some(side(old_index, old, &found.old)),
            actual: Some(side(new_index, new, &found.new)),
            recorded_row: old_index,
            style,
            signatures: found.signatures,
        })
        .collect()
}

/// A bar of colour that one side lacks is a change of style, not of text.
fn pad_to_coloured_blanks<'a>(old: &mut Vec<Glyph<'a>>, new: &mut Vec<Glyph<'a>>) {
    let (short, long) = if old.len() < new.len() { (old, new) } else { (new, old) };
    let extra = &long[short.len()..];
    if extra.iter().all(Glyph::is_blank) {
        short.extend(extra.iter().map(|blank| Glyph { style: Default::default(), ..blank.clone() }));
    }
}

/// Words and gaps; any other glyph stands alone.
fn words<'g, 'a>(glyphs: &'g [Glyph<'a>]) -> Vec<&'g [Glyph<'a>]> {
    glyphs.chunk_by(|a, b| (a.is_in_word() && b.is_in_word()) || (a.is_blank() && b.is_blank())).collect()
}

fn text_of(glyphs: &[Glyph]) -> String {
    glyphs.iter().map(|glyph| glyph.text).collect()
}

/// Narrows `v1.0` against `v1.1` to its digit, but leaves two different words whole.
fn without_common_ends<'g, 'a>(
    old: &'g [Glyph<'a>],
    new: &'g [Glyph<'a>],
) -> (&'g [Glyph<'a>], &'g [Glyph<'a>]) {
    let same = |(a, b): &(&Glyph, &Glyph)| a.text == b.text;
    let start = old.iter().zip(new).take_while(same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    if 2 * (start + end) < old.len().min(new.len()) {
        return (old, new);
    }
    (&old[start..old.len() - end], &new[start..new.len() - end])
}

/// A number, perhaps with the line that parts it from the text.
fn is_numbering(text: &str) -> bool {
    text.trim_end_matches([' ', '│', '┃', '|', ':']).parse::<u64>().is_ok()
}

fn text_signature(old: String, new: String) -> Signature {
    let (old, new) = match (old.trim(), new.trim()) {
        // A gap that grew by two is the same change, however wide it was.
        ("", "") => {
            (" ".repeat(old.len().saturating_sub(new.len())), " ".repeat(new.len().saturating_sub(old.len())))
        }
        // A new column of line numbers is one change, not one for each number.
        ("", added) if is_numbering(added) => (String::new(), "0".to_owned()),
        (removed, "") if is_numbering(removed) => ("0".to_owned(), String::new()),
        (old, new) => (old.to_owned(), new.to_owned()),
    };
    Signature::Text { old, new }
}

fn side(index: usize, line: &Line, changed: &[Glyph]) -> Side {
    let runs = changed.chunk_by(|a, b| a.cols.end == b.cols.start);
    Side {
        index,
        row: line.row.clone(),
        changed: runs.map(|run| run[0].cols.start..run[run.len() - 1].cols.end).collect(),
    }
}
