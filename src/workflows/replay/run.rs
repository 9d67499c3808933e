//! Replays one recording: runs it as often as the rule for reruns asks, and sums up.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::attempt::{Finished, RunPlan};
use super::causes::likely_causes;
use super::outcome::{AsRecorded, Run};
use super::plan::Plan;
use super::start::{Start, start_on_pty};
use super::{NewCast, Options, Outcome, Pace, RawOutcome};
use crate::base::Verdict;
use crate::base::error::Result;
use crate::base::text::count;
use crate::judge::reruns::{self, RerunDecision, Ruling, Trial};
use crate::judge::{DifferenceKind, cost_differences, is_worth_measuring, lowest_cost};
use crate::os::signals;
use crate::project::Project;
use crate::recording::cast::{Cost, Reader, StopReason};
use crate::recording::secrets::{Secrets, is_marked, seal};

/// Files named in one warning.
const MAX_NAMED: usize = 10;

pub fn replay(project: &Project, path: &Path, options: &Options) -> Outcome {
    let began = Instant::now();
    let mut outcome = match signals::check_stop().and_then(|()| Plan::new(project, path, options)) {
        Ok(plan) => plan.replay(&mut start_on_pty),
        Err(error) => {
            let raw = RawOutcome { error: Some(error), ..RawOutcome::about(project, path) };
            raw.publish(project, &Secrets::at_hand(&project.config.secrets))
        }
    };
    outcome.amend(|raw| raw.course.elapsed = began.elapsed());
    outcome
}

