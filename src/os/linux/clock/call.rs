//! A system call that a thread is stopped at, and the memory that its arguments point to.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::{io, ptr};

use libc::{c_long, pid_t};

use super::offsets::SECOND;

/// Nanoseconds in the second field of a `timespec`, and of a `timeval`.
pub const NANOS: i64 = 1;
pub const MICROS: i64 = 1000;

/// The size of both.
pub const TIME_BYTES: u64 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TracedCall {
    pub thread: pid_t,
    pub process: pid_t,
    pub number: c_long,
    pub arguments: [u64; 6],
    pub stack: u64,
}

impl TracedCall {
    /// An argument of the type `int`.
    pub fn int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    /// Gives how many bytes were copied. It heeds the pages' protection, as the kernel's own copying does.
    fn copy(&self, call: c_long, local: *mut u8, address: u64, length: usize) -> io::Result<usize> {
        let local = libc::iovec { iov_base: local.cast(), iov_len: length };
        let remote = libc::iovec { iov_base: ptr::without_provenance_mut(address as usize), iov_len: length };
        let (thread, one, flags) = (c_long::from(self.thread), 1usize, 0usize);
        // SAFETY: the callers pass a buffer of this length.
        let copied =
            unsafe { libc::syscall(call, thread, &raw const local, one, &raw const remote, one, flags) };
        usize::try_from(copied).map_err(|_| io::Error::last_os_error())
    }

    pub fn read<const N: usize>(&self, address: u64) -> io::Result<[i64; N]> {
        let mut words = [0i64; N];
        match self.copy(libc::SYS_process_vm_readv, words.as_mut_ptr().cast(), address, 8 * N)? {
            length if length == 8 * N => Ok(words),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Does nothing with a null pointer.
    pub fn write(&self, address: u64, words: &[i64]) -> io::Result<()> {
        if address == 0 {
            return Ok(());
        }
        let local = words.as_ptr().cast_mut().cast();
        self.copy(libc::SYS_process_vm_writev, local, address, size_of_val(words)).map(drop)
    }

    pub fn read_path(&self, address: u64) -> io::Result<PathBuf> {
        let mut bytes = vec![0; libc::PATH_MAX as usize];
        self.copy(libc::SYS_process_vm_readv, bytes.as_mut_ptr(), address, bytes.len())?;
        bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(0));
        Ok(OsString::from_vec(bytes).into())
    }

    /// Fails for a time that the kernel would refuse.
    pub fn read_time(&self, address: u64, unit: i64) -> io::Result<i64> {
        let [seconds, fraction] = self.read(address)?;
        if seconds < 0 || !(0..SECOND / unit).contains(&fraction) {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        Ok(seconds.saturating_mul(SECOND).saturating_add(fraction * unit))
    }

    pub fn write_time(&self, address: u64, unit: i64, time: i64) -> io::Result<()> {
        self.write(address, &fields_of(time, unit))
    }

    /// Puts words below the stack for the call to read, and gives their address. The original stays as it is,
    /// since other threads may be reading it.
    pub fn substitute(&self, words: &[i64]) -> io::Result<u64> {
        // A function may use so many bytes below the stack pointer.
        const RED_ZONE: u64 = 128;
        let address = self.stack.wrapping_sub(RED_ZONE + size_of_val(words) as u64);
        self.write(address, words).map(|()| address)
    }
}

pub fn fields_of(time: i64, unit: i64) -> [i64; 2] {
    [time / SECOND, time % SECOND / unit]
}
