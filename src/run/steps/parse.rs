//! From the words of a step to its meaning.

use std::time::Duration;

use super::step::{MouseButton, Point, ScriptStep, Sink};
use super::waits::{DEFAULT_QUIET, DEFAULT_TIMEOUT};
use super::words::{Parsed, ScriptPosition, Word};
use crate::base::duration;
use crate::base::error::{Error, Result};
use crate::base::text::closest;
use crate::judge::Pattern;
use crate::run::session::SideStep;
use crate::terminal::input::{Button, HeldKeys, Key};
use crate::terminal::render::screenshot::ScreenshotFormat;

type Parser = fn(&mut StepWords) -> Parsed<ScriptStep>;

/// Each step's name, its arguments as the docs write them, and how they are read.
const STEPS: [(&str, &str, Parser); 29] = [
    ("type", "TEXT", |words| words.text().map(ScriptStep::Type)),
    ("line", "TEXT", |words| Ok(ScriptStep::Line(words.text().unwrap_or_default()))),
    ("paste", "TEXT", |words| words.text().map(ScriptStep::Paste)),
    ("secret", "VAR", |words| words.required(variable).map(ScriptStep::Secret)),
    ("key", "NAME...", |words| words.keys().map(ScriptStep::Keys)),
    ("raw", "BYTES", |words| words.required(super::raw::read).map(ScriptStep::Raw)),
    ("move", "X Y", |words| words.point().map(ScriptStep::Move)),
    ("click", "X Y [left|middle|right]", |words| {
        Ok(ScriptStep::Click(words.point()?, words.optional(button)?.unwrap_or_default()))
    }),
    ("click-text", "TEXT", |words| {
        let button = words.last_button_with_keys().unwrap_or_default();
        Ok(ScriptStep::ClickText(words.required_text(|text| !text.trim().is_empty())?, button))
    }),
    ("drag", "X Y X Y [left|middle|right]", |words| {
        Ok(ScriptStep::Drag(words.point()?, words.point()?, words.optional(button)?.unwrap_or_default()))
    }),
    ("scroll", "up|down [N]", |words| {
        Ok(ScriptStep::Scroll(words.required(wheel)?, words.optional(number)?.unwrap_or(1)))
    }),
    ("resize", "COLSxROWS", |words| words.required(str::parse).map(ScriptStep::Resize)),
    ("signal", "NAME", |words| words.required(str::parse).map(ScriptStep::Signal)),
    ("wait", "T", |words| words.required(duration::parse_stored).map(ScriptStep::Wait)),
    ("wait-for", "REGEX [T]", |words| words.awaited(ScriptStep::WaitFor)),
    ("wait-gone", "REGEX [T]", |words| words.awaited(ScriptStep::WaitGone)),
    ("wait-output", "REGEX [T]", |words| words.awaited(ScriptStep::WaitOutput)),
    ("wait-rest", "[T]", |words| words.duration_or(DEFAULT_TIMEOUT).map(ScriptStep::WaitRest)),
    ("wait-idle", "[QUIET [T]]", |words| {
        let quiet = words.duration_or(DEFAULT_QUIET)?;
        let timeout = words.duration_or(quiet + DEFAULT_TIMEOUT)?;
        Ok(ScriptStep::WaitIdle { quiet, timeout })
    }),
    ("wait-exit", "[STATUS|any [T]]", |words| {
        let status = words.optional(status)?.flatten();
        Ok(ScriptStep::WaitExit { status, timeout: words.duration_or(DEFAULT_TIMEOUT)? })
    }),
    ("expect", "REGEX", |words| words.pattern().map(ScriptStep::Expect)),
    ("expect-request", "REGEX", |words| words.pattern().map(ScriptStep::ExpectRequest)),
    ("expect-state", "POINTER JSON", |words| {
        Ok(ScriptStep::ExpectState { pointer: words.required(json_pointer)?, value: words.json()? })
    }),
    ("mark", "NAME", |words| words.required_text(|name| !name.is_empty()).map(ScriptStep::Mark)),
    ("screenshot", "FILE|- [screen|all]", |words| {
        let to = words.required(picture_sink)?;
        let extent = words.optional(|word| one_of(word, &[("screen", false), ("all", true)]))?;
        Ok(ScriptStep::Screenshot { to, with_scrollback: extent.unwrap_or(false) })
    }),
    ("debug", "FILE|-", |words| words.required(sink).map(ScriptStep::Debug)),
    ("shell", "[--timeout T] CMD", |words| words.side_command(SideStep::Shell)),
    ("check", "[--timeout T] CMD", |words| words.side_command(SideStep::Check)),
    ("quit", "", |_| Ok(ScriptStep::Quit)),
];

