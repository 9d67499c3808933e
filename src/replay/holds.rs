//! Where time carries meaning, replay keeps the recorded gap, up to a cap.

use std::time::Duration;

use crate::cast::{Hold, Part};
use crate::compare::{Action, Step};
use crate::drive::durations::{CLICK_HOLD, DOUBLE_PRESS, ESCAPE_HOLD, INTERRUPT_HOLD};
use crate::input::{Key, Stroke, strokes};
use crate::session::PresetHolds;

/// When something was sent, in the recording and now.
#[derive(Clone, Copy)]
struct Sent {
    recorded: Duration,
    /// From when the program had read it, once that is known.
    live: Option<Duration>,
}

/// The strokes that time matters around.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Escape,
    Text,
    Enter,
    Interrupt,
    Click,
    Other,
}

pub struct Holds<'a> {
    stored: &'a [Hold],
    presets: &'a PresetHolds,
    last_input: Option<(Kind, Sent)>,
    last_click: Option<Sent>,
}

impl<'a> Holds<'a> {
    pub fn new(stored: &'a [Hold], presets: &'a PresetHolds) -> Self {
        Self { stored, presets, last_input: None, last_click: None }
    }

    /// The earliest time for `step`, given that the program seems ready for it at `ready`.
    pub fn due(&mut self, step: &Step, ready: Duration, read_at: Duration) -> Duration {
        for sent in self.last_input.iter_mut().map(|(_, sent)| sent).chain(&mut self.last_click) {
            sent.live.get_or_insert(read_at);
        }
        let stored = self.stored.iter().filter(|hold| hold.step == step.number).map(|hold| hold.ms).max();
        let due = ready + Duration::from_millis(stored.unwrap_or(0).min(u32::MAX.into()));
        let Some((kind, _)) = first_and_last(step) else { return due };

        let keep =
            |sent: Sent, cap: Duration| sent.live.unwrap_or(ready) + cap.min(step.time - sent.recorded);
        let is_apart = |sent: &Sent| step.time - sent.recorded > DOUBLE_PRESS;
        let after_input = self.last_input.and_then(|(last, sent)| match (last, kind) {
            (Kind::Escape, _) => Some(keep(sent, ESCAPE_HOLD)),
            (Kind::Text, Kind::Enter) => Some(keep(sent, self.presets.before_enter)),
            (Kind::Interrupt, Kind::Interrupt) if is_apart(&sent) => Some(keep(sent, INTERRUPT_HOLD)),
            _ => None,
        });
        let after_click = self.last_click.filter(|sent| kind == Kind::Click && is_apart(sent));
        let on_screen = self.presets.on(&step.screen).map(|hold| ready + hold.min(step.gap));
        let others = [after_input, after_click.map(|sent| keep(sent, CLICK_HOLD)), on_screen];
        others.into_iter().flatten().fold(due, Duration::max)
    }

    pub fn note_sent(&mut self, step: &Step) {
        let Some((first, last)) = first_and_last(step) else { return };
        let sent = Sent { recorded: step.time, live: None };
        self.last_input = Some((last, sent));
        if first == Kind::Click {
            self.last_click = Some(sent);
        }
    }
}

/// The kinds of an input's first and last strokes.
fn first_and_last(step: &Step) -> Option<(Kind, Kind)> {
    let Action::Input(input) = &step.action else { return None };
    let kinds = |part: &Part| -> Vec<Kind> {
        let Some(bytes) = part.literal() else { return vec![Kind::Text] };
        let mut kinds = strokes(bytes).filter_map(|(stroke, bytes)| kind_of(stroke, bytes));
        kinds.next().into_iter().chain(kinds.last()).collect()
    };
    let kinds: Vec<_> = input.parts().iter().flat_map(kinds).collect();
    kinds.first().copied().zip(kinds.last().copied())
}

fn kind_of(stroke: Stroke, bytes: &[u8]) -> Option<Kind> {
    Some(match stroke {
        _ if bytes == b"\x1b" => Kind::Escape,
        Stroke::Silent => return None,
        Stroke::Key(Key::ENTER) => Kind::Enter,
        Stroke::Key(key) if key == Key::ctrl('c') => Kind::Interrupt,
        Stroke::Key(key) if key.text().is_some() => Kind::Text,
        Stroke::Mouse(mouse) if mouse.is_click() => Kind::Click,
        _ => Kind::Other,
    })
}
