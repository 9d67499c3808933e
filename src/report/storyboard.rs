//! A whole recording as text: each checkpoint's screen, with the keys between. `git diff` compares these.

use std::fmt::Write as _;
use std::io::Write;
use std::sync::Arc;

use crate::cast::{Header, Reader};
use crate::compare::{Action, Masks, Step, Timeline};
use crate::error::{Context, Result};
use crate::screen::{Color, Row, Screen, Style};
use crate::values::text::{count, one_line};

/// Actions described on one line.
const ACTIONS_PER_LINE: usize = 40;

/// It holds no times, so two recordings of the same session read the same, and no numbers of steps, so that
/// a new step changes no line of the others.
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
            let _ = writeln!(text, "\nscreen{name}");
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
        if !matches!(key.as_str(), "argv" | "program_sha256") {
            let _ = writeln!(text, "{key}: {}", one_line(&value.to_string()));
        }
    }
    Ok(text)
}

fn write_screen(text: &mut String, Step { screen, .. }: &Step, before: Option<&Screen>) {
    if before.is_some_and(|before| before.rows == screen.rows && before.cursor == screen.cursor) {
        return text.push_str("  the same screen\n");
    }
    let used = screen.rows.iter().rposition(|row| !row.text().is_empty()).map_or(0, |last| last + 1);
    screen.rows[..used].iter().for_each(|row| write_row(text, '|', row));
    let cursor = screen.cursor;
    let _ = match cursor.visible {
        true => write!(text, "  cursor {},{}", cursor.row, cursor.col),
        false => write!(text, "  cursor hidden"),
    };
    text.push('\n');
}

/// Under the row, each of its styled parts is named.
fn write_row(text: &mut String, edge: char, row: &Row) {
    let _ = writeln!(text, "  {edge}{}", row.trimmed());
    for run in row.runs().into_iter().filter(|run| run.style != Style::default()) {
        let part = match run.text.trim() {
            "" => format!("{} at column {}", count(run.width, "blank"), run.col),
            // The text alone would not tell which one is meant.
            words if row.text().matches(words).count() > 1 => format!("\"{words}\" at column {}", run.col),
            words => format!("\"{words}\""),
        };
        let _ = writeln!(text, "      {}: {part}", in_words(run.style));
    }
}

/// `bold red on blue`
fn in_words(style: Style) -> String {
    let attributes = (style.attributes != Style::default().attributes).then(|| style.attributes.to_string());
    let colours = [("", style.fg), ("on ", style.bg), ("underlined in ", style.underline_color)];
    let colours = colours.into_iter().filter(|(_, colour)| *colour != Color::Default);
    let words = colours.map(|(part, colour)| format!("{part}{}", colour_name(colour)));
    attributes.into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

/// One that has no name of its own gets that of its hue, and its value, by which it differs from its kin.
fn colour_name(colour: Color) -> String {
    const HUES: [(f32, &str); 8] = [
        (15.0, "red"),
        (45.0, "orange"),
        (70.0, "yellow"),
        (165.0, "green"),
        (200.0, "cyan"),
        (255.0, "blue"),
        (290.0, "purple"),
        (340.0, "pink"),
    ];
    let (Color::Rgb(_) | Color::Indexed(16..), Some(rgb)) = (colour, colour.rgb()) else {
        return colour.to_string();
    };
    let [red, green, blue] = rgb.map(f32::from);
    let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
    let hue = (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0);
    let name = match most - least {
        ..32.0 if most < 48.0 => "black",
        ..32.0 if least > 216.0 => "white",
        ..32.0 => "grey",
        _ => HUES.iter().find(|(end, _)| hue < *end).map_or("red", |(_, name)| name),
    };
    format!("{name} (#{})", hex::encode(rgb))
}
