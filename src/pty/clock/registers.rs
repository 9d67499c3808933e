//! The registers of a thread that is stopped at a system call.

use std::io;

use libc::{c_long, c_void, pid_t, user_regs_struct};

pub struct Registers {
    thread: pid_t,
    values: user_regs_struct,
}

impl Registers {
    pub fn of(thread: pid_t) -> io::Result<Self> {
        // SAFETY: the struct holds only integers.
        let mut registers = Self { thread, values: unsafe { std::mem::zeroed() } };
        registers.transfer(false).map(|()| registers)
    }

    pub fn store(mut self) -> io::Result<()> {
        self.transfer(true)
    }

    fn transfer(&mut self, stores: bool) -> io::Result<()> {
        let request = if stores { libc::PTRACE_SETREGSET } else { libc::PTRACE_GETREGSET };
        let mut buffer =
            libc::iovec { iov_base: (&raw mut self.values).cast(), iov_len: size_of_val(&self.values) };
        // SAFETY: the kernel stays within `buffer`, which describes `self.values`.
        match unsafe { libc::ptrace(request, self.thread, libc::NT_PRSTATUS as *mut c_void, &raw mut buffer) }
        {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    pub fn call(&self) -> c_long {
        self.values.orig_rax as c_long
    }

    pub fn argument(&mut self, index: usize) -> &mut u64 {
        let user_regs_struct { rdi, rsi, rdx, r10, r8, r9, .. } = &mut self.values;
        [rdi, rsi, rdx, r10, r8, r9].into_iter().nth(index).expect("a system call has six arguments")
    }

    pub fn result(&mut self) -> &mut u64 {
        &mut self.values.rax
    }

    /// Nothing below this address is in use. A function may use the 128 bytes below the stack pointer.
    pub fn stack_end(&self) -> u64 {
        self.values.rsp.wrapping_sub(128)
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    pub fn call(&self) -> c_long {
        self.values.regs[8] as c_long
    }

    pub fn argument(&mut self, index: usize) -> &mut u64 {
        &mut self.values.regs[index]
    }

    pub fn result(&mut self) -> &mut u64 {
        &mut self.values.regs[0]
    }

    /// Nothing below this address is in use.
    pub fn stack_end(&self) -> u64 {
        self.values.sp
    }
}
