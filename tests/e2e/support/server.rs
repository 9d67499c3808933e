//! A server on loopback that speaks HTTP and HTTPS on one port. It is also a proxy that leads to itself.

#![allow(deprecated, reason = "rustls would rather have another provider than ring")]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

type Handler = dyn Fn(&Asked, &mut Reply) -> io::Result<()> + Send + Sync;

pub struct Server {
    pub port: u16,
    /// What a client must trust, as PEM.
    pub authority: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

#[derive(Clone, Debug)]
pub struct Asked {
    /// With the query.
    pub path: String,
    /// The request line and the headers.
    pub head: String,
    pub body: Vec<u8>,
    /// How many requests came before it.
    pub number: usize,
}

pub struct Reply<'a>(pub &'a mut dyn Write);

impl Reply<'_> {
    /// Each of `headers` ends in CRLF.
    pub fn whole(&mut self, status: u16, headers: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
        let length = body.as_ref().len();
        write!(
            self.0,
            "HTTP/1.1 {status} X\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n"
        )?;
        self.0.write_all(body.as_ref())
    }

    pub fn start_events(&mut self) -> io::Result<()> {
        write!(
            self.0,
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
    }

    /// An empty one is the end.
    pub fn chunk(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(format!("{:x}\r\n{text}\r\n", text.len()).as_bytes())
    }
}

impl Server {
    /// Its certificate is for 127.0.0.1 and `api.test`.
    pub fn start(handler: impl Fn(&Asked, &mut Reply) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self::with_certificate(false, handler)
    }

    /// A `self_signed` server shows the authority's own certificate.
    pub fn with_certificate(
        self_signed: bool,
        handler: impl Fn(&Asked, &mut Reply) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let leaf = CertificateParams::new(["127.0.0.1".into(), "api.test".into()]).unwrap();
        let mut params = leaf.clone();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "the test's authority");
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let (certificate, key) = match self_signed {
            true => (issuer.der().clone(), issuer.key()),
            false => (leaf.signed_by(&key, &issuer).unwrap().into(), &key),
        };
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let tls =
            ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap();

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared =
            Arc::new(Shared { tls: Arc::new(tls), asked: Arc::default(), handler: Box::new(handler) });
        let asked = Arc::clone(&shared.asked);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || shared.serve(stream));
            }
        });
        Self { port, authority: issuer.pem(), asked }
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://127.0.0.1:{}", self.port)
    }

    /// All requests so far.
    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

struct Shared {
    tls: Arc<ServerConfig>,
    asked: Arc<Mutex<Vec<Asked>>>,
    handler: Box<Handler>,
}

impl Shared {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let mut first = [0];
        stream.peek(&mut first)?;
        match first {
            [0x16] => {
                let mut tls = StreamOwned::new(ServerConnection::new(Arc::clone(&self.tls)).unwrap(), stream);
                self.answer(&mut tls)?;
                tls.conn.send_close_notify();
                tls.flush()
            }
            [b'C'] => {
                self.read(&mut stream)?;
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                self.serve(stream)
            }
            _ => self.answer(&mut stream),
        }
    }

    fn answer(&self, stream: &mut (impl Read + Write)) -> io::Result<()> {
        let asked = self.read(stream)?;
        (self.handler)(&asked, &mut Reply(stream))
    }

    fn read(&self, stream: &mut impl Read) -> io::Result<Asked> {
        let (mut reader, mut head) = (BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            if reader.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let length =
            head.lines().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let mut all = self.asked.lock().unwrap();
        let asked = Asked { path: head.split(' ').nth(1).unwrap().to_owned(), head, body, number: all.len() };
        all.push(asked.clone());
        Ok(asked)
    }
}
