//! HTTP exchanges as a recording stores them: events of the code `h`, and the exchanges that they add up to.
//!
//! A response is stored when it has ended, since a secret may be split over its chunks. Until then,
//! `arrived` events say how much of it the program had by each step.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};

/// Of a body in one event. However it is escaped, it fits a line of a recording.
const PIECE_BYTES: usize = 1 << 20;

/// The method of a message that a program sends on a WebSocket. Its response is the server's messages up to
/// the program's next, each followed by a byte that tells its kind.
pub const MESSAGE: &str = "MESSAGE";

/// In their order, with names in lower case.
pub type Headers = Vec<(String, String)>;

pub fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HttpEvent {
    /// The same for all events of one exchange.
    pub id: u64,
    #[serde(flatten)]
    pub part: HttpPart,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HttpPart {
    Request(Request),
    /// A piece of the request's body.
    Sent(Body),
    /// The program has been given the response's head, and this many bytes of its body.
    Arrived(usize),
    Response(Response),
    /// A piece of the response's body.
    Received(Body),
    /// A compressed response as it came. It is stored only if it holds no secret.
    Compressed {
        encoding: String,
        body: Body,
    },
    /// The texts of the user's files that this request is the first to hold, by file.
    Quotes(Quotes),
    End(HttpEnd),
}

pub type Quotes = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Headers,
    /// The secrets that it carried as credentials. No server checks them at replay.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub credentials: BTreeSet<String>,
    /// The project's folder, if the request names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    /// The texts in it that are different in each run, by their role.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub places: BTreeMap<String, String>,
    /// The words after the status, unless they are the usual ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trailers: Headers,
    /// If it was compressed: for each `arrived`, how much of the decoded body that was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decoded_ends: Vec<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<HiddenValue>,
}

/// A secret in a response, with what a replay needs to put a stand-in there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HiddenValue {
    /// The index of its header. With none, it is in the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<usize>,
    /// The start and the end of each of its pieces.
    pub at: Vec<(usize, usize)>,
    /// The same for each place of one value in a recording.
    pub number: usize,
    /// The variable that held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The start that its issuer gives to all tokens.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    /// Of a JWT: the JSON of its header and of its claims.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub jwt: Vec<String>,
    /// The rest: `9` for a digit, `f` and `F` for a hex digit, `x` for any other character, and its separators.
    pub shape: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HttpEnd {
    Complete,
    /// The program hung up, or the session ended first.
    #[default]
    Abandoned,
    /// The server could not be reached, or broke off, and why.
    Failed(String),
    /// No answer is stored, and why.
    NotRecorded(String),
    /// Nothing listened at this port of the machine.
    Refused,
    /// It is a server of the program's own, whose traffic is neither stored nor compared.
    OwnServer,
}

/// Stored as a string if it is text, and else as `{"base64": ...}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredBody", into = "StoredBody")]
pub struct Body(pub Vec<u8>);

impl Body {
    /// A text stays a text: no piece ends within a character.
    pub fn pieces(mut whole: &[u8]) -> Vec<Self> {
        let mut pieces = Vec::new();
        while !whole.is_empty() {
            let is_boundary = |end: &usize| whole.get(*end).is_none_or(|byte| byte & 0xc0 != 0x80);
            let end = (PIECE_BYTES..PIECE_BYTES + 4).find(is_boundary).unwrap_or(PIECE_BYTES);
            let (piece, rest) = whole.split_at(end.min(whole.len()));
            pieces.push(Self(piece.to_vec()));
            whole = rest;
        }
        pieces
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredBody {
    Text(String),
    Bytes { base64: String },
}

impl From<Body> for StoredBody {
    fn from(body: Body) -> Self {
        match str::from_utf8(&body.0) {
            Ok(text) if !text.contains('\0') => Self::Text(text.to_owned()),
            _ => Self::Bytes { base64: BASE64.encode(&body.0) },
        }
    }
}

impl TryFrom<StoredBody> for Body {
    type Error = base64::DecodeError;

    fn try_from(stored: StoredBody) -> Result<Self, Self::Error> {
        match stored {
            StoredBody::Text(text) => Ok(Self(text.into_bytes())),
            StoredBody::Bytes { base64 } => BASE64.decode(base64).map(Self),
        }
    }
}

/// A time in a recording, with the step that comes next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub step: usize,
    pub time: Duration,
}

/// A request and what became of it. Bodies are without their content encoding.
#[derive(Clone, Debug, Default)]
pub struct Exchange {
    pub began: Position,
    pub request: Request,
    pub sent: Vec<u8>,
    pub response: Option<Response>,
    pub received: Vec<u8>,
    /// `received` as it came, if that was compressed and is stored.
    pub compressed: Vec<u8>,
    pub quotes: Quotes,
    /// When the program had how many bytes of the response's body.
    pub arrivals: Vec<(Position, usize)>,
    pub ended: Position,
    pub end: HttpEnd,
    /// How many requests had been made before this one, and by the last byte of its answer.
    pub order: Range<usize>,
}

/// The hosts that turned out to be the program's own.
pub fn own_servers(exchanges: &[Exchange]) -> BTreeSet<&str> {
    exchanges.iter().filter(|exchange| exchange.end == HttpEnd::OwnServer).map(Exchange::host).collect()
}

impl Exchange {
    /// Whether a client may well try again.
    pub fn has_failed(&self) -> bool {
        let is_passing = |response: &Response| matches!(response.status, 408 | 429 | 500..);
        self.end != HttpEnd::Complete || self.response.as_ref().is_none_or(is_passing)
    }

