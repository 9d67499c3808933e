//! Masks for what varies off the screen: in files, the state, checks, requests, calls and lines that scrolled off.

use std::collections::{BTreeMap, BTreeSet};

use super::known_kinds::Facts;
use super::lesson::{Lesson, limited};
use super::study::Learner;
use super::trust::{Trust, tells_of_error};
use super::values::LineForms;
use crate::base::error::Result;
use crate::base::{Mask, Scope, Subject};
use crate::judge::{Difference, DifferenceKind, Masks, RowChange, Side, TextChange, file_mismatches};
use crate::recording::cast::{Content, File};

fn about(mask: Mask, subject: Subject) -> Mask {
    limited(mask, Scope { subject: Some(subject), ..Scope::default() })
}

/// A name with `w` for each word.
fn outline(name: &str) -> Vec<char> {
    let mut outline: Vec<_> = name.chars().map(|c| if c.is_alphanumeric() { 'w' } else { c }).collect();
    outline.dedup();
    outline
}

/// Each with the step that its mask is limited to. A name that is gone is paired with a new one that is built alike.
fn changes_in(differences: &[Difference]) -> Vec<(Option<usize>, TextChange)> {
    let (mut changes, mut new_names) = (Vec::new(), Vec::new());
    for difference in differences {
        let is_scrolled_text =
            |row: &&RowChange| difference.kind == DifferenceKind::Scrollback && row.style.is_none();
        for (old, new) in difference.rows.iter().filter(is_scrolled_text).filter_map(RowChange::both_sides) {
            let [recorded, now] = [old, new].map(|side| side.row.trimmed().to_owned());
            changes.push((Some(difference.step), TextChange { subject: Subject::Scrollback, recorded, now }));
        }
        for change in difference.texts.iter().cloned() {
            match change.recorded.is_empty() {
                true => new_names.push(change),
                false => {
                    changes.push(((change.subject == Subject::Checks).then_some(difference.step), change))
                }
            }
        }
    }
    let is_name = |change: &TextChange| matches!(change.subject, Subject::FileNames | Subject::Requests);
    for (_, gone) in changes.iter_mut().filter(|(_, change)| change.now.is_empty() && is_name(change)) {
        let shared =
            |new: &TextChange| gone.recorded.chars().zip(new.now.chars()).take_while(|(a, b)| a == b).count();
        let alike =
            new_names.iter().enumerate().rev().filter(|(_, new)| {
                new.subject == gone.subject && outline(&new.now) == outline(&gone.recorded)
            });
        if let Some((index, _)) = alike.max_by_key(|(_, new)| shared(new)) {
            gone.now = new_names.remove(index).now;
        }
    }
    changes.retain(|(_, change)| !change.now.is_empty());
    changes
}

/// `runs` has each run's differences. Gives whether some line has only a few forms, of which there may be more.
pub fn learn_lines(runs: &[Vec<Difference>], trust: Trust, facts: &Facts, lesson: &mut Lesson) -> bool {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for (step, TextChange { subject, recorded, now }) in runs.iter().flat_map(|run| changes_in(run)) {
        lines.entry((subject, step, recorded)).or_default().push(now);
    }
    let mut has_forms = false;
    for ((subject, step, recorded), changed) in lines {
        let mut forms: Vec<_> = changed.iter().map(String::as_str).collect();
        forms.resize(forms.len().max(runs.len()), &recorded);
        let line = LineForms { recorded: &recorded, runs: forms, trust, facts, has_row: false };
        let proposals = line.proposals();
        let is_error = line.runs.iter().any(|run| tells_of_error(&recorded, run));
        if proposals.is_empty() && !is_error && trust.allows_forms(&line.recorded, &line.runs) {
            let forms =
                BTreeSet::from_iter(line.runs.iter().chain([&line.recorded]).map(|form| regex::escape(form)));
            let regex = format!("(?m)^(?:{})$", Vec::from_iter(forms).join("|"));
            lesson.add(about(Mask::Regex(regex), subject.clone()), step, "which of a few lines comes");
            has_forms = true;
        }
        for proposal in proposals {
            lesson.add(about(Mask::Regex(proposal.regex), subject.clone()), step, proposal.what);
        }
    }
    has_forms
}

