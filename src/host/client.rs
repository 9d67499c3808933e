//! A caller's side of a session's socket.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::job::Job;
use super::lifecycle;
use super::store::{Name, Place, State};
use super::wire::{self, Receiver, Reply, Request, Status};
use crate::cast::{EndReason, Ending, Moment, Outline, Playback, Reader};
use crate::error::{Context, Error, Result};
use crate::session::Session;
use crate::values::ExitStatus;

/// How long a host may be without its socket, while it starts or ends.
const TRANSITION: Duration = Duration::from_secs(30);

/// `session ls` does not wait longer for a host that is stopped.
const STATUS_TIMEOUT: Duration = Duration::from_secs(2);

/// Sends `request` to the host. `None` if the session does not run.
pub fn call(place: &Place, request: &Request) -> Result<Option<UnixStream>> {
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

pub fn status(place: &Place) -> Option<Status> {
    let stream = UnixStream::connect(place.socket().ok()?).ok()?;
    stream
        .set_read_timeout(Some(STATUS_TIMEOUT))
        .and_then(|()| wire::send(&stream, &Request::Status))
        .ok()?;
    if let Reply::Status(status) = Receiver::new(&stream).next().ok()?? { Some(status) } else { None }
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
pub fn stop(place: &Place, reason: EndReason, interrupts: bool) -> Result<bool> {
    let Some(stream) = call(place, &Request::Stop { reason, interrupts })? else {
        return Ok(false);
    };
    let mut replies = Receiver::new(&stream);
    await_answer(&mut replies, &mut |_| Ok(()))?;
    replies.next::<Reply>().cannot("wait for the session's end").map(|_| true)
}

pub fn not_running(name: &Name, ending: &Ending) -> Error {
    let state = if State::after(ending) == State::Exited { "has exited" } else { "is suspended" };
    Error::invalid(format!("the session {name} {state}"))
        .with_hint(format!("`tuirec session resume {name}` starts it again"))
}

/// Runs `job` in a session. The last screen of one that has exited can still be looked at.
pub fn perform(name: &Name, job: &Job, print: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let place = Place::of(name)?;
    loop {
        if let Some(stream) = call(&place, &Request::Perform(job.clone()))? {
            place.note_use();
            // A host answers each job that it begins, unless it is killed, which leaves it suspended.
            if await_answer(&mut Receiver::new(&stream), print)? {
                return Ok(());
            }
            continue;
        }
        let path = place.last_cast()?;
        let status = match Outline::of(&path)?.ending {
            // Another caller has resumed it meanwhile.
            _ if place.is_running() => continue,
            Ending::Exited(status) => status,
            ending if job.only_looks() || State::after(&ending) == State::Exited => {
                ExitStatus::of_signal(libc::SIGHUP)
            }
            Ending::Ended(EndReason::CrowdedOut) => {
                lifecycle::resume(name)?;
                continue;
            }
            ending => return Err(not_running(name, &ending)),
        };
        let mut playback = Playback::new(Reader::open(&path)?).with_scrollback();
        playback.screen_at(&Moment::End, &[])?;
        return job.run(&mut Session::ended(playback, status)?, &Arc::default(), &[], print);
    }
}
