//! Looks for text on a screen.

use std::fmt;

use regex::Regex;

use super::compile;
use crate::error::Result;
use crate::screen::Screen;

const NO_BREAK_SPACE: char = '\u{a0}';

/// A regex whose `^` and `$` match at each row.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

const MULTI_LINE: &str = "(?m)";

impl Pattern {
    pub fn new(regex: &str) -> Result<Self> {
        // Compiled as it was written for the error, which quotes it.
        compile(&format!("{MULTI_LINE}{regex}")).or_else(|error| compile(regex).and(Err(error))).map(Self)
    }

    /// Nobody can tell from a screen whether blanks follow a prompt, which kind of space it has, or
    /// where a long line was wrapped, so each way to read it counts.
    pub fn is_on(&self, screen: &Screen) -> bool {
        self.0.is_match(&screen.text()) || self.0.is_match(&as_it_looks(screen))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.as_str()[MULTI_LINE.len()..])
    }
}

/// Each row to its full width, or to the cursor where that stands after its text, with wrapped rows joined.
fn as_it_looks(screen: &Screen) -> String {
    let mut text = String::new();
    for (index, row) in screen.rows.iter().enumerate() {
        let used = row.cells().last().map_or(0, |cell| cell.col + cell.width);
        let ends_at_cursor = !row.wrapped && screen.cursor.row == index && screen.cursor.col >= used;
        let width = if ends_at_cursor { screen.cursor.col } else { screen.size.cols().into() };
        text += &row.text().replace(NO_BREAK_SPACE, " ");
        text.extend(std::iter::repeat_n(' ', width.saturating_sub(used)));
        text.extend((!row.wrapped).then_some('\n'));
    }
    text
}

/// The column and row of the middle of the first place where `text` stands.
pub fn find_text(screen: &Screen, text: &str) -> Option<(u16, u16)> {
    let blanks = format!("[ {NO_BREAK_SPACE}]");
    let words: Vec<_> = text.trim().split([' ', NO_BREAK_SPACE]).map(regex::escape).collect();
    let regex = Regex::new(&words.join(&blanks)).ok()?;
    screen.rows.iter().enumerate().find_map(|(index, row)| {
        let found = regex.find(row.text())?.range();
        let cells: Vec<_> = row.cells().filter(|cell| found.contains(&cell.offset)).collect();
        Some((cells.get(cells.len() / 2)?.col as u16, index as u16))
    })
}
