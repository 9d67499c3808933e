//! Writes a recording as it happens, and replaces one atomically.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::{Format, Header, Reader, Timed};
use crate::base::Sha256;
use crate::base::error::{Context, Error, Result};
use crate::base::held_folder::{FolderUse, HeldFolder};
use crate::base::scratch::ScratchPath;

/// Whole lines collect up to this size between flushes.
const BUFFER_BYTES: usize = 1 << 16;

/// After a failed write it takes no more, and [`Writer::finish`] tells why: a full disk must not end
/// the program that someone is working in.
pub struct Writer {
    file: File,
    name: PathBuf,
    format: Format,
    lines: Vec<u8>,
    last_micros: u128,
    failure: Option<io::Error>,
}

impl Writer {
    fn new(file: File, name: &Path, header: &Header) -> Result<Self> {
        let lines = (header.to_json().cannot_on("write", name)? + "\n").into_bytes();
        let mut writer =
            Self { file, name: name.to_owned(), format: header.format, lines, last_micros: 0, failure: None };
        writer.flush();
        writer.failure.take().map_or(Ok(()), Err).cannot_on("write", name)?;
        Ok(writer)
    }

    /// Writes to a file that is removed when the path is dropped.
    pub fn temporary(header: &Header) -> Result<(Self, ScratchPath)> {
        let path = ScratchPath::new("cast")?;
        let file = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)
            .cannot_on("create", &path)?;
        Ok((Self::new(file, &path, header)?, path))
    }

    pub fn write(&mut self, Timed { time, event }: &Timed) {
        let micros = time.as_micros().max(self.last_micros);
        let stored = match self.format {
            Format::V2 => micros,
            Format::V3 => micros - self.last_micros,
        };
        self.last_micros = micros;
        let written = write!(self.lines, "[{}.{:06}, ", stored / 1_000_000, stored % 1_000_000)
            .and_then(|()| Ok(event.encode(&mut self.lines)?));
        self.lines.extend_from_slice(b"]\n");
        self.failure = self.failure.take().or(written.err());
        if self.lines.len() >= BUFFER_BYTES {
            self.flush();
        }
    }

    /// Writes the rest of a recording's events, and gives the time of the last.
    pub fn copy_from(&mut self, reader: &mut Reader) -> Result<Duration> {
        let mut time = Duration::ZERO;
        while let Some(timed) = reader.next_event()? {
            self.write(&timed);
            time = timed.time;
        }
        Ok(time)
    }

    pub fn path(&self) -> &Path {
        &self.name
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() && !self.lines.is_empty() {
            self.failure = self.file.write_all(&self.lines).err();
        }
        self.lines.clear();
    }

    /// Flushes, and tells whether all so far has been written.
    pub fn check(&mut self) -> Result<()> {
        self.flush();
        let failure =
            self.failure.as_ref().map(|failure| io::Error::new(failure.kind(), failure.to_string()));
        failure.map_or(Ok(()), Err).cannot_on("write", &self.name)
    }

    pub fn finish(mut self) -> Result<()> {
        self.check().map_err(|error| {
            error.with_hint("what was written before that is still there, as an incomplete recording")
        })
    }
}

/// What to do about a file that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    Refuse,
    Replace,
}

/// A hidden file beside a recording's place, which takes that place only when told to.
pub struct Destination {
    draft: NamedTempFile,
    path: PathBuf,
    existing: Existing,
    /// Holds the draft, so it is dropped after it.
    _folder: HeldFolder,
}

impl Destination {
    pub fn new(path: &Path, existing: Existing) -> Result<Self> {
        // Through a link, the file that it points to is the one to replace.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let old = fs::metadata(&path).ok();
        match &old {
            Some(old) if !old.is_file() => {
                return Err(Error::invalid(format!("{} is not a regular file", path.display())));
            }
            Some(_) if existing == Existing::Refuse => return Err(already_exists(&path)),
            _ => {}
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).cannot_on("create", folder)?;
        let kept = old.map(|old| old.permissions());
        let permissions = kept.clone().unwrap_or_else(|| Permissions::from_mode(0o666));
        let drafts = HeldFolder::create(folder, FolderUse::Drafts).cannot_on("write in", folder)?;
        let draft = tempfile::Builder::new().permissions(permissions).tempfile_in(drafts.path());
        let draft = draft.cannot_on("write in", folder)?;
        if let Some(kept) = kept {
            // The umask has narrowed them. A file system with no modes may refuse.
            let _ = draft.as_file().set_permissions(kept);
        }
        Ok(Self { draft, path, existing, _folder: drafts })
    }

