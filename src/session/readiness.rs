//! Waits for a program where no recording says what to expect of it.

use std::sync::Arc;
use std::time::Duration;

use super::{ESCAPE_HOLD, Session};
use crate::compare::{Comparer, Masks, SETTLE};
use crate::error::Result;
use crate::pty::Activity;

/// Nothing wakes us when a program falls asleep, so it is looked at, less and less often.
pub struct Pauses(Duration);

impl Default for Pauses {
    fn default() -> Self {
        Self(Duration::from_micros(50))
    }
}

impl Pauses {
    /// Pumps until it is time for the next look.
    pub fn pause(&mut self, session: &mut Session) -> Result<()> {
        let next = Duration::from_millis(2).min(self.0 * 3 / 2);
        session.pump(Some(session.now() + std::mem::replace(&mut self.0, next)))
    }
}

/// What the program was last sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LastInput {
    /// So many characters in a row, from steps.
    Text(usize),
    Escape,
    Other,
}

/// A bound on a wait. It drops once it has run out, so that a program that never comes to rest is
/// slow only once, and grows again as waits succeed.
#[derive(Clone, Copy)]
pub struct Patience {
    pub now: Duration,
    least: Duration,
    most: Duration,
}

impl Patience {
    pub fn between(least_millis: u64, most_millis: u64) -> Self {
        let most = Duration::from_millis(most_millis);
        Self { now: most, least: Duration::from_millis(least_millis), most }
    }

    pub fn is_whole(self) -> bool {
        self.now == self.most
    }

    pub fn learn(&mut self, was_enough: bool) {
        self.now = if was_enough { self.most.min(self.now * 4) } else { self.least };
    }
}

pub(super) struct Readiness {
    for_work: Patience,
    for_naps: Patience,
    for_settling: Patience,
    /// When the program was last seen to finish with an input, or else was sent one.
    input_taken_at: Duration,
}

impl Default for Readiness {
    fn default() -> Self {
        Self {
            for_work: Patience::between(5, 3000),
            for_naps: Patience::between(5, 1000),
            for_settling: Patience::between(250, 2000),
            input_taken_at: Duration::ZERO,
        }
    }
}

impl Session {
    /// Gives whether `is_done` came true within `patience`, and whether that took any wait.
    fn look_until(&mut self, patience: Duration, is_done: fn(&mut Self) -> bool) -> Result<(bool, bool)> {
        let (deadline, mut pauses, mut has_waited) = (self.now() + patience, Pauses::default(), false);
        while !is_done(self) {
            if self.now() >= deadline {
                return Ok((false, true));
            }
            pauses.pause(self)?;
            has_waited = true;
        }
        Ok((true, has_waited))
    }

    /// Waits, within a bound, until the program has read its input, drawn its frame and stopped running.
    pub fn wait_until_idle(&mut self) -> Result<()> {
        let is_done = |session: &mut Self| {
            session.exit_status().is_some() || session.is_idle() && !session.modes().synchronized_update
        };
        let (is_idle, has_waited) = self.look_until(self.readiness.for_work.now, is_done)?;
        self.readiness.for_work.learn(is_idle);
        let sent_at = self.last_input_at.unwrap_or_default();
        if self.readiness.input_taken_at < sent_at {
            self.readiness.input_taken_at = if has_waited { self.now() } else { sent_at };
        }
        Ok(())
    }

    /// Leaves the program alone for `hold` after it has taken its last input.
    pub fn hold_after_input(&mut self, hold: Duration) -> Result<()> {
        self.wait_until_idle()?;
        let end = self.readiness.input_taken_at + hold;
        if self.now() >= end {
            return Ok(());
        }
        while self.now() < end && self.exit_status().is_none() {
            self.pump(Some(end))?;
        }
        self.wait_until_idle()
    }

    fn finish_last_input(&mut self) -> Result<()> {
        self.hold_after_input(if self.last_input == LastInput::Escape { ESCAPE_HOLD } else { Duration::ZERO })
    }

    /// Waits, within bounds, until a key would be read, and read as a key of its own.
    pub fn wait_until_ready(&mut self) -> Result<()> {
        self.finish_last_input()?;
        let mut is_awake = self.activity() != Activity::Napping;
        if !is_awake {
            let has_woken = |session: &mut Self| {
                session.exit_status().is_some()
                    || matches!(session.activity(), Activity::Reading | Activity::Waiting)
            };
            (is_awake, _) = self.look_until(self.readiness.for_naps.now, has_woken)?;
            self.wait_until_idle()?;
        }
        self.readiness.for_naps.learn(is_awake);
        Ok(())
    }

    /// Waits, within bounds, until the program has answered its last input. It may draw on a timer.
    pub fn wait_for_reaction(&mut self) -> Result<()> {
        self.finish_last_input()?;
        let end = self.readiness.input_taken_at + SETTLE;
        while self.last_output_at < self.last_input_at && self.now() < end && self.exit_status().is_none() {
            self.pump(Some(end))?;
        }
        self.wait_until_idle()
    }

    /// Waits, within a bound, until the program is idle and its screen has stood for `quiet`.
    pub fn settle(&mut self, masks: &Arc<Masks>, quiet: Duration) -> Result<()> {
        let deadline = self.now() + quiet + self.readiness.for_settling.now;
        let is_settled = loop {
            if !self.stands_still(masks, quiet, deadline)? {
                break false;
            }
            // On a loaded machine, a screen also stands still while the program waits for its turn.
            let before = self.screen();
            self.wait_until_idle()?;
            if looks_the_same(masks, &before, &self.screen()) {
                break true;
            }
        };
        self.readiness.for_settling.learn(is_settled);
        Ok(())
    }

    /// Waits until there has been no input for `quiet`, and no change outside `masks`. Gives up at `deadline`.
    pub fn stands_still(&mut self, masks: &Arc<Masks>, quiet: Duration, deadline: Duration) -> Result<bool> {
        let (mut standing, mut since) = (self.screen(), self.last_output_at.unwrap_or_default());
        loop {
            let end = since.max(self.last_input_at.unwrap_or_default()) + quiet;
            if self.now() >= end || self.exit_status().is_some() {
                return Ok(true);
            }
            if self.now() >= deadline {
                return Ok(false);
            }
            self.pump(Some(end.min(deadline)))?;
            let screen = self.screen();
            if !screen.modes.synchronized_update && !looks_the_same(masks, &standing, &screen) {
                (standing, since) = (screen, self.now());
            }
        }
    }
}

fn looks_the_same(
    masks: &Arc<Masks>,
    a: &Arc<crate::screen::Screen>,
    b: &Arc<crate::screen::Screen>,
) -> bool {
    Arc::ptr_eq(a, b) || Comparer::new(Arc::clone(masks)).matches((&**a).into(), (&**b).into())
}
