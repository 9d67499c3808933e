//! Masks for what moves by itself within the recording, such as a spinner or a fast counter.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::known_kinds::Facts;
use super::lesson::Lesson;
use super::samples::Reference;
use super::screens::{hides_most, in_rows, rectangle};
use super::trust::Trust;
use super::values::LineForms;
use crate::base::error::Result;
use crate::judge::{Masks, cover_at};
use crate::recording::cast::{Event, Playback, Reader, Unsettled};
use crate::terminal::screen::{Row, Style};

/// Text that arrives changes a cell once or twice between two steps; a spinner changes it again and again.
const MIN_CHANGES: usize = 3;

/// What moves more slowly stands still for long enough to be compared, as a blinking cursor does.
const SLOWEST_FRAME: Duration = Duration::from_millis(250);

/// Output that comes closer together than this is one frame.
const ONE_FRAME: Duration = Duration::from_millis(2);

const MAX_FRAMES: usize = 5000;

/// The changes of one cell that follow each other closely.
struct Movement {
    row: usize,
    col: usize,
    /// When each came, the step that it came before, and what the cell then held.
    changes: Vec<(Duration, usize, (String, Style))>,
}

impl Movement {
    /// The steps before which it changed again and again.
    fn moving_steps(&self) -> impl Iterator<Item = usize> {
        let by_step = self.changes.chunk_by(|a, b| a.1 == b.1);
        by_step.filter(|changes| changes.len() >= MIN_CHANGES).map(|changes| changes[0].1)
    }

    fn is_counter(&self) -> bool {
        self.changes.iter().all(|(.., (text, _))| text.chars().all(|c| c.is_ascii_digit()))
    }

    /// Text that scrolls past has letters, and few frames that come again.
    fn is_cycle(&self) -> bool {
        let frames = Vec::from_iter(self.changes.iter().map(|(.., frame)| frame));
        let repeated = (0..frames.len()).filter(|index| frames[..*index].contains(&frames[*index])).count();
        let texts = BTreeSet::from_iter(frames.iter().map(|(text, _)| text));
        let has_words = texts.iter().filter(|text| text.contains(char::is_alphanumeric)).count() > 2;
        !has_words && repeated >= 2
    }
}

fn cells_of(row: &Row) -> BTreeMap<usize, (String, Style)> {
    row.cells().map(|cell| (cell.col, (cell.text.to_owned(), cell.style))).collect()
}

fn movements(reference: &Reference) -> Result<Vec<Movement>> {
    let mut playback = Playback::new(Reader::open(&reference.path)?.baseline());
    let (mut open, mut closed) = (BTreeMap::<_, Movement>::new(), Vec::new());
    let (mut shown, mut drawn_at, mut step, mut frames) = (playback.screen(), None, 1, 0);
    while let Some(timed) = playback.reader.next_event()?.filter(|_| frames < MAX_FRAMES) {
        let is_whole = !playback.modes().synchronized_update;
        if let Some(time) =
            drawn_at.take_if(|time| is_whole && (timed.time - *time >= ONE_FRAME || timed.event.is_step()))
        {
            let before = std::mem::replace(&mut shown, playback.screen());
            for (row, (old, new)) in
                before.rows.iter().zip(&shown.rows).enumerate().filter(|(_, (old, new))| old != new)
            {
                let (old, new, blank) = (cells_of(old), cells_of(new), (" ".to_owned(), Style::default()));
                for col in BTreeSet::from_iter(old.keys().chain(new.keys()).copied()) {
                    let [was, is] = [&old, &new].map(|cells| cells.get(&col).unwrap_or(&blank));
                    if was == is {
                        continue;
                    }
                    let movement =
                        open.entry((row, col)).or_insert(Movement { row, col, changes: Vec::new() });
                    if movement.changes.last().is_some_and(|(last, ..)| time - *last > SLOWEST_FRAME) {
                        let changes = std::mem::take(&mut movement.changes);
                        if changes.len() >= MIN_CHANGES {
                            closed.push(Movement { row, col, changes });
                        }
                    }
                    movement.changes.push((time, step, is.clone()));
                }
            }
            frames += 1;
        }
        playback.apply(&timed.event);
        step += usize::from(timed.event.is_step());
        if matches!(timed.event, Event::Output(_)) {
            drawn_at = Some(timed.time);
        }
    }
    closed.extend(open.into_values());
    closed.retain(|movement| movement.moving_steps().next().is_some());
    Ok(closed)
}

/// Each holds at the steps that find its cells moving.
pub fn animations(reference: &Reference, facts: &Facts) -> Result<Lesson> {
    let (mut lesson, mut spinning) = (Lesson::default(), BTreeMap::<_, BTreeSet<usize>>::new());
    for movement in movements(reference)? {
        let (Movement { row, col, changes }, steps) = (&movement, &reference.steps);
        let (first, last) = (changes[0].0, changes[changes.len() - 1].0);
        let interval = (last - first) / (changes.len() as u32 - 1);
        let is_running =
            movement.moving_steps().any(|step| steps[step - 1].unsettled == Some(Unsettled::Changing));
        let (is_counter, is_cycle) = (movement.is_counter(), movement.is_cycle());
        let is_amid = |time: Duration| (first..=last + interval).contains(&time);
        for step in steps.iter().filter(|step| is_amid(step.time) && !step.awaits_exit()) {
            let Some(shown) = step.screen.rows.get(*row) else { continue };
            if cover_at(&reference.masks.at(step.number).spans(&step.screen)[*row], *col).is_some() {
                continue;
            }
            if !is_counter && is_cycle {
                spinning.entry((step.number, *row)).or_default().insert(*col);
            }
            let digit = shown.cells().find(|cell| cell.col == *col && cell.text.parse::<u8>().is_ok());
            if let Some(digit) = digit.filter(|_| is_counter && is_running) {
                let (recorded, mut next) = (shown.trimmed(), shown.trimmed().to_owned());
                next.replace_range(digit.offset..digit.offset + 1, if digit.text == "1" { "2" } else { "1" });
                let line =
                    LineForms { recorded, runs: vec![&next], trust: Trust::AnyChange, facts, has_row: true };
                for proposal in line.proposals().iter().filter(|it| it.bytes.contains(&digit.offset)) {
                    lesson.add(in_rows(proposal, &(*row..row + 1)), Some(step.number), "a running counter");
                }
            }
        }
    }
    for ((step, row), cols) in spinning {
        for cols in Vec::from_iter(cols).chunk_by(|col, next| next - col <= 2) {
            lesson.add(rectangle(row, cols[0]..cols[cols.len() - 1] + 1), Some(step), "a spinner");
        }
    }
    let masks = Masks::new(lesson.masks())?;
    for step in reference.steps.iter().filter(|step| hides_most(&masks, step)) {
        lesson.forget_step(step.number);
    }
    Ok(lesson)
}
