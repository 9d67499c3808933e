//! Splits a recording's input into keys, characters of text, pastes and mouse reports.

use super::echo::{self, TypedCharacter};
use super::numbered;
use crate::judge::{Action, Step};
use crate::recording::cast::{Part, Template};
use crate::terminal::input::{Key, Mouse, PASTE_END, PASTE_START, Stroke, strokes};
use crate::terminal::screen::{Modes, MouseTracking};

/// So many keys can come in one read from a person who types fast.
const BURST: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum PieceKind {
    Key(Key),
    Text(char),
    Paste(String),
    Secret(String),
    Mouse(Mouse),
    /// What no other step would send as it is.
    Raw,
    /// The step is no input.
    Other,
}

pub struct Piece {
    pub step: usize,
    pub kind: PieceKind,
    pub bytes: Vec<u8>,
}

/// The last of `steps` is the recording's end, or only shows what the one before it did.
pub fn split(steps: &[Step]) -> Vec<Piece> {
    let mut splitter = Splitter::default();
    for step in steps.iter().filter(|step| step.is_end() || step.number < steps[steps.len() - 1].number) {
        match &step.action {
            Action::Input(input) => splitter.take_input(step, input),
            _ => splitter.push(step.number, PieceKind::Other, &[]),
        }
    }
    let mut pieces = splitter.pieces;
    mark_text(&mut pieces, steps);
    pieces
}

#[derive(Default)]
struct Splitter {
    pieces: Vec<Piece>,
    /// The last piece is a bracketed paste that has not ended yet.
    is_in_paste: bool,
}

impl Splitter {
    fn push(&mut self, step: usize, kind: PieceKind, bytes: &[u8]) {
        self.is_in_paste = false;
        self.pieces.push(Piece { step, kind, bytes: bytes.to_vec() });
    }

    fn take_input(&mut self, step: &Step, input: &Template) {
        for part in input.parts() {
            if let Part::Secret { secret, skip } = part {
                // The `secret` step types the whole value, so its first keys must not come twice.
                let mut left = *skip;
                while let Some(typed) = self.pieces.pop_if(|last| (1..=left).contains(&last.bytes.len())) {
                    left -= typed.bytes.len();
                }
                self.push(step.number, PieceKind::Secret(secret.clone()), &[]);
            }
            self.take_bytes(step, part.literal().unwrap_or_default());
        }
    }

    fn take_bytes(&mut self, step: &Step, bytes: &[u8]) {
        let modes = step.screen.modes;
        if let Some(text) = pasteable(bytes).filter(|_| !self.is_in_paste && !modes.bracketed_paste) {
            let is_one_line = text.find('\n') == Some(text.len().saturating_sub(1));
            if text.chars().count() > BURST && !is_one_line {
                return self.push(step.number, PieceKind::Paste(text), bytes);
            }
        }
        for (stroke, bytes) in strokes(bytes) {
            if let Some(paste) = self.pieces.last_mut().filter(|_| self.is_in_paste) {
                paste.bytes.extend_from_slice(bytes);
                if let Some(pasted) = paste.bytes.strip_suffix(PASTE_END.as_bytes()) {
                    let text = pasteable(&pasted[PASTE_START.len()..]).filter(|_| modes.bracketed_paste);
                    (paste.kind, self.is_in_paste) = (text.map_or(PieceKind::Raw, PieceKind::Paste), false);
                }
            } else if bytes == PASTE_START.as_bytes() {
                self.push(step.number, PieceKind::Raw, bytes);
                self.is_in_paste = true;
            } else if let Some(kind) = kind_of(stroke, bytes, modes) {
                self.push(step.number, kind, bytes);
            }
        }
    }
}

/// The text for which `paste` sends these bytes.
fn pasteable(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok()?;
    let is_plain = text.chars().all(|character| !character.is_control() || "\r\t".contains(character));
    is_plain.then(|| text.replace('\r', "\n"))
}

/// `None` for a key's release, which the `key` step sends by itself.
fn kind_of(stroke: Stroke, bytes: &[u8], modes: Modes) -> Option<PieceKind> {
    Some(match stroke {
        Stroke::Silent if bytes != PASTE_END.as_bytes() => return None,
        Stroke::Key(key) if key.to_string().parse().ok() == Some(key) => {
            // An arrow may have been typed just before the program chose its other form. Kitty adds the lock keys.
            let other = Modes { application_cursor: !modes.application_cursor, ..modes };
            let is_usual = [modes, other].iter().any(|modes| key.encode(*modes).as_bytes() == bytes);
            if is_usual || modes.kitty_keyboard != 0 { PieceKind::Key(key) } else { PieceKind::Raw }
        }
        Stroke::Mouse(mouse) if modes.mouse != MouseTracking::Off => PieceKind::Mouse(mouse),
        _ => PieceKind::Raw,
    })
}

fn mark_text(pieces: &mut [Piece], steps: &[Step]) {
    let character = |piece: &Piece| if let PieceKind::Key(key) = piece.kind { key.text() } else { None };
    let mut follows_text = false;
    for run in pieces.chunk_by_mut(|one, next| character(one).is_some() && character(next).is_some()) {
        if character(&run[0]).is_none() {
            let edits = |key: Key| ["Backspace", "Delete", "Left", "Right"].contains(&&*key.to_string());
            follows_text &= matches!(run[0].kind, PieceKind::Key(key) if edits(key));
            continue;
        }
        let press = |piece: &Piece| {
            let (before, after) =
                (&numbered(steps, piece.step).screen, &numbered(steps, piece.step + 1).screen);
            Some(TypedCharacter { character: character(piece)?, before, after })
        };
        let presses: Vec<_> = run.iter().filter_map(press).collect();
        let are_text = echo::find_text(&presses, follows_text);
        for ((piece, press), is_text) in run.iter_mut().zip(&presses).zip(are_text) {
            follows_text = is_text || numbered(steps, piece.step).tty.is_some_and(|tty| tty.canonical);
            if follows_text {
                piece.kind = PieceKind::Text(press.character);
            }
        }
    }
}
