//! The bare repository that holds the log of a project that has no usable repository of its own.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use git2::{Repository, RepositoryInitOptions};

use super::git::{GitResult, Repo, RunGit, WriteLock, sync_all};
use super::settings::DEFAULT_BRANCH;
use crate::base::error::{Context, Result};
use crate::project::Project;

/// From the project's root.
pub const NAME: &str = ".tuirec/audit.git";

pub fn open(project: &Project) -> Result<Option<Repo>> {
    let path = project.root.join(NAME);
    path.exists().then(|| Repo::at(&path).cannot_on("open", &path)).transpose()
}

pub fn open_or_create(project: &Project) -> Result<Repo> {
    let path = project.root.join(NAME);
    if !path.exists() {
        create_bare(&project.create_local_folder()?, &path)?;
    }
    Repo::at(&path).cannot_on("open", &path)
}

/// The fallback, if it has a log from before the project's repository `own` could be used.
pub fn open_if_it_alone_has(project: &Project, own: &Repo, branch: &str) -> Result<Option<Repo>> {
    let Ok(Some(fallback)) = open(project) else { return Ok(None) };
    let reference = format!("refs/heads/{branch}");
    let alone = own.refs.resolve(&reference)?.is_none() && fallback.refs.resolve(&reference)?.is_some();
    Ok(alone.then_some(fallback))
}

/// Copies such a log into `own`, and gives the notice that says so.
pub fn copy_log(project: &Project, own: &Repo, branch: &str) -> Result<Option<String>> {
    let Some(fallback) = open_if_it_alone_has(project, own, branch)? else { return Ok(None) };
    let reference = format!("refs/heads/{branch}");
    let _write_lock = WriteLock::take(own)?;
    if own.refs.resolve(&reference)?.is_some() {
        return Ok(None);
    }
    if fallback.objects.object_format() == own.objects.object_format() {
        let mut fetch = own.git();
        fetch.args(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]);
        fetch.arg(&fallback.place.git_folder).arg(format!("{reference}:{reference}")).run()?;
    } else {
        // The commits get new ids, and lose their signatures. The entries' own hashes stay.
        let stream = fallback.git().args(["fast-export", &reference]).run()?;
        own.git().args(["fast-import", "--quiet"]).run_with_input(&stream, Stdio::null())?;
    }
    Ok(Some(format!("Copied the audit log from {NAME} to the branch {branch} of this repository.")))
}

/// Built aside and renamed, so that racing and killed writers leave a whole repository or none.
fn create_bare(folder: &Path, path: &Path) -> Result<()> {
    let aside = tempfile::tempdir_in(folder).cannot_on("create", path)?;
    let built = aside.path().join("audit.git");
    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false).initial_head(&format!("refs/heads/{DEFAULT_BRANCH}"));
    Repository::init_opts(&built, &options).git().cannot_on("create", path)?;
    sync_all(&[built.join("HEAD"), built.join("config"), built.clone()])?;
    match fs::rename(&built, path) {
        Err(_) if path.exists() => Ok(()),
        renamed => renamed.cannot_on("create", path),
    }
}
