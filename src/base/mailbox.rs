//! A channel between threads whose receiving end `poll` can watch.

use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};

use crate::base::error::{Context, Result};

pub struct Sender<T> {
    messages: mpsc::Sender<T>,
    wakeup: Arc<UnixStream>,
}

/// Readable when a message waits.
pub struct Mailbox<T> {
    messages: mpsc::Receiver<T>,
    wakeup: UnixStream,
    sender: Sender<T>,
}

impl<T> Mailbox<T> {
    pub fn new() -> Result<Self> {
        let (wakeup, writer) = UnixStream::pair().cannot("create a socket pair")?;
        wakeup
            .set_nonblocking(true)
            .and_then(|()| writer.set_nonblocking(true))
            .cannot("create a socket pair")?;
        let (sender, messages) = mpsc::channel();
        Ok(Self { messages, wakeup, sender: Sender { messages: sender, wakeup: Arc::new(writer) } })
    }

    pub fn sender(&self) -> Sender<T> {
        self.sender.clone()
    }

    pub fn take(&self) -> Vec<T> {
        while matches!((&self.wakeup).read(&mut [0; 256]), Ok(1..)) {}
        self.messages.try_iter().collect()
    }
}

impl<T> AsFd for Mailbox<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wakeup.as_fd()
    }
}

impl<T> Sender<T> {
    /// The message is dropped if the mailbox is gone.
    pub fn send(&self, message: T) {
        if self.messages.send(message).is_ok() {
            // A full socket is readable already.
            let _ = (&*self.wakeup).write(&[0]);
        }
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self { messages: self.messages.clone(), wakeup: Arc::clone(&self.wakeup) }
    }
}
