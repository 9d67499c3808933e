//! Starts a host process, wherever it is to live, and gives it its order.

use std::ffi::OsString;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::client::await_answer;
use super::profile::{HostKind, Profile};
use super::store::Place;
use super::wire::{self, Order, Receiver};
use super::{kitty, tmux};
use crate::error::{Context, Error, Result};
use crate::probe::private_folder;
use crate::session::StartOptions;

/// A window can take a while to open.
const ARRIVAL: Duration = Duration::from_secs(30);

pub fn launch(
    place: &Place,
    mut profile: Profile,
    start: Option<(StartOptions, Vec<OsString>)>,
) -> Result<()> {
    let folder = private_folder()?;
    let rendezvous = tempfile::Builder::new().make_in(&folder, |path| UnixListener::bind(path));
    let rendezvous = rendezvous.cannot_on("listen in", &folder)?;
    let this_program = std::env::current_exe().cannot("find tuirec itself")?;
    let command: [OsString; 4] =
        [this_program.into(), "session".into(), "host".into(), rendezvous.path().into()];
    match profile.host {
        HostKind::Builtin => detach(&command)?,
        HostKind::Tmux => {
            profile.pane = Some(tmux::open(place, profile.pane.as_ref(), profile.size, &command)?)
        }
        HostKind::Kitty => kitty::open(&place.name, &command)?,
    }
    let new_pane = profile.pane.clone().filter(|_| start.is_some());
    let order = Order { place: place.clone(), profile, environment: std::env::vars_os().collect(), start };
    let started = accept(rendezvous.as_file()).and_then(|host| {
        wire::send(&host, &order).cannot("start the session's host")?;
        match await_answer(&mut Receiver::new(&host), &mut |_| Ok(()))? {
            true => Ok(()),
            false => Err(Error::system("the session's host ended as it started")),
        }
    });
    if started.is_err() {
        new_pane.inspect(|pane| pane.close(place));
        // Only if it is empty.
        let _ = std::fs::remove_dir(&place.folder);
    }
    started.inspect(|()| place.note_use())
}

fn detach(command: &[OsString]) -> Result<()> {
    let mut host = Command::new(&command[0]);
    host.args(&command[1..])
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut host = crate::pty::without_forks(|| host.spawn()).cannot("start the session's host")?;
    // For a caller that lives on, such as the MCP server.
    std::thread::spawn(move || host.wait());
    Ok(())
}

fn accept(listener: &UnixListener) -> Result<UnixStream> {
    let timeout = Timespec::try_from(ARRIVAL).ok();
    let ready =
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(listener, PollFlags::IN)], timeout.as_ref()));
    match ready.cannot("wait for the session's host")? {
        0 => Err(Error::system("the session's host did not start")),
        _ => listener.accept().map(|(stream, _)| stream).cannot("reach the session's host"),
    }
}

/// Runs tmux or kitty, and gives what it printed.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().cannot(&format!("run {program}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        false => Err(Error::system(String::from_utf8_lossy(&output.stderr).trim()).at(program)),
    }
}
