//! Starts the program for one run.

use super::attempt::{Attempted, Purpose, attempt};
use super::plan::Plan;
use crate::audit::Program as LoggedProgram;
use crate::cast::{Recipe, Writer};
use crate::error::Result;
use crate::pty::Program;
use crate::scratch::ScratchPath;
use crate::session::{Launch, Session, named_files};
use crate::world::view::Isolation;

/// Starts the program afresh.
pub type Start<'a> = &'a mut dyn FnMut(&Plan) -> Result<Started>;

pub struct Started {
    pub program: Box<dyn Program>,
    pub launch: Launch,
    pub identity: LoggedProgram,
}

pub fn start_on_pty(plan: &Plan) -> Result<Started> {
    let isolation = plan.isolation();
    let mut launch = Launch::prepare(
        &plan.project.root,
        &plan.recipe,
        &plan.secrets,
        plan.http_source(),
        Some(&isolation),
    )?;
    let file = launch.with_real_paths(launch.invocation.program.display().to_string());
    let path = plan.secrets.redact(&plan.project.relative(file.as_ref()).display().to_string());
    let files = named_files(&plan.project.root, &plan.recipe, &plan.secrets);
    let identity = LoggedProgram { path, sha256: launch.program_sha256(), files };
    Ok(Started { program: launch.spawn(plan.outline.header.size)?, launch, identity })
}

impl Plan<'_> {
    pub(super) fn isolation(&self) -> Isolation {
        let has_no_fixture = self.recipe.fixture.is_none();
        let recorded_files = self.outline.observed.files.clone().filter(|_| has_no_fixture);
        let changed_files = if has_no_fixture { self.outline.changed_files.clone() } else { Vec::new() };
        Isolation {
            writable: self.options.writable_in(self.project),
            is_strict: self.options.confine,
            needs_privileges: false,
            expects_probes: !self.outline.probes.is_empty(),
            shows_root: self.outline.printed_root.is_some(),
            recorded_files,
            changed_files,
        }
    }

    pub fn run_once(
        &self,
        start: Start,
        purpose: Purpose,
    ) -> Result<(Attempted, ScratchPath, LoggedProgram)> {
        let (session, cast, identity) = self.open(start)?;
        Ok((attempt(self, session, purpose)?, cast, identity))
    }

    /// Starts the program, with a temporary cast of its run.
    pub fn open(&self, start: Start) -> Result<(Session, ScratchPath, LoggedProgram)> {
        let Started { program, launch, identity } = start(self)?;
        let mut header = self.outline.header.clone();
        header.recipe = Some(Recipe { program_sha256: identity.sha256, ..self.recipe.clone() });
        let (writer, cast) = Writer::temporary(&header)?;
        let mut session = Session::new(program, launch, header.size, Some(writer), self.secrets.clone());
        session.callers.interrupter.clone_from(&self.options.interrupter);
        Ok((session, cast, identity))
    }
}
