//! Tells the session what passes through the proxy.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use crate::cast::{HttpEnd, Request};
use crate::values::limits::MAX_HTTP_BODY_BYTES;
use crate::world::http::encoding::too_large;
use crate::world::http::notice::{Answerer, Notice, Piece};

#[derive(Clone)]
pub struct Reporter {
    notices: mpsc::Sender<Notice>,
    bell: Arc<UnixStream>,
    last_id: Arc<AtomicU64>,
}

impl Reporter {
    /// With the session's ends: the notices, and a socket that is readable when one waits.
    pub fn new() -> io::Result<(Self, mpsc::Receiver<Notice>, UnixStream)> {
        let (bell, ear) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        ear.set_nonblocking(true)?;
        let (notices, receiver) = mpsc::channel();
        Ok((Self { notices, bell: Arc::new(bell), last_id: Arc::default() }, receiver, ear))
    }

    fn send(&self, notice: Notice) {
        if self.notices.send(notice).is_ok() {
            // A full socket is already ringing.
            let _ = (&*self.bell).write(&[0]);
        }
    }

    pub fn asked(&self, request: Request, body: Vec<u8>, answerer: Option<Answerer>) -> Report {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        self.send(Notice::Asked { id, request, body, answerer });
        Report { reporter: self.clone(), id, bytes: 0, has_ended: false }
    }
}

/// The report on one exchange. If it is dropped before its end, the program has hung up.
pub struct Report {
    reporter: Reporter,
    id: u64,
    /// Of the response's body so far.
    pub bytes: usize,
    has_ended: bool,
}

impl Report {
    /// A body that grows too large still reaches the program, but its report ends there.
    pub fn passed(&mut self, mut piece: Piece) {
        if let Piece::Data(data) = &piece {
            self.bytes += data.len();
        }
        if self.bytes > MAX_HTTP_BODY_BYTES {
            piece = Piece::End(HttpEnd::NotRecorded(too_large()));
        }
        if !self.has_ended {
            self.has_ended = matches!(piece, Piece::End(_));
            self.reporter.send(Notice::Passed { id: self.id, piece });
        }
    }

    pub fn end(&mut self, end: HttpEnd) {
        self.passed(Piece::End(end));
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        self.end(HttpEnd::Abandoned);
    }
}
