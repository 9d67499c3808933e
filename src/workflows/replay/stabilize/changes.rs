//! The masks for changes that a user has named.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::known_kinds::Facts;
use super::lesson::Lesson;
use super::samples::Reference;
use super::study::study;
use super::trust::Trust;
use crate::base::Mask;
use crate::base::error::{Error, Result};
use crate::judge::{Change, Difference, DifferenceKind, Masks, changes_in};

fn ids_of<'a>(differences: impl IntoIterator<Item = &'a Difference>) -> HashSet<String> {
    differences.into_iter().flat_map(Change::of).map(|change| change.id).collect()
}

/// Each change's id, with those of the changed words that it stands for. A mask may cover only some of them.
fn words_by_change(differences: &[Difference]) -> Vec<(String, HashSet<String>)> {
    let changes = changes_in(differences);
    let listed: HashSet<_> = changes.iter().map(|change| change.id.clone()).collect();
    let words_of = |change: Change| {
        let all = ids_of(change.differences.iter().map(|place| &differences[*place]));
        let words =
            if all.contains(&change.id) { HashSet::from([change.id.clone()]) } else { &all - &listed };
        (change.id, words)
    };
    changes.into_iter().map(words_of).collect()
}

/// The fewest masks that make these changes of `run` go, and the ids of all the changes that they cover.
pub fn masks_for_changes(
    recording: &Path,
    run: &Path,
    masks: &Arc<Masks>,
    ids: &HashSet<String>,
) -> Result<(Lesson, HashSet<String>)> {
    let reference = Reference::of(recording, masks)?;
    let samples = [reference.sample(run, None)?];
    let changes = words_by_change(&samples[0].differences);
    let named = changes.iter().filter(|(id, _)| ids.contains(id));
    let ids = &named.flat_map(|(_, words)| words.iter().cloned()).collect::<HashSet<_>>();
    let left = |lesson: &Lesson| -> Result<_> {
        Ok(ids_of(&reference.left_of(&samples[0], &Arc::new(lesson.added_to(masks)?))?))
    };
    let mut lesson = study(&reference, &samples, Trust::AnyChange, &Facts::default())?.lesson;
    for Difference { kind, subject, .. } in &samples[0].differences {
        // These kinds are masked by name.
        let what = match kind {
            DifferenceKind::Drawing => "that way of drawing",
            DifferenceKind::Cost => "that cost",
            _ => continue,
        };
        subject.iter().for_each(|name| lesson.add(Mask::Regex(regex::escape(name)), None, what));
    }
    for index in (0..lesson.masks().len()).rev() {
        let fewer = lesson.without(index);
        if left(&fewer)?.is_disjoint(ids) {
            lesson = fewer;
        }
    }
    let left = left(&lesson)?;
    if lesson.is_empty() || !left.is_disjoint(ids) {
        return Err(Error::invalid("no mask is fit for this change")
            .with_hint("accept it, or store a mask of your own with `tuirec edit REC --mask REGEX`"));
    }
    let covered = changes.into_iter().filter(|(_, words)| !words.is_empty() && words.is_disjoint(&left));
    Ok((lesson, covered.map(|(id, _)| id).collect()))
}
