//! A small process beside each host. If the host is killed, it ends the program. If the pool suspends the
//! session, it stays and holds the starter's environment, which may have secrets and so is never written down.

use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use super::crash_cleanup;
use super::store::SessionFolder;
use super::wire::{self, CallerEnvironment, GuardRequest, Receiver};
use crate::base::error::{Context, Result};

/// How soon it notices that the session's folder was removed by hand.
const BETWEEN_LOOKS: Duration = Duration::from_secs(30);

/// Its standard input is a socket, whose other end only the host has.
pub fn guard() -> Result<()> {
    rustix::process::setsid().cannot("leave the host's terminal")?;
    let host = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().cannot("reach the host")?);
    let mut messages = Receiver::new(&host);
    let Some(place): Option<SessionFolder> = messages.next().cannot("read from the host")? else {
        return Ok(());
    };
    match messages.next::<Option<CallerEnvironment>>() {
        Ok(Some(Some(inheritance))) => {
            let listener = wire::listen(&place.guard_socket()?)?;
            wire::send(&host, &()).cannot("answer the host")?;
            keep(&place, &listener, &inheritance)
        }
        Ok(Some(None)) => Ok(()),
        Ok(None) | Err(_) if !place.folder.exists() => Ok(()),
        Ok(None) | Err(_) => {
            let _turn = place.lock()?;
            // If a resume came first, it has cleared up, and the note is the new host's.
            if place.wait_until_stopped() { crash_cleanup::clear(&place, true) } else { Ok(()) }
        }
    }
}

fn keep(place: &SessionFolder, listener: &UnixListener, inheritance: &CallerEnvironment) -> Result<()> {
    while place.folder.exists() {
        let Some(caller) = wire::accept_within(listener, BETWEEN_LOOKS).cannot("wait for a resume")? else {
            continue;
        };
        caller.set_read_timeout(Some(BETWEEN_LOOKS)).cannot("wait for a resume")?;
        match Receiver::new(&caller).next() {
            Ok(Some(GuardRequest::Ask)) => drop(wire::send(&caller, inheritance)),
            Ok(Some(GuardRequest::Dismiss)) => return Ok(()),
            Ok(None) | Err(_) => {}
        }
    }
    let _ = place.guard_socket().map(std::fs::remove_file);
    Ok(())
}