impl Plan<'_> {
    pub fn replay(&self, start: Start) -> Outcome {
        let mut outcome = RawOutcome {
            recorded: AsRecorded::of(&self.outline),
            run: Run { command: self.recipe.command(), ..Run::default() },
            masks: Arc::clone(&self.masks),
            warnings: self.warnings(),
            ..RawOutcome::about(self.project, &self.path)
        };
        let mut secrets = self.secrets.clone();
        outcome.error = self.run_until_sure(start, &mut outcome, &mut secrets).err();
        let mut outcome = outcome.publish(self.project, &secrets);
        outcome.amend(|raw| self.add_hints(raw));
        outcome
    }

    fn run_all(&self, start: Start) -> Result<(Vec<Finished>, Ruling)> {
        let (repeat, may_retry) = (self.options.repeat.map_or(1, usize::from), !self.options.no_retry);
        let (mut runs, mut run_plan) =
            (Vec::new(), RunPlan { may_skip_pauses: may_retry, ..RunPlan::default() });
        loop {
            let trial = |run| Trial {
                may_be_repeated: may_retry && Finished::trial(run).may_be_repeated,
                ..run.trial()
            };
            let trials: Vec<_> = runs.iter().map(trial).collect();
            let RerunDecision::Run { until } = reruns::next(&trials, repeat) else {
                let ruling = reruns::rule(&trials, repeat);
                return Ok((runs, ruling));
            };
            (run_plan.until, run_plan.earlier_runs) = (until, runs.len());
            let mut run = self.run_once(start, &run_plan)?;
            if runs.is_empty()
                && let Some(beside) = self.lower_cost_of_recorded_build(start, &run)
            {
                run_plan.cost_beside = Some(beside);
                run = self.run_once(start, &run_plan)?;
            }
            run_plan.may_skip_pauses &= !run.differs();
            run_plan.earlier.extend(run.mismatches.clone());
            runs.push(run);
        }
    }

    /// Where `run` is of another command or environment and has passed, the recorded one may be at hand too. Gives
    /// what that costs here, if it is so much less that the two are to be judged side by side.
    fn lower_cost_of_recorded_build(&self, start: Start, run: &Finished) -> Option<Cost> {
        let (recorded, cost) = (self.outline.header.own_recipe()?, run.cost.as_ref()?);
        let is_other = (&recorded.argv, &recorded.env) != (&self.recipe.argv, &self.recipe.env);
        let may_run_again = run.may_be_repeated && !self.options.no_retry && self.options.pace == Pace::Fast;
        let may_count = !run.differs() && run.comparison.decides_by(DifferenceKind::Cost);
        if !(is_other && may_run_again && may_count && is_worth_measuring(recorded.cost.as_ref(), cost)) {
            return None;
        }
        let options = Options { secrets: self.secrets.clone(), ..self.options.for_recorded_build() };
        let plan = Plan::new(self.project, &self.path, &options).ok()?;
        let measure = || {
            let old = plan.run_once(start, &RunPlan::default()).ok()?;
            let is_recorded_build = !old.differs() && old.program.sha256 == recorded.program_sha256;
            old.cost.filter(|_| is_recorded_build)
        };
        lowest_cost(cost, measure)
            .filter(|old| !cost_differences(None, Some(old), cost, &self.masks).is_empty())
    }

    /// `secrets` gains those that the runs learn.
    fn run_until_sure(&self, start: Start, outcome: &mut RawOutcome, secrets: &mut Secrets) -> Result<()> {
        let (mut runs, Ruling { run, comparison, excused, varies }) = self.run_all(start)?;
        outcome.course.runs = runs.len();
        let mut run = runs.swap_remove(run);
        seal(&run.cast, &mut run.secrets)?;
        *secrets = run.secrets;
        let is_like_recorded = run.program.sha256 == outcome.recorded.program;
        (outcome.course.retried, outcome.course.first_run) = (!excused.is_empty(), excused);
        (outcome.comparison, outcome.course.handled, outcome.course.timing) =
            (comparison, run.handled, run.timing);
        (outcome.run.program, outcome.run.probes) = (Some(run.program), run.probes);
        outcome.run.cast = Some(NewCast::Temporary(run.cast));
        outcome.hints.extend(run.timing.notices().chain(run.hints));
        outcome
            .warnings
            .extend(run.warning.into_iter().chain(uncompared(&outcome.comparison.uncompared_files)));
        // The result may quote these runs too.
        for other in runs.iter_mut().filter(|other| other.differs()) {
            seal(&other.cast, &mut other.secrets)?;
            secrets.add(&other.secrets);
            if is_marked(&Reader::open(&other.cast)?.header) {
                outcome.withhold();
            }
        }
        if varies || is_like_recorded && outcome.comparison.has(DifferenceKind::File) {
            outcome.hints.push(format!(
                "if this varied in the recorded build too, `tuirec stabilize {}` learns that from it",
                outcome.quoted_name()
            ));
        }
        outcome.comparison.require_proof(&self.outline, &outcome.name)
    }

    fn add_hints(&self, outcome: &mut RawOutcome) {
        let name = outcome.quoted_name();
        if self.outline.replies.refuses_cursor_style() {
            outcome
                .hints
                .push("the recording holds a terminal reply that vim runs as keys; record it again".into());
        }
        if outcome.course.retried {
            outcome.hints.push(format!(
                "that showed in one run of {}; `tuirec stabilize {name}` looks for what varies",
                outcome.course.runs
            ));
        }
        if outcome.verdict() != Verdict::Differs {
            return;
        }
        if let Some(run) =
            outcome.run.cast.as_ref().and_then(|cast| Reader::open(cast.path()).ok()?.header.recipe)
        {
            let causes = likely_causes(self.project, &self.outline, &run, &outcome.comparison.differences);
            outcome.hints.extend(causes);
        }
        outcome.hint_at_masks();
        outcome.hints.extend(self.request_hints(&outcome.comparison.differences));
        if self.changes_files() {
            outcome.hints.push(format!(
                "the recording changed files ({}), so this run did not start as it did; record it with --fixture DIR",
                self.outline.changed_files.join(", ")
            ));
        }
        if self.outline.inputs == 0 && self.outline.header.own_recipe().is_none() {
            outcome.hints.push("the recording has no input; asciinema stores it with --capture-input".into());
        }
        if outcome.comparison.stop_reason() == Some(StopReason::LostStep) {
            outcome.hints.push("--keep-going sends the rest of the input anyway".into());
        }
        outcome.hints.extend(self.hint_at_edit(outcome.comparison.stopped));
    }
}

fn uncompared(paths: &[String]) -> Option<String> {
    let named = match paths.split_at_checked(MAX_NAMED) {
        Some((named, more @ [_, ..])) => {
            format!("{} and {}", named.join(", "), count(more.len(), "more file"))
        }
        _ => paths.join(", "),
    };
    let warning = format!(
        "{named} could not start as in the recording, and went uncompared; record it with --fixture DIR"
    );
    (!paths.is_empty()).then_some(warning)
}
