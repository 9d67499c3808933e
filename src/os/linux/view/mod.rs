//! A mount namespace in which writes go to overlays, and so are thrown away with it.
//!
//! A forked child builds it and exits. Descriptors keep it alive, and each command joins it before it runs.

mod mounts;
mod tree;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, getegid, geteuid};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::helpers::{close_all_but, reap_in_background};
use crate::os::allowed::Layout;
use crate::os::forks::without_forks;

/// What the child says, each on a line. Any other line is an error's text.
const NEEDS_IDS: &str = "needs ids";
const READY: &str = "ready";

const EVERY_ID: &str = "0 0 4294967295";

#[derive(Debug)]
pub struct Namespace {
    /// `None` where the caller can mount by itself.
    user: Option<File>,
    mount: File,
    root: File,
}

impl Namespace {
    /// Without `may_map_user`, it fails for a caller that cannot mount. No setuid program works in a user namespace.
    pub fn create(layout: &Layout, may_map_user: bool) -> io::Result<Self> {
        let (link, childs_link) = UnixStream::pair()?;
        // SAFETY: the child takes no lock but the allocator's, which `fork` leaves usable, and never returns.
        let child = match without_forks(|| unsafe { libc::fork() }) {
            0 => build_and_exit(&childs_link, layout, may_map_user),
            pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?,
        };
        drop(childs_link);
        let namespace = Self::take_from(child, &link);
        let _ = link.shutdown(Shutdown::Both);
        reap_in_background(child);
        namespace
    }

    fn take_from(child: Pid, mut link: &UnixStream) -> io::Result<Self> {
        let process = super::process_table::folder_of(child);
        let mut user = None;
        for line in BufReader::new(link).lines() {
            match &*line? {
                NEEDS_IDS => {
                    map_ids(&process)?;
                    user = Some(File::open(process.join("ns/user"))?);
                    link.write_all(b"\n")?;
                }
                READY => {
                    let (mount, root) =
                        (File::open(process.join("ns/mnt"))?, File::open(process.join("root"))?);
                    return Ok(Self { user, mount, root });
                }
                error => return Err(io::Error::other(error)),
            }
        }
        Err(io::Error::other("the process that mounts was killed"))
    }

    /// The namespace's `/`, as this process can reach it. An absolute link below it leads to the real files.
    pub fn root(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.root.as_raw_fd()).into()
    }

    /// Makes `command` start in the namespace, in `folder`.
    pub(in crate::os) fn join(&self, command: &mut Command, folder: &Path) -> io::Result<()> {
        let user = self.user.as_ref().map(File::try_clone).transpose()?;
        let (mount, folder) = (self.mount.try_clone()?, mounts::c_path(folder)?);
        // The folder may exist only in the namespace.
        command.current_dir("/");
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                if let Some(user) = &user {
                    move_into_link_name_space(user.as_fd(), Some(LinkNameSpaceType::User))?;
                }
                move_into_link_name_space(mount.as_fd(), Some(LinkNameSpaceType::Mount))?;
                Ok(rustix::process::chdir(&*folder)?)
            });
        }
        Ok(())
    }
}

/// Root can map every id. Anyone else maps only their own, and sees other users' files as nobody's.
fn map_ids(process: &Path) -> io::Result<()> {
    for (map, own) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
        if fs::write(process.join(map), EVERY_ID).is_err() {
            fs::write(process.join("setgroups"), "deny")?;
            fs::write(process.join(map), format!("{own} {own} 1"))?;
        }
    }
    Ok(())
}

fn build_and_exit(mut link: &UnixStream, layout: &Layout, may_map_user: bool) -> ! {
    let _ = std::panic::catch_unwind(AssertUnwindSafe(|| {
        let _ = match build(link, layout, may_map_user) {
            Ok(()) => writeln!(link, "{READY}"),
            Err(error) => writeln!(link, "{error}"),
        };
        let _ = link.read_to_end(&mut Vec::new());
    }));
    // SAFETY: it ends the child without running the parent's destructors.
    unsafe { libc::_exit(0) }
}

fn build(mut link: &UnixStream, layout: &Layout, may_map_user: bool) -> io::Result<()> {
    // SAFETY: this process exits with no destructor run for what it has inherited.
    unsafe { close_all_but(&[link.as_raw_fd()]) }?;
    // SAFETY: a system call with no pointers, in a process with one thread.
    let unshare = |flags| mounts::checked(unsafe { libc::unshare(flags) }.into());
    let needs_user = unshare(libc::CLONE_NEWNS).is_err();
    if needs_user && !may_map_user {
        return Err(io::Error::other("the program gains privileges, which a user namespace forbids"));
    }
    if needs_user {
        unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS)
            .map_err(|cause| io::Error::other(format!("no user namespace is allowed: {cause}")))?;
        writeln!(link, "{NEEDS_IDS}")?;
        link.read_exact(&mut [0])?;
    }
    let maps_every_id = fs::read_to_string("/proc/self/uid_map")
        .map_or(true, |map| map.split_whitespace().eq(EVERY_ID.split(' ')));
    tree::build(layout, tree::Powers { is_real_root: !needs_user && maps_every_id, maps_every_id })
}
