//! Runs that differed and wait for a review, in a folder that git ignores.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::options::Options;
use crate::base::error::{Context, Result};
use crate::base::{DifferenceKind, Mask, Sha256};
use crate::judge::{Change, Concern, KeptSteps};
use crate::project::Project;

#[derive(Serialize, Deserialize)]
pub struct Pending {
    /// From the project's root.
    recording: PathBuf,
    /// The recording that the run was compared with.
    pub baseline: Sha256,
    /// The run itself, so that a note is never taken for that of another run's cast.
    run: Sha256,
    #[serde(flatten)]
    pub findings: Findings,
    pub leaks_secret: bool,
    /// The ids of those of its changes that a review has accepted.
    #[serde(default)]
    pub accepted: HashSet<String>,
}

/// What a review needs to know of a replay besides the two casts, such as what its other runs showed. Its audit entry has it too.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// What the replay was given besides the recording's own.
    pub masks: Vec<Mask>,
    pub presets: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<DifferenceKind>,
    /// `None` unless it is the run of an edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept_steps: Option<KeptSteps>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    pub changes: Vec<Change>,
    pub concerns: Vec<Concern>,
}

/// Stands for a recording in the name of a local file.
pub(super) fn key_of(project: &Project, recording: &Path) -> String {
    Sha256::of(project.relative(recording).as_os_str().as_bytes()).short()
}

/// The note's path. The cast is beside it.
fn place(project: &Project, recording: &Path) -> PathBuf {
    let name = recording.file_stem().unwrap_or_default().to_string_lossy();
    Pending::folder(project).join(format!("{name:.60}-{}.json", key_of(project, recording)))
}

impl Findings {
    pub fn of(outcome: &Outcome, options: &Options) -> Self {
        Self {
            masks: options.masks.clone(),
            presets: options.presets.clone(),
            only: options.only.clone(),
            changes: outcome.changes(),
            concerns: outcome.concerns(),
            ..Self::default()
        }
    }
}

impl Pending {
    fn folder(project: &Project) -> PathBuf {
        project.local_folder().join("pending")
    }

    /// `baseline` is the hash of the `recording` that was replayed.
    pub fn keep(
        project: &Project,
        (recording, baseline): (&Path, Sha256),
        cast: &Path,
        findings: Findings,
        leaks_secret: bool,
    ) -> Result<Self> {
        project.create_local_folder()?;
        let (note, recording) = (place(project, recording), project.relative(recording).to_owned());
        let pending = Self {
            recording,
            baseline,
            run: Sha256::of_file(cast)?,
            findings,
            leaks_secret,
            accepted: HashSet::new(),
        };
        // Not synced, which would take longer than a short replay: a damaged run is found by its hash.
        fs::create_dir_all(Self::folder(project)).cannot_on("write", &note)?;
        fs::copy(cast, pending.cast(project)).cannot_on("write", &pending.cast(project))?;
        pending.save(project).map(|()| pending)
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        let note = place(project, &self.recording(project));
        fs::write(&note, serde_json::to_vec(self).cannot_on("write", &note)?).cannot_on("write", &note)
    }

    /// In a project that cannot be written to the run stays, and cannot be accepted either.
    pub fn discard(project: &Project, recording: &Path) -> Result<()> {
        use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied, ReadOnlyFilesystem};
        let note = place(project, recording);
        let is_harmless =
            |kind| matches!(kind, NotFound | NotADirectory | PermissionDenied | ReadOnlyFilesystem);
        [note.with_extension("cast"), note].iter().try_for_each(|path| match fs::remove_file(path) {
            Err(error) if is_harmless(error.kind()) => Ok(()),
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
