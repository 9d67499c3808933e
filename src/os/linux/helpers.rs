//! What the processes have in common that tuirec forks to work for it, and that start no program.

use std::os::fd::RawFd;
use std::{fs, io};

use rustix::process::{Pid, WaitOptions, waitpid};

/// A copy of a descriptor would keep its terminal or pipe open, and its lock held.
///
/// # Safety
/// Nothing in this process may use or close the other descriptors again.
pub unsafe fn close_all_but(kept: &[RawFd]) -> io::Result<()> {
    let names = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let open: Vec<RawFd> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| !kept.contains(descriptor)) {
        // SAFETY: left to the caller.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

pub fn reap_in_background(child: Pid) {
    std::thread::spawn(move || rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty())));
}
