//! The parts of a session's state.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::Launch;
use super::answers::{Answers, HeldAnswers};
use super::clock::Dates;
use super::console::Console;
use super::decoder::Decoder;
use super::drawn::BeforeInput;
use super::pacing::LastInput;
use super::remote::Inbox;
use crate::base::{ExitStatus, Leftovers, Size};
use crate::judge::ScrolledLines;
use crate::recording::cast::Ending;
use crate::recording::probe::Call;
use crate::recording::secrets::ScreenRedactor;
use crate::terminal::screen::{Emulator, History, Screen, Scrollback};

/// What becomes of lines that scroll off.
pub enum Scrolled {
    Dropped,
    Kept(Scrollback),
    Compared(ScrolledLines),
}

impl Scrolled {
    pub(super) fn history(&mut self) -> Option<&mut dyn History> {
        match self {
            Self::Dropped => None,
            Self::Kept(scrollback) => Some(scrollback),
            Self::Compared(lines) => Some(lines),
        }
    }
}

/// Is shown each new screen.
pub type Watcher = Box<dyn FnMut(&Arc<Screen>) + Send>;

/// The emulated terminal: all that output changes.
pub struct EmulatedTerminal {
    pub(super) emulator: Emulator,
    /// The emulator's screen, until it changes.
    pub(super) screen: Option<Arc<Screen>>,
    pub scrolled: Scrolled,
    /// `None` where a real terminal answers.
    pub answers: Option<Answers>,
    pub(super) held_answers: HeldAnswers,
    pub(super) decoder: Decoder,
    pub(super) screen_redactor: ScreenRedactor,
    pub(super) watcher: Option<Watcher>,
    pub(super) buffer: Box<[u8]>,
    pub(super) last_output_at: Option<Duration>,
}

/// What has been done to the program so far.
#[derive(Default)]
pub struct Sent {
    pub(super) steps: usize,
    pub(super) markers: usize,
    pub last_input: LastInput,
    pub(super) last_input_at: Option<Duration>,
    pub(super) before_input: BeforeInput,
    /// The latest requests and MCP messages since the last input, as `expect-request` sees them.
    pub(super) requests_since: Vec<String>,
    /// The column and row where steps left the mouse.
    pub pointer: Option<(u16, u16)>,
    pub(super) types_secretly: bool,
    pub(super) dates: Dates,
}

impl Sent {
    pub(super) fn to(launch: &Launch) -> Self {
        let stored = launch.start_date.map(|date| (date, Duration::ZERO));
        Self {
            dates: Dates { is_fixed: launch.has_fixed_clock, stored, at_next_step: None },
            ..Self::default()
        }
    }
}

/// Who can reach the session from outside the loop.
#[derive(Default)]
pub struct Callers {
    pub(super) console: Option<Console>,
    pub(super) inbox: Option<Inbox>,
    /// While this is true, each wait ends with an error.
    pub interrupter: Option<Arc<AtomicBool>>,
}

/// What the session collects for its caller, besides the cast.
#[derive(Default)]
pub struct Gathered {
    /// Each call so far, redacted, with the step that it came before.
    pub probes: Vec<(usize, Call)>,
    /// The files that steps wrote, which do not count as the program's changes.
    pub own_files: Vec<PathBuf>,
    /// What steps have to tell besides their result.
    pub notices: Vec<String>,
    /// Collects what side commands print, unless it is `None`.
    pub side_output: Option<String>,
}

impl EmulatedTerminal {
    pub(super) fn new(size: Size) -> Self {
        Self {
            emulator: Emulator::new(size),
            screen: None,
            scrolled: Scrolled::Dropped,
            answers: Some(Answers::default()),
            held_answers: HeldAnswers::default(),
            decoder: Decoder::default(),
            screen_redactor: ScreenRedactor::default(),
            watcher: None,
            buffer: vec![0; 1 << 16].into(),
            last_output_at: None,
        }
    }
}

/// How and when the program ended.
#[derive(Clone)]
pub(super) struct Stopped {
    pub at: Duration,
    pub ending: Ending,
    pub status: ExitStatus,
    pub leftovers: Option<Leftovers>,
}
