//! Compares two casts, by giving the judge their steps in pairs.

use std::sync::Arc;

use super::assertions::{Condition, Evidence};
use super::inputs::{InputComparer, is_unmatched_release};
use super::requests::RequestRules;
use super::{Action, Comparison, Difference, DifferenceKind, Judge, Masks, Step, Timeline};
use crate::base::error::Result;
use crate::recording::cast::{Asserted, Assertion, Ending, Observed, Reader};

/// The steps that an edit has kept: the old and the new number of each, in order. The last is the end.
pub type KeptSteps = Vec<(usize, usize)>;

struct Casts {
    old: Timeline,
    new: Timeline,
    judge: Judge,
    /// The last step, if it was a side command in both. Its result comes with the next one.
    side_command: Option<(Step, usize)>,
}

/// `visit` sees each pair of steps. The second is absent once `actual` has ended or has other input.
pub fn compare_casts(
    expected: Reader,
    actual: Reader,
    masks: &Arc<Masks>,
    mut visit: impl FnMut(&Step, Option<&Step>),
) -> Result<Comparison> {
    let (mut casts, mut inputs) = (Casts::new(expected, actual, masks), InputComparer::default());
    let (last, other) = loop {
        let (mut was, mut is) = (next(&mut casts.old)?, next(&mut casts.new)?);
        while is_unmatched_release(&was, &is) {
            visit(&was, None);
            was = next(&mut casts.old)?;
        }
        while is_unmatched_release(&is, &was) {
            is = next(&mut casts.new)?;
        }
        visit(&was, Some(&is));
        let results = casts.assertion_results(&was, &is);
        casts.judge_step(&was, &is, &results);
        if was.is_end() || !inputs.same_action(&was, &is) {
            break (was, is);
        }
    };
    while let Some(step) = casts.old.next_step()? {
        visit(&step, None);
    }
    let mut comparison = casts.finish(&last, masks)?;
    // A run that stopped says why. In any other cast, other input is itself the difference.
    if !(last.is_end() && other.is_end())
        && comparison.stopped.is_none()
        && !comparison.has(DifferenceKind::Exit)
    {
        comparison.add([divergence(&last, &other)]);
    }
    Ok(comparison)
}

/// How the run of an edit differs at the steps that it has kept. Its assertions have just held.
pub fn compare_edited(
    expected: Reader,
    actual: Reader,
    masks: &Arc<Masks>,
    kept: &KeptSteps,
) -> Result<Comparison> {
    let (mut casts, mut last) = (Casts::new(expected, actual, masks), None);
    for (old, new) in kept {
        let Some((was, is)) = casts.old.step_numbered(*old)?.zip(casts.new.step_numbered(*new)?) else {
            break;
        };
        casts.judge_step(&was, &is, &[]);
        last = Some(was);
    }
    casts.judge.forget_habits();
    last.map_or_else(|| Ok(Comparison::default()), |last| casts.finish(&last, masks))
}

fn next(timeline: &mut Timeline) -> Result<Step> {
    Ok(timeline.next_step()?.expect("a timeline's last step is its end"))
}

impl Casts {
    fn new(expected: Reader, actual: Reader, masks: &Arc<Masks>) -> Self {
        let judge = Judge::new(masks, expected.header.recipe.as_ref().unwrap_or(&Default::default()));
        let [old, new] = [expected, actual].map(|reader| Timeline::new(reader, Arc::clone(masks)));
        Self { judge, old, new, side_command: None }
    }

    fn judge_step(&mut self, was: &Step, is: &Step, assertion_results: &[Asserted]) {
        let Self { old, new, judge, side_command } = self;
        if let Some((step, number)) = side_command.take() {
            judge.side_command(&step, old.observed.result_of(step.number), new.observed.result_of(number));
        }
        if was.is_checkpoint() && is.is_checkpoint() {
            judge.screen(was, old.view(was), new.view(is), &is.wait_end);
            old.pass_checkpoint();
            new.pass_checkpoint();
            if let Some(state) = old.observed.state_at(was.number) {
                judge.state(was, state, new.observed.state_at(is.number));
            }
        }
        judge.assertions(was, &old.observed, assertion_results);
        if !is.awaits_exit() {
            judge.input(was, is.modes);
        }
        if matches!(was.action, Action::Shell(_)) && was.action == is.action {
            *side_command = Some((was.clone(), is.number));
        }
    }

    /// The second cast's own result counts, if it has one. Otherwise it is judged by the step's screen.
    fn assertion_results(&self, was: &Step, is: &Step) -> Vec<Asserted> {
        let (recorded, now) = (&self.old.observed, &self.new.observed);
        let on_screen = |assertion: &Assertion| {
            // With no value for a secret at hand, a text that has one cannot be looked for.
            let condition = Condition::of(assertion, |template| Ok(template.to_string())).ok()??;
            let holds_at_step = condition.failure(evidence(was, recorded)).is_none();
            condition.failure(evidence(is, now)).filter(|_| holds_at_step)
        };
        let result = |Asserted { assertion, .. }: &Asserted| {
            let own = now.assertions_before(is.number).iter().filter(|own| own.assertion == *assertion);
            let own = own.max_by_key(|own| own.failure.is_some()).cloned();
            own.unwrap_or_else(|| Asserted { assertion: assertion.clone(), failure: on_screen(assertion) })
        };
        recorded.assertions_before(was.number).iter().map(result).collect()
    }

    fn finish(mut self, last: &Step, masks: &Arc<Masks>) -> Result<Comparison> {
        let ended_with_last = self.new.has_ended();
        while self.new.next_step()?.is_some() {}
        let (recorded, mut run) = (self.old.totals(), self.new.totals());
        if !ended_with_last {
            (run.ending, run.files) = (&Ending::Unknown, None);
        }
        self.judge.end(last, &recorded, &run, &RequestRules::new(masks)?);
        Ok(self.judge.comparison)
    }
}

/// What a recording shows before one of its steps.
pub fn evidence<'a>(step: &'a Step, observed: &'a Observed) -> Evidence<'a> {
    let exit = if let Action::End(ending) = &step.action { ending.status() } else { None };
    Evidence {
        screen: &step.screen,
        drawn: None,
        requests: None,
        exit,
        state: observed.state_at(step.number),
    }
}

/// For two recordings that do not do the same at this step.
fn divergence(was: &Step, is: &Step) -> Difference {
    let describe = |action: &Action| match action {
        Action::End(ending) => ending.to_string(),
        Action::Marker(name) => format!("marker {name:?}"),
        other => Action::describe([other]),
    };
    let (kind, what) = match was.is_end() || is.is_end() {
        true => (DifferenceKind::Exit, "one recording ends here"),
        false => (DifferenceKind::Text, "the input differs from here on"),
    };
    let message = format!("{what}: {} -> {}", describe(&was.action), describe(&is.action));
    Difference { quotes_action: true, ..Difference::new(kind, was, message) }
}
