//! Where a socket of the program leads, from the kernel's sock_diag(7). That needs no access to the process, which
//! Docker would refuse.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, socket_with};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const HEADER_BYTES: usize = 16;
const LISTEN: u8 = 10;
const ALL_STATES: [u8; 4] = [0xff; 4];
const NO_COOKIE: [u8; 8] = [0xff; 8];

pub enum Socket {
    /// Anybody may call it.
    Listening,
    /// A Unix socket that anybody may send to, until it is connected.
    Unconnected,
    /// With the inode of the far end, which is 0 until that is accepted.
    Unix {
        peer: u32,
    },
    /// A TCP connection within this machine, with nothing on its way.
    Loopback {
        peer: u32,
        port: u16,
    },
    Other,
}

/// A TCP connection as the kernel names it: its family, and an `inet_diag_sockid`.
type Connection = (u8, [u8; 48]);

#[derive(Default)]
pub struct Sockets {
    link: Option<OwnedFd>,
    /// By inode. Finding one takes a list of them all.
    connections: HashMap<u32, Connection>,
}

impl Sockets {
    /// `link` is the descriptor in `/proc`.
    pub fn look_up(&mut self, link: &Path, inode: u32) -> Socket {
        let mut protocol = [0; 32];
        let _ = rustix::fs::getxattr(link, "system.sockprotoname", &mut protocol);
        // Go listens with multipath TCP, whose first path is an ordinary socket.
        let socket = match protocol.strip_prefix(b"MP").unwrap_or(&protocol) {
            [b'U', b'N', b'I', b'X', ..] => self.unix(inode),
            [b'T', b'C', b'P', b'v', b'6', ..] => self.tcp(libc::AF_INET6 as u8, inode),
            [b'T', b'C', b'P', ..] => self.tcp(libc::AF_INET as u8, inode),
            _ => None,
        };
        socket.unwrap_or(Socket::Other)
    }

    fn unix(&mut self, inode: u32) -> Option<Socket> {
        const SHOW_PEER: u32 = 4;
        const PEER: u16 = 2;
        // A `unix_diag_req`, which is answered with a `unix_diag_msg` of 16 bytes.
        let family = [libc::AF_UNIX as u8, 0, 0, 0];
        let request =
            [&family[..], &ALL_STATES, &inode.to_ne_bytes(), &SHOW_PEER.to_ne_bytes(), &NO_COOKIE].concat();
        let answer = self.ask(&request, 0)?.pop()?;
        Some(match attribute(answer.get(16..)?, PEER) {
            Some(peer) => Socket::Unix { peer: number_at(peer, 0)? },
            None if answer[2] == LISTEN => Socket::Listening,
            None => Socket::Unconnected,
        })
    }

    fn tcp(&mut self, family: u8, inode: u32) -> Option<Socket> {
        if !self.connections.contains_key(&inode) {
            let all = self.ask(&tcp_request((family, [0; 48])), libc::NLM_F_DUMP as u16)?;
            let own = all.iter().find(|answer| inode_in(answer) == Some(inode))?;
            self.connections.insert(inode, (family, own.get(4..52)?.try_into().ok()?));
        }
        let (_, id) = self.connections[&inode];
        let own = self.ask(&tcp_request((family, id)), 0)?.pop()?;
        if own.get(1) == Some(&LISTEN) {
            return Some(Socket::Listening);
        }
        // The two ports and the two addresses change places.
        let reverse = [&id[2..4], &id[..2], &id[20..36], &id[4..20], &id[36..40], &NO_COOKIE].concat();
        let peer = self.ask(&tcp_request((family, reverse.try_into().ok()?)), 0)?.pop()?;
        let address = match family == libc::AF_INET as u8 {
            true => IpAddr::from(<[u8; 4]>::try_from(&id[20..24]).ok()?),
            false => IpAddr::from(<[u8; 16]>::try_from(&id[20..36]).ok()?),
        };
        let port = if address.to_canonical() == Ipv4Addr::LOCALHOST {
            u16::from_be_bytes([id[2], id[3]])
        } else {
            0
        };
        let is_settled = peer.get(1) != Some(&LISTEN) && has_sent_all(&own) && has_sent_all(&peer);
        is_settled.then_some(Socket::Loopback { peer: inode_in(&peer)?, port })
    }

