//! A recorded answer as this run gets it: with its own places, ids and stand-ins for secrets.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::notice::ResponsePart;
use super::places::Places;
use super::stand_ins;
use super::streams::{Edit, edited};
use crate::recording::cast::{Exchange, HttpEnd, MESSAGE, Position};
use crate::recording::http::encoding::{encoded, encoding};
use crate::recording::http::rpc_messages;
use crate::recording::secrets::Secrets;

/// For the id of each recorded JSON-RPC call, that of the call which stands for it. Both are JSON.
#[derive(Default)]
pub struct CallIds(HashMap<String, String>);

impl CallIds {
    pub fn note(&mut self, recorded: &Exchange, asked: &Exchange) {
        let ids = |exchange: &Exchange| -> Vec<String> {
            let body = serde_json::from_slice(&exchange.sent).unwrap_or_default();
            let calls = rpc_messages(&body).filter(|message| message.get("method").is_some());
            calls.filter_map(|call| call.get("id")).map(Value::to_string).collect()
        };
        self.0.extend(ids(recorded).into_iter().zip(ids(asked)));
    }

    /// Of the ids of answers in a body, or in the events or the messages that it has on its lines.
    fn edits(&self, body: &[u8]) -> Vec<Edit> {
        /// A bracket, the key `id` with its value, the key `method`, or any other string.
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let string = r#""(?:[^"\\\n]|\\.)*""#;
            Regex::new(&format!(r#"(?-u)[{{}}]|"id"\s*:\s*({string}|-?\d+)|"method"\s*:|{string}"#))
                .expect("a valid regex")
        });
        if self.0.iter().all(|(old, new)| old == new) {
            return Vec::new();
        }
        let (mut edits, mut depth, mut id, mut is_call) = (Vec::new(), 0, None, false);
        for token in TOKEN.captures_iter(body) {
            match (&token[0], depth) {
                (b"{", _) => depth += 1,
                (b"}", 1) => {
                    edits.extend(id.take().filter(|_| !is_call));
                    (depth, is_call) = (0, false);
                }
                (b"}", 2..) => depth -= 1,
                (text, 1) if text.starts_with(b"\"method\"") && text.ends_with(b":") => is_call = true,
                (_, 1) => {
                    let Some(old) = token.get(1) else { continue };
                    let new = self.0.get(&*String::from_utf8_lossy(old.as_bytes()));
                    id = new.map(|new| Edit { range: old.range(), new: new.clone().into_bytes() });
                }
                _ => {}
            }
        }
        edits
    }
}

/// The pieces of an answer, each with its place in the recording.
pub fn pieces(
    exchange: &Exchange,
    places: &Places,
    ids: &CallIds,
    secrets: &mut Secrets,
) -> VecDeque<(Position, ResponsePart)> {
    let mut pieces = VecDeque::new();
    let mut ended = exchange.ended;
    if let Some(mut response) = exchange.response.clone() {
        let encoding = encoding(&response.headers);
        let arrived: Vec<_> = exchange.arrivals.iter().map(|(_, bytes)| *bytes).collect();
        let mut ends =
            if encoding.is_some() { std::mem::take(&mut response.decoded_ends) } else { arrived.clone() };
        ends.resize(arrived.len(), 0);
        let mut body = stand_ins::put_into(&mut response, &exchange.received, &mut ends, secrets);
        body = places.move_into(&mut response, &body, &mut ends);
        if memchr::memmem::find(&body, b"\"jsonrpc\"").is_some() {
            body = edited(&body, ids.edits(&body), &mut ends);
        }
        ends.last_mut().into_iter().for_each(|last| *last = body.len());
        if body == exchange.received && !exchange.compressed.is_empty() {
            (body, ends) = (exchange.compressed.clone(), arrived);
        } else {
            body = encoded(encoding.as_deref(), &body, &mut ends).unwrap_or_default();
        }
        if exchange.end == HttpEnd::Complete {
            ends.last_mut().into_iter().for_each(|last| *last = body.len());
            let length = response.headers.iter_mut().find(|(name, _)| name == "content-length");
            length
                .filter(|_| !body.is_empty())
                .into_iter()
                .for_each(|(_, length)| *length = body.len().to_string());
        }
        let head_at = exchange.arrivals.first().map_or(exchange.began, |(at, _)| *at);
        let trailers = std::mem::take(&mut response.trailers);
        // The next message may come sooner than it did, and must not wait for this one's end.
        if exchange.end == HttpEnd::Complete && (exchange.request.method == MESSAGE || response.status == 101)
        {
            ended = exchange.arrivals.last().map_or(exchange.began, |(at, _)| *at);
        }
        pieces.push_back((head_at, ResponsePart::Head(response)));
        let mut start = 0;
        for ((at, _), end) in exchange.arrivals.iter().zip(ends) {
            if let Some(chunk @ [_, ..]) = body.get(start..end) {
                pieces.push_back((*at, ResponsePart::Data(chunk.to_vec())));
                start = end;
            }
        }
        pieces.extend((!trailers.is_empty()).then_some((ended, ResponsePart::Trailers(trailers))));
    }
    // What the program gave up on stays open until it gives up again.
    if exchange.end != HttpEnd::Abandoned {
        pieces.push_back((ended, ResponsePart::End(exchange.end.clone())));
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_id_of_an_answer_is_replaced() {
        let ids = CallIds([("7".to_owned(), "\"a\"".to_owned())].into());
        let body = r#"[{"result":{"id":7,"s":"}"},"id": 7},{"id":7,"method":"m"},{"id":8}] data: {"id":7}"#;
        let served = edited(body.as_bytes(), ids.edits(body.as_bytes()), &mut []);
        let expected =
            r#"[{"result":{"id":7,"s":"}"},"id": "a"},{"id":7,"method":"m"},{"id":8}] data: {"id":"a"}"#;
        assert_eq!(str::from_utf8(&served), Ok(expected));
    }
}
