//! A program in a project of its own. The project stays in the cache, so that a later run can use its recording.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::program::{FOLDER, Program, Release};
use super::tmux::{self, Seen};
use crate::measure::{TUIREC, command, shell};

const ISOLATED: &str = r#"unshare --net --map-current-user --keep-caps sh -ec 'PATH=$PATH:/usr/sbin ip link set lo up; exec "$@"' -"#;

/// The privileges are only for naming the host. With them, a shell would show root's prompt.
const ELSEWHERE: &str = r#"unshare --map-user=1 --map-group=1 --uts --keep-caps sh -ec 'hostname build-7.example
    exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' -"#;

pub struct Subject {
    pub program: Program,
    cache: PathBuf,
    folder: PathBuf,
}

impl Subject {
    pub fn new(program: Program, cache: &Path) -> Self {
        Self { folder: cache.join("projects").join(&program.name), cache: cache.into(), program }
    }

    /// What tmux showed of the old release. It is written once the recording is ready.
    fn seen_path(&self) -> PathBuf {
        self.folder.join("seen.json")
    }

    pub fn is_recorded(&self) -> bool {
        self.seen_path().exists()
    }

    pub fn seen(&self) -> Seen {
        serde_json::from_slice(&fs::read(self.seen_path()).unwrap()).unwrap()
    }

    /// Puts a release in the other's place, as an upgrade does.
    pub fn switch_to(&self, release: &Release) {
        let link = self.folder.join("installed");
        if link.is_symlink() {
            fs::remove_file(&link).unwrap();
        }
        symlink(self.cache.join(self.program.folder_of(release)), link).unwrap();
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.join("fixture").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn make_fixture(&self) {
        shell(
            &self.folder,
            "rm -rf fixture; mkdir fixture; seq -f 'line %g of the notes' 500 > fixture/notes.txt",
        );
        self.write("people.csv", include_str!("programs/people.csv"));
        self.program.fixture.iter().for_each(|(path, text)| self.write(path, text));
    }

    fn make_project(&self) {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).unwrap();
        }
        fs::create_dir_all(&self.folder).unwrap();
        shell(
            &self.folder,
            "git init -q; ln -s installed/node_modules; printf '/*\\n!/fixture\\n' > .gitignore",
        );
        for copy in &self.program.copies {
            let name = Path::new(copy).file_name().unwrap();
            fs::copy(Path::new(FOLDER).join(copy), self.folder.join(name)).unwrap();
        }
        self.make_fixture();
    }

    /// The words that start tuirec, with the release first on `PATH`.
    fn words(&self, under: &str, arguments: &[&str]) -> Vec<String> {
        let path = format!("PATH={}/installed/bin:{}", self.folder.display(), std::env::var("PATH").unwrap());
        let isolated = if self.program.is_isolated { ISOLATED } else { "" };
        let mut words = vec!["env".to_owned(), path, "TUIREC_NO_CHECK=".to_owned()];
        words.extend(shell_words::split(&format!("{isolated} {under}")).unwrap());
        words.extend([TUIREC].iter().chain(arguments).map(|word| word.to_string()));
        words
    }

    pub fn tuirec(&self, arguments: &[&str]) -> Command {
        let mut tuirec = command("env", &self.folder);
        tuirec.args(&self.words("", arguments)[1..]);
        tuirec
    }

    fn record_words(&self, name: &str, flags: &[&str]) -> Vec<String> {
        let arguments = [&["record", name, "--overwrite", "--fixture", "fixture"], flags].concat();
        let mut words = self.words(&self.program.recorded_under, &arguments);
        words.extend(shell_words::split(&self.program.arguments).unwrap());
        words
    }

    /// Types the session into `tuirec record`, which passes the program's output on to tmux as it is.
    pub fn type_in_tmux(&self, name: &str, flags: &[&str]) -> Seen {
        tmux::type_into(&self.folder, &self.record_words(name, flags), &self.program.steps)
    }

    /// Gives the time that the check took and what it said, unless the program is live.
    pub fn record(&self) -> Result<Option<(Duration, String)>, String> {
        self.make_project();
        self.switch_to(&self.program.old);
        let seen = self.type_in_tmux("old", if self.program.is_live { &["--no-check"] } else { &[] });
        if let Some(trouble) = &seen.trouble {
            return Err(trouble.clone());
        }
        if self.program.is_live {
            let steps = format!("{}\nwait-exit 0", self.program.steps);
            let words = self.record_words("old", &["--assert-only", "--size", tmux::SIZE, "--exec", &steps]);
            printed_by(command("env", &self.folder).args(&words[1..]))?;
        }
        fs::write(self.seen_path(), serde_json::to_vec(&seen).unwrap()).unwrap();
        fs::write(self.folder.join("notices.txt"), &seen.notices).unwrap();
        let is_of_check = |line: &&str| {
            ["Checked in", "The check", "Warning: a replay"].iter().any(|it| line.starts_with(it))
        };
        let said = seen.notices.lines().find(is_of_check).unwrap_or_default().to_owned();
        Ok((!self.program.is_live).then_some((seen.ending, said)))
    }

    /// As another user, on another host, in a copy of the project with a longer path.
    pub fn replay_elsewhere(&self) -> Value {
        let far = tempfile::Builder::new()
            .prefix("a-clone-in-a-folder-with-a-much-longer-name-")
            .tempdir_in(&self.cache)
            .unwrap();
        let copy = Self {
            folder: far.path().join(&self.program.name),
            cache: self.cache.clone(),
            program: self.program.clone(),
        };
        assert!(Command::new("cp").arg("-a").args([&self.folder, &copy.folder]).status().unwrap().success());
        let words = copy.words(ELSEWHERE, &["replay", "old", "--json", "--no-audit", "--repeat", "5"]);
        result_of(command("env", &copy.folder).args(&words[1..]))
    }

    pub fn replay(&self, flags: &[&str]) -> Value {
        result_of(self.tuirec(&["replay", "old", "--json"]).args(flags))
    }

    pub fn with_fault<T>(&self, work: impl FnOnce() -> T) -> T {
        self.write(&self.program.fault.file, &self.program.fault.text);
        let result = work();
        self.make_fixture();
        result
    }
}

fn result_of(replay: &mut Command) -> Value {
    let output = replay.output().unwrap();
    let report = serde_json::from_slice::<Value>(&output.stdout);
    report.unwrap_or_else(|_| panic!("{output:?}"))["results"][0].take()
}

fn printed_by(tuirec: &mut Command) -> Result<String, String> {
    let output = tuirec.output().unwrap();
    let [printed, notices] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() { Ok(printed.into()) } else { Err(format!("{notices}{printed}")) }
}
