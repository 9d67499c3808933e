//! What is done to the program: keys, resizes, signals and markers, each with what the cast needs to know of it.

use std::time::Duration;

use super::drawn::BeforeInput;
use super::{LastInput, Session};
use crate::base::error::{Error, Result};
use crate::base::{Signal, Size};
use crate::judge::SETTLE;
use crate::os::Activity;
use crate::recording::cast::{Event, SentSignal, Template, Unsettled};
use crate::terminal::input::{Stroke, strokes};

impl Session {
    /// Sends keys in one write. At a password prompt they are stored as a secret.
    pub fn type_keys(&mut self, keys: &[u8]) {
        self.send_held_answers();
        if self.handlers.is_running {
            self.program.write(keys);
            self.sent.last_input = LastInput::of(keys);
            return self.stir(self.now());
        }
        self.observe();
        self.take_traffic();
        self.step_clock();
        let (now, tty) = (self.now(), self.tty_mode());
        let is_typed_ahead = self.keeps_cast() && !self.sink.is_amid_hidden_keys() && self.is_behind();
        let reading = self.reading(keys, tty);
        self.write_input(keys, now);
        self.sink.record_tty(now, tty);
        if is_typed_ahead {
            self.sink.record(now, Event::Unsettled(Unsettled::TypedAhead));
        }
        self.record_keys(now, keys, tty, reading);
    }

    /// Whether the screen is still to show the effect of earlier input, though it may look settled.
    /// Asking `/proc` takes too long to do before every key, and a program that answered is not behind.
    fn is_behind(&mut self) -> bool {
        if self.sampler.has_settled(self.now()) {
            return false;
        }
        let seems_settled = self.now() - self.sent.last_input_at.unwrap_or_default() >= SETTLE;
        let is_silent =
            self.terminal.last_output_at.is_none() || self.terminal.last_output_at < self.sent.last_input_at;
        seems_settled && (self.program.has_unread_input() || (is_silent && self.activity() == Activity::Busy))
    }

    /// Sends an input in one write with its gaps filled, and stores it as it is.
    pub(in crate::run) fn send(&mut self, input: &Template) -> Result<()> {
        self.send_held_answers();
        self.observe();
        self.step_clock();
        let (now, tty) = (self.now(), self.tty_mode());
        self.write_input(&self.fill(input)?, now);
        self.sink.record_tty(now, tty);
        self.sink.record_whole_input(now, input.clone());
        Ok(())
    }

    fn write_input(&mut self, bytes: &[u8], now: Duration) {
        // Only steps ask what is new, and they keep the scrollback.
        if self.scrollback().is_some() {
            let screen = self.screen();
            self.sent.before_input =
                self.scrollback().map(|lines| BeforeInput::new(screen, lines, bytes)).unwrap_or_default();
        }
        // The release of a key is a part of its press.
        if strokes(bytes).any(|(stroke, _)| stroke != Stroke::Silent) {
            self.sent.requests_since.clear();
        }
        self.program.write(bytes);
        self.record_awaited(now);
        self.sent.last_input = LastInput::of(bytes);
        self.stir(now);
        self.sent.steps += 1;
    }

    /// Notes that the program got input, a resize, a signal or a side command.
    pub(super) fn stir(&mut self, now: Duration) {
        self.sent.last_input_at = Some(now);
        (self.pacing.took_input_at, self.pacing.has_taken_input) = (now, false);
        self.sampler.note_traffic(now);
    }

    pub(super) fn record_awaited(&mut self, now: Duration) {
        // The keys of a password are one step.
        if !self.sink.is_amid_hidden_keys()
            && let Some(awaited) = self.sampler.at_step(now)
        {
            self.sink.record(now, Event::Awaited(awaited));
        }
    }

    /// Notes that a `wait` step begins, which a replay will watch.
    pub fn note_wait(&mut self, time: Duration) {
        if !time.is_zero() && !self.handlers.is_running {
            self.sink.record(self.now(), Event::Wait(time));
        }
    }

    pub(super) fn fill(&self, template: &Template) -> Result<Vec<u8>> {
        template.fill(&self.launch.programs_root(), |name| self.sink.secrets.value(name))
    }

    pub fn resize(&mut self, size: Size) -> Result<()> {
        self.observe();
        self.step_clock();
        self.program.resize(size)?;
        self.terminal.emulator.resize(size, self.terminal.scrolled.history());
        self.record_step(Event::Resize(size));
        self.stir(self.now());
        self.screen_changed();
        Ok(())
    }

    pub fn signal(&mut self, name: Signal) -> Result<()> {
        self.send_signal(SentSignal {
            name,
            stops_job: name == Signal::SUSPEND && self.traced_clock().is_some(),
        })
    }

    /// Does what a recording's step did.
    pub fn send_signal(&mut self, sent: SentSignal) -> Result<()> {
        self.send_held_answers();
        self.observe();
        self.step_clock();
        match self.traced_clock() {
            Some(clock) if sent.name.is_job_control() => clock.set_stops_job(sent.stops_job),
            None if sent.stops_job => {
                return Err(Error::system("the recording suspends the program, which needs ptrace")
                    .with_hint("replay it on Linux, and outside a debugger"));
            }
            _ => {}
        }
        self.program.signal(sent.name);
        self.sent.last_input = LastInput::Other;
        // A handler's steps are not stored.
        if !self.handlers.is_running {
            self.record_step(Event::SentSignal(sent));
        }
        self.stir(self.now());
        Ok(())
    }

    pub fn mark(&mut self, name: &str) {
        self.observe();
        self.sent.markers += 1;
        self.record_step(Event::Marker(name.to_owned()));
    }

    pub(super) fn record_step(&mut self, event: Event) {
        self.sent.steps += 1;
        self.record_awaited(self.now());
        self.sink.record(self.now(), event);
    }

    /// Makes the next step stand in the cast as it did in a recording: `gap` after the step before,
    /// and a checkpoint exactly if it was one.
    pub fn retime(&mut self, gap: Duration, unsettled: Option<Unsettled>) {
        let needs_quiet =
            unsettled.is_none() && self.exit_status().is_none() && !self.sampler.has_settled(self.now());
        let quiet = if needs_quiet { SETTLE } else { Duration::ZERO };
        self.sink.retime(self.now(), gap, quiet);
        if let Some(why) = unsettled {
            self.sink.record(self.now(), Event::Unsettled(why));
        }
    }
}
