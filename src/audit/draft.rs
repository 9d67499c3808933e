//! What a command hands to the log. Its texts are already redacted.

use std::path::PathBuf;

use super::entry::{Decision, Kind, Program};
use crate::probe::Call;
use crate::values::Verdict;

#[derive(Clone, Debug)]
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
}

impl Draft {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            verdict: None,
            message: None,
            details: None,
            diff: None,
            probes: Vec::new(),
            recordings: Vec::new(),
            attachments: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RecordingDraft {
    pub name: String,
    pub command: Vec<String>,
    pub program: Option<Program>,
    /// The baseline, unless it could not be read.
    pub cast: Option<CastFile>,
    /// The cast that differed, or that was accepted in the baseline's place.
    pub new_cast: Option<CastFile>,
    pub verdict: Option<Verdict>,
    pub steps: Option<usize>,
    pub checked: Option<usize>,
    pub retried: bool,
    pub error: Option<String>,
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug)]
pub struct CastFile {
    pub path: PathBuf,
    /// Keeps the cast itself out of git, because it may hold a secret.
    pub hash_only: bool,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    /// For people only: the file is stored under its hash.
    pub name: String,
    pub content: Vec<u8>,
}
