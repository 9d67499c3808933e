//! What happens in a recording, and the code and data that each event is stored as.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Asserted, Awaited, EndReason, FileChanges, HttpEvent, Note, Remark, SentSignal, State, Template,
};
use crate::base::error::{Error, Result};
use crate::base::{ClockTime, Leftovers, Size, TtyMode};
use crate::recording::probe::Call;

/// The events that tuirec adds. `T` serves all that have no letter of their own, and names their `kind` in its data.
const PRIVATE_CODES: &str = "abcdefghjklnpqstuvwyzT";

#[derive(Clone, Debug, PartialEq)]
pub struct Timed {
    /// Since the recording began.
    pub time: Duration,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Output(String),
    Input(Template),
    Resize(Size),
    Marker(String),
    Exit(i32),
    /// The terminal's reply to a query.
    Reply(String),
    /// The terminal's flags from the next input on.
    Tty(TtyMode),
    /// The screen before the next step is no checkpoint, whatever the times say.
    Unsettled(Unsettled),
    /// What the program waited for before the next step, and before later ones until another comes.
    Awaited(Awaited),
    /// A `wait` step begins.
    Wait(Duration),
    /// The handler with this regex ran. Its keys are not stored.
    Handled(String),
    Probe(Call),
    /// What the program's own clock is set to at the next step.
    Clock(ClockTime),
    Http(HttpEvent),
    /// A side command.
    Shell(Template),
    SentSignal(SentSignal),
    /// The name of the signal that the program died of.
    Signal(String),
    /// What the program left behind, if it exited by itself.
    Leftovers(Leftovers),
    /// tuirec ended the program, and why.
    Ended(EndReason),
    /// The files that changed in the program's folder.
    Changed(Vec<String>),
    /// Files that the program created, changed or removed. With none in it, it says that files were watched.
    Files(FileChanges),
    /// The program's state from the next step on.
    State(State),
    Assertion(Asserted),
    /// The project's root, stored only if the program printed it.
    Root(String),
    /// The recorder was paused, and left out what happened here.
    Gap,
    Remark(Remark),
    Note(Note),
    /// From another tool, or from a later tuirec.
    Other {
        code: String,
        data: Value,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsettled {
    /// The screen was still changing.
    Changing,
    /// The program had not finished with earlier input, or had not finished starting.
    TypedAhead,
}

impl Event {
    /// Whether this is one of the things done to the program, which are numbered as steps.
    pub fn is_step(&self) -> bool {
        matches!(
            self,
            Self::Input(_) | Self::Resize(_) | Self::Marker(_) | Self::Shell(_) | Self::SentSignal(_)
        )
    }

    /// The private codes mean something only under a `tuirec` header key.
    pub(super) fn decode(code: &str, data: Value, private: bool) -> Result<Self> {
        let invalid = |what: &str| Error::invalid(format!("the data of this {code:?} event is not {what}"));
        let is_known = matches!(code, "o" | "i" | "r" | "m" | "x")
            || private && code.len() == 1 && PRIVATE_CODES.contains(code);
        let text = match data {
            data if !is_known => return Ok(Self::Other { code: code.to_owned(), data }),
            Value::String(text) => text,
            Value::Number(status) if code == "x" => status.to_string(),
            _ => return Err(invalid("a string")),
        };
        Ok(match code {
            "o" => Self::Output(text),
            "i" => Self::Input(Template::of(text.as_bytes())),
            "m" => Self::Marker(text),
            "x" => Self::Exit(text.parse().map_err(|_| invalid("an exit status"))?),
            "r" => {
                let size = text.split_once('x').and_then(|(c, r)| Some((c.parse().ok()?, r.parse().ok()?)));
                let (cols, rows) = size.ok_or_else(|| invalid("a size such as 80x24"))?;
                Self::Resize(Size::stored(cols, rows)?)
            }
            "a" => Self::Reply(text),
            "b" => Self::Input(from_json(&text, || invalid("a list of parts"))?),
            "c" => Self::Shell(from_json(&text, || invalid("a command"))?),
            "d" => Self::Root(text),
            "e" => Self::Ended(serde_json::from_value(text.into()).map_err(|_| invalid("a reason"))?),
            "f" => Self::Changed(from_json(&text, || invalid("a list of files"))?),
            "y" => Self::Handled(text),
            "g" => Self::Wait(Duration::from_millis(
                text.parse::<u32>().map_err(|_| invalid("milliseconds"))?.into(),
            )),
            "w" => Self::Awaited(from_json(&text, || invalid("what a program waits for"))?),
            "h" => Self::Http(from_json(&text, || invalid("a part of an HTTP exchange"))?),
            "k" => Self::Signal(text),
            "n" => Self::Leftovers(from_json(&text, || invalid("what a program left behind"))?),
            "l" => Self::Files(from_json(&text, || invalid("a table of files"))?),
            "s" if text.is_empty() => Self::State(None),
            "s" => Self::State(Some(Arc::new(from_json(&text, || invalid("JSON"))?))),
            "v" => Self::Assertion(from_json(&text, || invalid("an assertion"))?),
            "q" => Self::Clock(text.parse().map_err(|_| invalid("a time"))?),
            "p" | "j" => Self::Probe(from_json(&text, || invalid("a probe call"))?),
            "t" => Self::Tty(text.parse().unwrap_or_else(|never| match never {})),
            "z" => Self::Gap,
            "T" if SentSignal::is_kind_of(&text) => {
                Self::SentSignal(from_json(&text, || invalid("a signal"))?)
            }
            "T" => match (serde_json::from_str(&text), serde_json::from_str(&text)) {
                (Ok(remark), _) => Self::Remark(remark),
                (_, Ok(note)) => Self::Note(note),
                _ => Self::Other { code: code.to_owned(), data: text.into() },
            },
            // Only "u" is left.
            _ if text == "typed-ahead" => Self::Unsettled(Unsettled::TypedAhead),
            _ => Self::Unsettled(Unsettled::Changing),
        })
    }

    /// Writes `"code", data`. The data is always a string, as players expect.
    pub fn encode(&self, line: &mut Vec<u8>) -> serde_json::Result<()> {
        let (code, data): (&str, Cow<str>) = match self {
            Self::Output(text) => ("o", text.into()),
            Self::Input(input) => match input.as_text() {
                Some(text) => ("i", text.into()),
                None => ("b", serde_json::to_string(input)?.into()),
            },
            Self::Resize(size) => ("r", size.to_string().into()),
            Self::Marker(name) => ("m", name.into()),
            Self::Exit(code) => ("x", code.to_string().into()),
            Self::Reply(text) => ("a", text.into()),
            Self::Shell(command) => ("c", serde_json::to_string(command)?.into()),
            Self::Root(path) => ("d", path.into()),
            Self::Ended(reason) => ("e", reason.to_string().into()),
            Self::Changed(files) => ("f", serde_json::to_string(files)?.into()),
            Self::Handled(regex) => ("y", regex.into()),
            Self::Wait(time) => ("g", time.as_millis().min(u32::MAX.into()).to_string().into()),
            Self::Awaited(awaited) => ("w", serde_json::to_string(awaited)?.into()),
            Self::Files(files) => ("l", serde_json::to_string(files)?.into()),
            Self::State(state) => ("s", state.as_ref().map(ToString::to_string).unwrap_or_default().into()),
            Self::Assertion(asserted) => ("v", serde_json::to_string(asserted)?.into()),
            Self::SentSignal(sent) => ("T", serde_json::to_string(sent)?.into()),
            Self::Signal(name) => ("k", name.into()),
            Self::Leftovers(leftovers) => ("n", serde_json::to_string(leftovers)?.into()),
            Self::Http(part) => ("h", serde_json::to_string(part)?.into()),
            Self::Probe(call) if call.message.is_some() => ("j", serde_json::to_string(call)?.into()),
            Self::Probe(call) => ("p", serde_json::to_string(call)?.into()),
            Self::Clock(time) => ("q", time.to_string().into()),
            Self::Tty(mode) => ("t", mode.to_string().into()),
            Self::Unsettled(Unsettled::Changing) => ("u", "changing".into()),
            Self::Unsettled(Unsettled::TypedAhead) => ("u", "typed-ahead".into()),
            Self::Gap => ("z", "paused".into()),
            Self::Note(note) => ("T", serde_json::to_string(note)?.into()),
            Self::Remark(remark) => ("T", serde_json::to_string(remark)?.into()),
            Self::Other { code, data } => return write_pair(line, code, data),
        };
        write_pair(line, code, &data)
    }
}

fn from_json<T: DeserializeOwned>(text: &str, invalid: impl FnOnce() -> Error) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| invalid().caused_by(cause))
}

fn write_pair(line: &mut Vec<u8>, code: &str, data: &impl serde::Serialize) -> serde_json::Result<()> {
    serde_json::to_writer(&mut *line, code)?;
    line.extend_from_slice(b", ");
    serde_json::to_writer(line, data)
}
