//! Why tuirec ended a program that was still running.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EndReason {
    /// The steps, or the caller, had no more to do.
    End,
    /// A `quit` step.
    Quit,
    /// tuirec itself was told to stop.
    Signal,
    /// A step failed.
    Failure,
    /// A replay was over, or stopped early.
    Replay,
    Suspend,
    Close,
    /// The pool needed the session's place.
    #[serde(rename = "max_active")]
    CrowdedOut,
    /// The session's host died.
    #[serde(rename = "crash")]
    HostLost,
    /// From a later tuirec.
    #[serde(untagged)]
    Other(String),
}

/// The word that recordings store.
impl fmt::Display for EndReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
