//! How much has to be seen before something is left out, which depends on whose runs these are.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

/// A value that has only one other form is stored as those two.
const FORMS_OF_A_VALUE: usize = 3;

/// Up to so many forms are stored as they are.
const MAX_FORMS: usize = 3;

/// After so many runs, forms that were seen only once mean that there are more.
const ENOUGH_TO_COUNT: usize = 6;

/// A form with more of these than the recorded one is a fault that comes and goes, in any build.
static ERROR_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(error|fail|panic|traceback|exception|fatal|denied|not permitted|segmentation)|Error:")
        .expect("the regex is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// One change is enough: the user asks for the mask, or it only lets the next run go on.
    AnyChange,
    /// The runs follow the recording at once, so all that they show is the recorded build's.
    JustRecorded,
    /// The program's files and the fixture are as recorded, but a library may not be. So a change that all runs
    /// have is no variation.
    SameFiles,
    /// The same, for a recording that passed its check. What was steady then can have become a rare form, but a
    /// value that is never the recorded one has changed.
    SameFilesAndChecked,
    /// Nothing is learnt from its runs.
    OtherBuild,
}

/// How often each form came.
fn counts<T: Ord>(all: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    all.into_iter().for_each(|form| *counts.entry(form).or_default() += 1);
    counts
}

impl Trust {
    /// For a value of a kind that is known to vary, such as a pid.
    pub fn allows_known_kind<T: Ord>(self, recorded: &T, runs: &[T]) -> bool {
        let (differs, varies) = (runs.iter().any(|run| run != recorded), counts(runs).len() > 1);
        match self {
            Self::AnyChange | Self::JustRecorded => differs,
            Self::SameFiles => varies,
            Self::SameFilesAndChecked => varies && runs.contains(recorded),
            Self::OtherBuild => false,
        }
    }

    /// For any number or id.
    pub fn allows_value(self, recorded: &str, runs: &[&str]) -> bool {
        // An id that no run repeats comes from the machine, and will be another one tomorrow.
        let is_foreign_id = self == Self::JustRecorded && recorded.len() > 3 && !runs.contains(&recorded);
        let has_many = counts(runs.iter().chain([&recorded])).len() >= FORMS_OF_A_VALUE;
        self.allows_known_kind(&recorded, runs) && (self == Self::AnyChange || has_many || is_foreign_id)
    }

    /// For a word or a phrase, of which any other then passes.
    pub fn allows_any_text<T: Ord>(self, recorded: &T, runs: &[T]) -> bool {
        let counts = counts(runs.iter().chain([recorded]));
        let seen_once = counts.values().filter(|count| **count == 1).count();
        let has_more = counts.len() == MAX_FORMS && seen_once > 1 && runs.len() >= ENOUGH_TO_COUNT;
        self.allows_known_kind(recorded, runs)
            && (self == Self::AnyChange || counts.len() > MAX_FORMS || has_more)
    }

    /// For the forms themselves.
    pub fn allows_forms<T: Ord>(self, recorded: &T, runs: &[T]) -> bool {
        match self {
            _ if counts(runs.iter().chain([recorded])).len() > MAX_FORMS => false,
            Self::AnyChange | Self::JustRecorded => true,
            Self::SameFiles | Self::SameFilesAndChecked => runs.contains(recorded),
            Self::OtherBuild => false,
        }
    }
}

pub fn tells_of_error(recorded: &str, run: &str) -> bool {
    ERROR_WORDS.find_iter(run).count() > ERROR_WORDS.find_iter(recorded).count()
}
