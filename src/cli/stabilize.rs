//! `tuirec stabilize`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::audit::{self, AuditArgs};
use super::output;
use crate::audit::{Draft, Kind, RecordingDraft};
use crate::error::Result;
use crate::project::{Project, current_folder};
use crate::pty::{Orphans, signals};
use crate::replay::Options;
use crate::replay::stabilize::{self, Failure};
use crate::report::terminal::plain_diff;
use crate::values::text::{count, one_line};
use crate::values::{Sha256, duration};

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
    let project = Project::current()?;
    let settings = args.audit.settings(&project)?;
    let path = project.recording_path(&args.recording)?;
    let name = project.recording_name(&path);
    // The program is the recorded one, so a screen of random words is no dialog to stop at.
    let options = Options {
        folder: current_folder()?,
        timeout: Some(args.timeout),
        keep_going: true,
        ..Options::default()
    };
    signals::catch_stop()?;
    let orphans = Orphans::adopt();
    let learnt = stabilize::learn(&project, &path, &options, args.runs.get());
    drop(orphans);
    let lessons = match learnt {
        Ok(lessons) => lessons,
        Err(Failure::Unstable(outcome, error)) => return output::print(plain_diff(&outcome)).and(Err(error)),
        Err(Failure::Other(error)) => return Err(error),
    };
    let lines: String = lessons.iter().map(|lesson| format!("{}\n", one_line(&lesson.to_string()))).collect();
    output::print(&lines)?;
    let passed = format!("{name} passed {} in a row", count(args.runs.get(), "run"));
    if lessons.is_empty() || args.dry_run {
        output::notice(format_args!("{passed}. Nothing was stored."));
        return Ok(0);
    }
    let old_hash = Sha256::of_file(&path)?;
    stabilize::store(&path, &lessons)?;
    output::notice(format_args!("{passed} with these, and now holds them."));
    // A mask weakens a check, so the log tells who added it. Replays log the cast itself.
    let mut draft = Draft { message: Some(lines), ..Draft::new(Kind::Stabilize) };
    draft.recordings.push(RecordingDraft { name, ..RecordingDraft::default() });
    draft.details =
        Some(serde_json::json!({ "old_sha256": old_hash, "new_sha256": Sha256::of_file(&path)? }));
    audit::commit(&project, settings.as_ref(), draft).map(|()| 0)
}
