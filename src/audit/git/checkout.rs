//! Keeping a work tree and its index in step when the log's branch is checked out there.
//!
//! The new files are written and staged before the branch moves. In the other order, a writer
//! killed in between would leave them staged as deleted, and the user's next commit would drop them.
//!
//! git edits the index, as a copy, while tuirec holds `index.lock` until the branch has moved: as
//! `git commit` does. So nobody commits or switches branches in between.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use git2::Oid;
use serde::{Deserialize, Serialize};

use super::command::RunGit;
use super::durable;
use super::locks::{lock_of, wait_for_git_lock};
use super::repo::Repo;
use super::write_lock::WriteLock;
use crate::base::error::{Context, Error, Result};

/// Keeps a command line far below any system's limit.
const PATHS_PER_COMMAND: usize = 500;

pub struct CheckedOutBranch {
    pub repo: Repo,
    folder: PathBuf,
}

/// What tuirec puts in `index.lock`. By it the next writer knows the lock, and what to take back.
#[derive(Serialize, Deserialize)]
struct Claim {
    tuirec_is_adding: Vec<String>,
}

impl CheckedOutBranch {
    /// The work tree that has `reference` checked out, if any has.
    pub fn of(repo: &Repo, reference: &str) -> Result<Option<Self>> {
        let place = &repo.place;
        let found = if repo.checked_out()? == reference {
            Some(Repo::open(place.clone())?)
        } else {
            let linked = fs::read_dir(place.common.join("worktrees")).into_iter().flatten().flatten();
            let mut others = linked.map(|item| item.path()).chain([place.common.clone()]);
            let has_it = |folder: &PathBuf| {
                *folder != place.git_folder
                    && repo.refs.checked_out_in(folder).is_ok_and(|branch| branch == reference)
            };
            // A work tree that was deleted but not pruned cannot be opened, and needs no care.
            others.find(has_it).and_then(|folder| Repo::at(&folder).ok())
        };
        Ok(found.and_then(|repo| {
            let folder = repo.place.work_tree.clone().filter(|folder| folder.is_dir())?;
            Some(Self { repo, folder })
        }))
    }

    /// Brings the work tree and the index from the tree `old` to `new`, which has `paths` too, and
    /// takes them back unless `move_ref` gives true.
    pub fn add(
        &self,
        write_lock: &WriteLock<'_>,
        [old, new]: [Oid; 2],
        paths: Vec<String>,
        move_ref: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        self.refuse_unfinished_work()?;
        let claim = Claim { tuirec_is_adding: paths };
        self.lock_index(write_lock, &claim)?;
        let moved = self.stage(write_lock, [old, new], &claim).and_then(|()| move_ref());
        let taken_back = if matches!(moved, Ok(true)) { Ok(()) } else { self.take_back(write_lock, &claim) };
        let unlocked = self.unlock_index();
        moved.and_then(|moved| taken_back.and(unlocked).map(|()| moved))
    }

    fn refuse_unfinished_work(&self) -> Result<()> {
        let has_file = |name| self.repo.place.git_folder.join(name).exists();
        let has_ref = |name| self.repo.refs.resolve(name).map(|id| id.is_some());
        let work = if has_file("MERGE_HEAD") {
            "merge"
        } else if has_ref("REVERT_HEAD")? {
            "revert"
        } else if has_ref("CHERRY_PICK_HEAD")? {
            "cherry-pick"
        } else if has_file("BISECT_LOG") {
            "bisect"
        } else {
            return Ok(());
        };
        Err(Error::system(format!("a git {work} is in progress on the checked-out branch"))
            .with_hint("finish it first, or use --audit-branch tuirec/audit or --no-audit"))
    }

    fn index_file(&self) -> PathBuf {
        self.repo.place.git_folder.join("index")
    }

