//! A user's terminal, with an emulator that shares no code with tuirec's.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::{Scratch, wait_until};

/// A person's pause before a key, which makes the screen a checkpoint.
const THINKING: Duration = Duration::from_millis(120);

struct Shown {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

pub struct Window {
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    child: Box<dyn Child + Send + Sync>,
    shown: Arc<Mutex<Shown>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols, rows, pixel_width: 0, pixel_height: 0 }
}

impl Window {
    /// Runs a shell command line in an 80x24 window. Afterwards the window shows `[exit STATUS, modes kept]`.
    pub fn open(scratch: &Scratch, line: &str) -> Self {
        let pair = portable_pty::native_pty_system().openpty(size(80, 24)).unwrap();
        let mut command = CommandBuilder::new("sh");
        let ending = r#"s=$?; [ "$(stty -g)" = "$m" ] && m=kept; echo "[exit $s, modes $m]"; exec sleep 600"#;
        command.args(["-c", &format!("trap : INT; m=$(stty -g); {line}\n{ending}")]);
        command.cwd(&scratch.root);
        command.env_clear();
        scratch.command("sh").get_envs().for_each(|(name, value)| command.env(name, value.unwrap()));
        command.env("TERM", "xterm-256color");
        let child = pair.slave.spawn_command(command).unwrap();
        let shown = Arc::new(Mutex::new(Shown {
            parser: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            bytes: Vec::new(),
        }));
        let (mut output, showing) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&shown));
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let mut shown = showing.lock().unwrap();
                shown.parser.process(&buffer[..length]);
                shown.bytes.extend_from_slice(&buffer[..length]);
            }
        });
        Self { keyboard: pair.master.take_writer().unwrap(), pty: pair.master, child, shown }
    }

    pub fn text(&self) -> String {
        self.shown.lock().unwrap().parser.screen().contents()
    }

    /// All that the window was sent.
    pub fn bytes(&self) -> Vec<u8> {
        self.shown.lock().unwrap().bytes.clone()
    }

    pub fn has_received(&self, bytes: &[u8]) -> bool {
        memchr::memmem::find(&self.bytes(), bytes).is_some()
    }

    pub fn is_on_alternate_screen(&self) -> bool {
        self.shown.lock().unwrap().parser.screen().alternate_screen()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        wait_until(&format!("the window shows {text:?}"), || self.text().contains(text));
        self
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.keyboard.write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn press(&mut self, key: impl AsRef<[u8]>) -> &mut Self {
        std::thread::sleep(THINKING);
        self.send(key)
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        std::thread::sleep(THINKING);
        self.pty.resize(size(cols, rows)).unwrap();
        self
    }

    /// Waits for the command's end, and checks that it gave the terminal back as it found it.
    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        self.shows("[exit ");
        self.shows("modes ");
        let is_whole = |text: &str| text.rsplit_once("[exit ").is_some_and(|(_, rest)| rest.contains(']'));
        wait_until("the last line is whole", || is_whole(&self.text()));
        assert!(self.text().contains(&format!("[exit {code}, modes kept]")), "{}", self.text());
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The window:\n{}", self.text());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
