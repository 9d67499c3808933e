//! A password in a program that is in raw mode. Its text never shows: each key draws one more of the same glyph,
//! or nothing at all at a prompt that asks for a password.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::held::{Held, KeyNumber};
use super::prompts::{asks_for_password, has_words, is_at_password_prompt, label_above, split_at_column};
use super::{ends_line, is_erasing, text_of};
use crate::recording::secrets::{MIN_SEARCHED_BYTES, Secrets};
use crate::terminal::input::{Key, PASTE_END, PASTE_START, Stroke, strokes};
use crate::terminal::screen::{Row, Screen};

/// What programs mask with. Any other sign takes more proof.
const USUAL_GLYPHS: &str = "*•●∙·▪◦○■⬤⚫∗＊✱⁕";

/// Keys that have drawn no mask by then are ordinary. They wait longer while the program has drawn nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_WITH_NO_OUTPUT: Duration = Duration::from_secs(10);

/// A program has drawn a key by then, unless it is busy.
const DRAWING_TIME: Duration = Duration::from_millis(30);

/// Looking at each screen of a flood would slow it down.
const MAX_LOOKS_PER_KEY: usize = 64;

/// Of a run that shows no mask, only the latest keys wait.
const MAX_UNDECIDED_KEYS: usize = 512;

/// Typing in a field changes its row, and at most a hint and a counter.
const MAX_CHANGED_ROWS: usize = 3;

#[derive(Default)]
pub struct Fields {
    /// The last may be open. The others wait for the screen, since their keys came in a burst.
    runs: Vec<KeyRun>,
    /// Where a bracketed paste began that has not ended.
    paste: Option<KeyNumber>,
    next_key: KeyNumber,
    last_key_at: Duration,
    last_output_at: Duration,
    looks: usize,
}

/// Keys that type or erase text, with no other key between them.
struct KeyRun {
    presses: Vec<Press>,
    /// The latest screen.
    screen: Arc<Screen>,
    mask: Option<EchoMask>,
    /// The lengths at which a row of one glyph, by its first column, has matched the number of keys.
    matches: HashMap<(char, usize), BTreeSet<usize>>,
    end: Option<End>,
    /// It came in one write after other keys, so its prompt was still to come.
    is_ahead: bool,
    has_met_password_prompt: bool,
    has_shown: bool,
}

struct Press {
    /// With the bracket of the paste that it starts.
    number: KeyNumber,
    step: usize,
    key: Key,
    before: Arc<Screen>,
}

struct End {
    /// The first key after the run.
    number: KeyNumber,
    is_enter: bool,
    before: Arc<Screen>,
    /// The program had time to draw the run's keys.
    is_drawn: bool,
}

struct EchoMask {
    first_press: usize,
    glyph: char,
}

/// One sign, once or several times in a row.
#[derive(Clone, PartialEq)]
struct Glyphs {
    glyph: char,
    cols: Range<usize>,
    count: usize,
}

fn glyphs_in(row: &Row) -> Vec<Glyphs> {
    let mut all: Vec<Glyphs> = Vec::new();
    for cell in row.cells() {
        let Some(glyph) = cell.text.chars().next().filter(|it| !it.is_alphanumeric() && !cell.is_blank())
        else {
            continue;
        };
        match all.last_mut() {
            Some(last) if last.glyph == glyph && last.cols.end == cell.col => {
                (last.cols.end, last.count) = (cell.col + cell.width, last.count + 1);
            }
            _ => all.push(Glyphs { glyph, cols: cell.col..cell.col + cell.width, count: 1 }),
        }
    }
    all
}

impl Glyphs {
    /// How many there were at this place on another screen.
    fn count_on(&self, screen: &Screen, row: usize) -> usize {
        let is_here = |it: &Self| {
            it.glyph == self.glyph && it.cols.start < self.cols.end && self.cols.start < it.cols.end
        };
        screen.rows.get(row).and_then(|row| glyphs_in(row).into_iter().find(is_here)).map_or(0, |it| it.count)
    }
}

fn changed_rows(a: &Screen, b: &Screen) -> usize {
    a.rows.iter().zip(&b.rows).filter(|(a, b)| a.trimmed() != b.trimmed()).count()
}

fn letters(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).collect()
}

fn distinct_characters(text: &str) -> usize {
    text.chars().collect::<BTreeSet<_>>().len()
}

