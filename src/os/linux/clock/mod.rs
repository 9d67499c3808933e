//! Clocks of their own for a program and its descendants. docs/clock.md has their limits.
//!
//! A tracer process puts code into each process's vDSO, so reading the time needs no stop. It takes the time-outs
//! and the timers away from the kernel, and ends them by the program's clock.

mod affinity;
mod call;
mod conflicts;
mod driver;
mod file_dates;
mod filter;
mod link;
mod offsets;
mod ptrace;
mod readings;
mod registers;
mod sharing;
mod status;
mod timerfd;
mod timers;
mod tracees;
mod tracer;
mod vdso;
mod waits;

use std::collections::BTreeSet;
use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{PTracer, Pid, Signal};
use rustix::time::ClockId;

use self::driver::Driver;
use self::file_dates::FileDates;
use self::link::{LONGEST_ANSWER, MAX_KNOWN_PROCESSES, Report, TracerRequest, ask_to_be_traced};
use self::offsets::{NEVER, Offsets, nanos_on, processor_time};
use self::tracees::Tracees;
use super::helpers::reap_in_background;
use super::is_at_least;
use crate::base::ClockTime;
use crate::os::{ClockSettings, Conflict, Stops, Timer, refusal, without_forks};

/// Dropping it kills the traced processes, unless they were let live on.
#[derive(Debug)]
pub struct Clock {
    tracer: Pid,
    settings: ClockSettings,
    state: Mutex<LinkState>,
}

#[derive(Debug)]
struct LinkState {
    link: UnixStream,
    /// The tracer's last answer.
    report: Report,
    /// The program's monotonic time at its start, from which [`Clock::elapsed`] counts.
    origin: i64,
    is_held: bool,
    /// The processes that have ended. It stops growing once it has too many to be of use.
    ended: BTreeSet<i32>,
    /// `None` unless the run may keep to one processor.
    driver: Option<Driver>,
}

/// The traced threads at one moment.
pub struct Snapshot {
    /// Each with its process.
    pub threads: Vec<(i32, Pid)>,
    pub timers: Vec<Timer>,
    pub has_socket_timeouts: bool,
    report: Report,
}

impl Snapshot {
    /// Whether no thread has run since it was taken.
    pub fn is_current(&self) -> bool {
        let has_slept = |(process, time): &(i32, i64)| processor_time(*process) == Some(*time);
        !self.report.is_outdated && self.report.processes.iter().all(has_slept)
    }

    /// Whether no thread has run between the two.
    pub fn follows_unchanged(&self, earlier: &Self) -> bool {
        self.report.processes == earlier.report.processes
    }
}

impl Clock {
    /// The clock runs at the real speed until [`Self::start_program`].
    pub fn new(mut settings: ClockSettings) -> io::Result<Self> {
        require_kernel()?;
        if !filter::is_available() {
            settings.stops = Stops::AtEveryCall;
        }
        let (link, tracers_link) = UnixStream::pair()?;
        link.set_read_timeout(Some(LONGEST_ANSWER))?;
        let (patch, offsets) = (vdso::Patch::for_this_kernel()?, Offsets::starting_at(settings.date.nanos));
        let file_dates =
            FileDates::new(nanos_on(ClockId::RealtimeCoarse), settings.date.nanos, !settings.is_required);
        let tracees = Tracees::new(patch, settings.stops, offsets, file_dates);
        // A thread cannot be the tracer: the stops that it waits for would also end this process's wait for the exit.
        // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable, and never returns.
        let tracer = match without_forks(|| unsafe { libc::fork() }) {
            0 => tracer::run_and_exit(tracers_link, tracees),
            pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?,
        };
        drop((tracers_link, tracees));
        reap_in_background(tracer);
        let report = Report { offsets, is_whole: true, ..Report::default() };
        Ok(Self {
            tracer,
            settings,
            state: Mutex::new(LinkState {
                link,
                report,
                origin: offsets.now(),
                is_held: false,
                ended: BTreeSet::new(),
                driver: None,
            }),
        })
    }

