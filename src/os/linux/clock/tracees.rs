//! The traced threads: what is done at each of their stops, and when their time has come.

use std::collections::BTreeMap;
use std::io;

use libc::pid_t;
use rustix::thread::CpuSet;
use rustix::time::ClockId;

use super::affinity::{self, Affinity};
use super::call::TracedCall;
use super::conflicts::{self, Untraced};
use super::file_dates::FileDates;
use super::filter::SOCKET_TIMEOUTS;
use super::link::{MAX_KNOWN_PROCESSES, Report};
use super::offsets::{NEVER, Offsets, nanos_on, processor_time};
use super::ptrace::{self, CallStop, ThreadChange};
use super::readings;
use super::registers::{change_call, skip_call, yield_instead};
use super::status::{has_handler, is_about_to_be_killed, process_of, would_drop_stop};
use super::timers::{TimerCall, Timers};
use super::vdso::{Patch, Patched};
use super::waits::{Wait, is_interruption};
use crate::os::{Conflict, Stops};

/// So that a program that stops without a pause does not keep requests waiting.
const STOPS_PER_TURN: usize = 64;

pub struct Tracees {
    patch: Patch,
    stops: Stops,
    pub offsets: Offsets,
    threads: BTreeMap<pid_t, Thread>,
    /// `None` for one that could not be given the clock, such as a 32-bit program.
    processes: BTreeMap<pid_t, Option<Patched>>,
    timers: Timers,
    file_dates: FileDates,
    affinity: Affinity,
    /// The processes that have ended since the last report.
    ended: Vec<pid_t>,
    /// Of the processes that are gone.
    past_processor_time: i64,
    conflict: Option<Conflict>,
    is_whole: bool,
    has_socket_timeouts: bool,
    pub stops_job: bool,
}

struct Thread {
    process: pid_t,
    /// The call that it is in, if its exit is to be seen.
    entered: Option<Entered>,
    /// A wait that a signal cut short. If no handler runs, the kernel makes the call again, and its deadline holds.
    interrupted: Option<(TracedCall, Wait)>,
    /// It was woken from a read of the terminal, which it is about to make again, with this time-out.
    read_limit: Option<i64>,
}

impl Thread {
    fn of(process: pid_t) -> Self {
        Self { process, entered: None, interrupted: None, read_limit: None }
    }
}

struct Entered {
    call: TracedCall,
    /// Those that the kernel got.
    arguments: [u64; 6],
    kind: CallKind,
}

enum CallKind {
    Wait { wait: Wait, is_expired: bool },
    Timer(TimerCall),
    Reading,
    Stat,
    Affinity(CpuSet),
    Other,
}

/// What is to be done about the traced threads.
#[derive(PartialEq)]
pub enum Backlog {
    /// There were stops, and none is left.
    Served,
    /// There may be more.
    Unserved,
    None,
    NoThreads,
}

impl Tracees {
    pub fn new(patch: Patch, stops: Stops, offsets: Offsets, file_dates: FileDates) -> Self {
        let (threads, processes, timers, ended, past_processor_time, conflict) = Default::default();
        let (is_whole, has_socket_timeouts) = (true, false);
        Self {
            patch,
            stops,
            offsets,
            threads,
            processes,
            timers,
            file_dates,
            affinity: Affinity::current(),
            ended,
            past_processor_time,
            conflict,
            is_whole,
            has_socket_timeouts,
            stops_job: false,
        }
    }

    /// The process is about to start a program. Patching it now shows whether that will be allowed.
    pub fn trace(&mut self, process: pid_t) -> io::Result<()> {
        let patched = self
            .patch
            .apply(process, self.offsets)
            .and_then(|patched| ptrace::seize(process).map(|()| patched));
        let patched = patched.inspect_err(|_| {
            self.affinity.give_up(self.threads.keys().copied().chain([process]));
            self.give_up_control();
        })?;
        self.processes.insert(process, Some(patched));
        self.threads.insert(process, Thread::of(process));
        self.affinity.apply_to(process);
        // Only from a stop on can its calls be stopped at, and the program may be one that gains privileges.
        if self.stops == Stops::AtEveryCall { ptrace::interrupt(process) } else { Ok(()) }
    }

    pub fn limit_read(&mut self, id: pid_t, length: i64) {
        if let Some(thread) = self.threads.get_mut(&id).filter(|thread| thread.entered.is_none()) {
            thread.read_limit = ptrace::interrupt(id).ok().map(|()| length);
        }
    }

    /// Some process reads the real clock, so time has to run at the real speed from now on.
    fn give_up_control(&mut self) {
        self.is_whole = false;
        self.advance(0, NEVER);
        self.give_processors_back();
    }

