//! The printed diff. It has colours, and reads as well with them stripped.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};

use super::changes;
use crate::base::text::{count, one_line, printable};
use crate::base::{Verdict, duration};
use crate::judge::{DetailLine, Difference, DifferenceKind, RowChange, Side, Sign};
use crate::terminal::screen::Row;
use crate::workflows::replay::{ClockKind, Outcome};

/// Differences printed for one recording, besides the first of each kind. The first ones tell the cause.
const MAX_DIFFERENCES: usize = 8;
const MAX_ROWS: usize = 30;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const OLD: Style = AnsiColor::Red.on_default();
const NEW: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default();

/// How much of each difference to print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    OneLine,
    Screens,
    /// With nothing left out, for the audit log.
    Whole,
}

impl Detail {
    fn max_rows(self) -> usize {
        if self == Self::Whole { usize::MAX } else { MAX_ROWS }
    }
}

pub fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// One recording's verdict and differences as plain text, with no hints.
pub fn plain_diff(outcome: &Outcome) -> String {
    without_colour(&findings(outcome, Detail::Screens))
}

/// One recording's verdict, its differences, the changes that sum them up, and what to run next.
pub fn outcome(outcome: &Outcome, detail: Detail) -> String {
    let changes = changes::of(std::slice::from_ref(outcome));
    let list = if changes.is_empty() { String::new() } else { changes::list(&changes) };
    findings(outcome, detail) + &list + &outcome.all_hints().map(hint).collect::<String>()
}

pub fn hint(text: &str) -> String {
    format!("  {NOTE}Hint:{NOTE:#} {}\n", one_line(text))
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_colour(&outcome(self, Detail::Screens)))
    }
}

/// `3 recordings: 2 same, 1 differs`
pub fn summary(outcomes: &[Outcome]) -> String {
    let tallies = [Verdict::Same, Verdict::Differs, Verdict::Error].into_iter().filter_map(|verdict| {
        let number =
            outcomes.iter().filter(|outcome| outcome.verdict() == verdict && !outcome.updated).count();
        (number > 0).then(|| match verdict {
            Verdict::Same => format!("{number} same"),
            Verdict::Differs => format!("{number} different"),
            Verdict::Error => count(number, "error"),
        })
    });
    let accepted = outcomes.iter().filter(|outcome| outcome.updated).count();
    let tallies = tallies.chain((accepted > 0).then(|| format!("{accepted} accepted")));
    let tallies = tallies.collect::<Vec<_>>().join(", ");
    format!("{}: {tallies}", count(outcomes.len(), "recording")).trim_end_matches([':', ' ']).to_owned()
}

pub fn findings(outcome: &Outcome, detail: Detail) -> String {
    let mut text = String::new();
    let _ = write_findings(&mut text, outcome, detail);
    text
}

