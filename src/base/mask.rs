//! What a mask is, and how it is written. `judge` applies them.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::limits::MAX_ROWS;
use super::scope::{Interval, Scope, StepSet, Subject};
use crate::base::error::{Error, Result};

const FORMS: &str = "a regex, { regex = REGEX }, { optional = REGEX }, \
                     { row = N, col = N, width = N, height = N }, { cursor = true }, \
                     { forms = [...] }, { order = true } or { content = true }";

/// A part of the screen that varies between runs and is not compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mask {
    /// Any match equals any other match in the same styles. With a group named `mask`, the rest of the match is only its context.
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
    /// The cursor's place, and whether it shows.
    Cursor,
    /// Rows that have one of these forms equal those that have another.
    Forms(Vec<Form>),
    /// The order of a file's lines, and how often each comes.
    Order,
    /// What a file holds. Its kind and its mode still count, and for data its size, to within a tenth.
    Content,
    /// One of the others, at some steps or places only. [`Mask::within`] makes it.
    Limited(Box<Mask>, Scope),
}

/// What some rows of a screen show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Form {
    /// By their numbers, with escape sequences for their styles.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rows: BTreeMap<String, String>,
    /// `ROW,COL` or `hidden`, if it is a part of the form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl Form {
    pub fn numbered_rows(&self) -> Result<BTreeMap<usize, &str>> {
        let number = |key: &str| {
            let number = key.parse().ok().filter(|number| *number < usize::from(MAX_ROWS));
            number.ok_or_else(|| Error::invalid(format!("{key:?} is not the number of a row")))
        };
        self.rows.iter().map(|(key, text)| Ok((number(key)?, text.as_str()))).collect()
    }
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

    /// This mask with `scope` in place of the limits that it had.
    pub fn within(self, scope: Scope) -> Result<Self> {
        let (mask, _) = self.into_parts();
        let is_regex = matches!(mask, Self::Regex(_) | Self::Optional { .. });
        if !is_regex && (scope.rows.is_some() || scope.cols.is_some()) {
            return Err(Error::invalid("only a regex mask can be limited to rows or columns"));
        }
        let is_of_file = matches!(mask, Self::Order | Self::Content);
        match &scope.subject {
            Some(Subject::File(_)) if is_of_file => {}
            Some(Subject::Scrollback) if mask == Self::Content => {}
            _ if is_of_file => {
                return Err(Error::invalid("this mask needs a file, as in --mask-in file:PATH"));
            }
            Some(_) if !is_regex || scope.rows.is_some() || scope.cols.is_some() => {
                return Err(Error::invalid(
                    "a mask for a place on the screen cannot be limited with --mask-in",
                ));
            }
            _ => {}
        }
        Ok(if scope == Scope::default() { mask } else { Self::Limited(Box::new(mask), scope) })
    }

    /// The mask with no limits, and its limits.
    pub fn into_parts(self) -> (Self, Scope) {
        match self {
            Self::Limited(mask, scope) => (mask.into_parts().0, scope),
            mask => (mask, Scope::default()),
        }
    }
}

/// As the flags that give this mask. Only the check makes forms, so those are in words.
impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Regex(regex) => write!(f, "--mask {}", shell_words::quote(regex)),
            Self::Optional { optional } => write!(f, "--mask-optional {}", shell_words::quote(optional)),
            Self::Rectangle { row, col, width, height } => {
                write!(f, "--mask-rect {row},{col},{width}x{height}")
            }
            Self::Cursor => write!(f, "--mask-cursor"),
            Self::Forms(forms) => {
                let rows = forms.first().and_then(|form| form.numbered_rows().ok()).unwrap_or_default();
                let places = match Vec::from_iter(rows.keys()) {
                    rows if rows.is_empty() => "the cursor".to_owned(),
                    rows => format!("rows {}", StepSet::from_iter(rows.into_iter().copied())),
                };
                write!(f, "({} forms of {places})", forms.len())
            }
            Self::Order => write!(f, "--mask-order"),
            Self::Content => write!(f, "--mask-content"),
            Self::Limited(mask, Scope { steps, rows, cols, subject }) => {
                write!(f, "{mask}")?;
                subject
                    .iter()
                    .try_for_each(|it| write!(f, " --mask-in {}", shell_words::quote(&it.to_string())))?;
                steps.iter().try_for_each(|steps| write!(f, " --mask-steps {steps}"))?;
                rows.iter().try_for_each(|rows| write!(f, " --mask-rows {rows}"))?;
                cols.iter().try_for_each(|cols| write!(f, " --mask-cols {cols}"))
            }
        }
    }
}

/// How every mask but a plain regex is stored, in `tuirec.toml` and in recordings.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(skip_serializing_if = "Option::is_none")]
    regex: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    optional: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    col: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cursor: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    forms: Option<Vec<Form>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<bool>,
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    subject: Option<Subject>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<StepSet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<Interval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cols: Option<Interval>,
}

impl Table {
    fn of(mask: Mask) -> Self {
        match mask {
            Mask::Regex(regex) => Self { regex: Some(regex), ..Self::default() },
            Mask::Optional { optional } => Self { optional: Some(optional), ..Self::default() },
            Mask::Rectangle { row, col, width, height } => {
                let [row, col, width, height] = [row, col, width, height].map(Some);
                Self { row, col, width, height, ..Self::default() }
            }
            Mask::Cursor => Self { cursor: Some(true), ..Self::default() },
            Mask::Forms(forms) => Self { forms: Some(forms), ..Self::default() },
            Mask::Order => Self { order: Some(true), ..Self::default() },
            Mask::Content => Self { content: Some(true), ..Self::default() },
            Mask::Limited(mask, Scope { steps, rows, cols, subject }) => {
                Self { steps, rows, cols, subject, ..Self::of(*mask) }
            }
        }
    }

    fn into_mask(self) -> Result<Mask> {
        let invalid = || Error::invalid(format!("a mask is {FORMS}"));
        let rectangle = match [self.row, self.col, self.width, self.height] {
            [None, None, None, None] => None,
            [Some(row), Some(col), Some(width), Some(height)] => {
                Some(Mask::Rectangle { row, col, width, height })
            }
            _ => return Err(invalid()),
        };
        let switches =
            [(self.cursor, Mask::Cursor), (self.order, Mask::Order), (self.content, Mask::Content)];
        if switches.iter().any(|(is_on, _)| *is_on == Some(false)) {
            return Err(invalid());
        }
        let optional = self.optional.map(|optional| Mask::Optional { optional });
        let others = [self.regex.map(Mask::Regex), optional, rectangle, self.forms.map(Mask::Forms)];
        let given = others.into_iter().chain(switches.map(|(is_on, mask)| is_on.map(|_| mask))).flatten();
        let [mask] = Vec::from_iter(given).try_into().map_err(|_| invalid())?;
        Mask::within(
            mask,
            Scope { steps: self.steps, rows: self.rows, cols: self.cols, subject: self.subject },
        )
    }
}

impl Serialize for Mask {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Regex(regex) => serializer.serialize_str(regex),
            other => Table::of(other.clone()).serialize(serializer),
        }
    }
}

// An untagged enum would lose the reason why a table is wrong.
impl<'de> Deserialize<'de> for Mask {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrTable;

        impl<'de> Visitor<'de> for TextOrTable {
            type Value = Mask;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a mask: {FORMS}")
            }

            fn visit_str<E: de::Error>(self, regex: &str) -> Result<Mask, E> {
                Ok(Mask::Regex(regex.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Mask, A::Error> {
                Table::deserialize(MapAccessDeserializer::new(map))?.into_mask().map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(TextOrTable)
    }
}
