//! Named sessions: recorders with a control socket, each in a process of its own. docs/scripting.md describes them.
//!
//! A file imports only from the groups after its own.

// What callers use.
mod attach;
mod close;
mod lifecycle;
mod listing;
mod perform;

// The two processes of a session.
mod guard;
mod serve;

// Their parts.
mod caller;
mod capture;
mod client;
mod connection;
mod crash_cleanup;
mod job;
mod kept_files;
mod launch;
mod pool;
mod profile;
mod wire;

// Places.
mod helper_programs;
mod kitty;
mod store;
mod tmux;

pub use attach::{AttachEnd, attach};
pub use caller::Caller;
#[cfg(feature = "mcp")]
pub use caller::Cancellation;
pub use close::{Closing, begin_closing};
pub use guard::guard;
pub use job::{Job, ScreenRequest};
pub use lifecycle::{StartRequest, resume, start, suspend};
pub use listing::{ListedSession, list};
pub use perform::perform;
pub use serve::serve;
pub use store::{Name, SessionState};
