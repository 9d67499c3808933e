//! Accepts or rejects the runs that replays have left pending.

use std::collections::HashSet;
use std::path::PathBuf;

use super::accept::{Accepted, Terms};
use super::baseline::{Baseline, Replacements};
use super::{Workspace, logged_runs};
use crate::audit::{CastFile, Draft, Kind, LogReader, ReviewDecision};
use crate::base::Verdict;
use crate::base::error::{Error, ErrorKind, Result};
use crate::judge::{Change, Concern, Masks};
use crate::project::Project;
use crate::recording::secrets::Secrets;
use crate::workflows::replay::{Outcome, Pending, RawOutcome};
use crate::workflows::report::changes::{self, SharedChange};
use crate::workflows::report::entry;

/// A run that waits for a decision.
pub struct PendingRun {
    pub name: String,
    pub(super) path: PathBuf,
    pub(super) pending: Pending,
}

/// Which runs to review.
pub struct Selection<'a> {
    /// Empty for all.
    pub recordings: Vec<PathBuf>,
    /// Audit entries, or git bundles of a log, whose runs are reviewed, in place of those that are pending here.
    pub entries: &'a [String],
    /// Changes that must be among them. One that no pending run has is looked for in the log.
    pub changes: &'a [String],
}

/// `log` is opened only if it is needed.
pub fn waiting(
    workspace: &mut Workspace,
    selection: &Selection,
    log: impl Fn(&Project) -> Result<LogReader>,
) -> Result<Vec<PendingRun>> {
    workspace.clear_leftovers(&selection.recordings);
    let mut fetched = HashSet::new();
    for id in selection.entries {
        fetched.extend(match std::path::Path::new(id).is_file() {
            true => logged_runs::fetch_bundle(workspace, id.as_ref(), &log)?,
            false => logged_runs::fetch_entry(workspace, &log(&workspace.project)?, id)?,
        });
    }
    let is_wanted = |path: &PathBuf| {
        (selection.recordings.is_empty() || selection.recordings.contains(path))
            && (selection.entries.is_empty() || fetched.contains(path))
    };
    let unknown = |runs: &[PendingRun]| -> Vec<&String> {
        let known: HashSet<_> = runs.iter().flat_map(|run| run.changes()).map(|change| &change.id).collect();
        selection.changes.iter().filter(|id| !known.contains(id)).collect()
    };
    let mut runs = pending_runs(workspace, is_wanted)?;
    if selection.entries.is_empty() && !unknown(&runs).is_empty() {
        let (log, local) =
            (log(&workspace.project)?, runs.iter().map(|run| run.path.clone()).collect::<Vec<_>>());
        logged_runs::fetch_changes(workspace, &log, &unknown(&runs), &local)?;
        runs = pending_runs(workspace, is_wanted)?;
    }
    match unknown(&runs).first() {
        Some(id) => Err(Error::invalid(format!("no run that waits for a review has the change {id}"))
            .with_hint("`tuirec replay` prints the ids; for those of a CI run, `tuirec audit sync` first")),
        None => Ok(runs),
    }
}

/// Drops the runs whose recording has changed since: accepting one would undo that change.
fn pending_runs(workspace: &mut Workspace, is_wanted: impl Fn(&PathBuf) -> bool) -> Result<Vec<PendingRun>> {
    let mut runs = Vec::new();
    for pending in Pending::all(&workspace.project) {
        let path = pending.recording(&workspace.project);
        let name = workspace.project.recording_name(&path);
        if !pending.is_current(&workspace.project) {
            workspace.inform(format!("{name} has changed since its replay, so that run is dropped."));
            Pending::discard(&workspace.project, &path)?;
        } else if is_wanted(&path) {
            let mut run = PendingRun { name, path, pending };
            // The first release kept only the casts.
            if run.changes().is_empty() {
                let (outcome, findings) = (run.compare(&workspace.project)?, &mut run.pending.findings);
                (findings.changes, findings.concerns) = (outcome.changes(), outcome.concerns());
                if findings.changes.is_empty() {
                    findings.changes.push(Change::unseen_in(&run.name));
                }
            }
            runs.push(run);
        }
    }
    Ok(runs)
}

/// Takes the runs out whose changes are all accepted, now or by an earlier review. The others remember `ids`.
pub fn take_accepted(
    project: &Project,
    runs: &mut Vec<PendingRun>,
    ids: &HashSet<String>,
) -> Result<Vec<PendingRun>> {
    for run in runs.iter_mut().filter(|run| run.has_any(ids)) {
        let own = run.pending.findings.changes.iter().filter(|change| ids.contains(&change.id));
        run.pending.accepted.extend(own.map(|change| change.id.clone()));
    }
    let whole = runs.extract_if(.., |run| run.has_only(&run.pending.accepted)).collect();
    runs.iter().filter(|run| run.has_any(ids)).try_for_each(|run| run.pending.save(project)).map(|()| whole)
}

pub fn changes_of(runs: &[PendingRun]) -> Vec<SharedChange> {
    changes::group(runs.iter().map(|run| (run.name.as_str(), run.changes().to_vec())))
}

