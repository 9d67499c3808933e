//! The audit log: hash-chained entries, each in one git commit. docs/audit.md describes the format.

mod append;
mod draft;
mod entry;
mod evidence;
mod fallback;
mod git;
mod heads;
mod layout;
mod message;
mod read;
mod settings;
mod spool;
mod store;
mod sync;
#[cfg(test)]
mod tests;
mod trees;
mod verify;

pub use append::{Appended, Log};
pub use draft::{Attachment, CastFile, Clearance, Draft, RecordingDraft};
pub use entry::{Cast, Decision, Kind, Program, Recording};
pub use read::{Filter, Listing, Logged, Reader};
pub use settings::{Settings, Target};
pub use verify::Verification;
