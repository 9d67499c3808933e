//! A fresh copy of a fixture.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

use super::fixture_contents::{Contents, Item};
use crate::base::Sha256;
use crate::base::error::{Context, Result};
use crate::base::held_folder::{FolderUse, HeldFolder};
use crate::os::without_forks;

/// Git keeps no times, so every copy gets this one: 2020-01-01 UTC.
pub(super) const FILE_TIME: Timespec = Timespec { tv_sec: 1_577_836_800, tv_nsec: 0 };

/// Removed when dropped.
pub struct FixtureCopy {
    top: HeldFolder,
}

impl FixtureCopy {
    pub fn of(fixture: &Path) -> Result<Self> {
        let contents = Contents::of(fixture)?;
        let copy = Self { top: temporary_folder()? };
        let folder = copy.folder();
        for (place, item) in &contents.items {
            create(item, &folder.join(place)).cannot_on("copy", &fixture.join(place))?;
        }
        fs::create_dir_all(copy.home()).cannot_on("create", &copy.home())?;
        let made = contents.items.iter().map(|(place, _)| folder.join(place));
        for path in made.chain([copy.home(), copy.top.path().to_owned()]) {
            let times = Timestamps { last_access: FILE_TIME, last_modification: FILE_TIME };
            rustix::fs::utimensat(CWD, &path, &times, AtFlags::SYMLINK_NOFOLLOW)
                .cannot_on("set the time of", &path)?;
        }
        Ok(copy)
    }

    /// Takes up a copy that was [kept](Self::keep).
    pub fn kept_at(top: &Path) -> Result<Self> {
        Ok(Self { top: HeldFolder::kept_at(top, FolderUse::Temporary).cannot_on("open", top)? })
    }

    /// From now on nothing removes it but the caller, who is given its path.
    pub fn keep(&mut self) -> PathBuf {
        self.top.keep();
        self.top.path().to_owned()
    }

    /// Not TMPDIR: a copy's path has the same length on every machine, and is masked by its form.
    pub fn parent() -> Result<PathBuf> {
        Path::new("/tmp").canonicalize().cannot("find /tmp")
    }

    /// Removes the copies of runs that were killed.
    pub fn clear_abandoned() {
        if let Ok(parent) = Self::parent() {
            HeldFolder::clear_abandoned(&parent, FolderUse::Temporary);
        }
    }

    /// Holds [`Self::folder`], and nothing else.
    pub fn top(&self) -> &Path {
        self.top.path()
    }

    /// Its last part is always the same, since prompts and titles show it.
    pub fn folder(&self) -> PathBuf {
        self.top.path().join("work")
    }

    pub fn home(&self) -> PathBuf {
        self.folder().join(".home")
    }
}

/// A new folder where the copies of fixtures are.
pub(super) fn temporary_folder() -> Result<HeldFolder> {
    let parent = FixtureCopy::parent()?;
    HeldFolder::temporary_in(&parent).cannot_on("write in", &parent)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineEnds {
    AsTheyAre,
    /// As they were before git's `core.autocrlf` changed them.
    WithoutReturns,
}

/// A larger file counts by its size, since each run would have to hash it.
const MAX_HASHED_BYTES: u64 = 1 << 20;

/// Of all that a copy starts with. `None` if some of it cannot be read.
pub fn fixture_sha256(fixture: &Path, line_ends: LineEnds) -> Option<Sha256> {
    let mut listing = String::new();
    for (place, item) in Contents::of(fixture).ok()?.items {
        let what = match item {
            Item::Folder => "folder".to_owned(),
            Item::Link(destination) => format!("link {}", destination.display()),
            Item::File { source, is_executable } => {
                let size = source.metadata().ok()?.len();
                let mut bytes =
                    if size > MAX_HASHED_BYTES { size.to_string().into() } else { fs::read(source).ok()? };
                if line_ends == LineEnds::WithoutReturns
                    && let Ok(text) = str::from_utf8(&bytes)
                {
                    bytes = text.replace("\r\n", "\n").into();
                }
                format!("file {is_executable} {}", Sha256::of(&bytes))
            }
        };
        listing += &format!("{}\0{what}\0", place.display());
    }
    Some(Sha256::of(listing.as_bytes()))
}

fn create(item: &Item, target: &Path) -> io::Result<()> {
    // Git keeps only whether a file can be run, so the rest must not depend on who cloned it.
    let mode = match item {
        Item::Folder => fs::create_dir(target).map(|()| 0o755)?,
        Item::File { source, is_executable: true } => {
            without_forks(|| fs::copy(source, target)).map(|_| 0o755)?
        }
        Item::File { source, is_executable: false } => fs::copy(source, target).map(|_| 0o644)?,
        Item::Link(destination) => return symlink(destination, target),
    };
    fs::set_permissions(target, Permissions::from_mode(mode))
}
