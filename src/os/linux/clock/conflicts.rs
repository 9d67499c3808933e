//! What a traced program cannot do: gain privileges, as `sudo` does, or be traced by another, as by a debugger.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use libc::{c_long, pid_t};
use rustix::process::geteuid;

use super::call::TracedCall;
use crate::os::Conflict;
use crate::os::system::seccomp::{Test, argument_has, argument_is, call};

pub fn filtered() -> impl Iterator<Item = Vec<Test>> {
    let untraced_clone = vec![call(libc::SYS_clone), argument_has(0, libc::CLONE_UNTRACED)];
    let hiding = vec![call(libc::SYS_prctl), argument_is(0, libc::PR_SET_DUMPABLE)];
    [vec![call(libc::SYS_execve)], vec![call(libc::SYS_ptrace)], untraced_clone, hiding].into_iter()
}

/// Who has to be untraced for a call to work.
pub enum Untraced {
    Thread(pid_t),
    CallersProcess,
}

pub fn of(call: &TracedCall) -> Option<(Conflict, Untraced)> {
    const TRACE_ME: c_long = libc::PTRACE_TRACEME as c_long;
    const ATTACH: c_long = libc::PTRACE_ATTACH as c_long;
    const SEIZE: c_long = libc::PTRACE_SEIZE as c_long;
    match (call.number, call.arguments[0] as c_long) {
        (libc::SYS_ptrace, TRACE_ME) => Some((Conflict::Tracing, Untraced::Thread(call.thread))),
        (libc::SYS_ptrace, ATTACH | SEIZE) => Some((Conflict::Tracing, Untraced::Thread(call.int(1)))),
        // LeakSanitizer makes such a thread, to trace the others with.
        (libc::SYS_clone, _) if call.int(0) & libc::CLONE_UNTRACED != 0 => {
            Some((Conflict::Tracing, Untraced::CallersProcess))
        }
        (libc::SYS_execve, _) if gains_privileges(call) == Some(true) => {
            Some((Conflict::Privileges, Untraced::Thread(call.thread)))
        }
        _ => None,
    }
}

/// The tracer could not reach the children of a process that is not dumpable, so that request is made to do nothing.
pub fn keep_dumpable(call: &TracedCall, arguments: &mut [u64; 6]) {
    if call.number == libc::SYS_prctl && call.int(0) == libc::PR_SET_DUMPABLE {
        arguments[1] = 1;
    }
}

/// A file that only sets the group does not count: tmux runs one for its record of logins, and does without.
fn gains_privileges(exec: &TracedCall) -> Option<bool> {
    let user = Some(geteuid()).filter(|user| !user.is_root())?;
    let path = exec.read_path(exec.arguments[0]).ok()?;
    let (base, path) = path.strip_prefix("/").map_or(("cwd", &*path), |path| ("root", path));
    let file = Path::new(&format!("/proc/{}/{base}", exec.thread)).join(path);
    let status = file.metadata().ok()?;
    let has_capabilities = || rustix::fs::getxattr(&file, "security.capability", &mut [0u8; 64]).is_ok();
    Some(status.mode() & libc::S_ISUID != 0 && status.uid() != user.as_raw() || has_capabilities())
}
