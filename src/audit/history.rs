//! The entries that earlier commits of a log added, changed or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::process::Stdio;
use std::thread;

use git2::Oid;

use super::git::{Repo, RepoPaths, RunGit, parse_oid};
use super::layout::AUDITS;
use super::message::Trailers;
use super::trees::LogFile;
use crate::base::Sha256;
use crate::base::error::{Context, Result};

/// Fewer are not worth a process of their own.
const CHANGES_PER_PROCESS: usize = 1000;

#[derive(Default)]
pub struct LogHistory {
    /// Each entry that a commit's trailer names, with that commit.
    pub added: Vec<(Sha256, Oid)>,
    /// Entry files that another kind of commit changed or removed, each with a commit that still had it.
    pub dropped: Vec<(LogFile, Oid)>,
}

/// A commit that has no trailers, against one of its parents.
struct PlainCommit {
    parent: Oid,
    tree: Oid,
}

impl LogHistory {
    /// Opens the repository anew, so that it can run beside other reading.
    pub fn read(place: &RepoPaths, base: &str, tip: Oid) -> Result<Self> {
        let repo = Repo::open(place.clone())?;
        let (mut history, mut changes, mut trees) = (Self::default(), Vec::new(), BTreeMap::new());
        let (mut waiting, mut seen) = (vec![tip], BTreeSet::new());
        while let Some(id) = waiting.pop() {
            let commit = repo.commit(id)?;
            trees.insert(id, commit.tree_id());
            waiting.extend(commit.parent_ids().filter(|parent| seen.insert(*parent)));
            match Trailers::of(&commit, base) {
                Some(trailers) => history.added.push((trailers.entry, id)),
                None => changes
                    .extend(commit.parent_ids().map(|parent| PlainCommit { parent, tree: commit.tree_id() })),
            }
        }
        repo.fetch_missing(changes.iter().flat_map(|change| [trees[&change.parent], change.tree]))?;

        let processes = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        thread::scope(|scope| -> Result<()> {
            let mut running = Vec::new();
            for share in changes.chunks(changes.len().div_ceil(processes).max(CHANGES_PER_PROCESS)) {
                let compare = || dropped_in(place, base, share, &trees);
                running.push(thread::Builder::new().spawn_scoped(scope, compare).cannot("start a thread")?);
            }
            for share in running {
                history.dropped.extend(share.join().expect("comparing does not panic")?);
            }
            Ok(())
        })?;
        Ok(history)
    }
}

/// git compares a long row of packed trees about ten times as fast as libgit2 reads them.
fn dropped_in(
    place: &RepoPaths,
    base: &str,
    changes: &[PlainCommit],
    trees: &BTreeMap<Oid, Oid>,
) -> Result<Vec<(LogFile, Oid)>> {
    let pairs: String =
        changes.iter().map(|change| format!("{} {}\n", trees[&change.parent], change.tree)).collect();
    let mut git = place.git();
    git.env("GIT_FLUSH", "0").args([
        "--no-replace-objects",
        "--literal-pathspecs",
        "diff-tree",
        "--stdin",
        "-r",
    ]);
    git.args(["--no-renames", "--diff-filter=DMT", "--"]).arg(format!("{base}{AUDITS}"));
    let printed = git.run_with_input(pairs.as_bytes(), Stdio::piped())?;

    let (mut dropped, mut changes, mut current) = (Vec::new(), changes.iter(), None);
    for line in String::from_utf8_lossy(&printed).lines() {
        // git repeats each pair, and then lists its files.
        match line.strip_prefix(':') {
            None => current = changes.next(),
            Some(file) => dropped.extend(old_entry_file(file).zip(current.map(|change| change.parent))),
        }
    }
    Ok(dropped)
}

/// Reads `MODE MODE OLD NEW STATUS<tab>PATH`. Only the project's folder can make git quote the path.
fn old_entry_file(line: &str) -> Option<LogFile> {
    let (fields, path) = line.split_once('\t')?;
    let path = path[path.rfind(&format!("{AUDITS}/"))?..].trim_end_matches('"').to_owned();
    Some(LogFile { path, blob: parse_oid(fields.split(' ').nth(2)?)? }).filter(LogFile::is_entry)
}
