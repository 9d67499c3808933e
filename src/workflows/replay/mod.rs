//! Replays recordings: pacing, confirmation, suites and what builds on them. docs/replay.md has the rules.

mod attempt;
pub mod bisect;
mod build;
mod causes;
pub mod command;
mod diff;
mod edited;
mod gate;
mod goals;
mod inputs;
mod matcher;
mod observer;
mod options;
mod outcome;
pub mod passed;
mod pending;
mod plan;
mod requests;
mod run;
pub mod stabilize;
mod start;
mod suite;
#[cfg(test)]
mod tests;
mod timing;
mod upcoming;
pub mod variant;

pub use build::Build;
pub use gate::Outcome;
pub use options::{Options, Pace, Viewer};
pub use outcome::{AsRecorded, NewCast, RawOutcome, overall_verdict};
pub use pending::{Findings, Pending};
pub use plan::{Plan, recorded_recipe};
pub use run::replay;
pub use suite::{Shard, for_each_recording};
pub use timing::ClockKind;
