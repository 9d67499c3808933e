//! Reaches a session from another thread.

use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};

use super::{Session, Typed};
use crate::error::{Context, Result};
use crate::values::Size;

pub enum Message {
    Typed(Typed),
    Resize(Size),
    /// Runs on the session's thread, also amid a wait. It must not pump.
    Visit(Box<dyn FnOnce(&mut Session) + Send>),
    /// Only makes [`Session::pump`] return.
    Wake,
}

#[derive(Clone)]
pub struct Remote {
    messages: mpsc::Sender<Message>,
    bell: Arc<UnixStream>,
}

impl Remote {
    /// A session that has ended ignores it.
    pub fn send(&self, message: Message) {
        if self.messages.send(message).is_ok() {
            // A full socket is already ringing.
            let _ = (&*self.bell).write(&[0]);
        }
    }
}

pub(super) struct Inbox {
    messages: mpsc::Receiver<Message>,
    bell: UnixStream,
    pub remote: Remote,
}

impl Inbox {
    pub fn new() -> Result<Self> {
        let (bell, pull) = UnixStream::pair().cannot("create a socket pair")?;
        bell.set_nonblocking(true)
            .and_then(|()| pull.set_nonblocking(true))
            .cannot("create a socket pair")?;
        let (sender, messages) = mpsc::channel();
        Ok(Self { messages, bell, remote: Remote { messages: sender, bell: Arc::new(pull) } })
    }

    pub fn take(&self) -> Vec<Message> {
        while matches!((&self.bell).read(&mut [0; 256]), Ok(1..)) {}
        self.messages.try_iter().collect()
    }
}

impl AsFd for Inbox {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}
