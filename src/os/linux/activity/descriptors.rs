//! What can make a descriptor of the program ready.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::open_files::OpenFiles;
use super::sockets::{Socket, Sockets};
use super::status::ThreadState;
use crate::os::system::process_table::folder_of;

/// An epoll inside an epoll is common, and deeper ones are not.
const MAX_NESTING: usize = 3;

/// A timerfd with more time left is one that the tracer fires, or one that never does.
const LONGEST_TIMER: Duration = Duration::from_secs(1 << 30);

/// What data gets to pass a pseudo-terminal, and a timerfd to fire, where the kernel cannot be made to do it.
const TRANSIT: Duration = Duration::from_micros(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waker {
    /// A key.
    Terminal,
    /// Another thread or process of the program.
    Program,
    /// The same, but it may have woken the thread during the look: a terminal of the program's own, as in tmux,
    /// or a real timerfd with no time left.
    JustNow,
    /// A timerfd, with this much time left.
    Timer(Duration),
    /// A change to a file, a caller, or work that the kernel may be doing.
    Alarm,
    /// Somebody else.
    Socket,
    /// A server at this port of 127.0.0.1, which has all that was written to it.
    Local(u16),
}

/// The descriptors of a program's processes.
pub struct Descriptors {
    terminal: PathBuf,
    processes: Vec<Pid>,
    /// How many descriptors lead to each pipe and socket. They are counted once in a look, if that is needed.
    counts: Option<HashMap<PathBuf, usize>>,
    /// Listening sockets, and pipes and Unix sockets whose far end was seen to be the program's. That holds while it
    /// has the same processes.
    known: HashMap<PathBuf, Waker>,
    /// For copying their descriptors.
    handles: HashMap<Pid, OwnedFd>,
    sockets: Sockets,
    pub files: OpenFiles,
}

impl Descriptors {
    pub fn on(terminal: PathBuf) -> Self {
        let (processes, counts, known, handles, sockets, files) = Default::default();
        Self { terminal, processes, counts, known, handles, sockets, files }
    }

    pub fn begin_look(&mut self, mut processes: Vec<Pid>) {
        processes.sort_by_key(|process| process.as_raw_pid());
        processes.dedup();
        if processes != self.processes {
            (self.processes, self.known, self.handles) = (processes, HashMap::new(), HashMap::new());
        }
        self.counts = None;
    }

    /// `thread` is the folder in `/proc` of one of the threads of `process`.
    pub fn wakers(&mut self, thread: &Path, process: Pid, descriptor: i32) -> Vec<Waker> {
        self.wakers_within(thread, process, descriptor, MAX_NESTING)
    }

    fn wakers_within(&mut self, thread: &Path, process: Pid, descriptor: i32, nesting: usize) -> Vec<Waker> {
        let link = || thread.join(format!("fd/{descriptor}"));
        // An epoll goes on watching a file whose descriptor has been closed, so it is not known what it is.
        let Ok(target) = self.files.target_of(thread, descriptor) else { return vec![Waker::Socket] };
        let mut info = || {
            let text = self.files.read(thread.join(format!("fdinfo/{descriptor}"))).unwrap_or_default();
            String::from_utf8_lossy(text).into_owned()
        };
        let name = target.to_string_lossy();
        vec![match name.trim_start_matches("anon_inode:").trim_matches(['[', ']']) {
            _ if target == self.terminal => Waker::Terminal,
            _ if let Some(known) = self.known.get(&target) => *known,
            "/dev/tty" => Waker::Terminal,
            "eventpoll" if nesting > 0 => {
                let (info, nesting) = (info(), nesting - 1);
                return watched(&info)
                    .flat_map(|inner| self.wakers_within(thread, process, inner, nesting))
                    .collect();
            }
            "timerfd" => match time_left(&info()) {
                Some(left) if left < LONGEST_TIMER => Waker::Timer(left),
                // Where there is no copy to be had, the kernel fires it, and may be about to.
                None if self.copy_of(process, descriptor).is_err() => {
                    std::thread::sleep(TRANSIT);
                    Waker::JustNow
                }
                _ => Waker::Program,
            },
            "inotify" if info().contains("inotify wd:") => Waker::Alarm,
            // The kernel's workers for a ring are threads of the process, which no tracer sees.
            "io_uring" if has_running_thread(process) => Waker::Socket,
            "io_uring" => Waker::Alarm,
            "eventfd" | "signalfd" | "pidfd" | "inotify" => Waker::Program,
            name if name == "/dev/ptmx" || name.starts_with("/dev/pts/") => {
                deliver_to_terminal(self.copy_of(process, descriptor));
                Waker::JustNow
            }
            pipe if pipe.starts_with("pipe:") && self.count(&target) >= 2 => {
                self.note(&target, Waker::Program)
            }
            name if let Some(inode) = name.strip_prefix("socket:[").and_then(|inode| inode.parse().ok()) => {
                match self.sockets.look_up(&link(), inode) {
                    Socket::Listening => self.note(&target, Waker::Alarm),
                    Socket::Unconnected => Waker::Alarm,
                    Socket::Unix { peer } if self.has_socket(peer) => self.note(&target, Waker::Program),
                    Socket::Loopback { peer, .. } if self.has_socket(peer) => Waker::Program,
                    Socket::Loopback { port, .. } => Waker::Local(port),
                    Socket::Unix { .. } | Socket::Other => Waker::Socket,
                }
            }
            pipe if pipe.starts_with("pipe:") => Waker::Socket,
            // Shells and editors keep a named pipe for messages, which they seldom get.
            _ if fs::metadata(link()).is_ok_and(|file| file.file_type().is_fifo()) => Waker::Alarm,
            _ => Waker::Socket,
        }]
    }

    fn note(&mut self, target: &Path, waker: Waker) -> Waker {
        self.known.insert(target.to_owned(), waker);
        waker
    }

    fn copy_of(&mut self, process: Pid, descriptor: i32) -> rustix::io::Result<OwnedFd> {
        let handle = match self.handles.entry(process) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(pidfd_open(process, PidfdFlags::empty())?),
        };
        pidfd_getfd(handle, descriptor, PidfdGetfdFlags::empty())
    }

    fn has_socket(&mut self, inode: u32) -> bool {
        self.count(Path::new(&format!("socket:[{inode}]"))) > 0
    }

    fn count(&mut self, target: &Path) -> usize {
        let counts = self.counts.get_or_insert_with(|| {
            let tables = self.processes.iter().flat_map(|pid| fs::read_dir(folder_of(*pid).join("fd")));
            let mut counts = HashMap::new();
            for target in tables.flatten().flatten().flat_map(|link| fs::read_link(link.path())) {
                *counts.entry(target).or_default() += 1;
            }
            counts
        });
        counts.get(target).copied().unwrap_or(0)
    }
}

