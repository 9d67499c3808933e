//! What a program has drawn since its last input, for `wait-output`.

use std::sync::Arc;

use crate::screen::{Row, Screen, Scrollback};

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
        let mut lines = joined(scrolled.chain(&screen.rows));
        let Some(before) = &self.screen else { return lines.join("\n") };
        let mut old_lines = joined(&before.rows);
        lines.retain(|line| {
            old_lines.iter().position(|old| old == line).map(|at| old_lines.swap_remove(at)).is_none()
        });

        // The input's first line shows where the cursor was, and each further one at the end of a line.
        let text = self.input.replace("\x1b[200~", "").replace("\x1b[201~", "");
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
fn joined<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for row in rows {
        line += row.text();
        if !row.wrapped {
            lines.push(std::mem::take(&mut line).trim_end().to_owned());
        }
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    lines
}

fn up_to_cursor(screen: &Screen) -> String {
    let (above, row) = (&screen.rows[..screen.cursor.row], &screen.rows[screen.cursor.row]);
    let start = above.iter().rposition(|row| !row.wrapped).map_or(0, |index| index + 1);
    let mut text: String = above[start..].iter().map(Row::text).collect();
    let mut width = 0;
    for cell in row.cells().take_while(|cell| cell.col < screen.cursor.col) {
        text += cell.text;
        width = cell.col + cell.width;
    }
    text + &" ".repeat(screen.cursor.col.saturating_sub(width))
}
