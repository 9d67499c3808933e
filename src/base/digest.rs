use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use sha2::Digest;

use crate::base::error::{Context, Error, Result};

/// A SHA-256 digest, written as 64 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha256([u8; 32]);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        File::open(path).and_then(Self::of_reader).cannot_on("read", path)
    }

    pub fn of_reader(source: impl Read) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(1 << 16, source);
        let mut hasher = sha2::Sha256::new();
        while let block @ [_, ..] = file.fill_buf()? {
            hasher.update(block);
            let length = block.len();
            file.consume(length);
        }
        Ok(Self(hasher.finalize().into()))
    }

    /// Enough digits for a person to tell two apart.
    pub fn short(self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl FromStr for Sha256 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| Error::invalid(format!("{text:?} is not a SHA-256 of 64 hex digits")))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

super::serde_as_string!(Sha256);
