//! Makes a recording, by steps or at the console.

use std::path::Path;

use super::accept::Accepted;
use super::baseline::{self, Baseline};
use super::fixture_warnings::warn_of_fixture;
use super::self_check::{CheckRequest, SelfCheck};
use super::{Workspace, text_form};
use crate::audit::{Draft, Kind, STOPPED_EARLY, WorkTree};
use crate::base::duration::brief;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::scratch::ScratchPath;
use crate::base::text::count;
use crate::os::DaemonWatch;
use crate::project::init::{self, InitResult};
use crate::recording::cast::{Destination, EndReason, Existing};
use crate::run::session::{CastTarget, Frontend, Recorded, Recorder, StartOptions};
use crate::run::steps::Script;

/// What types at the program.
pub enum InputSource<'a> {
    Console,
    /// `print` takes what `screenshot -` and `debug -` print.
    Steps {
        script: &'a Script,
        print: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    },
}

/// A new recording is written in its place as it happens. One that replaces another is written elsewhere,
/// and takes that place only once it has succeeded. With it comes the failure of a check that was demanded.
pub fn record(
    workspace: &mut Workspace,
    target: &CastTarget,
    options: StartOptions,
    input: InputSource,
    check: Option<CheckRequest>,
) -> Result<(Recorded, Option<Error>)> {
    let path = &target.path;
    workspace.clear_leftovers([path]);
    if target.existing == Existing::Refuse || !path.exists() {
        let target = CastTarget { existing: Existing::Refuse, ..target.clone() };
        let mut run = RecordingRun::of(workspace, Some(&target), options, input)?;
        if let Some(aside) = run.recorded.moved_to.clone() {
            let recorded = run.log(workspace, path, &aside)?;
            return recorded.require_in_place().map(|()| (recorded, None));
        }
        let checked = run.check(workspace, path, check)?;
        if run.is_whole {
            tell_of(workspace, &run.recorded, path);
        } else {
            let name = workspace.project.relative(path).display();
            workspace.inform(format!("{name} is marked as failed: it can be read, and never passes."));
            warn_of(workspace, &run.recorded);
        }
        let failure = tell_of_check(workspace, checked, path);
        return run.log(workspace, path, path).map(|recorded| (recorded, failure));
    }

    let replacement = Replacement::of(path)?;
    let mut run = RecordingRun::of(workspace, Some(&replacement.target(target)), options, input)?;
    if run.driven.is_err() {
        replacement.give_up(workspace);
        warn_of(workspace, &run.recorded);
        return run.log(workspace, path, &replacement.cast).map(|recorded| (recorded, None));
    }
    let checked =
        run.check(workspace, &replacement.cast, check).inspect_err(|_| replacement.give_up(workspace))?;
    let draft = run.draft(workspace, path, &replacement.cast);
    if let Err(error) = replacement.complete(workspace, draft) {
        warn_of(workspace, &run.recorded);
        return Err(error);
    }
    tell_of(workspace, &run.recorded, path);
    let failure = tell_of_check(workspace, checked, path);
    Ok((run.recorded, failure))
}

fn tell_of_check(workspace: &mut Workspace, checked: Option<SelfCheck>, path: &Path) -> Option<Error> {
    let name = workspace.project.recording_name(path);
    checked?.tell(workspace, &name)
}

/// A run that is recorded elsewhere, and takes an existing recording's place once it has succeeded.
pub struct Replacement {
    baseline: Baseline,
    cast: ScratchPath,
}

impl Replacement {
    pub fn of(path: &Path) -> Result<Self> {
        // A place that cannot be written to is better known before the typing than after it.
        Destination::new(path, Existing::Replace)?;
        Ok(Self { baseline: Baseline::as_it_is(path), cast: ScratchPath::new("cast")? })
    }

    /// Where to record, in place of `wanted`.
    pub fn target(&self, wanted: &CastTarget) -> CastTarget {
        CastTarget { path: self.cast.to_path_buf(), ..wanted.clone() }
    }

    pub fn give_up(&self, workspace: &mut Workspace) {
        put_aside(workspace, &self.cast, &self.baseline.path);
    }

    pub fn complete(&self, workspace: &mut Workspace, draft: Draft) -> Result<()> {
        baseline::replace(workspace, Accepted::new_recording(&self.baseline, &self.cast), draft)
            .inspect_err(|_| self.give_up(workspace))
    }
}

/// Runs a program in the same way, and keeps nothing.
pub fn run(workspace: &mut Workspace, options: StartOptions, input: InputSource) -> Result<()> {
    RecordingRun::of(workspace, None, options, input)?.driven
}

struct RecordingRun {
    recorded: Recorded,
    /// It is not marked as failed.
    is_whole: bool,
    driven: Result<()>,
    work_tree: Option<WorkTree>,
    has_daemons: bool,
    /// Those that its check has learnt.
    mask_lines: Option<String>,
}

