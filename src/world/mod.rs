//! What surrounds the program, apart from its terminal.

pub mod fixture;
pub mod fixture_contents;
