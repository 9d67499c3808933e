//! An entry as it is stored. Keys may be added within a version, and never change their meaning.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::values::{Sha256, Verdict};

pub(super) const VERSION: u32 = 1;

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
    /// Every entry that had no child yet.
    pub parents: Vec<Sha256>,
    /// Keys of later releases.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// What made an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Record,
    Replay,
    Review,
    Stabilize,
    Bisect,
    Session,
    Note,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Record, Self::Replay, Self::Review, Self::Stabilize, Self::Bisect, Self::Session, Self::Note];

    pub fn name(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Replay => "replay",
            Self::Review => "review",
            Self::Stabilize => "stabilize",
            Self::Bisect => "bisect",
            Self::Session => "session",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Who {
    pub name: String,
    pub email: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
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
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    pub path: String,
    pub sha256: Option<Sha256>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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
pub enum Decision {
    Accepted,
    Rejected,
}

/// The keys that an entry of any version has, so that any release can add to any log.
#[derive(Deserialize)]
pub(super) struct Link {
    pub version: u32,
    pub parents: Vec<Sha256>,
}
