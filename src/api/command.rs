use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Terminal;
use crate::base::error::{Context, Error, Result};
use crate::base::{Handler, Mask, Size};
use crate::project::output_file;
use crate::project::{Project, StartSettings, current_folder};
use crate::recording::cast::{Existing, Format};
use crate::run::session::{CastTarget, Frontend, Recorder, StartOptions};
use crate::run::steps::read_handler;
use crate::workflows::record::Replacement;

/// A program to start on a [`Terminal`], as `tuirec run` and `tuirec record` start one.
///
/// The project's `tuirec.toml` applies. No audit entry is written.
///
/// ```
/// let mut terminal = tuirec::Command::new("sh").args(["-c", "echo $WORD; stty size"])
///     .env("WORD", "hello")
///     .size(100, 30)
///     .start()?;
/// terminal.run("wait-exit 0")?;
/// assert_eq!(terminal.screen().text(), "hello\n30 100");
/// # Ok::<(), tuirec::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Command {
    options: StartOptions,
    recording: Option<PathBuf>,
    /// The first value that was not valid. Starting fails with it.
    error: Option<Error>,
}

impl Command {
    /// A bare name is looked up on `PATH`.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { options: StartOptions::default(), recording: None, error: None }.args([program])
    }

    fn set<T>(mut self, value: Result<T>, set: impl FnOnce(&mut StartSettings, T)) -> Self {
        match value {
            Ok(value) => set(&mut self.options.settings, value),
            Err(error) => _ = self.error.get_or_insert(error),
        }
        self
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.options.command.extend(arguments.into_iter().map(|argument| OsString::from(&argument)));
        self
    }

    /// Sets a variable for the program.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.settings.env.insert(name.into(), value.into());
        self
    }

    /// The terminal's size, in place of 80x24.
    pub fn size(self, cols: u16, rows: u16) -> Self {
        self.set(Size::new(cols, rows), |settings, size| settings.size = Some(size))
    }

    /// Runs the program in `folder`, as `--cwd` does. With a fixture, that is a folder inside it.
    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.options.settings.cwd = Some(folder.as_ref().to_owned());
        self
    }

    /// The recording's title.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.options.settings.title = Some(title.into());
        self
    }

    /// Acts as if tuirec were run in `folder`: the program runs there, and the project is found from there.
    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.options.folder = folder.as_ref().to_owned();
        self
    }

    /// Runs the program in a fresh copy of `folder`, as `--fixture` does.
    pub fn fixture(mut self, folder: impl AsRef<Path>) -> Self {
        self.options.settings.fixture = Some(folder.as_ref().to_owned());
        self
    }

    /// Compares the files that match `glob` too, as `--files` does.
    pub fn files(self, glob: impl Into<String>) -> Self {
        self.set(glob.into().parse(), |settings, glob| settings.files.push(glob))
    }

    /// Leaves the files that match `glob` out of comparisons, as `--ignore-files` does.
    pub fn ignore_files(self, glob: impl Into<String>) -> Self {
        self.set(glob.into().parse(), |settings, glob| settings.ignore_files.push(glob))
    }

    /// Names the JSON file that the program keeps its state in, as `--state` does.
    pub fn state(mut self, path: impl AsRef<Path>) -> Self {
        self.options.settings.state = Some(path.as_ref().to_owned());
        self
    }

    /// Has replays judge only the assertions, as `--assert-only` does.
    pub fn assert_only(mut self) -> Self {
        self.options.settings.assert_only = true;
        self
    }

    /// Leaves what matches `regex` out of comparisons, and out of the wait for a settled screen.
    pub fn mask(mut self, regex: impl Into<String>) -> Self {
        self.options.settings.masks.push(Mask::Regex(regex.into()));
        self
    }

    /// Starts the program's wall clock at `now`, a date or an RFC 3339 time, as `--clock` does.
    pub fn clock(self, time: impl Into<String>) -> Self {
        self.set(time.into().parse(), |settings, time| settings.clock = Some(time))
    }

    /// Makes replays of the recording compare this too: `title`, `links`, `bell` or `clipboard`.
    pub fn compare(self, what: impl Into<String>) -> Self {
        self.set(what.into().parse(), |settings, what| settings.compare.push(what))
    }

    /// Records the program's HTTP and HTTPS, as `--http` does.
    pub fn http(mut self) -> Self {
        self.options.settings.http = true;
        self
    }

    /// Records the requests to the base URL in this variable, as `--http-base` does.
    pub fn http_base(mut self, variable: impl Into<String>) -> Self {
        self.options.settings.http_base.push(variable.into());
        self
    }

    /// Runs `steps` whenever a screen that matches `regex` comes, such as a tip that shows now and then.
    pub fn when(mut self, regex: impl Into<String>, steps: impl Into<String>) -> Self {
        self.options.settings.when.push(Handler { regex: regex.into(), steps: steps.into() });
        self
    }

    /// Runs a shell command in the program's folder first, as `--setup` does.
    pub fn setup(mut self, command: impl Into<String>) -> Self {
        self.options.settings.setup.push(command.into());
        self
    }

    /// Passes a variable on, and keeps its value out of all that is stored, as `--secret` does.
    pub fn secret(mut self, variable: impl Into<String>) -> Self {
        self.options.settings.secrets.push(variable.into());
        self
    }

    /// Logs each call of `program`, as `--probe` does.
    pub fn probe(mut self, program: impl Into<String>) -> Self {
        self.options.settings.probes.push(program.into());
        self
    }

    /// Uses a named set of masks and holds, as `--preset` does.
    pub fn preset(mut self, name: impl Into<String>) -> Self {
        self.options.settings.presets.push(name.into());
        self
    }

    /// Keeps a recording under this name or path. One that is there is replaced only when the [`Terminal`] ends
    /// without a failure. Otherwise it stays, and the failed run is kept in `.tuirec/failed/`.
    pub fn record(self, recording: impl AsRef<Path>) -> Self {
        Self { recording: Some(recording.as_ref().to_owned()), ..self }
    }

    /// Starts the program.
    pub fn start(&self) -> Result<Terminal> {
        self.error.clone().map_or(Ok(()), Err)?;
        let folder = absolute(&self.options.folder)?;
        let project = Project::containing(&folder)?;
        let path = self.recording.as_ref().map(|recording| project.recording_path_from(&folder, recording));
        let old = path.as_deref().filter(|path| path.exists());
        let replacement = old
            .map(|old| output_file::check_rerecording(old).and_then(|()| Replacement::of(old)))
            .transpose()?;
        let target = path.map(|path| CastTarget { path, existing: Existing::Replace, format: Format::V3 });
        let target = target.map(|target| replacement.as_ref().map(|it| it.target(&target)).unwrap_or(target));
        let options = StartOptions { folder, ..self.options.clone() };
        let recorder =
            Recorder::start(&project, &options, Frontend::Headless, target.as_ref(), read_handler)?;
        Ok(Terminal::of(recorder, options.folder, replacement.map(|replacement| (project, replacement))))
    }
}

/// An empty path is the current folder.
pub(super) fn absolute(folder: &Path) -> Result<PathBuf> {
    current_folder()?.join(folder).canonicalize().cannot_on("find", folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_start_setting_has_a_method() {
        let command =
            Command::new("true").cwd("a").title("a").size(9, 9).env("A", "a").fixture("a").setup("a");
        let command = command.files("a").ignore_files("a").state("a").assert_only().secret("A").probe("a");
        let command = command.clock("2030-01-01").compare("bell").http().http_base("A").when("a", "a");
        let set = serde_json::json!(command.mask("a").preset("a").options.settings);
        let defaults = serde_json::json!(StartSettings::default());
        let unset = Vec::from_iter(StartSettings::keys().into_iter().filter(|key| set[key] == defaults[key]));
        assert!(unset.is_empty(), "{unset:?}");
    }

    #[test]
    fn a_value_that_is_not_valid_fails_the_start() {
        let error = Command::new("true").files("[").title("a").start().unwrap_err();
        assert!(error.message().contains("not a valid glob"), "{error}");
    }
}
