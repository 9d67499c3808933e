//! A caller's side of a session's socket.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::store::{Name, SessionFolder, SessionState};
use super::wire::{self, CallerEnvironment, GuardRequest, HostRequest, HostStatus, Receiver, Reply};
use crate::base::error::{Context, Error, Result};
use crate::recording::cast::{EndReason, Ending};

/// How long a host may be without its socket, while it starts or ends.
const TRANSITION: Duration = Duration::from_secs(30);

/// `session ls` does not wait longer for a host that is stopped.
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);

/// Sends `request` to the host. `None` if the session does not run.
pub fn call(place: &SessionFolder, request: &HostRequest) -> Result<Option<UnixStream>> {
    let (socket, began) = (place.socket()?, Instant::now());
    loop {
        let sent =
            UnixStream::connect(&socket).and_then(|stream| wire::send(&stream, request).map(|()| stream));
        match sent {
            Ok(stream) => return Ok(Some(stream)),
            Err(_) if !place.is_running() => return Ok(None),
            Err(cause) if cause.kind() == io::ErrorKind::Other || began.elapsed() > TRANSITION => {
                return Err(cause).cannot(&format!("reach the session {}", place.name));
            }
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

fn ask<T: DeserializeOwned>(socket: &Path, request: &impl Serialize) -> Option<T> {
    let stream = UnixStream::connect(socket).ok()?;
    stream.set_read_timeout(Some(STATUS_TIMEOUT)).and_then(|()| wire::send(&stream, request)).ok()?;
    Receiver::new(&stream).next().ok()?
}

fn ask_status(place: &SessionFolder, request: &HostRequest) -> Option<HostStatus> {
    if let Reply::Status(status) = ask(&place.socket().ok()?, request)? { Some(status) } else { None }
}

pub fn status(place: &SessionFolder) -> Option<HostStatus> {
    ask_status(place, &HostRequest::Status)
}

/// A host whose main thread does not answer in time still gives its status, with no load.
pub fn status_with_load(place: &SessionFolder) -> Option<HostStatus> {
    ask_status(place, &HostRequest::Load).or_else(|| status(place))
}

pub fn ask_guard(place: &SessionFolder) -> Option<CallerEnvironment> {
    ask(&place.guard_socket().ok()?, &GuardRequest::Ask)
}

pub fn dismiss_guard(place: &SessionFolder) {
    if let Ok(socket) = place.guard_socket() {
        ask::<()>(&socket, &GuardRequest::Dismiss);
        let _ = std::fs::remove_file(socket);
    }
}

/// Passes on what the host prints. Gives `false` if it went away without an answer.
pub fn await_answer(replies: &mut Receiver, print: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<bool> {
    loop {
        match replies.next().cannot("read the session's answer")? {
            Some(Reply::Printed(bytes)) => print(&bytes)?,
            Some(Reply::Done(result)) => return result.map(|()| true).map_err(Error::from),
            Some(Reply::Status(_) | Reply::Detached) | None => return Ok(false),
        }
    }
}

/// Ends the program and its host. Gives whether they ran.
pub fn stop(place: &SessionFolder, reason: EndReason, interrupts: bool) -> Result<bool> {
    let Some(stream) = call(place, &HostRequest::Stop { reason, interrupts })? else {
        return Ok(false);
    };
    // Steps that are under way may come first.
    const LONGEST_STOP: Duration = Duration::from_secs(600);
    stream.set_read_timeout(Some(LONGEST_STOP)).cannot("wait for the session's end")?;
    let mut replies = Receiver::new(&stream);
    await_answer(&mut replies, &mut |_| Ok(()))?;
    replies.next::<Reply>().cannot("wait for the session's end").map(|_| true)
}

pub fn not_running(name: &Name, ending: &Ending) -> Error {
    let state =
        if SessionState::after(ending) == SessionState::Exited { "has exited" } else { "is suspended" };
    Error::invalid(format!("the session {name} {state}"))
        .with_hint(format!("`tuirec session resume {name}` starts it again"))
}
