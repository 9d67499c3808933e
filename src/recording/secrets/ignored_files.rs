//! What git ignores, such as `.env`, is not meant to be committed. A recording holds only its hash.

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Stdio;

use crate::base::git::git_in;
use crate::recording::cast::{FileChange, FileChanges};

/// The paths of `changes` start at `folder`. A file stays as it is if the `recorded` changes have its text.
pub fn hash_ignored_files(changes: &mut FileChanges, folder: &Path, recorded: Option<&FileChanges>) {
    let has_text =
        |change: &FileChange| change.before.iter().chain(&change.after).any(|it| it.content.text().is_some());
    let is_stored = |path: &String| recorded.and_then(|files| files.get(path)).is_some_and(has_text);
    let asked = changes.iter().filter(|(path, change)| has_text(change) && !is_stored(path));
    let ignored = ignored_among(&Vec::from_iter(asked.map(|(path, _)| path.as_str())), folder);
    for (_, change) in changes.iter_mut().filter(|(path, _)| ignored.contains(*path)) {
        change
            .before
            .iter_mut()
            .chain(&mut change.after)
            .for_each(|file| file.content = file.content.hashed());
    }
}

fn ignored_among(paths: &[&str], folder: &Path) -> HashSet<String> {
    if paths.is_empty() || !folder.ancestors().any(|above| above.join(".git").exists()) {
        return HashSet::new();
    }
    if let Some(ignored) = check_ignore(paths, folder) {
        return ignored;
    }
    // Where git cannot read the repository, as in one of another owner, any file may be ignored.
    if check_ignore(&[], folder).is_none() {
        return paths.iter().copied().map(str::to_owned).collect();
    }
    // One path that is outside the repository, or beyond a link, makes git give up on all.
    match paths {
        [_] => HashSet::new(),
        _ => paths.chunks(paths.len().div_ceil(2)).flat_map(|half| ignored_among(half, folder)).collect(),
    }
}

fn check_ignore(paths: &[&str], folder: &Path) -> Option<HashSet<String>> {
    let mut list = tempfile::tempfile().ok()?;
    // A name that starts with a colon would be read as a pathspec's magic.
    let start = |path: &str| if path.starts_with('/') { "" } else { "./" };
    let listed: String = paths.iter().map(|path| format!("{}{path}\0", start(path))).collect();
    list.write_all(listed.as_bytes()).and_then(|()| list.rewind()).ok()?;
    let mut git = git_in(folder);
    git.args(["check-ignore", "--stdin", "-z"]).stdin(list).stderr(Stdio::null());
    let output = git.output().ok().filter(|output| matches!(output.status.code(), Some(0 | 1)))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    Some(
        printed
            .split_terminator('\0')
            .map(|path| path.strip_prefix("./").unwrap_or(path).to_owned())
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_files_count_as_ignored_where_git_cannot_tell() {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(project.path().join(".git"), "gitdir: gone\n").unwrap();
        assert_eq!(ignored_among(&[".env", "notes"], project.path()).len(), 2);
    }
}
