use super::flags::AuditArgs;
use super::listing::entry_count;
use crate::audit::{AuditSettings, Log};
use crate::base::error::Result;
use crate::project::Project;
use crate::ui::cli::output;

/// Merge a git remote's log into this one, and push the result
///
/// Exits with 1, and changes nothing, if the remote's log was rewritten or either log is damaged.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tuirec replay --shard 2/4 --label ci; tuirec audit sync")]
pub struct Args {
    /// The name of a git remote, a URL or a path
    #[arg(default_value = "origin")]
    remote: String,

    /// Follow a remote whose history was rewritten to purge a cast, if it still has every entry
    #[arg(long)]
    accept_rewrite: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    args.audit.tell_of_idle_labels();
    let settings = AuditSettings { target: args.audit.target(project)?, ..AuditSettings::of(project)? };
    let log = Log::open(project, &settings)?;
    log.notice().iter().for_each(output::notice);
    let synced = log.sync(&args.remote, args.accept_rewrite)?;
    let text = format!("Received {}, sent {}.\n", entry_count(synced.received), synced.sent);
    output::print_as(args.json, &synced, |_| text).map(|()| 0)
}
