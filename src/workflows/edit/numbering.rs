//! Which step of an edited recording is which of the old one, so that masks and holds stay with their steps.

use std::collections::BTreeMap;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use crate::base::error::Result;
use crate::base::{Mask, Scope, StepSet};
use crate::judge::{Action, KeptSteps, Masks, Step};
use crate::recording::cast::{Cost, Hold, Recipe};

/// What steps are paired by, the strictest first. The screen tells which of several equal keys is which,
/// and which key has been renamed.
const LIKENESSES: [fn(&Step) -> String; 3] =
    [|step| words(step) + &step.screen.text(), words, |step| step.screen.text()];

fn words(step: &Step) -> String {
    step.name().unwrap_or_else(|| Action::describe([&step.action]))
}

pub struct Numbering<'a> {
    old: &'a [Step],
    new: &'a [Step],
    /// The new number of each old step that is still there.
    numbers: BTreeMap<usize, usize>,
}

impl<'a> Numbering<'a> {
    /// Both end with their end.
    pub fn new(old: &'a [Step], new: &'a [Step]) -> Self {
        let mut numbering = Self { old, new, numbers: BTreeMap::from([(old.len(), new.len())]) };
        numbering.pair(0..old.len() - 1, 0..new.len() - 1, &LIKENESSES);
        numbering
    }

    fn pair(&mut self, old: Range<usize>, new: Range<usize>, likenesses: &[fn(&Step) -> String]) {
        let Some((likeness, weaker)) = likenesses.split_first() else {
            if old.len() == new.len() {
                self.numbers.extend(old.zip(new).map(|(old, new)| (old + 1, new + 1)));
            }
            return;
        };
        let [was, is] = [&self.old[old.clone()], &self.new[new.clone()]]
            .map(|steps| Vec::from_iter(steps.iter().map(likeness)));
        let moved =
            |part: Range<usize>, whole: &Range<usize>| whole.start + part.start..whole.start + part.end;
        for block in similar::capture_diff_slices(Algorithm::Myers, &was, &is) {
            let rest = if block.tag() == DiffTag::Equal { &[] } else { weaker };
            self.pair(moved(block.old_range(), &old), moved(block.new_range(), &new), rest);
        }
    }

    pub fn kept_steps(&self) -> KeptSteps {
        self.numbers.clone().into_iter().collect()
    }

    /// Gives the masks that are dropped, since their steps are gone.
    pub fn apply_to(&self, recipe: &mut Recipe) -> Result<Vec<Mask>> {
        let moved = |hold: &Hold| Some(Hold { step: *self.numbers.get(&hold.step)?, ..*hold });
        recipe.holds = recipe.holds.iter().filter_map(moved).collect();
        let waits = recipe.longest_waits_ms.iter();
        recipe.longest_waits_ms =
            waits.filter_map(|(step, ms)| Some((*self.numbers.get(step)?, *ms))).collect();
        recipe.cost = recipe.cost.take().map(|cost| self.renumbered(&cost));
        let mut dropped = Vec::new();
        for mask in std::mem::take(&mut recipe.masks) {
            let (unlimited, scope) = mask.clone().into_parts();
            let Some(steps) = &scope.steps else {
                recipe.masks.push(mask);
                continue;
            };
            let anytime = Masks::new([unlimited.clone().within(Scope { steps: None, ..scope.clone() })?])?;
            match steps.renumbered(&self.numbers, self.successors(steps, &anytime)) {
                Some(steps) => recipe.masks.push(unlimited.within(Scope { steps: Some(steps), ..scope })?),
                None => dropped.push(mask),
            }
        }
        Ok(dropped)
    }

    /// The work before a step is known only if it still follows the same step.
    fn renumbered(&self, cost: &Cost) -> Cost {
        let mut processor_ms = vec![None; self.new.len()];
        for (old, new) in &self.numbers {
            let follows_the_same =
                self.numbers.get(&(old - 1)).map_or((*old, *new) == (1, 1), |it| it + 1 == *new);
            processor_ms[new - 1] = cost.before_step(*old).filter(|_| follows_the_same);
        }
        Cost { processor_ms, ..*cost }
    }

    /// A step that is put in or cut out passes its screen on to the step beside it. These are the new steps that
    /// find the screen of one of `steps`, and cannot do without its mask.
    fn successors(&self, steps: &StepSet, mask: &Masks) -> Vec<usize> {
        let mut successors = Vec::new();
        for was in self.old.iter().filter(|was| steps.contains(was.number, was.number == self.old.len())) {
            let after = self.numbers.range(..was.number).next_back().map_or(0, |(_, new)| *new);
            let is = &self.new[after];
            let is_needed = was.screen.rows != is.screen.rows || was.screen.cursor != is.screen.cursor;
            if is_needed && mask.same_screen(&was.screen, &is.screen) {
                successors.push(is.number);
            }
        }
        successors
    }
}
