use chrono::{DateTime, Utc};

use super::flags::{AuditArgs, is_like_commit_id};
use super::time::{self, local_time};
use crate::audit::{Acceptance, Changed, Changes, LogReader, ProbeChange, SuiteVersion};
use crate::base::error::{Error, Result};
use crate::base::text::one_line;
use crate::project::Project;
use crate::ui::cli::output;

/// Say what changed between two commits or times: recordings, programs, accepted changes and probe calls
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tuirec audit diff v2.0 v2.1\n  tuirec audit diff 2026-03-01 now")]
pub struct Args {
    /// A commit, a time (2026-03-01, 2026-03-01T09:30:00Z), or an age (7d)
    #[arg(value_name = "A")]
    from: String,

    /// The same, or `now`
    #[arg(value_name = "B")]
    to: String,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    args.audit.tell_of_idle_labels();
    let reader = args.audit.reader(project)?;
    let from = point(&reader, &args.from, time::parse_start)?;
    let changes = reader.changes(project, &from, &point(&reader, &args.to, time::parse_end)?)?;
    changes.warnings.iter().for_each(output::warning);
    output::print_as(args.json, &changes, describe).map(|()| 0)
}

/// A commit's name comes first, since `1234567` and a tag `2026-03-01` also read as times.
fn point(
    reader: &LogReader,
    text: &str,
    parse_time: fn(&str) -> Result<DateTime<Utc>>,
) -> Result<SuiteVersion> {
    if reader.commit_id(text).is_some() {
        return Ok(SuiteVersion::Commit(text.to_owned()));
    }
    parse_time(text).ok().filter(|_| !is_like_commit_id(text)).map(SuiteVersion::Time).ok_or_else(|| {
        Error::invalid(format!(
            "{text:?} is neither a commit of this repository nor a time such as 2026-03-01 or 7d"
        ))
    })
}

fn describe(Changes { recordings, programs, accepted, probes, .. }: &Changes) -> String {
    let sections: [(_, Vec<_>); 4] = [
        ("Recordings", recordings.iter().map(changed).collect()),
        ("Programs", programs.iter().map(changed).collect()),
        ("Accepted", accepted.iter().map(acceptance).collect()),
        ("Probe calls", probes.iter().map(probe).collect()),
    ];
    let mut text = String::new();
    for (heading, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("{heading}:\n");
        text.extend(lines.iter().map(|line| format!("  {}\n", one_line(line))));
    }
    if text.is_empty() { "Nothing changed.\n".to_owned() } else { text }
}

fn changed(Changed { name, old, new }: &Changed) -> String {
    match (old, new) {
        (Some(old), Some(new)) => format!("changed  {name}  {} -> {}", old.short(), new.short()),
        (None, _) => format!("added    {name}"),
        (_, None) => format!("removed  {name}"),
    }
}

fn acceptance(acceptance: &Acceptance) -> String {
    let Acceptance { recording, entry: Some(id), kind: Some(kind), time: Some(time), who: Some(who), why } =
        acceptance
    else {
        return format!("{}  by nobody: no entry made this change", acceptance.recording);
    };
    let why =
        why.as_deref().map_or("no reason given".to_owned(), |why| why.lines().collect::<Vec<_>>().join("; "));
    format!("{recording}  {}  {who}  {kind} {id}: {why}", local_time(*time))
}

fn probe(ProbeChange { recording, call, old, new }: &ProbeChange) -> String {
    let place = recording.as_ref().map_or("first logged in between".to_owned(), |name| format!("in {name}"));
    format!("{:+}  {call}  ({place})", *new as i64 - *old as i64)
}
