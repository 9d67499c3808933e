//! Record a terminal program once, replay it against a new binary, and diff the screens.

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod audit;
mod cli;
mod error;
mod probe;
mod project;
mod screen;
mod values;

pub use error::{Error, ErrorKind, Result};
pub use screen::{Cursor, Screen};
pub use values::{Size, Verdict};

/// The `tuirec` program itself. Not part of the API.
#[doc(hidden)]
pub use cli::main;
