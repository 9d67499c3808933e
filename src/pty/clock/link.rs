//! What the tracer is asked, and how it answers. Nothing here allocates, so a child can ask before its `exec`.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub enum Request {
    /// Follow this process and its descendants.
    Trace(Pid),
    /// In nanoseconds, from the monotonic clock to the wall clock.
    SetOffset(i64),
    /// Fails with the first error that kept a process from getting the clock.
    FirstFailure,
}

impl Request {
    pub fn ask(self, link: &UnixStream) -> io::Result<()> {
        let (tag, value) = match self {
            Self::Trace(pid) => (b't', pid.as_raw_pid().into()),
            Self::SetOffset(offset) => (b's', offset),
            Self::FirstFailure => (b'f', 0),
        };
        let (mut link, mut message, mut errno) = (link, [tag; 9], [0; 4]);
        message[1..].copy_from_slice(&value.to_ne_bytes());
        link.write_all(&message)?;
        link.read_exact(&mut errno)?;
        match i32::from_ne_bytes(errno) {
            0 => Ok(()),
            errno => Err(io::Error::from_raw_os_error(errno)),
        }
    }

    /// Reads one request and sends what `handle` makes of it. An error means that the link is closed.
    pub fn answer(mut link: &UnixStream, handle: impl FnOnce(Self) -> io::Result<()>) -> io::Result<()> {
        let mut message = [0; 9];
        link.read_exact(&mut message)?;
        let [tag, value @ ..] = message;
        let value = i64::from_ne_bytes(value);
        let request = match tag {
            b't' => Self::Trace(Pid::from_raw(value as i32).ok_or(io::ErrorKind::InvalidData)?),
            b's' => Self::SetOffset(value),
            _ => Self::FirstFailure,
        };
        let errno = handle(request).map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0);
        link.write_all(&errno.to_ne_bytes())
    }
}

pub fn nanos_on(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * NANOS_PER_SECOND + time.tv_nsec
}
