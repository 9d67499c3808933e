//! When a recording first showed the screen that its next step found, and what it showed on the way.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::Masks;
use crate::terminal::screen::Screen;

/// Past so many screens between two steps, the time of the last one stands for all that follow.
const MAX_SCREENS: usize = 64;

/// The screens since the last step, each with the time from which it showed.
#[derive(Default)]
pub struct Arrivals {
    screens: Vec<(Duration, Screen)>,
    /// When the present screen began to be drawn, unless it is from before the last step.
    drawn_from: Option<Duration>,
    /// The screens between the last step and the one before it.
    earlier: Vec<(Duration, Screen)>,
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

    /// Ends the time before a step, whose screen is `last`. The time that it gives may be early, and is never late.
    pub fn first_shown(&mut self, last: &Screen, masks: &Masks) -> Duration {
        let drawn_from = self.drawn_from.take();
        self.earlier = std::mem::take(&mut self.screens);
        let same = self.earlier.iter().find(|(_, screen)| masks.same_screen(screen, last));
        same.map(|(from, _)| *from).or(drawn_from).unwrap_or_default()
    }

    /// Whether characters come and go in `run`, the screens of a run on its way to the last step's screen `last`, while
    /// none do in the recording. Where some do, as with a spinner, the run may well have others.
    pub fn lacks_passing_text_of(&self, run: &[Arc<Screen>], last: &Screen, masks: &Masks) -> bool {
        let Some((_, first)) = self.earlier.first() else { return false };
        let characters = |screen: &Screen| -> HashSet<char> {
            let texts = masks.unmasked_texts(screen);
            texts
                .iter()
                .flat_map(|text| text.chars())
                .filter(|it| !it.is_whitespace() && !it.is_numeric())
                .collect()
        };
        let lasting = &characters(first) | &characters(last);
        let has_others = |screen: &Screen| !characters(screen).is_subset(&lasting);
        self.earlier.len() < MAX_SCREENS
            && run.iter().any(|screen| has_others(screen))
            && !self.earlier.iter().any(|(_, screen)| has_others(screen))
    }
}
