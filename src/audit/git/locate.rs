//! Which repository a folder belongs to, and whether it may be used. git decides both.

use std::env;
use std::path::{Path, PathBuf};

use super::command::{RepoPaths, as_path, not_started, printed};
use super::libgit2;
use super::repo::Repo;
use crate::base::error::{Context, Result};
use crate::base::git::git_in;

/// git's words for a repository that it will not work in. Any other failure may pass, and is an error.
const REFUSALS: [&str; 5] = [
    "dubious ownership",
    "unsafe repository",
    "unknown repository extension",
    "Expected git repo version",
    "cannot use bare repository",
];

pub enum Located {
    Usable(Repo),
    Nothing,
    /// With the reason.
    Unusable(String),
}

/// A hook has the `GIT_DIR` of its own repository, also after it has changed to another folder. So that
/// variable counts only with a work tree that holds `folder`, or where `folder` has no repository.
pub fn locate(folder: &Path) -> Result<Located> {
    let named: Vec<(&str, PathBuf)> = ["GIT_DIR", "GIT_WORK_TREE"]
        .into_iter()
        .filter_map(|name| Some((name, Path::new(&env::var_os(name)?).canonicalize().ok()?)))
        .collect();
    let work_tree = named.iter().find(|(name, _)| *name == "GIT_WORK_TREE");
    match work_tree {
        Some((_, work_tree)) if folder.canonicalize().is_ok_and(|real| real.starts_with(work_tree)) => {
            ask(folder, &named)
        }
        Some(_) => ask(folder, &[]),
        None => match ask(folder, &[])? {
            Located::Nothing if !named.is_empty() => ask(folder, &named),
            answer => Ok(answer),
        },
    }
}

fn ask(folder: &Path, variables: &[(&str, PathBuf)]) -> Result<Located> {
    let mut git = git_in(folder);
    git.envs(variables.iter().cloned()).env("LC_ALL", "C");
    git.args(["rev-parse", "--is-inside-work-tree", "--git-dir", "--git-common-dir", "--show-cdup"]);
    let text = match printed(git.output().map_err(not_started)?) {
        Ok(text) => text,
        Err(error) if error.message().contains("not a git repository") => return Ok(Located::Nothing),
        Err(error) => {
            let mut lines = error.message().lines();
            return match lines.find(|line| REFUSALS.iter().any(|words| line.contains(words))) {
                Some(line) => Ok(Located::Unusable(line.trim_start_matches("fatal: ").to_owned())),
                None => Err(error),
            };
        }
    };
    let mut lines = text.split(|&byte| byte == b'\n');
    let has_work_tree = lines.next() == Some(b"true");
    let mut next_path = || {
        let path = folder.join(as_path(lines.next().unwrap_or_default()));
        path.canonicalize().cannot_on("find", &path)
    };
    let (git_folder, common) = (next_path()?, next_path()?);
    let place = RepoPaths { git_folder, common, work_tree: has_work_tree.then(next_path).transpose()? };
    libgit2::trust_git();
    Ok(Repo::open(place).map_or_else(|cause| Located::Unusable(cause.message().to_owned()), Located::Usable))
}
