//! Notes or refuses a run's connections to servers outside it.
//!
//! A seccomp filter holds each call that names an address until a thread of this process has looked at it.
//! That needs no namespace, and so works in a container too.

mod calls;
mod peers;

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::Pid;

use self::peers::Peers;
use super::helpers::{close_all_but, reap_in_background};
use crate::os::allowed::Outside;
use crate::os::forks::without_forks;

/// Once it is dropped, what is left of the run can connect no more, unless it was [released](Self::release).
#[derive(Debug)]
pub struct NetworkGuard {
    /// Each child sends its filter's descriptor on it.
    link: UnixStream,
    servers_link: Arc<UnixStream>,
    state: Arc<Mutex<GuardState>>,
}

type Filters = Vec<(Arc<OwnedFd>, Outside)>;

#[derive(Debug, Default)]
struct GuardState {
    peers: Peers,
    filters: Filters,
    /// Since [`NetworkGuard::has_held_a_call`] was last asked.
    has_answered: bool,
}

fn locked(state: &Mutex<GuardState>) -> MutexGuard<'_, GuardState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl NetworkGuard {
    /// `None` where the system has no such filters, or this process is under one already.
    pub fn start() -> io::Result<Option<Self>> {
        // A filter binds only the thread that installs it.
        static WORKS: LazyLock<bool> =
            LazyLock::new(|| std::thread::spawn(calls::can_be_held).join().unwrap_or(false));
        if !*WORKS {
            return Ok(None);
        }
        let ((link, servers_link), state) = (UnixStream::pair()?, Arc::default());
        let servers_link = Arc::new(servers_link);
        let shared = (Arc::clone(&servers_link), Arc::clone(&state));
        std::thread::Builder::new().name("network".into()).spawn(move || serve(&shared.0, &shared.1))?;
        Ok(Some(Self { link, servers_link, state }))
    }

    /// At any time since this was last asked. In `/proc`, a held call looks like one that waits for its socket.
    pub(in crate::os) fn has_held_a_call(&self) -> bool {
        let mut state = locked(&self.state);
        let events = events_of(&state.filters, &self.servers_link, Some(&Timespec::default()));
        std::mem::take(&mut state.has_answered) || events.iter().any(|event| event.contains(PollFlags::IN))
    }

    /// Counts these ports on loopback as a part of the run.
    pub fn allow(&self, ports: &[u16]) {
        locked(&self.state).peers.allowed_ports.extend(ports);
    }

    /// From now on the desktop's and the system's daemons count as servers outside, unless they only look names up.
    pub fn refuse_services(&self) {
        locked(&self.state).peers.counts_services = true;
    }

    /// The servers outside that the run has tried to connect to.
    pub fn attempts(&self, fate: Outside) -> Vec<String> {
        locked(&self.state).peers.attempts(fate)
    }

    /// Whether the server at this address of the machine is the run's own. `None` if nothing listens there.
    #[cfg(feature = "http")]
    pub fn is_own_server(&self, address: std::net::SocketAddr) -> Option<bool> {
        locked(&self.state).peers.is_own_server(address)
    }

    pub fn forget_attempts(&self) {
        locked(&self.state).peers.attempts.clear();
    }

    pub(in crate::os) fn watch(&self, command: &mut Command, outside: Outside) -> io::Result<()> {
        let (link, filter) = (self.link.try_clone()?, calls::filter(outside));
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                calls::send_descriptor(link.as_fd(), outside as u8, filter.install_with_listener()?.as_fd())
            });
        }
        Ok(())
    }

    /// Leaves a process behind that lets the calls of the run's daemons pass, until the last has exited.
    pub fn release(&self) {
        let mut filters: Vec<_> =
            locked(&self.state).filters.iter().map(|(filter, _)| Arc::clone(filter)).collect();
        let mut events = await_any(filters.iter().map(AsFd::as_fd), Some(&Timespec::default())).into_iter();
        filters.retain(|_| events.next().is_some_and(|event| (event - PollFlags::IN).is_empty()));
        if filters.is_empty() {
            return;
        }
        // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable, and never returns.
        let child = without_forks(|| unsafe { libc::fork() });
        if child == 0 {
            let _ = rustix::process::setsid();
            // SAFETY: nothing in this process uses the other descriptors or the signal handlers again.
            unsafe {
                let _ = close_all_but(&Vec::from_iter(filters.iter().map(AsRawFd::as_raw_fd)));
                (1..32).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
            }
            let _ = rustix::process::chdir("/");
            while !filters.is_empty() {
                let mut events = await_any(filters.iter().map(AsFd::as_fd), None).into_iter();
                filters.retain(|filter| calls::answer(filter, events.next(), |_| Ok(())));
            }
            // SAFETY: it ends the child without running the parent's destructors.
            unsafe { libc::_exit(0) }
        }
        Pid::from_raw(child.max(0)).into_iter().for_each(reap_in_background);
    }
}

impl Drop for NetworkGuard {
    fn drop(&mut self) {
        let _ = self.link.shutdown(std::net::Shutdown::Both);
    }
}

fn await_any<'a>(
    descriptors: impl Iterator<Item = BorrowedFd<'a>>,
    limit: Option<&Timespec>,
) -> Vec<PollFlags> {
    let mut polled: Vec<_> = descriptors.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)).collect();
    let _ = retry_on_intr(|| poll(&mut polled, limit));
    polled.iter().map(PollFd::revents).collect()
}

/// That of the link comes last.
fn events_of(filters: &Filters, link: &UnixStream, limit: Option<&Timespec>) -> Vec<PollFlags> {
    await_any(filters.iter().map(|(filter, _)| filter.as_fd()).chain([link.as_fd()]), limit)
}

fn serve(link: &UnixStream, state: &Mutex<GuardState>) {
    loop {
        let filters = locked(state).filters.clone();
        let mut events = events_of(&filters, link, None).into_iter();
        // Whoever has the lock finds each call either waiting or answered.
        let GuardState { peers, filters, has_answered } = &mut *locked(state);
        filters.retain(|(filter, outside)| {
            let event = events.next();
            *has_answered |= event.is_some_and(|event| event.contains(PollFlags::IN));
            calls::answer(filter, event, |call| peers.judge(call, *outside))
        });
        if events.next().is_some_and(|event| !event.is_empty()) {
            let Some((filter, outside)) = receive_filter(link) else { return };
            filters.push((Arc::new(filter), outside));
        }
    }
}

fn receive_filter(link: &UnixStream) -> Option<(OwnedFd, Outside)> {
    let (mut byte, mut space) = ([0], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(link, &mut [IoSliceMut::new(&mut byte)], &mut control, RecvFlags::CMSG_CLOEXEC).ok()?;
    let RecvAncillaryMessage::ScmRights(mut descriptors) = control.drain().next()? else { return None };
    Some((
        descriptors.next()?,
        if byte == [Outside::Noted as u8] { Outside::Noted } else { Outside::Refused },
    ))
}
