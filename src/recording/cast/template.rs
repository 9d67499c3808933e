//! Bytes with gaps that replay fills: a secret's value, or the place of the project.

use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};

/// Stored as a string if it is plain text, and else as a list of parts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    Text(String),
    Bytes {
        #[serde(with = "hex")]
        hex: Vec<u8>,
    },
    /// A variable's value without its first `skip` bytes, which were typed before it was known to be secret.
    Secret {
        secret: String,
        #[serde(default, skip_serializing_if = "super::json::is_default")]
        skip: usize,
    },
    Root {
        root: bool,
    },
}

impl Part {
    /// The bytes, unless this is a gap.
    pub fn literal(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::Bytes { hex } => Some(hex),
            Self::Secret { .. } | Self::Root { .. } => None,
        }
    }
}

impl Template {
    /// A command as one line for people to read.
    pub fn command_line(argv: &[Self]) -> String {
        crate::base::text::one_line(&shell_words::join(argv.iter().map(Self::to_string)))
    }

    pub fn of(bytes: &[u8]) -> Self {
        let mut template = Self::default();
        template.push_bytes(bytes);
        template
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        match (str::from_utf8(bytes), self.0.last_mut()) {
            (Ok(""), _) => {}
            (Ok(text), Some(Part::Text(last))) => last.push_str(text),
            (Ok(text), _) => self.0.push(Part::Text(text.to_owned())),
            (Err(_), _) => self.0.push(Part::Bytes { hex: bytes.to_vec() }),
        }
    }

    pub fn push(&mut self, part: Part) {
        match part {
            Part::Text(text) => self.push_bytes(text.as_bytes()),
            other => self.0.push(other),
        }
    }

    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// The text, if that is all there is.
    pub fn as_text(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The variables that it refers to.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Secret { secret, .. } => Some(secret.as_str()),
            _ => None,
        })
    }

    /// With each mention of the project's root folder turned into a gap.
    pub fn relative_to(&self, root: &Path) -> Self {
        let Some(root) = root.to_str().filter(|root| *root != "/") else { return self.clone() };
        let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let mut relative = Self::default();
        for part in &self.0 {
            let Part::Text(text) = part else {
                relative.push(part.clone());
                continue;
            };
            let mut copied = 0;
            for (start, _) in text.match_indices(root) {
                let end = start + root.len();
                if !text[..start].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
                    relative.push_bytes(&text.as_bytes()[copied..start]);
                    relative.push(Part::Root { root: true });
                    copied = end;
                }
            }
            relative.push_bytes(&text.as_bytes()[copied..]);
        }
        relative
    }

    /// The bytes, with the gaps filled.
    pub fn fill<'a>(&self, root: &Path, value_of: impl Fn(&str) -> Option<&'a [u8]>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for part in &self.0 {
            bytes.extend_from_slice(match part {
                Part::Text(text) => text.as_bytes(),
                Part::Bytes { hex } => hex,
                Part::Root { .. } => root.as_os_str().as_bytes(),
                Part::Secret { secret, skip } => value_of(secret)
                    .ok_or_else(|| Error::invalid(format!("the variable {secret} is not set")))?
                    .get(*skip..)
                    .unwrap_or_default(),
            });
        }
        Ok(bytes)
    }
}

impl Extend<Part> for Template {
    fn extend<T: IntoIterator<Item = Part>>(&mut self, parts: T) {
        parts.into_iter().for_each(|part| self.push(part));
    }
}

impl FromIterator<Part> for Template {
    fn from_iter<T: IntoIterator<Item = Part>>(parts: T) -> Self {
        let mut template = Self::default();
        template.extend(parts);
        template
    }
}

/// For people: the root is `.` and a secret is `${NAME}`.
impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Bytes { hex } => write!(f, "{}", hex.escape_ascii()),
            Part::Secret { secret, .. } => write!(f, "${{{secret}}}"),
            Part::Root { .. } => f.write_str("."),
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of parts")]
enum Stored {
    Text(String),
    Parts(Vec<Part>),
}

impl From<Stored> for Template {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Text(text) => Self::of(text.as_bytes()),
            Stored::Parts(parts) => Self(parts),
        }
    }
}

impl From<Template> for Stored {
    fn from(template: Template) -> Self {
        match template.as_text() {
            Some(text) => Self::Text(text.to_owned()),
            None => Self::Parts(template.0),
        }
    }
}
