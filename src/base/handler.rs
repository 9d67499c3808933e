//! What to do about a screen that may or may not come.

use serde::{Deserialize, Serialize};

/// `--when REGEX STEPS`
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handler {
    /// Matches the screen.
    pub regex: String,
    /// Such as `key Escape`.
    pub steps: String,
}

impl Handler {
    /// From the values of a flag that takes two.
    pub fn from_pairs(words: &[String]) -> Vec<Self> {
        let (pairs, _) = words.as_chunks();
        pairs.iter().map(|[regex, steps]| Self { regex: regex.clone(), steps: steps.clone() }).collect()
    }
}
