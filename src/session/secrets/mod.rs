//! Keeps secrets out of recordings and screens. docs/secrets.md says what is found, and what is not.

mod leaks;
mod redactor;
mod scanner;
mod shapes;
#[cfg(test)]
mod tests;
mod typing;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;

pub use leaks::{scrub, shows_secret};
pub use redactor::{Redactor, ScreenRedactor};
pub use typing::HiddenTyping;
use unicode_width::UnicodeWidthChar;

use crate::cast::{Part, Template};
use crate::error::{Error, Result};

pub const NUMBERED_PREFIX: &str = "TUIREC_SECRET_";
const PLACEHOLDER: char = '*';

/// A shorter value would be found in ordinary text, where hiding it would only give it away.
const MIN_SEARCHED_BYTES: usize = 4;

/// A line of a value with several is searched for on its own from this length.
const MIN_LINE_BYTES: usize = 8;

/// Of the secrets that are typed during a session, the latest this many are searched for.
const MAX_SEARCHED: usize = 1024;

#[derive(Clone, Default)]
pub struct Secrets {
    values: HashMap<String, Vec<u8>>,
    needles: Vec<Needle>,
    /// The numbered variables that the recording refers to.
    numbers_in_use: BTreeSet<usize>,
    /// Whether a secret became known only after the recording had begun.
    has_learnt: bool,
}

#[derive(Clone)]
struct Needle {
    bytes: Vec<u8>,
    /// `None` for one line of a value: output can hide it, but no variable stands for it.
    name: Option<String>,
    /// The length of a token's prefix, which is no secret and stays.
    public: usize,
}

/// A secret in some text.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Found {
    whole: Range<usize>,
    /// Where the part that is hidden starts.
    hidden_from: usize,
    origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Origin {
    Variable(String),
    LineOfValue,
    /// A token of a well-known shape, with its text.
    Token(Vec<u8>),
}

impl Secrets {
    fn numbered_from_environment() -> Self {
        let mut secrets = Self::default();
        let mut numbered: Vec<_> = std::env::vars_os()
            .filter_map(|(name, value)| {
                Some((name.into_string().ok().filter(|name| number_of(name).is_some())?, value))
            })
            .collect();
        numbered.sort();
        numbered.into_iter().for_each(|(name, value)| secrets.insert(&name, value.into_vec()));
        secrets
    }

