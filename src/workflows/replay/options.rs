//! What a user can ask of a replay.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Once};
use std::time::Duration;

use crate::base::{DifferenceKind, Handler, Mask};
use crate::project::Project;
use crate::recording::secrets::Secrets;
use crate::terminal::screen::Screen;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Pace {
    /// Keep the recorded pauses on a virtual clock, so that they take no time
    #[default]
    Fast,
    /// Keep them in real time, and see what appears during them
    Recorded,
}

/// Is shown each new screen.
pub type Viewer = Callback<Screen>;

type Callback<T> = Arc<dyn Fn(&T) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Options {
    /// Where relative paths start. Absolute.
    pub folder: PathBuf,
    /// Replaces the program, and keeps its arguments.
    pub program: Option<OsString>,
    /// Replaces both, unless it is empty.
    pub command: Vec<OsString>,
    /// Comes before the command, as for a coverage tool.
    pub wrapper: Vec<OsString>,
    pub env: Vec<(String, String)>,
    /// HTTP requests go to the real servers.
    pub live: bool,
    /// The program can write, connect and signal only within its run.
    pub confine: bool,
    /// Writes under these are real.
    pub writable: Vec<PathBuf>,
    /// The user did not ask for this run, so it fails unless it can be kept from all real files, servers and daemons.
    pub is_sealed: bool,
    /// Values that the recording needs, besides those of the environment.
    pub secrets: Secrets,
    pub masks: Vec<Mask>,
    pub presets: Vec<String>,
    /// The kinds that decide the verdict, in place of those of `tuirec.toml`.
    pub only: Vec<DifferenceKind>,
    pub when: Vec<Handler>,
    /// Beyond the recorded wait. `None` leaves it to `tuirec.toml`.
    pub timeout: Option<Duration>,
    pub pace: Pace,
    pub no_retry: bool,
    pub keep_going: bool,
    /// How often to replay a recording that passes.
    pub repeat: Option<NonZeroUsize>,
    pub viewer: Option<Viewer>,
    /// Once this is true, each run ends with an error.
    pub interrupter: Option<Arc<AtomicBool>>,
    /// No command starts before this is done.
    pub may_start: Option<Arc<Once>>,
    /// Is given a line for each wait.
    pub trace: Option<Callback<str>>,
    /// Is given the number of each run of a check, as it starts.
    pub on_run: Option<Callback<usize>>,
    /// Is told when the replay begins to only wait, and when it has work again.
    pub on_waiting: Option<Callback<bool>>,
}

impl Options {
    /// Without what replaces the recorded command and environment, and without what shows the run. It is sealed:
    /// the user may have replaced them to keep the program from a server.
    pub(super) fn for_recorded_build(&self) -> Self {
        let (program, command, env, live, writable, viewer, trace) = Default::default();
        Self { program, command, env, live, writable, viewer, trace, is_sealed: true, ..self.clone() }
    }

    /// In full, with those of `tuirec.toml`.
    pub fn writable_in(&self, project: &Project) -> Vec<PathBuf> {
        let configured =
            project.config.writable.iter().filter(|_| !self.is_sealed).map(|path| (&project.root, path));
        let all = configured.chain(self.writable.iter().map(|path| (&self.folder, path)));
        all.map(|(folder, path)| match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(below), Some(home)) => home.join(below),
            _ => folder.join(path),
        })
        .collect()
    }
}
