//! Programs on pseudo-terminals, processes, signals, and the user's own terminal.
//! Only this module knows the PTY crate and holds `unsafe`.

#![allow(unsafe_code, reason = "setting up a child between fork and exec has no safe interface")]
#![cfg_attr(
    any(tuirec_fallback, not(target_os = "linux")),
    allow(dead_code, reason = "only `linux` reads all the settings, and reports all the states")
)]

mod activity;
mod allowed;
mod child;
mod clock_settings;
mod daemons;
mod forks;
mod handover;
mod leftovers;
mod memory;
mod names;
mod processes;
pub mod signals;
mod spawn;
mod stray;
mod terminal;
mod time;

// All that is particular to an operating system. `--cfg tuirec_fallback` gives Linux only what macOS has.
#[cfg_attr(
    all(
        target_os = "linux",
        target_endian = "little",
        any(target_arch = "x86_64", target_arch = "aarch64"),
        not(tuirec_fallback)
    ),
    path = "linux/mod.rs"
)]
#[cfg_attr(
    not(all(
        target_os = "linux",
        target_endian = "little",
        any(target_arch = "x86_64", target_arch = "aarch64"),
        not(tuirec_fallback)
    )),
    path = "fallback.rs"
)]
mod system;

use std::os::fd::BorrowedFd;
use std::time::Duration;

pub use activity::{Activity, Listening, Timer, Waits};
pub use allowed::{Allowed, Landlock, Layout, Outside};
pub use child::PtyProgram;
pub use clock_settings::{ClockSettings, Conflict, Stops, refusal};
pub use daemons::{Daemon, DaemonWatch};
pub use forks::without_forks;
pub use handover::{end_with_caller, hand_over, replace_environment};
pub(crate) use memory::Effect;
pub use memory::{MemoryProgram, Reaction};
pub use names::{group_name, host_name, user_name};
pub use processes::{Orphans, Usage, enclosing_sessions};
pub use spawn::{Invocation, SideCommand};
pub use stray::Stray;
#[cfg(any(test, fuzzing))]
pub use system::parse_every_way;
pub use system::{Clock, HARMLESS_TO_WRITE, KERNEL_FOLDERS, Namespace, NetworkGuard, UTF8_LOCALE, landlock};
#[cfg(feature = "http")]
pub use system::{OwnThread, owner_of_socket};
pub use terminal::UserTerminal;

use crate::base::error::Result;
use crate::base::{ExitStatus, Leftovers, Signal, Size, TtyMode};

/// A program with its terminal and its clock: a real one, or one in memory.
pub trait Program: Send {
    /// The time since it started.
    fn now(&self) -> Duration;

    /// Whether its time moves only through [`Self::pass_time`], and leaps while it sleeps.
    fn is_virtual(&self) -> bool;

    /// Lets time pass towards `until`, for a program that was just seen doing `activity`. Gives how long to
    /// [`Self::wait`] before the next look.
    fn pass_time(&mut self, activity: &Activity, until: Duration) -> Duration;

    /// Blocks until there is output, the program has exited, one of `watched` can be read, or so much real time
    /// is over. Gives which of `watched` can be read. It may also return for no reason.
    fn wait(&mut self, timeout: Option<Duration>, watched: &[BorrowedFd]) -> Result<Vec<bool>>;

    /// Takes output without blocking, and gives its length.
    fn read(&mut self, buffer: &mut [u8]) -> usize;

    /// Sends input without blocking. What the terminal cannot take yet is queued.
    fn write(&mut self, input: &[u8]);

    /// The bytes in that queue.
    fn queued_input(&self) -> usize;

    fn has_unread_input(&mut self) -> bool;

    fn resize(&mut self, size: Size) -> Result<()>;

    /// One of job control goes to the terminal's foreground job. Any other goes to the program alone, since it
    /// is the program's task to end its children.
    fn signal(&mut self, signal: Signal);

    fn tty_mode(&self) -> TtyMode;

    fn activity(&mut self) -> Activity;

    /// Of its side commands, and of what it left in the background.
    fn activity_after_exit(&mut self) -> Activity {
        Activity::AtRest(Listening::No)
    }

    /// Of its living processes.
    fn usage(&mut self) -> Usage {
        Usage::default()
    }

    /// Known once the program has exited and its output has been read.
    fn exit_status(&self) -> Option<ExitStatus>;

    /// Also while the last of its output is still awaited.
    fn has_exited(&self) -> bool {
        self.exit_status().is_some()
    }

    /// What an exited program left behind, where that can be known. It must be asked before the end.
    fn leftovers(&self) -> Option<Leftovers> {
        None
    }

    /// Ends the program, and all that it started.
    fn end(&mut self) -> ExitStatus;

    /// Lets what an exited program left in the background live on.
    fn release(&mut self) {}

    fn pid(&self) -> Option<u32>;
}