    fn state(&self) -> MutexGuard<'_, LinkState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn ask(&self, request: TracerRequest) -> MutexGuard<'_, LinkState> {
        let mut state = self.state();
        match request.ask(&state.link) {
            Ok(report) => {
                if state.ended.len() <= MAX_KNOWN_PROCESSES {
                    state.ended.extend(&report.ended);
                }
                state.report = report;
            }
            // The tracer was killed, or is stuck. The kernel kills the program with it, and that is reported in real time.
            Err(error) => {
                if error.kind() == io::ErrorKind::WouldBlock {
                    let _ = rustix::process::kill_process(self.tracer, Signal::KILL);
                }
                (state.report.is_whole, state.report.processor) = (false, None);
                state.report.offsets.advance(nanos_on(ClockId::Monotonic), 0, NEVER);
            }
        }
        // The tracer may have ended the sharing by itself, and what the driver starts would inherit one processor.
        if state.report.processor.is_none() {
            state.driver.iter_mut().for_each(|driver| driver.move_to(None));
        }
        state
    }

    /// Call it right before the program starts. Setup commands have let the clock run on.
    pub(in crate::os) fn start_program(&self) {
        self.set_virtual(true);
        // With other stops, the tracer may let go of a thread.
        if self.settings.may_share_processor && self.settings.stops == Stops::Filtered && self.is_virtual() {
            self.start_sharing();
        }
        let mut state = self.ask(TracerRequest::SetDate(self.settings.date.nanos));
        state.origin = self.settings.date.nanos - state.report.offsets.wall;
    }

    /// Virtual time all but stands unless it is moved, and other time runs at the real speed.
    pub fn set_virtual(&self, is_virtual: bool) {
        let is_held = is_virtual && self.settings.is_virtual;
        self.ask(if is_held { TracerRequest::Hold } else { TracerRequest::Advance(0, NEVER) }).is_held =
            is_held;
    }

    pub fn is_virtual(&self) -> bool {
        let state = self.state();
        state.is_held && state.report.is_whole
    }

    /// Whether all processes have this clock.
    pub fn is_whole(&self) -> bool {
        self.state().report.is_whole
    }

    pub fn conflict(&self) -> Option<Conflict> {
        self.state().report.conflict
    }

    pub fn processor_time(&self) -> Duration {
        Duration::from_nanos(self.state().report.processor_time as u64)
    }

    /// Since the program started.
    pub(in crate::os) fn elapsed(&self) -> Duration {
        let state = self.state();
        state.since_origin(state.report.offsets.now())
    }

    pub fn date(&self) -> ClockTime {
        let offsets = self.state().report.offsets;
        ClockTime { nanos: offsets.now() + offsets.wall }
    }

    /// Every process reads the new date once this returns.
    pub fn set_date(&self, date: ClockTime) {
        drop(self.ask(TracerRequest::SetDate(date.nanos)));
    }

    /// The kernel drops a `SIGTSTP` that would stop a session leader's process group, since no shell could continue
    /// it. While this is on, the tracer makes a `SIGSTOP` of it.
    pub fn set_stops_job(&self, is_on: bool) {
        drop(self.ask(TracerRequest::StopsJob(is_on)));
    }

    /// Moves virtual time on by the work that the program has done.
    pub(in crate::os) fn count_work(&self) {
        drop(self.ask(TracerRequest::Advance(0, 0)));
    }

    /// Moves virtual time to `time`, and wakes what is due then.
    pub(in crate::os) fn leap_to(&self, time: Duration) {
        let time = self.state().monotonic(time);
        drop(self.ask(TracerRequest::Advance(time, 0)));
    }

    /// Lets virtual time run at the real speed until `time`.
    pub(in crate::os) fn run_until(&self, time: Duration) {
        let time = self.state().monotonic(time);
        drop(self.ask(TracerRequest::Advance(0, time)));
    }

    /// `None` unless all processes are traced.
    pub(in crate::os) fn snapshot(&self) -> Option<Snapshot> {
        self.count_work();
        self.last_snapshot()
    }

