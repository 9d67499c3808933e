//! Steps: the one language of `--exec`, `--script`, named sessions and MCP. docs/reference.md describes it.

mod assertions;
mod handler;
mod keyboard;
mod listing;
mod parse;
mod pointer;
mod raw;
mod repairs;
mod revise;
mod revision;
mod run;
mod step;
mod tape;
mod waits;
mod words;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::handler::read_handler;
pub use self::listing::Listing;
pub use self::listing::pieces::{Piece, PieceKind, split as pieces};
pub use self::repairs::Repairs;
pub use self::revision::Revision;
use self::run::Runner;
use self::step::Step;
use self::tape::VhsTape;
use self::words::ScriptPosition;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::MAX_TEXT_FILE_BYTES;
use crate::base::text::{BYTE_ORDER_MARK, read_file};
use crate::judge::Masks;
use crate::run::session::{Recorder, Session, StartOptions};

/// Steps that are known to be well-formed.
#[derive(Clone, Debug)]
pub struct Script {
    source_name: String,
    steps: Vec<(ScriptPosition, Step)>,
    /// Only a tape says how its program starts.
    start: Option<tape::TapeStart>,
}

/// Before which steps the screen is left to settle, so that they are checkpoints of the recording.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checkpoints {
    None,
    /// All but the first input and the looks: the caller's own pause comes before the next call.
    BetweenInputs,
    All,
}

/// What steps need beyond their session.
pub struct StepContext<'a> {
    /// Where the relative paths of `screenshot` and `debug` start.
    pub folder: PathBuf,
    /// Masked cells do not keep a screen from being settled.
    pub masks: Arc<Masks>,
    pub checkpoints: Checkpoints,
    /// Takes what `screenshot -` and `debug -` print.
    pub print: &'a mut dyn FnMut(&[u8]) -> Result<()>,
}

impl StepContext<'_> {
    /// Waits until the program has dealt with its input so far, and its screen has settled.
    pub fn come_to_rest(&mut self, session: &mut Session) -> Result<()> {
        let mut runner = Runner::new(session, self)?;
        runner.catch_up().and_then(|()| runner.settle())
    }
}

impl Script {
    /// Errors start with `source_name:LINE:COLUMN`.
    pub fn parse(text: &str, source_name: &str) -> Result<Self> {
        if text.len() as u64 > MAX_TEXT_FILE_BYTES {
            let limit = MAX_TEXT_FILE_BYTES >> 20;
            return Err(
                Error::invalid(format!("the steps are past the limit of {limit} MiB")).at(source_name)
            );
        }
        let text = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n");
        let steps = words::split(&text).and_then(|sentences| {
            sentences.iter().map(|words| Ok((words[0].position, parse::step(words, &text)?))).collect()
        });
        let steps = steps.map_err(|(position, error)| error.at(format_args!("{source_name}:{position}")))?;
        Ok(Self { source_name: source_name.to_owned(), steps, start: None })
    }

    /// The one step that types `text`, in which each kind of line end presses Enter once.
    pub fn typing(text: &str) -> Self {
        let step = Step::Type(text.replace("\r\n", "\n"));
        Self { source_name: "text".to_owned(), steps: vec![(ScriptPosition::START, step)], start: None }
    }

    /// A file of steps, or a tape of VHS if its name ends in `.tape`.
    pub fn read(path: &Path) -> Result<Self> {
        let (text, source_name) = (read_file(path)?, path.display().to_string());
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tape")) {
            return Self::parse(&text, &source_name);
        }
        let VhsTape { steps, start, .. } = VhsTape::parse(&text, path)?;
        Ok(Self { source_name, steps, start: Some(start) })
    }

    /// For steps that are all that a command does. With none, it would pass and have checked nothing.
    pub fn non_empty(self) -> Result<Self> {
        if !self.steps.is_empty() {
            return Ok(self);
        }
        Err(Error::invalid("there are no steps")
            .at(&self.source_name)
            .with_hint("to only look at a program, use `wait-idle` or `wait-exit`"))
    }

    /// Adds what the steps need to how their program is started. Gives what the user should be told.
    pub fn prepare(&self, options: &mut StartOptions) -> Result<Vec<String>> {
        options.typed_secrets.extend(self.secrets().map(str::to_owned));
        self.start.as_ref().map_or(Ok(Vec::new()), |start| start.apply_to(options))
    }

    /// The variables that `secret` steps type. The session's secrets must hold their values.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|(_, step)| match step {
            Step::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether it sends input before any step has looked for something on the screen.
    pub fn starts_with_input(&self) -> bool {
        use Step::*;
        let is_input = |step: &Step| match step {
            Type(..) | Line(..) | Paste(..) | Secret(..) | Keys(..) | Raw(..) | Click(..) | Drag(..) => {
                Some(true)
            }
            WaitFor(..) | WaitOutput(..) | Expect(..) | ClickText(..) => Some(false),
            _ => None,
        };
        self.steps.iter().find_map(|(_, step)| is_input(step)).unwrap_or(false)
    }

    pub fn has_side_commands(&self) -> bool {
        self.steps.iter().any(|(_, step)| matches!(step, Step::Shell(..) | Step::Check(..)))
    }

    /// Runs the steps, each a checkpoint if a cast is kept, and lets the program deal with the last of their input.
    pub fn drive(
        &self,
        recorder: &mut Recorder,
        folder: PathBuf,
        print: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let Recorder { session, masks, .. } = recorder;
        let checkpoints = if session.keeps_cast() { Checkpoints::All } else { Checkpoints::None };
        let mut context = StepContext { folder, masks: Arc::clone(masks), checkpoints, print };
        self.run(session, &mut context)?;
        Runner::new(session, &mut context)?.catch_up()
    }

    /// Stops at the first step that fails. Its error shows the screen.
    pub fn run(&self, session: &mut Session, context: &mut StepContext) -> Result<()> {
        let mut runner = Runner::new(session, context)?;
        self.steps.iter().try_for_each(|(position, step)| {
            runner.run(step).map_err(|error| match error.kind() {
                ErrorKind::Interrupted => error,
                _ => runner.explain(error).at(format_args!("{}:{position}", self.source_name)),
            })?;
            if let Some(assertion) = step.assertion() {
                runner.session.store_assertion(assertion.into());
            }
            Ok(())
        })
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::StepFailed, message)
}
