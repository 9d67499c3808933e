//! The kernel dates files by the real clock. A program that asks for the date of a file that was written in its run
//! is told what its own clock read then. Older files keep their order, which `make` relies on.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;
use std::time::Duration;

use libc::c_long;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::time::ClockId;

use super::call::{NANOS, TracedCall, fields_of};
use super::offsets::{SECOND, nanos_on};
use crate::os::system::seccomp::{Test, argument_has, call};

/// A call that gives a file's status, and the argument that it writes to.
const STATS: &[(c_long, usize)] = &[
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, 1),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lstat, 1),
    (libc::SYS_fstat, 1),
    (libc::SYS_newfstatat, 2),
    (libc::SYS_statx, 4),
];

/// A call that opens a file, and the argument that has its path. The next has the flags.
const OPENS: &[(c_long, usize)] = &[
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 0),
    (libc::SYS_openat, 1),
];

const WRITES: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT;

/// A file's date may be off by so much, which spares a wait for the kernel's clock before each short leap.
const TOLERANCE: i64 = SECOND / 50;

pub fn filtered() -> impl Iterator<Item = Vec<Test>> {
    let opens =
        OPENS.iter().map(|(number, path)| vec![call(*number), argument_has(*path as u32 + 1, WRITES)]);
    let others = STATS.iter().map(|(number, _)| *number).chain([libc::SYS_utimensat]);
    others.map(|number| vec![call(number)]).chain(opens)
}

/// What the program's wall clock read at one moment.
#[derive(Clone, Copy)]
struct WallReading {
    /// The date that a file got then. That clock moves only at the kernel's ticks, or through [`date_a_file`].
    tick: i64,
    real: i64,
    own: i64,
}

pub struct FileDates {
    /// The start, and the last move of the clock in each tick.
    moves: Vec<WallReading>,
    /// Each date that the program was told, or has set. An editor would take another answer for a change.
    told: HashMap<i64, i64>,
    /// When a file may last have been dated.
    written: Option<WallReading>,
    /// What [`date_a_file`] gave last.
    last_dated: i64,
    /// Its files are dated whenever they are looked up.
    proc_device: u64,
    /// Files from between the recording and this run, as those of a fresh clone are, would lie in the future.
    moves_newer_files: bool,
}

impl FileDates {
    /// Files that are dated `since` or later are of this run. The program's wall clock reads `own`.
    pub fn new(since: i64, own: i64, moves_newer_files: bool) -> Self {
        let proc_device = fs::metadata("/proc/self").map_or(0, |folder| folder.dev());
        let start = WallReading { tick: since, real: nanos_on(ClockId::Realtime), own };
        Self {
            moves: vec![start],
            told: HashMap::new(),
            written: None,
            last_dated: 0,
            proc_device,
            moves_newer_files,
        }
    }

    fn reading(&self, own: i64) -> WallReading {
        let tick = nanos_on(ClockId::RealtimeCoarse).max(self.last_dated);
        WallReading { tick, real: nanos_on(ClockId::Realtime), own }
    }

    /// Gives whether the call's result has to be corrected.
    pub fn enter(&mut self, call: &TracedCall, own: i64) -> io::Result<bool> {
        if let Some((_, path)) = OPENS.iter().find(|(number, _)| *number == call.number)
            && call.int(path + 1) & WRITES != 0
            && !call.read_path(call.arguments[*path])?.starts_with("/dev")
        {
            self.written = Some(self.reading(own));
        }
        if call.number == libc::SYS_utimensat {
            self.written = Some(self.reading(own));
            let given = [0, 16].map(|place| call.read_time(call.arguments[2] + place, NANOS));
            given.into_iter().flatten().for_each(|date| _ = self.told.entry(date).or_insert(date));
        }
        Ok(STATS.iter().any(|(number, _)| *number == call.number))
    }

