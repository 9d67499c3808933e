//! Closes a session: its casts become recordings of its project.

use std::fs;
use std::path::{Path, PathBuf};

use super::client;
use super::profile::Profile;
use super::store::{Name, Place};
use crate::audit::{Draft, Kind, Settings};
use crate::cast::{Destination, EndReason, Event, Existing, Outline, Reader, Timed};
use crate::error::{Context, Result};
use crate::project::Project;
use crate::session::Recorded;

pub struct Closed {
    pub project: Project,
    /// As they were at its start.
    pub audit: Option<Settings>,
    pub recordings: Vec<(PathBuf, Recorded)>,
}

impl Closed {
    pub fn audit_draft(&self) -> Draft {
        let mut draft = Draft::new(Kind::Session);
        for (path, recorded) in &self.recordings {
            let one = recorded.audit_draft(Kind::Session, &self.project, path);
            draft.recordings.extend(one.recordings);
            draft.probes.extend(one.probes);
        }
        draft
    }
}

pub fn close(name: &Name) -> Result<Closed> {
    let place = Place::of(name)?;
    let _turn = place.take_turn()?;
    place.last_cast()?;
    client::stop(&place, EndReason::Close, true)?;
    let (_, profile) = place
        .header()
        .map_err(|error| error.with_hint(format!("remove {} to free the name", place.folder.display())))?;
    let project = Project::containing(&profile.root)?;
    let mut recordings = Vec::new();
    for cast in place.casts() {
        let path = free_path(&project, name);
        recordings.push((path.clone(), keep(&cast, &path)?));
    }
    fs::remove_dir_all(&place.folder).cannot_on("remove", &place.folder)?;
    // A host that was killed leaves its socket.
    let _ = place.socket().map(fs::remove_file);
    profile.pane.inspect(|pane| pane.close(&place));
    Ok(Closed { project, audit: profile.audit, recordings })
}

/// `NAME.cast`, or else `NAME-2.cast` and so on.
fn free_path(project: &Project, name: &Name) -> PathBuf {
    let file = |number| if number == 1 { format!("{name}.cast") } else { format!("{name}-{number}.cast") };
    let mut paths = (1..usize::MAX).map(|number| project.recordings_folder().join(file(number)));
    paths.find(|path| !path.exists()).unwrap_or_default()
}

/// Copies a cast without what only the session needed, and with an end.
fn keep(cast: &Path, path: &Path) -> Result<Recorded> {
    let Outline { mut header, incomplete, secrets, .. } = Outline::of(cast)?;
    // A killed host has not searched its cast for secrets.
    let leaks_secret = Profile::of(&header)?.leaks_secret || (incomplete.is_some() && !secrets.is_empty());
    header.recipe.iter_mut().for_each(|recipe| recipe.session = None);
    let destination = Destination::new(path, Existing::Refuse)?;
    let mut writer = destination.writer(&header)?;
    let time = writer.copy_from(&mut Reader::open(cast)?)?;
    if incomplete.is_some() {
        for event in [Event::Ended(EndReason::HostLost), Event::Exit(128 + libc::SIGHUP)] {
            writer.write(&Timed { time, event });
        }
    }
    writer.finish()?;
    destination.publish()?;
    Ok(Recorded::of(Outline::of(path)?, leaks_secret))
}
