//! The steps that wait for the program, or check on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::run::Runner;
use super::{Checkpoints, failed};
use crate::base::duration::brief;
use crate::base::error::{Error, Result};
use crate::judge::Pattern;
use crate::os::Activity;
use crate::run::drive::durations::{ESCAPE_HOLD, SETTLE};
use crate::run::drive::{self, Arrival, Goal, Input, Sight, Why};
use crate::run::session::{LastInput, Session};
use crate::terminal::screen::Screen;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long the screen stands still before `wait-idle` goes on.
pub const DEFAULT_QUIET: Duration = Duration::from_millis(200);

impl Runner<'_, '_> {
    pub fn reach(&mut self, goal: &Goal) -> Result<Arrival> {
        drive::reach(self.session, &self.context.masks, goal)
    }

    /// A program that has started, and has finished with its last input.
    pub fn done_with_input(&self) -> Goal {
        let hold =
            if self.session.sent.last_input == LastInput::Escape { ESCAPE_HOLD } else { Duration::ZERO };
        Goal { needs_paint: true, hold, ..Goal::default() }
    }

    /// A program that would read a key now, and as a key of its own.
    pub fn ready_for_input(&self) -> Goal {
        let input = Input {
            needs_reader: true,
            is_first: self.session.last_input_at().is_none(),
            ..Input::default()
        };
        Goal { input: Some(input), ..self.done_with_input() }
    }

    /// Waits, within a bound, until the program has read its input, drawn its frame and stopped running.
    pub fn await_idle(&mut self) -> Result<()> {
        self.reach(&Goal::default()).map(drop)
    }

    /// Waits until the screen shows what the input so far has led to.
    pub fn catch_up(&mut self) -> Result<()> {
        let quiet = if self.context.checkpoints == Checkpoints::All { SETTLE } else { Duration::ZERO };
        self.reach(&Goal { needs_answer: true, quiet, ..self.done_with_input() }).map(drop)
    }

    pub fn settle(&mut self) -> Result<()> {
        self.reach(&Goal { quiet: SETTLE, ..Goal::default() }).map(drop)
    }

    pub fn wait(&mut self, duration: Duration) -> Result<()> {
        self.session.note_wait(duration);
        self.session.pass_time_until(self.session.now() + duration)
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
        let is_shown = |session: &mut Session| pattern.is_on(&session.screen()).then_some(());
        self.watch(timeout, &format!("`{pattern}`"), is_shown)
    }

    pub fn wait_gone(&mut self, pattern: &Pattern, timeout: Duration) -> Result<()> {
        // The text may be about to appear.
        self.catch_up()?;
        let is_gone = |session: &mut Session| (!pattern.is_on(&session.screen())).then_some(());
        self.watch(timeout, &format!("`{pattern}` to go"), is_gone)
    }

    pub fn wait_output(&mut self, pattern: &Pattern, timeout: Duration) -> Result<()> {
        let is_drawn = |session: &mut Session| pattern.is_in(&session.drawn_since_input()).then_some(());
        self.watch(timeout, &format!("`{pattern}` in new output"), is_drawn)
    }

    /// Calls `find` at each new screen that is no half-drawn frame, until it finds what is `awaited`.
    pub fn watch<T>(
        &mut self,
        timeout: Duration,
        awaited: &str,
        find: impl Fn(&mut Session) -> Option<T>,
    ) -> Result<T> {
        let (mut found, mut seen) = (None, None::<Arc<Screen>>);
        self.await_sight(timeout, |session| {
            let screen = session.screen();
            if !screen.modes.synchronized_update
                && !seen.as_ref().is_some_and(|seen| Arc::ptr_eq(seen, &screen))
            {
                (found, seen) = (find(session), Some(screen));
            }
            found.is_some()
        })?;
        // A frame that the program never ended counts at last.
        found.or_else(|| find(self.session)).ok_or_else(|| match self.session.exit_status() {
            Some(status) => failed(format!("the program ended ({status}) during the wait for {awaited}")),
            None => timed_out(timeout, awaited),
        })
    }

    /// Waits until `is_there`, the exit or the time-out, whatever the program is doing.
    pub fn await_sight(
        &mut self,
        timeout: Duration,
        mut is_there: impl FnMut(&mut Session) -> bool,
    ) -> Result<()> {
        let began = Instant::now();
        let mut reach = |session: &mut Session, timeout| {
            let goal = Goal {
                sight: Sight::Awaited(session.now() + timeout),
                skips_readiness: true,
                ..Goal::default()
            };
            drive::reach_watched(session, &self.context.masks, &goal, &mut is_there)
        };
        // Whoever the program listens for, at a port or in a file, may be outside the run, and gets real time.
        if let Arrival { why: Why::Missed(_), seen, .. } = reach(self.session, timeout)?
            && matches!(seen.activity, Activity::Waiting(waits) if waits.alarms > 0)
            && self.session.has_virtual_time()
        {
            self.session.set_virtual_time(false);
            let arrival = reach(self.session, timeout.saturating_sub(began.elapsed()));
            self.session.set_virtual_time(true);
            arrival?;
        }
        Ok(())
    }

    pub fn wait_idle(&mut self, quiet: Duration, timeout: Duration) -> Result<()> {
        let insists_until = Some(self.session.now() + timeout);
        self.reach(&self.ready_for_input())?;
        match self.reach(&Goal { quiet, insists_until, ..Goal::default() })?.why {
            Why::Reached(_) => Ok(()),
            Why::Missed(_) => Err(timed_out(timeout, "the program to be idle")
                .with_hint("mask a clock or a spinner that never stops, or use `wait-for`")),
        }
    }

    pub fn wait_rest(&mut self, timeout: Duration) -> Result<()> {
        let insists_until = Some(self.session.now() + timeout);
        match self.reach(&Goal {
            needs_rest: true,
            needs_paint: false,
            insists_until,
            ..self.done_with_input()
        })? {
            Arrival { seen, .. } if seen.activity == Activity::Unknown => Err(failed(
                "cannot tell whether the program is at rest: this system does not show what it waits for",
            )
            .with_hint("use `wait-idle` or `wait-for`")),
            Arrival { why: Why::Reached(_), .. } => Ok(()),
            Arrival { seen, .. } => {
                Err(timed_out(timeout, &format!("the program to be at rest: it is {}", seen.activity))
                    .with_hint(
                        "a program that keeps a timer is never at rest; use `wait-idle` or `wait-for`",
                    ))
            }
        }
    }

    pub fn wait_exit(&mut self, expected: Option<u8>, timeout: Duration) -> Result<()> {
        self.await_sight(timeout, |_| false)?;
        match (self.session.exit_status(), expected) {
            (None, _) => Err(timed_out(timeout, "the program to exit")),
            (Some(status), Some(expected)) if status.code() != i32::from(expected) => {
                Err(failed(format!("expected exit status {expected}, and the program ended with: {status}")))
            }
            _ => Ok(()),
        }
    }
}

fn timed_out(timeout: Duration, awaited: &str) -> Error {
    failed(format!("timed out after {} waiting for {awaited}", brief(timeout)))
}