impl RecordingRun {
    fn of(
        workspace: &mut Workspace,
        target: Option<&CastTarget>,
        mut options: StartOptions,
        input: InputSource,
    ) -> Result<Self> {
        let is_scripted = matches!(input, InputSource::Steps { .. });
        let work_tree = workspace.observe_work_tree();
        let (frontend, _orphans, daemons) = match &input {
            InputSource::Steps { script, .. } => {
                for notice in script.prepare(&mut options)? {
                    workspace.inform(notice);
                }
                (Frontend::Steps, workspace.supervise()?, None)
            }
            InputSource::Console => (Frontend::Console, None, workspace.watch_daemons()?),
        };
        let mut recorder =
            Recorder::start(&workspace.project, &options, frontend, target, crate::run::steps::read_handler)?;
        if let (Some(daemons), Some(program)) = (&daemons, recorder.session.pid()) {
            daemons.reap_beside(program);
        }
        let mut driven = match input {
            InputSource::Steps { script, print } => script.drive(&mut recorder, options.folder, print),
            InputSource::Console => recorder.follow_console(options.command.is_empty()),
        };
        if target.is_some() {
            driven = driven.and_then(|()| recorder.require_recorded_http());
        }
        for (step, regex) in std::mem::take(&mut recorder.session.handlers.ran) {
            workspace
                .inform(recorder.session.secrets().redact(&format!("Handled `{regex}` before step {step}.")));
        }
        for notice in std::mem::take(&mut recorder.session.gathered.notices) {
            workspace.warn(notice);
        }
        let reason = match &driven {
            Ok(()) => EndReason::End,
            // What a person typed up to a signal is whole. Steps that were cut short are not.
            Err(error) if error.kind() == ErrorKind::Interrupted && !is_scripted => EndReason::Signal,
            Err(_) => EndReason::Failure,
        };
        let is_whole = reason != EndReason::Failure;
        let recorded = recorder.finish(reason)?;
        let daemons = daemons.map(DaemonWatch::finish).unwrap_or_default();
        workspace.tell_of_daemons(&daemons);
        Ok(Self { recorded, is_whole, driven, work_tree, has_daemons: !daemons.is_empty(), mask_lines: None })
    }

    /// Adds what the check learns to the run's own `cast`, which is not logged yet, and so is nobody's baseline.
    fn check(
        &mut self,
        workspace: &Workspace,
        cast: &Path,
        request: Option<CheckRequest>,
    ) -> Result<Option<SelfCheck>> {
        let Some(request) = request.filter(|_| self.driven.is_ok()) else { return Ok(None) };
        let unchecked = Baseline::as_it_is(cast);
        let checked = request.run(workspace, cast, &self.recorded, self.has_daemons);
        if let Some(learnt) = checked.cast() {
            let destination = Destination::holding(cast, learnt)?;
            unchecked.require_unchanged(&workspace.project)?;
            destination.publish()?;
        }
        self.mask_lines = checked.mask_lines();
        Ok(Some(checked))
    }

    fn draft(&self, workspace: &Workspace, path: &Path, cast: &Path) -> Draft {
        // The cause would quote the steps, which may hold a password.
        let message = self.driven.is_err().then(|| STOPPED_EARLY.to_owned()).or(self.mask_lines.clone());
        Draft {
            message,
            work_tree: self.work_tree.clone(),
            ..Draft::of_session(Kind::Record, &self.recorded, &workspace.project, path, cast)
        }
    }

    /// Logs a run that replaces nothing, whether it succeeded or not.
    fn log(self, workspace: &mut Workspace, path: &Path, cast: &Path) -> Result<Recorded> {
        let logged = workspace.log(self.draft(workspace, path, cast));
        if let (Err(first), Err(_)) = (&self.driven, &logged) {
            workspace.warn(first.to_string());
        }
        logged.and(self.driven).map(|()| self.recorded)
    }
}

pub(super) fn put_aside(workspace: &mut Workspace, cast: &Path, path: &Path) {
    let project = &workspace.project;
    let this_run = match project.keep_aside(cast, path) {
        Ok(aside) => format!("This run is kept as {}", project.relative(&aside).display()),
        Err(error) => format!("This run is not kept: {}", error.message()),
    };
    workspace.inform(format!("{} is not replaced. {this_run}.", project.relative(path).display()));
}

/// Tells what was recorded in `path`, and what its replay will need.
pub(super) fn tell_of(workspace: &mut Workspace, recorded: &Recorded, path: &Path) {
    let (steps, duration) = (count(recorded.steps, "step"), brief(recorded.duration));
    workspace
        .inform(format!("Recorded {} ({steps}, {duration}).", workspace.project.relative(path).display()));
    if let Err(error) = text_form::refresh(&workspace.project, path) {
        workspace.warn(error.message());
    }
    warn_of(workspace, recorded);
}

fn warn_of(workspace: &mut Workspace, recorded: &Recorded) {
    if let Some(fixture) = &recorded.recipe.fixture {
        warn_of_fixture(workspace, fixture);
        match init::protect_fixture(&workspace.project.root, fixture) {
            Ok(InitResult::Made) => {
                workspace.inform(".gitattributes now keeps git from changing the fixture's line ends.")
            }
            Ok(InitResult::AlreadyThere) => {}
            Err(error) => workspace.warn(error.message()),
        }
    }
    for warning in &recorded.warnings {
        workspace.warn(warning.clone());
    }
    if !recorded.changed_files.is_empty() {
        workspace.inform(format!(
            "The recording holds the files that changed, before and after: {}. --ignore-files leaves one out.",
            recorded.changed_files.join(", ")
        ));
    }
    if !recorded.needed_secrets.is_empty() {
        let names = recorded.needed_secrets.join(", ");
        workspace.inform(format!("Secrets are not stored. A replay needs these variables: {names}"));
    }
    if recorded.leaks_secret {
        workspace.warn("a secret can still be read from this recording, so the audit log gets only its hash");
        workspace
            .hint("do not commit or share the file; the program drew the secret in pieces, as when it wraps");
    }
}
