//! Where there is no namespace: a stand-in for HOME and the project that a run can write in.
//!
//! It has each real path below its top. What the run is likely to write is copied, and the rest are links to
//! the real files, through which Landlock lets no write pass.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::{self, FileTimes};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Reach, RunFolders, home, temporary_folder, without_links};
use crate::base::held_folder::HeldFolder;
use crate::os::{Invocation, without_forks};
use crate::recording::cast::Recipe;

/// For the files that the recording is not known to change, in the project and again in HOME.
const ROOM: Room = Room { entries: 64, bytes: 2 << 20 };

/// A parent with more, such as /tmp, is left empty.
const MAX_NEIGHBOURS: usize = 32;

/// Each holds a folder or a file for each program.
const HOME_FOLDERS: [&str; 5] = ["", ".local/state", ".local/share", ".cache", ".config"];

/// Of all that those hold.
const MAX_HOME_ENTRIES: usize = 16;

#[derive(Clone, Copy)]
struct Room {
    entries: usize,
    bytes: u64,
}

pub struct Mirror {
    top: HeldFolder,
    /// The real folders that it stands for.
    mirrored: Vec<PathBuf>,
    root: PathBuf,
    writable: Vec<PathBuf>,
}

impl Mirror {
    /// The project is mirrored only if `changed` is given.
    pub fn of(
        places: RunFolders,
        changed: Option<&Vec<PathBuf>>,
        recipe: &Recipe,
        writable: &[PathBuf],
    ) -> io::Result<Self> {
        let top = temporary_folder().map_err(io::Error::other)?;
        let mut mirror =
            Self { top, mirrored: Vec::new(), root: places.root.to_owned(), writable: writable.to_vec() };
        let home = home().and_then(|home| home.canonicalize().ok());
        let project = changed.map(|_| [places.root, places.folder].map(without_links));
        let mut tops: Vec<_> = home.iter().chain(project.iter().flatten()).cloned().collect();
        tops.sort();
        for real in tops {
            mirror.add(&real)?;
        }
        if let Some(home) = &home {
            let program =
                recipe.command().first().and_then(|it| Path::new(it).file_stem().map(OsStr::to_owned));
            mirror.copy_home(
                home,
                &program.unwrap_or_default().to_string_lossy(),
                &without_links(places.root),
            )?;
        }
        if let Some(([root, folder], changed)) = project.zip(changed) {
            let state = recipe.state.iter().map(|path| folder.join(path));
            for path in changed.iter().cloned().chain(state) {
                mirror.copy_with_parents(&Reach::default().resolve(&path))?;
            }
            mirror.copy_with_parents(&folder)?;
            mirror.copy_below(VecDeque::from([folder]), ROOM)?;
            mirror.root = mirror.place(&root);
        }
        Ok(mirror)
    }

    /// Whether a mirror of this project would have no links but for git's and tuirec's own files.
    pub fn can_copy_all(root: &Path) -> bool {
        let entries =
            walkdir::WalkDir::new(root).into_iter().filter_entry(|entry| !is_of_tools(entry.path()));
        let sizes: Vec<_> = entries
            .take(ROOM.entries + 1)
            .flatten()
            .flat_map(|it| it.metadata())
            .map(|it| it.len())
            .collect();
        sizes.len() <= ROOM.entries && sizes.iter().sum::<u64>() <= ROOM.bytes
    }

