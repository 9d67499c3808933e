//! Reading entries and their files.

use std::cmp::Reverse;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use git2::{Commit, Oid};
use serde::Serialize;

use super::entry::{ChainLink, Entry, VERSION};
use super::layout::{self, AUDITS, EntryPaths, PROBES, Role, id_of};
use super::settings::AuditBranch;
use super::spool::{self, Waiting};
use super::store::Store;
use super::trees::{self, LogFile};
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::base::{Sha256, Verdict};
use crate::project::Project;
use crate::recording::probe::Call;

/// Stands for the newest entry wherever an id is asked for.
const LATEST: &str = "latest";

/// A project's audit log as it was when opened. A log that does not exist reads as empty.
pub struct LogReader {
    pub(super) store: Option<Store>,
    tip: Option<Oid>,
    pub(super) target: AuditBranch,
    root: PathBuf,
}

/// An entry whose file is as it was written. Its JSON is that of `audit log --json`.
#[derive(Clone, Debug, Serialize)]
pub struct LoggedEntry {
    pub id: String,
    pub sha256: Sha256,
    #[serde(flatten)]
    pub entry: Entry,
}

/// Why an entry's file gives no entry.
pub(super) enum Unusable {
    Edited,
    Broken(String),
    LaterVersion(u32),
}

/// Which entries to list. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct EntryFilter {
    /// An entry must have all of these.
    pub labels: Vec<String>,
    /// That of `recording` if one is given, else of the whole entry.
    pub verdict: Option<Verdict>,
    pub recording: Option<String>,
    pub kind: Option<String>,
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    /// A commit's id, or the start of one.
    pub commit: Option<String>,
    /// A part of a name or an e-mail address, in any case.
    pub who: Option<String>,
    pub limit: Option<usize>,
}

/// What was found, and what the user should know about the rest.
pub struct EntryList<T> {
    pub items: Vec<T>,
    pub warnings: Vec<String>,
}

impl LogReader {
    pub fn open(project: &Project, target: &AuditBranch) -> Result<Self> {
        let open = || {
            let store = Store::find(project, target)?;
            let tip =
                store.as_ref().map(Store::tip).transpose()?.and_then(|tip| tip.commit).map(|tip| tip.id());
            let target = store.as_ref().map_or(target, |store| &store.target).clone();
            Ok(Self { store, tip, target, root: project.root.clone() })
        };
        open().map_err(|error: Error| error.at("cannot read the audit log"))
    }

    pub(super) fn snapshot(&self) -> Result<Option<(&Store, Commit<'_>)>> {
        let Some((store, tip)) = self.store.as_ref().zip(self.tip) else { return Ok(None) };
        Ok(Some((store, store.repo.commit(tip)?)))
    }

    /// The store, and the commit of the project that git calls `revision`.
    pub(super) fn project_commit(&self, revision: &str) -> Result<(&Store, Oid)> {
        let store = self.store.as_ref().filter(|store| store.is_projects_own).ok_or_else(|| {
            Error::invalid("the audit log is not in a git repository that has the project's commits")
                .with_hint("once the project has one, the next entry copies the log into it")
        })?;
        let commit = store.repo.commit_named(revision)?;
        Ok((store, commit.ok_or_else(|| Error::invalid(format!("git knows no commit {revision:?}")))?))
    }

    pub fn commit_id(&self, revision: &str) -> Option<String> {
        self.project_commit(revision).ok().map(|(_, commit)| commit.to_string())
    }

