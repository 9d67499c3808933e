//! The same look for a traced program, whose threads and timers the tracer knows exactly. Time leaps on the strength
//! of this look, so it must never find a program asleep that is about to wake.

use std::path::{Path, PathBuf};

use rustix::process::Pid;

use super::Look;
use super::calls::{Blocked, blocked_in};
use super::descriptors::{Descriptors, Waker};
use super::status::ThreadState;
use super::waits::ThreadWaits;
use crate::os::activity::{Activity, Waits};
use crate::os::system::clock::{Clock, Snapshot};
use crate::os::system::is_at_least;
use crate::os::system::process_table::folder_of;

pub struct TracedThreads {
    descriptors: Descriptors,
    /// As of the last snapshot.
    known: Vec<(i32, Pid)>,
    /// The folder of the thread that was last seen at work. It is the likeliest to be so again.
    working: Option<PathBuf>,
    /// What the last look found, if only the program's own threads can change that. It lacks the tracer's timers.
    asleep: Option<(Snapshot, Activity)>,
}

impl TracedThreads {
    pub fn on(terminal: PathBuf) -> Self {
        Self { descriptors: Descriptors::on(terminal), known: Vec::new(), working: None, asleep: None }
    }

    /// `None` unless all the program's processes are traced.
    pub fn activity(&mut self, clock: &Clock, look: &Look) -> Option<Activity> {
        if let Some(activity) = self.still_asleep(clock) {
            return Some(activity);
        }
        if self.working.clone().is_some_and(|folder| self.state(&folder) == Some(ThreadState::Running)) {
            return Some(Activity::Busy);
        }
        let snapshot = clock.snapshot()?;
        if self.known.iter().any(|thread| !snapshot.threads.contains(thread)) {
            self.descriptors.files.close_all();
        }
        self.known.clone_from(&snapshot.threads);
        let asleep =
            self.sleepers(&snapshot).and_then(|sleepers| self.waits(sleepers, &snapshot, clock, look));
        // While one thread is looked at, another can wake it or start a new one, and fall asleep.
        let Some(asleep) = asleep.filter(|_| snapshot.is_current()) else { return Some(Activity::Busy) };
        let activity = asleep.clone().with_timers(snapshot.timers.clone());
        self.asleep = activity.leap_towards(look.now).map(|_| (snapshot, asleep));
        Some(activity)
    }

    /// After a leap that woke nobody, the tracer need not be asked again, nor each thread's call be read.
    fn still_asleep(&mut self, clock: &Clock) -> Option<Activity> {
        let (earlier, asleep) = self.asleep.take()?;
        let snapshot =
            clock.last_snapshot().filter(|now| now.follows_unchanged(&earlier) && now.is_current())?;
        // A thread that was woken may not have run yet, or may do so during this look.
        self.sleepers(&snapshot).filter(|_| snapshot.is_current())?;
        let activity = asleep.clone().with_timers(snapshot.timers.clone());
        self.asleep = Some((snapshot, asleep));
        Some(activity)
    }

    /// Only this tells a thread that waits for the disk, as it may on its way out: it still shows its last call.
    fn state(&mut self, thread: &Path) -> Option<ThreadState> {
        ThreadState::in_stat(self.descriptors.files.read(thread.join("stat")).ok()?)
    }

    /// As all but a few threads of a large program do. This tells it in a third of the time of its state and its call.
    fn waits_for_futex(&mut self, thread: &Path) -> bool {
        // Before, the file also names the sleep of a thread that has been woken and has yet to get a processor.
        if !is_at_least([5, 16]) {
            return false;
        }
        // The kernel's function for that sleep, such as `futex_wait_queue`. With another name, a look only takes longer.
        let function = self.descriptors.files.read(thread.join("wchan")).map(String::from_utf8_lossy);
        function.is_ok_and(|name| name.contains("futex_wait") || name == "futex_do_wait")
    }

    /// The threads that sleep and may wait for a descriptor, each with its folder. `None` if any thread is at work.
    fn sleepers(&mut self, snapshot: &Snapshot) -> Option<Vec<(i32, Pid, PathBuf)>> {
        let (mut sleepers, mut living) = (Vec::new(), Vec::new());
        for &(id, process) in &snapshot.threads {
            let folder = folder_of(process).join(format!("task/{id}"));
            if id != process.as_raw_pid() && self.waits_for_futex(&folder) {
                living.push(process);
                continue;
            }
            match self.state(&folder)? {
                ThreadState::Running => {
                    self.working = Some(folder);
                    return None;
                }
                ThreadState::Sleeping => sleepers.push((id, process, folder)),
                ThreadState::Stopped => {}
                ThreadState::Ended => continue,
            }
            living.push(process);
        }
        // A process with no living thread is about to be reaped.
        snapshot.threads.iter().all(|(_, process)| living.contains(process)).then_some(sleepers)
    }

    /// All but the tracer's timers. `None` if one has woken.
    fn waits(
        &mut self,
        sleepers: Vec<(i32, Pid, PathBuf)>,
        snapshot: &Snapshot,
        clock: &Clock,
        look: &Look,
    ) -> Option<Activity> {
        self.descriptors.begin_look(snapshot.threads.iter().map(|(_, process)| *process).collect());
        let mut waits = Waits::default();
        for (id, process, folder) in sleepers {
            let blocked = match blocked_in(&folder, &mut self.descriptors.files) {
                Ok(Blocked::No) => return None,
                Ok(blocked) => blocked,
                Err(_) => {
                    return (self.state(&folder)? == ThreadState::Sleeping).then_some(Activity::Unknown);
                }
            };
            let is_in_transfer = matches!(blocked, Blocked::Reading(_) | Blocked::Writing(_));
            let own = ThreadWaits::of(blocked, &folder, process, &mut self.descriptors);
            let read_limit = own.read_timeout(look);
            if own.wakers.contains(&Waker::JustNow) && self.state(&folder)? != ThreadState::Sleeping
                || read_limit.is_some_and(|length| clock.limit_read(id, length))
            {
                return None;
            }
            waits.has_real_timer |= snapshot.has_socket_timeouts && is_in_transfer && !own.reads_terminal();
            own.add_to(&mut waits, look.now);
        }
        Some(waits.into_activity())
    }
}
