//! The end of a run: its cast, and what the judge compares over all of it.

use super::{Attempt, Finished, Next};
use crate::base::error::Result;
use crate::judge::{Action, DifferenceKind, Step, Totals};
use crate::recording::cast::{EndReason, Ending, Remark};
use crate::workflows::replay::outcome::Handled;

impl Attempt<'_> {
    pub(super) fn finish(mut self, last: &Step, how: Next) -> Result<Finished> {
        let (plan, outline, session) = (self.plan, &self.plan.outline, &mut self.session);
        if let Next::Stop(reason) = how {
            session.remark(Remark::Stopped { reason });
        }
        let reason = match &last.action {
            Action::End(Ending::Ended(reason)) => reason.clone(),
            _ => EndReason::Replay,
        };
        if plan.recipe.watches_end && reason == EndReason::End {
            session.watch_for_failure()?;
        }
        // A wrapper, such as a coverage tool, has a cost of its own.
        let is_measured = self.run_plan.survey.is_none() && plan.options.wrapper.is_empty();
        let cost = is_measured.then_some(self.meter.cost);
        if let Some(measured) = cost.clone() {
            session.remark(Remark::Cost { measured, beside: self.run_plan.cost_beside.clone() });
        }
        session.notes.files.clone_from(&outline.observed.files);
        session.finish(reason, outline.changed_files.clone())?;
        self.timing.note_end(session);
        let left_at = matches!(how, Next::Leave).then_some(last.number);
        if left_at.is_none() {
            // The timeline has come only as far as the run.
            let recorded = Totals {
                ending: &outline.ending,
                probes: &outline.probes,
                exchanges: &outline.exchanges,
                ..self.timeline.totals()
            };
            self.judge.end(last, &recorded, &session.totals(), &plan.request_rules);
        }
        let comparison = self.judge.comparison;
        // Where the files are real, another run would start from this one's.
        let starts_alike = plan.recipe.fixture.is_some()
            || !session.must_stop_at_mismatch() && plan.options.writable_in(plan.project).is_empty();
        let secrets = session.secrets().clone();
        let handled = session.handlers.ran.drain(..);
        Ok(Finished {
            handled: handled.map(|(step, regex)| Handled { step, regex }).collect(),
            probes: session.gathered.probes.drain(..).map(|(_, call)| call).collect(),
            may_be_repeated: session.may_be_repeated()
                && (starts_alike || !comparison.has(DifferenceKind::File)),
            kept_from: if plan.options.is_sealed { session.servers_kept_from() } else { Vec::new() },
            conflict: session.conflict(),
            warning: session.isolation_warning(),
            hints: if comparison.count() > 0 { session.isolation_hints() } else { Vec::new() },
            comparison,
            left_at,
            mismatches: self.mismatches,
            waits: self.waits,
            timing: self.timing,
            cost,
            cast: self.cast,
            program: self.program,
            secrets,
        })
    }
}
