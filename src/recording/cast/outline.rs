//! What one pass over a whole recording tells, before any screen is drawn.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Cost, EndReason, Event, Exchanges, Header, Names, Note, Observed, Position, Reader, Remark};
use crate::base::ExitStatus;
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::recording::SETTLE;
use crate::recording::probe::Call;
use crate::terminal::screen::{Emulator, Replies};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    /// tuirec ended the program, for this reason.
    Ended(EndReason),
    /// The recording does not say.
    #[default]
    Unknown,
}

impl Ending {
    pub fn status(&self) -> Option<&ExitStatus> {
        if let Self::Exited(status) = self { Some(status) } else { None }
    }

    /// Takes in one of the events that end a recording.
    pub fn observe(&mut self, event: &Event) {
        match (event, &mut *self) {
            (Event::Ended(reason), _) => *self = Self::Ended(reason.clone()),
            (Event::Signal(name), Self::Unknown) => {
                *self = Self::Exited(ExitStatus { code: 0, signal: Some(name.clone()) });
            }
            (Event::Exit(code), Self::Exited(status)) => status.code = *code,
            (Event::Exit(code), Self::Unknown) => *self = Self::Exited(ExitStatus::of_code(*code)),
            _ => {}
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => status.fmt(f),
            Self::Ended(EndReason::Failure) => f.write_str("a step failed"),
            Self::Ended(reason) => write!(f, "still running (ended by {})", one_line(&reason.to_string())),
            Self::Unknown => f.write_str("no exit status"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Outline {
    pub header: Header,
    pub duration: Duration,
    /// The end counts as a step.
    pub steps: usize,
    pub inputs: usize,
    pub markers: Vec<String>,
    pub ending: Ending,
    /// Why the recording is known to lack its end.
    pub incomplete: Option<String>,
    /// The recorder was paused, so some input or output is missing.
    pub has_gap: bool,
    /// The variables that replay needs.
    pub secrets: BTreeSet<String>,
    pub replies: Replies,
    /// Each probe call, with the step that it came before.
    pub probes: Vec<(usize, Call)>,
    pub exchanges: Arc<Exchanges>,
    pub changed_files: Vec<String>,
    pub observed: Observed,
    pub printed_root: Option<String>,
    pub names: Names,
    /// What a replay's run has cost, or else what the header holds.
    pub cost: Option<Cost>,
    /// In a replay's run, the steps whose screen is known to have come after no sleep that a person would notice.
    pub quick_steps: BTreeSet<usize>,
    /// For each side command, by its step, the time until the next step.
    pub shell_times: HashMap<usize, Duration>,
}

impl Outline {
    /// The secrets that a replay can do without, since no server checks them: with recorded HTTP, all
    /// that the program starts with, and the typed ones that a request carried.
    pub fn credentials(&self) -> BTreeSet<String> {
        let recipe = self.header.recipe.iter().filter(|recipe| recipe.records_http());
        let sent = self.exchanges.iter().flat_map(|exchange| exchange.request.credentials.iter().cloned());
        recipe.flat_map(|recipe| recipe.secrets().map(str::to_owned)).chain(sent).collect()
    }

    pub fn of(path: &Path) -> Result<Self> {
        Self::read(Reader::open(path)?)
    }

    pub fn read(reader: Reader) -> Result<Self> {
        let mut reader = reader.baseline();
        let mut outline = Self { header: reader.header.clone(), steps: 1, ..Self::default() };
        outline.cost = outline.header.recipe.as_ref().and_then(|recipe| recipe.cost.clone());
        let mut emulator = Emulator::without_screen(outline.header.size);
        outline.secrets.extend(reader.header.recipe.iter().flat_map(|r| r.secrets().map(str::to_owned)));
        let (mut has_exit, mut shell) = (false, None);
        while let Some(timed) = reader.next_event()? {
            outline.duration = timed.time;
            if matches!(timed.event, Event::Shell(_)) {
                outline.observed.take(outline.steps, timed.event.clone());
            }
            if let Some((step, began)) = shell {
                outline.shell_times.insert(step, timed.time - began);
            }
            if timed.event.is_step() {
                shell = matches!(timed.event, Event::Shell(_)).then_some((outline.steps, timed.time));
                outline.steps += 1;
            }
            outline.inputs += usize::from(matches!(timed.event, Event::Input(_)));
            if let Event::Input(keys) = &timed.event {
                outline.observed.typed.add(keys, outline.steps);
            }
            outline.ending.observe(&timed.event);
            has_exit |= matches!(timed.event, Event::Exit(_));
            match timed.event {
                Event::Output(text) => {
                    for question in emulator.feed(&text, None) {
                        outline.replies.note_query(question.query);
                    }
                }
                Event::Remark(Remark::Cost { measured, .. }) => outline.cost = Some(measured),
                Event::Remark(Remark::Checked { waited_ms: Some(ms), .. })
                    if Duration::from_millis(ms) < SETTLE =>
                {
                    outline.quick_steps.insert(outline.steps);
                }
                Event::Reply(reply) => outline.replies.note_reply(reply),
                Event::Input(template) | Event::Shell(template) => {
                    outline.secrets.extend(template.secrets().map(str::to_owned));
                }
                Event::Marker(name) => outline.markers.push(name),
                Event::Http(part) => {
                    let at = Position { step: outline.steps, time: timed.time };
                    Arc::make_mut(&mut outline.exchanges).add(at, part);
                }
                Event::Probe(call) => outline.probes.push((outline.steps, call)),
                Event::Changed(files) => outline.changed_files = files,
                Event::Gap => outline.has_gap = true,
                Event::Assertion(mut asserted) => {
                    for template in asserted.assertion.templates_mut() {
                        outline.secrets.extend(template.secrets().map(str::to_owned));
                    }
                    outline.observed.take(outline.steps, Event::Assertion(asserted));
                }
                Event::Note(Note::Name { of, value }) => drop(outline.names.insert(of, value)),
                Event::Root(root) => outline.printed_root = Some(root),
                other => outline.observed.take(outline.steps, other),
            }
        }
        outline.incomplete = incompleteness(&reader, has_exit);
        Ok(outline)
    }

    pub fn is_assert_only(&self) -> bool {
        self.header.recipe.as_ref().is_some_and(|recipe| recipe.assert_only)
    }

    pub fn require_assertion(&self) -> Result<()> {
        match self.is_assert_only() && !self.observed.has_assertions() {
            true => Err(Error::invalid(
                "nothing is checked: the recording is --assert-only, and has no assertion",
            )
            .with_hint("record it again with steps such as `wait-for`, `expect` or `check`")),
            false => Ok(()),
        }
    }

    /// Whether the steps that made the recording did not all succeed.
    pub fn has_failed(&self) -> bool {
        self.ending == Ending::Ended(EndReason::Failure)
    }

    /// A recording that lacks its end, or whose steps failed, must never pass for a whole one.
    pub fn require_complete(&self, path: &Path) -> Result<()> {
        let failed = self.has_failed().then_some("the recording failed: its steps did not reach their end");
        match self.incomplete.as_deref().or(failed) {
            Some(why) => Err(Error::invalid(why)
                .at(path.display())
                .with_hint("record it again; `tuirec show` prints what it has")),
            None => Ok(()),
        }
    }
}

/// Other recorders need not store an exit event, so only ours are known to lack one.
pub(super) fn incompleteness(reader: &Reader, has_exit: bool) -> Option<String> {
    match reader.cut_off_at() {
        Some(line) => Some(format!("the recording is incomplete: line {line} is cut off")),
        None if !has_exit && reader.header.own_recipe().is_some() => {
            Some("the recording is incomplete: it has no exit event".to_owned())
        }
        None => None,
    }
}
