//! xterm or kitty on a display of their own, with the test in the place of the program.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use super::{Ran, Scratch, wait_until};

/// Passes what the test writes to the terminal, and the terminal's input to the test.
const BRIDGE: [&str; 3] = ["sh", "-c", "stty raw -echo; cat < to-terminal & exec cat > from-terminal"];

pub struct RealTerminal {
    scratch: Scratch,
    display: String,
    /// The terminal and its display.
    processes: [Child; 2],
    output: File,
    input: File,
}

impl RealTerminal {
    pub fn xterm(cols: u16, rows: u16) -> Self {
        let resources = [
            "*metaSendsEscape: true",
            "*backarrowKey: false",
            "*printerCommand: cat > printing && mv printing printed",
            "*printerAutoClose: true",
            "*printAttributes: 0",
            "*printerExtent: true",
        ];
        let mut arguments = vec!["-geometry".to_owned(), format!("{cols}x{rows}+0+0")];
        arguments.extend(resources.into_iter().flat_map(|resource| ["-xrm", resource]).map(str::to_owned));
        Self::open("xterm", &[arguments, vec!["-e".into()]].concat())
    }

    pub fn kitty() -> Self {
        Self::open("kitty", &["--config=NONE".into(), "--override=clear_all_shortcuts=yes".into()])
    }

    fn open(program: &str, arguments: &[String]) -> Self {
        let scratch = Scratch::without_git();
        scratch.sh(&format!("command -v {program} && mkfifo to-terminal from-terminal")).succeeds();
        let mut server = scratch.command("Xvfb");
        server.args(["-displayfd", "1", "-nolisten", "tcp"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = server.spawn().expect("Xvfb is not installed");
        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut number).unwrap();
        let display = format!(":{}", number.trim());
        let mut terminal = scratch.command(program);
        terminal.env("DISPLAY", &display).args(arguments).args(BRIDGE).stderr(Stdio::null());
        let processes = [terminal.spawn().unwrap(), server];
        let output = File::options().write(true).open(scratch.path("to-terminal")).unwrap();
        let input = File::open(scratch.path("from-terminal")).unwrap();
        Self { scratch, display, processes, output, input }
    }

    /// Writes `output`, and gives all the input that came until the terminal had dealt with it.
    pub fn exchange(&mut self, output: &str) -> String {
        write!(self.output, "{output}\x1b[5n").unwrap();
        self.input_until("\x1b[0n")
    }

    fn input_until(&mut self, end: &str) -> String {
        let mut input = Vec::new();
        while !input.ends_with(end.as_bytes()) {
            let mut byte = [0];
            self.input.read_exact(&mut byte).unwrap();
            input.extend(byte);
        }
        String::from_utf8(input[..input.len() - end.len()].to_vec()).unwrap()
    }

    /// xterm's rows, as it prints them.
    pub fn rows(&mut self) -> Vec<String> {
        self.exchange("\x1b[?19h\x1b[i");
        wait_until("xterm has printed its screen", || self.scratch.path("printed").exists());
        let printed = self.scratch.read("printed");
        std::fs::remove_file(self.scratch.path("printed")).unwrap();
        printed.lines().map(|row| row.trim_end().to_owned()).collect()
    }

    /// What the terminal sends for a key in these modes. `key` is as xdotool names it.
    pub fn press(&mut self, modes: &str, key: &str) -> String {
        self.exchange(modes);
        let mut xdotool: Command = self.scratch.command("xdotool");
        xdotool.env("DISPLAY", &self.display);
        let focus = ["search", "--sync", "--onlyvisible", "--class", "xterm|kitty", "windowfocus", "--sync"];
        // F9 marks the end, and is the same in all modes.
        Ran::of(xdotool.args(focus).args(["key", "--delay", "0", key, "F9"])).succeeds();
        let sent = self.input_until("\x1b[20~");
        sent.replace("\x1b[20;1:3~", "")
    }
}

impl Drop for RealTerminal {
    fn drop(&mut self) {
        for process in &mut self.processes {
            super::kill(process.id(), rustix::process::Signal::TERM);
            let _ = process.wait();
        }
    }
}
