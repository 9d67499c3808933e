//! Which casts the log knows to show a secret.

use std::path::Path;

use super::{AuditSettings, EntryFilter, LogReader};
use crate::base::Sha256;
use crate::base::error::Result;
use crate::project::Project;

/// Each replay of a withheld recording logs it again, so the latest entries are enough to know of it.
const ENTRIES_SEARCHED: usize = 1000;

/// Whether a run that knew the real value has kept this cast out of the log. Its header may not say so:
/// a replay does not change a recording.
pub fn was_withheld_from_log(project: &Project, path: &Path) -> Result<bool> {
    let settings = AuditSettings::of(project)?;
    let (log, sha256) = (LogReader::open(project, &settings.target)?, Sha256::of_file(path)?);
    if log.cast(sha256)?.is_some() {
        return Ok(false);
    }
    let entries = log.list(&EntryFilter::newest(ENTRIES_SEARCHED))?.items;
    // The other reasons to log only a hash are that the cast was not read, and that it is too large.
    let searched =
        entries.iter().flat_map(|logged| &logged.entry.recordings).filter(|one| one.steps.is_some());
    let mut casts = searched.flat_map(|one| one.cast.iter().chain(&one.new_cast));
    Ok(casts.any(|cast| cast.sha256 == sha256 && !cast.stored && cast.bytes <= settings.max_cast_bytes))
}
