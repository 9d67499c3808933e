//! `tuirec audit`, and the flags of every command that writes or reads the log.

mod flags;

pub use flags::{AuditArgs, commit};
