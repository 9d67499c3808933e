//! A `REC` that is only read: a name, a path, a pipe, or `-` for standard input.

use std::path::{Path, PathBuf};

use super::output;
use crate::cast::Reader;
use crate::error::Result;
use crate::project::Project;
use crate::values::pipes;

/// A path that can be read any number of times.
pub fn path_of(project: &Project, recording: &Path) -> Result<PathBuf> {
    let is_stdin = ["-", "/dev/fd/0"].map(Path::new).contains(&recording);
    let path = if is_stdin { pipes::STDIN.into() } else { project.recording_path(recording)? };
    pipes::keep(&path)?;
    // A recording that cannot be read is the command's to report.
    if let Some(notice) = Reader::open(&path).ok().and_then(|reader| reader.header.notice()) {
        output::warning(format_args!("{}: {notice}", path.display()));
    }
    Ok(path)
}
