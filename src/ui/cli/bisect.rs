//! `tuirec bisect`

use std::ffi::OsString;
use std::path::PathBuf;

use super::audit::AuditArgs;
use super::output;
use super::replay::ReplayFlags;
use crate::base::Verdict;
use crate::base::error::Result;
use crate::judge::DifferenceKind;
use crate::workflows::bisect::{self, BisectRequest};

const MORE: &str = "{} stands for the version, in CMD, --bin, --env and --prepare. The exit code is 1 if a \
version differs, 0 if none does, and 2 if the newest could not be tested.

Examples:
  tuirec bisect login --commits v1.0..HEAD --prepare make
  tuirec bisect login --versions 1.0,1.1,1.2,2.0 --prepare 'npm i --prefix /tmp/app-{} app@{}' \\
      -- /tmp/app-{}/node_modules/.bin/app";

/// Find the first version of a program that differs from a recording
#[derive(clap::Args)]
#[command(after_help = MORE)]
pub struct Args {
    /// A name or a path
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// The versions, oldest first
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', required_unless_present = "commits")]
    versions: Vec<String>,

    /// Search these commits, in a work tree of its own that gets the recording, its fixture and the settings
    #[arg(long, value_name = "A..B", conflicts_with = "versions")]
    commits: Option<String>,

    /// A shell command that installs a version, or builds a commit. If it fails, the version is skipped
    #[arg(long, value_name = "CMD")]
    prepare: Option<OsString>,

    /// Count only this kind of difference
    #[arg(long, value_name = "KIND")]
    only: Option<DifferenceKind>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    flags: ReplayFlags,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args) -> Result<u8> {
    args.audit.in_workspace(|workspace| {
        let request = BisectRequest {
            path: super::source::path_of(&workspace.project, &args.recording)?,
            options: args.flags.options(&workspace.project)?,
            versions: args.versions,
            commits: args.commits,
            prepare: args.prepare,
            only: args.only,
        };
        let found = bisect::search(workspace, &request, |version, finding| {
            output::notice(format_args!("{version}: {finding}"));
        })?;
        let text = found.diff.clone().unwrap_or_default() + &found.sentence() + "\n";
        output::print_as(args.json, &found.answer, |_| text)?;
        found.log(workspace).map(Verdict::exit_code)
    })
}
