//! The one I/O loop: a program on its terminal, its screen, and the cast being written.
//! A keyboard, a script, a recording and a socket are only different sources of input to it.

mod answers;
mod changes;
mod clock;
mod console;
mod cwd;
mod decoder;
mod drawn;
pub mod environment;
mod handlers;
mod handover;
mod holds;
mod hotkeys;
mod launch;
mod lookout;
mod named_files;
mod observing;
mod options;
mod pacing;
mod parts;
mod pause;
mod pump;
mod recorded;
mod recorder;
mod remote;
mod side_commands;
mod tape;
mod traffic;

use std::sync::Arc;
use std::time::Duration;

pub use answers::Answers;
pub use handlers::{Handlers, ReadSteps, Remedy};
pub use holds::PresetHolds;
pub use hotkeys::{Hotkeys, Typed};
pub use launch::{Launch, program_sha256};
pub use named_files::named_files;

pub use options::{StartOptions, argv, command_words, parse_variable};
pub use pacing::{LastInput, Obstacle, OnWaiting};
pub use parts::{Scrolled, Watcher};
pub use recorded::Recorded;
pub use recorder::{CastTarget, Front, Recorder, Setting};
pub use remote::{Message, Remote};
pub use side_commands::SideStep;

use self::console::Console;
use self::drawn::BeforeInput;
use self::lookout::Lookout;
use self::observing::Notes;
use self::pacing::Pacing;
use self::parts::{Callers, Gathered, Sent, Terminal};
use self::remote::Inbox;
use self::tape::Tape;
use crate::cast::{Awaited, EndReason, Ending, Event, Playback, Template, Unsettled, Writer};
use crate::compare::SETTLE;
use crate::error::{Error, ErrorKind, Result};
use crate::pty::{Activity, Effect, MemoryProgram, Program, Reaction};
use crate::screen::{Modes, Screen, Scrollback};
use crate::secrets::Secrets;
use crate::values::{ExitStatus, LeftBehind, Leftovers, Size, TtyMode};

/// How and when the program ended.
#[derive(Clone)]
struct Stopped {
    at: Duration,
    ending: Ending,
    status: ExitStatus,
    leftovers: Option<Leftovers>,
}

pub struct Session {
    /// Before `launch`, so that the program ends before its sandbox is removed.
    program: Box<dyn Program>,
    launch: Launch,
    pub pacing: Pacing,
    pub handlers: Handlers,
    lookout: Lookout,
    pub notes: Notes,
    stopped: Option<Stopped>,
    tape: Tape,
    pub terminal: Terminal,
    pub sent: Sent,
    pub callers: Callers,
    pub gathered: Gathered,
}

impl Session {
    pub fn new(
        program: Box<dyn Program>,
        launch: Launch,
        size: Size,
        cast: Option<Writer>,
        secrets: Secrets,
    ) -> Self {
        Self {
            tape: Tape::new(cast, secrets, &launch.root),
            program,
            launch,
            pacing: Pacing::default(),
            handlers: Handlers::default(),
            lookout: Lookout::default(),
            notes: Notes::default(),
            stopped: None,
            terminal: Terminal::new(size),
            sent: Sent::default(),
            callers: Callers::default(),
            gathered: Gathered::default(),
        }
    }

    /// A session with no process and no cast, that keeps its scrollback.
    pub fn in_memory(program: MemoryProgram, size: Size) -> Self {
        let mut session = Self::new(Box::new(program), Launch::default(), size, None, Secrets::default());
        session.terminal.scrolled = Scrolled::Kept(Scrollback::new(size));
        session
    }

    /// A recording's last screen, with its program gone, for steps that only look.
    pub fn ended(playback: Playback, status: ExitStatus) -> Result<Self> {
        let exit = |start: &mut Reaction| _ = start.then(Effect::Exit(status));
        let mut session = Self::in_memory(MemoryProgram::new(exit, |_, _| {}), playback.reader.header.size);
        session.terminal.emulator = playback.emulator;
        session.terminal.scrolled = playback.scrollback.map_or(Scrolled::Dropped, Scrolled::Kept);
        session.pump(None).map(|()| session)
    }

    /// The time since the program started. Deadlines are on this clock.
    pub fn now(&self) -> Duration {
        self.program.now()
    }

    /// The same `Arc` until there is new output or a resize.
    pub fn screen(&mut self) -> Arc<Screen> {
        Arc::clone(self.terminal.screen.get_or_insert_with(|| Arc::new(self.terminal.emulator.screen())))
    }

    pub fn scrollback(&self) -> Option<&Scrollback> {
        match &self.terminal.scrolled {
            Scrolled::Kept(scrollback) => Some(scrollback),
            Scrolled::Compared(lines) => lines.copy.as_ref(),
            Scrolled::Dropped => None,
        }
    }

