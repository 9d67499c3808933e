//! One run of the program against the recording.

use std::sync::Arc;
use std::time::Duration;

use super::goals::{Situation, Tempo};
use super::holds::Holds;
use super::inputs::Inputs;
use super::observer::Observer;
use super::plan::Plan;
use super::pursuit::{Pursuer, Sightings, live_view};
use super::suspects::{Closest, Standing, Suspect, Suspects};
use super::timing::{Timing, trace_line};
use super::trail::Skipped;
use super::{Pace, Stop, StopReason};
use crate::cast::{EndReason, Ending, Found, Reader, Unsettled};
use crate::compare::{
    Action, Comparer, Comparison, Difference, DifferenceKind, ScrolledLines, Step, Timeline,
    leftover_differences, probe_difference,
};
use crate::drive::durations::{PATIENCE, SETTLE};
use crate::drive::{self, Arrival, Goal, Miss, Reached, Sight, Why};
use crate::error::Result;
use crate::pty::Activity;
use crate::screen::Scrollback;
use crate::session::{Answers, Scrolled, Session};
use crate::values::duration::brief;

/// What a run is for.
#[derive(Clone, Debug, Default)]
pub struct Purpose {
    /// What earlier runs saw, and this one is to confirm or clear.
    pub suspects: Suspects,
    /// How many they were.
    pub earlier_runs: usize,
    /// No run follows this one.
    pub is_last: bool,
    /// It keeps every recorded pause.
    pub is_slow: bool,
    /// It is only to tell how this step goes, and is given up there.
    pub ends_after: Option<usize>,
}

pub enum Attempted {
    /// The run had a new mismatch, and these differences. Another has to follow.
    Suspected(Suspects, Vec<Difference>),
    Finished(Box<Finished>),
}

pub struct Finished {
    pub comparison: Comparison,
    pub stopped: Option<Stop>,
    pub typed_blind: bool,
    pub timing: Timing,
    pub suspects: Suspects,
    /// Its program has ended, and its cast is whole.
    pub session: Session,
    /// The step that it ended at.
    pub last: Step,
}

/// How far a run's differences can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// There is none so far.
    Agreeing,
    /// All are confirmed.
    Differing,
    /// One is not. The run goes on only to find the rest, so that one more can confirm them all.
    Scouting,
}

struct Attempt<'a> {
    plan: &'a Plan<'a>,
    purpose: Purpose,
    phase: Phase,
    session: Session,
    timeline: Timeline,
    pursuer: Pursuer<'a>,
    holds: Holds<'a>,
    inputs: Inputs,
    observer: Observer<'a>,
    /// When the step before was taken.
    since: Duration,
    comparison: Comparison,
    timing: Timing,
    has_hung: bool,
    has_missed_unchecked: bool,
    typed_blind: bool,
}

enum Next {
    Step,
    End,
    Stop(StopReason),
    Retry,
}

pub fn attempt(plan: &Plan, mut session: Session, purpose: Purpose) -> Result<Attempted> {
    session.terminal.answers = Some(Answers::as_recorded(&plan.outline));
    let mut scrolled = ScrolledLines::new(session.size(), Arc::clone(&plan.masks));
    scrolled.copy = plan.outline.observed.awaits_output().then(|| Scrollback::new(session.size()));
    session.terminal.scrolled = Scrolled::Compared(scrolled);
    session.handlers = plan.handlers.clone();
    session.pacing.on_waiting.clone_from(&plan.options.on_waiting);
    if let Some(viewer) = plan.options.viewer.clone() {
        session.watch(Some(Box::new(move |screen| viewer(screen))));
    }
    let attempt = Attempt {
        plan,
        purpose,
        phase: Phase::Agreeing,
        session,
        timeline: Timeline::new(Reader::open(&plan.path)?, Arc::clone(&plan.masks)),
        pursuer: Pursuer::new(plan),
        holds: Holds::new(&plan.recipe.holds, &plan.preset_holds),
        inputs: Inputs::default(),
        observer: Observer::new(plan),
        since: Duration::ZERO,
        comparison: Comparison::default(),
        timing: Timing::default(),
        has_hung: false,
        has_missed_unchecked: false,
        typed_blind: false,
    };
    attempt.run()
}

