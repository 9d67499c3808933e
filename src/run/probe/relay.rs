//! Stands between an MCP client and a real server, and sees each line that they exchange.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use crate::os::end_with_caller;
use crate::recording::probe::McpSide;

/// Runs `server` to its end, passes signals on to it, and ends as it did. `log` gets each line before
/// the other side does.
pub fn relay(server: &mut Command, log: impl Fn(McpSide, &[u8]) + Send + Sync + 'static) -> io::Result<u8> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut server = end_with_caller(server).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (pid, log) = (Pid::from_child(&server), Arc::new(log));
    thread::spawn(move || {
        for signal in signals.forever().filter_map(Signal::from_named_raw) {
            let _ = kill_process(pid, signal);
        }
    });
    if let Some(input) = server.stdin.take() {
        let log = Arc::clone(&log);
        thread::spawn(move || copy_lines(io::stdin(), input, |line| log(McpSide::Client, line)));
    }
    if let Some(output) = server.stdout.take() {
        // A client that has gone is the server's to notice.
        let _ = copy_lines(output, io::stdout(), |line| log(McpSide::Server, line));
    }
    let status = server.wait()?;
    if let Some(signal) = status.signal() {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    Ok(status.code().unwrap_or(1) as u8)
}

fn copy_lines(from: impl Read, mut to: impl Write, see: impl Fn(&[u8])) -> io::Result<()> {
    let (mut from, mut line) = (BufReader::new(from), Vec::new());
    while from.read_until(b'\n', &mut line)? > 0 {
        if !line.trim_ascii().is_empty() {
            see(&line);
        }
        to.write_all(&line)?;
        to.flush()?;
        line.clear();
    }
    Ok(())
}
