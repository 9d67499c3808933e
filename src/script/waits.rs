//! The steps that wait for the program, or check on it.

use std::sync::Arc;
use std::time::Duration;

use super::run::Runner;
use super::{Checkpoints, failed};
use crate::compare::{Pattern, SETTLE};
use crate::error::Result;
use crate::screen::Screen;
use crate::values::duration::brief;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long the screen stands still before `wait-idle` goes on.
pub const DEFAULT_QUIET: Duration = Duration::from_millis(200);

impl Runner<'_, '_> {
    /// Waits until the screen shows what the input so far has led to.
    pub fn catch_up(&mut self) -> Result<()> {
        self.await_first_paint()?;
        self.session.wait_for_reaction()?;
        if self.context.checkpoints == Checkpoints::All { self.settle() } else { Ok(()) }
    }

    pub fn settle(&mut self) -> Result<()> {
        self.session.settle(&self.context.masks, SETTLE)
    }

    pub fn expect(&mut self, pattern: &Pattern) -> Result<()> {
        self.catch_up()?;
        self.settle()?;
        if pattern.is_on(&self.session.screen()) {
            return Ok(());
        }
        Err(failed(format!("expected `{pattern}`, and the screen does not match"))
            .with_hint("`expect` looks once; `wait-for` waits for what takes time"))
    }

    pub fn wait_for(&mut self, pattern: &Pattern, timeout: Duration) -> Result<()> {
        self.watch(timeout, &format!("`{pattern}`"), |screen| pattern.is_on(screen).then_some(()))
    }

    pub fn wait_gone(&mut self, pattern: &Pattern, timeout: Duration) -> Result<()> {
        // The text may be about to appear.
        self.catch_up()?;
        self.watch(timeout, &format!("`{pattern}` to go"), |screen| (!pattern.is_on(screen)).then_some(()))
    }

    /// Shows `find` each new screen, but no half-drawn frame, until it finds what is `awaited`.
    pub fn watch<T>(
        &mut self,
        timeout: Duration,
        awaited: &str,
        find: impl Fn(&Screen) -> Option<T>,
    ) -> Result<T> {
        let (deadline, mut seen) = (self.session.now() + timeout, None::<Arc<Screen>>);
        let mut is_late = false;
        loop {
            let (screen, status) = (self.session.screen(), self.session.exit_status());
            let is_whole = !screen.modes.synchronized_update || is_late || status.is_some();
            if is_whole && !seen.as_ref().is_some_and(|seen| Arc::ptr_eq(seen, &screen)) {
                if let Some(found) = find(&screen) {
                    return Ok(found);
                }
                seen = Some(screen);
            }
            if let Some(status) = status {
                return Err(failed(format!("the program ended ({status}) during the wait for {awaited}")));
            }
            if is_late {
                return Err(timed_out(timeout, awaited));
            }
            self.session.pump(Some(deadline))?;
            is_late = self.session.now() >= deadline;
        }
    }

    pub fn wait_idle(&mut self, quiet: Duration, timeout: Duration) -> Result<()> {
        let deadline = self.session.now() + timeout;
        self.await_first_paint()?;
        self.session.wait_until_ready()?;
        while self.session.stands_still(&self.context.masks, quiet, deadline)? {
            if self.session.is_idle() {
                return Ok(());
            }
            if self.session.now() >= deadline {
                break;
            }
            self.session.pump(Some(self.session.now() + SETTLE / 10))?;
        }
        Err(timed_out(timeout, "the program to be idle")
            .with_hint("mask a clock or a spinner that never stops, or use `wait-for`"))
    }

    pub fn wait_exit(&mut self, expected: Option<u8>, timeout: Duration) -> Result<()> {
        let deadline = self.session.now() + timeout;
        while self.session.exit_status().is_none() && self.session.now() < deadline {
            self.session.pump(Some(deadline))?;
        }
        match (self.session.exit_status(), expected) {
            (None, _) => Err(timed_out(timeout, "the program to exit")),
            (Some(status), Some(expected)) if status.code() != i32::from(expected) => {
                Err(failed(format!("expected exit status {expected}, and the program ended with: {status}")))
            }
            _ => Ok(()),
        }
    }
}

fn timed_out(timeout: Duration, awaited: &str) -> crate::error::Error {
    failed(format!("timed out after {} waiting for {awaited}", brief(timeout)))
}
