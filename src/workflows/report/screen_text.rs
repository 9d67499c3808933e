//! A screen as the lines of a text form: masked, with its colours in few words, and only as far as it is new.

use std::collections::HashMap;
use std::fmt::Write;

use similar::{Algorithm, DiffTag};
use unicode_width::UnicodeWidthStr;

use super::style_words::in_words;
use crate::base::Sha256;
use crate::base::text::count;
use crate::judge::{Cover, Masks, Span, cover_at};
use crate::terminal::screen::{Cursor, Row, Screen, Style, StyleRun};

const MASKED: &str = "<masked>";

/// Up to so many styled parts of a row are named with their text, and so many styles without.
const MAX_NAMED: usize = 2;

/// Of what a row shares with the one that it replaces, at least so much is worth leaving out.
const MIN_LEFT_OUT: usize = 16;

/// The last screen that was written.
#[derive(Default)]
pub struct ScreenText {
    lines: Vec<String>,
    cursor: Option<Cursor>,
    usual_style: Style,
}

impl ScreenText {
    /// `scrolled` are the lines that have left the screen since the last call.
    pub fn write(&mut self, out: &mut String, screen: &Screen, scrolled: &[Row], masks: &Masks) {
        let (start, usual) = (out.len(), usual_style(screen));
        if std::mem::replace(&mut self.usual_style, usual) != usual {
            let _ = writeln!(out, "  mostly {}", in_words(usual));
        }
        let above = scrolled.iter().map(|row| masked(masks, row.trimmed()) + &styles(row, &[], usual));
        let rows = screen.rows.iter().zip(masks.spans(screen));
        let mut lines: Vec<_> =
            above.chain(rows.map(|(row, spans)| text(row, &spans) + &styles(row, &spans, usual))).collect();
        for block in similar::capture_diff_slices(Algorithm::Myers, &self.lines, &lines) {
            let (old, new) = (&self.lines[block.old_range()], &lines[block.new_range()]);
            let written = |lines: &[String]| lines.iter().filter(|line| !line.is_empty()).count();
            match block.tag() {
                DiffTag::Equal => {}
                _ if written(new) == 0 && written(old) > 0 => {
                    _ = writeln!(out, "  {} gone", count(written(old), "row"))
                }
                _ if written(new) == 0 => {}
                _ => {
                    let last = new.iter().rposition(|line| !line.is_empty()).unwrap_or_default();
                    for (index, line) in new[..=last].iter().enumerate() {
                        let replaced = old.get(index).filter(|_| old.len() == new.len());
                        let _ =
                            writeln!(out, "  |{}", replaced.map_or(line.clone(), |old| new_part(old, line)));
                    }
                }
            }
        }
        self.lines = lines.split_off(scrolled.len());
        // Beside new rows, its place would change with each word before it.
        let cursor = Some(screen.cursor).filter(|cursor| cursor.visible && !masks.hides_cursor());
        if std::mem::replace(&mut self.cursor, cursor) != cursor && out.len() == start {
            *out +=
                &cursor.map_or("  cursor hidden\n".into(), |at| format!("  cursor {},{}\n", at.row, at.col));
        }
    }
}

pub fn masked(masks: &Masks, text: &str) -> String {
    masks.apply(text).replace('\0', MASKED)
}

/// A theme's colours, which are not worth naming in each row.
fn usual_style(screen: &Screen) -> Style {
    let mut widths = HashMap::<Style, usize>::new();
    screen.rows.iter().flat_map(Row::runs).for_each(|run| *widths.entry(run.style).or_default() += run.width);
    let cells = usize::from(screen.size.cols()) * screen.rows.len();
    widths.into_iter().find(|(_, width)| 2 * width > cells).map_or(Style::default(), |(style, _)| style)
}

