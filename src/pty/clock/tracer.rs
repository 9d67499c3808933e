//! The process that traces a program and its descendants, and passes on their signals, stops and exits.

use std::collections::HashMap;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs, io, mem};

use libc::{c_int, c_void, pid_t};
use rustix::event::{PollFd, PollFlags, poll};

use super::calls::{Caller, Correction};
use super::link::Request;
use super::vdso::{Patch, Patched};

/// With no tracer, the filtered calls would fail. So the kernel is to kill the program if the tracer dies.
const OPTIONS: c_int = libc::PTRACE_O_EXITKILL
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEVFORK;

const CALL_RETURNED: c_int = libc::SIGTRAP | 0x80;

/// So that a program that stops without a pause does not keep requests waiting.
const STOPS_PER_TURN: usize = 64;

struct Tracer {
    patch: Patch,
    offset: i64,
    /// The process that each thread belongs to.
    threads: HashMap<pid_t, pid_t>,
    processes: HashMap<pid_t, Patched>,
    /// By thread, for the call that it is in.
    corrections: HashMap<pid_t, Correction>,
    first_failure: Option<io::Error>,
}

/// What is to be done about the traced threads.
#[derive(PartialEq)]
enum Backlog {
    More,
    None,
    NoThreads,
}

/// For a newly forked process.
pub fn run_and_exit(link: UnixStream, patch: Patch, offset: i64) -> ! {
    let (threads, processes, corrections, first_failure) = Default::default();
    let tracer = Tracer { patch, offset, threads, processes, corrections, first_failure };
    let outcome = catch_unwind(AssertUnwindSafe(|| tracer.run(link)));
    // SAFETY: this runs none of the parent's destructors or exit handlers.
    unsafe { libc::_exit(if matches!(outcome, Ok(Ok(()))) { 0 } else { 1 }) }
}

/// Lets go of all that was inherited but `link`. Gives a descriptor that is readable when a thread has stopped.
fn leave_parent(link: &UnixStream) -> io::Result<OwnedFd> {
    rustix::process::setsid()?;
    rustix::process::chdir("/")?;
    let names = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let inherited: Vec<c_int> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    // SAFETY: the descriptors' owners never run in this process, and a signal set is plain data.
    unsafe {
        for descriptor in inherited.into_iter().filter(|descriptor| *descriptor != link.as_raw_fd()) {
            libc::close(descriptor);
        }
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

/// Makes a request whose data is a number. The type of its code depends on the C library.
macro_rules! ptrace {
    ($request:ident, $thread:expr, $data:expr) => {
        // SAFETY: with a number for its data, a request touches no memory of this process.
        match unsafe { libc::ptrace(libc::$request, $thread, std::ptr::null_mut::<c_void>(), $data as usize) }
        {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    };
}

/// The next change of one thread or of any, if there is one: the thread, and why it stopped unless it has exited.
fn next_change(thread: Option<pid_t>, flags: c_int) -> io::Result<Option<(pid_t, Option<c_int>)>> {
    let (kind, id) = thread.map_or((libc::P_ALL, 0), |thread| (libc::P_PID, thread as libc::id_t));
    // SAFETY: `waitid` fills in `info`, which is plain data, as for SIGCHLD.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        match libc::waitid(kind, id, &raw mut info, flags | libc::WEXITED | libc::WNOHANG | libc::__WALL) {
            -1 => Err(io::Error::last_os_error()),
            _ if info.si_pid() == 0 => Ok(None),
            _ => Ok(Some((info.si_pid(), (info.si_code == libc::CLD_TRAPPED).then(|| info.si_status())))),
        }
    }
}

fn is_job_stop(reason: c_int) -> bool {
    reason >> 8 == libc::PTRACE_EVENT_STOP && reason & 0xff != libc::SIGTRAP
}

fn process_of(thread: pid_t) -> Option<pid_t> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok())
}

