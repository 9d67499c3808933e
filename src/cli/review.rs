//! `tuirec review`

use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use super::audit::{self, AuditArgs};
use super::output;
use crate::audit::{Decision, Kind, Settings};
use crate::cast::Destination;
use crate::compare::Masks;
use crate::error::{Context, Error, Result};
use crate::project::Project;
use crate::replay::{Outcome, Pending};
use crate::report::entry;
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
    let project = Project::current()?;
    let settings = args.audit.settings(&project)?;
    let waiting = current_runs(&project, &args.recordings)?;
    if waiting.is_empty() {
        output::notice("Nothing is waiting for a review.");
        return Ok(0);
    }
    let for_all =
        args.accept_all.then_some(Decision::Accepted).or(args.reject_all.then_some(Decision::Rejected));
    for (index, pending) in waiting.iter().enumerate() {
        let masks =
            Masks::of_project(&project)?.with(pending.masks.clone())?.with_presets(&pending.presets)?;
        let mut outcome =
            Outcome::of_diff(&project, &pending.recording(&project), &pending.cast(&project), masks);
        outcome.error.take().map_or(Ok(()), Err)?;
        outcome.leaks_secret = pending.leaks_secret;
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
            Choice::Decide(decision) => decide(&project, settings.as_ref(), pending, outcome, decision)?,
            Choice::Skip => {}
            Choice::Quit => break,
        }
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

/// Drops the runs whose recording has changed since: accepting one would undo that change.
fn current_runs(project: &Project, recordings: &[PathBuf]) -> Result<Vec<Pending>> {
    let wanted = recordings.iter().map(|name| project.recording_path(name)).collect::<Result<Vec<_>>>()?;
    let mut current = Vec::new();
    for pending in Pending::all(project) {
        let recording = pending.recording(project);
        if !pending.is_current(project) {
            let name = project.recording_name(&recording);
            output::notice(format_args!("{name} has changed since its replay, so that run is dropped."));
            Pending::discard(project, &recording)?;
        } else if wanted.is_empty() || wanted.contains(&recording) {
            current.push(pending);
        }
    }
    Ok(current)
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

fn decide(
    project: &Project,
    settings: Option<&Settings>,
    pending: &Pending,
    outcome: Outcome,
    decision: Decision,
) -> Result<()> {
    if !pending.is_current(project) {
        return Err(Error::invalid("it has changed during the review")
            .at(&outcome.name)
            .with_hint("review it again"));
    }
    let is_accepted = decision == Decision::Accepted;
    let update =
        is_accepted.then(|| Destination::holding(&outcome.path, &pending.cast(project))).transpose()?;
    let word = if is_accepted { "accepted" } else { "rejected" };
    let mut draft = entry::audit_draft(Kind::Review, std::slice::from_ref(&outcome));
    draft.message = Some(word.to_owned());
    draft.recordings.iter_mut().for_each(|recording| recording.decision = Some(decision));
    // A recording is replaced only once the log has it.
    audit::commit(project, settings, draft)?;
    update.map_or(Ok(()), Destination::publish)?;
    Pending::discard(project, &outcome.path)?;
    output::notice(format_args!("{}: {word}.", outcome.name));
    Ok(())
}
