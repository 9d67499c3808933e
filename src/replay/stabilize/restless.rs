//! Masks for what never stands still within one run, and so keeps steps from being checkpoints.

use std::sync::Arc;
use std::time::Duration;

use super::masks::mostly_hidden_step;
use crate::cast::{Event, Playback, Reader, Unsettled};
use crate::compare::{Masks, SETTLE, Timeline, changed_rows, narrowest_masks};
use crate::error::Result;
use crate::replay::plan::Plan;
use crate::values::Mask;

/// How long before a step the frames are looked at.
const WINDOW: Duration = Duration::from_millis(400);

/// Text that arrives changes a place once; a spinner changes it again and again.
const MIN_CHANGES: usize = 3;

const MAX_CANDIDATES: usize = 12;
const MAX_FRAMES: usize = 2000;

pub fn masks_that_settle(plan: &Plan) -> Result<Vec<Mask>> {
    let restless = restless_steps(plan, &[])?;
    if restless.is_empty() {
        return Ok(Vec::new());
    }
    let mut masks = candidates(plan, &restless)?;
    let least = restless_steps(plan, &masks)?.len();
    for index in (0..masks.len()).rev() {
        let mask = masks.remove(index);
        if restless_steps(plan, &masks)?.len() > least {
            masks.insert(index, mask);
        }
    }
    Ok(if mostly_hidden_step(plan, &Masks::new(masks.clone())?)?.is_some() { Vec::new() } else { masks })
}

/// When the steps came that had time to settle and did not, with these masks added.
fn restless_steps(plan: &Plan, masks: &[Mask]) -> Result<Vec<Duration>> {
    let masks = Arc::new((*plan.masks).clone().with(masks.iter().cloned())?);
    let (mut timeline, mut times) = (Timeline::new(Reader::open(&plan.path)?, masks), Vec::new());
    while let Some(step) = timeline.next_step()? {
        times
            .extend((step.unsettled == Some(Unsettled::Changing) && step.gap >= SETTLE).then_some(step.time));
    }
    Ok(times)
}

/// Masks for the changes that keep coming shortly before `times`, the most frequent first.
fn candidates(plan: &Plan, times: &[Duration]) -> Result<Vec<Mask>> {
    let mut playback = Playback::new(Reader::open(&plan.path)?);
    let (mut counts, mut last, mut frames) = (Vec::<(Mask, usize)>::new(), None, 0);
    while let Some(timed) = playback.reader.next_event()?.filter(|_| frames < MAX_FRAMES) {
        playback.apply(&timed.event);
        let next_step = times.get(times.partition_point(|time| *time < timed.time));
        if timed.event.is_step() || next_step.is_none_or(|time| *time - timed.time > WINDOW) {
            // What follows a key is its effect.
            last = None;
        } else if matches!(timed.event, Event::Output(_)) && !playback.modes().synchronized_update {
            frames += 1;
            let screen = playback.screen();
            let changes = last.iter().flat_map(|last| changed_rows(last, &screen, &plan.masks));
            for mask in changes.flat_map(|change| narrowest_masks(&change, true)) {
                match counts.iter_mut().find(|(known, _)| *known == mask) {
                    Some((_, count)) => *count += 1,
                    None => counts.push((mask, 1)),
                }
            }
            last = Some(screen);
        }
    }
    counts.retain(|(_, count)| *count >= MIN_CHANGES);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    Ok(counts.into_iter().take(MAX_CANDIDATES).map(|(mask, _)| mask).collect())
}