fn has_running_thread(process: Pid) -> bool {
    let mut threads = fs::read_dir(folder_of(process).join("task")).into_iter().flatten().flatten();
    threads.any(|thread| ThreadState::of(&thread.path()) == Some(ThreadState::Running))
}

/// The kernel passes data through a terminal in the background, while writer and reader both sleep.
/// Polling makes it deliver what is on its way.
fn deliver_to_terminal(copy: rustix::io::Result<OwnedFd>) {
    match copy {
        Ok(copy) => drop(poll(&mut [PollFd::new(&copy, PollFlags::IN)], Some(&Timespec::default()))),
        Err(_) => {
            let _ = pass_a_line_through_a_terminal();
            std::thread::sleep(TRANSIT);
        }
    }
}

/// The kernel starts its deliveries in order, so this waits for earlier ones also on a loaded machine.
fn pass_a_line_through_a_terminal() -> io::Result<()> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let master = openpt(flags)?;
    unlockpt(&master)?;
    let slave = ioctl_tiocgptpeer(&master, flags)?;
    rustix::io::write(&master, b"\n")?;
    Ok(poll(&mut [PollFd::new(&slave, PollFlags::IN)], Some(&Timespec::default())).map(drop)?)
}

/// The descriptors that an epoll's `fdinfo` lists.
pub(super) fn watched(info: &str) -> impl Iterator<Item = i32> {
    info.lines().filter_map(|line| line.strip_prefix("tfd:")?.split_whitespace().next()?.parse().ok())
}

/// From a timerfd's `fdinfo`. `None` if it is not armed.
pub(super) fn time_left(info: &str) -> Option<Duration> {
    let value = info.lines().find_map(|line| line.strip_prefix("it_value: (")?.strip_suffix(')'))?;
    let (seconds, nanos) = value.split_once(", ")?;
    Some(Duration::new(seconds.parse().ok()?, nanos.parse().ok()?)).filter(|left| !left.is_zero())
}
