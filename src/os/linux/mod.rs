//! The Linux side of the interface. `fallback` has the same names.

mod activity;
mod clock;
mod confinement;
mod network;
pub mod process_table;
mod seccomp;
mod view;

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
