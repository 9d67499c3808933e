//! The processes of a program, and the orphans that it leaves.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid};

use super::Clock;
use super::system::process_table::{adopt_orphans, all_pids, info_of, is_alive, usage_of};

/// What the system tells of a process, also of one that has ended and is not reaped.
pub struct ProcessInfo {
    pub name: String,
    pub parent: Option<Pid>,
    /// Later processes have no smaller number. With the id, it names one process until the next boot.
    pub started: u64,
    /// As `waitpid` gives it. It is 0 where the system does not tell.
    pub exit_code: i32,
}

/// What processes have used so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// With that of the children that they have waited for.
    pub processor_time: Duration,
    /// In bytes, of the largest.
    pub peak_memory: u64,
}

/// The processes of one terminal session.
pub struct SessionProcesses {
    leader: Pid,
    /// Descendants that left the session. Their parents may be gone by the next look. Each is kept with
    /// the time of its start, since its id may go to a stranger, who must not be ended with the program.
    escaped: HashMap<Pid, u64>,
    /// Processes of the last look that are not ours, so that their parents need not be read again.
    strangers: HashSet<Pid>,
    clock: Option<Arc<Clock>>,
}

fn parent_of(pid: Pid) -> Option<Pid> {
    info_of(pid)?.parent
}

/// `None` also for the kernel's own threads.
pub(super) fn session_of(pid: Pid) -> Option<Pid> {
    // SAFETY: a system call with no pointers. rustix's version assumes that no session is 0.
    Pid::from_raw(unsafe { libc::getsid(pid.as_raw_nonzero().get()) }.max(0))
}

/// The leaders of the terminal sessions that this process and its ancestors are in, nearest first.
pub fn enclosing_sessions() -> impl Iterator<Item = Pid> {
    let ancestors = std::iter::successors(rustix::process::getppid(), |pid| parent_of(*pid));
    std::iter::once(getpid()).chain(ancestors).filter_map(session_of)
}

impl SessionProcesses {
    pub fn new(leader: Pid) -> Self {
        Self { leader, escaped: HashMap::new(), strangers: HashSet::new(), clock: None }
    }

    /// For a program that has this clock, whose tracer knows its processes.
    pub fn on(self, clock: Option<Arc<Clock>>) -> Self {
        Self { clock, ..self }
    }

    /// All that the session has or had is among these. Listing each process of the system takes a millisecond or more.
    pub fn candidates(&self) -> Vec<Pid> {
        match self.clock.as_ref().filter(|clock| clock.is_whole()).and_then(|clock| clock.processes_so_far())
        {
            Some(known) => known.into_iter().filter_map(Pid::from_raw).collect(),
            None => all_pids().collect(),
        }
    }

    /// The living members of the session, and their descendants in sessions of their own.
    pub fn with_descendants(&mut self) -> Vec<Pid> {
        let our_session = session_of(getpid());
        self.escaped.retain(|pid, started| info_of(*pid).is_some_and(|info| info.started == *started));
        let (mut found, mut others) = (HashSet::new(), Vec::new());
        for pid in self.candidates() {
            match session_of(pid) {
                session if session == Some(self.leader) || self.escaped.contains_key(&pid) => {
                    found.insert(pid);
                }
                session if session.is_some() && session != our_session => others.push(pid),
                _ => {}
            }
        }
        found.retain(|pid| is_alive(*pid));
        let (strangers, new): (HashSet<_>, HashSet<_>) =
            others.into_iter().partition(|pid| self.strangers.contains(pid) || found.is_empty());
        let mut others: Vec<_> = new.into_iter().map(|pid| (pid, parent_of(pid))).collect();
        while let Some(index) =
            others.iter().position(|(_, parent)| parent.is_some_and(|p| found.contains(&p)))
        {
            let (pid, _) = others.swap_remove(index);
            found.insert(pid);
            self.escaped.extend(info_of(pid).map(|info| (pid, info.started)));
        }
        self.strangers = strangers;
        self.strangers.extend(others.into_iter().map(|(pid, _)| pid));
        found.into_iter().filter(|pid| is_alive(*pid)).collect()
    }

    pub fn usage(&mut self) -> Usage {
        self.with_descendants().into_iter().filter_map(usage_of).fold(Usage::default(), |all, one| Usage {
            processor_time: all.processor_time + one.processor_time,
            peak_memory: all.peak_memory.max(one.peak_memory),
        })
    }

    /// Those that [`Orphans`] made ours stay as zombies otherwise, and a long run would use up the process ids.
    /// The leader must not be reaped yet, so that its id still names this session.
    pub fn reap_adopted(&self) {
        let is_ours = |pid: &Pid| {
            session_of(*pid) == Some(self.leader)
                || self
                    .escaped
                    .get(pid)
                    .is_some_and(|at| info_of(*pid).is_some_and(|info| info.started == *at))
        };
        for pid in self.candidates().into_iter().filter(|pid| *pid != self.leader).filter(is_ours) {
            let _ = rustix::process::waitpid(Some(pid), WaitOptions::NOHANG);
        }
    }
}

/// Makes this process the parent of whatever its programs leave behind as daemons, and ends those
/// when dropped. It concerns the whole process, so only the command line uses it.
pub struct Orphans {
    /// Children from before the shell became tuirec with `exec`.
    inherited: Vec<Pid>,
}

impl Orphans {
    pub fn adopt() -> Self {
        let orphans = Self::not_yet_adopted();
        orphans.begin();
        orphans
    }

    /// A daemon that is left before [`Self::begin`] is not ours.
    pub fn not_yet_adopted() -> Self {
        Self { inherited: children() }
    }

    pub fn begin(&self) {
        adopt_orphans(true);
    }
}

pub(super) fn children() -> Vec<Pid> {
    let look_only = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let is_child = |id| rustix::process::waitid(id, look_only).is_ok();
    if is_child(WaitId::All) {
        all_pids().filter(|pid| is_child(WaitId::Pid(*pid))).collect()
    } else {
        Vec::new()
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        // Programs run in sessions of their own, so a child in ours is not theirs.
        let our_session = session_of(getpid());
        let is_orphan = |pid: &Pid| !self.inherited.contains(pid) && session_of(*pid) != our_session;
        // Ending one hands its own children to us, so this goes on until a round ends none.
        let mut has_ended_one = true;
        while has_ended_one {
            has_ended_one = false;
            for pid in children().into_iter().filter(is_orphan) {
                if rustix::process::kill_process(pid, Signal::KILL).is_ok() {
                    has_ended_one |= rustix::process::waitpid(Some(pid), WaitOptions::empty()).is_ok();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[cfg(target_os = "linux")]
    #[test]
    fn a_process_that_has_the_id_of_an_escaped_one_is_a_stranger() {
        use super::*;
        let mut leader = crate::os::without_forks(|| std::process::Command::new("true").spawn()).unwrap();
        let mut processes = SessionProcesses::new(Pid::from_child(&leader));
        let started = info_of(getpid()).unwrap().started;
        processes.escaped.insert(getpid(), started);
        assert!(processes.with_descendants().contains(&getpid()));
        processes.escaped = HashMap::from([(getpid(), started - 1)]);
        assert_eq!(processes.with_descendants(), []);
        leader.wait().unwrap();
    }
}
