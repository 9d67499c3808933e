//! Recordings that come through a pipe. A pipe gives its bytes once, and most commands read a recording
//! several times, so the command line keeps them in a file that has no name and goes with the process.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::limits::MAX_PIPED_BYTES;
use crate::base::error::{Context, Error, Result};

pub const STDIN: &str = "/dev/stdin";

fn kept() -> MutexGuard<'static, BTreeMap<PathBuf, Arc<File>>> {
    static KEPT: Mutex<BTreeMap<PathBuf, Arc<File>>> = Mutex::new(BTreeMap::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads `path` to its end if it is a pipe or standard input, so that [`open`] can give it any number of times.
pub fn keep(path: &Path) -> Result<()> {
    if is_kept(path) {
        return Err(Error::invalid(format!("{} holds one recording, and is named twice", path.display())));
    }
    // Standard input may be a socket, which cannot be opened by its path.
    let pipe: Box<dyn Read> = if path == Path::new(STDIN) {
        if io::stdin().is_terminal() {
            return Err(Error::invalid("standard input is a terminal, and not a recording")
                .with_hint("pipe a recording in, or give its name"));
        }
        Box::new(io::stdin())
    } else if path.metadata().is_ok_and(|file| file.file_type().is_fifo()) {
        Box::new(File::open(path).cannot_on("read", path)?)
    } else {
        return Ok(());
    };
    let mut copy = tempfile::tempfile().cannot("create a temporary file")?;
    if io::copy(&mut pipe.take(MAX_PIPED_BYTES + 1), &mut copy).cannot_on("read", path)? > MAX_PIPED_BYTES {
        let message = format!("the recording is past the limit of {} GiB for a pipe", MAX_PIPED_BYTES >> 30);
        return Err(Error::invalid(message).at(path.display()).with_hint("save it in a file"));
    }
    kept().insert(path.to_owned(), Arc::new(copy));
    Ok(())
}

/// Whether `path` was a pipe: it cannot be replaced, and no later command can read it.
pub fn is_kept(path: &Path) -> bool {
    kept().contains_key(path)
}

/// A file, or a pipe that was kept, from its start.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let copy = kept().get(path).cloned();
    Ok(match copy {
        Some(file) => Box::new(KeptReader { file, offset: 0 }),
        None => Box::new(File::open(path)?),
    })
}

/// Each has an offset of its own, which a duplicated descriptor would not.
struct KeptReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for KeptReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}
