//! With no fixture: the files that are watched besides those of `--files`.
//!
//! A recording looks at the project, since it cannot know what will change. A replay looks at what the
//! recording changed, and at its end for harm to the files near by. All paths are from the program's folder.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::stamp::Stamp;
use super::view::Reach;
use crate::recording::cast::FileChanges;

/// Those nearest to the program's folder are the ones looked at, so that recording in a home folder starts at once.
const MAX_ENTRIES: usize = 20_000;

/// In the folders that the program creates.
const MAX_NEW_ENTRIES: usize = 2000;

/// Each replay looks for harm, so it has to be quick.
const MAX_NEARBY_ENTRIES: usize = 1000;

const SKIPPED: [&str; 4] = [".git", "node_modules", "__pycache__", "target"];

/// A folder with one of these is a cache or a Python environment.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub type FileList = Vec<(PathBuf, Metadata)>;

#[derive(Default)]
pub struct UnnamedFiles {
    folder: PathBuf,
    reach: Reach,
    /// Watched one by one.
    files: Vec<PathBuf>,
    /// Watched with all that they hold, and all that is in a new folder in them.
    folders: Vec<PathBuf>,
    /// The folders that were there at the start, watched or not.
    old_folders: HashSet<PathBuf>,
    /// For each folder in which the recording created files: those, and what was there at the start. If one
    /// is missing, it may have another name now.
    created: BTreeMap<PathBuf, (Vec<PathBuf>, HashSet<PathBuf>)>,
    /// The folders in which the recording removed something. A file that came later may go the same way, as with `rm *.tmp`.
    cleared: HashSet<PathBuf>,
    /// tuirec's own files and folders, in full.
    ours: Vec<PathBuf>,
    /// The device and the inode of tuirec's output, which may be redirected to a file here.
    streams: Vec<(u64, u64)>,
    home: Option<PathBuf>,
}

impl UnnamedFiles {
    fn new(folder: &Path, reach: Reach) -> Self {
        let streams = ["/dev/stdout", "/dev/stderr"].into_iter().flat_map(fs::metadata);
        let streams = streams.map(|stream| (stream.dev(), stream.ino())).collect();
        Self { folder: folder.to_owned(), reach, streams, home: std::env::home_dir(), ..Self::default() }
    }

    /// All of the project at `root`, and the files that the command's `arguments` name.
    pub fn of_project(
        root: &Path,
        folder: &Path,
        reach: Reach,
        arguments: &[PathBuf],
        ours: Vec<PathBuf>,
    ) -> Self {
        let mut watched = Self { ours, ..Self::new(folder, reach) };
        let depth = folder.strip_prefix(root).map_or(0, |below| below.iter().count());
        let tops: Vec<PathBuf> = (0..=depth).map(|ups| std::iter::repeat_n("..", ups).collect()).collect();
        let from_folder = |path: &Path| {
            let full = watched.full(path);
            let near = tops.iter().find_map(|top| Some(top.join(full.strip_prefix(watched.full(top)).ok()?)));
            near.unwrap_or(full)
        };
        let is_file_or_none = |path: &PathBuf| watched.metadata(path).is_none_or(|it| it.is_file());
        let is_ordinary =
            |path: &PathBuf| !crate::os::KERNEL_FOLDERS.iter().any(|system| path.starts_with(system));
        let named =
            arguments.iter().map(|path| from_folder(path)).filter(is_file_or_none).filter(is_ordinary);
        watched.files = named
            .filter(|path| !watched.ours.iter().any(|ours| watched.full(path).starts_with(ours)))
            .collect();
        let mut entries = 0;
        for (index, top) in tops.iter().enumerate() {
            // The folder that this one was reached from.
            let below = index.checked_sub(1).map(|index| watched.full(&tops[index]));
            watched.ours.extend(below);
            let mut waiting = VecDeque::from([top.clone()]);
            while let Some(next) = waiting.pop_front().filter(|_| entries < MAX_ENTRIES) {
                let listed = watched.entries(&next);
                entries += listed.len();
                let subfolders = listed.into_iter().filter(|(_, it)| it.is_dir()).map(|(path, _)| path);
                for subfolder in subfolders {
                    watched.old_folders.insert(subfolder.clone());
                    waiting.push_back(subfolder);
                }
                watched.folders.push(next);
            }
        }
        watched
    }

    pub fn of_recording(folder: &Path, reach: Reach, recorded: &FileChanges) -> Self {
        let mut watched =
            Self { files: recorded.keys().map(PathBuf::from).collect(), ..Self::new(folder, reach) };
        let existing =
            watched.files.iter().filter(|path| watched.metadata(path).is_some_and(|it| it.is_dir()));
        watched.old_folders = existing.cloned().collect();
        let removed = recorded.iter().filter(|(_, change)| change.after.is_none());
        watched.cleared =
            removed.filter_map(|(path, _)| Some(Path::new(path).parent()?.to_owned())).collect();
        let mut created = BTreeMap::new();
        for (path, _) in recorded.iter().filter(|(_, change)| change.before.is_none()) {
            let parent = Path::new(path).parent().unwrap_or(Path::new(""));
            let at_start = || (Vec::new(), watched.names_in(parent));
            created.entry(parent.to_owned()).or_insert_with(at_start).0.push(path.into());
        }
        Self { created, ..watched }
    }

