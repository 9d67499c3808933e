//! The repository and the branch that hold a project's log.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use git2::{Commit, ErrorCode, Oid, Repository, RepositoryInitOptions, RepositoryOpenFlags, TreeEntry};

use super::settings::{DEFAULT_BRANCH, Target};
use super::trees;
use crate::error::{Context, Error, Result};
use crate::project::Project;
use crate::values::Sha256;

const FALLBACK: &str = "audit.git";

pub struct Store {
    pub repo: Repository,
    pub target: Target,
    /// The folder in each commit that holds `audits` and `probes`: empty, or ending in `/`.
    pub base: String,
    /// Why the log is not in the project's own repository.
    pub fallback_reason: Option<String>,
}

/// Where the log ends now.
pub struct Tip<'repo> {
    /// The ref to move: a branch, or a detached `HEAD`.
    pub reference: String,
    /// Its value, if it exists.
    pub current: Option<Oid>,
    pub commit: Option<Commit<'repo>>,
    /// The remote whose log a fresh clone continues.
    pub inherited_from: Option<String>,
}

impl Store {
    /// The store, unless it is a fallback repository that nothing has made yet.
    pub fn find(project: &Project, target: &Target) -> Result<Option<Self>> {
        match open(&project.root, RepositoryOpenFlags::empty()) {
            Ok(repo) => Self::in_project(repo, project, target).map(Some),
            Err(_) if !project.local_folder().join(FALLBACK).exists() => Ok(None),
            Err(cause) => Self::in_fallback(project, target, &cause).map(Some),
        }
    }

    pub fn find_or_create(project: &Project, target: &Target) -> Result<Self> {
        match open(&project.root, RepositoryOpenFlags::empty()) {
            Ok(repo) => Self::in_project(repo, project, target),
            Err(cause) => Self::in_fallback(project, target, &cause),
        }
    }

    fn in_project(repo: Repository, project: &Project, target: &Target) -> Result<Self> {
        let mut base = String::new();
        if let (Target::Head, Some(work_tree)) = (target, repo.workdir()) {
            let root = project.root.canonicalize().cannot_on("find", &project.root)?;
            let below = root.strip_prefix(work_tree).ok().and_then(Path::to_str).ok_or_else(|| {
                Error::invalid("the project has no UTF-8 path within git's work tree").at(root.display())
            })?;
            if !below.is_empty() {
                base = format!("{below}/");
            }
        }
        Ok(Self { repo, target: target.clone(), base, fallback_reason: None })
    }

    fn in_fallback(project: &Project, target: &Target, cause: &git2::Error) -> Result<Self> {
        let path = project.local_folder().join(FALLBACK);
        if !path.exists() {
            create_bare(&project.create_local_folder()?, &path)?;
        }
        let repo = open(&path, RepositoryOpenFlags::NO_SEARCH).git().cannot_on("open", &path)?;
        let reason = match cause.code() {
            ErrorCode::NotFound => "There is no git repository here".to_owned(),
            _ => format!("libgit2 cannot open this repository ({})", cause.message()),
        };
        let target = match target {
            Target::Head => Target::Branch(DEFAULT_BRANCH.to_owned()),
            branch => branch.clone(),
        };
        Ok(Self { repo, target, base: String::new(), fallback_reason: Some(reason) })
    }

    pub fn fallback_notice(&self) -> Option<String> {
        let reason = self.fallback_reason.as_ref()?;
        Some(format!("{reason}, so the audit log is the repository .tuirec/{FALLBACK}."))
    }

