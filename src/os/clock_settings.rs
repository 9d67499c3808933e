//! What is asked of a program's own clock.

use crate::base::ClockTime;

#[derive(Clone, Copy, Debug)]
pub struct ClockSettings {
    /// What the wall clock reads when the program starts.
    pub date: ClockTime,
    /// Time leaps while the program sleeps. Otherwise it runs at the real speed.
    pub is_virtual: bool,
    /// Where the program cannot be traced, it does not run.
    pub is_required: bool,
    pub stops: Stops,
    /// The thread that drives the program does nothing else meanwhile, so it may be kept on one processor with it.
    pub may_share_processor: bool,
}

/// Where the tracer stops a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stops {
    /// Only at the system calls that it has a part in. This is quick, but cannot be undone, so a [`Conflict`] fails.
    #[default]
    Filtered,
    /// At each one. At a [`Conflict`], the tracer lets go of the threads concerned, and time becomes real.
    AtEveryCall,
}

/// What a program tried that a traced one cannot do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    /// To trace a thread itself, as debuggers do.
    Tracing,
    /// To run a file that gives it privileges, such as `sudo`.
    Privileges,
}

/// Why a program that must have its own clock does not run.
pub fn refusal(cause: &std::io::Error) -> String {
    format!(
        "--clock needs ptrace, which this system refuses: {cause}. Run tuirec outside a debugger, with \
         kernel.yama.ptrace_scope at most 1; a container may need --cap-add SYS_PTRACE"
    )
}
