//! Tells the session what passes through the proxy.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::limits::MAX_HTTP_BODY_BYTES;
use crate::base::mailbox::Sender;
use crate::recording::cast::{HttpEnd, Request};
use crate::recording::http::encoding::too_large;
use crate::run::http::notice::{Answerer, ProxyEvent, ResponsePart};

#[derive(Clone)]
pub struct Reporter {
    notices: Sender<ProxyEvent>,
    last_id: Arc<AtomicU64>,
}

impl Reporter {
    pub fn new(notices: Sender<ProxyEvent>) -> Self {
        Self { notices, last_id: Arc::default() }
    }

    pub fn asked(&self, request: Request, body: Vec<u8>, answerer: Option<Answerer>) -> ExchangeLog {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        self.notices.send(ProxyEvent::Asked { id, request, body, answerer });
        ExchangeLog { reporter: self.clone(), id, bytes: 0, has_ended: false }
    }
}

/// The report on one exchange. If it is dropped before its end, the program has hung up.
pub struct ExchangeLog {
    reporter: Reporter,
    id: u64,
    /// Of the response's body so far.
    pub bytes: usize,
    has_ended: bool,
}

impl ExchangeLog {
    /// A body that grows too large still reaches the program, and only its end is reported.
    pub fn passed(&mut self, mut piece: ResponsePart) {
        if let ResponsePart::Data(data) = &piece {
            self.bytes += data.len();
        }
        if self.bytes > MAX_HTTP_BODY_BYTES {
            let ResponsePart::End(end) = &mut piece else { return };
            *end = HttpEnd::NotRecorded(too_large());
        }
        if !self.has_ended {
            self.has_ended = matches!(piece, ResponsePart::End(_));
            self.reporter.notices.send(ProxyEvent::Passed { id: self.id, piece });
        }
    }

    pub fn end(&mut self, end: HttpEnd) {
        self.passed(ResponsePart::End(end));
    }
}

impl Drop for ExchangeLog {
    fn drop(&mut self) {
        self.end(HttpEnd::Abandoned);
    }
}
