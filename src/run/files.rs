//! Finds what a program created, changed or removed. Only the files that it touched are read.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::fixture::FILE_TIME;
use super::home_settings::{self, HOME};
use super::stamp::Stamp;
use super::unnamed_files::UnnamedFiles;
use super::view::{Reach, keep_earlier_content};
use crate::base::{Glob, Sha256};
use crate::recording::cast::{Content, File, FileChange, FileChanges, Recipe};

/// A larger text is kept as its digest.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A larger file is hashed as it is, with no search for secrets.
const MAX_READ_BYTES: u64 = 16 << 20;

/// Of the files that no fixture holds, this much is read in case the program changes them.
const MAX_KEPT_BYTES: u64 = 32 << 20;

/// A small file counts as this large, for the time that opening it takes.
const MIN_KEPT_BYTES: u64 = 8 << 10;

/// A larger file is read only if it is named, or is one of the first.
const MAX_OTHER_BYTES: u64 = 1 << 20;
const FIRST_FILES: usize = 64;

/// So many harmed files make the point.
const MAX_HARMED: usize = 20;

/// Left out wherever they are, unless `--files` names them. So is HOME, but for its settings.
const SKIPPED: [&str; 2] = [".git", "__pycache__"];

/// Takes secrets out of a file's bytes or name.
pub type Redact<'a> = &'a dyn Fn(&[u8]) -> Vec<u8>;

pub struct FileWatch {
    root: PathBuf,
    folder: PathBuf,
    /// With no fixture, what `folder` may be a mirror of.
    real_folder: PathBuf,
    reach: Reach,
    /// What `folder` is a copy of.
    fixture: Option<PathBuf>,
    compares_home: bool,
    named: Vec<Glob>,
    unnamed: Option<UnnamedFiles>,
    /// It is a replay in a private view, and its recording would have noted a change to any file near by.
    looks_for_harm: bool,
    /// What looked like harm before the program ran, and so is the work of the view or of a setup command.
    prepared: BTreeMap<PathBuf, Option<Stamp>>,
    ignored: Vec<Glob>,
    /// It is compared in its own way.
    state_file: Option<PathBuf>,
    before: BTreeMap<PathBuf, Original>,
    started: SystemTime,
}

struct Original {
    stamp: Stamp,
    source: FirstContent,
}

/// Where a file's first content can be had.
enum FirstContent {
    Fixture,
    Kept(Vec<u8>),
    /// It is no regular file.
    Described(Content),
    Nowhere,
}

impl FileWatch {
    /// Call it after the setup commands. `None` if there are no files to compare.
    pub fn start(
        root: &Path,
        recipe: &Recipe,
        folder: &Path,
        state_file: Option<&Path>,
        reach: Reach,
        unnamed: Option<UnnamedFiles>,
    ) -> Option<Self> {
        if recipe.fixture.is_none() && recipe.files.is_empty() && unnamed.is_none() {
            return None;
        }
        let mut watch = Self {
            root: root.to_owned(),
            folder: folder.to_owned(),
            real_folder: root.join(recipe.folder.clone().unwrap_or_default()),
            looks_for_harm: reach.is_private() && recipe.watches_project,
            prepared: BTreeMap::new(),
            reach,
            fixture: recipe.fixture.as_ref().map(|fixture| root.join(fixture)),
            compares_home: recipe.compares_home,
            named: recipe.files.clone(),
            unnamed,
            ignored: recipe.ignore_files.clone(),
            state_file: state_file.map(Path::to_owned),
            before: BTreeMap::new(),
            started: SystemTime::now(),
        };
        watch.prepared = watch.harmed().map(|(path, _, now)| (path, now.as_ref().map(Stamp::of))).collect();
        let mut room = MAX_KEPT_BYTES;
        let named = watch.list_named();
        let named_count = named.len();
        for (index, (path, metadata)) in named.into_iter().chain(watch.list_unnamed()).enumerate() {
            if watch.before.contains_key(&path) {
                continue;
            }
            let cost = metadata.len().max(MIN_KEPT_BYTES);
            let limit = if index < named_count + FIRST_FILES { MAX_READ_BYTES } else { MAX_OTHER_BYTES };
            let source = match metadata.is_file() {
                false => described(&watch.place(&path), &metadata)
                    .map_or(FirstContent::Nowhere, FirstContent::Described),
                true if watch.fixture.is_some() && metadata.mtime() == FILE_TIME.tv_sec => {
                    FirstContent::Fixture
                }
                true if cost > room.min(limit) => FirstContent::Nowhere,
                true => {
                    room -= cost;
                    fs::read(watch.place(&path)).map_or(FirstContent::Nowhere, FirstContent::Kept)
                }
            };
            watch.before.insert(path, Original { stamp: Stamp::of(&metadata), source });
        }
        Some(watch)
    }

    /// Where this process finds the program's `path`.
    fn place(&self, path: &Path) -> PathBuf {
        self.reach.file(&self.folder.join(path))
    }

