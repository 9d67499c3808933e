//! Keys that are secret for where they were typed: at a password prompt, or with secret typing on.

use std::time::Duration;

use super::Secrets;
use super::redactor::MAX_HELD_BYTES;
use crate::cast::{Event, Template, Timed};
use crate::input::{Key, Stroke, strokes};

/// A paste of more lines than this is one secret, rather than one for each line.
const MAX_SEPARATE_LINES: usize = 8;

/// Collects such keys into a value. The events meanwhile wait, since they may echo it.
#[derive(Default)]
pub struct HiddenTyping {
    open: Option<Open>,
}

struct Open {
    since: Duration,
    value: Vec<u8>,
    behind: Vec<Timed>,
    behind_bytes: usize,
}

impl HiddenTyping {
    /// Takes secret keys, and gives the events that can go on. `canonical` says whether the terminal
    /// edits the line, or the program does.
    pub fn type_keys(
        &mut self,
        time: Duration,
        keys: &[u8],
        canonical: bool,
        secrets: &mut Secrets,
    ) -> Vec<Timed> {
        let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
        let (mut events, mut keys) = (Vec::new(), keys);
        if keys.iter().filter(|byte| is_line_end(byte)).count() > MAX_SEPARATE_LINES {
            let (lines, rest) = keys.split_at(keys.iter().rposition(is_line_end).unwrap_or(0));
            self.value(time).extend_from_slice(lines);
            keys = rest;
        }
        for (stroke, bytes) in strokes(keys) {
            let key = if let Stroke::Key(key) = stroke { Some(key) } else { None };
            let is = |control: &str| control.chars().any(|letter| key == Some(Key::ctrl(letter)));
            let ends_line = key == Some(Key::ENTER) || is("jdcz\\");
            let ends_field =
                !canonical && !matches!(stroke, Stroke::Silent) && key.and_then(Key::text).is_none();
            let is_editing = self.open.is_some() && (key == Some(Key::BACKSPACE) || is("huw"));
            if is_editing {
                let value = self.value(time);
                let kept = match () {
                    () if is("u") => None,
                    () if is("w") => {
                        value.trim_ascii_end().iter().rposition(|byte| *byte == b' ').map(|space| space + 1)
                    }
                    () => value.iter().rposition(|byte| byte & 0xc0 != 0x80),
                };
                value.truncate(kept.unwrap_or(0));
            } else if let Some(character) = key.and_then(Key::text).filter(|_| !canonical) {
                self.value(time).extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            } else if ends_line || (ends_field && bytes[0].is_ascii()) {
                // The terminal throws the line away at these keys.
                if canonical && is("cz\\") {
                    self.value(time).clear();
                }
                events.extend(self.close(secrets));
                events.push(Timed { time, event: Event::Input(Template::of(bytes)) });
            } else if stroke != Stroke::Silent && key != Some(Key::BACKSPACE) {
                self.value(time).extend_from_slice(bytes);
            }
        }
        events
    }

    fn value(&mut self, since: Duration) -> &mut Vec<u8> {
        &mut self
            .open
            .get_or_insert_with(|| Open { since, value: Vec::new(), behind: Vec::new(), behind_bytes: 0 })
            .value
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Takes any other event, and gives the events that can go on.
    pub fn pass(&mut self, timed: Timed, secrets: &mut Secrets) -> Vec<Timed> {
        let Some(open) = &mut self.open else { return vec![timed] };
        if let Event::Output(text) = &timed.event {
            open.behind_bytes += text.len();
        }
        let must_close = open.behind_bytes > MAX_HELD_BYTES || matches!(timed.event, Event::Input(_));
        open.behind.push(timed);
        if must_close { self.close(secrets) } else { Vec::new() }
    }

    /// Ends the value. Gives a gap for it at the time of its first key, and the events that waited.
    pub fn close(&mut self, secrets: &mut Secrets) -> Vec<Timed> {
        let Some(Open { since, value, behind, .. }) = self.open.take() else { return Vec::new() };
        let gap = (!value.is_empty()).then(|| Template::from_iter([secrets.reference_to_typed(value)]));
        gap.map(|gap| Timed { time: since, event: Event::Input(gap) }).into_iter().chain(behind).collect()
    }
}