    pub fn top(&self) -> &Path {
        self.top.path()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn place(&self, real: &Path) -> PathBuf {
        self.top().join(real.strip_prefix("/").unwrap_or(real))
    }

    fn stands_for(&self, real: &Path) -> bool {
        self.mirrored.iter().any(|mirrored| real.starts_with(mirrored))
    }

    fn add(&mut self, real: &Path) -> io::Result<()> {
        if !self.stands_for(real) {
            self.mirrored.push(real.to_owned());
            let Some(parent) = real.parent() else { return self.link_entries(real) };
            fs::create_dir_all(self.place(parent))?;
            // For paths such as `../shared`.
            if fs::read_dir(parent).is_ok_and(|mut entries| entries.nth(MAX_NEIGHBOURS).is_none()) {
                self.link_entries(parent)?;
            }
            let _ = symlink(real, self.place(real));
        }
        self.copy_with_parents(real)
    }

    fn link_entries(&self, real: &Path) -> io::Result<()> {
        for entry in fs::read_dir(real).into_iter().flatten().flatten().map(|entry| entry.path()) {
            match symlink(fs::read_link(&entry).as_ref().unwrap_or(&entry), self.place(&entry)) {
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
                _ => {}
            }
        }
        Ok(())
    }

    fn copy_with_parents(&self, real: &Path) -> io::Result<()> {
        let way: Vec<_> = real.ancestors().take_while(|above| self.stands_for(above)).collect();
        way.into_iter().rev().try_for_each(|real| self.copy(real))
    }

    /// Puts a copy in the place of its link: of a file, or of a folder with links in it.
    fn copy(&self, real: &Path) -> io::Result<()> {
        let place = self.place(real);
        // Below a link, `place` would be the real file.
        let is_link = place.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|it| it == folder))
            && fs::read_link(&place).is_ok_and(|destination| destination == real);
        let metadata = match real.symlink_metadata() {
            Ok(it) if is_link && !self.writable.iter().any(|writable| real.starts_with(writable)) => it,
            _ => return Ok(()),
        };
        if metadata.is_dir() {
            fs::remove_file(&place)?;
            fs::create_dir(&place)?;
            self.link_entries(real)?;
        } else if metadata.is_file() && fs::File::open(real).is_ok() {
            fs::remove_file(&place)?;
            without_forks(|| fs::copy(real, &place))?;
            fs::File::open(&place)?.set_times(FileTimes::new().set_modified(metadata.modified()?))?;
        }
        Ok(())
    }

    /// Those nearest to the top first.
    fn copy_below(&self, mut waiting: VecDeque<PathBuf>, mut room: Room) -> io::Result<()> {
        while let Some(real) = waiting.pop_front().filter(|_| room.entries > 0) {
            let Ok(metadata) = real.symlink_metadata() else { continue };
            if metadata.is_dir() {
                let entries = fs::read_dir(&real).into_iter().flatten().flatten().map(|entry| entry.path());
                let entries: Vec<_> = entries.take(ROOM.entries + 1).collect();
                // Git takes no folder for a repository in which HEAD is such a link.
                let stays_link = real.ends_with(".git") || entries.len() > ROOM.entries;
                if is_of_tools(&real) && !stays_link {
                    self.copy(&real)?;
                }
                if is_of_tools(&real) || stays_link && self.place(&real).is_symlink() {
                    continue;
                }
                waiting.extend(entries);
            } else if let Some(left) = room.bytes.checked_sub(metadata.len()) {
                room.bytes = left;
            } else {
                continue;
            }
            room.entries -= 1;
            self.copy(&real)?;
        }
        Ok(())
    }

    /// Programs save their history and state as they end, and complain if they cannot. What the recording
    /// wrote is likely to have the program's name, or to be among the latest.
    fn copy_home(&self, home: &Path, program: &str, project: &Path) -> io::Result<()> {
        let folders = HOME_FOLDERS.map(|name| home.join(name).components().collect::<PathBuf>());
        let mut found = Vec::new();
        for folder in &folders {
            self.copy_with_parents(folder)?;
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
                let is_named = name.trim_start_matches('.').starts_with(program)
                    || ["hist", "hst", "viminfo"].iter().any(|word| name.contains(word));
                if !project.starts_with(&path) && !folders.iter().any(|folder| folder.starts_with(&path)) {
                    found.push((
                        Reverse((is_named, entry.metadata().and_then(|it| it.modified()).ok())),
                        path,
                    ));
                }
            }
        }
        found.sort();
        self.copy_below(found.into_iter().take(MAX_HOME_ENTRIES).map(|(_, path)| path).collect(), ROOM)
    }

    /// Moves the program's folder and its HOME into the mirror.
    pub fn apply(&self, invocation: &mut Invocation) {
        let moved = |path: &Path| {
            let real = without_links(path);
            (path.is_absolute() && !real.starts_with(self.top()) && self.stands_for(&real))
                .then(|| self.place(&real))
        };
        invocation.folder = moved(&invocation.folder).unwrap_or(invocation.folder.clone());
        for (name, value) in &mut invocation.env {
            let is_place = name == "HOME"
                || name == "PWD"
                || name.as_bytes().ends_with(b"_HOME") && name.as_bytes().starts_with(b"XDG_");
            if let Some(place) = moved(Path::new(value)).filter(|_| is_place) {
                *value = place.into();
            }
        }
    }

    pub fn with_real_paths(&self, text: String) -> String {
        text.replace(&format!("{}/", self.top().display()), "/")
    }
}

fn is_of_tools(path: &Path) -> bool {
    [".git", ".tuirec", "recordings"].iter().any(|name| path.ends_with(name))
}
