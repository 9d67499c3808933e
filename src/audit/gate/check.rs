//! Whether the log shows that a commit was tested, and passed.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use git2::Oid;
use serde::Serialize;

use super::committed::{Committed, Suite};
use super::provenance::Provenance;
use super::runs::{self, LoggedRun};
use crate::audit::git::Repo;
use crate::audit::read::{LogReader, LoggedEntry};
use crate::audit::verify::{Problem, VerifiedLog};
use crate::base::error::Result;
use crate::base::{Sha256, Verdict};
use crate::project::{CONFIG_FILE, Project};

pub struct Demands {
    /// Anything that git takes for a commit.
    pub commit: String,
    /// A run counts only if it has all of these.
    pub labels: Vec<String>,
    /// An entry counts only if git trusts the signature of the commit that added it.
    pub signed: bool,
}

/// The JSON of `audit check --json`.
#[derive(Debug, Serialize)]
pub struct CommitCheck {
    pub passed: bool,
    pub commit: String,
    /// Those of `audit verify`.
    pub problems: BTreeSet<Problem>,
    pub recordings: Vec<RecordingStatus>,
}

#[derive(Debug, Serialize)]
pub struct RecordingStatus {
    pub name: String,
    /// The id of the entry whose `same` counts.
    pub run: Option<String>,
    /// The id of the entry that made the baseline.
    pub origin: Option<String>,
    pub failures: Vec<CheckFailure>,
}

#[derive(Debug, Serialize)]
pub struct CheckFailure {
    pub kind: FailureKind,
    /// The id of the entry that is at fault, if one is.
    pub entry: Option<String>,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    Untested,
    Differs,
    Error,
    Dirty,
    Loosened,
    Unlabelled,
    Unsigned,
    /// The baseline was not written by tuirec.
    Unlogged,
}

/// The entry that counts, or why none does.
type Evidence<'a> = Result<&'a LoggedEntry, CheckFailure>;

impl RecordingStatus {
    /// For a recording whose runs cannot be judged at all.
    fn failed(name: String, kind: FailureKind, detail: &str) -> Self {
        Self { name, run: None, origin: None, failures: vec![CheckFailure::without_entry(kind, detail)] }
    }

    fn of(name: String, run: Evidence<'_>, origin: Option<Evidence<'_>>) -> Self {
        let id = |found: &Evidence<'_>| found.as_ref().ok().map(|logged| logged.id.clone());
        let (run_id, origin_id) = (id(&run), origin.as_ref().and_then(id));
        let failures = run.err().into_iter().chain(origin.and_then(Result::err)).collect();
        Self { name, run: run_id, origin: origin_id, failures }
    }
}

impl CheckFailure {
    fn without_entry(kind: FailureKind, detail: &str) -> Self {
        Self { kind, entry: None, detail: detail.to_owned() }
    }

    fn of(kind: FailureKind, logged: &LoggedEntry, what: impl std::fmt::Display) -> Self {
        Self { kind, entry: Some(logged.id.clone()), detail: format!("entry {} {what}", logged.id) }
    }
}

impl LogReader {
    pub fn check(&self, project: &Project, demands: &Demands) -> Result<CommitCheck> {
        let (store, commit) = self.project_commit(&demands.commit)?;
        let VerifiedLog { verification, entries, added } = self.examine()?;
        let entries = runs::in_order(entries);
        let mut gate = Gate {
            demands,
            committed: Committed::new(&store.repo, project, commit)?,
            provenance: Provenance::of(&entries),
            signatures: Signatures::new(&store.repo, added),
            runs: runs::of_commit(store, &entries, commit)?,
            committed_hashes: HashMap::new(),
        };
        let mut recordings = Vec::new();
        let Suite { recordings: paths, elsewhere, .. } = gate.committed.suite(project)?;
        for path in &paths {
            recordings.push(gate.status(project.recording_name(&project.root.join(path)), path)?);
        }
        for folder in &elsewhere {
            recordings.extend(gate.statuses_elsewhere(project, folder)?);
        }
        for path in gate.committed.missing_variants(&paths)? {
            let name = project.recording_name(&project.root.join(path));
            let detail = "the commit has no baseline for this variant";
            recordings.push(RecordingStatus::failed(name, FailureKind::Untested, detail));
        }
        let all_pass = !recordings.is_empty() && recordings.iter().all(|one| one.failures.is_empty());
        Ok(CommitCheck {
            passed: all_pass && verification.verified,
            commit: commit.to_string(),
            problems: verification.problems,
            recordings,
        })
    }
}

struct Gate<'a> {
    demands: &'a Demands,
    committed: Committed<'a>,
    provenance: Provenance<'a>,
    signatures: Signatures<'a>,
    /// Those of the commit, oldest first.
    runs: Vec<LoggedRun<'a>>,
    /// Whether the commit has this hash at this path. `None` if it has no such file.
    committed_hashes: HashMap<(String, Option<Sha256>), Option<bool>>,
}

