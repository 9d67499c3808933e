//! How one recording came out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::Outcome;
use super::timing::Timing;
use crate::base::error::{Error, Result};
use crate::base::scratch::ScratchPath;
use crate::base::{Sha256, Verdict};
use crate::judge::{Change, Comparison, Concern, Difference, Masks};
use crate::project::Project;
use crate::recording::cast::Outline;
use crate::recording::probe::Call;
use crate::recording::secrets::Secrets;
use crate::run::session::HashedProgram;

/// A result while it is put together. It may hold secrets, so no report takes it: [`Self::publish`] redacts it first.
#[derive(Debug, Default)]
pub struct RawOutcome {
    /// The recording, as a `REC` argument names it.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(crate) recorded: AsRecorded,
    pub(crate) run: Run,
    pub(crate) course: Course,
    pub(crate) masks: Arc<Masks>,
    pub(crate) comparison: Comparison,
    pub(crate) error: Option<Error>,
    /// What casts doubt on the verdict.
    pub(crate) warnings: Vec<String>,
    /// What to know, or to run next.
    pub(crate) hints: Vec<String>,
    pub(crate) secrecy: Secrecy,
    /// The run's cast has taken the recording's place.
    pub(crate) updated: bool,
    /// The ids of the changes that the last logged replay of the recording had.
    pub(crate) known_changes: HashSet<String>,
}

/// What the recording says of itself. It has no steps if it could not be read.
#[derive(Debug, Default)]
pub struct AsRecorded {
    pub steps: usize,
    pub program: Option<Sha256>,
    pub duration: Duration,
}

impl AsRecorded {
    pub fn of(outline: &Outline) -> Self {
        let program = outline.header.recipe.as_ref().and_then(|recipe| recipe.program_sha256);
        Self { steps: outline.steps, program, duration: outline.duration }
    }
}

/// What was compared with the recording: the last run of a replay, or the second recording of a `diff`.
#[derive(Debug, Default)]
pub struct Run {
    /// With no secret in it.
    pub command: Vec<String>,
    pub program: Option<HashedProgram>,
    pub probes: Vec<Call>,
    /// The run as a recording, with the original's timing.
    pub cast: Option<NewCast>,
}

/// How a replay went, which its cast does not tell. A `diff` has none of it.
#[derive(Debug, Default)]
pub struct Course {
    /// Mismatches showed once, and never again.
    pub retried: bool,
    /// Those mismatches.
    pub first_run: Vec<Difference>,
    pub runs: usize,
    pub timing: Timing,
    pub handled: Vec<Handled>,
    pub elapsed: Duration,
}

/// What the gate for secrets has found.
#[derive(Debug, Default)]
pub struct Secrecy {
    /// A secret shows in one of the two casts, so neither may be quoted or committed.
    pub is_withheld: bool,
    /// All that the run knew, for the texts that its entry adds.
    pub secrets: Secrets,
}

#[derive(Debug)]
pub enum NewCast {
    Temporary(ScratchPath),
    /// The second recording of a `diff`.
    Given(PathBuf),
}

impl NewCast {
    pub fn path(&self) -> &Path {
        match self {
            Self::Temporary(path) => path,
            Self::Given(path) => path,
        }
    }
}

/// A handler that ran, and the step that it came before.
#[derive(Clone, Debug, Serialize)]
pub struct Handled {
    pub step: usize,
    pub regex: String,
}

impl RawOutcome {
    pub(crate) fn about(project: &Project, path: &Path) -> Self {
        Self { name: project.recording_name(path), path: path.to_owned(), ..Self::default() }
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match (&self.error, &self.comparison.differences[..]) {
            (Some(_), _) => Verdict::Error,
            (None, []) => Verdict::Same,
            (None, _) => Verdict::Differs,
        }
    }

    /// The recording's name as a word of a command.
    pub(crate) fn quoted_name(&self) -> String {
        shell_words::quote(&self.name).into_owned()
    }
}

impl Outcome {
    /// Whether the program behaved as recorded.
    pub fn verdict(&self) -> Verdict {
        RawOutcome::verdict(self)
    }

    /// What differs, in the order of the steps.
    pub fn differences(&self) -> &[Difference] {
        &self.comparison.differences
    }

    /// Whether a mismatch showed in one run, and in none of the seven after it.
    pub fn retried(&self) -> bool {
        self.course.retried
    }

    /// Empty unless the verdict is `differs`.
    pub(crate) fn changes(&self) -> Vec<Change> {
        match self.verdict() {
            Verdict::Differs => {
                let all = Change::all_of(&self.comparison, &self.name, self.secrecy.is_withheld).into_iter();
                all.map(|change| Change { new: !self.known_changes.contains(&change.id), ..change }).collect()
            }
            Verdict::Same | Verdict::Error => Vec::new(),
        }
    }

    pub(crate) fn concerns(&self) -> Vec<Concern> {
        Concern::all_in(&self.comparison, self.recorded.steps)
    }

    /// The file of this run's cast.
    pub(crate) fn run_cast(&self) -> Result<&Path> {
        self.run.cast.as_ref().map(NewCast::path).ok_or_else(|| Error::invalid("the replay did not run"))
    }

    /// One of the `results` that `--json` prints.
    pub(crate) fn to_json(&self) -> Value {
        json!({
            "recording": self.name,
            "verdict": self.verdict(),
            "steps": self.recorded.steps,
            "checked": self.comparison.checked,
            "retried": self.course.retried,
            "runs": self.course.runs,
            "handled": self.course.handled,
            "first_run": self.course.first_run,
            "clock": self.course.timing.clock,
            "unproved_pauses": 0,
            "updated": self.updated,
            "differences": self.differences(),
            "notices": self.comparison.notices,
            "omitted_differences": self.comparison.omitted,
            "stopped": self.comparison.stopped,
            "error": self.error.as_ref().map(Error::message),
            "warnings": self.warnings,
            "hints": self.all_hints().collect::<Vec<_>>(),
            "program": self.run.program,
            "recorded_ms": self.recorded.duration.as_millis(),
            "processor_ms": self.course.timing.processor_time.map(|time| time.as_millis()),
            "elapsed_ms": self.course.elapsed.as_millis(),
        })
    }

    pub(crate) fn all_hints(&self) -> impl Iterator<Item = &str> {
        self.error.iter().filter_map(Error::hint).chain(self.hints.iter().map(String::as_str))
    }
}

/// The worst verdict.
pub fn overall_verdict<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Verdict {
    outcomes.into_iter().map(Outcome::verdict).max().unwrap_or(Verdict::Same)
}
