//! Record a terminal program once, replay it against a new binary, and diff the screens.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod audit;
mod cast;
mod cli;
mod compare;
mod error;
mod input;
mod probe;
mod project;
mod pty;
mod replay;
mod report;
mod screen;
mod script;
mod session;
mod values;

pub use compare::{Difference, DifferenceKind};
pub use error::{Error, ErrorKind, Result};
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