fn has_come_up(text: &str, before: &Screen, now: &Screen) -> bool {
    let count = |screen: &Screen| screen.rows.iter().filter(|row| row.text().contains(text)).count();
    count(now) > count(before)
}

/// Whether the prompt is as it was. A clock may have ticked, and a hint in the field may have gone.
fn is_same_prompt(before: &Screen, now: &Screen) -> bool {
    let [was, is] = [before, now].map(|screen| screen.rows[screen.cursor.row].trimmed());
    let is_same_row = match before.cursor.visible {
        true => was == is && before.cursor == now.cursor,
        false => was.starts_with(is) && before.cursor.row == now.cursor.row,
    };
    is_same_row && changed_rows(before, now) <= 1
}

impl KeyRun {
    fn text_from(&self, press: usize) -> String {
        text_of(self.presses[press..].iter().map(|press| press.key))
    }

    /// The presses that a field's first key may be: the program cannot have drawn between the keys of one write.
    fn starts(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.presses.len()).filter(|at| *at == 0 || self.presses[at - 1].step != self.presses[*at].step)
    }

    fn see(&mut self, screen: &Arc<Screen>) {
        let previous = std::mem::replace(&mut self.screen, Arc::clone(screen));
        if self.mask.is_none() && self.end.is_none() {
            self.forget_echoed();
        }
        let Some(last) = self.presses.last() else { return };
        if self.end.is_some() {
            self.has_shown |= has_come_up(&self.text_from(0), &self.presses[0].before, screen);
            let is_new_prompt = |(row, old): (&Row, &Row)| row != old && asks_for_password(row.text());
            self.has_met_password_prompt |= screen.rows.iter().zip(&previous.rows).any(is_new_prompt);
        }
        // After a key that erases, a screen that lags has too many glyphs.
        if last.key.text().is_none() {
            return;
        }
        for (index, (row, old)) in screen.rows.iter().zip(&previous.rows).enumerate() {
            if row.text() != old.text() {
                let old = glyphs_in(old);
                glyphs_in(row).iter().filter(|it| !old.contains(it)).for_each(|it| self.weigh(index, it));
            }
        }
    }

    /// A key that was drawn at the cursor is ordinary, and so are those before it.
    fn forget_echoed(&mut self) {
        let is_echoed = |press: &Press| {
            let cursor = press.before.cursor;
            let has = |screen: &Screen, it: char| {
                let rest = screen.rows.get(cursor.row).map_or("", |row| split_at_column(row, cursor.col).1);
                rest.chars().next().unwrap_or(' ') == it
            };
            let is_drawn =
                |it: char| !USUAL_GLYPHS.contains(it) && has(&self.screen, it) && !has(&press.before, it);
            press.key.text().is_some_and(is_drawn) && self.screen.cursor.col > cursor.col
        };
        if let Some(echoed) = self.starts().filter(|at| is_echoed(&self.presses[*at])).last() {
            let before = Arc::clone(&self.presses[echoed].before);
            self.presses.drain(..echoed);
            self.presses.retain(|press| !Arc::ptr_eq(&press.before, &before));
            self.matches.clear();
        }
    }

    /// Takes `glyphs` for a mask, if they have grown in their place by one for each key.
    fn weigh(&mut self, row: usize, glyphs: &Glyphs) {
        let is_usual = USUAL_GLYPHS.contains(glyphs.glyph);
        let fits = |at: usize| {
            let grown = glyphs.count.saturating_sub(glyphs.count_on(&self.presses[at].before, row));
            let typed = self.text_from(at).chars().count();
            // A narrow field has no room for all of a paste, and some programs draw several glyphs for a key.
            grown > 0
                && (grown == typed
                    || is_usual && grown >= 8 && typed >= 4 && self.is_labelled(at, row, glyphs))
        };
        let moved = self.presses.iter().rposition(|press| !self.is_same_field(&press.before, row, glyphs));
        let is_redrawn = self.is_drawn_at_end(row, glyphs);
        let mut starts = self.starts().filter(|at| is_redrawn || moved.is_none_or(|moved| *at > moved));
        let Some(mut first) = starts.find(|at| fits(*at)) else { return };
        drop(starts);
        // They are the keys' own echo.
        let before = glyphs.count_on(&self.presses[first].before, row);
        if before + self.text_from(first).matches(glyphs.glyph).count() >= glyphs.count {
            return;
        }
        // The screen may have lagged behind the keys.
        let is_stale = |at: usize| {
            is_same_prompt(&self.presses[at - 1].before, &self.presses[at].before)
                && changed_rows(&self.presses[at - 1].before, &self.presses[at].before) == 0
        };
        while first > 0 && is_stale(first) {
            first -= 1;
        }
        if !self.is_mask(first, row, glyphs, is_redrawn) {
            return;
        }
        // The first keys may have come before the field was drawn.
        while first > 0 && self.text_from(first).chars().count() < glyphs.count {
            first -= 1;
        }
        if self.mask.as_ref().is_none_or(|mask| first < mask.first_press) {
            self.mask = Some(EchoMask { first_press: first, glyph: glyphs.glyph });
        }
    }

    /// Whether this was the same place on an earlier screen, and not another part of a text that scrolls.
    fn is_same_field(&self, earlier: &Screen, row: usize, glyphs: &Glyphs) -> bool {
        let left =
            |screen: &Screen| Some(letters(split_at_column(screen.rows.get(row)?, glyphs.cols.start).0));
        let above = |screen: &Screen| Some(screen.rows.get(row.checked_sub(1)?)?.trimmed().to_owned());
        left(earlier) == left(&self.screen)
            && (above(earlier) == above(&self.screen)
                || changed_rows(earlier, &self.screen) <= MAX_CHANGED_ROWS)
    }

    /// Whether a field that had no time to draw its keys is drawn with them after their end, wherever that is.
    fn is_drawn_at_end(&self, row: usize, glyphs: &Glyphs) -> bool {
        let label = split_at_column(&self.screen.rows[row], glyphs.cols.start).0;
        let is_empty_field =
            |old: &Row| letters(old.text()) == letters(label) && !old.text().contains(glyphs.glyph);
        self.end.is_some()
            && asks_for_password(label)
            && (self.is_ahead || self.presses[0].before.rows.iter().any(is_empty_field))
    }

    fn is_mask(&mut self, first: usize, row: usize, glyphs: &Glyphs, is_redrawn: bool) -> bool {
        let (text, before) = (self.text_from(first), &self.presses[first].before);
        let (length, distinct) = (text.chars().count(), distinct_characters(&text));
        if length >= 3 && has_come_up(&text, before, &self.screen) {
            return false;
        }
        // A drawn cursor may follow, and another pane.
        let after = split_at_column(&self.screen.rows[row], glyphs.cols.end).1;
        let is_usual =
            USUAL_GLYPHS.contains(glyphs.glyph) && !has_words(&String::from_iter(after.chars().take(2)));
        // An editor's cursor is on what it has put there, and a pager's is on its last row.
        let cursor = if self.end.is_some() { before.cursor } else { self.screen.cursor };
        let is_at_cursor = !before.cursor.visible
            || cursor.row == row
                && cursor.col == if self.end.is_some() { glyphs.cols.start } else { glyphs.cols.end };
        let is_in_field = is_at_cursor && changed_rows(before, &self.screen) <= MAX_CHANGED_ROWS;
        let is_labelled = self.is_labelled(first, row, glyphs);
        let lengths = self.matches.entry((glyphs.glyph, glyphs.cols.start)).or_default();
        lengths.insert(glyphs.count);
        let has_grown_steadily =
            lengths.len() >= 4 && distinct >= if is_usual && is_at_cursor { 2 } else { 3 };
        has_grown_steadily
            || is_usual && is_in_field && (is_labelled || length >= 4 && distinct >= 2)
            || is_usual && length >= 4 && (is_redrawn || is_at_cursor && is_labelled)
    }

    /// Whether a password is asked for before the glyphs, above them, or in the field while it was empty.
    fn is_labelled(&self, first_press: usize, row: usize, glyphs: &Glyphs) -> bool {
        let left = split_at_column(&self.screen.rows[row], glyphs.cols.start).0;
        let empty_field = self.presses[first_press].before.rows.get(row).map(Row::text);
        match has_words(left) {
            true => asks_for_password(left),
            false => empty_field.into_iter().chain(label_above(&self.screen, row)).any(asks_for_password),
        }
    }

    /// The first of the latest keys that all came at one prompt for a password, and left it as it was.
    fn unseen_from(&self) -> Option<usize> {
        let last = &self.presses.last()?.before;
        let first = self.presses.iter().rposition(|press| !is_same_prompt(&press.before, last));
        let first = first.map_or(0, |earlier| earlier + 1);
        is_at_password_prompt(&self.presses.get(first)?.before).then_some(first)
    }

    /// Whether the field has gone without a key that ends it, as one for a PIN does at its last digit.
    fn has_field_gone(&self) -> bool {
        let is_long = |first: usize| self.text_from(first).chars().count() >= 4;
        match &self.mask {
            Some(mask) => {
                let has_mask = self.screen.rows.iter().any(|row| row.text().contains(mask.glyph));
                is_long(mask.first_press) && !has_mask && !self.screen.modes.synchronized_update
            }
            None => self.unseen_from().is_some_and(|first| {
                is_long(first) && !is_same_prompt(&self.presses[first].before, &self.screen)
            }),
        }
    }

    fn is_unseen_password(&self, first: usize, end: &End) -> bool {
        let (text, before) = (self.text_from(first), &self.presses[first].before);
        let prompt = before.rows[before.cursor.row].trimmed();
        let is_prompts_row = |(index, row): &(usize, &Row)| {
            *index == before.cursor.row || has_words(prompt) && row.text().starts_with(prompt)
        };
        let mut rows = self.screen.rows.iter().enumerate().filter(is_prompts_row);
        let has_shown = !prompt.contains(&text) && rows.any(|(_, row)| row.text().contains(&text));
        let least_distinct = match (is_same_prompt(before, &end.before), end.is_enter && has_words(prompt)) {
            (true, true) => 1,
            (true, false) => 2,
            (false, _) => 4,
        };
        // What was typed and then erased may have been a password too.
        let typed: String = self.presses[first..].iter().filter_map(|press| press.key.text()).collect();
        !has_shown && typed.chars().count() >= 3 && distinct_characters(&typed) >= least_distinct
    }

    /// Whether a terminal behind this one, as that of tmux, has echoed it, and a prompt below has then taken it.
    fn was_echoed_before_prompt(&self) -> bool {
        let text = self.text_from(0);
        let mut below = self.screen.rows.iter().map(Row::trimmed).skip_while(|row| *row != text).skip(1);
        !text.contains(' ')
            && below.next().is_some_and(|row| row.ends_with(':') && asks_for_password(row))
            && !is_at_password_prompt(&self.screen)
    }

    /// Leaves a gap for the run's password. Gives whether it has one.
    fn decide(&self, takes_prompt: bool, held: &mut Held, secrets: &mut Secrets) -> bool {
        let Some(end) = self.end.as_ref().filter(|_| !self.presses.is_empty()) else { return false };
        let answers_prompt = takes_prompt
            && self.is_ahead
            && self.has_met_password_prompt
            && (!self.has_shown || self.was_echoed_before_prompt())
            && end.is_enter
            && self.text_from(0).len() >= MIN_SEARCHED_BYTES;
        let first = (self.mask.as_ref().map(|mask| mask.first_press))
            .or_else(|| {
                self.unseen_from().filter(|first| !self.is_ahead && self.is_unseen_password(*first, end))
            })
            .or(answers_prompt.then_some(0));
        let Some(first) = first else { return false };
        let value = Some(self.text_from(first)).filter(|value| !value.is_empty());
        let gap = value.map(|value| secrets.reference_to_typed(value.into_bytes()));
        held.replace_keys(self.presses[first].number..end.number, gap);
        true
    }
}

