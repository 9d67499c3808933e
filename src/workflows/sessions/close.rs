//! Ends a session, and makes its casts fit to be recordings.

use std::fs::{self, File};
use std::path::Path;

use super::profile::{Profile, shows_secret};
use super::store::{Name, SessionFolder};
use super::tmux::Pane;
use super::{client, crash_cleanup};
use crate::audit::AuditSettings;
use crate::base::error::{Context, Result};
use crate::base::scratch::ScratchPath;
use crate::project::Project;
use crate::recording::cast::{EndReason, Event, Outline, Reader, Timed, Writer};
use crate::recording::secrets::{Secrets, seal};
use crate::run::session::Recorded;

/// A session whose program has ended. Unless it is removed, it stays as a suspended one.
pub struct Closing {
    pub project: Project,
    /// As they were at its start.
    pub audit: Option<AuditSettings>,
    /// A cast for each time that it was started or resumed.
    pub runs: Vec<(ScratchPath, Recorded)>,
    /// Each run after the first began with the files of the one before.
    pub kept_files: bool,
    place: SessionFolder,
    pane: Option<Pane>,
    _turn: File,
}

pub fn begin_closing(name: &Name) -> Result<Closing> {
    let place = SessionFolder::of(name)?;
    let _turn = place.lock()?;
    place.last_cast()?;
    client::stop(&place, EndReason::Close, true)?;
    crash_cleanup::clear(&place, false)?;
    let (_, profile) = Profile::latest(&place)
        .map_err(|error| error.with_hint(format!("remove {} to free the name", place.folder.display())))?;
    let Profile { root, audit, keep_files, pane, .. } = profile;
    let project = Project::containing(&root)?;
    let runs = place.casts().iter().map(|cast| as_recording(cast)).collect::<Result<_>>()?;
    Ok(Closing { project, audit, runs, kept_files: keep_files, place, pane, _turn })
}

impl Closing {
    pub fn name(&self) -> &Name {
        &self.place.name
    }

    /// Frees the name. Call it once the casts are kept.
    pub fn remove(self) -> Result<()> {
        let place = &self.place;
        fs::remove_dir_all(&place.folder).cannot_on("remove", &place.folder)?;
        client::dismiss_guard(place);
        // A host that was killed leaves its socket.
        let _ = place.socket().map(fs::remove_file);
        if let Some(pane) = &self.pane {
            pane.close(place);
        }
        Ok(())
    }
}

/// Copies a cast without what only the session needed, and with an end.
fn as_recording(cast: &Path) -> Result<(ScratchPath, Recorded)> {
    let outline = Outline::of(cast)?;
    let mut secrets = Secrets::at_hand(&outline.secrets);
    let shows_secret = shows_secret(&outline.header)?;
    let Outline { mut header, incomplete, .. } = outline;
    if let Some(recipe) = &mut header.recipe {
        recipe.shows_secret = shows_secret;
        recipe.session = None;
    }
    let (mut writer, copy) = Writer::temporary(&header)?;
    let time = writer.copy_from(&mut Reader::open(cast)?)?;
    if incomplete.is_some() {
        for event in [Event::Ended(EndReason::HostLost), Event::Exit(128 + libc::SIGHUP)] {
            writer.write(&Timed { time, event });
        }
    }
    writer.finish()?;
    if incomplete.is_some() {
        seal(&copy, &mut secrets)?;
    }
    let recorded = Recorded::of(Outline::of(&copy)?, secrets);
    Ok((copy, recorded))
}
