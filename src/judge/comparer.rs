//! Judges one checkpoint after another, and remembers what it has reported.

use std::collections::HashSet;
use std::sync::Arc;

use super::difference::{Difference, DifferenceKind, RowChange, Signature};
use super::excerpt::{cursor_difference, redesigned, row_difference};
use super::line::{Line, wordings};
use super::masks::Masks;
use super::modes::ModeComparer;
use super::scrolled::ScreenView;
use super::shift::{Gap, Shift, ShiftedRow};
use super::step::Step;
use super::transcript::Transcript;
use super::{reflow, rows};
use crate::terminal::screen::{Modes, Screen};

#[derive(Clone)]
pub struct Comparer {
    /// Those of the current step.
    masks: Masks,
    known: HashSet<Signature>,
    modes: ModeComparer,
    known_gaps: HashSet<Gap>,
    /// Rows that came or went have been reported, so all below them may stand elsewhere.
    has_shifted: bool,
    /// How many more came than went.
    inserted_rows: isize,
}

/// The changes at one step that are not known yet.
#[derive(Default)]
struct NewChanges {
    on_screen: Vec<RowChange>,
    scrolled: Vec<RowChange>,
    cursor: Option<Signature>,
}

impl NewChanges {
    fn count(&self) -> usize {
        self.on_screen.len() + self.scrolled.len() + usize::from(self.cursor.is_some())
    }
}

impl Comparer {
    pub fn new(masks: Arc<Masks>) -> Self {
        Self {
            masks: Arc::unwrap_or_clone(masks),
            known: HashSet::new(),
            modes: ModeComparer::default(),
            known_gaps: HashSet::new(),
            has_shifted: false,
            inserted_rows: 0,
        }
    }

    /// Makes the masks that are limited to this step hold, until the next call.
    pub fn reach(&mut self, step: usize) {
        self.masks = self.masks.at(step);
    }

    /// Whether the two differ in nothing but known differences.
    pub fn matches(&self, expected: ScreenView, actual: ScreenView) -> bool {
        let actual = self.without_masked_lines(actual);
        let cells_match = self.matches_in_place(expected, actual)
            || self.is_reflow(expected, actual)
            || self.is_known_shift(expected, actual);
        cells_match && self.modes.matches(expected.screen, actual.screen, &self.masks)
    }

