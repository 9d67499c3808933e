//! Named sessions: recorders with a control socket, each in a process of its own. docs/sessions.md describes them.

mod attach;
mod client;
mod close;
mod connection;
mod job;
mod kitty;
mod launch;
mod lifecycle;
mod listing;
mod profile;
mod serve;
mod store;
mod tmux;
mod wire;

pub use attach::{Parting, attach};
pub use client::perform;
pub use close::{Closing, begin_closing};
pub use job::Job;
pub use lifecycle::{Start, resume, start, suspend};
pub use listing::{Listed, list};
pub use profile::HostKind;
pub use serve::serve;
pub use store::{Name, State};
