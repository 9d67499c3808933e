//! One run of the program against the recording.

mod doubt;
mod ending;
mod judging;

use std::sync::Arc;
use std::time::Duration;

use super::goals::{Situation, Tempo};
use super::holds::Holds;
use super::inputs::Inputs;
use super::observer::Observer;
use super::plan::Plan;
use super::pursuit::{Pursuer, Sightings};
use super::suspects::{Standing, Suspects};
use super::timing::{Timing, trace_line};
use super::trail::Skipped;
use super::{Pace, Stop, StopReason};
use crate::cast::{Reader, Unsettled};
use crate::compare::{Action, Comparison, Difference, ScrolledLines, Step, Timeline};
use crate::drive::durations::{PATIENCE, SETTLE};
use crate::drive::{self, Arrival, Goal, Miss, Reached, Sight, Why};
use crate::error::Result;
use crate::pty::Activity;
use crate::screen::Scrollback;
use crate::session::{Answers, Scrolled, Session};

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
        let found = self.judge(step, &arrival, &sightings, is_checked)?;
        let has_mismatched = !found.is_empty() || matches!(arrival.why, Why::Missed(_));
        self.comparison.add(found);
        let exit = self.exit_difference(step);
        let has_exited_early = exit.is_some();
        self.comparison.add(exit);
        if has_exited_early {
            self.note_difference();
        } else if has_mismatched && self.suspect(step, &arrival, &sightings) {
            return Ok(Next::Retry);
        } else if !has_mismatched && self.phase != Phase::Scouting {
            self.purpose.suspects.settle(step.number, Standing::Cleared);
        }
        if self.purpose.ends_after == Some(step.number) && !matches!(step.action, Action::Shell(_)) {
            return Ok(Next::Retry);
        }
        let next = self.what_follows(step, arrival.why, has_exited_early)?;
        // A secret's prompt may be missing at a step that is no checkpoint.
        if matches!(next, Next::Stop(_))
            && self.phase == Phase::Agreeing
            && self.suspect(step, &arrival, &sightings)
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
            if self.suspect(step, &arrival, &sightings) {
                return Ok(Next::Retry);
            }
        }
        Ok(next)
    }

    fn what_follows(&mut self, step: &Step, why: Why, has_exited_early: bool) -> Result<Next> {
        let has_hung = matches!(why, Why::Missed(Miss::Hung | Miss::Stuck));
        self.has_hung |= has_hung;
        Ok(match &step.action {
            _ if has_hung && !self.plan.options.keep_going => Next::Stop(StopReason::Hung),
            Action::End(_) => Next::End,
            _ if has_exited_early => Next::Stop(StopReason::Exited),
            _ if self.phase != Phase::Agreeing
                && self.session.must_stop_at_mismatch()
                && !self.plan.options.keep_going =>
            {
                Next::Stop(StopReason::Unguarded)
            }
            _ if self.observer.has_lost_way() => Next::Stop(StopReason::Assertion),
            _ => self.hold(step)?.map_or(Next::Step, Next::Stop),
        })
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
        suspects.timeouts += usize::from(arrival.has_timed_out());
        let has_outlasted = arrival.why == Why::Reached(Reached::Watched) && arrival.seen.activity.listens();
        let is_still_waiting = has_outlasted && matches!(arrival.seen.activity, Activity::Waiting(_));
        let was_in_vain = is_still_waiting || matches!(arrival.why, Why::Missed(_));
        if arrival.has_timed_out() || (step.awaited.is_none() && was_in_vain) {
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

    fn note_pause(&mut self, step: &Step, arrival: &Arrival) {
        let waited = self.session.now() - arrival.seen.matched_at.unwrap_or(self.since);
        if step.pause() > waited + SETTLE / 2 {
            let skipped =
                Skipped { step: step.number, pause: step.pause(), is_scripted: !step.wait.is_zero() };
            self.pursuer.trail.skipped.push(skipped);
        }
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
}
