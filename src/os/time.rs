//! How time passes for a real program: on its virtual clock, or by waiting.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Activity, Clock};

/// Nothing wakes tuirec when a program falls asleep, so it looks: first after this long, then less often.
const FIRST_LOOK: Duration = Duration::from_micros(30);
/// Most input is answered within this time, and output ends the wait. A look before it would only slow the program down.
const FIRST_LOOK_AFTER_INPUT: Duration = Duration::from_micros(200);
/// A busy program may be done at any moment.
const BETWEEN_LOOKS_AT_WORK: Duration = Duration::from_millis(1);
/// Each look takes a processor from it, so long work gets so many looks in the time that it has taken so far.
const LOOKS_AT_LONG_WORK: u32 = 16;
/// Its timers fire only at a look, and are late by up to this.
const BETWEEN_LOOKS_AT_LONG_WORK: Duration = Duration::from_millis(4);
/// A sleeping one mostly announces its waking with output, which ends the wait anyway.
const BETWEEN_LOOKS_ASLEEP: Duration = Duration::from_millis(20);

/// On a processor that the program shares, giving way to it takes the place of the first waits. It needs no timer,
/// and ends as soon as the program sleeps.
const YIELDS: u32 = 3;

pub struct Time {
    pub clock: Option<Arc<Clock>>,
    started: Instant,
    between_looks: Duration,
    work_counted: Instant,
    /// When it last took input, wrote output or was woken.
    stirred: Instant,
    /// Since then.
    yields: u32,
}

impl Time {
    /// Call it right before the program starts.
    pub fn start(clock: Option<Arc<Clock>>) -> Self {
        clock.iter().for_each(|clock| clock.start_program());
        let now = Instant::now();
        Self { clock, started: now, between_looks: FIRST_LOOK, work_counted: now, stirred: now, yields: 0 }
    }

    pub fn now(&self) -> Duration {
        self.clock.as_ref().map_or_else(|| self.started.elapsed(), |clock| clock.elapsed())
    }

    pub fn virtual_clock(&self) -> Option<&Clock> {
        self.clock.as_deref().filter(|clock| clock.is_virtual())
    }

    pub fn expect_answer(&mut self) {
        (self.between_looks, self.stirred, self.yields) = (FIRST_LOOK_AFTER_INPUT, Instant::now(), 0);
    }

    /// After output, the program may soon fall asleep.
    pub fn look_soon(&mut self) {
        (self.between_looks, self.stirred, self.yields) = (FIRST_LOOK, Instant::now(), 0);
    }

    /// See [`Program::pass_time`](super::Program::pass_time).
    pub fn pass(&mut self, activity: &Activity, until: Duration) -> Duration {
        let longest = match activity {
            Activity::Busy => (self.stirred.elapsed() / LOOKS_AT_LONG_WORK)
                .clamp(BETWEEN_LOOKS_AT_WORK, BETWEEN_LOOKS_AT_LONG_WORK),
            _ => BETWEEN_LOOKS_ASLEEP,
        };
        let (now, wait) = (self.now(), self.between_looks.min(longest));
        self.between_looks = wait * 3 / 2;
        let wait = wait.min(until.saturating_sub(now));
        let Some(clock) = self.virtual_clock() else { return wait };
        let leap = activity.leap_towards(until);
        let is_shared = clock.choose_processors(leap.is_some());
        let wait = match leap {
            Some(time) => {
                clock.leap_to(time);
                self.look_soon();
                if time < until { FIRST_LOOK } else { Duration::ZERO }
            }
            None if *activity == Activity::Busy => {
                if self.work_counted.elapsed() >= BETWEEN_LOOKS_AT_WORK {
                    clock.count_work();
                    self.work_counted = Instant::now();
                }
                wait.max(FIRST_LOOK)
            }
            // A leap could fire a time-out for an answer that is on its way. Twice the wait covers the next look.
            None => {
                clock.run_until(until.min(now + 2 * wait));
                wait
            }
        };
        if is_shared && !wait.is_zero() && self.yields < YIELDS {
            self.yields += 1;
            std::thread::yield_now();
            return Duration::ZERO;
        }
        wait
    }
}
