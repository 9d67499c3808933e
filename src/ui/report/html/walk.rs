//! One recording's steps, as the page walks them. A row that shows many times is stored once.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

use super::item::{ItemStatus, PageItem};
use crate::base::duration;
use crate::base::error::Result;
use crate::base::text::{one_line, printable};
use crate::judge::{
    Action, DetailLine, Difference, DifferenceKind, RowChange, Side, Step, Timeline, changed_rows,
    compare_casts,
};
use crate::recording::cast::{Cost, Outline, Reader};
use crate::terminal::render::picture::shown_rows;
use crate::terminal::render::picture::svg::{self, Shapes};
use crate::terminal::screen::{Palette, Row, Screen};
use crate::workflows::replay::Outcome;

/// Of one difference. The audit log has all.
const MAX_LINES: usize = 2000;

/// What a step and a screen take beside their rows and keys, roughly.
const STEP_BYTES: usize = 400;

#[derive(Default, Serialize)]
pub struct PageSteps {
    /// SVG, in which the program's text is escaped.
    rows: Vec<String>,
    steps: Vec<PageStep>,
    differences: Vec<PageFinding>,
    /// What the recorded build has cost, and the run.
    cost: Option<[Cost; 2]>,
    /// The step to open on where nothing differs: a full-screen program leaves a blank screen.
    last_with_text: usize,
    /// Steps for which there was no room.
    left_out: usize,
    /// Why some screens could not be read.
    problem: Option<String>,
}

#[derive(Serialize)]
struct PageStep {
    number: usize,
    state: StepStatus,
    time: String,
    /// If it is a marker or the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// What the step before did, and what the last several did.
    last: String,
    keys: String,
    expected: Picture,
    actual: Option<Picture>,
    /// The rows to show at reading size, as recorded and now: the new changes, or else the older ones.
    pairs: Vec<[Option<usize>; 2]>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum StepStatus {
    Same,
    Differs,
    /// It shows a difference that an earlier step reported.
    Known,
    /// It differs, and comes after the last difference that the result had room for.
    Omitted,
    Unchecked,
    Unreached,
    /// There is no run to compare it with.
    Recorded,
}

/// A row, its first column, and the column after its last.
type Cells = [usize; 3];

#[derive(Default, Serialize)]
struct Picture {
    cols: usize,
    /// Places in [`PageSteps::rows`].
    rows: Vec<usize>,
    /// The default foreground and background.
    colours: [String; 2],
    cursor: Option<[usize; 2]>,
    changed: Vec<Cells>,
    /// The changes that an earlier step reported.
    older: Vec<Cells>,
    masked: Vec<Cells>,
}

#[derive(Serialize)]
struct PageFinding {
    step: usize,
    kind: DifferenceKind,
    message: String,
    subject: Option<String>,
    lines: Vec<DetailLine>,
    /// The changed lines that are on neither screen, as recorded and now.
    scrolled: Option<[Picture; 2]>,
}

struct Builder<'a> {
    outcome: &'a Outcome,
    standing: ItemStatus,
    /// The recording's, for both sides: a replay runs in no terminal.
    theme: Palette,
    shapes: &'a mut Shapes,
    walk: PageSteps,
    places: HashMap<(Row, Palette), usize>,
    room: usize,
    last_action: String,
}

impl PageSteps {
    /// `room` is in bytes. The report is most needed when something is wrong, so an unreadable cast is no error.
    pub fn of(&PageItem { outcome, standing, .. }: &PageItem, room: usize, shapes: &mut Shapes) -> Self {
        let mut builder = Builder {
            outcome,
            standing,
            theme: Palette::default(),
            shapes,
            walk: Self::default(),
            places: HashMap::new(),
            room,
            last_action: String::new(),
        };
        builder.walk.differences =
            outcome.differences().iter().map(|difference| builder.finding(difference)).collect();
        // An audit entry may lack the cast, and an error may have come before any run.
        let has_not_run = standing == ItemStatus::Error && outcome.run.cast.is_none();
        if !outcome.secrecy.is_withheld && !outcome.path.as_os_str().is_empty() && !has_not_run {
            let problem = builder.add_steps().err().filter(|_| outcome.error.is_none());
            builder.walk.problem = problem.map(|error| printable(error.message()));
        }
        builder.walk
    }
}

