//! A git repository, as the user's own git sees it. Nothing here knows of entries.
//!
//! libgit2 reads and writes objects, and reads refs that are files: those formats are fixed, and it needs no
//! process for them. All else is left to `git`: which repository this is, its configuration, writing refs, the
//! index, reftables, signatures and the network.

mod batch;
mod checkout;
mod command;
mod config;
mod durable;
mod identity;
mod libgit2;
mod locate;
mod locks;
mod lost;
mod mover;
mod objects;
mod refs;
mod remote;
mod repo;
mod sharing;
mod status;
mod write_lock;

pub use checkout::CheckedOutBranch;
pub use command::{RepoPaths, RunGit};
pub use durable::sync_all;
pub use identity::Identity;
pub use libgit2::{GitResult, parse_oid, short};
pub use locate::{Located, locate};
pub use objects::{NewCommit, despite_pruning};
pub use remote::RemoteRepo;
pub use repo::{Repo, as_folder};
pub use status::Untracked;
pub use write_lock::WriteLock;
