//! What every layer shares: errors, small values with one way to be parsed and printed, and temporary files.

pub(crate) mod cleanup;
mod clock;
mod digest;
pub(crate) mod duration;
pub(crate) mod error;
mod extra;
pub mod git;
mod glob;
mod handler;
pub(crate) mod held_folder;
mod kind;
mod label;
mod leftovers;
pub(crate) mod limits;
pub(crate) mod mailbox;
mod mask;
pub(crate) mod pipes;
mod scope;
pub(crate) mod scratch;
mod signal;
mod size;
pub(crate) mod text;
pub(crate) mod threads;
mod tty;
mod verdict;

pub(crate) use clock::ClockTime;
pub(crate) use digest::Sha256;
pub(crate) use extra::Extra;
pub(crate) use glob::Glob;
pub(crate) use handler::Handler;
pub use kind::DifferenceKind;
pub(crate) use label::Label;
pub(crate) use leftovers::{LeftBehind, Leftovers};
pub(crate) use mask::{Form, Mask};
pub(crate) use scope::{Interval, Scope, StepSet, Subject};
pub(crate) use signal::Signal;
pub use size::Size;
pub use tty::ExitStatus;
pub(crate) use tty::TtyMode;
pub use verdict::Verdict;

/// Stores a type as the string that its `Display` prints and its `FromStr` reads.
macro_rules! serde_as_string {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_string;