impl<'a> Gate<'a> {
    fn status(&mut self, name: String, path: &str) -> Result<RecordingStatus> {
        let Some(file) = self.committed.file(path)? else {
            let detail = "it is a link to a file that the commit lacks";
            return Ok(RecordingStatus::failed(name, FailureKind::Unlogged, detail));
        };
        let cast_of = |run: &LoggedRun<'_>| run.recording.cast.map(|cast| cast.sha256);
        let baseline =
            self.committed.sha256(&file, |hash| self.runs.iter().any(|run| cast_of(run) == Some(hash)))?;
        // A run calls `recordings/a.cast.zst` just `a`. `name` is that only while the work tree still has the file.
        let names_it = |run: &LoggedRun<'_>| path == format!("recordings/{}.cast.zst", run.recording.name);
        // A run of the same bytes under another name may have had another variant's variables. So its `same`
        // does not count, and its difference does.
        let differs = |run: &LoggedRun<'_>| run.recording.verdict == Some(Verdict::Differs);
        let is_of_it = |run: &&LoggedRun<'_>| {
            run.recording.name == name || (cast_of(run) == Some(baseline) && (names_it(run) || differs(run)))
        };
        let runs: Vec<_> = self.runs.iter().filter(is_of_it).copied().collect();

        let run = self.passing_run(&runs, Some(baseline))?;
        let origin = self.origin(self.provenance.hash_of(&self.committed, &file)?)?;
        Ok(RecordingStatus::of(name, run, Some(origin)))
    }

    /// The recordings in a folder that the commit does not hold: those that are there now, and those that its runs
    /// found there. Another repository's log may have made them, so only their runs are judged.
    fn statuses_elsewhere(&mut self, project: &Project, folder: &str) -> Result<Vec<RecordingStatus>> {
        let place = project.root.join(folder);
        let is_there =
            |name: &String| project.recording_path_from(&project.root, Path::new(name)).starts_with(&place);
        let mut names: BTreeSet<_> =
            self.runs.iter().map(|run| run.recording.name.clone()).filter(is_there).collect();
        names.extend(Project::recordings_in(&place)?.iter().map(|path| project.recording_name(path)));
        // A submodule that is not checked out is an empty folder.
        let is_absent = place.read_dir().map_or_else(|_| !place.exists(), |mut items| items.next().is_none());
        if names.is_empty() && is_absent {
            let detail =
                "it leads out of the commit, and no replay at this commit had a recording from there";
            return Ok(vec![RecordingStatus::failed(folder.to_owned(), FailureKind::Untested, detail)]);
        }
        let mut statuses = Vec::new();
        for name in names {
            let runs: Vec<_> = self.runs.iter().filter(|run| run.recording.name == name).copied().collect();
            let latest = runs.iter().rev().find_map(|run| run.recording.cast).map(|cast| cast.sha256);
            statuses.push(RecordingStatus::of(name, self.passing_run(&runs, latest)?, None));
        }
        Ok(statuses)
    }

    /// The newest run that counts, unless another differs. Else why the run that comes closest does not count.
    fn passing_run(&mut self, runs: &[LoggedRun<'a>], baseline: Option<Sha256>) -> Result<Evidence<'a>> {
        let (mut clean_same, mut dirty_same, mut other) = (None, None, None);
        for run in runs.iter().rev() {
            let LoggedRun { logged, recording } = *run;
            match (recording.verdict, self.difference_from_commit(run, baseline)?) {
                (Some(Verdict::Same), None) => match self.flaw(logged)? {
                    None => return Ok(self.contradiction(run, runs, baseline)?.map_or(Ok(logged), Err)),
                    flaw => clean_same = clean_same.or(flaw),
                },
                (Some(Verdict::Same), dirty) => dirty_same = dirty_same.or(dirty),
                (Some(Verdict::Differs), None) => {
                    return Ok(Err(CheckFailure::of(FailureKind::Differs, logged, "found that it differs")));
                }
                (Some(Verdict::Differs), dirty) => other = other.or(dirty),
                _ => {
                    let what = format!("is an error: {}", recording.error.as_deref().unwrap_or_default());
                    other = other.or(Some(CheckFailure::of(FailureKind::Error, logged, what)));
                }
            }
        }
        let untested =
            CheckFailure::without_entry(FailureKind::Untested, "the log has no replay of it at this commit");
        Ok(Err(clean_same.or(dirty_same).or(other).unwrap_or(untested)))
    }

    /// A program that fails only now and then must not pass by being run until it does.
    fn contradiction(
        &mut self,
        passed: &LoggedRun<'_>,
        runs: &[LoggedRun<'_>],
        baseline: Option<Sha256>,
    ) -> Result<Option<CheckFailure>> {
        for run in runs.iter().rev().filter(|run| run.recording.verdict == Some(Verdict::Differs)) {
            if run.is_alike(passed) && self.difference_from_commit(run, baseline)?.is_none() {
                let what = format!(
                    "found that it differs, with the same program that passed in entry {}",
                    passed.logged.id
                );
                return Ok(Some(CheckFailure::of(FailureKind::Differs, run.logged, what)));
            }
        }
        Ok(None)
    }

    /// Why a run is not one of the commit as it is. The hashes catch a change that `git status` missed,
    /// as under `--assume-unchanged`.
    fn difference_from_commit(
        &mut self,
        run: &LoggedRun<'_>,
        baseline: Option<Sha256>,
    ) -> Result<Option<CheckFailure>> {
        let LoggedRun { logged, recording } = *run;
        let entry = &logged.entry;
        let dirty = |what: String| Ok(Some(CheckFailure::of(FailureKind::Dirty, logged, what)));
        match entry.dirty {
            None => return dirty("does not say whether its work tree was clean".to_owned()),
            Some(true) => {
                return dirty(format!("ran with uncommitted changes: {}", entry.uncommitted.join(", ")));
            }
            Some(false) => {}
        }
        if recording.cast.is_none_or(|cast| Some(cast.sha256) != baseline) {
            return dirty("ran another version of the recording than the commit's".to_owned());
        }
        let settings = entry.settings.as_ref().map(|settings| settings.sha256);
        if !self.has_committed(CONFIG_FILE, settings)?.unwrap_or(settings.is_none()) {
            return dirty(format!("ran with another {CONFIG_FILE} than the commit's"));
        }
        for (path, sha256) in recording.program.iter().flat_map(|program| program.hashes()) {
            if self.has_committed(path, Some(sha256))? == Some(false) {
                return dirty(format!("ran with another {path} than the commit's"));
            }
        }
        Ok(None)
    }

    fn has_committed(&mut self, path: &str, sha256: Option<Sha256>) -> Result<Option<bool>> {
        let key = (path.to_owned(), sha256);
        if let Some(known) = self.committed_hashes.get(&key) {
            return Ok(*known);
        }
        let file = self.committed.file(path)?;
        let found = file.map(|file| self.committed.sha256(&file, |hash| Some(hash) == sha256)).transpose()?;
        Ok(*self.committed_hashes.entry(key).or_insert(found.map(|found| Some(found) == sha256)))
    }

    /// Why a `same` from a clean tree does not count.
    fn flaw(&mut self, logged: &LoggedEntry) -> Result<Option<CheckFailure>> {
        let entry = &logged.entry;
        if !entry.loosened_by.is_empty() {
            let what = format!("ran with options that can hide a fault: {}", entry.loosened_by.join(", "));
            return Ok(Some(CheckFailure::of(FailureKind::Loosened, logged, what)));
        }
        if let Some(label) = self.demands.labels.iter().find(|label| !entry.labels.contains(label)) {
            let what = format!("lacks the label {label}");
            return Ok(Some(CheckFailure::of(FailureKind::Unlabelled, logged, what)));
        }
        self.lack_of_signature(logged, "")
    }

    fn origin(&mut self, baseline: Sha256) -> Result<Evidence<'a>> {
        let makers: Vec<_> = self.provenance.origins(baseline).iter().map(|origin| origin.logged).collect();
        let mut unsigned = None;
        for logged in makers.into_iter().rev() {
            match self.lack_of_signature(logged, "made its baseline, and ")? {
                None => return Ok(Ok(logged)),
                failure => unsigned = unsigned.or(failure),
            }
        }
        let detail = format!(
            "its baseline {} comes from no logged record, edit, stabilize or acceptance",
            baseline.short()
        );
        Ok(Err(unsigned.unwrap_or(CheckFailure::without_entry(FailureKind::Unlogged, &detail))))
    }

    fn lack_of_signature(&mut self, logged: &LoggedEntry, role: &str) -> Result<Option<CheckFailure>> {
        let distrust = if self.demands.signed { self.signatures.distrust_of(logged.sha256)? } else { None };
        let what = distrust.map(|why| format!("{role}is not signed by a trusted key: {why}"));
        Ok(what.map(|what| CheckFailure::of(FailureKind::Unsigned, logged, what)))
    }
}

/// A commit's signature covers its trailer, and so the entry's hash.
struct Signatures<'a> {
    repo: &'a Repo,
    commits: HashMap<Sha256, Vec<Oid>>,
    judged: HashMap<Sha256, Option<String>>,
}

impl<'a> Signatures<'a> {
    fn new(repo: &'a Repo, added: Vec<(Sha256, Oid)>) -> Self {
        let mut commits = HashMap::<_, Vec<_>>::new();
        for (entry, commit) in added {
            commits.entry(entry).or_default().push(commit);
        }
        Self { repo, commits, judged: HashMap::new() }
    }

    fn distrust_of(&mut self, entry: Sha256) -> Result<Option<String>> {
        if let Some(known) = self.judged.get(&entry) {
            return Ok(known.clone());
        }
        let mut distrust = Some("this clone lacks the commit that added it".to_owned());
        for commit in self.commits.get(&entry).into_iter().flatten() {
            distrust = self.repo.distrust_of(*commit)?;
            if distrust.is_none() {
                break;
            }
        }
        self.judged.insert(entry, distrust.clone());
        Ok(distrust)
    }
}
