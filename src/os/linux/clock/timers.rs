//! Timers that run while their program does something else: `alarm` and `setitimer`, POSIX timers, and timerfds.
//! The kernel's timer stays idle, and the tracer fires in its place.

use std::collections::HashMap;
use std::io;

use libc::{c_long, pid_t};

use super::call::{MICROS, NANOS, TIME_BYTES, TracedCall, fields_of};
#[cfg(target_arch = "x86_64")]
use super::offsets::SECOND;
use super::offsets::{NEVER, Offsets};
use super::timerfd::{Descriptor, Timerfd, expire};

pub const CALLS: &[c_long] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_alarm,
    libc::SYS_setitimer,
    libc::SYS_getitimer,
    libc::SYS_timer_create,
    libc::SYS_timer_settime,
    libc::SYS_timer_gettime,
    libc::SYS_timer_delete,
    libc::SYS_timerfd_settime,
    libc::SYS_timerfd_gettime,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimerName {
    Alarm(pid_t),
    /// With its id in that process.
    Posix(pid_t, i32),
    File(Timerfd),
}

#[derive(Clone, Copy, Debug)]
pub struct Armed {
    /// Both are on the program's monotonic clock.
    pub began: i64,
    pub deadline: i64,
    interval: i64,
    /// Since it was set or read, for a timerfd.
    expirations: u64,
    /// Where a timerfd was last found.
    descriptor: Descriptor,
}

/// How a POSIX timer tells of its expiry.
#[derive(Clone, Copy)]
struct Posix {
    clock: i32,
    /// Zero for none.
    signal: i32,
    value: i64,
    thread: Option<pid_t>,
}

/// What is left to do when a call has succeeded.
pub enum TimerCall {
    Create,
    /// Sets the timer unless `new` is `None`, and writes what it was to `old`.
    Exchange {
        timer: TimerName,
        new: Option<Option<Armed>>,
        old: u64,
        unit: i64,
    },
}

impl TimerCall {
    /// The kernel's own timer stays idle, so setting it changes nothing. A timerfd has to be marked.
    pub fn needs_kernel(&self, call: &TracedCall) -> bool {
        call.number == libc::SYS_timer_delete
            || !matches!(self, Self::Exchange { timer: TimerName::Alarm(_) | TimerName::Posix(..), .. })
    }
}

#[derive(Default)]
pub struct Timers {
    armed: HashMap<TimerName, Armed>,
    posix: HashMap<TimerName, Posix>,
    last_timerfd: Timerfd,
}

impl Timers {
    /// `None` for a call that is left to the kernel. It may change `arguments` in both cases.
    pub fn enter(
        &mut self,
        call: &TracedCall,
        offsets: Offsets,
        arguments: &mut [u64; 6],
    ) -> io::Result<Option<TimerCall>> {
        let now = offsets.now();
        let exchange = |timer, new, old, unit| Ok(Some(TimerCall::Exchange { timer, new, old, unit }));
        let descriptor = Descriptor { process: call.process, number: call.int(0) };
        let setting = |address: u64, unit, clock, is_absolute| {
            let (interval, time) =
                (call.read_time(address, unit)?, call.read_time(address + TIME_BYTES, unit)?);
            let deadline = if is_absolute {
                offsets.monotonic_of(clock, time).unwrap_or(NEVER)
            } else {
                now.saturating_add(time)
            };
            let armed = Armed {
                began: now,
                deadline: deadline.min(NEVER),
                interval: interval.min(NEVER),
                expirations: 0,
                descriptor,
            };
            Ok::<_, io::Error>((time != 0).then_some(armed))
        };
        let [_, second, third, fourth, ..] = call.arguments;
        let (alarm, posix) = (TimerName::Alarm(call.process), TimerName::Posix(call.process, call.int(0)));
        match (call.number, self.posix.get(&posix)) {
            #[cfg(target_arch = "x86_64")]
            (libc::SYS_alarm, _) => {
                let length = i64::from(call.int(0).cast_unsigned()) * SECOND;
                let armed = Armed {
                    began: now,
                    deadline: (now + length).min(NEVER),
                    interval: 0,
                    expirations: 0,
                    descriptor,
                };
                arguments[0] = 0;
                exchange(alarm, Some((length > 0).then_some(armed)), 0, NANOS)
            }
            (libc::SYS_setitimer, _) if call.int(0) == libc::ITIMER_REAL => {
                let new = if second == 0 { None } else { setting(second, MICROS, 0, false)? };
                arguments[1] = call.substitute(&[0; 4])?;
                exchange(alarm, Some(new), third, MICROS)
            }
            (libc::SYS_getitimer, _) if call.int(0) == libc::ITIMER_REAL => {
                exchange(alarm, None, second, MICROS)
            }
            (libc::SYS_timer_create, _) => {
                Ok(offsets.ahead_of_monotonic(call.int(0)).map(|_| TimerCall::Create))
            }
            (libc::SYS_timer_settime, Some(timer)) => {
                let new = setting(third, NANOS, timer.clock, call.int(1) & libc::TIMER_ABSTIME != 0)?;
                arguments[2] = call.substitute(&[0; 4])?;
                exchange(posix, Some(new), fourth, NANOS)
            }
            (libc::SYS_timer_gettime, Some(_)) => exchange(posix, None, second, NANOS),
            (libc::SYS_timer_delete, Some(_)) => exchange(posix, Some(None), 0, NANOS),
            (libc::SYS_timerfd_settime, _) => {
                let is_absolute = call.int(1) & libc::TFD_TIMER_ABSTIME != 0;
                let new =
                    setting(third, NANOS, if is_absolute { descriptor.clock()? } else { 0 }, is_absolute)?;
                let copy = descriptor.copy();
                let known = copy.as_ref().ok().and_then(Timerfd::of);
                let Some(armed) = new else {
                    return known
                        .map_or(Ok(None), |file| exchange(TimerName::File(file), Some(None), fourth, NANOS));
                };
                // Where the tracer can get no copy of the descriptor, the timer runs in real time.
                let file = copy.is_ok().then(|| known.unwrap_or_else(|| self.last_timerfd.advance()));
                let times =
                    file.map_or([armed.interval, (armed.deadline - now).max(1)], |file| [file.mark(); 2]);
                let words = times.map(|time| fields_of(time, NANOS));
                [arguments[1], arguments[2]] = [0, call.substitute(words.as_flattened())?];
                file.map_or(Ok(None), |file| exchange(TimerName::File(file), Some(new), fourth, NANOS))
            }
            (libc::SYS_timerfd_gettime, _)
                if let Some(file) = descriptor.copy().ok().as_ref().and_then(Timerfd::of) =>
            {
                exchange(TimerName::File(file), None, second, NANOS)
            }
            _ => Ok(None),
        }
    }

