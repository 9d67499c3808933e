//! Masks for what varies on the screen: first for values, then the few forms of what is left, and cells last.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::known_kinds::Facts;
use super::lesson::{Lesson, limited};
use super::study::Learner;
use super::trust::{Trust, tells_of_error};
use super::values::{A_PHRASE, LineForms, Proposal};
use crate::base::error::Result;
use crate::base::{Form, Interval, Mask, Scope};
use crate::judge::{Masks, RowChange, Step, changed_rows, cover_at};
use crate::terminal::screen::Screen;

/// More rows than these are no small place that varies.
const MAX_COVERED_ROWS: usize = 3;

/// What the screens of some runs have shown.
#[derive(Default)]
pub struct ScreenLesson {
    pub lesson: Lesson,
    /// Some step has forms, of which further runs may show more.
    pub has_forms: bool,
    /// Only one run has had one of those.
    pub has_rare_form: bool,
    /// The first step that gets no masks, since they would hide most of its screen.
    pub mostly_hidden: Option<usize>,
}

/// A row or the cursor.
#[derive(Clone, Copy, PartialEq)]
enum ScreenPart {
    Row(usize),
    Cursor,
}

/// The rows of the line that row `index` is a part of, and its text.
fn line_at(screen: &Screen, index: usize) -> (Range<usize>, String) {
    let start = screen.rows[..index].iter().rposition(|row| !row.wrapped).map_or(0, |last| last + 1);
    let length = screen.rows[index..].iter().position(|row| !row.wrapped);
    let rows = start..length.map_or(screen.rows.len(), |length| index + length + 1);
    let text: String = screen.rows[rows.clone()].iter().map(|row| row.text()).collect();
    (rows, text.trim_end_matches(' ').to_owned())
}

/// A line that wraps may take a row more in another run.
pub fn in_rows(proposal: &Proposal, rows: &Range<usize>) -> Mask {
    let last = if rows.len() > 1 { rows.end } else { rows.start };
    let rows = Some(Interval { first: rows.start, last: Some(last) });
    // A tip that no run has shown may have other colours too.
    let mask = match proposal.what {
        A_PHRASE => Mask::Optional { optional: proposal.regex.clone() },
        _ => Mask::Regex(proposal.regex.clone()),
    };
    limited(mask, Scope { rows, ..Scope::default() })
}

fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit() || c == ' ', "")
}

/// Masks for the values that the recording alone shows to vary.
pub fn lasting_values(steps: &[Step], masks: &Masks, facts: &Facts) -> Lesson {
    let (mut lesson, mut known) = (Lesson::default(), HashMap::new());
    for step in steps.iter().filter(|step| step.is_checkpoint()) {
        let masks = masks.at(step.number);
        for (index, row) in step.screen.rows.iter().enumerate() {
            let recorded = row.trimmed();
            if !recorded.contains(|c: char| c.is_ascii_digit()) {
                continue;
            }
            let line =
                || LineForms { recorded, runs: Vec::new(), trust: Trust::OtherBuild, facts, has_row: true };
            for proposal in known.entry(recorded).or_insert_with(|| line().proposals()) {
                let col =
                    row.cells().find(|cell| cell.offset == proposal.bytes.start).map_or(0, |cell| cell.col);
                if cover_at(&masks.spans(&step.screen)[index], col).is_none() {
                    lesson.add(in_rows(proposal, &(index..index + 1)), Some(step.number), proposal.what);
                }
            }
        }
    }
    lesson
}

/// A screen that holds little more than a clock can still be masked, so up to one row's worth is free.
pub fn hides_most(masks: &Masks, step: &Step) -> bool {
    let (mut written, mut hidden) = (0, 0);
    for (row, spans) in step.screen.rows.iter().zip(masks.at(step.number).spans(&step.screen)) {
        for cell in row.cells().filter(|cell| !cell.is_blank()) {
            written += 1;
            hidden += usize::from(cover_at(&spans, cell.col).is_some());
        }
    }
    2 * hidden > written && hidden > usize::from(step.screen.size.cols())
}

