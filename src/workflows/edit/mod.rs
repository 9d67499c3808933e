//! Runs other steps with a recording's own settings, and makes that run the recording.

mod draft;
mod numbering;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use similar::{Algorithm, ChangeTag};

use self::draft::DraftFile;
use self::numbering::Numbering;
use super::Workspace;
use super::accept::{Accepted, Terms};
use super::baseline::{self, Baseline};
use super::record::{put_aside, tell_of};
use super::replay::command as replay;
use crate::audit::{Draft, Kind, WorkTree};
use crate::base::ExitStatus;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::scratch::ScratchPath;
use crate::base::text::{one_line, read_file};
use crate::judge::{Action, Concern, Consent};
use crate::project::Project;
use crate::recording::cast::{self, Assertion, EndReason, Existing, HttpEnd, Moment, Outline};
use crate::recording::secrets::Secrets;
use crate::run::session::{Answers, CastTarget, Frontend, Recorded, Recorder};
use crate::run::steps::{Checkpoints, Listing, Repairs, Revision, Script, StepContext, read_handler};
use crate::workflows::replay::{Findings, Options, Outcome, Pending, Plan, variant};
use crate::workflows::report::terminal::{self, Detail};

/// Where the new steps come from.
#[derive(Clone, Copy)]
pub enum StepSource<'a> {
    Script(&'a Script),
    /// Lets the user change the file at this path.
    Editor(&'a dyn Fn(&Path) -> Result<()>),
    Repairs(&'a Repairs),
    /// The user types from this point on.
    Keyboard(&'a Moment),
}

pub struct EditRequest<'a> {
    pub change: StepSource<'a>,
    /// Where relative paths start. Absolute.
    pub folder: PathBuf,
    /// Writes under these are real.
    pub writable: Vec<PathBuf>,
    /// The reason, for the audit entry.
    pub message: Option<String>,
    /// While this is true, each wait ends with an error.
    pub interrupter: Option<Arc<AtomicBool>>,
    /// Takes what `screenshot -` and `debug -` print.
    pub print: &'a mut dyn FnMut(&[u8]) -> Result<()>,
}

pub struct Edited {
    /// The steps that went and came, each on a line after `-` or `+`.
    steps: String,
    /// How the screens, and all else, differ at the steps that were kept.
    outcome: Outcome,
    /// The first runs of its variants with the new input. Those that are `updated` are their baselines now.
    variants: Vec<Outcome>,
}

impl Edited {
    /// With colours.
    pub fn report(&self) -> String {
        let what = if self.outcome.updated { "edited " } else { "PENDING" };
        let mut text = format!("{what} {}\n{}", one_line(&self.outcome.name), self.steps);
        if !self.outcome.differences().is_empty() {
            text += &terminal::outcome(&self.outcome, Detail::Screens);
        }
        for variant in &self.variants {
            text += &match variant.updated {
                true => format!("renewed {}\n", one_line(&variant.name)),
                false => terminal::outcome(variant, Detail::Screens),
            };
        }
        text
    }

    /// False if the run waits for a review, or a variant is left with no baseline for the new input.
    pub fn is_stored(&self) -> bool {
        self.variants.iter().chain([&self.outcome]).all(|outcome| outcome.updated)
    }
}

/// Gives `None` if there was nothing to change. After an error the recording is as it was.
pub fn edit(workspace: &mut Workspace, path: &Path, request: &mut EditRequest) -> Result<Option<Edited>> {
    let project = workspace.project.clone();
    if let Some((recording, _)) = project.variant_at(path) {
        return Err(Error::invalid("a variant takes its input from its recording")
            .with_hint(format!("edit {}", project.recording_name(&recording))));
    }
    workspace.clear_leftovers([path]);
    let options = Options {
        folder: request.folder.clone(),
        writable: request.writable.clone(),
        interrupter: request.interrupter.clone(),
        ..Options::default()
    };
    let (baseline, plan) = (Baseline::as_it_is(path), Plan::new(&project, path, &options)?);
    let (draft, name) = (DraftFile::of(&project, &baseline), project.recording_name(path));
    let listing = match request.change {
        StepSource::Repairs(repairs) => Listing::for_repairs(&project, path, repairs)?,
        _ => Listing::of(&project, path)?,
    };
    let job = EditJob { project: &project, baseline, plan, listing: &listing, draft };
    let edited = match request.change {
        StepSource::Script(script) => job.run(workspace, Revision::of_script(&listing, script)?, request),
        StepSource::Repairs(repairs) => job.run(workspace, Revision::of_repairs(&listing, repairs)?, request),
        StepSource::Keyboard(moment) => {
            let step = step_at(moment, &listing)?;
            let split = Listing::split_at(&project, path, step)?;
            job.run(workspace, Revision::with_handover(&split, step)?, request)
        }
        StepSource::Editor(open) => job.run_from_editor(workspace, open, request),
    };
    match (&edited, request.change) {
        (Ok(Some(edited)), _) if edited.outcome.updated => job.draft.remove(),
        (Ok(None), StepSource::Editor(_)) => job.draft.remove(),
        (Err(_) | Ok(Some(_)), StepSource::Editor(_) | StepSource::Keyboard(_))
            if job.draft.path.exists() =>
        {
            job.draft.tell_of(workspace, &name)
        }
        _ => {}
    }
    match edited? {
        Some(edited) if edited.outcome.updated => {
            Ok(Some(Edited { variants: renew_variants(workspace, path, &options)?, ..edited }))
        }
        other => Ok(other),
    }
}

struct EditJob<'a> {
    project: &'a Project,
    baseline: Baseline,
    plan: Plan<'a>,
    /// The recording's steps before the edit.
    listing: &'a Listing,
    draft: DraftFile,
}

impl EditJob<'_> {
    fn run_from_editor(
        &self,
        workspace: &mut Workspace,
        open: &dyn Fn(&Path) -> Result<()>,
        request: &mut EditRequest,
    ) -> Result<Option<Edited>> {
        let (path, recorded) = (&self.draft.path, self.listing.to_string());
        if !path.exists() {
            self.draft.write(self.project, &recorded)?;
        }
        open(path)?;
        let text = read_file(path)?;
        if text == recorded {
            return Ok(None);
        }
        let script = Script::parse(&text, &self.project.relative(path).display().to_string())?;
        self.run(workspace, Revision::of_script(self.listing, &script)?, request)
    }

    fn run(
        &self,
        workspace: &mut Workspace,
        mut revision: Revision,
        request: &mut EditRequest,
    ) -> Result<Option<Edited>> {
        if !revision.needs_run() {
            return Ok(None);
        }
        let (path, work_tree) = (&self.baseline.path, workspace.observe_work_tree());
        let cast = ScratchPath::new("cast")?;
        let (recorded, driven) = self.record(workspace, &mut revision, &cast, request)?;
        if driven.is_ok() && !revision.has_changed {
            return Ok(None);
        }
        let message = request.message.clone().unwrap_or_else(|| "edited".to_owned());
        let stored = driven.and_then(|()| self.store(workspace, &cast, recorded, message, work_tree));
        if stored.is_err() {
            put_aside(workspace, &cast, path);
        }
        if matches!(request.change, StepSource::Keyboard(_))
            && !stored.as_ref().is_ok_and(|it| it.outcome.updated)
        {
            let typed = Listing::of(self.project, &cast)?;
            self.draft.write(self.project, &format!("{typed}{}", revision.rest()))?;
        }
        stored.map(Some)
    }

    /// Makes the run in `cast` the recording, or else leaves it pending.
    fn store(
        &self,
        workspace: &mut Workspace,
        cast: &Path,
        mut recorded: Recorded,
        message: String,
        work_tree: Option<WorkTree>,
    ) -> Result<Edited> {
        let run = Outline::of(cast)?;
        require_replayable(&self.plan.outline, &run)?;
        let (path, new) = (&self.baseline.path, Listing::of(self.project, cast)?);
        let numbering = Numbering::new(&self.listing.steps, &new.steps);
        let dropped = numbering.apply_to(&mut recorded.recipe)?;
        // A title or a theme that somebody gave the recording stays.
        let mut header = self.plan.outline.header.clone();
        header.recipe = Some(recorded.recipe.clone());
        // The old header and the old steps may hold a value that only this run knows to be a secret.
        recorded.secrets.redact_header(&mut header);
        let steps = recorded.secrets.redact(&changed_steps(self.listing, &new));
        cast::replace_header(cast, &header)?;
        let mut outcome = self.plan.compare(cast, &numbering.kept_steps(), &recorded.secrets)?;
        let mut findings = Findings {
            kept_steps: Some(numbering.kept_steps()),
            ..Findings::of(&outcome, &Options::default())
        };
        let mut last_assertions = run.observed.assertions_before(run.steps).iter();
        if last_assertions.any(|one| matches!(one.assertion, Assertion::WaitExit { status: Some(_), .. })) {
            findings.concerns.retain(|concern| *concern != Concern::Crash);
        }
        if !outcome.differences().is_empty() && !self.old_steps_pass(workspace, &recorded)? {
            let outcome = self.leave_pending(cast, outcome, findings)?;
            return Ok(Edited { steps, outcome, variants: Vec::new() });
        }
        // Other steps may rightly lead to another output of a `check`, or to no exit.
        findings.concerns.retain(|concern| !matches!(concern, Concern::FailedAssertion | Concern::Hang));
        let crash = run.ending.status().filter(|_| findings.concerns == [Concern::Crash]);
        let accepted = Accepted::run(self.project, &self.baseline, &mut outcome, &findings, Terms::default())
            .map_err(|refusal| crash.map_or(refusal, crashed))?;
        let draft = Draft::of_session(Kind::Edit, &recorded, self.project, path, accepted.cast());
        baseline::replace(workspace, accepted, Draft { message: Some(message), work_tree, ..draft })?;
        for mask in dropped {
            workspace.inform(format!("Dropped with its steps: {mask}"));
        }
        tell_of(workspace, &recorded, path);
        outcome.amend(|raw| (raw.updated, raw.run.cast) = (true, None));
        Ok(Edited { steps, outcome, variants: Vec::new() })
    }

    /// If so, what differs comes from the edit, and not from the build.
    fn old_steps_pass(&self, workspace: &Workspace, edited: &Recorded) -> Result<bool> {
        let _orphans = workspace.supervise()?;
        Ok(!edited.has_reached_server && self.plan.old_steps_pass())
    }

    fn leave_pending(&self, cast: &Path, mut outcome: Outcome, findings: Findings) -> Result<Outcome> {
        outcome.hint(match Consent::Plain.covers(&findings.concerns) {
            Ok(()) => "the build may have caused this, and not the edit; if it is intended, accept it with `tuirec review`".into(),
            Err(refusal) => replay::in_one_line(&refusal),
        });
        let recording =
            (&*self.baseline.path, self.baseline.sha256.ok_or_else(|| Error::invalid("it is no file"))?);
        Pending::keep(self.project, recording, cast, findings, outcome.secrecy.is_withheld)?;
        outcome.amend(|raw| raw.run.cast = None);
        Ok(outcome)
    }

    /// Gives the run, and how its steps came out.
    fn record(
        &self,
        workspace: &mut Workspace,
        revision: &mut Revision,
        cast: &Path,
        request: &mut EditRequest,
    ) -> Result<(Recorded, Result<()>)> {
        let (outline, mut setting) = (&self.plan.outline, self.plan.setting());
        let new_secrets = revision.secrets().filter(|name| setting.secrets.value(name).is_none());
        for (name, value) in Secrets::from_environment(new_secrets)?.values() {
            setting.secrets.insert(&name, value);
        }
        let (size, format) = (Some(outline.header.size), outline.header.format);
        let target = CastTarget { path: cast.to_owned(), existing: Existing::Refuse, format };
        let _orphans = workspace.supervise()?;
        let mut recorder =
            Recorder::start_in(self.project, setting, size, Frontend::Steps, Some(&target), read_handler)?;
        let Recorder { session, masks, .. } = &mut recorder;
        session.callers.interrupter.clone_from(&request.interrupter);
        session.terminal.answers = Some(Answers::as_recorded(outline));
        let (folder, masks, checkpoints) = (request.folder.clone(), Arc::clone(masks), Checkpoints::All);
        let driven =
            revision.run(session, &mut StepContext { folder, masks, checkpoints, print: request.print });
        for notice in std::mem::take(&mut session.gathered.notices) {
            workspace.warn(session.secrets().redact(&notice));
        }
        Ok((recorder.finish(if driven.is_ok() { EndReason::End } else { EndReason::Failure })?, driven))
    }
}

