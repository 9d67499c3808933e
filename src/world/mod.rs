//! What surrounds the program, apart from its terminal.

pub mod files;
pub mod fixture;
pub mod fixture_contents;
mod stamp;
pub mod state;
