//! The screens that a build shows for a while on its way to being ready for the next gesture.

use std::sync::Arc;
use std::time::Duration;

use crate::base::error::Result;
use crate::judge::{MAX_PASSING_SCREENS, SETTLE};
use crate::run::drive::{Fit, Target};
use crate::run::session::Session;
use crate::terminal::screen::Screen;

#[derive(Default)]
pub struct PassingScreens {
    /// The one that the program was last seen asleep with, and when it was drawn.
    showing: Option<(Arc<Screen>, Duration)>,
    pub gone: Vec<Arc<Screen>>,
}

impl Target for PassingScreens {
    fn fit(&mut self, session: &mut Session) -> Result<Fit> {
        let drawn_at = session.last_output_at().unwrap_or_default();
        if let Some((screen, from)) = self.showing.take_if(|(_, from)| *from != drawn_at)
            && drawn_at >= from + SETTLE
            && self.gone.len() < MAX_PASSING_SCREENS
        {
            self.gone.push(screen);
        }
        Ok(Fit::Match)
    }

    fn sleeps_on(&mut self, session: &mut Session) {
        let drawn_at = session.last_output_at().filter(|at| Some(*at) >= session.last_input_at());
        self.showing =
            drawn_at.filter(|_| !session.modes().synchronized_update).map(|at| (session.screen(), at));
    }
}