    pub fn tip(&self) -> Result<Tip<'_>> {
        let reference = match &self.target {
            Target::Branch(name) => format!("refs/heads/{name}"),
            Target::Head => {
                let head = self.repo.find_reference("HEAD").git()?;
                head.symbolic_target().git()?.unwrap_or("HEAD").to_owned()
            }
        };
        let current = self.resolve(&reference)?;
        let (inherited_from, inherited) =
            if current.is_none() { self.remote_tip()?.unzip() } else { (None, None) };
        let commit = current.or(inherited).map(|id| self.repo.find_commit(id)).transpose().git()?;
        Ok(Tip { reference, current, commit, inherited_from })
    }

    /// The branch as `origin` has it, or else the first other remote.
    fn remote_tip(&self) -> Result<Option<(String, Oid)>> {
        let Target::Branch(branch) = &self.target else { return Ok(None) };
        let remotes = self.repo.remotes().git()?;
        let others = remotes.iter_bytes().filter_map(|name| str::from_utf8(name).ok());
        for remote in ["origin"].into_iter().chain(others) {
            if let Some(id) = self.resolve(&format!("refs/remotes/{remote}/{branch}"))? {
                return Ok(Some((remote.to_owned(), id)));
            }
        }
        Ok(None)
    }

    pub fn resolve(&self, reference: &str) -> Result<Option<Oid>> {
        self.repo.refname_to_id(reference).if_found()
    }

    /// The ref that remembers how far `remote` had got. Unlike a remote-tracking branch, it is not
    /// moved by `git fetch`, so it still shows a rewrite afterwards.
    pub fn seen_reference(&self, remote: &str) -> String {
        format!("refs/tuirec/seen/{}", Sha256::of(format!("{remote}\n{}", self.target).as_bytes()).short())
    }

    /// The commit that the project has checked out.
    pub fn project_commit(&self) -> Option<Oid> {
        self.repo.refname_to_id("HEAD").ok().filter(|_| self.fallback_reason.is_none())
    }

    /// The file or folder at one of the log's paths.
    pub fn item(&self, commit: Option<&Commit<'_>>, path: &str) -> Result<Option<TreeEntry<'static>>> {
        let Some(commit) = commit else { return Ok(None) };
        commit.tree().git()?.get_path(Path::new(&format!("{}{path}", self.base))).if_found()
    }

    pub fn folder(&self, commit: Option<&Commit<'_>>, name: &str) -> Result<Option<Oid>> {
        Ok(self.item(commit, name)?.as_ref().and_then(trees::as_folder))
    }

    /// For locks and caches, shared by all work trees of the repository.
    pub fn state_folder(&self) -> PathBuf {
        self.repo.commondir().join("tuirec")
    }

    /// The user's own git, on this repository.
    pub fn git_command(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.repo.workdir().unwrap_or(self.repo.path()));
        git.arg("--git-dir").arg(self.repo.path());
        git
    }
}

/// Opens a repository with the configuration that git itself would read.
pub fn open(path: &Path, flags: RepositoryOpenFlags) -> Result<Repository, git2::Error> {
    Repository::open_ext(path, flags | RepositoryOpenFlags::FROM_ENV, [] as [&OsStr; 0])
}

/// Built aside and renamed, so that racing and killed writers leave a whole repository or none.
fn create_bare(folder: &Path, path: &Path) -> Result<()> {
    let aside = tempfile::tempdir_in(folder).cannot_on("create", path)?;
    let built = aside.path().join(FALLBACK);
    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false).initial_head(&format!("refs/heads/{DEFAULT_BRANCH}"));
    Repository::init_opts(&built, &options).git().cannot_on("create", path)?;
    super::durable::sync_all(&[built.join("HEAD"), built.join("config"), built.clone()])?;
    match fs::rename(&built, path) {
        Err(_) if path.exists() => Ok(()),
        renamed => renamed.cannot_on("create", path),
    }
}

/// libgit2's errors as ours, without its class and code numbers.
pub trait GitResult<T> {
    fn git(self) -> Result<T>;

    /// As [`git`](Self::git), but "not found" is `None`.
    fn if_found(self) -> Result<Option<T>>;
}

impl<T> GitResult<T> for Result<T, git2::Error> {
    fn git(self) -> Result<T> {
        self.map_err(|cause| Error::system(cause.message().trim_end_matches([':', ' '])))
    }

    fn if_found(self) -> Result<Option<T>> {
        match self {
            Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
            other => other.git().map(Some),
        }
    }
}
