//! Probes: stand-ins that log how a program called another.

mod call;

pub use call::{Argument, Call};
