//! Writes a session's events to its cast, with their times and without secrets.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Session;
use super::known_values::{ValueSearch, names_here};
use super::live_cast::LiveCast;
use super::pause::RecordingPause;
use crate::base::error::Result;
use crate::base::{Size, TtyMode};
use crate::os::Activity;
use crate::recording::cast::{Event, Header, Template, Timed, Writer};
use crate::recording::secrets::{self, HiddenTyping, PasswordFinder, Reading, Redactor, Secrets};
use crate::terminal::screen::{Screen, Scrollback};

pub struct CastSink {
    /// `None` for a session that keeps no cast.
    writer: Option<Writer>,
    pub secrets: Secrets,
    finder: PasswordFinder,
    hidden: HiddenTyping,
    redactor: Redactor,
    pause: RecordingPause,
    /// A time in the cast, and the program's time at that moment.
    anchor: (Duration, Duration),
    last_output: Duration,
    last_step: Duration,
    last_event: Duration,
    /// The last one in the cast.
    pub(super) tty: Option<TtyMode>,
    known_values: ValueSearch,
    /// `None` for a cast that nobody sees before it is sealed.
    pub(super) live: Option<LiveCast>,
    /// Where the cast is, once it is finished.
    pub(super) path: Option<PathBuf>,
}

impl CastSink {
    pub fn new(writer: Option<Writer>, mut secrets: Secrets, root: &Path, size: Size) -> Self {
        secrets.begin_recording();
        Self {
            writer,
            secrets,
            finder: PasswordFinder::new(size),
            hidden: HiddenTyping::default(),
            redactor: Redactor::default(),
            pause: RecordingPause::default(),
            anchor: Default::default(),
            last_output: Duration::ZERO,
            last_step: Duration::ZERO,
            last_event: Duration::ZERO,
            tty: None,
            known_values: ValueSearch::new(root, names_here()),
            live: None,
            path: None,
        }
    }

    pub fn is_kept(&self) -> bool {
        self.writer.is_some()
    }

    pub fn time(&self, now: Duration) -> Duration {
        self.anchor.0 + now.saturating_sub(self.anchor.1)
    }

    /// Sets the clock so that the next step comes `gap` after the last, and at least `quiet` after any output.
    pub fn retime(&mut self, now: Duration, gap: Duration, quiet: Duration) {
        self.anchor = ((self.last_step + gap).max(self.last_output + quiet).max(self.last_event), now);
    }

    pub fn record(&mut self, now: Duration, event: Event) {
        if !self.is_kept() {
            return;
        }
        // These only remark on what is around them. With a time of their own, they would store how long a
        // replay waited as a pause of the recording.
        let is_remark = matches!(event, Event::Assertion(_) | Event::Wait(_) | Event::Remark(_));
        let time = if is_remark { self.last_event } else { self.time(now) };
        self.last_event = time;
        let known = self.known_values.found_in(&event);
        match event {
            Event::Output(_) | Event::Http(_) => self.last_output = time,
            _ if event.is_step() => self.last_step = time,
            _ => {}
        }
        for event in known.into_iter().chain([event]) {
            let events = self.finder.pass(Timed { time, event }, &mut self.secrets);
            self.pass_on(events);
        }
    }

    /// Takes the events that the `PasswordFinder` has released.
    fn pass_on(&mut self, events: Vec<Timed>) {
        for timed in events {
            let events = self.hidden.pass(timed, &mut self.secrets);
            self.write(events);
        }
    }

    fn decide_keys(&mut self, tty: Option<TtyMode>) {
        let events = self.finder.finish(tty, &mut self.secrets);
        self.pass_on(events);
    }

    pub fn record_tty(&mut self, now: Duration, tty: TtyMode) {
        if self.tty.replace(tty) != Some(tty) {
            self.end_hidden_keys();
            self.record(now, Event::Tty(tty));
        }
    }

    /// Records an input that is whole: it is not the start of a secret that the next one goes on with.
    pub fn record_whole_input(&mut self, now: Duration, input: Template) {
        self.record(now, Event::Input(input));
        if let Some(writer) = &mut self.writer {
            self.redactor.end_input(&mut self.secrets, &mut storing(&mut self.pause, &mut self.live, writer));
        }
    }

    fn record_hidden_keys(&mut self, now: Duration, keys: &[u8], tty: TtyMode) {
        let begun = if tty == TtyMode::PASSWORD { self.finder.take_begun_line() } else { Vec::new() };
        self.decide_keys(Some(tty));
        self.hidden.begin_with(self.time(now), begun);
        let events = self.hidden.type_keys(self.time(now), keys, tty.canonical, &mut self.secrets);
        self.write(events);
    }

    pub fn is_amid_hidden_keys(&self) -> bool {
        self.hidden.is_open()
    }

    pub fn end_hidden_keys(&mut self) {
        let events = self.hidden.close(&mut self.secrets);
        self.write(events);
    }

    fn write(&mut self, events: Vec<Timed>) {
        let Some(writer) = &mut self.writer else { return };
        for timed in events {
            self.redactor.push(
                timed,
                &mut self.secrets,
                &mut storing(&mut self.pause, &mut self.live, writer),
            );
        }
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_on()
    }

