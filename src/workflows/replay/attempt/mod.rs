//! One run of the program against the recording.

mod ending;
mod judging;
mod survey;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::Pace;
use super::goals::Situation;
use super::inputs::Inputs;
use super::matcher::{Closest, ScreenMatcher, WrongScreens};
use super::observer::StepObserver;
use super::outcome::Handled;
use super::plan::Plan;
use super::start::Opened;
use super::timing::{Timing, trace_line};
use crate::base::error::Result;
use crate::base::scratch::ScratchPath;
use crate::judge::reruns::Trial;
use crate::judge::{Action, Comparison, DifferenceKind, Judge, ScrolledLines, Step, Timeline};
use crate::os::{Activity, Conflict};
use crate::recording::cast::{Cost, Found, Reader, Remark, StopReason, Unsettled};
use crate::recording::probe::Call;
use crate::recording::secrets::Secrets;
use crate::run::drive::durations::{NOTICEABLY_SLOWER, PATIENCE, SECOND_LOOK, SETTLE};
use crate::run::drive::{self, Arrival, Miss, Reached, Sight, Why};
use crate::run::session::{Answers, CostMeter, HashedProgram, Scrolled, Session};
use crate::terminal::screen::Scrollback;

/// After so many time-outs in vain, later screens get a shorter one.
const WHOLE_TIMEOUTS: usize = 3;

/// The steps at which something differed, each with the screen that came closest to the recorded one.
pub type Mismatches = BTreeMap<usize, Option<Closest>>;

/// What one run is to do otherwise than the others.
#[derive(Clone, Debug, Default)]
pub struct RunPlan {
    /// What earlier runs found. This one does not wait for those screens again.
    pub earlier: Mismatches,
    pub earlier_runs: usize,
    /// In real time. A program may tell a pause by the clock alone, so another run has to be able to follow.
    pub may_skip_pauses: bool,
    /// It ends at this step, if nothing has differed by then.
    pub until: Option<usize>,
    /// It waits for no recorded screen. Before these steps, it lets the program finish.
    pub survey: Option<BTreeSet<usize>>,
    /// The wall clock is this far ahead of the recording's, to show what varies with it.
    pub date_shift: Duration,
    /// What the recorded build has just cost on this machine.
    pub cost_beside: Option<Cost>,
}

/// A run whose program has ended.
pub struct Finished {
    pub comparison: Comparison,
    /// The step of [`RunPlan::until`], if it ended there.
    pub left_at: Option<usize>,
    pub mismatches: Mismatches,
    /// By step, how long the program slept before it had the recorded screen, up to the first mismatch.
    pub waits: BTreeMap<usize, Duration>,
    pub timing: Timing,
    pub cost: Option<Cost>,
    pub cast: ScratchPath,
    pub program: HashedProgram,
    pub probes: Vec<Call>,
    pub handled: Vec<Handled>,
    /// With those that the run has learnt.
    pub secrets: Secrets,
    pub may_be_repeated: bool,
    /// The servers that a sealed run has tried to reach.
    pub kept_from: Vec<String>,
    pub conflict: Option<Conflict>,
    pub warning: Option<String>,
    /// What may explain its differences.
    pub hints: Vec<String>,
}

impl Finished {
    pub fn differs(&self) -> bool {
        !self.comparison.differences.is_empty()
    }

    pub fn trial(&self) -> Trial<'_> {
        let Self { comparison, left_at, may_be_repeated, timing, .. } = self;
        Trial {
            comparison,
            left_at: *left_at,
            has_skipped: timing.has_skipped,
            may_be_repeated: *may_be_repeated,
        }
    }
}

struct Attempt<'a> {
    plan: &'a Plan<'a>,
    run_plan: &'a RunPlan,
    session: Session,
    cast: ScratchPath,
    program: HashedProgram,
    timeline: Timeline,
    matcher: ScreenMatcher<'a>,
    inputs: Inputs,
    observer: StepObserver<'a>,
    /// When the step before was taken.
    since: Duration,
    /// [`Session::time_of_the_machine`] then.
    machine_time_before: Duration,
    /// When that step ended, if it is a side command.
    command_ended: Option<Duration>,
    judge: Judge,
    mismatches: Mismatches,
    waits: BTreeMap<usize, Duration>,
    timing: Timing,
    meter: CostMeter,
    timeouts: usize,
    /// It has worked through a whole time-out, and has not been seen to stop since.
    is_overdue: bool,
    /// The last step whose screen was judged.
    last_checked: usize,
    /// It is read only once the run has shown some.
    recorded_passing_text: Option<HashSet<char>>,
    has_missed_unchecked: bool,
    /// The program has been seen to wait for a key, which one that only polls for keys never is.
    has_listened: bool,
}

#[derive(Clone, Copy)]
enum Next {
    Step,
    End,
    /// As [`RunPlan::until`] asks.
    Leave,
    Stop(StopReason),
}

