//! What changed between two commits or times: recordings, programs, acceptances and probe calls.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Cursor;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::committed::Committed;
use super::provenance::{BaselineOrigin, Provenance, made_by};
use super::runs;
use crate::audit::entry::{Kind, Recording, Who};
use crate::audit::read::{EntryFilter, LogReader, LoggedEntry};
use crate::base::error::Result;
use crate::base::{Sha256, Verdict};
use crate::project::Project;
use crate::recording::cast::{self, Outline};

pub enum SuiteVersion {
    /// Anything that git takes for a commit.
    Commit(String),
    Time(DateTime<Utc>),
}

/// The JSON of `audit diff --json`.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    /// By name, with the hashes of their baselines.
    pub recordings: Vec<Changed>,
    /// By path: the programs that ran, and the files that their arguments name.
    pub programs: Vec<Changed>,
    pub accepted: Vec<Acceptance>,
    pub probes: Vec<ProbeChange>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Changed {
    pub name: String,
    pub old: Option<Sha256>,
    pub new: Option<Sha256>,
}

/// One replacement of a baseline.
#[derive(Debug, Default, Serialize)]
pub struct Acceptance {
    pub recording: String,
    /// `None` for a change that no entry made, which has none of the keys below.
    pub entry: Option<String>,
    pub kind: Option<String>,
    pub time: Option<DateTime<Utc>>,
    pub who: Option<Who>,
    pub why: Option<String>,
}

/// How often a call was made at either point.
#[derive(Debug, Serialize)]
pub struct ProbeChange {
    /// `None` for a call that an entry in between is the first to have.
    pub recording: Option<String>,
    pub call: String,
    pub old: usize,
    pub new: usize,
}

/// The suite at one point.
struct SuiteState<'a> {
    time: DateTime<Utc>,
    recordings: BTreeMap<String, KnownRecording<'a>>,
}

#[derive(Default)]
struct KnownRecording<'a> {
    baseline: Option<Sha256>,
    /// The hash of the committed file itself. It differs from `baseline` for a compressed recording that the
    /// first release accepted, since that logged the uncompressed cast.
    file: Option<Sha256>,
    /// Its last run, or else its making.
    last: Option<&'a Recording>,
    /// The probe calls of a committed baseline, which the log may lack.
    calls: Option<Vec<String>>,
}

impl KnownRecording<'_> {
    /// The cast of a last run that differed from the baseline.
    fn differing_cast(&self) -> Option<Sha256> {
        let last =
            self.last.filter(|last| last.verdict == Some(Verdict::Differs) && last.decision.is_none())?;
        last.new_cast.map(|cast| cast.sha256)
    }
}

impl LogReader {
    pub fn changes(&self, project: &Project, from: &SuiteVersion, to: &SuiteVersion) -> Result<Changes> {
        let listing = self.list(&EntryFilter::default())?;
        let entries = runs::in_order(listing.items);
        let provenance = Provenance::of(&entries);
        let state = |point: &SuiteVersion| match point {
            SuiteVersion::Commit(revision) => self.state_of_commit(project, &entries, &provenance, revision),
            SuiteVersion::Time(time) => Ok(state_at(&entries, *time)),
        };
        let (old, new) = (state(from)?, state(to)?);
        let between = |logged: &&LoggedEntry| old.time < logged.entry.time && logged.entry.time <= new.time;
        let are_times = matches!((from, to), (SuiteVersion::Time(_), SuiteVersion::Time(_)));

        let mut changes = Changes { warnings: listing.warnings, ..Changes::default() };
        let (unknown, mut programs) = (KnownRecording::default(), BTreeSet::new());
        for name in BTreeSet::from_iter(old.recordings.keys().chain(new.recordings.keys())) {
            let [old, new] = [&old, &new].map(|state| state.recordings.get(name).unwrap_or(&unknown));
            if old.baseline != new.baseline {
                changes.recordings.push(Changed { name: name.clone(), old: old.baseline, new: new.baseline });
                if !are_times && let Some(baseline) = new.baseline {
                    changes.accepted.extend(acceptances_leading_to(baseline, old, name, &provenance));
                }
            }
            programs.extend(changed_programs(old.last, new.last));
            if (old.baseline, old.differing_cast()) != (new.baseline, new.differing_cast()) {
                match self.calls_of(old)?.zip(self.calls_of(new)?) {
                    Some((old, new)) => changes.probes.extend(changed_calls(Some(name), &old, &new)),
                    None => changes
                        .warnings
                        .push(format!("the log lacks a cast of {name}, so its probe calls are not compared")),
                }
            }
        }
        changes.programs.extend(programs);
        if are_times {
            for logged in entries.iter().filter(between) {
                let replaced =
                    made_by(&logged.entry).into_iter().filter(|baseline| baseline.replaced.is_some());
                changes.accepted.extend(replaced.map(|baseline| Acceptance::of(baseline.name, logged)));
            }
        }
        changes.accepted.sort_by_key(|acceptance| acceptance.time);

        let mut firsts = self.calls_in(entries.iter().filter(between))?;
        if !firsts.is_empty() {
            let earlier = self.calls_in(entries.iter().filter(|logged| logged.entry.time <= old.time))?;
            let told: HashSet<_> =
                earlier.iter().chain(changes.probes.iter().map(|change| &change.call)).collect();
            firsts.retain(|call| !told.contains(call));
            changes.probes.extend(changed_calls(None, &[], &firsts));
        }
        Ok(changes)
    }

