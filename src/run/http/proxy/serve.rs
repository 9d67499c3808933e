//! The program's connections: plain requests, tunnels with TLS inside, and requests to a base URL.

use std::collections::HashSet;
use std::error::Error;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::stream;
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode, Uri};
use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::unbounded_channel;
use tokio_rustls::LazyConfigAcceptor;

use super::answer::{Answer, explained, failure, from_server, refusal, relayed};
use super::authority::Authority;
use super::base::Base;
use super::headers::{listed, passed_on};
use super::reporter::{ExchangeLog, Reporter};
use super::upstream::{Failure, Upstream, ask_directly};
use super::websocket::{Opening, Peer};
use super::wire::{FromProgram, bytes_of, text_of};
use crate::base::limits::MAX_HTTP_BODY_BYTES;
use crate::os::{NetworkGuard, owner_of_socket};
use crate::recording::cast::{HttpEnd, Request};
use crate::recording::http::encoding::too_large;
use crate::run::http::notice::ResponsePart;

/// The first byte of a TLS handshake.
const TLS_HANDSHAKE: u8 = 0x16;

/// Lets descriptors come free, if there was none to accept a connection with.
const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

pub struct Server {
    pub reporter: Reporter,
    pub authority: Authority,
    /// `None` where a recording answers.
    pub upstream: Option<Upstream>,
    pub bases: Vec<Base>,
    /// Tells the program's own servers from others.
    pub guard: Option<Arc<NetworkGuard>>,
    /// Those that the session has been told of.
    pub own_hosts: Mutex<HashSet<String>>,
}

/// What is known of one of the program's connections.
#[derive(Clone, Default)]
struct ProgramConnection {
    /// Its requests are for this, unless they name another.
    origin: Option<String>,
    /// The program would have spoken HTTP/2 to its server.
    offers_http2: bool,
}

/// With an error, the connection is closed, as if nothing listened.
type Routed = io::Result<Answer>;

/// `scheme://host`, with the port unless it is the usual one.
pub fn origin(scheme: &str, host: &str) -> String {
    let usual_port = if scheme == "https" { ":443" } else { ":80" };
    format!("{scheme}://{}", host.strip_suffix(usual_port).unwrap_or(host).to_ascii_lowercase())
}

/// Such a caller could read the recorded answers, and use the user's own proxy. Root's program may become another user.
fn is_from_other_user(stream: &TcpStream) -> bool {
    let own = rustix::process::geteuid().as_raw();
    let (Ok(SocketAddr::V4(local)), Ok(SocketAddr::V4(peer))) = (stream.local_addr(), stream.peer_addr())
    else {
        return false;
    };
    own != 0 && owner_of_socket(peer, local).is_some_and(|user| ![own, 0].contains(&user))
}

/// An empty path stands for `/` (RFC 9112, 3.2.1). Python's urllib asks a proxy for `http://host?query`.
fn url_at(origin: &str, target: &Uri) -> String {
    let query = target.query().map(|query| format!("?{query}")).unwrap_or_default();
    let path = target.path_and_query().map_or("/", |path| path.path());
    format!("{origin}{path}{query}")
}

/// The address of a host of this machine.
fn local_address(origin: &str) -> Option<SocketAddr> {
    let url: Uri = origin.parse().ok()?;
    let address = match url.host()? {
        name if name == "localhost" || name.ends_with(".localhost") => IpAddr::from(Ipv4Addr::LOCALHOST),
        address => address.trim_matches(['[', ']']).parse().ok()?,
    };
    let port = url.port_u16().unwrap_or(if origin.starts_with("https") { 443 } else { 80 });
    (address.is_loopback() || address.is_unspecified()).then_some((address, port).into())
}

