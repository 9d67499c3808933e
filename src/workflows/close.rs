//! Closes a named session: its casts become recordings of its project.

use std::path::PathBuf;

use super::accept::Accepted;
use super::baseline::{Baseline, Replacements};
use super::{Workspace, record};
use crate::audit::{Draft, Kind};
use crate::base::error::Result;
use crate::recording::cast::Existing;
use crate::workflows::sessions::Closing;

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
    let mut kept: Vec<_> = session.runs.iter().zip(baselines).collect();
    for (_, baseline) in kept.iter_mut().filter(|((_, recorded), _)| recorded.leaks_secret) {
        *baseline = Baseline::as_it_is(&workspace.project.place_aside(&baseline.path)?);
    }

    let (mut replacements, mut draft) = (Replacements::new(&workspace.project), Draft::new(Kind::Session));
    for ((cast, recorded), baseline) in &kept {
        replacements.add(Accepted::new_recording(baseline, cast))?;
        let one = Draft::of_session(Kind::Session, recorded, &workspace.project, &baseline.path, cast);
        draft.recordings.extend(one.recordings);
        draft.probes.extend(one.probes);
        draft.secrets.add(&one.secrets);
    }
    let logged = replacements.log(workspace, draft).inspect_err(|_| {
        workspace.inform(format!("{name} is suspended, and can be closed again."));
    })?;
    logged.publish_all(workspace)?;
    for ((_, recorded), baseline) in &kept {
        record::tell_of(workspace, recorded, &baseline.path);
    }
    if session.kept_files && kept.len() > 1 {
        workspace.warn("a replay starts from a fresh copy of the fixture, but the resumed runs did not");
        workspace.hint("only the first recording is fit to be a test; move the others out of the suite");
    }
    let paths = kept.into_iter().map(|(_, baseline)| baseline.path).collect();
    session.remove().map(|()| paths)
}

/// Keeps no recording. The log still tells that the session took place, and which probes it called.
pub fn discard(workspace: &mut Workspace, session: Closing) -> Result<()> {
    let name = session.name().to_string();
    let mut draft = Draft { message: Some(format!("discarded {name}")), ..Draft::new(Kind::Session) };
    for (_, recorded) in &session.runs {
        draft.probes.extend(recorded.probes.iter().cloned());
        draft.secrets.add(&recorded.secrets);
    }
    workspace.log(draft)?;
    session.remove()?;
    workspace.inform(format!("Discarded {name}."));
    Ok(())
}