    /// The entries that pass `filter`, newest first.
    pub fn list(&self, filter: &EntryFilter) -> Result<EntryList<LoggedEntry>> {
        let mut listing = EntryList { items: Vec::new(), warnings: Vec::new() };
        let Some((store, tip)) = self.snapshot()? else { return Ok(listing) };
        let mut files = files_in(store, &tip, AUDITS)?;
        files.retain(LogFile::is_entry);
        files.sort_by(|a, b| b.path.cmp(&a.path));
        let mut unusable = 0;
        // Month by month, since a limit may make the older ones needless.
        for month in files.chunk_by(|a, b| a.path.split('/').nth(1) == b.path.split('/').nth(1)) {
            trees::read_each(&store.repo, month, |file, content| {
                match parse(file, content) {
                    Ok(logged) if filter.accepts(&logged.entry) => listing.items.push(logged),
                    Ok(_) => {}
                    Err(_) => unusable += 1,
                }
                Ok(())
            })?;
            if filter.limit.is_some_and(|limit| listing.items.len() >= limit) {
                break;
            }
        }
        listing.items.sort_by_key(|logged| Reverse((logged.entry.time, logged.sha256)));
        listing.items.truncate(filter.limit.unwrap_or(usize::MAX));
        if unusable > 0 {
            let files = count(unusable, "entry file");
            listing
                .warnings
                .push(format!("left out {files} that cannot be used; `tuirec audit verify` says why"));
        }
        Ok(listing)
    }

    /// The entry with this id or SHA-256, or the only one whose id starts so, or `latest`.
    pub fn find(&self, wanted: &str) -> Result<LoggedEntry> {
        let unknown = || {
            Error::invalid(format!("the audit log on {} has no entry {wanted:?}", self.target))
                .with_hint("`tuirec audit log` lists the entries")
        };
        if wanted == LATEST {
            return self.list(&EntryFilter::newest(1))?.items.pop().ok_or_else(unknown);
        }
        let (store, tip) = self.snapshot()?.filter(|_| !wanted.is_empty()).ok_or_else(unknown)?;
        let start = wanted.to_ascii_lowercase();
        let mut files = files_in(store, &tip, AUDITS)?;
        files.retain(|file| matches!(file.role(), Some(Role::Entry { id }) if id.starts_with(&start) || start.starts_with(id)));
        match files.as_slice() {
            [] => Err(unknown()),
            [file] => match parse(file, Ok(store.repo.blob(file.blob)?.content())) {
                Ok(logged) if logged.sha256.to_string().starts_with(&start) => Ok(logged),
                Ok(_) => Err(unknown()),
                Err(Unusable::LaterVersion(version)) => Err(later_version(file, version)),
                Err(_) => Err(damaged(&file.path)),
            },
            several => {
                Err(Error::invalid(format!("the ids of {} entries start with {wanted:?}", several.len()))
                    .with_hint("give more digits"))
            }
        }
    }

    pub fn diff(&self, logged: &LoggedEntry) -> Result<Option<String>> {
        let bytes = self.own_file(&logged.paths().diff, logged.entry.diff_sha256)?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub fn probes(&self, logged: &LoggedEntry) -> Result<Vec<Call>> {
        let bytes = self.own_file(&logged.paths().probes, logged.entry.probes_sha256)?;
        Ok(spool::parse_calls(&bytes.unwrap_or_default()).collect())
    }

    /// Every call, whether an entry has it yet or not, oldest first.
    pub fn all_probes(&self) -> Result<EntryList<Call>> {
        let EntryList { items: entries, mut warnings } = self.list(&EntryFilter::default())?;
        if let Some((store, tip)) = self.snapshot()? {
            store.repo.fetch_missing(files_in(store, &tip, PROBES)?.iter().map(|file| file.blob))?;
        }
        let mut calls = Vec::new();
        for logged in entries.iter().rev() {
            match self.probes(logged) {
                Ok(more) => calls.extend(more),
                Err(error) => warnings.push(error.message().to_owned()),
            }
        }
        let waiting = match self.snapshot()? {
            Some((store, tip)) => Waiting::in_log(store, Some(&tip), &self.root)?,
            None => Waiting::without_log(&self.root),
        };
        calls.extend(waiting.calls);
        calls.sort_by_key(|call| call.time);
        warnings.extend(waiting.notices);
        Ok(EntryList { items: calls, warnings })
    }

    /// The bytes of the recording's file, unless it was logged by its hash only, or purged.
    pub fn cast(&self, sha256: Sha256) -> Result<Option<Vec<u8>>> {
        self.file(&layout::cast_path(sha256), sha256)
    }

    /// A cast or an attachment.
    pub fn content(&self, sha256: Sha256) -> Result<Option<Vec<u8>>> {
        self.cast(sha256)?
            .map_or_else(|| self.file(&layout::attachment_path(sha256), sha256), |cast| Ok(Some(cast)))
    }

    fn own_file(&self, path: &str, sha256: Option<Sha256>) -> Result<Option<Vec<u8>>> {
        sha256.map(|sha256| self.file(path, sha256)?.ok_or_else(|| damaged(path))).transpose()
    }

    fn file(&self, path: &str, sha256: Sha256) -> Result<Option<Vec<u8>>> {
        let Some((store, tip)) = self.snapshot()? else { return Ok(None) };
        let Some(item) = store.item(Some(&tip), path)? else { return Ok(None) };
        let blob = store.repo.blob(item.id()).map_err(|error| error.at(path))?;
        if Sha256::of(blob.content()) != sha256 {
            return Err(damaged(path));
        }
        Ok(Some(blob.content().to_owned()))
    }
}

impl LoggedEntry {
    pub(super) fn paths(&self) -> EntryPaths {
        EntryPaths::new(self.sha256, self.entry.time)
    }
}

impl EntryFilter {
    pub fn newest(count: usize) -> Self {
        Self { limit: Some(count), ..Self::default() }
    }

