//! Has the kernel hold a child to what it is allowed: Landlock, a seccomp filter, and none of root's powers.

mod filter;

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::allowed::Allowed;

/// The first version that keeps signals in, that of Linux 6.12.
const OLDEST: ABI = ABI::V6;

/// Writing to these changes nothing. `/dev/tty` is each process's own terminal.
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// The error says what the system lacks.
pub fn check_confinement() -> Result<(), &'static str> {
    let ruleset = handling(OLDEST).and_then(Ruleset::create);
    ruleset.map(drop).map_err(|_| "it needs Linux 6.12 or later, with Landlock turned on")
}

/// Forbids all that this version of Landlock can, except reading and running files. Fails on an older kernel.
fn handling(version: ABI) -> Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(version))?
        .handle_access(AccessNet::from_all(version))?
        .scope(Scope::from_all(version))
}

/// Confines what `command` starts. `output` is its terminal or file, which it may open again by name.
pub(super) fn confine(command: &mut Command, allowed: &Allowed, output: BorrowedFd) -> io::Result<()> {
    let version = [ABI::V10, ABI::V9].into_iter().find(|version| handling(*version).is_ok());
    confine_with(version.unwrap_or(OLDEST), command, allowed, output)
}

fn confine_with(
    version: ABI,
    command: &mut Command,
    allowed: &Allowed,
    output: BorrowedFd,
) -> io::Result<()> {
    let ruleset: Option<OwnedFd> = ruleset(version, allowed, output).map_err(io::Error::other)?.into();
    let ruleset = ruleset.ok_or(io::ErrorKind::Unsupported)?;
    // Where Landlock cannot tell Docker's socket from the program's own, it gets all or none.
    let guards_sockets = AccessFs::from_write(version).contains(AccessFs::ResolveUnix);
    let filter = filter::filter(guards_sockets || allowed.needs_socket);
    // SAFETY: the closure makes only system calls, which are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            // This also keeps `sudo` and any other program from gaining powers.
            filter.install()?;
            drop_powers()?;
            match libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        });
    }
    Ok(())
}

fn ruleset(version: ABI, allowed: &Allowed, output: BorrowedFd) -> Result<RulesetCreated, RulesetError> {
    let writing = AccessFs::from_write(version);
    let on_file = writing & AccessFs::from_file(version);
    let mut ruleset = handling(version)?
        .create()?
        .add_rules(path_beneath_rules(&allowed.folders, writing))?
        .add_rules(path_beneath_rules(DEVICES, on_file))?
        .add_rules(path_beneath_rules(&allowed.socket, on_file))?
        .add_rule(PathBeneath::new(output, on_file))?;
    for port in &allowed.ports {
        ruleset = ruleset.add_rule(NetPort::new(*port, AccessNet::ConnectTcp))?;
    }
    Ok(ruleset)
}

/// Root could set the clock or turn the machine off. It goes on passing the modes of files, as when it recorded.
fn drop_powers() -> io::Result<()> {
    let kept = rustix::thread::capabilities(None)?.effective & CapabilitySet::DAC_OVERRIDE;
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(rustix::thread::set_capabilities(None, sets)?)
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    #[test]
    #[ignore = "needs Linux 6.12 with Landlock"]
    fn a_kernel_that_cannot_guard_unix_sockets_gives_them_only_to_probes() {
        let (folder, output) = (tempfile::tempdir().unwrap(), tempfile::tempfile().unwrap());
        let socket = folder.path().join("socket");
        let _listener = UnixListener::bind(&socket).unwrap();
        let connect = |needs_socket: bool| {
            let (mut command, socket) = (Command::new("true"), socket.clone());
            let allowed = Allowed { needs_socket, ..Allowed::default() };
            confine_with(OLDEST, &mut command, &allowed, output.as_fd()).unwrap();
            // SAFETY: connecting makes only system calls.
            unsafe { command.pre_exec(move || UnixStream::connect(&socket).map(drop)) };
            let child = crate::pty::without_forks(|| command.spawn());
            child.and_then(|mut child| child.wait()).map(|status| status.success()).map_err(|it| it.kind())
        };
        assert_eq!([connect(false), connect(true)], [Err(io::ErrorKind::PermissionDenied), Ok(true)]);
    }
}
