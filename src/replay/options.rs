//! What a user can ask of a replay.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::screen::Screen;
use crate::values::Mask;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Pace {
    /// Send each input as soon as the program is ready for it
    #[default]
    Fast,
    /// Keep the recorded pauses, and see what appears during them
    Recorded,
}

/// Is shown each new screen.
pub type Viewer = Arc<dyn Fn(&Screen) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Options {
    /// Where relative paths start. Absolute.
    pub folder: PathBuf,
    /// Replaces the program, and keeps its arguments.
    pub program: Option<OsString>,
    /// Replaces both, unless it is empty.
    pub command: Vec<OsString>,
    pub env: Vec<(String, String)>,
    pub masks: Vec<Mask>,
    pub presets: Vec<String>,
    /// Beyond the recorded wait. `None` leaves it to `tuirec.toml`.
    pub timeout: Option<Duration>,
    pub pace: Pace,
    pub no_retry: bool,
    pub keep_going: bool,
    pub viewer: Option<Viewer>,
}
