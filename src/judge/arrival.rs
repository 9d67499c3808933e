//! When a recording first showed the screen that its next step found, and what it showed on the way.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::Masks;
use crate::terminal::screen::Screen;

/// Past so many screens between two steps, the time of the last one stands for all that follow.
const MAX_SCREENS: usize = 64;

/// Of the screens that a run shows on its way to one step, so many are looked at.
pub const MAX_PASSING_SCREENS: usize = 4;

/// The screens since the last step, each with the time from which it showed.
#[derive(Default)]
pub struct Arrivals {
    screens: Vec<(Duration, Screen)>,
    /// When the present screen began to be drawn, unless it is from before the last step.
    drawn_from: Option<Duration>,
    /// The screens between the last step and the one before it.
    earlier: Vec<(Duration, Screen)>,
}

/// When a step's screen first showed.
#[derive(Default)]
pub struct FirstShown {
    /// It may be early, and is never late.
    pub time: Duration,
    /// The screen gave way to another after that.
    pub has_come_back: bool,
}

impl Arrivals {
    /// A redraw begins at `time`, and takes the place of `screen`.
    pub fn note_redraw(&mut self, time: Duration, masks: &Masks, screen: impl FnOnce() -> Screen) {
        if self.screens.len() == MAX_SCREENS {
            return;
        }
        let (from, screen) = (self.drawn_from.replace(time).unwrap_or_default(), screen());
        if self.screens.last().is_none_or(|(_, last)| !masks.same_screen(last, &screen)) {
            self.screens.push((from, screen));
        }
    }

    pub fn has_redraw(&self) -> bool {
        self.drawn_from.is_some()
    }

    /// Ends the time before a step, whose screen is `last`.
    pub fn reach_step(&mut self, last: &Screen, masks: &Masks) -> FirstShown {
        let drawn_from = self.drawn_from.take();
        self.earlier = std::mem::take(&mut self.screens);
        match self.earlier.iter().position(|(_, screen)| masks.same_screen(screen, last)) {
            Some(index) => {
                FirstShown { time: self.earlier[index].0, has_come_back: index + 1 < self.earlier.len() }
            }
            None => FirstShown { time: drawn_from.unwrap_or_default(), has_come_back: false },
        }
    }

    /// The characters that came and went on the way to `last`, the last step's screen.
    pub fn passing_text(&self, last: &Screen, masks: &Masks) -> HashSet<char> {
        self.passing_in(self.earlier.iter().map(|(_, screen)| screen), last, masks)
    }

    /// The same for some screens of a run, unless the recording has passing text here. With a spinner, say, the run
    /// may well have other characters.
    pub fn passing_text_of_run(&self, run: &[Arc<Screen>], last: &Screen, masks: &Masks) -> HashSet<char> {
        let is_plain =
            (1..MAX_SCREENS).contains(&self.earlier.len()) && self.passing_text(last, masks).is_empty();
        self.passing_in(run.iter().map(Arc::as_ref).filter(|_| is_plain), last, masks)
    }

    fn passing_in<'a>(
        &self,
        screens: impl Iterator<Item = &'a Screen>,
        last: &Screen,
        masks: &Masks,
    ) -> HashSet<char> {
        let first = self.earlier.first().map(|(_, first)| first);
        passing_text(screens, first.into_iter().chain([last]), masks)
    }
}

/// The characters that are on some of `screens`, and on none of those at the `ends` of their way.
pub fn passing_text<'a, 'b>(
    screens: impl IntoIterator<Item = &'a Screen>,
    ends: impl IntoIterator<Item = &'b Screen>,
    masks: &Masks,
) -> HashSet<char> {
    let characters = |screen: &Screen| Vec::from_iter(masks.unmasked_texts(screen).concat().chars());
    let mut passing: HashSet<char> = screens.into_iter().flat_map(characters).collect();
    if !passing.is_empty() {
        ends.into_iter().flat_map(characters).for_each(|lasting| _ = passing.remove(&lasting));
    }
    passing.retain(|character| !character.is_whitespace() && !character.is_numeric());
    passing
}
