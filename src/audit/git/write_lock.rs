//! Keeping other writers out, and moving the branch.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use git2::Oid;

use super::command::{RunGit, not_started, printed};
use super::durable::sync_all;
use super::libgit2;
use super::locks::{lock_of, wait_for_git_lock};
use super::repo::Repo;
use crate::base::error::{Context, Error, Result};

/// The right to write to the log. It ends with this value or with the process.
pub struct WriteLock<'repo> {
    repo: &'repo Repo,
    file: File,
    /// For the reflog.
    reason: String,
    /// A git that waits to be told which ref to move.
    mover: Cell<Option<Child>>,
}

impl Repo {
    /// For a writer that leaves it to git to move the branch.
    pub fn keep_writers_out(&self) -> Result<File> {
        self.lock("writer")
    }
}

impl<'repo> WriteLock<'repo> {
    /// git starts at once, while the caller writes the commit to move a ref to.
    pub fn take(repo: &'repo Repo, reason: String) -> Result<Self> {
        let lock = Self { repo, file: repo.keep_writers_out()?, reason, mover: Cell::new(None) };
        lock.mover.set(lock.start_mover().ok());
        Ok(lock)
    }

    /// Runs a git that shares this lock, so that the next writer waits for it even if tuirec is killed.
    pub(super) fn run(&self, git: &mut Command) -> Result<()> {
        git.stdin(self.file.try_clone().cannot("run git")?).run().map(drop)
    }

    /// It shares this lock too, and moves nothing unless it is told to.
    fn start_mover(&self) -> Result<Child> {
        let mut git = self.repo.place.update_ref();
        git.args(["-m", &self.reason, "--stdin"]).env("LC_ALL", "C");
        git.stdin(Stdio::piped()).stdout(self.file.try_clone().cannot("run git")?).stderr(Stdio::piped());
        // A signal to tuirec's group must not kill it while it holds the ref's lock file.
        git.process_group(0).spawn().map_err(not_started)
    }

    fn update_ref(&self, instruction: &str) -> Result<()> {
        let mut git = self.mover.take().map_or_else(|| self.start_mover(), Ok)?;
        let told = git.stdin.take().expect("it is piped").write_all(instruction.as_bytes());
        // A git that does not read has failed, and says why. One that is told nothing succeeds.
        printed(git.wait_with_output().cannot("run git")?).and_then(|_| told.cannot("write to git"))
    }

    /// Moves a ref from `from` to `commit`, on disk. False if another program has moved it first.
    pub fn move_ref(&self, reference: &str, from: Option<Oid>, commit: Oid) -> Result<bool> {
        if from.is_none() {
            self.refuse_shorter_branch(reference)?;
        }
        let expected = from.unwrap_or(libgit2::zero(&self.repo.objects));
        let file = self.repo.refs.file_of(reference);
        wait_for_git_lock(&lock_of(&file), || {
            let Err(error) = self.update_ref(&format!("update {reference} {commit} {expected}\n")) else {
                // git syncs the file, and not the rename.
                return sync_all(&Vec::from_iter(file.parent().map(Into::into))).map(|()| Some(true));
            };
            let is_locked = ["File exists", "cannot lock references"].map(|it| error.message().contains(it));
            match self.repo.refs.resolve(reference)? {
                now if now == Some(commit) => Ok(Some(true)),
                now if now != from => Ok(Some(false)),
                _ if is_locked.contains(&true) => Ok(None),
                _ => Err(error),
            }
        })
    }

    /// git cannot have both `tuirec` and `tuirec/audit`.
    fn refuse_shorter_branch(&self, reference: &str) -> Result<()> {
        let branch = reference.strip_prefix("refs/heads/").unwrap_or_default();
        for shorter in branch.match_indices('/').map(|(end, _)| &branch[..end]) {
            if self.repo.refs.resolve(&format!("refs/heads/{shorter}"))?.is_some() {
                return Err(Error::invalid(format!("the branch {shorter} is in the way of {branch}"))
                    .with_hint("rename it, or choose another name with --audit-branch or in tuirec.toml"));
            }
        }
        Ok(())
    }
}

impl Drop for WriteLock<'_> {
    fn drop(&mut self) {
        // The end of its input ends it.
        let _ = self.mover.take().map(Child::wait_with_output);
    }
}
