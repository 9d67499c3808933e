//! The first line of a recording.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::recipe::Recipe;
use crate::base::error::{Error, Result};
use crate::base::{ClockTime, Size};
use crate::terminal::screen::Palette;

/// The version of the `tuirec` key and of the private events. Earlier ones are read, and only this one is written.
const LATEST: u64 = 2;

/// The versions that tuirec writes. Version 1 is read as version 3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// For older players
    V2,
    #[default]
    V3,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub format: Format,
    pub size: Size,
    pub recipe: Option<Recipe>,
    /// The file gave 0 for its width or height.
    lacks_size: bool,
    /// The other keys, which a rewrite keeps: of the header, and of its `term`.
    other: Map<String, Value>,
    other_of_term: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct V2 {
    version: u8,
    width: u64,
    height: u64,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct V3 {
    version: u8,
    term: Term,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Term {
    cols: u64,
    rows: u64,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// `#rrggbb`
fn theme_colour(text: &str) -> Option<[u8; 3]> {
    hex::FromHex::from_hex(text.strip_prefix('#')?).ok()
}

impl Header {
    /// The header of a recording that starts now.
    pub fn new(format: Format, size: Size, recipe: Recipe) -> Self {
        let mut header = Self { format, size, ..Self::default() };
        header.other.insert("timestamp".into(), chrono::Utc::now().timestamp().into());
        if let Some(term) = recipe.terminal_env.get("TERM") {
            header.other.insert("env".into(), serde_json::json!({ "TERM": term }));
            header.other_of_term.insert("type".into(), term.as_str().into());
        }
        if let Some(title) = &recipe.title {
            header.other.insert("title".into(), title.as_str().into());
        }
        header.recipe = Some(recipe);
        header
    }

    pub(super) fn with_size(cols: u64, rows: u64, other: Map<String, Value>) -> Result<Self> {
        let (size, lacks_size) = (Size::stored(cols, rows)?, cols == 0 || rows == 0);
        Ok(Self { size, lacks_size, other, ..Self::default() })
    }

    pub(super) fn parse(format: Format, line: &[u8]) -> Result<Self> {
        let invalid = |cause| {
            Error::invalid(format!("the header is not valid: {}", super::json::cause(&cause)))
                .caused_by(cause)
        };
        let (cols, rows, mut other, other_of_term) = match format {
            Format::V2 => {
                let V2 { width, height, other, .. } = serde_json::from_slice(line).map_err(invalid)?;
                (width, height, other, Map::new())
            }
            Format::V3 => {
                let V3 { term, other, .. } = serde_json::from_slice(line).map_err(invalid)?;
                (term.cols, term.rows, other, term.other)
            }
        };
        let stored_recipe = other.remove("tuirec");
        let version = stored_recipe.as_ref().and_then(|recipe| recipe["format"].as_u64());
        if let Some(version) = version.filter(|version| *version > LATEST) {
            let message = format!("this tuirec reads recordings up to format {LATEST}, not {version}");
            return Err(Error::invalid(message).with_hint("upgrade tuirec"));
        }
        let recipe = stored_recipe.map(serde_json::from_value).transpose().map_err(invalid)?;
        Ok(Self { format, recipe, other_of_term, ..Self::with_size(cols, rows, other)? })
    }

    pub(super) fn to_json(&self) -> serde_json::Result<String> {
        let mut other = self.other.clone();
        if let Some(recipe) = self.own_recipe() {
            other.insert("command".into(), shell_words::join(recipe.command()).into());
        }
        if let Some(recipe) = &self.recipe {
            let mut stored = serde_json::to_value(recipe)?;
            stored["format"] = LATEST.into();
            other.insert("tuirec".into(), stored);
        }
        let (cols, rows) = (self.size.cols().into(), self.size.rows().into());
        match self.format {
            Format::V2 => serde_json::to_string(&V2 { version: 2, width: cols, height: rows, other }),
            Format::V3 => {
                let term = Term { cols, rows, other: self.other_of_term.clone() };
                serde_json::to_string(&V3 { version: 3, term, other })
            }
        }
    }

    /// The recipe, if tuirec made this recording.
    pub fn own_recipe(&self) -> Option<&Recipe> {
        self.recipe.as_ref().filter(|recipe| !recipe.argv.is_empty())
    }

    /// The standard `command` key: one line for a shell.
    pub fn command(&self) -> Option<&str> {
        self.other.get("command")?.as_str()
    }

    /// A variable from the standard `env` key.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.other.get("env")?.get(name)?.as_str()
    }

    pub fn started_at(&self) -> Option<chrono::DateTime<chrono::Utc>> {
        chrono::DateTime::from_timestamp(self.other.get("timestamp")?.as_i64()?, 0)
    }

    /// What the program's wall clock read at its start.
    pub fn start_date(&self) -> Option<ClockTime> {
        let (fixed, millis) =
            self.recipe.as_ref().map_or((None, 0), |recipe| (recipe.clock, recipe.start_ms));
        let second = || ClockTime::of_seconds(self.other.get("timestamp")?.as_i64()?);
        fixed.or_else(|| Some(second()? + Duration::from_millis(millis.into())))
    }

    pub fn set_start(&mut self, date: ClockTime) {
        let millis = date.nanos / 1_000_000;
        self.other.insert("timestamp".into(), (millis / 1000).into());
        self.recipe.iter_mut().for_each(|recipe| recipe.start_ms = (millis % 1000) as u16);
    }

    pub fn terminal_type(&self) -> Option<&str> {
        self.other_of_term.get("type").and_then(Value::as_str).or_else(|| self.variable("TERM"))
    }

    /// What the reader of this recording should be told.
    pub fn notice(&self) -> Option<String> {
        self.lacks_size.then(|| format!("the header gives a size of 0, so it is drawn at {}", self.size))
    }

    /// The colours of the terminal that it was recorded in. One that is not valid is passed over.
    pub fn theme(&self) -> Palette {
        let mut palette = Palette::default();
        let Some(theme) = self.other_of_term.get("theme").or(self.other.get("theme")) else { return palette };
        let text = |key| theme[key].as_str().unwrap_or_default();
        let listed: Vec<_> = text("palette").split(':').collect();
        // Of eight colours, each is also its bright one.
        let indexed = listed.iter().copied().cycle().take(if listed.len() >= 8 { 16 } else { 0 }).enumerate();
        let defaults = [(Palette::FOREGROUND_SLOT, text("fg")), (Palette::BACKGROUND_SLOT, text("bg"))];
        for (slot, colour) in indexed.chain(defaults) {
            if let Some(rgb) = theme_colour(colour) {
                palette.set(slot, rgb);
            }
        }
        palette
    }

    /// A version 2 header may state how long the recording is.
    pub fn forget_duration(&mut self) {
        self.other.remove("duration");
    }

    /// Visits each string of the standard keys, such as the title and the variables.
    pub fn change_texts(&mut self, change: &mut dyn FnMut(&mut String)) {
        let is_colours = |key: &str| key == "theme";
        let keys = self.other.iter_mut().chain(&mut self.other_of_term).filter(|(key, _)| !is_colours(key));
        let mut open: Vec<_> = keys.map(|(_, value)| value).collect();
        while let Some(value) = open.pop() {
            match value {
                Value::String(text) => change(text),
                Value::Array(items) => open.extend(items),
                Value::Object(fields) => open.extend(fields.values_mut()),
                _ => {}
            }
        }
    }

    /// For a copy that running the program would not give again.
    pub fn forget_program(&mut self) {
        self.recipe = None;
        self.other.remove("command");
    }

    /// The longest pause that players should show, in seconds.
    pub fn idle_time_limit(&self) -> Option<f64> {
        self.other.get("idle_time_limit")?.as_f64()
    }
}
