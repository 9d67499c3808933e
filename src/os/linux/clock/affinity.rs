//! Keeps the traced threads and the tracer on one processor when that is asked for, unseen by the program.

use std::io;

use libc::pid_t;
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use super::call::TracedCall;
use crate::os::system::seccomp::{Test, argument_is, call};

pub fn filtered() -> impl Iterator<Item = Vec<Test>> {
    let always = [libc::SYS_sched_getaffinity, libc::SYS_sched_setaffinity, libc::SYS_seccomp];
    let by_prctl = vec![call(libc::SYS_prctl), argument_is(0, libc::PR_SET_SECCOMP)];
    always.into_iter().map(|number| vec![call(number)]).chain([by_prctl])
}

/// The program chooses its own processors, or filters its calls. It may then forbid the yield that takes the place of
/// a brief sleep on one processor.
pub fn ends_sharing(call: &TracedCall) -> bool {
    matches!(call.number, libc::SYS_sched_setaffinity | libc::SYS_seccomp)
        || call.number == libc::SYS_prctl && call.int(0) == libc::PR_SET_SECCOMP
}

#[derive(Clone, Copy, Debug)]
pub struct Affinity {
    /// Those that the program would have by itself. `None` once it is left to itself.
    allowed: Option<CpuSet>,
    pub processor: Option<usize>,
    /// A thread may have inherited one processor.
    was_narrowed: bool,
}

impl Affinity {
    /// That of the calling thread.
    pub fn current() -> Self {
        let allowed = sched_getaffinity(None).ok().filter(|allowed| allowed.count() > 1);
        Self { allowed, processor: None, was_narrowed: false }
    }

    /// Moves `threads` and the caller to the caller's processor, or lets them have all again.
    pub fn set_shared(&mut self, is_shared: bool, threads: impl Iterator<Item = pid_t>) {
        if self.allowed.is_some() && is_shared != self.processor.is_some() {
            self.move_to(is_shared.then(sched_getcpu), threads.chain([0]));
        }
    }

    pub fn move_to(&mut self, processor: Option<usize>, threads: impl IntoIterator<Item = pid_t>) {
        if std::mem::replace(&mut self.processor, processor) != processor {
            self.was_narrowed = true;
            threads.into_iter().for_each(|thread| self.apply_to(thread));
        }
    }

    /// A new thread has what its parent had a moment ago.
    pub fn apply_to(&self, thread: pid_t) {
        let Some(mut set) = self.true_set() else { return };
        if let Some(processor) = self.processor {
            set.clear();
            set.set(processor);
        }
        // It may have just exited.
        let _ = sched_setaffinity(Pid::from_raw(thread), &set);
    }

    /// Gives all processors back for good.
    pub fn give_up(&mut self, threads: impl Iterator<Item = pid_t>) {
        self.set_shared(false, threads);
        self.allowed = None;
    }

    /// What the program would have by itself, if a thread may have another set.
    pub fn true_set(&self) -> Option<CpuSet> {
        self.allowed.filter(|_| self.was_narrowed)
    }
}

/// Corrects a `sched_getaffinity` that has written so many bytes. Programs size their thread pools by it.
pub fn tell(call: &TracedCall, set: &CpuSet, bytes: i64) -> io::Result<()> {
    let word = |index: usize| (0..64).map(|bit| i64::from(set.is_set(64 * index + bit)) << bit).sum();
    let words = (bytes as usize / 8).min(CpuSet::MAX_CPU / 64);
    call.write(call.arguments[2], &Vec::from_iter((0..words).map(word)))
}
