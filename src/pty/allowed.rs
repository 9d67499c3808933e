//! The limits of a confined program, on any system.

use std::path::PathBuf;

/// All that a confined program can change or reach, besides its terminal and its own descendants.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    pub folders: Vec<PathBuf>,
    /// For TCP connections.
    pub ports: Vec<u16>,
    /// A Unix socket. It stays allowed when it is renamed.
    pub socket: Option<PathBuf>,
    /// Keeps `socket` within reach also on a kernel where that opens all Unix sockets.
    pub needs_socket: bool,
}
