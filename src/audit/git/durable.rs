//! Getting a commit onto the disk with few waits.
//!
//! libgit2 can sync as it writes, but then waits twice for each of a commit's objects in turn.
//! Here the objects are synced together, and only the ref goes through libgit2's own syncing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;

use git2::{ConfigLevel, Oid, Repository};

use super::libgit2::{self, GitResult};
use super::repo::Repo;
use crate::error::{Context, Error, Result};

const SYNCING_CONFIG: &str = "[core]\n\tfsyncObjectFiles = true\n";

/// Syncs that wait at the same time share one commit of the file system's journal.
const SYNC_THREADS: usize = 8;

/// A second handle on the repository, which syncs all that it writes.
pub fn syncing_handle(repo: &Repo) -> Result<Repository> {
    let config_file = repo.state_folder().join("fsync.config");
    if !fs::read(&config_file).is_ok_and(|text| text == SYNCING_CONFIG.as_bytes()) {
        fs::write(&config_file, SYNCING_CONFIG).cannot_on("write", &config_file)?;
    }
    let handle = libgit2::open(&repo.place.git_folder).git()?;
    handle.config().and_then(|mut config| config.add_file(&config_file, ConfigLevel::App, true)).git()?;
    Ok(handle)
}

/// Syncs a commit, the files at `paths` in it, and the trees that lead to them.
pub fn sync_commit<'a>(repo: &Repo, commit: Oid, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    let tree = repo.tree(repo.commit(commit)?.tree_id())?;
    let steps: BTreeSet<_> = paths.flat_map(Path::ancestors).collect();
    let mut objects = vec![commit, tree.id()];
    for step in steps.into_iter().filter(|step| !step.as_os_str().is_empty()) {
        objects.push(tree.get_path(step).git()?.id());
    }

    let mut files = BTreeSet::new();
    for object in objects {
        let name = object.to_string();
        let file = repo.place.common.join("objects").join(&name[..2]).join(&name[2..]);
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

/// Syncs files and folders.
pub fn sync_all(paths: &[PathBuf]) -> Result<()> {
    let sync = |path: &PathBuf| match File::open(path).and_then(|file| file.sync_all()) {
        // `git gc` has just packed it.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        synced => synced.cannot_on("write", path),
    };
    thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(SYNC_THREADS).max(1));
        let spawn =
            |share| thread::Builder::new().spawn_scoped(scope, move || <[_]>::iter(share).try_for_each(sync));
        let threads = shares.map(spawn).collect::<io::Result<Vec<_>>>().cannot("start a thread")?;
        threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
    })
}
