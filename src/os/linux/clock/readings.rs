//! The system calls that read a clock, for programs that pass the vDSO by.

use std::io;

use libc::c_long;

use super::call::{MICROS, NANOS, TracedCall};
use super::offsets::Offsets;

pub const CALLS: &[c_long] = &[
    libc::SYS_clock_gettime,
    libc::SYS_gettimeofday,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_time,
];

/// Corrects a call that has succeeded, and gives its result.
pub fn correct(call: &TracedCall, result: i64, offsets: Offsets) -> io::Result<i64> {
    let ([first, second, ..], now) = (call.arguments, offsets.now());
    match (call.number, offsets.ahead_of_monotonic(call.int(0))) {
        (libc::SYS_clock_gettime, Some(ahead)) => call.write_time(second, NANOS, now + ahead)?,
        (libc::SYS_gettimeofday, _) => call.write_time(first, MICROS, now + offsets.wall)?,
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_time, _) => {
            let seconds = (now + offsets.wall) / super::offsets::SECOND;
            return call.write(first, &[seconds]).map(|()| seconds);
        }
        _ => {}
    }
    Ok(result)
}
