//! Replays a suite, and deals with what came of it: pending runs, updates and the audit entry.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::baseline::{Baseline, Replacements};
use super::{Workspace, text_form};
use crate::audit::{Draft, WorkTree};
use crate::error::{Error, Result};
use crate::replay::{Options, Outcome, Pending, replay_suite};
use crate::report::entry;
use crate::values::Verdict;

/// A suite that has run. Nothing is kept, logged or replaced yet.
#[must_use]
pub struct Ran {
    options: Options,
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
    workspace: &Workspace,
    paths: &[PathBuf],
    options: Options,
    jobs: Option<NonZeroUsize>,
    on_done: impl FnMut(&Outcome),
) -> Result<Ran> {
    let work_tree = workspace.observe_work_tree();
    let _orphans = workspace.supervise()?;
    workspace.clear_leftovers(paths);
    let baselines = paths.iter().map(|path| Baseline::as_it_is(path)).collect();
    let outcomes = replay_suite(&workspace.project, paths, &options, jobs, on_done);
    Ok(Ran { options, outcomes, baselines, work_tree })
}

impl Ran {
    /// Each part is tried, whatever became of the others. `report` is called while the old recordings are
    /// still in their places.
    pub fn conclude(
        self,
        workspace: &mut Workspace,
        update: bool,
        report: impl FnOnce(&[Outcome]) -> Result<()>,
    ) -> Replayed {
        let Self { options, mut outcomes, baselines, work_tree } = self;
        if outcomes.iter().any(|outcome| outcome.timing.was_blind) {
            workspace.warn(
                "/proc does not tell what the program waits for, so a mismatch takes the whole time-out, and pauses are skipped without proof",
            );
        }
        let (mut replacements, mut results) = (Replacements::new(&workspace.project), Vec::new());
        for (outcome, baseline) in outcomes.iter_mut().zip(&baselines) {
            // A verdict on a file that is gone must not be logged as one on the file that is there now.
            if let Err(changed) = baseline.require_unchanged(&workspace.project) {
                outcome.error = Some(changed);
            }
            if outcome.verdict() == Verdict::Same {
                let check = if update { text_form::refresh } else { text_form::require_current };
                outcome.error = check(&workspace.project, &outcome.path).err();
            }
            results.push(match outcome.verdict() {
                Verdict::Differs if update => plan_update(&mut replacements, outcome, baseline, &options),
                Verdict::Differs => keep_for_review(workspace, outcome, baseline, &options),
                Verdict::Same => Pending::discard(&workspace.project, &outcome.path),
                Verdict::Error => Ok(()),
            });
        }
        let draft = Draft { work_tree, ..entry::replay_draft(&outcomes, &options) };
        if draft.recordings.is_empty() {
            return Replayed { failures: report(&outcomes).err().into_iter().collect(), outcomes };
        }
        match replacements.log(workspace, draft) {
            Ok(logged) => {
                results.push(report(&outcomes));
                let updated = outcomes.iter_mut().filter(|outcome| outcome.updated);
                for (outcome, published) in updated.zip(logged.publish()) {
                    outcome.updated = published.is_ok();
                    results
                        .push(published.and_then(|()| Pending::discard(&workspace.project, &outcome.path)));
                }
            }
            Err(error) => {
                outcomes.iter_mut().for_each(|outcome| outcome.updated = false);
                results.extend([report(&outcomes), Err(error)]);
            }
        }
        Replayed { outcomes, failures: results.into_iter().filter_map(Result::err).collect() }
    }
}

impl Replayed {
    /// The worst verdict that still stands.
    pub fn verdict(&self) -> Verdict {
        let left = self.outcomes.iter().filter(|outcome| !outcome.updated).map(Outcome::verdict);
        if self.failures.is_empty() { left.max().unwrap_or(Verdict::Same) } else { Verdict::Error }
    }
}

fn plan_update(
    replacements: &mut Replacements,
    outcome: &mut Outcome,
    baseline: &Baseline,
    options: &Options,
) -> Result<()> {
    match outcome.acceptable_cast(options.keep_going) {
        Ok(cast) => {
            replacements.add(baseline, cast)?;
            outcome.updated = true;
        }
        Err(refusal) => {
            outcome.hints.push(format!("not updated; {}", refusal.hint().unwrap_or(refusal.message())));
        }
    }
    Ok(())
}

fn keep_for_review(
    workspace: &mut Workspace,
    outcome: &mut Outcome,
    baseline: &Baseline,
    options: &Options,
) -> Result<()> {
    let is_ci = std::env::var("CI").is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
    let (Ok(cast), Some(baseline)) = (outcome.acceptable_cast(options.keep_going), baseline.sha256) else {
        return Pending::discard(&workspace.project, &outcome.path);
    };
    if is_ci {
        outcome.hints.push("if this change is intended, run the same replay with --update".into());
        return Ok(());
    }
    match Pending::keep(&workspace.project, outcome, baseline, cast, options) {
        Ok(()) => outcome.hints.push("if this change is intended, accept it with `tuirec review`".into()),
        // The verdict stands in a folder that cannot be written to.
        Err(error) => workspace.warn(format!("the run is not kept for review: {}", error.message())),
    }
    Ok(())
}
