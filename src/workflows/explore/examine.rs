//! From a divergence to a finding: it is reproduced, shrunk, recorded, and confirmed by ordinary replays.

use std::time::{Duration, Instant};

use super::gesture::{Gesture, digest};
use super::player::WalkPace;
use super::seed_recording::SeedRecording;
use super::shrink::shrink;
use super::symptom::{KnownIds, Symptom};
use super::walk::{Divergence, WalkSetup};
use crate::base::Verdict;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::scratch::ScratchPath;
use crate::judge::{Change, DifferenceKind};
use crate::workflows::replay::Outcome;

/// While a hang is shrunk, so long over a key stands for it. Only the confirmation waits the whole time-out.
const SUSPICIOUSLY_SLOW: Duration = Duration::from_millis(500);

/// How many of a walk's last gestures are tried right after its start.
const SHORTCUTS: [usize; 2] = [2, 12];

pub struct Finding {
    /// The recording, made on the old build.
    pub cast: ScratchPath,
    /// How the tested build fails it, without the changes that were known.
    pub outcome: Outcome,
    pub change: Change,
    pub(super) divergence: Divergence,
    /// How many other divergences were grouped with it.
    pub duplicates: usize,
    /// The time ran out, so fewer steps may do.
    pub is_partly_shrunk: bool,
}

impl Finding {
    fn new(cast: ScratchPath, outcome: Outcome, change: Change, divergence: Divergence) -> Self {
        Self { cast, outcome, change, divergence, duplicates: 0, is_partly_shrunk: false }
    }

    pub fn steps(&self) -> usize {
        self.divergence.gestures.len()
    }

    /// The same in each run that finds this change by these steps.
    pub fn id(&self) -> String {
        let ids: Vec<_> = self.divergence.gestures.iter().map(Gesture::id).collect();
        format!("{:08x}", digest((&self.change.id, ids)) as u32)
    }
}

pub enum Examined {
    Found(Box<Finding>),
    /// In its shortest form, it duplicates an earlier finding.
    Duplicate(Box<Divergence>),
    /// Two runs of the old build differ on this input. `true` if they do so at the same place.
    Varies(bool),
    /// It did not come again, or a replay does not see it.
    NotReproduced,
}

pub struct Examiner<'a> {
    pub setup: WalkSetup<'a>,
    /// Shrinking stops then, with the shortest input so far.
    pub deadline: Option<Instant>,
    pub is_duplicate: &'a dyn Fn(&Divergence) -> bool,
    /// Is told the length of each shorter input that still shows the symptom.
    pub on_shorter: &'a dyn Fn(usize),
}

