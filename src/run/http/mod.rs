//! `--http`: a proxy that records a program's HTTP exchanges, and serves them at replay. docs/http.md
//! is its manual.
//!
//! `proxy` moves bytes on a thread of its own, and decides nothing. All else runs in the session's loop.

mod credentials;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
#[cfg_attr(not(feature = "http"), allow(dead_code))]
mod notice;
mod places;
#[cfg_attr(not(feature = "http"), path = "no_proxy.rs")]
mod proxy;
mod quotes;
mod script;
mod served;
mod stand_ins;
mod stored;
mod streams;
mod traffic;
mod turns;

pub use places::Places;
pub use script::AnswerScript;
pub use stored::{complete_recipe, uncompared_bodies};
pub use traffic::{AnswerSource, StepTimes, Traffic, made_up_value};
