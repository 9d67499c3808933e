//! What a recording and the casts of some runs show to vary. It runs nothing.

use std::sync::Arc;

use super::known_kinds::Facts;
use super::lesson::Lesson;
use super::samples::{Reference, Sample, is_beyond_masks};
use super::screens::ScreenLesson;
use super::texts::{hide_scrolled_lines, learn_lines};
use super::trust::Trust;
use crate::base::Mask;
use crate::base::error::Result;
use crate::judge::Difference;

/// A file's content is compared only once its name is masked, and a change is reported only at its first step.
const TEXT_ROUNDS: usize = 6;

/// The runs that tell a value from its forms; that show most forms; and that are made for a rare one.
const FOR_VALUES: usize = 3;
const FOR_FORMS: usize = 6;
pub const FOR_RARE_FORMS: usize = 10;

pub struct Study {
    pub lesson: Lesson,
    /// The differences that it leaves, of the first run that has any.
    pub left: Vec<Difference>,
    /// Something is left that no run has as it was recorded.
    pub has_steady_change: bool,
    pub mostly_hidden: Option<usize>,
    /// How many whole runs it takes to be sure of this.
    pub wanted_runs: usize,
}

/// `screens.rs` and `texts.rs` have its methods.
pub struct Learner<'a> {
    pub reference: &'a Reference,
    pub samples: &'a [Sample],
    pub trust: Trust,
    pub facts: &'a Facts,
}

pub fn study(reference: &Reference, samples: &[Sample], trust: Trust, facts: &Facts) -> Result<Study> {
    let mut left: Vec<_> = samples.iter().map(|sample| sample.differences.clone()).collect();
    let learner = Learner { reference, samples, trust, facts };
    let ScreenLesson { mut lesson, mut has_forms, has_rare_form, mostly_hidden } = learner.learn_screens()?;
    let varies = left.iter().any(|run| !run.is_empty());
    let mut judged = Lesson::default();
    let mut judge_anew = |lesson: &Lesson, left: &mut Vec<Vec<Difference>>| -> Result<bool> {
        if std::mem::replace(&mut judged, lesson.clone()) == *lesson {
            return Ok(false);
        }
        let masks = Arc::new(lesson.added_to(&reference.masks)?);
        for (sample, left) in samples.iter().zip(left).filter(|(_, left)| !left.is_empty()) {
            *left = reference.left_of(sample, &masks)?;
        }
        Ok(true)
    };
    learner.try_file_mask(&Mask::Order, &mut lesson)?;
    judge_anew(&lesson, &mut left)?;
    for _ in 0..TEXT_ROUNDS {
        has_forms |= learn_lines(&sound(&left), trust, facts, &mut lesson);
        if !judge_anew(&lesson, &mut left)? {
            break;
        }
    }
    learner.try_file_mask(&Mask::Order, &mut lesson)?;
    learner.try_file_mask(&Mask::Content, &mut lesson)?;
    has_forms |= hide_scrolled_lines(&sound(&left), trust, &mut lesson);
    judge_anew(&lesson, &mut left)?;

    let is_in = |one: &Difference, run: &Vec<Difference>| {
        run.iter().any(|it| (it.step, it.kind) == (one.step, one.kind))
    };
    let has_steady_change = left[0].iter().any(|one| left.iter().all(|run| is_in(one, run)));
    let left = left.into_iter().find(|run| !run.is_empty()).unwrap_or_default();
    let wanted_runs = match () {
        () if trust == Trust::OtherBuild || left.iter().any(is_beyond_masks) => 1,
        () if mostly_hidden.is_some() => FOR_VALUES,
        () if has_rare_form => FOR_RARE_FORMS,
        () if has_forms || !left.is_empty() => FOR_FORMS,
        () if varies => FOR_VALUES,
        () => 1,
    };
    Ok(Study { lesson, left, has_steady_change, mostly_hidden, wanted_runs })
}

/// The runs that have no fault.
fn sound(runs: &[Vec<Difference>]) -> Vec<Vec<Difference>> {
    runs.iter().filter(|run| !run.iter().any(is_beyond_masks)).cloned().collect()
}
