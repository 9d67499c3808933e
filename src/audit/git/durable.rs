//! Getting a commit onto the disk with few waits.
//!
//! libgit2 can sync as it writes, but then waits twice for each of a commit's objects in turn.
//! Here the objects are synced together.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::thread;

use crate::base::error::{Context, Result};

/// Syncs that wait at the same time share one commit of the file system's journal.
const SYNC_THREADS: usize = 8;

/// Syncs files and folders.
pub fn sync_all(paths: &[PathBuf]) -> Result<()> {
    let sync = |path: &PathBuf| match File::open(path).and_then(|file| file.sync_all()) {
        // `git gc` has just packed it.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        synced => synced.cannot_on("write", path),
    };
    thread::scope(|scope| {
        let mut shares = paths.chunks(paths.len().div_ceil(SYNC_THREADS).max(1));
        let own = shares.next_back().unwrap_or_default();
        let spawn =
            |share| thread::Builder::new().spawn_scoped(scope, move || <[_]>::iter(share).try_for_each(sync));
        let threads = shares.map(spawn).collect::<io::Result<Vec<_>>>().cannot("start a thread")?;
        own.iter().try_for_each(sync)?;
        threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
    })
}
