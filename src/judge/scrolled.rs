//! The lines that scrolled off since the last checkpoint.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::line::Spacing;
use super::masks::Masks;
use crate::base::Size;
use crate::terminal::screen::{History, Row, Screen, Scrollback, line_limit};

/// What one side shows at a checkpoint.
#[derive(Clone, Copy)]
pub struct ScreenView<'a> {
    pub screen: &'a Screen,
    /// `None` between checkpoints, where only the screen counts.
    pub scrolled: Option<&'a ScrolledLines>,
}

impl<'a> From<&'a Screen> for ScreenView<'a> {
    fn from(screen: &'a Screen) -> Self {
        Self { screen, scrolled: None }
    }
}

impl<'a> ScreenView<'a> {
    /// Both views, with their scrolled-off lines only if both have them.
    pub(super) fn alike(a: Self, b: Self) -> [Self; 2] {
        [
            Self { scrolled: b.scrolled.and(a.scrolled), ..a },
            Self { scrolled: a.scrolled.and(b.scrolled), ..b },
        ]
    }

    pub(super) fn has_wrapped_line(self) -> bool {
        let (earlier, fresh) = self.rows_above().unwrap_or_default();
        self.screen.rows.iter().chain(fresh).chain(earlier.last()).any(|row| row.wrapped)
    }

    /// The last lines that scrolled off before the last checkpoint, and all since. `None` after a flood.
    pub(super) fn rows_above(self) -> Option<(&'a [Row], &'a [Row])> {
        match self.scrolled {
            Some(lines) => (lines.count == lines.rows.len()).then_some((&lines.earlier, &lines.rows)),
            None => Some((&[], &[])),
        }
    }
}

/// Keeps the first lines, and of the rest a digest: a flood is still compared, in bounded memory.
#[derive(Clone)]
pub struct ScrolledLines {
    pub(super) rows: Vec<Row>,
    /// The last lines from before the checkpoint. The other side may still have them on its screen.
    earlier: Vec<Row>,
    earlier_limit: usize,
    limit: usize,
    count: usize,
    digest: DefaultHasher,
    masks: Arc<Masks>,
    /// Also gets each line, where a stored `wait-output` has to search them.
    pub copy: Option<Scrollback>,
}

impl ScrolledLines {
    pub fn new(size: Size, masks: Arc<Masks>) -> Self {
        Self {
            rows: Vec::new(),
            earlier: Vec::new(),
            earlier_limit: 2 * usize::from(size.rows().max(50)),
            limit: line_limit(size),
            count: 0,
            digest: DefaultHasher::new(),
            masks,
            copy: None,
        }
    }

    /// Starts again after a checkpoint.
    pub fn clear(&mut self) {
        if self.count > self.rows.len() {
            self.earlier.clear();
            self.rows.clear();
        }
        self.earlier.append(&mut self.rows);
        self.earlier.drain(..self.earlier.len().saturating_sub(self.earlier_limit));
        self.count = 0;
        self.digest = DefaultHasher::new();
    }

    /// The first lines.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub(super) fn same_overflow(&self, other: &Self) -> bool {
        self.digest.finish() == other.digest.finish()
    }
}

impl History for ScrolledLines {
    fn push(&mut self, row: Row) {
        if let Some(copy) = &mut self.copy {
            copy.push(row.clone());
        }
        self.count += 1;
        if self.rows.len() < self.limit {
            return self.rows.push(row);
        }
        for line in self.masks.scrolled_lines(std::slice::from_ref(&row)) {
            if line.spans.is_empty() && row.is_plain() {
                row.text().hash(&mut self.digest);
                continue;
            }
            let spacing = if line.spans.is_empty() { Spacing::Exact } else { Spacing::Elastic };
            for glyph in line.glyphs(spacing) {
                (glyph.text, glyph.style.appearance(glyph.is_blank())).hash(&mut self.digest);
            }
            self.digest.write_u8(b'\n');
        }
    }
}
