//! Compares what the terminal holds beside its cells: the cursor's shape, the colours, what `--compare` names, and
//! whether a click would arrive.

use std::collections::{BTreeSet, HashSet};

use super::detail::{DetailLine, Sign};
use super::difference::{Difference, DifferenceKind};
use super::line::Cover;
use super::masks::Masks;
use super::step::{Action, Step};
use crate::base::Extra;
use crate::base::text::count;
use crate::recording::cast::Part;
use crate::terminal::input::loses_click;
use crate::terminal::screen::{Modes, Screen};

/// Remembers what it has reported.
#[derive(Clone, Default)]
pub struct ModeComparer {
    known: HashSet<ModeChange>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ModeChange {
    subject: &'static str,
    message: String,
    /// The program's own texts, to which masks apply.
    texts: Vec<(Sign, String)>,
}

impl ModeChange {
    fn new(subject: &'static str, message: impl Into<String>) -> Self {
        Self { subject, message: message.into(), texts: Vec::new() }
    }

    fn masked(&self, masks: &Masks) -> Self {
        let texts = self.texts.iter().map(|(sign, text)| (*sign, masks.apply(text))).collect();
        Self { texts, ..self.clone() }
    }
}

impl ModeComparer {
    /// Whether the two differ in nothing but known differences.
    pub fn matches(&self, expected: &Screen, actual: &Screen, masks: &Masks) -> bool {
        changes(expected, actual, masks).iter().all(|change| self.known.contains(&change.masked(masks)))
    }

    /// The differences that are new at this checkpoint.
    pub fn judge(
        &mut self,
        step: &Step,
        expected: &Screen,
        actual: &Screen,
        masks: &Masks,
    ) -> Vec<Difference> {
        let all = changes(expected, actual, masks).into_iter();
        let new = all.filter(|change| self.known.insert(change.masked(masks)));
        new.map(|change| difference(step, change)).collect()
    }

    /// The difference, the first time that a recorded click finds the mouse off.
    pub fn judge_click(&mut self, step: &Step, actual: Modes) -> Option<Difference> {
        let change =
            ModeChange::new("mouse", "the mouse is off, so the recorded click does not reach the program");
        let is_new = is_lost_click(step, actual) && self.known.insert(change.clone());
        is_new.then(|| difference(step, change))
    }
}

pub fn is_lost_click(step: &Step, actual: Modes) -> bool {
    let Action::Input(input) = &step.action else { return false };
    input.parts().iter().filter_map(Part::literal).any(|bytes| loses_click(bytes, step.screen.modes, actual))
}

fn difference(step: &Step, change: ModeChange) -> Difference {
    let lines = change.texts.iter().map(|(sign, text)| DetailLine::new(*sign, text));
    Difference::new(DifferenceKind::Mode, step, change.message).about(change.subject).with_lines(lines)
}

fn changes(old: &Screen, new: &Screen, masks: &Masks) -> Vec<ModeChange> {
    let mut changes = Vec::new();
    if new.modes.synchronized_update && !old.modes.synchronized_update {
        let message = "a synchronised update is left open, so a terminal holds back the screen";
        changes.push(ModeChange::new("synchronised update", message));
    }
    let (was, is) = (old.modes.cursor_shape, new.modes.cursor_shape);
    if was != is && old.cursor.visible && new.cursor.visible && !masks.hides_cursor() {
        changes.push(ModeChange::new("cursor shape", format!("cursor shape {was} -> {is}")));
    }
    if old.palette != new.palette {
        let texts = old.palette.changes_to(&new.palette).map(|change| (Sign::Changed, change)).collect();
        changes.push(ModeChange {
            texts,
            ..ModeChange::new("palette", "the colors that the program defined differ")
        });
    }
    for extra in masks.extras() {
        changes.extend(match extra {
            Extra::Title => text_change("title", Some(&old.title), Some(&new.title), masks),
            Extra::Clipboard => {
                text_change("clipboard", old.clipboard.as_deref(), new.clipboard.as_deref(), masks)
            }
            Extra::Bell => bell_change(old.bells, new.bells),
            Extra::Links => link_change(&links(old, masks), &links(new, masks), masks),
        });
    }
    changes
}

fn text_change(
    subject: &'static str,
    old: Option<&str>,
    new: Option<&str>,
    masks: &Masks,
) -> Option<ModeChange> {
    if old == new || old.map(|text| masks.apply(text)) == new.map(|text| masks.apply(text)) {
        return None;
    }
    let sides = [(Sign::Removed, old), (Sign::Added, new)].into_iter();
    let texts =
        sides.filter_map(|(sign, text)| Some((sign, text.filter(|text| !text.is_empty())?.to_owned())));
    Some(ModeChange { texts: texts.collect(), ..ModeChange::new(subject, format!("the {subject} differs")) })
}

/// The counts are since the start, so one bell too many is one change however many steps follow.
fn bell_change(old: usize, new: usize) -> Option<ModeChange> {
    let (times, how) = (count(old.abs_diff(new), "time"), if new > old { "more" } else { "less" });
    (old != new).then(|| ModeChange::new("bell", format!("the bell has rung {times} {how} than recorded")))
}

/// Where each link leads, from the top. One that wraps counts once.
fn links<'a>(screen: &'a Screen, masks: &Masks) -> Vec<&'a str> {
    let lines = if screen.links.is_empty() { Vec::new() } else { masks.lines(screen) };
    let shown =
        screen.links.iter().filter(|link| lines[link.row].cover_at(link.col) != Some(Cover::Rectangle));
    let mut targets: Vec<_> = shown.map(|link| link.uri.as_str()).collect();
    targets.dedup();
    targets
}

fn link_change(old: &[&str], new: &[&str], masks: &Masks) -> Option<ModeChange> {
    let masked = |targets: &[&str]| targets.iter().map(|target| masks.apply(target)).collect::<Vec<_>>();
    if masked(old) == masked(new) {
        return None;
    }
    let mut texts = Vec::new();
    for (sign, side, other) in [(Sign::Removed, old, new), (Sign::Added, new, old)] {
        let shared = BTreeSet::from_iter(masked(other));
        let own = side.iter().filter(|target| !shared.contains(&masks.apply(target)));
        texts.extend(own.map(|target| (sign, target.to_string())));
    }
    let message = if texts.is_empty() { "the links differ in order or number" } else { "the links differ" };
    Some(ModeChange { texts, ..ModeChange::new("links", message) })
}
