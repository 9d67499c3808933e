//! The audit log: hash-chained entries, each in one git commit. docs/audit.md describes the format.

mod append;
mod checkout;
mod commit;
mod draft;
mod durable;
mod entry;
mod evidence;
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
mod turn;
mod verify;

pub use append::{Appended, Log};
pub use draft::{Attachment, CastFile, Draft, Kind, RecordingDraft};
pub use entry::{Cast, Decision, Program, Recording};
pub use read::{Filter, Listing, Logged, Reader};
pub use settings::{Settings, Target};
pub use verify::Verification;
