//! Whether a secret can be read from a recording, also one whose bytes never stand together in it.

use std::path::Path;
use std::time::Duration;

use super::scanner::Scanner;
use super::typing::is_border;
use super::{Origin, SecretMatch, Secrets, in_context, shapes};
use crate::base::error::Result;
use crate::recording::cast::{Event, Reader, Timed};
use crate::terminal::screen::sequence::{self, OutputPiece};
use crate::terminal::screen::{Emulator, History, Row};

/// Output this close together is one redraw, and its screen is looked at once.
const ONE_REDRAW: Duration = Duration::from_millis(2);

/// On a screen, a shorter value after a name is more likely what the program drew next to it.
const LEAST_ON_SCREEN: usize = 6;

/// Searches the joined input, the output with and without its escape sequences, each other event, and the screens.
pub(super) fn is_readable(path: &Path, secrets: &Secrets) -> Result<bool> {
    let mut reader = Reader::open(path)?;
    let [mut input, mut output, mut bare] = [(); 3].map(|()| StreamSearch::default());
    let (mut sequences, mut text_alone) = (sequence::SequenceScanner::default(), Vec::new());
    while let Some(timed) = reader.next_event()? {
        match timed.event {
            Event::Output(text) => {
                output.read(text.as_bytes(), secrets);
                text_alone.clear();
                sequences.scan(&text, |piece| {
                    if let OutputPiece::Text(text) = piece {
                        text_alone
                            .extend(text.bytes().filter(|byte| byte.is_ascii_graphic() && *byte != b'|'));
                    }
                });
                bare.read(&text_alone, secrets);
            }
            Event::Input(keys) => {
                keys.parts().iter().for_each(|part| input.read(part.literal().unwrap_or(b"\0"), secrets))
            }
            other if secrets.redacted_event(&other).is_some() => return Ok(true),
            _ => {}
        }
    }
    if input.has_seen_any(secrets) || output.has_seen_any(secrets) {
        return Ok(true);
    }
    // Drawing takes far longer than reading, and most recordings have nothing that looks like a secret.
    Ok((secrets.are_in_use() || bare.has_seen_any(secrets))
        && DrawnSearch::of(path, secrets)?.has_seen(secrets))
}

/// Searches what output draws: its text without escape sequences, its screens, and the rows that scroll off.
pub struct DrawnSearch {
    emulator: Emulator,
    sequences: sequence::SequenceScanner,
    plain: StreamSearch,
    /// The last rows that scrolled off. A screen goes on from them.
    scrolled: Vec<Row>,
    /// When the screen was last drawn on, unless it has been searched since.
    drawn_at: Option<Duration>,
    is_on_rows: bool,
}

struct ScrolledRows<'a>(&'a mut Vec<Row>);

impl History for ScrolledRows<'_> {
    fn push(&mut self, row: Row) {
        self.0.push(row);
    }
}

impl DrawnSearch {
    /// A secret that wraps over more rows is found in the plain text.
    const KEPT_ROWS: usize = 16;