    /// The real files in and below the program's folder that a run in a private view has removed or written to
    /// since `started`, and its recording has not. Each is as it really is, and as the run has it.
    pub fn harmed_since(&self, started: SystemTime) -> Vec<(PathBuf, Metadata, Option<Metadata>)> {
        let real = Self::new(&self.folder, Reach::default());
        let (mut harmed, mut waiting, mut seen) = (Vec::new(), VecDeque::from([PathBuf::new()]), 0);
        let is_recent = |metadata: &Metadata| Stamp::of(metadata).latest_change() >= started;
        while let Some(folder) = waiting.pop_front().filter(|_| seen < MAX_NEARBY_ENTRIES) {
            let (entries, place) =
                (real.entries(&folder), self.reach.destination(&self.folder.join(&folder)));
            seen += entries.len();
            for (path, metadata) in entries.into_iter().filter(|(path, _)| !self.files.contains(path)) {
                if metadata.is_dir() {
                    waiting.push_back(path);
                // Somebody else is at work on a real file that has just changed.
                } else if metadata.is_file() && !is_recent(&metadata) {
                    let now = place.join(path.file_name().unwrap_or_default()).symlink_metadata().ok();
                    let is_harmed = now.as_ref().map_or(!self.cleared.contains(&folder), is_recent);
                    harmed.extend(is_harmed.then_some((path, metadata, now)));
                }
            }
        }
        harmed
    }

    /// Without `..`, which here only ever leads up from the program's folder.
    fn full(&self, path: &Path) -> PathBuf {
        let mut full = self.folder.clone();
        for part in path.components() {
            if part == std::path::Component::ParentDir { _ = full.pop() } else { full.push(part) }
        }
        full.components().collect()
    }

    fn metadata(&self, path: &Path) -> Option<Metadata> {
        self.reach.file(&self.folder.join(path)).symlink_metadata().ok()
    }

    fn names_in(&self, folder: &Path) -> HashSet<PathBuf> {
        let entries =
            fs::read_dir(self.reach.destination(&self.folder.join(folder))).into_iter().flatten().flatten();
        entries.map(|entry| folder.join(entry.file_name())).collect()
    }

    fn entries(&self, folder: &Path) -> FileList {
        let (full, place) = (self.full(folder), self.reach.destination(&self.folder.join(folder)));
        let mut listed = FileList::new();
        for entry in fs::read_dir(place).into_iter().flatten().flatten() {
            let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else { continue };
            // Histories and caches, which other programs write meanwhile.
            let is_hidden_in_home =
                Some(&full) == self.home.as_ref() && name.as_encoded_bytes().starts_with(b".");
            let is_left_out = is_hidden_in_home
                || name.as_encoded_bytes().starts_with(b".tuirec")
                || SKIPPED.iter().any(|skipped| name == *skipped)
                || self.ours.contains(&full.join(&name))
                || metadata.is_dir() && MARKERS.iter().any(|marker| entry.path().join(marker).exists());
            if !is_left_out {
                listed.push((folder.join(name), metadata));
            }
        }
        listed.sort_by(|(a, _), (b, _)| a.cmp(b));
        listed
    }

    /// As they are now, those that matter most first.
    pub fn list(&self) -> FileList {
        let mut listed: FileList =
            self.files.iter().filter_map(|path| Some((path.clone(), self.metadata(path)?))).collect();
        listed.extend(self.folders.iter().flat_map(|folder| self.entries(folder)));
        for (folder, (created, old)) in &self.created {
            if created.iter().any(|path| self.metadata(path).is_none()) {
                listed.extend(self.entries(folder).into_iter().filter(|(path, _)| !old.contains(path)));
            }
        }
        let folders_of = |listed: &[(PathBuf, Metadata)]| -> BTreeSet<PathBuf> {
            let folders = listed.iter().filter(|(path, it)| it.is_dir() && !self.old_folders.contains(path));
            folders.map(|(path, _)| path.clone()).collect()
        };
        let (mut new_folders, mut inside) = (folders_of(&listed), FileList::new());
        while let Some(folder) = new_folders.pop_first().filter(|_| inside.len() < MAX_NEW_ENTRIES) {
            let entries = self.entries(&folder);
            new_folders.extend(folders_of(&entries));
            inside.extend(entries);
        }
        listed.extend(inside);
        listed.retain(|(_, it)| {
            (it.is_file() || it.is_dir() || it.is_symlink()) && !self.streams.contains(&(it.dev(), it.ino()))
        });
        listed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_the_inode_number_of_a_stream_on_another_device_counts() {
        let folder = tempfile::tempdir().unwrap();
        let mut watched =
            UnnamedFiles::of_project(folder.path(), folder.path(), Reach::default(), &[], Vec::new());
        let [log, notes] = ["log", "notes"]
            .map(|name| fs::File::create(folder.path().join(name)).unwrap().metadata().unwrap());
        watched.streams = vec![(log.dev(), log.ino()), (notes.dev() + 1, notes.ino())];
        assert_eq!(Vec::from_iter(watched.list().into_iter().map(|(path, _)| path)), [Path::new("notes")]);
    }
}
