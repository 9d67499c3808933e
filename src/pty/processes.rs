//! What `/proc` says about a program's processes. Where there is none, nothing is known to run,
//! and only the program's process group is ended.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid};

/// The processes of one terminal session.
pub struct SessionProcesses {
    leader: Pid,
    /// Descendants that left the session. Their parents may be gone by the next look.
    escaped: HashSet<Pid>,
    /// Processes of the last look that are not ours, so that their parents need not be read again.
    strangers: HashSet<Pid>,
}

/// The start of a small `/proc` file, in one read.
fn peek(path: impl AsRef<Path>) -> Option<String> {
    let mut buffer = [0; 256];
    let length = File::open(path).ok()?.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..length]).into_owned())
}

/// The state letter and the parent, which follow the name in a `stat` file.
fn state_and_parent(folder: &Path) -> Option<(char, Option<Pid>)> {
    let stat = peek(folder.join("stat"))?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.chars().next()?, Pid::from_raw(fields.next()?.parse().ok()?)))
}

pub(super) fn folder_of(pid: Pid) -> PathBuf {
    PathBuf::from(format!("/proc/{}", pid.as_raw_nonzero()))
}

fn parent_of(pid: Pid) -> Option<Pid> {
    state_and_parent(&folder_of(pid))?.1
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

pub(super) fn all_pids() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

/// The process or thread that started last on this system. gVisor always says 0, which is `None`.
pub(super) fn newest_pid() -> Option<Pid> {
    newest_pid_in(&peek("/proc/loadavg")?)
}

fn newest_pid_in(loadavg: &str) -> Option<Pid> {
    Pid::from_raw(loadavg.split_whitespace().last()?.parse().ok()?)
}

pub fn is_alive(pid: Pid) -> bool {
    // A process whose first thread has ended is shown as a zombie while its other threads go on.
    let has_more_threads = || fs::read_dir(folder_of(pid).join("task")).is_ok_and(|all| all.count() > 1);
    state_and_parent(&folder_of(pid))
        .is_some_and(|(state, _)| !matches!(state, 'Z' | 'X') || has_more_threads())
}

impl SessionProcesses {
    pub fn new(leader: Pid) -> Self {
        Self { leader, escaped: HashSet::new(), strangers: HashSet::new() }
    }

    /// The living members of the session, and their descendants in sessions of their own.
    pub fn with_descendants(&mut self) -> Vec<Pid> {
        let our_session = session_of(getpid());
        let (mut found, mut others) = (HashSet::new(), Vec::new());
        for pid in all_pids() {
            match session_of(pid) {
                session if session == Some(self.leader) || self.escaped.contains(&pid) => {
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
            self.escaped.insert(pid);
        }
        self.strangers = strangers;
        self.strangers.extend(others.into_iter().map(|(pid, _)| pid));
        found.into_iter().filter(|pid| is_alive(*pid)).collect()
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
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Self { inherited: children() }
    }
}

fn children() -> Vec<Pid> {
    let look_only = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if rustix::process::waitid(WaitId::All, look_only).is_err() {
        return Vec::new();
    }
    all_pids().filter(|pid| parent_of(*pid) == Some(getpid())).collect()
}

impl Drop for Orphans {
    fn drop(&mut self) {
        // Programs run in sessions of their own, so a child in ours is not theirs.
        let our_session = session_of(getpid());
        let is_orphan = |pid: &Pid| !self.inherited.contains(pid) && session_of(*pid) != our_session;
        let was_ended = |pid: &Pid| {
            rustix::process::kill_process(*pid, Signal::KILL).is_ok()
                && rustix::process::waitpid(Some(*pid), WaitOptions::empty()).is_ok()
        };
        // Ending one hands its own children to us.
        while children().into_iter().filter(is_orphan).filter(was_ended).count() > 0 {}
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_system_that_names_no_newest_process_is_never_taken_to_have_started_none() {
        assert_eq!(super::newest_pid_in("0.00 0.00 0.00 0/0 0\n"), None);
        assert_eq!(super::newest_pid_in("0.52 0.58 0.59 1/467 9042\n"), rustix::process::Pid::from_raw(9042));
    }
}
