//! The system calls that wait with a time-out. The kernel is given none, and the tracer interrupts the call when
//! its time has come on the program's clock.

use std::io;

use libc::{EAGAIN, ETIMEDOUT, c_long};

use super::call::{NANOS, TracedCall, fields_of};
use super::offsets::{NEVER, Offsets};
use crate::os::system::seccomp::{Test, argument_has, argument_has_upper_half, argument_is, call};

/// These have one number on every architecture.
const SYS_FUTEX_WAITV: c_long = 449;
const SYS_FUTEX_WAIT: c_long = 455;

/// With this result the kernel makes the call again, unless a handler runs: the program then gets `EINTR`.
const ERESTARTNOHAND: i64 = 514;
/// With these it does so also after a handler: one that has `SA_RESTART`, or any.
const ERESTARTSYS: i64 = 512;
const ERESTARTNOINTR: i64 = 513;

/// How a call gives its time-out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TimeoutForm {
    /// An `int`, which is negative for none.
    Millis,
    /// A pointer to a time with this unit, which is null for none.
    Pointer(i64),
    /// The same, and the call writes the time left there.
    Updated(i64),
    /// A pointer that cannot be null. The next argument takes the time left.
    Sleep,
    /// It is the terminal that has the time-out.
    Terminal,
}

/// A call, the argument that has its time-out, and its error when that runs out.
const TIMED: &[(c_long, usize, TimeoutForm, i32)] = &[
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_poll, 2, TimeoutForm::Millis, 0),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_select, 4, TimeoutForm::Updated(super::call::MICROS), 0),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_epoll_wait, 3, TimeoutForm::Millis, 0),
    (libc::SYS_epoll_pwait, 3, TimeoutForm::Millis, 0),
    (libc::SYS_epoll_pwait2, 3, TimeoutForm::Pointer(NANOS), 0),
    (libc::SYS_ppoll, 2, TimeoutForm::Updated(NANOS), 0),
    (libc::SYS_pselect6, 4, TimeoutForm::Updated(NANOS), 0),
    (libc::SYS_nanosleep, 0, TimeoutForm::Sleep, 0),
    (libc::SYS_clock_nanosleep, 2, TimeoutForm::Sleep, 0),
    (libc::SYS_futex, 3, TimeoutForm::Pointer(NANOS), ETIMEDOUT),
    (SYS_FUTEX_WAITV, 3, TimeoutForm::Pointer(NANOS), ETIMEDOUT),
    (SYS_FUTEX_WAIT, 4, TimeoutForm::Pointer(NANOS), ETIMEDOUT),
    (libc::SYS_rt_sigtimedwait, 2, TimeoutForm::Pointer(NANOS), EAGAIN),
    (libc::SYS_semtimedop, 3, TimeoutForm::Pointer(NANOS), EAGAIN),
    (libc::SYS_mq_timedsend, 4, TimeoutForm::Pointer(NANOS), ETIMEDOUT),
    (libc::SYS_mq_timedreceive, 4, TimeoutForm::Pointer(NANOS), ETIMEDOUT),
];

/// The tests for each kind of call to stop at.
///
/// A signal that a program ignores still wakes a traced thread. `epoll_wait` and `sigtimedwait` would then fail
/// with `EINTR`, so they are stopped also with no time-out.
pub fn filtered() -> impl Iterator<Item = Vec<Test>> {
    TIMED.iter().flat_map(|&(number, index, form, _)| {
        let index = index as u32;
        let conditions = match form {
            TimeoutForm::Millis => vec![vec![!argument_is(index, 0)]],
            _ if matches!(number, libc::SYS_epoll_pwait2 | libc::SYS_rt_sigtimedwait) => vec![vec![]],
            _ => vec![vec![argument_has(index, -1)], vec![argument_has_upper_half(index)]],
        };
        // Callers leave any value in the place of the time-out when they wake a futex, which is frequent.
        let wakes = [libc::FUTEX_WAKE, libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG];
        let is_no_wake = wakes.map(|wake| !argument_is(1, wake));
        conditions.into_iter().map(move |mut tests| {
            tests.insert(0, call(number));
            tests.extend(is_no_wake.iter().filter(|_| number == libc::SYS_futex));
            tests
        })
    })
}

/// A call that a thread waits in.
#[derive(Clone, Debug)]
pub struct Wait {
    /// Both are on the program's monotonic clock.
    pub began: i64,
    pub deadline: i64,
    index: usize,
    form: TimeoutForm,
    error: i32,
    is_absolute: bool,
}

