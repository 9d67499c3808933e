//! What surrounds the program, apart from its terminal.

pub mod claude_code;
pub mod confinement;
pub mod files;
pub mod fixture;
pub mod fixture_contents;
pub mod http;
mod stamp;
pub mod state;
pub mod unnamed_files;
pub mod view;
