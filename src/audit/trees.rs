//! The log's files in git trees, and how two trees differ.

use git2::{ObjectType, Oid};

use super::git::{Repo, as_folder};
use super::layout::Role;
use crate::error::Result;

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
            let twin = other.as_ref().and_then(|other| other.get_name_bytes(item.name_bytes()));
            if twin.as_ref().is_some_and(|twin| twin.id() == item.id()) {
                continue;
            }
            let path = format!("{folder}/{}", String::from_utf8_lossy(item.name_bytes()));
            if item.kind() == Some(ObjectType::Blob) && Role::of(&path).is_some() {
                files.push(LogFile { path, blob: item.id() });
            } else if level < FOLDER_LEVELS {
                folders.push((path, level + 1, as_folder(&item), twin.as_ref().and_then(as_folder)));
            }
        }
    }
    Ok(files)
}

/// As [`only_in`], for files that will be read: a partial clone fetches them all at once.
pub fn to_read(
    repo: &Repo,
    name: &str,
    tree: Option<Oid>,
    other: Option<Oid>,
    wanted: impl Fn(&LogFile) -> bool,
) -> Result<Vec<LogFile>> {
    let mut files = only_in(repo, name, tree, other)?;
    files.retain(wanted);
    repo.fetch_missing(files.iter().map(|file| file.blob))?;
    Ok(files)
}
