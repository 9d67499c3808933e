//! Checking that every entry, and every file of an entry, is as it was written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::thread;

use git2::{Commit, Oid};
use serde::Serialize;

use super::git::{CheckedOutBranch, Untracked, short};
use super::history::LogHistory;
use super::layout::{self, AUDITS, PROBES, Role, id_of};
use super::read::{self, LogReader, LoggedEntry, Unusable};
use super::store::Store;
use super::trees::{self, LogFile};
use crate::base::Sha256;
use crate::base::error::{Context, Error, Result};

/// The JSON of `audit verify --json`.
#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub verified: bool,
    pub entries: usize,
    /// The entries that have no child. Their hashes cover all other entries.
    pub heads: Vec<Sha256>,
    pub problems: BTreeSet<Problem>,
    /// Casts and attachments that were stored and are no longer. That is no problem.
    pub absent: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    /// The entry's id. Only a file that no entry names has none.
    pub entry: Option<String>,
    pub kind: ProblemKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProblemKind {
    Edited,
    Removed,
    Broken,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.kind {
            ProblemKind::Edited => "was edited",
            ProblemKind::Removed => "was removed",
            ProblemKind::Broken => "is broken",
        };
        match &self.entry {
            Some(id) => write!(f, "entry {id} {what}: {}", self.detail),
            None => write!(f, "a file {what}: {}", self.detail),
        }
    }
}

pub(super) struct VerifiedLog {
    pub verification: Verification,
    /// The sound ones.
    pub entries: Vec<LoggedEntry>,
    /// See [`LogHistory::added`].
    pub added: Vec<(Sha256, Oid)>,
}

impl LogReader {
    /// Checks the whole log, and that it still has each of `anchors`. No log at all is an error.
    pub fn verify(&self, anchors: &[Sha256]) -> Result<Verification> {
        let mut check = Check::default();
        self.run(&mut check)?;
        for anchor in anchors {
            check.require(*anchor, "it is the anchor");
        }
        let verification = check.finish();
        if verification.verified && verification.entries == 0 {
            return Err(Error::invalid(format!("there is no audit log on {} to verify", self.target)).with_hint(
                "`tuirec audit sync` fetches the log of a remote, and --audit-branch reads another branch or HEAD",
            ));
        }
        Ok(verification)
    }

    /// Checks the whole log, and keeps what it read.
    pub(super) fn examine(&self) -> Result<VerifiedLog> {
        let mut check = Check { entries: Some(Vec::new()), ..Check::default() };
        self.run(&mut check)?;
        let (entries, added) = (check.entries.take().unwrap_or_default(), std::mem::take(&mut check.added));
        Ok(VerifiedLog { verification: check.finish(), entries, added })
    }

    fn run(&self, check: &mut Check) -> Result<()> {
        let Some((store, tip)) = self.snapshot()? else { return Ok(()) };
        check.commit(store, &tip)?;
        check.work_tree(store)
    }
}

/// The problems of the log as `commit` has it.
pub fn problems_at(store: &Store, commit: &Commit<'_>) -> Result<BTreeSet<Problem>> {
    let mut check = Check::default();
    check.commit(store, commit)?;
    Ok(check.finish().problems)
}

#[derive(Default)]
struct Check {
    found: Verification,
    /// The sound entries, if they are wanted afterwards.
    entries: Option<Vec<LoggedEntry>>,
    added: Vec<(Sha256, Oid)>,
    /// The id of each entry file, with its hash if it is sound.
    present: HashMap<String, Option<Sha256>>,
    /// Each entry that is named as a parent, and one of its children.
    children: BTreeMap<Sha256, Sha256>,
    /// The ids of missing entries, each with the first sign that it was there.
    missing: BTreeMap<String, String>,
    /// The files that are not entries: their hashes, or why they cannot be read.
    hashes: HashMap<String, Result<Sha256>>,
    /// Those of them that an entry names, and the first entry that does.
    owners: HashMap<String, String>,
}