    fn calls_in<'a>(&self, entries: impl Iterator<Item = &'a LoggedEntry>) -> Result<Vec<String>> {
        let mut calls = Vec::new();
        for logged in entries {
            calls.extend(self.probes(logged)?.iter().map(ToString::to_string));
        }
        Ok(calls)
    }

    fn state_of_commit<'a>(
        &self,
        project: &Project,
        entries: &'a [LoggedEntry],
        provenance: &Provenance<'a>,
        revision: &str,
    ) -> Result<SuiteState<'a>> {
        let (store, commit) = self.project_commit(revision)?;
        let committed = Committed::new(&store.repo, project, commit)?;
        let mut runs = runs::of_commit(store, entries, commit)?;
        // A dirty run is of work towards a later commit, and a loosened one may be of another program.
        runs.retain(|run| run.logged.entry.dirty != Some(true) && run.logged.entry.loosened_by.is_empty());
        let made =
            DateTime::from_timestamp(store.repo.commit(commit)?.time().seconds(), 0).unwrap_or_default();
        let mut state = SuiteState {
            time: runs.last().map_or(made, |run| run.logged.entry.time),
            recordings: BTreeMap::new(),
        };
        for path in committed.suite(project)?.recordings {
            let Some(file) = committed.file(&path)? else { continue };
            let name = project.recording_name(&project.root.join(&path));
            let baseline = provenance.hash_of(&committed, &file)?;
            let origin = provenance.origins(baseline).first();
            state.time = origin.map_or(state.time, |origin| state.time.max(origin.logged.entry.time));
            let making = origin.and_then(|origin| run_that_made(origin, entries));
            let run = runs
                .iter()
                .rev()
                .map(|run| run.recording)
                .find(|run| run.name == name && run.program.is_some());
            let content = committed.content(&file)?;
            let (file, calls) = (Some(Sha256::of(&content)), calls_in_cast(content));
            state
                .recordings
                .insert(name, KnownRecording { baseline: Some(baseline), file, last: run.or(making), calls });
        }
        Ok(state)
    }

    /// `None` if its cast is not at hand.
    fn calls_of(&self, known: &KnownRecording<'_>) -> Result<Option<Vec<String>>> {
        let Some(baseline) = known.baseline else { return Ok(Some(Vec::new())) };
        if known.differing_cast().is_none() && known.calls.is_some() {
            return Ok(known.calls.clone());
        }
        // A compressed or stabilized baseline is stored under another hash until it is replayed.
        let logged = known.last.and_then(|last| last.new_cast.or(last.cast)).map(|cast| cast.sha256);
        for sha256 in [known.differing_cast().or(Some(baseline)), logged].into_iter().flatten() {
            if let Some(cast) = self.cast(sha256)? {
                return Ok(calls_in_cast(cast));
            }
        }
        Ok(None)
    }
}