fn crashed(status: &ExitStatus) -> Error {
    Error::new(ErrorKind::StepFailed, format!("the program crashed ({status})"))
        .with_hint(format!("if that is intended, end the steps with `wait-exit {}`", status.code()))
}

fn require_replayable(old: &Outline, new: &Outline) -> Result<()> {
    let unanswered = |outline: &Outline| -> Vec<String> {
        let all = outline.exchanges.iter().filter(|exchange| matches!(exchange.end, HttpEnd::NotRecorded(_)));
        all.map(|exchange| format!("{} {}", exchange.request.method, exchange.request.url)).collect()
    };
    let known = unanswered(old);
    if let Some(request) = unanswered(new).into_iter().find(|request| !known.contains(request)) {
        return Err(Error::new(ErrorKind::StepFailed, format!("the recording has no answer to {request}"))
            .with_hint("an edit asks no server; `tuirec record --overwrite --script FILE` does"));
    }
    new.require_assertion()
}

/// Nothing can be typed after an exit, so the end of such a recording is before the input that led to it.
fn step_at(moment: &Moment, listing: &Listing) -> Result<usize> {
    let steps = &listing.steps;
    moment.check_within(steps.len())?;
    let number = match moment {
        Moment::End => steps.len(),
        Moment::Step(number) => *number,
        Moment::Named(name) => {
            let marker = steps.iter().find(|step| step.action == Action::Marker(name.clone()));
            marker.map(|step| step.number + 1).ok_or_else(|| {
                Error::invalid(format!("there is no marker {name:?}"))
                    .with_hint("give step:N, a marker or end")
            })?
        }
    };
    Ok(if steps[number - 1].awaits_exit() { listing.start_of_last_input() } else { number })
}

fn changed_steps(old: &Listing, new: &Listing) -> String {
    let (old, new, mut text) = (old.stored_lines(), new.stored_lines(), String::new());
    for block in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        for change in block.iter_changes(&old, &new).filter(|change| change.tag() != ChangeTag::Equal) {
            let _ = writeln!(text, "  {} {}", change.tag(), change.value());
        }
    }
    text
}

/// Makes anew the baselines of its variants that were for the old input.
fn renew_variants(workspace: &mut Workspace, path: &Path, options: &Options) -> Result<Vec<Outcome>> {
    let project = &workspace.project;
    let mut paths = project.with_variants(vec![path.to_owned()], &[])?;
    paths.retain(|path| path.exists() && variant::seed(project, path).is_ok_and(|seed| seed.is_some()));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let request =
        replay::ReplayRequest { paths, options: options.clone(), jobs: None, update: Some(Terms::default()) };
    let replayed = replay::run(workspace, request, |_| {})?.conclude(workspace, |_| Ok(()));
    replayed.failures.iter().for_each(|failure| workspace.warn(failure.message()));
    Ok(replayed.outcomes)
}