    /// The values of those of `names` that are set, and of every `TUIREC_SECRET_n`.
    pub fn at_hand<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut secrets = Self::numbered_from_environment();
        for name in names {
            std::env::var_os(name).into_iter().for_each(|value| secrets.insert(name, value.into_vec()));
        }
        secrets
    }

    /// The values of `required` and of every `TUIREC_SECRET_n`.
    pub fn from_environment<'a>(required: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut secrets = Self::numbered_from_environment();
        let mut missing = Vec::new();
        for name in required {
            match std::env::var_os(name) {
                Some(value) => secrets.insert(name, value.into_vec()),
                None => missing.push(name),
            }
        }
        match missing.as_slice() {
            [] => Ok(secrets),
            names => Err(Error::invalid(format!("a secret is needed, and not set: {}", names.join(", ")))
                .with_hint("recordings do not store secrets; export each of these variables with its value")),
        }
    }

    pub fn insert(&mut self, name: &str, value: Vec<u8>) {
        if self.values.get(name) == Some(&value) {
            return;
        }
        // The old value stays hidden, but the name no longer stands for it.
        if self.values.contains_key(name) {
            self.needles.iter_mut().for_each(|needle| drop(needle.name.take_if(|old| old == name)));
        }
        let lines = value.split(|byte| matches!(byte, b'\n' | b'\r'));
        let lines =
            lines.filter(|line| (MIN_LINE_BYTES..value.len()).contains(&line.len())).take(MAX_SEARCHED / 4);
        let whole = (value.len() >= MIN_SEARCHED_BYTES).then(|| (value.as_slice(), Some(name.to_owned())));
        for (bytes, name) in lines.map(|line| (line, None)).chain(whole) {
            self.needles.push(Needle { bytes: bytes.to_vec(), name, public: shapes::public_length(bytes) });
        }
        if self.needles.len() > MAX_SEARCHED {
            self.needles.drain(MAX_SEARCHED / 2..self.needles.len() - MAX_SEARCHED / 2);
        }
        self.values.insert(name.to_owned(), value);
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn value(&self, name: &str) -> Option<&[u8]> {
        self.values.get(name).map(Vec::as_slice)
    }

    /// Gives a typed value the next number that the recording does not use yet.
    fn learn(&mut self, value: Vec<u8>) -> String {
        let name = format!("{NUMBERED_PREFIX}{}", self.numbers_in_use.last().map_or(1, |last| last + 1));
        self.insert(&name, value);
        self.has_learnt = true;
        name
    }

    /// Keeps the numbers of a recording's variables from being given to a secret that is learnt later.
    pub fn reserve<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.numbers_in_use.extend(names.into_iter().filter_map(number_of));
    }

    /// A gap for a variable.
    pub fn reference(&mut self, name: &str, skip: usize) -> Part {
        self.numbers_in_use.extend(number_of(name));
        Part::Secret { secret: name.to_owned(), skip }
    }

    /// A gap for what was found, or `None` if no variable can stand for it.
    fn reference_to(&mut self, origin: &Origin, skip: usize) -> Option<Part> {
        let name = match origin {
            Origin::Variable(name) => name.clone(),
            Origin::Token(value) => self.learn(value.clone()),
            Origin::LineOfValue => return None,
        };
        Some(self.reference(&name, skip))
    }

    /// A gap for a whole typed value. One from `--secret` keeps its name.
    fn reference_to_typed(&mut self, value: Vec<u8>) -> Part {
        let named = self.values.iter().filter(|(name, known)| **known == value && number_of(name).is_none());
        let name = named.map(|(name, _)| name.clone()).min().unwrap_or_else(|| self.learn(value));
        self.reference(&name, 0)
    }

    /// Each secret in `text`, from the left, and the longest where several start together.
    fn find(&self, text: &[u8]) -> Vec<Found> {
        let mut found: Vec<Found> = shapes::find(text).collect();
        for needle in &self.needles {
            found.extend(memchr::memmem::find_iter(text, &needle.bytes).map(|start| Found {
                whole: start..start + needle.bytes.len(),
                hidden_from: start + needle.public,
                origin: needle.name.clone().map_or(Origin::LineOfValue, Origin::Variable),
            }));
        }
        let is_named = |one: &Found| matches!(one.origin, Origin::Variable(_));
        found.sort_by_key(|one| (one.whole.start, std::cmp::Reverse((one.whole.end, is_named(one)))));
        let mut end = 0;
        found.retain(|one| {
            one.whole.start >= end && std::mem::replace(&mut end, one.whole.end) <= one.whole.start
        });
        found
    }

    /// Where an end of `text` begins that more text could turn into a secret: its start, and the start
    /// of the part that would be hidden.
    fn undecided(&self, text: &[u8]) -> (usize, usize) {
        let of_needles = self.needles.iter().filter_map(|needle| {
            let mut starts = text.len().saturating_sub(needle.bytes.len() - 1)..text.len();
            let start = starts
                .find(|start| text[*start] == needle.bytes[0] && needle.bytes.starts_with(&text[*start..]))?;
            Some((start, start + needle.public))
        });
        of_needles
            .chain(shapes::undecided(text))
            .fold((text.len(), text.len()), |all, one| (all.0.min(one.0), all.1.min(one.1)))
    }

    /// `text` with each secret hidden by a placeholder of its width.
    pub fn redact(&self, text: &str) -> String {
        hide(text, 0, &self.find(text.as_bytes()))
    }

    pub fn redact_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut redacted = bytes.to_vec();
        for found in self.find(bytes) {
            redacted[found.hidden_from..found.whole.end].fill(PLACEHOLDER as u8);
        }
        redacted
    }

    /// `template` with a gap in place of each secret in its text.
    pub fn refer(&mut self, template: &Template) -> Template {
        let mut referring = Template::default();
        for part in template.parts() {
            let Some(bytes) = part.literal() else {
                self.reserve(template.secrets());
                referring.push(part.clone());
                continue;
            };
            let mut copied = 0;
            for found in self.find(bytes) {
                if let Some(reference) = self.reference_to(&found.origin, 0) {
                    referring.push_bytes(&bytes[copied..found.whole.start]);
                    referring.push(reference);
                    copied = found.whole.end;
                }
            }
            referring.push_bytes(&bytes[copied..]);
        }
        referring
    }
}

fn number_of(name: &str) -> Option<usize> {
    name.strip_prefix(NUMBERED_PREFIX)?.parse::<u32>().ok().map(|number| number as usize)
}

/// Hides the secrets in `text`, which stands at `offset` in the text that they were found in.
fn hide<'a>(text: &str, offset: usize, found: impl IntoIterator<Item = &'a Found>) -> String {
    let mut hidden = String::with_capacity(text.len());
    let mut copied = 0;
    for found in found {
        let start = text.floor_char_boundary(found.hidden_from.saturating_sub(offset)).max(copied);
        let end = text.ceil_char_boundary(found.whole.end.saturating_sub(offset)).max(start);
        hidden += &text[copied..start];
        for character in text[start..end].chars() {
            match character.width() {
                Some(width) => hidden.extend(std::iter::repeat_n(PLACEHOLDER, width)),
                None => hidden.push(character),
            }
        }
        copied = end;
    }
    hidden + &text[copied..]
}
