//! A session's time: how it passes, and what the program's wall clock reads.

use std::time::Duration;

use super::Session;
use crate::base::ClockTime;
use crate::base::error::{Error, Result};
use crate::os::{Activity, Clock, ClockSettings, Conflict, Stops, refusal};
use crate::recording::cast::{Event, Recipe};

/// A cast's times are in milliseconds, so the wall clock is left alone while it is within so much of them.
const PRECISION: Duration = Duration::from_millis(2);

/// What a run asks of the program's clock. The default is the real clock, unless the recipe has `--clock`.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimeOptions {
    /// What the wall clock reads at the start.
    pub date: Option<ClockTime>,
    pub is_virtual: bool,
    pub stops: Stops,
    /// See [`ClockSettings::may_share_processor`].
    pub may_share_processor: bool,
}

impl TimeOptions {
    /// For steps. They may have effects that cannot be undone, so the run must not depend on being started again.
    pub fn for_steps(date: Option<ClockTime>) -> Self {
        Self {
            date: date.or(Some(ClockTime::next_second())),
            is_virtual: true,
            stops: Stops::AtEveryCall,
            may_share_processor: false,
        }
    }

    /// `None` for the real clock, which also takes the place of one that cannot be had and is not required.
    pub(super) fn start_clock(self, recipe: &Recipe) -> Result<Option<Clock>> {
        let Some(date) = recipe.clock.or(self.date) else { return Ok(None) };
        let (Self { is_virtual, stops, may_share_processor, .. }, is_required) =
            (self, recipe.clock.is_some());
        match Clock::new(ClockSettings { date, is_virtual, is_required, stops, may_share_processor }) {
            Err(cause) if is_required => Err(Error::system(refusal(&cause)).caused_by(cause)),
            started => Ok(started.ok()),
        }
    }
}

/// The program's wall clock, as its cast tells it.
#[derive(Default)]
pub(super) struct Dates {
    /// It has `--clock`.
    pub is_fixed: bool,
    /// The last date that the cast has, with the time in the cast.
    pub stored: Option<(ClockTime, Duration)>,
    pub at_next_step: Option<ClockTime>,
}

impl Session {
    pub fn has_virtual_time(&self) -> bool {
        self.program.is_virtual()
    }

    /// Changes nothing for a program that was started in real time.
    pub fn set_virtual_time(&self, is_virtual: bool) {
        self.clock().inspect(|clock| clock.set_virtual(is_virtual));
    }

    fn clock(&self) -> Option<&Clock> {
        self.launch.invocation.clock.as_deref()
    }

    /// `None` unless all the program's processes are traced.
    pub(super) fn traced_clock(&self) -> Option<&Clock> {
        self.clock().filter(|clock| clock.is_whole())
    }

    pub fn conflict(&self) -> Option<Conflict> {
        self.clock()?.conflict()
    }

    /// Of the program, its descendants and the side commands. Only a tracer knows it.
    pub fn processor_time(&self) -> Option<Duration> {
        self.traced_clock().map(Clock::processor_time)
    }

    /// The program's processor time so far, and what it has waited in real time.
    pub fn time_of_the_machine(&self) -> Duration {
        self.processor_time().unwrap_or_default() + self.pacing.waited_in_real_time
    }

    /// How long the program has slept of its own accord. `from` is a time, with [`Self::time_of_the_machine`] then.
    /// Only a virtual clock tells.
    pub fn slept_between(&self, from: (Duration, Duration), until: Duration) -> Option<Duration> {
        let not_its_own = self.time_of_the_machine().saturating_sub(from.1);
        self.has_virtual_time().then(|| until.saturating_sub(from.0 + not_its_own))
    }

    /// Waits for the next thing to happen, at most until `until`. `activity` is what the program was just seen to do,
    /// with all its output taken: if it sleeps, virtual time leaps. It may return early for no reason.
    pub fn await_change(&mut self, activity: &Activity, until: Duration) -> Result<()> {
        if self.has_run_handler()? {
            return Ok(());
        }
        let (began, wait) = (self.now(), self.program.pass_time(activity, until));
        self.turn(Some(wait))?;
        if self.has_virtual_time() && *activity != Activity::Busy && activity.leap_towards(until).is_none() {
            self.pacing.waited_in_real_time += self.now() - began;
        }
        Ok(())
    }

    /// What the program does, with all its output so far taken. Once it has exited, what the rest of the run does.
    pub fn activity_after_output(&mut self) -> Activity {
        match self.activity() {
            Activity::Exited => self.program.activity_after_exit(),
            activity if activity != Activity::Busy && !self.take_output() => activity,
            _ => Activity::Busy,
        }
    }

    pub fn pass_time_until(&mut self, deadline: Duration) -> Result<()> {
        while self.now() < deadline {
            if !self.has_virtual_time() {
                self.pump(Some(deadline))?;
            } else {
                let activity = self.activity_after_output();
                self.await_change(&activity, deadline)?;
            }
        }
        Ok(())
    }

    /// Makes the wall clock read at the next step what it read there in a recording.
    pub fn set_date_at_next_step(&mut self, date: Option<ClockTime>) {
        self.sent.dates.at_next_step = date;
    }

    /// Sets the wall clock just before the program is acted on. The cast gets what it reads, unless that follows
    /// from the cast's own times.
    pub(super) fn step_clock(&mut self) {
        // All the keys of a password are one step, and their times would tell its length.
        if self.sink.is_amid_hidden_keys() {
            return;
        }
        let (now, dates) = (self.program.now(), &mut self.sent.dates);
        let Some(clock) = &self.launch.invocation.clock else { return };
        let read = clock.date();
        let date = dates.at_next_step.take().unwrap_or(if dates.is_fixed {
            read.clear_of_next_second()
        } else {
            read
        });
        if dates.is_fixed || date.distance_to(read) > PRECISION {
            clock.set_date(date);
        }
        let time = self.sink.time(now);
        let implied = dates.stored.map(|(stored, at)| stored + time.saturating_sub(at));
        if dates.is_fixed || implied.is_none_or(|implied| implied.distance_to(date) > PRECISION) {
            dates.stored = Some((date, time));
            self.sink.record(now, Event::Clock(date));
        }
    }
}