    /// Whether the program was still connected at its end.
    pub fn was_answered(&self) -> bool {
        self.end != HttpEnd::Abandoned
    }

    /// Whether asking again does nothing to the server.
    pub fn only_reads(&self) -> bool {
        matches!(self.request.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    pub fn has_same_answer_as(&self, other: &Self) -> bool {
        let status = |exchange: &Self| exchange.response.as_ref().map(|response| response.status);
        status(self) == status(other) && self.received == other.received
    }

    /// With its port, unless that is the usual one.
    pub fn host(&self) -> &str {
        self.request.url.split('/').nth(2).unwrap_or_default()
    }

    /// Whether the program had the whole answer before it made the `later` request.
    pub fn precedes(&self, later: &Self) -> bool {
        self.end == HttpEnd::Complete && self.order.end <= later.order.start
    }

    /// The method, and the URL without its query.
    pub fn title(&self) -> String {
        let Request { method, url, .. } = &self.request;
        format!("{method} {}", url.split_once('?').map_or(url.as_str(), |(path, _)| path))
    }
}

/// The exchanges of a run, in the order of their requests.
#[derive(Clone, Debug, Default)]
pub struct Exchanges {
    list: Vec<Exchange>,
    index_of: HashMap<u64, usize>,
}

impl Exchanges {
    /// An event whose request is not there, as in a trimmed recording, is passed over.
    pub fn add(&mut self, at: Position, HttpEvent { id, part }: HttpEvent) {
        if matches!(part, HttpPart::Request(_)) {
            self.index_of.insert(id, self.list.len());
            let order = self.list.len()..self.list.len() + 1;
            self.list.push(Exchange { began: at, order, ..Exchange::default() });
        }
        let requests = self.list.len();
        let Some(exchange) = self.index_of.get(&id).map(|index| &mut self.list[*index]) else { return };
        exchange.ended = at;
        match part {
            HttpPart::Request(request) => exchange.request = request,
            HttpPart::Sent(piece) => exchange.sent.extend(piece.0),
            HttpPart::Arrived(bytes) => {
                exchange.arrivals.push((at, bytes));
                exchange.order.end = requests;
            }
            HttpPart::Compressed { body, .. } => exchange.compressed = body.0,
            HttpPart::Quotes(quotes) => exchange.quotes.extend(quotes),
            HttpPart::Response(response) => exchange.response = Some(response),
            HttpPart::Received(piece) => exchange.received.extend(piece.0),
            HttpPart::End(end) => exchange.end = end,
        }
    }

    /// What a user should know: each thing that was not recorded, and each server that failed.
    pub fn warnings(&self) -> Vec<String> {
        let own = own_servers(self);
        let warning = |exchange: &Exchange| match &exchange.end {
            _ if own.contains(exchange.host()) => None,
            HttpEnd::Refused => Some(format!("{} failed: nothing listens there", exchange.title())),
            HttpEnd::Failed(why) => Some(format!("{} failed: {why}", exchange.title())),
            HttpEnd::NotRecorded(why) => Some(format!("{} is not recorded: {why}", exchange.title())),
            HttpEnd::Complete | HttpEnd::Abandoned | HttpEnd::OwnServer => None,
        };
        BTreeSet::from_iter(self.iter().filter_map(warning)).into_iter().collect()
    }
}

impl std::ops::Deref for Exchanges {
    type Target = [Exchange];

    fn deref(&self) -> &[Exchange] {
        &self.list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_stored_as_texts_and_other_bytes_as_base64() {
        let text = format!("a{}", "é".repeat(PIECE_BYTES));
        let pieces = Body::pieces(text.as_bytes());
        let texts: Vec<_> = pieces.iter().map(|piece| str::from_utf8(&piece.0).unwrap()).collect();
        assert_eq!((texts.len(), texts.concat()), (2, text));

        let event = HttpEvent { id: 7, part: HttpPart::Received(Body(vec![0xff, 0])) };
        let stored = serde_json::to_string(&event).unwrap();
        assert_eq!(stored, r#"{"id":7,"received":{"base64":"/wA="}}"#);
        assert_eq!(serde_json::from_str::<HttpEvent>(&stored).unwrap(), event);
    }
}
