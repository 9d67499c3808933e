//! The changes of a whole suite, each once: what every report leads with.

use std::collections::HashMap;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::base::text::{count, one_line};
use crate::judge::Change;
use crate::workflows::replay::Outcome;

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

/// The worst come first, and of those alike the most widespread.
pub fn group<'a>(recordings: impl IntoIterator<Item = (&'a str, Vec<Change>)>) -> Vec<SharedChange> {
    let (mut shared, mut places) = (Vec::<SharedChange>::new(), HashMap::new());
    for (name, changes) in recordings {
        for change in changes {
            let place = *places.entry(change.id.clone()).or_insert(shared.len());
            match shared.get_mut(place) {
                Some(known) => known.change.new |= change.new,
                None => shared.push(SharedChange { change, recordings: Vec::new() }),
            }
            shared[place].recordings.push(name.to_owned());
        }
    }
    shared.sort_by_key(|one| (one.change.rank(), std::cmp::Reverse(one.recordings.len())));
    shared
}

/// The changes that exactly the same recordings have. None of them can be accepted without the others.
pub fn sets(changes: &[SharedChange]) -> Vec<Vec<SharedChange>> {
    let (mut sets, mut places) = (Vec::<Vec<SharedChange>>::new(), HashMap::new());
    for shared in changes {
        let place = *places.entry(&shared.recordings).or_insert(sets.len());
        sets.resize(sets.len().max(place + 1), Vec::new());
        sets[place].push(shared.clone());
    }
    sets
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

/// What an entry leads with, unless all is new.
pub fn news(changes: &[SharedChange]) -> Option<String> {
    let new: Vec<_> = changes.iter().filter(|shared| shared.change.new).collect();
    let lines = new
        .iter()
        .map(|shared| format!("  {}  {} in {}\n", shared.change.id, shared.change.summary, shared.places()));
    let head = format!("{} of {} new since the last replay\n", new.len(), count(changes.len(), "change"));
    (new.len() < changes.len()).then(|| head + &lines.collect::<String>() + "\n")
}

/// For a terminal.
pub fn list(changes: &[SharedChange]) -> String {
    let lines = String::from_iter(changes.iter().map(SharedChange::line));
    format!("{BOLD}{}{BOLD:#}\n{lines}", count(changes.len(), "change"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::{Difference, DifferenceKind, Masks, changed_rows};
    use crate::terminal::screen::Emulator;

    fn outcome(name: &str, old: &str, new: &str) -> Outcome {
        let [old, new] = [old, new].map(|text| {
            let mut emulator = Emulator::new(crate::base::Size::new(40, 3).unwrap());
            emulator.feed(text, None);
            emulator.screen()
        });
        let mut difference = Difference::at_step(DifferenceKind::Text, 1, String::new());
        difference.rows = changed_rows(&old, &new, &Masks::default());
        let mut outcome = Outcome::default();
        outcome.amend(|raw| {
            raw.name = name.to_owned();
            raw.comparison.add([difference]);
        });
        outcome
    }

    #[test]
    fn one_change_in_2000_recordings_is_apart_from_what_each_has_of_its_own() {
        let each =
            |number| outcome(&format!("r{number}"), "my Tasks id a", &format!("my Todos id b{number}"));
        let changes = of(&Vec::from_iter((0..2000).map(each)));
        assert_eq!((changes.len(), changes[0].places()), (2001, "2000 recordings".to_owned()));
        assert_eq!(changes[0].change.summary, "`Tasks` -> `Todos`");
        assert_eq!(list(&changes).lines().count(), 2002);
    }

    #[test]
    fn what_is_withheld_or_left_out_equals_nothing_else() {
        let mut outcomes = ["a", "b", "c", "d"].map(|name| outcome(name, "my Tasks here", "my Todos here"));
        outcomes[0].amend(|raw| raw.withhold());
        outcomes[1].amend(|raw| raw.withhold());
        outcomes[2].amend(|raw| raw.comparison.omitted = 1);
        let places: Vec<_> = of(&outcomes).iter().map(SharedChange::places).collect();
        assert_eq!(places, ["c, d", "a, step 1", "b, step 1", "c, step 1"]);
    }
}
