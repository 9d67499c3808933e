//! The paths of the log's files. All are made of hashes and dates, never of users' text.
//!
//! An entry's id is the start of its file's SHA-256, so an edit shows even in the newest entry,
//! and a missing parent can be named. Folders of two hex digits keep every git tree small.

use chrono::{DateTime, Utc};

use crate::base::Sha256;

pub const AUDITS: &str = "audits";
pub const PROBES: &str = crate::run::probe::spool::FOLDER;
const ID_DIGITS: usize = 16;

pub fn id_of(entry: Sha256) -> String {
    entry.to_string()[..ID_DIGITS].to_owned()
}

/// The files that belong to one entry.
pub struct EntryPaths {
    pub entry: String,
    pub diff: String,
    pub probes: String,
}

impl EntryPaths {
    pub fn new(entry: Sha256, time: DateTime<Utc>) -> Self {
        let id = id_of(entry);
        let stem = format!("{}/{}/{id}", time.format("%Y-%m"), &id[..2]);
        Self {
            entry: format!("{AUDITS}/{stem}.json"),
            diff: format!("{AUDITS}/{stem}.diff"),
            probes: format!("{PROBES}/{stem}.jsonl"),
        }
    }
}

pub fn cast_path(cast: Sha256) -> String {
    let hash = cast.to_string();
    format!("{AUDITS}/casts/{}/{hash}.cast", &hash[..2])
}

pub fn attachment_path(attachment: Sha256) -> String {
    let hash = attachment.to_string();
    format!("{AUDITS}/attachments/{}/{hash}", &hash[..2])
}

/// What a file is to the log, going by its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'a> {
    Entry {
        id: &'a str,
    },
    Diff {
        id: &'a str,
    },
    Probes {
        id: &'a str,
    },
    /// A cast or an attachment: shared between entries, and open to purging.
    Content(Sha256),
}

impl<'a> Role<'a> {
    /// `None` for a file that only shares a folder with the log.
    pub fn of(path: &'a str) -> Option<Self> {
        let &[top, group, _, name] = path.split('/').collect::<Vec<_>>().as_slice() else { return None };
        let is_month = matches!(group.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, b'0'..=b'9']);
        match (top, group, name.rsplit_once('.').unwrap_or((name, ""))) {
            (AUDITS, "casts", (hash, "cast")) | (AUDITS, "attachments", (hash, "")) => {
                hash.parse().ok().map(Self::Content)
            }
            (AUDITS, _, (id, "json")) if is_month => Some(Self::Entry { id }),
            (AUDITS, _, (id, "diff")) if is_month => Some(Self::Diff { id }),
            (PROBES, _, (id, "jsonl")) if is_month => Some(Self::Probes { id }),
            _ => None,
        }
    }
}
