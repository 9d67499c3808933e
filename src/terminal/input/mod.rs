//! What goes into a program: keys, the mouse, and the terminal's replies.

mod decode;
mod encode;
mod key;
mod mouse;
mod recode;
mod replies;
mod report;
#[cfg(test)]
mod tests;

pub use decode::{Stroke, describe, strokes};
pub use key::{HeldKeys, Key};
pub use mouse::{Button, Mouse, MouseAction};
pub use recode::{PASTE_END, PASTE_START, Recoder, loses_click, pasted};
pub use replies::{KeysOrReply, ReplySplitter};
