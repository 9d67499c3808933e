//! The fewest and shortest holds that get a fast replay past a step.

use std::time::Duration;

use crate::cast::Hold;
use crate::error::Result;
use crate::replay::attempt::{Attempted, Purpose};
use crate::replay::plan::Plan;
use crate::replay::run::Start;
use crate::replay::suspects::Suspects;

/// Each try that fails costs a second, so only this many steps are tried alone.
const MAX_TRIED_ALONE: usize = 4;

/// A hold is not halved below this.
const SHORTEST_MS: u64 = 20;

pub fn holds_for(plan: &mut Plan, start: Start, suspects: &Suspects) -> Result<Vec<Hold>> {
    let Some((suspected, suspect)) = suspects.first() else { return Ok(Vec::new()) };
    let hold = |(step, pause): (&usize, &Duration)| Hold { step: *step, ms: pause.as_millis() as u64 };
    let pauses: Vec<_> = suspect.run_up.iter().map(hold).collect();
    let mut passes = |holds: &[Hold]| -> Result<bool> {
        let known = plan.recipe.holds.len();
        plan.recipe.holds.extend(holds);
        let attempted = plan.run_once(start, Purpose::default());
        plan.recipe.holds.truncate(known);
        Ok(match attempted?.0 {
            Attempted::Suspected(next, _) => next.first().is_some_and(|(step, _)| step > suspected),
            Attempted::Finished(run) => run.comparison.differences.is_empty(),
        })
    };
    // The input just before the mismatch is the likeliest, and then those that the user waited longest with.
    let mut likely = pauses.clone();
    likely.sort_by_key(|hold| std::cmp::Reverse((hold.step + 1 == suspected, hold.ms)));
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
