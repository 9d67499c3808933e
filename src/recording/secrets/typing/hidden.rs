//! Keys that are known to be secret as they come: at a prompt that turns echo off, or with secret typing on.

use std::time::Duration;

use super::{erase, is_erasing};
use crate::recording::cast::{Event, Template, Timed};
use crate::recording::secrets::Secrets;
use crate::recording::secrets::redactor::MAX_HELD_BYTES;
use crate::terminal::input::{Key, Stroke, strokes};

/// A paste of more lines than this is one secret, rather than one for each line.
const MAX_SEPARATE_LINES: usize = 8;

/// Collects such keys into a value. The events meanwhile wait, since they may echo it.
#[derive(Default)]
pub struct HiddenTyping {
    open: Option<OpenPrompt>,
}

#[derive(Default)]
struct OpenPrompt {
    since: Duration,
    value: Vec<u8>,
    /// How much of the value was typed before echo went off.
    begun: usize,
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
            if let Some(key) = key.filter(|key| self.open.is_some() && is_erasing(*key)) {
                erase(self.value(time), key);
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

    /// Starts a value with what was typed before echo went off.
    pub fn begin_with(&mut self, time: Duration, begun: Vec<u8>) {
        if self.open.is_none() && !begun.is_empty() {
            let open = OpenPrompt { since: time, begun: begun.len(), value: begun, ..OpenPrompt::default() };
            self.open = Some(open);
        }
    }

    fn value(&mut self, since: Duration) -> &mut Vec<u8> {
        &mut self.open.get_or_insert_with(|| OpenPrompt { since, ..OpenPrompt::default() }).value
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
        let Some(OpenPrompt { since, mut value, begun, behind, .. }) = self.open.take() else {
            return Vec::new();
        };
        // A user who sees the password echoed types it again, and most prompts throw away what came before them.
        if value.get(begun..).is_some_and(|rest| rest.starts_with(&value[..begun])) {
            value.drain(..begun);
        }
        let gap = (!value.is_empty()).then(|| Template::from_iter([secrets.reference_to_typed(value)]));
        gap.map(|gap| Timed { time: since, event: Event::Input(gap) }).into_iter().chain(behind).collect()
    }
}