impl Builder<'_> {
    fn add_steps(&mut self) -> Result<()> {
        let outcome = self.outcome;
        let expected = Reader::open(&outcome.path)?;
        self.theme = expected.header.theme();
        if let Some(actual) = &outcome.run.cast {
            let costs = Outline::of(&outcome.path)?.cost.zip(Outline::of(actual.path())?.cost);
            self.walk.cost = costs.map(Into::into);
            let visit = |was: &Step, is: Option<&Step>| self.add_step(was, is);
            return compare_casts(expected, Reader::open(actual.path())?, &outcome.masks, visit).map(drop);
        }
        let mut timeline = Timeline::new(expected, Arc::clone(&outcome.masks));
        while let Some(step) = timeline.next_step()? {
            self.add_step(&step, None);
        }
        Ok(())
    }

    fn add_step(&mut self, was: &Step, is: Option<&Step>) {
        let outcome = self.outcome;
        let found: Vec<_> =
            outcome.differences().iter().filter(|difference| difference.step == was.number).collect();
        let last = std::mem::replace(&mut self.last_action, Action::describe([&was.action]));
        if self.room == 0 && found.is_empty() {
            self.walk.left_out += 1;
            return;
        }
        let is_checked = was.is_checkpoint() && is.is_some_and(Step::is_checkpoint);
        let mut changes = match is {
            Some(is) if is_checked || !found.is_empty() => {
                changed_rows(&was.screen, &is.screen, &outcome.masks.at(was.number))
            }
            _ => Vec::new(),
        };
        let moved = found.iter().filter(|difference| difference.kind == DifferenceKind::Cursor);
        changes.extend(moved.flat_map(|difference| difference.rows.iter().cloned()));
        let has_differed = outcome.differences().first().is_some_and(|first| first.step < was.number);
        let state = match is {
            _ if !found.is_empty() => StepStatus::Differs,
            // The screens of a run that passed need not have been kept.
            None if self.standing == ItemStatus::Same && was.is_checkpoint() => StepStatus::Same,
            None if self.standing == ItemStatus::Same => StepStatus::Unchecked,
            None if outcome.run.cast.is_none() => StepStatus::Recorded,
            None => StepStatus::Unreached,
            Some(_) if !is_checked => StepStatus::Unchecked,
            Some(_) if changes.is_empty() => StepStatus::Same,
            Some(_) if outcome.comparison.may_have_omitted(was.number) => StepStatus::Omitted,
            Some(_) if has_differed => StepStatus::Known,
            Some(_) => StepStatus::Unchecked,
        };
        let reported = found.iter().filter(|difference| difference.kind != DifferenceKind::Scrollback);
        let reported: Vec<_> = reported.flat_map(|difference| &difference.rows).map(row_numbers).collect();
        let (new, older): (Vec<_>, Vec<_>) = changes
            .iter()
            .partition(|change| state == StepStatus::Omitted || reported.contains(&row_numbers(change)));
        let pairs = if found.is_empty() && new.is_empty() { &older } else { &new };
        let mut picture = |screen: &Screen, side_of: PickSide| {
            let cells = |changes: &[&RowChange]| {
                let sides = changes.iter().filter_map(|change| side_of(change).as_ref());
                sides.flat_map(|side| changed_cells(side.index, side)).collect()
            };
            self.picture(screen, was.number, cells(&new), cells(&older))
        };
        let step = PageStep {
            number: was.number,
            state,
            time: duration::brief(was.time),
            name: was.name(),
            last,
            keys: was.keys.clone(),
            expected: picture(&was.screen, |change| &change.expected),
            actual: is.map(|is| picture(&is.screen, |change| &change.actual)),
            pairs: pairs.iter().copied().map(row_numbers).collect(),
        };
        self.spend(STEP_BYTES + step.last.len() + step.keys.len() + 10 * step.pairs.len());
        if !was.screen.text().trim().is_empty() {
            self.walk.last_with_text = was.number;
        }
        self.walk.steps.push(step);
    }

    fn picture(&mut self, screen: &Screen, step: usize, changed: Vec<Cells>, older: Vec<Cells>) -> Picture {
        let palette = screen.palette.over(&self.theme);
        let (cols, rows) = (usize::from(screen.size.cols()), shown_rows(screen));
        let spans = self.outcome.masks.at(step).spans(screen).into_iter().take(rows.len()).enumerate();
        let masked = spans.flat_map(|(row, spans)| {
            spans.into_iter().map(move |span| [row, span.cols.start, span.cols.end.min(cols)])
        });
        let picture = Picture {
            cols,
            rows: rows.iter().map(|row| self.place_of(row, &palette)).collect(),
            colours: default_colours(&palette),
            cursor: screen.cursor.visible.then_some([screen.cursor.row, screen.cursor.col]),
            changed,
            older,
            masked: masked.filter(|[_, start, end]| start < end).collect(),
        };
        self.spend(
            5 * picture.rows.len()
                + 24 * (picture.changed.len() + picture.older.len() + picture.masked.len()),
        );
        picture
    }

    fn finding(&mut self, difference: &Difference) -> PageFinding {
        let is_shown = !self.outcome.secrecy.is_withheld;
        let shown_lines = difference.lines.iter().take(if is_shown { MAX_LINES } else { 0 });
        let has_lines =
            is_shown && difference.kind == DifferenceKind::Scrollback && !difference.rows.is_empty();
        PageFinding {
            step: difference.step,
            kind: difference.kind,
            message: if is_shown {
                one_line(&difference.message)
            } else {
                format!("{} differs", difference.kind)
            },
            subject: difference.subject.as_deref().filter(|_| is_shown).map(one_line),
            lines: shown_lines.map(|line| DetailLine::new(line.sign, line.brief())).collect(),
            scrolled: has_lines.then(|| {
                let rows = &difference.rows;
                [self.lines(rows, |change| &change.expected), self.lines(rows, |change| &change.actual)]
            }),
        }
    }

    /// One side of changed lines, with a blank where only the other side has one.
    fn lines(&mut self, changes: &[RowChange], side_of: PickSide) -> Picture {
        let palette = Palette::default();
        let mut picture = Picture { colours: default_colours(&palette), ..Picture::default() };
        for (index, side) in changes.iter().map(side_of).enumerate() {
            picture
                .rows
                .push(self.place_of(side.as_ref().map_or(&Row::default(), |side| &side.row), &palette));
            let width = side.iter().flat_map(|side| side.row.cells()).map(|cell| cell.width).sum();
            picture.cols = picture.cols.max(width);
            picture.changed.extend(side.iter().flat_map(|side| changed_cells(index, side)));
        }
        picture
    }

    fn place_of(&mut self, row: &Row, palette: &Palette) -> usize {
        let key = (row.clone(), palette.clone());
        if let Some(place) = self.places.get(&key) {
            return *place;
        }
        let (place, markup) = (self.walk.rows.len(), svg::row(row, palette, self.shapes));
        self.spend(markup.len() + row.text().len());
        self.walk.rows.push(markup);
        self.places.insert(key, place);
        place
    }

    fn spend(&mut self, bytes: usize) {
        self.room = self.room.saturating_sub(bytes);
    }
}

type PickSide = fn(&RowChange) -> &Option<Side>;

fn row_numbers(change: &RowChange) -> [Option<usize>; 2] {
    [&change.expected, &change.actual].map(|side| side.as_ref().map(|side| side.index))
}

fn default_colours(palette: &Palette) -> [String; 2] {
    [palette.foreground(), palette.background()].map(|rgb| format!("#{}", hex::encode(rgb)))
}

/// Where only the other side has changed cells, an empty span still marks the row.
fn changed_cells(row: usize, side: &Side) -> impl Iterator<Item = Cells> {
    side.changed
        .iter()
        .map(move |cols| [row, cols.start, cols.end])
        .chain(side.changed.is_empty().then_some([row, 0, 0]))
}
