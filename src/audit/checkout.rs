//! Keeping a work tree and its index in step when the log's branch is checked out there.
//!
//! The new files are written and staged before the branch moves. In the other order, a writer
//! killed in between would leave them staged as deleted, and the user's next commit would drop them.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use git2::{
    Index, IndexEntry, IndexEntryExtendedFlag, IndexTime, Oid, Repository, RepositoryOpenFlags,
    RepositoryState, Status, StatusOptions,
};
use serde::{Deserialize, Serialize};

use super::durable;
use super::store::{self, GitResult, Store};
use super::turn::{lock_of, wait_for_git_lock};
use crate::error::{Context, Error, Result};

pub struct Checkout {
    repo: Repository,
    folder: PathBuf,
}

/// What tuirec puts in `index.lock`. By it the next writer knows the lock, and what to take back.
#[derive(Serialize, Deserialize)]
struct Claim {
    tuirec_is_adding: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Edited,
    Removed,
}

impl Checkout {
    /// The work tree that has `reference` checked out, if any has.
    pub fn of(store: &Store, reference: &str) -> Option<Self> {
        let common = store.repo.commondir();
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let wanted = format!("ref: {reference}");
        let git_folder = [store.repo.path().to_owned(), common.to_owned()]
            .into_iter()
            .chain(linked.map(|item| item.path()))
            .find(|folder| {
                reference == "HEAD"
                    || fs::read_to_string(folder.join("HEAD")).is_ok_and(|head| head.trim_end() == wanted)
            });
        // A work tree that was deleted but not pruned cannot be opened, and needs no care.
        let repo = git_folder.and_then(|folder| store::open(&folder, RepositoryOpenFlags::NO_SEARCH).ok());
        repo.and_then(|repo| {
            let folder = repo.workdir().filter(|folder| folder.is_dir())?.to_owned();
            Some(Self { repo, folder })
        })
    }

    /// Adds `files` to the work tree and the index, and takes them back unless `move_ref` gives true.
    pub fn add(&self, files: &[(String, Oid)], move_ref: impl FnOnce() -> Result<bool>) -> Result<bool> {
        self.refuse_unfinished_work()?;
        let claim = Claim { tuirec_is_adding: files.iter().map(|(path, _)| path.clone()).collect() };
        self.lock_index(&claim)?;
        let moved = self.stage(files).and_then(|()| move_ref());
        let taken_back = if matches!(moved, Ok(true)) { Ok(()) } else { self.take_back(&claim) };
        let unlocked = self.unlock_index();
        moved.and_then(|moved| taken_back.and(unlocked).map(|()| moved))
    }

    /// The files below `folders` that differ from the commit, in the index or in the work tree.
    pub fn changed_files(&self, folders: &[String]) -> Result<Vec<(String, Change)>> {
        let mut options = StatusOptions::new();
        options.include_untracked(false).exclude_submodules(true).disable_pathspec_match(true);
        for folder in folders {
            options.pathspec(folder);
        }
        let index = self.repo.index().git()?;
        let mut changed = Vec::new();
        for file in self.repo.statuses(Some(&mut options)).git()?.iter() {
            let path = String::from_utf8_lossy(file.path_bytes()).into_owned();
            // libgit2 takes what a sparse checkout leaves out for deleted.
            let is_left_out = index.get_path(path.as_ref(), 0).is_some_and(|item| {
                IndexEntryExtendedFlag::from_bits_truncate(item.flags_extended).is_skip_worktree()
            });
            if file.status().intersects(Status::INDEX_MODIFIED | Status::WT_MODIFIED) {
                changed.push((path, Change::Edited));
            } else if file.status().intersects(Status::INDEX_DELETED | Status::WT_DELETED) && !is_left_out {
                changed.push((path, Change::Removed));
            }
        }
        Ok(changed)
    }

    fn refuse_unfinished_work(&self) -> Result<()> {
        let work = match self.repo.state() {
            RepositoryState::Merge => "merge",
            RepositoryState::Revert | RepositoryState::RevertSequence => "revert",
            RepositoryState::CherryPick | RepositoryState::CherryPickSequence => "cherry-pick",
            RepositoryState::Bisect => "bisect",
            _ => return Ok(()),
        };
        Err(Error::system(format!("a git {work} is in progress on the checked-out branch"))
            .with_hint("finish it first, or use --audit-branch tuirec/audit or --no-audit"))
    }

