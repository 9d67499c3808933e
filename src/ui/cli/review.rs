//! `tuirec review`

use std::collections::{BTreeSet, HashSet};
use std::io::{IsTerminal, stdin};
use std::path::PathBuf;

use super::audit::AuditArgs;
use super::output;
use crate::base::error::{Context, Error, Result};
use crate::base::text::{count, one_line};
use crate::judge::{Concern, Consent};
use crate::workflows::accept::Terms;
use crate::workflows::report::changes::{self, SharedChange};
use crate::workflows::report::terminal::{self, Detail};
use crate::workflows::review::{self, PendingRun, Selection};
use crate::workflows::{Workspace, masking};

const MORE: &str =
    "A recording is replaced once all of its changes are accepted. The exit code is 1 if one was \
refused.

Examples:
  tuirec review
  tuirec review --accept 3fa9c1d2 -m 'Tasks are now called Todos'
  tuirec review --mask 77c01b9e
  tuirec audit sync && tuirec review --from latest";

/// How many of the recordings that still fail are named at the end.
const MAX_NAMED: usize = 10;

/// Accept or reject the changes that replays have found
#[derive(clap::Args)]
#[command(after_help = MORE)]
pub struct Args {
    /// Review only these [default: all that are pending]
    #[arg(value_name = "REC")]
    recordings: Vec<PathBuf>,

    /// Accept the change with this id, without asking (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with_all = ["accept_all", "reject_all"])]
    accept: Vec<String>,

    /// Store a mask for the change with this id, which then passes in any form (repeatable)
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with_all = ["accept_all", "reject_all"])]
    mask: Vec<String>,

    /// Replace each recording with its pending run, without asking
    #[arg(long)]
    accept_all: bool,

    /// Drop each pending run, without asking
    #[arg(long, conflicts_with = "accept_all")]
    reject_all: bool,

    /// Review the runs of this audit entry, such as one from CI, or of a git bundle of the log (repeatable)
    #[arg(long, value_name = "ENTRY")]
    from: Vec<String>,

    /// Also store the command of a run that had another, as with --bin
    #[arg(long)]
    store_command: bool,

    /// The default
    #[arg(long, hide = true, conflicts_with = "store_command")]
    keep_command: bool,

    /// Accept also a crash, a hang, or a run that lost its way
    #[arg(long)]
    force: bool,

    /// The reason, for the audit entry
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,

    #[command(flatten)]
    audit: AuditArgs,
}

struct ReviewDialog<'a> {
    args: &'a Args,
    workspace: &'a mut Workspace,
    /// Those that are not decided yet.
    runs: Vec<PendingRun>,
    refused: usize,
}

pub fn run(args: Args) -> Result<u8> {
    args.audit.in_workspace(|workspace| {
        let recordings = args.recordings.iter().map(|name| workspace.project.recording_path(name));
        let recordings = workspace.project.with_variants(recordings.collect::<Result<_>>()?, &[])?;
        let named = [&args.accept[..], &args.mask].concat();
        let selection = Selection { recordings, entries: &args.from, changes: &named };
        let runs = review::waiting(workspace, &selection, |project| args.audit.reader(project))?;
        output::notices(workspace.take_notices());
        if runs.is_empty() {
            output::notice("Nothing is waiting for a review.");
            output::hint("for a run of CI: `tuirec audit sync`, and then `tuirec review --from ENTRY`");
            return Ok(0);
        }
        let mut review = ReviewDialog { args: &args, workspace, runs, refused: 0 };
        review.decide().map(|()| u8::from(review.refused > 0))
    })
}

