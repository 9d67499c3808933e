//! `tuirec stabilize`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::audit::AuditArgs;
use super::output;
use crate::error::Result;
use crate::operations::stabilize;
use crate::project::current_folder;
use crate::replay::Options;
use crate::replay::stabilize::Failure;
use crate::report::terminal::plain_diff;
use crate::values::duration;
use crate::values::text::count;

/// Learn the masks and holds that a recording needs, from the program that made it
#[derive(clap::Args)]
#[command(
    after_help = "Run it against the unchanged program: whatever differs is taken to vary by itself.\n\n\
    Example:\n  tuirec stabilize dashboard --runs 5"
)]
pub struct Args {
    /// A name or a path
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// How many replays in a row must pass
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,

    /// How long to wait for a screen, beyond the recorded wait
    #[arg(long, value_name = "T", value_parser = duration::parse, default_value = "2s")]
    timeout: Duration,

    /// Print what would be stored, and store nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args) -> Result<u8> {
    args.audit.in_workspace(|workspace| {
        let path = super::source::path_of(&workspace.project, &args.recording)?;
        // The program is the recorded one, so a screen of random words is no dialog to stop at.
        let options = Options {
            folder: current_folder()?,
            timeout: Some(args.timeout),
            keep_going: true,
            ..Options::default()
        };
        let learnt = match stabilize::learn(workspace, &path, &options, args.runs) {
            Ok(learnt) => learnt,
            Err(Failure::Unstable(outcome, error)) => {
                return output::print(plain_diff(&outcome)).and(Err(error));
            }
            Err(Failure::Other(error)) => return Err(error),
        };
        output::print(learnt.lines())?;
        let name = workspace.project.recording_name(&path);
        let passed = format!("{name} passed {} in a row", count(args.runs.get(), "run"));
        if learnt.lessons.is_empty() || args.dry_run {
            output::notice(format_args!("{passed}. Nothing was stored."));
        } else {
            learnt.store(workspace)?;
            output::notice(format_args!("{passed} with these, and now holds them."));
        }
        Ok(0)
    })
}
