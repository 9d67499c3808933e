//! One run of the program against the recording.

use std::sync::Arc;
use std::time::Duration;

use super::holds::Holds;
use super::limits::{Limits, Phase, Tempo};
use super::pacer::{Arrival, Pacer, live_view};
use super::plan::Plan;
use super::suspicion::{Progress, Suspicion};
use super::{Pace, Stop, StopReason};
use crate::cast::{EndReason, Ending, Reader, Unsettled};
use crate::compare::{
    Action, Comparer, Comparison, Difference, DifferenceKind, ScrolledLines, Step, Timeline, probe_difference,
};
use crate::error::Result;
use crate::session::{Answers, Pauses, Scrolled, Session};
use crate::values::duration::brief;

/// What a run is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Purpose {
    /// What an earlier run saw, and this one is to confirm or clear.
    pub suspicion: Option<Suspicion>,
    /// No run follows this one.
    pub is_last: bool,
    /// Keeps the recorded pace after a difference too, so that no later one comes from the pace.
    pub stays_slow: bool,
}

pub enum Attempted {
    /// The run was given up at a mismatch.
    Suspected(Suspicion),
    Finished(Box<Finished>),
}

pub struct Finished {
    pub comparison: Comparison,
    pub stopped: Option<Stop>,
    pub typed_blind: bool,
    /// Its program has ended, and its cast is whole.
    pub session: Session,
}

struct Attempt<'a> {
    plan: &'a Plan<'a>,
    purpose: Purpose,
    timeline: Timeline,
    pacer: Pacer<'a>,
    holds: Holds<'a>,
    progress: Progress,
    comparison: Comparison,
    /// A difference is confirmed.
    differs: bool,
    typed_blind: bool,
}

enum Next {
    Step,
    End,
    Stop(StopReason),
    Retry,
}

pub fn attempt(plan: &Plan, mut session: Session, purpose: Purpose) -> Result<Attempted> {
    session.answers = Some(Answers::as_recorded(&plan.outline));
    session.scrolled = Scrolled::Compared(ScrolledLines::new(session.size(), Arc::clone(&plan.masks)));
    if let Some(viewer) = plan.options.viewer.clone() {
        session.watch(Some(Box::new(move |screen| viewer(screen))));
    }
    let attempt = Attempt {
        plan,
        purpose,
        timeline: Timeline::new(Reader::open(&plan.path)?, Arc::clone(&plan.masks)),
        pacer: Pacer::new(plan, session),
        holds: Holds::new(&plan.recipe.holds, &plan.preset_holds),
        progress: Progress::default(),
        comparison: Comparison::default(),
        differs: false,
        typed_blind: false,
    };
    attempt.run()
}