impl Tracer {
    fn run(mut self, link: UnixStream) -> io::Result<()> {
        let stops = leave_parent(&link)?;
        let mut link = Some(link);
        loop {
            let _ = rustix::io::read(&stops, &mut [0; size_of::<libc::signalfd_siginfo>()]);
            let backlog = self.serve_threads();
            if backlog == Backlog::NoThreads && link.is_none() {
                return Ok(());
            }
            let mut watched = vec![PollFd::new(&stops, PollFlags::IN)];
            watched.extend(link.iter().map(|link| PollFd::new(link, PollFlags::IN)));
            let timeout = (backlog == Backlog::More).then(Default::default);
            rustix::io::retry_on_intr(|| poll(&mut watched, timeout.as_ref()))?;
            let is_asked = watched.get(1).is_some_and(|link| !link.revents().is_empty());
            if is_asked
                && let Some(open) = &link
                && Request::answer(open, |request| self.handle(request)).is_err()
            {
                link = None;
            }
        }
    }

    fn handle(&mut self, request: Request) -> io::Result<()> {
        match request {
            Request::Trace(pid) => ptrace!(PTRACE_SEIZE, pid.as_raw_pid(), OPTIONS),
            Request::SetOffset(offset) => {
                self.offset = offset;
                for process in self.processes.values() {
                    // It may have just exited.
                    let _ = process.set_offset(offset);
                }
                Ok(())
            }
            Request::FirstFailure => self.first_failure.take().map_or(Ok(()), Err),
        }
    }

    /// Requests about a thread fail when it has been killed meanwhile. Its exit is then still to come.
    fn serve_threads(&mut self) -> Backlog {
        for _ in 0..STOPS_PER_TURN {
            let (thread, reason) = match next_change(None, libc::WNOWAIT) {
                Ok(Some(change)) => change,
                Ok(None) => return Backlog::None,
                Err(_) => return Backlog::NoThreads,
            };
            // Left uncollected, the reason stays in /proc, where it tells a stopped job from a busy thread.
            if reason.is_some_and(is_job_stop) {
                let _ = ptrace!(PTRACE_LISTEN, thread, 0);
                continue;
            }
            match next_change(Some(thread), 0) {
                Ok(Some((_, Some(reason)))) => _ = self.resume(thread, reason),
                Ok(Some((_, None))) => self.forget(thread),
                Ok(None) | Err(_) => {}
            }
        }
        Backlog::More
    }

    fn forget(&mut self, thread: pid_t) {
        self.threads.remove(&thread);
        self.corrections.remove(&thread);
        self.processes.remove(&thread);
    }

    fn resume(&mut self, thread: pid_t, reason: c_int) -> io::Result<()> {
        let (event, signal) = (reason >> 8, reason & 0xff);
        if event == libc::PTRACE_EVENT_EXEC {
            // Whichever thread called `exec` now has the process's id, and the others are gone.
            self.threads.retain(|_, process| *process != thread);
            self.forget(thread);
        }
        let process = self.threads.get(&thread).copied().unwrap_or_else(|| self.welcome(thread));
        let caller = self.processes.get(&process).map(|process| Caller {
            thread,
            memory: &process.memory,
            offset: self.offset,
        });
        match event {
            // After an error, such as a null pointer, the call runs as it is.
            libc::PTRACE_EVENT_SECCOMP => match caller.map(|caller| caller.enter()) {
                Some(Ok(Some(correction))) => {
                    self.corrections.insert(thread, correction);
                    ptrace!(PTRACE_SYSCALL, thread, 0)
                }
                _ => ptrace!(PTRACE_CONT, thread, 0),
            },
            0 if signal == CALL_RETURNED => {
                if let Some((caller, correction)) = caller.zip(self.corrections.remove(&thread)) {
                    let _ = caller.leave(correction);
                }
                ptrace!(PTRACE_CONT, thread, 0)
            }
            0 => ptrace!(PTRACE_CONT, thread, signal),
            _ => ptrace!(PTRACE_CONT, thread, 0),
        }
    }

    /// Takes note of a thread at its first stop, and gives its process. A forked process is patched again,
    /// since the clock may have been set after its memory was copied.
    fn welcome(&mut self, thread: pid_t) -> pid_t {
        let process = process_of(thread).unwrap_or(thread);
        self.threads.insert(thread, process);
        if process == thread {
            match self.patch.apply(process, self.offset) {
                Ok(patched) => drop(self.processes.insert(process, patched)),
                Err(error) => drop(self.first_failure.get_or_insert(error)),
            }
        }
        process
    }
}
