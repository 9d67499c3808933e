//! Sums differences up as changes: one for each thing that happened, named for it.
//!
//! A word that became another is a change of its own, so that it is one for a whole suite. A crash, a dialog or a
//! lost row changes many words at once, and is one change too.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::change::{Change, quoted, telling_signatures};
use super::{Difference, DifferenceKind, RowChange, Side};
use crate::base::text::count;

/// Python, Go, Rust and Java print one of these for an error that nothing handles.
pub const STACK_TRACES: [&str; 4] =
    ["Traceback (most recent call last)", "goroutine 1 [", "panicked at", "Exception in thread"];

/// The line of a stack trace that says what went wrong, without the frame that a TUI may draw around it.
static CAUSE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\b\w*(Error|Exception)\b:|panicked at |panic: )[^│┃║]*").expect("a valid regex")
});

/// More changes on one screen are one event.
const MAX_ON_ONE_SCREEN: usize = 3;

/// More changes after such an event are taken to follow from it, as are more in one row at one key after another.
const MAX_FOLLOWING: usize = 2;

/// A list of up to so many changes is short enough to keep them apart.
const SHORT_LIST: usize = 5;

/// A difference, with its place among all.
type IndexedDifference<'a> = (usize, &'a Difference);

type PickSide = fn(&RowChange) -> Option<&Side>;
const RECORDED: PickSide = |row| row.expected.as_ref();
const NOW: PickSide = |row| row.actual.as_ref();

/// In the order in which they first show.
pub fn changes_in(differences: &[Difference]) -> Vec<Change> {
    let (mut on_screens, mut others) = (Vec::new(), Vec::new());
    let numbered: Vec<IndexedDifference> = differences.iter().enumerate().collect();
    for at_step in numbered.chunk_by(|(_, one), (_, next)| one.step == next.step) {
        let mut rest = at_step.to_vec();
        others.extend(ending(&mut rest));
        let on_screen: Vec<_> = rest.extract_if(.., |(_, one)| is_on_screen(one)).collect();
        on_screens.extend(screen_changes(&on_screen));
        others.extend(rest.into_iter().flat_map(pieces));
    }
    let mut changes = with_followers_joined(with_chains_joined(unique(on_screens), differences), &others);
    changes.extend(others);
    changes.sort_by_key(|change| change.differences.first().copied());
    changes
}

/// Each id once, where it first shows.
pub fn unique(mut changes: Vec<Change>) -> Vec<Change> {
    let mut seen = HashSet::new();
    changes.retain(|change| seen.insert(change.id.clone()));
    changes
}

fn is_on_screen(difference: &Difference) -> bool {
    use DifferenceKind::{Cursor, Scrollback, Style, Text};
    matches!(difference.kind, Text | Scrollback | Style | Cursor) && !difference.rows.is_empty()
}

fn pieces((index, difference): IndexedDifference) -> Vec<Change> {
    Change::of(difference).into_iter().map(|change| Change { differences: vec![index], ..change }).collect()
}

/// One change that stands for all of `numbered`.
fn event(numbered: &[IndexedDifference], identity: &[&str], summary: String) -> Change {
    let differences = numbered.iter().map(|(index, _)| *index).collect();
    Change { differences, is_major: true, ..Change::new(numbered[0].1, identity, summary) }
}

/// One change that stands for all of `parts`, and equals only one of the same parts.
fn joined(parts: &[Change], summary: String) -> Change {
    let mut ids: Vec<_> = parts.iter().map(|part| part.id.as_str()).collect();
    ids.sort_unstable();
    let mut differences: Vec<_> = parts.iter().flat_map(|part| part.differences.clone()).collect();
    differences.sort_unstable();
    differences.dedup();
    Change { id: Change::id_of(&ids), summary, differences, ..parts[0].clone() }
}

/// A crash or a hang. It takes what the screen shows then, and the assertions that fail with it, out of `at_step`.
fn ending(at_step: &mut Vec<IndexedDifference>) -> Option<Change> {
    use DifferenceKind::{Assertion, Mode, State, Timeout};
    let is_early = |one: &Difference| one.exit.is_some() && one.at.as_deref() != Some(super::step::THE_END);
    let place = at_step.iter().position(|(_, one)| one.is_crash() || is_early(one) || one.kind == Timeout)?;
    let mut taken = vec![at_step.remove(place)];
    taken.extend(
        at_step.extract_if(.., |(_, one)| is_on_screen(one) || matches!(one.kind, Assertion | Mode | State)),
    );
    let difference = taken[0].1;
    let summary = match &difference.exit {
        Some(status) if difference.is_crash() => {
            format!("the program crashed ({status}){}", cause(&rows_of(&taken)))
        }
        Some(_) => "the program exits before its input ends".to_owned(),
        None => difference.message.clone(),
    };
    Some(event(&taken, &["ending", &summary], summary.clone()))
}

