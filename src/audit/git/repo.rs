//! An open repository, and reading its objects also where a partial clone has yet to fetch them.

use std::cell::{Cell, OnceCell};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git2::{Blob, Commit, ErrorCode, ObjectType, OdbLookupFlags, Oid, Repository, Tree, TreeEntry};

use super::command::{RepoPaths, RunGit};
use super::config::GitConfig;
use super::libgit2::{self, GitResult};
use super::locks::wait_for_flock;
use super::refs::Refs;
use super::write_lock::ReadyWriter;
use crate::base::error::{Context, Result};

pub struct Repo {
    pub place: RepoPaths,
    /// Read trees and blobs through the methods of `Repo`, which fetch what is missing.
    pub objects: Repository,
    pub refs: Refs,
    config: OnceCell<GitConfig>,
    pub(super) ready_writer: Cell<Option<ReadyWriter>>,
}

impl Repo {
    pub fn open(place: RepoPaths) -> Result<Self> {
        // From the folder of a linked work tree, libgit2 does not see that a clone is shallow.
        let objects = libgit2::open(&place.common).git()?;
        Ok(Self {
            objects,
            refs: Refs::open(&place)?,
            place,
            config: OnceCell::new(),
            ready_writer: Cell::new(None),
        })
    }

    pub fn at(git_folder: &Path) -> Result<Self> {
        let repo = libgit2::open(git_folder).git()?;
        Self::open(RepoPaths {
            git_folder: repo.path().to_owned(),
            common: repo.commondir().to_owned(),
            work_tree: repo.workdir().map(Path::to_owned),
        })
    }

    pub fn git(&self) -> Command {
        self.place.git()
    }

    pub fn config(&self) -> Result<&GitConfig> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let config = GitConfig::read(self.git())?;
        Ok(self.config.get_or_init(|| config))
    }

    /// For tuirec's locks and caches, shared by all work trees of the repository.
    pub fn state_folder(&self) -> PathBuf {
        self.place.common.join("tuirec")
    }

    /// Writes a file of the state folder.
    pub fn write_state(&self, file: &Path, content: &[u8]) -> Result<()> {
        fs::write(file, content).cannot_on("write", file)?;
        self.share(file)
    }

    /// Holds the `flock` of this name in the state folder.
    pub fn lock(&self, name: &str) -> Result<File> {
        self.lock_opened(self.lock_file(name)?, name)
    }

    /// The same with what [`Self::lock_file`] gave.
    pub(super) fn lock_opened(&self, file: File, name: &str) -> Result<File> {
        wait_for_flock(file, &self.state_folder().join(name))
    }

    pub(super) fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.state_folder().join(name);
        // Read now, so that other members of a shared repository are not kept out of a new file meanwhile.
        self.config()?;
        let open = || File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = fs::create_dir_all(self.state_folder()).and_then(|()| open()).cannot_on("write", &path)?;
        self.share(&path).map(|()| file)
    }

    /// The branch that is checked out, or `HEAD` if it is detached.
    pub fn checked_out(&self) -> Result<String> {
        self.refs.checked_out_in(&self.place.git_folder)
    }

    pub fn commit(&self, id: Oid) -> Result<Commit<'_>> {
        self.objects.find_commit(id).git()
    }

    pub fn tree(&self, id: Oid) -> Result<Tree<'_>> {
        self.find_or_fetch(id, || self.objects.find_tree(id))
    }

    pub fn blob(&self, id: Oid) -> Result<Blob<'_>> {
        self.find_or_fetch(id, || self.objects.find_blob(id))
    }

    pub fn empty_tree(&self) -> Result<Tree<'_>> {
        self.tree(self.written(self.objects.treebuilder(None).and_then(|builder| builder.write()).git()?)?)
    }

    /// The file or folder at `path` in a tree.
    pub fn item(&self, tree: Oid, path: &str) -> Result<Option<TreeEntry<'static>>> {
        let (name, below) = path.split_once('/').map_or((path, None), |(name, below)| (name, Some(below)));
        let item = self.tree(tree)?.get_name(name).map(|item| item.to_owned());
        match (below, item.as_ref().and_then(as_folder)) {
            (None, _) => Ok(item),
            (Some(below), Some(folder)) => self.item(folder, below),
            (Some(_), None) => Ok(None),
        }
    }

    fn find_or_fetch<T>(&self, id: Oid, find: impl Fn() -> Result<T, git2::Error>) -> Result<T> {
        match find() {
            Err(cause) if cause.code() == ErrorCode::NotFound => {
                self.fetch_missing([id]).and_then(|()| find().git())
            }
            found => found.git(),
        }
    }

    /// In a partial clone, gets those of these objects that it lacks, all in one request.
    pub fn fetch_missing(&self, ids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let objects = self.objects.odb().git()?;
        let missing = ids.into_iter().filter(|id| !objects.exists_ext(*id, OdbLookupFlags::NO_REFRESH));
        let missing: String = missing.map(|id| format!("{id}\n")).collect();
        if missing.is_empty() || !self.config()?.is_partial_clone() {
            return Ok(());
        }
        // git has no command that only fetches them. This one asks the right remotes for all at once.
        let mut git = self.git();
        git.args(["pack-objects", "--stdout", "--quiet", "--window=0"]);
        git.run_with_input(missing.as_bytes(), Stdio::null())
            .map_err(|error| error.at("cannot fetch what this partial clone lacks"))?;
        objects.refresh().git()
    }
}

pub fn as_folder(item: &TreeEntry<'_>) -> Option<Oid> {
    (item.kind() == Some(ObjectType::Tree)).then(|| item.id())
}
