//! Starts the program for one run.

use std::time::Duration;

use super::Pace;
use super::attempt::{Finished, RunPlan, attempt};
use super::plan::Plan;
use crate::base::ClockTime;
use crate::base::error::Result;
use crate::base::scratch::ScratchPath;
use crate::os::{Conflict, Program, Stops};
use crate::recording::cast::{Recipe, Writer};
use crate::run::session::{HashedProgram, Launch, Session, TimeOptions, named_files, note_build};
use crate::run::view::Isolation;

/// Starts the program afresh.
pub type Start<'a> = &'a mut dyn FnMut(&Plan, TimeOptions) -> Result<Started>;

pub struct Started {
    pub program: Box<dyn Program>,
    pub launch: Launch,
    pub identity: HashedProgram,
}

/// A program that has just started, and the temporary cast of its run.
pub struct Opened {
    pub session: Session,
    pub cast: ScratchPath,
    pub program: HashedProgram,
}

pub fn start_on_pty(plan: &Plan, time: TimeOptions) -> Result<Started> {
    let (root, isolation) = (&plan.project.root, plan.isolation());
    let mut launch =
        Launch::prepare(root, &plan.recipe, &plan.secrets, plan.http_source(), Some(&isolation), time)?;
    let file = launch.with_real_paths(launch.invocation.program.display().to_string());
    let path = plan.project.relative(file.as_ref()).display().to_string();
    let files = named_files(root, &plan.recipe, &plan.secrets);
    // A large program is hashed while it starts.
    let program = launch.spawn(plan.outline.header.size)?;
    let identity = HashedProgram { path, sha256: launch.program_sha256(), files };
    Ok(Started { program, launch, identity })
}

impl Plan<'_> {
    pub(super) fn isolation(&self) -> Isolation {
        let has_no_fixture = self.recipe.fixture.is_none();
        Isolation {
            writable: self.options.writable_in(self.project),
            may_start: self.options.may_start.clone(),
            is_strict: self.options.confine,
            is_sealed: self.options.is_sealed,
            has_side_commands: !self.outline.shell_times.is_empty(),
            needs_privileges: self.conflict.get() == Some(&Conflict::Privileges),
            expects_probes: !self.outline.probes.is_empty(),
            shows_root: self.outline.printed_root.is_some(),
            recorded_files: self.outline.observed.files.clone().filter(|_| has_no_fixture),
            changed_files: if has_no_fixture { self.outline.changed_files.clone() } else { Vec::new() },
        }
    }

    /// A run that fails since the program cannot do its job under the quick tracer does not count.
    pub fn run_once(&self, start: Start, run_plan: &RunPlan) -> Result<Finished> {
        let run = attempt(
            self,
            self.open(start, TimeOptions { may_share_processor: true, ..self.time(run_plan.date_shift) })?,
            run_plan,
        )?;
        let conflict =
            run.conflict.filter(|_| (run.differs() || run_plan.survey.is_some()) && run.may_be_repeated);
        match conflict.is_some_and(|conflict| self.conflict.set(conflict).is_ok()) {
            true => self.run_once(start, run_plan),
            false => Ok(run),
        }
    }

    pub fn time(&self, date_shift: Duration) -> TimeOptions {
        TimeOptions {
            date: Some(self.outline.header.start_date().unwrap_or_else(ClockTime::next_second) + date_shift),
            is_virtual: self.options.pace == Pace::Fast,
            stops: if self.conflict.get().is_some() { Stops::AtEveryCall } else { Stops::Filtered },
            may_share_processor: false,
        }
    }

    pub fn open(&self, start: Start, time: TimeOptions) -> Result<Opened> {
        let Started { program, launch, identity } = start(self, time)?;
        let mut header = self.outline.header.clone();
        let recipe = header.recipe.insert(Recipe {
            program_sha256: identity.sha256,
            cost: None,
            ..self.recipe.clone()
        });
        note_build(&self.project.root, recipe, &self.secrets);
        let (writer, cast) = Writer::temporary(&header)?;
        let mut session = Session::new(program, launch, header.size, Some(writer), self.secrets.clone());
        session.callers.interrupter.clone_from(&self.options.interrupter);
        Ok(Opened { session, cast, program: identity })
    }
}
