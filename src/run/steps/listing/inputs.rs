//! Joins pieces of input into steps: characters into a text, and mouse reports into a click.

use std::path::Path;
use std::time::Duration;

use super::line::{ListedStep, quoted};
use super::numbered;
use super::pieces::{Piece, PieceKind};
use super::waits::{timeout_for, written};
use crate::judge::{Action, Step};
use crate::recording::cast::{Assertion, EndReason, Ending, Outline, Template};
use crate::run::steps::pointer::path;
use crate::run::steps::raw;
use crate::run::steps::step::Point;
use crate::terminal::input::{Button, HeldKeys, Key, Mouse, MouseAction, describe};

pub struct InputJoiner<'a> {
    pub steps: &'a [Step],
    pub outline: &'a Outline,
    pub root: &'a Path,
    /// Where the steps so far leave the mouse.
    pub pointer: Option<Point>,
}

impl InputJoiner<'_> {
    /// The lines for pieces that have no wait between them.
    pub fn join(&mut self, mut pieces: &[Piece]) -> Vec<ListedStep> {
        let mut lines = Vec::new();
        while let Some(first) = pieces.first() {
            let step = numbered(self.steps, first.step);
            let (texts, taken) = match &first.kind {
                PieceKind::Text(_) => text(pieces),
                PieceKind::Key(key) => (vec![format!("key {}", quoted(&key.to_string()))], 1),
                PieceKind::Paste(text) => (vec![format!("paste {}", quoted(text))], 1),
                PieceKind::Secret(name) => (vec![format!("secret {name}")], 1),
                PieceKind::Mouse(mouse) => self.mouse(*mouse, pieces, step).unwrap_or_else(|| as_raw(first)),
                PieceKind::Raw => as_raw(first),
                PieceKind::Other => (self.other(step).into_iter().collect(), 1),
            };
            for text in texts {
                let mut line = ListedStep::new(text, first.step..pieces[taken - 1].step + 1);
                line.comment = line.text.starts_with("raw ").then(|| describe(&first.bytes));
                if let Action::Shell(command) = &step.action {
                    line.secrets = command.secrets().map(str::to_owned).collect();
                }
                lines.push(line);
            }
            pieces = &pieces[taken..];
        }
        lines
    }

    fn mouse(&mut self, first: Mouse, pieces: &[Piece], step: &Step) -> Option<(Vec<String>, usize)> {
        let reports = pieces.iter().map_while(|piece| match piece.kind {
            PieceKind::Mouse(mouse) => Some(mouse),
            _ => None,
        });
        let place = |mouse: Mouse| Point { col: mouse.col, row: mouse.row };
        let (from, held) = (place(first), first.held);
        let hover = format!("move {} {}", from.col, from.row);
        let button = match (first.action, first.button) {
            (MouseAction::Move, Button::None) if held == HeldKeys::default() => {
                self.pointer = Some(from);
                return Some((vec![hover], 1));
            }
            (MouseAction::Press, Button::WheelUp | Button::WheelDown) => {
                let size = step.screen.size;
                let middle = Point { col: size.cols() / 2, row: size.rows() / 2 };
                let has_moved = self.pointer.replace(from).unwrap_or(middle) != from;
                let notches = reports.take_while(|mouse| *mouse == first).take(u16::MAX.into()).count();
                let direction = if first.button == Button::WheelUp { "up" } else { "down" };
                let scroll = format!("scroll {held}{direction} {notches}");
                return Some((has_moved.then_some(hover).into_iter().chain([scroll]).collect(), notches));
            }
            (MouseAction::Press, Button::Left) if held == HeldKeys::default() => String::new(),
            (MouseAction::Press, Button::Left) => format!(" {held}left"),
            (MouseAction::Press, Button::Middle) => format!(" {held}middle"),
            (MouseAction::Press, Button::Right) => format!(" {held}right"),
            _ => return None,
        };
        let mut later = reports.skip(1).peekable();
        let moves: Vec<_> =
            std::iter::from_fn(|| later.next_if(|mouse| mouse.action == MouseAction::Move)).collect();
        let to = place(later.next().filter(|mouse| mouse.action == MouseAction::Release)?);
        if !moves.iter().all(|mouse| path(from, to).any(|point| point == place(*mouse))) {
            return None;
        }
        self.pointer = Some(to);
        let text = match from == to {
            true => format!("click {} {}{button}", to.col, to.row),
            false => format!("drag {} {} {} {}{button}", from.col, from.row, to.col, to.row),
        };
        Some((vec![text], moves.len() + 2))
    }

    fn other(&self, step: &Step) -> Option<String> {
        match &step.action {
            Action::Resize(size) => Some(format!("resize {size}")),
            Action::Signal(sent) => Some(format!("signal {}", sent.name)),
            Action::Marker(name) if name.is_empty() => Some(format!("mark step-{}", step.number)),
            Action::Marker(name) => Some(format!("mark {}", quoted(name))),
            Action::Shell(command) => Some(self.side_command(step.number, command)),
            Action::End(Ending::Ended(EndReason::Quit)) => Some("quit".to_owned()),
            Action::End(_) | Action::Input(_) => None,
        }
    }

    fn side_command(&self, number: usize, command: &Template) -> String {
        let time = self.outline.shell_times.get(&number).copied().unwrap_or(Duration::ZERO);
        let flag = timeout_for(time).map(|timeout| format!(" --timeout{timeout}")).unwrap_or_default();
        let command = written(command, self.root);
        let results = self.outline.observed.assertions_before(number + 1).iter();
        match results.map(|asserted| &asserted.assertion).find(|assertion| assertion.is_result()) {
            Some(Assertion::Check { .. }) => format!("check{flag} {}", quoted(&command)),
            // It failed, and the session went on.
            Some(_) => format!("shell{flag} {}", quoted(&format!("({command}) || true"))),
            None => format!("shell{flag} {}", quoted(&command)),
        }
    }
}

fn text(pieces: &[Piece]) -> (Vec<String>, usize) {
    let character =
        |piece: &Piece| if let PieceKind::Text(character) = piece.kind { Some(character) } else { None };
    let text: String = pieces.iter().map_while(character).collect();
    let length = text.chars().count();
    match pieces.get(length).is_some_and(|next| next.kind == PieceKind::Key(Key::ENTER)) {
        true => (vec![format!("line {}", quoted(&text))], length + 1),
        false => (vec![format!("type {}", quoted(&text))], length),
    }
}

fn as_raw(piece: &Piece) -> (Vec<String>, usize) {
    (vec![format!("raw {}", quoted(&raw::write(&piece.bytes)))], 1)
}
