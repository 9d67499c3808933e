//! A run that shows what the recorded build draws, and so waits for no recorded screen.

use std::sync::Arc;
use std::time::Duration;

use super::{Attempt, Next};
use crate::base::error::Result;
use crate::judge::{Masks, Step};
use crate::os::Activity;
use crate::recording::cast::Unsettled;
use crate::run::drive::durations::SETTLE;
use crate::run::drive::{self, Goal, Input, Sight};
use crate::run::session::Session;

/// For a program that sleeps and does not read, and for the answer of one that reads. The latter is short of the
/// second after which editors give up on a sequence of keys.
const LONGEST_LAG: Duration = Duration::from_secs(5);
const LATEST_ANSWER: Duration = Duration::from_millis(900);

impl Attempt<'_> {
    /// Takes a step at its recorded time. One that `is_unhurried` comes only once the program has finished with the last.
    pub(super) fn survey_step(&mut self, step: &Step, drawing: Duration, is_unhurried: bool) -> Result<Next> {
        let masks = Arc::new(self.plan.masks.at(step.number));
        let unchecked = step.unsettled.filter(|_| !is_unhurried).unwrap_or(Unsettled::Changing);
        let mut goal =
            self.situation(step, drawing).goal(&Step { unsettled: Some(unchecked), ..step.clone() });
        if is_unhurried {
            self.await_answer(&masks)?;
            // A key that came early may have met the terminal in the mode that the program had between two prompts.
            let input = goal.input.map(|input| Input { tty: None, ..input });
            goal = Goal { sight: Sight::Any, input, is_amid_work: false, needs_paint: true, ..goal };
        }
        if is_unhurried || step.is_checkpoint() && !step.awaited.is_some_and(|awaited| awaited.had_settled())
        {
            goal.quiet = SETTLE;
        }
        let mut matches =
            |session: &mut Session| !is_unhurried && masks.same_screen(&step.screen, &session.screen());
        let seen = drive::reach_watched(&mut self.session, &masks, &goal, &mut matches)?.seen;
        if matches!(goal.sight, Sight::Preferred(late) if late > self.since + step.gap) {
            self.has_missed_unchecked = seen.matched_at.is_none();
        }
        self.note_sleep(step, seen.matched_at);
        let has_stood = self.session.now() >= seen.standing_since + SETTLE;
        let is_finished = has_stood && !seen.has_unread_input && seen.activity != Activity::Exited;
        self.judge_the_rest(step, false)?;
        self.timeline.pass_checkpoint();
        self.session.pass_checkpoint();
        // Its assertions and its exit tell whether it has lost its way.
        let next = self.what_follows(step, drive::Why::Reached(drive::Reached::Ready))?;
        self.session.note_wait(step.wait);
        let unsettled =
            if is_unhurried { (!is_finished).then_some(Unsettled::Changing) } else { step.unsettled };
        self.session.retime(step.gap, unsettled);
        if matches!(next, Next::Step) {
            self.take(step)?;
        }
        Ok(next)
    }

    fn await_answer(&mut self, masks: &Arc<Masks>) -> Result<()> {
        let within = |time| Goal {
            sight: Sight::Asserted { deadline: self.since + time, answer_due: Duration::ZERO },
            skips_readiness: true,
            ..Goal::default()
        };
        let (to_read, to_answer) = (within(LONGEST_LAG), within(LATEST_ANSWER));
        drive::reach(&mut self.session, masks, &Goal::default())?;
        let mut reads = |session: &mut Session| !session.activity().is_not_reading();
        drive::reach_watched(&mut self.session, masks, &to_read, &mut reads)?;
        let mut has_answered = |session: &mut Session| session.last_output_at() >= session.last_input_at();
        drive::reach_watched(&mut self.session, masks, &to_answer, &mut has_answered).map(drop)
    }
}
