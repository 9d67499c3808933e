//! Programs to seed faults in. Each is this executable, with `SAMPLE` naming the program, and `MUTATIONS`
//! listing, with commas, how this build differs from the first.

mod builder;
mod jobs;
mod mutation;
mod notes;
mod sample;
mod terminal;

pub use builder::BUILDER;
pub use jobs::JOBS;
pub use notes::NOTES;
pub use sample::{Kind, Sample};

pub const ALL: [&Sample; 3] = [&JOBS, &BUILDER, &NOTES];
