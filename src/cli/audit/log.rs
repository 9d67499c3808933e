use std::path::PathBuf;

use anstyle::AnsiColor;
use chrono::{DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{AuditArgs, local_time, print_list, verdict_style};
use crate::audit::{Filter, Kind};
use crate::cli::output;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::values::{Verdict, duration};

/// List entries, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tuirec audit log --label ci --verdict differs --since 7d")]
pub struct Args {
    /// Only entries with this verdict; with --recording, that recording's verdict
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["same", "differs", "error"])
        .try_map(|name| serde_json::from_value::<Verdict>(name.to_lowercase().into())))]
    verdict: Option<Verdict>,

    /// Only entries about this recording
    #[arg(long, value_name = "REC")]
    recording: Option<PathBuf>,

    /// Only entries of this kind
    #[arg(long, value_parser = Kind::ALL.map(Kind::name))]
    kind: Option<String>,

    /// Only entries this recent (2h, 7d), or from this time on (2026-03-01, 2026-03-01T09:30:00Z)
    #[arg(long, value_name = "T", value_parser = parse_since)]
    since: Option<DateTime<Utc>>,

    /// List at most N entries
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args, project: &Project) -> Result<u8> {
    let recording = args.recording.map(|recording| project.recording_path(&recording)).transpose()?;
    let filter = Filter {
        labels: args.audit.labels.iter().map(ToString::to_string).collect(),
        verdict: args.verdict,
        recording: recording.map(|path| project.recording_name(&path)),
        kind: args.kind,
        since: args.since,
        limit: args.limit,
    };
    let listing = args.audit.reader(project)?.list(&filter)?;
    if listing.items.is_empty() {
        output::notice(format_args!("Found no entries on {}.", args.audit.target(project)?));
    }
    print_list(&listing, args.json, |logged| {
        let (id, verdict) = (AnsiColor::Yellow.on_default(), verdict_style(logged.entry.verdict));
        let (time, subject) = (local_time(logged.entry.time), logged.entry.subject());
        format!("{id}{}{id:#}  {time}  {verdict}{subject}{verdict:#}", logged.id)
    })
}

/// A time with no zone is local, as the listed times are.
fn parse_since(text: &str) -> Result<DateTime<Utc>> {
    let in_local_zone = || {
        let day = text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN));
        let time = day.or_else(|_| text.replacen(' ', "T", 1).parse::<NaiveDateTime>()).ok()?;
        Some(time.and_local_timezone(Local).earliest()?.to_utc())
    };
    let ago = || Some(Utc::now() - duration::parse(text).ok()?);
    text.parse().ok().or_else(in_local_zone).or_else(ago).ok_or_else(|| {
        Error::invalid(format!("{text:?} is neither a duration such as 7d nor a time such as 2026-03-01"))
    })
}
