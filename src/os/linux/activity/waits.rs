//! What one sleeping thread waits for.

use std::path::Path;
use std::time::Duration;

use rustix::process::Pid;
use rustix::termios::{LocalModes, SpecialCodeIndex, tcgetattr};

use super::Look;
use super::calls::{Blocked, Timeout};
use super::descriptors::{Descriptors, Waker};
use crate::os::activity::{Listening, Timer, Waits};

pub struct ThreadWaits {
    pub wakers: Vec<Waker>,
    /// That of its call.
    pub timeout: Option<Timeout>,
    /// How it would read a key, if the terminal is among its wakers.
    listening: Listening,
}

impl ThreadWaits {
    /// `thread` is its folder in `/proc`.
    pub fn of(blocked: Blocked, thread: &Path, process: Pid, descriptors: &mut Descriptors) -> Self {
        let (awaited, timeout, listening) = match blocked {
            Blocked::On { descriptors, timeout } => (descriptors, timeout, Listening::AmongOtherThings),
            Blocked::Reading(descriptor) => (vec![descriptor], None, Listening::Only),
            Blocked::Writing(descriptor) => (vec![descriptor], None, Listening::No),
            Blocked::No | Blocked::Otherwise => {
                return Self { wakers: vec![Waker::Socket], timeout: None, listening: Listening::No };
            }
        };
        let wakers = awaited.into_iter().flat_map(|one| descriptors.wakers(thread, process, one)).collect();
        Self { wakers, timeout, listening }
    }

    pub fn reads_terminal(&self) -> bool {
        self.listening == Listening::Only && self.wakers == [Waker::Terminal]
    }

    /// With a time and no minimum, a read of the terminal returns by itself, in tenths of a second.
    pub fn read_timeout(&self, look: &Look) -> Option<Duration> {
        let tty = self.reads_terminal().then(|| tcgetattr(look.terminal))?.ok()?;
        let has_minimum =
            tty.local_modes.contains(LocalModes::ICANON) || tty.special_codes[SpecialCodeIndex::VMIN] > 0;
        let timeout = Duration::from_millis(100) * tty.special_codes[SpecialCodeIndex::VTIME].into();
        (!has_minimum && !timeout.is_zero()).then_some(timeout)
    }

    /// All but its call's time-out.
    pub fn add_to(&self, waits: &mut Waits, now: Duration) {
        for waker in &self.wakers {
            match *waker {
                Waker::Terminal => waits.listening = waits.listening.max(self.listening),
                Waker::Program | Waker::JustNow => {}
                Waker::Timer(length) => {
                    waits.timers.push(Timer { length, earliest: now + length });
                    waits.has_real_timer = true;
                }
                Waker::Alarm => waits.alarms += 1,
                Waker::Socket => waits.sockets += 1,
                Waker::Local(port) => {
                    waits.sockets += 1;
                    waits.local_peers.push(port);
                }
            }
        }
    }
}
