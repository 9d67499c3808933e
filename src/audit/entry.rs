//! An entry as it is stored. Keys may be added within a version, and never change their meaning.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::{Sha256, Verdict};
use crate::run::session::HashedProgram;

pub(super) const VERSION: u32 = 1;

/// The message of a `record` whose steps failed.
pub const STOPPED_EARLY: &str = "stopped early";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    pub time: DateTime<Utc>,
    /// The name of a [`Kind`], or of one that a later release has.
    pub kind: String,
    pub who: Who,
    pub labels: Vec<String>,
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The commit that the project had checked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Whether the work tree differed from `commit`. `None` if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dirty: Option<bool>,
    /// The first of the files that did.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings: Option<ProjectSettings>,
    /// What a replay was given besides its recordings, by the name of the flag.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub options: Map<String, Value>,
    /// Those of `options` that can hide a fault. The writer says so, since a reader may not know them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loosened_by: Vec<String>,
    /// The baselines that were written in the place of others, or of none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baselines: Vec<ReplacedBaseline>,
    /// Of a named session. `who` closed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started_by: Option<Who>,
    /// The release that wrote the entry.
    pub tuirec: String,
    #[serde(default)]
    pub recordings: Vec<Recording>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff_sha256: Option<Sha256>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probes_sha256: Option<Sha256>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<AttachedFile>,
    /// Random. Two clones that log the same in one microsecond would otherwise write one entry between them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nonce: Option<String>,
    /// Every entry that had no child yet.
    pub parents: Vec<Sha256>,
    /// Keys of later releases.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl Entry {
    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind.name()
    }

    /// Whether this is a `record` whose steps failed.
    pub fn stopped_early(&self) -> bool {
        self.is(Kind::Record) && self.message.as_deref() == Some(STOPPED_EARLY)
    }

    /// The baselines that it names, and the casts that differed from them.
    pub fn casts(&self) -> impl Iterator<Item = Cast> {
        self.recordings.iter().flat_map(|recording| [recording.cast, recording.new_cast]).flatten()
    }

    /// Why a baseline was replaced. A review's message starts with its decision, which is no reason.
    pub fn reason(&self) -> Option<&str> {
        let message = self.message.as_deref()?.trim();
        let reason = message.strip_prefix("accepted:").unwrap_or(message).trim();
        Some(reason).filter(|reason| !matches!(*reason, "" | "accepted"))
    }
}

/// `tuirec.toml`, and what in it hides parts of screens.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectSettings {
    pub sha256: Sha256,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<String>,
}

/// The hashes are of the recording's file, compressed if it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplacedBaseline {
    pub name: String,
    pub sha256: Sha256,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced: Option<Sha256>,
}

/// What made an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Record,
    Edit,
    Shrink,
    Replay,
    Review,
    Stabilize,
    Bisect,
    Explore,
    Session,
    #[default]
    Note,
}

impl Kind {
    pub const ALL: [Self; 10] = [
        Self::Record,
        Self::Edit,
        Self::Shrink,
        Self::Replay,
        Self::Review,
        Self::Stabilize,
        Self::Bisect,
        Self::Explore,
        Self::Session,
        Self::Note,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Edit => "edit",
            Self::Shrink => "shrink",
            Self::Replay => "replay",
            Self::Review => "review",
            Self::Stabilize => "stabilize",
            Self::Bisect => "bisect",
            Self::Explore => "explore",
            Self::Session => "session",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Who {
    pub name: String,
    pub email: String,
    /// The MCP client that acted for this person, as it names itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<HashedProgram>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cast: Option<Cast>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_cast: Option<Cast>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checked: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<ReviewDecision>,
    /// Of a run that differs: what a review in another clone needs to know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub findings: Option<Value>,
}

impl Recording {
    /// The changes that `findings` lists.
    pub fn changes(&self) -> impl Iterator<Item = &Value> {
        self.findings.iter().filter_map(|findings| findings["changes"].as_array()).flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cast {
    pub sha256: Sha256,
    pub bytes: u64,
    /// False if only the hash was logged.
    pub stored: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AttachedFile {
    pub name: String,
    pub sha256: Sha256,
    pub bytes: u64,
}

/// What a reviewer made of a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReviewDecision {
    Accepted,
    Rejected,
}

/// The keys that an entry of any version has, so that any release can add to any log.
#[derive(Deserialize)]
pub(super) struct ChainLink {
    pub version: u32,
    pub parents: Vec<Sha256>,
}
