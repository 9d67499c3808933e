//! A recording's program, or a new build of it, for input that the recording does not have.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::outcome::{AsRecorded, Run};
use super::plan::Plan;
use super::start::{Opened, start_on_pty};
use super::{NewCast, Options, Outcome, RawOutcome, replay};
use crate::base::Scope;
use crate::base::error::Result;
use crate::base::scratch::ScratchPath;
use crate::judge::{Comparison, Difference, Masks, RequestRules, ScrolledLines};
use crate::project::Project;
use crate::recording::cast::Outline;
use crate::run::session::{Answers, PresetHolds, Scrolled, Session};

pub struct Build<'a>(Plan<'a>);

impl<'a> Build<'a> {
    /// The recording's step numbers mean nothing for other input, so its holds go, and its masks hold at every step.
    pub fn new(project: &'a Project, path: &Path, options: &'a Options) -> Result<Self> {
        let mut plan = Plan::new(project, path, options)?;
        let recipe = &mut plan.recipe;
        let masks = std::mem::take(&mut recipe.masks).into_iter().chain(options.masks.iter().cloned());
        for (mask, scope) in masks.map(|mask| mask.into_parts()) {
            recipe.masks.push(mask.within(Scope { steps: None, ..scope })?);
        }
        recipe.presets.extend(options.presets.iter().map(|name| project.preset_name(name, &project.root)));
        (recipe.holds, recipe.cost, recipe.longest_waits_ms) = Default::default();
        (recipe.input_sha256, recipe.assert_only) = Default::default();
        plan.masks = Arc::new(plan.masks.at_every_step());
        Ok(Self(plan))
    }

    pub fn outline(&self) -> &Outline {
        &self.0.outline
    }

    pub fn masks(&self) -> &Arc<Masks> {
        &self.0.masks
    }

    pub fn holds(&self) -> &PresetHolds {
        &self.0.preset_holds
    }

    pub fn timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Starts the program in a fresh copy of its fixture. `masks` apply to the lines that scroll off.
    pub fn start(&self, masks: &Arc<Masks>) -> Result<(Session, ScratchPath)> {
        let Opened { mut session, cast, .. } = self.0.open(&mut start_on_pty, self.0.time(Duration::ZERO))?;
        session.terminal.answers = Some(Answers::as_recorded(&self.0.outline));
        session.terminal.scrolled = Scrolled::Compared(ScrolledLines::new(session.size(), Arc::clone(masks)));
        session.handlers = self.0.handlers.clone();
        Ok((session, cast))
    }

    pub fn request_rules(&self) -> &RequestRules {
        &self.0.request_rules
    }

    /// An ordinary replay of `cast` with this build.
    pub fn replay(&self, cast: &Path) -> Outcome {
        replay(self.0.project, cast, self.0.options)
    }

    /// For a fault that this build shows by itself, in the run `cast`.
    pub fn outcome_of_fault(&self, cast: &Path, fault: Difference) -> Result<Outcome> {
        let (project, outline, mut comparison) = (self.0.project, Outline::of(cast)?, Comparison::default());
        comparison.checked = outline.steps;
        comparison.add([fault]);
        let (command, copy) =
            (self.0.recipe.command(), crate::recording::cast::copy_with_header(cast, &outline.header)?);
        let raw = RawOutcome {
            comparison,
            recorded: AsRecorded::of(&outline),
            masks: Arc::clone(&self.0.masks),
            run: Run { command, cast: Some(NewCast::Temporary(copy)), ..Run::default() },
            ..RawOutcome::about(project, cast)
        };
        Ok(raw.publish(project, &self.0.secrets))
    }
}
