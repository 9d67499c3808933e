//! A recording and the runs that are compared with it, as the judge sees them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::error::Result;
use crate::judge::{Difference, DifferenceKind, Masks, Step, Timeline, compare_casts};
use crate::recording::cast::{FileChanges, Outline, Reader};
use crate::terminal::screen::Screen;

pub struct Reference {
    pub path: PathBuf,
    pub steps: Vec<Step>,
    pub files: Option<FileChanges>,
    /// Those that hold before any run is looked at.
    pub masks: Arc<Masks>,
}

/// One run.
pub struct Sample {
    cast: PathBuf,
    /// From this step on, the run may show other screens only because of an earlier difference.
    derailed_at: usize,
    /// Of each step that was compared: its screen, if that is not the recorded one.
    screens: BTreeMap<usize, Option<Screen>>,
    files: Option<FileChanges>,
    pub differences: Vec<Difference>,
}

pub fn is_beyond_masks(difference: &Difference) -> bool {
    matches!(difference.kind, DifferenceKind::Exit | DifferenceKind::Timeout)
}

impl Reference {
    pub fn of(path: &Path, masks: &Arc<Masks>) -> Result<Self> {
        let (mut timeline, mut steps) = (Timeline::new(Reader::open(path)?, Arc::clone(masks)), Vec::new());
        while let Some(step) = timeline.next_step()? {
            steps.push(step);
        }
        Ok(Self {
            path: path.to_owned(),
            steps,
            files: Outline::of(path)?.observed.files,
            masks: Arc::clone(masks),
        })
    }

    pub fn sample(&self, cast: &Path, derailed_at: Option<usize>) -> Result<Sample> {
        let (derailed_at, mut screens) = (derailed_at.unwrap_or(usize::MAX), BTreeMap::new());
        let comparison =
            compare_casts(Reader::open(&self.path)?, Reader::open(cast)?, &self.masks, |was, is| {
                if let Some(is) =
                    is.filter(|is| was.is_checkpoint() && is.is_checkpoint() && was.number < derailed_at)
                {
                    let is_same = was.screen == is.screen
                        || self.masks.at(was.number).same_screen(&was.screen, &is.screen);
                    screens.insert(was.number, (!is_same).then(|| is.screen.clone()));
                }
            })?;
        // Nothing is learnt from a run after it has crashed or hung.
        let failed_at = comparison.differences.iter().find(|one| is_beyond_masks(one)).map(Difference::step);
        screens.retain(|step, _| failed_at.is_none_or(|failed| *step < failed));
        let files = Outline::of(cast)?.observed.files.filter(|_| failed_at.is_none());
        let mut sample =
            Sample { cast: cast.to_owned(), derailed_at, screens, files, differences: Vec::new() };
        sample.differences = sample.that_count(comparison.differences);
        Ok(sample)
    }

    /// The differences of a run that are left under `masks`.
    pub fn left_of(&self, sample: &Sample, masks: &Arc<Masks>) -> Result<Vec<Difference>> {
        if sample.differences.is_empty() {
            return Ok(Vec::new());
        }
        let comparison =
            compare_casts(Reader::open(&self.path)?, Reader::open(&sample.cast)?, masks, |_, _| {})?;
        Ok(sample.that_count(comparison.differences))
    }
}

impl Sample {
    fn that_count(&self, mut differences: Vec<Difference>) -> Vec<Difference> {
        differences.retain(|one| one.step < self.derailed_at || one.kind == DifferenceKind::Request);
        differences
    }

    pub fn is_whole(&self) -> bool {
        self.derailed_at == usize::MAX
    }

    /// `None` if the step was not compared in this run.
    pub fn screen_at<'a>(&'a self, step: &'a Step) -> Option<&'a Screen> {
        self.screens.get(&step.number).map(|screen| screen.as_ref().unwrap_or(&step.screen))
    }

    pub fn differs_at(&self, step: &Step) -> bool {
        matches!(self.screens.get(&step.number), Some(Some(_)))
    }

    pub fn files(&self, steps: usize) -> Option<&FileChanges> {
        self.files.as_ref().filter(|_| steps < self.derailed_at)
    }
}
