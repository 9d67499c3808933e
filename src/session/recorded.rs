//! What a finished session comes to, for its user and for the audit log.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::secrets::{self, Secrets};
use crate::audit::{CastFile, Draft, Kind, Program, RecordingDraft};
use crate::cast::{Ending, Outline, Recipe};
use crate::error::Result;
use crate::probe::Call;
use crate::project::Project;
use crate::values::ExitStatus;

/// A finished session.
pub struct Recorded {
    pub recipe: Recipe,
    /// The file that was run.
    pub program: PathBuf,
    /// Also where tuirec ended the program.
    pub status: ExitStatus,
    pub duration: Duration,
    pub steps: usize,
    pub changed_files: Vec<String>,
    pub probes: Vec<Call>,
    /// The variables that a replay will need.
    pub needed_secrets: Vec<String>,
    /// A secret shows in the cast, which must not be committed.
    pub leaks_secret: bool,
}

impl Recorded {
    /// All that a cast tells. It names the program as the command does.
    pub fn of(outline: Outline, leaks_secret: bool) -> Self {
        let recipe = outline.header.recipe.unwrap_or_default();
        Self {
            program: recipe.command().first().map(PathBuf::from).unwrap_or_default(),
            recipe,
            status: if let Ending::Exited(status) = outline.ending { status } else { ExitStatus::of_code(0) },
            duration: outline.duration,
            steps: outline.steps,
            changed_files: outline.changed_files,
            probes: outline.probes.into_iter().map(|(_, call)| call).collect(),
            needed_secrets: outline.secrets.into_iter().collect(),
            leaks_secret,
        }
    }

    /// Redaction can join steps and change the command, so these are taken from the cast.
    pub(super) fn with_secrets_checked(self, path: &Path, secrets: &mut Secrets) -> Result<Self> {
        secrets::scrub(path, secrets)?;
        let stored = Self::of(Outline::of(path)?, secrets::shows_secret(path, secrets)?);
        Ok(Self { program: self.program, status: self.status, ..stored })
    }

    /// The entry for this session, whose `cast` is to be the recording at `path`.
    pub fn audit_draft(&self, kind: Kind, project: &Project, path: &Path, cast: &Path) -> Draft {
        let program = project.relative(&self.program).display().to_string();
        let recording = RecordingDraft {
            name: project.recording_name(path),
            command: self.recipe.command(),
            program: Some(Program { path: program, sha256: self.recipe.program_sha256 }),
            cast: Some(CastFile { path: cast.to_owned(), hash_only: self.leaks_secret }),
            steps: Some(self.steps),
            ..RecordingDraft::default()
        };
        Draft { probes: self.probes.clone(), recordings: vec![recording], ..Draft::new(kind) }
    }
}
