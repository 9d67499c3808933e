//! What a request asks for, as JSON values, and how alike two requests are. Serving and comparing
//! both pair requests by this, and not by their order or a hash.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::{Map, Value};

use super::body_type::BodyType;
use super::conversation::{self, Conversation};
use super::names::{evenly_hidden, is_hidden_credential, is_id, is_meaningful};
use crate::base::Sha256;
use crate::recording::cast::{Exchange, MESSAGE};

/// A shorter text also counts word by word, so that a part of it may change.
const MAX_WORDED_BYTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestContent {
    /// The method, and the URL without its query.
    pub title: String,
    /// The query as `?name`, and the headers as `header name`.
    pub fields: Map<String, Value>,
    /// JSON as it is, a form as an object, and anything else as a text.
    pub body: Value,
}

impl RequestContent {
    pub fn of(exchange: &Exchange) -> Self {
        let headers = &exchange.request.headers;
        let BodyType { is_form, boundary, .. } = BodyType::of(headers);
        // The boundary of a multipart body is random.
        let plain = |text: &str| match boundary {
            Some(boundary) => text.replace(boundary, "{boundary}"),
            None => text.to_owned(),
        };
        let query = exchange.request.url.split_once('?').unwrap_or_default().1;
        let parameters = form_fields(query).map(|(name, value)| (format!("?{name}"), evenly_hidden(&value)));
        let headers = headers.iter().filter(|(name, value)| match name.as_str() {
            "host" => without_usual_port(value) != exchange.host(),
            _ => is_meaningful(name, value) || is_hidden_credential(name, value),
        });
        let headers = headers.map(|(name, value)| (format!("header {name}"), evenly_hidden(&plain(value))));
        let sent = exchange.sent.as_slice();
        let text = str::from_utf8(sent).ok().filter(|text| !text.contains('\0'));
        let mut body = match (exact_json(sent), text, boundary) {
            (Ok(json), ..) => json,
            (_, Some(text), _) if is_form && text.contains('=') => Value::Object(object(form_fields(text))),
            (_, Some(text), _) => plain(text).into(),
            (_, None, Some(boundary)) => parts(sent, boundary).into(),
            (_, None, None) => digest(sent).into(),
        };
        conversation::sort_results(&mut body);
        // The id of a call only ties its answer to it.
        let calls = match &mut body {
            Value::Array(batch) => batch.as_mut_slice(),
            one => std::slice::from_mut(one),
        };
        for call in calls.iter_mut().filter(|call| is_rpc(call) && call.get("method").is_some()) {
            call.get_mut("id").into_iter().for_each(|id| *id = "{id}".into());
        }
        Self { title: exchange.title(), fields: object(parameters.chain(headers)), body }
    }
}

fn without_usual_port(host: &str) -> String {
    host.strip_suffix(":443").or(host.strip_suffix(":80")).unwrap_or(host).to_ascii_lowercase()
}

fn is_rpc(message: &Value) -> bool {
    message.get("jsonrpc").is_some()
}

/// The JSON-RPC messages in a body: itself, or those of its batch.
pub fn rpc_messages(body: &Value) -> impl Iterator<Item = &Value> {
    body.as_array().map_or(std::slice::from_ref(body), Vec::as_slice).iter().filter(|message| is_rpc(message))
}

/// A number with more digits than 64 bits hold becomes a text. Rounded, it would equal its neighbours.
fn exact_json(text: &[u8]) -> serde_json::Result<Value> {
    static LONG_DIGITS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)[\d.]{19}").expect("a valid regex"));
    static STRING_OR_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s-u)"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*"#).expect("a valid regex"));
    let rounded = serde_json::from_slice(text)?;
    if !LONG_DIGITS.is_match(text) {
        return Ok(rounded);
    }
    serde_json::from_slice(&STRING_OR_NUMBER.replace_all(text, |found: &Captures| {
        let (token, written) = (&found[0], String::from_utf8_lossy(&found[0]));
        let digits = written.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
        let fits = match written.contains(['.', 'e', 'E']) {
            true => digits <= 20,
            false => written.parse::<i64>().is_ok() || written.parse::<u64>().is_ok(),
        };
        if fits || token[0] == b'"' { token.to_vec() } else { [b"\"", token, b"\""].concat() }
    }))
}

/// A field that is not UTF-8 stays encoded. Decoded, `%E8` and `%E9` would be the same replacement character.
fn form_fields(form: &str) -> impl Iterator<Item = (String, String)> {
    form.split('&').filter_map(|field| {
        let (name, value) = form_urlencoded::parse(field.as_bytes()).next()?;
        if [&name, &value].iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
            let (name, value) = field.split_once('=').unwrap_or((field, ""));
            return Some((name.into(), value.into()));
        }
        Some((name.into(), value.into()))
    })
}

fn digest(bytes: &[u8]) -> String {
    format!("{} bytes, SHA-256 {}", bytes.len(), Sha256::of(bytes))
}

/// A multipart body that is not all text, with a digest for each part that is not.
fn parts(body: &[u8], boundary: &str) -> String {
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in memchr::memmem::find_iter(body, boundary).chain([body.len()]) {
        let part = &body[start..end];
        let text = str::from_utf8(part).ok().filter(|text| !text.contains('\0'));
        parts.push(text.map_or_else(|| digest(part), str::to_owned));
        start = end + boundary.len();
    }
    parts.join("\n")
}

