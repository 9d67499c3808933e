//! Checks commits out in a clone of its own, so that the user's work tree, index and refs stay as they are.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::base::error::{Context, Error, Result};
use crate::base::git::{RunGit, git_in};
use crate::base::held_folder::HeldFolder;
use crate::project::{CONFIG_FILE, Project};
use crate::recording::cast::Reader;

pub struct ScratchClone {
    _folder: HeldFolder,
    top: PathBuf,
    /// The user's settings, in the clone.
    pub project: Project,
    /// What old commits lack, or have in another form: each from the user's project, and its place here.
    taken_along: Vec<(PathBuf, PathBuf)>,
}

fn lines(folder: &Path, arguments: &[&str]) -> Result<Vec<String>> {
    let printed = git_in(folder).args(arguments).run()?;
    Ok(String::from_utf8_lossy(&printed).lines().map(str::to_owned).collect())
}

/// `A..B` as its commits along the first parents, oldest first, and with A.
pub fn in_range(project: &Project, range: &str) -> Result<Vec<String>> {
    let (first, last) = range
        .split_once("..")
        .filter(|(first, last)| !first.is_empty() && !last.starts_with('.'))
        .ok_or_else(|| {
            Error::invalid(format!("`{range}` is no range of commits"))
                .with_hint("write GOOD..BAD, such as v1.2..HEAD")
        })?;
    let commit = |name: &str| {
        let found = lines(
            &project.root,
            &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")],
        );
        found
            .ok()
            .and_then(|mut lines| lines.pop())
            .ok_or_else(|| Error::invalid(format!("git knows no commit {name:?}")))
    };
    let (first, last) = (commit(first)?, commit(if last.is_empty() { "HEAD" } else { last })?);
    match between(project, &first, &last)? {
        later if later.is_empty() => {
            Err(Error::invalid(format!("{range} has no commits")).with_hint("the older commit comes first"))
        }
        later => Ok([vec![first], later].concat()),
    }
}

/// The commits that `commit` has merged in, oldest first. Empty unless it is a merge.
pub fn merged_by(project: &Project, commit: &str) -> Result<Vec<String>> {
    match &lines(&project.root, &["rev-parse", &format!("{commit}^@")])?[..] {
        [first, second, ..] => between(project, first, second),
        _ => Ok(Vec::new()),
    }
}

fn between(project: &Project, first: &str, last: &str) -> Result<Vec<String>> {
    lines(&project.root, &["rev-list", "--reverse", "--first-parent", &format!("{first}..{last}"), "--"])
}

impl ScratchClone {
    pub fn new(project: &Project, recording: &Path) -> Result<Self> {
        let folder = HeldFolder::temporary_in(&std::env::temp_dir()).cannot("make a temporary folder")?;
        let places = lines(&project.root, &["rev-parse", "--show-toplevel", "--show-prefix"])?;
        let source = Path::new(places.first().map_or("", String::as_str));
        // A program may show the name of its project's folder.
        let top = folder
            .path()
            .canonicalize()
            .cannot("find a temporary folder")?
            .join(source.file_name().unwrap_or("clone".as_ref()));
        git_in(folder.path())
            .args(["clone", "--quiet", "--shared", "--no-checkout", "--"])
            .arg(source)
            .arg(&top)
            .run()?;
        let root: PathBuf = top.join(places.get(1).map_or("", String::as_str)).components().collect();
        let fixture = Reader::open(recording)?.header.recipe.and_then(|recipe| recipe.fixture);
        let own =
            [recording.to_owned(), project.root.join(CONFIG_FILE), project.local_folder().join("earlier")];
        let all = own
            .into_iter()
            .chain(fixture.map(|fixture| project.root.join(fixture)))
            .filter(|path| path.exists());
        let inside = all.filter_map(|path| Some((root.join(path.strip_prefix(&project.root).ok()?), path)));
        // A fixture that is the whole project is what is being bisected.
        let taken_along =
            inside.filter(|(_, from)| *from != project.root).map(|(to, from)| (from, to)).collect();
        Ok(Self {
            _folder: folder,
            top,
            project: Project { root, config: project.config.clone() },
            taken_along,
        })
    }

    /// Where the clone has `path` of the user's `project`.
    pub fn place_of(&self, project: &Project, path: &Path) -> PathBuf {
        path.strip_prefix(&project.root).map_or(path.to_owned(), |below| self.project.root.join(below))
    }

    /// What git ignores stays, so that a build goes on from the last one.
    pub fn switch_to(&self, commit: &str) -> Result<()> {
        let checkout =
            ["-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--force", "--detach", commit];
        git_in(&self.top).args(checkout).run()?;
        git_in(&self.top).args(["clean", "--quiet", "--force", "-d"]).run()?;
        self.taken_along
            .iter()
            .try_for_each(|(from, to)| replace_with_copy(from, to, &self.top).cannot_on("copy", from))
    }
}

/// Unlike a fixture's copy for a run, it keeps each link as it is. `top` is the real path of the clone.
fn replace_with_copy(from: &Path, to: &Path, top: &Path) -> io::Result<()> {
    // Below a committed link that leads out of the clone, `to` is one of the user's own files.
    let folder = to.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    if !folder.is_some_and(|folder| folder.starts_with(top)) {
        return match to.canonicalize() {
            Ok(real) if real == from.canonicalize()? => Ok(()),
            _ => Err(io::Error::other("in this commit, its folder is a link that leads out of the clone")),
        };
    }
    match to.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(to)?,
        Ok(_) => fs::remove_file(to)?,
        Err(_) => fs::create_dir_all(to.parent().unwrap_or(to))?,
    }
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let place: PathBuf =
            to.join(entry.path().strip_prefix(from).unwrap_or(entry.path())).components().collect();
        match entry.file_type() {
            _ if entry.depth() == 0 && from.is_file() => drop(fs::copy(from, place)?),
            kind if kind.is_dir() || entry.depth() == 0 => fs::create_dir(place)?,
            kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(entry.path())?, place)?,
            kind if kind.is_file() => drop(fs::copy(entry.path(), place)?),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_replaced_through_a_link_that_leads_out_of_the_clone() {
        let scratch = tempfile::tempdir().unwrap();
        let [top, own, other] =
            ["clone", "own", "other"].map(|name| scratch.path().canonicalize().unwrap().join(name));
        for folder in [&top, &own, &other] {
            fs::create_dir(folder).unwrap();
        }
        fs::write(own.join("a.cast"), "own").unwrap();
        fs::write(other.join("a.cast"), "other").unwrap();
        std::os::unix::fs::symlink(&own, top.join("recordings")).unwrap();

        let linked = top.join("recordings/a.cast");
        replace_with_copy(&own.join("a.cast"), &linked, &top).unwrap();
        assert!(replace_with_copy(&other.join("a.cast"), &linked, &top).is_err());
        assert_eq!(fs::read_to_string(own.join("a.cast")).unwrap(), "own");

        replace_with_copy(&other, &top.join("new/folder"), &top).unwrap();
        assert_eq!(fs::read_to_string(top.join("new/folder/a.cast")).unwrap(), "other");
    }
}