    /// One that has been given all that the cast at `path` has so far.
    pub fn of(path: &Path, secrets: &Secrets) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let (sequences, plain, scrolled, drawn_at, is_on_rows) = Default::default();
        let emulator = Emulator::new(reader.header.size);
        let mut search = Self { emulator, sequences, plain, scrolled, drawn_at, is_on_rows };
        while let Some(timed) = reader.next_event()?.filter(|_| !search.is_on_rows) {
            search.push(&timed, secrets);
        }
        Ok(search)
    }

    pub fn push(&mut self, timed: &Timed, secrets: &Secrets) {
        let redraw_ended = self.drawn_at.is_some_and(|at| timed.time.saturating_sub(at) >= ONE_REDRAW);
        if redraw_ended || self.scrolled.len() >= 64 * Self::KEPT_ROWS {
            self.search_rows(secrets);
        }
        match &timed.event {
            Event::Output(text) => {
                self.emulator.feed(text, Some(&mut ScrolledRows(&mut self.scrolled)));
                self.sequences.scan(text, |piece| {
                    if let OutputPiece::Text(text) = piece {
                        self.plain.read(text.replace(['\r', '\n'], "").as_bytes(), secrets);
                    }
                });
                self.drawn_at = Some(timed.time);
            }
            Event::Resize(size) => self.emulator.resize(*size, Some(&mut ScrolledRows(&mut self.scrolled))),
            _ => {}
        }
    }

    pub fn has_seen(&mut self, secrets: &Secrets) -> bool {
        if self.drawn_at.is_some() {
            self.search_rows(secrets);
        }
        self.is_on_rows || self.plain.has_seen_known
    }

    fn search_rows(&mut self, secrets: &Secrets) {
        let (above, rows) = (self.scrolled.len(), &mut self.scrolled);
        rows.extend(self.emulator.screen().rows);
        let whole: String = rows.iter().map(Row::trimmed).collect();
        let inside: String = rows.iter().map(|row| without_frame(row.trimmed())).collect();
        let has_known = |text: &String| !secrets.find_values(text.as_bytes()).is_empty();
        self.is_on_rows |= has_known(&whole) || has_known(&inside) || !unknown_in(rows).is_empty();
        rows.truncate(above);
        rows.drain(..above.saturating_sub(Self::KEPT_ROWS));
        self.drawn_at = None;
    }
}

/// Looks for secrets in text that comes in pieces.
#[derive(Default)]
struct StreamSearch {
    scanner: Scanner,
    has_seen_known: bool,
    has_seen_unknown: bool,
}

impl StreamSearch {
    fn read(&mut self, bytes: &[u8], secrets: &Secrets) {
        let scan = self.scanner.push(bytes, secrets);
        self.has_seen_known |= scan.certain.iter().chain(&scan.growing).any(SecretMatch::is_known_value);
        self.has_seen_unknown |= !scan.certain.is_empty();
    }

    /// Call it at the end of the text.
    fn has_seen_any(&mut self, secrets: &Secrets) -> bool {
        self.has_seen_known || self.has_seen_unknown || !self.scanner.settle(secrets).is_empty()
    }
}

/// A row without its indent, and without the border of a box that it is in.
fn without_frame(row: &str) -> &str {
    row.trim_matches(|it: char| it.is_whitespace() || is_border(it))
}

/// The secrets in rows that are known by their shape or by the text before them. Places count through the rows'
/// trimmed texts.
pub(super) fn unknown_in(rows: &[Row]) -> Vec<SecretMatch> {
    // `lines` parts the rows that do not wrap, and `inside` parts none. Each has the place of each of its bytes.
    let (mut lines, mut inside) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
    let mut start = 0;
    for row in rows {
        let (text, inner) = (row.trimmed(), without_frame(row.trimmed()));
        let indent = if inner.is_empty() { 0 } else { text.find(inner).unwrap_or(0) };
        lines.0.extend(text.bytes().chain((!row.wrapped).then_some(b'\n')));
        lines.1.extend(start..start + text.len() + usize::from(!row.wrapped));
        inside.0.extend(inner.bytes());
        inside.1.extend(start + indent..start + indent + inner.len());
        start += text.len();
    }
    // One for each piece, so that a border between two stays.
    let placed = |places: &[usize]| -> Vec<SecretMatch> {
        let pieces =
            places.chunk_by(|one, next| one + 1 >= *next).map(|piece| piece[0]..piece[piece.len() - 1] + 1);
        pieces
            .map(|whole| SecretMatch { hidden_from: whole.start, whole, origin: Origin::Spelling })
            .collect()
    };
    let in_lines = shapes::find(&[], &lines.0).map(|token| (&lines.1, token));
    let over_rows = shapes::find(&[], &inside.0).filter(|token| shapes::is_distinct(token, &inside.0));
    let tokens = in_lines.chain(over_rows.map(|token| (&inside.1, token)));
    let values = in_context(&[], &lines.0).filter(|value| value.len() >= LEAST_ON_SCREEN);
    let bodies = tokens.map(|(places, token)| &places[token.body_start..token.whole.end]);
    bodies.chain(values.map(|value| &lines.1[value])).flat_map(placed).collect()
}