fn text(row: &Row, spans: &[Span]) -> String {
    if spans.is_empty() {
        return row.trimmed().to_owned();
    }
    let mut text = String::new();
    for cell in row.cells() {
        text += match cover_at(spans, cell.col) {
            None => cell.text,
            Some(Cover::Match) if !text.ends_with(MASKED) => MASKED,
            Some(Cover::Match) => "",
            Some(_) => " ",
        };
    }
    // A masked value has another length in another run, and so has the gap beside it.
    text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// `  {bold: "Save"}`. For many parts, a digest tells one order of styles from another.
fn styles(row: &Row, spans: &[Span], usual: Style) -> String {
    let mut runs = row.runs();
    runs.retain(|run| {
        run.style != usual && cover_at(spans, run.col).is_none_or(|cover| cover == Cover::Match)
    });
    runs.retain(|run| !run.text.trim().is_empty() || run.style.appearance(true) != usual.appearance(true));
    // A blank has no boldness, so it parts the words of one phrase.
    runs.dedup_by(|next, run| {
        let is_joined = run.style == next.style && next.col == run.col + run.width + 1;
        if is_joined {
            run.width += next.width + 1;
        }
        is_joined
    });
    let named = match runs.len() {
        0 => return String::new(),
        1..=MAX_NAMED => {
            let part = |run: &StyleRun| {
                let is_masked =
                    spans.iter().any(|span| span.cols.start < run.col + run.width && run.col < span.cols.end);
                match run.text.split_whitespace().next() {
                    Some(word) if !is_masked && run.text.trim() != row.text().trim() => {
                        let more =
                            if word == run.text.trim() && run.width <= run.text.width() { "" } else { "…" };
                        format!("{}: \"{word}{more}\"", in_words(run.style))
                    }
                    _ => in_words(run.style),
                }
            };
            runs.iter().map(part).collect::<Vec<_>>().join("; ")
        }
        _ => {
            let all: Vec<_> = runs.iter().map(|run| in_words(run.style)).collect();
            let digest = Sha256::of(all.join(";").as_bytes()).short();
            format!("{}; … #{}", all[..MAX_NAMED].join("; "), &digest[..4])
        }
    };
    format!("  {{{named}}}")
}

/// A status line changes a little at each step. The rest of it is written once, so that a change there is one line.
fn new_part(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|line| line.split_inclusive(' ').collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    // The word before the new part stays, to tell what it is.
    let start = new[..start].iter().rposition(|word| !word.trim().is_empty()).unwrap_or_default();
    let shared = |words: &[&str]| match words.concat() {
        text if text.trim().chars().count() < MIN_LEFT_OUT => text,
        text => if text.ends_with(' ') { "… " } else { "…" }.to_owned(),
    };
    let end = new.len() - end;
    [shared(&new[..start]), new[start..end.max(start)].concat(), shared(&new[end.max(start)..])].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Mask;

    fn written(screens: &[&str]) -> String {
        let (mut text, mut out) = (ScreenText::default(), String::new());
        let masks = Masks::new([Mask::Regex(r"pid (?<mask>\d+)".into())]).unwrap();
        screens.iter().for_each(|output| text.write(&mut out, &Screen::drawn("60x4", output), &[], &masks));
        out
    }

    #[test]
    fn a_screen_has_only_what_is_new_on_it() {
        let screen =
            |pid: u32, line: u32| format!("Notes, pid {pid}\nthe editor of version 1.2 is at line {line}");
        assert_eq!(
            written(&[&screen(7, 1), &screen(4711, 2), "Notes, pid 1", "Notes, pid 1\n"]),
            "  |Notes, pid <masked>\n  |the editor of version 1.2 is at line 1\n  |… line 2\n  1 row gone\n  cursor 1,0\n"
        );
    }

    #[test]
    fn colours_take_a_few_words_of_their_row() {
        assert_eq!(written(&["a \x1b[1mbold word\x1b[m"]), "  |a bold word  {bold: \"bold…\"}\n");
        let [one, other] = ["33", "34"].map(|last| written(&[&format!("\x1b[31ma\x1b[32mb\x1b[{last}mc")]));
        assert!(one.starts_with("  |abc  {red; green; … #") && one != other, "{one}");
    }
}
