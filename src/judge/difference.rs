//! A difference, with all that a report needs to show it.

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

use super::Step;
use super::detail::{DetailLine, Sign};
pub use crate::base::DifferenceKind;
use crate::base::text::count;
use crate::base::{ExitStatus, Mask, Subject};
use crate::terminal::screen::{Cell, Row};

/// Detail lines kept in one difference.
pub(super) const MAX_LINES: usize = 20_000;

/// One way in which a run differs from a recording.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub(crate) kind: DifferenceKind,
    pub(crate) step: usize,
    /// The last things done before this step, in words.
    pub(crate) keys: String,
    /// The step's name, if it is a marker or the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) at: Option<String>,
    pub(crate) message: String,
    /// The message names a key, a marker or a command of a recording.
    #[serde(skip)]
    pub(crate) quotes_action: bool,
    /// What it is about, such as a path, a JSON pointer or a step. The message names it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) subject: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) lines: Vec<DetailLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) rows: Vec<RowChange>,
    /// The recorded screen and the new one, where they have too little in common to be shown row against row.
    #[serde(skip)]
    pub(crate) screens: Option<[Vec<Row>; 2]>,
    /// Nothing at all is on the new screen.
    #[serde(skip)]
    pub(crate) is_blank: bool,
    /// Unchanged rows near the changed ones, from the recording.
    #[serde(skip)]
    pub(crate) context: Vec<Side>,
    /// Probe calls that only the recording has, and that only this run has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) missing_calls: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) extra_calls: Vec<String>,
    /// Masks that would hide this, if it looks like a time, a pid or the like.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) suggested_masks: Vec<Mask>,
    /// How the program exited, if that is what differs.
    #[serde(skip)]
    pub(crate) exit: Option<ExitStatus>,
    /// `None` between two recordings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) runs: Option<RunCount>,
    /// The changed texts that are on no screen, whole and as masks see them.
    #[serde(skip)]
    pub(crate) texts: Vec<TextChange>,
}

/// One line of a file, a value of the state, or the like. A name that only one side has is empty on the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextChange {
    pub subject: Subject,
    pub recorded: String,
    pub now: String,
}

/// In how many runs a difference showed, of those that came as far.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RunCount {
    pub showed: usize,
    pub of: usize,
}

impl fmt::Display for RunCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {} of {}", self.showed, count(self.of, "run"))
    }
}

impl Difference {
    pub(crate) fn new(kind: DifferenceKind, step: &Step, message: impl Into<String>) -> Self {
        Self { keys: step.keys.clone(), at: step.name(), ..Self::at_step(kind, step.number, message.into()) }
    }

    pub(crate) fn at_step(kind: DifferenceKind, step: usize, message: String) -> Self {
        Self {
            kind,
            step,
            keys: String::new(),
            at: None,
            message,
            quotes_action: false,
            subject: None,
            lines: Vec::new(),
            rows: Vec::new(),
            screens: None,
            is_blank: false,
            context: Vec::new(),
            missing_calls: Vec::new(),
            extra_calls: Vec::new(),
            suggested_masks: Vec::new(),
            exit: None,
            runs: None,
            texts: Vec::new(),
        }
    }

    /// A crash is an exit that the recording lacks, with a signal or any status but 0.
    pub(crate) fn is_crash(&self) -> bool {
        self.exit.as_ref().is_some_and(|status| status.code() != 0)
    }

    pub(crate) fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Each pair is a recorded text, and the one in its place.
    pub(super) fn with_texts(
        mut self,
        subject: &Subject,
        pairs: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        let change = |(recorded, now)| TextChange { subject: subject.clone(), recorded, now };
        self.texts.extend(pairs.into_iter().take(MAX_LINES).map(change));
        self
    }

    /// For what is compared at a run's last step, and dates from `step`. The keys before that one are not known.
    pub(super) fn dating_from(self, step: usize) -> Self {
        if step == self.step { self } else { Self { step, at: None, keys: String::new(), ..self } }
    }

    pub(crate) fn with_lines(mut self, lines: impl IntoIterator<Item = DetailLine>) -> Self {
        let mut lines = lines.into_iter();
        self.lines = lines.by_ref().take(MAX_LINES).collect();
        let more = lines.count();
        if more > 0 {
            self.lines.push(DetailLine::new(Sign::Context, &format!("and {}", count(more, "more line"))));
        }
        self
    }

    /// Its kind and its place, without anything that could quote the run.
    pub(crate) fn withheld(&self) -> Self {
        let message = match self.kind {
            DifferenceKind::Exit | DifferenceKind::Timeout if !self.quotes_action => self.message.clone(),
            kind => format!("{kind} differs"),
        };
        Self { exit: self.exit.clone(), runs: self.runs, ..Self::at_step(self.kind, self.step, message) }
    }

    /// What differs.
    pub fn kind(&self) -> DifferenceKind {
        self.kind
    }

    /// The step before which it shows. Steps count from 1, and the end is the last.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The difference in one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// A row that changed, came or went.
#[derive(Clone, Debug, Serialize)]
pub struct RowChange {
    pub expected: Option<Side>,
    pub actual: Option<Side>,
    /// Where it belongs among the recorded rows: at its own, or for a row that came, before this one.
    #[serde(skip)]
    pub recorded_row: usize,
    /// The change in words, if only the style changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<String>,
    #[serde(skip)]
    pub(super) signatures: Vec<Signature>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Side {
    #[serde(rename = "row")]
    pub index: usize,
    #[serde(rename = "text", serialize_with = "as_text")]
    pub row: Row,
    /// The columns that changed.
    pub changed: Vec<Range<usize>>,
}

impl RowChange {
    /// `None` for a row that came or went.
    pub fn both_sides(&self) -> Option<(&Side, &Side)> {
        self.expected.as_ref().zip(self.actual.as_ref())
    }
}

impl Side {
    pub fn is_changed_at(&self, col: usize) -> bool {
        self.changed.iter().any(|cols| cols.contains(&col))
    }

    /// Those that are not blank.
    pub fn changed_cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.row.cells().filter(|cell| !cell.is_blank() && self.is_changed_at(cell.col))
    }
}

fn as_text<S: Serializer>(row: &Row, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(row.trimmed())
}

/// What a change is, apart from where it is, so that it is known when it shows again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Signature {
    Text { old: String, new: String },
    Style(String),
    Cursor { rows: isize, cols: isize, visible: bool },
    Size,
}

impl Signature {
    /// As for a border, a gap or the mark of a selection.
    pub(super) fn has_no_word(&self) -> bool {
        !matches!(self, Self::Text { old, new } if old.contains(char::is_alphanumeric) || new.contains(char::is_alphanumeric))
    }
}