    /// The same from the tracer's last answer, whatever it was asked.
    pub(in crate::os) fn last_snapshot(&self) -> Option<Snapshot> {
        let state = self.state();
        let report = Some(state.report.clone()).filter(|report| report.is_whole)?;
        Some(Snapshot {
            threads: report
                .threads
                .iter()
                .flat_map(|(id, process)| Some((*id, Pid::from_raw(*process)?)))
                .collect(),
            timers: state.timers(),
            has_socket_timeouts: report.has_socket_timeouts,
            report,
        })
    }

    /// Each process that has been on this clock, also if it has ended. `None` if that may leave one of the run's out.
    pub(in crate::os) fn processes_so_far(&self) -> Option<BTreeSet<i32>> {
        let state = self.ask(TracerRequest::Advance(0, 0));
        let Report { is_whole, is_outdated, conflict, processes, .. } = &state.report;
        let is_complete =
            *is_whole && !is_outdated && conflict.is_none() && state.ended.len() <= MAX_KNOWN_PROCESSES;
        is_complete
            .then(|| processes.iter().map(|(process, _)| process).chain(&state.ended).copied().collect())
    }

    /// Of the processes that are traced, as of the last snapshot. `/proc` does not show them.
    pub(in crate::os) fn timers(&self) -> Vec<Timer> {
        self.state().timers()
    }

    /// A terminal can have a time-out for reads, which no call names. Gives whether the thread was woken to get it.
    pub(in crate::os) fn limit_read(&self, thread: i32, length: Duration) -> bool {
        self.ask(TracerRequest::LimitRead(thread, length.as_nanos() as i64)).report.is_outdated
    }

    /// Lets the traced processes run on in real time, also after tuirec has exited.
    pub(in crate::os) fn let_live_on(&self) {
        self.ask(TracerRequest::Outlive).is_held = false;
    }

    /// Starts a command on this clock. Where it cannot be traced, it runs on the real one unless this one is required.
    pub(in crate::os) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        // Held to the end, since the child speaks on the link.
        let state = self.state();
        let (link, tracer, is_required) = (state.link.try_clone()?, self.tracer, self.settings.is_required);
        let filter = (self.settings.stops == Stops::Filtered).then(filter::filter);
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                // Yama lets only ancestors trace, unless it is told so. Without Yama, this call fails.
                let _ = rustix::process::set_ptracer(PTracer::ProcessID(tracer));
                match ask_to_be_traced(&link) {
                    Ok(()) => filter.as_ref().map_or(Ok(()), |filter| filter.install()),
                    Err(cause) if is_required => Err(cause),
                    Err(_) => Ok(()),
                }
            });
        }
        let child = without_forks(|| command.spawn());
        drop(state);
        self.count_work();
        child.map_err(
            |cause| if is_required && !self.is_whole() { io::Error::other(refusal(&cause)) } else { cause },
        )
    }
}

impl LinkState {
    fn timers(&self) -> Vec<Timer> {
        let timer = |&(began, deadline): &(i64, i64)| Timer {
            length: Duration::from_nanos(deadline.saturating_sub(began).max(0) as u64),
            earliest: self.since_origin(deadline),
        };
        self.report.deadlines.iter().map(timer).collect()
    }

    fn since_origin(&self, monotonic: i64) -> Duration {
        Duration::from_nanos(monotonic.saturating_sub(self.origin).max(0) as u64)
    }

    fn monotonic(&self, elapsed: Duration) -> i64 {
        (self.origin + elapsed.as_nanos().min(NEVER as u128) as i64).min(NEVER - 1)
    }
}

/// gVisor has ptrace, and does not tell what a thread waits for.
fn require_kernel() -> io::Result<()> {
    match is_at_least([5, 3]) && std::path::Path::new("/proc/self/syscall").exists() {
        true => Ok(()),
        false => Err(io::Error::other("the kernel is older than Linux 5.3, or has no /proc/self/syscall")),
    }
}
