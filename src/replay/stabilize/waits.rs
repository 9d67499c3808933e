//! The fewest and shortest holds that get a fast replay past a step.

use std::sync::Arc;

use crate::cast::{Hold, Reader};
use crate::compare::Timeline;
use crate::error::Result;
use crate::replay::attempt::{Attempted, Purpose};
use crate::replay::limits::{Limits, Phase, Tempo};
use crate::replay::plan::Plan;
use crate::replay::run::Start;
use crate::replay::suspicion::Suspicion;

/// Each try that fails costs a second, so only this many steps are tried alone.
const MAX_TRIED_ALONE: usize = 4;

/// A hold is not halved below this.
const SHORTEST_MS: u64 = 20;

pub fn holds_for(plan: &mut Plan, start: Start, suspicion: Suspicion) -> Result<Vec<Hold>> {
    let pauses = recorded_pauses(plan, suspicion)?;
    let mut passes = |holds: &[Hold]| -> Result<bool> {
        let known = plan.recipe.holds.len();
        plan.recipe.holds.extend(holds);
        let attempted = plan.run_once(start, Purpose::default());
        plan.recipe.holds.truncate(known);
        Ok(match attempted?.0 {
            Attempted::Suspected(next) => next.step > suspicion.step,
            Attempted::Finished(run) => run.comparison.differences.is_empty(),
        })
    };
    // The input just before the mismatch is the likeliest, and then those that the user waited longest with.
    let mut likely = pauses.clone();
    likely.sort_by_key(|hold| std::cmp::Reverse((hold.step + 1 == suspicion.step, hold.ms)));
    for mut hold in likely.into_iter().take(MAX_TRIED_ALONE) {
        if passes(&[hold])? {
            // What is stored is twice what was seen to be enough, or else the recorded pause.
            while hold.ms / 2 >= SHORTEST_MS && passes(&[Hold { ms: hold.ms / 4, ..hold }])? {
                hold.ms /= 2;
            }
            return Ok(vec![hold]);
        }
    }
    Ok(pauses)
}

/// The pauses that the slowed run kept before the mismatch.
fn recorded_pauses(plan: &Plan, suspicion: Suspicion) -> Result<Vec<Hold>> {
    let mut timeline = Timeline::new(Reader::open(&plan.path)?, Arc::clone(&plan.masks));
    let mut holds = Vec::new();
    while let Some(step) = timeline.next_step()?.filter(|step| step.number < suspicion.step) {
        let ms = Limits::of(&step, Phase::Trial, Tempo::Slowed, plan.timeout).pause.as_millis() as u64;
        holds
            .extend((step.number >= suspicion.slow_from && ms > 0).then_some(Hold { step: step.number, ms }));
    }
    Ok(holds)
}
