//! Results go to stdout; progress, notices and errors to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::base::error::{Context, Error, Result};
use crate::base::text::printable;
use crate::workflows::Notice;

/// Whether anyone still reads the results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StdoutState {
    Present,
    /// The pipe is closed. That is no error: the command ends with the exit code it would have had.
    Gone,
}

/// Prints text whose colours follow the terminal, `NO_COLOR` and `--color`.
pub fn print(text: impl Display) -> Result<StdoutState> {
    write_result(anstream::stdout().lock(), text.to_string().as_bytes())
}

pub fn print_line(text: impl Display) -> Result<StdoutState> {
    print(format_args!("{text}\n"))
}

/// Prints bytes as they are: a picture, or colours that were asked for by name.
pub fn print_bytes(bytes: &[u8]) -> Result<StdoutState> {
    write_result(io::stdout().lock(), bytes)
}

/// Prints one JSON value on one line.
pub fn print_json(value: &impl Serialize) -> Result<StdoutState> {
    let json = serde_json::to_string(value).cannot("write JSON")?;
    print_bytes(format!("{json}\n").as_bytes())
}

/// Prints `value` as JSON, or else as the text that `describe` makes of it.
pub fn print_as<T: Serialize>(json: bool, value: &T, describe: impl FnOnce(&T) -> String) -> Result<()> {
    if json { print_json(value) } else { print(describe(value)) }.map(drop)
}

fn write_result(mut stdout: impl Write, bytes: &[u8]) -> Result<StdoutState> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(StdoutState::Gone),
        written => written.map(|()| StdoutState::Present).cannot("write to standard output"),
    }
}

pub fn notice(text: impl Display) {
    tell("", Style::new(), text);
}

pub fn warning(text: impl Display) {
    tell("Warning: ", AnsiColor::Yellow.on_default().bold(), text);
}

pub fn hint(text: impl Display) {
    tell("Hint: ", AnsiColor::Cyan.on_default().bold(), text);
}

pub fn notices(notices: Vec<Notice>) {
    for one in notices {
        match one {
            Notice::Info(text) => notice(text),
            Notice::Warning(text) => warning(text),
            Notice::Hint(text) => hint(text),
        }
    }
}

pub fn error(error: &Error) {
    tell("Error: ", AnsiColor::Red.on_default().bold(), error.message());
    if let Some(next) = error.hint() {
        hint(next);
    }
}

fn tell(heading: &str, style: Style, text: impl Display) {
    let text = printable(&text.to_string());
    // A failure to write to stderr cannot be reported anywhere.
    let _ = writeln!(anstream::stderr().lock(), "{style}{heading}{style:#}{text}");
}
