//! What a command hands to the log. The log redacts its texts once more.

use std::path::{Path, PathBuf};

use super::WorkTree;
use super::entry::{Kind, ReplacedBaseline, ReviewDecision};
use crate::base::Verdict;
use crate::project::Project;
use crate::recording::probe::Call;
use crate::recording::secrets::Secrets;
use crate::run::session::{HashedProgram, Recorded, named_files};

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub kind: Kind,
    pub verdict: Option<Verdict>,
    /// Its first line goes into the commit's subject.
    pub message: Option<String>,
    /// Whatever else this kind of entry has to say.
    pub details: Option<serde_json::Value>,
    /// The readable diff, with no colours.
    pub diff: Option<String>,
    pub probes: Vec<Call>,
    pub recordings: Vec<RecordingDraft>,
    pub attachments: Vec<Attachment>,
    /// As it was before the run. Without it, the log looks when it writes the entry.
    pub work_tree: Option<WorkTree>,
    pub options: Vec<GivenOption>,
    /// Besides those of the command: a review has those of the runs that it decides on.
    pub labels: Vec<String>,
    /// `workflows::baseline` fills these in.
    pub baselines: Vec<ReplacedBaseline>,
    /// Those of the runs that it tells of. The project's own are added.
    pub secrets: Secrets,
}

impl Draft {
    pub fn new(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The entry for a session, whose `cast` is to be the recording at `path`.
    pub fn of_session(kind: Kind, recorded: &Recorded, project: &Project, path: &Path, cast: &Path) -> Self {
        let program = project.relative(&recorded.program).display().to_string();
        let mut files = named_files(&project.root, &recorded.recipe, &recorded.secrets);
        // Those are no longer what the program was started with.
        files.retain(|file| {
            !recorded.changed_files.iter().any(|changed| Path::new(&file.path).ends_with(changed))
        });
        let recording = RecordingDraft {
            name: project.recording_name(path),
            command: recorded.recipe.command(),
            program: Some(HashedProgram { path: program, sha256: recorded.recipe.program_sha256, files }),
            cast: Some(CastFile { path: cast.to_owned(), clearance: Clearance::of(recorded.leaks_secret) }),
            steps: Some(recorded.steps),
            ..RecordingDraft::default()
        };
        Self {
            secrets: recorded.secrets.clone(),
            probes: recorded.probes.clone(),
            recordings: vec![recording],
            ..Self::new(kind)
        }
    }
}

/// An option of a replay that does not have its default.
#[derive(Clone, Debug)]
pub struct GivenOption {
    /// That of its flag.
    pub name: &'static str,
    pub value: serde_json::Value,
    /// With it, a commit that a plain replay finds broken can be `same`.
    pub loosens: bool,
}

#[derive(Clone, Debug, Default)]
pub struct RecordingDraft {
    pub name: String,
    pub command: Vec<String>,
    pub program: Option<HashedProgram>,
    /// The baseline, unless it could not be read.
    pub cast: Option<CastFile>,
    /// The cast that differed, or that was accepted in the baseline's place.
    pub new_cast: Option<CastFile>,
    pub verdict: Option<Verdict>,
    pub steps: Option<usize>,
    pub checked: Option<usize>,
    pub retried: bool,
    pub error: Option<String>,
    pub decision: Option<ReviewDecision>,
    pub findings: Option<serde_json::Value>,
}

#[derive(Clone, Debug)]
pub struct CastFile {
    pub path: PathBuf,
    pub clearance: Clearance,
}

/// What the gate for secrets made of a cast. Only a clear one gets into git; of others, the hash does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clearance {
    Clear,
    ShowsSecret,
    /// The run ended before it had read the cast, and says why itself.
    Unread,
}

impl Clearance {
    pub fn of(shows_secret: bool) -> Self {
        if shows_secret { Self::ShowsSecret } else { Self::Clear }
    }
}

#[derive(Clone, Debug)]
pub struct Attachment {
    /// For people only: the file is stored under its hash.
    pub name: String,
    pub content: Vec<u8>,
}
