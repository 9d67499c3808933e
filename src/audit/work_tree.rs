//! Which commit a run was of, and whether the files that it ran among were that commit's.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use git2::Oid;

use super::entry::ProjectSettings;
use super::git::{Located, Repo, Untracked, locate};
use super::layout::{PROBES, Role};
use super::trees;
use crate::base::Sha256;
use crate::base::error::{Context, Error, Result};
use crate::project::{CONFIG_FILE, Project};

/// The project at one moment.
#[derive(Clone, Debug, Default)]
pub struct WorkTree {
    pub(super) commit: Option<Oid>,
    /// The files that differ from the commit, from the repository's root. `None` if git could not tell.
    pub(super) changes: Option<BTreeSet<String>>,
    pub(super) settings: Option<ProjectSettings>,
}

/// The project's own repository, if it has one that can be used.
pub struct ProjectRepo(pub(super) Option<Repo>);

impl ProjectRepo {
    pub fn find(project: &Project) -> Self {
        match locate(&project.root) {
            Ok(Located::Usable(repo)) => Self(Some(repo)),
            _ => Self(None),
        }
    }

    /// Take this before a run, so that a change that is committed or undone meanwhile still counts.
    pub fn work_tree(&self, project: &Project) -> WorkTree {
        WorkTree::in_repo(self.0.as_ref(), project)
    }

    /// Reads git's settings and starts git for an entry. If that fails, the entry tries again, and reports it.
    pub fn expect_entry(&self) {
        self.0.iter().for_each(|repo| drop(repo.expect_writer()));
    }
}

impl WorkTree {
    pub(super) fn in_repo(repo: Option<&Repo>, project: &Project) -> Self {
        let commit = repo.and_then(head_of);
        let changes = repo
            .filter(|_| commit.is_some())
            .and_then(|repo| changes(repo, &project.root, Untracked::Listed).ok());
        let settings = Sha256::of_file(&project.root.join(CONFIG_FILE)).ok().map(|sha256| ProjectSettings {
            sha256,
            masks: project.config.masks.iter().filter_map(|mask| serde_json::to_value(mask).ok()).collect(),
            presets: project.config.presets.clone(),
        });
        Self { commit, changes, settings }
    }

    /// Adds what has been edited, committed or checked out since. New files are the run's own output.
    pub(super) fn with_changes_since(mut self, repo: &Repo, root: &Path) -> Self {
        if let Some(commit) = self.commit
            && self.changes.as_ref().is_some_and(BTreeSet::is_empty)
        {
            self.changes = changes_since(repo, root, commit).ok();
        }
        self
    }
}

/// The path of `root` in the repository's commits: empty, or ending in `/`.
pub fn folder_in_commits(repo: &Repo, root: &Path) -> Result<String> {
    let Some(work_tree) = &repo.place.work_tree else { return Ok(String::new()) };
    let root = root.canonicalize().cannot_on("find", root)?;
    match root.strip_prefix(work_tree).ok().and_then(Path::to_str) {
        Some("") => Ok(String::new()),
        Some(below) => Ok(format!("{below}/")),
        None => {
            Err(Error::invalid("the project has no UTF-8 path within git's work tree").at(root.display()))
        }
    }
}

pub fn head_of(repo: &Repo) -> Option<Oid> {
    repo.refs.resolve("HEAD").ok().flatten()
}

fn changes_since(repo: &Repo, root: &Path, commit: Oid) -> Result<BTreeSet<String>> {
    let mut changed = changes(repo, root, Untracked::Ignored)?;
    if let Some(now) = head_of(repo).filter(|now| *now != commit) {
        let base = folder_in_commits(repo, root)?;
        let [old, new] = [repo.commit(commit)?.tree_id(), repo.commit(now)?.tree_id()];
        changed.extend(trees::first_difference(repo, old, new, |path| !is_of_log(path, &base))?);
    }
    Ok(changed)
}

fn changes(repo: &Repo, root: &Path, untracked: Untracked) -> Result<BTreeSet<String>> {
    let base = folder_in_commits(repo, root)?;
    let folder = repo.place.work_tree.as_deref().unwrap_or(root);
    let mut changed = BTreeSet::new();
    for file in repo.status(untracked, &[])? {
        let is_own_output = file.is_untracked() && is_standard_output(&folder.join(&file.path));
        if !is_own_output && !is_of_log(&file.path, &base) {
            changed.insert(file.path);
        }
    }
    Ok(changed)
}

/// The shell creates `result.json` before it starts `tuirec replay --json > result.json`.
fn is_standard_output(path: &Path) -> bool {
    let Ok(file) = path.metadata() else { return false };
    let outputs =
        ["/dev/fd/1", "/dev/fd/2"].into_iter().filter_map(|output| Path::new(output).metadata().ok());
    outputs.map(|output| (output.dev(), output.ino())).any(|output| output == (file.dev(), file.ino()))
}

/// Whether a path of the repository is an entry's file, or holds probe calls that wait for an entry.
fn is_of_log(path: &str, base: &str) -> bool {
    let Some(path) = path.strip_prefix(base) else { return false };
    let is_spool = matches!(path.split_once('/'), Some((PROBES, name)) if name.ends_with(".jsonl") && !name.contains('/'));
    is_spool || Role::of(path).is_some()
}

/// Tells which commits stand for the same project. With the log on `HEAD`, each entry is a new commit.
pub struct Equivalence<'a> {
    repo: &'a Repo,
    /// `None` if the log has a branch of its own.
    base: Option<&'a str>,
    originals: BTreeMap<Oid, Oid>,
}

impl<'a> Equivalence<'a> {
    pub fn new(repo: &'a Repo, base: Option<&'a str>) -> Self {
        Self { repo, base, originals: BTreeMap::new() }
    }

    /// The commit itself, or else the last before it that changed more than the log.
    pub fn original(&mut self, mut commit: Oid) -> Result<Oid> {
        let Some(base) = self.base else { return Ok(commit) };
        let mut passed = Vec::new();
        while !self.originals.contains_key(&commit) {
            passed.push(commit);
            // The commit of an entry may have been rebased away, or lie beyond a shallow clone.
            let Ok(found) = self.repo.commit(commit) else { break };
            let Ok(parent) = found.parent(0) else { break };
            let is_work = |path: &str| !is_of_log(path, base);
            if trees::first_difference(self.repo, parent.tree_id(), found.tree_id(), is_work)?.is_some() {
                break;
            }
            commit = parent.id();
        }
        let original = self.originals.get(&commit).copied().unwrap_or(commit);
        self.originals.extend(passed.into_iter().map(|commit| (commit, original)));
        Ok(original)
    }
}
