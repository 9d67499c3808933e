//! What a program has drawn since its last input, for `wait-output`.

use std::sync::Arc;

use crate::base::Size;
use crate::terminal::input::{PASTE_END, PASTE_START};
use crate::terminal::screen::{Row, Screen, Scrollback};

/// How things stood when an input was sent.
#[derive(Default)]
pub struct BeforeInput {
    screen: Option<Arc<Screen>>,
    /// How many lines had scrolled off.
    scrolled: usize,
    input: String,
}

impl BeforeInput {
    pub fn new(screen: Arc<Screen>, scrollback: &Scrollback, input: &[u8]) -> Self {
        Self {
            screen: Some(screen),
            scrolled: scrollback.pushed(),
            input: String::from_utf8_lossy(input).into_owned(),
        }
    }

    /// The lines that were not there before, without the input's echo. A line that has only moved is not new.
    pub fn drawn_since(&self, screen: &Screen, scrollback: Option<&Scrollback>) -> String {
        let scrolled = scrollback.into_iter().flat_map(|lines| lines.pushed_after(self.scrolled));
        let mut lines = joined(scrolled.chain(&screen.rows), screen.size);
        let Some(before) = &self.screen else { return lines.join("\n") };
        let mut old_lines = joined(&before.rows, before.size);
        // Each old line accounts for one equal line. Those that are left over have gone from the screen.
        lines.retain(|line| {
            let Some(at) = old_lines.iter().position(|old| old == line) else { return true };
            old_lines.swap_remove(at);
            false
        });

        // The input's first line shows where the cursor was, and each further one at the end of a line.
        let text = self.input.replace(PASTE_START, "").replace(PASTE_END, "");
        let mut typed = text.split(['\r', '\n']).map(|line| if line.contains('\x1b') { "" } else { line });
        let (prompt, first) = (up_to_cursor(before), typed.next().unwrap_or_default());
        let echo = format!("{prompt}{first}");
        let echo = echo.trim_end();
        let is_still_there = first.is_empty() && !old_lines.iter().any(|gone| gone.starts_with(echo));
        let is_echo = |line: &&mut String| {
            line.strip_prefix(echo)
                .is_some_and(|rest| first.is_empty() || !rest.starts_with(char::is_alphanumeric))
        };
        if let Some(line) = lines.iter_mut().find(is_echo).filter(|_| !is_still_there) {
            line.drain(..echo.len());
        }
        for typed in typed.map(str::trim_end).filter(|typed| !typed.is_empty()) {
            if let Some(line) = lines.iter_mut().find(|line| line.ends_with(typed)) {
                line.truncate(line.len() - typed.len());
            }
        }
        lines.join("\n")
    }
}

/// One text for each line, however it wraps.
fn joined<'a>(rows: impl IntoIterator<Item = &'a Row>, size: Size) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    let mut rows = rows.into_iter().peekable();
    while let Some(row) = rows.next() {
        line += row.text();
        if row.wrapped {
            line += &blanks_between(row, rows.peek().copied(), size);
        } else {
            lines.push(std::mem::take(&mut line).trim_end().to_owned());
        }
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    lines
}

/// A row keeps no blanks at its end, also where its line goes on in the next one.
fn blanks_between(row: &Row, next: Option<&Row>, size: Size) -> String {
    let used = row.cells().last().map_or(0, |cell| cell.col + cell.width);
    // A wide character that does not fit leaves the last column empty.
    let is_wide_next = next.and_then(|next| next.cells().next()).is_some_and(|cell| cell.width == 2);
    " ".repeat(usize::from(size.cols()).saturating_sub(used + usize::from(is_wide_next)))
}

fn up_to_cursor(screen: &Screen) -> String {
    let (above, row) = (&screen.rows[..screen.cursor.row], &screen.rows[screen.cursor.row]);
    let start = above.iter().rposition(|row| !row.wrapped).map_or(0, |index| index + 1);
    let mut text = String::new();
    for pair in screen.rows[start..=screen.cursor.row].windows(2) {
        text += pair[0].text();
        text += &blanks_between(&pair[0], Some(&pair[1]), screen.size);
    }
    let mut width = 0;
    for cell in row.cells().take_while(|cell| cell.col < screen.cursor.col) {
        text += cell.text;
        width = cell.col + cell.width;
    }
    text + &" ".repeat(screen.cursor.col.saturating_sub(width))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is new on a screen of 10 columns that showed `prompt`, once `input` is echoed and `answer` printed.
    fn drawn(prompt: &str, input: &str, answer: &str) -> String {
        let before = Screen::drawn("10x6", prompt);
        let scrollback = Scrollback::new(before.size);
        let after = Screen::drawn("10x6", &format!("{prompt}{input}\r\n{answer}"));
        BeforeInput::new(Arc::new(before), &scrollback, format!("{input}\r").as_bytes())
            .drawn_since(&after, None)
            .trim()
            .to_owned()
    }

    #[test]
    fn a_line_that_wraps_at_a_blank_keeps_it() {
        assert_eq!(drawn("$ ", "ls", "all tests passed"), "all tests passed");
        assert_eq!(drawn("$ ", "ls", "123456789界"), "123456789界");
    }

    #[test]
    fn an_echo_that_wraps_at_a_blank_is_not_new() {
        assert_eq!(drawn("$ ", "echo it passed", "no"), "no");
        assert_eq!(drawn("your name is: ", "passed", "no"), "no");
    }
}
