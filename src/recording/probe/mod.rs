//! What probes have seen, as it is stored.

mod call;
mod message;

pub use call::{Argument, Call};
pub use message::{McpSide, Message};
