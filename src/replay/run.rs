//! Replays one recording: runs it, confirms a mismatch in another run, and sums up.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::attempt::{Attempted, Finished, Purpose, attempt};
use super::confirm::Confirmed;
use super::outcome::Handled;
use super::outcome::{AsRecorded, Run};
use super::plan::Plan;
use super::{NewCast, Options, Outcome, StopReason};
use crate::audit::Program as LoggedProgram;
use crate::cast::{Recipe, Writer};
use crate::error::Result;
use crate::project::Project;
use crate::pty::{Program, signals};
use crate::scratch::ScratchPath;
use crate::secrets::{Secrets, seal};
use crate::session::{Launch, Session, named_files, program_sha256};
use crate::values::Verdict;

/// Starts the program afresh.
pub type Start<'a> = &'a mut dyn FnMut(&Plan) -> Result<Started>;

pub struct Started {
    pub program: Box<dyn Program>,
    pub launch: Launch,
    pub identity: LoggedProgram,
}

pub fn replay(project: &Project, path: &Path, options: &Options) -> Outcome {
    let began = Instant::now();
    let mut outcome = match signals::check_stop().and_then(|()| Plan::new(project, path, options)) {
        Ok(plan) => plan.replay(&mut start_on_pty),
        Err(error) => {
            let mut outcome = Outcome { error: Some(error), ..Outcome::about(project, path) };
            outcome.pass_gate(project, &Secrets::at_hand(&project.config.secrets));
            outcome
        }
    };
    outcome.course.elapsed = began.elapsed();
    outcome
}

pub fn start_on_pty(plan: &Plan) -> Result<Started> {
    let mut launch = Launch::prepare(&plan.project.root, &plan.recipe, &plan.secrets, plan.http_source())?;
    if plan.options.confine {
        launch.expects_probes |= !plan.outline.probes.is_empty();
        launch.confine()?;
    }
    let file = &launch.invocation.program;
    let path = plan.secrets.redact(&plan.project.relative(file).display().to_string());
    let files = named_files(&plan.project.root, &plan.recipe, &plan.secrets);
    let identity = LoggedProgram { path, sha256: program_sha256(file), files };
    Ok(Started { program: launch.spawn(plan.outline.header.size)?, launch, identity })
}

impl Plan<'_> {
    pub fn replay(&self, start: Start) -> Outcome {
        let mut outcome = Outcome {
            recorded: AsRecorded::of(&self.outline),
            run: Run { command: self.recipe.command(), ..Run::default() },
            masks: Arc::clone(&self.masks),
            warnings: self.warnings(),
            ..Outcome::about(self.project, &self.path)
        };
        let mut secrets = self.secrets.clone();
        outcome.error = self.run_until_sure(start, &mut outcome, &mut secrets).err();
        outcome.pass_gate(self.project, &secrets);
        self.add_hints(&mut outcome);
        outcome
    }

    /// `secrets` gains those that the run learns.
    fn run_until_sure(&self, start: Start, outcome: &mut Outcome, secrets: &mut Secrets) -> Result<()> {
        let (Confirmed { run, cast, program, excused, first_run }, failed_repetition) = self.repeat(start)?;
        let Finished { comparison, stopped, typed_blind, timing, mut session, .. } = run;
        seal(&cast, session.secrets())?;
        secrets.clone_from(session.secrets());
        outcome.course.retried = first_run.is_some() && comparison.differences.is_empty();
        outcome.course.first_run = first_run.filter(|_| outcome.course.retried).unwrap_or_default();
        outcome.run.probes = session.gathered.probes.drain(..).map(|(_, call)| call).collect();
        (outcome.comparison, outcome.course.stopped, outcome.course.typed_blind) =
            (comparison, stopped, typed_blind);
        (outcome.run.program, outcome.run.cast) = (Some(program), Some(NewCast::Temporary(cast)));
        outcome.course.timing = timing;
        let handled = session.handlers.ran.drain(..);
        outcome.course.handled =
            handled.map(|(step, regex)| Handled { step, regex: secrets.redact(&regex) }).collect();
        outcome.hints.extend(timing.notice_of_slowness());
        if let Some(number @ 2..) = failed_repetition {
            outcome.hints.push(format!("it differs only now and then: this was repetition {number}"));
        }
        excused.name_in(outcome);
        if self.recipe.assert_only {
            return Ok(());
        }
        outcome.comparison.require_visible_text()?;
        match outcome.course.stopped {
            Some(_) => Ok(()),
            None => outcome.comparison.require_checked_input(self.outline.inputs, &outcome.name),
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

    fn add_hints(&self, outcome: &mut Outcome) {
        let name = outcome.quoted_name();
        if self.outline.replies.refuses_cursor_style() {
            outcome
                .hints
                .push("the recording holds a terminal reply that vim runs as keys; record it again".into());
        }
        if outcome.course.retried {
            outcome.hints.push(format!(
                "it matched only in a second run, at the recorded pace; `tuirec stabilize {name}` makes it fast again"
            ));
        }
        if outcome.verdict() != Verdict::Differs {
            return;
        }
        outcome.hint_at_masks();
        outcome.hints.extend(self.request_hints(&outcome.comparison.differences));
        if self.changes_files() {
            outcome.hints.push(format!(
                "the recording changed files ({}), so this run did not start as it did; record it with --fixture DIR",
                self.outline.changed_files.join(", ")
            ));
        }
        if self.outline.inputs == 0 && self.outline.header.own_recipe().is_none() {
            outcome.hints.push("the recording has no input; asciinema stores it with --capture-input".into());
        }
        if outcome.course.stopped.is_some_and(|stop| stop.reason == StopReason::LostStep) {
            outcome.hints.push("--keep-going sends the rest of the input anyway".into());
        }
        outcome.hints.extend(self.hint_at_edit(outcome.course.stopped));
    }
}