impl Check {
    fn commit(&mut self, store: &Store, tip: &Commit<'_>) -> Result<()> {
        let files = [read::files_in(store, tip, AUDITS)?, read::files_in(store, tip, PROBES)?].concat();
        let (entries, others): (Vec<_>, Vec<_>) = files.into_iter().partition(LogFile::is_entry);
        let (place, base, tip) = (&store.repo.place, &store.base, tip.id());
        let history = thread::scope(|scope| {
            let read = || LogHistory::read(place, base, tip);
            let history = thread::Builder::new().spawn_scoped(scope, read).cannot("start a thread")?;
            trees::read_each(&store.repo, &others, |file, content| {
                self.hashes.insert(file.path.clone(), content.map(Sha256::of));
                Ok(())
            })?;
            trees::read_each(&store.repo, &entries, |file, content| self.entry_file(file, content))?;
            history.join().expect("reading the history does not panic")
        })?;
        for (parent, child) in self.children.clone() {
            self.require(parent, &format!("it is a parent of {}", id_of(child)));
        }
        self.history(store, history)?;
        for file in &others {
            self.unclaimed(file);
        }
        Ok(())
    }

    fn entry_file(&mut self, file: &LogFile, content: Result<&[u8]>) -> Result<()> {
        let Some(Role::Entry { id }) = file.role() else { return Ok(()) };
        let path = &file.path;
        let loaded = read::parse(file, content);
        self.present.insert(id.to_owned(), loaded.as_ref().ok().map(|logged| logged.sha256));
        match loaded {
            Ok(logged) if logged.paths().entry == *path => {
                self.entry(&logged);
                if let Some(entries) = &mut self.entries {
                    entries.push(logged);
                }
            }
            Ok(logged) => {
                self.report(id, ProblemKind::Broken, format!("{path} belongs at {}", logged.paths().entry))
            }
            Err(Unusable::Edited) => {
                self.report(id, ProblemKind::Edited, format!("{path} does not have the hash in its name"))
            }
            Err(Unusable::Broken(cause)) => self.report(id, ProblemKind::Broken, format!("{path}: {cause}")),
            Err(Unusable::LaterVersion(version)) => return Err(read::later_version(file, version)),
        }
        Ok(())
    }

    fn entry(&mut self, logged: &LoggedEntry) {
        let LoggedEntry { id, sha256, entry } = logged;
        self.children.extend(entry.parents.iter().map(|parent| (*parent, *sha256)));
        let paths = logged.paths();
        for (path, hash) in [(paths.diff, entry.diff_sha256), (paths.probes, entry.probes_sha256)] {
            if hash.is_some_and(|hash| !self.has_file(id, &path, hash)) {
                self.report(id, ProblemKind::Broken, format!("its file {path} was removed"));
            }
        }
        let casts = entry
            .casts()
            .filter(|cast| cast.stored)
            .map(|cast| (layout::cast_path(cast.sha256), cast.sha256));
        let attachments =
            entry.attachments.iter().map(|file| (layout::attachment_path(file.sha256), file.sha256));
        for (path, hash) in casts.chain(attachments) {
            if !self.has_file(id, &path, hash) {
                self.found.absent.insert(path);
            }
        }
    }

    /// Whether the file is there. If so, it must have the hash that the entry `id` gives for it.
    fn has_file(&mut self, id: &str, path: &str, expected: Sha256) -> bool {
        match self.hashes.get(path) {
            None => return false,
            Some(Ok(hash)) if *hash == expected => {}
            Some(Ok(_)) => self.report(id, ProblemKind::Edited, format!("its file {path} has another hash")),
            Some(Err(cause)) => self.report(id, ProblemKind::Broken, format!("{path}: {}", cause.message())),
        }
        self.owners.entry(path.to_owned()).or_insert_with(|| id.to_owned());
        true
    }