    fn index_file(&self) -> PathBuf {
        self.repo.path().join("index")
    }

    fn lock_index(&self, claim: &Claim) -> Result<()> {
        let lock = lock_of(&self.index_file());
        // It is our turn, so whichever tuirec wrote this claim is dead.
        if let Some(stale) = fs::read(&lock).ok().and_then(|text| serde_json::from_slice(&text).ok()) {
            self.take_back(&stale)?;
            self.unlock_index()?;
        }
        let text = serde_json::to_vec(claim).cannot("write JSON")?;
        wait_for_git_lock(&lock, || {
            // The lock appears with its text in it, or not at all.
            let mut file = tempfile::NamedTempFile::new_in(self.repo.path()).cannot_on("create", &lock)?;
            file.write_all(&text).cannot_on("write", &lock)?;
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

    fn stage(&self, files: &[(String, Oid)]) -> Result<()> {
        self.edit_index(|index| {
            if index.has_conflicts() {
                return Err(Error::system("the work tree has unresolved conflicts")
                    .with_hint("resolve them first, or use --audit-branch tuirec/audit or --no-audit"));
            }
            let mut written = Vec::new();
            for (path, blob) in files {
                let file = self.folder.join(path);
                let metadata = write_new(&file, self.repo.find_blob(*blob).git()?.content());
                index.add(&index_entry(path, *blob, &metadata.cannot_on("write", &file)?)).git()?;
                written.push(file);
            }
            durable::sync_all(&written)
        })
    }

    /// Removes the claimed files that did not get into a commit.
    fn take_back(&self, claim: &Claim) -> Result<()> {
        let committed = match self.repo.refname_to_id("HEAD").if_found()? {
            Some(head) => Some(self.repo.find_commit(head).and_then(|head| head.tree()).git()?),
            None => None,
        };
        let mut paths: Vec<_> = claim.tuirec_is_adding.iter().map(Path::new).collect();
        paths.retain(|path| committed.as_ref().is_none_or(|tree| tree.get_path(path).is_err()));
        for path in &paths {
            // It may never have been written.
            let _ = fs::remove_file(self.folder.join(path));
        }
        self.edit_index(|index| paths.iter().try_for_each(|path| index.remove(path, 0).if_found().map(drop)))
    }

    /// Edits a copy and renames it into place, since libgit2 would want the lock that we hold.
    fn edit_index(&self, edit: impl FnOnce(&mut Index) -> Result<()>) -> Result<()> {
        let (file, copy) = (self.index_file(), self.repo.path().join("tuirec-index"));
        for leftover in [&copy, &lock_of(&copy)] {
            let _ = fs::remove_file(leftover);
        }
        let modified = file.metadata().and_then(|metadata| metadata.modified()).ok();
        if modified.is_some() {
            fs::copy(&file, &copy).cannot_on("write", &copy)?;
        }
        let mut index = Index::open(&copy).git().cannot_on("read", &file)?;
        edit(&mut index)?;
        index.write().git()?;
        let replace = || {
            let new = fs::File::open(&copy)?;
            // git rereads files that are as new as the index. A later time would hide edits to them.
            modified.map_or(Ok(()), |time| new.set_modified(time))?;
            new.sync_all()?;
            fs::rename(&copy, &file)
        };
        replace().cannot_on("write", &file)
    }
}

/// Replaces whatever is there, and so never writes through a link.
fn write_new(file: &Path, content: &[u8]) -> io::Result<fs::Metadata> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let _ = fs::remove_file(file);
    fs::File::create_new(file)?.write_all(content)?;
    file.metadata()
}

/// The index keeps the low 32 bits of each number.
fn index_entry(path: &str, blob: Oid, file: &fs::Metadata) -> IndexEntry {
    IndexEntry {
        ctime: IndexTime::new(file.ctime() as i32, file.ctime_nsec() as u32),
        mtime: IndexTime::new(file.mtime() as i32, file.mtime_nsec() as u32),
        dev: file.dev() as u32,
        ino: file.ino() as u32,
        mode: git2::FileMode::Blob.into(),
        uid: file.uid(),
        gid: file.gid(),
        file_size: file.len() as u32,
        id: blob,
        flags: 0,
        flags_extended: 0,
        path: path.into(),
    }
}
