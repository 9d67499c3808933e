//! The one gate to a new baseline. Only this file makes an [`Accepted`], and nothing else can replace a recording.

use std::path::{Path, PathBuf};

use super::Workspace;
use super::baseline::Baseline;
use crate::base::error::{Error, ErrorKind, Result};
use crate::judge::{Concern, Consent};
use crate::project::Project;
use crate::recording::cast::{self, Outline, Reader, Template};
use crate::recording::secrets::Secrets;
use crate::workflows::replay::{Findings, NewCast, Outcome, recorded_recipe};

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub consent: Consent,
    /// The recording runs the run's command from now on.
    pub store_command: bool,
}

/// A cast that may take a recording's place.
#[must_use]
pub struct Accepted {
    baseline: Baseline,
    cast: PathBuf,
    /// Printed after the recording's name, once the recording is replaced.
    warnings: Vec<String>,
}

impl Accepted {
    /// A recording that the user has just made. It is no run of the one that it may replace.
    pub fn new_recording(baseline: &Baseline, cast: &Path) -> Self {
        Self { baseline: baseline.clone(), cast: cast.to_owned(), warnings: Vec::new() }
    }

    /// The recording itself, with more that is known of it, such as masks.
    pub fn annotated(baseline: &Baseline, cast: &Path) -> Result<Self> {
        let (old, new) = (Outline::of(&baseline.path)?, Outline::of(cast)?);
        let command = |outline: &Outline| outline.header.own_recipe().map(|recipe| recipe.argv.clone());
        if command(&old) != command(&new) {
            return Err(Error::new(ErrorKind::StepFailed, "it would change the command"));
        }
        require_every_step(&old, &new).map(|()| Self::new_recording(baseline, cast))
    }

    /// The run of `outcome`, which is left with the cast to store. A refusal is of kind [`ErrorKind::StepFailed`].
    pub fn run(
        project: &Project,
        baseline: &Baseline,
        outcome: &mut Outcome,
        findings: &Findings,
        terms: Terms,
    ) -> Result<Self> {
        terms.consent.covers(&findings.concerns)?;
        let run = Outline::of(outcome.run_cast()?)?;
        // An edit's steps are the user's own, and a variant's are those of the recording that it is made from.
        if findings.kept_steps.is_none() && project.variant_at(&baseline.path).is_none() {
            require_every_step(&Outline::of(&baseline.path)?, &run)?;
        }
        let (mut header, mut warnings) = (run.header, Vec::new());
        if !findings.concerns.is_empty() {
            warnings.push(format!("is accepted although {}", Concern::in_words(&findings.concerns)));
        }
        if let Some(other) = OtherCommand::of(project, &baseline.path, outcome.run_cast()?)? {
            let [recorded, ran] = [&other.recorded, &other.run].map(|argv| Template::command_line(argv));
            let recipe = header.recipe.get_or_insert_default();
            if terms.store_command {
                recipe.first_argv.clear();
                warnings.push(format!("now runs `{ran}`, and no longer tests `{recorded}`"));
            } else {
                recipe.argv = other.recorded;
                warnings.push(format!(
                    "has the screens of `{ran}`, and still runs `{recorded}`; --store-command changes that"
                ));
            }
        }
        let cast = cast::copy_as_baseline(outcome.run_cast()?, &header)?;
        let accepted = Self { warnings, ..Self::new_recording(baseline, &cast) };
        outcome.amend(|raw| raw.run.cast = Some(NewCast::Temporary(cast)));
        Ok(accepted)
    }

    pub fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    pub fn cast(&self) -> &Path {
        &self.cast
    }

    /// Call it once the recording is replaced.
    pub fn tell(&self, workspace: &mut Workspace) {
        let name = workspace.project.recording_name(&self.baseline.path);
        self.warnings.iter().for_each(|warning| workspace.warn(format!("{name} {warning}")));
    }
}

/// Reads the casts themselves, so that it also holds for a run that an earlier release has left pending.
fn require_every_step(old: &Outline, new: &Outline) -> Result<()> {
    if new.steps < old.steps || new.observed.assertion_count() < old.observed.assertion_count() {
        return Consent::Force.covers(&[Concern::CutShort]);
    }
    Ok(())
}

/// A run of another command than its recording's.
pub struct OtherCommand {
    recorded: Vec<Template>,
    run: Vec<Template>,
}

impl OtherCommand {
    pub fn of(project: &Project, recording: &Path, run: &Path) -> Result<Option<Self>> {
        // A variant runs the command of the recording that it is made from, whatever its own header says.
        if project.variant_at(recording).is_some() {
            return Ok(None);
        }
        let (old, new) =
            (Reader::open(recording)?.header, Reader::open(run)?.header.recipe.unwrap_or_default());
        let old = recorded_recipe(&old, project, &project.root.join(new.folder.unwrap_or_default())).argv;
        if old == new.argv || old.is_empty() {
            return Ok(None);
        }
        // A value that was declared a secret after the recording was made is a gap in the run's command, and
        // still plain text in the recording's.
        let names = Outline::of(recording)?.secrets;
        let mut secrets = Secrets::at_hand(names.iter().chain(&project.config.secrets));
        secrets.reserve(names.iter().map(String::as_str));
        let recorded: Vec<_> = old.iter().map(|word| secrets.refer(word)).collect();
        Ok((recorded != new.argv).then_some(Self { recorded, run: new.argv }))
    }
}