/// What other tools call these steps.
const OTHER_NAMES: [(&str, &str); 9] = [
    ("sleep", "wait"),
    ("press", "key"),
    ("send", "type"),
    ("send-keys", "key"),
    ("sendline", "line"),
    ("assert", "expect"),
    ("snapshot", "screenshot"),
    ("exit", "quit"),
    ("run", "shell"),
];

/// `words` is not empty, and was split from `source`.
pub fn step(words: &[Word], source: &str) -> Parsed<ScriptStep> {
    let Word { cooked: name, position, .. } = &words[0];
    let Some((name, form, parse)) = STEPS.iter().find(|(known, ..)| known == name) else {
        return Err((*position, unknown_step(name)));
    };
    let mut arguments = StepWords { name, position: *position, rest: &words[1..], source };
    let step = parse(&mut arguments).and_then(|step| match arguments.rest.first() {
        None => Ok(step),
        Some(extra) => Err((
            extra.position,
            Error::invalid(format!("`{}` is one word too many for `{name}`", extra.cooked)),
        )),
    });
    step.map_err(|(position, error)| match error.hint() {
        Some(_) => (position, error),
        None => {
            let usage = format!("{name} {form}");
            (position, error.with_hint(format!("write `{}`, and `;` between steps", usage.trim_end())))
        }
    })
}

fn unknown_step(name: &str) -> Error {
    let names = STEPS.map(|(name, ..)| name);
    let by_other_name = OTHER_NAMES.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
    let as_key = name.parse::<Key>().ok().map(|_| format!("key {name}"));
    let suggestion =
        by_other_name.map(|(_, ours)| *ours).or(as_key.as_deref()).or_else(|| closest(name, names));
    Error::invalid(format!("there is no step `{name}`")).with_hint(match suggestion {
        Some(suggestion) => format!("did you mean `{suggestion}`?"),
        None => format!("the steps are: {}", names.join(", ")),
    })
}

/// The words of a step that are still to be read.
struct StepWords<'a> {
    name: &'a str,
    position: ScriptPosition,
    rest: &'a [Word],
    source: &'a str,
}

impl<'a> StepWords<'a> {
    fn missing(&self) -> (ScriptPosition, Error) {
        (self.position, Error::invalid(format!("`{}` lacks an argument", self.name)))
    }

    fn optional<T>(&mut self, parse: impl Fn(&str) -> Result<T>) -> Parsed<Option<T>> {
        let word = self.rest.split_off_first();
        word.map(|word| parse(&word.cooked).map_err(|error| (word.position, error))).transpose()
    }

    fn required<T>(&mut self, parse: impl Fn(&str) -> Result<T>) -> Parsed<T> {
        self.optional(parse)?.ok_or_else(|| self.missing())
    }

    fn duration_or(&mut self, default: Duration) -> Parsed<Duration> {
        Ok(self.optional(duration::parse_stored)?.unwrap_or(default))
    }

