//! A real program on a real pseudo-terminal.

use std::collections::VecDeque;
use std::io::{PipeReader, pipe};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::process::Child;
use std::sync::Arc;
use std::time::{Duration, Instant};

use portable_pty::{MasterPty, PtySize};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions};

use super::processes::SessionProcesses;
use super::system::{ActivityReader, NetworkGuard, process_table, punctually};
use super::time::Time;
use super::{Activity, Invocation, Program, Usage, without_forks};
use crate::base::error::{Context, Error, Result};
use crate::base::{ExitStatus, Leftovers, Size, TtyMode};

/// How long after the program's exit a background child that keeps the terminal open is still heard.
const LINGER: Duration = Duration::from_millis(250);

/// More than a terminal buffers, so what comes beyond it is not the exited program's.
const MAX_LINGERING_BYTES: usize = 1 << 20;

/// Between asking processes to end and killing them, unless they are at rest before.
const GRACE: Duration = Duration::from_secs(3);

/// Rest must last this long to count: a signal reaches a thread a moment late.
const REST_PROOF: Duration = Duration::from_millis(20);

/// For killed processes to go, in real time.
const DYING: Duration = Duration::from_millis(500);

/// Where the system tells nothing of processes, a program counts as running for this long after input or output.
const ASSUMED_BUSY: Duration = Duration::from_millis(20);

pub struct PtyProgram {
    pty: Box<dyn MasterPty + Send>,
    master: OwnedFd,
    /// Held to learn whether input was read. Closed at the exit, so that the output can end.
    slave: Option<OwnedFd>,
    /// Not reaped before the end, so that its id, which is also the session's, cannot be reused.
    child: Child,
    exit_signal: PipeReader,
    processes: SessionProcesses,
    activity: ActivityReader,
    network: Option<Arc<NetworkGuard>>,
    time: Time,
    /// Input may still be on its way through the terminal.
    is_input_in_transit: bool,
    last_traffic: Instant,
    queue: VecDeque<u8>,
    exit: Option<Exit>,
    is_reaped: bool,
}

struct Exit {
    status: ExitStatus,
    seen: Instant,
    bytes_since: usize,
    output_ended: bool,
}

fn pty_size(size: Size) -> PtySize {
    PtySize { rows: size.rows(), cols: size.cols(), pixel_width: 0, pixel_height: 0 }
}

/// The crate's own writer would type a newline and Ctrl-D when dropped, so only its descriptors are used.
fn open_pty(size: Size) -> Result<(Box<dyn MasterPty + Send>, OwnedFd, OwnedFd)> {
    const ACTION: &str = "open a pseudo-terminal";
    let pair = without_forks(|| portable_pty::native_pty_system().openpty(pty_size(size))).cannot(ACTION)?;
    let (descriptor, name) = pair
        .master
        .as_raw_fd()
        .zip(pair.master.tty_name())
        .ok_or_else(|| Error::system(format!("cannot {ACTION}")))?;
    // SAFETY: `pair.master` owns the descriptor and outlives the borrow.
    let master = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned().cannot(ACTION)?;
    rustix::io::ioctl_fionbio(&master, true).cannot(ACTION)?;
    let slave = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
        .cannot(ACTION)?;
    let mut settings = termios::tcgetattr(&slave).cannot(ACTION)?;
    settings.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&slave, OptionalActions::Now, &settings).cannot(ACTION)?;
    Ok((pair.master, master, slave))
}

fn poll_for(descriptors: &mut [PollFd], timeout: Option<Duration>) -> Result<()> {
    match poll(descriptors, timeout.and_then(|timeout| Timespec::try_from(timeout).ok()).as_ref()) {
        Err(Errno::INTR) => Ok(()),
        other => other.map(drop).cannot("wait for the program"),
    }
}

impl PtyProgram {
    /// `beacon` is a file that is renamed to the program's process id before the program runs.
    pub fn spawn(invocation: &Invocation, size: Size, beacon: Option<&Path>) -> Result<Self> {
        let (pty, master, slave) = open_pty(size)?;
        let (exit_signal, exit_sender) = pipe().cannot("create a pipe")?;
        let time = Time::start(invocation.clock.clone());
        let child = invocation.spawn_on(&slave, beacon)?;
        let pid = Pid::from_child(&child);
        std::thread::spawn(move || {
            let _ = retry_on_intr(|| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
            drop(exit_sender);
        });
        Ok(Self {
            activity: ActivityReader::on(pty.tty_name().unwrap_or_default()),
            network: invocation.network.as_ref().map(|(guard, _)| Arc::clone(guard)),
            pty,
            master,
            slave: Some(slave),
            child,
            exit_signal,
            processes: SessionProcesses::new(pid).on(invocation.clock.clone()),
            time,
            is_input_in_transit: false,
            last_traffic: Instant::now(),
            queue: VecDeque::new(),
            exit: None,
            is_reaped: false,
        })
    }

    fn notice_exit(&mut self) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | WaitIdOptions::NOHANG;
        let status = match waitid(WaitId::Pid(Pid::from_child(&self.child)), options) {
            Ok(None) => return,
            Ok(Some(ended)) => ended
                .terminating_signal()
                .map_or_else(|| ExitStatus::of_code(ended.exit_status().unwrap_or(0)), ExitStatus::of_signal),
            // Someone else reaped it, and its status is lost.
            Err(_) => ExitStatus::of_code(-1),
        };
        self.exit = Some(Exit { status, seen: Instant::now(), bytes_since: 0, output_ended: false });
        // What it left in the background is watched for a while in real time.
        self.time.virtual_clock().inspect(|clock| clock.run_until(self.now() + 2 * LINGER));
        self.slave = None;
        self.queue.clear();
    }

