//! Leads a walk back to the screen that a gesture has left, so that the next one is tried there too. That also
//! tries each gesture together with its likely opposite.

use std::collections::VecDeque;

use super::gesture::Gesture;
use super::map::KeyEffects;
use super::walk::Walk;
use crate::base::Size;
use crate::terminal::input::Key;
use crate::terminal::screen::Screen;

const OPPOSITES: [[&str; 2]; 7] = [
    ["Left", "Right"],
    ["Up", "Down"],
    ["PageUp", "PageDown"],
    ["Home", "End"],
    ["Ctrl+A", "Ctrl+E"],
    ["Ctrl+Left", "Ctrl+Right"],
    ["Tab", "Shift+Tab"],
];

/// Of the word that was typed last, so many characters are typed again.
const LONGEST_WORD: usize = 8;

/// A gesture, and the screen that it was made on.
struct Departure {
    gesture: Gesture,
    screen: u64,
    scene: u64,
    cursor: (usize, usize),
    size: Size,
    /// Those still to try. They are chosen once its effect is known.
    returns: Option<VecDeque<Gesture>>,
}

#[derive(Default)]
pub struct WayBack {
    departure: Option<Departure>,
    /// The word before the cursor where the walk set out. Most editing keys need one.
    word: Option<String>,
    retyping: VecDeque<Key>,
    has_retyped: bool,
}

impl WayBack {
    /// `gesture` is about to be made.
    pub fn depart(&mut self, walk: &Walk, gesture: &Gesture) {
        let last_word = walk.last_typed.rsplit(' ').next().unwrap_or_default();
        self.word.get_or_insert_with(|| {
            last_word.chars().skip(last_word.chars().count().saturating_sub(LONGEST_WORD)).collect()
        });
        self.departure = Some(Departure {
            gesture: gesture.clone(),
            screen: walk.fingerprint.screen,
            scene: walk.fingerprint.scene,
            cursor: (walk.screen.cursor.row, walk.screen.cursor.col),
            size: walk.screen.size,
            returns: None,
        });
    }

    /// `None` once the walk is back, or nothing more is known to try.
    pub fn next(&mut self, walk: &Walk, effects: &KeyEffects) -> Option<Gesture> {
        if let Some(mut departure) = self.departure.take().filter(|it| it.screen != walk.fingerprint.screen) {
            let mut returns =
                departure.returns.take().unwrap_or_else(|| departure.likely_returns(walk, effects));
            if let Some(gesture) = returns.pop_front() {
                self.departure = Some(Departure { returns: Some(returns), ..departure });
                return Some(gesture);
            }
            let word = self.word.as_deref().filter(|word| {
                let edits_line = walk.screen.cursor.visible && !walk.old.session.tty_mode().canonical;
                edits_line && !ends_at_cursor(&walk.screen, word)
            });
            (self.retyping, self.has_retyped) =
                (word.unwrap_or_default().chars().map(Key::typing).collect(), false);
        }
        // Here the keys are commands.
        if std::mem::replace(&mut self.has_retyped, true) && !walk.was_typed() {
            self.retyping.clear();
        }
        self.retyping.pop_front().map(Gesture::Key)
    }
}

impl Departure {
    fn likely_returns(&self, walk: &Walk, effects: &KeyEffects) -> VecDeque<Gesture> {
        let (key, scene) = (|key| Some(Gesture::Key(key)), walk.fingerprint.scene);
        let has_advanced = (walk.screen.cursor.row, walk.screen.cursor.col) > self.cursor;
        let again = Some(self.gesture.clone());
        let returns = match &self.gesture {
            Gesture::Resize(_) => [Some(Gesture::Resize(self.size)), None],
            Gesture::Key(Key::ENTER) | Gesture::Answer(_) if !walk.screen.modes.alternate_screen => {
                [None, None]
            }
            // The program has yet to see the line.
            _ if walk.old.session.tty_mode().canonical => return key(Key::ENTER).into_iter().collect(),
            _ if walk.was_typed() => [key(Key::BACKSPACE), None],
            Gesture::Paste(_) | Gesture::Suspend | Gesture::Key(Key::BACKSPACE) => [None, None],
            Gesture::Key(made) if let Some(opposite) = opposite_of(*made) => {
                [key(opposite), if scene == self.scene { again } else { key(Key::ESCAPE) }]
            }
            _ if scene != self.scene => [key(Key::ESCAPE), again],
            _ if has_advanced && walk.screen.cursor.visible => [key(Key::BACKSPACE), None],
            _ => [again, None],
        };
        returns.into_iter().flatten().filter(|gesture| !effects.may_end(scene, gesture.id())).collect()
    }
}

fn opposite_of(key: Key) -> Option<Key> {
    let mut pairs = OPPOSITES.into_iter().map(|names| names.map(|name| name.parse().expect("a key's name")));
    pairs.find_map(|[one, other]: [Key; 2]| (key == one).then_some(other).or((key == other).then_some(one)))
}

fn ends_at_cursor(screen: &Screen, word: &str) -> bool {
    let cells = screen.rows[screen.cursor.row].cells().take_while(|cell| cell.col < screen.cursor.col);
    cells.map(|cell| cell.text).collect::<String>().ends_with(word)
}
