//! A small TUI for tests and benchmarks. `QUIRKS` lists, with commas, the quirks and regressions to have.
//!
//! Keys: `j` and `k` move, `p` shows a popup until the next key, `l` prints a log of 200 lines, `i` takes
//! a line of text, `?` asks the terminal where the cursor is, and `q` exits. The last row names each read.

use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write, stdin, stdout};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::termios::{self, OptionalActions, QueueSelector};

fn has(quirk: &str) -> bool {
    std::env::var("QUIRKS").is_ok_and(|quirks| quirks.split(',').any(|one| one == quirk))
}

fn either(quirk: &str, changed: &'static str, usual: &'static str) -> &'static str {
    if has(quirk) { changed } else { usual }
}

fn print(text: &str) {
    let mut out = stdout().lock();
    out.write_all(text.replace('\n', "\r\n").as_bytes()).and_then(|()| out.flush()).unwrap();
}

#[derive(Default)]
struct App {
    selected: usize,
    has_popup: bool,
    /// While a line is being typed.
    draft: Option<String>,
    status: String,
}

impl App {
    fn draw(&self) {
        let title = either("attribute", "\x1b[4m", "\x1b[1m");
        let mut screen = format!("\x1b[H\x1b[J{title}Quirky\x1b[m, a list of things to choose from\n");
        for (index, item) in
            ["apples", either("text", "peaks", "pears"), either("wide", "世畍", "世界")].iter().enumerate()
        {
            screen += &match index == self.selected {
                true => format!("{}> {item}\x1b[m\n", either("colour", "\x1b[33m", "\x1b[32m")),
                false => format!("  {item}\n"),
            };
        }
        if self.has_popup {
            screen += either("popup", "[ Not saved ]\n", "[ Saved ]\n");
        }
        if has("pid") {
            screen += &format!("pid {}\n", std::process::id());
        }
        screen += &self.draft.as_ref().map_or(self.status.clone(), |draft| format!("new: {draft}"));
        print(&(screen + either("cursor", "\x1b[C", "")));
    }

    /// `quiet` is the time since the read before.
    fn take(&mut self, keys: &str, quiet: Duration) {
        self.has_popup = false;
        self.status = format!("read {}", keys.escape_default());
        match (keys, &mut self.draft) {
            ("\r", Some(draft)) if has("paste") && quiet < Duration::from_millis(120) => draft.push('⏎'),
            ("\r", Some(draft)) => {
                self.status = format!("submitted {} characters", draft.chars().count());
                self.draft = None;
            }
            (text, Some(draft)) => *draft += text,
            ("j", _) => self.selected = (self.selected + 1) % 3,
            ("k", _) => self.selected = (self.selected + 2) % 3,
            ("i", _) => self.draft = Some(String::new()),
            ("l", _) => {
                let line = |number| {
                    format!(
                        "\nlog {number} {}",
                        if number == 2 { either("scrolled", "bad", "ok") } else { "ok" }
                    )
                };
                print(&(1..=200).map(line).collect::<String>());
            }
            ("?", _) => print("\x1b[3;7H\x1b[6n"),
            ("p", _) => {
                self.has_popup = true;
                fail_at_popup();
            }
            ("q", _) if has("signal") => std::process::abort(),
            ("q", _) => std::process::exit(if has("exit") { 3 } else { 0 }),
            _ => {}
        }
    }
}

fn fail_at_popup() {
    if has("crash-once") && std::fs::File::create_new(std::env::var_os("CRASH_FILE").unwrap()).is_ok() {
        std::process::abort();
    }
    if has("hang") {
        sleep(Duration::from_secs(3600));
    }
}

fn fail_late() {
    let after_a_moment = |act: fn()| {
        std::thread::spawn(move || {
            sleep(Duration::from_millis(100));
            act();
        });
    };
    if has("late-error") {
        after_a_moment(|| print("\x1b7\x1b[9HERROR\x1b8"));
    }
    if has("late-crash") {
        after_a_moment(|| std::process::abort());
    }
}

/// As programs do that ask a server before they set up their terminal, which drops what was typed.
fn ask_server() {
    if let Ok(address) = std::env::var("SERVER") {
        std::net::TcpStream::connect(address).and_then(|mut server| server.read_exact(&mut [0])).unwrap();
        termios::tcflush(stdin(), QueueSelector::IFlush).unwrap();
    }
}

pub fn main() {
    ask_server();
    let mut mode = termios::tcgetattr(stdin()).unwrap();
    mode.make_raw();
    termios::tcsetattr(stdin(), OptionalActions::Now, &mode).unwrap();
    print(either("kitty", "\x1b[>1u", ""));
    print("\x1b[?1000h\x1b[?1006h");
    let (mut app, mut last_read) = (App::default(), Instant::now());
    app.draw();
    if has("spinner") {
        std::thread::spawn(|| {
            for frame in "|/-\\".chars().cycle() {
                print(&format!("\x1b7\x1b[1;60H{frame}\x1b8"));
                sleep(Duration::from_millis(10));
            }
        });
    }
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = rustix::io::read(stdin(), &mut buffer) {
        let quiet = std::mem::replace(&mut last_read, Instant::now()).elapsed();
        if has("deaf") && app.has_popup && quiet < Duration::from_millis(500) {
            continue;
        }
        if has("delayed") {
            sleep(Duration::from_millis(200));
        }
        if has("slow") {
            sleep(Duration::from_millis(RandomState::new().hash_one(0) % 500));
        }
        app.take(&String::from_utf8_lossy(&buffer[..length]), quiet);
        app.draw();
        if has("flush") && app.has_popup {
            sleep(Duration::from_millis(500));
            termios::tcflush(stdin(), QueueSelector::IFlush).unwrap();
        }
        if app.has_popup {
            fail_late();
        }
    }
}