    /// Looks at a file that no entry names.
    fn unclaimed(&mut self, file: &LogFile) {
        let path = &file.path;
        match file.role().filter(|_| !self.owners.contains_key(path)) {
            Some(Role::Diff { id } | Role::Probes { id }) => match self.present.get(id) {
                None => self.note_missing(id, &format!("its file {path} is left")),
                Some(Some(_)) => self.report(id, ProblemKind::Edited, format!("{path} was added to it")),
                Some(None) => {}
            },
            Some(Role::Content(name)) if !matches!(self.hashes[path], Ok(hash) if hash == name) => {
                let detail = format!("{path} does not have the hash in its name");
                self.found.problems.insert(Problem { entry: None, kind: ProblemKind::Edited, detail });
            }
            _ => {}
        }
    }

    /// No other entry names the newest ones, so their removal shows only in the commits.
    fn history(&mut self, store: &Store, LogHistory { added, dropped }: LogHistory) -> Result<()> {
        for (entry, commit) in &added {
            self.require(*entry, &format!("commit {} added it", short(*commit)));
        }
        self.added = added;
        let (files, commits): (Vec<_>, Vec<_>) = dropped.into_iter().unzip();
        let blobs: Vec<_> = files.iter().map(|file| file.blob).collect();
        store.repo.read_blobs(&blobs, |index, content| {
            if let Ok(logged) = read::parse(&files[index], content) {
                self.require(logged.sha256, &format!("commit {} had it", short(commits[index])));
            }
            Ok(())
        })
    }

    /// Where the log is checked out, people read it from the work tree.
    fn work_tree(&mut self, store: &Store) -> Result<()> {
        let Some(checkout) = CheckedOutBranch::of(&store.repo, &store.tip()?.reference)? else {
            return Ok(());
        };
        let folders = [AUDITS, PROBES].map(|name| format!("{}{name}", store.base));
        let changed = checkout.repo.status(Untracked::Ignored, &folders)?;
        for file in changed.iter().filter(|file| file.is_edited() || file.is_removed()) {
            let path = file.path.strip_prefix(&store.base).unwrap_or(&file.path);
            let (id, kind) = match (Role::of(path), file.is_edited()) {
                (Some(Role::Content(_)), false) => continue,
                (Some(Role::Entry { id }), false) => (Some(id.to_owned()), ProblemKind::Removed),
                (Some(Role::Entry { id }), true) => (Some(id.to_owned()), ProblemKind::Edited),
                (_, false) => (self.owners.get(path).cloned(), ProblemKind::Broken),
                (_, true) => (self.owners.get(path).cloned(), ProblemKind::Edited),
            };
            if let Some(id) = id.filter(|id| self.present.contains_key(id)) {
                self.report(&id, kind, format!("{path} has a change that is not committed"));
            }
        }
        Ok(())
    }

    fn require(&mut self, entry: Sha256, reason: &str) {
        let id = id_of(entry);
        match self.present.get(&id) {
            None => self.note_missing(&id, reason),
            Some(Some(found)) if *found != entry => {
                self.report(&id, ProblemKind::Edited, format!("its hash is not {entry}, though {reason}"));
            }
            // Sound, or reported already.
            Some(_) => {}
        }
    }

    fn note_missing(&mut self, id: &str, reason: &str) {
        self.missing.entry(id.to_owned()).or_insert_with(|| reason.to_owned());
    }

    fn report(&mut self, id: &str, kind: ProblemKind, detail: String) {
        self.found.problems.insert(Problem { entry: Some(id.to_owned()), kind, detail });
    }

    fn finish(mut self) -> Verification {
        for (id, reason) in std::mem::take(&mut self.missing) {
            self.report(&id, ProblemKind::Removed, format!("the log lacks it, though {reason}"));
        }
        let heads: BTreeSet<_> =
            self.present.values().flatten().filter(|entry| !self.children.contains_key(entry)).collect();
        Verification {
            verified: self.found.problems.is_empty(),
            entries: self.present.len(),
            heads: heads.into_iter().copied().collect(),
            ..self.found
        }
    }
}
