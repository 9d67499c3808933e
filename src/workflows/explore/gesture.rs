//! One thing that a user does: the unit in which input is chosen, cut and counted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use crate::base::Size;
use crate::judge::{Action, Step};
use crate::recording::cast::{Assertion, Outline, SentSignal, Template};
use crate::run::drive::durations::{LONGEST_PAUSE, SETTLE};
use crate::run::steps::{Piece, PieceKind, pieces};
use crate::terminal::input::{Key, Mouse, MouseAction};

#[derive(Clone, Debug)]
pub enum Gesture {
    Key(Key),
    /// The key, and Enter.
    Answer(Key),
    /// Ctrl+C, while the program may still be at work on the gesture before.
    Interrupt,
    /// Ctrl+Z, and the signal that `fg` sends.
    Suspend,
    Paste(Arc<str>),
    /// This press, and its release.
    Click(Mouse),
    /// One report: a notch of the wheel, or a part of a drag.
    Mouse(Mouse),
    Resize(Size),
    Signal(SentSignal),
    /// Until so long after the gesture before.
    Wait(Duration),
    Raw(Arc<[u8]>),
    /// The variable's value is typed only at the prompt of this recorded step.
    Secret(Arc<str>, Arc<Step>),
    Shell(Arc<Template>),
}

/// Which of a recording's pauses become gestures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pauses {
    /// Those that were asked for, and those in which the program drew.
    Needed,
    All,
}

/// The same in every run.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Gesture {
    /// Equal gestures have equal ids.
    pub fn id(&self) -> u64 {
        match self {
            Self::Secret(name, step) => digest((name, step.number)),
            other => digest(format!("{other:?}")),
        }
    }

    /// The gestures that it is made of, of which a fault may need only one.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Answer(key) => vec![Self::Key(*key), Self::Key(Key::ENTER)],
            other => vec![other.clone()],
        }
    }

    pub fn text(&self) -> Option<char> {
        if let Self::Key(key) = self { key.text() } else { None }
    }

    /// All that was done in a recording. Its assertions are about its own path, and are left out.
    pub fn all_of(steps: &[Step], outline: &Outline, pauses: Pauses) -> Vec<Self> {
        let mut gestures: Vec<Self> = Vec::new();
        for same_step in pieces(steps).chunk_by(|one, next| one.step == next.step) {
            let step = &steps[same_step[0].step - 1];
            gestures.extend(pause_before(step, outline, pauses).map(Self::Wait));
            for gesture in same_step.iter().filter_map(|piece| Self::of(piece, step, outline)) {
                match gestures.last().and_then(|last| gesture.releases(last)) {
                    Some(press) => _ = gestures.splice(gestures.len() - 1.., [Self::Click(press)]),
                    None => gestures.push(gesture),
                }
            }
        }
        gestures
    }

    fn of(piece: &Piece, step: &Step, outline: &Outline) -> Option<Self> {
        let is_check = || matches!(outline.observed.result_of(step.number), Some(Assertion::Check { .. }));
        Some(match (&piece.kind, &step.action) {
            (PieceKind::Key(key), _) => Self::Key(*key),
            (PieceKind::Text(character), _) => Self::Key(Key::typing(*character)),
            (PieceKind::Paste(text), _) => Self::Paste(text.as_str().into()),
            (PieceKind::Secret(name), _) => Self::Secret(name.as_str().into(), Arc::new(step.clone())),
            (PieceKind::Mouse(mouse), _) => Self::Mouse(*mouse),
            (PieceKind::Raw, _) => Self::Raw(piece.bytes.as_slice().into()),
            (PieceKind::Other, Action::Resize(size)) => Self::Resize(*size),
            (PieceKind::Other, Action::Signal(sent)) => Self::Signal(*sent),
            (PieceKind::Other, Action::Shell(command)) if !is_check() => {
                Self::Shell(Arc::new(command.clone()))
            }
            (PieceKind::Other, _) => return None,
        })
    }

    /// The press in `before`, if this is its release.
    fn releases(&self, before: &Self) -> Option<Mouse> {
        let (Self::Mouse(press), Self::Mouse(release)) = (before, self) else { return None };
        let is_in_place = (press.col, press.row) == (release.col, release.row);
        (press.is_click() && release.action == MouseAction::Release && is_in_place).then_some(*press)
    }
}

fn pause_before(step: &Step, outline: &Outline, pauses: Pauses) -> Option<Duration> {
    let holds = outline.header.recipe.iter().flat_map(|recipe| &recipe.holds);
    let hold = holds.filter(|hold| hold.step == step.number).map(|hold| Duration::from_millis(hold.ms)).max();
    let natural = match pauses {
        Pauses::Needed => step.recorded_wait() + SETTLE,
        Pauses::All => step.gap,
    };
    // Any shorter pause is the recorder's own wait for a settled screen.
    let natural = Some(natural.min(LONGEST_PAUSE)).filter(|length| *length >= 2 * SETTLE);
    natural.max(hold).max(Some(step.wait)).filter(|length| !length.is_zero())
}