impl Attempt<'_> {
    fn run(mut self) -> Result<Attempted> {
        loop {
            let began = self.pacer.session.now();
            let step = self.timeline.next_step()?.expect("a timeline's last step is its end");
            self.progress.reach(&step);
            match self.step(&step, self.pacer.session.now() - began)? {
                Next::Step => {}
                Next::End => return self.finish(&step, None),
                Next::Stop(reason) => return self.finish(&step, Some(Stop { step: step.number, reason })),
                Next::Retry => return Ok(Attempted::Suspected(self.progress.suspicion(step.number))),
            }
        }
    }

    fn phase(&self, step: usize) -> Phase {
        let is_slowed = |suspicion: Suspicion| step >= suspicion.step || step > suspicion.slow_from;
        match () {
            () if self.differs => Phase::Differing,
            () if self.purpose.is_last || self.purpose.suspicion.is_some_and(is_slowed) => Phase::Confirming,
            () => Phase::Trial,
        }
    }

    fn tempo(&self, step: usize) -> Tempo {
        let is_slowed = self.purpose.suspicion.is_some_and(|suspicion| step >= suspicion.slow_from);
        match self.plan.options.pace {
            Pace::Recorded => Tempo::Recorded,
            Pace::Fast if is_slowed && (self.purpose.stays_slow || !self.differs) => Tempo::Slowed,
            Pace::Fast => Tempo::Fast,
        }
    }

    fn step(&mut self, step: &Step, drawing: Duration) -> Result<Next> {
        let (phase, tempo) = (self.phase(step.number), self.tempo(step.number));
        let limits = Limits::of(step, phase, tempo, self.plan.timeout).allowing_for(drawing);
        let mut arrival = self.pacer.arrive(step, self.timeline.view(step), limits, tempo)?;
        if phase == Phase::Differing && arrival == Arrival::Mismatched && self.reason_to_stop(step).is_some()
        {
            arrival = self.pacer.arrive(step, self.timeline.view(step), limits.patient(), tempo)?;
        }
        let exit = self.exit_difference(step);
        if phase == Phase::Trial && exit.is_none() && matches!(arrival, Arrival::Mismatched | Arrival::Hung) {
            return Ok(Next::Retry);
        }
        self.judge(step, arrival);
        let has_exited_early = exit.is_some();
        self.differs |= has_exited_early;
        self.comparison.add(exit);
        let unsettled = step.unsettled.or((arrival == Arrival::Unchecked).then_some(Unsettled::Changing));
        let next = match &step.action {
            _ if arrival == Arrival::Hung && !self.plan.options.keep_going => Next::Stop(StopReason::Hung),
            Action::End(_) => Next::End,
            _ if has_exited_early => Next::Stop(StopReason::Exited),
            _ => self.hold(step, limits)?.map_or(Next::Step, Next::Stop),
        };
        if matches!(next, Next::Stop(_)) && phase == Phase::Trial && !self.differs {
            return Ok(Next::Retry);
        }
        self.pacer.session.retime(step.gap, unsettled);
        if matches!(next, Next::Step) {
            self.take(step)?;
        }
        Ok(next)
    }

    fn judge(&mut self, step: &Step, arrival: Arrival) {
        if arrival == Arrival::Unchecked {
            return;
        }
        if arrival == Arrival::Hung {
            let what = if step.awaits_exit() { "exit" } else { "answer" };
            let message =
                format!("the program did not {what} within the time-out of {}", brief(self.plan.timeout));
            self.comparison.add([Difference::new(DifferenceKind::Timeout, step, message)]);
        }
        let Pacer { session, comparer, .. } = &mut self.pacer;
        if arrival == Arrival::Matched {
            self.progress.confirm(step);
        } else {
            let screen = session.screen();
            self.comparison.add(comparer.judge(step, self.timeline.view(step), live_view(session, &screen)));
        }
        self.comparison.count_checked(step);
        self.timeline.pass_checkpoint();
        if let Scrolled::Compared(lines) = &mut session.scrolled {
            lines.clear();
        }
        // Probe calls are compared at the end, but the pace need not stay slow until then.
        let is_suspected = self.purpose.suspicion.is_some_and(|suspicion| suspicion.step == step.number);
        self.differs |= !self.comparison.differences.is_empty()
            || (is_suspected && self.probe_difference(step).is_some());
    }

    fn probe_difference(&self, last: &Step) -> Option<Difference> {
        probe_difference(last, &self.plan.outline.probes, &self.pacer.session.probes, &self.plan.masks)
    }

    /// An exit that the recording lacks. No second run forgives it.
    fn exit_difference(&self, step: &Step) -> Option<Difference> {
        let status = self.pacer.session.exit_status()?;
        let recorded = &self.plan.outline.ending;
        if step.is_checkpoint() && matches!(step.action, Action::Input(_) | Action::Resize(_)) {
            return Some(Difference::new(DifferenceKind::Exit, step, format!("still running -> {status}")));
        }
        // Keys typed ahead of the exit, and markers after it, find no program in the recording either.
        Comparer::judge_ending(step, recorded, &Ending::Exited(status))
    }

    /// Why the live screen must not get this step's input.
    fn reason_to_stop(&mut self, step: &Step) -> Option<StopReason> {
        let Action::Input(input) = &step.action else { return None };
        let Pacer { session, comparer, .. } = &mut self.pacer;
        let screen = session.screen();
        let is_same_tty = step.tty.is_none_or(|recorded| recorded == session.tty_mode());
        if input.secrets().next().is_some() && !(is_same_tty && comparer.same_prompt(&step.screen, &screen)) {
            return Some(StopReason::WrongPrompt);
        }
        let is_lost = self.differs && step.is_checkpoint() && comparer.has_lost_step(&step.screen, &screen);
        self.typed_blind |= is_lost && self.plan.options.keep_going;
        (is_lost && !self.plan.options.keep_going).then_some(StopReason::LostStep)
    }

    /// Lets the holds pass. Gives the reason why the step cannot be taken then, if there is one.
    fn hold(&mut self, step: &Step, limits: Limits) -> Result<Option<StopReason>> {
        let Pacer { session, since, unread_at, .. } = &mut self.pacer;
        let ready = session.now();
        let due = self.holds.due(step, ready, (*since).max(*unread_at));
        if due > ready {
            session.pass_time_until(due)?;
            session.wait_until_idle()?;
        }
        let (deadline, mut pauses) = (self.pacer.since + limits.soft_if_silent, Pauses::default());
        loop {
            match self.reason_to_stop(step) {
                // An unchecked secret may come before its prompt, and echo may go off after the prompt shows.
                Some(StopReason::WrongPrompt) if self.pacer.session.now() < deadline => {
                    pauses.pause(&mut self.pacer.session)?;
                }
                reason => return Ok(reason),
            }
        }
    }

    fn take(&mut self, step: &Step) -> Result<()> {
        let session = &mut self.pacer.session;
        self.pacer.since = session.now();
        self.holds.note_sent(step);
        match &step.action {
            Action::Input(input) => session.send(input)?,
            Action::Resize(size) => session.resize(*size)?,
            Action::Marker(name) => session.mark(name),
            Action::Shell(command) => {
                session.shell(command).map_err(|error| error.at(format_args!("step {}", step.number)))?;
            }
            Action::End(_) => {}
        }
        Ok(())
    }

    fn finish(mut self, last: &Step, stopped: Option<Stop>) -> Result<Attempted> {
        let probes = self.probe_difference(last);
        if let Some(step) = probes.as_ref().map(|difference| difference.step)
            && self.phase(step) == Phase::Trial
        {
            return Ok(Attempted::Suspected(self.progress.suspicion(step)));
        }
        self.comparison.add(probes);
        if stopped.is_some_and(|stop| stop.reason == StopReason::WrongPrompt)
            && self.comparison.differences.is_empty()
        {
            let live = self.pacer.session.tty_mode();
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
        let mut session = self.pacer.session;
        session.finish(reason, || self.plan.outline.changed_files.clone())?;
        Ok(Attempted::Finished(Box::new(Finished {
            comparison: self.comparison,
            stopped,
            typed_blind: self.typed_blind,
            session,
        })))
    }
}
