//! Answers a prompt with a word that the program has shown: a search or a filter finds it, and a command may take it.

use std::collections::{BTreeSet, VecDeque};

use fastrand::Rng;

use super::gesture::Gesture;
use super::walk::Walk;
use crate::terminal::input::Key;
use crate::terminal::screen::Screen;

/// In bytes.
const LONGEST_WORD: usize = 12;

/// The keys that are still to come.
#[derive(Default)]
pub struct PromptAnswer(VecDeque<Key>);

impl PromptAnswer {
    pub fn next(&mut self, walk: &Walk, rng: &mut Rng) -> Option<Gesture> {
        // It was no prompt, and the letters would be commands.
        if !walk.was_typed() {
            let was_answering = !std::mem::take(&mut self.0).is_empty();
            // Every other time, so that other keys are tried there too.
            if !was_answering && walk.has_opened_prompt && rng.bool() {
                let screen = if rng.bool() { &walk.first_screen } else { &walk.screen };
                self.0 = word_of(screen, rng)?.chars().map(Key::typing).chain([Key::ENTER]).collect();
            }
        }
        self.0.pop_front().map(Gesture::Key)
    }
}

/// Whether the cursor now stands after a new label, where a text would go. At the start of a new line, there is no
/// `before`.
pub fn opens_prompt(before: Option<&Screen>, after: &Screen) -> bool {
    let label = |screen: &Screen| {
        let cells = screen.rows[screen.cursor.row].cells().filter(|cell| !cell.is_blank());
        let (left, right): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.col < screen.cursor.col);
        let is_open =
            screen.cursor.visible && !right.iter().any(|cell| cell.text.starts_with(char::is_alphanumeric));
        is_open.then(|| left.iter().map(|cell| cell.text).collect::<String>())
    };
    // One that only grew or shrank is a line that is being edited.
    let is_edit = |is: &str| {
        before
            .and_then(label)
            .is_some_and(|was| !was.is_empty() && (was.starts_with(is) || is.starts_with(&was)))
    };
    label(after).is_some_and(|is| !is.is_empty() && !is_edit(&is))
}

fn word_of(screen: &Screen, rng: &mut Rng) -> Option<String> {
    let text = screen.text();
    let words =
        text.split(|it: char| !it.is_alphanumeric()).filter(|word| (1..=LONGEST_WORD).contains(&word.len()));
    // Otherwise a column of numbers would crowd the others out.
    let (numbers, others): (BTreeSet<_>, BTreeSet<_>) = words.partition(|word| word.parse::<u64>().is_ok());
    let takes_number = others.is_empty() || !numbers.is_empty() && rng.u8(..4) == 0;
    rng.choice(if takes_number { numbers } else { others }).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_label_before_the_cursor_is_a_prompt() {
        let opens =
            |before, after| opens_prompt(Some(&Screen::drawn("30x3", before)), &Screen::drawn("30x3", after));
        assert!(opens("text\n:", "text\n&/") && opens("\x1b[?25lmenu", "menu\n| Name:   |\x1b[3D"));
        assert!(!opens("> ls a", "> ls") && !opens("> l", "> ls") && !opens("one\x1b[H", "one\x1b[2G"));
    }
}
