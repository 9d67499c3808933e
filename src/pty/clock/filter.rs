//! The seccomp filter that stops a thread at the system calls that `calls` corrects.

use libc::c_long;

use crate::pty::seccomp::{
    Filter, IS_NATIVE, Test, argument_has, argument_has_upper_half, argument_is, call,
};

pub const WALL_CLOCKS: [i32; 3] =
    [libc::CLOCK_REALTIME, libc::CLOCK_REALTIME_COARSE, libc::CLOCK_REALTIME_ALARM];

/// These have one number on every architecture.
pub const SYS_FUTEX_WAITV: c_long = 449;
pub const SYS_FUTEX_WAIT: c_long = 455;

/// A 32-bit program's calls all pass.
pub fn filter() -> Filter {
    Filter::new(rules().into_iter().map(|tests| ([tests, vec![IS_NATIVE]].concat(), libc::SECCOMP_RET_TRACE)))
}

/// A call is stopped if it passes all the tests of one rule.
fn rules() -> Vec<Vec<Test>> {
    let mut rules = vec![
        vec![call(libc::SYS_gettimeofday)],
        #[cfg(target_arch = "x86_64")]
        vec![call(libc::SYS_time)],
        vec![call(libc::SYS_timerfd_settime), argument_has(1, libc::TFD_TIMER_ABSTIME)],
        vec![call(libc::SYS_timer_settime), argument_has(1, libc::TIMER_ABSTIME)],
        vec![call(libc::SYS_mq_timedsend)],
        vec![call(libc::SYS_mq_timedreceive)],
        vec![call(SYS_FUTEX_WAITV), argument_is(4, libc::CLOCK_REALTIME)],
        vec![call(SYS_FUTEX_WAIT), argument_is(5, libc::CLOCK_REALTIME)],
    ];
    for clock in WALL_CLOCKS {
        rules.push(vec![call(libc::SYS_clock_gettime), argument_is(0, clock)]);
        rules.push(vec![
            call(libc::SYS_clock_nanosleep),
            argument_is(0, clock),
            argument_has(1, libc::TIMER_ABSTIME),
        ]);
    }
    // glibc names the wall clock also in waits with no deadline, which are frequent. A pointer has two halves.
    for has_deadline in [argument_has(3, -1), argument_has_upper_half(3)] {
        rules.push(vec![call(libc::SYS_futex), argument_has(1, libc::FUTEX_CLOCK_REALTIME), has_deadline]);
        for lock in [libc::FUTEX_LOCK_PI, libc::FUTEX_LOCK_PI | libc::FUTEX_PRIVATE_FLAG] {
            rules.push(vec![call(libc::SYS_futex), argument_is(1, lock), has_deadline]);
        }
    }
    rules
}
