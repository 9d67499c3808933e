//! What `/proc` says about a program's processes. Where there is none, nothing is known to run,
//! and only the program's process group is ended.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid};

use super::Activity;

/// The processes of one terminal session.
pub struct SessionProcesses {
    leader: Pid,
    /// The folders of their threads, as of when `newest_pid` was the system's newest.
    threads: Vec<PathBuf>,
    newest_pid: Option<String>,
    /// Descendants that left the session. Their parents may be gone by the next look.
    escaped: HashSet<Pid>,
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

fn folder_of(pid: Pid) -> PathBuf {
    PathBuf::from(format!("/proc/{}", pid.as_raw_nonzero()))
}

fn parent_of(pid: Pid) -> Option<Pid> {
    state_and_parent(&folder_of(pid))?.1
}

/// `None` also for the kernel's own threads.
fn session_of(pid: Pid) -> Option<Pid> {
    // SAFETY: a system call with no pointers. rustix's version assumes that no session is 0.
    Pid::from_raw(unsafe { libc::getsid(pid.as_raw_nonzero().get()) }.max(0))
}

/// The leaders of the terminal sessions that this process and its ancestors are in, nearest first.
pub fn enclosing_sessions() -> impl Iterator<Item = Pid> {
    let ancestors = std::iter::successors(rustix::process::getppid(), |pid| parent_of(*pid));
    std::iter::once(getpid()).chain(ancestors).filter_map(session_of)
}

fn all_pids() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

pub fn is_alive(pid: Pid) -> bool {
    state_and_parent(&folder_of(pid)).is_some_and(|(state, _)| !matches!(state, 'Z' | 'X'))
}

impl SessionProcesses {
    pub fn new(leader: Pid) -> Self {
        Self { leader, threads: Vec::new(), newest_pid: None, escaped: HashSet::new() }
    }

    /// Lists the threads again if any process or thread has started since. Gives whether ours changed.
    fn refresh(&mut self) -> bool {
        let newest = peek("/proc/loadavg").and_then(|load| Some(load.rsplit_once(' ')?.1.to_owned()));
        if newest.is_some() && newest == self.newest_pid {
            return false;
        }
        self.newest_pid = newest;
        let members = all_pids().filter(|pid| session_of(*pid) == Some(self.leader));
        let threads = members.flat_map(|pid| fs::read_dir(folder_of(pid).join("task"))).flatten().flatten();
        let threads: Vec<_> = threads.map(|thread| thread.path()).collect();
        let has_new = threads.iter().any(|thread| !self.threads.contains(thread));
        self.threads = threads;
        has_new
    }

    pub fn any_running(&mut self) -> bool {
        let look = |threads: &[PathBuf]| {
            threads.iter().any(|thread| matches!(state_and_parent(thread), Some(('R' | 'D', _))))
        };
        self.refresh();
        // While one thread is looked at, another can wake it or start a new one, and fall asleep.
        look(&self.threads) || self.refresh() || (self.threads.len() > 1 && look(&self.threads))
    }

    /// Judged by the kernel functions that the threads sleep in.
    pub fn kind_of_sleep(&self) -> Activity {
        let places: Vec<_> = self.threads.iter().filter_map(|thread| peek(thread.join("wchan"))).collect();
        let is_in = |place: &String, names: &[&str]| names.iter().any(|name| place.contains(name));
        let any_in = |names| places.iter().any(|place| is_in(place, names));
        if any_in(&["wait_woken", "n_tty_read"]) {
            Activity::Reading
        } else if any_in(&["nanosleep"])
            && places.iter().all(|place| is_in(place, &["nanosleep", "do_wait", "sigsuspend", "pipe_read"]))
        {
            Activity::Napping
        } else {
            Activity::Waiting
        }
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
        let mut others: Vec<_> =
            others.into_iter().filter(|_| !found.is_empty()).map(|pid| (pid, parent_of(pid))).collect();
        while let Some(index) =
            others.iter().position(|(_, parent)| parent.is_some_and(|p| found.contains(&p)))
        {
            let (pid, _) = others.swap_remove(index);
            found.insert(pid);
            self.escaped.insert(pid);
        }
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
