//! Runs that differed and wait for a review, in a folder that git ignores.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Outcome, StopReason};
use crate::cast::Destination;
use crate::error::{Context, Error, Result};
use crate::project::Project;
use crate::values::{Mask, Sha256};

#[derive(Serialize, Deserialize)]
pub struct Pending {
    /// From the project's root.
    recording: PathBuf,
    /// The recording that the run was compared with.
    pub baseline: Sha256,
    /// The run itself, so that a note is never taken for that of another run's cast.
    run: Sha256,
    /// What the replay was given besides the recording's own.
    pub masks: Vec<Mask>,
    pub presets: Vec<String>,
    pub leaks_secret: bool,
    /// Two casts cannot tell that these are no difference.
    #[serde(default)]
    pub varying_files: Vec<String>,
}

/// The note's path. The cast is beside it.
fn place(project: &Project, recording: &Path) -> PathBuf {
    let key = Sha256::of(project.relative(recording).as_os_str().as_bytes()).short();
    let name = recording.file_stem().unwrap_or_default().to_string_lossy();
    Pending::folder(project).join(format!("{name:.60}-{key}.json"))
}

impl Outcome {
    /// The cast that can take the recording's place. A run that stopped early lacks the later inputs.
    pub(crate) fn acceptable_cast(&self, keep_going: bool) -> Result<&Path> {
        match (self.stopped, &self.new_cast) {
            (Some(stop), _) if stop.reason == StopReason::WrongPrompt => {
                Err(Error::invalid(format!("the replay {stop}")).with_hint("record it again"))
            }
            (Some(stop), _) if !keep_going => Err(Error::invalid(format!("the replay {stop}"))
                .with_hint("record it again, or add --keep-going to accept whatever the input leads to")),
            (_, Some(cast)) => Ok(cast.path()),
            (_, None) => Err(Error::invalid("the replay did not run")),
        }
    }
}

impl Pending {
    pub fn folder(project: &Project) -> PathBuf {
        project.local_folder().join("pending")
    }

    pub fn keep(
        project: &Project,
        outcome: &Outcome,
        baseline: Sha256,
        cast: &Path,
        options: &super::Options,
    ) -> Result<()> {
        project.create_local_folder()?;
        let pending = Self {
            recording: project.relative(&outcome.path).to_owned(),
            baseline,
            run: Sha256::of_file(cast)?,
            masks: options.masks.clone(),
            presets: options.presets.clone(),
            leaks_secret: outcome.leaks_secret,
            varying_files: outcome.varying_files.clone(),
        };
        let note = place(project, &outcome.path);
        Destination::holding(&pending.cast(project), cast)?.publish()?;
        fs::write(&note, serde_json::to_vec(&pending).cannot_on("write", &note)?).cannot_on("write", &note)
    }

    /// In a project that cannot be written to the run stays, and cannot be accepted either.
    pub fn discard(project: &Project, recording: &Path) -> Result<()> {
        use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied, ReadOnlyFilesystem};
        let note = place(project, recording);
        [note.with_extension("cast"), note].iter().try_for_each(|path| match fs::remove_file(path) {
            Err(error)
                if matches!(
                    error.kind(),
                    NotFound | NotADirectory | PermissionDenied | ReadOnlyFilesystem
                ) =>
            {
                Ok(())
            }
            removed => removed.cannot_on("remove", path),
        })
    }

    /// In the order of their recordings. A note that a killed replay left half written is passed over.
    pub fn all(project: &Project) -> Vec<Self> {
        let files = fs::read_dir(Pending::folder(project)).into_iter().flatten().flatten();
        let notes =
            files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "json"));
        let mut all: Vec<Self> =
            notes.filter_map(|note| serde_json::from_slice(&fs::read(note).ok()?).ok()).collect();
        all.sort_by(|a, b| a.recording.cmp(&b.recording));
        all
    }

    pub fn recording(&self, project: &Project) -> PathBuf {
        project.root.join(&self.recording)
    }

    pub fn cast(&self, project: &Project) -> PathBuf {
        place(project, &self.recording(project)).with_extension("cast")
    }

    /// Whether the two casts are still the ones that were compared.
    pub fn is_current(&self, project: &Project) -> bool {
        let is = |path: PathBuf, hash| Sha256::of_file(&path).is_ok_and(|found| found == hash);
        is(self.recording(project), self.baseline) && is(self.cast(project), self.run)
    }
}
