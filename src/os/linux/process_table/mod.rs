//! What `/proc` says about processes.

mod stat;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, getpid};

pub(super) use self::stat::Stat;
use crate::os::processes::{ProcessInfo, Usage};

pub fn exists() -> bool {
    Path::new("/proc/self").exists()
}

pub(super) fn folder_of(pid: Pid) -> PathBuf {
    PathBuf::from(format!("/proc/{}", pid.as_raw_nonzero()))
}

fn stat_of(pid: Pid) -> Option<Stat> {
    Stat::of(&folder_of(pid))
}

pub fn info_of(pid: Pid) -> Option<ProcessInfo> {
    let Stat { name, parent, started, exit_code, .. } = stat_of(pid)?;
    Some(ProcessInfo { name, parent, started, exit_code })
}

pub fn usage_of(pid: Pid) -> Option<Usage> {
    let status = fs::read(folder_of(pid).join("status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let kilobytes: u64 = status.split_once("\nVmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    let millis = stat_of(pid)?.ticks * 1000 / rustix::param::clock_ticks_per_second();
    Some(Usage { processor_time: Duration::from_millis(millis), peak_memory: kilobytes << 10 })
}

pub fn all_pids() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

/// The process or thread that started last on this system. gVisor always says 0, which is `None`.
pub(super) fn newest_pid() -> Option<Pid> {
    let mut buffer = [0; 128];
    let length = File::open("/proc/loadavg").ok()?.read(&mut buffer).ok()?;
    newest_pid_in(str::from_utf8(&buffer[..length]).ok()?)
}

fn newest_pid_in(loadavg: &str) -> Option<Pid> {
    Pid::from_raw(loadavg.split_whitespace().last()?.parse().ok()?)
}

pub fn is_alive(pid: Pid) -> bool {
    // A process whose first thread has ended is shown as a zombie while its other threads go on.
    let has_more_threads = || fs::read_dir(folder_of(pid).join("task")).is_ok_and(|all| all.count() > 1);
    stat_of(pid).is_some_and(|stat| !matches!(stat.state, 'Z' | 'X') || has_more_threads())
}

/// Whether one of its threads runs, or waits for a processor or the disk.
#[allow(dead_code, reason = "only the fallback asks this, since `activity` tells more")]
pub fn is_running(pid: Pid) -> bool {
    let mut threads = fs::read_dir(folder_of(pid).join("task")).into_iter().flatten().flatten();
    threads.any(|thread| Stat::of(&thread.path()).is_some_and(|stat| matches!(stat.state, 'R' | 'D')))
}

pub fn arguments_of(pid: Pid) -> Option<Vec<u8>> {
    fs::read(folder_of(pid).join("cmdline")).ok()
}

/// Whether its standard output or error is this file.
pub fn prints_to(pid: Pid, file: &Path) -> bool {
    ["fd/1", "fd/2"]
        .into_iter()
        .any(|link| fs::read_link(folder_of(pid).join(link)).is_ok_and(|path| path == file))
}

/// It is another after each boot.
pub fn boot_id() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}

/// Sets whether this process becomes the parent of each descendant that loses its own.
pub fn adopt_orphans(is_on: bool) {
    let _ = rustix::process::set_child_subreaper(is_on.then(getpid));
}

pub fn adopts_orphans() -> bool {
    rustix::process::child_subreaper().is_ok_and(|set| set.is_some())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_system_that_names_no_newest_process_is_never_taken_to_have_started_none() {
        assert_eq!(super::newest_pid_in("0.00 0.00 0.00 0/0 0\n"), None);
        assert_eq!(super::newest_pid_in("0.52 0.58 0.59 1/467 9042\n"), rustix::process::Pid::from_raw(9042));
    }
}
