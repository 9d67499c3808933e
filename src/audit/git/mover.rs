//! The git that moves a ref. It starts ahead of that, and moves nothing unless it is told to.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use super::command::{RepoPaths, not_started, printed};
use crate::base::error::{Context, Result};
use crate::os::without_forks;

pub struct Mover(Option<Child>);

impl Mover {
    /// It shares any lock on `lock_file`, so that the next writer waits for it even if tuirec is killed.
    pub fn start(place: &RepoPaths, lock_file: &File) -> Result<Self> {
        let mut git = place.update_ref();
        git.args(["-m", "tuirec", "--stdin"]).env("LC_ALL", "C");
        git.stdin(Stdio::piped()).stdout(lock_file.try_clone().cannot("run git")?).stderr(Stdio::piped());
        // A signal to tuirec's group must not kill it while it holds the ref's lock file.
        Ok(Self(Some(without_forks(|| git.process_group(0).spawn()).map_err(not_started)?)))
    }

    pub fn tell(mut self, instruction: &str) -> Result<()> {
        let mut git = self.0.take().expect("only this and `drop` take it");
        let told = git.stdin.take().expect("it is piped").write_all(instruction.as_bytes());
        // A git that does not read has failed, and says why. One that is told nothing succeeds.
        printed(git.wait_with_output().cannot("run git")?).and_then(|_| told.cannot("write to git"))
    }

    /// Somebody may have ended it while it waited.
    pub fn is_waiting(&mut self) -> bool {
        self.0.as_mut().is_some_and(|git| matches!(git.try_wait(), Ok(None)))
    }
}

impl Drop for Mover {
    fn drop(&mut self) {
        // The end of its input ends it.
        let _ = self.0.take().map(Child::wait_with_output);
    }
}
