//! `tuirec record`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::audit::{self, AuditArgs};
use super::output;
use super::start::StartArgs;
use super::steps::{self, StepsArgs};
use crate::audit::Kind;
use crate::cast::{EndReason, Existing, Format};
use crate::error::{ErrorKind, Result};
use crate::project::Project;
use crate::pty::{Orphans, signals};
use crate::session::{CastTarget, Front, Recorded, Recorder};
use crate::values::duration::brief;
use crate::values::text::count;

const KEYS_AND_SECRETS: &str = "While recording, Ctrl+\\ and then:
  s       turns secret typing on or off (the cursor is red while it is on)
  m       sets a marker
  Ctrl+\\  sends Ctrl+\\ to the program

A password typed at a prompt that turns echo off is never stored. tuirec cannot detect a password
field in a raw-mode program (most TUIs), or a prompt behind ssh or tmux: use secret typing or
--secret there.";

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

    /// Replace the recording if there is one
    #[arg(long)]
    overwrite: bool,

    /// Exit with the program's status
    #[arg(long = "return")]
    returns_status: bool,

    /// The asciicast version; v2 is for older players
    #[arg(long, default_value = "v3")]
    format: Version,

    /// The program and its arguments [default: $SHELL]
    #[arg(last = true, value_name = "CMD")]
    command: Vec<OsString>,

    #[command(flatten)]
    start: StartArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Version {
    V3,
    V2,
}

pub fn run(args: Args) -> Result<u8> {
    let script = args.steps.parse()?;
    let project = Project::current()?;
    let settings = args.audit.settings(&project)?;
    let target = CastTarget {
        path: project.recording_path(&args.recording)?,
        existing: if args.overwrite { Existing::Replace } else { Existing::Refuse },
        format: match args.format {
            Version::V3 => Format::V3,
            Version::V2 => Format::V2,
        },
    };
    let mut options = args.start.options(args.command)?;
    options.typed_secrets.extend(script.iter().flat_map(|script| script.secrets()).map(str::to_owned));

    signals::catch_stop()?;
    let orphans = script.is_some().then(Orphans::adopt);
    let front = if script.is_some() { Front::Headless } else { Front::Console };
    let mut recorder = Recorder::start(&project, &options, front, Some(&target))?;
    let driven = match &script {
        Some(script) => steps::drive(script, &mut recorder),
        None => recorder.follow_console(options.command.is_empty()),
    };
    let recorded = recorder.finish(match driven.as_ref().map_err(|error| error.kind()) {
        Ok(()) => EndReason::End,
        Err(ErrorKind::Interrupted) => EndReason::Signal,
        Err(_) => EndReason::Failure,
    })?;
    drop(orphans);

    tell_of(&recorded, &project, &target.path);
    let mut draft = recorded.audit_draft(Kind::Record, &project, &target.path);
    if driven.is_err() {
        // The cause would quote the steps, which may hold a password.
        draft.message = Some("stopped early".to_owned());
    }
    let logged = audit::commit(&project, settings.as_ref(), draft);
    if let (Err(first), Err(_)) = (&driven, &logged) {
        output::error(first);
    }
    logged.and(driven)?;
    output::notice(format_args!(
        "Next: tuirec replay {} --diff",
        shell_words::quote(&args.recording.to_string_lossy())
    ));
    Ok(if args.returns_status { recorded.status.code() as u8 } else { 0 })
}

/// Tells what was recorded in `path`, and what its replay will need.
pub fn tell_of(recorded: &Recorded, project: &Project, path: &Path) {
    let (steps, duration) = (count(recorded.steps, "step"), brief(recorded.duration));
    output::notice(format_args!("Recorded {} ({steps}, {duration}).", project.relative(path).display()));
    if !recorded.changed_files.is_empty() {
        output::warning(format_args!(
            "files changed during the recording, so a replay will not start from the same state: {}",
            recorded.changed_files.join(", ")
        ));
        output::hint(
            "--fixture DIR runs the program in a fresh copy of DIR each time, which makes it repeatable",
        );
    }
    if !recorded.needed_secrets.is_empty() {
        let names = recorded.needed_secrets.join(", ");
        output::notice(format_args!("Secrets are not stored. A replay needs these variables: {names}"));
    }
    if recorded.leaks_secret {
        output::warning(
            "a secret can still be read from this recording, so the audit log gets only its hash",
        );
        output::hint(
            "do not commit or share the file; the program drew the secret in pieces, as when it wraps",
        );
    }
}
