//! When a run keeps to one processor.
//!
//! Mostly only one of the driver, the tracer and the program has work, and each wakes the next. The kernel puts a
//! woken thread on an idle processor, and in a virtual machine it takes longer to start that than to do the work.

use std::time::{Duration, Instant};

/// How often the choice is looked at.
const PERIOD: Duration = Duration::from_millis(10);

/// Sharing is tried again after this long at the latest.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// Processor times so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Used {
    pub program: Duration,
    pub tracer: Duration,
    pub driver: Duration,
}

/// `pause` is how long it will be off if one processor is not enough.
#[derive(Clone, Copy, Debug)]
pub enum Sharing {
    On {
        since: Instant,
        used: Used,
        has_slept: bool,
        pause: Duration,
    },
    /// It begins again when the program sleeps, and no sooner than `until`.
    Off {
        until: Instant,
        pause: Duration,
    },
}

impl Sharing {
    pub fn begin(now: Instant, used: Used) -> Self {
        Self::On { since: now, used, has_slept: false, pause: PERIOD }
    }

    pub fn is_on(&self) -> bool {
        matches!(self, Self::On { .. })
    }

    /// After a look at the program. `running` counts its threads that have work.
    pub fn next(
        self,
        now: Instant,
        is_asleep: bool,
        used_now: impl FnOnce() -> Used,
        running: impl FnOnce() -> usize,
    ) -> Self {
        let (since, earlier, has_slept, pause) = match self {
            Self::Off { until, pause } if is_asleep && now >= until => {
                return Self::On { since: now, used: used_now(), has_slept: false, pause };
            }
            Self::Off { .. } => return self,
            Self::On { since, used, has_slept, pause } => (since, used, has_slept || is_asleep, pause),
        };
        let time = now - since;
        if time < PERIOD {
            return Self::On { since, used: earlier, has_slept, pause };
        }
        let used = used_now();
        let part = |now: Duration, then| now.saturating_sub(then).div_duration_f32(time);
        let (program, tracer) = (part(used.program, earlier.program), part(used.tracer, earlier.tracer));
        let driver = part(used.driver, earlier.driver);
        // Beside one other busy thread, the run gets half.
        let is_beside_other_work = program + tracer + driver < 0.55;
        let floods_terminal = !has_slept && driver > 0.33;
        // With less, the threads spend their time on waking each other and the tracer.
        let works_in_parallel = || program > 0.4 && running() > 1;
        match is_beside_other_work || floods_terminal || works_in_parallel() {
            true => Self::Off { until: now + pause, pause: LONGEST_PAUSE.min(2 * pause) },
            // A program that has had use for more processors is likely to have it again.
            false => Self::On { since: now, used, has_slept: false, pause: PERIOD.max(pause * 7 / 8) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `work` is the tenths of each period that the program, the tracer and the driver use.
    /// Gives `+` for each period with sharing.
    fn course(work: [u32; 3], is_asleep: impl Fn(u32) -> bool, running: usize) -> String {
        let start = Instant::now();
        let mut sharing = Sharing::begin(start, Used::default());
        let after = |period: u32| {
            let [program, tracer, driver] = work.map(|tenths| PERIOD * period * tenths / 10);
            let used = || Used { program, tracer, driver };
            sharing = sharing.next(start + PERIOD * period, is_asleep(period), used, || running);
            if sharing.is_on() { '+' } else { '-' }
        };
        (1..=10).map(after).collect()
    }

    #[test]
    fn a_run_keeps_to_one_processor_only_while_that_is_enough() {
        assert_eq!(course([3, 3, 3], |_| true, 3), "++++++++++", "brief work");
        assert_eq!(course([8, 1, 1], |_| false, 1), "++++++++++", "long work in one thread");
        assert_eq!(course([8, 1, 1], |period| period == 6, 2), "-----+----", "long work in two");
        assert_eq!(course([6, 1, 3], |_| true, 2), "-+--+----+", "work in two, between sleeps");
        assert_eq!(course([5, 0, 5], |_| false, 1), "----------", "a flood");
        assert_eq!(course([2, 1, 2], |_| true, 1), "-+--+----+", "beside another's work");
    }
}