    /// At least one word.
    fn all(&mut self) -> Parsed<&'a [Word]> {
        Some(std::mem::take(&mut self.rest)).filter(|words| !words.is_empty()).ok_or_else(|| self.missing())
    }

    fn text(&mut self) -> Parsed<String> {
        Ok(self.all()?.iter().map(|word| word.cooked.as_str()).collect::<Vec<_>>().join(" "))
    }

    fn required_text(&mut self, is_enough: impl Fn(&String) -> bool) -> Parsed<String> {
        Some(self.text()?).filter(is_enough).ok_or_else(|| self.missing())
    }

    fn keys(&mut self) -> Parsed<Vec<Key>> {
        self.all()?.iter().map(|word| word.cooked.parse().map_err(|error| (word.position, error))).collect()
    }

    fn point(&mut self) -> Parsed<Point> {
        Ok(Point { col: self.required(number)?, row: self.required(number)? })
    }

    /// A last word such as `Ctrl+left`. Without a modifier, or in quotes, it belongs to the text.
    fn last_button_with_keys(&mut self) -> Option<MouseButton> {
        let [_, .., last] = self.rest else { return None };
        let pressed = button(&self.source[last.source.clone()]).ok()?;
        if pressed.held == HeldKeys::default() {
            return None;
        }
        self.rest.split_off_last();
        Some(pressed)
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let words = self.all()?;
        let regex = words.iter().map(|word| word.raw.as_str()).collect::<Vec<_>>().join(" ");
        Pattern::new(&regex).map_err(|error| (words[0].position, error))
    }

    /// A regex, and a last word that may be its time-out.
    fn awaited(&mut self, step: fn(Pattern, Duration) -> ScriptStep) -> Parsed<ScriptStep> {
        let last = self.rest.last().filter(|_| self.rest.len() > 1);
        let timeout = last.and_then(|word| duration::parse_stored(&word.cooked).ok());
        if timeout.is_some() {
            self.rest.split_off_last();
        }
        Ok(step(self.pattern()?, timeout.unwrap_or(DEFAULT_TIMEOUT)))
    }

    /// It stands before a command, whose own last word may look like a duration.
    fn timeout_flag(&mut self) -> Parsed<Duration> {
        if self.rest.first().is_none_or(|word| word.cooked != "--timeout") {
            return Ok(DEFAULT_TIMEOUT);
        }
        self.rest.split_off_first();
        self.required(duration::parse_stored)
    }

    fn json(&mut self) -> Parsed<serde_json::Value> {
        let words = self.all()?;
        let text = words.iter().map(|word| word.raw.as_str()).collect::<Vec<_>>().join(" ");
        serde_json::from_str(&text).map_err(|cause| {
            let hint = r#"put JSON in single quotes, as in `expect-state /focus '"editor"'`"#;
            (words[0].position, Error::invalid(format!("`{text}` is not JSON: {cause}")).with_hint(hint))
        })
    }

    /// Several words go to the shell as they were written, with their quotes.
    fn side_command(&mut self, kind: SideStep) -> Parsed<ScriptStep> {
        let timeout = self.timeout_flag()?;
        let command = match self.all()? {
            [first, .., last] => self.source[first.source.start..last.source.end].to_owned(),
            only => only[0].cooked.clone(),
        };
        Ok(ScriptStep::SideCommand(kind, command, timeout))
    }
}

fn json_pointer(word: &str) -> Result<String> {
    match word.is_empty() || word.starts_with('/') {
        true => Ok(word.to_owned()),
        false => Err(Error::invalid(format!("a JSON pointer starts with /, as in `/{word}`"))),
    }
}

fn one_of<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T> {
    let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    choice.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        Error::invalid(format!("`{word}` is not {}", names.join(" or ")))
    })
}

fn button_with_keys(word: &str, buttons: &[(&str, Button)]) -> Result<MouseButton> {
    let (held, name) = HeldKeys::before(word);
    Ok(MouseButton { button: one_of(name, buttons)?, held })
}

fn button(word: &str) -> Result<MouseButton> {
    button_with_keys(word, &[("left", Button::Left), ("middle", Button::Middle), ("right", Button::Right)])
}

fn wheel(word: &str) -> Result<MouseButton> {
    button_with_keys(word, &[("up", Button::WheelUp), ("down", Button::WheelDown)])
}

fn number(word: &str) -> Result<u16> {
    word.parse().map_err(|_| Error::invalid(format!("`{word}` is not a number from 0 to {}", u16::MAX)))
}

fn status(word: &str) -> Result<Option<u8>> {
    let status = (word != "any").then(|| word.parse()).transpose();
    status.map_err(|_| Error::invalid(format!("`{word}` is not an exit status from 0 to 255, or `any`")))
}

fn sink(word: &str) -> Result<Sink> {
    match word {
        "" => Err(Error::invalid("the file's name is empty")),
        "-" => Ok(Sink::Printed),
        path => Ok(Sink::File(path.into())),
    }
}

fn picture_sink(word: &str) -> Result<Sink> {
    ScreenshotFormat::of_path(word.as_ref()).and_then(|_| sink(word))
}

/// The error leaves the word out, since it may be the secret itself.
fn variable(word: &str) -> Result<String> {
    let is_name = word.starts_with(|first: char| !first.is_ascii_digit())
        && word.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    is_name
        .then(|| word.to_owned())
        .ok_or_else(|| Error::invalid("`secret` takes a variable's name, with no `$`"))
}