impl Wait {
    /// `None` for a call that is left to the kernel.
    pub fn enter(call: &TracedCall, offsets: Offsets) -> io::Result<Option<Self>> {
        let Some(&(_, index, form, error)) = TIMED.iter().find(|(number, ..)| *number == call.number) else {
            return Ok(None);
        };
        let Some((clock, is_absolute)) = clock_of(call) else { return Ok(None) };
        let time = match (form, call.arguments[index]) {
            (TimeoutForm::Millis, _) if call.int(index) < 0 => None,
            (TimeoutForm::Millis, _) => Some(i64::from(call.int(index)) * 1_000_000),
            (TimeoutForm::Pointer(_) | TimeoutForm::Updated(_), 0) => None,
            (TimeoutForm::Pointer(unit) | TimeoutForm::Updated(unit), address) => {
                Some(call.read_time(address, unit)?)
            }
            (TimeoutForm::Sleep | TimeoutForm::Terminal, address) => Some(call.read_time(address, NANOS)?),
        };
        let Some(ahead) = offsets.ahead_of_monotonic(clock).filter(|_| time != Some(0)) else {
            return Ok(None);
        };
        let began = offsets.now();
        let deadline = time.map_or(NEVER, |time| {
            if is_absolute { time.saturating_sub(ahead) } else { began.saturating_add(time) }
        });
        Ok(Some(Self { began, deadline: deadline.min(NEVER), index, form, error, is_absolute }))
    }

    /// The call's arguments with no time-out.
    pub fn endless_arguments(&self, call: &TracedCall) -> io::Result<[u64; 6]> {
        let (mut arguments, index) = (call.arguments, self.index);
        match self.form {
            TimeoutForm::Terminal => {}
            TimeoutForm::Millis if call.int(index) < 0 => {}
            TimeoutForm::Millis => arguments[index] = u64::MAX,
            TimeoutForm::Pointer(_) | TimeoutForm::Updated(_) => arguments[index] = 0,
            TimeoutForm::Sleep => {
                [arguments[index], arguments[index + 1]] = [call.substitute(&fields_of(3 * NEVER, NANOS))?, 0]
            }
        }
        Ok(arguments)
    }

    pub fn of_terminal_read(began: i64, length: i64) -> Self {
        Self {
            began,
            deadline: began + length,
            index: 0,
            form: TimeoutForm::Terminal,
            error: 0,
            is_absolute: false,
        }
    }

    /// Such a sleep is work more than it is a wait, as in Go's scheduler, and takes less time than a look at the threads.
    pub fn is_brief_sleep(&self) -> bool {
        const BRIEF: i64 = 200_000;
        self.form == TimeoutForm::Sleep && self.deadline.saturating_sub(self.began) <= BRIEF
    }

    /// Gives the result that the program is to see.
    pub fn leave(&self, call: &TracedCall, result: i64, now: i64) -> i64 {
        let (left, is_interrupted) = ((self.deadline - now).max(0), is_interruption(result));
        // As the kernel does, this passes over memory that cannot be written.
        let _ = match self.form {
            TimeoutForm::Updated(unit) => call.write_time(call.arguments[self.index], unit, left),
            TimeoutForm::Sleep if left > 0 && !self.is_absolute => {
                call.write_time(call.arguments[self.index + 1], NANOS, left)
            }
            _ => Ok(()),
        };
        if !is_interrupted {
            return result;
        }
        if left > 0 {
            // With no time-out, a futex would be waited for again after a handler, which with one it is not.
            let is_as_untraced =
                result == -ERESTARTNOINTR || result == -ERESTARTSYS && call.number != libc::SYS_futex;
            return if is_as_untraced { result } else { -ERESTARTNOHAND };
        }
        // `select` and `pselect` give back the sets of what is ready.
        if matches!(self.form, TimeoutForm::Updated(_)) && call.number != libc::SYS_ppoll {
            let empty = vec![0; (call.int(0).clamp(0, 1 << 20) as usize).div_ceil(64)];
            call.arguments[1..4].iter().for_each(|set| drop(call.write(*set, &empty)));
        }
        -i64::from(self.error)
    }
}

/// `EINTR`, or one of the kernel's own codes for a call to make again.
pub fn is_interruption(result: i64) -> bool {
    matches!(-result, 512..=516) || -result == i64::from(libc::EINTR)
}

/// The clock of a call's time-out, and whether that names a point in time. `None` if the call does not wait.
fn clock_of(call: &TracedCall) -> Option<(i32, bool)> {
    const FUTEX_LOCK_PI2: i32 = 13;
    Some(match call.number {
        libc::SYS_clock_nanosleep => (call.int(0), call.int(1) & libc::TIMER_ABSTIME != 0),
        libc::SYS_futex if call.arguments[3] == 0 => return None,
        libc::SYS_futex => {
            let is_on_wall = call.int(1) & libc::FUTEX_CLOCK_REALTIME != 0;
            let clock = if is_on_wall { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
            match call.int(1) & libc::FUTEX_CMD_MASK {
                libc::FUTEX_WAIT => (clock, false),
                libc::FUTEX_LOCK_PI => (libc::CLOCK_REALTIME, true),
                libc::FUTEX_WAIT_BITSET | libc::FUTEX_WAIT_REQUEUE_PI | FUTEX_LOCK_PI2 => (clock, true),
                _ => return None,
            }
        }
        SYS_FUTEX_WAITV => (call.int(4), true),
        SYS_FUTEX_WAIT => (call.int(5), true),
        libc::SYS_mq_timedsend | libc::SYS_mq_timedreceive => (libc::CLOCK_REALTIME, true),
        _ => (libc::CLOCK_MONOTONIC, false),
    })
}
