//! The gestures that a walk can choose from, each with its weight.

use fastrand::Rng;

use super::gesture::Gesture;
use super::seed_recording::SeedRecording;
use super::shown_keys::{named_keys, offered_keys};
use crate::base::Size;
use crate::terminal::input::{Button, HeldKeys, Key, Mouse, MouseAction};
use crate::terminal::screen::{MouseTracking, Screen};

/// Each with its weight. Ctrl+S and Ctrl+\ are missing: the terminal may take them to stop the program.
const KEYS: [(&str, f32); 9] = [
    ("Enter Escape", 5.0),
    ("Tab Space Backspace Up Down Left Right", 3.0),
    ("Home End PageUp PageDown Delete Shift+Tab 世 😀 é \u{301}", 1.5),
    ("a b c d e f g h i j k l m n o p q r s t u v w x y z ? / :", 1.0),
    (
        "A B C D E F G H I J K L M N O P Q R S T U V W X Y Z 0 1 2 3 4 5 6 7 8 9 + - . , ; = < > [ ] * # ! $ %",
        0.5,
    ),
    ("_ ( ) { } @ & | ^ ~ ' \" ` \\ Insert F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12", 0.25),
    ("Ctrl+Left Ctrl+Right Alt+Backspace Alt+Enter", 1.0),
    ("Shift+Up Shift+Down Shift+Left Shift+Right", 0.25),
    (
        "Ctrl+Up Ctrl+Down Ctrl+Home Ctrl+End Ctrl+Space Ctrl+] Ctrl+_ Alt+Up Alt+Down Alt+Left Alt+Right Alt+.",
        0.1,
    ),
];
const CTRL_LETTERS: (&str, f32) = ("abcdefghjklnopqrtuvwxy", 0.6);
const ALT_LETTERS: f32 = 0.1;
const PASTES: [&str; 4] = [
    "two\nlines",
    "世界 e\u{301} 👩‍💻 ",
    "a pasted text that is too long for one row of a usual terminal, and so has to wrap or be cut",
    "\u{200b}https://example.com/one/word/that/starts/with/no/width/and/has/no/blank/at/which/a/row/could/be/wrapped",
];
const SIZES: [(u16, u16); 4] = [(20, 6), (40, 12), (60, 20), (132, 43)];

const RECORDED: f32 = 3.0;
const OFFERED: f32 = 6.0;

/// The words of a screen that get a click.
const CLICKS: usize = 24;

#[derive(Clone)]
pub struct Choice {
    pub gesture: Gesture,
    pub id: u64,
    pub weight: f32,
}

impl Choice {
    fn new(gesture: Gesture, weight: f32) -> Self {
        Self { id: gesture.id(), gesture, weight }
    }

    pub fn is_offered(&self) -> bool {
        self.weight >= OFFERED
    }
}

/// The gestures that are tried on every screen.
pub struct CommonGestures(pub Vec<Choice>);

impl CommonGestures {
    pub fn of(recordings: &[SeedRecording]) -> Self {
        let mut all = Self(Vec::new());
        for (names, weight) in KEYS {
            all.add(names.split(' ').map(|name| Gesture::Key(name.parse().expect("a key's name"))), weight);
        }
        all.add(CTRL_LETTERS.0.chars().map(Key::ctrl).map(Gesture::Key), CTRL_LETTERS.1);
        let with_alt = |letter| Gesture::Key(format!("Alt+{letter}").parse().expect("a key's name"));
        all.add(('a'..='z').map(with_alt), ALT_LETTERS);
        all.add([Gesture::Suspend], 1.0);
        all.add(PASTES.map(|text| Gesture::Paste(text.into())), 1.0);
        let sizes = SIZES.into_iter().filter_map(|(cols, rows)| Size::new(cols, rows).ok());
        all.add(
            sizes.chain(recordings.iter().map(|it| it.old.outline().header.size)).map(Gesture::Resize),
            0.5,
        );
        let recorded = recordings.iter().flat_map(|recording| &recording.gestures).cloned();
        all.add(recorded.filter(|it| matches!(it, Gesture::Key(_) | Gesture::Paste(_))), RECORDED);
        // As in `--bind ctrl-r:reload`.
        let recipes = recordings.iter().filter_map(|it| it.old.outline().header.own_recipe());
        let words = recipes.flat_map(|recipe| recipe.argv.iter().chain(recipe.env.values()));
        all.add(words.flat_map(|word| named_keys(&word.to_string())).map(Gesture::Key), OFFERED);
        all
    }

    fn add(&mut self, gestures: impl IntoIterator<Item = Gesture>, weight: f32) {
        for choice in gestures.into_iter().map(|gesture| Choice::new(gesture, weight)) {
            match self.0.iter_mut().find(|known| known.id == choice.id) {
                Some(known) => known.weight = known.weight.max(weight),
                None => self.0.push(choice),
            }
        }
    }
}

/// What a screen adds to the common gestures. `typed` is the last text that was typed, which names no keys.
pub fn offers_of(screen: &Screen, typed: &str, rng: &mut Rng) -> Vec<Choice> {
    let keys = offered_keys(&screen.text().replacen(typed, "", usize::from(typed.len() > 1)));
    let mut offers: Vec<_> = keys.iter().map(|key| Choice::new(Gesture::Key(*key), OFFERED)).collect();
    if !screen.modes.alternate_screen {
        let letters = keys.iter().filter(|key| key.text().is_some_and(char::is_alphanumeric));
        offers.extend(letters.map(|key| Choice::new(Gesture::Answer(*key), OFFERED)));
    }
    if screen.modes.mouse == MouseTracking::Off {
        return offers;
    }
    let mut targets = Vec::new();
    for (row, cells) in (0..).zip(&screen.rows) {
        let cells = Vec::from_iter(cells.cells());
        let words = cells.chunk_by(|one, next| one.is_blank() == next.is_blank());
        targets.extend(
            words.filter(|word| !word[0].is_blank()).map(|word| (word[word.len() / 2].col as u16, row)),
        );
    }
    rng.shuffle(&mut targets);
    targets.truncate(CLICKS);
    targets.push((rng.u16(..screen.size.cols()), rng.u16(..screen.size.rows())));
    let press = |button, (col, row)| Mouse {
        action: MouseAction::Press,
        button,
        held: HeldKeys::default(),
        col,
        row,
    };
    offers.extend(targets.iter().map(|at| Choice::new(Gesture::Click(press(Button::Left, *at)), 0.5)));
    offers.push(Choice::new(Gesture::Click(press(Button::Right, targets[0])), 0.5));
    let middle = (screen.size.cols() / 2, screen.size.rows() / 2);
    offers.extend(
        [Button::WheelUp, Button::WheelDown].map(|it| Choice::new(Gesture::Mouse(press(it, middle)), 1.0)),
    );
    offers
}
