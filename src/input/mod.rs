//! What goes into a program: keys, the mouse, and the terminal's replies.

mod decode;
mod encode;
mod key;
mod mouse;
mod replies;
#[cfg(test)]
mod tests;

pub use decode::{Stroke, describe, strokes};
pub use key::Key;
pub use mouse::{Button, HeldKeys, Mouse, MouseAction};
pub use replies::{Arrival, ReplySplitter};

pub const PASTE_START: &str = "\x1b[200~";
pub const PASTE_END: &str = "\x1b[201~";
