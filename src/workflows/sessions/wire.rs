//! What callers and hosts say to each other: one JSON value a line.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::job::Job;
use super::profile::Profile;
use super::store::SessionFolder;
use crate::base::Size;
use crate::base::error::{Context, Error, ErrorKind};
use crate::base::limits::MAX_SOCKET_MESSAGE_BYTES;
use crate::recording::cast::{EndReason, Template};
use crate::run::session::StartOptions;

/// What a new host is to do. It comes over a socket, since a command line would show its secrets.
#[derive(Serialize, Deserialize)]
pub struct HostSetup {
    pub place: SessionFolder,
    pub profile: Profile,
    pub inheritance: CallerEnvironment,
    pub beginning: StartKind,
}

#[derive(Serialize, Deserialize)]
pub enum StartKind {
    Fresh(Box<StartOptions>),
    /// With this command.
    Resumed(Vec<Template>),
}

/// What a session has from whoever started it. It is never written to a file.
#[derive(Serialize, Deserialize)]
pub struct CallerEnvironment {
    pub environment: Vec<(OsString, OsString)>,
    /// Also those that were typed, which the program does not get as variables.
    pub secrets: Vec<(String, Vec<u8>)>,
}

impl CallerEnvironment {
    pub fn of_this_process() -> Self {
        Self { environment: std::env::vars_os().collect(), secrets: Vec::new() }
    }
}

/// To the guard of a session that the pool suspended.
#[derive(Serialize, Deserialize)]
pub enum GuardRequest {
    /// For the [`CallerEnvironment`].
    Ask,
    Dismiss,
}

#[derive(Serialize, Deserialize)]
pub enum HostRequest {
    Status,
    /// Also asks what the program is doing, which the host's main thread has to answer.
    Load,
    Perform(Job),
    /// `interrupts` does not wait for the steps that are running.
    Stop {
        reason: EndReason,
        interrupts: bool,
    },
    Attach {
        window: Size,
        read_only: bool,
    },
    /// Only after `Attach`, as is `Window`.
    Keys(#[serde(with = "hex")] Vec<u8>),
    Window(Size),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Status(HostStatus),
    Printed(#[serde(with = "hex")] Vec<u8>),
    Detached,
    Done(Result<(), HostError>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct HostStatus {
    pub pid: u32,
    pub program_pid: Option<u32>,
    pub attached: usize,
    /// Steps are running.
    pub is_busy: bool,
    pub program_load: Load,
    /// Of output that answered no input.
    pub last_output: Option<SystemTime>,
}

/// How much would be lost by suspending a session now, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Load {
    /// It waits for a key.
    #[default]
    Idle,
    /// It is silent and reads no keys, as during a download or a `sleep`.
    Occupied,
    /// It computes or prints, runs steps, or has someone attached.
    Working,
}

impl HostStatus {
    pub fn load(&self) -> Load {
        if self.is_busy || self.attached > 0 { Load::Working } else { self.program_load }
    }
}

#[derive(Serialize, Deserialize)]
pub struct HostError {
    is_failed_step: bool,
    message: String,
    hint: Option<String>,
}

impl From<Error> for HostError {
    fn from(error: Error) -> Self {
        let is_failed_step = error.kind() == ErrorKind::StepFailed;
        Self { is_failed_step, message: error.message().to_owned(), hint: error.hint().map(str::to_owned) }
    }
}

impl From<HostError> for Error {
    fn from(HostError { is_failed_step, message, hint }: HostError) -> Self {
        let error =
            Self::new(if is_failed_step { ErrorKind::StepFailed } else { ErrorKind::System }, message);
        hint.into_iter().fold(error, Self::with_hint)
    }
}

impl Reply {
    pub fn done(result: crate::Result<()>) -> Self {
        Self::Done(result.map_err(HostError::from))
    }

    /// In pieces that are within the limit of a message.
    pub fn printed(bytes: &[u8]) -> impl Iterator<Item = Self> {
        bytes.chunks(1 << 20).map(|piece| Self::Printed(piece.to_vec()))
    }
}

pub fn listen(socket: &Path) -> crate::Result<UnixListener> {
    // A process that was killed leaves its socket.
    let _ = std::fs::remove_file(socket);
    UnixListener::bind(socket).cannot_on("listen at", socket)
}

/// `None` if nobody connects in time.
pub fn accept_within(listener: &UnixListener, timeout: Duration) -> io::Result<Option<UnixStream>> {
    let timeout = Timespec::try_from(timeout).ok();
    let wait = || poll(&mut [PollFd::new(listener, PollFlags::IN)], timeout.as_ref());
    (rustix::io::retry_on_intr(wait)? > 0).then(|| Ok(listener.accept()?.0)).transpose()
}

fn too_long() -> io::Error {
    io::Error::other(format!("a message is past the limit of {} MiB", MAX_SOCKET_MESSAGE_BYTES >> 20))
}

pub fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    if line.len() as u64 >= MAX_SOCKET_MESSAGE_BYTES { Err(too_long()) } else { stream.write_all(&line) }
}

pub struct Receiver<'a>(BufReader<&'a UnixStream>);

impl<'a> Receiver<'a> {
    pub fn new(stream: &'a UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    /// `None` once the other side has gone.
    pub fn next<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let mut line = Vec::new();
        match (&mut self.0).take(MAX_SOCKET_MESSAGE_BYTES).read_until(b'\n', &mut line) {
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => Ok(None),
            Ok(length) if length as u64 == MAX_SOCKET_MESSAGE_BYTES => Err(too_long()),
            Ok(_) if line.last() != Some(&b'\n') => Ok(None),
            read => Ok(Some(read.and_then(|_| Ok(serde_json::from_slice(&line)?))?)),
        }
    }
}
