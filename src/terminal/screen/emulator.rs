//! Turns a program's output into a screen.

use std::time::Duration;

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::{Config, TermMode};
use alacritty_terminal::vte::ansi::{CharsetIndex, Processor, StandardCharset, Timeout};

use super::answer::answer;
use super::guard::{Guard, HISTORY_CAPACITY};
use super::sequence::{OutputPiece, SequenceScanner};
use super::tracked::{Area, Tracked};
use super::{Cursor, DrawingCounts, History, Modes, MouseTracking, Query, Question, Screen, Style, grid};
use crate::base::{LeftBehind, Size};

pub struct Emulator {
    term: Term<VoidListener>,
    parser: Processor<NeverPending>,
    scanner: SequenceScanner,
    tracked: Tracked,
    draws: bool,
    drawn: DrawingCounts,
}

impl Emulator {
    pub fn new(size: Size) -> Self {
        let config = Config { scrolling_history: HISTORY_CAPACITY, ..Config::default() };
        Self {
            term: Term::new(config, &size, VoidListener),
            parser: Processor::new(),
            scanner: SequenceScanner::default(),
            tracked: Tracked::new(size),
            draws: true,
            drawn: DrawingCounts::default(),
        }
    }

    /// Follows modes and queries and draws nothing, for when a real terminal has the screen.
    pub fn without_screen(size: Size) -> Self {
        Self { draws: false, ..Self::new(size) }
    }

    /// Takes in output, and gives the questions in it.
    pub fn feed(&mut self, output: &str, history: Option<&mut (dyn History + '_)>) -> Vec<Question> {
        let Self { term, parser, scanner, tracked, draws, drawn } = self;
        drawn.bytes += output.len();
        let mut guard = Guard { term, tracked, history };
        let mut questions = Vec::new();
        scanner.scan(output, |piece| match piece {
            _ if guard.tracked.is_printing => {
                guard.tracked.is_printing = piece != OutputPiece::Sequence("\x1b[4i")
            }
            OutputPiece::Text(text) if *draws => parser.advance(&mut guard, text.as_bytes()),
            OutputPiece::Text(_) => {}
            OutputPiece::Sequence(sequence) => {
                drawn.note(sequence, || cursor_of(guard.term), guard.tracked.modes);
                for query in Query::asked_by(sequence) {
                    questions.push(Question { answer: answer(&query, &guard), query });
                }
                if (*draws || !only_draws(sequence)) && !guard.control(sequence) {
                    parser.advance(&mut guard, sequence.as_bytes());
                    guard.follow_overline(sequence);
                }
            }
        });
        guard.hand_over_history();
        questions
    }

    pub fn resize(&mut self, size: Size, history: Option<&mut (dyn History + '_)>) {
        if size != self.size() {
            (self.tracked.size, self.tracked.margins) = (size, Area::all_of(size));
        }
        self.term.resize(size);
        Guard { term: &mut self.term, tracked: &mut self.tracked, history }.hand_over_history();
    }

    /// Overwrites `text`, if it stands just before the cursor. A secret is only known to be one
    /// when its last character comes, and by then its first ones may be on the screen.
    pub fn conceal(&mut self, text: &str, placeholder: char) {
        let cols = self.term.columns();
        let grid = self.term.grid_mut();
        let point = grid.cursor.point;
        let end = point.line.0 as usize * cols + point.column.0 + usize::from(grid.cursor.input_needs_wrap);
        for (index, character) in (0..end).rev().zip(text.chars().rev()) {
            let cell = &mut grid[Line((index / cols) as i32)][Column(index % cols)];
            if cell.c != character {
                break;
            }
            cell.c = placeholder;
        }
    }

    pub fn draws(&self) -> bool {
        self.draws
    }

    pub fn size(&self) -> Size {
        self.tracked.size
    }

    pub fn modes(&self) -> Modes {
        self.tracked.modes
    }

    pub fn cursor(&self) -> Cursor {
        cursor_of(&self.term)
    }

    pub fn drawn(&self) -> DrawingCounts {
        DrawingCounts { pictures: self.drawn.pictures + self.scanner.long_pictures, ..self.drawn }
    }

    /// The sequences that undo, in a real terminal that was sent the same output, all that the output left set.
    pub fn undo(&self) -> String {
        let mut undo = self.tracked.undo();
        let cursor = &self.term.grid().cursor;
        if self.term.mode().contains(TermMode::INSERT) {
            undo += "\x1b[4l";
        }
        if [CharsetIndex::G0, CharsetIndex::G1]
            .iter()
            .any(|set| cursor.charsets[*set] != StandardCharset::Ascii)
        {
            undo += "\x1b(B\x1b)B\x0f";
        }
        if cursor.template.hyperlink().is_some() {
            undo += "\x1b]8;;\x07";
        }
        undo + "\x1b[0m"
    }

    /// Output that brings any terminal to this state, so that what comes after it draws as it would here.
    pub fn into_redraw(mut self) -> String {
        super::redraw::redraw(&mut self.term, &self.tracked) + self.scanner.unfinished()
    }

    /// What is set that would trouble a shell, in words. Application cursor keys and the keypad's mode would not.
    pub fn troubling_settings(&self) -> Vec<&'static str> {
        let (tracked, modes, cursor) = (&self.tracked, self.modes(), &self.term.grid().cursor);
        let settings = [
            (modes.alternate_screen, "the alternate screen on"),
            (!self.cursor().visible, LeftBehind::HIDDEN_CURSOR),
            (modes.mouse != MouseTracking::Off, "the mouse on"),
            (modes.bracketed_paste, "bracketed paste on"),
            (modes.focus_events, "focus reports on"),
            (tracked.is_on(2031), "color scheme reports on"),
            (tracked.is_on(2048), "resize reports on"),
            (modes.kitty_keyboard != 0, "the kitty keyboard protocol on"),
            (modes.modify_other_keys != 0, "modifyOtherKeys on"),
            (modes.newline, "newline mode on"),
            (modes.synchronized_update, "a synchronized update open"),
            (tracked.margins != Area::all_of(tracked.size), "margins set"),
            (!tracked.is_on(7), "line wrapping off"),
            (self.term.mode().contains(TermMode::INSERT), "insert mode on"),
            (cursor.charsets[tracked.charset] != StandardCharset::Ascii, "line drawing on"),
            (grid::style(&cursor.template) != Style::default(), "a color or an attribute on"),
            (cursor.template.hyperlink().is_some(), "a link open"),
        ];
        settings.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words).collect()
    }

