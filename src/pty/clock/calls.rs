//! Corrects the system calls that read the wall clock, or name a deadline on it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

use libc::pid_t;
use rustix::time::ClockId;

use super::filter::{SYS_FUTEX_WAIT, SYS_FUTEX_WAITV, WALL_CLOCKS};
use super::link::{NANOS_PER_SECOND, nanos_on};
use super::registers::Registers;

/// A `timespec` or a `timeval`: seconds and a fraction.
const TIME_BYTES: usize = 16;

/// A thread that is stopped at a system call.
pub struct Caller<'a> {
    pub thread: pid_t,
    pub memory: &'a File,
    /// From the monotonic clock to the program's.
    pub offset: i64,
}

/// What is left to do when the call returns.
pub enum Correction {
    /// Overwrite the time at `address`, whose fraction counts in `unit` nanoseconds.
    Time { address: u64, unit: i64 },
    /// Return the seconds, and store them at `address` unless it is null.
    #[cfg(target_arch = "x86_64")]
    Seconds { address: u64 },
    /// Take back the copy of a deadline: a restarted call needs its own argument again.
    Deadline { argument: usize, original: u64, copy: u64, overwritten: Vec<u8> },
}

impl Caller<'_> {
    fn now(&self) -> i64 {
        nanos_on(ClockId::Monotonic) + self.offset
    }

    pub fn enter(&self) -> io::Result<Option<Correction>> {
        let mut registers = Registers::of(self.thread)?;
        let [first, second] = [0, 1].map(|index| *registers.argument(index));
        // Which argument points to the deadline, and how far. A timer's comes after its interval.
        let (argument, skipped) = match registers.call() {
            libc::SYS_clock_gettime => return Ok(Some(Correction::Time { address: second, unit: 1 })),
            libc::SYS_gettimeofday => return Ok(Some(Correction::Time { address: first, unit: 1000 })),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_time => return Ok(Some(Correction::Seconds { address: first })),
            libc::SYS_clock_nanosleep => (2, 0),
            libc::SYS_futex | SYS_FUTEX_WAITV => (3, 0),
            libc::SYS_mq_timedsend | libc::SYS_mq_timedreceive | SYS_FUTEX_WAIT => (4, 0),
            libc::SYS_timerfd_settime if self.is_wall_timerfd(first as i32)? => (2, TIME_BYTES),
            libc::SYS_timer_settime if self.is_wall_timer(first as i32)? => (2, TIME_BYTES),
            _ => return Ok(None),
        };
        self.shift_deadline(registers, argument, skipped)
    }

    /// Points the call at a shifted copy. Other threads may be reading the original.
    fn shift_deadline(
        &self,
        mut registers: Registers,
        argument: usize,
        skipped: usize,
    ) -> io::Result<Option<Correction>> {
        let (original, mut bytes) = (*registers.argument(argument), vec![0; skipped + TIME_BYTES]);
        self.memory.read_exact_at(&mut bytes, original)?;
        let (fields, _) = bytes[skipped..].as_chunks_mut::<8>();
        let deadline = [fields[0], fields[1]].map(i64::from_ne_bytes);
        let Some(real) = real_deadline(deadline, self.now() - nanos_on(ClockId::Realtime)) else {
            return Ok(None);
        };
        fields.copy_from_slice(&real.map(i64::to_ne_bytes));

        let (copy, mut overwritten) = (registers.stack_end().wrapping_sub(bytes.len() as u64), bytes.clone());
        self.memory.read_exact_at(&mut overwritten, copy)?;
        self.memory.write_all_at(&bytes, copy)?;
        *registers.argument(argument) = copy;
        registers.store()?;
        Ok(Some(Correction::Deadline { argument, original, copy, overwritten }))
    }

    pub fn leave(&self, correction: Correction) -> io::Result<()> {
        let mut registers = Registers::of(self.thread)?;
        let (has_failed, now) = ((*registers.result() as i64) < 0, self.now());
        match correction {
            Correction::Deadline { argument, original, copy, overwritten } => {
                *registers.argument(argument) = original;
                self.memory.write_all_at(&overwritten, copy)?;
            }
            _ if has_failed => {}
            Correction::Time { address: 0, .. } => {}
            Correction::Time { address, unit } => {
                let fields = [now / NANOS_PER_SECOND, now % NANOS_PER_SECOND / unit].map(i64::to_ne_bytes);
                self.memory.write_all_at(fields.as_flattened(), address)?;
            }
            #[cfg(target_arch = "x86_64")]
            Correction::Seconds { address } => {
                *registers.result() = (now / NANOS_PER_SECOND) as u64;
                if address != 0 {
                    self.memory.write_all_at(&registers.result().to_ne_bytes(), address)?;
                }
            }
        }
        registers.store()
    }

    fn is_wall_timerfd(&self, descriptor: i32) -> io::Result<bool> {
        let info = fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", self.thread))?;
        Ok(names_wall_clock(info.lines(), "clockid:"))
    }

    fn is_wall_timer(&self, id: i32) -> io::Result<bool> {
        let (timers, heading) =
            (fs::read_to_string(format!("/proc/{}/timers", self.thread))?, format!("ID: {id}"));
        Ok(names_wall_clock(timers.lines().skip_while(|line| *line != heading), "ClockID:"))
    }
}

fn names_wall_clock<'a>(mut lines: impl Iterator<Item = &'a str>, key: &str) -> bool {
    let clock = lines.find_map(|line| line.strip_prefix(key)?.trim().parse().ok());
    clock.is_some_and(|clock| WALL_CLOCKS.contains(&clock))
}

/// A deadline on a clock that is `ahead` of the real one, on the real one. `None` leaves it to the kernel:
/// zero disarms a timer, and an invalid time must still be refused.
fn real_deadline([seconds, nanos]: [i64; 2], ahead: i64) -> Option<[i64; 2]> {
    if seconds < 0 || !(0..NANOS_PER_SECOND).contains(&nanos) || [seconds, nanos] == [0, 0] {
        return None;
    }
    let second = i128::from(NANOS_PER_SECOND);
    let real = (i128::from(seconds) * second + i128::from(nanos) - i128::from(ahead)).max(1);
    Some([i64::try_from(real / second).unwrap_or(i64::MAX), (real % second) as i64])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_keeps_its_meaning_at_the_edges() {
        assert_eq!(real_deadline([10, 0], 1_500_000_000), Some([8, 500_000_000]));
        assert_eq!(real_deadline([1, 0], 5_000_000_000), Some([0, 1]), "a past deadline does not disarm");
        assert_eq!(real_deadline([i64::MAX, 0], -5_000_000_000), Some([i64::MAX, 0]), "never stays never");
        for untouched in [[0, 0], [-1, 0], [1, NANOS_PER_SECOND]] {
            assert_eq!(real_deadline(untouched, 7), None);
        }
    }
}
