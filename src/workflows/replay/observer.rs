//! What a replay awaits and judges at each step besides the screen: assertions, the state and files.

use std::sync::Arc;
use std::time::Duration;

use super::goals::answer_due;
use super::plan::Plan;
use crate::base::Subject;
use crate::base::error::Result;
use crate::judge::{Condition, DifferenceKind, Evidence, Judge, Step, evidence, same_file};
use crate::recording::cast::{Asserted, Assertion, Observed, Template};
use crate::run::drive::{self, Goal};
use crate::run::session::{Session, SideStep};

/// Beyond the recorded wait, for what is not likely to come after a failure.
const SHORT_WAIT: Duration = Duration::from_millis(250);

/// A file is written a moment after the screen says so.
const FILE_LAG: Duration = Duration::from_millis(100);

pub struct StepObserver<'a> {
    plan: &'a Plan<'a>,
    recorded: &'a Observed,
    /// The coming step's assertions, each with the condition that is left to judge at the step itself.
    pending: Vec<(Asserted, Option<Condition>)>,
    /// When the step before was taken.
    since: Duration,
    /// Once an assertion has failed, later waits for one are short.
    has_failed: bool,
}

impl<'a> StepObserver<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self {
            plan,
            recorded: &plan.outline.observed,
            pending: Vec::new(),
            since: Duration::ZERO,
            has_failed: false,
        }
    }

    fn deadline(&self, step: &Step, is_short: bool) -> Duration {
        let patience = if is_short { SHORT_WAIT.min(self.plan.timeout) } else { self.plan.timeout };
        self.since + step.gap + patience
    }

    /// Under `--assert-only` no screen is compared, so only a failed assertion shows that input would go astray.
    pub fn has_lost_way(&self) -> bool {
        self.has_failed && self.plan.recipe.assert_only && !self.plan.options.keep_going
    }

    /// Call it right after the step before, which was taken at `since`: what is awaited may show only for a while.
    pub fn await_assertions(&mut self, session: &mut Session, step: &Step, since: Duration) -> Result<()> {
        self.since = since;
        for Asserted { assertion, .. } in self.recorded.assertions_before(step.number) {
            let Some(condition) = condition_of(assertion, session)? else { continue };
            let mut asserted = Asserted::from(assertion.clone());
            // An `expect` is judged at the step itself. Now it could pass on the screen from before the last input.
            if !assertion.is_wait() && condition.failure(evidence(step, self.recorded)).is_none() {
                self.pending.push((asserted, Some(condition)));
                continue;
            }
            if matches!(assertion, Assertion::WaitGone { .. }) {
                // The text may be about to appear.
                let needs_answer = step.reaction.is_some();
                drive::reach(session, &self.plan.masks, &Goal { needs_answer, ..Goal::default() })?;
            }
            let deadline = match assertion.timeout() {
                Some(timeout) if !self.has_failed => session.now() + timeout,
                _ => self.deadline(step, self.has_failed),
            };
            asserted.failure = self.await_condition(session, step, &condition, deadline)?;
            self.has_failed |= asserted.failure.is_some();
            self.pending.push((asserted, None));
        }
        Ok(())
    }

    /// Call it once the screen has been waited for. `is_checked` says that the screen was compared.
    pub fn judge(
        &mut self,
        session: &mut Session,
        judge: &mut Judge,
        step: &Step,
        is_checked: bool,
    ) -> Result<()> {
        self.await_files(session, step)?;
        if is_checked {
            self.judge_state(session, judge, step)?;
        }
        let mut results = Vec::new();
        for (mut asserted, condition) in std::mem::take(&mut self.pending) {
            if let Some(condition) = condition {
                let deadline = self.deadline(step, self.has_failed);
                asserted.failure = self.await_condition(session, step, &condition, deadline)?;
            }
            self.has_failed |= asserted.failure.is_some();
            session.store_assertion(asserted.clone());
            results.push(asserted);
        }
        judge.assertions(step, self.recorded, &results);
        Ok(())
    }

    fn judge_state(&mut self, session: &mut Session, judge: &mut Judge, step: &Step) -> Result<()> {
        let Some(recorded) = self.recorded.state_at(step.number) else { return Ok(()) };
        let masks = self.plan.masks.at(step.number);
        let deadline = self.deadline(step, judge.comparison.has(DifferenceKind::State));
        // The screen is there, so the program has had the time that it needs for this step.
        let deadline = deadline.max(session.now() + SHORT_WAIT);
        self.await_until(session, deadline, answer_due(step, self.since), |session| {
            session
                .whole_state()
                .is_none_or(|state| judge.states.matches(recorded, state.as_ref().ok(), &masks))
        })?;
        if let Some(state) = session.whole_state() {
            judge.state(step, recorded, state.as_ref().ok());
        }
        Ok(())
    }

    /// From `answer_due` on, the wait ends as soon as the program is at rest.
    fn await_until(
        &self,
        session: &mut Session,
        deadline: Duration,
        answer_due: Duration,
        mut holds: impl FnMut(&mut Session) -> bool,
    ) -> Result<()> {
        let sight = drive::Sight::Asserted { deadline, answer_due };
        let goal = Goal { sight, skips_readiness: true, ..Goal::default() };
        drive::reach_watched(session, &self.plan.masks, &goal, &mut holds).map(drop)
    }

    /// Gives what is there instead, if the condition has not come to hold by the deadline.
    fn await_condition(
        &self,
        session: &mut Session,
        step: &Step,
        condition: &Condition,
        deadline: Duration,
    ) -> Result<Option<String>> {
        let (mut has_held, mut seen) = (false, None);
        self.await_until(session, deadline, answer_due(step, self.since), |session| {
            let screen = session.screen();
            let was_judged =
                seen.replace(Arc::clone(&screen)).is_some_and(|seen| Arc::ptr_eq(&seen, &screen));
            if !(screen.modes.synchronized_update || was_judged && condition.is_about_screen()) {
                has_held |= failure_of(condition, session).is_none();
            }
            has_held
        })?;
        Ok(if has_held { None } else { failure_of(condition, session) })
    }

    /// Gives a program that saves on a timer the time that it had in the recording.
    fn await_files(&self, session: &mut Session, step: &Step) -> Result<()> {
        let (files, masks) =
            (self.recorded.files.iter().flatten(), self.plan.masks.at(self.plan.outline.steps));
        // The timer may have started some steps ago, and may be slower now.
        let latest = self.since + step.time.min(step.gap + self.plan.timeout) + FILE_LAG;
        // One that is written, and wrong, may be half written. It gets only a moment.
        let written_by = self.since + step.gap.min(SHORT_WAIT);
        let mut awaited: Vec<_> = files.filter(|(_, change)| change.step == Some(step.number)).collect();
        let mut are_there = |session: &mut Session| {
            awaited.retain(|(path, change)| {
                let Some((file, is_written)) = session.file(path) else { return true };
                let masks = masks.about(Subject::File((*path).clone()));
                !same_file(change.after.as_ref(), Some(&file), &masks)
                    && (!is_written || session.now() < written_by)
            });
            awaited.is_empty()
        };
        if are_there(session) {
            return Ok(());
        }
        self.await_until(session, latest, latest, are_there)
    }

    /// Takes a `shell` or a `check` step.
    pub fn run_side_command(
        &mut self,
        session: &mut Session,
        judge: &mut Judge,
        step: &Step,
        command: &Template,
    ) -> Result<()> {
        let recorded = self.recorded.result_of(step.number);
        let kind =
            if matches!(recorded, Some(Assertion::Check { .. })) { SideStep::Check } else { SideStep::Shell };
        let timeout =
            self.plan.outline.shell_times.get(&step.number).copied().unwrap_or_default() + self.plan.timeout;
        let now = session.run_side_command(kind, command, timeout)?;
        judge.side_command(step, recorded, now.as_ref());
        // A command that failed in the recording asserts nothing, and stays so if this run is accepted.
        let kept = recorded.filter(|result| matches!(result, Assertion::ShellFailed { .. })).cloned().or(now);
        if let Some(result) = kept {
            session.store_assertion(result.into());
        }
        Ok(())
    }
}

fn condition_of(assertion: &Assertion, session: &Session) -> Result<Option<Condition>> {
    Ok(match Condition::of(assertion, |template| session.filled(template))? {
        Some(Condition::State { pointer, value }) => {
            Some(Condition::State { pointer, value: session.storable_json(&value) })
        }
        other => other,
    })
}

fn failure_of(condition: &Condition, session: &mut Session) -> Option<String> {
    let is_of_state = matches!(condition, Condition::State { .. });
    let state = if is_of_state { session.whole_state().and_then(|state| state.ok()) } else { None };
    let drawn = matches!(condition, Condition::Draws(_)).then(|| session.drawn_since_input());
    let (exit, screen) = (session.exit_status(), session.screen());
    condition.failure(Evidence {
        screen: &screen,
        drawn: drawn.as_deref(),
        requests: Some(session.requests_since_input()),
        exit: exit.as_ref(),
        state: state.as_ref(),
    })
}