    pub fn screen(&self) -> Screen {
        let (mut links, is_reversed) = (Vec::new(), self.tracked.is_on(5));
        let rows = (0..self.term.screen_lines()).map(|line| {
            let cells = &self.term.grid()[Line(line as i32)][..];
            if self.tracked.has_had_links {
                grid::add_links(line, cells, &mut links);
            }
            if is_reversed { grid::reversed_row(cells) } else { grid::row(cells) }
        });
        Screen {
            size: self.size(),
            rows: rows.collect(),
            cursor: self.cursor(),
            modes: self.modes(),
            title: self.tracked.title.clone(),
            links,
            palette: self.tracked.palette.clone(),
            bells: self.tracked.bells,
            clipboard: self.tracked.clipboard.clone(),
        }
    }
}

fn cursor_of(term: &Term<VoidListener>) -> Cursor {
    let point = term.grid().cursor.point;
    Cursor {
        row: point.line.0 as usize,
        col: point.column.0,
        visible: term.mode().contains(TermMode::SHOW_CURSOR),
    }
}

/// Whether it is one of the common sequences that change cells, their style or the cursor's place, and no mode.
fn only_draws(sequence: &str) -> bool {
    match sequence.as_bytes() {
        [_, b'[', b'<'..=b'?', ..] => false,
        [_, b'[', .., last] => matches!(last, b'@'..=b'g' | b'm' | b'v'..),
        _ => false,
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.rows().into()
    }

    fn screen_lines(&self) -> usize {
        self.rows().into()
    }

    fn columns(&self) -> usize {
        self.cols().into()
    }
}

/// The parser would hold back a `?2026` frame against the wall clock. Frames are tracked as a mode instead.
#[derive(Default)]
struct NeverPending;

impl Timeout for NeverPending {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}
