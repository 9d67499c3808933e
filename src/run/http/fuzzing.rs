//! Takes any bytes through all that reads an exchange.

use std::path::Path;

use super::notice::ResponsePart;
use super::served::{self, CallIds};
use super::stand_ins::HiddenValues;
use super::{Places, stored};
use crate::recording::cast::{Exchanges, Headers, HttpEnd, HttpEvent, Position, Request, Response};
use crate::recording::http::encoding::{decoded, encoded, encoding};
use crate::recording::http::{Likeness, RequestContent};
use crate::recording::secrets::Secrets;

const SECRET: &str = "hunter-22";

/// The first line is the URL. Headers follow up to an empty line, and then the body, which the response has too.
pub fn exchange(bytes: &[u8]) {
    let (head, body) =
        bytes.split_at(memchr::memmem::find(bytes, b"\n\n").map_or(bytes.len(), |end| end + 2));
    let head = String::from_utf8_lossy(head);
    let pairs = head.lines().skip(1).filter_map(|line| line.split_once(':'));
    let headers: Headers = pairs.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect();
    let url = head.lines().next().unwrap_or_default().to_owned();
    let request = Request { method: "POST".into(), url, headers: headers.clone(), ..Request::default() };
    let response = Response { status: 200, headers, ..Response::default() };

    let [mut places, later_places] =
        ["/old/app", "/the néw/app"].map(|root| Places::new(Path::new(root), None));
    let mut secrets = Secrets::default();
    secrets.insert("V", SECRET.into());
    let mut parts = stored::request(request, body, &mut places, &mut secrets);
    let (mut arriving, mut values) = (stored::Arriving::default(), HiddenValues::default());
    parts.push(arriving.add_head(response, &mut values, &mut secrets));
    parts.extend(<[_; 2]>::from(body.split_at(body.len() / 2)).map(|half| arriving.add_data(half)));
    parts.extend(arriving.end(HttpEnd::Complete, &places, &mut values, &mut secrets));
    let mut exchanges = Exchanges::default();
    parts.into_iter().for_each(|part| exchanges.add(Position::default(), HttpEvent { id: 1, part }));
    let exchange = &exchanges[0];

    for text in [exchange.request.url.as_bytes(), &exchange.sent, &exchange.received] {
        assert!(memchr::memmem::find(text, SECRET.as_bytes()).is_none(), "{}", text.escape_ascii());
    }
    let likeness = Likeness::of(&RequestContent::of(exchange));
    assert_eq!(likeness.to(&likeness), 1.0);
    served::pieces(exchange, &later_places, &CallIds::default(), &mut secrets);
    if let Some(response) = exchange.response.as_ref().filter(|response| response.hidden.is_empty()) {
        let data = |(_, piece)| if let ResponsePart::Data(data) = piece { data } else { Vec::new() };
        let pieces = served::pieces(exchange, &places, &CallIds::default(), &mut secrets);
        let served: Vec<_> = pieces.into_iter().flat_map(data).collect();
        let plain = decoded(encoding(&response.headers).as_deref(), &served, &mut []);
        assert_eq!(plain.as_ref(), Ok(&exchange.received));
    }
    let name = Some(["gzip", "deflate", "zstd", "br"][bytes.len() % 4]);
    assert_eq!(decoded(name, &encoded(name, body, &mut []).unwrap(), &mut []).unwrap(), body);
}
