//! Reads a tape of VHS (charmbracelet/vhs) as steps.

mod start;
#[cfg(test)]
mod tests;
mod tokens;

use std::path::Path;
use std::time::Duration;

use regex::{Captures, Regex};

pub use self::start::TapeStart;
use self::tokens::{TapeToken, TokenKind};
use super::step::{ScriptStep, Sink};
use super::words::ScriptPosition;
use crate::base::duration;
use crate::base::error::{Error, Result};
use crate::base::text::{closest, read_file};
use crate::judge::{Pattern, SETTLE};
use crate::recording::frames::{HIDE_MARKER, SHOW_MARKER};
use crate::terminal::input::Key;
use crate::terminal::render::screenshot::ScreenshotFormat;

const KEYS: [&str; 15] = [
    "Enter",
    "Space",
    "Backspace",
    "Delete",
    "Insert",
    "Tab",
    "Escape",
    "Up",
    "Down",
    "Left",
    "Right",
    "PageUp",
    "PageDown",
    "Home",
    "End",
];
const MODIFIERS: [&str; 3] = ["Ctrl", "Alt", "Shift"];
const COMMANDS: [&str; 15] = [
    "Type",
    "Sleep",
    "Wait",
    "Set",
    "Output",
    "Require",
    "Hide",
    "Show",
    "Screenshot",
    "Copy",
    "Paste",
    "Env",
    "Source",
    "ScrollUp",
    "ScrollDown",
];

pub struct VhsTape {
    pub steps: Vec<(ScriptPosition, ScriptStep)>,
    pub start: TapeStart,
    typing_speed: Duration,
    wait_timeout: Duration,
    wait_pattern: Pattern,
    clipboard: String,
}

impl VhsTape {
    /// `path` is for messages, and for `Source`. The first settings are those of VHS.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut tape = Self {
            steps: Vec::new(),
            start: TapeStart::default(),
            typing_speed: Duration::from_millis(50),
            wait_timeout: Duration::from_secs(15),
            wait_pattern: Pattern::new(">$")?,
            clipboard: String::new(),
        };
        tape.read(text, path, None).map(|()| tape)
    }

    /// The steps of a tape that another one names stand where that one's `Source` does.
    fn read(&mut self, text: &str, path: &Path, sourced_at: Option<ScriptPosition>) -> Result<()> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let tokens = tokens::split(&text);
        let mut rest = TapeTokens(&tokens);
        while let Some(command) = rest.0.split_off_first() {
            let steps = match command.text {
                _ if command.kind != TokenKind::Word => Err(unknown_command(command.text)),
                "Source" if sourced_at.is_some() => {
                    Err(Error::invalid("a sourced tape cannot source another"))
                }
                "Source" => self.source(&mut rest, path, command.position).map(|()| Vec::new()),
                name => self.command(name, &mut rest),
            };
            let steps =
                steps.map_err(|error| error.at(format_args!("{}:{}", path.display(), command.position)))?;
            self.steps.extend(steps.into_iter().map(|step| (sourced_at.unwrap_or(command.position), step)));
        }
        Ok(())
    }

    /// VHS looks in the current folder. Beside the tape is where people expect it too.
    fn source(&mut self, rest: &mut TapeTokens, tape: &Path, position: ScriptPosition) -> Result<()> {
        let named = Path::new(rest.value()?);
        let path = if named.exists() { named.to_owned() } else { tape.with_file_name(named) };
        self.read(&read_file(&path)?, &path, Some(position))
    }

    fn command(&mut self, name: &str, rest: &mut TapeTokens) -> Result<Vec<ScriptStep>> {
        match name {
            "Type" => {
                let (pause, text) = (rest.speed()?.unwrap_or(self.typing_speed), rest.text()?);
                // Each step waits for the screen to settle, which would slow such typing down.
                if pause < SETTLE {
                    return Ok(vec![ScriptStep::Type(text)]);
                }
                return Ok(text
                    .chars()
                    .flat_map(|key| [ScriptStep::Type(key.into()), ScriptStep::Wait(pause)])
                    .collect());
            }
            _ if KEYS.contains(&name) || MODIFIERS.contains(&name) => {
                let (key, pause) = (rest.key(name)?, rest.speed()?.unwrap_or(self.typing_speed));
                return Ok((0..rest.repeats()?)
                    .flat_map(|_| [ScriptStep::Keys(vec![key]), ScriptStep::Wait(pause)])
                    .collect());
            }
            "Sleep" => return Ok(vec![ScriptStep::Wait(rest.time()?)]),
            "Wait" => return self.wait(rest).map(|step| vec![step]),
            "Hide" => return Ok(vec![ScriptStep::Mark(HIDE_MARKER.to_owned())]),
            "Show" => return Ok(vec![ScriptStep::Mark(SHOW_MARKER.to_owned())]),
            // VHS types the clipboard, key by key.
            "Paste" => return Ok(vec![ScriptStep::Type(self.clipboard.clone())]),
            "Screenshot" => {
                let path = Path::new(rest.value()?);
                ScreenshotFormat::of_path(path)?;
                return Ok(vec![ScriptStep::Screenshot {
                    to: Sink::File(path.into()),
                    with_scrollback: false,
                }]);
            }
            "Copy" => self.clipboard = rest.text()?,
            "Env" => self.start.env.push((rest.value()?.to_owned(), rest.value()?.to_owned())),
            "Require" => self.start.required.push(rest.value()?.to_owned()),
            "Set" => self.set(rest)?,
            "Output" => self.pass_over(format!("Output {}", rest.value()?)),
            // They move the window of VHS over its scrollback, which the program never learns of.
            "ScrollUp" | "ScrollDown" => {
                rest.speed()?;
                rest.repeats()?;
                self.pass_over(name.to_owned());
            }
            _ => return Err(unknown_command(name)),
        }
        Ok(Vec::new())
    }

    fn wait(&self, rest: &mut TapeTokens) -> Result<ScriptStep> {
        let scope = if rest.take_sign("+") { rest.value()? } else { "Line" };
        let timeout = rest.speed()?.unwrap_or(self.wait_timeout);
        let pattern = rest.take(|token| token.kind == TokenKind::Regex).map(go_pattern).transpose()?;
        let pattern = pattern.unwrap_or_else(|| self.wait_pattern.clone());
        match scope {
            "Line" => Ok(ScriptStep::WaitFor(pattern.for_the_cursors_row(), timeout)),
            "Screen" => Ok(ScriptStep::WaitFor(pattern, timeout)),
            _ => Err(Error::invalid("`Wait+` takes Line or Screen")),
        }
    }

    fn set(&mut self, rest: &mut TapeTokens) -> Result<()> {
        match rest.value()? {
            "Shell" => self.start.shell = Some(rest.value()?.to_owned()),
            "TypingSpeed" => self.typing_speed = rest.time()?,
            "WaitTimeout" => self.wait_timeout = rest.time()?,
            "WaitPattern" => self.wait_pattern = go_pattern(rest.value()?)?,
            name if TapeStart::LENGTHS.contains(&name) => {
                let length = rest.number()?;
                rest.take(|token| matches!(token.text, "px" | "em"));
                self.start.lengths.retain(|(earlier, _)| earlier != name);
                self.start.lengths.push((name.to_owned(), length));
            }
            name => {
                rest.value()?;
                rest.take_sign("%");
                self.pass_over(format!("Set {name}"));
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, command: String) {
        if !self.start.passed_over.contains(&command) {
            self.start.passed_over.push(command);
        }
    }
}

/// In Go's syntax, a brace that starts no repetition is an ordinary character.
fn go_pattern(regex: &str) -> Result<Pattern> {
    let parts = Regex::new(r"\\[pPx]\{[^}]*\}|\\.|\{\d+(,\d*)?\}|(?<brace>\{)").expect("a valid regex");
    Pattern::new(&parts.replace_all(regex, |part: &Captures| match part.name("brace") {
        Some(_) => r"\{".to_owned(),
        None => part[0].to_owned(),
    }))
}

fn command_names() -> impl Iterator<Item = &'static str> {
    COMMANDS.into_iter().chain(KEYS).chain(MODIFIERS)
}

