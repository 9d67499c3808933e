//! The audit log: hash-chained entries, each in one git commit. docs/reference.md describes the format.

mod append;
mod draft;
mod entry;
mod evidence;
mod fallback;
mod gate;
mod git;
mod heads;
mod history;
mod last_replay;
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
mod withheld;
mod work_tree;

pub use append::{Log, log};
pub use draft::{Attachment, CastFile, Clearance, Draft, GivenOption, RecordingDraft};
#[cfg(any(test, fuzzing))]
pub use entry::Entry;
pub use entry::{Cast, Kind, Recording, ReplacedBaseline, ReviewDecision, STOPPED_EARLY};
pub use gate::{Acceptance, Changed, Changes, CommitCheck, Demands, FailureKind, ProbeChange, SuiteVersion};
pub use last_replay::last_logged_changes;
pub use read::{EntryFilter, EntryList, LogReader, LoggedEntry};
pub use settings::{AuditBranch, AuditSettings};
pub use verify::Verification;
pub use withheld::was_withheld_from_log;
pub use work_tree::{ProjectRepo, WorkTree};
