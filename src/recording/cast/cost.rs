//! What a run of a program costs. Neither figure depends on how long it waited for a processor.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cost {
    /// The processor time between each step and the one before it, so the first is that of the start. `None` where
    /// it says nothing about the program, as after a side command, or would tell the length of a secret.
    pub processor_ms: Vec<Option<u32>>,
    /// The peak of its largest process.
    pub memory_mb: u32,
}

impl Cost {
    /// Steps count from 1.
    pub fn before_step(&self, number: usize) -> Option<u32> {
        *self.processor_ms.get(number.checked_sub(1)?)?
    }
}
