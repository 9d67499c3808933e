//! The entries in the order in which they were made, and the replays among them.

use std::collections::HashMap;

use chrono::TimeDelta;
use git2::Oid;

use crate::audit::entry::{Kind, Recording};
use crate::audit::git::parse_oid;
use crate::audit::read::LoggedEntry;
use crate::audit::store::Store;
use crate::base::error::Result;

/// One recording's part in one entry.
#[derive(Clone, Copy)]
pub struct LoggedRun<'a> {
    pub logged: &'a LoggedEntry,
    pub recording: &'a Recording,
}

/// The options that change what the program does. Masks only hide some of it.
const CHANGING_OPTIONS: [&str; 6] = ["command", "wrap", "env", "live", "confine", "when"];

impl LoggedRun<'_> {
    /// Whether it ran the same build as `plain`, in the same way. A build is known by its hashes, not by its path.
    pub fn is_alike(&self, plain: &LoggedRun<'_>) -> bool {
        let build = |run: &LoggedRun<'_>| -> Vec<_> {
            run.recording.program.iter().flat_map(|program| program.hashes()).map(|(_, hash)| hash).collect()
        };
        build(self) == build(plain)
            && !self.logged.entry.loosened_by.iter().any(|option| CHANGING_OPTIONS.contains(&option.as_str()))
    }
}

/// Oldest first. An entry comes after its parents, whatever their writers' clocks said.
pub fn in_order(mut entries: Vec<LoggedEntry>) -> Vec<LoggedEntry> {
    let by_hash: HashMap<_, _> = entries.iter().map(|logged| (logged.sha256, logged)).collect();
    let mut times = HashMap::new();
    let mut waiting = Vec::from_iter(&entries);
    while let Some(&logged) = waiting.last() {
        let parents = logged.entry.parents.iter().filter_map(|parent| by_hash.get(parent).copied());
        if let Some(untimed) = parents.clone().find(|parent| !times.contains_key(&parent.sha256)) {
            waiting.push(untimed);
            continue;
        }
        let after_parents = parents.map(|parent| times[&parent.sha256] + TimeDelta::nanoseconds(1));
        let time = after_parents.fold(logged.entry.time, Ord::max);
        times.insert(logged.sha256, time);
        waiting.pop();
    }
    entries.sort_by_cached_key(|logged| (times[&logged.sha256], logged.sha256));
    entries
}

/// The replays of a commit, in the order of `entries`.
pub fn of_commit<'a>(store: &Store, entries: &'a [LoggedEntry], commit: Oid) -> Result<Vec<LoggedRun<'a>>> {
    let mut equivalence = store.equivalence();
    let original = equivalence.original(commit)?;
    let mut runs = Vec::new();
    for logged in entries.iter().filter(|logged| logged.entry.is(Kind::Replay)) {
        if let Some(ran_at) = logged.entry.commit.as_deref().and_then(parse_oid)
            && equivalence.original(ran_at)? == original
        {
            runs.extend(logged.entry.recordings.iter().map(|recording| LoggedRun { logged, recording }));
        }
    }
    Ok(runs)
}
