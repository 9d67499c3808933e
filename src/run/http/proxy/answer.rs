//! A response on its way to the program. It looks the same whether a server or a recording gives it.

use std::error::Error;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{Stream, StreamExt, stream};
use http::{HeaderValue, StatusCode};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::ext::ReasonPhrase;

use super::headers::{listed, unlisted};
use super::reporter::ExchangeLog;
use super::wire::{bytes_of, text_of};
use crate::recording::cast::{HttpEnd, Response, header};
use crate::run::http::notice::ResponsePart;

pub type AnswerBody = Either<Either<Relay, Incoming>, Full<Bytes>>;
pub type Answer = http::Response<AnswerBody>;

/// What follows the head of a response.
pub type Pieces = Pin<Box<dyn Stream<Item = ResponsePart> + Send>>;

/// A server's response, as a recording would give it.
pub fn from_server(response: http::Response<Incoming>) -> (Response, Pieces) {
    let (head, body) = response.into_parts();
    let reason = head.extensions.get::<ReasonPhrase>().map(|reason| text_of(reason.as_bytes()));
    let pieces = stream::unfold(Some(body), |body| async {
        let mut body = body?;
        Some(match body.frame().await.map(|frame| frame.map(Frame::into_data)) {
            Some(Ok(Ok(data))) => (ResponsePart::Data(data.into()), Some(body)),
            Some(Ok(Err(frame))) => {
                (ResponsePart::Trailers(listed(&frame.into_trailers().unwrap_or_default())), Some(body))
            }
            Some(Err(cause)) => (ResponsePart::End(HttpEnd::Failed(explained(&cause))), None),
            None => (ResponsePart::End(HttpEnd::Complete), None),
        })
    });
    let head = Response {
        status: head.status.as_u16(),
        headers: listed(&head.headers),
        reason,
        ..Response::default()
    };
    (head, Box::pin(pieces.fuse()))
}

pub fn with_head(head: Response, body: AnswerBody) -> Answer {
    let mut answer = http::Response::new(body);
    *answer.status_mut() = StatusCode::from_u16(head.status).unwrap_or(StatusCode::BAD_GATEWAY);
    *answer.headers_mut() = unlisted(head.headers);
    if let Some(reason) = head.reason.and_then(|reason| ReasonPhrase::try_from(bytes_of(&reason)).ok()) {
        answer.extensions_mut().insert(reason);
    }
    answer
}

/// tuirec's own answer, where there is none to pass on.
pub fn refusal(status: StatusCode, why: &str) -> Answer {
    let mut answer = http::Response::new(Either::Right(Full::from(format!("tuirec: {why}\n"))));
    *answer.status_mut() = status;
    // Clients of language models would otherwise try again for minutes.
    answer.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    answer
}

/// Ends an exchange that has no response.
pub fn failure(mut report: ExchangeLog, end: HttpEnd) -> Answer {
    let answer = match &end {
        HttpEnd::Failed(why) | HttpEnd::NotRecorded(why) => refusal(StatusCode::BAD_GATEWAY, why),
        _ => refusal(StatusCode::BAD_GATEWAY, "there is no response"),
    };
    report.end(end);
    answer
}

pub fn relayed(mut report: ExchangeLog, head: Response, rest: Pieces, is_head_request: bool) -> Answer {
    let length = match is_head_request || matches!(head.status, 204 | 304) {
        true => Some(0),
        false => header(&head.headers, "content-length").and_then(|length| length.parse().ok()),
    };
    report.passed(ResponsePart::Head(head.clone()));
    with_head(head, Either::Left(Either::Left(Relay { report, rest, length, is_flushed: false })))
}

/// An error with its causes. The outermost says little, such as "client error (Connect)".
pub fn explained(error: &(dyn Error + 'static)) -> String {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| (*error).source()).collect();
    causes[usize::from(causes.len() > 1)..].iter().map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A response's body, which reports each piece as it passes.
pub struct Relay {
    report: ExchangeLog,
    rest: Pieces,
    length: Option<usize>,
    is_flushed: bool,
}

impl Body for Relay {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        // hyper writes what it has when the body makes it wait, and drops it when the body fails.
        if !self.is_flushed {
            self.is_flushed = true;
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let piece =
            ready!(self.rest.poll_next_unpin(context)).unwrap_or(ResponsePart::End(HttpEnd::Abandoned));
        self.is_flushed = false;
        self.report.passed(piece.clone());
        Poll::Ready(match piece {
            ResponsePart::Data(data) => Some(Ok(Frame::data(data.into()))),
            // hyper asks for nothing after these.
            ResponsePart::Trailers(trailers) => {
                self.report.end(HttpEnd::Complete);
                Some(Ok(Frame::trailers(unlisted(trailers))))
            }
            ResponsePart::End(HttpEnd::Complete) => None,
            ResponsePart::End(_) | ResponsePart::Head(_) => {
                Some(Err(io::ErrorKind::ConnectionAborted.into()))
            }
        })
    }
}

/// hyper does not ask for the end of a body whose length it knows.
impl Drop for Relay {
    fn drop(&mut self) {
        if self.length == Some(self.report.bytes) {
            self.report.end(HttpEnd::Complete);
        }
    }
}
