//! What the log says about the project's commits: whether one may be released, and how two differ.

mod changes;
mod check;
mod committed;
mod provenance;
mod runs;

pub use changes::{Acceptance, Changed, Changes, ProbeChange, SuiteVersion};
pub use check::{CommitCheck, Demands, FailureKind};
