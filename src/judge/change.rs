//! What equal differences have in common, whatever their step, their row and their recording.

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::detail::{Sign, changed_words};
use super::difference::{Difference, DifferenceKind, MAX_LINES, RowChange, Side, Signature};
use super::events::{changes_in, unique};
use super::excerpt::MAX_ROWS;
use super::line::MATCH;
use crate::base::Sha256;
use crate::base::text::{count, one_line, shortened};

const ID_DIGITS: usize = 8;

/// Of each text that a summary quotes.
const MAX_QUOTED_CHARS: usize = 60;

/// From the worst to the least. `""` stands for any kind that is not listed.
const KINDS: [&str; 14] = [
    "exit",
    "timeout",
    "context",
    "assertion",
    "file",
    "probe",
    "request",
    "state",
    "",
    "text",
    "scrollback",
    "mode",
    "cursor",
    "style",
];

/// One difference can hold several, as when a header and a total both changed on one screen, and one change can stand
/// for several differences, as a crash does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Comes from the change alone, so it is the same in every run, shard and clone.
    pub id: String,
    /// The name of a [`DifferenceKind`].
    pub kind: String,
    /// One line, with nothing in it that acts on a terminal.
    pub summary: String,
    /// Where it first shows.
    pub step: usize,
    /// The last logged replay of its recording lacked it.
    #[serde(default)]
    pub new: bool,
    /// It is about much of a screen.
    #[serde(rename = "major", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_major: bool,
    /// The places of its differences in their comparison. A stored change has none.
    #[serde(skip)]
    pub differences: Vec<usize>,
}

impl Change {
    /// The changes of one recording, each once, the worst first. What is left out of a
    /// difference cannot be seen to equal anything, so it is a change that only `recording` has.
    pub fn all_of(comparison: &Comparison, recording: &str, is_withheld: bool) -> Vec<Self> {
        let mut changes = if is_withheld { Vec::new() } else { changes_in(&comparison.differences) };
        for (index, difference) in comparison.differences.iter().enumerate() {
            let what = match () {
                () if is_withheld => "is withheld",
                () if is_cut_short(difference) => "not all of it is shown",
                () => continue,
            };
            let summary = format!("{} differs at step {}, and {what}", difference.kind, difference.step);
            let unseen = Self::new(difference, &["unseen", recording, &summary], summary.clone());
            changes.push(Self { differences: vec![index], ..unseen });
        }
        if let Some(last) = comparison.differences.last().filter(|_| comparison.omitted > 0) {
            let summary = format!("{} left out", count(comparison.omitted, "more difference"));
            changes.push(Self::new(last, &["omitted", recording, &summary], summary.clone()));
        }
        changes.sort_by_key(Self::rank);
        unique(changes)
    }

    /// Lower for a worse one.
    pub fn rank(&self) -> (usize, bool) {
        let place = |kind: &str| KINDS.iter().position(|known| *known == kind);
        let kind = if self.is_major && place(&self.kind) > place("") { "text" } else { &self.kind };
        (place(kind).or(place("")).unwrap_or_default(), !self.is_major)
    }

    /// The changes in one difference, word by word. There is at least one.
    pub fn of(difference: &Difference) -> Vec<Self> {
        let signatures = difference.rows.iter().flat_map(telling_signatures);
        let changes: Vec<_> = signatures.map(|signature| Self::of_signature(difference, signature)).collect();
        match (&changes[..], difference.kind) {
            ([], DifferenceKind::Cursor) => vec![Self::of_cursor(difference)],
            ([], _) => vec![Self::of_lines(difference)],
            _ => changes,
        }
    }

    /// For a run that is known to differ, in a way that its cast does not show.
    pub fn unseen_in(recording: &str) -> Self {
        let message = "the run differed, and its cast does not show how";
        let difference = Difference::at_step(DifferenceKind::Text, 1, message.into());
        Self::new(&difference, &["unseen", recording], difference.message.clone())
    }

    pub(super) fn new(difference: &Difference, identity: &[&str], summary: String) -> Self {
        Self {
            id: Self::id_of(identity),
            kind: difference.kind.to_string(),
            summary: one_line(&summary),
            step: difference.step,
            new: true,
            is_major: false,
            differences: Vec::new(),
        }
    }

    pub(super) fn id_of(identity: &[&str]) -> String {
        Sha256::of(identity.join("\u{1}").as_bytes()).short()[..ID_DIGITS].to_owned()
    }

