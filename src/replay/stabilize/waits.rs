//! The fewest and shortest holds that get a fast replay past a step, if any are shown to.

use std::time::Duration;

use crate::cast::Hold;
use crate::error::Result;
use crate::replay::attempt::{Attempted, Purpose};
use crate::replay::plan::Plan;
use crate::replay::start::Start;
use crate::replay::suspects::Suspects;

/// Each try that fails may cost a time-out, so only this many steps are tried alone.
const MAX_TRIED_ALONE: usize = 4;

/// A hold is not halved below this.
const SHORTEST_MS: u64 = 20;

/// Holds are the cure if no run with them fails before this many without them have, within [`MAX_PAIRS`].
/// A fault of one run in three passes for that about once in a hundred times.
const FAILURES_WITHOUT: usize = 4;
const MAX_PAIRS: usize = 6;

pub fn holds_for(plan: &mut Plan, start: Start, suspects: &Suspects) -> Result<Option<Vec<Hold>>> {
    let Some((suspected, suspect)) = suspects.first() else { return Ok(None) };
    let hold = |(step, pause): (&usize, &Duration)| Hold { step: *step, ms: pause.as_millis() as u64 };
    let pauses: Vec<_> = suspect.run_up.iter().map(hold).collect();
    let mut passes = |holds: &[Hold]| -> Result<bool> {
        let known = plan.recipe.holds.len();
        plan.recipe.holds.extend(holds);
        let attempted = plan.run_once(start, Purpose { ends_after: Some(suspected), ..Purpose::default() });
        plan.recipe.holds.truncate(known);
        Ok(match attempted?.0 {
            Attempted::Suspected(_, differences) => differences.is_empty(),
            Attempted::Finished(run) => run.comparison.differences.is_empty(),
        })
    };
    if pauses.is_empty() {
        return Ok(None);
    }
    let holds = shortest(pauses, suspected, &mut passes)?;
    let mut failures = 0;
    for _ in 0..MAX_PAIRS {
        if !passes(&holds)? {
            break;
        }
        failures += usize::from(!passes(&[])?);
        if failures == FAILURES_WITHOUT {
            return Ok(Some(holds));
        }
    }
    Ok(None)
}

fn shortest(
    pauses: Vec<Hold>,
    suspected: usize,
    mut passes: impl FnMut(&[Hold]) -> Result<bool>,
) -> Result<Vec<Hold>> {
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
