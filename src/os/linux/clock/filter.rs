//! The seccomp filter that stops a thread at the system calls that the tracer has a part in.

use super::{affinity, conflicts, file_dates, readings, timers, waits};
use crate::os::system::seccomp::{Filter, IS_NATIVE, argument_is, call};

/// The options that give a socket a time-out, which runs in real time.
pub const SOCKET_TIMEOUTS: [i32; 2] = [libc::SO_RCVTIMEO, libc::SO_SNDTIMEO];

/// A 32-bit program's calls all pass.
pub fn filter() -> Filter {
    let always = readings::CALLS.iter().chain(timers::CALLS).map(|number| vec![call(*number)]);
    let timeouts = SOCKET_TIMEOUTS.map(|option| vec![call(libc::SYS_setsockopt), argument_is(2, option)]);
    let rules = always
        .chain(timeouts)
        .chain(waits::filtered())
        .chain(affinity::filtered())
        .chain(file_dates::filtered())
        .chain(conflicts::filtered());
    let foreign = (vec![!IS_NATIVE], libc::SECCOMP_RET_ALLOW);
    Filter::new([foreign].into_iter().chain(rules.map(|tests| (tests, libc::SECCOMP_RET_TRACE))))
}

pub fn is_available() -> bool {
    const GET_ACTION_AVAILABLE: u32 = 2;
    let action = libc::SECCOMP_RET_TRACE;
    // SAFETY: the kernel only reads `action`.
    unsafe { libc::syscall(libc::SYS_seccomp, GET_ACTION_AVAILABLE, 0, &raw const action) == 0 }
}
