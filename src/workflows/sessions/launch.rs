//! Starts a host process, wherever it is to live, and sends it its `HostSetup`.

use std::ffi::OsString;
use std::os::unix::net::UnixListener;
use std::process::Stdio;
use std::time::Duration;

use super::client::await_answer;
use super::helper_programs::detach;
use super::profile::Profile;
use super::store::SessionFolder;
use super::wire::{self, CallerEnvironment, HostSetup, Receiver, StartKind};
use super::{kitty, tmux};
use crate::base::error::{Context, Error, Result};
use crate::project::HostKind;
use crate::run::probe::private_folder;

/// A window can take a while to open.
const ARRIVAL: Duration = Duration::from_secs(30);

pub fn launch(
    place: &SessionFolder,
    mut profile: Profile,
    title: Option<&str>,
    inheritance: CallerEnvironment,
    beginning: StartKind,
) -> Result<()> {
    let folder = private_folder()?;
    let rendezvous = tempfile::Builder::new().make_in(&folder, |path| UnixListener::bind(path));
    let rendezvous = rendezvous.cannot_on("listen in", &folder)?;
    let this_program = std::env::current_exe().cannot("find tuirec itself")?;
    let command: [OsString; 4] =
        [this_program.into(), "session".into(), "host".into(), rendezvous.path().into()];
    let title = title.map_or_else(|| place.name.to_string(), crate::base::text::one_line);
    match profile.host {
        HostKind::Builtin => detach(&command, Stdio::null()).cannot("start the session's host")?,
        HostKind::Tmux => {
            profile.pane = Some(tmux::open(place, &title, profile.pane.as_ref(), profile.size, &command)?)
        }
        HostKind::Kitty => kitty::open(&title, &command)?,
    }
    let new_pane = profile.pane.clone().filter(|_| matches!(beginning, StartKind::Fresh(_)));
    let order = HostSetup { place: place.clone(), profile, inheritance, beginning };
    let host = wire::accept_within(rendezvous.as_file(), ARRIVAL).cannot("wait for the session's host");
    let started = host.and_then(|host| {
        let host = host.ok_or_else(|| Error::system("the session's host did not start"))?;
        wire::send(&host, &order).cannot("start the session's host")?;
        match await_answer(&mut Receiver::new(&host), &mut |_| Ok(()))? {
            true => Ok(()),
            false => Err(Error::system("the session's host ended as it started")),
        }
    });
    if started.is_ok() {
        place.note_use();
    } else {
        if let Some(pane) = new_pane {
            pane.close(place);
        }
        // Only if it is empty.
        let _ = std::fs::remove_dir(&place.folder);
    }
    started
}