impl Fields {
    pub fn type_keys(
        &mut self,
        (time, step): (Duration, usize),
        keys: &[u8],
        screen: &Arc<Screen>,
        held: &mut Held,
        secrets: &mut Secrets,
    ) {
        self.see(screen);
        let is_still = time.saturating_sub(self.last_output_at.max(self.last_key_at)) >= DRAWING_TIME;
        if is_still && self.open_run().is_some_and(|run| run.has_field_gone()) {
            self.end_run_without_key(screen);
        }
        if is_still {
            self.decide(|_| true, held, secrets);
        }
        let first_key = held.add_write((time, step), strokes(keys).map(|(_, bytes)| bytes));
        let (mut is_drawn, mut is_ahead) = (time.saturating_sub(self.last_key_at) >= DRAWING_TIME, false);
        for (number, (stroke, bytes)) in (first_key..).zip(strokes(keys)) {
            self.next_key = number + 1;
            match stroke {
                _ if bytes == PASTE_START.as_bytes() => self.paste = Some(number),
                _ if bytes == PASTE_END.as_bytes() => self.paste = None,
                Stroke::Key(key) if key.text().is_some() || is_erasing(key) && self.open_run().is_some() => {
                    let number = self.paste.filter(|start| start + 1 == number).unwrap_or(number);
                    self.add(Press { number, step, key, before: Arc::clone(screen) }, is_ahead);
                    is_drawn = false;
                }
                // A password is often copied with its line end.
                _ if self.paste.is_some() => {}
                Stroke::Silent | Stroke::Focus(_) => {}
                Stroke::Mouse(mouse) if !mouse.is_click() => {}
                _ => {
                    let is_enter = matches!(stroke, Stroke::Key(key) if ends_line(key));
                    self.end_run(End { number, is_enter, before: Arc::clone(screen), is_drawn });
                    is_ahead = true;
                }
            }
        }
        (self.last_key_at, self.looks) = (time, 0);
        let is_known = |run: &KeyRun| run.mask.is_some() || run.end.as_ref().is_some_and(|end| end.is_drawn);
        self.decide(is_known, held, secrets);
    }

