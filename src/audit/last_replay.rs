//! What the log knows of each recording's last replay.

use std::collections::{HashMap, HashSet};

use super::{AuditSettings, EntryFilter, Kind, LogReader};
use crate::base::Verdict;
use crate::project::Project;

const ENTRIES_SEARCHED: usize = 1000;

/// For each of these recordings, the ids of the changes in its last logged replay that came to a verdict. With no
/// log to read, none is known.
pub fn last_logged_changes(
    project: &Project,
    settings: Option<&AuditSettings>,
    names: &[&str],
) -> HashMap<String, HashSet<String>> {
    let mut known = HashMap::new();
    if names.is_empty() {
        return known;
    }
    let target =
        settings.map_or_else(|| AuditSettings::of(project).map(|it| it.target), |it| Ok(it.target.clone()));
    let filter =
        EntryFilter { kind: Some(Kind::Replay.name().to_owned()), ..EntryFilter::newest(ENTRIES_SEARCHED) };
    let Ok(entries) = target.and_then(|target| LogReader::open(project, &target)?.list(&filter)) else {
        return known;
    };
    let names = HashSet::<&str>::from_iter(names.iter().copied());
    for recording in entries.items.iter().flat_map(|logged| &logged.entry.recordings) {
        if recording.verdict != Some(Verdict::Error) && names.contains(recording.name.as_str()) {
            let ids = recording.changes().filter_map(|change| change["id"].as_str()).map(str::to_owned);
            known.entry(recording.name.clone()).or_insert_with(|| ids.collect());
        }
    }
    known
}
