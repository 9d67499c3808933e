//! What real clients and servers put on the wire, and hyper would refuse or drop.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};

use regex::bytes::Regex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A byte that a text cannot hold becomes the character this far into Unicode's private area.
const ESCAPES: u32 = 0xf700;

/// hyper sends trailers only to a client that asks for them, and few servers wait to be asked.
pub const ASKS_FOR_TRAILERS: &str = "trailers, tuirec";

fn escape(byte: u8) -> char {
    char::from_u32(ESCAPES + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn escaped_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(ESCAPES)?.try_into().ok()
}

/// Any bytes as a text, from which [`bytes_of`] gets them again.
pub fn text_of(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks
        .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().copied().map(escape)))
        .collect()
}

pub fn bytes_of(text: &str) -> Vec<u8> {
    let bytes = |character: char| {
        escaped_byte(character).map_or_else(|| character.to_string().into_bytes(), |byte| vec![byte])
    };
    text.chars().flat_map(bytes).collect()
}

/// For HTTP/2, where a target cannot be put back as it was.
pub fn percent_encoded(target: &str) -> String {
    target
        .chars()
        .map(|it| escaped_byte(it).map_or_else(|| it.to_string(), |byte| format!("%{byte:02X}")))
        .collect()
}

/// Reads from the program. It escapes what hyper refuses in a request's target, such as the `>` of `?q=size>5`.
pub struct FromProgram<S> {
    stream: S,
    /// Set once a request has been read to its end.
    expects_request: Arc<AtomicBool>,
    unread: VecDeque<u8>,
}

impl<S> FromProgram<S> {
    pub fn new(stream: S, expects_request: Arc<AtomicBool>) -> Self {
        Self { stream, expects_request, unread: VecDeque::new() }
    }
}

fn with_accepted_line(start: &[u8]) -> Option<Vec<u8>> {
    static LINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^[A-Z-]+ [^ \r\n]+ HTTP/1\.[01]\r\n").expect("a valid regex"));
    let (line, rest) = start.split_at(LINE.find(start)?.end());
    let accepted = |character| if "\"<>`".contains(character) { escape(character as u8) } else { character };
    let line: String = text_of(line).chars().map(accepted).collect();
    Some([format!("{line}TE: {ASKS_FOR_TRAILERS}\r\n").as_bytes(), rest].concat())
}

impl<S: AsyncRead + Unpin> AsyncRead for FromProgram<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            let start = into.filled().len();
            ready!(Pin::new(&mut self.stream).poll_read(context, into))?;
            let is_request = self.expects_request.swap(false, Ordering::Relaxed);
            if let Some(accepted) = is_request.then(|| with_accepted_line(&into.filled()[start..])).flatten()
            {
                into.set_filled(start);
                self.unread = accepted.into();
            }
        }
        let length = self.unread.len().min(into.remaining());
        into.put_slice(&Vec::from_iter(self.unread.drain(..length)));
        Poll::Ready(Ok(()))
    }
}

/// A connection for one request to a server, which gets the target as the program wrote it.
pub struct ToServer<S> {
    stream: S,
    is_in_first_line: bool,
}

impl<S> ToServer<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, is_in_first_line: true }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for ToServer<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // Many servers close without TLS's `close_notify`. HTTP's own framing still tells a body that was cut.
        match ready!(Pin::new(&mut self.stream).poll_read(context, into)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(())),
            read => Poll::Ready(read),
        }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for ToServer<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let line = bytes.split(|byte| *byte == b'\n').next().filter(|_| self.is_in_first_line);
        let line = line.and_then(|line| str::from_utf8(line).ok()).unwrap_or_default();
        match line.char_indices().find_map(|(at, it)| Some((at, it.len_utf8(), escaped_byte(it)?))) {
            Some((0, length, byte)) => {
                Pin::new(&mut self.stream).poll_write(context, &[byte]).map_ok(|count| count * length)
            }
            Some((at, ..)) => Pin::new(&mut self.stream).poll_write(context, &bytes[..at]),
            None => {
                self.is_in_first_line = false;
                Pin::new(&mut self.stream).poll_write(context, bytes)
            }
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
