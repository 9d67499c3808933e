//! Gives two builds input that nobody recorded, and shrinks the input on which they diverge. docs/explore.md has the rules.

mod answer;
mod choices;
mod chooser;
pub mod command;
mod examine;
mod faults;
pub mod findings;
mod fingerprint;
mod gesture;
mod known_changes;
mod map;
mod passing;
mod player;
mod search;
mod seed_recording;
mod shown_keys;
mod shrink;
pub mod shrink_command;
mod side_by_side;
mod symptom;
mod triage;
mod walk;
mod way_back;

pub use examine::{Finding, shrink_recording};
pub use known_changes::KnownChanges;
pub use search::{Progress, SearchSettings, explore};
pub use seed_recording::{Builds, SeedRecording};
pub use symptom::{KnownIds, Symptom};