    pub(super) fn of_signature(difference: &Difference, signature: &Signature) -> Self {
        match signature {
            Signature::Text { old, new } => {
                let rows = difference.rows.iter().filter(|row| row.signatures.contains(signature)).count();
                Self::new(difference, &["text", old, new], text_summary(old, new, rows))
            }
            Signature::Style(words) => Self::new(difference, &["style", words], format!("style: {words}")),
            _ => Self::of_lines(difference),
        }
    }

    /// A cursor that is off by the same distance is one change, wherever it is.
    fn of_cursor(difference: &Difference) -> Self {
        let place = |side: &Option<Side>| {
            side.as_ref().and_then(|side| Some((side.index as isize, side.changed.first()?.start as isize)))
        };
        let summary = match difference.rows.first().map(|row| (place(&row.expected), place(&row.actual))) {
            Some((Some(was), Some(is))) => {
                format!("the cursor is off by {:+} in rows and {:+} in columns", is.0 - was.0, is.1 - was.1)
            }
            Some((Some(_), None)) => "the cursor is hidden".to_owned(),
            Some((None, Some(_))) => "the cursor shows".to_owned(),
            _ => return Self::of_lines(difference),
        };
        Self::new(difference, &["cursor", &summary], summary.clone())
    }

    fn of_lines(difference: &Difference) -> Self {
        let changed = difference.lines.iter().filter(|line| line.sign != Sign::Context);
        let lines: Vec<_> = changed.map(|line| format!("{} {}", line.sign.symbol(), line.text)).collect();
        let (kind, message) = (difference.kind.to_string(), &difference.message);
        let subject = difference.subject.as_deref().unwrap_or_default();
        let first = |sign| difference.lines.iter().find(|line| line.sign == sign);
        // The first words tell apart two changes to one file.
        let words = match [Sign::Removed, Sign::Added, Sign::Changed].map(first) {
            [Some(old), Some(new), _] => {
                let [old, new] = changed_words(&old.text, &new.text);
                format!(": {}", text_summary(old, new, 1))
            }
            [Some(old), None, _] => format!(": {} is gone", quoted(&old.text)),
            [None, Some(new), _] => format!(": {} is new", quoted(&new.text)),
            [None, None, changed] => changed.map(|line| format!(": {}", line.brief())).unwrap_or_default(),
        };
        let summary = format!("{message}{words}");
        Self::new(difference, &[&kind, subject, message, &lines.join("\n")], summary)
    }
}

fn is_cut_short(difference: &Difference) -> bool {
    difference.rows.len() >= MAX_ROWS
        || difference.lines.len() > MAX_LINES
        || difference.lines.iter().any(|line| line.sign != Sign::Context && line.is_cut)
}

/// A word of another length pushes the padding or the border beside it, which is no change of its own.
pub(super) fn telling_signatures(row: &RowChange) -> impl Iterator<Item = &Signature> {
    let is_filler = |signature: &Signature| match signature {
        Signature::Text { old, new } => {
            let fills = |text: &str| text.chars().all(|c| matches!(c, ' ' | '─' | '━' | '═'));
            fills(old) && fills(new) && (old.is_empty() || new.is_empty())
        }
        _ => false,
    };
    let pushes = row.signatures.iter().any(|signature| match signature {
        Signature::Text { old, new } => !is_filler(signature) && old.chars().count() != new.chars().count(),
        _ => false,
    });
    row.signatures.iter().filter(move |signature| !(pushes && is_filler(signature)))
}

/// Of a change that so many `rows` have.
fn text_summary(old: &str, new: &str, rows: usize) -> String {
    match (old.trim(), new.trim()) {
        ("", "") if old.is_empty() && new.is_empty() => "an empty row came or went".to_owned(),
        ("", "") if old.is_empty() => format!("a gap is wider by {}", new.len()),
        ("", "") => format!("a gap is narrower by {}", old.len()),
        // The signature of any number.
        ("", "0") if rows > 1 => "a column of numbers is new".to_owned(),
        ("0", "") if rows > 1 => "a column of numbers is gone".to_owned(),
        ("", "0") => "a number is new".to_owned(),
        ("0", "") => "a number is gone".to_owned(),
        ("", new) => format!("{} is new", quoted(new)),
        (old, "") => format!("{} is gone", quoted(old)),
        (old, new) => format!("{} -> {}", quoted(old), quoted(new)),
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", shortened(&text.replace(MATCH, "<masked>"), MAX_QUOTED_CHARS))
}
