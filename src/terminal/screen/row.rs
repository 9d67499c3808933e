//! One row of a screen, packed as its text and the styles that run over it.

use unicode_width::UnicodeWidthChar;

use super::Style;

/// A row has one form only: blanks at its end and styles that cannot be seen are dropped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Row {
    text: String,
    /// Where in `text` each style starts. Text before the first has the default style.
    styles: Vec<(u32, Style)>,
    /// The text goes on in the next row.
    pub wrapped: bool,
}

/// A character with its combining marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub text: &'a str,
    /// Where `text` starts in [`Row::text`].
    pub offset: usize,
    pub col: usize,
    /// 1 or 2 columns.
    pub width: usize,
    pub style: Style,
}

impl Cell<'_> {
    pub fn is_blank(&self) -> bool {
        is_blank(self.text)
    }
}

fn is_blank(text: &str) -> bool {
    matches!(text, " " | "\u{a0}")
}

/// Neighbouring cells of one style.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct StyleRun<'a> {
    pub col: usize,
    pub width: usize,
    pub text: &'a str,
    #[serde(flatten)]
    pub style: Style,
}

impl Row {
    /// Adds a cell at the right.
    #[inline]
    pub(super) fn push(&mut self, character: char, marks: &[char], style: Style) {
        let start = self.text.len();
        self.text.push(character);
        // Most cells of a flood end here.
        if marks.is_empty() && self.styles.is_empty() && style == Style::default() {
            return;
        }
        self.text.extend(marks);
        let style = if is_blank(&self.text[start..]) { style.on_blank() } else { style };
        if style != self.styles.last().map_or_else(Style::default, |(_, last)| *last) {
            self.styles.push((start as u32, style));
        }
    }

    /// Adds a cell for each ASCII character, and gives how many there were.
    #[inline]
    pub(super) fn push_in_same_style(&mut self, characters: impl Iterator<Item = char>) -> usize {
        let start = self.text.len();
        self.text.extend(characters);
        self.text.len() - start
    }

    pub(super) fn with_capacity(cells: usize) -> Self {
        Self { text: String::with_capacity(cells), ..Self::default() }
    }

    /// All the text, with blanks at the end only where they have a colour.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn trimmed(&self) -> &str {
        self.text.trim_end_matches(' ')
    }

    /// Whether it is all ASCII in the default style.
    pub fn is_plain(&self) -> bool {
        self.styles.is_empty() && self.text.is_ascii()
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let mut characters = self.text.char_indices().peekable();
        let mut styles = self.styles.iter().peekable();
        let (mut next_col, mut style) = (0, Style::default());
        std::iter::from_fn(move || {
            let (offset, character) = characters.next()?;
            while characters.next_if(|(_, mark)| mark.width() == Some(0)).is_some() {}
            let end = characters.peek().map_or(self.text.len(), |(next, _)| *next);
            if let Some((_, next)) = styles.next_if(|(start, _)| *start as usize <= offset) {
                style = *next;
            }
            let (col, width) = (next_col, character.width().unwrap_or(1).clamp(1, 2));
            next_col += width;
            Some(Cell { text: &self.text[offset..end], offset, col, width, style })
        })
    }

    pub fn runs(&self) -> Vec<StyleRun<'_>> {
        let mut runs: Vec<StyleRun> = Vec::new();
        for cell in self.cells() {
            match runs.last_mut() {
                Some(run) if run.style == cell.style => {
                    run.text = &self.text[cell.offset - run.text.len()..cell.offset + cell.text.len()];
                    run.width += cell.width;
                }
                _ => runs.push(StyleRun {
                    text: cell.text,
                    col: cell.col,
                    width: cell.width,
                    style: cell.style,
                }),
            }
        }
        runs
    }

    /// The row with `character` in each cell whose offset is chosen.
    pub fn painted_over(&self, is_chosen: impl Fn(usize) -> bool, character: char) -> Self {
        let mut painted = Self { wrapped: self.wrapped, ..Self::default() };
        for cell in self.cells() {
            let characters: Vec<char> = cell.text.chars().collect();
            match is_chosen(cell.offset) {
                true => (0..cell.width).for_each(|_| painted.push(character, &[], cell.style)),
                false => painted.push(characters[0], &characters[1..], cell.style),
            }
        }
        painted
    }

    /// The row with escape sequences for its styles, and no others.
    pub fn to_ansi(&self) -> String {
        let mut ansi = String::new();
        let mut written = 0;
        for (start, style) in &self.styles {
            ansi += &self.text[written..*start as usize];
            ansi += &style.sgr();
            written = *start as usize;
        }
        ansi += &self.text[written..];
        if !self.styles.is_empty() {
            ansi += &Style::default().sgr();
        }
        ansi
    }
}
