//! The requests of ptrace(2) that the tracer makes, and the stops that it waits for.

use std::{io, mem, ptr};

use libc::{c_int, c_long, c_void, pid_t};

/// With no tracer, the filtered calls would fail. So the kernel is to kill the program if the tracer dies.
const OPTIONS: c_int = libc::PTRACE_O_EXITKILL
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEVFORK;

/// Since Linux 5.3.
const GET_SYSCALL_INFO: c_int = 0x420e;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadChange {
    Exited,
    /// At the entry or the exit of a system call.
    Call,
    /// This signal is about to be delivered.
    Signal(c_int),
    /// By job control.
    JobStop,
    Exec,
    /// It has started a thread or a process.
    Clone,
    /// It is new, or was interrupted.
    Other,
}

pub enum CallStop {
    /// Only a stop that the filter caused `is_skippable`. After any other, the system's filters would refuse the skipped call.
    Entry {
        number: c_long,
        arguments: [u64; 6],
        code: u64,
        stack: u64,
        is_skippable: bool,
    },
    Exit {
        result: i64,
    },
}

/// The next change of one thread or of any. `flags` are those of `waitid`.
pub fn next_change(thread: Option<pid_t>, flags: c_int) -> io::Result<Option<(pid_t, ThreadChange)>> {
    let (kind, id) = thread.map_or((libc::P_ALL, 0), |thread| (libc::P_PID, thread as libc::id_t));
    // SAFETY: `waitid` fills in `info`, which is plain data, as for SIGCHLD.
    let (thread, code, status) = unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        if libc::waitid(kind, id, &raw mut info, flags | libc::WEXITED | libc::__WALL) == -1 {
            return Err(io::Error::last_os_error());
        }
        (info.si_pid(), info.si_code, info.si_status())
    };
    let change = match (status >> 8, status & 0xff) {
        _ if code != libc::CLD_TRAPPED => ThreadChange::Exited,
        (libc::PTRACE_EVENT_SECCOMP, _) => ThreadChange::Call,
        (libc::PTRACE_EVENT_EXEC, _) => ThreadChange::Exec,
        (libc::PTRACE_EVENT_CLONE | libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK, _) => {
            ThreadChange::Clone
        }
        (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => ThreadChange::JobStop,
        (0, signal) if signal == libc::SIGTRAP | 0x80 => ThreadChange::Call,
        (0, signal) => ThreadChange::Signal(signal),
        _ => ThreadChange::Other,
    };
    Ok((thread != 0).then_some((thread, change)))
}

/// # Safety
/// `address` and `data` must be what the request takes.
pub unsafe fn request(code: c_int, thread: pid_t, address: usize, data: *mut c_void) -> io::Result<()> {
    // SAFETY: left to the caller.
    match unsafe { libc::syscall(libc::SYS_ptrace, c_long::from(code), c_long::from(thread), address, data) }
    {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

fn with_number(code: c_int, thread: pid_t, number: c_int) -> io::Result<()> {
    // SAFETY: with a number for its data, a request touches no memory of this process.
    unsafe { request(code, thread, 0, ptr::without_provenance_mut(number as usize)) }
}

pub fn seize(thread: pid_t) -> io::Result<()> {
    with_number(libc::PTRACE_SEIZE as c_int, thread, OPTIONS)
}

pub fn resume(thread: pid_t, signal: c_int, stops_at_call: bool) -> io::Result<()> {
    with_number(if stops_at_call { libc::PTRACE_SYSCALL } else { libc::PTRACE_CONT } as c_int, thread, signal)
}

/// Leaves a stopped job stopped, until it gets SIGCONT.
pub fn listen(thread: pid_t) -> io::Result<()> {
    with_number(libc::PTRACE_LISTEN as c_int, thread, 0)
}

pub fn interrupt(thread: pid_t) -> io::Result<()> {
    with_number(libc::PTRACE_INTERRUPT as c_int, thread, 0)
}

pub fn detach(thread: pid_t, signal: c_int) -> io::Result<()> {
    with_number(libc::PTRACE_DETACH as c_int, thread, signal)
}

/// The new thread, at a [`ThreadChange::Clone`].
pub fn started_by(thread: pid_t) -> io::Result<pid_t> {
    let mut message: libc::c_ulong = 0;
    // SAFETY: the kernel writes one `unsigned long`.
    unsafe { request(libc::PTRACE_GETEVENTMSG as c_int, thread, 0, (&raw mut message).cast())? };
    Ok(message as pid_t)
}

/// At a [`ThreadChange::Signal`].
pub fn is_from_kernel(thread: pid_t) -> bool {
    // SAFETY: the kernel fills in one `siginfo_t`, which is plain data.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        request(libc::PTRACE_GETSIGINFO as c_int, thread, 0, (&raw mut info).cast()).is_ok()
            && info.si_code == libc::SI_KERNEL
    }
}

pub fn call_stop(thread: pid_t) -> io::Result<CallStop> {
    const EXIT: u8 = 2;
    const SECCOMP: u8 = 3;
    // `struct ptrace_syscall_info`: the kind of stop, two addresses, and the result or the number and the arguments.
    let mut info = [0u64; 11];
    // SAFETY: the kernel writes no more than the size that it is given.
    unsafe { request(GET_SYSCALL_INFO, thread, size_of_val(&info), info.as_mut_ptr().cast())? };
    let [kind, code, stack, first, arguments @ .., _] = info;
    Ok(match kind as u8 {
        EXIT => CallStop::Exit { result: first as i64 },
        kind => {
            CallStop::Entry { number: first as c_long, arguments, code, stack, is_skippable: kind == SECCOMP }
        }
    })
}
