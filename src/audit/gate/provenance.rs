//! Which entries made which baselines.

use std::collections::HashMap;

use crate::audit::entry::{Entry, Kind, ReplacedBaseline, ReviewDecision};
use crate::audit::read::LoggedEntry;
use crate::base::Sha256;
use crate::base::error::Result;

use super::committed::{Committed, CommittedFile};

/// The making of one baseline.
#[derive(Clone)]
pub struct BaselineOrigin<'a> {
    pub logged: &'a LoggedEntry,
    pub baseline: ReplacedBaseline,
}

pub struct Provenance<'a>(HashMap<Sha256, Vec<BaselineOrigin<'a>>>);

impl<'a> Provenance<'a> {
    /// `entries` are oldest first, and so are the origins of each baseline.
    pub fn of(entries: &'a [LoggedEntry]) -> Self {
        let mut origins = HashMap::<_, Vec<_>>::new();
        for logged in entries {
            for baseline in made_by(&logged.entry) {
                origins.entry(baseline.sha256).or_default().push(BaselineOrigin { logged, baseline });
            }
        }
        Self(origins)
    }

    pub fn origins(&self, baseline: Sha256) -> &[BaselineOrigin<'a>] {
        self.0.get(&baseline).map_or(&[], Vec::as_slice)
    }

    /// The hash by which the log knows a committed baseline, if it does.
    pub fn hash_of(&self, committed: &Committed<'_>, file: &CommittedFile) -> Result<Sha256> {
        let is_known = |hash| self.0.contains_key(&hash);
        let hash = committed.sha256(file, is_known)?;
        if is_known(hash) {
            return Ok(hash);
        }
        // An entry without `baselines` has an accepted cast as it was before it was compressed.
        let content = committed.content(file)?;
        let plain = zstd::Decoder::new(content.as_slice()).and_then(Sha256::of_reader);
        Ok(plain.ok().filter(|plain| is_known(*plain)).unwrap_or(hash))
    }
}

/// The baselines that an entry wrote.
pub fn made_by(entry: &Entry) -> Vec<ReplacedBaseline> {
    if !entry.baselines.is_empty() {
        return entry.baselines.clone();
    }
    // A first recording replaces nothing, and entries of the first release have no such list.
    let detail = |key| entry.details.as_ref()?.get(key)?.as_str()?.parse().ok();
    let mut made = Vec::new();
    for recording in &entry.recordings {
        let [cast, new_cast] = [recording.cast, recording.new_cast].map(|cast| cast.map(|cast| cast.sha256));
        let (sha256, replaced) = if recording.decision == Some(ReviewDecision::Accepted) {
            (new_cast, cast)
        } else if entry.is(Kind::Stabilize) {
            (detail("new_sha256"), detail("old_sha256"))
        } else if (entry.is(Kind::Record) && !entry.stopped_early()) || entry.is(Kind::Session) {
            (cast, None)
        } else {
            continue;
        };
        made.extend(sha256.map(|sha256| ReplacedBaseline { name: recording.name.clone(), sha256, replaced }));
    }
    made
}
