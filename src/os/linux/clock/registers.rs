//! Changes the system call that a thread is stopped at, through its registers.

use std::io;

use libc::pid_t;

/// Gives the call the arguments `to` in place of `from`, and at its exit a result.
pub fn change_call(thread: pid_t, from: [u64; 6], to: [u64; 6], result: Option<i64>) -> io::Result<()> {
    machine::change_call(thread, from, to, result.map(i64::cast_unsigned))
}

/// Makes the call that a thread is about to enter return `result`, and do nothing.
pub fn skip_call(thread: pid_t, result: i64) -> io::Result<()> {
    machine::replace_call(thread, -1).and_then(|()| machine::set_result(thread, result.cast_unsigned()))
}

/// Makes that call a `sched_yield`, which returns 0.
pub fn yield_instead(thread: pid_t) -> io::Result<()> {
    machine::replace_call(thread, libc::SYS_sched_yield)
}

/// To write one or two registers is quicker than to read and write all.
#[cfg(target_arch = "x86_64")]
mod machine {
    use std::{io, ptr};

    use libc::{ORIG_RAX, R8, R9, R10, RAX, RDI, RDX, RSI, c_int, c_long, pid_t};

    use crate::os::system::clock::ptrace::request;

    pub fn change_call(thread: pid_t, from: [u64; 6], to: [u64; 6], result: Option<u64>) -> io::Result<()> {
        for (index, register) in [RDI, RSI, RDX, R10, R8, R9].into_iter().enumerate() {
            if from[index] != to[index] {
                set(thread, register, to[index])?;
            }
        }
        result.map_or(Ok(()), |result| set_result(thread, result))
    }

    pub fn replace_call(thread: pid_t, number: c_long) -> io::Result<()> {
        set(thread, ORIG_RAX, number.cast_unsigned())
    }

    pub fn set_result(thread: pid_t, result: u64) -> io::Result<()> {
        set(thread, RAX, result)
    }

    fn set(thread: pid_t, register: c_int, value: u64) -> io::Result<()> {
        let (place, value) = (8 * register as usize, ptr::without_provenance_mut(value as usize));
        // SAFETY: with a number for its data, a request touches no memory of this process.
        unsafe { request(libc::PTRACE_POKEUSER as c_int, thread, place, value) }
    }
}

#[cfg(target_arch = "aarch64")]
mod machine {
    use std::{io, mem, ptr};

    use libc::{NT_PRSTATUS, c_int, c_long, pid_t, user_regs_struct};

    use crate::os::system::clock::ptrace::request;

    const NT_ARM_SYSTEM_CALL: c_int = 0x404;

    pub fn change_call(thread: pid_t, _: [u64; 6], to: [u64; 6], result: Option<u64>) -> io::Result<()> {
        let [first, others @ ..] = to;
        change(thread, |registers| {
            registers[0] = result.unwrap_or(first);
            registers[1..6].copy_from_slice(&others);
        })
    }

    pub fn replace_call(thread: pid_t, number: c_long) -> io::Result<()> {
        transfer(libc::PTRACE_SETREGSET as c_int, thread, NT_ARM_SYSTEM_CALL, &mut (number as c_int))
    }

    pub fn set_result(thread: pid_t, result: u64) -> io::Result<()> {
        change(thread, |registers| registers[0] = result)
    }

    fn change(thread: pid_t, change: impl FnOnce(&mut [u64])) -> io::Result<()> {
        // SAFETY: the struct holds only integers.
        let mut registers: user_regs_struct = unsafe { mem::zeroed() };
        transfer(libc::PTRACE_GETREGSET as c_int, thread, NT_PRSTATUS, &mut registers)?;
        change(&mut registers.regs);
        transfer(libc::PTRACE_SETREGSET as c_int, thread, NT_PRSTATUS, &mut registers)
    }

    /// `registers` holds only integers.
    fn transfer<T>(code: c_int, thread: pid_t, set: c_int, registers: &mut T) -> io::Result<()> {
        let mut buffer = libc::iovec { iov_len: size_of::<T>(), iov_base: ptr::from_mut(registers).cast() };
        // SAFETY: the kernel stays within `buffer`, which describes `registers`.
        unsafe { request(code, thread, set as usize, (&raw mut buffer).cast()) }
    }
}