impl Attempt<'_> {
    fn run(mut self) -> Result<Attempted> {
        loop {
            let began = self.session.now();
            let step = self.timeline.next_step()?.expect("a timeline's last step is its end");
            self.session.reach_step(step.number);
            match self.step(&step, self.session.now() - began)? {
                Next::Step if self.purpose.ends_after == Some(step.number) => return Ok(self.give_up()),
                Next::Step => {}
                Next::End => return self.finish(&step, None),
                Next::Stop(reason) => return self.finish(&step, Some(Stop { step: step.number, reason })),
                Next::Retry => return Ok(self.give_up()),
            }
        }
    }

    fn give_up(self) -> Attempted {
        Attempted::Suspected(self.purpose.suspects, self.comparison.differences)
    }

    fn tempo(&self) -> Tempo {
        match (self.plan.options.pace, self.phase) {
            _ if self.purpose.is_slow => Tempo::Recorded,
            (Pace::Recorded, _) => Tempo::Recorded,
            (Pace::Fast, Phase::Scouting) => Tempo::Fast,
            (Pace::Fast, Phase::Agreeing) if self.purpose.suspects.is_empty() => Tempo::Fast,
            (Pace::Fast, _) => Tempo::Careful,
        }
    }

    fn step(&mut self, step: &Step, drawing: Duration) -> Result<Next> {
        self.pursuer.tell_handlers(step, &mut self.session)?;
        self.observer.await_assertions(&mut self.session, step, self.since)?;
        let (arrival, sightings) = self.await_step(step, drawing)?;
        let is_checked = step.is_checkpoint() && arrival.why != Why::Reached(Reached::MovedOn);
        let mut found = if is_checked { self.judge(step, &arrival, &sightings) } else { Vec::new() };
        // Before the modes: at the end, judging those stops the session, and it stores no more assertions.
        found.extend(self.observer.judge(&mut self.session, step, is_checked)?);
        found.extend(self.judge_modes(step)?);
        self.comparison.checked +=
            usize::from(self.plan.recipe.assert_only && self.plan.outline.observed.asserts_at(step.number));
        let has_mismatched = !found.is_empty() || matches!(arrival.why, Why::Missed(_));
        self.comparison.add(found);
        let exit = self.exit_difference(step);
        let has_exited_early = exit.is_some();
        self.comparison.add(exit);
        if has_exited_early {
            self.note_difference();
        } else if has_mismatched && self.suspect(step, arrival.why, &sightings) {
            return Ok(Next::Retry);
        } else if !has_mismatched && self.phase != Phase::Scouting {
            self.purpose.suspects.settle(step.number, Standing::Cleared);
        }
        if self.purpose.ends_after == Some(step.number) && !matches!(step.action, Action::Shell(_)) {
            return Ok(Next::Retry);
        }
        let has_hung = matches!(arrival.why, Why::Missed(Miss::Hung | Miss::Stuck));
        self.has_hung |= has_hung;
        let next = match &step.action {
            _ if has_hung && !self.plan.options.keep_going => Next::Stop(StopReason::Hung),
            Action::End(_) => Next::End,
            _ if has_exited_early => Next::Stop(StopReason::Exited),
            _ if self.observer.has_lost_way() => Next::Stop(StopReason::Assertion),
            _ => self.hold(step)?.map_or(Next::Step, Next::Stop),
        };
        // A secret's prompt may be missing at a step that is no checkpoint.
        if matches!(next, Next::Stop(_))
            && self.phase == Phase::Agreeing
            && self.suspect(step, arrival.why, &sightings)
        {
            return Ok(Next::Retry);
        }
        self.note_pause(step, &arrival);
        self.pursuer.trail.pass(step, self.session.screen(), self.session.now(), is_checked);
        self.session.note_wait(step.wait);
        self.session.retime(step.gap, step.unsettled.or((!is_checked).then_some(Unsettled::Changing)));
        if matches!(next, Next::Step)
            && let Some(failed) = self.take(step)?
        {
            self.comparison.add([failed]);
            if self.suspect(step, arrival.why, &sightings) {
                return Ok(Next::Retry);
            }
        }
        Ok(next)
    }

    /// Waits until the program has reached the step, or is known not to.
    fn await_step(&mut self, step: &Step, drawing: Duration) -> Result<(Arrival, Sightings)> {
        let situation = Situation {
            outline: &self.plan.outline,
            suspects: &self.purpose.suspects,
            tempo: self.tempo(),
            timeout: self.plan.timeout,
            since: self.since,
            drawing,
            differs: self.phase != Phase::Agreeing,
            has_hung: self.has_hung,
            has_missed_unchecked: self.has_missed_unchecked,
        };
        let (goal, masks) = (situation.goal(step), Arc::new(self.plan.masks.at(step.number)));
        let mut pursuit = self.pursuer.pursue(step, self.timeline.view(step), self.since);
        let arrival = drive::reach_watched(&mut self.session, &masks, &goal, &mut pursuit);
        let (sightings, arrival) = (pursuit.end(), arrival?);
        self.trace(step, &arrival);

        self.pursuer.missing_calls = step.probe_calls.saturating_sub(self.session.gathered.probes.len());
        if matches!(goal.sight, Sight::Preferred(usual, late) if late > usual) {
            self.has_missed_unchecked = arrival.seen.matched_at.is_none();
        }
        let due = self.since + step.recorded_wait() + sightings.lead + 4 * drawing;
        self.timing.note(
            &arrival,
            if step.is_checkpoint() { due } else { Duration::MAX },
            step.pause() >= SETTLE,
        );
        let suspects = &mut self.purpose.suspects;
        suspects.timeouts += usize::from(arrival.why == Why::Missed(Miss::TimedOut));
        let has_outlasted = arrival.why == Why::Reached(Reached::Watched) && arrival.seen.activity.listens();
        let is_still_waiting = has_outlasted && matches!(arrival.seen.activity, Activity::Waiting(_));
        if step.awaited.is_none() && (is_still_waiting || matches!(arrival.why, Why::Missed(_))) {
            suspects.harmless = suspects.harmless.with(self.session.awaited());
        }
        Ok((arrival, sightings))
    }

    fn trace(&self, step: &Step, arrival: &Arrival) {
        if let Some(trace) = &self.plan.options.trace {
            let (name, run) =
                (self.plan.project.recording_name(&self.plan.path), self.purpose.earlier_runs + 1);
            trace(&format!("{name}, run {run}, step {}: {}", step.number, trace_line(arrival)));
        }
    }

    /// The differences that are new at a checkpoint.
    fn judge(&mut self, step: &Step, arrival: &Arrival, sightings: &Sightings) -> Vec<Difference> {
        let mut found = Vec::new();
        if let (Why::Missed(miss @ (Miss::Hung | Miss::Stuck)), false) = (arrival.why, self.has_hung) {
            let what = if step.awaits_exit() { "exit" } else { "answer" };
            let how = match miss {
                Miss::Hung => format!(" within the time-out of {}", brief(self.plan.timeout)),
                _ => ", and nothing is under way that would make it".to_owned(),
            };
            found.push(Difference::new(
                DifferenceKind::Timeout,
                step,
                format!("the program did not {what}{how}"),
            ));
        }
        // Only where the recording is known to have stood still is a passing screen the program's doing.
        let stood_still_from = self.since + step.recorded_wait();
        let was_handled = self.session.handlers.ran.last().is_some_and(|(before, _)| *before == step.number);
        let interruption =
            sightings.interruption.as_ref().filter(|_| !was_handled).filter(|shown| match self.tempo() {
                Tempo::Recorded => shown.from >= stood_still_from + SETTLE,
                _ => {
                    step.found() == Some(Found::AtRest)
                        && step.recorded_wait() < SETTLE
                        && shown.from >= self.since + SETTLE
                }
            });
        let (comparer, screen) = (&mut self.pursuer.comparer, self.session.screen());
        if matches!(arrival.why, Why::Missed(_)) {
            found.extend(comparer.judge(step, self.timeline.view(step), live_view(&self.session, &screen)));
        } else if let Some(shown) = interruption {
            found.extend(comparer.judge(step, (&step.screen).into(), (&*shown.screen).into()));
        }
        self.comparison.count_compared(step, &self.plan.masks);
        self.timeline.pass_checkpoint();
        if let Scrolled::Compared(lines) = &mut self.session.terminal.scrolled {
            lines.clear();
        }
        found
    }

    /// A click that would not arrive, or what is left behind at an exit that is otherwise as recorded.
    fn judge_modes(&mut self, step: &Step) -> Result<Vec<Difference>> {
        if self.session.exit_status().is_none() {
            self.inputs.await_modes(step, &mut self.session, &self.plan.masks)?;
            let modes = self.inputs.modes_for(step, &self.session);
            return Ok(Vec::from_iter(self.pursuer.comparer.judge_click(step, modes)));
        }
        if !step.awaits_exit() || self.exit_difference(step).is_some() {
            return Ok(Vec::new());
        }
        self.session.stop(EndReason::Replay);
        Ok(leftover_differences(
            step,
            &self.timeline.left_behind(),
            &self.session.left_behind(),
            &self.plan.masks,
        ))
    }

    fn note_difference(&mut self) {
        if self.phase == Phase::Agreeing {
            self.phase = Phase::Differing;
        }
    }

    /// Deals with a mismatch at `step`. Gives whether to give up this run for another.
    fn suspect(&mut self, step: &Step, why: Why, sightings: &Sightings) -> bool {
        let suspects = &mut self.purpose.suspects;
        let is_sure =
            suspects.at(step.number).is_some() || suspects.is_slow_at(step.number) || self.purpose.is_last;
        let passed =
            sightings.passed(step).filter(|_| matches!(why, Why::Missed(Miss::TimedOut | Miss::Final)));
        let sighting = passed.or(sightings.current.as_ref());
        let run_up = suspects.run_up(&self.pursuer.trail.skipped, sighting.and_then(|shown| shown.stale));
        // With no pause left out and no time lost, another run would be this one again.
        let is_beyond_doubt = self.phase == Phase::Differing
            && run_up.is_empty()
            && passed.is_none()
            && why != Why::Missed(Miss::TimedOut);
        if is_sure || is_beyond_doubt {
            if self.phase != Phase::Scouting {
                suspects.settle(step.number, Standing::Confirmed);
            }
            self.note_difference();
            return false;
        }
        let closest = sighting.filter(|_| passed.is_some() || why == Why::Missed(Miss::TimedOut));
        let closest =
            closest.map(|shown| Closest { distance: shown.distance, after: shown.from - self.since });
        suspects.add(step.number, Suspect { standing: Standing::Open, run_up, closest });
        // After a first mismatch the keys may mean something else, and after a screen was passed, all is late.
        let must_retry = self.phase == Phase::Agreeing || passed.is_some();
        self.phase = Phase::Scouting;
        must_retry
    }

    fn note_pause(&mut self, step: &Step, arrival: &Arrival) {
        let waited = self.session.now() - arrival.seen.matched_at.unwrap_or(self.since);
        if step.pause() > waited + SETTLE / 2 {
            let skipped =
                Skipped { step: step.number, pause: step.pause(), is_scripted: !step.wait.is_zero() };
            self.pursuer.trail.skipped.push(skipped);
        }
    }

    /// An exit that the recording lacks. No second run forgives it.
    fn exit_difference(&self, step: &Step) -> Option<Difference> {
        let status = self.session.exit_status()?;
        let recorded = &self.plan.outline.ending;
        if step.is_checkpoint() && matches!(step.action, Action::Input(_) | Action::Resize(_)) {
            return Some(Difference::new(DifferenceKind::Exit, step, format!("still running -> {status}")));
        }
        // Keys typed ahead of the exit, and markers after it, find no program in the recording either.
        Comparer::judge_ending(step, recorded, &Ending::Exited(status))
    }

    /// Lets the holds pass. Gives the reason why the step cannot be taken then, if there is one.
    fn hold(&mut self, step: &Step) -> Result<Option<StopReason>> {
        let (session, masks, comparer) = (&mut self.session, &self.plan.masks, &self.pursuer.comparer);
        let ready = session.now();
        let not_before = self.holds.due(step, ready, session.pacing.took_input_at);
        if not_before > ready {
            let arrival = drive::reach(session, masks, &Goal { not_before, ..Goal::default() })?;
            self.trace(step, &arrival);
        }
        let Action::Input(input) = &step.action else { return Ok(None) };
        if input.secrets().next().is_some() {
            // An unchecked secret may come before its prompt, and echo may go off after the prompt shows.
            let sight = Sight::Awaited(self.since + step.gap + PATIENCE.min(self.plan.timeout));
            let mut is_at_prompt = |session: &mut Session| {
                step.tty.is_none_or(|recorded| recorded == session.tty_mode())
                    && comparer.same_prompt(&step.screen, &session.screen())
            };
            let goal = Goal { sight, ..Goal::default() };
            if let Why::Missed(_) =
                drive::reach_watched(&mut self.session, masks, &goal, &mut is_at_prompt)?.why
            {
                return Ok(Some(StopReason::WrongPrompt));
            }
        }
        let may_be_lost = self.phase != Phase::Agreeing && step.is_checkpoint();
        let is_lost = may_be_lost && comparer.has_lost_step(&step.screen, &self.session.screen());
        self.typed_blind |= is_lost && self.plan.options.keep_going;
        Ok((is_lost && !self.plan.options.keep_going).then_some(StopReason::LostStep))
    }

    /// Gives the difference, if the step is a side command that fails.
    fn take(&mut self, step: &Step) -> Result<Option<Difference>> {
        let session = &mut self.session;
        self.since = session.now();
        self.holds.note_sent(step);
        session.set_clock_at_next_step(step.clock);
        match &step.action {
            Action::Input(input) => self.inputs.send(step, input, session)?,
            Action::Resize(size) => session.resize(*size)?,
            Action::Marker(name) => session.mark(name),
            Action::Shell(command) => return self.observer.run_side_command(session, step, command),
            Action::End(_) => {}
        }
        Ok(None)
    }

    fn finish(mut self, last: &Step, stopped: Option<Stop>) -> Result<Attempted> {
        let mut probes = self.plan.request_differences(last, &self.session);
        probes.extend(probe_difference(
            last,
            &self.plan.outline.probes,
            &self.session.gathered.probes,
            &self.plan.masks,
        ));
        let is_first_run = self.purpose.suspects.is_empty() && !self.purpose.is_last;
        if let Some(step) = probes.iter().map(|difference| difference.step).min()
            && is_first_run
            && self.phase == Phase::Agreeing
        {
            let mut skipped = std::mem::take(&mut self.pursuer.trail.skipped);
            skipped.retain(|skip| skip.step < step);
            let run_up = self.purpose.suspects.run_up(&skipped, None);
            // No step has this number, so a matching screen does not clear it.
            self.purpose.suspects.add(last.number + 1, Suspect { run_up, ..Suspect::default() });
            self.phase = Phase::Scouting;
        }
        self.comparison.add(probes);
        if self.phase == Phase::Scouting {
            return Ok(self.give_up());
        }
        if stopped.is_some_and(|stop| stop.reason == StopReason::WrongPrompt)
            && self.comparison.differences.is_empty()
        {
            let live = self.session.tty_mode();
            let message = match last.tty.filter(|recorded| *recorded != live) {
                Some(recorded) => format!("the terminal's mode at a secret differs: {recorded} -> {live}"),
                None => "the prompt for a secret differs".to_owned(),
            };
            self.comparison.add([Difference::new(DifferenceKind::Text, last, message)]);
        }
        let reason = match &last.action {
            Action::End(Ending::Ended(reason)) => reason.clone(),
            _ => EndReason::Replay,
        };
        self.session.notes.files.clone_from(&self.plan.outline.observed.files);
        self.session.finish(reason, || self.plan.outline.changed_files.clone())?;
        let Self { comparison, typed_blind, timing, session, purpose: Purpose { suspects, .. }, .. } = self;
        Ok(Attempted::Finished(Box::new(Finished {
            comparison,
            stopped,
            typed_blind,
            timing,
            suspects,
            session,
            last: last.clone(),
        })))
    }
}
