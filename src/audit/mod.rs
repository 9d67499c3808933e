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
mod settings;
mod spool;
mod store;
mod trees;
mod turn;

pub use append::{Appended, Log};
pub use draft::{Attachment, CastFile, Draft, Kind, RecordingDraft};
pub use entry::{Decision, Program};
pub use settings::{Settings, Target};