/// The request as its server gets it.
fn outgoing(head: Parts, url: &str, body: Bytes) -> Result<http::Request<Full<Bytes>>, Failure> {
    let mut request = http::Request::builder().method(head.method).uri(url).body(Full::new(body))?;
    // The extensions have the case of each header's name.
    (*request.headers_mut(), *request.extensions_mut()) = (passed_on(&head.headers), head.extensions);
    let host = HeaderValue::from_str(request.uri().authority().map_or("", |host| host.as_str()))?;
    request.headers_mut().entry("host").or_insert(host);
    Ok(request)
}

fn is_refusal(error: &(dyn Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.any(|cause| {
        cause.downcast_ref().is_some_and(|it: &io::Error| it.kind() == io::ErrorKind::ConnectionRefused)
    })
}

impl Server {
    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        let address = listener.local_addr().map(|address| address.to_string()).unwrap_or_default();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            if is_from_other_user(&stream) {
                continue;
            }
            let _ = stream.set_nodelay(true);
            let base = self.bases.iter().find(|base| base.address == address);
            let origin = base.map(|base| origin("http", &base.address));
            tokio::spawn(
                Arc::clone(&self)
                    .converse(stream, ProgramConnection { offers_http2: origin.is_some(), origin }),
            );
        }
    }

    /// Serves one connection. It is boxed, since a tunnel leads here again.
    fn converse(
        self: Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        connection: ProgramConnection,
    ) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            let (server, origin) = (Arc::clone(&self), connection.origin.clone());
            let expects_request = Arc::new(AtomicBool::new(true));
            let (reader, writer) = tokio::io::split(stream);
            let reader = FromProgram::new(reader, Arc::clone(&expects_request));
            let stream = TokioIo::new(tokio::io::join(reader, writer));
            let service = service_fn(move |request| {
                Arc::clone(&server).route(request, connection.clone(), Arc::clone(&expects_request))
            });
            let mut options = http1::Builder::new();
            options.title_case_headers(true).preserve_header_case(true).auto_date_header(false).writev(false);
            let ended = options.serve_connection(stream, service).with_upgrades().await;
            if let Some(origin) = origin.filter(|_| ended.is_err_and(|error| error.is_parse())) {
                self.refuse_connection(&origin, "it does not speak HTTP/1.1");
            }
        })
    }

    fn report_connection(&self, origin: &str, end: HttpEnd) {
        let request = Request { method: "CONNECT".into(), url: origin.to_owned(), ..Request::default() };
        self.reporter.asked(request, Vec::new(), None).end(end);
    }

    fn refuse_connection(&self, origin: &str, why: &str) {
        self.report_connection(origin, HttpEnd::NotRecorded(why.to_owned()));
    }

    /// Whether the program has started the server at `origin` itself. `None` for a port of this machine at which
    /// nothing listens.
    fn is_own_server(&self, origin: &str) -> Option<bool> {
        let Some((guard, address)) = self.guard.as_ref().zip(local_address(origin)) else {
            return Some(false);
        };
        let is_own = guard.is_own_server(address)?;
        if is_own && self.own_hosts.lock().unwrap_or_else(PoisonError::into_inner).insert(origin.to_owned()) {
            self.report_connection(origin, HttpEnd::OwnServer);
        }
        Some(is_own)
    }

    async fn route(
        self: Arc<Self>,
        mut request: http::Request<Incoming>,
        connection: ProgramConnection,
        expects_request: Arc<AtomicBool>,
    ) -> Routed {
        let uri = request.uri();
        let host =
            uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).map(str::to_owned);
        let named_origin = uri.scheme_str().zip(host.as_deref()).map(|(scheme, host)| origin(scheme, host));
        if let Some(host) = host.filter(|_| request.method() == Method::CONNECT) {
            tokio::spawn(self.tunnel(hyper::upgrade::on(&mut request), host));
            return Ok(http::Response::new(Either::Right(Full::default())));
        }
        let Some(origin) = named_origin.or(connection.origin) else {
            return Ok(refusal(StatusCode::BAD_REQUEST, "this is a proxy, and the request names no server"));
        };
        let base = self.bases.iter().find(|base| origin.strip_prefix("http://") == Some(&base.address));
        let origin = base.map_or(&origin, |base| &base.origin);
        let (mut head, body) = request.into_parts();
        if base.is_some() {
            head.headers.remove("host");
        }
        let url = url_at(origin, &head.uri);
        let body = match Limited::new(body, MAX_HTTP_BODY_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                self.reporter
                    .asked(stored(&head, &url), Vec::new(), None)
                    .end(HttpEnd::NotRecorded(too_large()));
                return Ok(refusal(StatusCode::PAYLOAD_TOO_LARGE, &too_large()));
            }
            Err(_) => return Ok(refusal(StatusCode::BAD_REQUEST, "the request broke off")),
        };
        expects_request.store(true, Ordering::Relaxed);
        let mut answer = match (self.is_own_server(origin), &self.upstream) {
            (Some(true), _) if origin.starts_with("http:") => pass_through(head, &url, body).await,
            (is_own, Some(upstream)) => {
                let answer = self.ask_server(upstream, head, &url, body, base, connection.offers_http2).await;
                // Its own server may have started between the look and the connection.
                if is_own.is_none() {
                    self.is_own_server(origin);
                }
                answer
            }
            (is_own, None) => self.ask_recording(head, &url, body, is_own.is_none()).await,
        }?;
        base.iter().for_each(|base| base.adapt_headers(answer.headers_mut()));
        Ok(answer)
    }

    async fn tunnel(self: Arc<Self>, upgrade: OnUpgrade, host: String) {
        let Ok(stream) = upgrade.await else { return };
        let mut stream = BufReader::new(TokioIo::new(stream));
        let is_tls = matches!(stream.fill_buf().await, Ok([TLS_HANDSHAKE, ..]));
        let origin = origin(if is_tls { "https" } else { "http" }, &host);
        if self.is_own_server(&origin) == Some(true) {
            if let Ok(mut server) = TcpStream::connect(&host).await {
                let _ = server.set_nodelay(true);
                let _ = tokio::io::copy_bidirectional(&mut stream, &mut server).await;
            }
            return;
        }
        if !is_tls {
            return self
                .converse(stream, ProgramConnection { origin: Some(origin), offers_http2: false })
                .await;
        }
        let name = host.rsplit_once(':').map_or(&*host, |(name, _)| name).trim_matches(['[', ']']);
        let config = match self.authority.server_config(name) {
            Ok(config) => config,
            Err(error) => return self.refuse_connection(&origin, error.message()),
        };
        let handshake = async {
            let begun = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), stream).await?;
            let offers_http2 = begun.client_hello().alpn().is_some_and(|mut all| all.any(|one| one == b"h2"));
            io::Result::Ok((begun.into_stream(config).await?, offers_http2))
        };
        match handshake.await {
            Ok((stream, offers_http2)) => {
                self.converse(stream, ProgramConnection { origin: Some(origin), offers_http2 }).await
            }
            Err(error) => match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                // The program hung up.
                None => {}
                Some(rustls::Error::NoApplicationProtocol) => {
                    self.refuse_connection(&origin, "it does not speak HTTP/1.1");
                }
                Some(_) => {
                    self.refuse_connection(&origin, "the program does not accept tuirec's certificate")
                }
            },
        }
    }

    /// With `is_closed`, the program may be waiting for a server of its own to start.
    async fn ask_recording(&self, mut head: Parts, url: &str, body: Bytes, is_closed: bool) -> Routed {
        let opening = Opening::of(&mut head, &stored_url(url), &self.reporter);
        let (sender, mut pieces) = unbounded_channel();
        let answerer = Box::new(move |piece| drop(sender.send(piece)));
        let report = self.reporter.asked(stored(&head, url), body.to_vec(), Some(answerer));
        let response = match pieces.recv().await {
            Some(ResponsePart::Head(response)) => response,
            Some(ResponsePart::End(end @ HttpEnd::Refused)) => return hang_up(report, end),
            Some(ResponsePart::End(end @ HttpEnd::NotRecorded(_)))
                if is_closed && head.method == Method::GET =>
            {
                return hang_up(report, end);
            }
            Some(ResponsePart::End(end)) => return Ok(failure(report, end)),
            _ => return Ok(failure(report, HttpEnd::Abandoned)),
        };
        let rest = Box::pin(stream::poll_fn(move |context| pieces.poll_recv(context)));
        Ok(match opening.filter(|_| response.status == StatusCode::SWITCHING_PROTOCOLS) {
            Some(opening) => opening.accept(report, response, Peer::Recording(rest)),
            None => relayed(report, response, rest, head.method == Method::HEAD),
        })
    }

    async fn ask_server(
        &self,
        upstream: &Upstream,
        mut head: Parts,
        url: &str,
        body: Bytes,
        base: Option<&Base>,
        may_use_http2: bool,
    ) -> Routed {
        let opening = Opening::of(&mut head, &stored_url(url), &self.reporter);
        let mut report = self.reporter.asked(stored(&head, url), body.to_vec(), None);
        let (other_upgrade, is_head_request) =
            (head.extensions.remove::<OnUpgrade>(), head.method == Method::HEAD);
        if base.is_some() {
            // The URLs in a compressed stream could not be replaced.
            head.headers.remove("accept-encoding");
        }
        let mut response = match async { upstream.ask(outgoing(head, url, body)?, may_use_http2).await }.await
        {
            Ok(response) => response,
            Err(cause) if is_refusal(&*cause) && local_address(url).is_some() => {
                return hang_up(report, HttpEnd::Refused);
            }
            Err(cause) => return Ok(failure(report, HttpEnd::Failed(explained(&*cause)))),
        };
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            if let Some(opening) = opening {
                let server = Peer::Server(hyper::upgrade::on(&mut response));
                return Ok(opening.accept(report, from_server(response).0, server));
            }
            report.end(HttpEnd::NotRecorded("it switches to another protocol than a WebSocket".into()));
            return Ok(unrecorded(response, other_upgrade));
        }
        let (mut head, mut rest) = from_server(response);
        if let Some(base) = base {
            rest = base.adapt_body(&mut head, rest).await;
        }
        Ok(relayed(report, head, rest, is_head_request))
    }
}

