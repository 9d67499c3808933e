//! What exploring remembers of a screen.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::gesture::digest;
use crate::judge::Masks;
use crate::terminal::screen::{Row, Screen};

/// Shorter words are too often a key's echo, or what an edit left of a longer one.
const SHORTEST_WORD: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Fingerprint {
    /// Differs with any cell that is not masked.
    pub screen: u64,
    /// The same for screens that have the same words: a moved selection, a counter or typed text is no new scene.
    pub scene: u64,
    pub words: Arc<BTreeSet<u64>>,
}

impl Fingerprint {
    /// `typed` is the text that the program has echoed so far.
    pub fn of(screen: &Screen, masks: &Masks, typed: &str) -> Self {
        let texts = masks.unmasked_texts(screen);
        let rows = screen.rows.iter().zip(&texts);
        let cells = rows.map(|(row, text)| if row.text() == text { digest(row) } else { digest(text) });
        let all_words = texts.iter().flat_map(|text| text.split(|it: char| !it.is_alphabetic()));
        let own_words = all_words.filter(|word| word.len() >= SHORTEST_WORD && !typed.contains(word));
        let words: BTreeSet<_> = own_words.map(digest).collect();
        let cursor = screen.cursor;
        Self {
            screen: digest((Vec::from_iter(cells), cursor.visible.then_some((cursor.row, cursor.col)))),
            scene: digest((&words, screen.modes.alternate_screen, cursor.visible)),
            words: Arc::new(words),
        }
    }
}

/// Whether a row has gained `character` and nothing else, so that its key typed text and gave no command.
pub fn is_echo(character: char, before: &Screen, after: &Screen) -> bool {
    let visible = |row: &Row| Vec::from_iter(row.text().chars().filter(|it| !it.is_whitespace()));
    let has_gained = |was: Vec<char>, is: Vec<char>| {
        let place = was.iter().zip(&is).take_while(|(was, is)| was == is).count();
        is.get(place) == Some(&character) && was[place..] == is[place + 1..]
    };
    let mut changed = before.rows.iter().zip(&after.rows).filter(|(was, is)| was != is);
    changed.any(|(was, is)| has_gained(visible(was), visible(is)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint(output: &str, typed: &str) -> Fingerprint {
        Fingerprint::of(&Screen::drawn("30x3", output), &Masks::default(), typed)
    }

    #[test]
    fn only_the_programs_own_words_make_a_scene() {
        let list = fingerprint("Tasks 1\n> milk", "");
        for (output, typed) in
            [("Tasks 2\n> milk", ""), ("Tasks 1\n\x1b[7m> milk", ""), ("Tasks 1\n> milk tea", "tea")]
        {
            let other = fingerprint(output, typed);
            assert_eq!((other.scene == list.scene, other.screen == list.screen), (true, false), "{output}");
        }
        assert_ne!(fingerprint("Tasks 1\nDelete milk?", "").scene, list.scene);
    }

    #[test]
    fn a_status_line_that_names_the_key_is_no_echo() {
        let echoes =
            |before, after| is_echo('x', &Screen::drawn("30x3", before), &Screen::drawn("30x3", after));
        assert!(echoes("| name: ab  |", "| name: abx |"));
        assert!(!echoes("last key: y", "last key: x"));
        assert!(!echoes("[ ] milk", "export it?"));
        assert!(!echoes(":", "x/"));
    }
}
