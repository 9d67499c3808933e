//! Replays a suite, and deals with what came of it: pending runs, updates and the audit entry.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::audit::{AuditSettings, Draft, WorkTree, last_logged_changes};
use crate::base::Verdict;
use crate::base::error::{Error, ErrorKind, Result};
use crate::judge::Consent;
use crate::project::Project;
use crate::workflows::accept::{Accepted, OtherCommand, Terms};
use crate::workflows::baseline::{Baseline, Replacements};
use crate::workflows::replay::{
    ClockKind, Findings, Options, Outcome, Pace, Pending, for_each_recording, overall_verdict, passed,
    replay, variant,
};
use crate::workflows::report::entry;
use crate::workflows::{Workspace, conflicts, text_form};

pub struct ReplayRequest {
    pub paths: Vec<PathBuf>,
    pub options: Options,
    pub jobs: Option<NonZeroUsize>,
    /// Accepts what differs, on these terms.
    pub update: Option<Terms>,
}

/// A suite that has run. Nothing is kept, logged or replaced yet.
#[must_use]
pub struct Ran {
    request: ReplayRequest,
    outcomes: Vec<Outcome>,
    /// What each outcome was compared with.
    baselines: Vec<Baseline>,
    work_tree: Option<WorkTree>,
}

pub struct Replayed {
    pub outcomes: Vec<Outcome>,
    /// What could not be kept, logged or written. The verdicts stand, and the command has failed.
    pub failures: Vec<Error>,
}

/// `on_done` gets each outcome as it comes.
pub fn run(
    workspace: &mut Workspace,
    mut request: ReplayRequest,
    on_done: impl FnMut(&Outcome),
) -> Result<Ran> {
    if request.update.is_some() {
        conflicts::resolve(workspace, &request.paths)?;
    }
    // A run that stops early would drop the later inputs from its recording.
    request.options.keep_going |= request.update.is_some_and(|terms| terms.consent == Consent::Force);
    workspace.clear_leftovers(&request.paths);
    let baselines: Vec<_> = request.paths.iter().map(|path| Baseline::as_it_is(path)).collect();
    let (outcomes, work_tree) = workspace.around_runs(|project, may_start| {
        request.options.may_start = Some(may_start);
        replay_all(project, &request, on_done)
    })?;
    Ok(Ran { request, outcomes, baselines, work_tree })
}

fn replay_all(project: &Project, request: &ReplayRequest, mut on_done: impl FnMut(&Outcome)) -> Vec<Outcome> {
    let ReplayRequest { paths, options, jobs, update } = request;
    // A variant whose seed cannot be made meets the same error in its replay.
    let seeds: Vec<_> =
        paths.iter().map(|path| update.and_then(|_| variant::seed(project, path).ok()?)).collect();
    let unseeded = paths.iter().zip(&seeds).filter(|(_, seed)| seed.is_none()).map(|(path, _)| path.clone());
    let work = |path: &Path, options: &Options| replay(project, path, options);
    let mut replays =
        for_each_recording(project, &Vec::from_iter(unseeded), options, *jobs, work, &mut on_done)
            .into_iter();
    let seed_paths: Vec<_> = seeds.iter().flatten().map(|seed| seed.to_path_buf()).collect();
    let seed_options = variant::options_for_seeds(options);
    let mut first_runs =
        for_each_recording(project, &seed_paths, &seed_options, *jobs, work, on_done).into_iter();

    let outcomes = paths.iter().zip(&seeds).filter_map(|(path, seed)| match seed {
        Some(_) => first_runs.next().map(|mut outcome| {
            outcome.amend(|raw| variant::as_first_run(project, path, raw));
            outcome
        }),
        None => replays.next(),
    });
    outcomes.collect()
}

