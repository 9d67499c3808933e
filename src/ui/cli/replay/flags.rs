//! The flags of every command that replays a recording.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use crate::base::error::{Context, Result};
use crate::base::text::one_line;
use crate::base::{Handler, duration};
use crate::project::{Project, current_folder};
use crate::run::confinement;
use crate::run::session::parse_variable;
use crate::ui::cli::masks::MaskArgs;
use crate::ui::cli::output;
use crate::ui::cli::writable::WritableArgs;
use crate::workflows::replay::{Options, Pace};

const PROGRAM: &str = "What to run";
const PACING: &str = "Pacing";

/// What makes a new build of the recorded program.
#[derive(clap::Args)]
pub struct ProgramFlags {
    /// Run this program in place of the recorded one, with the recorded arguments
    #[arg(long, value_name = "PATH", conflicts_with = "command", help_heading = PROGRAM)]
    bin: Option<OsString>,

    /// Set a variable for the program (repeatable)
    #[arg(long, value_name = "K=V", value_parser = parse_variable, help_heading = PROGRAM)]
    env: Vec<(String, String)>,

    #[command(flatten)]
    writable: WritableArgs,

    /// Run this in place of the recorded program and its arguments
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl ProgramFlags {
    pub fn options(self, project: &Project, masks: MaskArgs) -> Result<Options> {
        // A bad mask is one error, rather than one for each recording.
        masks.compile(project)?;
        Ok(Options {
            folder: current_folder()?,
            program: self.bin,
            command: self.command,
            env: self.env,
            writable: self.writable.paths,
            masks: masks.masks,
            presets: masks.presets,
            ..Options::default()
        })
    }
}

#[derive(clap::Args)]
pub struct ReplayFlags {
    #[command(flatten)]
    program: ProgramFlags,

    /// Put this command before the recorded one, as for a coverage tool; --writable keeps its data
    #[arg(long, value_name = "CMD", help_heading = PROGRAM)]
    wrap: Option<String>,

    /// Send HTTP requests to the real servers, and not to the recording
    #[arg(long, help_heading = PROGRAM)]
    live: bool,

    /// Let the program write only in its fixture's copy, reach only recorded HTTP, and signal no other process
    #[arg(long, help_heading = PROGRAM)]
    confine: bool,

    /// How long to wait for a screen, beyond the recorded wait [default: 5s]
    #[arg(long, value_name = "T", value_parser = duration::parse, help_heading = PACING)]
    timeout: Option<Duration>,

    /// When to send each input [default: fast]
    #[arg(long, help_heading = PACING)]
    pub pace: Option<Pace>,

    /// Run the program once only, and report a mismatch without confirming it
    #[arg(long, help_heading = PACING)]
    no_retry: bool,

    /// Replay up to N times, to find a fault that shows only now and then
    #[arg(long, value_name = "N", help_heading = PACING)]
    repeat: Option<NonZeroUsize>,

    /// Print for each step what was waited for, how long, and why the replay went on
    #[arg(long, help_heading = PACING)]
    trace: bool,

    /// Send the rest of the input even to a program that is on another screen, or hung
    #[arg(long, help_heading = PACING)]
    keep_going: bool,

    /// Run these steps whenever a screen that matches comes and the recording does not have it (repeatable)
    #[arg(long, num_args = 2, value_names = ["REGEX", "STEPS"], help_heading = PACING)]
    when: Vec<String>,

    #[command(flatten)]
    masks: MaskArgs,
}

impl ReplayFlags {
    pub fn options(self, project: &Project) -> Result<Options> {
        if self.confine {
            confinement::check_strict()
                .map_err(|error| error.with_hint("replay without --confine, in a container if need be"))?;
        }
        let wrapper = shell_words::split(self.wrap.as_deref().unwrap_or_default()).cannot("read --wrap")?;
        Ok(Options {
            wrapper: wrapper.into_iter().map(OsString::from).collect(),
            live: self.live,
            confine: self.confine,
            timeout: self.timeout,
            pace: self.pace.unwrap_or_default(),
            no_retry: self.no_retry,
            keep_going: self.keep_going,
            repeat: self.repeat,
            when: Handler::from_pairs(&self.when),
            trace: self.trace.then(|| Arc::new(|line: &str| output::notice(one_line(line))) as _),
            ..self.program.options(project, self.masks)?
        })
    }
}
