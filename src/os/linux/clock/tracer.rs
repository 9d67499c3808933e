//! The process that traces a program and its descendants, and moves their clock as it is asked to.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{io, mem};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, getpgid, getppid, kill_process, setpgid, setsid};
use rustix::time::ClockId;

use super::link::{TracerRequest, answer_trace};
use super::offsets::{NEVER, nanos_on};
use super::tracees::{Backlog, Tracees};
use crate::os::processes::SessionProcesses;
use crate::os::system::helpers::close_all_but;
use crate::os::system::process_table::info_of;

/// Less work than so many nanoseconds is counted with the next, since each move writes to every process.
const LEAST_WORK: i64 = 250_000;

struct Tracer {
    tracees: Tracees,
    /// When the clock last moved, while it is held.
    moved: Option<Moved>,
    /// Each process that asked to be traced, with the time of its start. It leads a session.
    leaders: Vec<(Pid, Option<u64>)>,
    outlives_link: bool,
}

#[derive(Clone, Copy)]
struct Moved {
    real: i64,
    own: i64,
    processor_time: i64,
}

/// For a newly forked process. Its exit kills all that it traces.
pub fn run_and_exit(link: UnixStream, tracees: Tracees) -> ! {
    let tracer = Tracer { tracees, moved: None, leaders: Vec::new(), outlives_link: false };
    let outcome = catch_unwind(AssertUnwindSafe(|| tracer.run(link)));
    // SAFETY: this runs none of the parent's destructors or exit handlers.
    unsafe { libc::_exit(if matches!(outcome, Ok(Ok(()))) { 0 } else { 1 }) }
}

/// Lets go of all that was inherited but `link`. Gives a descriptor that is readable when a thread has stopped.
fn leave_parent(link: &UnixStream) -> io::Result<OwnedFd> {
    // Not a session: Linux may schedule each of those as a group, and a yield does not pass between groups.
    setpgid(None, None)?;
    rustix::process::chdir("/")?;
    // SAFETY: the descriptors' owners never run in this process, and a signal set is plain data.
    unsafe {
        close_all_but(&[link.as_raw_fd()])?;
        let mut signals = mem::zeroed();
        libc::sigfillset(&raw mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const signals, std::ptr::null_mut());
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::sigemptyset(&raw mut signals);
        libc::sigaddset(&raw mut signals, libc::SIGCHLD);
        match libc::signalfd(-1, &raw const signals, libc::SFD_NONBLOCK) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
        }
    }
}

impl Tracer {
    fn run(mut self, link: UnixStream) -> io::Result<()> {
        let stops = leave_parent(&link)?;
        let mut link = Some(link);
        loop {
            let backlog = self.tracees.serve();
            if link.is_none() && (backlog == Backlog::NoThreads || !self.outlives_link) {
                self.end_untraced();
                return Ok(());
            }
            let wait = match self.tracees.fire() {
                _ if backlog == Backlog::Unserved => Some(0),
                deadline => deadline.map(|deadline| self.tracees.offsets.real_wait_for(deadline)),
            };
            let timeout = wait.and_then(|wait| Timespec::try_from(Duration::from_nanos(wait as u64)).ok());
            let mut watched = vec![PollFd::new(&stops, PollFlags::IN)];
            watched.extend(link.iter().map(|link| PollFd::new(link, PollFlags::IN)));
            rustix::io::retry_on_intr(|| poll(&mut watched, timeout.as_ref()))?;
            let [has_stop, is_asked] =
                [0, 1].map(|index| watched.get(index).is_some_and(|it| !it.revents().is_empty()));
            if has_stop {
                let _ = rustix::io::read(&stops, &mut [0; size_of::<libc::signalfd_siginfo>()]);
            }
            if is_asked && link.as_ref().is_some_and(|open| self.answer(open).is_err()) {
                link = None;
            }
        }
    }

    /// An error means that the link is closed.
    fn answer(&mut self, link: &UnixStream) -> io::Result<()> {
        let (request, times) = (TracerRequest::receive(link)?, self.tracees.processor_times());
        match request {
            TracerRequest::Trace(process) => {
                self.leaders.extend(Pid::from_raw(process).map(|leader| (leader, start_of(leader))));
                return answer_trace(link, self.tracees.trace(process));
            }
            TracerRequest::Advance(time, limit) => self.advance(time, limit, times.0),
            TracerRequest::Hold if self.tracees.is_whole() => {
                let real = nanos_on(ClockId::Monotonic);
                self.tracees.change_offsets(|offsets| offsets.hold(real));
                self.moved = Some(Moved { real, own: self.tracees.offsets.now(), processor_time: times.0 });
            }
            TracerRequest::Hold => {}
            TracerRequest::SetDate(date) => self.tracees.set_date(date),
            TracerRequest::Outlive => {
                (self.outlives_link, self.leaders) = (true, Vec::new());
                self.tracees.advance(0, NEVER);
                self.tracees.give_processors_back();
                // Whoever ends tuirec's session would end them with it. The leader of a group cannot start one.
                let _ =
                    getpgid(getppid()).and_then(|group| setpgid(None, Some(group))).and_then(|()| setsid());
            }
            TracerRequest::ShareProcessor(is_on) => self.tracees.share_processor(is_on),
            TracerRequest::StopsJob(is_on) => self.tracees.stops_job = is_on,
            TracerRequest::LimitRead(thread, length) => self.tracees.limit_read(thread, length),
        }
        self.tracees.fire();
        self.tracees.report(times).send(link)
    }

    /// Work counts by its processor time, so that a program does not age while it waits for a processor.
    fn advance(&mut self, time: i64, limit: i64, processor_time: i64) {
        let Some(moved) = self.moved else { return };
        if time == 0 && limit == 0 && processor_time - moved.processor_time < LEAST_WORK {
            return;
        }
        let real = nanos_on(ClockId::Monotonic);
        let work = (processor_time - moved.processor_time).min(real - moved.real);
        self.tracees.advance(time.max(moved.own + work), limit);
        self.moved = Some(Moved { real, own: self.tracees.offsets.now(), processor_time });
    }

    /// Some are left only if tuirec was killed.
    fn end_untraced(&self) {
        let is_ours = |(leader, start): &&(Pid, _)| start_of(*leader).is_none_or(|now| Some(now) == *start);
        for (leader, _) in self.leaders.iter().filter(|_| !self.tracees.is_whole()).filter(is_ours) {
            for process in SessionProcesses::new(*leader).with_descendants() {
                let _ = kill_process(process, Signal::KILL);
            }
        }
    }
}

/// With its id, this names a process for good.
fn start_of(process: Pid) -> Option<u64> {
    info_of(process).map(|info| info.started)
}
