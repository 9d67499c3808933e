//! The one judge. It is shown a recording and a run part by part, by a live replay or from two casts, and comes to
//! the same comparison either way.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::assertions::{failed_assertion, side_command_difference};
use super::cost::cost_differences;
use super::files::file_mismatches;
use super::habits::HabitComparer;
use super::leftovers::leftover_differences;
use super::probes::probe_difference;
use super::requests::{RequestRules, context_differences, message_differences, request_differences};
use super::state::StateComparer;
use super::{Comparer, Comparison, Difference, DifferenceKind, Masks, ScreenView, Step, Stop};
use crate::base::duration::brief;
use crate::base::{LeftBehind, TtyMode};
use crate::recording::cast::{
    Asserted, Assertion, Cost, Ending, Exchange, FileChanges, Hang, Observed, Recipe, Remark, StopReason,
    Unsettled,
};
use crate::recording::http::TypedLines;
use crate::recording::probe::Call;
use crate::terminal::screen::{DrawingCounts, Modes, Screen};

/// A difference that lasts over several steps is reported once.
#[derive(Clone)]
pub struct Judge {
    masks: Arc<Masks>,
    /// A replay asks these whether anything new differs, to know when to stop waiting.
    pub screens: Comparer,
    pub states: StateComparer,
    /// Only the recording's assertions say what has to hold.
    is_assert_only: bool,
    habits: HabitComparer,
    has_hung: bool,
    pub comparison: Comparison,
}

/// How a run's wait for a screen ended.
#[derive(Clone, Debug, Default)]
pub struct WaitEnd {
    pub hang: Option<Hang>,
    /// A screen that came after the right one, stood, and went again.
    pub stray: Option<Arc<Screen>>,
    /// How long the program slept before it had drawn the screen, if that is known.
    pub waited: Option<Duration>,
    pub stays_busy: bool,
    /// Text that the recording lacks showed before the screen came.
    pub has_passing_text: bool,
    pub drawn: DrawingCounts,
}

/// What is known of a recording or a run once it is over.
pub struct Totals<'a> {
    pub ending: &'a Ending,
    pub left_behind: LeftBehind,
    pub tty: Option<TtyMode>,
    pub probes: &'a [(usize, Call)],
    pub exchanges: &'a [Exchange],
    /// Only those of the recording are used.
    pub typed: Option<&'a TypedLines>,
    /// `None` if they were not watched.
    pub files: Option<&'a FileChanges>,
    /// Only that of the recording is used. That of a run is among its remarks.
    pub cost: Option<&'a Cost>,
    pub remarks: &'a [Remark],
}

impl Judge {
    pub fn new(masks: &Arc<Masks>, recipe: &Recipe) -> Self {
        Self {
            masks: Arc::clone(masks),
            screens: Comparer::new(Arc::clone(masks)),
            states: StateComparer::default(),
            is_assert_only: recipe.assert_only,
            habits: HabitComparer::new(recipe.longest_waits_ms.clone()),
            has_hung: false,
            comparison: Comparison::deciding_by(masks.only()),
        }
    }

    pub fn has_hung(&self) -> bool {
        self.has_hung
    }

    /// Those since the last call, for a caller that deals with each as it comes.
    pub fn take_differences(&mut self) -> Vec<Difference> {
        std::mem::take(&mut self.comparison.differences)
    }

    /// For two sides that had other input between their checkpoints, and so other things to draw.
    pub fn forget_habits(&mut self) {
        self.habits = HabitComparer::default();
    }

    /// Judges a checkpoint.
    pub fn screen(&mut self, step: &Step, expected: ScreenView, actual: ScreenView, wait: &WaitEnd) {
        self.screens.reach(step.number);
        if wait.hang.is_none() && self.screens.matches(expected, actual) {
            return self.matching_screen(step, wait);
        }
        self.habits.note(step, wait, false);
        wait.hang.into_iter().for_each(|hang| self.hang(step, hang));
        self.comparison.add(self.screens.judge(step, expected, actual));
        self.comparison.count_compared(step, &self.masks);
    }

    /// The same, for a caller that has just seen [`Self::screens`] match.
    pub fn matching_screen(&mut self, step: &Step, wait: &WaitEnd) {
        self.habits.note(step, wait, true);
        if let Some(stray) = &wait.stray {
            self.comparison.add(self.screens.judge(step, (&step.screen).into(), (&**stray).into()));
        }
        self.comparison.count_compared(step, &self.masks);
    }

    /// Later hangs follow from the first.
    pub fn hang(&mut self, step: &Step, hang: Hang) {
        let what = if step.awaits_exit() { "exit" } else { "answer" };
        let how = match hang {
            Hang::AfterMs(ms) => format!(" within the time-out of {}", brief(Duration::from_millis(ms))),
            Hang::Stuck => ", and nothing is under way that would make it".to_owned(),
        };
        if !std::mem::replace(&mut self.has_hung, true) {
            let message = format!("the program did not {what}{how}");
            self.comparison.add([Difference::new(DifferenceKind::Timeout, step, message)]);
        }
    }

    /// At a checkpoint. `now` is `None` where the run has no state.
    pub fn state(&mut self, step: &Step, recorded: &Value, now: Option<&Value>) {
        self.comparison.add(self.states.judge(step, recorded, now, &self.masks.at(step.number)));
    }

