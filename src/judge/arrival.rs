//! When a recording first showed the screen that its next step found.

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
        let Self { screens, drawn_from } = std::mem::take(self);
        let earlier = screens.iter().find(|(_, screen)| masks.same_screen(screen, last));
        earlier.map(|(from, _)| *from).or(drawn_from).unwrap_or_default()
    }
}