impl Ran {
    /// Each part is tried, whatever became of the others. `report` is called while the old recordings are
    /// still in their places.
    pub fn conclude(
        self,
        workspace: &mut Workspace,
        report: impl FnOnce(&[Outcome]) -> Result<()>,
    ) -> Replayed {
        let Self { request, mut outcomes, baselines, work_tree } = self;
        let is_real = |outcome: &Outcome| outcome.course.timing.clock == Some(ClockKind::Real);
        if request.options.pace == Pace::Fast && outcomes.iter().any(is_real) {
            workspace.inform(
                "The program could not be traced, so time was real. That is slower: a pause is skipped only if nothing can happen in it.",
            );
        }
        if outcomes.iter().any(|outcome| outcome.course.timing.was_blind) {
            workspace.warn(
                "/proc does not tell what the program waits for, so a mismatch takes the whole time-out, and each pause its real time",
            );
        }
        let (mut replacements, mut results) = (Replacements::new(&workspace.project), Vec::new());
        let mut all_findings = HashMap::new();
        let differing = outcomes.iter().filter(|outcome| outcome.verdict() == Verdict::Differs);
        let differing = Vec::from_iter(differing.map(|outcome| outcome.name.as_str()));
        let mut known = last_logged_changes(&workspace.project, workspace.audit.as_ref(), &differing);
        let labels = workspace.audit.as_ref().map(AuditSettings::label_texts).unwrap_or_default();
        for (outcome, baseline) in outcomes.iter_mut().zip(baselines) {
            outcome.amend(|raw| raw.known_changes = known.remove(&raw.name).unwrap_or_default());
            check_files(&workspace.project, outcome, &baseline, request.update.is_some());
            passed::note(&workspace.project, outcome);
            let findings = Findings { labels: labels.clone(), ..Findings::of(outcome, &request.options) };
            results.push(match (outcome.verdict(), request.update) {
                (Verdict::Error, _) => Ok(()),
                (_, Some(terms)) => {
                    update(&workspace.project, &mut replacements, outcome, &baseline, &findings, terms)
                }
                (Verdict::Same, None) => Pending::discard(&workspace.project, &outcome.path),
                (Verdict::Differs, None) => {
                    keep_for_review(workspace, outcome, &baseline, &findings);
                    Ok(())
                }
            });
            if outcome.verdict() == Verdict::Differs {
                all_findings.insert(outcome.name.clone(), findings);
            }
        }
        let mut draft = Draft { work_tree, ..entry::replay_draft(&outcomes, &request.options) };
        if draft.recordings.is_empty() {
            return Replayed { failures: report(&outcomes).err().into_iter().collect(), outcomes };
        }
        for recording in &mut draft.recordings {
            recording.findings =
                all_findings.get(&recording.name).map(|findings| serde_json::json!(findings));
        }
        match replacements.log(workspace, draft) {
            Ok(logged) => {
                if let Some(id) = logged.entry_id().filter(|_| is_ci()) {
                    outcomes.iter_mut().for_each(|outcome| hint_at_entry(outcome, id));
                }
                results.push(report(&outcomes));
                let updated = outcomes.iter_mut().filter(|outcome| outcome.updated);
                for (outcome, published) in updated.zip(logged.publish(workspace)) {
                    outcome.amend(|raw| raw.updated = published.is_ok());
                    results.push(published);
                    if outcome.updated {
                        results.push(Pending::discard(&workspace.project, &outcome.path));
                    }
                }
            }
            Err(error) => {
                outcomes.iter_mut().for_each(|outcome| outcome.amend(|raw| raw.updated = false));
                results.extend([report(&outcomes), Err(error)]);
            }
        }
        Replayed { outcomes, failures: results.into_iter().filter_map(Result::err).collect() }
    }
}

impl Replayed {
    /// The worst verdict that still stands.
    pub fn verdict(&self) -> Verdict {
        let left = self.outcomes.iter().filter(|outcome| !outcome.updated);
        if self.failures.is_empty() { overall_verdict(left) } else { Verdict::Error }
    }
}

fn check_files(project: &Project, outcome: &mut Outcome, baseline: &Baseline, is_update: bool) {
    // A verdict on a file that is gone must not be logged as one on the file that is there now.
    if let Err(changed) = baseline.require_unchanged(project) {
        outcome.amend(|raw| raw.error = Some(changed));
    }
    if outcome.verdict() == Verdict::Same {
        let checked = match is_update {
            true => text_form::refresh(project, &outcome.path).map(|()| None),
            false => text_form::require_current(project, &outcome.path),
        };
        outcome.amend(|raw| raw.error = checked.map(|warning| raw.warnings.extend(warning)).err());
    }
}

fn update(
    project: &Project,
    replacements: &mut Replacements,
    outcome: &mut Outcome,
    baseline: &Baseline,
    findings: &Findings,
    terms: Terms,
) -> Result<()> {
    let has_new_command =
        terms.store_command && OtherCommand::of(project, &outcome.path, outcome.run_cast()?)?.is_some();
    if outcome.verdict() == Verdict::Same && !has_new_command {
        return Pending::discard(project, &outcome.path);
    }
    match Accepted::run(project, baseline, outcome, findings, terms) {
        Err(refusal) if refusal.kind() == ErrorKind::StepFailed => {
            outcome.hint(format!("not updated: {}", in_one_line(&refusal)));
        }
        accepted => {
            replacements.add(accepted?)?;
            outcome.amend(|raw| raw.updated = true);
        }
    }
    Ok(())
}

pub fn in_one_line(refusal: &Error) -> String {
    format!("{}; {}", refusal.message(), refusal.hint().unwrap_or_default())
}

fn is_ci() -> bool {
    std::env::var("CI").is_ok_and(|value| !matches!(&*value, "" | "0" | "false"))
}

fn keep_for_review(
    workspace: &mut Workspace,
    outcome: &mut Outcome,
    baseline: &Baseline,
    findings: &Findings,
) {
    let project = &workspace.project;
    if !is_ci()
        && let Some((cast, sha256)) = outcome.run_cast().ok().zip(baseline.sha256)
    {
        let (findings, leaks_secret) = (findings.clone(), outcome.secrecy.is_withheld);
        if let Err(error) = Pending::keep(project, (&outcome.path, sha256), cast, findings, leaks_secret) {
            // The verdict stands in a folder that cannot be written to.
            return workspace.warn(format!("the run is not kept for review: {}", error.message()));
        }
    }
    outcome.hint(match Consent::Plain.covers(&findings.concerns) {
        Err(refusal) => in_one_line(&refusal),
        Ok(()) if is_ci() => "if this change is intended, run the same replay with --update".into(),
        Ok(()) => "if this change is intended, accept it with `tuirec review`".into(),
    });
}

/// The reader of a CI job has no pending run, but can get the entry.
fn hint_at_entry(outcome: &mut Outcome, id: &str) {
    if outcome.verdict() == Verdict::Differs && !outcome.updated && !outcome.secrecy.is_withheld {
        outcome.hint(format!("to review it in your clone: `tuirec audit sync && tuirec review --from {id}`"));
    }
}