impl ReviewDialog<'_> {
    fn decide(&mut self) -> Result<()> {
        let all = review::changes_of(&self.runs);
        output::print(changes::list(&all))?;
        if self.args.reject_all {
            return self.reject(&ids_of(&all));
        } else if self.args.accept_all {
            return self.accept(&ids_of(&all));
        } else if !self.args.accept.is_empty() || !self.args.mask.is_empty() {
            self.mask(&self.args.mask.iter().cloned().collect())?;
            self.accept(&self.args.accept.iter().cloned().collect())?;
        } else if stdin().is_terminal() {
            self.ask_about(&all)?;
        } else {
            changes::sets(&all).iter().try_for_each(|set| self.show(set))?;
            return Err(Error::invalid(format!(
                "there is no terminal to ask about {}",
                count(all.len(), "change")
            ))
            .with_hint("pass --accept ID, --mask ID, --accept-all or --reject-all"));
        }
        self.tell_of_the_rest();
        Ok(())
    }

    fn ask_about(&mut self, all: &[SharedChange]) -> Result<()> {
        let sets = changes::sets(all);
        let total = sets.len();
        for (index, set) in sets.iter().enumerate() {
            let ids = ids_of(set);
            if !self.runs.iter().any(|run| run.has_any(&ids)) {
                continue;
            }
            self.show(set)?;
            let question =
                format!("({}/{total}) [a]ccept, [m]ask, [r]eject, [s]kip or [q]uit? Then Enter.", index + 1);
            match ask(&question, &["accept", "mask", "reject", "skip", "quit"])? {
                Some("accept") => self.accept(&ids)?,
                Some("mask") => {
                    self.mask_some_of(set)?;
                    // What is left of a run may have been accepted before.
                    self.accept(&HashSet::new())?;
                }
                Some("reject") => self.reject(&ids)?,
                Some("skip") => {}
                _ => break,
            }
            output::notices(self.workspace.take_notices());
        }
        Ok(())
    }

    /// Prints changes that the same recordings have, with their screens in the first of those.
    fn show(&self, set: &[SharedChange]) -> Result<()> {
        let ids = ids_of(set);
        let Some(run) = self.runs.iter().find(|run| run.has_any(&ids)) else { return Ok(()) };
        let mut outcome = run.compare(&self.workspace.project)?;
        let shown = outcome.changes().into_iter().filter(|change| ids.contains(&change.id));
        let places: BTreeSet<_> = shown.flat_map(|change| change.differences).collect();
        let differences: Vec<_> =
            places.into_iter().map(|place| outcome.differences()[place].clone()).collect();
        if !differences.is_empty() {
            outcome.amend(|raw| raw.comparison.differences = differences);
        }
        if !outcome.differences().is_empty() {
            output::print(format_args!("\n{}", terminal::findings(&outcome, Detail::Screens)))?;
        }
        output::print(set.iter().map(SharedChange::line).collect::<String>())?;
        for run in self.runs.iter().filter(|run| run.has_any(&ids) && !run.concerns().is_empty()) {
            output::warning(format_args!(
                "in {}, {}",
                one_line(&run.name),
                Concern::in_words(run.concerns())
            ));
        }
        Ok(())
    }

    fn accept(&mut self, ids: &HashSet<String>) -> Result<()> {
        let terms =
            Terms { consent: Consent::of(self.args.force, false), store_command: self.args.store_command };
        let chosen = review::take_accepted(&self.workspace.project, &mut self.runs, ids)?;
        self.refused += review::accept(self.workspace, &chosen, terms, self.args.message.as_deref())?;
        Ok(())
    }

    fn mask(&mut self, ids: &HashSet<String>) -> Result<()> {
        masking::mask_changes(self.workspace, &mut self.runs, ids, self.args.message.as_deref())
    }

    /// A screen may have both a change and something that varies, so each is asked about.
    fn mask_some_of(&mut self, set: &[SharedChange]) -> Result<()> {
        for shared in set {
            let (ids, question) =
                (ids_of(std::slice::from_ref(shared)), format!("{}Mask this? [y]es or [n]o", shared.line()));
            if !self.runs.iter().any(|run| run.has_any(&ids)) {
                continue;
            }
            if set.len() == 1 || ask(&question, &["yes", "no"])? == Some("yes") {
                self.mask(&ids).unwrap_or_else(|error| output::error(&error));
            }
        }
        Ok(())
    }

    fn reject(&mut self, ids: &HashSet<String>) -> Result<()> {
        let chosen: Vec<_> = self.runs.extract_if(.., |run| run.has_any(ids)).collect();
        review::reject(self.workspace, &chosen, self.args.message.as_deref())
    }

    fn tell_of_the_rest(&mut self) {
        output::notices(self.workspace.take_notices());
        if !self.runs.is_empty() {
            let names: Vec<_> = self.runs.iter().take(MAX_NAMED).map(|run| one_line(&run.name)).collect();
            let more = if self.runs.len() > MAX_NAMED { " and more" } else { "" };
            output::notice(format_args!(
                "Still failing, with changes that are not accepted: {}{more}.",
                names.join(", ")
            ));
        }
    }
}

fn ids_of(changes: &[SharedChange]) -> HashSet<String> {
    changes.iter().map(|shared| shared.change.id.clone()).collect()
}

/// Asks until the answer is one of `words`, or its first letter. `None` at the end of the input.
fn ask(question: &str, words: &[&'static str]) -> Result<Option<&'static str>> {
    loop {
        output::notice(question);
        let Some(line) = stdin().lines().next() else { return Ok(None) };
        let answer = line.cannot("read the answer")?.trim().to_lowercase();
        if let Some(word) = words.iter().find(|word| **word == answer || word[..1] == answer) {
            return Ok(Some(word));
        }
    }
}