    fn look_at_threads(&mut self) -> Activity {
        let (clock, now) = (self.time.clock.as_deref(), self.time.now());
        let activity = self.activity.read(&mut self.processes, clock, self.master.as_fd(), now);
        let is_held =
            activity != Activity::Busy && self.network.as_ref().is_some_and(|it| it.has_held_a_call());
        if is_held { Activity::Busy } else { activity }
    }

    fn flush_queue(&mut self) {
        while !self.queue.is_empty() {
            match rustix::io::write(&self.master, self.queue.make_contiguous()) {
                Ok(written @ 1..) => {
                    self.queue.drain(..written);
                    self.is_input_in_transit = true;
                }
                Ok(0) | Err(Errno::AGAIN | Errno::INTR) => break,
                Err(_) => self.queue.clear(),
            }
        }
    }

    /// Sends `signals` to all that is left, and gives who that is.
    fn signal_all(&mut self, signals: &[Signal]) -> Vec<Pid> {
        let targets = self.processes.with_descendants();
        for signal in signals {
            let _ = rustix::process::kill_process_group(Pid::from_child(&self.child), *signal);
            for pid in &targets {
                let _ = rustix::process::kill_process(*pid, *signal);
            }
        }
        self.time.look_soon();
        targets
    }

    fn have_ended(&mut self, targets: &mut Vec<Pid>) -> bool {
        targets.retain(|pid| process_table::is_alive(*pid));
        if self.exit.is_none() {
            self.notice_exit();
        }
        targets.is_empty() && self.exit.is_some()
    }

    /// A program may save its work before it exits, and may have to write to its terminal.
    fn await_orderly_end(&mut self, mut targets: Vec<Pid>) {
        let (deadline, mut at_rest_since) = (self.now() + GRACE, None);
        while !self.have_ended(&mut targets) && self.now() < deadline {
            let activity = self.look_at_threads();
            let activity = if self.read(&mut [0; 4096]) > 0 { Activity::Busy } else { activity };
            at_rest_since = at_rest_since.or(Some(self.now())).filter(|_| activity.is_quiet_until(deadline));
            let until = at_rest_since.map_or(deadline, |since| since + REST_PROOF);
            if self.now() >= until {
                return;
            }
            std::thread::sleep(self.time.pass(&activity, until));
        }
    }

