//! `--http-base`: the program has tuirec's address for its server's, and no answer may lead it past that.

use std::ffi::OsString;
use std::net::SocketAddr;

use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue, Uri};
use regex::bytes::{Captures, Regex};

use super::answer::Pieces;
use super::serve::origin;
use crate::base::error::{Error, Result};
use crate::base::limits::MAX_HTTP_BODY_BYTES;
use crate::recording::cast::{HttpEnd, Response, header};
use crate::recording::http::encoding::{decoded, encoded, encoding};
use crate::run::http::notice::ResponsePart;

/// A variable of `--http-base`: the address that the program got, and the server that it stands for.
#[derive(Clone)]
pub struct Base {
    pub variable: String,
    pub address: String,
    pub origin: String,
    /// Finds the origin at the start of a URL, also with JSON's escapes.
    urls: Regex,
}

impl Base {
    /// A base that is served at `address`, and the URL that the program gets for it.
    pub fn new(variable: &str, url: Option<&OsString>, address: SocketAddr) -> Result<(Self, String)> {
        let url = url.and_then(|url| url.to_str()).unwrap_or_default();
        let parts = url.parse::<Uri>().map(Uri::into_parts).unwrap_or_default();
        let scheme = parts.scheme.filter(|scheme| matches!(scheme.as_str(), "http" | "https"));
        let Some((scheme, authority)) = scheme.zip(parts.authority) else {
            return Err(Error::invalid(format!(
                "--http-base {variable}: it does not hold an http or https URL"
            ))
            .with_hint(format!(
                "give the server's address, as in --env {variable}=https://api.example.com"
            )));
        };
        let path = url.split_once(authority.as_str()).unwrap_or_default().1;
        let (login, host) = authority.as_str().split_at(authority.as_str().rfind('@').map_or(0, |at| at + 1));
        let origin = origin(scheme.as_str(), host);
        let host = regex::escape(origin.split_once("//").unwrap_or_default().1);
        let urls =
            Regex::new(&format!(r"{scheme}:(//|\\/\\/){host}((?-u:[^\w.:@-])|$)")).expect("it is escaped");
        let base = Self { variable: variable.to_owned(), address: address.to_string(), origin, urls };
        Ok((base, format!("http://{login}{address}{path}")))
    }

    fn with_own_urls(&self, text: &[u8]) -> Vec<u8> {
        let own = |url: &Captures| [b"http:", &url[1], self.address.as_bytes(), &url[2]].concat();
        self.urls.replace_all(text, own).into_owned()
    }

    /// Points redirects and links at tuirec, and makes cookies hold for its address.
    pub fn adapt_headers(&self, headers: &mut HeaderMap) {
        for (name, value) in headers.iter_mut() {
            let adapted = match name.as_str() {
                "location" | "content-location" | "link" => self.with_own_urls(value.as_bytes()),
                "set-cookie" => for_any_host(value.as_bytes()),
                _ => continue,
            };
            *value = HeaderValue::from_bytes(&adapted).unwrap_or_else(|_| value.clone());
        }
    }

    /// Points the URLs in a server's text at tuirec, such as that of the next page.
    pub async fn adapt_body(&self, head: &mut Response, mut pieces: Pieces) -> Pieces {
        let kind = header(&head.headers, "content-type").unwrap_or("text").to_ascii_lowercase();
        let length = header(&head.headers, "content-length").and_then(|length| length.parse::<usize>().ok());
        let encoding = encoding(&head.headers);
        match length {
            _ if !["text", "json", "xml"].iter().any(|word| kind.contains(word)) => return pieces,
            Some(0..=MAX_HTTP_BODY_BYTES) => {}
            None if encoding.is_none() => return self.clone().adapt_stream(pieces),
            _ => return pieces,
        }
        let (mut body, mut rest) = (Vec::new(), Vec::new());
        while let Some(piece) = pieces.next().await {
            match piece {
                ResponsePart::Data(data) => body.extend(data),
                other => rest.push(other),
            }
        }
        let plain =
            decoded(encoding.as_deref(), &body, &mut []).ok().filter(|plain| self.urls.is_match(plain));
        if let (Some(plain), [ResponsePart::End(HttpEnd::Complete)]) = (plain, rest.as_slice()) {
            body = encoded(encoding.as_deref(), &self.with_own_urls(&plain), &mut []).unwrap_or(body);
            let lengths = head.headers.iter_mut().filter(|(name, _)| name == "content-length");
            lengths.for_each(|(_, length)| *length = body.len().to_string());
        }
        Box::pin(stream::iter((!body.is_empty()).then_some(ResponsePart::Data(body)).into_iter().chain(rest)))
    }

