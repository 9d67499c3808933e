//! Whether a mismatch is certain, or takes another run to confirm.

use super::{Attempt, Phase};
use crate::compare::Step;
use crate::drive::{Arrival, Miss, Why};
use crate::replay::pursuit::Sightings;
use crate::replay::suspects::{Closest, Standing, Suspect};

impl Attempt<'_> {
    pub(super) fn note_difference(&mut self) {
        if self.phase == Phase::Agreeing {
            self.phase = Phase::Differing;
        }
    }

    /// Deals with a mismatch at `step`. Gives whether to give up this run for another.
    pub(super) fn suspect(&mut self, step: &Step, arrival: &Arrival, sightings: &Sightings) -> bool {
        let (suspects, why) = (&mut self.purpose.suspects, arrival.why);
        let is_sure = suspects.at(step.number).is_some()
            || suspects.is_slow_at(step.number)
            || self.purpose.is_last
            || !self.session.may_be_repeated();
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
        let closest = sighting.filter(|_| passed.is_some() || arrival.has_timed_out());
        let closest = closest
            .map(|shown| Closest { distance: shown.distance, after: shown.from.saturating_sub(self.since) });
        suspects.add(step.number, Suspect { standing: Standing::Open, run_up, closest });
        // After a first mismatch, further keys might do harm on a screen that they were not meant for. After a
        // wait that outlasted the screen to report, all later steps would come too late.
        let must_retry = self.phase == Phase::Agreeing || passed.is_some();
        self.phase = Phase::Scouting;
        must_retry
    }

    /// Calls and requests are compared over the whole run, and first differed at `step`. In a first run that has
    /// agreed so far, the pace may be the cause.
    pub(super) fn suspect_calls(&mut self, step: usize, last: &Step) {
        let is_first_run =
            self.purpose.suspects.is_empty() && !self.purpose.is_last && self.session.may_be_repeated();
        if !is_first_run || self.phase != Phase::Agreeing {
            return;
        }
        let mut skipped = std::mem::take(&mut self.pursuer.trail.skipped);
        skipped.retain(|skip| skip.step < step);
        let run_up = self.purpose.suspects.run_up(&skipped, None);
        // No step has this number, so a matching screen does not clear it.
        self.purpose.suspects.add(last.number + 1, Suspect { run_up, ..Suspect::default() });
        self.phase = Phase::Scouting;
    }
}
