//! Files in `/proc` that are read at each look. Opening one takes several times as long as reading it again.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::fs::readlinkat;
use rustix::path::DecInt;

/// Over all the runs of a suite, which share the process's limit on descriptors.
const MAX_OPEN: usize = 256;
static OPEN: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
pub struct OpenFiles {
    files: HashMap<OsString, File>,
    buffer: Vec<u8>,
}

impl OpenFiles {
    pub fn read(&mut self, path: PathBuf) -> io::Result<&[u8]> {
        let mut unkept = None;
        let file = open(&mut self.files, path, &mut unkept)?;
        // The kernel gives a file of one record whole, if it fits.
        loop {
            let length = file.read_at(&mut self.buffer, 0)?;
            if length < self.buffer.len() {
                return Ok(&self.buffer[..length]);
            }
            self.buffer.resize((2 * length).max(4096), 0);
        }
    }

    /// What a thread's descriptor leads to. `thread` is its folder.
    pub fn target_of(&mut self, thread: &Path, descriptor: i32) -> io::Result<PathBuf> {
        let mut unkept = None;
        let folder = open(&mut self.files, thread.join("fd"), &mut unkept)?;
        let target = readlinkat(folder, DecInt::new(descriptor), Vec::new())?;
        Ok(OsString::from_vec(target.into_bytes()).into())
    }

    /// For when a thread has gone, since its id may come back.
    pub fn close_all(&mut self) {
        OPEN.fetch_sub(std::mem::take(&mut self.files).len(), Relaxed);
    }
}

/// One that there is no room for goes into `unkept`.
fn open<'a>(
    files: &'a mut HashMap<OsString, File>,
    path: PathBuf,
    unkept: &'a mut Option<File>,
) -> io::Result<&'a File> {
    Ok(match files.entry(path.into_os_string()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) if OPEN.load(Relaxed) >= MAX_OPEN => unkept.insert(File::open(new.key())?),
        Entry::Vacant(new) => {
            let file = File::open(new.key())?;
            OPEN.fetch_add(1, Relaxed);
            new.insert(file)
        }
    })
}

impl Drop for OpenFiles {
    fn drop(&mut self) {
        self.close_all();
    }
}