    fn accepts(&self, entry: &Entry) -> bool {
        let has_verdict = |verdict: Option<Verdict>| self.verdict.is_none() || verdict == self.verdict;
        let has_outcome = match &self.recording {
            Some(name) => entry
                .recordings
                .iter()
                .any(|one| one.name == *name && has_verdict(one.verdict.or(entry.verdict))),
            None => has_verdict(entry.verdict),
        };
        has_outcome
            && self.labels.iter().all(|label| entry.labels.contains(label))
            && self.kind.as_ref().is_none_or(|kind| entry.kind == *kind)
            && self.since.is_none_or(|since| entry.time >= since)
            && self.until.is_none_or(|until| entry.time <= until)
            && self
                .commit
                .as_ref()
                .is_none_or(|id| entry.commit.as_ref().is_some_and(|commit| commit.starts_with(id)))
            && self.who.as_ref().is_none_or(|text| {
                let mut people = [&entry.who].into_iter().chain(&entry.started_by);
                people.any(|who| who.to_string().to_lowercase().contains(&text.to_lowercase()))
            })
    }
}

pub(super) fn files_in(store: &Store, commit: &Commit<'_>, folder: &str) -> Result<Vec<LogFile>> {
    trees::only_in(&store.repo, folder, store.folder(Some(commit), folder)?, None)
}

pub(super) fn parse(file: &LogFile, content: Result<&[u8]>) -> Result<LoggedEntry, Unusable> {
    let content = content.map_err(|cause| Unusable::Broken(cause.message().to_owned()))?;
    let broken = |cause: serde_json::Error| Unusable::Broken(cause.to_string());
    let sha256 = Sha256::of(content);
    let id = id_of(sha256);
    if file.role() != Some(Role::Entry { id: &id }) {
        serde_json::from_slice::<serde::de::IgnoredAny>(content).map_err(broken)?;
        return Err(Unusable::Edited);
    }
    let entry = serde_json::from_slice::<Entry>(content);
    let version = match &entry {
        Ok(entry) => entry.version,
        Err(_) => serde_json::from_slice::<ChainLink>(content).map_err(broken)?.version,
    };
    if version > VERSION {
        return Err(Unusable::LaterVersion(version));
    }
    Ok(LoggedEntry { id, sha256, entry: entry.map_err(broken)? })
}

pub(super) fn later_version(file: &LogFile, version: u32) -> Error {
    Error::invalid(format!("this tuirec reads version {VERSION} of an entry, not version {version}"))
        .at(&file.path)
        .with_hint("upgrade tuirec")
}

fn damaged(path: &str) -> Error {
    Error::invalid(format!("{path} in the audit log is not as it was written"))
        .with_hint("run `tuirec audit verify`")
}
