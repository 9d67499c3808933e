//! What the tracer is asked, and how it answers. Both are lists of numbers.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::pid_t;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

use super::offsets::Offsets;
use crate::os::Conflict;

/// A tracer that takes longer is stuck.
pub const LONGEST_ANSWER: Duration = Duration::from_secs(120);

/// Times are on the program's monotonic clock. Each but `Trace` is answered with a [`Report`].
#[derive(Clone, Copy)]
pub enum TracerRequest {
    /// Follow this process and its descendants.
    Trace(pid_t),
    /// Move the clock on by the work that was done, and then to the first time. Let it run until the second.
    Advance(i64, i64),
    /// From now on, the clock moves only when that is asked for.
    Hold,
    /// Make the wall clock read this.
    SetDate(i64),
    /// Let the processes live on once the link is closed.
    Outlive,
    /// Make the read of the terminal that this thread is in end after so long, unless that is so already.
    LimitRead(pid_t, i64),
    /// See [`Clock::set_stops_job`](super::Clock::set_stops_job).
    StopsJob(bool),
    /// Keep all threads and the tracer on one processor, or stop that.
    ShareProcessor(bool),
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub offsets: Offsets,
    /// A thread has stopped, exited or been woken since `processes` was read.
    pub is_outdated: bool,
    pub conflict: Option<Conflict>,
    /// All processes are traced, and have the clock.
    pub is_whole: bool,
    pub has_socket_timeouts: bool,
    /// Of all processes so far.
    pub processor_time: i64,
    /// The one that all threads are kept on.
    pub processor: Option<usize>,
    /// Each with its processor time.
    pub processes: Vec<(pid_t, i64)>,
    /// Those that have ended since the report before. One more than [`MAX_KNOWN_PROCESSES`] may stand for many.
    pub ended: Vec<pid_t>,
    /// Each with its process.
    pub threads: Vec<(pid_t, pid_t)>,
    /// When each timer or timed wait began, and when it ends.
    pub deadlines: Vec<(i64, i64)>,
}

/// To ask after more processes than this takes longer than to list all of the system's.
pub const MAX_KNOWN_PROCESSES: usize = 200;

const CONFLICTS: [Option<Conflict>; 3] = [None, Some(Conflict::Tracing), Some(Conflict::Privileges)];

fn receive<const N: usize>(mut link: impl Read) -> io::Result<[i64; N]> {
    let mut words = [[0; 8]; N];
    link.read_exact(words.as_flattened_mut())?;
    Ok(words.map(i64::from_ne_bytes))
}

impl TracerRequest {
    fn send(self, mut link: &UnixStream) -> io::Result<()> {
        let words = match self {
            Self::Trace(process) => [0, process.into(), 0],
            Self::Advance(time, limit) => [1, time, limit],
            Self::Hold => [2, 0, 0],
            Self::SetDate(date) => [3, date, 0],
            Self::Outlive => [4, 0, 0],
            Self::LimitRead(thread, length) => [5, thread.into(), length],
            Self::StopsJob(is_on) => [6, is_on.into(), 0],
            Self::ShareProcessor(is_on) => [7, is_on.into(), 0],
        };
        link.write_all(words.map(i64::to_ne_bytes).as_flattened())
    }

    /// An error means that the link is closed.
    pub fn receive(link: &UnixStream) -> io::Result<Self> {
        Ok(match receive(link)? {
            [0, process, _] => Self::Trace(process as pid_t),
            [1, time, limit] => Self::Advance(time, limit),
            [2, ..] => Self::Hold,
            [3, date, _] => Self::SetDate(date),
            [4, ..] => Self::Outlive,
            [6, is_on, _] => Self::StopsJob(is_on != 0),
            [7, is_on, _] => Self::ShareProcessor(is_on != 0),
            [_, thread, length] => Self::LimitRead(thread as pid_t, length),
        })
    }

    /// `WouldBlock` means that the tracer is stuck.
    pub fn ask(self, link: &UnixStream) -> io::Result<Report> {
        self.send(link)?;
        // A read that waits would be woken for nothing when the tracer takes the request.
        let longest = Timespec::try_from(LONGEST_ANSWER).ok();
        if retry_on_intr(|| poll(&mut [PollFd::new(link, PollFlags::IN)], longest.as_ref()))? == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let mut link = BufReader::with_capacity(1024, link);
        let [
            lead,
            ceiling,
            wall,
            is_outdated,
            conflict,
            is_whole,
            has_timeouts,
            processor_time,
            processor,
            lengths @ ..,
        ] = receive::<13>(&mut link)?;
        let mut pairs = vec![[[0; 8]; 2]; lengths.iter().sum::<i64>() as usize];
        link.read_exact(pairs.as_flattened_mut().as_flattened_mut())?;
        let mut pairs = pairs.into_iter().map(|pair| pair.map(i64::from_ne_bytes));
        let [processes, ended, threads, deadlines] =
            lengths.map(|length| Vec::from_iter(pairs.by_ref().take(length as usize)));
        Ok(Report {
            offsets: Offsets { lead, ceiling, wall },
            is_outdated: is_outdated != 0,
            conflict: CONFLICTS[conflict as usize],
            is_whole: is_whole != 0,
            has_socket_timeouts: has_timeouts != 0,
            processor_time,
            processor: processor.try_into().ok(),
            processes: processes.into_iter().map(|[process, time]| (process as pid_t, time)).collect(),
            ended: ended.into_iter().map(|[process, _]| process as pid_t).collect(),
            threads: threads
                .into_iter()
                .map(|[thread, process]| (thread as pid_t, process as pid_t))
                .collect(),
            deadlines: deadlines.into_iter().map(Into::into).collect(),
        })
    }
}

impl Report {
    pub fn send(&self, mut link: &UnixStream) -> io::Result<()> {
        let Offsets { lead, ceiling, wall } = self.offsets;
        let conflict = CONFLICTS.iter().position(|known| *known == self.conflict).unwrap_or(0) as i64;
        let mut words = vec![lead, ceiling, wall, self.is_outdated.into(), conflict, self.is_whole.into()];
        words.extend([
            self.has_socket_timeouts.into(),
            self.processor_time,
            self.processor.map_or(-1, |it| it as i64),
        ]);
        words.extend(
            [self.processes.len(), self.ended.len(), self.threads.len(), self.deadlines.len()]
                .map(|length| length as i64),
        );
        words.extend(self.processes.iter().flat_map(|(process, time)| [i64::from(*process), *time]));
        words.extend(self.ended.iter().flat_map(|process| [i64::from(*process), 0]));
        words.extend(self.threads.iter().flat_map(|(thread, process)| [*thread, *process].map(i64::from)));
        words.extend(self.deadlines.iter().flat_map(|(began, deadline)| [*began, *deadline]));
        link.write_all(&Vec::from_iter(words.into_iter().flat_map(i64::to_ne_bytes)))
    }
}

/// Has the calling process traced. It does not allocate, so a child can ask before its `exec`.
pub fn ask_to_be_traced(link: &UnixStream) -> io::Result<()> {
    TracerRequest::Trace(rustix::process::getpid().as_raw_pid()).send(link)?;
    match receive(link)? {
        [0] => Ok(()),
        [errno] => Err(io::Error::from_raw_os_error(errno as i32)),
    }
}

pub fn answer_trace(mut link: &UnixStream, outcome: io::Result<()>) -> io::Result<()> {
    let errno = outcome.map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0);
    link.write_all(&i64::from(errno).to_ne_bytes())
}
