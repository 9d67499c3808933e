//! Compares the files that two runs left behind.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::detail::{replaced_lines, text_diff};
use super::{DetailLine, Difference, DifferenceKind, Masks, Sign, Step};
use crate::base::Subject;
use crate::base::text::count;
use crate::recording::cast::{Content, File, FileChanges};

/// A file that two runs left in different ways.
#[derive(Clone, Copy, Debug)]
pub struct FileMismatch<'a> {
    pub path: &'a str,
    /// As each run left it.
    pub recorded: Option<&'a File>,
    pub now: Option<&'a File>,
    recording_touched: bool,
    run_touched: bool,
}

/// Masks apply to paths and to text. A file that a run did not touch is as the other run found it.
pub fn file_mismatches<'a>(
    recorded: &'a FileChanges,
    now: &'a FileChanges,
    masks: &Masks,
) -> Vec<FileMismatch<'a>> {
    let names = masks.about(Subject::FileNames);
    let mut renamed: HashMap<String, VecDeque<&String>> = HashMap::new();
    for path in now.keys().filter(|path| !recorded.contains_key(*path)) {
        renamed.entry(names.apply(path)).or_default().push_back(path);
    }
    let mut pairs = Vec::new();
    for (path, was) in recorded {
        let mut is = now.get(path);
        if is.is_none() && was.before.is_none() {
            is = renamed.get_mut(&names.apply(path)).and_then(VecDeque::pop_front).map(|path| &now[path]);
        }
        pairs.push((path, Some(was), is));
    }
    let only_now: BTreeSet<_> = renamed.into_values().flatten().collect();
    pairs.extend(only_now.into_iter().map(|path| (path, None, now.get(path))));
    let mismatches = pairs.into_iter().map(|(path, was, is)| {
        let untouched = was.or(is).and_then(|change| change.before.as_ref());
        FileMismatch {
            path,
            recorded: was.map_or(untouched, |change| change.after.as_ref()),
            now: is.map_or(untouched, |change| change.after.as_ref()),
            recording_touched: was.is_some(),
            run_touched: is.is_some(),
        }
    });
    mismatches
        .filter(|file| !same_file(file.recorded, file.now, &masks.about(Subject::File(file.path.into()))))
        .filter(|file| !masks.ignores_file(file.path))
        .collect()
}

pub fn same_file(a: Option<&File>, b: Option<&File>, masks: &Masks) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a == b };
    a.mode == b.mode
        && match (&a.content, &b.content) {
            (a, b) if a == b => true,
            (Content::Text { text: a }, Content::Text { text: b }) if masks.hides_content() => {
                a.is_empty() == b.is_empty()
            }
            (Content::Data { size: a, .. }, Content::Data { size: b, .. }) if masks.hides_content() => {
                a.abs_diff(*b) <= a.max(b) / 10
            }
            (Content::Text { text: a }, Content::Text { text: b }) => masks_alike(a, b, masks),
            (Content::Link { target: a }, Content::Link { target: b }) => masks.apply(a) == masks.apply(b),
            (a, b) => a.hashed() == b.hashed(),
        }
}

fn masks_alike(a: &str, b: &str, masks: &Masks) -> bool {
    if masks.hides_order() {
        let lines = |text: &str| BTreeSet::from_iter(text.lines().map(|line| masks.apply(line)));
        return lines(a) == lines(b);
    }
    a.split('\n').count() == b.split('\n').count() && text_diff(a, b, masks).is_empty()
}

impl FileMismatch<'_> {
    /// `end` is the last step, at which files are compared.
    pub fn difference(&self, end: &Step, masks: &Masks) -> Difference {
        let what = match (self.recorded, self.now) {
            (None, _) if self.recording_touched => "is no longer removed".to_owned(),
            (None, _) => "is new".to_owned(),
            (_, None) if self.run_touched => "was removed".to_owned(),
            (_, None) => "is no longer created".to_owned(),
            (Some(old), Some(new)) if old.content == new.content => {
                format!("has another mode: {} -> {}", old.mode, new.mode)
            }
            _ if !self.run_touched => "is no longer written".to_owned(),
            _ if !self.recording_touched => "was changed, which it was not in the recording".to_owned(),
            _ => "differs".to_owned(),
        };
        let message = format!("the file {} {what}", self.path);
        let subject = Subject::File(self.path.into());
        let masks = &masks.about(subject.clone());
        let [old, new] = [self.recorded, self.now].map(|file| match file.map(|file| &file.content) {
            Some(Content::Link { target }) => target,
            content => text(content),
        });
        let difference = Difference::new(DifferenceKind::File, end, message).about(self.path);
        let name = match (self.recorded, self.now) {
            (Some(_), None) if !self.run_touched => Some((self.path.to_owned(), String::new())),
            (None, Some(_)) if !self.recording_touched => Some((String::new(), self.path.to_owned())),
            _ => None,
        };
        let difference = difference.with_lines(self.lines(masks)).with_texts(&Subject::FileNames, name);
        difference.with_texts(&subject, replaced_lines(old, new, masks))
    }

    fn lines(&self, masks: &Masks) -> Vec<DetailLine> {
        let mut lines = Vec::new();
        if let (Some(old), Some(new)) = (self.recorded, self.now) {
            if old.content == new.content {
                return lines;
            }
            if old.mode != new.mode {
                lines.push(DetailLine::new(Sign::Changed, &format!("mode: {} -> {}", old.mode, new.mode)));
            }
        }
        let [old, new] = [self.recorded, self.now].map(|file| file.map(|file| &file.content));
        lines.extend(old.and_then(in_words).map(|words| DetailLine::new(Sign::Removed, &words)));
        lines.extend(text_diff(text(old), text(new), masks));
        lines.extend(new.and_then(in_words).map(|words| DetailLine::new(Sign::Added, &words)));
        lines
    }
}

fn text(content: Option<&Content>) -> &str {
    content.and_then(Content::text).unwrap_or_default()
}

/// `None` for a text that has lines to show.
fn in_words(content: &Content) -> Option<String> {
    let bytes = |size: &u64| count(*size as usize, "byte");
    Some(match content {
        Content::Text { text } if !text.is_empty() => return None,
        Content::Text { .. } => "(an empty file)".to_owned(),
        Content::Data { size, sha256 } => format!("({}, SHA-256 {})", bytes(size), sha256.short()),
        Content::Unread { size } => format!("({}, not read)", bytes(size)),
        Content::Link { target } => format!("(a link) {target}"),
        Content::Folder => "(a folder)".to_owned(),
        Content::Special => "(a pipe, a socket or a device)".to_owned(),
    })
}
