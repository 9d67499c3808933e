//! How a program's clocks follow from the real monotonic one. All times are in nanoseconds.
//!
//! The program's monotonic time is the lower of two lines. One runs at the real speed. The other, the ceiling, only
//! creeps, so the clock all but stands unless tuirec moves it. It must not stand still: programs divide by elapsed time.
//! No change lowers either line below the present time, so a reader that races with one never sees time run back.

use rustix::time::{ClockId, clock_gettime};

pub const SECOND: i64 = 1_000_000_000;

/// Later than any run ends, and far from overflowing a sum.
pub const NEVER: i64 = i64::MAX / 4;

/// The ceiling runs at the real speed, shifted right by so many bits.
pub const CREEP_BITS: u32 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offsets {
    pub lead: i64,
    pub ceiling: i64,
    /// From the program's monotonic time to its wall clock.
    pub wall: i64,
}

impl Offsets {
    /// Clocks that run at the real speed, with the wall clock now at `date`.
    pub fn starting_at(date: i64) -> Self {
        Self { lead: 0, ceiling: NEVER, wall: date - nanos_on(ClockId::Monotonic) }
    }

    fn at(&self, real: i64) -> i64 {
        (real + self.lead).min((real >> CREEP_BITS) + self.ceiling)
    }

    pub fn now(&self) -> i64 {
        self.at(nanos_on(ClockId::Monotonic))
    }

    /// The real time until the clock reads `time`, if nobody moves it.
    pub fn real_wait_for(&self, time: i64) -> i64 {
        let under_ceiling = (time - self.ceiling).saturating_add(1).saturating_mul(1 << CREEP_BITS);
        (time - self.lead).max(under_ceiling).saturating_sub(nanos_on(ClockId::Monotonic)).max(0)
    }

    /// Moves the clock to `time` unless it is past that, and lets it run at the real speed until `limit`.
    pub fn advance(&mut self, real: i64, time: i64, limit: i64) {
        let time = time.max(self.at(real));
        self.ceiling = self.ceiling.max(time.max(limit) - (real >> CREEP_BITS));
        // While the ceiling alone counts, a leap has only that one word to write into each process.
        let only_creeps = self.ceiling + (real >> CREEP_BITS) <= time;
        self.lead = if only_creeps { NEVER } else { time - real };
    }

    /// From now on the clock only creeps.
    pub fn hold(&mut self, real: i64) {
        self.ceiling = self.at(real) - (real >> CREEP_BITS);
    }

    pub fn is_held(&self) -> bool {
        self.ceiling < NEVER / 2
    }

    /// The monotonic time at which the clock with this id reads `time`. `None` for clocks of processor time.
    pub fn monotonic_of(&self, clock: i32, time: i64) -> Option<i64> {
        Some(time.saturating_sub(self.ahead_of_monotonic(clock)?))
    }

    pub fn ahead_of_monotonic(&self, clock: i32) -> Option<i64> {
        let bit = 1u32.checked_shl(clock.try_into().ok()?)?;
        (bit & OWN_CLOCKS != 0).then_some(if bit & WALL_CLOCKS != 0 { self.wall } else { 0 })
    }
}

/// Sets of clocks, with a bit for each id.
pub const WALL_CLOCKS: u32 = 1 << libc::CLOCK_REALTIME
    | 1 << libc::CLOCK_REALTIME_COARSE
    | 1 << libc::CLOCK_REALTIME_ALARM
    | 1 << libc::CLOCK_TAI;
pub const OWN_CLOCKS: u32 = WALL_CLOCKS
    | 1 << libc::CLOCK_MONOTONIC
    | 1 << libc::CLOCK_MONOTONIC_RAW
    | 1 << libc::CLOCK_MONOTONIC_COARSE
    | 1 << libc::CLOCK_BOOTTIME
    | 1 << libc::CLOCK_BOOTTIME_ALARM;

pub fn nanos_on(clock: ClockId) -> i64 {
    let time = clock_gettime(clock);
    time.tv_sec * SECOND + time.tv_nsec
}

/// Of all the threads that the process has or had. `None` once it is gone.
pub fn processor_time(process: libc::pid_t) -> Option<i64> {
    // The id that `clock_getcpuclockid` gives, without its check of the process.
    let clock = !process << 3 | 2;
    // SAFETY: the call fills in the plain value that it is given.
    unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        (libc::clock_gettime(clock, &raw mut time) == 0).then_some(time.tv_sec * SECOND + time.tv_nsec)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_held_clock_creeps_until_it_is_moved_and_never_runs_back() {
        let mut offsets = Offsets { lead: 0, ceiling: NEVER, wall: 0 };
        offsets.hold(3200);
        assert_eq!([3200, 6400].map(|real| offsets.at(real)), [3200, 3300]);
        offsets.advance(6400, 10_000, 0);
        assert_eq!([6400, 9600].map(|real| offsets.at(real)), [10_000, 10_100]);
        offsets.advance(9600, 0, 10_720);
        assert_eq!([9600, 9920, 12_800].map(|real| offsets.at(real)), [10_100, 10_420, 10_820]);
        offsets.advance(12_800, 0, 20_000);
        offsets.advance(13_120, 0, 0);
        assert_eq!([13_120, 13_440].map(|real| offsets.at(real)), [11_140, 11_460], "it still runs");
    }
}
