//! The one I/O loop: a program on its terminal, its screen, and the cast being written.
//! A keyboard, a script, a recording and a socket are only different sources of input to it.

mod acting;
mod answers;
mod cast_sink;
mod clock;
mod console;
mod cost_meter;
mod cwd;
mod decoder;
mod drawn;
mod ending;
pub mod environment;
mod handlers;
mod handover;
mod holds;
mod hotkeys;
mod isolation;
mod known_values;
mod launch;
mod live_cast;
mod named_files;
mod observing;
mod options;
mod pacing;
mod parts;
mod pause;
mod program_hashes;
mod pump;
mod recorded;
mod recorder;
mod remote;
mod side_commands;
mod traffic;
mod wait_sampler;

use std::sync::Arc;
use std::time::Duration;

pub use answers::Answers;
pub use clock::TimeOptions;
pub use cost_meter::CostMeter;
pub use handlers::{HandlerSteps, Handlers, ReadSteps};
pub use holds::PresetHolds;
pub use hotkeys::{Hotkeys, Typed};
pub use known_values::names_here;
pub use launch::Launch;
pub use named_files::{HashedProgram, NamedFile, named_files, note_build};

pub use options::{StartOptions, argv, command_words, parse_variable};
pub use pacing::{LastInput, Obstacle, OnWaiting};
pub use parts::{Scrolled, Watcher};
pub use recorded::Recorded;
pub use recorder::{CastTarget, Frontend, Recorder, Setting};
pub use remote::{Remote, RemoteMessage};
pub use side_commands::SideStep;

use self::cast_sink::CastSink;
use self::observing::Notes;
use self::pacing::Pacing;
use self::parts::{Callers, EmulatedTerminal, Gathered, Sent, Stopped};
use self::remote::Inbox;
use self::wait_sampler::WaitSampler;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::{ExitStatus, Size, TtyMode};
use crate::judge::ScreenView;
use crate::os::{Activity, Effect, MemoryProgram, Program, Reaction, Usage};
use crate::recording::cast::{Playback, Writer};
use crate::recording::secrets::Secrets;
use crate::terminal::screen::{DrawingCounts, Modes, Screen, Scrollback};

pub struct Session {
    /// Before `launch`, so that the program ends before its sandbox is removed.
    program: Box<dyn Program>,
    launch: Launch,
    pub pacing: Pacing,
    pub handlers: Handlers,
    sampler: WaitSampler,
    pub notes: Notes,
    stopped: Option<Stopped>,
    sink: CastSink,
    pub terminal: EmulatedTerminal,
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
            sink: CastSink::new(cast, secrets, &launch.root, size),
            sent: Sent::to(&launch),
            program,
            launch,
            pacing: Pacing::default(),
            handlers: Handlers::default(),
            sampler: WaitSampler::start(),
            notes: Notes::default(),
            stopped: None,
            terminal: EmulatedTerminal::new(size),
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

    /// `screen`, with the lines that have scrolled off since the last checkpoint.
    pub fn view<'a>(&'a self, screen: &'a Screen) -> ScreenView<'a> {
        let scrolled = match &self.terminal.scrolled {
            Scrolled::Compared(lines) => Some(lines),
            _ => None,
        };
        ScreenView { screen, scrolled }
    }

    /// The scrolled-off lines so far have been compared.
    pub fn pass_checkpoint(&mut self) {
        if let Scrolled::Compared(lines) = &mut self.terminal.scrolled {
            lines.clear();
        }
    }

    pub fn drawn(&self) -> DrawingCounts {
        self.terminal.emulator.drawn()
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

    /// When the program was last typed at, resized, or a side command began.
    pub fn last_input_at(&self) -> Option<Duration> {
        self.sent.last_input_at
    }

    pub fn keeps_cast(&self) -> bool {
        self.sink.is_kept()
    }

    pub fn secrets(&mut self) -> &mut Secrets {
        &mut self.sink.secrets
    }

    pub fn usage(&mut self) -> Usage {
        self.program.usage()
    }

    pub fn has_unread_input(&mut self) -> bool {
        self.program.has_unread_input()
    }

    pub fn activity(&mut self) -> Activity {
        let activity = self.activity_with_traffic();
        let activity = self.answer_if_asleep(activity);
        // A program may be asleep with its input still on the way, or its output.
        if self.keeps_cast() {
            let is_behind =
                activity != Activity::Busy && self.program.has_unread_input() && activity.listens();
            self.sampler.note(if is_behind { &Activity::Busy } else { &activity }, self.program.now());
        }
        activity
    }

    /// The lines that are new since the last input, without its echo.
    pub fn drawn_since_input(&mut self) -> String {
        let screen = self.screen();
        self.sent.before_input.drawn_since(&screen, self.scrollback())
    }

    pub fn remote(&mut self) -> Result<Remote> {
        let inbox = self.callers.inbox.take().map_or_else(Inbox::new, Ok)?;
        Ok(self.callers.inbox.insert(inbox).sender())
    }

    pub fn watch(&mut self, watcher: Option<Watcher>) {
        self.terminal.watcher = watcher;
    }
}

/// The error of a step that needs the program after it has gone.
pub fn has_exited(status: &ExitStatus) -> Error {
    Error::new(ErrorKind::StepFailed, format!("the program has exited ({status})"))
}
