//! The Linux side of the interface. `fallback` has the same names.

mod activity;
mod clock;
mod confinement;
mod helpers;
mod network;
pub mod process_table;
mod seccomp;
mod view;

use std::num::NonZeroU64;
use std::sync::LazyLock;

use rustix::thread::set_current_timer_slack;

pub use activity::ActivityReader;
#[cfg(any(test, fuzzing))]
pub use activity::parse_every_way;
#[cfg(feature = "http")]
pub use activity::{OwnThread, owner_of_socket};
pub use clock::Clock;
pub use confinement::{confine, landlock};
pub use network::NetworkGuard;
pub use view::Namespace;

/// One that every machine has.
pub const UTF8_LOCALE: &str = "C.UTF-8";

/// Their files are made up when they are read.
pub const KERNEL_FOLDERS: &[&str] = &["/proc", "/sys"];

/// A program opens terminals and sets its own name there.
pub const HARMLESS_TO_WRITE: &[&str] = &["/dev/pts", "/dev/ptmx", "/proc"];

/// Compares the kernel's version.
fn is_at_least(version: [u32; 2]) -> bool {
    static RUNNING: LazyLock<Vec<u32>> = LazyLock::new(|| {
        let names = rustix::system::uname();
        names.release().to_string_lossy().split(['.', '-']).take(2).flat_map(str::parse).collect()
    });
    **RUNNING >= version[..]
}

/// The kernel may add 50 µs to any time-out. That would more than double the first wait between two looks.
pub fn punctually<T>(wait: impl FnOnce() -> T) -> T {
    let _ = set_current_timer_slack(NonZeroU64::new(1));
    let result = wait();
    // Children would inherit it.
    let _ = set_current_timer_slack(None);
    result
}