    /// `results` are those of the assertions before the step.
    pub fn assertions(&mut self, step: &Step, recorded: &Observed, results: &[Asserted]) {
        self.comparison.checked += usize::from(self.is_assert_only && recorded.asserts_at(step.number));
        for Asserted { assertion, failure } in results {
            self.comparison.add(failure.iter().map(|failure| failed_assertion(step, assertion, failure)));
        }
    }

    /// `modes` are those that the step's input met. What was typed ahead did not wait for them in the recording
    /// either, so there they prove nothing.
    pub fn input(&mut self, step: &Step, modes: Modes) {
        if step.unsettled != Some(Unsettled::TypedAhead) {
            self.comparison.add(self.screens.judge_click(step, modes));
        }
    }

    /// `None` is the result of a `shell` that succeeded.
    pub fn side_command(&mut self, step: &Step, recorded: Option<&Assertion>, now: Option<&Assertion>) {
        self.comparison.add(side_command_difference(step, recorded, now, &self.masks.at(step.number)));
    }

    /// How the run has drawn and kept a person waiting so far.
    pub fn habits(&self) -> Vec<Difference> {
        self.habits.differences(&self.masks)
    }

    /// `last` is the recorded step at which the run ended.
    pub fn end(&mut self, last: &Step, recorded: &Totals, run: &Totals, rules: &RequestRules) {
        for remark in run.remarks {
            match remark {
                Remark::Stopped { reason } => {
                    self.comparison.stopped = Some(Stop { step: last.number, reason: *reason });
                }
                Remark::Cost { measured, beside } => {
                    let found = cost_differences(recorded.cost, beside.as_ref(), measured, &self.masks);
                    self.comparison.add(found);
                }
                Remark::TypedBlind => self.comparison.typed_blind = true,
                _ => {}
            }
        }
        self.comparison.add(self.habits());
        self.ending(last, recorded, run);
        self.effects(last, recorded, run, rules);
        self.comparison.require_whole_run();
        let is_at_wrong_prompt = self.comparison.stop_reason() == Some(StopReason::WrongPrompt);
        if is_at_wrong_prompt && self.comparison.differences.is_empty() {
            let message = match last.tty.zip(run.tty).filter(|(was, is)| was != is) {
                Some((was, is)) => format!("the terminal's mode at a secret differs: {was} -> {is}"),
                None => "the prompt for a secret differs".to_owned(),
            };
            self.comparison.add([Difference::new(DifferenceKind::Text, last, message)]);
        }
    }

    /// The exit, and what was left behind at one that is as recorded.
    pub fn ending(&mut self, last: &Step, recorded: &Totals, run: &Totals) {
        let was = match (recorded.ending, run.ending) {
            (_, Ending::Exited(_)) if !last.is_end() => "still running".to_owned(),
            (Ending::Exited(_), Ending::Ended(_)) if self.has_hung || self.is_assert_only => return,
            (was, is) if last.is_end() && !same_ending(was, is, last.is_foreign) => was.to_string(),
            (Ending::Exited(_), Ending::Exited(_)) => {
                let (old, new) = (&recorded.left_behind, &run.left_behind);
                return self.comparison.add(leftover_differences(last, old, new, &self.masks));
            }
            _ => return,
        };
        let difference = Difference::new(DifferenceKind::Exit, last, format!("{was} -> {}", run.ending));
        self.comparison.add([Difference { exit: run.ending.status().cloned(), ..difference }]);
    }

    /// What the program did besides drawing: its calls, its requests and its files.
    pub fn effects(&mut self, last: &Step, recorded: &Totals, run: &Totals, rules: &RequestRules) {
        let (comparison, mut began_otherwise) = (&mut self.comparison, &[][..]);
        comparison.add(context_differences(last, recorded, run.exchanges, rules));
        comparison.add(message_differences(last, recorded.probes, run.probes, rules));
        comparison.add(request_differences(last, recorded.exchanges, run.exchanges, rules));
        for remark in run.remarks {
            match remark {
                Remark::Refused { server } => {
                    let message = format!("the program went past the proxy to {server}, which was refused");
                    comparison.add([Difference::new(DifferenceKind::Request, last, message).about(server)]);
                    comparison.went_past_proxy = true;
                }
                Remark::BeganOtherwise { paths } => began_otherwise = paths,
                _ => {}
            }
        }
        comparison.add(probe_difference(last, recorded.probes, run.probes, &self.masks));

        let is_whole = last.is_end() && comparison.stopped.is_none();
        let Some((old, new)) = recorded.files.zip(run.files).filter(|_| is_whole && !self.is_assert_only)
        else {
            return;
        };
        let masks = self.masks.at(last.number);
        for file in file_mismatches(old, new, &masks) {
            match began_otherwise.iter().any(|path| path == file.path) {
                true => comparison.uncompared_files.push(file.path.to_owned()),
                false => comparison.add([file.difference(last, &masks)]),
            }
        }
    }
}

/// `is_foreign` says that another recorder made the recording.
pub fn same_ending(expected: &Ending, actual: &Ending, is_foreign: bool) -> bool {
    match (expected, actual) {
        (Ending::Unknown, Ending::Exited(status)) => status.signal.is_none(),
        (Ending::Unknown, _) | (_, Ending::Unknown) | (Ending::Ended(_), Ending::Ended(_)) => true,
        // Other recorders store a signal as its code alone, so only a signal that is gone shows.
        (Ending::Exited(old), Ending::Exited(new)) => {
            old.code == new.code && (old.signal == new.signal || is_foreign)
        }
        _ => false,
    }
}