    /// For a call that has succeeded. Gives its result.
    pub fn leave(&mut self, call: &TracedCall, entered: TimerCall, now: i64) -> io::Result<i64> {
        let TimerCall::Exchange { timer, new, old, unit } = entered else {
            return self.create(call).map(|()| 0);
        };
        let was = self.armed.get(&timer);
        let (interval, left) = was.map_or((0, 0), |armed| (armed.interval, (armed.deadline - now).max(unit)));
        match new {
            Some(Some(armed)) => drop(self.armed.insert(timer, armed)),
            Some(None) => drop(self.armed.remove(&timer)),
            None => {}
        }
        if call.number == libc::SYS_timer_delete {
            self.posix.remove(&timer);
        }
        call.write(old, [interval, left].map(|time| fields_of(time, unit)).as_flattened())?;
        #[cfg(target_arch = "x86_64")]
        if call.number == libc::SYS_alarm && left > 0 {
            return Ok(((left + SECOND / 2) / SECOND).max(1));
        }
        Ok(0)
    }

    fn create(&mut self, call: &TracedCall) -> io::Result<()> {
        let id = call.read::<1>(call.arguments[2])?[0] as i32;
        let mut timer = Posix { clock: call.int(0), signal: libc::SIGALRM, value: id.into(), thread: None };
        if call.arguments[1] != 0 {
            // The start of a `sigevent`.
            let [value, signal_and_kind, thread] = call.read(call.arguments[1])?;
            let kind = (signal_and_kind >> 32) as i32;
            timer.value = value;
            timer.signal = if kind == libc::SIGEV_NONE { 0 } else { signal_and_kind as i32 };
            timer.thread = (kind == libc::SIGEV_THREAD_ID).then_some(thread as pid_t);
        }
        self.posix.insert(TimerName::Posix(call.process, id), timer);
        Ok(())
    }

    pub fn armed(&self) -> impl Iterator<Item = &Armed> {
        self.armed.values()
    }

    /// Fires the timers that are due. `processes` are all that are traced.
    pub fn fire(&mut self, now: i64, processes: impl Iterator<Item = pid_t> + Clone) {
        self.armed.retain(|timer, armed| {
            if armed.deadline > now {
                return true;
            }
            let overruns = (now - armed.deadline).checked_div(armed.interval).unwrap_or(0);
            let is_alive = match *timer {
                // SAFETY: a system call with no pointers. The process is traced, so its id is still its own.
                TimerName::Alarm(process) => (unsafe { libc::kill(process, libc::SIGALRM) }) == 0,
                TimerName::Posix(process, id) => {
                    self.posix.get(timer).is_some_and(|posix| posix.notify(process, id, overruns))
                }
                TimerName::File(file) => file
                    .find(&mut armed.descriptor, processes.clone())
                    .is_some_and(|copy| expire(&copy, &mut armed.expirations, overruns).is_ok()),
            };
            armed.began = armed.deadline + overruns * armed.interval;
            armed.deadline = armed.began + armed.interval;
            is_alive && armed.interval > 0
        });
    }

    /// For a process that has started another program.
    pub fn forget_posix(&mut self, process: pid_t) {
        let is_own = |timer: &TimerName| matches!(*timer, TimerName::Posix(owner, _) if owner == process);
        self.posix.retain(|timer, _| !is_own(timer));
        self.armed.retain(|timer, _| !is_own(timer));
    }

    /// For one that has exited. Its timerfds may live on in one of the `others`.
    pub fn forget(&mut self, process: pid_t, others: impl Iterator<Item = pid_t> + Clone) {
        self.forget_posix(process);
        self.armed.retain(|timer, armed| match *timer {
            TimerName::File(file) if armed.descriptor.process == process => {
                file.find(&mut armed.descriptor, others.clone()).is_some()
            }
            other => other != TimerName::Alarm(process),
        });
    }
}

impl Posix {
    fn notify(&self, process: pid_t, id: i32, overruns: i64) -> bool {
        // A `siginfo_t` as the kernel makes it for a timer.
        let mut info = [0i64; 16];
        let pair = |low: i32, high: i32| i64::from(low.cast_unsigned()) | i64::from(high) << 32;
        info[..4].copy_from_slice(&[
            pair(self.signal, 0),
            pair(libc::SI_TIMER, 0),
            pair(id, overruns as i32),
            self.value,
        ]);
        // SAFETY: the kernel only reads `info`, which has the size of a `siginfo_t`.
        let status = unsafe {
            match self.thread {
                Some(thread) => {
                    libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, thread, self.signal, &raw const info)
                }
                None => libc::syscall(libc::SYS_rt_sigqueueinfo, process, self.signal, &raw const info),
            }
        };
        status == 0
    }
}