    fn open_run(&mut self) -> Option<&mut KeyRun> {
        self.runs.last_mut().filter(|run| run.end.is_none())
    }

    fn add(&mut self, press: Press, is_ahead: bool) {
        let Some(run) = self.open_run() else {
            return self.runs.push(KeyRun {
                screen: Arc::clone(&press.before),
                presses: vec![press],
                mask: None,
                matches: HashMap::new(),
                end: None,
                is_ahead,
                has_met_password_prompt: false,
                has_shown: false,
            });
        };
        if run.mask.is_none() && run.presses.len() >= MAX_UNDECIDED_KEYS && run.presses[0].step != press.step
        {
            run.presses.remove(0);
        }
        run.presses.push(press);
    }

    fn end_run(&mut self, end: End) {
        if let Some(run) = self.open_run() {
            run.end = Some(end);
        }
    }

    fn end_run_without_key(&mut self, screen: &Arc<Screen>) {
        let before = Arc::clone(screen);
        self.end_run(End { number: self.next_key, is_enter: false, before, is_drawn: true });
    }

    /// Decides the runs that have ended, as far as `is_known` holds for each.
    fn decide(&mut self, is_known: impl Fn(&KeyRun) -> bool, held: &mut Held, secrets: &mut Secrets) {
        const MAX_WAITING_RUNS: usize = 16;
        let known = self.runs.iter().take_while(|run| run.end.is_some() && is_known(run)).count();
        let known = known.max(self.runs.len().saturating_sub(MAX_WAITING_RUNS));
        // What looks like a prompt may be a line of the paste itself.
        let has_label = |run: &KeyRun| run.text_from(0).ends_with(':');
        let mut is_prompt_open = self.runs.len() <= MAX_WAITING_RUNS && !self.runs.iter().any(has_label);
        for run in self.runs.drain(..known) {
            is_prompt_open &= !run.decide(is_prompt_open, held, secrets);
        }
    }

