//! Text that came from a user or a program, on its way in and out.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::limits::MAX_TEXT_FILE_BYTES;
use crate::base::error::{Context, Error, Result};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `None` if the file is longer than `limit`.
pub fn read_within(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)).cannot_on("read", path)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}

/// Reads a script or a settings file.
pub fn read_file(path: &Path) -> Result<String> {
    let Some(bytes) = read_within(path, MAX_TEXT_FILE_BYTES)? else {
        let limit = MAX_TEXT_FILE_BYTES >> 20;
        return Err(Error::invalid(format!("the file is past the limit of {limit} MiB")).at(path.display()));
    };
    let text = String::from_utf8(bytes).map_err(|cause| {
        Error::invalid(format!("the file is not UTF-8 text: {cause}"))
            .at(path.display())
            .with_hint("save it as UTF-8")
            .caused_by(cause.utf8_error())
    })?;
    Ok(text.trim_start_matches(BYTE_ORDER_MARK).to_owned())
}

/// Whether a character would act on a terminal or break a line, rather than show.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// One line that is safe to print: control characters become escapes such as `\n`.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// As [`one_line`], but line ends stay.
pub fn printable(text: &str) -> String {
    text.split('\n').map(one_line).collect::<Vec<_>>().join("\n")
}

/// Cuts `text` after `max_chars`, and marks the cut with `...`.
pub fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `typo` most likely stands for.
pub fn closest<'a>(typo: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typo = typo.to_lowercase();
    // In a short word, two swapped letters leave little likeness by the usual measure.
    let likeness = |word: &str| {
        let is_one_slip = word.len() > 2 && strsim::osa_distance(&typo, word) == 1;
        strsim::jaro_winkler(&typo, word).max(if is_one_slip { 0.9 } else { 0.0 })
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(&candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}
