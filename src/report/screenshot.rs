//! One screen as a file: for `show`, the `screenshot` step and MCP.

use std::path::Path;

use super::picture::{self, Sheet};
use crate::error::Result;
use crate::screen::{Row, Screen, Scrollback};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Format {
    Text,
    /// Text with escape sequences for its styles, and no others.
    Ansi,
    Json,
    Svg,
    /// An error without the `images` feature.
    Png,
}

impl Format {
    /// By the extension, in any letter case. Text unless it names another format.
    pub fn of_path(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("ansi") => Self::Ansi,
            Some("json") => Self::Json,
            Some("svg") => Self::Svg,
            Some("png") => Self::Png,
            _ => Self::Text,
        }
    }
}

/// `scrollback` goes above the screen.
pub fn render(screen: &Screen, scrollback: Option<&Scrollback>, format: Format) -> Result<Vec<u8>> {
    let scrolled = || scrollback.into_iter().flat_map(Scrollback::rows);
    let rows = scrolled().chain(&screen.rows);
    Ok(match format {
        Format::Text => lines(rows.map(Row::trimmed)),
        Format::Ansi => lines(rows.map(Row::to_ansi)),
        Format::Svg => picture::svg::document(&Sheet::new(screen, scrollback)).into_bytes(),
        #[cfg(feature = "images")]
        Format::Png => picture::png(&Sheet::new(screen, scrollback))?,
        #[cfg(not(feature = "images"))]
        Format::Png => return Err(picture::not_built()),
        Format::Json => {
            let mut json = screen.to_json();
            if scrollback.is_some() {
                json["scrollback"] = scrolled().map(Row::trimmed).collect();
            }
            format!("{json}\n").into_bytes()
        }
    })
}

/// Each with its line end, and without the empty ones at the bottom.
fn lines(rows: impl Iterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let mut text = String::new();
    let mut used = 0;
    for row in rows {
        text += row.as_ref();
        text.push('\n');
        if !row.as_ref().is_empty() {
            used = text.len();
        }
    }
    text.truncate(used);
    text.into_bytes()
}
