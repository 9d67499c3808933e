//! A terminal for the program that is measured. It draws nothing, and answers nothing.

use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, PtySize};

use crate::measure::command;

pub struct Window {
    pub keyboard: Box<dyn Write + Send>,
    pub output: Box<dyn Read + Send>,
    child: Box<dyn Child + Send + Sync>,
    opened: Instant,
}

impl Window {
    pub fn open(folder: &Path, line: &str) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize::default()).unwrap();
        let mut shell = CommandBuilder::new("sh");
        shell.args(["-c", line]);
        shell.cwd(folder);
        shell.env_clear();
        command("sh", folder).get_envs().for_each(|(name, value)| shell.env(name, value.unwrap()));
        let (opened, child) = (Instant::now(), pair.slave.spawn_command(shell).unwrap());
        Self {
            keyboard: pair.master.take_writer().unwrap(),
            output: pair.master.try_clone_reader().unwrap(),
            child,
            opened,
        }
    }

    pub fn read_until(&mut self, text: &str) {
        let (mut seen, mut buffer) = (Vec::new(), [0; 4096]);
        while memchr::memmem::find(&seen, text.as_bytes()).is_none() {
            let length = self.output.read(&mut buffer).unwrap();
            assert!(length > 0, "it ended before {text:?}: {}", String::from_utf8_lossy(&seen));
            seen.extend_from_slice(&buffer[..length]);
        }
    }

    /// Takes all output while `typist` types, and gives the time from the start to a successful exit.
    pub fn run(mut self, typist: impl FnOnce(&mut dyn Write)) -> Duration {
        let output = &mut self.output;
        let last_output = std::thread::scope(|scope| {
            let reader = scope.spawn(move || {
                let (mut buffer, mut last) = (vec![0; 1 << 16], 0);
                while let Ok(length @ 1..) = output.read(&mut buffer) {
                    last = length;
                }
                String::from_utf8_lossy(&buffer[..last]).into_owned()
            });
            typist(&mut self.keyboard);
            reader.join().unwrap()
        });
        assert!(self.child.wait().unwrap().success(), "{last_output}");
        self.opened.elapsed()
    }
}
