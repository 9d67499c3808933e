//! A fresh copy of a fixture.

use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::error::{Context, Error, Result};
use crate::pty::without_forks;

/// Git keeps no times, so every copy gets this one: 2020-01-01 UTC.
const FILE_TIME: Duration = Duration::from_secs(1_577_836_800);

/// Removed when dropped.
pub struct FixtureCopy {
    top: PathBuf,
}

impl FixtureCopy {
    pub fn of(fixture: &Path) -> Result<Self> {
        if !fixture.is_dir() {
            return Err(Error::invalid(format!("the fixture {} is not a folder", fixture.display()))
                .with_hint("git keeps no empty folder; a file such as .gitkeep in it helps"));
        }
        // Not TMPDIR: the path has the same length on every machine, and is masked by its form.
        let temporary = Path::new("/tmp").canonicalize().cannot("find /tmp")?;
        let top = temporary.join(format!("tuirec-{:08x}", RandomState::new().hash_one(0) as u32));
        fs::DirBuilder::new().mode(0o700).create(&top).cannot_on("create", &top)?;
        let copy = Self { top };
        let entries = WalkDir::new(fixture).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != ".tuirec" && entry.path() != copy.top)
        {
            let entry = entry.cannot_on("copy", fixture)?;
            let target = copy.folder().join(entry.path().strip_prefix(fixture).unwrap_or(entry.path()));
            copy_entry(&entry, &target).cannot_on("copy", entry.path())?;
        }
        fs::create_dir_all(copy.home()).cannot_on("create", &copy.home())?;
        for entry in WalkDir::new(&copy.top).into_iter().flatten().filter(|entry| !entry.path_is_symlink()) {
            let dated = File::open(entry.path())
                .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH + FILE_TIME));
            dated.cannot_on("set the time of", entry.path())?;
        }
        Ok(copy)
    }

    /// Its last part is always the same, since prompts and titles show it.
    pub fn folder(&self) -> PathBuf {
        self.top.join("work")
    }

    pub fn home(&self) -> PathBuf {
        self.folder().join(".home")
    }
}

fn copy_entry(entry: &walkdir::DirEntry, target: &Path) -> io::Result<()> {
    let kind = entry.file_type();
    // Git keeps only whether a file can be run, so the rest must not depend on who cloned it.
    let mode = if entry.depth() == 0 || kind.is_dir() {
        fs::create_dir(target)?;
        0o755
    } else if kind.is_file() && entry.metadata()?.permissions().mode() & 0o100 != 0 {
        without_forks(|| fs::copy(entry.path(), target))?;
        0o755
    } else if kind.is_file() {
        fs::copy(entry.path(), target)?;
        0o644
    } else if kind.is_symlink() {
        return symlink(fs::read_link(entry.path())?, target);
    } else {
        return Err(io::Error::other("a fixture holds only files, folders and links"));
    };
    fs::set_permissions(target, Permissions::from_mode(mode))
}

impl Drop for FixtureCopy {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.top);
    }
}
