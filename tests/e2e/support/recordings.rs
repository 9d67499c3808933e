//! Making recordings, and looking into them.

use std::path::Path;

use serde_json::Value;

use super::scratch::TUIREC;
use super::{Ran, Scratch, wait_until};

/// The test TUI. tests/programs/quirky.rs lists its keys.
pub fn quirky() -> String {
    example("quirky")
}

/// A program of tests/programs that Cargo.toml names as an example.
pub fn example(name: &str) -> String {
    let path = Path::new(TUIREC).with_file_name("examples").join(name);
    assert!(
        path.exists(),
        "{} is missing: run `cargo test` with no target, or `cargo build --examples`",
        path.display()
    );
    path.to_str().unwrap().to_owned()
}

/// Each difference of the first result, as `STEP KIND`.
#[track_caller]
pub fn differences(ran: &Ran) -> Vec<String> {
    let in_brief = |one: &Value| format!("{} {}", one["step"], one["kind"].as_str().unwrap());
    ran.json()["results"][0]["differences"].as_array().unwrap().iter().map(in_brief).collect()
}

impl Ran {
    /// Each difference of the first result of `--json`, with its detail lines.
    #[track_caller]
    pub fn findings(&self) -> String {
        let mut text = String::new();
        for one in self.json()["results"][0]["differences"].as_array().unwrap() {
            text += &format!(
                "{} {}: {}\n",
                one["step"],
                one["kind"].as_str().unwrap(),
                one["message"].as_str().unwrap()
            );
            for line in one["lines"].as_array().into_iter().flatten() {
                let signs = [("removed", '-'), ("added", '+'), ("changed", '~'), ("context", ' ')];
                let (_, sign) = signs.iter().find(|(name, _)| line["sign"] == *name).unwrap();
                text += &format!("  {sign} {}\n", line["text"].as_str().unwrap());
            }
        }
        text
    }
}

impl Scratch {
    /// Runs a shell command line, with `tuirec` on its PATH.
    pub fn sh(&self, line: &str) -> Ran {
        Ran::of(self.command("sh").args(["-c", line]))
    }

    /// As [`Scratch::sh`], and bound by the permissions of files even if the tests run as root.
    pub fn sh_unprivileged(&self, line: &str) -> Ran {
        let mut shell = self.command("sh");
        #[cfg(target_os = "linux")]
        if rustix::process::geteuid().is_root() {
            // CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH.
            let give_up =
                || match [1, 2].map(|it: libc::c_ulong| unsafe { libc::prctl(libc::PR_CAPBSET_DROP, it) }) {
                    [0, 0] => Ok(()),
                    _ => Err(std::io::Error::last_os_error()),
                };
            // SAFETY: it only makes system calls.
            unsafe { std::os::unix::process::CommandExt::pre_exec(&mut shell, give_up) };
        }
        Ran::of(shell.args(["-c", line]))
    }

    #[track_caller]
    pub fn record(&self, name: &str, steps: &str, command: &[&str]) -> Ran {
        self.tuirec(&[&["record", name, "--exec", steps, "--"], command].concat()).succeeds()
    }

    #[track_caller]
    pub fn record_quirky(&self, name: &str, quirks: &str, steps: &str) {
        let quirks = format!("QUIRKS={quirks}");
        self.tuirec(&["record", name, "--env", &quirks, "--exec", steps, "--", &quirky()]).succeeds();
    }

    /// For a replay that is to differ, which takes a whole time-out.
    pub fn replay_changed(&self, arguments: &[&str]) -> Ran {
        self.tuirec(&[&["replay", "--timeout", "1s"], arguments].concat())
    }

    /// The code and the data of each event.
    #[track_caller]
    pub fn events(&self, name: &str) -> Vec<(String, String)> {
        let event =
            |line| serde_json::from_str::<(f64, String, String)>(line).map(|(_, code, data)| (code, data));
        self.read(&format!("recordings/{name}.cast"))
            .lines()
            .skip(1)
            .map(|line| event(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn data_of(&self, name: &str, code: &str) -> Vec<String> {
        self.events(name).into_iter().filter(|(found, _)| found == code).map(|(_, data)| data).collect()
    }

    /// Waits until a program has written a whole line to this file.
    #[track_caller]
    pub fn await_line(&self, relative: &str) -> String {
        let read = || std::fs::read_to_string(self.path(relative)).unwrap_or_default();
        wait_until(&format!("{relative} is written"), || read().ends_with('\n'));
        read()
    }

    #[track_caller]
    pub fn entries(&self) -> Vec<Value> {
        self.tuirec(&["audit", "log", "--json"]).succeeds().json_lines()
    }

    /// Asserts that no file and no git object has `secret` in it.
    #[track_caller]
    pub fn holds_nowhere(&self, secret: &str) {
        let files = [&self.root, &self.home].into_iter().flat_map(walkdir::WalkDir::new).flatten();
        for file in files.filter(|file| file.file_type().is_file()) {
            let bytes = std::fs::read(file.path()).unwrap();
            assert!(
                memchr::memmem::find(&bytes, secret.as_bytes()).is_none(),
                "{} has it",
                file.path().display()
            );
        }
        assert!(
            !self.git(&["cat-file", "--batch-all-objects", "--batch"]).succeeds().stdout.contains(secret)
        );
    }
}