    /// The bodies of the kernel's answers. `None` after an error, as for a socket that it does not know.
    fn ask(&mut self, body: &[u8], flags: u16) -> Option<Vec<Vec<u8>>> {
        let open = || {
            socket_with(
                AddressFamily::NETLINK,
                SocketType::RAW,
                SocketFlags::CLOEXEC,
                Some(netlink::SOCK_DIAG),
            )
        };
        let link = self.link.take().or_else(|| open().ok())?;
        let link = &*self.link.insert(link);
        let length = (HEADER_BYTES + body.len()) as u32;
        let flags_sent = (flags | libc::NLM_F_REQUEST as u16).to_ne_bytes();
        let request =
            [&length.to_ne_bytes()[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &flags_sent, &[0; 8], body];
        rustix::net::send(link, &request.concat(), SendFlags::empty()).ok()?;
        let (mut answers, mut buffer) = (Vec::new(), [0; 1 << 13]);
        loop {
            let (length, _) = rustix::net::recv(link, &mut buffer, RecvFlags::DONTWAIT).ok()?;
            let mut rest = &buffer[..length];
            while let Some(length) = number_at(rest, 0).map(|length| length as usize) {
                match number_at(rest, 4)? as u16 {
                    SOCK_DIAG_BY_FAMILY => answers.push(rest.get(HEADER_BYTES..length)?.to_vec()),
                    kind => return (kind == libc::NLMSG_DONE as u16).then_some(answers),
                }
                rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
            }
            if flags == 0 {
                return Some(answers);
            }
        }
    }
}

/// The user who has the TCP socket from `own` to `peer` on this machine. One that is closed counts as root's.
#[cfg(feature = "http")]
pub fn owner_of_socket(own: std::net::SocketAddrV4, peer: std::net::SocketAddrV4) -> Option<u32> {
    let [ports, addresses] = [
        [own, peer].map(|end| end.port().to_be_bytes()).concat(),
        [own, peer].map(|end| [&end.ip().octets()[..], &[0; 12]].concat()).concat(),
    ];
    let id = [&ports[..], &addresses, &[0; 4], &NO_COOKIE].concat().try_into().ok()?;
    number_at(&Sockets::default().ask(&tcp_request((libc::AF_INET as u8, id)), 0)?.pop()?, 64)
}

/// An `inet_diag_req_v2` that asks for `tcp_info`. It is answered with an `inet_diag_msg` of 72 bytes.
fn tcp_request((family, id): Connection) -> Vec<u8> {
    [&[family, libc::IPPROTO_TCP as u8, 1 << (TCP_INFO - 1), 0][..], &ALL_STATES, &id].concat()
}

const TCP_INFO: u16 = 2;

fn inode_in(answer: &[u8]) -> Option<u32> {
    number_at(answer, 68)
}

/// Nagle's algorithm keeps the body of a request back for up to 40 ms, while both ends sleep.
fn has_sent_all(answer: &[u8]) -> bool {
    const NOT_SENT_BYTES: usize = 144;
    let info = answer.get(72..).and_then(|attributes| attribute(attributes, TCP_INFO));
    info.and_then(|info| number_at(info, NOT_SENT_BYTES)).unwrap_or(0) == 0
}

fn number_at(bytes: &[u8], place: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(place..)?.first_chunk()?))
}

/// Each starts with its length and its kind, in 16 bits each.
fn attribute(mut attributes: &[u8], kind: u16) -> Option<&[u8]> {
    loop {
        let head = number_at(attributes, 0)?;
        let length = usize::from(head as u16).max(4);
        if (head >> 16) as u16 == kind {
            return attributes.get(4..length);
        }
        attributes = attributes.get(length.next_multiple_of(4)..)?;
    }
}