fn write_findings(out: &mut String, outcome: &Outcome, detail: Detail) -> fmt::Result {
    let (word, style) = match outcome.verdict() {
        Verdict::Same => ("same", NEW.bold()),
        Verdict::Differs => ("DIFFERS", OLD.bold()),
        Verdict::Error => ("ERROR", WARNING),
    };
    write!(out, "{style}{word:<7}{style:#} {BOLD}{}{BOLD:#}", one_line(&outcome.name))?;
    if outcome.recorded.steps > 0 {
        let steps = count(outcome.recorded.steps, "step");
        write!(out, "  {DIM}{} of {steps} checked", outcome.comparison.checked)?;
        if !outcome.course.elapsed.is_zero() {
            write!(out, " in {}", duration::brief(outcome.course.elapsed))?;
        }
        write!(out, "{}", if outcome.course.retried { ", retried" } else { "" })?;
        let counts = outcome.differences().iter().filter_map(|difference| difference.runs);
        if let Some(runs) = counts.max_by_key(|runs| runs.showed).filter(|runs| runs.of > 1) {
            write!(out, ", seen {runs}")?;
        }
        if outcome.course.timing.clock == Some(ClockKind::Real) {
            write!(out, ", in real time")?;
        }
        write!(out, "{DIM:#}")?;
    }
    writeln!(out)?;
    for warning in &outcome.warnings {
        writeln!(out, "  {WARNING}Warning:{WARNING:#} {}", one_line(warning))?;
    }
    if let Some(error) = &outcome.error {
        printable(error.message()).lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    for handled in &outcome.course.handled {
        writeln!(out, "  step {}: handled `{}`", handled.step, one_line(&handled.regex))?;
    }
    let differences = if outcome.course.retried { &outcome.course.first_run } else { outcome.differences() };
    if outcome.course.retried {
        writeln!(out, "  in one run only:")?;
    }
    write_differences(out, differences, outcome.comparison.omitted, detail)?;
    outcome.comparison.stopped.iter().try_for_each(|stop| writeln!(out, "  {stop}"))?;
    write_notices(out, &outcome.comparison.notices, detail)?;
    if outcome.updated {
        writeln!(out, "  {NEW}updated:{NEW:#} this run is now the recording")?;
    }
    Ok(())
}

fn write_notices(out: &mut String, notices: &[Difference], detail: Detail) -> fmt::Result {
    let kinds: BTreeSet<_> = notices.iter().map(|notice| notice.kind.to_string()).collect();
    if !kinds.is_empty() {
        let (number, kinds) = (count(notices.len(), "notice"), Vec::from_iter(kinds).join(", "));
        writeln!(out, "  {DIM}{number} that the verdict leaves out: {kinds}{DIM:#}")?;
    }
    if detail == Detail::OneLine { Ok(()) } else { write_differences(out, notices, 0, detail) }
}

/// The differences alone, with their screens.
pub fn differences(outcome: &Outcome) -> String {
    let mut text = String::new();
    let _ = write_differences(&mut text, outcome.differences(), outcome.comparison.omitted, Detail::Screens);
    text
}

pub fn heading(alarm: &str, text: &str) -> String {
    format!("{0}{alarm:<7}{0:#} {BOLD}{1}{BOLD:#}\n", OLD.bold(), one_line(text))
}

fn write_differences(
    out: &mut String,
    differences: &[Difference],
    omitted: usize,
    detail: Detail,
) -> fmt::Result {
    let mut last_step = None;
    let mut kinds = HashSet::new();
    let mut printed: Vec<_> = differences.iter().enumerate().collect();
    printed.retain(|(index, difference)| {
        kinds.insert(difference.kind) || *index < MAX_DIFFERENCES || detail == Detail::Whole
    });
    for (_, difference) in &printed {
        if detail == Detail::OneLine {
            let message = one_line(&difference.message);
            writeln!(out, "  step {}: {message}{}", difference.step, how_often(difference))?;
            continue;
        }
        if last_step.replace(difference.step) != Some(difference.step) {
            writeln!(out, "\n  {BOLD}{}{BOLD:#}{}", place(difference), how_often(difference))?;
        }
        let is_redesigned = |other: &Difference| other.step == difference.step && other.screens.is_some();
        match &difference.screens {
            Some(screens) => write_screens(out, screens)?,
            // The two screens show their styles.
            None if detail != Detail::Whole
                && difference.kind == DifferenceKind::Style
                && differences.iter().any(is_redesigned) => {}
            None => write_difference(out, difference, detail)?,
        }
    }
    if detail != Detail::OneLine && !differences.is_empty() {
        writeln!(out)?;
    }
    let unprinted = differences.len() - printed.len() + omitted;
    if unprinted > 0 {
        writeln!(out, "  and {}", count(unprinted, "more difference"))?;
    }
    Ok(())
}

/// Only for a difference that some runs lacked.
fn how_often(difference: &Difference) -> String {
    difference.runs.filter(|runs| runs.showed < runs.of).map(|runs| format!(" ({runs})")).unwrap_or_default()
}

/// `step 4 (the end), after "ls" Enter`
pub fn place(difference: &Difference) -> String {
    let at = difference.at.as_ref().map_or_else(String::new, |name| format!(" ({name})"));
    let keys = match difference.keys.as_str() {
        "" if difference.step == 1 => ", before any key".to_owned(),
        "" => String::new(),
        keys => format!(", after {keys}"),
    };
    one_line(&format!("step {}{at}{keys}", difference.step))
}

fn write_screens(out: &mut String, [recorded, now]: &[Vec<Row>; 2]) -> fmt::Result {
    writeln!(out, "  most of the screen differs")?;
    for (rows, name, sign, style) in [(recorded, "recorded", '-', OLD), (now, "now", '+', NEW)] {
        writeln!(out, "  {style}{name}:{style:#}")?;
        for (index, row) in rows.iter().enumerate() {
            writeln!(out, "  {style}{sign} {index:>3}{style:#} {DIM}│{DIM:#}{}", row.to_ansi())?;
        }
    }
    Ok(())
}

fn write_difference(out: &mut String, difference: &Difference, detail: Detail) -> fmt::Result {
    write!(out, "  {}", one_line(&difference.message))?;
    let has_sides = difference.lines.iter().any(|line| matches!(line.sign, Sign::Removed | Sign::Added));
    if has_sides || !difference.rows.is_empty() {
        write!(out, "  {DIM}({DIM:#}{OLD}- recorded{OLD:#}{DIM},{DIM:#} {NEW}+ now{NEW:#}{DIM}){DIM:#}")?;
    }
    writeln!(out)?;
    write_lines(out, &difference.lines, detail)?;
    let rows = &difference.rows[..difference.rows.len().min(detail.max_rows())];
    let index =
        |change: &RowChange| change.actual.as_ref().map_or(0, |side| side.index).max(change.recorded_row);
    let width = rows.iter().map(index).max().map_or(0, |last| (last + 2).to_string().len()).max(2);
    let mut printer = RowPrinter { out, width, last_index: None };
    let mut context = difference.context.iter().peekable();
    for change in rows {
        while let Some(side) = context.next_if(|side| side.index < change.recorded_row) {
            printer.context(side)?;
        }
        printer.change(change, difference.kind)?;
    }
    match difference.rows.len() - rows.len() {
        0 => context.try_for_each(|side| printer.context(side)),
        more => writeln!(out, "    and at least {}", count(more, "more row")),
    }
}

/// Each sign has its own room, so that many removed lines do not crowd out the added ones.
fn write_lines(out: &mut String, lines: &[DetailLine], detail: Detail) -> fmt::Result {
    let mut seen: HashMap<Sign, usize> = HashMap::new();
    let mut left_out = 0;
    for line in lines {
        let (sign, text) = (&line.sign, if detail == Detail::Whole { &line.text } else { line.brief() });
        let number = seen.entry(*sign).or_default();
        *number += 1;
        if *number > detail.max_rows() || (*sign == Sign::Context && left_out > 0) {
            left_out += 1;
            continue;
        }
        let style = match sign {
            Sign::Removed => OLD,
            Sign::Added => NEW,
            Sign::Changed => Style::new(),
            Sign::Context => DIM,
        };
        writeln!(out, "  {style}{} {text}{style:#}", sign.symbol())?;
    }
    match left_out {
        0 => Ok(()),
        more => writeln!(out, "    and at least {}", count(more, "more line")),
    }
}

struct RowPrinter<'a> {
    out: &'a mut String,
    /// Of the row numbers.
    width: usize,
    last_index: Option<usize>,
}

