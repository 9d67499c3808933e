//! Where a session hears of probe calls: a socket named after its program's process id, at a place
//! that a probe finds with no variable.

use std::fs::{self, DirBuilder};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Call;
use crate::error::{Context, Error, Result};
use crate::values::limits::MAX_SOCKET_MESSAGE_BYTES;

/// A probe writes its call as soon as it has connected.
const READ_TIMEOUT: Duration = Duration::from_secs(2);

/// A folder that only this user can enter, for sockets. Its path is short, as theirs must be.
pub fn private_folder() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/tmp/tuirec-u{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).cannot_on("create", &folder)?;
    let found = fs::symlink_metadata(&folder).cannot_on("read", &folder)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        return Err(Error::system(format!("{} is not a folder that only you can enter", folder.display()))
            .with_hint("remove it; tuirec will create it again"));
    }
    Ok(folder)
}

pub struct Listener {
    socket: UnixListener,
    path: PathBuf,
}

impl Listener {
    /// Listens under a passing name. The program's start renames [`Listener::path`] to its process id.
    pub fn bind() -> Result<Self> {
        let folder = private_folder()?;
        let bound =
            tempfile::Builder::new().disable_cleanup(true).make_in(&folder, |path| UnixListener::bind(path));
        let (socket, path) = bound.cannot_on("listen in", &folder)?.into_parts();
        socket.set_nonblocking(true).cannot_on("listen in", &folder)?;
        Ok(Self { socket, path: path.to_path_buf() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn was_renamed_to(&mut self, pid: u32) {
        self.path.set_file_name(pid.to_string());
    }

    /// The next waiting call: one line of JSON. Its probe goes on when the receipt is dropped.
    pub fn accept(&self) -> Option<(Call, Receipt)> {
        loop {
            let (stream, _) = self.socket.accept().ok()?;
            let mut line = Vec::new();
            let read =
                stream.set_nonblocking(false).and_then(|()| stream.set_read_timeout(Some(READ_TIMEOUT)));
            let read = read.and_then(|()| {
                BufReader::new((&stream).take(MAX_SOCKET_MESSAGE_BYTES)).read_until(b'\n', &mut line)
            });
            if let Some(call) = read.ok().and_then(|_| serde_json::from_slice(&line).ok()) {
                return Some((call, Receipt(stream)));
            }
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub struct Receipt(UnixStream);

impl Drop for Receipt {
    fn drop(&mut self) {
        let _ = self.0.write_all(b"\n");
    }
}
