//! `tuirec run`

use std::ffi::OsString;

use super::output;
use super::start::StartArgs;
use super::steps::{self, StepsArgs};
use crate::base::error::{Error, Result};
use crate::project::Project;
use crate::workflows::Workspace;
use crate::workflows::record::{self, InputSource};

const EXAMPLES: &str = "Examples:
  tuirec run --exec 'key G; expect END; screenshot -' -- less README.md
  tuirec run --size 120x40 --script login.steps -- ./app";

/// Drive a program with steps, and keep no recording
#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{EXAMPLES}", steps::SUMMARY))]
pub struct Args {
    #[command(flatten)]
    steps: StepsArgs,

    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,

    #[command(flatten)]
    start: StartArgs,
}

pub fn run(args: Args) -> Result<u8> {
    let script = args.steps.parse()?.ok_or_else(|| {
        Error::invalid("there are no steps to run").with_hint("give them with --exec or --script")
    })?;
    let mut workspace = Workspace::owning_process(Project::current()?, None);
    let input = InputSource::Steps { script: &script, print: &mut steps::print };
    let ran = record::run(&mut workspace, args.start.options(args.command)?, input);
    output::notices(workspace.take_notices());
    ran.map(|()| 0)
}
