//! `tuirec audit`, and the flags of every command that writes or reads the log.

mod add;
mod flags;
mod log;
mod probes;
mod show;
mod sync;
mod verify;

pub use flags::AuditArgs;

use anstyle::{AnsiColor, Style};
use chrono::{DateTime, Local, Utc};

use super::output;
use crate::audit::Listing;
use crate::error::Result;
use crate::project::Project;
use crate::values::Verdict;

/// Read, check, add to and share the audit log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tuirec audit log --verdict differs
  tuirec audit show latest
  tuirec audit verify")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Log(log::Args),
    Show(show::Args),
    Add(add::Args),
    Probes(probes::Args),
    Verify(verify::Args),
    Sync(sync::Args),
}

pub fn run(args: Args) -> Result<u8> {
    let project = Project::current()?;
    match args.command {
        Command::Log(args) => log::run(args, &project),
        Command::Show(args) => show::run(args, &project),
        Command::Add(args) => add::run(args, &project),
        Command::Probes(args) => probes::run(args, &project),
        Command::Verify(args) => verify::run(args, &project),
        Command::Sync(args) => sync::run(args, &project),
    }
}

/// Prints a line or a JSON object for each item.
fn print_list<T: serde::Serialize>(
    listing: &Listing<T>,
    json: bool,
    line: impl Fn(&T) -> String,
) -> Result<u8> {
    listing.warnings.iter().for_each(output::warning);
    for item in &listing.items {
        let reader = if json { output::print_json(item)? } else { output::print_line(line(item))? };
        if reader == output::Reader::Gone {
            break;
        }
    }
    Ok(0)
}

fn local_time(time: DateTime<Utc>) -> String {
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M:%S").to_string()
}

fn verdict_style(verdict: Option<Verdict>) -> Style {
    match verdict {
        None => Style::new(),
        Some(Verdict::Same) => AnsiColor::Green.on_default(),
        Some(Verdict::Differs | Verdict::Error) => AnsiColor::Red.on_default(),
    }
}
