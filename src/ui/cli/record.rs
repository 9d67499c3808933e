//! `tuirec record`

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::audit::AuditArgs;
use super::start::StartArgs;
use super::steps::{self, StepsArgs};
use super::writable::WritableArgs;
use super::{output, progress};
use crate::base::error::Result;
use crate::project::current_folder;
use crate::recording::cast::{Existing, Format};
use crate::run::session::CastTarget;
use crate::workflows::record::{self, InputSource};
use crate::workflows::replay::Options;
use crate::workflows::self_check::CheckRequest;

const KEYS_AND_SECRETS: &str = "While recording, Ctrl+\\ and then:
  s       turns secret typing on or off (the cursor is red while it is on)
  m       sets a marker
  p       pauses the recording, or goes on (the cursor is amber in a pause)
  Ctrl+\\  sends Ctrl+\\ to the program

A password is not stored if it is typed at a prompt that turns echo off, or into a field that masks it.
For one that shows as it is typed, use secret typing or --secret.";

const EXAMPLES: &str = "Examples:
  tuirec record edit --fixture tests/notes -- vim todo.txt
  tuirec record search --exec 'line /main; expect main; key q' -- less src/main.rs";

/// Record a program while you use it, or while steps drive it
#[derive(clap::Args)]
#[command(after_help = format!("{KEYS_AND_SECRETS}\n\n{}\n\n{EXAMPLES}", steps::SUMMARY))]
pub struct Args {
    /// A name (login means recordings/login.cast), or a path
    #[arg(value_name = "REC")]
    recording: PathBuf,

    #[command(flatten)]
    steps: StepsArgs,

    /// Replace the recording if there is one, once this run has succeeded
    #[arg(long)]
    overwrite: bool,

    /// Leave out the check that replays it at once and learns what varies (as does TUIREC_NO_CHECK=1)
    #[arg(long, conflicts_with = "stabilize")]
    no_check: bool,

    /// Demand the check, also where it would reach a real server, and fail unless it passes
    #[arg(long)]
    stabilize: bool,

    /// Exit with the program's status
    #[arg(long = "return")]
    returns_status: bool,

    /// The asciicast version; v2 is for older players
    #[arg(long, default_value = "v3")]
    format: CastVersion,

    /// The program and its arguments [default: $SHELL]
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,

    #[command(flatten)]
    start: StartArgs,

    #[command(flatten)]
    writable: WritableArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CastVersion {
    V3,
    V2,
}

pub fn run(args: Args) -> Result<u8> {
    let script = args.steps.parse()?;
    let (recorded, failure) = args.audit.in_workspace(|workspace| {
        let target = CastTarget {
            path: workspace.project.recording_path(&args.recording)?,
            existing: if args.overwrite { Existing::Replace } else { Existing::Refuse },
            format: match args.format {
                CastVersion::V3 => Format::V3,
                CastVersion::V2 => Format::V2,
            },
        };
        let input = match &script {
            Some(script) => InputSource::Steps { script, print: &mut steps::print },
            None => InputSource::Console,
        };
        // It must not draw while the program has the terminal.
        let progress = Arc::new(OnceLock::new());
        let shown = Arc::clone(&progress);
        let on_run = move |run: &usize| {
            let spinner =
                shown.get_or_init(|| progress::spinner("Checking the recording; Ctrl-C keeps it as it is"));
            spinner.set_message(format!("replay {run}"));
        };
        let (folder, writable) = (current_folder()?, args.writable.paths);
        let options = Options { folder, writable, on_run: Some(Arc::new(on_run)), ..Options::default() };
        let is_off = args.no_check
            || workspace.project.config.no_check
            || std::env::var_os("TUIREC_NO_CHECK").is_some_and(|value| value == "1");
        let check =
            (args.stabilize || !is_off).then_some(CheckRequest { is_demanded: args.stabilize, options });
        let start = args.start.options(args.command)?;
        start.preset_hint(&workspace.project).into_iter().for_each(output::hint);
        let recorded = record::record(workspace, &target, start, input, check);
        progress.get().inspect(|spinner| spinner.finish_and_clear());
        recorded
    })?;
    if let Some(error) = failure {
        return Err(error);
    }
    output::notice(format_args!(
        "Next: tuirec replay {} --diff",
        shell_words::quote(&args.recording.to_string_lossy())
    ));
    Ok(if args.returns_status { recorded.status.code() as u8 } else { 0 })
}