impl Learner<'_> {
    pub fn learn_screens(&self) -> Result<ScreenLesson> {
        let differing =
            self.reference.steps.iter().filter(|step| self.samples.iter().any(|run| run.differs_at(step)));
        let differing: Vec<_> = differing.collect();
        let mut found = ScreenLesson { lesson: self.values(&differing), ..ScreenLesson::default() };
        let own = Masks::new(found.lesson.masks())?;
        let (hidden, shown): (Vec<&Step>, Vec<_>) =
            differing.into_iter().partition(|step| hides_most(&own, step));
        found.mostly_hidden = hidden.first().map(|step| step.number);
        hidden.iter().for_each(|step| found.lesson.forget_step(step.number));
        let masks = found.lesson.added_to(&self.reference.masks)?;
        for step in shown {
            self.rest(step, &masks.at(step.number), &mut found);
        }
        Ok(found)
    }

    fn screens<'s>(&'s self, step: &'s Step) -> Vec<&'s Screen> {
        let screens = self.samples.iter().filter_map(|run| run.screen_at(step));
        screens.filter(|screen| screen.size == step.screen.size).collect()
    }

    fn values(&self, differing: &[&Step]) -> Lesson {
        let (mut found, mut known) = (Vec::new(), HashMap::new());
        for step in differing {
            let (masks, screens) = (self.reference.masks.at(step.number), self.screens(step));
            let mut lines = BTreeMap::new();
            for (run, screen) in screens.iter().enumerate() {
                let changes = changed_rows(&step.screen, screen, &masks);
                for (old, new) in
                    changes.iter().filter(|it| it.style.is_none()).filter_map(RowChange::both_sides)
                {
                    let (rows, text) = line_at(&step.screen, old.index);
                    let (_, forms) =
                        lines.entry(rows.start).or_insert_with(|| (rows, vec![text; 1 + screens.len()]));
                    forms[1 + run] = line_at(screen, new.index).1;
                }
            }
            for (rows, forms) in lines.into_values() {
                let proposals = known.entry(forms.clone()).or_insert_with(|| {
                    let runs = forms[1..].iter().map(String::as_str).collect();
                    let Self { trust, facts, .. } = *self;
                    LineForms { recorded: &forms[0], runs, trust, facts, has_row: true }.proposals()
                });
                for one in proposals.iter().map(|it| (rows.clone(), forms[0].clone(), it.clone())) {
                    if !found.contains(&one) {
                        found.push(one);
                    }
                }
            }
        }
        // Where the same line shows at another step, the runs have agreed by chance.
        let mut lesson = Lesson::default();
        for (rows, text, proposal) in found {
            for step in self.reference.steps.iter().filter(|step| rows.start < step.screen.rows.len()) {
                let (_, other) = line_at(&step.screen, rows.start);
                if other == text
                    || proposal.is_of_known_kind && without_digits(&other) == without_digits(&text)
                {
                    lesson.add(in_rows(&proposal, &rows), Some(step.number), proposal.what);
                }
            }
        }
        lesson
    }

    /// What still differs at a step under `masks`.
    fn rest(&self, step: &Step, masks: &Masks, found: &mut ScreenLesson) {
        let all: Vec<_> = [&step.screen].into_iter().chain(self.screens(step)).collect();
        let differing = |a: &Screen, b: &Screen| {
            let rows = masks.differing_rows(a, b).into_iter().map(ScreenPart::Row);
            Vec::from_iter(rows.chain((!masks.has_same_cursor(a, b)).then_some(ScreenPart::Cursor)))
        };
        let between: Vec<Vec<_>> = all
            .iter()
            .enumerate()
            .map(|(index, b)| all[..index].iter().map(|a| differing(a, b)).collect())
            .collect();
        // For each screen, the first that is like it in these places.
        let forms_in = |places: &[ScreenPart]| -> Vec<usize> {
            let is_alike =
                |differing: &Vec<ScreenPart>| !differing.iter().any(|place| places.contains(place));
            between.iter().map(|earlier| earlier.iter().position(is_alike).unwrap_or(earlier.len())).collect()
        };
        let mut places =
            Vec::from_iter((0..step.screen.rows.len()).map(ScreenPart::Row).chain([ScreenPart::Cursor]));
        places.retain(|place| between[1..].iter().any(|earlier| earlier[0].contains(place)));
        if places.is_empty()
            || all[1..].iter().any(|screen| tells_of_error(&step.screen.text(), &screen.text()))
        {
            return;
        }
        // Places that vary apart from each other, such as a tip and a notice, have their own forms.
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let whole = forms_in(&places);
        for place in places {
            let forms =
                if self.trust.allows_forms(&0, &whole[1..]) { whole.clone() } else { forms_in(&[place]) };
            groups.entry(forms).or_default().push(place);
        }
        let mut covered = Vec::new();
        for (forms, places) in groups {
            let rows = places
                .iter()
                .filter_map(|place| if let ScreenPart::Row(row) = place { Some(*row) } else { None });
            let (rows, has_cursor) = (Vec::from_iter(rows), places.contains(&ScreenPart::Cursor));
            if self.trust.allows_forms(&0, &forms[1..]) {
                let firsts = BTreeSet::from_iter(forms.iter().copied());
                found.has_forms = true;
                found.has_rare_form |= firsts
                    .iter()
                    .any(|first| *first > 0 && forms.iter().filter(|it| *it == first).count() == 1);
                let stored =
                    BTreeSet::from_iter(firsts.iter().map(|first| Form::of(all[*first], &rows, has_cursor)));
                found.lesson.add(Mask::Forms(Vec::from_iter(stored)), Some(step.number), "forms");
            } else if self.trust.allows_any_text(&0, &forms[1..]) {
                covered.extend(places);
            }
        }
        if covered.iter().filter(|place| **place != ScreenPart::Cursor).count() > MAX_COVERED_ROWS {
            return found.mostly_hidden = found.mostly_hidden.or(Some(step.number));
        }
        for place in covered {
            match place {
                ScreenPart::Row(row) => {
                    found.lesson.add(changing_cells(&all, row), Some(step.number), "some cells")
                }
                ScreenPart::Cursor => found.lesson.add(Mask::Cursor, Some(step.number), "the cursor"),
            }
        }
    }
}

/// From the first to the last cell of a row that is not the same on all screens.
fn changing_cells(screens: &[&Screen], row: usize) -> Mask {
    let cells = |screen: &&Screen| {
        Vec::from_iter(screen.rows[row].cells().map(|it| (it.col, it.width, it.text.to_owned(), it.style)))
    };
    let all: Vec<_> = screens.iter().map(cells).collect();
    let changing = all.iter().flatten().filter(|cell| all.iter().any(|other| !other.contains(cell)));
    let cols = changing
        .map(|(col, width, ..)| *col..col + width)
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    rectangle(row, cols.unwrap_or_default())
}

pub fn rectangle(row: usize, cols: Range<usize>) -> Mask {
    Mask::Rectangle { row: row as u16, col: cols.start as u16, width: cols.len() as u16, height: 1 }
}