pub fn attempt(
    plan: &Plan,
    Opened { mut session, cast, program }: Opened,
    run_plan: &RunPlan,
) -> Result<Finished> {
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
        run_plan,
        session,
        cast,
        program,
        timeline: Timeline::new(Reader::open(&plan.path)?, Arc::clone(&plan.masks)).with_arrivals(),
        matcher: ScreenMatcher::new(plan),
        inputs: Inputs::default(),
        observer: StepObserver::new(plan),
        since: Duration::ZERO,
        machine_time_before: Duration::ZERO,
        command_ended: None,
        judge: Judge::new(&plan.masks, &plan.recipe),
        mismatches: Mismatches::new(),
        waits: BTreeMap::new(),
        timing: Timing::default(),
        meter: CostMeter::default(),
        timeouts: 0,
        is_overdue: false,
        last_checked: 0,
        recorded_passing_text: None,
        has_missed_unchecked: false,
        has_listened: false,
    };
    attempt.run()
}

impl Attempt<'_> {
    fn run(mut self) -> Result<Finished> {
        loop {
            let began = self.session.now();
            let step = self.timeline.next_step()?.expect("a timeline's last step is its end");
            self.session.reach_timed_step(step.number, step.time - step.gap, self.since);
            match self.step(&step, self.session.now() - began)? {
                Next::Step => {}
                how => return self.finish(&step, how),
            }
        }
    }

    fn step(&mut self, step: &Step, drawing: Duration) -> Result<Next> {
        self.matcher.tell_handlers(step, &mut self.session)?;
        self.observer.await_assertions(&mut self.session, step, self.since)?;
        if let Some(unhurried) = self.run_plan.survey.as_ref().filter(|_| !step.awaits_exit()) {
            return self.survey_step(step, drawing, unhurried.contains(&step.number));
        }
        let (arrival, wrong) = self.await_step(step, drawing)?;
        let why = arrival.why;
        let (is_checked, known) =
            (step.is_checkpoint() && why != Why::Reached(Reached::MovedOn), self.judge.comparison.count());
        if is_checked {
            self.judge_screen(step, &arrival, &wrong)?;
        }
        self.judge_the_rest(step, is_checked)?;
        if self.judge.comparison.count() > known || matches!(why, Why::Missed(_)) {
            self.mismatches.insert(step.number, wrong.closest(step, self.since));
        }
        let next = self.what_follows(step, why)?;
        self.session.note_wait(step.wait);
        self.session.retime(step.gap, step.unsettled.or((!is_checked).then_some(Unsettled::Changing)));
        if matches!(next, Next::Step) {
            self.take(step)?;
        }
        if self.judge.comparison.count() > known {
            self.mismatches.entry(step.number).or_default();
        }
        Ok(next)
    }

    fn what_follows(&mut self, step: &Step, why: Why) -> Result<Next> {
        let has_hung = matches!(why, Why::Missed(Miss::Hung | Miss::Stuck));
        let stops_at_mismatch = self.session.must_stop_at_mismatch() && !self.plan.options.keep_going;
        // The result of a side command is judged once it is taken.
        let has_seen_enough = self.run_plan.until.is_some_and(|until| step.number > until);
        Ok(match &step.action {
            _ if has_hung && !self.plan.options.keep_going => Next::Stop(StopReason::Hung),
            Action::End(_) => Next::End,
            _ if self.has_exited_early(step) => Next::Stop(StopReason::Exited),
            _ if self.observer.has_lost_way() => Next::Stop(StopReason::Assertion),
            _ if stops_at_mismatch && !self.mismatches.is_empty() => Next::Stop(StopReason::Unguarded),
            _ if has_seen_enough && self.mismatches.is_empty() => Next::Leave,
            _ => self.refusal(step)?.map_or(Next::Step, Next::Stop),
        })
    }

    fn situation(&self, step: &Step, drawing: Duration) -> Situation {
        let (plan, run_plan) = (self.plan, self.run_plan);
        let may_skip = run_plan.may_skip_pauses
            && !self.session.has_virtual_time()
            && plan.options.pace == Pace::Fast
            && self.session.may_be_repeated();
        // The mismatches after an earlier run's first may have come from that one.
        let is_earlier_valid =
            !self.mismatches.is_empty() || run_plan.earlier.keys().next() == Some(&step.number);
        let holds = plan.recipe.holds.iter().filter(|hold| hold.step == step.number);
        Situation {
            timeout: match () {
                () if self.judge.has_hung() => plan.timeout.min(2 * SETTLE),
                // Time passes no faster than the program works, and the verdict no longer depends on this step.
                () if !self.mismatches.is_empty() && step.found() == Some(Found::Busy) => {
                    plan.timeout.min(NOTICEABLY_SLOWER)
                }
                () if self.timeouts >= WHOLE_TIMEOUTS || self.is_overdue => plan.timeout.min(SECOND_LOOK),
                () => plan.timeout,
            },
            since: self.since,
            command_ended: self.command_ended,
            drawing,
            hold: Duration::from_millis(holds.map(|hold| hold.ms.min(u32::MAX.into())).max().unwrap_or(0)),
            time_left: may_skip.then(|| plan.outline.duration.saturating_sub(step.time)),
            earlier: run_plan.earlier.get(&step.number).copied().flatten().filter(|_| is_earlier_valid),
            has_missed_unchecked: self.has_missed_unchecked,
            has_listened: self.has_listened,
        }
    }

    /// Waits until the program has reached the step, or is known not to.
    fn await_step(&mut self, step: &Step, drawing: Duration) -> Result<(Arrival, WrongScreens)> {
        let (goal, masks) =
            (self.situation(step, drawing).goal(step), Arc::new(self.plan.masks.at(step.number)));
        let mut wait =
            self.matcher.wait_for(step, self.timeline.view(step), &mut self.judge.screens, self.since);
        let arrival = drive::reach_watched(&mut self.session, &masks, &goal, &mut wait);
        let (wrong, arrival) = (wait.end(), arrival?);
        if let Some(trace) = &self.plan.options.trace {
            let (name, run) =
                (self.plan.project.recording_name(&self.plan.path), self.run_plan.earlier_runs + 1);
            trace(&format!("{name}, run {run}, step {}: {}", step.number, trace_line(&arrival)));
        }

        self.matcher.missing_calls = step.probe_calls.saturating_sub(self.session.gathered.probes.len());
        let recorded_at = self.since + step.gap;
        if matches!(goal.sight, Sight::Preferred(late) if late > recorded_at) {
            self.has_missed_unchecked = arrival.seen.matched_at.is_none();
        }
        let due = goal.pause.filter(|_| step.is_checkpoint()).map(|pause| pause.last_drawn + 4 * drawing);
        self.timing.note(&arrival, due.unwrap_or(Duration::MAX));
        let has_overrun = self.session.now() > recorded_at + SECOND_LOOK;
        let has_timed_out = matches!(arrival.why, Why::Missed(_)) && has_overrun;
        self.timeouts += usize::from(has_timed_out);
        let has_had_time_out = has_timed_out && self.session.now() >= recorded_at + self.plan.timeout;
        self.is_overdue = (self.is_overdue || has_had_time_out) && arrival.seen.activity == Activity::Busy;
        self.has_listened |= arrival.seen.activity.listens();
        // Work that does not end takes as long as it is given.
        self.meter.skips_step |=
            has_timed_out || step.found() == Some(Found::Busy) || arrival.seen.activity == Activity::Busy;
        self.meter.note_step(&mut self.session);
        Ok((arrival, wrong))
    }

    /// How long the program has slept before it had the step's screen, if that is known.
    fn note_sleep(&mut self, step: &Step, shown_at: Option<Duration>) -> Option<Duration> {
        let shown_at = shown_at.filter(|_| !self.was_handled(step))?;
        let slept = self.session.slept_between((self.since, self.machine_time_before), shown_at)?;
        if self.mismatches.is_empty() {
            self.waits.insert(step.number, slept);
        }
        Some(slept)
    }

    fn was_handled(&self, step: &Step) -> bool {
        self.session.handlers.ran.last().is_some_and(|(before, _)| *before == step.number)
    }

    /// The reason why the step's input must not be sent, if there is one.
    fn refusal(&mut self, step: &Step) -> Result<Option<StopReason>> {
        let Action::Input(input) = &step.action else { return Ok(None) };
        // An unchecked secret may come before its prompt.
        let deadline = self.since + step.gap + PATIENCE.min(self.plan.timeout);
        if input.secrets().next().is_some()
            && !drive::await_prompt(&mut self.session, &self.plan.masks, step, deadline)?
        {
            return Ok(Some(StopReason::WrongPrompt));
        }
        // Where screens are only notices, so is a wholly new one.
        let may_be_lost = !self.mismatches.is_empty()
            && step.is_checkpoint()
            && self.judge.comparison.decides_by(DifferenceKind::Text);
        let is_lost = may_be_lost && self.judge.screens.has_lost_step(&step.screen, &self.session.screen());
        if is_lost && self.plan.options.keep_going {
            self.session.remark(Remark::TypedBlind);
        }
        Ok((is_lost && !self.plan.options.keep_going).then_some(StopReason::LostStep))
    }

    fn take(&mut self, step: &Step) -> Result<()> {
        self.machine_time_before = self.session.time_of_the_machine();
        self.meter.skips_step = match &step.action {
            Action::Input(input) => input.secrets().next().is_some(),
            other => matches!(other, Action::Shell(_)),
        };
        let session = &mut self.session;
        (self.since, self.command_ended) = (session.now(), None);
        session.set_date_at_next_step(step.clock.map(|date| date + self.run_plan.date_shift));
        match &step.action {
            Action::Input(input) => self.inputs.send(step, input, session, &self.plan.masks)?,
            Action::Resize(size) => session.resize(*size)?,
            Action::Signal(sent) => session.send_signal(*sent)?,
            Action::Marker(name) => session.mark(name),
            Action::Shell(command) => {
                self.observer.run_side_command(session, &mut self.judge, step, command)?;
                self.command_ended = Some(session.now());
            }
            Action::End(_) => {}
        }
        Ok(())
    }
}
