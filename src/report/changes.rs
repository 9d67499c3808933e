//! The changes of a whole suite, each once: what every report leads with.

use std::collections::HashMap;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::compare::Change;
use crate::replay::Outcome;
use crate::values::text::{count, one_line};

/// Of the changes that the same recordings have. A redesigned screen must not crowd out a change elsewhere.
const MAX_SHOWN_TOGETHER: usize = 6;
const MAX_SHOWN_SETS: usize = 20;

/// Up to this many recordings are named.
const MAX_NAMES: usize = 3;

const BOLD: Style = Style::new().bold();
const ID: Style = AnsiColor::Yellow.on_default();

/// A change, with the recordings that have it. Its step is that in the first of them.
#[derive(Clone, Debug, Serialize)]
pub struct SharedChange {
    #[serde(flatten)]
    pub change: Change,
    pub recordings: Vec<String>,
}

pub fn of(outcomes: &[Outcome]) -> Vec<SharedChange> {
    group(outcomes.iter().map(|outcome| (outcome.name.as_str(), outcome.changes())))
}

/// The most widespread come first, and those that the same recordings have are next to each other.
pub fn group<'a>(recordings: impl IntoIterator<Item = (&'a str, Vec<Change>)>) -> Vec<SharedChange> {
    let (mut shared, mut places) = (Vec::<SharedChange>::new(), HashMap::new());
    for (name, changes) in recordings {
        for change in changes {
            let place = *places.entry(change.id.clone()).or_insert(shared.len());
            if place == shared.len() {
                shared.push(SharedChange { change, recordings: Vec::new() });
            }
            shared[place].recordings.push(name.to_owned());
        }
    }
    shared.sort_by(|a, b| {
        b.recordings.len().cmp(&a.recordings.len()).then_with(|| a.recordings.cmp(&b.recordings))
    });
    shared
}

/// The changes that exactly the same recordings have. None of them can be accepted without the others.
pub fn sets(changes: &[SharedChange]) -> impl Iterator<Item = &[SharedChange]> {
    changes.chunk_by(|a, b| a.recordings == b.recordings)
}

/// What a report has room for: the first changes of the first sets, each set with the number that it leaves out.
pub fn shown(changes: &[SharedChange]) -> impl Iterator<Item = (&[SharedChange], usize)> {
    sets(changes).take(MAX_SHOWN_SETS).map(|set| {
        let (first, rest) = set.split_at(set.len().min(MAX_SHOWN_TOGETHER));
        (first, rest.len())
    })
}

/// How many are in the sets that are not [`shown`].
pub fn unshown(changes: &[SharedChange]) -> usize {
    sets(changes).skip(MAX_SHOWN_SETS).map(<[_]>::len).sum()
}

impl SharedChange {
    /// `16 recordings`, `add, remove` or `add, step 3`
    pub fn places(&self) -> String {
        match &self.recordings[..] {
            [only] => format!("{}, step {}", one_line(only), self.change.step),
            few if few.len() <= MAX_NAMES => one_line(&few.join(", ")),
            many => count(many.len(), "recording"),
        }
    }

    /// For a terminal.
    pub fn line(&self) -> String {
        let Change { id, summary, .. } = &self.change;
        format!("  {ID}{}{ID:#}  {} {BOLD}in {}{BOLD:#}\n", one_line(id), one_line(summary), self.places())
    }
}

/// For a terminal.
pub fn list(changes: &[SharedChange]) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n", count(changes.len(), "change"));
    for (first, more) in shown(changes) {
        text.extend(first.iter().map(SharedChange::line));
        if more > 0 {
            let _ = writeln!(text, "            and {more} more there");
        }
    }
    match unshown(changes) {
        0 => text,
        more => format!("{text}  and {more} more, which --json lists\n"),
    }
}
