//! Finds which characters of the output make up a match, however they were drawn: key by key between other
//! output, out of order, or over a wrapped line.
//!
//! The output is drawn again with each character's number as its colour, so each cell tells where it came from.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use regex::Regex;

use crate::cast::{Event, Timed};
use crate::error::{Error, Result};
use crate::screen::sequence::{Piece, Scanner};
use crate::screen::{Cell, Color, Emulator, History, Row};
use crate::values::Size;

/// As many as there are colours.
const MAX_CHARACTERS: usize = 1 << 24;

/// The numbers of the characters that a match was seen in. They count through all text outside escape sequences.
pub fn characters_in_matches(size: Size, events: &[Timed], regex: &Regex) -> Result<BTreeSet<usize>> {
    let mut search = Search { regex, found: BTreeSet::new(), twins: HashMap::new(), scrolled: Vec::new() };
    let (mut emulator, mut scanner) = (Emulator::new(size), Scanner::default());
    let (mut count, mut before) = (0, Vec::new());
    for timed in events {
        match &timed.event {
            Event::Output(text) => {
                let mut numbered = String::new();
                scanner.scan(text, |piece| number(piece, &mut count, &mut numbered));
                emulator.feed(&numbered, Some(&mut search));
            }
            Event::Resize(size) => emulator.resize(*size, Some(&mut search)),
            _ => continue,
        }
        if count > MAX_CHARACTERS {
            return Err(Error::invalid("--redact takes up to 16 million characters of output")
                .with_hint("cut the recording with --from and --to first"));
        }
        let rows = emulator.screen().rows;
        if rows != before {
            search.look_at(&search.scrolled.iter().chain(&rows).cloned().collect::<Vec<_>>());
            before
                .iter()
                .zip(&rows)
                .filter(|(old, new)| old != new)
                .for_each(|(old, new)| search.pair(old, new));
            before = rows;
        }
    }
    Ok(search.with_twins())
}

fn number(piece: Piece, count: &mut usize, numbered: &mut String) {
    match piece {
        Piece::Sequence(sequence) => *numbered += sequence,
        Piece::Text(text) => {
            for character in text.chars() {
                let [_, red, green, blue] = (*count as u32).to_be_bytes();
                let _ = write!(numbered, "\x1b[38;2;{red};{green};{blue}m{character}");
                *count += 1;
            }
        }
    }
}

/// A blank has none.
fn number_of(cell: &Cell) -> Option<usize> {
    let Color::Rgb([red, green, blue]) = cell.style.fg else { return None };
    (!cell.is_blank()).then_some(u32::from_be_bytes([0, red, green, blue]) as usize)
}

struct Search<'a> {
    regex: &'a Regex,
    found: BTreeSet<usize>,
    /// The characters that drew the same letter of a word while it grew or shrank.
    twins: HashMap<usize, Vec<usize>>,
    /// The start of a wrapped line, whose rest is still on the screen.
    scrolled: Vec<Row>,
}

impl History for Search<'_> {
    fn push(&mut self, row: Row) {
        let ends_line = !row.wrapped;
        self.scrolled.push(row);
        if ends_line {
            let line = std::mem::take(&mut self.scrolled);
            self.look_at(&line);
        }
    }
}

impl Search<'_> {
    fn look_at(&mut self, rows: &[Row]) {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for row in rows {
            starts.push(text.len());
            text += row.text();
            text.extend((!row.wrapped).then_some('\n'));
        }
        for found in self.regex.find_iter(&text) {
            let touched = rows
                .iter()
                .zip(&starts)
                .filter(|(row, start)| **start < found.end() && found.start() < **start + row.text().len());
            for (row, start) in touched {
                let cells = row.cells().filter(|cell| found.range().contains(&(start + cell.offset)));
                self.found.extend(cells.filter_map(|cell| number_of(&cell)));
            }
        }
    }

    /// A program that draws a field anew at each key shows every start of what is typed, and those match nothing.
    fn pair(&mut self, old: &Row, new: &Row) {
        let (old, new): (Vec<_>, Vec<_>) = (old.cells().collect(), new.cells().collect());
        let is_word = |word: &&[Cell]| !word.is_empty();
        for old in old.split(Cell::is_blank).filter(is_word) {
            let Some(new) = new.split(Cell::is_blank).filter(is_word).find(|new| new[0].col == old[0].col)
            else {
                continue;
            };
            let common = old.iter().zip(new).take_while(|(old, new)| old.text == new.text);
            // The last cell may be a cursor that the program draws itself.
            if common.clone().count() + 1 < old.len().min(new.len()) {
                continue;
            }
            for (old, new) in common.filter_map(|(old, new)| number_of(old).zip(number_of(new))) {
                if old != new {
                    self.twins.entry(old).or_default().push(new);
                    self.twins.entry(new).or_default().push(old);
                }
            }
        }
    }

    fn with_twins(mut self) -> BTreeSet<usize> {
        let mut open: Vec<_> = self.found.iter().copied().collect();
        while let Some(number) = open.pop() {
            for twin in self.twins.remove(&number).unwrap_or_default() {
                if self.found.insert(twin) {
                    open.push(twin);
                }
            }
        }
        self.found
    }
}
