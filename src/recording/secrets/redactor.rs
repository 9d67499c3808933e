//! Takes secrets out of a stream of events, and out of the output on its way to the screen.

use std::collections::VecDeque;

use super::given::is_value_of_option;
use super::scanner::Scanner;
use super::{PLACEHOLDER, SecretMatch, Secrets, hide};
use crate::recording::cast::{Event, Template, Timed};
use crate::recording::probe::Argument;
use crate::terminal::screen::Emulator;

/// Events that may end in the start of a secret are held back until this much output is held.
pub(super) const MAX_HELD_BYTES: usize = 4 << 20;

/// Holds an event back, and all after it, while it ends in what may be the start of a secret.
#[derive(Default)]
pub struct Redactor {
    output: Stream,
    input: Stream,
    held: VecDeque<Timed>,
}

#[derive(Default)]
struct Stream {
    scanner: Scanner,
    found: VecDeque<SecretMatch>,
    /// How much of the stream has been let go.
    released: usize,
}

impl Stream {
    fn push(&mut self, bytes: &[u8], secrets: &Secrets) {
        self.found.extend(self.scanner.push(bytes, secrets).certain);
    }

    fn settle(&mut self, secrets: &Secrets) {
        self.found.extend(self.scanner.settle(secrets));
    }

    fn is_amid_secret(&self) -> bool {
        self.found.front().is_some_and(|found| found.hidden_from < self.released)
    }

    /// Lets the next `length` bytes go, if they are decided. Gives their place and their secrets.
    fn release(&mut self, length: usize) -> Option<(usize, Vec<SecretMatch>)> {
        let (start, end) = (self.released, self.released + length);
        if end > self.scanner.safe_until {
            return None;
        }
        self.released = end;
        let touching = self.found.iter().take_while(|found| found.hidden_from < end).cloned().collect();
        while self.found.pop_front_if(|found| found.whole.end <= end).is_some() {}
        Some((start, touching))
    }
}

/// The bytes of an input that has no gap in it. One that has was redacted before.
fn typed_bytes(input: &Template) -> Option<&[u8]> {
    match input.parts() {
        [only] => only.literal(),
        _ => None,
    }
}

impl Redactor {
    pub fn push(&mut self, timed: Timed, secrets: &mut Secrets, emit: &mut impl FnMut(Timed)) {
        match &timed.event {
            Event::Output(text) => self.output.push(text.as_bytes(), secrets),
            Event::Input(input) => match typed_bytes(input) {
                Some(bytes) => self.input.push(bytes, secrets),
                None => self.input.settle(secrets),
            },
            _ => {}
        }
        self.held.push_back(timed);
        if self.output.scanner.length() - self.output.released > MAX_HELD_BYTES {
            self.input.settle(secrets);
        }
        self.release(secrets, emit);
    }

    /// Searches the events that wait for the secrets that have become known since they came.
    pub fn search_again(&mut self, secrets: &Secrets) {
        for timed in &mut self.held {
            // With a placeholder for each byte, the places of what was found before stay right.
            if let Event::Output(text) = &mut timed.event {
                *text = String::from_utf8_lossy(&secrets.redact_known_bytes(text.as_bytes())).into_owned();
            }
        }
    }

    /// Says that the input so far is whole, so that nothing waits for more of it.
    pub fn end_input(&mut self, secrets: &mut Secrets, emit: &mut impl FnMut(Timed)) {
        self.input.settle(secrets);
        self.release(secrets, emit);
    }

    pub fn finish(&mut self, secrets: &mut Secrets, emit: &mut impl FnMut(Timed)) {
        self.output.settle(secrets);
        self.end_input(secrets, emit);
    }

    fn release(&mut self, secrets: &mut Secrets, emit: &mut impl FnMut(Timed)) {
        while let Some(mut timed) = self.held.pop_front() {
            let was_empty = timed.event == Event::Input(Template::default());
            if self.redact(&mut timed.event, secrets).is_none() {
                return self.held.push_front(timed);
            }
            // The later keys of a secret are part of the gap at its first one.
            if was_empty || timed.event != Event::Input(Template::default()) {
                emit(timed);
            }
        }
    }

    /// `None` if the event has to wait.
    fn redact(&mut self, event: &mut Event, secrets: &mut Secrets) -> Option<()> {
        match event {
            Event::Output(text) => {
                let (start, found) = self.output.release(text.len())?;
                if !found.is_empty() {
                    *text = hide(text, start, &found);
                }
            }
            Event::Input(input) => match typed_bytes(input) {
                Some(bytes) => {
                    let (start, found) = self.input.release(bytes.len())?;
                    *input = with_gaps(bytes, start, &found, secrets);
                }
                None => *input = secrets.refer(input),
            },
            // Between two keys of a secret, the state may hold the keys so far.
            Event::State(state) if self.input.is_amid_secret() => *state = None,
            Event::Shell(command) => *command = secrets.refer(command),
            other => {
                if let Some(redacted) = secrets.redacted_event(other) {
                    *other = redacted;
                }
            }
        }
        Some(())
    }
}

impl Secrets {
    pub fn redact_call(&self, call: &mut crate::recording::probe::Call) {
        (call.name, call.cwd) = (self.redact(&call.name), self.redact(&call.cwd));
        let mut previous = Vec::new();
        for argument in &mut call.argv {
            let bytes = argument.to_bytes();
            let redacted = match is_value_of_option(&previous, &bytes) {
                true => vec![PLACEHOLDER as u8; bytes.len()],
                false => self.redact_bytes(&bytes),
            };
            (*argument, previous) = (Argument::from_bytes(&redacted), bytes.to_vec());
        }
        if let Some(message) = &mut call.message {
            self.redact_data(&mut message.json);
        }
    }
}

/// One input, which stands at `offset` in the stream, with a gap where a secret starts in it.
fn with_gaps(bytes: &[u8], offset: usize, found: &[SecretMatch], secrets: &mut Secrets) -> Template {
    let mut input = Template::default();
    let mut copied = 0;
    for found in found.iter().filter(|found| found.origin != super::Origin::Spelling) {
        if found.hidden_from >= offset {
            let start = found.whole.start.max(offset + copied);
            input.push_bytes(&bytes[copied..start - offset]);
            input.extend(secrets.reference_to(&found.origin, start - found.whole.start));
        }
        copied = (found.whole.end - offset).min(bytes.len());
    }
    input.push_bytes(&bytes[copied..]);
    input
}

/// Gives the screen what the cast will hold, without waiting: what was drawn before it proved to be
/// part of a secret is painted over.
#[derive(Default)]
pub struct ScreenRedactor(Scanner);

impl ScreenRedactor {
    /// `None` if `output` can be drawn as it is.
    pub fn redact(&mut self, output: &str, secrets: &Secrets, emulator: &mut Emulator) -> Option<String> {
        let (drawn, drawn_start, start) = (self.0.tail.clone(), self.0.tail_start, self.0.length());
        let scan = self.0.push(output.as_bytes(), secrets);
        let found: Vec<_> =
            scan.certain.iter().chain(&scan.growing).filter(|found| found.whole.end > start).collect();
        let begun = drawn.get(found.first()?.hidden_from - drawn_start..).unwrap_or_default();
        emulator.conceal(&String::from_utf8_lossy(begun), PLACEHOLDER);
        Some(hide(output, start, found))
    }
}
