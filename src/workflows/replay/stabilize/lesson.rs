//! The masks that have been learnt, each with its steps and with what it is for.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::text::{count, one_line};
use crate::base::{Mask, Scope, Subject};
use crate::judge::Masks;

/// More are counted in the summary.
const MAX_NAMED: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lesson(Vec<LearntMask>);

#[derive(Clone, Debug, PartialEq)]
struct LearntMask {
    mask: Mask,
    /// With none, it holds at every step.
    steps: BTreeSet<usize>,
    /// Such as `the pid`.
    what: &'static str,
}

pub fn limited(mask: Mask, scope: Scope) -> Mask {
    mask.within(scope).expect("each mask gets only the limits that fit it")
}

/// One line for each.
pub fn mask_lines(masks: &[Mask]) -> String {
    masks.iter().map(|mask| format!("{}\n", one_line(&mask.to_string()))).collect()
}

impl Lesson {
    pub fn add(&mut self, mask: Mask, step: Option<usize>, what: &'static str) {
        match self.0.iter_mut().find(|known| known.mask == mask) {
            Some(known) => known.steps.extend(step),
            None => self.0.push(LearntMask { mask, steps: BTreeSet::from_iter(step), what }),
        }
    }

    pub fn extend(&mut self, other: &Self) {
        for LearntMask { mask, steps, what } in &other.0 {
            self.add(mask.clone(), steps.first().copied(), what);
            steps.iter().for_each(|step| self.add(mask.clone(), Some(*step), what));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, what: &str) -> bool {
        self.0.iter().any(|learnt| learnt.what == what)
    }

    pub fn without(&self, index: usize) -> Self {
        Self([&self.0[..index], &self.0[index + 1..]].concat())
    }

    pub fn forget_step(&mut self, step: usize) {
        self.0.retain_mut(|learnt| !learnt.steps.remove(&step) || !learnt.steps.is_empty());
    }

    pub fn forget_subject(&mut self, subject: &Subject) {
        self.0.retain(|learnt| learnt.mask.clone().into_parts().1.subject.as_ref() != Some(subject));
    }

    pub fn masks(&self) -> Vec<Mask> {
        let at_steps = |LearntMask { mask, steps, .. }: &LearntMask| {
            let (mask, scope) = mask.clone().into_parts();
            let steps = (!steps.is_empty()).then(|| steps.iter().copied().collect());
            limited(mask, Scope { steps, ..scope })
        };
        self.0.iter().map(at_steps).collect()
    }

    pub fn added_to(&self, masks: &Masks) -> Result<Masks> {
        masks.clone().with(self.masks())
    }

    /// `Ignoring the pid in row 23, and a number in log.txt. Step 4 may show one of a few screens.`
    pub fn in_words(&self) -> Option<String> {
        let (mut ignored, mut with_forms) =
            (Vec::<(&str, BTreeSet<String>)>::new(), BTreeSet::<usize>::new());
        for LearntMask { mask, steps, what } in &self.0 {
            let place = match mask.clone().into_parts() {
                (Mask::Forms(_), _) => {
                    with_forms.extend(steps);
                    continue;
                }
                (Mask::Rectangle { row, .. }, _) => format!(" in row {row}"),
                (_, Scope { rows: Some(rows), .. }) => format!(" in row {}", rows.first),
                (_, Scope { subject: Some(subject), .. }) => format!(" in {}", subject_in_words(&subject)),
                _ => String::new(),
            };
            match ignored.iter_mut().find(|(known, _)| known == what) {
                Some((_, places)) => _ = places.insert(place),
                None => ignored.push((what, BTreeSet::from([place]))),
            }
        }
        let named = |(what, places): &(&str, BTreeSet<String>)| match Vec::from_iter(places)[..] {
            [place] => format!("{what}{place}"),
            [one, other] => format!("{what}{one} and{other}"),
            _ => format!("{what} in {} places", places.len()),
        };
        let mut parts: Vec<_> = ignored.iter().take(MAX_NAMED).map(named).collect();
        parts.extend(
            (ignored.len() > MAX_NAMED).then(|| count(ignored.len() - MAX_NAMED, "more kind") + " of value"),
        );
        let last = parts.pop();
        let ignoring = last.map(|last| match parts.is_empty() {
            true => format!("Ignoring {last}."),
            false => format!("Ignoring {}, and {last}.", parts.join(", ")),
        });
        let steps = if with_forms.len() == 1 { "Step" } else { "Steps" };
        let forms = (!with_forms.is_empty()).then(|| {
            let numbers = crate::base::StepSet::from_iter(with_forms.iter().copied());
            format!("{steps} {numbers} showed two or three forms, and each of them passes.")
        });
        ignoring.into_iter().chain(forms).reduce(|first, second| format!("{first} {second}"))
    }
}

fn subject_in_words(subject: &Subject) -> String {
    match subject {
        Subject::File(path) => return one_line(path),
        Subject::Scrollback => "lines that scrolled off",
        Subject::FileNames => "a file's name",
        Subject::State => "the state",
        Subject::Checks => "the output of a check",
        Subject::Requests => "a request",
        Subject::Calls => "a probe call",
    }
    .to_owned()
}
