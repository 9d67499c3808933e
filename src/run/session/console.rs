//! The person at the keyboard, or whatever stands in for them on standard input and output.

use std::io::{IsTerminal, stdin, stdout};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};

use super::hotkeys::{Hotkeys, Typed};
use crate::base::Size;
use crate::base::error::Result;
use crate::os::UserTerminal;
use crate::os::signals::WindowChanges;
use crate::terminal::input::{KeysOrReply, ReplySplitter};
use crate::terminal::screen::sequence::{OutputPiece, SequenceScanner};
use crate::terminal::screen::{Emulator, Query};

/// What the console asks of the session.
pub enum ConsoleRequest {
    Typed(Typed),
    /// The terminal's reply to a query.
    Reply(String),
    TerminalGone,
}

#[derive(Default)]
pub struct Console {
    terminal: Option<UserTerminal>,
    window: Option<WindowChanges>,
    /// Takes the queries out of what is shown, where the replies would not reach us.
    query_filter: Option<SequenceScanner>,
    shows_on_terminal: bool,
    is_reading: bool,
    is_showing: bool,
    /// The end of piped input is typed as Ctrl-D. With no input at all, as from /dev/null, nothing is typed.
    last_piped: Option<u8>,
    splitter: ReplySplitter,
    hotkeys: Hotkeys,
}

impl Console {
    /// Puts the terminal in raw mode until this is dropped. Unless `follows_window`, its size is left alone.
    pub fn open(follows_window: bool) -> Result<Self> {
        let shows_on_terminal = stdout().is_terminal();
        let terminal = UserTerminal::raw()?;
        let mut console = Self {
            window: follows_window.then(WindowChanges::catch).transpose()?,
            query_filter: (shows_on_terminal && terminal.is_none()).then(SequenceScanner::default),
            shows_on_terminal,
            // Piped input starts once the program has settled, as a person's would.
            is_reading: terminal.is_some(),
            is_showing: true,
            terminal,
            ..Self::default()
        };
        if let Some(size) = UserTerminal::size().filter(|_| shows_on_terminal) {
            // The cast's screen starts empty, with the cursor at the top. Scrolling keeps what was there.
            console.write(format!("{}\x1b[H", "\r\n".repeat(size.rows().into())).as_bytes());
        }
        Ok(console)
    }

    /// Takes keys, in raw mode until this is dropped, and shows nothing.
    pub fn keys_only(extra_keys: &'static [char]) -> Result<Self> {
        let hotkeys = Hotkeys::with_extra_keys(extra_keys);
        Ok(Self { terminal: UserTerminal::raw()?, is_reading: true, hotkeys, ..Self::default() })
    }

    pub fn take_hotkey(&mut self) -> Option<char> {
        self.hotkeys.pressed_extra.take()
    }

    /// Whether a real terminal sees the queries and sends its replies to us.
    pub fn is_a_terminal() -> bool {
        stdin().is_terminal() && stdout().is_terminal()
    }

    pub fn has_keyboard(&self) -> bool {
        self.terminal.is_some()
    }

    /// A shell that nobody types at would wait for ever, so it is told of the end of even an empty input.
    pub fn start_reading(&mut self, is_shell: bool) {
        self.is_reading = true;
        self.last_piped = is_shell.then_some(b'\n');
    }

    pub fn input_descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.is_reading.then(rustix::stdio::stdin)
    }

    pub fn window_descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.window.as_ref().map(AsFd::as_fd)
    }

    pub fn window_size(&self) -> Option<Size> {
        self.window.as_ref()?.clear();
        UserTerminal::size()
    }

    pub fn expect_reply(&mut self, query: &Query) {
        self.splitter.expect(query);
    }

    pub fn read(&mut self) -> Vec<ConsoleRequest> {
        let mut buffer = [0; 4096];
        let bytes = match retry_on_intr(|| rustix::io::read(stdin(), &mut buffer)) {
            Ok(length @ 1..) => &buffer[..length],
            Err(Errno::AGAIN) => return Vec::new(),
            _ => {
                self.is_reading = false;
                return match self.last_piped {
                    _ if self.has_keyboard() => vec![ConsoleRequest::TerminalGone],
                    // The first Ctrl-D only ends a line that has no end.
                    Some(b'\n') => vec![ConsoleRequest::Typed(Typed::Keys(b"\x04".into()))],
                    Some(_) => vec![ConsoleRequest::Typed(Typed::Keys(b"\x04\x04".into()))],
                    None => Vec::new(),
                };
            }
        };
        if !self.has_keyboard() {
            self.last_piped = bytes.last().copied();
            return vec![ConsoleRequest::Typed(Typed::Keys(bytes.to_vec()))];
        }
        let mut requests = Vec::new();
        for arrival in self.splitter.split(bytes) {
            match arrival {
                KeysOrReply::Reply(reply) => requests.push(ConsoleRequest::Reply(reply)),
                KeysOrReply::Keys(keys) => {
                    requests.extend(self.hotkeys.read(&keys).into_iter().map(ConsoleRequest::Typed))
                }
            }
        }
        requests
    }

    /// Passes output on: `bytes` as they came, which decode to `text`.
    pub fn show(&mut self, bytes: &[u8], text: &str) {
        let Some(filter) = &mut self.query_filter else { return self.write(bytes) };
        let mut shown = String::new();
        filter.scan(text, |piece| match piece {
            OutputPiece::Sequence(sequence) if !Query::asked_by(sequence).is_empty() => {}
            OutputPiece::Text(text) | OutputPiece::Sequence(text) => shown += text,
        });
        self.write(shown.as_bytes());
    }

    /// Tells of secret typing or a pause, without touching the program's screen. `None` is the terminal's own colour.
    pub fn colour_cursor(&mut self, colour: Option<&str>) {
        if self.shows_on_terminal {
            self.write(
                colour.map_or("\x1b]112\x07".to_owned(), |colour| format!("\x1b]12;{colour}\x07")).as_bytes(),
            );
        }
    }

    /// Undoes what the program left set. `shown` has followed its output.
    pub fn close(mut self, shown: &Emulator) {
        if self.shows_on_terminal {
            self.write(shown.undo().as_bytes());
        }
    }

    fn write(&mut self, mut bytes: &[u8]) {
        while self.is_showing && !bytes.is_empty() {
            match rustix::io::write(stdout(), bytes) {
                Ok(written) => bytes = &bytes[written..],
                // Another program may have left the terminal non-blocking.
                Err(Errno::AGAIN) => drop(poll(&mut [PollFd::new(&stdout(), PollFlags::OUT)], None)),
                Err(Errno::INTR) => {}
                // With nobody watching, the recording goes on.
                Err(_) => self.is_showing = false,
            }
        }
    }
}