fn rows_of<'a>(numbered: &[IndexedDifference<'a>]) -> Vec<&'a RowChange> {
    let of_text = numbered
        .iter()
        .filter(|(_, one)| matches!(one.kind, DifferenceKind::Text | DifferenceKind::Scrollback));
    of_text.flat_map(|(_, one)| &one.rows).collect()
}

fn text_of(side: Option<&Side>) -> &str {
    side.map_or("", |side| side.row.text().trim_matches([' ', '│', '┃', '║']))
}

/// What a stack trace in the new rows says, to follow a summary. Empty if there is none.
fn cause(rows: &[&RowChange]) -> String {
    let mut found = rows.iter().rev().filter_map(|row| CAUSE.find(text_of(row.actual.as_ref())));
    found.next().map(|cause| format!(": {}", quoted(cause.as_str().trim()))).unwrap_or_default()
}

/// Sums up the differences of one screen.
fn screen_changes(numbered: &[IndexedDifference]) -> Vec<Change> {
    let (rows, all) = (rows_of(numbered), unique(numbered.iter().copied().flat_map(pieces).collect()));
    let shows = |side: PickSide| {
        rows.iter().any(|row| STACK_TRACES.iter().any(|words| text_of(side(row)).contains(words)))
    };
    if numbered.iter().any(|(_, one)| one.is_blank) {
        return vec![event(numbered, &["blank"], "the screen is blank".to_owned())];
    }
    if shows(NOW) && !shows(RECORDED) {
        let cause = cause(&rows);
        return vec![event(numbered, &["trace", &cause], format!("a stack trace shows{cause}"))];
    }
    let dialog = Dialog::among(&rows, [NOW, RECORDED], "is new")
        .or_else(|| Dialog::among(&rows, [RECORDED, NOW], "is gone"));
    let mut changes = match &dialog {
        Some(dialog) => {
            vec![event(numbered, &["dialog", &dialog.summary, &dialog.text], dialog.summary.clone())]
        }
        None if numbered.iter().any(|(_, one)| one.screens.is_some()) => {
            let now = rows.iter().map(|row| text_of(row.actual.as_ref())).find(|text| has_word(text));
            let summary =
                format!("most of the screen is different, and shows {}", quoted(now.unwrap_or_default()));
            return vec![Change { is_major: true, ..joined(&all, summary) }];
        }
        None => Vec::new(),
    };
    let outside = |row: &RowChange| dialog.as_ref().is_none_or(|dialog| !dialog.covers(row));
    changes.extend(row_changes(numbered, outside, dialog.is_some()));
    if changes.len() <= MAX_ON_ONE_SCREEN {
        return changes;
    }
    let summary =
        format!("{}, and {} on that screen", changes[0].summary, count(changes.len() - 1, "more change"));
    vec![Change { is_major: true, ..joined(&changes, summary) }]
}

