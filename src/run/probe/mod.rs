//! Probes: stand-ins that log how a program called another. docs/record.md is their manual.

mod arguments;
mod listener;
pub mod mcp;
mod relay;
pub mod spool;
pub mod stand_in;

pub use arguments::Arguments;
pub use listener::{Listener, private_folder, tell_session};
pub use relay::relay;
