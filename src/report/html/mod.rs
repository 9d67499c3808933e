//! The HTML report: one file that works offline. Each recording's data is parsed only when it is opened.

mod entry;
mod walk;

use std::io::Write;

use base64::Engine;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::entry::EntryPage;
use super::markup::escaped;
use super::picture::svg::{self, Shapes};
use super::picture::{CELL_HEIGHT, CELL_WIDTH};
use super::{WITHHELD, details, terminal};
use crate::error::{Context, Result};
use crate::replay::{Outcome, overall_verdict};
use crate::screen::{BACKGROUND, FOREGROUND};
use crate::values::text::{one_line, printable};
use crate::values::{Verdict, duration};

const STYLE: &str = include_str!("page.css");
const BODY: &str = include_str!("page.html");
const SCRIPT: &str = include_str!("page.js");

/// Bytes of screens that the recordings which are the same share, and that the others share.
/// Past its share, a recording keeps only the steps that have a difference.
const ROOM_FOR_SAME: usize = 8 << 20;
const ROOM_FOR_OTHERS: usize = 24 << 20;

/// Probe calls listed for one recording.
const MAX_CALLS: usize = 1000;

struct Page<'a> {
    /// `None` where nothing was judged, as in the audit entry of a `record`.
    verdict: Option<Verdict>,
    summary: String,
    items: Vec<Item<'a>>,
    /// The audit entry that the page shows, as text.
    entry: Option<&'a str>,
}

/// One recording. In an audit entry the logged verdict stands, whatever comparing its casts gives today.
struct Item<'a> {
    outcome: &'a Outcome,
    verdict: Option<Verdict>,
    note: Option<&'a str>,
}

pub fn write(outcomes: &[Outcome], out: &mut dyn Write) -> Result<()> {
    let items = outcomes.iter().map(|outcome| Item { outcome, verdict: Some(outcome.verdict()), note: None });
    let (verdict, summary) = (Some(overall_verdict(outcomes)), terminal::summary(outcomes));
    write_page(Page { verdict, summary, items: items.collect(), entry: None }, out)
}

fn write_page(Page { verdict, summary, mut items, entry }: Page, out: &mut dyn Write) -> Result<()> {
    let mut put = |text: &str| out.write_all(text.as_bytes()).cannot("write the report");
    items.sort_by_key(|item| match item.verdict {
        Some(Verdict::Differs) => 0,
        Some(Verdict::Error) => 1,
        Some(Verdict::Same) | None => 2,
    });
    put(&head(&summary))?;
    // For viewers that run no scripts, as some CI systems serve their artifacts. The script removes it.
    put("<pre id=\"plain\">")?;
    match entry {
        Some(text) => put(&escaped(text))?,
        None => items.iter().try_for_each(|item| put(&escaped(&details(item.outcome))))?,
    }
    put("</pre>\n")?;
    put(BODY)?;

    let mut shapes = Shapes::default();
    let same = items.iter().filter(|item| item.verdict == Some(Verdict::Same)).count();
    for (index, item) in items.iter().enumerate() {
        let room = match item.verdict {
            Some(Verdict::Same) => ROOM_FOR_SAME / same,
            _ => ROOM_FOR_OTHERS / (items.len() - same).max(2),
        };
        put(&data(&format!("walk-{index}"), &walk::Walk::of(item, room, &mut shapes))?)?;
    }
    let overview = json!({
        "verdict": verdict,
        "summary": summary,
        "isEntry": entry.is_some(),
        "cell": [CELL_WIDTH, CELL_HEIGHT],
        "recordings": items.iter().map(facts).collect::<Vec<_>>(),
    });
    put(&data("overview", &overview)?)?;
    put(&format!(
        "<svg id=\"shapes\" aria-hidden=\"true\"><defs>{}</defs></svg>\n\
         <template id=\"screen\"><svg role=\"img\" {}{}></svg></template>\n\
         <script>{SCRIPT}</script>\n</body>\n</html>\n",
        shapes.definitions(),
        svg::FONT,
        svg::fill(FOREGROUND),
    ))
}

/// The policy lets the page run its own script and nothing else, and load nothing.
fn head(summary: &str) -> String {
    let script_hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="tuirec {}">
<title>tuirec: {}</title>
<style>:root {{ --terminal: #{}; }}
{STYLE}</style>
</head>
<body>
"#,
        env!("CARGO_PKG_VERSION"),
        escaped(summary),
        hex::encode(BACKGROUND),
    )
}

/// With no `<` left in it, nothing in the JSON can end its element or begin a comment.
fn data(id: &str, value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(value).cannot("write the report")?.replace('<', "\\u003c");
    Ok(format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n"))
}

/// What is known of a recording without its screens.
fn facts(&Item { outcome, verdict, note }: &Item) -> Value {
    let notes = (outcome.error.iter().map(|error| printable(error.message())))
        .chain(outcome.stopped.map(|stop| stop.to_string()))
        .chain(note.map(str::to_owned))
        .chain(outcome.leaks_secret.then(|| WITHHELD.to_owned()));
    let calls = if outcome.leaks_secret { &[] } else { &outcome.probes[..] };
    json!({
        "name": one_line(&outcome.name),
        "verdict": verdict,
        "gist": (outcome.verdict() != Verdict::Same).then(|| super::gist(outcome)),
        "steps": outcome.steps,
        "checked": outcome.comparison.checked,
        "retried": outcome.retried,
        "elapsed": (!outcome.elapsed.is_zero()).then(|| duration::brief(outcome.elapsed)),
        "notes": notes.collect::<Vec<_>>(),
        "hints": outcome.all_hints().map(one_line).collect::<Vec<_>>(),
        "omitted": outcome.comparison.omitted,
        "command": one_line(&shell_words::join(&outcome.command)),
        "program": outcome.program,
        "recordedProgram": outcome.recorded_program,
        "calls": calls.iter().take(MAX_CALLS).map(ToString::to_string).collect::<Vec<_>>(),
        "callCount": calls.len(),
    })
}
