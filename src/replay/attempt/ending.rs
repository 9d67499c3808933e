//! The end of a run: what is compared over all of it, and its cast.

use super::{Attempt, Attempted, Finished, Phase, Purpose};
use crate::cast::{EndReason, Ending};
use crate::compare::{Action, Difference, DifferenceKind, Step, probe_difference};
use crate::error::Result;
use crate::replay::{Stop, StopReason};

impl Attempt<'_> {
    pub(super) fn finish(mut self, last: &Step, stopped: Option<Stop>) -> Result<Attempted> {
        let mut calls = self.plan.request_differences(last, &self.session);
        calls.extend(probe_difference(
            last,
            &self.plan.outline.probes,
            &self.session.gathered.probes,
            &self.plan.masks,
        ));
        if let Some(step) = calls.iter().map(|difference| difference.step).min() {
            self.suspect_calls(step, last);
        }
        self.comparison.add(calls);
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
