//! A wall clock of their own for a program and its descendants: the monotonic clock plus an offset.
//!
//! A tracer process puts code that adds the offset into each process's vDSO, so reading the time needs no stop.
//! A seccomp filter stops only the system calls that read the wall clock or name a deadline on it.

mod calls;
mod filter;
mod link;
mod registers;
mod tracer;
mod vdso;

use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{PTracer, Pid, WaitOptions};
use rustix::time::ClockId;

use self::link::{Request, nanos_on};
use super::forks::without_forks;
use crate::error::{Error, Result};
use crate::values::ClockTime;

/// The tracer lives until this is dropped and the last of its processes has exited.
#[derive(Debug)]
pub struct Clock {
    tracer: Pid,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    link: UnixStream,
    offset: i64,
}

impl Clock {
    /// Fails if the system does not allow all that the clock needs.
    pub fn start(time: ClockTime) -> Result<Self> {
        Self::start_and_try(time).map_err(|cause| {
            let message = format!("--clock needs ptrace and seccomp, which this system refuses: {cause}");
            Error::system(message).caused_by(cause).with_hint(
                "run tuirec outside a debugger or another --clock, with kernel.yama.ptrace_scope at most 1; \
                 a container may need --cap-add SYS_PTRACE",
            )
        })
    }

    fn start_and_try(time: ClockTime) -> io::Result<Self> {
        let (link, tracers_link) = UnixStream::pair()?;
        let (patch, offset) = (vdso::Patch::for_this_kernel()?, time.nanos - nanos_on(ClockId::Monotonic));
        // A thread cannot be the tracer: the stops that it waits for would also end this process's wait for the exit.
        // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable, and never returns.
        let tracer = match without_forks(|| unsafe { libc::fork() }) {
            0 => tracer::run_and_exit(tracers_link, patch, offset),
            pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?,
        };
        drop(tracers_link);
        std::thread::spawn(move || {
            rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(tracer), WaitOptions::empty()))
        });
        let clock = Self { tracer, state: Mutex::new(State { link, offset }) };

        let mut trial = Command::new("/bin/sh");
        trial.args(["-c", ":"]).env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let status = clock.spawn(&mut trial)?.wait()?;
        Request::FirstFailure.ask(&clock.state().link)?;
        if status.success() {
            Ok(clock)
        } else {
            Err(io::Error::other(format!("/bin/sh ended with {status}")))
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn now(&self) -> ClockTime {
        ClockTime { nanos: nanos_on(ClockId::Monotonic) + self.state().offset }
    }

    /// Every process reads the new time once this returns.
    pub fn set(&self, time: ClockTime) {
        let mut state = self.state();
        state.offset = time.nanos - nanos_on(ClockId::Monotonic);
        // This fails only if the tracer was killed. The kernel then kills the program, and that is reported.
        let _ = Request::SetOffset(state.offset).ask(&state.link);
    }

    /// Starts a command on this clock.
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        // Held to the end, since the child speaks on the link.
        let state = self.state();
        let (link, tracer, filter) = (state.link.try_clone()?, self.tracer, filter::filter());
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                // Yama lets only ancestors trace, unless it is told so. Without Yama, this call fails.
                let _ = rustix::process::set_ptracer(PTracer::ProcessID(tracer));
                Request::Trace(rustix::process::getpid()).ask(&link)?;
                filter.install()
            });
        }
        without_forks(|| command.spawn())
    }
}