fn unknown_command(name: &str) -> Error {
    Error::invalid(format!("a tape has no command `{name}`")).with_hint(
        match closest(name, command_names()) {
            Some(known) => format!("did you mean `{known}`?"),
            None => "a file whose name ends in .tape is read as a tape of VHS".to_owned(),
        },
    )
}

/// The tokens that are still to be read.
struct TapeTokens<'a>(&'a [TapeToken<'a>]);

impl<'a> TapeTokens<'a> {
    fn take(&mut self, is_wanted: impl Fn(&TapeToken) -> bool) -> Option<&'a str> {
        self.0.first().filter(|token| is_wanted(token))?;
        self.0.split_off_first().map(|token| token.text)
    }

    fn take_sign(&mut self, sign: &str) -> bool {
        self.take(|token| token.kind == TokenKind::Sign && token.text == sign).is_some()
    }

    fn take_value(&mut self) -> Option<&'a str> {
        self.take(|token| token.kind != TokenKind::Word || command_names().all(|name| name != token.text))
    }

    fn value(&mut self) -> Result<&'a str> {
        self.take_value().ok_or_else(|| Error::invalid("the command lacks an argument"))
    }

    /// Several words are joined by a space.
    fn text(&mut self) -> Result<String> {
        let mut words = vec![self.value()?];
        while self.0.first().is_some_and(|next| matches!(next.kind, TokenKind::Word | TokenKind::Quoted))
            && let Some(word) = self.take_value()
        {
            words.push(word);
        }
        Ok(words.join(" "))
    }

    fn number(&mut self) -> Result<f64> {
        let sign = if self.take_sign("-") { -1.0 } else { 1.0 };
        let number =
            self.take(|token| token.kind == TokenKind::Number).and_then(|text| text.parse::<f64>().ok());
        number.map(|number| sign * number).ok_or_else(|| Error::invalid("the command lacks a number"))
    }

    /// A bare number is in seconds.
    fn time(&mut self) -> Result<Duration> {
        let number = self.number()?;
        let unit = self.take(|token| token.kind == TokenKind::Word && matches!(token.text, "ms" | "s" | "m"));
        duration::parse(&format!("{number}{}", unit.unwrap_or("s")))
    }

    /// `@100ms`
    fn speed(&mut self) -> Result<Option<Duration>> {
        if self.take_sign("@") { self.time().map(Some) } else { Ok(None) }
    }

    fn repeats(&mut self) -> Result<u16> {
        let number = self.take(|token| token.kind == TokenKind::Number).unwrap_or("1");
        number
            .parse()
            .map_err(|_| Error::invalid(format!("`{number}` is not a count from 0 to {}", u16::MAX)))
    }

    /// `first`, with what follows it after each `+`.
    fn key(&mut self, first: &str) -> Result<Key> {
        let mut chord = first.to_owned();
        while self.take_sign("+") {
            chord = format!("{chord}+{}", self.take(|_| true).unwrap_or_default());
        }
        chord.parse()
    }
}
