//! A recording's HTTP exchanges as an HTTP Archive (HAR 1.2), which browsers' tools open.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};

use crate::recording::cast::{Exchange, Headers, HttpEnd, header};

/// `start` is when the recording began.
pub fn of(exchanges: &[Exchange], start: DateTime<Utc>) -> Value {
    json!({ "log": {
        "version": "1.2",
        "creator": { "name": "tuirec", "version": env!("CARGO_PKG_VERSION") },
        "entries": exchanges.iter().map(|exchange| entry(exchange, start)).collect::<Vec<_>>(),
    } })
}

fn entry(exchange: &Exchange, start: DateTime<Utc>) -> Value {
    let Exchange { request, began, ended, .. } = exchange;
    let response = exchange.response.clone().unwrap_or_default();
    let answered = exchange.arrivals.first().map_or(ended.time, |(at, _)| at.time);
    let millis = |from: Duration, to: Duration| to.saturating_sub(from).as_millis() as u64;
    let (wait, receive) = (millis(began.time, answered), millis(answered, ended.time));
    let query = request.url.split_once('?').unwrap_or_default().1;
    let reason =
        http::StatusCode::from_u16(response.status).ok().and_then(|status| status.canonical_reason());
    let mut entry = json!({
        "startedDateTime": start.checked_add_signed(chrono::TimeDelta::from_std(began.time).unwrap_or_default())
            .unwrap_or(start).to_rfc3339_opts(SecondsFormat::Millis, true),
        "time": wait + receive,
        "request": {
            "method": request.method,
            "url": request.url,
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(&request.headers),
            "queryString": pairs(&form_urlencoded::parse(query.as_bytes()).into_owned().collect()),
            "headersSize": -1,
            "bodySize": exchange.sent.len(),
        },
        "response": {
            "status": response.status,
            "statusText": reason.unwrap_or_default(),
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(&response.headers),
            "content": content(&response.headers, &exchange.received, "encoding"),
            "redirectURL": header(&response.headers, "location").unwrap_or_default(),
            "headersSize": -1,
            "bodySize": exchange.received.len(),
        },
        "cache": {},
        "timings": { "send": 0, "wait": wait, "receive": receive },
        "_step": began.step,
    });
    entry["response"]["content"]["size"] = exchange.received.len().into();
    if !exchange.sent.is_empty() {
        entry["request"]["postData"] = content(&request.headers, &exchange.sent, "_encoding");
    }
    let comment = match &exchange.end {
        HttpEnd::Complete => return entry,
        HttpEnd::Abandoned => "the program did not wait for its end",
        HttpEnd::Refused => "nothing listened there",
        HttpEnd::OwnServer => "a server of the program's own, which is not recorded",
        HttpEnd::Failed(why) => &format!("failed: {why}"),
        HttpEnd::NotRecorded(why) => &format!("not recorded: {why}"),
    };
    entry["comment"] = comment.into();
    entry
}

fn pairs(pairs: &Headers) -> Value {
    pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

/// HAR has a key for the encoding only in a response; a key of one's own starts with `_`.
fn content(headers: &Headers, body: &[u8], encoding_key: &str) -> Value {
    let kind = header(headers, "content-type").unwrap_or_default();
    match str::from_utf8(body) {
        Ok(text) => json!({ "mimeType": kind, "text": text }),
        Err(_) => json!({ "mimeType": kind, "text": BASE64.encode(body), encoding_key: "base64" }),
    }
}
