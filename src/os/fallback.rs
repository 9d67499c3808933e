//! Takes the place of `linux` on macOS, and on processors that it is not written for. Time and files are real. A
//! program is known to be busy or asleep, and not what it waits for.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use super::processes::SessionProcesses;
use super::{Activity, Allowed, ClockSettings, Conflict, Landlock, Layout, Outside};
use crate::base::ClockTime;

pub const UTF8_LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
pub const KERNEL_FOLDERS: &[&str] = &["/proc", "/sys"];
pub const HARMLESS_TO_WRITE: &[&str] = &[];

#[cfg(target_os = "macos")]
#[path = "macos.rs"]
pub mod process_table;
#[cfg(not(target_os = "macos"))]
#[path = "linux/process_table/mod.rs"]
#[allow(dead_code, reason = "a part of it is for the rest of `linux`")]
pub mod process_table;

pub fn punctually<T>(wait: impl FnOnce() -> T) -> T {
    wait()
}

pub struct ActivityReader;

impl ActivityReader {
    pub fn on(_terminal: PathBuf) -> Self {
        Self
    }

    pub fn read(
        &mut self,
        processes: &mut SessionProcesses,
        _: Option<&Clock>,
        _: BorrowedFd,
        _: Duration,
    ) -> Activity {
        match processes.with_descendants().into_iter().any(process_table::is_running) {
            true => Activity::Busy,
            false => Activity::Unknown,
        }
    }
}

#[cfg(feature = "http")]
pub struct OwnThread;

#[cfg(feature = "http")]
impl OwnThread {
    pub fn current() -> Self {
        Self
    }

    pub fn sleep(&self) -> Option<u64> {
        Some(0)
    }
}

#[cfg(feature = "http")]
pub fn owner_of_socket(_: std::net::SocketAddrV4, _: std::net::SocketAddrV4) -> Option<u32> {
    None
}

#[cfg(any(test, fuzzing))]
pub fn parse_every_way(_: &[u8]) {}

#[derive(Debug)]
pub enum Clock {}

/// Each method is that of the real type, and can never be called.
macro_rules! unreachable_methods {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        $(pub fn $name(&self $(, _: $argument)*) -> $result {
            match *self {}
        })*
    };
}

impl Clock {
    pub fn new(_settings: ClockSettings) -> io::Result<Self> {
        Err(io::Error::other("it works only on Linux, on x86-64 or arm64"))
    }

    unreachable_methods! {
        start_program() -> ();
        set_virtual(bool) -> ();
        is_virtual() -> bool;
        is_whole() -> bool;
        conflict() -> Option<Conflict>;
        processor_time() -> Duration;
        elapsed() -> Duration;
        date() -> ClockTime;
        set_date(ClockTime) -> ();
        set_stops_job(bool) -> ();
        count_work() -> ();
        choose_processors(bool) -> bool;
        stop_sharing() -> ();
        leap_to(Duration) -> ();
        run_until(Duration) -> ();
        processes_so_far() -> Option<std::collections::BTreeSet<i32>>;
        let_live_on() -> ();
        spawn(&mut Command) -> io::Result<Child>;
    }
}

#[derive(Debug)]
pub enum Namespace {}

impl Namespace {
    pub fn create(_: &Layout, _: bool) -> io::Result<Self> {
        Err(io::Error::other("it needs Linux"))
    }

    unreachable_methods! {
        root() -> PathBuf;
        join(&mut Command, &Path) -> io::Result<()>;
    }
}

#[derive(Debug)]
pub enum NetworkGuard {}

impl NetworkGuard {
    pub fn start() -> io::Result<Option<Self>> {
        Ok(None)
    }

    unreachable_methods! {
        allow(&[u16]) -> ();
        attempts(Outside) -> Vec<String>;
        is_own_server(std::net::SocketAddr) -> Option<bool>;
        forget_attempts() -> ();
        has_held_a_call() -> bool;
        refuse_services() -> ();
        watch(&mut Command, Outside) -> io::Result<()>;
        release() -> ();
    }
}

pub fn landlock() -> Landlock {
    Landlock::Missing
}

pub fn confine(_: &mut Command, _: &Allowed, _: BorrowedFd) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
