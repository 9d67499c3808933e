//! Takes values, such as a conversation's id, from a session's screens into its resume command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;

use crate::base::error::{Error, Result};
use crate::judge::compile_multi_line;
use crate::recording::cast::{Event, Part, Reader, Template};
use crate::terminal::screen::{Emulator, History, Row};

/// A screen that stood for this long is searched.
const PAUSE: Duration = Duration::from_millis(10);

/// A regex for each name.
pub type Captures = BTreeMap<String, String>;

fn is_named_in(command: &[Template], name: &str) -> bool {
    command.iter().any(|word| word.to_string().contains(&format!("{{{name}}}")))
}

/// A mistake is better known at the start than at the first resume.
pub fn check(captures: &Captures, command: &[Template]) -> Result<()> {
    for (name, regex) in captures {
        compile_multi_line(regex)?;
        if !is_named_in(command, name) {
            return Err(Error::invalid(format!("the captured value {name} is not used"))
                .with_hint(format!("write {{{name}}} in the command to resume with")));
        }
    }
    Ok(())
}

/// `command` with each `{NAME}` filled from the latest screen of `casts` that matches, or else the name that
/// no screen had a value for.
pub fn fill(
    command: &[Template],
    captures: &Captures,
    casts: &[PathBuf],
) -> Result<Result<Vec<Template>, String>> {
    let mut command = command.to_vec();
    for (name, regex) in captures {
        let regex = compile_multi_line(regex)?;
        let mut values = casts.iter().rev().filter_map(|cast| last_match(cast, &regex).transpose());
        let Some(value) = values.next().transpose()? else { return Ok(Err(name.clone())) };
        let filled = |part: &Part| match part {
            Part::Text(text) => Part::Text(text.replace(&format!("{{{name}}}"), &value)),
            gap => gap.clone(),
        };
        command = command.iter().map(|word| word.parts().iter().map(filled).collect()).collect();
    }
    Ok(Ok(command))
}

/// Anything can be on a screen, and the command may go to a shell. So a value is one plain word, and no flag.
fn is_plain_word(value: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "_-.,:/@%+=".contains(character);
    !value.is_empty() && !value.starts_with('-') && value.chars().all(is_plain)
}

fn last_match(cast: &Path, regex: &Regex) -> Result<Option<String>> {
    let mut reader = Reader::open(cast)?;
    let mut emulator = Emulator::new(reader.header.size);
    let (mut search, mut drawn_at) = (CaptureSearch { regex, line: String::new(), value: None }, None);
    while let Some(timed) = reader.next_event()? {
        if drawn_at.take_if(|at| timed.time - *at >= PAUSE).is_some() {
            search.look_at(&emulator);
        }
        match timed.event {
            Event::Output(text) => {
                emulator.feed(&text, Some(&mut search));
                drawn_at = Some(timed.time);
            }
            Event::Resize(size) => emulator.resize(size, Some(&mut search)),
            _ => {}
        }
    }
    search.look_at(&emulator);
    Ok(search.value)
}

#[derive(Clone)]
struct CaptureSearch<'a> {
    regex: &'a Regex,
    /// The rows so far of a line that wraps.
    line: String,
    value: Option<String>,
}

impl CaptureSearch<'_> {
    fn look_at(&mut self, emulator: &Emulator) {
        let mut on_screen = self.clone();
        emulator.screen().rows.into_iter().for_each(|row| on_screen.push(row));
        self.value = on_screen.value;
    }
}

impl History for CaptureSearch<'_> {
    fn push(&mut self, row: Row) {
        self.line += row.text();
        if row.wrapped {
            return;
        }
        for found in self.regex.captures_iter(self.line.trim_end()) {
            let value = found.get(1).unwrap_or(found.get_match()).as_str();
            if is_plain_word(value) {
                self.value = Some(value.to_owned());
            }
        }
        self.line.clear();
    }
}
