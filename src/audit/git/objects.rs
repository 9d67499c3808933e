//! Writing objects, and keeping them until a ref leads to them.
//!
//! `git gc --prune=now` deletes each loose object that no ref led to when it looked. That may be long before it
//! deletes them, so an object can vanish even after its ref has moved. A pack that is written after the move is
//! safe: git drops only the packs that it listed before it looked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use git2::{ObjectType, Oid};

use super::command::RunGit;
use super::durable::sync_all;
use super::libgit2::{self, GitResult};
use super::repo::{Repo, as_folder};
use crate::base::error::{Error, Result};

/// Each `git gc` prunes once, so only a series of them can use these up.
const ATTEMPTS: usize = 20;

/// After this, git too takes `gc.pid` for the leftover of a killed gc.
const LONGEST_GC: Duration = Duration::from_secs(12 * 3600);

/// A commit that no ref leads to yet, with a copy of each object that its parents lack.
pub struct NewCommit<'repo> {
    pub id: Oid,
    repo: &'repo Repo,
    objects: Vec<(Oid, ObjectType, Vec<u8>)>,
}

impl Repo {
    pub fn write_blob(&self, content: &[u8]) -> Result<Oid> {
        self.written(self.objects.blob(content).git()?)
    }

    /// Takes an object that libgit2 has just written.
    pub fn written(&self, id: Oid) -> Result<Oid> {
        self.share(&self.loose_file(id)).map(|()| id)
    }

    /// The same for a tree, which was made from the trees `old`.
    pub fn written_tree(&self, id: Oid, old: &[Oid]) -> Result<Oid> {
        self.only_in(id, old)?.into_iter().try_for_each(|id| self.written(id).map(drop)).map(|()| id)
    }

    /// Fails, with an error of libgit2, if the object's file is gone. `objects` may still remember it.
    pub fn require_on_disk(&self, id: Oid) -> Result<()> {
        libgit2::open(&self.place.common).and_then(|now| now.odb()?.read_header(id)).git().map(drop)
    }

    fn loose_file(&self, id: Oid) -> PathBuf {
        let name = id.to_string();
        self.place.common.join("objects").join(&name[..2]).join(&name[2..])
    }

    /// A tree, and all in it that none of `others` has in the same place.
    fn only_in(&self, tree: Oid, others: &[Oid]) -> Result<BTreeSet<Oid>> {
        let mut found = BTreeSet::from([tree]);
        let others = others.iter().map(|other| self.tree(*other)).collect::<Result<Vec<_>>>()?;
        for item in &self.tree(tree)? {
            let same_name: Vec<_> =
                others.iter().filter_map(|it| it.get_name_bytes(item.name_bytes())).collect();
            match item.kind() {
                _ if same_name.iter().any(|other| other.id() == item.id()) => {}
                Some(ObjectType::Tree) => {
                    let folders: Vec<_> = same_name.iter().filter_map(as_folder).collect();
                    found.extend(self.only_in(item.id(), &folders)?);
                }
                Some(ObjectType::Blob) => _ = found.insert(item.id()),
                _ => {}
            }
        }
        Ok(found)
    }

    fn is_gc_running(&self) -> bool {
        let started = self.place.common.join("gc.pid").metadata().and_then(|file| file.modified());
        started.is_ok_and(|time| time.elapsed().unwrap_or_default() < LONGEST_GC)
    }
}

/// Repeats `write`, which must move no ref, while libgit2 fails. A gc takes objects, temporary files and folders
/// from under it, and its errors do not tell that from other causes.
pub fn despite_pruning<T>(mut write: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match write() {
            Err(error) if libgit2::has_caused(&error) => {}
            done => return done,
        }
    }
    write()
}

impl<'repo> NewCommit<'repo> {
    /// Takes a commit that has just been written, and syncs its objects.
    pub fn of(repo: &'repo Repo, id: Oid) -> Result<Self> {
        let commit = repo.commit(repo.written(id)?)?;
        let old = commit.parent_ids().map(|parent| Ok(repo.commit(parent)?.tree_id()));
        let mut ids = repo.only_in(commit.tree_id(), &old.collect::<Result<Vec<_>>>()?)?;
        ids.insert(id);
        sync_loose(repo, ids.iter().copied())?;
        repo.fetch_missing(ids.iter().copied())?;
        let stored = repo.objects.odb().git()?;
        let copy = |id| stored.read(id).map(|object| (id, object.kind(), object.data().to_owned())).git();
        Ok(Self { id, repo, objects: ids.into_iter().map(copy).collect::<Result<_>>()? })
    }

    /// Runs `move_ref`. True if the ref has moved, and then no gc can take the commit's objects any more.
    pub fn publish(&self, move_ref: impl FnOnce() -> Result<bool>) -> Result<bool> {
        // Also beforehand, so that others hardly ever see a ref that leads nowhere.
        self.secure()?;
        match move_ref() {
            Ok(true) => self.secure().map(|()| true),
            Err(_) if self.restore().unwrap_or(false) => Ok(false),
            unmoved => unmoved,
        }
    }

    fn secure(&self) -> Result<()> {
        let attempt = || {
            // Asked first: if none runs now, what an earlier one took is gone already.
            let is_in_danger = self.repo.is_gc_running();
            self.restore()?;
            if is_in_danger { self.pack() } else { Ok(()) }
        };
        (1..ATTEMPTS).fold(attempt(), |done, _| done.or_else(|_| attempt()))
    }

    /// Writes the objects that are gone, and tells whether there were any.
    pub fn restore(&self) -> Result<bool> {
        if self.objects.iter().all(|(id, ..)| self.repo.loose_file(*id).exists()) {
            return Ok(false);
        }
        // A new handle has no memory of objects and packs that are gone.
        let handle = libgit2::open(&self.repo.place.common).git()?;
        let stored = handle.odb().git()?;
        let mut restored = Vec::new();
        for (_, kind, content) in self.objects.iter().filter(|(id, ..)| !stored.exists(*id)) {
            restored.push(self.repo.written(stored.write(*kind, content).git()?)?);
        }
        sync_loose(self.repo, restored.iter().copied()).map(|()| !restored.is_empty())
    }

    fn pack(&self) -> Result<()> {
        let ids: String = self.objects.iter().map(|(id, ..)| format!("{id}\n")).collect();
        let mut git = self.repo.git();
        git.args(["pack-objects", "--quiet", "--window=0"])
            .arg(self.repo.place.common.join("objects/pack/pack"));
        git.run_with_input(ids.as_bytes(), Stdio::null()).map(drop)
    }
}

fn sync_loose(repo: &Repo, ids: impl Iterator<Item = Oid>) -> Result<()> {
    let mut files = BTreeSet::new();
    for file in ids.map(|id| repo.loose_file(id)) {
        // An object with no file of its own was in a pack already.
        let Ok(metadata) = file.metadata() else { continue };
        if metadata.len() == 0 {
            // libgit2 took this leftover of a power cut for the object, and wrote nothing.
            return Err(Error::system(format!("the git object {} is empty", file.display()))
                .with_hint("remove that file, and try again"));
        }
        files.extend(file.ancestors().take(3).map(Path::to_owned));
    }
    sync_all(&Vec::from_iter(files))
}