    pub fn share_processor(&mut self, is_shared: bool) {
        self.affinity.set_shared(is_shared, self.threads.keys().copied());
    }

    pub fn give_processors_back(&mut self) {
        self.affinity.give_up(self.threads.keys().copied());
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// See [`Offsets::advance`].
    pub fn advance(&mut self, time: i64, limit: i64) {
        self.file_dates.note_move(time.max(self.offsets.now()) + self.offsets.wall);
        self.change_offsets(|offsets| offsets.advance(nanos_on(ClockId::Monotonic), time, limit));
    }

    pub fn set_date(&mut self, date: i64) {
        self.file_dates.note_move(date);
        self.change_offsets(|offsets| offsets.wall = date - offsets.now());
    }

    pub fn change_offsets(&mut self, change: impl FnOnce(&mut Offsets)) {
        let before = self.offsets;
        change(&mut self.offsets);
        // One may have just exited.
        self.processes.values().flatten().for_each(|process| drop(process.change(before, self.offsets)));
    }

    fn deadlines(&self) -> impl Iterator<Item = (i64, i64)> {
        let waits = self.threads.values().filter_map(|thread| match &thread.entered.as_ref()?.kind {
            CallKind::Wait { wait, is_expired: false } => Some((wait.began, wait.deadline)),
            _ => None,
        });
        waits
            .chain(self.timers.armed().map(|armed| (armed.began, armed.deadline)))
            .filter(|(_, end)| *end < NEVER)
    }

    /// Ends the waits and fires the timers that are due. Gives the next deadline.
    pub fn fire(&mut self) -> Option<i64> {
        let now = self.offsets.now();
        for (id, thread) in &mut self.threads {
            if let Some(Entered { kind: CallKind::Wait { wait, is_expired }, .. }) = &mut thread.entered
                && wait.deadline <= now
                && !std::mem::replace(is_expired, true)
            {
                let _ = ptrace::interrupt(*id);
            }
        }
        self.timers.fire(now, self.processes.keys().copied());
        self.deadlines().map(|(_, deadline)| deadline).min()
    }

    pub fn processor_times(&self) -> (i64, Vec<(pid_t, i64)>) {
        let times: Vec<_> = self.processes.keys().map(|id| (*id, processor_time(*id).unwrap_or(0))).collect();
        (self.past_processor_time + times.iter().map(|(_, time)| time).sum::<i64>(), times)
    }

    /// The times were read before this call. A thread that has run since then shows in them, or as a stop.
    pub fn report(&mut self, (processor_time, processes): (i64, Vec<(pid_t, i64)>)) -> Report {
        Report {
            is_outdated: matches!(self.serve(), Backlog::Served | Backlog::Unserved)
                || self.threads.values().any(|it| it.read_limit.is_some()),
            offsets: self.offsets,
            conflict: self.conflict,
            is_whole: self.is_whole,
            has_socket_timeouts: self.has_socket_timeouts,
            processor_time,
            processor: self.affinity.processor,
            processes,
            ended: std::mem::take(&mut self.ended),
            threads: self.threads.iter().map(|(id, thread)| (*id, thread.process)).collect(),
            deadlines: self.deadlines().collect(),
        }
    }

    /// Requests about a thread fail when it has been killed meanwhile. Its exit is then still to come.
    pub fn serve(&mut self) -> Backlog {
        for turn in 0..STOPS_PER_TURN {
            let (thread, change) = match ptrace::next_change(None, libc::WNOHANG | libc::WNOWAIT) {
                Ok(Some(change)) => change,
                Ok(None) if turn > 0 => return Backlog::Served,
                Ok(None) => return Backlog::None,
                Err(_) if turn > 0 => break,
                Err(_) => return Backlog::NoThreads,
            };
            // A stop is left uncollected, since resuming clears it. That of a job so stays in /proc, where it
            // tells a stopped job from a busy thread.
            let _ = match change {
                ThreadChange::Exited => self.reap(thread),
                ThreadChange::JobStop => {
                    self.welcome(thread);
                    ptrace::listen(thread)
                }
                _ => self.resume(thread, change),
            };
        }
        Backlog::Unserved
    }

    fn reap(&mut self, thread: pid_t) -> io::Result<()> {
        self.forget(thread);
        ptrace::next_change(Some(thread), libc::WNOHANG).map(drop)
    }

    fn forget(&mut self, thread: pid_t) {
        self.threads.remove(&thread);
        if self.processes.remove(&thread).is_some() {
            self.past_processor_time += processor_time(thread).unwrap_or(0);
            self.timers.forget(thread, self.processes.keys().copied());
            if self.ended.len() <= MAX_KNOWN_PROCESSES {
                self.ended.push(thread);
            }
        }
    }

    fn resume(&mut self, thread: pid_t, change: ThreadChange) -> io::Result<()> {
        if change == ThreadChange::Exec {
            // The kernel takes no request until this stop is collected.
            ptrace::next_change(Some(thread), libc::WNOHANG)?;
            // Whichever thread called `exec` now has the process's id, and the others are gone.
            self.threads.retain(|_, other| other.process != thread);
            self.timers.forget_posix(thread);
        }
        self.welcome(thread);
        let mut signal = 0;
        match change {
            ThreadChange::Call => match ptrace::call_stop(thread)? {
                CallStop::Exit { result } => drop(self.leave(thread, result)),
                CallStop::Entry { number, arguments, code, stack, is_skippable } => {
                    let process = self.threads[&thread].process;
                    self.enter(TracedCall { thread, process, number, arguments, stack }, code, is_skippable);
                }
            },
            // Untraced, it would have died of that signal as it was sent, before its terminal was hung up.
            ThreadChange::Signal(libc::SIGHUP)
                if ptrace::is_from_kernel(thread) && is_about_to_be_killed(thread) => {}
            ThreadChange::Signal(libc::SIGTSTP) if self.stops_job && would_drop_stop(thread) => {
                signal = libc::SIGSTOP
            }
            ThreadChange::Signal(number) => {
                signal = number;
                let interrupted = self.threads.get_mut(&thread).map(|thread| &mut thread.interrupted);
                interrupted.into_iter().for_each(|wait| _ = wait.take_if(|_| has_handler(thread, signal)));
            }
            // A new thread has to be known before the one that started it is seen to sleep.
            ThreadChange::Clone => self.expect(ptrace::started_by(thread)?),
            _ => {}
        }
        let Some(known) = self.threads.get(&thread) else { return Ok(()) };
        let stops_at_call =
            self.stops == Stops::AtEveryCall || known.entered.is_some() || known.read_limit.is_some();
        ptrace::resume(thread, signal, stops_at_call)
    }

    /// Waits for the first stop of a new thread, unless that has come already.
    fn expect(&mut self, thread: pid_t) {
        if !self.threads.contains_key(&thread) {
            let _ = ptrace::next_change(Some(thread), libc::WNOWAIT);
        }
    }

    /// Takes note of a thread at its first stop. A forked process is patched again, since the clock may have been
    /// moved after its memory was copied.
    fn welcome(&mut self, thread: pid_t) {
        if self.threads.contains_key(&thread) {
            return;
        }
        let process = process_of(thread).unwrap_or(thread);
        self.threads.insert(thread, Thread::of(process));
        self.affinity.apply_to(thread);
        if process == thread {
            let patched = self.patch.apply(process, self.offsets).ok();
            // One that was killed meanwhile has no memory, and no state but its exit.
            if patched.is_none() && ptrace::call_stop(thread).is_ok() {
                self.give_up_control();
            }
            self.processes.insert(process, patched);
        }
    }

    fn enter(&mut self, call: TracedCall, code: u64, is_skippable: bool) {
        // A call that was stopped at for a read's sake may be stopped again by the filter.
        let Some(thread) = self.threads.get_mut(&call.thread).filter(|thread| thread.entered.is_none())
        else {
            return;
        };
        if let (Some(length), libc::SYS_read | libc::SYS_readv) = (thread.read_limit.take(), call.number) {
            let kind = CallKind::Wait {
                wait: Wait::of_terminal_read(self.offsets.now(), length),
                is_expired: false,
            };
            thread.entered = Some(Entered { arguments: call.arguments, call, kind });
            return;
        }
        if self
            .processes
            .get(&call.process)
            .and_then(Option::as_ref)
            .is_none_or(|it| it.has_kernel_code_at(code))
        {
            return;
        }
        if let Some((conflict, untraced)) = conflicts::of(&call) {
            return self.resolve(conflict, untraced, &call);
        }
        let mut arguments = call.arguments;
        // After an error, such as a bad pointer, the call runs as it is.
        let Ok(mut kind) = self.kind_of(&call, &mut arguments) else { return };
        let interrupted = self.threads.get_mut(&call.thread).and_then(|thread| thread.interrupted.take());
        if let (Some((earlier, began)), CallKind::Wait { wait, .. }) = (interrupted, &mut kind)
            && earlier == call
        {
            *wait = began;
        }
        // Each stop costs two switches of the processor, so a call that the kernel has no part in ends here.
        match kind {
            CallKind::Wait { ref wait, .. } if wait.is_brief_sleep() && self.offsets.is_held() => {
                self.advance(wait.deadline, 0);
                // It may be waiting for a thread that needs its processor. Beside other work, a yield takes long.
                match (is_skippable, self.affinity.processor) {
                    (true, Some(_)) => return drop(yield_instead(call.thread)),
                    (true, None) => return drop(skip_call(call.thread, 0)),
                    (false, _) => {}
                }
            }
            CallKind::Timer(timer) if is_skippable && !timer.needs_kernel(&call) => {
                let result = self.timers.leave(&call, timer, self.offsets.now());
                return drop(skip_call(call.thread, result.unwrap_or(-i64::from(libc::EFAULT))));
            }
            _ => {}
        }
        if let CallKind::Wait { wait, .. } = &kind {
            let Ok(endless) = wait.endless_arguments(&call) else { return };
            arguments = endless;
        }
        let Some(thread) = self.threads.get_mut(&call.thread) else { return };
        let is_ready = match arguments != call.arguments {
            true => change_call(call.thread, call.arguments, arguments, None).is_ok(),
            false => !matches!(kind, CallKind::Other),
        };
        thread.entered = is_ready.then_some(Entered { call, arguments, kind });
    }

    fn kind_of(&mut self, call: &TracedCall, arguments: &mut [u64; 6]) -> io::Result<CallKind> {
        conflicts::keep_dumpable(call, arguments);
        if affinity::ends_sharing(call) {
            self.give_processors_back();
        }
        let is_traced = |thread| thread == 0 || self.threads.contains_key(&thread);
        if call.number == libc::SYS_sched_getaffinity && is_traced(call.int(0)) {
            return Ok(self.affinity.true_set().map_or(CallKind::Other, CallKind::Affinity));
        }
        self.has_socket_timeouts |= call.number == libc::SYS_setsockopt
            && call.int(1) == libc::SOL_SOCKET
            && SOCKET_TIMEOUTS.contains(&call.int(2));
        Ok(if let Some(wait) = Wait::enter(call, self.offsets)? {
            CallKind::Wait { wait, is_expired: false }
        } else if let Some(timer) = self.timers.enter(call, self.offsets, arguments)? {
            CallKind::Timer(timer)
        } else if self.file_dates.enter(call, self.offsets.now() + self.offsets.wall)? {
            CallKind::Stat
        } else if readings::CALLS.contains(&call.number) {
            CallKind::Reading
        } else {
            CallKind::Other
        })
    }

    fn leave(&mut self, id: pid_t, result: i64) -> io::Result<()> {
        let Some(thread) = self.threads.get_mut(&id) else { return Ok(()) };
        let Some(Entered { call, arguments, kind }) = thread.entered.take() else { return Ok(()) };
        let now = self.offsets.now();
        let corrected = match kind {
            CallKind::Wait { wait, .. } => {
                let corrected = wait.leave(&call, result, now);
                thread.interrupted = is_interruption(corrected).then(|| (call.clone(), wait));
                Ok(corrected)
            }
            _ if result < 0 => Ok(result),
            CallKind::Timer(entered) => self.timers.leave(&call, entered, now),
            CallKind::Reading => readings::correct(&call, result, self.offsets),
            CallKind::Stat => self.file_dates.correct(&call, now + self.offsets.wall).map(|()| result),
            CallKind::Affinity(set) => affinity::tell(&call, &set, result).map(|()| result),
            CallKind::Other => Ok(result),
        };
        match corrected.unwrap_or(result) {
            same if same == result && arguments == call.arguments => Ok(()),
            corrected => change_call(id, arguments, call.arguments, Some(corrected)),
        }
    }

    /// Lets go of the threads that are in the way of `call`. Under the filter they could not run untraced,
    /// so there the conflict is only noted, and the call fails.
    fn resolve(&mut self, conflict: Conflict, untraced: Untraced, call: &TracedCall) {
        let is_concerned = |(id, thread): &(&pid_t, &Thread)| match untraced {
            Untraced::Thread(concerned) => **id == concerned,
            Untraced::CallersProcess => thread.process == call.process,
        };
        let concerned: Vec<_> = self.threads.iter().filter(is_concerned).map(|(id, _)| *id).collect();
        for thread in concerned {
            self.conflict = self.conflict.max(Some(conflict));
            if self.stops == Stops::AtEveryCall {
                self.give_up_control();
                let _ = self.release(thread, thread == call.thread);
                self.forget(thread);
            }
        }
    }

    fn release(&mut self, thread: pid_t, is_stopped: bool) -> io::Result<()> {
        if is_stopped {
            return ptrace::detach(thread, 0);
        }
        ptrace::interrupt(thread)?;
        match ptrace::next_change(Some(thread), 0)? {
            Some((_, ThreadChange::Signal(signal))) => return ptrace::detach(thread, signal),
            Some((_, ThreadChange::Call)) => {
                if let CallStop::Exit { result } = ptrace::call_stop(thread)? {
                    self.leave(thread, result)?;
                }
            }
            _ => {}
        }
        ptrace::detach(thread, 0)
    }
}