    /// One side is enough, since lines that scrolled off are compared only if both have them.
    fn without_masked_lines<'a>(&self, view: ScreenView<'a>) -> ScreenView<'a> {
        ScreenView { scrolled: view.scrolled.filter(|_| !self.masks.hides_content()), ..view }
    }

    fn is_known_shift(&self, expected: ScreenView, actual: ScreenView) -> bool {
        let is_known = |shift: Option<Shift>| shift.is_some_and(|shift| self.news_of(&shift).count() == 0);
        self.has_shifted
            && is_known(self.shift(expected, actual, Transcript::near))
            && is_known(self.shift(expected, actual, Transcript::of))
    }

    fn shift<'a>(
        &self,
        expected: ScreenView<'a>,
        actual: ScreenView<'a>,
        transcript: impl Fn(ScreenView<'a>, &Masks) -> Option<Transcript<'a>>,
    ) -> Option<Shift> {
        let [expected, actual] = ScreenView::alike(expected, actual);
        let (old, new) = (transcript(expected, &self.masks)?, transcript(actual, &self.masks)?);
        (expected.screen.size == actual.screen.size)
            .then(|| Shift::between(&old, &new, expected.scrolled.is_some()))
    }

    fn news_of(&self, shift: &Shift) -> NewChanges {
        let cursor =
            shift.cursor.clone().filter(|change| !self.masks.hides_cursor() && !self.known.contains(change));
        let mut news = NewChanges { cursor, ..NewChanges::default() };
        for ShiftedRow { change, is_on_screen, gap } in &shift.rows {
            if gap.as_ref().map_or_else(|| self.is_new(change), |gap| !self.known_gaps.contains(gap)) {
                let changes = if *is_on_screen { &mut news.on_screen } else { &mut news.scrolled };
                changes.push(change.clone());
            }
        }
        news
    }

    /// Gives `in_place`, unless fewer changes are left when rows that came or went are taken to have moved the rest.
    fn shorter_account(
        &mut self,
        in_place: NewChanges,
        expected: ScreenView,
        actual: ScreenView,
    ) -> NewChanges {
        let has_history = expected.scrolled.is_some() && actual.scrolled.is_some();
        if in_place.count() == 0 || !has_history {
            return in_place;
        }
        let Some(shift) = self.shift(expected, actual, Transcript::of) else { return in_place };
        let news = self.news_of(&shift);
        let moves_rows =
            shift.rows.iter().any(|row| row.change.expected.is_none() || row.change.actual.is_none());
        let is_shorter = match self.has_shifted {
            true => news.count() <= in_place.count(),
            false => moves_rows && (1..in_place.count()).contains(&news.count()),
        };
        if !is_shorter {
            return in_place;
        }
        self.has_shifted = true;
        for row in news.on_screen.iter().chain(&news.scrolled) {
            self.inserted_rows += isize::from(row.actual.is_some()) - isize::from(row.expected.is_some());
        }
        self.known_gaps.extend(shift.rows.into_iter().filter_map(|row| row.gap));
        news
    }

    fn is_reflow(&self, expected: ScreenView, actual: ScreenView) -> bool {
        let (masks, [expected, actual]) = (&self.masks, ScreenView::alike(expected, actual));
        let reflows = |old: Option<Transcript>, new: Option<Transcript>| {
            old.zip(new).is_some_and(|(old, new)| old.is_reflow_of(&new, masks))
        };
        masks.has_regexes()
            && expected.screen.size == actual.screen.size
            && (expected.has_wrapped_line() || actual.has_wrapped_line())
            && (masks.same_cells(expected.screen, actual.screen)
                || reflows(Transcript::near(expected, masks), Transcript::near(actual, masks)))
            && reflows(Transcript::of(expected, masks), Transcript::of(actual, masks))
    }

    fn matches_in_place(&self, expected: ScreenView, actual: ScreenView) -> bool {
        let is_known = |signature: Option<Signature>| signature.is_none_or(|one| self.known.contains(&one));
        let lines_match = |old: &[Line], new: &[Line]| {
            reflow::all_same(old, new) || (!self.known.is_empty() && self.new_changes(old, new).is_empty())
        };
        let masked_screens_match = || {
            let (old, new) = (self.masks.lines(expected.screen), self.masks.lines(actual.screen));
            is_known((expected.screen.size != actual.screen.size).then_some(Signature::Size))
                && is_known(self.cursor_change((expected.screen, &old), (actual.screen, &new)))
                && lines_match(&old, &new)
        };
        (expected.screen.has_cells_and_cursor_of(actual.screen) || masked_screens_match())
            && expected.scrolled.zip(actual.scrolled).is_none_or(|(old, new)| {
                let lines = |rows| self.masks.scrolled_lines(rows);
                (old.rows == new.rows || lines_match(&lines(&old.rows), &lines(&new.rows)))
                    && old.same_overflow(new)
            })
    }

    /// The differences that are new at this step. From now on they are known.
    pub fn judge(&mut self, step: &Step, expected: ScreenView, actual: ScreenView) -> Vec<Difference> {
        self.reach(step.number);
        let mut differences = self.judge_cells(step, expected, self.without_masked_lines(actual));
        differences.extend(self.modes.judge(step, expected.screen, actual.screen, &self.masks));
        differences
    }

    /// The difference, the first time that a recorded click finds the mouse off.
    pub fn judge_click(&mut self, step: &Step, actual: Modes) -> Option<Difference> {
        self.modes.judge_click(step, actual)
    }

    fn judge_cells(&mut self, step: &Step, expected: ScreenView, actual: ScreenView) -> Vec<Difference> {
        let mut differences = Vec::new();
        if self.is_reflow(expected, actual) {
            return differences;
        }
        let masks = self.masks.clone();
        let (old, new) = (masks.lines(expected.screen), masks.lines(actual.screen));
        let (old_size, new_size) = (expected.screen.size, actual.screen.size);
        if old_size != new_size && self.known.insert(Signature::Size) {
            let message = format!("the screen is {new_size}, not {old_size}");
            differences.push(Difference::new(DifferenceKind::Text, step, message));
        }
        let histories = expected.scrolled.zip(actual.scrolled);
        let (old_scrolled, new_scrolled) = histories
            .map(|(was, is)| (masks.scrolled_lines(&was.rows), masks.scrolled_lines(&is.rows)))
            .unwrap_or_default();
        let cursor = self.cursor_change((expected.screen, &old), (actual.screen, &new));
        let in_place = NewChanges {
            on_screen: self.new_changes(&old, &new),
            scrolled: self.new_changes(&old_scrolled, &new_scrolled),
            cursor: cursor.filter(|change| !self.known.contains(change)),
        };
        let NewChanges { on_screen, scrolled, cursor } = self.shorter_account(in_place, expected, actual);

        if !scrolled.is_empty() {
            differences.push(row_difference(DifferenceKind::Scrollback, step, &scrolled, &old_scrolled));
        } else if let Some((was, is)) = histories.filter(|(was, is)| !was.same_overflow(is)) {
            let (kept, was, is) = (was.rows.len(), was.count(), is.count());
            let message =
                format!("the scrolled-off lines differ after the first {kept} ({was} lines -> {is})");
            differences.push(Difference::new(DifferenceKind::Scrollback, step, message));
        }
        let (restyled, reworded): (Vec<_>, Vec<_>) =
            on_screen.iter().cloned().partition(|change| change.style.is_some());
        if !reworded.is_empty() {
            let screens = redesigned(&reworded, expected.screen, actual.screen);
            let is_blank = actual.screen.text().trim().is_empty();
            let difference = row_difference(DifferenceKind::Text, step, &reworded, &old);
            differences.push(Difference { screens, is_blank, ..difference });
        }
        if !restyled.is_empty() {
            differences.push(row_difference(DifferenceKind::Style, step, &restyled, &old));
        }
        let (was, is) = (expected.screen.cursor, actual.screen.cursor);
        // Changed text moves the cursor with it, which is no second difference.
        // A cursor that is left hidden at the exit is reported by `leftover_differences`.
        let is_news = if was.visible == is.visible { reworded.is_empty() } else { !step.awaits_exit() };
        if cursor.is_some() && is_news {
            differences.push(cursor_difference(step, (was, &old), (is, &new)));
        }
        self.known
            .extend(on_screen.into_iter().chain(scrolled).flat_map(|change| change.signatures).chain(cursor));
        differences
    }

    fn cursor_change(&self, old: (&Screen, &[Line]), new: (&Screen, &[Line])) -> Option<Signature> {
        let (was, is) = (old.0.cursor, new.0.cursor);
        let moved =
            |from: usize, to: usize| if was.visible && is.visible { to as isize - from as isize } else { 0 };
        (!self.masks.same_cursor(old, new)).then(|| Signature::Cursor {
            rows: moved(was.row, is.row),
            cols: moved(was.col, is.col),
            visible: is.visible,
        })
    }

    fn new_changes(&self, old: &[Line], new: &[Line]) -> Vec<RowChange> {
        let mut changes = rows::changes(old, new);
        changes.retain(|change| self.is_new(change));
        changes
    }

    fn is_new(&self, change: &RowChange) -> bool {
        change.signatures.iter().any(|signature| !self.known.contains(signature))
    }

    /// Whether most of the recorded screen's words are gone, so that the next key would be typed blind.
    pub fn has_lost_step(&self, expected: &Screen, actual: &Screen) -> bool {
        let [old, new] = [expected, actual].map(|screen| wordings(&self.masks.lines(screen)));
        let words = |rows: &[String]| -> HashSet<String> {
            let words = rows.iter().flat_map(|row| row.split(|c: char| !c.is_alphanumeric()));
            words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        };
        let (recorded, live) = (words(&old), words(&new));
        if recorded.is_empty() {
            // A bare `$` has no word to lose, but a dialog can still take its place.
            return live.len() >= 3;
        }
        let is_lost = |recorded: &HashSet<String>| 2 * recorded.difference(&live).count() > recorded.len();
        // Reported rows may have pushed as many others off the top.
        let last_with_words = old.iter().rposition(|row| row.contains(char::is_alphanumeric)).unwrap_or(0);
        let pushed_off = last_with_words.min(self.inserted_rows.max(0) as usize);
        is_lost(&recorded) && is_lost(&words(&old[pushed_off..]))
    }

    /// Whether a secret would go to the same prompt. No known difference counts here.
    pub fn same_prompt(&self, expected: &Screen, actual: &Screen) -> bool {
        let [was, is] = [expected, actual].map(|screen| wordings(&self.masks.lines(screen)));
        // From the cursor up to the first row with a word in it, since a field may be an empty box.
        let prompt = |to_cursor: &[String]| {
            let mut rows = Vec::new();
            for (distance, wording) in to_cursor.iter().rev().cloned().enumerate() {
                let has_word = wording.contains(char::is_alphanumeric);
                let is_last = has_word || distance == 0 && wording.contains(|it: char| it.is_ascii_graphic());
                rows.extend((!wording.is_empty()).then_some((distance == 0, wording)));
                if is_last {
                    break;
                }
            }
            rows
        };
        // A hidden cursor may be anywhere. Then the rows that ask for a password count too, or else all rows.
        let asking = |rows: &[String]| -> Vec<String> {
            rows.iter().filter(|row| crate::recording::secrets::asks_for_password(row)).cloned().collect()
        };
        let is_same_field = match asking(&was) {
            _ if expected.cursor.visible => true,
            labels if labels.is_empty() => was == is,
            labels => labels == asking(&is),
        };
        is_same_field && prompt(&was[..=expected.cursor.row]) == prompt(&is[..=actual.cursor.row])
    }
}