fn has_word(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

/// Rows that came or went are one change. It stands for the marks, styles and cursor that move with them too.
/// `is_explained` says that another change stands for those.
fn row_changes(
    numbered: &[IndexedDifference],
    is_wanted: impl Fn(&RowChange) -> bool,
    is_explained: bool,
) -> Vec<Change> {
    let (mut words, mut whole, mut along) = (Vec::new(), Vec::new(), Vec::new());
    let (mut gone, mut came, mut showings) = (Vec::new(), Vec::new(), HashMap::<String, usize>::new());
    for (index, difference) in numbered.iter().copied() {
        if matches!(difference.kind, DifferenceKind::Style | DifferenceKind::Cursor) {
            along.extend(pieces((index, difference)));
            continue;
        }
        for row in difference.rows.iter().filter(|row| is_wanted(row)) {
            let piece = |signature| Change {
                differences: vec![index],
                ..Change::of_signature(difference, signature)
            };
            let of_row: Vec<_> = telling_signatures(row).map(piece).collect();
            of_row.iter().for_each(|piece| *showings.entry(piece.id.clone()).or_default() += 1);
            let [was, is] = [&row.expected, &row.actual].map(|side| text_of(side.as_ref()));
            if is_replaced(row) {
                gone.extend(has_word(was).then_some(was));
                came.extend(has_word(is).then_some(is));
                whole.extend(of_row);
            } else if row.signatures.iter().all(|signature| signature.has_no_word()) {
                along.extend(of_row);
            } else {
                words.extend(of_row);
            }
        }
    }
    // What most rows have, such as a new gutter, is the first to be named.
    words.sort_by_key(|piece| std::cmp::Reverse(showings[&piece.id]));
    let rows = |texts: &[&str], what: &str| match texts {
        [] => None,
        [only] => Some(format!("the row {} is {what}", quoted(only))),
        [first, ..] => Some(format!("{} rows are {what}, from {}", texts.len(), quoted(first))),
    };
    let summary = Vec::from_iter(rows(&gone, "gone").into_iter().chain(rows(&came, "new"))).join(", and ");
    along.retain(|_| !is_explained);
    if !whole.is_empty() {
        whole.append(&mut along);
        words.insert(0, joined(&unique(whole), summary));
    }
    unique([words, along].concat())
}

/// Whether the row's text came or went as a whole, or has several words that make up two thirds of it in place of others.
fn is_replaced(row: &RowChange) -> bool {
    let is_mostly_changed = |side: &Side| {
        let letters = side.row.cells().filter(|cell| has_word(cell.text));
        let (changed, kept): (Vec<_>, Vec<_>) = letters.partition(|cell| side.is_changed_at(cell.col));
        changed.len() > 2 * kept.len()
    };
    let [was, is] = [&row.expected, &row.actual].map(|side| text_of(side.as_ref()));
    let has_letters = |text: &str| text.contains(char::is_alphabetic);
    match (row.expected.as_ref(), row.actual.as_ref()) {
        (Some(old), Some(new)) if !was.is_empty() && !is.is_empty() => {
            telling_signatures(row).count() > 1 && is_mostly_changed(old) && is_mostly_changed(new)
        }
        (Some(_), Some(_)) => has_letters(was) || has_letters(is),
        _ => has_word(was) || has_word(is),
    }
}

/// A box whose corners only one side has.
struct Dialog {
    side: PickSide,
    rows: Range<usize>,
    /// All in it, which is the same whatever it covers.
    text: String,
    summary: String,
}

impl Dialog {
    fn among(changes: &[&RowChange], [side, other]: [PickSide; 2], what: &str) -> Option<Self> {
        let sides: Vec<_> = changes.iter().filter_map(|row| side(row)).collect();
        let corner = |side: &Side, glyphs: &str| {
            Some(side.changed_cells().find(|cell| glyphs.contains(cell.text))?.col)
        };
        let (top, left) = sides.iter().find_map(|side| Some((side, corner(side, "┌╭╔┏")?)))?;
        let right = top.row.cells().find(|cell| cell.col > left && "┐╮╗┓".contains(cell.text))?.col;
        let bottom =
            sides.iter().find(|side| side.index > top.index && corner(side, "└╰╚┗") == Some(left))?;
        let rows = top.index..bottom.index + 1;
        let inner = |side: &&Side| -> String {
            let cells = side.row.cells().filter(|cell| (left + 1..right).contains(&cell.col));
            cells.map(|cell| cell.text).collect::<String>().trim_matches([' ', '─', '━', '═']).to_owned()
        };
        let lines: Vec<_> = sides.iter().filter(|side| rows.contains(&side.index)).map(inner).collect();
        // A box that has only moved or grown has its words on both sides.
        let is_own = |line: &&String| changes.iter().all(|row| !text_of(other(row)).contains(*line));
        let title = lines.iter().find(|line| has_word(line)).filter(is_own)?;
        let cause = CAUSE
            .find_iter(&lines.join("│"))
            .last()
            .map(|cause| format!(", with {}", quoted(cause.as_str().trim())));
        let summary = format!("a dialog {what}: {}{}", quoted(title), cause.unwrap_or_default());
        Some(Self { side, rows, text: lines.join("\n"), summary })
    }

    fn covers(&self, row: &RowChange) -> bool {
        (self.side)(row).is_none_or(|side| self.rows.contains(&side.index))
    }
}

/// Joins the changes of one row at successive steps, as when text is drawn wrongly at each key.
fn with_chains_joined(changes: Vec<Change>, differences: &[Difference]) -> Vec<Change> {
    let row = |change: &Change| match differences[change.differences[0]].rows.as_slice() {
        [only] if !change.is_major => Some(only.recorded_row),
        _ => None,
    };
    let follows = |one: &Change, next: &Change| {
        next.step <= one.step + 1 && row(one).is_some() && row(one) == row(next)
    };
    let join = |chain: &[Change]| match chain {
        [first, rest @ .., last] if rest.len() + 2 > MAX_FOLLOWING && last.step > first.step + 1 => {
            let summary = format!("{}, and more in that row up to step {}", first.summary, last.step);
            vec![joined(chain, summary)]
        }
        _ => chain.to_vec(),
    };
    changes.chunk_by(follows).flat_map(join).collect()
}

/// After an event that a key has brought about, later keys meet other screens. One or two changes there may be
/// faults of their own, and stay apart while the list is short. `others` are the changes that are not on a screen.
fn with_followers_joined(mut changes: Vec<Change>, others: &[Change]) -> Vec<Change> {
    let is_event = |change: &&Change| change.is_major || change.kind == DifferenceKind::Assertion.to_string();
    let steps = changes.iter().chain(others).filter(is_event).map(|change| change.step);
    let Some(step) = steps.filter(|step| *step > 1).min() else { return changes };
    let most_apart = if changes.len() + others.len() > SHORT_LIST { 1 } else { MAX_FOLLOWING };
    let later = changes.split_off(changes.partition_point(|change| change.step <= step));
    if later.len() <= most_apart {
        return [changes, later].concat();
    }
    let summary = format!(
        "{} on the screens after step {step}, such as: {}",
        count(later.len(), "more change"),
        later[0].summary
    );
    changes.push(Change { is_major: false, ..joined(&later, summary) });
    changes
}