fn stored_url(url: &str) -> String {
    text_of(&bytes_of(url))
}

fn stored(head: &Parts, url: &str) -> Request {
    let (method, url) = (head.method.to_string(), stored_url(url));
    Request { method, url, headers: listed(&head.headers), ..Request::default() }
}

fn hang_up(mut report: ExchangeLog, end: HttpEnd) -> Routed {
    report.end(end);
    Err(io::ErrorKind::ConnectionRefused.into())
}

async fn pass_through(mut head: Parts, url: &str, body: Bytes) -> Routed {
    let upgrade = head.extensions.remove::<OnUpgrade>();
    let response = ask_directly(outgoing(head, url, body).map_err(io::Error::other)?).await;
    Ok(unrecorded(response.map_err(io::Error::other)?, upgrade))
}

/// If the server switches protocols, it and the program talk on.
fn unrecorded(mut response: http::Response<Incoming>, upgrade: Option<OnUpgrade>) -> Answer {
    if let Some(program) = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        let server = hyper::upgrade::on(&mut response);
        tokio::spawn(async {
            if let (Ok(program), Ok(server)) = (program.await, server.await) {
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(program), &mut TokioIo::new(server))
                    .await;
            }
        });
    }
    response.map(|body| Either::Left(Either::Right(body)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_always_has_a_path() {
        let urls =
            ["http://h?q=1", "http://h", "/a?"].map(|target| url_at("http://h", &Uri::from_static(target)));
        assert_eq!(urls, ["http://h/?q=1", "http://h/", "http://h/a?"]);
    }
}
