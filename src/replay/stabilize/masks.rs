//! Masks for what differs between two runs of one program.

use std::sync::Arc;

use super::Lesson;
use crate::cast::Reader;
use crate::compare::{Difference, DifferenceKind, Masks, Timeline, narrowest_masks};
use crate::error::{Error, ErrorKind, Result};
use crate::project::presets::GENERAL;
use crate::replay::Outcome;
use crate::replay::plan::Plan;
use crate::values::Mask;

pub fn masks_for(plan: &Plan, outcome: &Outcome, learnt: &[Lesson]) -> Result<Vec<Mask>> {
    let refusal = |message: String| Error::new(ErrorKind::StepFailed, message);
    let mut masks = Vec::new();
    for mask in outcome.differences().iter().flat_map(masks_that_hide) {
        if !masks.contains(&mask) && !learnt.contains(&Lesson::Mask(mask.clone())) {
            masks.push(mask);
        }
    }
    if masks.is_empty() {
        return Err(refusal("no mask hides this difference".into()).with_hint(
            "check that the program is the one that was recorded; --fixture and --env pin what it reads",
        ));
    }
    let learnt =
        learnt.iter().filter_map(|lesson| if let Lesson::Mask(mask) = lesson { Some(mask) } else { None });
    match mostly_hidden_step(plan, &Masks::new(learnt.chain(&masks).cloned())?)? {
        None => Ok(masks),
        Some(step) => Err(refusal(format!("masks would hide most of the screen at step {step}")).with_hint(
            "such a recording would prove little; pin what varies with --fixture or --env, or mask by hand",
        )),
    }
}

fn masks_that_hide(difference: &Difference) -> Vec<Mask> {
    let of_rows =
        |on_screen| difference.rows.iter().flat_map(|row| narrowest_masks(row, on_screen)).collect();
    match difference.kind {
        DifferenceKind::Text | DifferenceKind::Style => of_rows(true),
        DifferenceKind::Scrollback => of_rows(false),
        DifferenceKind::Probe => {
            let has_match = |mask: &Mask, calls: &[String]| {
                Masks::new([mask.clone()])
                    .is_ok_and(|masks| calls.iter().any(|call| masks.blot(call) != *call))
            };
            let general = GENERAL.iter().flat_map(|preset| preset.all_masks());
            let in_both = |mask: &Mask| {
                has_match(mask, &difference.missing_calls) && has_match(mask, &difference.extra_calls)
            };
            general.filter(in_both).collect()
        }
        _ => Vec::new(),
    }
}

/// A screen that holds little more than a clock can still be masked, so up to one row's worth is free.
pub fn mostly_hidden_step(plan: &Plan, masks: &Masks) -> Result<Option<usize>> {
    let mut timeline = Timeline::new(Reader::open(&plan.path)?, Arc::clone(&plan.masks));
    while let Some(step) = timeline.next_step()? {
        let (mut written, mut hidden) = (0, 0);
        for (row, spans) in step.screen.rows.iter().zip(masks.spans(&step.screen)) {
            for cell in row.cells().filter(|cell| !cell.is_blank()) {
                written += 1;
                hidden += usize::from(spans.iter().any(|span| span.cols.contains(&cell.col)));
            }
        }
        if 2 * hidden > written && hidden > usize::from(step.screen.size.cols()) {
            return Ok(Some(step.number));
        }
    }
    Ok(None)
}
