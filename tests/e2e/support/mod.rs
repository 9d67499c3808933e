//! What the end-to-end tests share.

mod browser;
#[cfg(feature = "mcp")]
mod mcp;
mod real_terminal;
mod recordings;
mod scratch;
#[cfg(feature = "http")]
pub mod server;
mod window;

use std::time::{Duration, Instant};

pub use browser::Browser;
#[cfg(feature = "mcp")]
pub use mcp::Agent;
pub use real_terminal::RealTerminal;
pub use recordings::{differences, example, quirky};
pub use scratch::{Ran, Scratch};
pub use window::Window;

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie counts as gone.
pub fn is_alive(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, fields)| !fields.starts_with('Z'))
}

/// Signals a process that the test started.
pub fn kill(pid: impl ToString, signal: rustix::process::Signal) {
    let pid = rustix::process::Pid::from_raw(pid.to_string().trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, signal).unwrap();
}
