//! Tells from `/proc` whether a program is busy, waiting or at rest. docs/architecture.md has the rules.

mod calls;
mod descriptors;
mod open_files;
mod sockets;
mod status;
mod traced;
mod waits;

use std::fs;
use std::os::fd::BorrowedFd;
use std::path::PathBuf;
use std::time::Duration;

use rustix::process::Pid;

use self::calls::{Blocked, Timeout, blocked_in};
use self::descriptors::Descriptors;
#[cfg(feature = "http")]
pub use self::sockets::owner_of_socket;
use self::status::{Status, ThreadState};
use self::traced::TracedThreads;
use self::waits::ThreadWaits;
use super::Clock;
use super::process_table::{folder_of, newest_pid};
use crate::os::processes::SessionProcesses;
use crate::os::{Activity, Timer, Waits};

pub struct ActivityReader {
    untraced: Threads,
    traced: TracedThreads,
}

impl ActivityReader {
    pub fn on(terminal: PathBuf) -> Self {
        Self { untraced: Threads::on(terminal.clone()), traced: TracedThreads::on(terminal) }
    }

    /// `now` is on the program's clock.
    pub fn read(
        &mut self,
        processes: &mut SessionProcesses,
        clock: Option<&Clock>,
        terminal: BorrowedFd,
        now: Duration,
    ) -> Activity {
        let look = Look { now, terminal };
        clock.and_then(|clock| self.traced.activity(clock, &look)).unwrap_or_else(|| {
            self.untraced.activity(processes, &look).with_timers(clock.map(Clock::timers).unwrap_or_default())
        })
    }
}

struct Threads {
    descriptors: Descriptors,
    all: Vec<SeenThread>,
    /// The system's newest process or thread when `all` was last known to be whole.
    listed_at: Option<Pid>,
    /// When all threads were last seen asleep, and what they waited for: `Busy` once that is outdated.
    last: Option<(Duration, Activity)>,
}

struct SeenThread {
    process: Pid,
    folder: PathBuf,
    /// As of the last look that found all threads asleep.
    status: Option<Status>,
    /// Its present sleep began after this.
    asleep_after: Duration,
}

/// How one look is taken.
pub struct Look<'a> {
    /// On the program's clock.
    pub now: Duration,
    pub terminal: BorrowedFd<'a>,
}

impl Threads {
    pub fn on(terminal: PathBuf) -> Self {
        Self { descriptors: Descriptors::on(terminal), all: Vec::new(), listed_at: None, last: None }
    }

    pub fn activity(&mut self, processes: &mut SessionProcesses, look: &Look) -> Activity {
        let Some(mut before) = self.statuses() else { return Activity::Busy };
        let newest = newest_pid();
        if (newest.is_none() || newest != self.listed_at) && self.list(processes) {
            let Some(statuses) = self.statuses() else { return Activity::Busy };
            before = statuses;
        }
        // A system that does not count switches gives 0.
        let has_slept_on = |(thread, status): (&SeenThread, &Option<Status>)| {
            thread.status == *status && status.is_none_or(|status| status.switches > 0)
        };
        let activity = match &self.last {
            Some((_, activity))
                if holds_while_asleep(activity) && self.all.iter().zip(&before).all(has_slept_on) =>
            {
                activity.clone()
            }
            _ => self.read_waits(&before, look),
        };
        // While one thread is looked at, another can wake it or start a new one, and fall asleep.
        // The list comes first, since a short-lived process may be missing from it, which then woke its parent.
        let newer = newest_pid();
        let has_others = newer != newest && self.list(processes);
        if activity == Activity::Busy || has_others || self.statuses().is_none_or(|after| after != before) {
            self.last.iter_mut().for_each(|(_, activity)| *activity = Activity::Busy);
            return Activity::Busy;
        }
        self.listed_at = newer;
        self.all.iter_mut().zip(before).for_each(|(thread, status)| thread.status = status);
        self.last = Some((look.now, activity.clone()));
        activity
    }

    /// `None` if a thread is running.
    fn statuses(&self) -> Option<Vec<Option<Status>>> {
        let asleep = |status: Option<Status>| {
            status.is_none_or(|one| one.state != ThreadState::Running).then_some(status)
        };
        self.all.iter().map(|thread| asleep(Status::of(&thread.folder))).collect()
    }

    /// Lists the threads again, and gives whether they are others.
    fn list(&mut self, processes: &mut SessionProcesses) -> bool {
        let mut found = Vec::new();
        for process in processes.with_descendants() {
            let threads = fs::read_dir(folder_of(process).join("task")).into_iter().flatten().flatten();
            found.extend(threads.map(|thread| (process, thread.path())));
        }
        let known = self.all.len();
        self.all.retain(|thread| found.iter().any(|(_, folder)| *folder == thread.folder));
        let kept = self.all.len();
        found.retain(|(_, folder)| self.all.iter().all(|thread| thread.folder != *folder));
        let new =
            |(process, folder)| SeenThread { process, folder, status: None, asleep_after: Duration::ZERO };
        self.all.extend(found.into_iter().map(new));
        self.all.sort_by_key(|thread| thread.process.as_raw_nonzero());
        let has_changed = kept != known || kept != self.all.len();
        if has_changed {
            self.descriptors.files.close_all();
            self.last.iter_mut().for_each(|(_, activity)| *activity = Activity::Busy);
        }
        has_changed
    }

