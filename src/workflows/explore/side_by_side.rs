//! Shows the judge two running builds, with the old one in the place of a recording.

use std::sync::Arc;

use super::player::RunningBuild;
use crate::judge::{Action, Difference, Judge, Masks, Step, Totals, WaitEnd, cost_differences, passing_text};
use crate::recording::cast::{Awaited, EndReason, Ending, Hang};
use crate::terminal::screen::Screen;

/// The quick answer for nearly every gesture: both run on, and show nothing new.
pub fn agree(judge: &Judge, masks: &Masks, old: &mut RunningBuild, new: &mut RunningBuild) -> bool {
    let runs_on = |build: &RunningBuild| build.session.exit_status().is_none() && !build.is_stuck;
    let screens = (old.session.screen(), new.session.screen());
    runs_on(old)
        && runs_on(new)
        && judge.screens.matches(old.session.view(&screens.0), new.session.view(&screens.1))
        && old.session.whole_state().and_then(Result::ok).is_none_or(|state| {
            judge.states.matches(&state, new.session.whole_state().and_then(Result::ok).as_ref(), masks)
        })
}

/// `step` has the old build's screen.
pub fn differences(
    judge: &mut Judge,
    step: Step,
    old: &mut RunningBuild,
    new: &mut RunningBuild,
) -> Vec<Difference> {
    // With no answer from the old build, there is nothing to hold the new one to.
    if old.is_stuck {
        return Vec::new();
    }
    let ending = |build: &RunningBuild| {
        build.session.exit_status().map_or(Ending::Ended(EndReason::End), Ending::Exited)
    };
    let (was, is, screen) = (ending(old), ending(new), new.session.screen());
    if new.is_stuck {
        judge.hang(&step, Hang::Stuck);
    } else if was == is {
        let (expected, actual) = (old.session.view(&step.screen), new.session.view(&screen));
        judge.comparison.add(judge.screens.judge(&step, expected, actual));
        if let Some(Ok(state)) = old.session.whole_state() {
            judge.state(&step, &state, new.session.whole_state().and_then(Result::ok).as_ref());
        }
    }
    let (recorded, run) =
        (Totals { ending: &was, ..old.session.totals() }, Totals { ending: &is, ..new.session.totals() });
    judge.ending(&Step { action: Action::End(was.clone()), ..step }, &recorded, &run);
    judge.take_differences()
}

/// How the builds have differed so far in drawing and in cost. Call it once for each gesture, with the
/// screen that it was made on.
pub fn drawing_and_cost(
    judge: &mut Judge,
    masks: &Masks,
    (before, step): (&Screen, Step),
    old: &mut RunningBuild,
    new: &mut RunningBuild,
) -> Vec<Difference> {
    let step = Step {
        wait_end: WaitEnd { drawn: old.session.drawn(), ..WaitEnd::default() },
        reaction: old.measure(),
        awaited: Awaited::of(&old.activity, old.session.now()),
        ..step
    };
    let waited = new.measure().filter(|_| step.reaction.is_some());
    let passing = |build: &RunningBuild| {
        passing_text(build.passing.gone.iter().map(Arc::as_ref), [before, &step.screen], masks)
    };
    let has_passing_text = !passing(new).is_empty() && passing(old).is_empty();
    let drawn = new.session.drawn();
    judge.matching_screen(&step, &WaitEnd { drawn, waited, has_passing_text, ..WaitEnd::default() });
    [judge.habits(), cost_differences(None, Some(&old.meter.cost), &new.meter.cost, masks)].concat()
}
