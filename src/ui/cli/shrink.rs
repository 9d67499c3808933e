//! `tuirec shrink`

use std::path::PathBuf;

use super::audit::AuditArgs;
use super::builds::BuildFlags;
use super::{output, progress};
use crate::base::error::Result;
use crate::base::text::count;
use crate::recording::cast::Existing;
use crate::workflows::explore::shrink_command::{self as shrink, ShrinkRequest};

const MORE: &str =
    "The old build is the recorded command. Both are confined to a copy of the fixture. The result \
passes on the old build and fails on the new.

Example:
  tuirec shrink long-session --bin target/debug/app -o undo-crash";

/// Cut a recording that differs down to the shortest input that shows the same change
#[derive(clap::Args)]
#[command(after_help = MORE)]
pub struct Args {
    /// A name or a path
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// The new recording: a name or a path
    #[arg(long, short, value_name = "NAME")]
    output: PathBuf,

    /// Replace the new recording if there is one
    #[arg(long)]
    overwrite: bool,

    /// The change to keep [default: a crash or a hang, or else the first after a key]
    #[arg(long, value_name = "ID")]
    change: Option<String>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    builds: BuildFlags,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args) -> Result<u8> {
    args.audit.in_workspace(|workspace| {
        let project = &workspace.project;
        let request = ShrinkRequest {
            path: super::source::path_of(project, &args.recording)?,
            output: project.recording_path(&args.output)?,
            existing: if args.overwrite { Existing::Replace } else { Existing::Refuse },
            options: args.builds.options(project)?,
            change: args.change,
        };
        let spinner = progress::spinner("shrinking");
        let shrunk = shrink::run(workspace, request, &|steps| spinner.set_message(count(steps, "step")));
        spinner.finish_and_clear();
        let (saved, outcome) = shrunk?;
        output::print_as(args.json, &saved.to_json(&outcome), |_| saved.render(&outcome)).map(|()| 0)
    })
}