/// A name that comes again has its values on several lines.
fn object(pairs: impl Iterator<Item = (String, String)>) -> Map<String, Value> {
    let mut object = Map::new();
    for (name, value) in pairs {
        match object.get_mut(&name) {
            Some(Value::String(earlier)) => *earlier += &format!("\n{value}"),
            _ => drop(object.insert(name, value.into())),
        }
    }
    object
}

/// A request, reduced to what its likeness to another depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Likeness {
    /// Requests of different kinds never stand for each other.
    kind: String,
    /// A hash for each value with the name that it has, sorted. Places in arrays do not count, since
    /// another version of a client may add an item.
    features: Vec<u64>,
}

impl Likeness {
    pub fn of(content: &RequestContent) -> Self {
        let parts = content.title.split('/').enumerate();
        // The first three parts are the method with the scheme, nothing, and the host.
        let parts = parts.map(|(index, part)| match index {
            // A local server may get another port in each run.
            2 => part.trim_end_matches(|c: char| c.is_ascii_digit() && part.contains(':')),
            3.. if is_id(part) || part.contains("****") => "{id}",
            _ => part,
        });
        let mut kind = parts.collect::<Vec<_>>().join("/");
        // JSON-RPC, GraphQL and a WebSocket have one URL for all that they do.
        let body = &content.body;
        let message_type = body.get("type").filter(|_| content.title.starts_with(MESSAGE));
        let methods = rpc_messages(body).map(|call| call.get("method"));
        for operation in methods.chain([body.get("operationName"), message_type]).flatten() {
            kind += &format!(" {operation}");
        }
        // An agent asks for a title or a summary at the same URL as for a turn, and offers no tools there.
        if Conversation::of(body).is_some_and(|turn| turn.has_tools()) {
            kind += " with tools";
        }

        let mut features = Features::default();
        features.add(&content.title);
        for (name, value) in &content.fields {
            features.add_value(name, value);
        }
        features.add_value("", body);
        features.hashes.sort_unstable();
        Self { kind, features: features.hashes }
    }

    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The share of their features that both have, from 0 to 1.
    pub fn to(&self, other: &Self) -> f64 {
        let (mut theirs, mut shared) = (other.features.iter().peekable(), 0);
        for ours in &self.features {
            while theirs.next_if(|feature| *feature < ours).is_some() {}
            shared += usize::from(theirs.next_if_eq(&ours).is_some());
        }
        shared as f64 / (self.features.len() + other.features.len() - shared) as f64
    }
}

#[derive(Default)]
struct Features {
    hashes: Vec<u64>,
    /// A feature that comes again is another one, so that a longer conversation differs from a shorter.
    seen: HashMap<u64, u64>,
}

impl Features {
    fn add(&mut self, feature: impl Hash) {
        let mut hasher = DefaultHasher::new();
        feature.hash(&mut hasher);
        let count = self.seen.entry(hasher.finish()).or_default();
        *count += 1;
        self.hashes.push(hasher.finish().wrapping_add(*count));
    }

    fn add_value(&mut self, name: &str, value: &Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(name, value)| self.add_value(name, value)),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(name, item)),
            Value::String(text) => {
                self.add((name, text));
                if text.len() <= MAX_WORDED_BYTES {
                    text.split_whitespace().for_each(|word| self.add(word));
                } else if name.is_empty() {
                    text.lines().for_each(|line| self.add(line));
                }
            }
            other => self.add((name, other.to_string())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recording::cast::Request;

    #[test]
    fn a_boundary_is_left_out_however_it_is_declared() {
        for kind in ["multipart/form-data; boundary=x1y2; charset=utf-8", "multipart/mixed;Boundary=\"x1y2\""]
        {
            let request =
                Request { headers: vec![("content-type".into(), kind.into())], ..Request::default() };
            let sent = b"--x1y2\r\n\r\ntext\r\n--x1y2--".to_vec();
            let content = RequestContent::of(&Exchange { request, sent, ..Exchange::default() });
            assert_eq!(content.body, "--{boundary}\r\n\r\ntext\r\n--{boundary}--");
        }
    }

    #[test]
    fn a_credential_counts_though_its_name_speaks_of_a_session() {
        let headers = [
            ("x-session-token", "************"),
            ("x-session-id", "7"),
            ("idempotency-key", "7"),
            ("cookie", "********"),
        ];
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        let content = RequestContent::of(&Exchange {
            request: Request { headers, ..Request::default() },
            ..Exchange::default()
        });
        assert_eq!(Value::from(content.fields), serde_json::json!({ "header x-session-token": "********" }));
    }

    #[test]
    fn a_long_number_keeps_all_its_digits() {
        let text = br#"[123456789012345678901, 18446744073709551615, 0.30000000000000004, "a\" 123456789012345678901"]"#;
        let exact =
            serde_json::json!(["123456789012345678901", u64::MAX, 0.1 + 0.2, "a\" 123456789012345678901"]);
        assert_eq!(exact_json(text).unwrap(), exact);
    }

    #[test]
    fn fields_that_are_not_utf8_stay_apart() {
        let fields =
            form_fields("a=caf%E8&&b=caf%E9&c=caf%C3%A9+x").map(|(name, value)| format!("{name}: {value}"));
        assert_eq!(Vec::from_iter(fields), ["a: caf%E8", "b: caf%E9", "c: café x"]);
    }
}
