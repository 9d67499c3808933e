use std::collections::HashSet;

use super::flags::AuditArgs;
use super::listing::verdict_style;
use crate::audit::{CommitCheck, Demands, FailureKind};
use crate::base::Verdict;
use crate::base::error::Result;
use crate::base::text::{count, one_line};
use crate::project::Project;
use crate::ui::cli::output;

/// Check that the log shows a commit to be tested: the gate for a release
///
/// Exits with 0 only if the log verifies, and each recording of the commit has a `same` from a clean work tree of it,
/// with no option that can hide a fault, no run of that build that differs, and a baseline that tuirec wrote and logged.
/// With --label, only runs that have the label count.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tuirec audit sync && tuirec audit check --commit v2.1 --label ci --signed"
)]
pub struct Args {
    /// The commit, by any name that git has for it
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    commit: String,

    /// Count only entries whose commit `git verify-commit` accepts
    #[arg(long)]
    signed: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    let demands = Demands { commit: args.commit, labels: args.audit.label_texts(), signed: args.signed };
    let checked = args.audit.reader(project)?.check(project, &demands)?;
    output::print_as(args.json, &checked, describe)?;
    let failures = checked.recordings.iter().flat_map(|recording| &recording.failures);
    let mut given = HashSet::new();
    failures.map(|failure| hint_for(failure.kind)).filter(|hint| given.insert(*hint)).for_each(output::hint);
    Ok(u8::from(!checked.passed))
}

fn describe(CommitCheck { passed, commit, problems, recordings }: &CommitCheck) -> String {
    let mut lines: Vec<_> = problems.iter().map(|problem| one_line(&problem.to_string())).collect();
    for recording in recordings {
        let line = |detail| one_line(&format!("{}: {detail}", recording.name));
        lines.extend(recording.failures.iter().map(|failure| line(&failure.detail)));
    }
    let (commit, total) = (&commit[..10], count(recordings.len(), "recording"));
    let failed = recordings.iter().filter(|recording| !recording.failures.is_empty()).count();
    let style = verdict_style(Some(if *passed { Verdict::Same } else { Verdict::Differs }));
    lines.push(if *passed {
        format!("{style}Passed{style:#}: {total} of commit {commit}.")
    } else if !problems.is_empty() {
        format!("{style}FAILED{style:#}: the log does not verify.")
    } else if recordings.is_empty() {
        format!("{style}FAILED{style:#}: commit {commit} has no recordings.")
    } else {
        format!("{style}FAILED{style:#}: {failed} of {total} of commit {commit}.")
    });
    lines.join("\n") + "\n"
}

fn hint_for(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Untested | FailureKind::Unlabelled => {
            "run `tuirec replay` at that commit, or get the entries of those who did with `tuirec audit sync`"
        }
        FailureKind::Differs => {
            "`tuirec audit show ENTRY` shows that run; once its cause is mended, replay a new commit or a new build"
        }
        FailureKind::Error => "`tuirec audit show ENTRY` shows that run",
        FailureKind::Dirty => "commit those files or have git ignore them, and replay again",
        FailureKind::Loosened => {
            "commit what the replay needs, in tuirec.toml or the recording, and replay without options"
        }
        FailureKind::Unsigned => {
            "entries are signed under git's commit.gpgsign, and trusted as `git verify-commit` says"
        }
        FailureKind::Unlogged => {
            "whoever wrote that baseline has to run `tuirec audit sync`; if it was edited by hand, record it again"
        }
    }
}