    /// Notes that output came. Gives whether [`Self::see`] should get the screen.
    pub fn wants_screen(&mut self, time: Duration) -> bool {
        (self.last_output_at, self.looks) = (time, self.looks + 1);
        !self.runs.is_empty() && self.looks <= MAX_LOOKS_PER_KEY
    }

    pub fn see(&mut self, screen: &Arc<Screen>) {
        self.runs.iter_mut().filter(|run| !Arc::ptr_eq(&run.screen, screen)).for_each(|run| run.see(screen));
        self.runs.retain(|run| !run.presses.is_empty());
    }

    /// When the keys that wait are to be decided. `None` while a password may be half typed.
    pub fn due(&self) -> Option<Duration> {
        let last = self.runs.last()?;
        let is_in_field = last.mask.is_some() || last.unseen_from().is_some();
        let may_be_in_field = last.end.is_none() && !last.matches.is_empty();
        let patience = match self.last_output_at < self.last_key_at || may_be_in_field {
            true => PATIENCE_WITH_NO_OUTPUT,
            false => PATIENCE,
        };
        (last.end.is_some() || !is_in_field).then_some(self.last_key_at + patience)
    }

    pub fn finish(&mut self, screen: &Arc<Screen>, held: &mut Held, secrets: &mut Secrets) {
        self.see(screen);
        self.end_run_without_key(screen);
        self.decide(|_| true, held, secrets);
    }

    pub fn first_undecided(&self) -> Option<KeyNumber> {
        Some(self.runs.first()?.presses.first()?.number)
    }
}