    /// The end of a chunk waits for the next one while it may be the start of a URL.
    fn adapt_stream(self, pieces: Pieces) -> Pieces {
        let (forms, mut held) = ([self.origin.clone(), self.origin.replace('/', r"\/")], Vec::new());
        Box::pin(pieces.flat_map(move |piece| {
            let (whole, other) = match piece {
                ResponsePart::Data(data) => {
                    held.extend(data);
                    let may_start =
                        |at: &usize| forms.iter().any(|form| form.as_bytes().starts_with(&held[*at..]));
                    ((held.len().saturating_sub(forms[1].len())..held.len()).find(may_start), None)
                }
                other => (None, Some(other)),
            };
            let data = self.with_own_urls(held.drain(..whole.unwrap_or(held.len())).as_slice());
            stream::iter((!data.is_empty()).then_some(ResponsePart::Data(data)).into_iter().chain(other))
        }))
    }
}

/// A client drops a cookie for another domain, and does not send a secure one over plain HTTP. One whose name
/// demands `Secure` keeps it: clients that know such names count loopback as secure.
fn for_any_host(cookie: &[u8]) -> Vec<u8> {
    let is_dropped = |attribute: &[u8]| {
        let attribute = attribute.trim_ascii().to_ascii_lowercase();
        attribute.starts_with(b"domain=") || attribute == b"secure" && !cookie.starts_with(b"__")
    };
    let parts = cookie.split(|byte| *byte == b';').enumerate();
    Vec::from_iter(parts.filter(|(index, part)| *index == 0 || !is_dropped(part)).map(|(_, part)| part))
        .join(&b';')
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn base() -> Base {
        Base::new("API", Some(&"https://a.test/v1".into()), "127.0.0.1:9".parse().unwrap()).unwrap().0
    }

    #[test]
    fn a_link_to_the_server_leads_through_tuirec_and_no_other_does() {
        let mut headers = HeaderMap::new();
        for (name, value) in [
            ("location", "https://a.test"),
            ("link", "<https://a.test/?page=2>; rel=next, <https://a.test.example/>; rel=help"),
            ("set-cookie", "domain=1; Domain=a.test; Path=/; Secure"),
        ] {
            headers.insert(name, HeaderValue::from_static(value));
        }
        base().adapt_headers(&mut headers);
        assert_eq!(headers["location"], "http://127.0.0.1:9");
        assert_eq!(
            headers["link"],
            "<http://127.0.0.1:9/?page=2>; rel=next, <https://a.test.example/>; rel=help"
        );
        assert_eq!(headers["set-cookie"], "domain=1; Path=/");
    }

    #[test]
    fn a_url_is_found_across_chunks() {
        let chunks =
            [r#"["https://a.t"#, r#"est/2", "https:\/\/a.test"#, r#"\/3", "https://a.test"#, r#":8/"] h"#];
        let pieces = chunks
            .map(|chunk| ResponsePart::Data(chunk.into()))
            .into_iter()
            .chain([ResponsePart::End(HttpEnd::Complete)]);
        let adapted: Vec<_> =
            base().adapt_stream(Box::pin(stream::iter(pieces))).collect().now_or_never().unwrap();
        let data = adapted
            .into_iter()
            .flat_map(|piece| if let ResponsePart::Data(data) = piece { data } else { Vec::new() });
        assert_eq!(
            String::from_utf8(data.collect()).unwrap(),
            r#"["http://127.0.0.1:9/2", "http:\/\/127.0.0.1:9\/3", "https://a.test:8/"] h"#
        );
    }
}
