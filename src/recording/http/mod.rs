//! What a stored request means, for the code that serves requests and the code that compares them.

mod body_type;
mod content;
mod conversation;
pub mod encoding;
mod names;
mod typed;

pub use body_type::BodyType;
pub use content::{Likeness, RequestContent, rpc_messages};
pub use conversation::{Conversation, texts_in, without_notes};
pub use names::{hidden, is_id};
pub use typed::TypedLines;