    /// Corrects a call that has succeeded.
    pub fn correct(&mut self, call: &TracedCall, own: i64) -> io::Result<()> {
        let Some((_, index)) = STATS.iter().find(|(number, _)| *number == call.number) else { return Ok(()) };
        let address = call.arguments[*index];
        // Both structs as 64-bit words. A `statx_timestamp` ends in zeroes, and so reads as a `timespec`.
        let (device, mode, first, mut dates) = if call.number == libc::SYS_statx {
            let words: [i64; 18] = call.read(address)?;
            let device = libc::makedev(words[17] as u32, (words[17] >> 32) as u32);
            (device, (words[3] >> 32) as u32, 8, words[8..16].to_vec())
        } else {
            let words: [i64; 15] = call.read(address)?;
            let (mode, first) = (offset_of!(libc::stat, st_mode) / 8, offset_of!(libc::stat, st_atime) / 8);
            (words[0].cast_unsigned(), words[mode] as u32, first, words[first..first + 6].to_vec())
        };
        if device == self.proc_device
            || ![libc::S_IFREG, libc::S_IFDIR, libc::S_IFLNK].contains(&(mode & libc::S_IFMT))
        {
            return Ok(());
        }
        let (mut has_changed, is_python) = (false, LazyCell::new(|| is_python(call)));
        for fields in dates.as_chunks_mut::<2>().0 {
            let date = fields[0].saturating_mul(SECOND).saturating_add(fields[1]);
            if let Some(told) =
                self.translate(date, own).or_else(|| self.before_start(date).filter(|_| !*is_python))
            {
                (*fields, has_changed) = (fields_of(told, NANOS), true);
            }
        }
        if has_changed { call.write(address + 8 * first as u64, &dates) } else { Ok(()) }
    }

    fn translate(&mut self, date: i64, own: i64) -> Option<i64> {
        let index = self.moves.partition_point(|moved| moved.tick <= date).checked_sub(1)?;
        if let Some(told) = self.told.get(&date) {
            return Some(*told);
        }
        let (now, moved) = (self.reading(own), self.moves[index]);
        if date > now.real {
            return None;
        }
        if date >= now.tick {
            self.written = Some(now);
        }
        let latest = self.moves.get(index + 1).map_or(own, |next| next.own.max(moved.own)).min(own);
        let told = (moved.own + (date - moved.real).max(0)).min(latest);
        self.told.insert(date, told);
        Some(told)
    }

    /// Puts the dates from between the recording's start and this run's, in their order, into the second before the former.
    fn before_start(&self, date: i64) -> Option<i64> {
        let WallReading { tick: since, own: start, .. } = self.moves[0];
        let part =
            |date: i64| (i128::from(date - start) * i128::from(SECOND) / i128::from(since - start)) as i64;
        let is_newer = self.moves_newer_files && (start..since).contains(&date);
        (is_newer && !self.told.contains_key(&date)).then(|| start - SECOND + part(date))
    }

    /// Call it before the program's wall clock is moved to `own`. Files from before and after a long leap
    /// must get different dates, so this may wait for the kernel's next tick.
    pub fn note_move(&mut self, own: i64) {
        if let Some(written) = self.written.take_if(|written| (own - written.own).abs() > TOLERANCE) {
            self.last_dated = date_a_file().unwrap_or(self.last_dated);
            while self.reading(own).tick == written.tick {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
        let now = self.reading(own);
        if self.moves.len() > 1 {
            self.moves.pop_if(|last| last.tick == now.tick);
        }
        self.moves.push(now);
    }
}

/// Gives the date that a file gets now. From Linux 6.13, a file whose date was looked at gets an exact one at its next
/// change, and no file an earlier one after that. So there this takes the place of a tick.
fn date_a_file() -> Option<i64> {
    // These read the kernel's ticking clock themselves, so their files would get an earlier date.
    const TICKING: [&str; 2] = ["zfs", "bcachefs"];
    static HAS_TICKING: LazyLock<bool> = LazyLock::new(|| {
        fs::read_to_string("/proc/filesystems")
            .map_or(true, |all| all.split_whitespace().any(|it| TICKING.contains(&it)))
    });
    if *HAS_TICKING {
        return None;
    }
    let file = File::from(memfd_create("tuirec", MemfdFlags::CLOEXEC).ok()?);
    let dated = file.metadata().and_then(|_| file.set_len(1)).and_then(|()| file.metadata()).ok()?;
    Some(dated.ctime() * SECOND + dated.ctime_nsec())
}

/// Python compiles a module anew unless its date is exactly the one in the cache, which takes seconds for a large program.
fn is_python(stat: &TracedCall) -> bool {
    let path =
        STATS.iter().find(|(number, _)| *number == stat.number).map(|(_, status)| usize::from(*status > 1));
    let path = path
        .filter(|_| stat.number != libc::SYS_fstat)
        .and_then(|index| stat.read_path(stat.arguments[index]).ok());
    path.is_some_and(|path| path.extension().is_some_and(|extension| extension == "py"))
}
