//! Replays recordings: pacing, confirmation, suites and what builds on them.

mod diff;
mod outcome;

pub use outcome::{NewCast, Outcome, Stop, StopReason, overall_verdict};

use crate::audit::Program;
use crate::cast::Recipe;

/// The program that a recipe runs, as the audit log names it.
pub fn program_of(recipe: &Recipe) -> Program {
    Program {
        path: recipe.argv.first().map(ToString::to_string).unwrap_or_default(),
        sha256: recipe.program_sha256,
    }
}
