//! Finds what one regex mask covers, in a text or in rows.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;

use super::line::{Cover, Line, Span};
use crate::base::Interval;
use crate::base::error::{Error, Result};

/// A regex with a group of this name covers only that group. It stands in for look-around, which the crate lacks.
const GROUP: &str = "mask";

/// Enough for the rows of a screen or two.
const MAX_REMEMBERED_TEXTS: usize = 256;
const MAX_REMEMBERED_BYTES: usize = 1024;

pub const MULTI_LINE: &str = "(?m)";

/// A user's regex.
fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| {
        Error::invalid(format!("`{pattern}` is not a valid regex:\n{cause}")).caused_by(cause)
    })
}

/// The same, with `^` and `$` matching at each line.
pub fn compile_multi_line(pattern: &str) -> Result<Regex> {
    // Compiled as it was written for the error, which quotes it.
    compile(&format!("{MULTI_LINE}{pattern}")).or_else(|error| compile(pattern).and(Err(error)))
}

#[derive(Clone, Debug)]
pub struct Finder {
    /// A clone of a `Regex` would have to learn again what its searches have learnt.
    regex: Arc<Regex>,
    has_group: bool,
    /// What the group has covered in the last few texts. Finding a group is slow, and a row is compared many times.
    found: Arc<Mutex<HashMap<String, Vec<Range<usize>>>>>,
    pub cover: Cover,
}

impl Finder {
    pub fn new(pattern: &str, cover: Cover) -> Result<Self> {
        let regex = Arc::new(compile(pattern)?);
        let has_group = regex.capture_names().any(|name| name == Some(GROUP));
        Ok(Self { has_group, regex, found: Arc::default(), cover })
    }

    pub fn is(&self, pattern: &str, cover: Cover) -> bool {
        self.regex.as_str() == pattern && self.cover == cover
    }

    /// The covered bytes of `text`.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if !self.has_group {
            let matches = self.regex.find_iter(text).filter(|found| !found.is_empty());
            return matches.map(|found| found.range()).collect();
        }
        if text.len() > MAX_REMEMBERED_BYTES {
            return self.find_groups(text);
        }
        let remembered = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(covered) = remembered().get(text) {
            return covered.clone();
        }
        // Not under the lock, which the runs of a search or a check share.
        let covered = self.find_groups(text);
        let mut remembered = remembered();
        if remembered.len() == MAX_REMEMBERED_TEXTS {
            remembered.clear();
        }
        remembered.insert(text.to_owned(), covered.clone());
        covered
    }

    fn find_groups(&self, text: &str) -> Vec<Range<usize>> {
        let (mut covered, mut from) = (Vec::new(), 0);
        while from < text.len()
            && let Some(captures) = self.regex.captures_at(text, from)
        {
            let group = captures.name(GROUP).filter(|group| !group.is_empty());
            covered.extend(group.map(|group| group.range()));
            // The context after one match may be the context before the next.
            let end = group.unwrap_or(captures.get_match()).end();
            from = end.max(text.ceil_char_boundary(from + 1));
        }
        covered
    }

    /// Covers the matches in the text of one row within `cols`.
    pub fn cover_within(&self, line: &mut Line, cols: Interval) {
        let inside = line.row.cells().filter(|cell| cols.contains(cell.col));
        let bytes = inside.map(|cell| cell.offset..cell.offset + cell.text.len());
        let Some(bytes) = bytes.reduce(|all, cell| all.start..cell.end) else { return };
        for found in self.find(line.row.text()[bytes.clone()].trim_end_matches(' ')) {
            self.cover_bytes(line, bytes.start + found.start..bytes.start + found.end);
        }
    }

    /// Covers the matches in each row, and those that run over the places where a long line wraps.
    pub fn cover(&self, lines: &mut [Line]) {
        for line in lines.iter_mut() {
            for found in self.find(line.row.trimmed()) {
                self.cover_bytes(line, found);
            }
        }
        for paragraph in lines.chunk_by_mut(|line, _| line.row.wrapped).filter(|lines| lines.len() > 1) {
            self.cover_wrapped(paragraph);
        }
    }

    fn cover_wrapped(&self, lines: &mut [Line]) {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for line in lines.iter() {
            starts.push(text.len());
            text += line.row.text();
        }
        for found in self.find(text.trim_end_matches(' ')) {
            let first = starts.partition_point(|start| *start <= found.start) - 1;
            let touched = lines[first..].iter_mut().zip(&starts[first..]);
            for (line, start) in touched.take_while(|(_, start)| **start < found.end) {
                self.cover_bytes(line, found.start.saturating_sub(*start)..found.end - start);
            }
        }
    }

    fn cover_bytes(&self, line: &mut Line, bytes: Range<usize>) {
        let cells = line.row.cells().filter(|cell| bytes.contains(&cell.offset));
        let cols = cells.map(|cell| cell.col..cell.col + cell.width).reduce(|all, cell| all.start..cell.end);
        let span = cols.map(|cols| Span { cols, cover: self.cover });
        line.spans.extend(span.filter(|span| !line.spans.contains(span)));
    }
}
