//! A program in a project of its own. The project stays in the cache, so that a later run can use its recording.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::program::{FOLDER, Program, Release};
use super::tmux::{self, Seen};
use crate::measure::{TUIREC, command, shell};

const ISOLATED: &str = r#"unshare --net --map-current-user --keep-caps sh -ec 'PATH=$PATH:/usr/sbin ip link set lo up; exec "$@"' -"#;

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
        let mut words = vec!["env".to_owned(), path];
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
    pub fn type_in_tmux(&self, name: &str) -> Seen {
        tmux::type_into(&self.folder, &self.record_words(name, &[]), &self.program.steps)
    }

    /// Gives the time that `stabilize` took and how many masks it stored, unless the program is live.
    pub fn record(&self) -> Result<Option<(Duration, usize)>, String> {
        self.make_project();
        self.switch_to(&self.program.old);
        let seen = self.type_in_tmux("old");
        if let Some(trouble) = &seen.trouble {
            return Err(trouble.clone());
        }
        let stabilized = if self.program.is_live {
            let steps = format!("{}\nwait-exit 0", self.program.steps);
            let words = self.record_words("old", &["--assert-only", "--size", tmux::SIZE, "--exec", &steps]);
            printed_by(command("env", &self.folder).args(&words[1..]))?;
            None
        } else {
            // This is what `record --stabilize` does. Apart, it can be timed, and prints nothing in tmux.
            let start = Instant::now();
            let masks = printed_by(&mut self.tuirec(&["stabilize", "old"]))?;
            Some((start.elapsed(), masks.lines().count()))
        };
        fs::write(self.seen_path(), serde_json::to_vec(&seen).unwrap()).unwrap();
        Ok(stabilized)
    }

    pub fn replay(&self, flags: &[&str]) -> Value {
        let output = self.tuirec(&["replay", "old", "--json"]).args(flags).output().unwrap();
        let report = serde_json::from_slice::<Value>(&output.stdout);
        report.unwrap_or_else(|_| panic!("{output:?}"))["results"][0].take()
    }

    pub fn with_fault<T>(&self, work: impl FnOnce() -> T) -> T {
        self.write(&self.program.fault.file, &self.program.fault.text);
        let result = work();
        self.make_fixture();
        result
    }
}

fn printed_by(tuirec: &mut Command) -> Result<String, String> {
    let output = tuirec.output().unwrap();
    let [printed, notices] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() { Ok(printed.into()) } else { Err(format!("{notices}{printed}")) }
}
