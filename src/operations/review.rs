//! Accepts or rejects the runs that replays have left pending.

use std::path::PathBuf;

use super::Workspace;
use super::baseline::{self, Baseline};
use crate::audit::{Decision, Kind};
use crate::compare::Masks;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::replay::{Outcome, Pending};
use crate::report::entry;

/// The pending runs of the recordings at `wanted`, or of all if it is empty. Drops the runs whose
/// recording has changed since: accepting one would undo that change.
pub fn waiting(workspace: &mut Workspace, wanted: &[PathBuf]) -> Result<Vec<Pending>> {
    let mut current = Vec::new();
    workspace.clear_leftovers(wanted);
    for pending in Pending::all(&workspace.project) {
        let recording = pending.recording(&workspace.project);
        if !pending.is_current(&workspace.project) {
            let name = workspace.project.recording_name(&recording);
            workspace.inform(format!("{name} has changed since its replay, so that run is dropped."));
            Pending::discard(&workspace.project, &recording)?;
        } else if wanted.is_empty() || wanted.contains(&recording) {
            current.push(pending);
        }
    }
    Ok(current)
}

/// How a pending run differs from its recording.
pub fn compare(project: &Project, pending: &Pending) -> Result<Outcome> {
    let masks = Masks::of_project(project)?.with(pending.masks.clone())?.with_presets(&pending.presets)?;
    let mut outcome = Outcome::of_diff(project, &pending.recording(project), &pending.cast(project), masks);
    if pending.leaks_secret {
        outcome.withhold();
    }
    outcome.excuse_files(&pending.varying_files);
    outcome.error.take().map_or(Ok(outcome), Err)
}

pub fn decide(
    workspace: &mut Workspace,
    pending: &Pending,
    outcome: Outcome,
    decision: Decision,
) -> Result<()> {
    if !pending.is_current(&workspace.project) {
        return Err(Error::invalid("it has changed during the review")
            .at(&outcome.name)
            .with_hint("review it again"));
    }
    let word = if decision == Decision::Accepted { "accepted" } else { "rejected" };
    let mut draft = entry::audit_draft(Kind::Review, std::slice::from_ref(&outcome));
    draft.message = Some(word.to_owned());
    draft.recordings.iter_mut().for_each(|recording| recording.decision = Some(decision));
    if decision == Decision::Accepted {
        let baseline = Baseline { path: outcome.path.clone(), sha256: Some(pending.baseline) };
        baseline::replace(workspace, &baseline, &pending.cast(&workspace.project), draft)?;
    } else {
        workspace.log(draft)?;
    }
    Pending::discard(&workspace.project, &outcome.path)?;
    workspace.inform(format!("{}: {word}.", outcome.name));
    Ok(())
}