    fn kill(&mut self) {
        let (mut targets, start) = (self.signal_all(&[Signal::KILL]), Instant::now());
        while !self.have_ended(&mut targets) && start.elapsed() < DYING {
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    fn reap(&mut self) {
        self.processes.reap_adopted();
        self.time.clock.iter().for_each(|clock| clock.stop_sharing());
        self.is_reaped = true;
        let _ = self.child.try_wait();
    }
}

impl Program for PtyProgram {
    fn now(&self) -> Duration {
        self.time.now()
    }

    fn is_virtual(&self) -> bool {
        self.time.virtual_clock().is_some()
    }

    fn pass_time(&mut self, activity: &Activity, until: Duration) -> Duration {
        self.time.pass(activity, until)
    }

    fn wait(&mut self, mut timeout: Option<Duration>, watched: &[BorrowedFd]) -> Result<Vec<bool>> {
        let mut descriptors: Vec<_> = watched.iter().map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        let writable = if self.queue.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
        match &self.exit {
            Some(Exit { output_ended: true, .. }) => {}
            Some(exit) => {
                let left = LINGER.saturating_sub(exit.seen.elapsed());
                timeout = Some(timeout.map_or(left, |timeout| timeout.min(left)));
                descriptors.push(PollFd::new(&self.master, PollFlags::IN));
            }
            None => descriptors.extend([
                PollFd::new(&self.master, PollFlags::IN | writable),
                PollFd::from_borrowed_fd(self.exit_signal.as_fd(), PollFlags::IN),
            ]),
        }
        match timeout {
            Some(Duration::ZERO) | None => poll_for(&mut descriptors, timeout)?,
            Some(_) => punctually(|| poll_for(&mut descriptors, timeout))?,
        }
        let mut ready: Vec<bool> = descriptors.iter().map(|fd| !fd.revents().is_empty()).collect();
        if ready.get(watched.len() + 1) == Some(&true) {
            self.notice_exit();
        }
        self.flush_queue();
        ready.truncate(watched.len());
        Ok(ready)
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        if self.exit_status().is_some() {
            return 0;
        }
        let result = retry_on_intr(|| rustix::io::read(&self.master, &mut *buffer));
        if result.is_ok() {
            self.time.look_soon();
            self.last_traffic = Instant::now();
        }
        if let Some(exit) = &mut self.exit {
            exit.bytes_since += result.unwrap_or(0);
            exit.output_ended = match result {
                Ok(1..) => exit.bytes_since > MAX_LINGERING_BYTES && exit.seen.elapsed() >= LINGER,
                Err(Errno::AGAIN) => exit.seen.elapsed() >= LINGER,
                _ => true,
            };
        }
        result.unwrap_or(0)
    }

    fn write(&mut self, input: &[u8]) {
        if self.exit.is_none() {
            self.last_traffic = Instant::now();
            self.time.expect_answer();
            self.queue.extend(input);
            self.flush_queue();
        }
    }

    fn queued_input(&self) -> usize {
        self.queue.len()
    }

    fn has_unread_input(&mut self) -> bool {
        let Some(slave) = &self.slave else { return false };
        if self.is_input_in_transit {
            // FIONREAD misses what is on its way. Polling makes the kernel deliver it, unless there is input to read already.
            let mut polled = [PollFd::new(slave, PollFlags::IN)];
            let is_polled = poll_for(&mut polled, Some(Duration::ZERO)).is_ok();
            self.is_input_in_transit = !is_polled || !polled[0].revents().is_empty();
        }
        !self.queue.is_empty() || rustix::io::ioctl_fionread(slave).is_ok_and(|bytes| bytes > 0)
    }

    fn resize(&mut self, size: Size) -> Result<()> {
        self.pty.resize(pty_size(size)).cannot("resize the terminal")
    }

    fn signal(&mut self, signal: crate::base::Signal) {
        let program = Pid::from_child(&self.child);
        if let Some(raw) = Signal::from_named_raw(signal.number()).filter(|_| self.exit.is_none()) {
            let _ = match signal.is_job_control() {
                true => rustix::process::kill_process_group(
                    termios::tcgetpgrp(&self.master).unwrap_or(program),
                    raw,
                ),
                false => rustix::process::kill_process(program, raw),
            };
        }
        self.last_traffic = Instant::now();
        self.time.expect_answer();
    }

    fn tty_mode(&self) -> TtyMode {
        termios::tcgetattr(&self.master).map_or(TtyMode::COOKED, |settings| TtyMode {
            echo: settings.local_modes.contains(LocalModes::ECHO),
            canonical: settings.local_modes.contains(LocalModes::ICANON),
        })
    }

    fn activity(&mut self) -> Activity {
        if self.is_input_in_transit {
            self.has_unread_input();
        }
        let activity = self.look_at_threads();
        // A program that has just exited is not idle: its exit is still to be seen.
        if self.exit.is_none() && activity != Activity::Busy {
            self.notice_exit();
        }
        let is_assumed_busy = || self.last_traffic.elapsed() < ASSUMED_BUSY && !process_table::exists();
        match &self.exit {
            Some(Exit { output_ended: true, .. }) => Activity::Exited,
            Some(_) => Activity::Busy,
            None if activity == Activity::Unknown && is_assumed_busy() => Activity::Busy,
            None => activity,
        }
    }

    fn activity_after_exit(&mut self) -> Activity {
        self.look_at_threads()
    }

    fn usage(&mut self) -> Usage {
        self.processes.usage()
    }

    fn exit_status(&self) -> Option<ExitStatus> {
        self.exit.as_ref().filter(|exit| exit.output_ended).map(|exit| exit.status.clone())
    }

    fn has_exited(&self) -> bool {
        self.exit.is_some()
    }

    fn leftovers(&self) -> Option<Leftovers> {
        Some(super::leftovers::find(
            Pid::from_child(&self.child),
            self.processes.candidates(),
            &self.master,
            self.pty.tty_name().as_deref(),
        ))
    }

    /// Signals come before the terminal is closed: at end of input a shell would run a half-typed command.
    fn end(&mut self) -> ExitStatus {
        if !self.is_reaped {
            let asked = self.signal_all(&[Signal::HUP, Signal::TERM, Signal::CONT]);
            self.await_orderly_end(asked);
            // What was started during one round is caught in the next.
            for _ in 0..4 {
                if self.exit.is_some() && self.processes.with_descendants().is_empty() {
                    break;
                }
                self.kill();
            }
            self.reap();
        }
        let Some(exit) = &mut self.exit else { return ExitStatus::of_signal(libc::SIGKILL) };
        exit.output_ended = true;
        exit.status.clone()
    }

    fn release(&mut self) {
        self.time.clock.iter().for_each(|clock| clock.let_live_on());
        self.reap();
    }

    fn pid(&self) -> Option<u32> {
        Some(self.child.id())
    }
}

impl Drop for PtyProgram {
    fn drop(&mut self) {
        self.end();
    }
}