    fn read_waits(&mut self, statuses: &[Option<Status>], look: &Look) -> Activity {
        let last_look = self.last.as_ref().map_or(Duration::ZERO, |(time, _)| *time);
        for (thread, status) in self.all.iter_mut().zip(statuses) {
            if thread.status != *status {
                thread.asleep_after = last_look;
            }
        }
        self.descriptors.begin_look(self.all.iter().map(|thread| thread.process).collect());
        let (mut waits, mut alarmed) = (Waits::default(), Vec::new());
        for (thread, status) in self.all.iter().zip(statuses) {
            let Some(status) = status.filter(|status| status.state == ThreadState::Sleeping) else {
                continue;
            };
            match blocked_in(&thread.folder, &mut self.descriptors.files) {
                Ok(Blocked::No) => return Activity::Busy,
                Ok(blocked) => {
                    let own = ThreadWaits::of(blocked, &thread.folder, thread.process, &mut self.descriptors);
                    let of_read = own.read_timeout(look).map(Timeout::After);
                    waits.timers.extend(own.timeout.into_iter().chain(of_read).map(
                        |timeout| match timeout {
                            Timeout::After(length) => {
                                Timer { length, earliest: thread.asleep_after + length }
                            }
                            Timeout::Left(length) => Timer { length, earliest: look.now + length },
                        },
                    ));
                    own.add_to(&mut waits, look.now);
                }
                Err(_) if Status::of(&thread.folder) != Some(status) => return Activity::Busy,
                Err(_) => return Activity::Unknown,
            }
            if !alarmed.contains(&thread.process) {
                alarmed.push(thread.process);
                waits.alarms += usize::from(status.expects_alarm || has_posix_timer(thread.process));
            }
        }
        if self.all.is_empty() { Activity::Unknown } else { waits.into_activity() }
    }
}

/// Whether this answer stays true while no thread wakes. A socket to loopback counts as a local peer only once
/// its data is sent, and the kernel sends that without waking the program, so other sockets are looked at again.
fn holds_while_asleep(activity: &Activity) -> bool {
    match activity {
        Activity::Busy => false,
        Activity::Waiting(waits) => waits.sockets == waits.local_peers.len(),
        _ => true,
    }
}

/// A thread of this process.
#[cfg(feature = "http")]
pub struct OwnThread(PathBuf);

#[cfg(feature = "http")]
impl OwnThread {
    pub fn current() -> Self {
        Self(fs::canonicalize("/proc/thread-self").unwrap_or_default())
    }

    /// A number for its present sleep, or `None` while it runs.
    pub fn sleep(&self) -> Option<u64> {
        Status::of(&self.0)
            .map_or(Some(0), |status| (status.state != ThreadState::Running).then_some(status.switches))
    }
}

/// One that counts real time. Profilers keep others, which stand still while the program sleeps.
fn has_posix_timer(process: Pid) -> bool {
    let timers = fs::read_to_string(folder_of(process).join("timers")).unwrap_or_default();
    let mut clocks = timers.lines().filter_map(|line| line.strip_prefix("ClockID: ")?.parse().ok());
    clocks.any(|clock| matches!(clock, libc::CLOCK_REALTIME | libc::CLOCK_MONOTONIC | libc::CLOCK_BOOTTIME))
}

/// Takes the bytes for each file that is read here.
#[cfg(any(test, fuzzing))]
pub fn parse_every_way(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    super::process_table::Stat::parse(bytes);
    ThreadState::in_stat(bytes);
    Status::parse(&text);
    descriptors::watched(&text).for_each(drop);
    descriptors::time_left(&text);
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::{TcpListener, TcpStream};
    use std::os::fd::OwnedFd;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_socket_is_seen_to_have_sent_all_though_its_reader_sleeps_on() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let (client, (mut server, _)) = (TcpStream::connect(address).unwrap(), listener.accept().unwrap());
        let mut cat = Command::new("cat");
        cat.stdin(OwnedFd::from(client.try_clone().unwrap()));
        // SAFETY: one system call.
        unsafe { cat.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        let mut cat = crate::os::without_forks(|| cat.spawn()).unwrap();
        let (mut threads, mut processes) =
            (Threads::on(PathBuf::new()), SessionProcesses::new(Pid::from_child(&cat)));
        let mut peers = || loop {
            let look = Look { now: Duration::ZERO, terminal: std::os::fd::AsFd::as_fd(&client) };
            if let Activity::Waiting(waits) = threads.activity(&mut processes, &look) {
                return waits.local_peers;
            }
        };

        // More than the server's window, so that some stays unsent.
        let mut sent = 0;
        while let Ok(bytes) = rustix::net::send(&client, &[0; 1 << 16], rustix::net::SendFlags::DONTWAIT) {
            sent += bytes;
        }
        assert_eq!(peers(), [0; 0]);
        server.read_exact(&mut vec![0; sent]).unwrap();
        assert_eq!(peers(), [address.port()]);
        cat.kill().and_then(|()| cat.wait()).unwrap();
    }
}
