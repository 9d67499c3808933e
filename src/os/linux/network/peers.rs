//! Tells a run's own servers from those outside it.

use std::collections::HashSet;
use std::fs;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::calls::{Act, Address, HeldCall};
use crate::os::allowed::Outside;

/// Looking a name up changes nothing, and only the connection that follows tells what the program is after.
const DNS_PORT: u16 = 53;

/// The sockets through which libraries look up users and names, log, and talk to the desktop; and tuirec's own.
const SERVICES: [&str; 13] = [
    "/run/nscd/",
    "/run/systemd/",
    "/run/dbus/",
    "/run/avahi-daemon/",
    "/var/lib/sss/",
    "/dev/log",
    "/.X11-unix/",
    "/wayland-",
    "/pulse/",
    "/pipewire-",
    "/gnupg/",
    "/.gnupg/",
    "/tmp/tuirec-u",
];

/// Those of them that change nothing, whatever they are asked.
const HARMLESS_SERVICES: [&str; 9] = [
    "/run/nscd/",
    "/run/systemd/userdb/",
    "/run/systemd/resolve/",
    "/run/systemd/journal/",
    "/run/avahi-daemon/",
    "/var/lib/sss/",
    "/dev/log",
    "/.X11-unix/",
    "/tmp/tuirec-u",
];

const MAX_ATTEMPTS: usize = 100;

#[derive(Debug, Default)]
pub struct Peers {
    pub allowed_ports: Vec<u16>,
    pub counts_services: bool,
    /// All that the run has bound: the sockets' inodes, the ports that it named, and the files.
    sockets: HashSet<u64>,
    ports: HashSet<u16>,
    files: HashSet<PathBuf>,
    pub attempts: Vec<ConnectionAttempt>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ConnectionAttempt {
    address: Address,
    fate: Outside,
    /// Nothing listened there yet.
    was_closed: bool,
}

impl Peers {
    pub fn attempts(&self, fate: Outside) -> Vec<String> {
        let name = |attempt: &ConnectionAttempt| match &attempt.address {
            // It waited for its own server to start.
            Address::Internet(peer) if attempt.was_closed && self.ports.contains(&peer.port()) => None,
            Address::Internet(peer) => Some(peer.to_string()),
            Address::File(path) => Some(path.display().to_string()),
            Address::Unknown => Some("an address that cannot be read".to_owned()),
        };
        let mut names: Vec<_> = self.attempts.iter().filter(|it| it.fate == fate).filter_map(name).collect();
        names.sort();
        names.dedup();
        names
    }

    #[cfg(feature = "http")]
    pub fn is_own_server(&self, address: SocketAddr) -> Option<bool> {
        let servers = servers_at(address, false);
        (!servers.is_empty()).then(|| servers.iter().all(|server| self.sockets.contains(server)))
    }

    /// Gives the error that the call is to fail with.
    pub fn judge(&mut self, call: &HeldCall, outside: Outside) -> Result<(), Errno> {
        let refuse = |errno| if outside == Outside::Refused { Err(errno) } else { Ok(()) };
        let mut was_closed = false;
        match (&call.address, call.act) {
            (Address::Internet(own), Act::Bind) => {
                self.sockets.extend(call.socket_inode());
                self.ports.insert(own.port());
                return Ok(());
            }
            (Address::File(own), Act::Bind) => {
                self.files.insert(full_path(call, own));
                return Ok(());
            }
            (Address::File(path), _) if !self.is_other_server(call, path) => return Ok(()),
            (Address::Internet(peer), _) if peer.port() == DNS_PORT => return Ok(()),
            (Address::Internet(peer), _) if is_local(peer.ip()) => {
                if self.allowed_ports.contains(&peer.port()) {
                    return Ok(());
                }
                let is_udp = call.is_udp();
                let servers = servers_at(*peer, is_udp);
                was_closed = servers.is_empty();
                if servers.iter().all(|server| self.sockets.contains(server))
                    && (!was_closed || is_udp || outside == Outside::Noted)
                {
                    return Ok(());
                }
            }
            // This sends nothing. The C library does it to sort a name's addresses.
            (Address::Internet(_), Act::Connect) if call.is_udp() => return refuse(Errno::NETUNREACH),
            _ => {}
        }
        let attempt = ConnectionAttempt { address: call.address.clone(), fate: outside, was_closed };
        if self.attempts.len() < MAX_ATTEMPTS && !self.attempts.contains(&attempt) {
            self.attempts.push(attempt);
        }
        refuse(if was_closed { Errno::CONNREFUSED } else { Errno::ACCESS })
    }

    fn is_other_server(&self, call: &HeldCall, path: &Path) -> bool {
        let path = full_path(call, path);
        let text = path.to_string_lossy();
        let is_service = SERVICES.iter().any(|service| text.contains(service))
            || path.ends_with("bus")
            || std::env::var_os("SSH_AUTH_SOCK").is_some_and(|agent| path == agent);
        let is_service =
            is_service && (!self.counts_services || HARMLESS_SERVICES.iter().any(|it| text.contains(it)));
        let seen = call.thread.join("root").join(path.strip_prefix("/").unwrap_or(&path));
        // In a private view, a socket that is not the real one is the run's own, or leads nowhere.
        let identity = |path: &Path| rustix::fs::stat(path).ok().map(|stat| (stat.st_dev, stat.st_ino));
        !is_service
            && path.metadata().is_ok_and(|file| file.file_type().is_socket())
            && !self.files.contains(&path)
            && identity(&path).is_some_and(|it| identity(&seen) == Some(it))
    }
}

fn full_path(call: &HeldCall, path: &Path) -> PathBuf {
    let path = fs::read_link(call.thread.join("cwd")).unwrap_or_default().join(path);
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name))
}

fn is_local(host: IpAddr) -> bool {
    host.is_loopback()
        || host.is_unspecified()
        || (!host.is_multicast() && UdpSocket::bind((host, 0)).is_ok())
}

/// The inodes of the sockets that could take what is sent to `peer`.
fn servers_at(peer: SocketAddr, is_udp: bool) -> Vec<u64> {
    let tables = if is_udp { ["udp", "udp6"] } else { ["tcp", "tcp6"] };
    let tables = tables.map(|name| fs::read_to_string(format!("/proc/self/net/{name}")).unwrap_or_default());
    tables
        .iter()
        .flat_map(|table| table.lines())
        .filter_map(|line| server_in(line, peer.port(), is_udp))
        .collect()
}

fn server_in(line: &str, port: u16, is_udp: bool) -> Option<u64> {
    const LISTENING: &str = "0A";
    let fields: Vec<_> = line.split_whitespace().collect();
    let (_, bound_port) = fields.get(1)?.split_once(':')?;
    let is_server =
        u16::from_str_radix(bound_port, 16) == Ok(port) && (is_udp || *fields.get(3)? == LISTENING);
    fields.get(9).filter(|_| is_server)?.parse().ok()
}
