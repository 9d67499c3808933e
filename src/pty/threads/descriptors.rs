//! What can make a descriptor of the program ready.

use std::cell::OnceCell;
use std::fs;
use std::net::{Ipv4Addr, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::net::{AddressFamily, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::pty::processes::folder_of;

/// An epoll inside an epoll is common, and deeper ones are not.
const MAX_NESTING: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waker {
    /// A key.
    Terminal,
    /// Another thread or process of the program.
    Program,
    /// A timerfd, with this much time left.
    Timer(Duration),
    /// A change to a file, or work that the kernel may be doing.
    Alarm,
    /// Somebody else.
    Socket,
    /// A server at this port of 127.0.0.1, which has all that was written to it.
    Local(u16),
}

/// What all the program's descriptors lead to. They are listed when first asked for.
pub struct Ends {
    processes: Vec<Pid>,
    targets: OnceCell<Vec<PathBuf>>,
}

impl Ends {
    pub fn of(mut processes: Vec<Pid>) -> Self {
        processes.dedup();
        Self { processes, targets: OnceCell::new() }
    }

    fn count(&self, target: &str) -> usize {
        let targets = self.targets.get_or_init(|| {
            let tables = self.processes.iter().flat_map(|pid| fs::read_dir(folder_of(*pid).join("fd")));
            tables.flatten().flatten().flat_map(|link| fs::read_link(link.path())).collect()
        });
        targets.iter().filter(|one| one.as_os_str() == target).count()
    }
}

/// The descriptors of one of the program's processes.
pub struct Descriptors<'a> {
    pub process: Pid,
    /// Of one of its threads, in `/proc`.
    pub folder: &'a Path,
    pub terminal: &'a Path,
    pub ends: &'a Ends,
}

impl Descriptors<'_> {
    pub fn wakers(&self, descriptor: i32) -> Vec<Waker> {
        self.wakers_within(descriptor, MAX_NESTING)
    }

    fn wakers_within(&self, descriptor: i32, nesting: usize) -> Vec<Waker> {
        let link = self.folder.join(format!("fd/{descriptor}"));
        // An epoll goes on watching a file whose descriptor has been closed, so it is not known what it is.
        let Ok(target) = fs::read_link(&link) else { return vec![Waker::Socket] };
        let info =
            || fs::read_to_string(self.folder.join(format!("fdinfo/{descriptor}"))).unwrap_or_default();
        let name = target.to_string_lossy();
        vec![match name.trim_start_matches("anon_inode:").trim_matches(['[', ']']) {
            _ if target == self.terminal => Waker::Terminal,
            "/dev/tty" => Waker::Terminal,
            "eventpoll" if nesting > 0 => {
                return watched(&info()).flat_map(|inner| self.wakers_within(inner, nesting - 1)).collect();
            }
            "timerfd" => time_left(&info()).map_or(Waker::Program, Waker::Timer),
            "inotify" if info().contains("inotify wd:") => Waker::Alarm,
            "io_uring" => Waker::Alarm,
            "eventfd" | "signalfd" | "pidfd" | "inotify" | "/dev/ptmx" => Waker::Program,
            name if name.starts_with("/dev/pts/") => Waker::Program,
            pipe if pipe.starts_with("pipe:") => {
                if self.ends.count(&name) >= 2 {
                    Waker::Program
                } else {
                    Waker::Socket
                }
            }
            socket
                if socket.starts_with("socket:")
                    && self.is_inner_socket(descriptor, socket) == Some(true) =>
            {
                Waker::Program
            }
            socket if socket.starts_with("socket:") => {
                self.local_peer(descriptor).map_or(Waker::Socket, Waker::Local)
            }
            // Shells and editors keep a named pipe for messages, which they seldom get.
            _ if fs::metadata(&link).is_ok_and(|file| file.file_type().is_fifo()) => Waker::Alarm,
            _ => Waker::Socket,
        }]
    }

    fn copy_of(&self, descriptor: i32) -> Option<OwnedFd> {
        let process = pidfd_open(self.process, PidfdFlags::empty()).ok()?;
        pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty()).ok()
    }

    fn local_peer(&self, descriptor: i32) -> Option<u16> {
        let socket = TcpStream::from(self.copy_of(descriptor)?);
        let peer = socket.peer_addr().ok()?;
        (peer.ip().to_canonical() == Ipv4Addr::LOCALHOST && has_sent_all(&socket)).then_some(peer.port())
    }

    /// Event loops wake themselves through a pair of Unix sockets. A listening one, such as an editor's
    /// remote control, counts too: a caller is input, as a key is.
    fn is_inner_socket(&self, descriptor: i32, name: &str) -> Option<bool> {
        let socket = self.copy_of(descriptor)?;
        let is_unix = sockopt::socket_domain(&socket).ok()? == AddressFamily::UNIX;
        // The peer is whoever made the pair, and tmux hands one end to a daemon. The two ends are numbered
        // in a row, so that tells whether the program still has both.
        let number: u64 = name.strip_prefix("socket:[")?.parse().ok()?;
        let has_both_ends =
            || [number - 1, number + 1].iter().any(|other| self.ends.count(&format!("socket:[{other}]")) > 0);
        let is_ours = is_unix && self.ends.processes.contains(&peer_of(&socket)?);
        Some(is_ours && (has_both_ends() || sockopt::socket_acceptconn(&socket).ok()?))
    }
}

/// Nagle's algorithm keeps the body of a request back for up to 40 ms, while both ends sleep.
fn has_sent_all(socket: &impl std::os::fd::AsRawFd) -> bool {
    let mut unsent: libc::c_int = 0;
    // SAFETY: this request writes one int.
    let status = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCOUTQNSD as _, &raw mut unsent) };
    status == 0 && unsent == 0
}

fn peer_of(socket: &impl std::os::fd::AsRawFd) -> Option<Pid> {
    let (mut peer, mut size) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as u32);
    let (descriptor, buffer) = (socket.as_raw_fd(), (&raw mut peer).cast());
    // SAFETY: the buffer has the size that is passed. rustix's version assumes that there is a peer.
    unsafe { libc::getsockopt(descriptor, libc::SOL_SOCKET, libc::SO_PEERCRED, buffer, &mut size) };
    Pid::from_raw(peer.pid)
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
