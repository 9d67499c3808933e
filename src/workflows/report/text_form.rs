//! A whole recording as text: what is new at each checkpoint, with the keys between. `git diff` compares these.

use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::screen_text::{ScreenText, masked};
use crate::base::error::{Context, Result};
use crate::base::text::{count, one_line};
use crate::judge::{Action, Masks, Sign, Step, Timeline, map_texts, text_diff};
use crate::recording::cast::{Assertion, Content, Exchange, FileChange, Header, Outline, Reader};

/// It tells a text form from one in an earlier layout.
const FIRST_LINE: &str = "# A recording of tuirec. Each screen has only the rows that are new on it.";

/// These are others in each run, or only serve the replay.
const UNLISTED_SETTINGS: [&str; 10] = [
    "argv",
    "program_sha256",
    "format",
    "start_ms",
    "home_sha256",
    "watches_end",
    "watches_project",
    "compares_home",
    "cost",
    "is_checked",
];

/// Actions described on one line.
const ACTIONS_PER_LINE: usize = 40;

/// It holds no times, so two recordings of the same session read the same, and no numbers of steps, so that
/// a new step changes no line of the others.
pub fn write(path: &Path, outline: &Outline, masks: Masks, out: &mut dyn Write) -> Result<()> {
    let mut text = settings(&outline.header)?;
    let masks = Arc::new(masks);
    let mut timeline = Timeline::new(Reader::open(path)?, Arc::clone(&masks));
    let (mut actions, mut screens) = (Vec::new(), ScreenText::default());
    let (observed, mut state) = (&outline.observed, String::new());
    let mut exchanges = outline.exchanges.iter().peekable();
    while let Some(step) = timeline.next_step()? {
        let (assertions, masks) = (observed.assertions_before(step.number), masks.at(step.number));
        let masked = |text: &str| masked(&masks, text);
        let is_shown = step.is_checkpoint() && !is_amid_typing(actions.last(), &step)
            || step.name().is_some()
            || !assertions.is_empty();
        if is_shown || actions.len() == ACTIONS_PER_LINE {
            let keys = Action::describe(&std::mem::take(&mut actions));
            text.extend((!keys.is_empty()).then(|| format!("> {keys}\n")));
        }
        text.extend(
            timeline.probes.drain(..).map(|(_, call)| format!("probe: {}\n", masked(&call.to_string()))),
        );
        while let Some(exchange) = exchanges.next_if(|exchange| exchange.began.step <= step.number) {
            text += &masked(&exchange_line(exchange));
        }
        assertions.iter().for_each(|asserted| write_assertion(&mut text, &asserted.assertion, &masked));
        if is_shown {
            text.extend(step.name().map(|name| format!("{name}\n")));
            let scrolled = timeline.view(&step).scrolled;
            screens.write(&mut text, &step.screen, scrolled.map_or(&[], |lines| lines.rows()), &masks);
            if let Some(scrolled) = scrolled {
                let unkept = scrolled.count().saturating_sub(scrolled.rows().len());
                text.extend(
                    (unkept > 0).then(|| format!("  and {} scrolled off\n", count(unkept, "more line"))),
                );
                timeline.pass_checkpoint();
            }
            let now = observed.state_at(step.number).map(|json| format!("{:#}\n", map_texts(json, &masked)));
            let before = std::mem::replace(&mut state, now.unwrap_or_default());
            text.extend((before != state).then(|| format!("state\n{}", changed_lines(&before, &state))));
        }
        if let Action::End(ending) = &step.action {
            let _ = writeln!(text, "{ending}");
            for (path, change) in observed.files.iter().flatten() {
                write_file(&mut text, path, change, &masked);
            }
        }
        actions.push(step.action);
        out.write_all(std::mem::take(&mut text).as_bytes()).cannot("write the steps")?;
    }
    Ok(())
}

/// Whether the last key was a character that now shows before the cursor, and the next one is a character too.
fn is_amid_typing(last: Option<&Action>, step: &Step) -> bool {
    let character = |action: &Action| match action {
        Action::Input(input) => input.as_text()?.parse::<char>().ok().filter(|typed| !typed.is_control()),
        _ => None,
    };
    let (cursor, typed) = (step.screen.cursor, last.and_then(character));
    let shown = step.screen.rows[cursor.row].cells().find(|cell| cell.col + cell.width == cursor.col);
    let is_echoed =
        typed.is_some_and(|typed| shown.map_or(typed == ' ', |cell| cell.text.starts_with(typed)));
    is_echoed && character(&step.action).is_some()
}

fn changed_lines(old: &str, new: &str) -> String {
    let lines = text_diff(old, new, &Masks::default()).into_iter().filter(|line| line.sign != Sign::Context);
    lines.map(|line| format!("  {}{}\n", line.sign.symbol(), line.text)).collect()
}

/// A changed command or mask matters to a reviewer as much as a changed screen.
fn settings(header: &Header) -> Result<String> {
    let mut text = format!("{FIRST_LINE}\nsize: {}\n", header.size);
    text.extend(header.command().map(|command| format!("command: {}\n", one_line(command))));
    let recipe = serde_json::to_value(&header.recipe).cannot("write the settings")?;
    for (key, value) in recipe.as_object().into_iter().flatten() {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for value in values.iter().filter(|_| !UNLISTED_SETTINGS.contains(&key.as_str())) {
            let _ = writeln!(text, "{key}: {}", one_line(&value.to_string()));
        }
    }
    Ok(text + "\n")
}

/// Bodies are for `show --format har`.
fn exchange_line(exchange: &Exchange) -> String {
    let status =
        exchange.response.as_ref().map_or("no response".to_owned(), |response| response.status.to_string());
    format!("request: {} -> {status}\n", one_line(&exchange.title()))
}

fn write_assertion(text: &mut String, assertion: &Assertion, masked: &dyn Fn(&str) -> String) {
    match assertion {
        Assertion::Check { status, output } => {
            let _ = writeln!(text, "check: exit status {status}");
            text.extend(masked(output).lines().map(|line| format!("  |{}\n", one_line(line))));
        }
        Assertion::ShellFailed { .. } => *text += "the side command failed\n",
        other => *text += &format!("asserts: {}\n", one_line(&other.to_string())),
    }
}

fn write_file(text: &mut String, path: &str, change: &FileChange, masked: &dyn Fn(&str) -> String) {
    let FileChange { before, after, .. } = change;
    let what = match (before, after) {
        (None, _) => "created",
        (_, None) => "removed",
        _ => "changed",
    };
    let _ = writeln!(text, "file {what}: {}", one_line(&masked(path)));
    let Some(after) = after else { return };
    let _ = writeln!(text, "  mode {}", after.mode);
    let _ = match (before.as_ref().map(|file| &file.content), &after.content) {
        (old, Content::Text { text: new }) => {
            let old = old.and_then(Content::text).unwrap_or_default();
            write!(text, "{}", changed_lines(&masked(old), &masked(new)))
        }
        (_, Content::Data { size, sha256 }) => writeln!(text, "  {size} bytes, SHA-256 {}", sha256.short()),
        (_, Content::Unread { size }) => writeln!(text, "  {size} bytes"),
        (_, Content::Link { target }) => writeln!(text, "  a link to {}", one_line(target)),
        (_, Content::Folder) => writeln!(text, "  a folder"),
        (_, Content::Special) => writeln!(text, "  a special file"),
    };
}
