//! Notices the files that a program changes in its folder, where no fixture protects them.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::stdio::{stderr, stdout};

/// The files nearest to the folder's top are the ones looked at, so that recording in a home folder starts at once.
const MAX_ENTRIES: usize = 5000;
const MAX_REPORTED: usize = 20;
const SKIPPED: [&str; 4] = [".git", "node_modules", "__pycache__", "target"];

type Stamps = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

pub struct FolderWatch {
    folder: PathBuf,
    /// tuirec's own files and folders.
    ours: Vec<PathBuf>,
    /// The device and the inode of tuirec's output, which may be redirected to a file here.
    streams: Vec<(u64, u64)>,
    /// The folders that were listed before, and are listed again after.
    listed: Vec<PathBuf>,
    before: Stamps,
}

impl FolderWatch {
    pub fn new(folder: &Path, ours: Vec<PathBuf>) -> Self {
        let streams = [stdout(), stderr()].into_iter().filter_map(identity_of).collect();
        let mut watch =
            Self { folder: folder.to_owned(), ours, streams, listed: Vec::new(), before: Stamps::new() };
        let (mut waiting, mut before) = (VecDeque::from([folder.to_owned()]), Stamps::new());
        while let Some(next) = waiting.pop_front().filter(|_| before.len() < MAX_ENTRIES) {
            waiting.extend(watch.list(&next, &mut before));
            watch.listed.push(next);
        }
        Self { before, ..watch }
    }

    /// Stamps the entries of one folder, and gives its subfolders.
    fn list(&self, folder: &Path, stamps: &mut Stamps) -> Vec<PathBuf> {
        let mut subfolders = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let Ok(metadata) = entry.metadata() else { continue };
            if self.streams.contains(&(metadata.dev(), metadata.ino()))
                || name.starts_with(".tuirec")
                || SKIPPED.contains(&&*name)
                || self.ours.contains(&path)
            {
                continue;
            }
            if metadata.is_dir() {
                stamps.insert(path.clone(), (0, None));
                subfolders.push(path);
            } else if metadata.is_file() || metadata.is_symlink() {
                stamps.insert(path, (metadata.len(), metadata.modified().ok()));
            }
        }
        subfolders
    }

    /// What was written, created or removed since, from the folder. `own_files` and the folders that were
    /// made for them do not count.
    pub fn changed(&self, own_files: &[PathBuf]) -> Vec<String> {
        let mut after = Stamps::new();
        for folder in &self.listed {
            self.list(folder, &mut after);
        }
        let removed = self.before.keys().filter(|path| !after.contains_key(*path));
        let written =
            after.iter().filter(|(path, stamp)| self.before.get(*path) != Some(stamp)).map(|(path, _)| path);
        let name = |path: &PathBuf| path.strip_prefix(&self.folder).unwrap_or(path).display().to_string();
        written
            .filter(|path| !own_files.iter().any(|own| own.starts_with(path)))
            .chain(removed)
            .take(MAX_REPORTED)
            .map(name)
            .collect()
    }
}

fn identity_of(stream: BorrowedFd) -> Option<(u64, u64)> {
    let metadata = fs::File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_the_inode_number_of_a_stream_on_another_device_counts() {
        let folder = tempfile::tempdir().unwrap();
        let mut watch = FolderWatch::new(folder.path(), Vec::new());
        let [log, notes] = ["log", "notes"]
            .map(|name| fs::File::create(folder.path().join(name)).unwrap().metadata().unwrap());
        watch.streams = vec![(log.dev(), log.ino()), (notes.dev() + 1, notes.ino())];
        assert_eq!(watch.changed(&[]), ["notes"]);
    }
}
