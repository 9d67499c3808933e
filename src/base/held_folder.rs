//! Temporary folders that a later run clears if their process was killed. A folder is locked for as long as
//! it is in use, and the system takes a dead process's locks away.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// How many random hex digits end each name.
const HEX_DIGITS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FolderUse {
    /// Files that are about to be renamed into the parent folder. Git does not see them.
    Drafts,
    /// A fixture's copy, stand-ins, or scratch files.
    Temporary,
}

impl FolderUse {
    fn prefix(self) -> &'static str {
        match self {
            Self::Drafts => ".tuirec-draft-",
            Self::Temporary => "tuirec-",
        }
    }

    /// Whether a folder for this purpose could have this name.
    pub fn names(self, name: &OsStr) -> bool {
        let number = name.to_str().and_then(|name| name.strip_prefix(self.prefix()));
        number.is_some_and(|text| text.len() == HEX_DIGITS && text.bytes().all(|b| b.is_ascii_hexdigit()))
    }

    /// An unlocked folder is cleared only if it has this file. Without one it was kept on purpose, or is not tuirec's.
    /// It is beside the folder, where the program does not see it.
    fn marker(self, folder: &Path) -> Option<PathBuf> {
        (self == Self::Temporary).then(|| folder.with_extension("held"))
    }
}

/// Removed when dropped.
pub struct HeldFolder {
    path: PathBuf,
    purpose: FolderUse,
    _lock: File,
    is_kept: bool,
}

impl HeldFolder {
    pub fn create(parent: &Path, purpose: FolderUse) -> io::Result<Self> {
        loop {
            let number = RandomState::new().hash_one(0) as u32;
            let path = parent.join(format!("{}{number:0HEX_DIGITS$x}", purpose.prefix()));
            DirBuilder::new().mode(0o700).create(&path)?;
            let lock = File::open(&path);
            // Where there are no locks, nobody else gets one either, and nothing is cleared.
            if let Ok(lock) = &lock {
                let _ = lock.lock();
            }
            if !path.exists() {
                // Another run cleared it before it was locked.
                continue;
            }
            let folder = Self { path, purpose, _lock: lock?, is_kept: false };
            match purpose.marker(&folder.path) {
                Some(marker) => File::create_new(marker).map(drop)?,
                None => fs::write(folder.path.join(".gitignore"), "*\n")?,
            }
            return Ok(folder);
        }
    }

    /// The first one that a process makes in `parent` clears those that killed runs left there.
    pub fn temporary_in(parent: &Path) -> io::Result<Self> {
        static CLEARED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        if CLEARED.lock().unwrap_or_else(PoisonError::into_inner).insert(parent.to_owned()) {
            Self::clear_abandoned(parent, FolderUse::Temporary);
        }
        Self::create(parent, FolderUse::Temporary)
    }

    pub fn kept_at(path: &Path, purpose: FolderUse) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), purpose, _lock: File::open(path)?, is_kept: true })
    }

    /// Neither dropping it nor a later run removes it any more.
    pub fn keep(&mut self) {
        self.is_kept = true;
        if let Some(marker) = self.purpose.marker(&self.path) {
            let _ = fs::remove_file(marker);
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes this user's folders in `parent` that no process holds.
    pub fn clear_abandoned(parent: &Path, purpose: FolderUse) {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            // A marker outlives its folder if that was removed together with a private view.
            if path.file_stem().is_some_and(|stem| purpose.names(stem))
                && purpose.marker(&path).as_ref() == Some(&path)
                && !path.with_extension("").exists()
            {
                let _ = fs::remove_file(&path);
            }
            let is_ours = purpose.names(&name)
                && entry
                    .metadata()
                    .is_ok_and(|it| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw())
                && purpose.marker(&path).is_none_or(|marker| marker.exists());
            if is_ours
                && let Ok(lock) = File::open(&path)
                && lock.try_lock().is_ok()
            {
                drop(Self { path, purpose, _lock: lock, is_kept: false });
            }
        }
    }
}

impl Drop for HeldFolder {
    fn drop(&mut self) {
        if self.is_kept {
            return;
        }
        if fs::remove_dir_all(&self.path).is_err() {
            open_up(&self.path);
            let _ = fs::remove_dir_all(&self.path);
        }
        if let Some(marker) = self.purpose.marker(&self.path).filter(|_| !self.path.exists()) {
            let _ = fs::remove_file(marker);
        }
    }
}

/// A program may leave folders that cannot be listed or written to. Links are not followed.
fn open_up(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        if folder.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
            folders.extend(fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_ours_and_abandoned_is_cleared() {
        let parent = tempfile::tempdir().unwrap();
        let parent = parent.path();
        let live =
            [FolderUse::Drafts, FolderUse::Temporary].map(|it| HeldFolder::create(parent, it).unwrap());
        let abandoned = [".tuirec-draft-0123abcd", "tuirec-0123abcd", "tuirec-0123abcd.held"];
        let others = [".tuirec-draft-of-mine", "tuirec-89abcdef", "tuirec-notes"];
        for name in abandoned[..2].iter().chain(&others) {
            fs::create_dir_all(parent.join(name).join("inner")).unwrap();
        }
        fs::write(parent.join(abandoned[2]), "").unwrap();

        HeldFolder::clear_abandoned(parent, FolderUse::Drafts);
        HeldFolder::clear_abandoned(parent, FolderUse::Temporary);
        assert_eq!(abandoned.map(|name| parent.join(name).exists()), [false; 3]);
        assert!(live.iter().all(|folder| folder.path().exists()));
        drop(live);
        assert_eq!(others.map(|name| parent.join(name).exists()), [true; 3]);
        assert_eq!(fs::read_dir(parent).unwrap().count(), others.len());
    }

    /// Root can remove anything, so this looks at the modes.
    #[test]
    fn closed_folders_are_opened_up_but_not_through_a_link() {
        let [top, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let closed = ["a/b", "a"].map(|name| top.path().join(name));
        fs::create_dir_all(&closed[0]).unwrap();
        std::os::unix::fs::symlink(outside.path(), closed[0].join("link")).unwrap();
        fs::set_permissions(outside.path(), Permissions::from_mode(0o555)).unwrap();
        closed.iter().for_each(|folder| fs::set_permissions(folder, Permissions::from_mode(0o0)).unwrap());
        open_up(top.path());
        let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
        assert_eq!([mode(&closed[0]), mode(&closed[1]), mode(outside.path())], [0o700, 0o700, 0o555]);
    }
}
