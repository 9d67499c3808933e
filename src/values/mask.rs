//! What a mask is. `compare` applies them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A part of the screen that varies between runs and is not compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a mask is a regex, { optional = REGEX } or { row = N, col = N, width = N, height = N }"
)]
pub enum Mask {
    /// Any match equals any other match.
    Regex(String),
    /// A match also equals blank cells: for notices that come and go.
    Optional {
        optional: String,
    },
    Rectangle {
        row: u16,
        col: u16,
        width: u16,
        height: u16,
    },
}

impl Mask {
    /// Reads `ROW,COL,WIDTHxHEIGHT`.
    pub fn parse_rectangle(text: &str) -> Result<Self> {
        let numbers: Result<Vec<u16>, _> = text.split([',', 'x']).map(|part| part.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[row, col, width, height]) => Ok(Self::Rectangle { row, col, width, height }),
            _ => Err(Error::invalid(format!(
                "{text:?} is not a rectangle such as 0,70,10x1 (ROW,COL,WIDTHxHEIGHT)"
            ))),
        }
    }
}

/// As the flag that gives this mask.
impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Regex(regex) => write!(f, "--mask {}", shell_words::quote(regex)),
            Self::Optional { optional } => write!(f, "--mask-optional {}", shell_words::quote(optional)),
            Self::Rectangle { row, col, width, height } => {
                write!(f, "--mask-rect {row},{col},{width}x{height}")
            }
        }
    }
}
