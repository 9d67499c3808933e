//! `tuirec review`

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use super::audit::AuditArgs;
use super::output;
use crate::audit::Decision;
use crate::error::{Context, Error, Result};
use crate::operations::{Workspace, review};
use crate::report::terminal::{self, Detail};
use crate::values::text::count;

/// Accept or reject the differences that replays have found
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tuirec review\n  tuirec review login --accept-all --label v2.1")]
pub struct Args {
    /// Review only these [default: all that are pending]
    #[arg(value_name = "REC")]
    recordings: Vec<PathBuf>,

    /// Replace each recording with its pending run, without asking
    #[arg(long)]
    accept_all: bool,

    /// Drop each pending run, without asking
    #[arg(long, conflicts_with = "accept_all")]
    reject_all: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

enum Choice {
    Decide(Decision),
    Skip,
    Quit,
}

pub fn run(args: Args) -> Result<u8> {
    args.audit.in_workspace(|workspace| review_all(workspace, &args))
}

fn review_all(workspace: &mut Workspace, args: &Args) -> Result<u8> {
    let wanted = args.recordings.iter().map(|name| workspace.project.recording_path(name));
    let wanted = wanted.collect::<Result<Vec<_>>>()?;
    let waiting = review::waiting(workspace, &wanted)?;
    output::notices(workspace.take_notices());
    if waiting.is_empty() {
        output::notice("Nothing is waiting for a review.");
        return Ok(0);
    }
    let for_all =
        args.accept_all.then_some(Decision::Accepted).or(args.reject_all.then_some(Decision::Rejected));
    for (index, pending) in waiting.iter().enumerate() {
        let outcome = review::compare(&workspace.project, pending)?;
        output::print(terminal::outcome(
            &outcome,
            if for_all.is_some() { Detail::OneLine } else { Detail::Screens },
        ))?;
        let choice = match for_all {
            Some(decision) => Choice::Decide(decision),
            None if stdin().is_terminal() => ask(index + 1, waiting.len())?,
            None => Choice::Skip,
        };
        match choice {
            Choice::Decide(decision) => review::decide(workspace, pending, outcome, decision)?,
            Choice::Skip => {}
            Choice::Quit => break,
        }
        output::notices(workspace.take_notices());
    }
    if for_all.is_none() && !stdin().is_terminal() {
        return Err(Error::invalid(format!(
            "there is no terminal to ask about {}",
            count(waiting.len(), "run")
        ))
        .with_hint("pass --accept-all or --reject-all"));
    }
    Ok(0)
}

fn ask(number: usize, of: usize) -> Result<Choice> {
    loop {
        output::notice(format_args!("({number}/{of}) [a]ccept, [r]eject, [s]kip or [q]uit? Then Enter."));
        let Some(line) = stdin().lines().next() else { return Ok(Choice::Quit) };
        return Ok(match &*line.cannot("read the answer")?.trim().to_lowercase() {
            "a" | "accept" => Choice::Decide(Decision::Accepted),
            "r" | "reject" => Choice::Decide(Decision::Rejected),
            "s" | "skip" => Choice::Skip,
            "q" | "quit" => Choice::Quit,
            _ => continue,
        });
    }
}
