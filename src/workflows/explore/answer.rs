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

fn word_of(screen: &Screen, rng: &mut Rng) -> Option<String> {
    let text = screen.text();
    let words =
        text.split(|it: char| !it.is_alphanumeric()).filter(|word| (1..=LONGEST_WORD).contains(&word.len()));
    // Otherwise a column of numbers would crowd the others out.
    let (numbers, others): (BTreeSet<_>, BTreeSet<_>) = words.partition(|word| word.parse::<u64>().is_ok());
    let takes_number = others.is_empty() || !numbers.is_empty() && rng.u8(..4) == 0;
    rng.choice(if takes_number { numbers } else { others }).map(str::to_owned)
}