/// The last resort for a step at which more lines scroll off in one run than in another, as when a frame is taller than the screen.
/// Gives whether there is one.
pub fn hide_scrolled_lines(runs: &[Vec<Difference>], trust: Trust, lesson: &mut Lesson) -> bool {
    let scrolled = || runs.iter().flatten().filter(|one| one.kind == DifferenceKind::Scrollback);
    let texts = |run: &Vec<Difference>, step: usize| {
        let here = run.iter().filter(|one| (one.kind, one.step) == (DifferenceKind::Scrollback, step));
        let rows = Vec::from_iter(here.flat_map(|one| &one.rows));
        let text = |side: fn(&RowChange) -> &Option<Side>| -> String {
            rows.iter().flat_map(|row| side(row)).map(|side| format!("{}\n", side.row.text())).collect()
        };
        [text(|row| &row.expected), text(|row| &row.actual)]
    };
    let mut steps = BTreeSet::from_iter(scrolled().map(Difference::step));
    steps.retain(|step| {
        let forms = Vec::from_iter(runs.iter().map(|run| texts(run, *step)));
        let added =
            forms.iter().map(|[old, new]| new.lines().count() as isize - old.lines().count() as isize);
        BTreeSet::from_iter(added).len() > 1
            && !forms.iter().any(|[old, new]| tells_of_error(old, new))
            && trust.allows_known_kind(&Default::default(), &forms)
    });
    for step in &steps {
        lesson.add(about(Mask::Content, Subject::Scrollback), Some(*step), "what comes");
    }
    !steps.is_empty()
}

impl Learner<'_> {
    /// For each file that some run left otherwise under `masks`: as it was recorded, and then as each run left it.
    fn versions(&self, masks: &Masks) -> BTreeMap<String, Vec<Option<File>>> {
        let (steps, mut versions) = (self.reference.steps.len(), BTreeMap::new());
        let runs: Vec<_> = self.samples.iter().filter_map(|sample| sample.files(steps)).collect();
        for (index, (run, recorded)) in runs.iter().zip(self.reference.files.iter().cycle()).enumerate() {
            for file in file_mismatches(recorded, run, &masks.at(steps)) {
                let all = versions
                    .entry(file.path.to_owned())
                    .or_insert_with(|| vec![file.recorded.cloned(); 1 + runs.len()]);
                all[1 + index] = file.now.cloned();
            }
        }
        versions
    }

    /// Adds `mask` for each file that varies, and that it makes the same in all runs.
    pub fn try_file_mask(&self, mask: &Mask, lesson: &mut Lesson) -> Result<()> {
        let masks = lesson.added_to(&self.reference.masks)?;
        for (path, versions) in self.versions(&masks) {
            let contents: Vec<_> = versions.iter().map(|file| format!("{file:?}")).collect();
            let is_data = matches!(versions[0], Some(File { content: Content::Data { .. }, .. }));
            let may_go = match mask {
                Mask::Content if !is_data => self.trust.allows_any_text(&contents[0], &contents[1..]),
                _ => self.trust.allows_known_kind(&contents[0], &contents[1..]),
            };
            let subject = Subject::File(path.clone());
            let of_file = about(mask.clone(), subject.clone());
            if may_go && !self.versions(&masks.clone().with([of_file.clone()])?).contains_key(&path) {
                if *mask == Mask::Content {
                    lesson.forget_subject(&subject);
                }
                let what = if *mask == Mask::Order { "the order of the lines" } else { "the content" };
                lesson.add(of_file, None, what);
            }
        }
        Ok(())
    }
}
