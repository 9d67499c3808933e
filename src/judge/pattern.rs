//! Looks for text on a screen.

use std::fmt;

use regex::Regex;

use super::finder::{MULTI_LINE, compile_multi_line};
use super::lookalikes::{plain, widened};
use crate::base::error::Result;
use crate::terminal::screen::{Row, Screen};

/// A regex whose `^` and `$` match at each row, and which matches what looks like its text.
#[derive(Clone, Debug)]
pub struct Pattern {
    exact: Regex,
    /// For [`plain`] text.
    by_looks: Option<Regex>,
    reads_one_row: bool,
}

impl Pattern {
    pub fn new(regex: &str) -> Result<Self> {
        let by_looks = widened(regex).and_then(|regex| compile_multi_line(&regex).ok());
        Ok(Self { exact: compile_multi_line(regex)?, by_looks, reads_one_row: false })
    }

    pub fn for_the_cursors_row(self) -> Self {
        Self { reads_one_row: true, ..self }
    }

    /// Nobody can tell from a screen whether blanks follow a prompt, or where a long line was wrapped,
    /// so each way to read it counts.
    pub fn is_on(&self, screen: &Screen) -> bool {
        if self.reads_one_row {
            return self.is_in(screen.rows[screen.cursor.row].trimmed());
        }
        self.is_in(&screen.text()) || self.is_in(&as_it_looks(screen))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.exact.is_match(text) || self.by_looks.as_ref().is_some_and(|regex| regex.is_match(&plain(text)))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.exact.as_str()[MULTI_LINE.len()..])
    }
}

/// Each row to its full width, or to the cursor where that stands after its text, with wrapped rows joined.
fn as_it_looks(screen: &Screen) -> String {
    let mut text = String::new();
    for (index, row) in screen.rows.iter().enumerate() {
        let used = row.cells().last().map_or(0, |cell| cell.col + cell.width);
        let ends_at_cursor = !row.wrapped && screen.cursor.row == index && screen.cursor.col >= used;
        let width = if ends_at_cursor { screen.cursor.col } else { screen.size.cols().into() };
        text += row.text();
        text.extend(std::iter::repeat_n(' ', width.saturating_sub(used)));
        text.extend((!row.wrapped).then_some('\n'));
    }
    text
}

/// The column and row of the middle of the first place where `text` stands, or else what looks like it.
pub fn find_text(screen: &Screen, text: &str) -> Option<(u16, u16)> {
    let find = |regex: String| {
        let regex = Regex::new(&regex).ok()?;
        (0..).zip(&screen.rows).find_map(|(index, row)| Some((middle_of_match(row, &regex)?, index)))
    };
    let literal = regex::escape(plain(text).trim());
    find(literal.clone()).or_else(|| find(widened(&literal)?))
}

fn middle_of_match(row: &Row, regex: &Regex) -> Option<u16> {
    let (mut text, mut starts) = (String::new(), Vec::new());
    for cell in row.cells() {
        starts.push((text.len(), cell.col));
        text += &plain(cell.text);
    }
    let found = regex.find(&text)?.range();
    starts.retain(|(offset, _)| found.contains(offset));
    starts.get(starts.len() / 2).map(|(_, col)| *col as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(regex: &str, output: &str) -> bool {
        Pattern::new(regex).unwrap().is_on(&Screen::drawn("30x2", output))
    }

    #[test]
    fn text_matches_what_looks_like_it_either_way_round() {
        for (one, other) in [
            ("caf\u{e9}", "cafe\u{301}"),
            ("\u{d55c}", "\u{1112}\u{1161}\u{11ab}"),
            ("5 \u{212b}", "5\u{202f}\u{c5}"),
            ("a b c", "a\u{a0}b\u{2009}c"),
            ("\u{2714} ok", "\u{2714}\u{fe0f} ok"),
            ("Hi Ann!", "Hi \u{2068}Ann\u{2069}\u{200b}!"),
            ("don't \"re-run\"", "don\u{2019}t \u{201c}re\u{2011}run\u{201d}"),
            ("-3 \u{b5}s", "\u{2212}3 \u{3bc}s"),
            ("OK", "\u{41e}\u{41a}"),
        ] {
            for (written, shown) in [(one, other), (other, one)] {
                assert!(matches(&format!("^{written}$"), shown), "{written:?} on {shown:?}");
                let found = find_text(&Screen::drawn("30x2", &format!("\n{shown}")), written);
                assert_eq!(found.map(|(_, row)| row), Some(1), "{written:?} on {shown:?}");
            }
        }
        assert!(matches("(?i)CAFE\u{301}+ .$", "caf\u{e9}e\u{301} o\u{308}"));
    }

    #[test]
    fn text_that_looks_different_and_exact_escapes_do_not_match() {
        for (regex, shown) in [
            ("caf\u{e9}", "cafe"),
            ("^cafe$", "cafe\u{301}"),
            ("x2", "x\u{b2}"),
            ("10", "lO"),
            ("\u{200b}", "anything"),
            (r"\x{2019}", "don't"),
            (r"a\x{a0}b", "a b"),
            ("[a-z]", "\u{430}"),
        ] {
            assert!(!matches(regex, shown), "{regex:?} on {shown:?}");
        }
    }

    #[test]
    fn the_exact_text_is_found_before_one_that_looks_like_it() {
        assert_eq!(find_text(&Screen::drawn("9x2", "a\u{2013}b\ne\u{301}世a-b"), "a-b"), Some((4, 1)));
    }
}
