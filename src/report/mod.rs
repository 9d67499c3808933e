//! Shows results and screens to people and to CI systems.

pub mod painter;
pub mod screenshot;
pub mod terminal;

use serde_json::{Value, json};

use crate::replay::{Outcome, overall_verdict};

/// What `replay --json` and `diff --json` print.
pub fn json(outcomes: &[Outcome]) -> Value {
    json!({
        "verdict": overall_verdict(outcomes),
        "results": outcomes.iter().map(Outcome::to_json).collect::<Vec<_>>(),
    })
}
