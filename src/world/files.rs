//! Finds what a program created, changed or removed. Only the files that it touched are read.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::fixture::FILE_TIME;
use super::stamp::Stamp;
use crate::cast::{Content, File, FileChange, FileChanges, Recipe};
use crate::values::{Glob, Sha256};

/// A larger text is kept as its digest.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A larger file is hashed as it is, with no search for secrets.
const MAX_READ_BYTES: u64 = 16 << 20;

/// Of the files that setup commands made, this much is read in case the program changes them.
const MAX_SETUP_BYTES: u64 = 32 << 20;

/// Left out wherever they are, unless `--files` names them. So is `.home` at the top.
const SKIPPED: [&str; 2] = [".git", "__pycache__"];

/// Takes secrets out of a file's bytes or name.
pub type Redact<'a> = &'a dyn Fn(&[u8]) -> Vec<u8>;

pub struct FileWatch {
    folder: PathBuf,
    /// What `folder` is a copy of.
    fixture: Option<PathBuf>,
    named: Vec<Glob>,
    ignored: Vec<Glob>,
    /// It is compared in its own way.
    state_file: Option<PathBuf>,
    before: BTreeMap<PathBuf, Original>,
}

struct Original {
    stamp: Stamp,
    source: Source,
}

/// Where a file's first content can be had.
enum Source {
    Fixture,
    Kept(Vec<u8>),
    /// It is no regular file.
    Described(Content),
    Nowhere,
}

impl FileWatch {
    /// Call it after the setup commands. `None` if the recipe has no files to compare.
    pub fn start(root: &Path, recipe: &Recipe, folder: &Path, state_file: Option<&Path>) -> Option<Self> {
        if recipe.fixture.is_none() && recipe.files.is_empty() {
            return None;
        }
        let mut watch = Self {
            folder: folder.to_owned(),
            fixture: recipe.fixture.as_ref().map(|fixture| root.join(fixture)),
            named: recipe.files.clone(),
            ignored: recipe.ignore_files.clone(),
            state_file: state_file.map(Path::to_owned),
            before: BTreeMap::new(),
        };
        let mut room = MAX_SETUP_BYTES;
        for (path, metadata) in watch.list() {
            let source = match described(&folder.join(&path), &metadata) {
                Some(content) => Source::Described(content),
                // What the user's own files held is not put into a recording.
                None if watch.fixture.is_none() => Source::Nowhere,
                None if metadata.mtime() == FILE_TIME.tv_sec => Source::Fixture,
                None if metadata.len() > room.min(MAX_READ_BYTES) => Source::Nowhere,
                None => {
                    room -= metadata.len();
                    fs::read(folder.join(&path)).map_or(Source::Nowhere, Source::Kept)
                }
            };
            watch.before.insert(path, Original { stamp: Stamp::of(&metadata), source });
        }
        Some(watch)
    }

    fn list(&self) -> BTreeMap<PathBuf, Metadata> {
        let mut bases: Vec<_> = self.named.iter().map(Glob::base).collect();
        if self.fixture.is_some() {
            bases.retain(|base| base.is_absolute() || base.starts_with(".."));
            bases.push(PathBuf::new());
        }
        let mut listed = BTreeMap::new();
        for base in bases {
            let top = self.folder.join(&base);
            let mut entries = WalkDir::new(&top).into_iter();
            while let Some(entry) = entries.next() {
                let Ok(entry) = entry else { continue };
                let below = entry.path().strip_prefix(&top).unwrap_or(entry.path());
                let path: PathBuf = base.join(below).components().collect();
                if path == Path::new("") {
                    continue;
                }
                let is_left_out = self.state_file.as_deref() == Some(entry.path())
                    || (self.fixture.is_none()
                        && path.extension().is_some_and(|extension| extension == "cast"))
                    || entry.file_name().as_encoded_bytes().starts_with(b".tuirec")
                    || self.ignored.iter().any(|glob| glob.matches_anywhere(&path));
                let mut globs = self.globs_for(&path);
                if !is_left_out
                    && (self.is_in_fixture(&path) || globs.clone().any(|glob| glob.matches(&path)))
                {
                    listed.extend(entry.metadata().ok().map(|metadata| (path, metadata)));
                } else if entry.file_type().is_dir()
                    && (is_left_out || !globs.any(|glob| glob.may_match_below(&path)))
                {
                    entries.skip_current_dir();
                }
            }
        }
        listed
    }

    fn is_in_fixture(&self, path: &Path) -> bool {
        self.fixture.is_some()
            && path.is_relative()
            && !path.starts_with("..")
            && skipped_name(path).is_none()
    }

