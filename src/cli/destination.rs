//! Where a picture or a report goes: a file, or standard output for `-`.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::error::{Context, Error, Result};
use crate::project::Project;

pub const STDOUT: &str = "-";

/// As [`write_recording`], for a picture or a report, which replaces no recording at all.
pub fn write(
    file: &Path,
    recordings: &[&Path],
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    // In `replay --html recordings/*.cast`, the first recording is the flag's value, and is not among those read.
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if Project::is_recording_file(&name) && file.is_file() {
        return Err(would_replace_recording(file));
    }
    write_recording(file, recordings, fill)
}

pub fn would_replace_recording(file: &Path) -> Error {
    Error::invalid("the output would replace a recording")
        .at(file.display())
        .with_hint("give the output another name")
}

/// Makes the file's folder if need be. `recordings` are being read, and are never written over.
pub fn write_recording(
    file: &Path,
    recordings: &[&Path],
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    if file == Path::new(STDOUT) {
        let mut stdout = BufWriter::new(Pipe { stdout: io::stdout().lock(), is_closed: false });
        let result = fill(&mut stdout).and(stdout.flush().cannot("write to standard output"));
        return if stdout.get_ref().is_closed { Ok(()) } else { result };
    }
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    if identity(file).is_some_and(|target| recordings.iter().any(|path| identity(path) == Some(target))) {
        return Err(would_replace_recording(file));
    }
    let created = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(file));
    let mut out = BufWriter::new(created.cannot_on("write", file)?);
    fill(&mut out).map_err(|error| error.at(file.display()))?;
    out.flush().cannot_on("write", file)
}

/// Remembers that the reader went away, which ends the writing and is no error.
struct Pipe {
    stdout: io::StdoutLock<'static>,
    is_closed: bool,
}

impl Pipe {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.stdout.write(bytes);
        self.watch(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.stdout.flush();
        self.watch(flushed)
    }
}
