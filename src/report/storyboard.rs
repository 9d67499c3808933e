//! A whole recording as text: each checkpoint's screen, with the keys between. `git diff` compares these.

use std::fmt::Write as _;
use std::io::Write;
use std::sync::Arc;

use crate::cast::{Header, Reader};
use crate::compare::{Action, Masks, Step, Timeline};
use crate::error::{Context, Result};
use crate::screen::{Row, Screen};
use crate::values::Sha256;
use crate::values::text::one_line;

/// Actions described on one line.
const ACTIONS_PER_LINE: usize = 40;

/// It holds no times, so two recordings of the same session read the same.
pub fn write(reader: Reader, masks: Masks, out: &mut dyn Write) -> Result<()> {
    let mut text = settings(&reader.header)?;
    let mut timeline = Timeline::new(reader, Arc::new(masks));
    let mut actions = Vec::new();
    let mut shown: Option<Screen> = None;
    while let Some(step) = timeline.next_step()? {
        let is_shown = step.is_checkpoint() || step.name().is_some();
        if is_shown || actions.len() == ACTIONS_PER_LINE {
            let keys = Action::describe(&std::mem::take(&mut actions));
            text.extend((!keys.is_empty()).then(|| format!("\n> {keys}\n")));
        }
        text.extend(timeline.probes.drain(..).map(|(_, call)| format!("probe: {call}\n")));
        if is_shown {
            let name = step.name().map_or_else(String::new, |name| format!(" ({name})"));
            let _ = writeln!(text, "\nstep {}{name}", step.number);
            if let Some(scrolled) = timeline.view(&step).scrolled {
                scrolled.rows().iter().for_each(|row| write_row(&mut text, '^', row));
                let unkept = scrolled.count().saturating_sub(scrolled.rows().len());
                text.extend((unkept > 0).then(|| format!("  and {unkept} more lines scrolled off\n")));
                timeline.pass_checkpoint();
            }
            write_screen(&mut text, &step, shown.as_ref());
            shown = Some(step.screen);
        }
        if let Action::End(ending) = &step.action {
            let _ = writeln!(text, "\n{ending}");
        }
        actions.push(step.action);
        out.write_all(std::mem::take(&mut text).as_bytes()).cannot("write the steps")?;
    }
    Ok(())
}

/// A changed command or mask matters to a reviewer as much as a changed screen.
fn settings(header: &Header) -> Result<String> {
    let mut text = format!("size: {}\n", header.size);
    text.extend(header.command().map(|command| format!("command: {}\n", one_line(command))));
    let recipe = serde_json::to_value(&header.recipe).cannot("write the settings")?;
    for (key, value) in recipe.as_object().into_iter().flatten() {
        if key != "argv" {
            let _ = writeln!(text, "{key}: {}", one_line(&value.to_string()));
        }
    }
    Ok(text)
}

fn write_screen(text: &mut String, Step { screen, .. }: &Step, before: Option<&Screen>) {
    if before.is_some_and(|before| before.rows == screen.rows && before.cursor == screen.cursor) {
        return text.push_str("  the same screen\n");
    }
    let used = screen.rows.iter().rposition(|row| !row.trimmed().is_empty()).map_or(0, |last| last + 1);
    screen.rows[..used].iter().for_each(|row| write_row(text, '|', row));
    let cursor = screen.cursor;
    let _ = match cursor.visible {
        true => write!(text, "  cursor {},{}", cursor.row, cursor.col),
        false => write!(text, "  cursor hidden"),
    };
    // Text cannot show a changed colour, but this changes with it.
    let mut styles: Vec<_> = screen.rows.iter().flat_map(Row::runs).map(|run| run.style).collect();
    styles.retain(|style| *style != Default::default());
    styles.dedup();
    if !styles.is_empty() {
        let sequences: String = styles.into_iter().map(|style| style.sgr()).collect();
        let _ = write!(text, ", styles {:.8}", Sha256::of(sequences.as_bytes()).to_string());
    }
    text.push('\n');
}

fn write_row(text: &mut String, edge: char, row: &Row) {
    let _ = writeln!(text, "  {edge}{}", row.trimmed());
}
