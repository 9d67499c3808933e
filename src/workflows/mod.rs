//! What each command does, apart from parsing and printing: what is run, kept, logged and warned of.
//! The command line and MCP both call these, so that they cannot come to differ.

pub mod accept;
mod baseline;
mod conflicts;
mod fixture_warnings;
pub mod record;
pub mod replay;
pub mod report;
pub mod self_check;
pub mod text_form;
mod workspace;

// The Rust API needs none of these.
#[cfg(feature = "cli")]
pub mod bisect;
#[cfg(feature = "cli")]
pub mod close;
#[cfg(feature = "cli")]
pub mod commits;
#[cfg(feature = "cli")]
pub mod edit;
#[cfg(feature = "cli")]
pub mod explore;
#[cfg(feature = "cli")]
mod logged_runs;
#[cfg(feature = "cli")]
pub mod masking;
#[cfg(feature = "cli")]
pub mod review;
#[cfg(feature = "cli")]
pub mod sessions;
#[cfg(feature = "cli")]
pub mod stabilize;

pub use workspace::{Notice, Workspace};