    fn lock_index(&self, write_lock: &WriteLock<'_>, claim: &Claim) -> Result<()> {
        let lock = lock_of(&self.index_file());
        // We hold the write lock, so whichever tuirec wrote this claim is dead.
        if let Some(stale) = fs::read(&lock).ok().and_then(|text| serde_json::from_slice(&text).ok()) {
            self.take_back(write_lock, &stale)?;
            self.unlock_index()?;
        }
        let text = serde_json::to_vec(claim).cannot("write JSON")?;
        wait_for_git_lock(&lock, || {
            // The lock appears with its text in it, or not at all.
            let mut file =
                tempfile::NamedTempFile::new_in(&self.repo.place.git_folder).cannot_on("create", &lock)?;
            file.write_all(&text).cannot_on("write", &lock)?;
            self.repo.share(file.path())?;
            match file.persist_noclobber(&lock) {
                Err(cause) if cause.error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
                made => made.map(|_| Some(())).cannot_on("create", &lock),
            }
        })
    }

    fn unlock_index(&self) -> Result<()> {
        let lock = lock_of(&self.index_file());
        fs::remove_file(&lock).cannot_on("remove", &lock)
    }

    fn stage(&self, write_lock: &WriteLock<'_>, [old, new]: [Oid; 2], claim: &Claim) -> Result<()> {
        if !self.repo.git().args(["ls-files", "--unmerged"]).run()?.is_empty() {
            return Err(Error::system("the work tree has unresolved conflicts")
                .with_hint("resolve them first, or use --audit-branch tuirec/audit or --no-audit"));
        }
        let files: Vec<_> = claim.tuirec_is_adding.iter().map(|path| self.folder.join(path)).collect();
        // git overwrites no file that it does not know, such as a cast that `git reset` left behind.
        if files.iter().any(|file| file.symlink_metadata().is_ok()) {
            self.take_back(write_lock, claim)?;
        }
        let (old, new) = (old.to_string(), new.to_string());
        self.edit_index(write_lock, &["read-tree", "-m", "-u", "--no-recurse-submodules", &old, &new])?;
        durable::sync_all(&files)
    }

    /// Removes the claimed files that did not get into a commit.
    fn take_back(&self, write_lock: &WriteLock<'_>, claim: &Claim) -> Result<()> {
        let head = self.repo.refs.resolve("HEAD")?.map(|head| self.repo.commit(head)).transpose()?;
        let mut paths = Vec::new();
        for path in &claim.tuirec_is_adding {
            if head.as_ref().map_or(Ok(None), |head| self.repo.item(head.tree_id(), path))?.is_none() {
                // It may never have been written.
                let _ = fs::remove_file(self.folder.join(path));
                paths.push(path.as_str());
            }
        }
        for paths in paths.chunks(PATHS_PER_COMMAND) {
            self.edit_index(write_lock, &[&["update-index", "--force-remove", "--"], paths].concat())?;
        }
        Ok(())
    }

    /// Runs git on a copy of the index, and renames that into place.
    fn edit_index(&self, write_lock: &WriteLock<'_>, arguments: &[&str]) -> Result<()> {
        let (file, copy) = (self.index_file(), self.repo.place.git_folder.join("tuirec-index"));
        for leftover in [&copy, &lock_of(&copy)] {
            let _ = fs::remove_file(leftover);
        }
        if let Ok(modified) = file.metadata().and_then(|metadata| metadata.modified()) {
            // git rereads files that are as new as the index. A later time would hide edits to them.
            fs::copy(&file, &copy)
                .and_then(|_| fs::File::open(&copy)?.set_modified(modified))
                .cannot_on("write", &copy)?;
        }
        write_lock.run(self.repo.git().env("GIT_INDEX_FILE", &copy).args(arguments))?;
        match fs::File::open(&copy) {
            // There was no index, and nothing to remove from it.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            new => new
                .and_then(|new| new.sync_all())
                .and_then(|()| fs::rename(&copy, &file))
                .cannot_on("write", &file),
        }
    }
}