    /// The writer keeps writing to the same file after [`Destination::publish`].
    pub fn writer(&self, header: &Header) -> Result<Writer> {
        Writer::new(self.draft.as_file().try_clone().cannot_on("write", &self.path)?, &self.path, header)
    }

    pub fn publish(self) -> Result<()> {
        let published = match self.existing {
            Existing::Refuse => self.draft.persist_noclobber(&self.path),
            Existing::Replace => self.draft.persist(&self.path),
        };
        match published {
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => {
                Err(already_exists(&self.path))
            }
            other => other.map(drop).map_err(|failed| failed.error).cannot_on("write", &self.path),
        }
    }

    /// A copy of the uncompressed cast `source`, compressed if `path` says so, and on disk. Whenever its
    /// publishing is interrupted, `path` is either the old file or the new one.
    pub fn holding(path: &Path, source: &Path) -> Result<Self> {
        let mut source = File::open(source).cannot_on("read", source)?;
        let destination = Self::new(path, Existing::Replace)?;
        let mut file = destination.draft.as_file();
        if path.extension().is_some_and(|extension| extension == "zst") {
            zstd::stream::copy_encode(source, file, 0)
        } else {
            io::copy(&mut source, &mut file).map(drop)
        }
        .and_then(|()| file.sync_all())
        .cannot_on("write", path)?;
        Ok(destination)
    }

    /// The hash that the file will have.
    pub fn sha256(&self) -> Result<Sha256> {
        Sha256::of_file(self.draft.path())
    }
}

pub fn already_exists(path: &Path) -> Error {
    Error::invalid(format!("{} already exists", path.display()))
        .with_hint("choose another name, or pass --overwrite to replace it")
}

/// Replaces a recording with what `copy` writes under `header`.
pub fn rewrite(
    path: &Path,
    header: &Header,
    copy: impl FnOnce(&mut Reader, &mut Writer) -> Result<()>,
) -> Result<()> {
    let scratch = Destination::new(path, Existing::Replace)?;
    let mut writer = scratch.writer(header)?;
    copy(&mut Reader::open(path)?, &mut writer)?;
    writer.finish()?;
    Destination::holding(path, scratch.draft.path())?.publish()
}

/// Gives a recording another header, and keeps its events.
pub fn replace_header(path: &Path, header: &Header) -> Result<()> {
    rewrite(path, header, |reader, writer| writer.copy_from(reader).map(drop))
}

/// A temporary copy of a recording's events, under another header.
pub fn copy_with_header(path: &Path, header: &Header) -> Result<ScratchPath> {
    let (mut writer, copy) = Writer::temporary(header)?;
    writer.copy_from(&mut Reader::open(path)?)?;
    writer.finish().map(|()| copy)
}

/// The same, without what a replay has remarked on its run. What the run cost goes into the header.
pub fn copy_as_baseline(path: &Path, header: &Header) -> Result<ScratchPath> {
    let mut header = header.clone();
    if let Some(recipe) = &mut header.recipe {
        let run = super::Outline::of(path)?;
        recipe.cost = run.cost;
        // A build that has lost the delays must not be allowed them. A step with a new screen does not tell.
        if recipe.longest_waits_ms.keys().all(|step| run.quick_steps.contains(step)) {
            recipe.longest_waits_ms.clear();
        }
    }
    let ((mut writer, copy), mut reader) = (Writer::temporary(&header)?, Reader::open(path)?);
    while let Some(timed) = reader.next_event()? {
        if !matches!(timed.event, super::Event::Remark(_)) {
            writer.write(&timed);
        }
    }
    writer.finish().map(|()| copy)
}
