//! What macOS says about processes, through libproc.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::path::Path;
use std::time::Duration;

use rustix::process::Pid;

use crate::os::processes::{ProcessInfo, Usage};

pub fn exists() -> bool {
    true
}

pub fn all_pids() -> impl Iterator<Item = Pid> {
    // For the processes that start between the two calls.
    const SPARE: usize = 64;
    // SAFETY: with no buffer, it only counts.
    let count = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut pids = vec![0; usize::try_from(count).unwrap_or(0) + SPARE];
    // SAFETY: it writes no more bytes than it is told.
    let count =
        unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val::<[c_int]>(&pids) as c_int) };
    pids.truncate(usize::try_from(count).unwrap_or(0));
    pids.into_iter().filter_map(Pid::from_raw)
}

/// `None` for a process that is gone, or is another user's.
///
/// # Safety
/// `T` must be the struct that `flavor` gives.
unsafe fn ask<T>(pid: Pid, flavor: c_int, argument: u64) -> Option<T> {
    let (mut info, size) = (MaybeUninit::<T>::uninit(), size_of::<T>() as c_int);
    // SAFETY: it writes no more than `size` bytes, and gives how many it wrote.
    unsafe {
        let written = libc::proc_pidinfo(pid.as_raw_pid(), flavor, argument, info.as_mut_ptr().cast(), size);
        (written == size).then(|| info.assume_init())
    }
}

fn bsd_info(pid: Pid) -> Option<libc::proc_bsdinfo> {
    const ALSO_ZOMBIES: u64 = 1;
    // SAFETY: the struct is that of the flavor.
    unsafe { ask(pid, libc::PROC_PIDTBSDINFO, ALSO_ZOMBIES) }
}

fn text_of(characters: &[c_char]) -> String {
    let bytes = characters.iter().map(|character| *character as u8).take_while(|byte| *byte != 0);
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
}

pub fn info_of(pid: Pid) -> Option<ProcessInfo> {
    let info = bsd_info(pid)?;
    Some(ProcessInfo {
        name: text_of(&info.pbi_comm),
        parent: Pid::from_raw(info.pbi_ppid.try_into().ok()?),
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        exit_code: info.pbi_xstatus.cast_signed(),
    })
}

pub fn usage_of(pid: Pid) -> Option<Usage> {
    let mut usage = MaybeUninit::<libc::rusage_info_v4>::zeroed();
    let mut unit = mach2::mach_time::mach_timebase_info { numer: 1, denom: 1 };
    // SAFETY: each call fills in the plain struct that it is given, which for the second is that of the flavor.
    let usage = unsafe {
        mach2::mach_time::mach_timebase_info(&raw mut unit);
        let failed = libc::proc_pid_rusage(pid.as_raw_pid(), libc::RUSAGE_INFO_V4, usage.as_mut_ptr().cast());
        (failed == 0).then(|| usage.assume_init())?
    };
    // These are nanoseconds only on Intel.
    let ticks =
        usage.ri_user_time + usage.ri_system_time + usage.ri_child_user_time + usage.ri_child_system_time;
    Some(Usage {
        processor_time: Duration::from_nanos(ticks) * unit.numer / unit.denom,
        peak_memory: usage.ri_lifetime_max_phys_footprint,
    })
}

pub fn is_alive(pid: Pid) -> bool {
    bsd_info(pid).is_some_and(|info| info.pbi_status != libc::SZOMB)
}

/// Whether one of its threads runs, or waits for a processor.
pub fn is_running(pid: Pid) -> bool {
    // SAFETY: the struct is that of the flavor.
    unsafe { ask::<libc::proc_taskinfo>(pid, libc::PROC_PIDTASKINFO, 0) }
        .is_some_and(|task| task.pti_numrunning > 0)
}

/// Only adopted processes are asked for theirs, and there are none here.
pub fn arguments_of(_: Pid) -> Option<Vec<u8>> {
    None
}

/// A process that has left the session is not known by its terminal here.
pub fn prints_to(_: Pid, _: &Path) -> bool {
    false
}

/// A process's start is a date here, so it needs no boot to tell it from another.
pub fn boot_id() -> Option<String> {
    Some(String::new())
}

/// Only launchd adopts orphans.
pub fn adopt_orphans(_: bool) {}

pub fn adopts_orphans() -> bool {
    false
}