impl RowPrinter<'_> {
    fn mark_gap_before(&mut self, index: usize) -> fmt::Result {
        match self.last_index.replace(index) {
            Some(last) if index > last + 1 => writeln!(self.out, "    {DIM}{:1$} ┊{DIM:#}", "", self.width),
            _ => Ok(()),
        }
    }

    fn context(&mut self, side: &Side) -> fmt::Result {
        self.mark_gap_before(side.index)?;
        writeln!(self.out, "    {DIM}{:>2$} │{}{DIM:#}", side.index, side.row.trimmed(), self.width)
    }

    fn change(&mut self, change: &RowChange, kind: DifferenceKind) -> fmt::Result {
        let sides = [(&change.expected, '-', OLD), (&change.actual, '+', NEW)];
        self.mark_gap_before(change.recorded_row)?;
        let same_marks = change.expected.as_ref().map(|side| &side.changed)
            == change.actual.as_ref().map(|side| &side.changed);
        for (side, sign, style) in sides {
            let Some(side) = side else { continue };
            // Where the colours are the difference, the row keeps its own.
            let text = if change.style.is_some() { side.row.to_ansi() } else { highlighted(side, style) };
            writeln!(
                self.out,
                "  {style}{sign} {:>1$}{style:#} {DIM}│{DIM:#}{text}",
                side.index, self.width
            )?;
            if side.changed.is_empty() || (same_marks && sign == '-') {
                continue;
            }
            let mut marks = String::new();
            for cols in &side.changed {
                marks += &" ".repeat(cols.start.saturating_sub(marks.len()));
                marks += &"^".repeat(cols.len());
            }
            let note = if kind == DifferenceKind::Cursor { Some("cursor") } else { change.style.as_deref() };
            let note = note.map_or_else(String::new, |note| format!(" {NOTE}{note}{NOTE:#}"));
            writeln!(self.out, "    {:1$} {DIM}│{DIM:#}{style}{marks}{style:#}{note}", "", self.width)?;
        }
        Ok(())
    }
}

/// The row's text, with its changed cells in inverse.
fn highlighted(side: &Side, style: Style) -> String {
    let cells: Vec<_> = side.row.cells().map(|cell| (side.is_changed_at(cell.col), cell.text)).collect();
    let runs = cells.chunk_by(|a, b| a.0 == b.0).map(|run| {
        let style = if run[0].0 { style.invert() } else { Style::new() };
        format!("{style}{}{style:#}", run.iter().map(|(_, text)| *text).collect::<String>())
    });
    runs.collect::<String>().trim_end().to_owned()
}
