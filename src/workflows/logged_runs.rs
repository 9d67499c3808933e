//! Makes the runs that an audit entry holds pending, so that what differed in CI can be reviewed in a clone.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::Workspace;
use super::baseline::Baseline;
use crate::audit::{EntryFilter, Kind, LogReader, LoggedEntry, Recording};
use crate::base::Verdict;
use crate::base::error::{Context, Error, Result};
use crate::base::git::{RunGit, git_in};
use crate::base::held_folder::HeldFolder;
use crate::base::scratch::ScratchPath;
use crate::base::text::one_line;
use crate::project::Project;
use crate::workflows::replay::{Findings, Pending};

/// For a change's id. Older entries are reached by their own ids.
const ENTRIES_SEARCHED: usize = 200;

/// Gives the paths of the recordings that now have a pending run from the entry `id`.
pub fn fetch_entry(workspace: &mut Workspace, log: &LogReader, id: &str) -> Result<Vec<PathBuf>> {
    let logged =
        log.find(id).map_err(|error| error.with_hint("`tuirec audit sync` fetches the entries of others"))?;
    if open_runs(&logged).next().is_none() {
        return Err(Error::invalid(format!(
            "entry {} has no replay that differs and is not accepted",
            logged.id
        ))
        .with_hint("`tuirec audit log --verdict differs` lists those that do"));
    }
    let mut fetched = Vec::new();
    for recording in open_runs(&logged) {
        match fetch(&workspace.project, log, recording) {
            Ok(path) => fetched.push(path),
            Err(error) => {
                workspace.warn(format!("{} is left out: {}", one_line(&recording.name), error.message()))
            }
        }
    }
    match fetched.is_empty() {
        true => Err(Error::invalid(format!("no run of entry {} can be reviewed here", logged.id))
            .with_hint("check out the commit that was replayed, or replay it here")),
        false => Ok(fetched),
    }
}

/// The same for the latest entry of the log in a git bundle. That log stays apart from the project's: a job for a pull
/// request from a fork runs a stranger's code, so its entries must not count for a release.
pub fn fetch_bundle(
    workspace: &mut Workspace,
    bundle: &Path,
    open: impl Fn(&Project) -> Result<LogReader>,
) -> Result<Vec<PathBuf>> {
    let folder = HeldFolder::temporary_in(&std::env::temp_dir()).cannot("make a temporary folder")?;
    let clone = Project { root: folder.path().join("log"), config: workspace.project.config.clone() };
    let source = bundle.canonicalize().cannot_on("read", bundle)?;
    let cloned = git_in(folder.path())
        .args(["clone", "--quiet", "--no-checkout", "--"])
        .arg(source)
        .arg(&clone.root)
        .run();
    cloned.map_err(|error| {
        error.at(bundle.display()).with_hint("`git bundle create FILE tuirec/audit` makes such a file")
    })?;
    fetch_entry(workspace, &open(&clone)?, "latest")
}

/// Fetches, for each recording, the latest logged run that has one of these changes and is a replay of the
/// file that is here now. Recordings in `except` are left alone.
pub fn fetch_changes(
    workspace: &mut Workspace,
    log: &LogReader,
    ids: &[&String],
    except: &[PathBuf],
) -> Result<()> {
    let filter = EntryFilter {
        verdict: Some(Verdict::Differs),
        kind: Some(Kind::Replay.name().to_owned()),
        limit: Some(ENTRIES_SEARCHED),
        ..EntryFilter::default()
    };
    let mut done: HashSet<_> = except.iter().map(|path| workspace.project.recording_name(path)).collect();
    for logged in log.list(&filter)?.items {
        let before = done.len();
        let mut changes = open_runs(&logged).flat_map(findings).flat_map(|findings| findings.changes);
        // All runs of that entry, since the next change to be accepted may be in the others.
        if !changes.any(|change| ids.contains(&&change.id)) {
            continue;
        }
        for recording in open_runs(&logged) {
            if !done.contains(&recording.name) && fetch(&workspace.project, log, recording).is_ok() {
                done.insert(recording.name.clone());
            }
        }
        if done.len() > before {
            workspace.inform(format!("Reviewing the runs of audit entry {}.", logged.id));
        }
    }
    Ok(())
}

fn open_runs(logged: &LoggedEntry) -> impl Iterator<Item = &Recording> {
    let is_open =
        |recording: &&Recording| recording.verdict == Some(Verdict::Differs) && recording.decision.is_none();
    logged.entry.recordings.iter().filter(is_open).filter(|_| logged.entry.kind == Kind::Replay.name())
}

fn findings(recording: &Recording) -> Result<Findings> {
    // The first release stored none.
    let Some(stored) = recording.findings.clone() else { return Ok(Findings::default()) };
    serde_json::from_value(stored).cannot("read what its replay found")
}

fn fetch(project: &Project, log: &LogReader, recording: &Recording) -> Result<PathBuf> {
    let path = project.recording_path_from(&project.root, recording.name.as_ref());
    if !path.starts_with(&project.root) || path.components().any(|part| part == Component::ParentDir) {
        return Err(Error::invalid("it is not in this project"));
    }
    let here = Baseline::as_it_is(&path).sha256;
    let Some(replayed) = recording.cast.map(|cast| cast.sha256).filter(|replayed| Some(*replayed) == here)
    else {
        return Err(Error::invalid("the recording here is not the one that was replayed"));
    };
    let bytes = recording.new_cast.map(|cast| log.cast(cast.sha256)).transpose()?.flatten();
    let bytes = bytes.ok_or_else(|| Error::invalid("the log has only the hash of its run"))?;
    let cast = ScratchPath::holding("cast", &bytes)?;
    Pending::keep(project, (&path, replayed), &cast, findings(recording)?, false)?;
    Ok(path)
}
