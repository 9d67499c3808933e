//! Content encodings. Bodies are stored without theirs, so that secrets are found and JSON is compared.

use std::cell::RefCell;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::{GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};

use crate::base::limits::MAX_HTTP_BODY_BYTES;
use crate::recording::cast::{Headers, header};

const BROTLI_BUFFER: usize = 4096;

pub fn encoding(headers: &Headers) -> Option<String> {
    header(headers, "content-encoding").map(str::to_ascii_lowercase).filter(|name| name != "identity")
}

pub fn too_large() -> String {
    format!("its body is past the limit of {} MiB", MAX_HTTP_BODY_BYTES >> 20)
}

/// Collects what a coder writes, up to the limit of a body.
#[derive(Default)]
struct LimitedBuffer(RefCell<Vec<u8>>);

impl Write for &LimitedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.borrow().len() + bytes.len() > MAX_HTTP_BODY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl LimitedBuffer {
    /// Passes `body` through a coder that writes here, chunk by chunk. Each of `ends` becomes the end of what its
    /// chunk gave.
    fn fill(&self, coder: &mut dyn Write, body: &[u8], ends: &mut [usize]) -> io::Result<()> {
        let mut start = 0;
        for end in ends.iter_mut().chain([&mut body.len()]) {
            let chunk = body.get(start..*end).unwrap_or_default();
            if !chunk.is_empty() {
                coder.write_all(chunk)?;
                coder.flush()?;
            }
            (start, *end) = (start + chunk.len(), self.0.borrow().len());
        }
        Ok(())
    }
}

/// Fails with the reason why the body cannot be stored. One that was broken off gives what it has. The `ends` of
/// its chunks move with their content.
pub fn decoded(name: Option<&str>, body: &[u8], ends: &mut [usize]) -> Result<Vec<u8>, String> {
    let Some(name) = name.filter(|_| !body.is_empty()) else { return Ok(body.to_vec()) };
    let unreadable = |cause: io::Error| match cause.kind() {
        io::ErrorKind::FileTooLarge => too_large(),
        _ => format!("its {name} body cannot be searched for secrets: {cause}"),
    };
    let sink = LimitedBuffer::default();
    let mut decoder: Box<dyn Write> = match name {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&sink)),
        "deflate" => Box::new(ZlibDecoder::new(&sink)),
        "zstd" => Box::new(zstd::stream::write::Decoder::new(&sink).map_err(unreadable)?),
        "br" => Box::new(brotli::DecompressorWriter::new(&sink, BROTLI_BUFFER)),
        _ => return Err(unreadable(io::Error::other("tuirec reads gzip, deflate, zstd and br"))),
    };
    sink.fill(&mut decoder, body, ends).map_err(unreadable)?;
    Ok(sink.0.take())
}

/// Each chunk can be decoded as soon as it has come. What closes the stream follows the last of `ends`.
pub fn encoded(name: Option<&str>, plain: &[u8], ends: &mut [usize]) -> io::Result<Vec<u8>> {
    let Some(name) = name.filter(|_| !plain.is_empty()) else { return Ok(plain.to_vec()) };
    let sink = LimitedBuffer::default();
    let mut encoder: Box<dyn Write> = match name {
        "deflate" => Box::new(ZlibEncoder::new(&sink, Compression::fast())),
        "zstd" => Box::new(zstd::stream::write::Encoder::new(&sink, 1)?.auto_finish()),
        "br" => Box::new(brotli::CompressorWriter::new(&sink, BROTLI_BUFFER, 2, 22)),
        _ => Box::new(GzEncoder::new(&sink, Compression::fast())),
    };
    sink.fill(&mut encoder, plain, ends)?;
    drop(encoder);
    Ok(sink.0.take())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_keep_their_content_and_a_broken_stream_gives_what_it_has() {
        for name in ["gzip", "deflate", "zstd", "br"].map(Some) {
            let mut ends = [0, 4, 8];
            let body = encoded(name, b"one two three", &mut ends).unwrap();
            assert_eq!(decoded(name, &body[..ends[2]], &mut []).unwrap(), b"one two ", "{name:?}");
            assert_eq!(decoded(name, &body, &mut ends).unwrap(), b"one two three");
            assert_eq!(ends, [0, 4, 8], "{name:?}");
        }
    }
}
