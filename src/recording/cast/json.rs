//! JSON as other recorders write it: their strings may end in the middle of a character.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};

use crate::base::error::{Error, Result};

/// A JSON error without its position, which counts from the start of the line and would mislead.
pub fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).to_owned()
}

/// For `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A string that need not be whole. Half of a surrogate pair is three bytes in it, as in WTF-8.
pub struct Fragment(pub Vec<u8>);

impl<'de> Deserialize<'de> for Fragment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl Visitor<'_> for Bytes {
            type Value = Fragment;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Fragment, E> {
                Ok(Fragment(bytes.to_vec()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

/// Puts the characters of one stream back together.
#[derive(Default)]
pub struct Joiner {
    /// The start of a character, from the fragments so far.
    held: Vec<u8>,
}

impl Joiner {
    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// The characters that are whole now. Half of a pair that stays alone becomes U+FFFD.
    pub fn join(&mut self, Fragment(bytes): Fragment) -> Result<String> {
        let bytes = [std::mem::take(&mut self.held), bytes].concat();
        let (mut text, mut rest) = (String::new(), bytes.as_slice());
        while let Some(chunk) = rest.utf8_chunks().next() {
            text += chunk.valid();
            rest = &rest[chunk.valid().len()..];
            match (surrogate(rest), rest.get(3..).and_then(surrogate)) {
                (Some(high @ ..0xdc00), Some(low @ 0xdc00..)) => {
                    text += &String::from_utf16_lossy(&[high, low]);
                    rest = &rest[6..];
                }
                (Some(..0xdc00), None) if rest.len() == 3 => break,
                (Some(_), _) => {
                    text.push(char::REPLACEMENT_CHARACTER);
                    rest = &rest[3..];
                }
                (None, _) if str::from_utf8(rest).is_err_and(|error| error.error_len().is_some()) => {
                    return Err(Error::invalid("the text is not UTF-8").with_hint("save the file as UTF-8"));
                }
                (None, _) => break,
            }
        }
        self.held = rest.to_vec();
        Ok(text)
    }
}

/// The half of a pair that `bytes` start with.
fn surrogate(bytes: &[u8]) -> Option<u16> {
    match *bytes {
        [0xed, second @ 0xa0..=0xbf, third @ 0x80..=0xbf, ..] => {
            Some(0xd000 | u16::from(second & 0x3f) << 6 | u16::from(third & 0x3f))
        }
        _ => None,
    }
}
