//! What the judge has found in one run.

use std::fmt;

use serde::Serialize;

use super::masks::Visible;
use super::{Action, Difference, DifferenceKind, Masks, Step};
use crate::base::error::{Error, Result};
use crate::recording::cast::{Outline, StopReason};

/// Past this many, differences are counted and not kept.
const MAX_DIFFERENCES: usize = 1000;

/// What comparing found, in a replay or between two recordings.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The steps that were compared.
    pub checked: usize,
    /// The inputs among them.
    pub checked_inputs: usize,
    /// Masks left nothing of some step's screen, which is then not among the checked.
    has_hidden_step: bool,
    has_seen_text: bool,
    pub differences: Vec<Difference>,
    pub omitted: usize,
    /// Differences of the kinds that do not decide the verdict.
    pub notices: Vec<Difference>,
    /// The kinds that do. With none, all do.
    only: Vec<DifferenceKind>,
    pub stopped: Option<Stop>,
    /// The run lost step, and went on because it was told to.
    pub typed_blind: bool,
    /// It was refused a connection to a server.
    pub went_past_proxy: bool,
    /// Files that are not as recorded, and that the run could not start with as the recording did.
    pub uncompared_files: Vec<String>,
}

/// Why a replay did not reach the recording's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Stop {
    pub step: usize,
    pub reason: StopReason,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stopped at step {}: {}", self.step, self.reason)
    }
}

impl Comparison {
    pub fn deciding_by(only: &[DifferenceKind]) -> Self {
        Self { only: only.to_vec(), ..Self::default() }
    }

    /// A hang always decides: nothing after it is proof of anything.
    pub fn decides_by(&self, kind: DifferenceKind) -> bool {
        self.only.is_empty() || self.only.contains(&kind) || kind == DifferenceKind::Timeout
    }

    /// A run that stopped early has not shown that the rest is right, so what stopped it decides.
    pub fn require_whole_run(&mut self) {
        if self.stopped.is_some() && self.differences.is_empty() {
            let exit = self.notices.iter().rposition(|notice| notice.kind == DifferenceKind::Exit);
            let cause = exit.or(self.notices.len().checked_sub(1));
            self.differences.extend(cause.map(|index| self.notices.remove(index)));
        }
    }

    pub fn stop_reason(&self) -> Option<StopReason> {
        self.stopped.map(|stop| stop.reason)
    }

    /// Also those that were not kept.
    pub fn count(&self) -> usize {
        self.differences.len() + self.omitted
    }

    /// Counts a step whose screen was compared, unless the masks hid all of it.
    pub fn count_compared(&mut self, step: &Step, masks: &Masks) {
        match masks.at(step.number).visible(&step.screen) {
            Visible::Nothing => self.has_hidden_step = true,
            visible => {
                self.has_seen_text |= visible == Visible::Text;
                self.checked += 1;
                self.checked_inputs += usize::from(matches!(step.action, Action::Input(_)));
            }
        }
    }

    /// Keeps the differences in the order of their steps, after those of kind `context`. The first of each kind is always kept.
    pub fn add(&mut self, differences: impl IntoIterator<Item = Difference>) {
        for difference in differences {
            if !self.decides_by(difference.kind) {
                let is_first = self.notices.iter().all(|notice| notice.kind != difference.kind);
                self.notices.extend((self.notices.len() < MAX_DIFFERENCES || is_first).then_some(difference));
            } else if self.differences.len() >= MAX_DIFFERENCES && self.has(difference.kind) {
                self.omitted += 1;
            } else {
                let rank = |one: &Difference| (one.kind != DifferenceKind::Context, one.step);
                let place = self.differences.partition_point(|earlier| rank(earlier) <= rank(&difference));
                self.differences.insert(place, difference);
            }
        }
    }

    /// Whether a difference at this step could be among those that were only counted.
    pub fn may_have_omitted(&self, step: usize) -> bool {
        self.omitted > 0 && self.differences.get(MAX_DIFFERENCES - 1).is_some_and(|last| last.step <= step)
    }

    pub fn has(&self, kind: DifferenceKind) -> bool {
        self.differences.iter().any(|difference| difference.kind == kind)
    }

    /// Fails a run that has no difference only because nothing was checked.
    pub fn require_proof(&self, recording: &Outline, name: &str) -> Result<()> {
        let never_still = |message| {
            let hint = format!("`tuirec stabilize {}` masks a spinner or a clock", shell_words::quote(name));
            Err(Error::invalid(message).with_hint(hint))
        };
        match self {
            _ if !self.differences.is_empty() => Ok(()),
            Self { has_hidden_step: true, has_seen_text: false, .. } => {
                let hint = "narrow the masks, or limit them with --mask-steps, --mask-rows or --mask-cols";
                Err(Error::invalid("nothing was checked: the masks hide all the text on every screen")
                    .with_hint(hint))
            }
            _ if self.has_hidden_step || recording.is_assert_only() => Ok(()),
            Self { checked_inputs: 0, .. } if recording.inputs > 0 => {
                never_still("no input could be checked: the screen was still changing before each one")
            }
            Self { checked: 0, .. } => never_still("nothing could be checked: the screen never stood still"),
            _ => Ok(()),
        }
    }
}
