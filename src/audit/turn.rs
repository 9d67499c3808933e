//! Taking turns with other writers, and moving the branch.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use git2::{ErrorCode, Oid};
use serde::{Deserialize, Serialize};

use super::durable;
use super::store::{GitResult, Store, Tip};
use crate::error::{Context, Error, Result};

/// Long enough for a queue of writers, or for one who is asked for a signing key's passphrase.
const TURN_PATIENCE: Duration = Duration::from_secs(300);

/// git holds its own locks for milliseconds.
const GIT_LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// A ref lock that appeared later than this after a [`Move`] was noted is another program's.
const LOCKING_TIME: Duration = Duration::from_secs(5);

/// The right to write to the log. It ends with this value or with the process.
pub struct Turn<'store> {
    store: &'store Store,
    file: File,
}

/// Noted in the turn's file while libgit2 may hold a ref's lock.
#[derive(Serialize, Deserialize)]
struct Move {
    /// From the repository's common folder.
    ref_file: PathBuf,
    commit: String,
}

impl<'store> Turn<'store> {
    pub fn take(store: &'store Store) -> Result<Self> {
        let mut turn = Self { store, file: wait_for_flock(&store.state_folder().join("writer"))? };
        turn.clear_after_killed_writer().cannot("clear the lock of an interrupted tuirec")?;
        Ok(turn)
    }

    /// Removes the ref lock of a tuirec that died while it moved the ref, and no other.
    fn clear_after_killed_writer(&mut self) -> std::io::Result<()> {
        let mut note = Vec::new();
        self.file.read_to_end(&mut note)?;
        if note.is_empty() {
            return Ok(());
        }
        if let Ok(Move { ref_file, commit }) = serde_json::from_slice(&note) {
            let ref_file = self.store.repo.commondir().join(ref_file);
            let lock = lock_of(&ref_file);
            let noted = self.file.metadata()?.modified()?;
            let text = |path: &Path| fs::read_to_string(path).map(|text| text.trim_end().to_owned());
            let was_moved = text(&ref_file).is_ok_and(|value| value == commit);
            let is_ours = match text(&lock) {
                Ok(value) if value.is_empty() => {
                    let delay = lock.metadata()?.modified()?.duration_since(noted);
                    delay.is_ok_and(|delay| delay < LOCKING_TIME)
                }
                Ok(value) => value == commit,
                Err(_) => false,
            };
            if is_ours && !was_moved {
                fs::remove_file(lock)?;
            }
        }
        self.file.rewind()?;
        self.file.set_len(0)
    }

    /// Moves the ref from `tip` to `commit`, on disk. False if another program has moved it first.
    pub fn move_ref(&self, tip: &Tip<'_>, commit: Oid, reason: &str) -> Result<bool> {
        let common = self.store.repo.commondir();
        let folder = if tip.reference == "HEAD" { self.store.repo.path() } else { common };
        let ref_file = folder.join(&tip.reference);
        let lock = lock_of(&ref_file);
        if tip.current.is_none() {
            self.refuse_shorter_branch(&tip.reference)?;
        }
        let note = Move {
            ref_file: ref_file.strip_prefix(common).unwrap_or(&ref_file).to_owned(),
            commit: commit.to_string(),
        };
        let note = serde_json::to_vec(&note).cannot("write JSON")?;
        let repo = durable::syncing_handle(self.store)?;
        // Also a new ref is compared, with zero: `force = false` does its check outside the lock.
        let expected = tip.current.unwrap_or(Oid::ZERO_SHA1);
        wait_for_git_lock(&lock, || {
            if lock.exists() {
                return Ok(None);
            }
            self.file.write_all_at(&note, 0).cannot_on("write in", &self.store.state_folder())?;
            let moved = repo.reference_matching(&tip.reference, commit, true, expected, reason);
            self.file.set_len(0).cannot_on("write in", &self.store.state_folder())?;
            match moved.as_ref().map_err(git2::Error::code) {
                Ok(_) => Ok(Some(true)),
                Err(ErrorCode::Modified | ErrorCode::NotFound) => Ok(Some(false)),
                Err(ErrorCode::Locked) => Ok(None),
                Err(_) => moved.git().map(|_| None),
            }
        })
    }

    /// git cannot have both `tuirec` and `tuirec/audit`.
    fn refuse_shorter_branch(&self, reference: &str) -> Result<()> {
        let branch = reference.strip_prefix("refs/heads/").unwrap_or_default();
        for shorter in branch.match_indices('/').map(|(end, _)| &branch[..end]) {
            if self.store.resolve(&format!("refs/heads/{shorter}"))?.is_some() {
                return Err(Error::invalid(format!("the branch {shorter} is in the way of {branch}"))
                    .with_hint("rename it, or choose another name with --audit-branch or in tuirec.toml"));
            }
        }
        Ok(())
    }
}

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
        if start.elapsed() > GIT_LOCK_PATIENCE {
            return Err(Error::system(format!("another program holds the git lock {}", lock.display()))
                .with_hint("try again when it has ended; if no git is running, remove that file"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Opens `path` and holds its `flock`.
pub fn wait_for_flock(path: &Path) -> Result<File> {
    let open = || File::options().read(true).write(true).create(true).truncate(false).open(path);
    let file =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| open()).cannot_on("write", path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {}
        locked => return locked.map(|()| file).cannot_on("lock", path),
    }
    // `flock` has no time-out of its own.
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(file.lock().map(|()| file))).cannot("start a thread")?;
    let locked = receiver.recv_timeout(TURN_PATIENCE).map_err(|_| {
        Error::system(format!("another tuirec has held {} for five minutes", path.display()))
            .with_hint("resume or end that tuirec")
    })?;
    locked.cannot_on("lock", path)
}