    /// The `--files` that may take in this path.
    fn globs_for(&self, path: &Path) -> impl Iterator<Item = &Glob> + Clone + use<'_> {
        let skipped = skipped_name(path);
        self.named.iter().filter(move |glob| skipped.is_none_or(|name| glob.names(name)))
    }

    /// All that changed so far. `own_files` are those that steps wrote, and `step_times` says when each step was taken.
    pub fn changes(&self, own_files: &[PathBuf], step_times: &[SystemTime], redact: Redact) -> FileChanges {
        let now = self.list();
        let name = |path: &Path| text_of(&redact(path.as_os_str().as_encoded_bytes()));
        let mut changes = FileChanges::new();
        for (path, original) in self.before.iter().filter(|(path, _)| !now.contains_key(*path)) {
            let before = Some(self.without_content(original, redact));
            changes.insert(name(path), FileChange { before, ..FileChange::default() });
        }
        for (path, metadata) in &now {
            let (original, stamp) = (self.before.get(path), Stamp::of(metadata));
            // A file that setup wrote a moment before the program did can have the same stamp.
            let is_untouched =
                |original: &Original| original.stamp == stamp && !matches!(original.source, Source::Kept(_));
            if original.is_some_and(is_untouched)
                || own_files.iter().any(|own| own.starts_with(self.folder.join(path)))
            {
                continue;
            }
            let before = original.map(|original| self.original(path, original, redact));
            let after = Some(self.read(path, metadata, redact));
            if before != after {
                let step = Some(1 + step_times.partition_point(|time| *time < stamp.latest_change()));
                changes.insert(name(path), FileChange { before, after, step });
            }
        }
        changes
    }

    /// One file as it is now, and when it last changed.
    pub fn look_at(&self, path: &str, redact: Redact) -> Option<(File, SystemTime)> {
        let metadata = self.folder.join(path).symlink_metadata().ok()?;
        Some((self.read(Path::new(path), &metadata, redact), Stamp::of(&metadata).latest_change()))
    }

    fn read(&self, path: &Path, metadata: &Metadata, redact: Redact) -> File {
        let path = self.folder.join(path);
        let content = match described(&path, metadata) {
            Some(content) => redacted(content, redact),
            None => read_content(&path, metadata.len(), redact),
        };
        self.file(Stamp::of(metadata), content)
    }

    fn original(&self, path: &Path, original: &Original, redact: Redact) -> File {
        let size = original.stamp.size;
        let in_fixture = self.fixture.as_ref().map(|fixture| fixture.join(path));
        let is_as_copied =
            |copied: &PathBuf| copied.metadata().is_ok_and(|it| it.is_file() && it.len() == size);
        match (&original.source, in_fixture) {
            (Source::Kept(bytes), _) => self.file(original.stamp, content_of(redact(bytes))),
            (Source::Fixture, Some(copied)) if is_as_copied(&copied) => {
                self.file(original.stamp, read_content(&copied, size, redact))
            }
            _ => self.without_content(original, redact),
        }
    }

    fn without_content(&self, original: &Original, redact: Redact) -> File {
        let content = match &original.source {
            Source::Described(content) => redacted(content.clone(), redact),
            _ => Content::Unread { size: original.stamp.size },
        };
        self.file(original.stamp, content)
    }

    fn file(&self, stamp: Stamp, content: Content) -> File {
        // Only a fixture pins the umask, and a folder takes its other bits from its parent.
        let by_umask = if self.fixture.is_some() { 0 } else { 0o022 };
        let mode = match content {
            Content::Link { .. } => 0o777,
            Content::Folder => stamp.mode & 0o777 & !by_umask,
            _ => stamp.mode & 0o7777 & !by_umask,
        };
        File { mode: format!("{mode:03o}"), content }
    }
}

fn skipped_name(path: &Path) -> Option<&'static str> {
    let nested = SKIPPED.into_iter().find(|skipped| path.iter().any(|name| name == *skipped));
    nested.or(path.starts_with(".home").then_some(".home"))
}

/// `None` for a regular file. Nothing else is opened: a pipe would block, and a link may lead anywhere.
fn described(path: &Path, metadata: &Metadata) -> Option<Content> {
    if metadata.is_symlink() {
        let target = fs::read_link(path).unwrap_or_default();
        return Some(Content::Link { target: text_of(target.as_os_str().as_encoded_bytes()) });
    }
    (!metadata.is_file()).then(|| if metadata.is_dir() { Content::Folder } else { Content::Special })
}

fn redacted(content: Content, redact: Redact) -> Content {
    match content {
        Content::Link { target } => Content::Link { target: text_of(&redact(target.as_bytes())) },
        other => other,
    }
}

fn read_content(path: &Path, size: u64, redact: Redact) -> Content {
    let read = match size > MAX_READ_BYTES {
        true => Sha256::of_file(path).ok().map(|sha256| Content::Data { size, sha256 }),
        false => fs::read(path).ok().map(|bytes| content_of(redact(&bytes))),
    };
    read.unwrap_or(Content::Unread { size })
}

fn content_of(bytes: Vec<u8>) -> Content {
    match str::from_utf8(&bytes) {
        Ok(text) if text.len() <= MAX_TEXT_BYTES && !text.contains('\0') => {
            Content::Text { text: text.to_owned() }
        }
        _ => Content::Data { size: bytes.len() as u64, sha256: Sha256::of(&bytes) },
    }
}

/// Bytes that are not UTF-8 become escapes, so that two names never become one.
pub fn text_of(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
