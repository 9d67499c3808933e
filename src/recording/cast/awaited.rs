//! What a program waited for before a step, which tells whether its screen had settled.

use serde::{Deserialize, Serialize};

use super::json::is_default;

/// The most that was seen at once, between the step before and this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Awaited {
    #[serde(skip_serializing_if = "is_default")]
    pub timers: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub shortest_ms: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub sockets: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub alarms: usize,
    /// How the step found the program.
    #[serde(skip_serializing_if = "is_default")]
    pub found: Found,
    /// It was ready for a key then. One at rest need not be.
    #[serde(skip_serializing_if = "is_default")]
    pub reads: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Found {
    /// Only input could wake it.
    AtRest,
    /// Ready for a key, and nothing else could wake it for a while.
    Calm,
    /// Ready for a key.
    Listening,
    /// Still at work, and never seen ready for a key since its last input or output.
    Busy,
    /// Asleep and not reading its terminal, or not sampled.
    #[default]
    #[serde(other)]
    Occupied,
}

impl Awaited {
    /// All that either has. The step found the program as `later` says.
    pub fn with(self, later: Self) -> Self {
        Self {
            timers: self.timers.max(later.timers),
            shortest_ms: self.shortest_ms.into_iter().chain(later.shortest_ms).min(),
            sockets: self.sockets.max(later.sockets),
            alarms: self.alarms.max(later.alarms),
            found: later.found,
            reads: later.reads,
        }
    }

    /// Whether the screen had settled, however soon the step came.
    pub fn had_settled(self) -> bool {
        matches!(self.found, Found::AtRest | Found::Calm)
    }
}
