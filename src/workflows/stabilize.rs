//! Learns what recordings need in order to pass, and stores that in them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::Workspace;
use super::baseline::Baseline;
use super::masking::{self, Masked};
use super::report::terminal::plain_diff;
use crate::base::error::{Error, Result};
use crate::base::text::{count, one_line};
pub use crate::workflows::replay::stabilize::RUNS;
use crate::workflows::replay::stabilize::{self, CheckResult};
use crate::workflows::replay::{Options, for_each_recording};

/// What a recording needs, or why nothing helps. It is not stored yet.
pub struct Learnt {
    pub name: String,
    baseline: Baseline,
    pub checked: Result<CheckResult>,
}

/// `on_done` gets each as it comes.
pub fn learn(
    workspace: &Workspace,
    paths: &[PathBuf],
    options: &Options,
    runs: NonZeroUsize,
    on_done: impl FnMut(&Learnt),
) -> Result<Vec<Learnt>> {
    let _orphans = workspace.supervise()?;
    workspace.clear_leftovers(paths);
    let project = &workspace.project;
    let learn = |path: &std::path::Path, options: &Options| Learnt {
        name: project.recording_name(path),
        baseline: Baseline::as_it_is(path),
        checked: stabilize::check(project, path, options, runs.get(), false),
    };
    Ok(for_each_recording(project, paths, options, None, learn, on_done))
}

impl Learnt {
    /// One line for each mask, and then the differences that are left.
    pub fn details(&self) -> String {
        let Ok(checked) = &self.checked else { return String::new() };
        let left = checked.unexplained.iter().filter(|left| !left.outcome.differences().is_empty());
        checked.mask_lines() + &left.map(|left| plain_diff(&left.outcome)).collect::<String>()
    }

    /// Whether it passes now, and what was stored.
    pub fn summary(&self, is_dry: bool) -> Result<String> {
        let name = one_line(&self.name);
        let nothing_stored = |error: &Error| error.clone().at(format_args!("nothing was stored in {name}"));
        let checked = self.checked.as_ref().map_err(nothing_stored)?;
        let stored = checked.in_words().filter(|_| !is_dry && checked.cast.is_some());
        match (&checked.unexplained, stored) {
            (Some(left), None) => Err(nothing_stored(&left.why)),
            (Some(left), Some(_)) => {
                Err(left.why.clone().at(format_args!("{name} holds these masks, and still differs")))
            }
            (None, stored) => {
                let stored = stored.as_deref().unwrap_or("Nothing was stored.");
                Ok(format!("{name} passed its check of {}. {stored}", count(checked.runs, "run")))
            }
        }
    }
}

/// Stores what each has learnt, under one entry.
pub fn store(workspace: &mut Workspace, all: &[Learnt]) -> Result<()> {
    let masked = all.iter().filter_map(|learnt| {
        let checked = learnt.checked.as_ref().ok()?;
        Some(Masked {
            baseline: &learnt.baseline,
            cast: checked.cast.as_deref()?,
            lines: checked.mask_lines(),
        })
    });
    masking::store(workspace, &Vec::from_iter(masked), None)
}
