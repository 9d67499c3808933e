//! A WebSocket, as a row of exchanges: each message of the program's is a request, and the server's messages up to
//! the next one are its answer. So they are matched, timed and compared as any other.

use std::collections::HashMap;

use futures_util::{SinkExt, StreamExt};
use http::{HeaderMap, HeaderValue};
use http_body_util::{Either, Full};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc::unbounded_channel;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};

use super::answer::{Answer, Pieces, with_head};
use super::reporter::{ExchangeLog, Reporter};
use crate::recording::cast::{HttpEnd, MESSAGE, Request, Response};
use crate::run::http::notice::ResponsePart;

/// The byte after each message in a stored body.
const TEXT: u8 = b'\n';
const BINARY: u8 = 0;
const CLOSE: u8 = 4;

type WebSocket = WebSocketStream<TokioIo<Upgraded>>;

/// The program's side of a WebSocket that it has asked for.
pub struct Opening {
    upgrade: OnUpgrade,
    accept_key: String,
    url: String,
    reporter: Reporter,
}

/// Who answers its messages.
pub enum Peer {
    Server(OnUpgrade),
    /// With the rest of the handshake's answer, which is what the server sent before the program's first message.
    Recording(Pieces),
}

impl Opening {
    /// The server is offered no extension, since compressed messages could not be searched for secrets.
    pub fn of(head: &mut http::request::Parts, url: &str, reporter: &Reporter) -> Option<Self> {
        head.headers
            .get("upgrade")
            .filter(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))?;
        let accept_key = derive_accept_key(head.headers.get("sec-websocket-key")?.as_bytes());
        head.headers.remove("sec-websocket-extensions");
        Some(Self {
            upgrade: head.extensions.remove()?,
            accept_key,
            url: url.to_owned(),
            reporter: reporter.clone(),
        })
    }

    pub fn accept(self, mut report: ExchangeLog, mut head: Response, peer: Peer) -> Answer {
        head.headers.retain(|(name, _)| name != "sec-websocket-accept");
        report.passed(ResponsePart::Head(head.clone()));
        let mut answer = with_head(head, Either::Right(Full::default()));
        let own =
            [("connection", "Upgrade"), ("upgrade", "websocket"), ("sec-websocket-accept", &self.accept_key)];
        let own = own
            .into_iter()
            .filter_map(|(name, value)| Some((name.parse().ok()?, HeaderValue::from_str(value).ok()?)));
        answer.headers_mut().extend(HeaderMap::from_iter(own));
        tokio::spawn(async move {
            let messages = Messages { url: self.url, reporter: self.reporter };
            match (socket(self.upgrade, Role::Server).await, peer) {
                (Some(program), Peer::Server(server)) => {
                    if let Some(server) = socket(server, Role::Client).await {
                        messages.pass_on(program, server, report).await;
                    }
                }
                (Some(program), Peer::Recording(greeting)) => messages.serve(program, greeting, report).await,
                (None, _) => {}
            }
        });
        answer
    }
}

async fn socket(upgrade: OnUpgrade, role: Role) -> Option<WebSocket> {
    Some(WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await.ok()?), role, None).await)
}

struct Messages {
    url: String,
    reporter: Reporter,
}

impl Messages {
    fn request(&self) -> Request {
        Request { method: MESSAGE.into(), url: self.url.clone(), ..Request::default() }
    }

    /// Each side's pings are answered here.
    async fn pass_on(self, mut program: WebSocket, mut server: WebSocket, mut report: ExchangeLog) {
        loop {
            tokio::select! {
                sent = program.next() => match sent {
                    Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                        report.end(HttpEnd::Complete);
                        report = self.reporter.asked(self.request(), message.clone().into_data().into(), None);
                        report.passed(ResponsePart::Head(Response { status: 200, ..Response::default() }));
                        let _ = server.send(message).await;
                    }
                    Some(Ok(Message::Close(frame))) => {
                        let _ = tokio::join!(server.close(frame), program.flush());
                        return report.end(HttpEnd::Complete);
                    }
                    Some(Ok(_)) => {}
                    Some(Err(_)) | None => return,
                },
                received = server.next() => match received {
                    Some(Ok(message)) => {
                        let Some(data) = stored(&message) else { continue };
                        let is_last = message.is_close();
                        report.passed(ResponsePart::Data(data));
                        let _ = tokio::join!(program.send(message), server.flush());
                        if is_last {
                            report.end(HttpEnd::Complete);
                            return await_close(program).await;
                        }
                    }
                    Some(Err(_)) | None => return report.end(HttpEnd::Failed("the server broke off".into())),
                },
            }
        }
    }

    async fn serve(self, mut program: WebSocket, mut greeting: Pieces, report: ExchangeLog) {
        let (sender, mut pieces) = unbounded_channel();
        let (mut reports, mut count) = (HashMap::from([(0, report)]), 0_u64);
        loop {
            let (number, piece) = tokio::select! {
                biased;
                Some(piece) = greeting.next(), if reports.contains_key(&0) => (0, piece),
                Some(numbered) = pieces.recv() => numbered,
                sent = program.next() => {
                    match sent {
                        Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                            count += 1;
                            let (sender, number) = (sender.clone(), count);
                            let answerer = Box::new(move |piece| drop(sender.send((number, piece))));
                            reports.insert(number, self.reporter.asked(self.request(), message.into_data().into(), Some(answerer)));
                        }
                        Some(Ok(_)) => {}
                        Some(Err(_)) | None => return,
                    }
                    continue;
                }
            };
            reports.get_mut(&number).into_iter().for_each(|report| report.passed(piece.clone()));
            match piece {
                ResponsePart::Data(data) => drop(program.send(message_of(data)).await),
                ResponsePart::End(HttpEnd::Complete) => drop(reports.remove(&number)),
                ResponsePart::End(HttpEnd::NotRecorded(why)) => {
                    let reason = format!("tuirec: {}", &why[..why.floor_char_boundary(100)]).into();
                    let _ = program.close(Some(CloseFrame { code: CloseCode::Error, reason })).await;
                    return await_close(program).await;
                }
                ResponsePart::End(_) => return,
                ResponsePart::Head(_) | ResponsePart::Trailers(_) => {}
            }
        }
    }
}

/// Closing the connection before the program has answered would reset it.
async fn await_close(mut program: WebSocket) {
    while let Some(Ok(_)) = program.next().await {}
}

/// `None` for a ping or a pong.
fn stored(message: &Message) -> Option<Vec<u8>> {
    let (content, kind) = match message {
        Message::Text(text) => (text.as_bytes().to_vec(), TEXT),
        Message::Binary(bytes) => (bytes.to_vec(), BINARY),
        Message::Close(Some(frame)) => {
            (format!("{} {}", u16::from(frame.code), frame.reason).into_bytes(), CLOSE)
        }
        Message::Close(None) => (Vec::new(), CLOSE),
        _ => return None,
    };
    Some([content, vec![kind]].concat())
}

fn message_of(mut stored: Vec<u8>) -> Message {
    match stored.pop() {
        Some(BINARY) => Message::binary(stored),
        Some(CLOSE) => {
            Message::Close(String::from_utf8_lossy(&stored).split_once(' ').and_then(|(code, reason)| {
                Some(CloseFrame { code: code.parse::<u16>().ok()?.into(), reason: reason.into() })
            }))
        }
        _ => Message::text(String::from_utf8_lossy(&stored).into_owned()),
    }
}
