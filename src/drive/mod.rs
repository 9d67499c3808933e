//! The one driver under steps and replays: it observes the program, decides, and waits.
//! docs/replay.md has the rules.

mod decide;
mod driver;
pub mod durations;
mod goal;
mod observation;
mod reason;
#[cfg(test)]
mod tests;

pub use driver::{Arrival, Target, reach, reach_watched};
pub use goal::{Foresight, Goal, Input, Pause, Required, Sight, Vigil};
pub use observation::{Fit, Shortfall};
pub use reason::{Miss, Reached, Why};