    pub fn toggle_pause(&mut self, now: Duration, size: Size) {
        self.decide_keys(None);
        self.end_hidden_keys();
        let time = self.time(now);
        let Some(writer) = &mut self.writer else { return };
        // What the redactor holds back belongs before the switch.
        self.redactor.finish(&mut self.secrets, &mut storing(&mut self.pause, &mut self.live, writer));
        if self.pause.is_on() { self.pause.end(time, writer) } else { self.pause.begin(time, size, writer) }
    }

    /// Only a live cast is read before it is finished.
    pub fn flush(&mut self) {
        self.writer.iter_mut().filter(|_| self.live.is_some()).for_each(Writer::flush);
    }

    /// Redacts the cast again if a new secret is known. Gives when that is next due.
    fn keep_safe(&mut self, now: Duration) -> Option<Duration> {
        let (live, writer) = self.live.as_mut().zip(self.writer.as_mut())?;
        if live.due(&self.secrets).is_some() {
            self.redactor.search_again(&self.secrets);
        }
        live.keep_safe(now, writer, &mut self.secrets);
        live.due(&self.secrets)
    }

    pub fn finish(&mut self) -> Result<()> {
        self.decide_keys(None);
        self.end_hidden_keys();
        let Some(mut writer) = self.writer.take() else { return Ok(()) };
        self.redactor.finish(&mut self.secrets, &mut |timed| self.pause.pass(timed, &mut writer));
        self.path = Some(writer.path().to_owned());
        writer.finish()
    }
}

/// Writes a redacted event, unless the recording is paused.
fn storing(
    pause: &mut RecordingPause,
    live: &mut Option<LiveCast>,
    writer: &mut Writer,
) -> impl FnMut(Timed) {
    |timed| {
        live.iter_mut().filter(|_| !pause.is_on()).for_each(|live| live.note(&timed));
        pause.pass(timed, writer);
    }
}

impl Session {
    /// Whether the program is waiting to read `keys`. Ask before they are sent.
    pub(super) fn reading(&mut self, keys: &[u8], tty: TtyMode) -> Reading {
        if !self.keeps_cast() || !self.sink.finder.needs_reading(keys, tty) {
            return Reading::Unknown;
        }
        if self.program.has_unread_input() {
            return Reading::Later;
        }
        match self.program.activity() {
            activity if activity.listens() => Reading::Waits,
            Activity::Waiting(_) | Activity::AtRest(_) => Reading::Later,
            Activity::Busy => Reading::Busy,
            _ => Reading::Unknown,
        }
    }

    /// Stores the keys that were just sent, with a gap for those that are a password.
    pub(super) fn record_keys(&mut self, now: Duration, keys: &[u8], tty: TtyMode, reading: Reading) {
        let sink = &mut self.sink;
        // A careless prompt leaves echo on.
        let is_shown_password = tty == TtyMode::COOKED
            && (sink.is_amid_hidden_keys()
                || reading == Reading::Waits && sink.finder.is_at_password_prompt());
        if self.sent.types_secretly || tty == TtyMode::PASSWORD || is_shown_password {
            let was_amid = sink.is_amid_hidden_keys();
            sink.record_hidden_keys(now, keys, tty);
            // The keys of a password are one step in the cast.
            if was_amid && sink.is_amid_hidden_keys() {
                self.sent.steps -= 1;
                self.notes.step_times.pop();
            }
        } else if sink.is_kept() {
            let time = sink.time(now);
            (sink.last_event, sink.last_step) = (time, time);
            let events =
                sink.finder.type_keys((time, self.sent.steps), keys, (tty, reading), &mut sink.secrets);
            sink.pass_on(events);
        }
    }

    /// Writes all that can be written. Gives when to call it again, if something waits.
    pub(super) fn flush_cast(&mut self) -> Option<Duration> {
        let (now, sink, program) = (self.program.now(), &mut self.sink, &mut self.program);
        let terminal = || (program.tty_mode(), program.has_unread_input());
        let events = sink.finder.look(sink.time(now), terminal, &mut sink.secrets);
        sink.pass_on(events);
        let next_scrub = sink.keep_safe(now);
        sink.flush();
        sink.finder.next_look(sink.time(now)).map(|wait| now + wait).into_iter().chain(next_scrub).min()
    }

    /// Redacts what is already in the session's cast, which is at `path`, and gives it `header`.
    pub fn scrub_cast(&mut self, path: &Path, header: Header) -> Result<()> {
        if let Some(writer) = &mut self.sink.writer {
            writer.check()?;
            *writer = secrets::scrub(path, path, header, &mut self.sink.secrets)?;
        }
        Ok(())
    }

    /// The screen as it may be shown to someone, and its scrollback if that is wanted.
    pub fn shown_screen(&mut self, with_scrollback: bool) -> (Screen, Option<Scrollback>) {
        let screen = self.screen();
        // Also where it is not wanted: a secret may have wrapped at the top of the screen.
        let scrollback = self.scrollback().filter(|_| with_scrollback || !self.sink.secrets.is_empty());
        let (screen, scrollback) = self.sink.secrets.conceal(&screen, scrollback);
        (screen, scrollback.filter(|_| with_scrollback))
    }
}
