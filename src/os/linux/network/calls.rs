//! The system calls that name an address: the filter that holds them, and what each one asks for.

use std::fs::File;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use libc::{SYS_bind, SYS_connect, SYS_sendmmsg, SYS_sendmsg, SYS_sendto};
use rustix::event::PollFlags;
use rustix::io::Errno;

use crate::os::allowed::Outside;
use crate::os::system::seccomp::{Filter, IS_NATIVE, argument_has, argument_is, call};

/// As a fourth argument, which `sendmsg` does not have, it lets the call pass: nobody could answer the one
/// that hands the filter over.
const PASS: i32 = 0x7475_6972;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Internet(SocketAddr),
    /// A Unix socket's file, as the program named it.
    File(PathBuf),
    /// The process lets nobody read its memory.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Bind,
    Connect,
    Send,
}

pub struct HeldCall {
    pub act: Act,
    pub address: Address,
    /// In `/proc`.
    pub thread: PathBuf,
    descriptor: u32,
}

impl HeldCall {
    fn socket(&self) -> PathBuf {
        self.thread.join(format!("fd/{}", self.descriptor))
    }

    pub fn socket_inode(&self) -> Option<u64> {
        self.socket().metadata().ok().map(|socket| socket.ino())
    }

    pub fn is_udp(&self) -> bool {
        let mut name = [0; 32];
        rustix::fs::getxattr(self.socket(), "system.sockprotoname", &mut name).is_ok()
            && name.starts_with(b"UDP")
    }
}

pub fn filter(outside: Outside) -> Filter {
    let (held, allowed) = (libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW);
    let mut rules = vec![
        (vec![!IS_NATIVE], allowed),
        (vec![call(SYS_connect)], held),
        (vec![call(SYS_bind)], held),
        (vec![call(SYS_sendto), !argument_is(5, 0)], held),
        (vec![call(SYS_sendmsg), argument_is(3, PASS)], allowed),
        (vec![call(SYS_sendmsg), argument_has(2, libc::MSG_FASTOPEN)], held),
    ];
    if outside == Outside::Refused {
        // A filter cannot see whether these have an address, so they are held only where it matters most.
        rules.extend([SYS_sendmsg, SYS_sendmmsg].map(|number| (vec![call(number)], held)));
        // A ring's operations pass no filter. Programs do without a call that the kernel lacks.
        rules.push((vec![call(libc::SYS_io_uring_setup)], libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32));
    }
    Filter::new(rules)
}

/// Leaves a filter on the calling thread.
pub fn can_be_held() -> bool {
    // Linux 5.5 can let a held call go on. An older one refuses the flag before it looks for the call.
    let is_unknown = |error: io::Error| error.kind() == io::ErrorKind::NotFound;
    Filter::new([])
        .install_with_listener()
        .is_ok_and(|filter| respond(&filter, 0, Ok(())).is_err_and(is_unknown))
}

/// It does not allocate.
pub fn send_descriptor(link: BorrowedFd, mut byte: u8, descriptor: BorrowedFd) -> io::Result<()> {
    let mut data = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let (mut control, length) = ([0u64; 4], size_of::<i32>() as u32);
    // SAFETY: `control` is aligned for a header and has room for one with a descriptor. The kernel only reads.
    unsafe {
        let mut message: libc::msghdr = std::mem::zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
        (message.msg_control, message.msg_controllen) =
            (control.as_mut_ptr().cast(), libc::CMSG_SPACE(length) as _);
        let header = libc::CMSG_FIRSTHDR(&raw const message);
        ((*header).cmsg_level, (*header).cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        (*header).cmsg_len = libc::CMSG_LEN(length) as _;
        libc::CMSG_DATA(header).cast::<i32>().write_unaligned(descriptor.as_raw_fd());
        match libc::syscall(SYS_sendmsg, link.as_raw_fd(), &raw const message, libc::MSG_NOSIGNAL, PASS) {
            1 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Answers the call that `filter` holds, if `event` says that there is one. Gives whether a process still has the filter.
pub fn answer(
    filter: &OwnedFd,
    event: Option<PollFlags>,
    judge: impl FnOnce(&HeldCall) -> Result<(), Errno>,
) -> bool {
    let event = event.unwrap_or(PollFlags::empty());
    if !event.contains(PollFlags::IN) {
        return event.is_empty();
    }
    // SAFETY: the struct is plain data, which the kernel wants zeroed and then fills.
    let mut held: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: as above. It fails if a signal has interrupted the call meanwhile.
    if unsafe { libc::ioctl(filter.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut held) } == 0 {
        let _ = respond(filter, held.id, call_of(&held).map_or(Ok(()), |call| judge(&call)));
    }
    true
}

fn respond(filter: &OwnedFd, id: u64, verdict: Result<(), Errno>) -> io::Result<()> {
    let (error, flags) = match verdict {
        Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Err(errno) => (-errno.raw_os_error(), 0),
    };
    let response = libc::seccomp_notif_resp { id, val: 0, error, flags };
    // SAFETY: the kernel only reads `response`.
    match unsafe { libc::ioctl(filter.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// `None` if it names no address of the internet or of a file.
fn call_of(held: &libc::seccomp_notif) -> Option<HeldCall> {
    let (thread, arguments) = (PathBuf::from(format!("/proc/{}", held.pid)), held.data.args);
    let number = libc::c_long::from(held.data.nr);
    let act = match number {
        libc::SYS_bind => Act::Bind,
        libc::SYS_connect => Act::Connect,
        _ => Act::Send,
    };
    let address = match File::open(thread.join("mem")) {
        Ok(memory) => {
            let (at, length) = match number {
                libc::SYS_bind | libc::SYS_connect => (arguments[1], arguments[2] as u32),
                libc::SYS_sendto => (arguments[4], arguments[5] as u32),
                // A message starts with the place of its address, and its length.
                _ => {
                    let mut head = [0; 12];
                    memory.read_exact_at(&mut head, arguments[1]).ok()?;
                    (u64::from_ne_bytes(*head.first_chunk()?), u32::from_ne_bytes(*head.last_chunk()?))
                }
            };
            let mut bytes = vec![0; (length as usize).min(size_of::<libc::sockaddr_storage>())];
            memory.read_exact_at(&mut bytes, at).ok()?;
            address_in(&bytes)?
        }
        Err(cause) if act == Act::Connect && cause.kind() == io::ErrorKind::PermissionDenied => {
            Address::Unknown
        }
        Err(_) => return None,
    };
    Some(HeldCall { act, address, thread, descriptor: arguments[0] as u32 })
}

fn address_in(bytes: &[u8]) -> Option<Address> {
    use std::os::unix::ffi::OsStrExt;
    let (family, rest) = bytes.split_first_chunk()?;
    let host = match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => IpAddr::from(*rest.get(2..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*rest.get(6..)?.first_chunk::<16>()?).to_canonical(),
        libc::AF_UNIX => {
            let path = rest.split(|byte| *byte == 0).next().filter(|path| !path.is_empty())?;
            return Some(Address::File(std::ffi::OsStr::from_bytes(path).into()));
        }
        _ => return None,
    };
    Some(Address::Internet(SocketAddr::new(host, u16::from_be_bytes(*rest.first_chunk()?))))
}
