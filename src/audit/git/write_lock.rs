//! Keeping other writers out, and moving the branch.

use std::cell::Cell;
use std::fs::File;
use std::process::Command;

use git2::Oid;

use super::command::RunGit;
use super::durable::sync_all;
use super::libgit2;
use super::locks::{lock_of, wait_for_git_lock};
use super::mover::Mover;
use super::repo::Repo;
use crate::base::error::{Context, Error, Result};

const NAME: &str = "writer";

/// The right to write to the log. It ends with this value or with the process.
pub struct WriteLock<'repo> {
    repo: &'repo Repo,
    file: File,
    mover: Cell<Option<Mover>>,
}

/// What a writer needs, before it has the lock.
pub struct ReadyWriter {
    file: File,
    mover: Mover,
}

impl Repo {
    /// Lets git start now for the next [`WriteLock`].
    pub fn expect_writer(&self) -> Result<()> {
        let file = self.lock_file(NAME)?;
        self.ready_writer.set(Some(ReadyWriter { mover: Mover::start(&self.place, &file)?, file }));
        Ok(())
    }
}

impl<'repo> WriteLock<'repo> {
    pub fn take(repo: &'repo Repo) -> Result<Self> {
        let (file, mut mover) = match repo.ready_writer.take() {
            Some(ReadyWriter { file, mover }) => (repo.lock_opened(file, NAME)?, Some(mover)),
            None => (repo.lock(NAME)?, None),
        };
        Ok(Self { repo, file, mover: Cell::new(mover.take_if(Mover::is_waiting)) })
    }

    /// Runs a git that shares this lock, so that the next writer waits for it even if tuirec is killed.
    pub(super) fn run(&self, git: &mut Command) -> Result<()> {
        git.stdin(self.file.try_clone().cannot("run git")?).run().map(drop)
    }

    fn update_ref(&self, instruction: &str) -> Result<()> {
        self.mover.take().map_or_else(|| Mover::start(&self.repo.place, &self.file), Ok)?.tell(instruction)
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
