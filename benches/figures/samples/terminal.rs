//! The samples' TUI framework, which has mutations of its own.

use std::io::{Write, stdin, stdout};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{self, LocalModes, OptionalActions, Termios};

use super::mutation::{has, in_background, pick, sleep};

pub struct Terminal {
    found: Termios,
}

impl Terminal {
    pub fn open(modes: &str) -> Self {
        sleep(pick(0, [("starts-slower", 300)]));
        let found = termios::tcgetattr(stdin()).unwrap();
        let mut raw = found.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw).unwrap();
        print(modes);
        if has("asks-for-attributes") {
            print("\x1b[c");
            read_key();
        }
        Self { found }
    }

    pub fn close(mut self, modes: &str) {
        print(modes);
        if has("leaves-echo-off") {
            self.found.local_modes -= LocalModes::ECHO;
        }
        if !has("leaves-raw") {
            termios::tcsetattr(stdin(), OptionalActions::Now, &self.found).unwrap();
        }
        if has("leaves-child") {
            in_background("exec sleep 20");
        }
        if has("leaves-nohup-child") {
            in_background("exec nohup sleep 20 > /dev/null 2>&1");
            sleep(50);
        }
    }
}

pub fn print(text: &str) {
    let mut out = stdout().lock();
    for piece in text.as_bytes().chunks(pick(usize::MAX, [("writes-in-pieces", 7)])) {
        out.write_all(piece).and_then(|()| out.flush()).unwrap();
    }
}

/// `cursor` is a row and a column, counted from 1.
pub fn draw(rows: &[String], cursor: (usize, usize)) {
    let end = pick("", [("pads-rows", "   "), ("colours-blanks", "\x1b[31m  \x1b[m")]);
    let mut rows: Vec<_> =
        rows.iter().zip(1..).map(|(text, row)| format!("\x1b[{row}H{text}{end}")).collect();
    if has("draws-upwards") {
        rows.reverse();
    }
    let mut frame = format!("\x1b[H\x1b[J{}\x1b[{};{}H", rows.concat(), cursor.0, cursor.1);
    if has("spells-out-resets") {
        frame = frame.replace("\x1b[m", "\x1b[22;24;27;39;49m");
    }
    if has("synchronises-updates") {
        frame = format!("\x1b[?2026h{frame}\x1b[?2026l");
    }
    for _ in 0..pick(1, [("draws-twice", 2)]) {
        print(&frame);
    }
}

pub fn read_key() -> String {
    let mut buffer = [0; 64];
    match rustix::io::read(stdin(), &mut buffer) {
        Ok(length @ 1..) => String::from_utf8_lossy(&buffer[..length]).into_owned(),
        _ => std::process::exit(1),
    }
}

pub fn read_key_within(time: Duration) -> Option<String> {
    let (input, time) = (stdin(), Timespec::try_from(time).unwrap());
    (poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&time)) == Ok(1)).then(read_key)
}