    fn is_left_out(&self, path: &Path) -> bool {
        self.state_file.as_ref().is_some_and(|state| *state == self.folder.join(path))
            || (self.fixture.is_none() && path.extension().is_some_and(|extension| extension == "cast"))
            || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tuirec"))
            || self.ignored.iter().any(|glob| glob.matches_anywhere(path))
    }

    fn list_unnamed(&self) -> Vec<(PathBuf, Metadata)> {
        self.unnamed.iter().flat_map(UnnamedFiles::list).filter(|(path, _)| !self.is_left_out(path)).collect()
    }

    /// Those of the fixture and of `--files`.
    fn list_named(&self) -> BTreeMap<PathBuf, Metadata> {
        let mut bases: Vec<_> = self.named.iter().map(Glob::base).collect();
        if self.fixture.is_some() {
            bases.retain(|base| base.is_absolute() || base.starts_with(".."));
            bases.push(PathBuf::new());
        }
        let mut listed = BTreeMap::new();
        for base in bases {
            let top = self.reach.destination(&self.folder.join(&base));
            let mut entries = WalkDir::new(&top).into_iter();
            while let Some(entry) = entries.next() {
                let Ok(entry) = entry else { continue };
                let below = entry.path().strip_prefix(&top).unwrap_or(entry.path());
                let path: PathBuf = base.join(below).components().collect();
                if path == Path::new("") {
                    continue;
                }
                let is_left_out = self.is_left_out(&path);
                let mut globs = self.globs_for(&path);
                let home_of =
                    self.fixture.as_ref().filter(|_| self.compares_home && skipped_name(&path) == Some(HOME));
                let is_folder = entry.file_type().is_dir();
                let is_setting =
                    !is_folder && home_of.is_some_and(|fixture| home_settings::is_setting(fixture, &path));
                let may_hold_settings = home_of.is_some() && home_settings::may_hold_settings(&path);
                if !is_left_out
                    && (self.is_in_fixture(&path)
                        || is_setting
                        || globs.clone().any(|glob| glob.matches(&path)))
                {
                    listed.extend(entry.metadata().ok().map(|metadata| (path, metadata)));
                } else if is_folder
                    && (is_left_out || !may_hold_settings && !globs.any(|glob| glob.may_match_below(&path)))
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
        let mut now = self.list_named();
        now.extend(self.list_unnamed());
        let name = |path: &Path| text_of(&redact(path.as_os_str().as_encoded_bytes()));
        let mut changes = FileChanges::new();
        for (path, original) in self.before.iter().filter(|(path, _)| !now.contains_key(*path)) {
            // With no fixture, a replay has to put it back first.
            let before = Some(match self.fixture {
                Some(_) => self.without_content(original, redact),
                None => self.original(path, original, redact),
            });
            changes.insert(name(path), FileChange { before, ..FileChange::default() });
        }
        for (path, metadata) in &now {
            let (original, stamp) = (self.before.get(path), Stamp::of(metadata));
            // A file that setup wrote a moment before the program did can have the same stamp.
            let is_recent = stamp.latest_change() >= self.started;
            let is_untouched = |original: &Original| {
                original.stamp == stamp && !(is_recent && matches!(original.source, FirstContent::Kept(_)))
            };
            if original.is_some_and(is_untouched)
                || own_files.iter().any(|own| own.starts_with(self.folder.join(path)))
            {
                continue;
            }
            let before = original.map(|original| self.original(path, original, redact));
            let after = Some(self.read(path, metadata, redact));
            // With no fixture, a replay would not look at a file that was written with the content that it had.
            let is_rewritten =
                self.fixture.is_none() && metadata.is_file() && original.is_some_and(|it| it.stamp != stamp);
            if before != after || is_rewritten {
                let step = Some(1 + step_times.partition_point(|time| *time < stamp.latest_change()));
                changes.insert(name(path), FileChange { before, after, step });
            }
        }
        for (path, change) in self.harm(redact) {
            changes.entry(name(&path)).or_insert(change);
        }
        changes
    }

    fn harmed(&self) -> impl Iterator<Item = (PathBuf, Metadata, Option<Metadata>)> {
        self.unnamed.iter().filter(|_| self.looks_for_harm).flat_map(|it| it.harmed_since(self.started))
    }

    /// What the run did to files that its recording left alone. The real ones tell how they were.
    fn harm(&self, redact: Redact) -> Vec<(PathBuf, FileChange)> {
        let change = |(path, real, now): (PathBuf, Metadata, Option<Metadata>)| {
            let is_as_prepared = self.prepared.get(&path) == Some(&now.as_ref().map(Stamp::of));
            if self.before.contains_key(&path) || self.is_left_out(&path) || is_as_prepared {
                return None;
            }
            // Nobody has meant their text to be logged.
            let hashed = |place: PathBuf, metadata: &Metadata| {
                let content = described(&place, metadata)
                    .unwrap_or_else(|| read_content(&place, metadata.len(), redact));
                self.file(Stamp::of(metadata), redacted(content, redact).hashed())
            };
            let before = Some(hashed(self.folder.join(&path), &real));
            let after = now.map(|now| hashed(self.place(&path), &now));
            (before != after).then_some((path, FileChange { before, after, step: None }))
        };
        self.harmed().filter_map(change).take(MAX_HARMED).collect()
    }

    /// With no fixture, keeps on this machine the earlier content that `changes` has only a hash of.
    pub fn keep_earlier_content(&self, changes: &FileChanges, holds_secret: impl Fn(&[u8]) -> bool) {
        for (path, change) in changes.iter().filter(|_| self.fixture.is_none()) {
            if let Some(File { content: Content::Data { sha256, .. }, .. }) = &change.before
                && let Some(Original { source: FirstContent::Kept(bytes), .. }) =
                    self.before.get(Path::new(path))
                && !holds_secret(bytes)
            {
                keep_earlier_content(&self.root, *sha256, bytes);
            }
        }
    }

    /// The recorded files that this run did not find as the recording did, so that it may leave them otherwise too.
    /// Those of `--files` are compared all the same.
    pub fn began_otherwise(&self, recorded: &FileChanges, redact: Redact) -> Vec<String> {
        let began_alike = |path: &Path, change: &FileChange| {
            let found = self.before.get(path).map(|original| &original.source);
            match (change.before.as_ref().map(|file| &file.content), found) {
                (None, None) => true,
                (Some(_), Some(_)) if change.after.is_none() => true,
                (Some(Content::Text { text }), Some(FirstContent::Kept(bytes))) => text.as_bytes() == bytes,
                (Some(Content::Data { sha256, .. }), Some(FirstContent::Kept(bytes))) => {
                    Sha256::of(&redact(bytes)) == *sha256
                }
                (Some(before), Some(FirstContent::Described(found))) => before == found,
                _ => false,
            }
        };
        let is_compared =
            |path: &Path| self.fixture.is_some() || self.named.iter().any(|glob| glob.matches(path));
        let other = recorded
            .iter()
            .filter(|(path, change)| !is_compared(Path::new(path)) && !began_alike(Path::new(path), change));
        other.map(|(path, _)| path.clone()).collect()
    }

    pub fn has_fixture(&self) -> bool {
        self.fixture.is_some()
    }

    /// The folder of the project that its paths start at.
    pub fn place_in_project(&self) -> &Path {
        self.fixture.as_ref().unwrap_or(&self.real_folder)
    }

    /// One file as it is now, and when it last changed.
    pub fn look_at(&self, path: &str, redact: Redact) -> Option<(File, SystemTime)> {
        let metadata = self.place(Path::new(path)).symlink_metadata().ok()?;
        Some((self.read(Path::new(path), &metadata, redact), Stamp::of(&metadata).latest_change()))
    }

    fn read(&self, path: &Path, metadata: &Metadata, redact: Redact) -> File {
        let place = self.place(path);
        let content = match described(&place, metadata) {
            Some(content) => redacted(content, redact),
            None => match read_content(&place, metadata.len(), redact) {
                content if self.is_private(path) => content.hashed(),
                content => content,
            },
        };
        self.file(Stamp::of(metadata), content)
    }

    /// A file outside the project is not meant to be committed with it, unless `--files` asks for that.
    fn is_private(&self, path: &Path) -> bool {
        path.is_absolute() && !self.named.iter().any(|glob| glob.matches(path))
    }

    fn original(&self, path: &Path, original: &Original, redact: Redact) -> File {
        let size = original.stamp.size;
        let in_fixture = self.fixture.as_ref().map(|fixture| fixture.join(path));
        let is_as_copied =
            |copied: &PathBuf| copied.metadata().is_ok_and(|it| it.is_file() && it.len() == size);
        match (&original.source, in_fixture) {
            (FirstContent::Kept(bytes), _) => {
                let stored = redact(bytes);
                // A replay would start from the text, and must not start from another one.
                let content = match self.fixture.is_none() && stored != *bytes || self.is_private(path) {
                    true => Content::digest_of(&stored),
                    false => content_of(stored),
                };
                self.file(original.stamp, content)
            }
            (FirstContent::Fixture, Some(copied)) if is_as_copied(&copied) => {
                self.file(original.stamp, read_content(&copied, size, redact))
            }
            _ => self.without_content(original, redact),
        }
    }

    fn without_content(&self, original: &Original, redact: Redact) -> File {
        let content = match &original.source {
            FirstContent::Described(content) => redacted(content.clone(), redact),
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
    nested.or(path.starts_with(HOME).then_some(HOME))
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
        _ => Content::digest_of(&bytes),
    }
}

/// Bytes that are not UTF-8 become escapes, so that two names never become one.
pub fn text_of(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