/// A review runs nothing, so its run is that of the replay whose cast it accepted.
fn run_that_made<'a>(origin: &BaselineOrigin<'a>, entries: &'a [LoggedEntry]) -> Option<&'a Recording> {
    let entry = &origin.logged.entry;
    let own = entry.recordings.iter().find(|recording| recording.name == origin.baseline.name)?;
    if !entry.is(Kind::Review) {
        return Some(own);
    }
    let accepted = own.new_cast?.sha256;
    let replays = entries.iter().filter(|logged| logged.entry.is(Kind::Replay));
    let mut runs = replays.flat_map(|logged| &logged.entry.recordings);
    // An accepted cast loses its replay's remarks, and then only the findings tell which run it was.
    let has_findings =
        |run: &Recording| own.findings.is_some() && (run.cast, &run.findings) == (own.cast, &own.findings);
    runs.find(|run| has_findings(run) || run.new_cast.is_some_and(|cast| cast.sha256 == accepted))
}

/// What the log last saw of each recording. It cannot know that one was deleted.
fn state_at(entries: &[LoggedEntry], time: DateTime<Utc>) -> SuiteState<'_> {
    let mut recordings = BTreeMap::<_, KnownRecording<'_>>::new();
    for LoggedEntry { entry, .. } in entries.iter().filter(|logged| logged.entry.time <= time) {
        if entry.is(Kind::Bisect) || entry.is(Kind::Explore) || entry.stopped_early() {
            continue;
        }
        for recording in entry.recordings.iter().filter(|recording| recording.cast.is_some()) {
            let known = recordings.entry(recording.name.clone()).or_default();
            known.baseline = recording.cast.map(|cast| cast.sha256);
            if recording.program.is_some() && !entry.is(Kind::Review) {
                known.last = Some(recording);
            }
        }
        for baseline in made_by(entry) {
            recordings.entry(baseline.name).or_default().baseline = Some(baseline.sha256);
        }
    }
    SuiteState { time, recordings }
}

/// Follows each baseline back to the one that it replaced, as far as `old`. Oldest first.
fn acceptances_leading_to(
    new: Sha256,
    old: &KnownRecording<'_>,
    name: &str,
    provenance: &Provenance<'_>,
) -> Vec<Acceptance> {
    let (mut found, mut seen, mut next) = (Vec::new(), HashSet::new(), Some(new));
    while let Some(baseline) =
        next.filter(|baseline| ![old.baseline, old.file].contains(&Some(*baseline)) && seen.insert(*baseline))
    {
        let Some(origin) = provenance.origins(baseline).first() else {
            found.push(Acceptance { recording: name.to_owned(), ..Acceptance::default() });
            break;
        };
        next = origin.baseline.replaced;
        // A new recording was accepted by nobody.
        if next.is_some() || old.baseline.is_some() {
            found.push(Acceptance::of(name.to_owned(), origin.logged));
        }
    }
    found.reverse();
    found
}

impl Acceptance {
    fn of(recording: String, LoggedEntry { id, entry, .. }: &LoggedEntry) -> Self {
        Self {
            recording,
            entry: Some(id.clone()),
            kind: Some(entry.kind.clone()),
            time: Some(entry.time),
            who: Some(entry.who.clone()),
            why: entry.reason().map(str::to_owned),
        }
    }
}

fn changed_programs(old: Option<&Recording>, new: Option<&Recording>) -> Vec<Changed> {
    let [Some(old), Some(new)] = [old, new].map(|run| run?.program.as_ref()) else { return Vec::new() };
    // A session names its program as it was typed, and a replay as it was found.
    let mut changes = vec![Changed { name: new.path.clone(), old: old.sha256, new: new.sha256 }];
    let [old, new] = [old, new]
        .map(|program| BTreeMap::from_iter(program.files.iter().map(|file| (&file.path, file.sha256))));
    for &path in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        changes.push(Changed {
            name: path.clone(),
            old: old.get(path).copied(),
            new: new.get(path).copied(),
        });
    }
    changes.retain(|change| change.old != change.new);
    changes
}

fn calls_in_cast(cast: Vec<u8>) -> Option<Vec<String>> {
    let outline = cast::Reader::new(Cursor::new(cast), Path::new("cast")).and_then(Outline::read).ok()?;
    Some(outline.probes.iter().map(|(_, call)| call.to_string()).collect())
}

fn changed_calls(recording: Option<&String>, old: &[String], new: &[String]) -> Vec<ProbeChange> {
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for (side, calls) in [old, new].into_iter().enumerate() {
        for call in calls {
            counts.entry(call).or_default()[side] += 1;
        }
    }
    let changed = counts.into_iter().filter(|(_, [old, new])| old != new);
    changed
        .map(|(call, [old, new])| ProbeChange { recording: recording.cloned(), call: call.clone(), old, new })
        .collect()
}
