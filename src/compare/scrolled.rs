//! The lines that scrolled off since the last checkpoint.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::Masks;
use super::line::Spacing;
use crate::screen::{History, Row, line_limit};
use crate::values::Size;

/// Keeps the first lines, and of the rest a digest: a flood is still compared, in bounded memory.
#[derive(Clone)]
pub struct ScrolledLines {
    pub(super) rows: Vec<Row>,
    limit: usize,
    count: usize,
    digest: DefaultHasher,
    masks: Arc<Masks>,
}

impl ScrolledLines {
    pub fn new(size: Size, masks: Arc<Masks>) -> Self {
        Self { rows: Vec::new(), limit: line_limit(size), count: 0, digest: DefaultHasher::new(), masks }
    }

    /// Starts again after a checkpoint.
    pub fn clear(&mut self) {
        self.rows.clear();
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
