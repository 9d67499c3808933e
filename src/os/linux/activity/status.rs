//! A thread's `status` file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::os::system::process_table::Stat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    pub state: ThreadState,
    /// How often it has left the processor. The same count means the same sleep.
    pub switches: u64,
    /// No file tells whether `alarm` or `setitimer` is armed, so a handler stands for that.
    pub expects_alarm: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadState {
    Running,
    Sleeping,
    /// By job control.
    Stopped,
    Ended,
}

impl ThreadState {
    fn of_letter(letter: char) -> Self {
        match letter {
            'S' => Self::Sleeping,
            'T' => Self::Stopped,
            'Z' | 'X' => Self::Ended,
            _ => Self::Running,
        }
    }

    /// `None` once the thread is gone.
    pub fn of(thread: &Path) -> Option<Self> {
        Stat::of(thread).map(Self::of_stat)
    }

    /// From the bytes of a `stat` file. It is read at each look, and mostly its letter tells all.
    pub fn in_stat(bytes: &[u8]) -> Option<Self> {
        match bytes.get(memchr::memrchr(b')', bytes)? + 2)? {
            b't' => Stat::parse(bytes).map(Self::of_stat),
            letter => Some(Self::of_letter(char::from(*letter))),
        }
    }

    /// Under a tracer, a stopped job is in a tracing stop too, whose reason tells it.
    fn of_stat(Stat { state, exit_code: reason, .. }: Stat) -> Self {
        const PTRACE_EVENT_STOP: i32 = 128;
        let is_stopped_job =
            state == 't' && reason >> 8 == PTRACE_EVENT_STOP && reason & 0xff != libc::SIGTRAP;
        if is_stopped_job { Self::Stopped } else { Self::of_letter(state) }
    }
}

impl Status {
    /// `None` once the thread is gone.
    pub fn of(thread: &Path) -> Option<Self> {
        // Its name need not be UTF-8.
        let mut text = Vec::with_capacity(2048);
        File::open(thread.join("status")).ok()?.take(1 << 20).read_to_end(&mut text).ok()?;
        let text = String::from_utf8_lossy(&text);
        let mut status = Self::parse(&text);
        if text.contains("\nState:\tt") {
            status.state = ThreadState::of(thread)?;
        }
        Some(status)
    }

    pub(super) fn parse(text: &str) -> Self {
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default().trim();
        let caught = u64::from_str_radix(field("SigCgt:"), 16).unwrap_or(0);
        let catches = |signal: i32| caught >> (signal - 1) & 1 == 1;
        let count = |name| field(name).parse().unwrap_or(0);
        Self {
            state: field("State:").chars().next().map_or(ThreadState::Sleeping, ThreadState::of_letter),
            switches: count("voluntary_ctxt_switches:") + count("nonvoluntary_ctxt_switches:"),
            // bash, vim and Go catch every deadly signal, which says nothing about alarms.
            expects_alarm: catches(libc::SIGALRM) && !catches(libc::SIGXCPU),
        }
    }
}
