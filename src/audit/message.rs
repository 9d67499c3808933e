//! Commit messages, which make `git log` the review tool.

use std::collections::HashSet;
use std::fmt::Write;

use git2::{Commit, Oid};

use super::entry::{Entry, Kind, Recording, ReviewDecision};
use super::git::parse_oid;
use super::layout::AUDITS;
use crate::base::text::{count, one_line, shortened};
use crate::base::{Sha256, Verdict};

const SUBJECT_NAMES: usize = 3;
const SUBJECT_TEXT_CHARS: usize = 72;
const BODY_LINES: usize = 60;
const BODY_LINE_CHARS: usize = 240;

impl Entry {
    /// One printable line, such as `replay: DIFFERS login [ci, v2.1]`.
    pub fn subject(&self) -> String {
        let mut words = vec![format!("{}:", self.kind)];
        words.extend(self.verdict.map(|verdict| match verdict {
            Verdict::Same => verdict.to_string(),
            _ => verdict.to_string().to_uppercase(),
        }));
        let headline = self.message.as_deref().and_then(|message| message.trim().lines().next());
        let parts = [self.recordings_in_brief(), self.acceptances_in_brief(), headline.map(str::to_owned)];
        let topic: Vec<_> = parts.into_iter().flatten().collect();
        if !topic.is_empty() {
            let topic: Vec<_> = topic.iter().map(|text| shortened(text, SUBJECT_TEXT_CHARS)).collect();
            words.push(topic.join(": "));
        }
        if !self.labels.is_empty() {
            words.push(format!("[{}]", self.labels.join(", ")));
        }
        words.extend(self.news_in_brief());
        one_line(&words.join(" "))
    }

    /// Of a replay with changes that the one before had too. In any other, all are new.
    fn news_in_brief(&self) -> Option<String> {
        let changes = self.recordings.iter().flat_map(Recording::changes);
        let (known, new): (Vec<_>, Vec<_>) = changes.partition(|change| change["new"] == false);
        let ids: HashSet<_> = new.iter().map(|change| change["id"].as_str()).collect();
        match new.first().and_then(|change| change["summary"].as_str()) {
            _ if known.is_empty() || !self.is(Kind::Replay) => None,
            Some(first) => Some(format!("({} new: {})", ids.len(), shortened(first, SUBJECT_TEXT_CHARS))),
            None => Some("(nothing new)".to_owned()),
        }
    }

    /// Those of `replay --update`. A review has its decision in its message.
    fn acceptances_in_brief(&self) -> Option<String> {
        let accepted =
            self.recordings.iter().filter(|one| one.decision == Some(ReviewDecision::Accepted)).count();
        let failed = self.recordings.iter().filter(|one| one.verdict != Some(Verdict::Same)).count();
        match accepted {
            _ if accepted == 0 || !self.is(Kind::Replay) => None,
            _ if accepted >= failed => Some("accepted".to_owned()),
            _ => Some(format!("{accepted} accepted")),
        }
    }

    /// Of a suite, the recordings that gave it its verdict.
    fn recordings_in_brief(&self) -> Option<String> {
        let all = self.recordings.iter();
        let mut named: Vec<_> = all.clone().filter(|recording| recording.verdict == self.verdict).collect();
        if named.is_empty() {
            named = all.collect();
        }
        let total = count(self.recordings.len(), "recording");
        match named.len() {
            0 => None,
            1..=SUBJECT_NAMES => {
                Some(named.iter().map(|one| one.name.as_str()).collect::<Vec<_>>().join(", "))
            }
            number if number == self.recordings.len() => Some(total),
            number => Some(format!("{number} of {total}")),
        }
    }
}

/// What the trailers of an entry's commit say about the log.
pub struct Trailers {
    pub entry: Sha256,
    /// The `audits` tree as it was written. While the commit still has that tree, `entry` is its only
    /// head; a rebase onto other entries changes it.
    pub tree: Oid,
}

impl Trailers {
    /// `None` unless `commit` added an entry to the log in the folder `base`.
    pub fn of(commit: &Commit<'_>, base: &str) -> Option<Self> {
        let message = String::from_utf8_lossy(commit.message_bytes());
        let value = |key| message.lines().rev().find_map(|line| line.strip_prefix(key));
        let (tree, folder) = value("Tuirec-Tree: ")?.split_once(' ')?;
        let trailers = Self { entry: value("Tuirec-Entry: ")?.parse().ok()?, tree: parse_oid(tree)? };
        (folder == folder_name(base)).then_some(trailers)
    }
}

fn folder_name(base: &str) -> String {
    one_line(&format!("{base}{AUDITS}"))
}

pub fn compose(entry: &Entry, diff: Option<&str>, trailers: &Trailers, base: &str) -> String {
    let subject = entry.subject();
    let mut text = format!("{subject}\n\n");
    let errors: Vec<_> = entry
        .recordings
        .iter()
        .filter_map(|recording| Some(format!("{}: {}", recording.name, recording.error.as_ref()?)))
        .collect();
    let message = entry.message.as_deref().filter(|message| !subject.contains(message.trim()));
    for paragraph in [message, Some(&errors.join("\n")), diff].into_iter().flatten() {
        quote(&mut text, paragraph);
    }
    let mut trailer = |key, value: &dyn std::fmt::Display| {
        writeln!(text, "Tuirec-{key}: {value}").expect("a String takes any text");
    };
    entry.labels.iter().for_each(|label| trailer("Label", label));
    entry.who.client.iter().for_each(|client| trailer("Client", &one_line(client)));
    entry.verdict.iter().for_each(|verdict| trailer("Verdict", verdict));
    trailer("Entry", &trailers.entry);
    trailer("Tree", &format_args!("{} {}", trailers.tree, folder_name(base)));
    text
}

/// Adds the start of a text, indented so that no line of it is a trailer, a comment or a `---`.
fn quote(text: &mut String, paragraph: &str) {
    if paragraph.trim().is_empty() {
        return;
    }
    let mut lines = paragraph.trim_matches('\n').lines();
    for line in lines.by_ref().take(BODY_LINES) {
        text.push_str(format!("  {}", one_line(&shortened(line, BODY_LINE_CHARS))).trim_end());
        text.push('\n');
    }
    match lines.count() {
        0 => text.push('\n'),
        rest => text.push_str(&format!("  ... and {}\n\n", count(rest, "more line"))),
    }
}
