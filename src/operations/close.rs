//! Closes a named session: its casts become recordings of its project.

use std::path::PathBuf;

use super::baseline::{Baseline, Replacements};
use super::{Workspace, record};
use crate::audit::{Draft, Kind};
use crate::cast::Existing;
use crate::error::Result;
use crate::host::Closing;

/// `workspace` is that of the session's own project. Gives the paths of the new recordings.
/// After a failure the session is still there, suspended, and can be closed again.
pub fn close(workspace: &mut Workspace, session: Closing, existing: Existing) -> Result<Vec<PathBuf>> {
    let (folder, name) = (workspace.project.recordings_folder(), session.name().to_string());
    let paths = (1..usize::MAX).map(|number| match number {
        1 => folder.join(format!("{name}.cast")),
        _ => folder.join(format!("{name}-{number}.cast")),
    });
    let baselines = paths.enumerate().filter_map(|(index, path)| match existing {
        Existing::Replace if index == 0 => Some(Baseline::as_it_is(&path)),
        _ if path.exists() => None,
        _ => Some(Baseline { path, sha256: None }),
    });
    let kept: Vec<_> = session.runs.iter().zip(baselines).collect();

    let (mut replacements, mut draft) = (Replacements::new(&workspace.project), Draft::new(Kind::Session));
    for ((cast, recorded), baseline) in &kept {
        replacements.add(baseline, cast)?;
        let one = recorded.audit_draft(Kind::Session, &workspace.project, &baseline.path, cast);
        draft.recordings.extend(one.recordings);
        draft.probes.extend(one.probes);
        draft.secrets.add(&one.secrets);
    }
    let logged = replacements.log(workspace, draft).inspect_err(|_| {
        workspace.inform(format!("{name} is suspended, and can be closed again."));
    })?;
    logged.publish().into_iter().collect::<Result<()>>()?;
    for ((_, recorded), baseline) in &kept {
        record::tell_of(workspace, recorded, &baseline.path);
    }
    let paths = kept.into_iter().map(|(_, baseline)| baseline.path).collect();
    session.remove().map(|()| paths)
}
