//! Learns what a recording needs in order to pass, and stores that in it.

use std::num::NonZeroUsize;
use std::path::Path;

use super::Workspace;
use super::baseline::{self, Baseline};
use crate::audit::{Draft, Kind, RecordingDraft};
use crate::error::Result;
use crate::replay::Options;
use crate::replay::stabilize::{self, Failure, Lesson};
use crate::values::Sha256;
use crate::values::text::one_line;

/// What a recording needs. It is not stored yet.
pub struct Learnt {
    baseline: Baseline,
    pub lessons: Vec<Lesson>,
}

pub fn learn(
    workspace: &Workspace,
    path: &Path,
    options: &Options,
    runs: NonZeroUsize,
) -> Result<Learnt, Failure> {
    let _orphans = workspace.supervise()?;
    workspace.clear_leftovers([path]);
    let baseline = Baseline::as_it_is(path);
    Ok(Learnt { baseline, lessons: stabilize::learn(&workspace.project, path, options, runs.get())? })
}

impl Learnt {
    /// One line for each lesson.
    pub fn lines(&self) -> String {
        self.lessons.iter().map(|lesson| format!("{}\n", one_line(&lesson.to_string()))).collect()
    }

    pub fn store(&self, workspace: &mut Workspace) -> Result<()> {
        let Baseline { path, sha256: old } = &self.baseline;
        let cast = stabilize::with_lessons(path, &self.lessons)?;
        // A mask weakens a check, so the log tells who added it. Replays log the cast itself.
        let name = workspace.project.recording_name(path);
        let draft = Draft {
            message: Some(self.lines()),
            recordings: vec![RecordingDraft { name, ..RecordingDraft::default() }],
            details: Some(serde_json::json!({ "old_sha256": old, "new_sha256": Sha256::of_file(&cast)? })),
            ..Draft::new(Kind::Stabilize)
        };
        baseline::replace(workspace, &self.baseline, &cast, draft)
    }
}
