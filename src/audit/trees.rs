//! The log's files in git trees, and how two trees differ.

use std::collections::BTreeMap;

use git2::{FileMode, ObjectType, Oid};

use super::git::{Repo, as_folder};
use super::layout::Role;
use crate::base::error::Result;

/// `YYYY-MM/xx`: no file of the log lies deeper in `audits` or `probes`.
const FOLDER_LEVELS: usize = 2;

#[derive(Clone, Debug)]
pub struct LogFile {
    /// Starts with `audits/` or `probes/`.
    pub path: String,
    pub blob: Oid,
}

impl LogFile {
    pub fn role(&self) -> Option<Role<'_>> {
        Role::of(&self.path)
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.role(), Some(Role::Entry { .. }))
    }
}

/// The log's files that `tree`, the folder `name`, has and `other` lacks or has with other content.
///
/// Equal subtrees are not entered, as they are by libgit2's own diff, so the cost follows the change.
pub fn only_in(repo: &Repo, name: &str, tree: Option<Oid>, other: Option<Oid>) -> Result<Vec<LogFile>> {
    let mut files = Vec::new();
    let mut folders = vec![(name.to_owned(), 0, tree, other)];
    while let Some((folder, level, tree, other)) = folders.pop() {
        let Some(tree) = tree.filter(|_| tree != other) else { continue };
        let other = other.map(|other| repo.tree(other)).transpose()?;
        for item in &repo.tree(tree)? {
            let in_other = other.as_ref().and_then(|other| other.get_name_bytes(item.name_bytes()));
            if in_other.as_ref().is_some_and(|in_other| in_other.id() == item.id()) {
                continue;
            }
            let path = format!("{folder}/{}", String::from_utf8_lossy(item.name_bytes()));
            if item.kind() == Some(ObjectType::Blob) && Role::of(&path).is_some() {
                files.push(LogFile { path, blob: item.id() });
            } else if level < FOLDER_LEVELS {
                folders.push((path, level + 1, as_folder(&item), in_other.as_ref().and_then(as_folder)));
            }
        }
    }
    Ok(files)
}

/// Visits each file with its content, or with why it cannot be read.
pub fn read_each(
    repo: &Repo,
    files: &[LogFile],
    mut visit: impl FnMut(&LogFile, Result<&[u8]>) -> Result<()>,
) -> Result<()> {
    let ids: Vec<_> = files.iter().map(|file| file.blob).collect();
    repo.read_blobs(&ids, |index, content| visit(&files[index], content))
}

/// The path of one file that `counts` and that differs between two trees.
pub fn first_difference(
    repo: &Repo,
    old: Oid,
    new: Oid,
    counts: impl Fn(&str) -> bool,
) -> Result<Option<String>> {
    let mut folders = vec![(String::new(), [Some(old), Some(new)])];
    while let Some((folder, trees)) = folders.pop() {
        // Each name with its mode and id on either side.
        let mut items = BTreeMap::<String, [Option<(i32, Oid)>; 2]>::new();
        for (side, tree) in trees.into_iter().enumerate() {
            let Some(tree) = tree else { continue };
            for item in &repo.tree(tree)? {
                let path = format!("{folder}{}", String::from_utf8_lossy(item.name_bytes()));
                items.entry(path).or_default()[side] = Some((item.filemode(), item.id()));
            }
        }
        let is_folder = |&(mode, _): &(i32, Oid)| mode == i32::from(FileMode::Tree);
        for (path, sides) in items.into_iter().filter(|(_, [old, new])| old != new) {
            if !sides.iter().flatten().all(is_folder) && counts(&path) {
                return Ok(Some(path));
            }
            folders.push((path + "/", sides.map(|side| side.filter(is_folder).map(|(_, id)| id))));
        }
    }
    Ok(None)
}
