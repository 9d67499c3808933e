//! Finds the cells that masks cover.

use std::ops::Range;

use regex::Regex;

use super::line::Line;
use crate::cast::{Outline, Recipe};
use crate::error::{Error, Result};
use crate::project::presets::Preset;
use crate::project::{CONFIG_FILE, Project};
use crate::screen::{Row, Screen};
use crate::values::Mask;

/// The part of the path of a fixture's copy, or of a stand-in, that is new in each run.
const SANDBOX_NAME: &str = r"tuirec-[0-9a-f]{8}";

#[derive(Clone, Debug, Default)]
pub struct Masks {
    regexes: Vec<(Regex, Cover)>,
    /// Rows, then columns.
    rectangles: Vec<(Range<usize>, Range<usize>)>,
}

/// How a mask covers its cells. Where masks overlap, the later kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    Match,
    OptionalMatch,
    Rectangle,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub cols: Range<usize>,
    pub cover: Cover,
}

/// A user's regex.
pub fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|cause| Error::invalid(format!("`{pattern}` is not a valid regex:\n{cause}")))
}

impl Masks {
    pub fn new(masks: impl IntoIterator<Item = Mask>) -> Result<Self> {
        Self::default().with(masks)
    }

    /// The masks and presets of `tuirec.toml`.
    pub fn of_project(project: &Project) -> Result<Self> {
        let masks = Self::new(project.config.masks.iter().cloned());
        masks
            .and_then(|masks| masks.with_presets(&project.config.presets))
            .map_err(|error| error.at(CONFIG_FILE))
    }

    /// Adds all that a recording needs. `other_root` is the project's place in the run that it is compared with.
    pub fn with_recording(self, recording: &Outline, other_root: Option<&str>) -> Result<Self> {
        // A secret may have another length in another run.
        let placeholders = (!recording.secrets.is_empty()).then(|| Mask::Regex(r"\*{4,}".into()));
        self.with_recipe(recording.header.recipe.as_ref())?
            .with(placeholders)?
            .with_alternatives(recording.printed_root.as_deref().into_iter().chain(other_root))
    }

    /// Adds the masks and presets that a recording carries.
    pub fn with_recipe(self, recipe: Option<&Recipe>) -> Result<Self> {
        let Some(recipe) = recipe else { return Ok(self) };
        let has_own_folder = recipe.fixture.is_some() || !recipe.probes.is_empty();
        let sandbox = has_own_folder.then(|| Mask::Regex(SANDBOX_NAME.into()));
        self.with(recipe.masks.iter().cloned().chain(sandbox))?.with_presets(&recipe.presets)
    }

    pub fn with_presets(self, names: &[String]) -> Result<Self> {
        names.iter().try_fold(self, |masks, name| masks.with(Preset::named(name)?.all_masks()))
    }

    /// Makes these texts equal each other, such as the project's path in two clones.
    pub fn with_alternatives<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut texts: Vec<_> = texts.into_iter().map(regex::escape).collect();
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        texts.dedup();
        self.with((texts.len() > 1).then(|| Mask::Regex(texts.join("|"))))
    }

    pub fn with(mut self, masks: impl IntoIterator<Item = Mask>) -> Result<Self> {
        let range = |start: u16, length: u16| usize::from(start)..usize::from(start) + usize::from(length);
        for mask in masks {
            match mask {
                Mask::Regex(regex) => self.regexes.push((compile(&regex)?, Cover::Match)),
                Mask::Optional { optional } => self.regexes.push((compile(&optional)?, Cover::OptionalMatch)),
                Mask::Rectangle { row, col, width, height } => {
                    self.rectangles.push((range(row, height), range(col, width)));
                }
            }
        }
        Ok(self)
    }

    /// The covered columns of each row of a screen.
    pub fn spans(&self, screen: &Screen) -> Vec<Vec<Span>> {
        self.lines(screen).into_iter().map(|line| line.spans).collect()
    }

    pub(super) fn lines<'a>(&self, screen: &'a Screen) -> Vec<Line<'a>> {
        let mut lines = self.scrolled_lines(&screen.rows);
        for (rows, cols) in &self.rectangles {
            for line in lines.iter_mut().take(rows.end).skip(rows.start) {
                line.spans.push(Span { cols: cols.clone(), cover: Cover::Rectangle });
            }
        }
        lines
    }

    /// Rectangles do not apply to lines that have left the screen.
    pub(super) fn scrolled_lines<'a>(&self, rows: &'a [Row]) -> Vec<Line<'a>> {
        let mut lines: Vec<_> = rows.iter().map(|row| Line { row, spans: Vec::new() }).collect();
        if !self.regexes.is_empty() {
            lines.chunks_mut(1).for_each(|line| self.cover_matches(line));
            // A match can also run over the places where a long line wraps.
            let paragraphs = lines.chunk_by_mut(|line, _| line.row.wrapped);
            paragraphs.filter(|lines| lines.len() > 1).for_each(|lines| self.cover_matches(lines));
        }
        lines
    }

    fn cover_matches(&self, lines: &mut [Line]) {
        let text: String = lines.iter().map(|line| line.row.text()).collect();
        let starts: Vec<usize> = lines
            .iter()
            .scan(0, |next, line| Some(std::mem::replace(next, *next + line.row.text().len())))
            .collect();
        for (regex, cover) in &self.regexes {
            for found in regex.find_iter(text.trim_end_matches(' ')).filter(|found| !found.is_empty()) {
                let first = starts.partition_point(|start| *start <= found.start()) - 1;
                let touched = lines[first..].iter_mut().zip(&starts[first..]);
                for (line, start) in touched.take_while(|(_, start)| **start < found.end()) {
                    let cols = line.row.cells().filter(|cell| found.range().contains(&(start + cell.offset)));
                    let cols = cols
                        .map(|cell| cell.col..cell.col + cell.width)
                        .reduce(|all, cell| all.start..cell.end);
                    let span = cols.map(|cols| Span { cols, cover: *cover });
                    line.spans.extend(span.filter(|span| !line.spans.contains(span)));
                }
            }
        }
    }

    /// `text` with each match replaced by one fixed character, for a probe's arguments.
    pub fn blot(&self, text: &str) -> String {
        let mut covers = vec![None; text.len()];
        for (regex, cover) in &self.regexes {
            for found in regex.find_iter(text) {
                covers[found.range()].iter_mut().for_each(|known| *known = Some(*cover).max(*known));
            }
        }
        let shown = text.char_indices().filter_map(|(index, character)| match covers[index] {
            None => Some(character),
            Some(Cover::Match) if index == 0 || covers[index - 1] != covers[index] => Some('\0'),
            Some(_) => None,
        });
        shown.collect()
    }

    /// Whether two screens' unmasked cells look the same.
    pub fn same_cells(&self, a: &Screen, b: &Screen) -> bool {
        a.size == b.size && (a.rows == b.rows || super::rows::all_same(&self.lines(a), &self.lines(b)))
    }
}