impl Examiner<'_> {
    pub fn examine(&self, unconfirmed: &Divergence) -> Result<Examined> {
        let symptom = &unconfirmed.symptom;
        let gestures = &self.shortcut(unconfirmed)?.unwrap_or_else(|| unconfirmed.gestures.clone());
        let gestures = &Vec::from_iter(gestures.iter().flat_map(Gesture::parts));
        if self.setup.new_build.is_some() {
            let old_twice = WalkSetup { new_build: Some(&self.setup.recording.old), ..self.setup };
            // A swap file that varies says nothing about a screen.
            let matters = |own: &Divergence| !own.is_late || own.symptom.is_same_as(symptom);
            if let Some(own) = old_twice.follow(gestures, matters)?.divergence {
                let is_in_place =
                    own.symptom.kind() == symptom.kind() && own.symptom.place() == symptom.place();
                return Ok(Examined::Varies(is_in_place));
            }
        }
        match self.at_pace(WalkPace::Fast, gestures, symptom)? {
            Examined::NotReproduced if !self.is_late() => self.at_pace(WalkPace::Careful, gestures, symptom),
            examined => Ok(examined),
        }
    }

    /// A long walk is slow to repeat, and mostly only its start and its last gestures matter.
    fn shortcut(
        &self,
        Divergence { symptom, gestures, given, .. }: &Divergence,
    ) -> Result<Option<Vec<Gesture>>> {
        let (start, rest) = gestures.split_at(gestures.len().min(*given));
        let setup = self.setup_for(symptom, WalkPace::Fast);
        for last in SHORTCUTS.into_iter().filter(|last| 2 * last < rest.len()) {
            let shorter = [start, &rest[rest.len() - last..]].concat();
            if let Some(found) = setup.follow(&shorter, |it| it.symptom.is_same_as(symptom))?.divergence {
                return Ok(Some(found.gestures));
            }
        }
        Ok(None)
    }

    fn setup_for(&self, symptom: &Symptom, pace: WalkPace) -> WalkSetup<'_> {
        let longest =
            if symptom.kind() == DifferenceKind::Timeout { SUSPICIOUSLY_SLOW } else { Duration::MAX };
        WalkSetup { pace, patience: self.setup.patience.min(longest), ..self.setup }
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn at_pace(&self, pace: WalkPace, gestures: &[Gesture], symptom: &Symptom) -> Result<Examined> {
        let setup = self.setup_for(symptom, pace);
        let whole = setup.follow(gestures, |divergence| divergence.symptom.is_same_as(symptom))?;
        let Some(first) = whole.divergence else { return Ok(Examined::NotReproduced) };
        let is_same = |divergence: &Divergence| {
            divergence.symptom.is_same_as(symptom) || divergence.has_same_cause(&first)
        };
        let (mut shortest, mut ran_out_of_time) = (first.clone(), false);
        shrink(&first.gestures, |candidate| {
            ran_out_of_time = self.is_late();
            if ran_out_of_time {
                return Ok(None);
            }
            let Some(divergence) = setup.follow(candidate, is_same)?.divergence else { return Ok(None) };
            (self.on_shorter)(divergence.gestures.len());
            shortest = divergence;
            Ok(Some(shortest.gestures.len()))
        })?;
        shortest.is_late = false;
        if (self.is_duplicate)(&shortest) {
            return Ok(Examined::Duplicate(Box::new(shortest)));
        }
        let mut examined = match self.setup.new_build {
            Some(_) => self.confirm_by_replays(shortest)?,
            None => self.confirm_fault(shortest)?,
        };
        if let Examined::Found(finding) = &mut examined {
            finding.is_partly_shrunk = ran_out_of_time;
        }
        Ok(examined)
    }

    fn recorder(&self) -> WalkSetup<'_> {
        WalkSetup {
            new_build: None,
            pace: WalkPace::Careful,
            patience: self.setup.recording.old.timeout(),
            ..self.setup
        }
    }

    fn confirm_by_replays(&self, divergence: Divergence) -> Result<Examined> {
        let (recording, known) = (self.setup.recording, self.setup.known);
        let cast = self.recorder().follow(&divergence.gestures, |_| false)?.into_recording()?;
        let mut outcome = recording.tested().replay(&cast);
        stop_if_interrupted(&outcome)?;
        let is_withheld = outcome.secrecy.is_withheld;
        let mut news = known.unknown_in(outcome.differences().iter().cloned());
        outcome
            .amend(|raw| raw.comparison.differences = news.iter().map(|it| it.difference.clone()).collect());
        news.sort_by_key(|symptom| !symptom.is_same_as(&divergence.symptom));
        let is_confirmed = |symptom: &&Symptom| {
            is_withheld
                || symptom.is_same_as(&divergence.symptom)
                || symptom.kind() == divergence.symptom.kind()
                // To a replay, that may be work that has an end, or a screen that lacks its answer.
                || divergence.symptom.kind() == DifferenceKind::Timeout
        };
        let Some(symptom) = news.iter().find(is_confirmed).filter(|_| outcome.verdict() == Verdict::Differs)
        else {
            return Ok(Examined::NotReproduced);
        };
        let control = recording.old.replay(&cast);
        stop_if_interrupted(&control)?;
        if control.verdict() != Verdict::Same {
            return Ok(Examined::Varies(false));
        }
        let change = symptom.changes[0].clone();
        Ok(Examined::Found(Box::new(Finding::new(cast, outcome, change, divergence))))
    }

    fn confirm_fault(&self, divergence: Divergence) -> Result<Examined> {
        let mut walked = self
            .recorder()
            .follow(&divergence.gestures, |own| own.symptom.is_same_as(&divergence.symptom))?;
        let Some(fault) = walked.divergence.take() else { return Ok(Examined::NotReproduced) };
        let cast = walked.into_recording()?;
        let outcome = self.setup.recording.old.outcome_of_fault(&cast, fault.symptom.difference)?;
        let Some(change) = outcome.changes().into_iter().next() else { return Ok(Examined::NotReproduced) };
        Ok(Examined::Found(Box::new(Finding::new(cast, outcome, change, divergence))))
    }
}

fn stop_if_interrupted(outcome: &Outcome) -> Result<()> {
    outcome.error.clone().filter(|error| error.kind() == ErrorKind::Interrupted).map_or(Ok(()), Err)
}

/// The shortest part of a recording's input on which the new build shows `symptom`.
pub fn shrink_recording(
    recording: &SeedRecording,
    symptom: &Symptom,
    known: &KnownIds,
    on_shorter: &dyn Fn(usize),
) -> Result<Finding> {
    let setup = WalkSetup::of(recording, known);
    let examiner = Examiner { setup, deadline: None, is_duplicate: &|_| false, on_shorter };
    let tries = [
        (WalkPace::Fast, &recording.gestures),
        (WalkPace::Fast, &recording.with_all_pauses),
        (WalkPace::Careful, &recording.with_all_pauses),
    ];
    let mut varies = false;
    for (pace, gestures) in tries {
        match examiner.at_pace(pace, gestures, symptom)? {
            Examined::Found(finding) => return Ok(*finding),
            examined => varies |= matches!(examined, Examined::Varies(_)),
        }
    }
    Err(match varies {
        true => Error::invalid("the old build does not show the same screens twice on the shorter input")
            .with_hint("`tuirec stabilize`, or --mask, leaves out what varies"),
        false => Error::invalid(format!(
            "the two builds, side by side, do not show this change: {}",
            symptom.changes[0].summary
        ))
        .with_hint("the recorded command has to run the old build, and the change has to show in every run"),
    })
}
