//! Waiting for locks: git's, which are files, and tuirec's own, which end with their process.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::base::error::{Context, Error, Result};

/// Long enough for a queue of writers, or for one who is asked for a signing key's passphrase.
const FLOCK_TIMEOUT: Duration = Duration::from_secs(300);

/// git holds its own locks for milliseconds.
const GIT_LOCK_TIMEOUT: Duration = Duration::from_secs(2);

pub fn lock_of(file: &Path) -> PathBuf {
    file.with_added_extension("lock")
}

/// Repeats `attempt` for a moment while it gives `None`, which says that `lock` is taken.
pub fn wait_for_git_lock<T>(lock: &Path, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(done) = attempt()? {
            return Ok(done);
        }
        if start.elapsed() > GIT_LOCK_TIMEOUT {
            return Err(Error::system(format!("another program holds the git lock {}", lock.display()))
                .with_hint("try again when it has ended; if no git is running, remove that file"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Holds the `flock` of `file`, which is at `path`.
pub fn wait_for_flock(file: File, path: &Path) -> Result<File> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {}
        locked => return locked.map(|()| file).cannot_on("lock", path),
    }
    // `flock` has no time-out of its own.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| file))).cannot("start a thread")?;
    let locked = receiver.recv_timeout(FLOCK_TIMEOUT).map_err(|_| {
        Error::system(format!("another tuirec has held {} for five minutes", path.display()))
            .with_hint("resume or end that tuirec")
    })?;
    locked.cannot_on("lock", path)
}