impl PendingRun {
    pub fn has_any(&self, ids: &HashSet<String>) -> bool {
        self.changes().iter().any(|change| ids.contains(&change.id))
    }

    pub fn has_only(&self, ids: &HashSet<String>) -> bool {
        self.changes().iter().all(|change| ids.contains(&change.id))
    }

    /// The recording as it was when the run was compared with it.
    pub(super) fn baseline(&self) -> Baseline {
        Baseline { path: self.path.clone(), sha256: Some(self.pending.baseline) }
    }

    /// Never empty.
    pub fn changes(&self) -> &[Change] {
        &self.pending.findings.changes
    }

    pub fn concerns(&self) -> &[Concern] {
        &self.pending.findings.concerns
    }

    /// How the run differs from its recording, with the screens.
    pub fn compare(&self, project: &Project) -> Result<Outcome> {
        let findings = &self.pending.findings;
        let masks = Masks::of_project(project)?
            .with(findings.masks.clone())?
            .with_presets(&findings.presets)?
            .with_only(&findings.only);
        let (cast, kept) = (self.pending.cast(project), findings.kept_steps.as_ref());
        let mut outcome = Outcome::of_casts(project, &self.path, &cast, masks, kept, &Secrets::default());
        if self.pending.leaks_secret {
            outcome.amend(RawOutcome::withhold);
        }
        outcome.into_result().map_err(|error| error.at(&self.name))
    }

    pub(super) fn compare_to_decide(&self, project: &Project) -> Result<Outcome> {
        if !self.pending.is_current(project) {
            return Err(Error::invalid("it has changed during the review")
                .at(&self.name)
                .with_hint("review it again"));
        }
        self.compare(project)
    }
}

/// Replaces the recordings under one entry. Gives the number of runs that are refused, which stay pending.
pub fn accept(
    workspace: &mut Workspace,
    runs: &[PendingRun],
    terms: Terms,
    reason: Option<&str>,
) -> Result<usize> {
    let project = workspace.project.clone();
    let (mut replacements, mut outcomes, mut accepted) =
        (Replacements::new(&project), Vec::new(), Vec::new());
    for run in runs {
        let mut outcome = run.compare_to_decide(&project)?;
        match Accepted::run(&project, &run.baseline(), &mut outcome, &run.pending.findings, terms) {
            Err(refusal) if refusal.kind() == ErrorKind::StepFailed => {
                workspace.warn(format!("{} is not accepted: {}", run.name, refusal.message()));
                workspace.hint(refusal.hint().unwrap_or_default());
            }
            result => {
                replacements.add(result?)?;
                accepted.push(run);
                outcomes.push(outcome);
            }
        }
    }
    let refused = runs.len() - accepted.len();
    if accepted.is_empty() {
        return Ok(refused);
    }
    let draft = draft(accepted.iter().copied(), &outcomes, ReviewDecision::Accepted, reason);
    let mut results = Vec::new();
    for (run, published) in accepted.iter().zip(replacements.log(workspace, draft)?.publish(workspace)) {
        if published.is_ok() {
            workspace.inform(format!("{}: accepted.", run.name));
        }
        results.push(published.and_then(|()| Pending::discard(&project, &run.path)));
    }
    results.into_iter().collect::<Result<()>>().map(|()| refused)
}

/// Drops the runs, under one entry.
pub fn reject(workspace: &mut Workspace, runs: &[PendingRun], reason: Option<&str>) -> Result<()> {
    let outcomes =
        runs.iter().map(|run| run.compare_to_decide(&workspace.project)).collect::<Result<Vec<_>>>()?;
    workspace.log(draft(runs.iter(), &outcomes, ReviewDecision::Rejected, reason))?;
    for run in runs {
        Pending::discard(&workspace.project, &run.path)?;
        workspace.inform(format!("{}: rejected.", run.name));
    }
    Ok(())
}

fn draft<'a>(
    runs: impl Iterator<Item = &'a PendingRun>,
    outcomes: &[Outcome],
    decision: ReviewDecision,
    reason: Option<&str>,
) -> Draft {
    let mut draft = entry::audit_draft(Kind::Review, outcomes);
    for ((recording, outcome), run) in draft.recordings.iter_mut().zip(outcomes).zip(runs) {
        // Its replay has seen it differ, perhaps in another run than this one.
        (recording.verdict, recording.decision) = (Some(Verdict::Differs), Some(decision));
        let casts = recording.cast.clone().zip(outcome.run_cast().ok());
        recording.new_cast = casts.map(|(old, new)| CastFile { path: new.to_owned(), ..old });
        draft.labels.extend_from_slice(&run.pending.findings.labels);
        recording.findings = Some(serde_json::json!(run.pending.findings));
    }
    let word = if decision == ReviewDecision::Accepted { "accepted" } else { "rejected" };
    let message = reason.map_or(word.to_owned(), |reason| format!("{word}: {reason}"));
    Draft { verdict: Some(Verdict::Differs), message: Some(message), ..draft }
}
