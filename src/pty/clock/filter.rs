//! The seccomp filter that stops a thread at the system calls that `calls` corrects.

use std::io;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`. A 32-bit program's calls have other numbers, and all pass.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

pub const WALL_CLOCKS: [i32; 3] =
    [libc::CLOCK_REALTIME, libc::CLOCK_REALTIME_COARSE, libc::CLOCK_REALTIME_ALARM];

/// These have one number on every architecture.
pub const SYS_FUTEX_WAITV: c_long = 449;
pub const SYS_FUTEX_WAIT: c_long = 455;

/// A condition on the 32 bits at an offset in `struct seccomp_data`.
#[derive(Clone, Copy)]
enum Test {
    Equals(u32, u32),
    HasBit(u32, u32),
}

fn call(number: c_long) -> Test {
    Test::Equals(0, number as u32)
}

fn argument_is(index: u32, value: i32) -> Test {
    Test::Equals(16 + 8 * index, value as u32)
}

fn argument_has(index: u32, bit: i32) -> Test {
    Test::HasBit(16 + 8 * index, bit as u32)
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
    for has_deadline in [argument_has(3, -1), Test::HasBit(16 + 8 * 3 + 4, u32::MAX)] {
        rules.push(vec![call(libc::SYS_futex), argument_has(1, libc::FUTEX_CLOCK_REALTIME), has_deadline]);
        for lock in [libc::FUTEX_LOCK_PI, libc::FUTEX_LOCK_PI | libc::FUTEX_PRIVATE_FLAG] {
            rules.push(vec![call(libc::SYS_futex), argument_is(1, lock), has_deadline]);
        }
    }
    rules
}

pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn new() -> Self {
        let statement = |code: u32, k| sock_filter { code: code as u16, jt: 0, jf: 0, k };
        let mut program = Vec::new();
        for mut tests in rules() {
            tests.push(Test::Equals(4, ARCHITECTURE));
            for (index, test) in tests.iter().enumerate() {
                let (offset, jump, value) = match *test {
                    Test::Equals(offset, value) => (offset, BPF_JEQ, value),
                    Test::HasBit(offset, bits) => (offset, BPF_JSET, bits),
                };
                let to_next_rule = 2 * (tests.len() - index - 1) + 1;
                program.push(statement(BPF_LD | BPF_W | BPF_ABS, offset));
                program
                    .push(sock_filter { jf: to_next_rule as u8, ..statement(BPF_JMP | jump | BPF_K, value) });
            }
            program.push(statement(BPF_RET | BPF_K, libc::SECCOMP_RET_TRACE));
        }
        program.push(statement(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW));
        Self(program)
    }

    /// For this thread and all that it starts, for good. It does not allocate.
    pub fn install(&self) -> io::Result<()> {
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        // Without the flag, some kernels slow a filtered process down with defences that a sandbox needs.
        let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW);
        // SAFETY: the kernel only reads `program`, and the instructions that it points to.
        match unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
