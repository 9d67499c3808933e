//! Replays recordings: pacing, confirmation, suites and what builds on them. docs/replay.md has the rules.

mod attempt;
pub mod bisect;
mod diff;
mod gate;
mod holds;
mod limits;
mod options;
mod outcome;
mod pacer;
mod pending;
mod plan;
mod readiness;
mod run;
pub mod stabilize;
mod suite;
mod suspicion;
#[cfg(test)]
mod tests;
mod upcoming;

pub use options::{Options, Pace, Viewer};
pub use outcome::{NewCast, Outcome, Stop, StopReason, overall_verdict};
pub use pending::Pending;
pub use run::replay;
pub use suite::{Shard, replay_suite};
