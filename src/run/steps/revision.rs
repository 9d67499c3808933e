//! The steps of an edit. Each knows the recorded step that it comes from, so that the clock and the recorded
//! HTTP answers keep in step with it.

use std::collections::VecDeque;

use similar::{Algorithm, DiffTag};

use super::Script;
use super::listing::{ListedStep, Listing};
use super::repairs::{Repairs, identity, singly};
use super::step::ScriptStep;
use crate::base::error::{Error, Result};
use crate::judge::Pattern;

pub(super) struct Planned {
    pub step: ScriptStep,
    /// For an error.
    pub place: String,
    /// `None` for a step that is new.
    pub origin: Option<ListedStep>,
}

pub struct Revision<'a> {
    pub(super) listing: &'a Listing,
    /// Those that are still to run.
    pub(super) planned: VecDeque<Planned>,
    pub(super) insertions: &'a [(Pattern, Vec<ScriptStep>)],
    /// The recorded step before which the user gets the keyboard.
    pub(super) handover: Option<usize>,
    /// False while a repair has found nothing to do.
    pub has_changed: bool,
}

impl<'a> Revision<'a> {
    fn unchanged(listing: &'a Listing) -> Result<Self> {
        let mut planned = VecDeque::new();
        for line in &listing.lines {
            let place = format!("step {}", line.steps.start);
            for (_, step) in Script::parse(&line.text, &place)?.steps {
                planned.push_back(Planned { step, place: place.clone(), origin: Some(line.clone()) });
            }
        }
        Ok(Self { listing, planned, insertions: &[], handover: None, has_changed: false })
    }

    pub fn of_script(listing: &'a Listing, script: &Script) -> Result<Self> {
        let mut planned = VecDeque::new();
        for (position, step) in &script.steps {
            let place = format!("{}:{position}", script.source_name);
            planned.extend(singly(step).into_iter().map(|step| Planned {
                step,
                place: place.clone(),
                origin: None,
            }));
        }
        if planned.is_empty() {
            return Err(Error::invalid("there are no steps").at(&script.source_name));
        }
        let old = Self::unchanged(listing)?;
        let [was, is] =
            [&old.planned, &planned].map(|all| Vec::from_iter(all.iter().map(|one| identity(&one.step))));
        for block in similar::capture_diff_slices(Algorithm::Myers, &was, &is) {
            if block.tag() == DiffTag::Equal {
                for (from, to) in block.old_range().zip(block.new_range()) {
                    planned[to].origin.clone_from(&old.planned[from].origin);
                }
            }
        }
        Ok(Self { planned, has_changed: true, ..old })
    }

    pub fn of_repairs(listing: &'a Listing, repairs: &'a Repairs) -> Result<Self> {
        let mut revision = Self { insertions: &repairs.insertions, ..Self::unchanged(listing)? };
        for old in std::mem::take(&mut revision.planned) {
            let Some(steps) = repairs.replacement_for(&old.step) else {
                revision.planned.push_back(old);
                continue;
            };
            revision.has_changed = true;
            let origin = old.origin.map(|line| ListedStep::new(line.text, line.steps));
            let new = |step: &ScriptStep| Planned {
                step: step.clone(),
                place: old.place.clone(),
                origin: origin.clone(),
            };
            revision.planned.extend(steps.iter().map(new));
        }
        Ok(revision)
    }

    /// `listing` is split at `step`.
    pub fn with_handover(listing: &'a Listing, step: usize) -> Result<Self> {
        Ok(Self { handover: Some(step), has_changed: true, ..Self::unchanged(listing)? })
    }

    /// False if no step has changed and there is nothing to insert. Only a run shows where an insertion is due.
    pub fn needs_run(&self) -> bool {
        self.has_changed || !self.insertions.is_empty()
    }

    /// The variables that its `secret` steps type.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let inserted = self.insertions.iter().flat_map(|(_, steps)| steps);
        self.planned.iter().map(|planned| &planned.step).chain(inserted).filter_map(|step| match step {
            ScriptStep::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The recorded steps that a failure has left undone, as a script.
    pub fn rest(&self) -> String {
        self.planned
            .iter()
            .flat_map(|planned| &planned.origin)
            .map(|line| format!("{}\n", line.text))
            .collect()
    }
}
