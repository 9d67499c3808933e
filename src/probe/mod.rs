//! Probes: stand-ins that log how a program called another.

mod call;
mod listener;

pub use call::{Argument, Call};
pub use listener::{Listener, private_folder};
