//! The lines that spell out a difference of any kind, and the diff of two texts in such lines.

use serde::Serialize;
use similar::DiffTag;

use super::Masks;
use super::alignment::diff;
use crate::base::text::{one_line, shortened};

/// Unchanged lines shown around a changed one.
const CONTEXT_LINES: usize = 2;

/// Of one line. The rest is cut off.
const MAX_CHARS: usize = 1 << 18;

/// Of one line, where a person reads it. Only JSON and the audit log have more.
const BRIEF_CHARS: usize = 200;

/// Of the unchanged text before the changed part of a long line.
const LEAD_CHARS: usize = 30;

/// Every report shows these, whatever the kind of the difference.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DetailLine {
    pub sign: Sign,
    /// One line, with nothing in it that acts on a terminal.
    pub text: String,
    /// A long line by the part of it that changed.
    #[serde(skip)]
    brief: Option<String>,
    #[serde(skip)]
    pub(super) is_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Sign {
    /// Only the recording has it.
    Removed,
    /// Only this run has it.
    Added,
    /// The text gives both sides, as `old -> new`.
    Changed,
    Context,
}

impl Sign {
    pub fn symbol(self) -> char {
        match self {
            Self::Removed => '-',
            Self::Added => '+',
            Self::Changed => '~',
            Self::Context => ' ',
        }
    }
}

impl DetailLine {
    pub fn new(sign: Sign, text: &str) -> Self {
        let brief = (text.chars().count() > BRIEF_CHARS).then(|| one_line(&shortened(text, BRIEF_CHARS)));
        let is_cut = text.chars().count() > MAX_CHARS;
        Self { sign, text: one_line(&shortened(text, MAX_CHARS)), brief, is_cut }
    }

    pub(super) fn with_brief(self, brief: &str) -> Self {
        Self { brief: Some(one_line(brief)).filter(|brief| *brief != self.text), ..self }
    }

    pub fn brief(&self) -> &str {
        self.brief.as_ref().unwrap_or(&self.text)
    }
}

/// Each of two texts in at most so many characters, from a little before the first one in which they differ.
pub(super) fn from_first_change(old: &str, new: &str, max_chars: usize) -> [String; 2] {
    let same = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let is_long = [old, new].iter().any(|text| text.chars().count() > max_chars);
    [old, new].map(|text| match same.saturating_sub(LEAD_CHARS) {
        skipped @ 1.. if is_long => {
            format!("...{}", shortened(&String::from_iter(text.chars().skip(skipped)), max_chars))
        }
        _ => shortened(text, max_chars),
    })
}

/// Two lines without the words that they start and end with alike.
pub(super) fn changed_words<'a>(old: &'a str, new: &'a str) -> [&'a str; 2] {
    let words = |text: &'a str| text.split_inclusive([' ', ',']);
    let shared = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(word, _)| word.len()).sum()
    };
    let start = shared(&mut words(old).zip(words(new)));
    let (old, new) = (&old[start..], &new[start..]);
    let end = shared(&mut words(old).rev().zip(words(new).rev()));
    [&old[..old.len() - end], &new[..new.len() - end]]
}

/// The lines that differ outside the masks, with some around them. Empty if there are none.
pub fn text_diff(old: &str, new: &str, masks: &Masks) -> Vec<DetailLine> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let [old_keys, new_keys] = [&old, &new].map(|lines| {
        let key = |line: &&str| {
            let content = line.trim_end_matches(['\r', '\n']);
            masks.apply(content) + &line[content.len()..]
        };
        lines.iter().map(key).collect::<Vec<_>>()
    });
    let lacks_end = |lines: &[&str]| lines.last().is_some_and(|last| !last.ends_with('\n'));
    let ends_differ = lacks_end(&old) != lacks_end(&new);
    let show = |sign: Sign, line: &str| match line.strip_suffix('\n') {
        None if ends_differ => DetailLine::new(sign, &format!("{line} (no line end)")),
        content => DetailLine::new(sign, content.unwrap_or(line)),
    };
    let mut lines = Vec::new();
    for hunk in similar::group_diff_ops(diff(&old_keys, &new_keys), CONTEXT_LINES) {
        if let Some(start) = hunk.first().map(|edit| edit.old_range().start).filter(|start| *start > 0) {
            lines.push(DetailLine::new(Sign::Context, &format!("@@ line {}", start + 1)));
        }
        for edit in hunk {
            let (old, new) = (&old[edit.old_range()], &new[edit.new_range()]);
            if edit.tag() == DiffTag::Equal {
                lines.extend(old.iter().map(|line| show(Sign::Context, line)));
            } else {
                let mut removed: Vec<_> = old.iter().map(|line| show(Sign::Removed, line)).collect();
                let mut added: Vec<_> = new.iter().map(|line| show(Sign::Added, line)).collect();
                for (was, is) in removed.iter_mut().zip(&mut added) {
                    let [old, new] = from_first_change(&was.text, &is.text, BRIEF_CHARS);
                    (*was, *is) = (was.clone().with_brief(&old), is.clone().with_brief(&new));
                }
                lines.extend(removed.into_iter().chain(added));
            }
        }
    }
    lines
}

/// Each line that differs outside the masks, with the one that took its place.
pub(super) fn replaced_lines(old: &str, new: &str, masks: &Masks) -> Vec<(String, String)> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|line| masks.apply(line))));
    let edits = diff(&old_keys, &new_keys).into_iter().filter(|edit| edit.tag() == DiffTag::Replace);
    let pairs = edits.flat_map(|edit| old[edit.old_range()].iter().zip(&new[edit.new_range()]));
    pairs.map(|(old, new)| ((*old).to_owned(), (*new).to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Mask;

    fn diff(old: &str, new: &str) -> Vec<String> {
        let masks = Masks::new([Mask::Regex(r"id=\d+".into())]).unwrap();
        text_diff(old, new, &masks)
            .iter()
            .map(|line| format!("{}{}", line.sign.symbol(), line.text))
            .collect()
    }

    #[test]
    fn changed_lines_come_with_their_place_and_context() {
        assert_eq!(
            diff("1\n2\n3\n4\n5\n", "1\n2\n3\nfour\n5\n"),
            [" @@ line 2", " 2", " 3", "-4", "+four", " 5"]
        );
    }

    #[test]
    fn a_long_line_is_whole_and_is_shown_from_its_change() {
        let [old, new] = ["old", "new"].map(|word| format!("{} {word} {}", "a".repeat(500), "z".repeat(500)));
        let lines = text_diff(&old, &new, &Masks::default());
        assert_eq!(
            (&lines[1].text, &lines[1].brief()[..38]),
            (&new, &*format!("...{} new z", "a".repeat(29)))
        );
        assert_eq!(changed_words(&old, &new), ["old ", "new "]);
    }

    #[test]
    fn masks_hide_only_what_they_match() {
        assert_eq!(diff("a id=1\n", "a id=22\n"), [""; 0]);
        assert_eq!(diff("a id=1\n", "b id=22\n"), ["-a id=1", "+b id=22"]);
    }

    #[test]
    fn line_ends_count_and_show() {
        assert_eq!(diff("a\n", "a"), ["-a", "+a (no line end)"]);
        assert_eq!(diff("a\n", "a\r\n"), ["-a", "+a\\r"]);
    }
}
