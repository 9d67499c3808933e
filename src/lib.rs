//! Record a terminal program once, replay it against a new binary, and diff the screens.
//!
//! This is the engine of the `tuirec` program, for use from `cargo test`:
//!
//! - [`Command`] starts a program on a [`Terminal`], which runs steps and shows the [`Screen`].
//! - [`Replay`] replays a recording, and gives an [`Outcome`].
//! - [`MemoryProgram`] stands in for a real program, with no PTY.
//!
//! ```
//! let mut terminal = tuirec::Command::new("sh").args(["-c", "read name; echo Hello $name"]).start()?;
//! terminal.run("line Ada; wait-for Hello")?;
//! assert_eq!(terminal.screen().text(), "Ada\nHello Ada");
//! # Ok::<(), tuirec::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod audit;
mod cast;
mod cli;
mod compare;
mod drive;
mod error;
mod explore;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod held_folder;
mod host;
mod input;
mod library;
mod mailbox;
#[cfg(feature = "mcp")]
mod mcp;
mod operations;
mod output_file;
mod probe;
mod project;
mod pty;
mod render;
mod replay;
mod report;
mod scratch;
mod screen;
mod script;
mod secrets;
mod session;
mod trim;
mod values;
mod world;

pub use compare::{Difference, DifferenceKind};
pub use error::{Error, ErrorKind, Result};
pub use library::{Command, Replay, Terminal};
pub use pty::{MemoryProgram, Reaction};
pub use replay::Outcome;
pub use screen::{Cursor, Screen};
pub use values::{ExitStatus, Size, Verdict};

/// The `tuirec` program itself. Not part of the API.
#[doc(hidden)]
pub use cli::main;

/// Property tests try the same cases in every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