    pub fn modes(&self) -> Modes {
        self.terminal.emulator.modes()
    }

    pub fn size(&self) -> Size {
        self.terminal.emulator.size()
    }

    pub fn tty_mode(&self) -> TtyMode {
        self.program.tty_mode()
    }

    pub fn pid(&self) -> Option<u32> {
        self.program.pid()
    }

    /// Known once the program has exited and all its output is in.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.program.exit_status()
    }

    pub fn last_output_at(&self) -> Option<Duration> {
        self.terminal.last_output_at
    }

    /// When the program was last typed at, resized, or stirred by a side command.
    pub fn last_input_at(&self) -> Option<Duration> {
        self.sent.last_input_at
    }

    pub fn keeps_cast(&self) -> bool {
        self.tape.is_kept()
    }

    pub fn secrets(&mut self) -> &mut Secrets {
        &mut self.tape.secrets
    }

    pub fn has_unread_input(&mut self) -> bool {
        self.program.has_unread_input()
    }

    pub fn activity(&mut self) -> Activity {
        let activity = self.activity_with_traffic();
        // A program may be asleep with its input still on the way, or its output.
        if self.keeps_cast() {
            let is_behind =
                activity != Activity::Busy && self.program.has_unread_input() && activity.listens();
            self.lookout.note(if is_behind { &Activity::Busy } else { &activity }, self.program.now());
        }
        activity
    }

    /// All that the program was seen to wait for since the last step.
    pub fn awaited(&self) -> Awaited {
        self.lookout.seen()
    }

    /// The lines that are new since the last input, without its echo.
    pub fn drawn_since_input(&mut self) -> String {
        let screen = self.screen();
        self.sent.before_input.drawn_since(&screen, self.scrollback())
    }

    pub fn remote(&mut self) -> Result<Remote> {
        let inbox = self.callers.inbox.take().map_or_else(Inbox::new, Ok)?;
        Ok(self.callers.inbox.insert(inbox).remote.clone())
    }

    pub fn watch(&mut self, watcher: Option<Watcher>) {
        self.terminal.watcher = watcher;
    }

    /// Sends keys in one write. At a password prompt they are stored as a secret.
    pub fn type_keys(&mut self, keys: &[u8]) {
        if self.handlers.is_running {
            self.program.write(keys);
            self.sent.last_input = LastInput::of(keys);
            return self.stir(self.now());
        }
        self.observe();
        self.take_traffic();
        self.step_clock();
        let (now, tty) = (self.now(), self.tty_mode());
        let is_typed_ahead = self.keeps_cast() && !self.tape.is_amid_hidden_keys() && self.is_behind();
        self.write_input(keys, now);
        self.tape.record_tty(now, tty);
        if is_typed_ahead {
            self.tape.record(now, Event::Unsettled(Unsettled::TypedAhead));
        }
        if self.sent.types_secretly || tty == TtyMode::PASSWORD {
            self.tape.record_hidden_keys(now, keys, tty);
        } else {
            self.tape.record(now, Event::Input(Template::of(keys)));
        }
    }

    /// Whether the screen is still to show the effect of earlier input, though it may look settled.
    /// Asking `/proc` takes too long to do before every key, and a program that answered is not behind.
    fn is_behind(&mut self) -> bool {
        if self.lookout.has_settled(self.now()) {
            return false;
        }
        let seems_settled = self.now() - self.sent.last_input_at.unwrap_or_default() >= SETTLE;
        let is_silent =
            self.terminal.last_output_at.is_none() || self.terminal.last_output_at < self.sent.last_input_at;
        seems_settled && (self.program.has_unread_input() || (is_silent && self.activity() == Activity::Busy))
    }

    /// Sends an input in one write with its gaps filled, and stores it as it is.
    pub fn send(&mut self, input: &Template) -> Result<()> {
        self.observe();
        self.step_clock();
        let (now, tty) = (self.now(), self.tty_mode());
        self.write_input(&self.fill(input)?, now);
        self.tape.record_tty(now, tty);
        self.tape.record_whole_input(now, input.clone());
        Ok(())
    }

    fn write_input(&mut self, bytes: &[u8], now: Duration) {
        // Only steps ask what is new, and they keep the scrollback.
        if self.scrollback().is_some() {
            let screen = self.screen();
            self.sent.before_input =
                self.scrollback().map(|lines| BeforeInput::new(screen, lines, bytes)).unwrap_or_default();
        }
        self.program.write(bytes);
        self.record_awaited(now);
        self.sent.last_input = LastInput::of(bytes);
        self.stir(now);
        self.sent.steps += 1;
    }

    /// The program has been given something to do.
    fn stir(&mut self, now: Duration) {
        self.sent.last_input_at = Some(now);
        (self.pacing.took_input_at, self.pacing.has_taken_input) = (now, false);
        self.lookout.note_traffic(now);
    }

    fn record_awaited(&mut self, now: Duration) {
        // The keys of a password are one step.
        if !self.tape.is_amid_hidden_keys()
            && let Some(awaited) = self.lookout.at_step(now)
        {
            self.tape.record(now, Event::Awaited(awaited));
        }
    }

    /// Notes that a `wait` step begins, which a replay will watch.
    pub fn note_wait(&mut self, time: Duration) {
        if !time.is_zero() && !self.handlers.is_running {
            self.tape.record(self.now(), Event::Wait(time));
        }
    }

    fn fill(&self, template: &Template) -> Result<Vec<u8>> {
        template.fill(&self.launch.root, |name| self.tape.secrets.value(name))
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

    pub fn mark(&mut self, name: &str) {
        self.observe();
        self.sent.markers += 1;
        self.record_step(Event::Marker(name.to_owned()));
    }

    fn record_step(&mut self, event: Event) {
        self.sent.steps += 1;
        self.record_awaited(self.now());
        self.tape.record(self.now(), event);
    }

    /// Makes the next step stand in the cast as it did in a recording: `gap` after the step before,
    /// and a checkpoint exactly if it was one.
    pub fn retime(&mut self, gap: Duration, unsettled: Option<Unsettled>) {
        let needs_quiet =
            unsettled.is_none() && self.exit_status().is_none() && !self.lookout.has_settled(self.now());
        let quiet = if needs_quiet { SETTLE } else { Duration::ZERO };
        self.tape.retime(self.now(), gap, quiet);
        if let Some(why) = unsettled {
            self.tape.record(self.now(), Event::Unsettled(why));
        }
    }

    /// Ends the program, unless it has exited. The cast will give `reason` if tuirec ended it.
    /// The screen stays as it was before that.
    pub fn stop(&mut self, reason: EndReason) {
        self.stopped = Some(self.end_program(reason));
    }

    /// Known once the program has been stopped.
    pub fn left_behind(&self) -> LeftBehind {
        let leftovers = self.stopped.as_ref().and_then(|stopped| stopped.leftovers.clone());
        LeftBehind { settings: self.terminal.emulator.troubling_settings(), leftovers }
    }

    fn end_program(&mut self, reason: EndReason) -> Stopped {
        if let Some(stopped) = self.stopped.clone() {
            return stopped;
        }
        self.observe();
        let (at, exited) = (self.now(), self.exit_status());
        let rest = self.terminal.decoder.finish();
        if !rest.is_empty() {
            self.take_text(rest);
        }
        if exited.is_none() {
            self.record_awaited(at);
        }
        let leftovers = exited.as_ref().and_then(|_| self.program.leftovers());
        // What a person started with `nohup` goes on, as it would have without tuirec.
        if exited.is_some() && self.callers.console.as_ref().is_some_and(Console::has_keyboard) {
            self.program.release();
        }
        let ending = exited.map_or(Ending::Ended(reason), Ending::Exited);
        Stopped { at, ending, leftovers, status: self.program.end() }
    }

    /// Stops the program and ends the cast. `changed_files` is asked once nothing runs any more.
    pub fn finish(
        &mut self,
        reason: EndReason,
        changed_files: impl FnOnce() -> Vec<String>,
    ) -> Result<ExitStatus> {
        let has_failed = reason == EndReason::Failure;
        let Stopped { at, ending, status, leftovers } = self.end_program(reason);
        if let Some(mut console) = self.callers.console.take() {
            if self.sent.types_secretly || self.tape.is_paused() {
                console.colour_cursor(None);
            }
            console.close(&self.terminal.emulator);
        }
        self.store_files(at);
        self.finish_traffic(at);
        let changed = Some(changed_files()).filter(|files| !files.is_empty()).map(Event::Changed);
        let cause = match &ending {
            // Also if the program had exited by itself: such a recording must never pass.
            _ if has_failed => Some(Event::Ended(EndReason::Failure)),
            Ending::Exited(status) => status.signal.clone().map(Event::Signal),
            Ending::Ended(reason) => Some(Event::Ended(reason.clone())),
            Ending::Unknown => None,
        };
        for event in changed
            .into_iter()
            .chain(leftovers.map(Event::Leftovers))
            .chain(cause)
            .chain([Event::Exit(status.code)])
        {
            self.tape.record(at, event);
        }
        self.tape.finish()?;
        Ok(status)
    }
}

/// The error of a step that needs the program after it has gone.
pub fn has_exited(status: &ExitStatus) -> Error {
    Error::new(ErrorKind::StepFailed, format!("the program has exited ({status})"))
}
