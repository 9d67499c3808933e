//! `tuirec replay`

mod flags;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;

pub use flags::ReplayFlags;
use indicatif::{ProgressBar, ProgressStyle};

use self::watch::Window;
use super::audit::{self, AuditArgs};
use super::output;
use super::reports::ReportArgs;
use crate::audit::Kind;
use crate::cast::Destination;
use crate::error::Result;
use crate::project::Project;
use crate::pty::{Orphans, signals};
use crate::replay::{Options, Outcome, Pace, Pending, Shard, replay_suite};
use crate::report::terminal::{self, Detail};
use crate::report::{self, entry};
use crate::values::Verdict;
use crate::values::text::one_line;

const EXAMPLES: &str = "Examples:
  tuirec replay --diff
  tuirec replay login --diff --bin target/debug/app --label v2.1
  tuirec replay --shard 2/4 --junit report.xml --html report.html";

/// Feed recorded input to a program, and compare its screens with the recorded ones
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Names, paths or folders [default: all of recordings/]
    #[arg(value_name = "REC")]
    recordings: Vec<PathBuf>,

    /// Print the screens that differ
    #[arg(long)]
    diff: bool,

    /// Accept what differs: replace the recording with this run
    #[arg(long)]
    update: bool,

    /// Show the program while it runs, at the recorded pace unless --pace says otherwise
    #[arg(long)]
    watch: bool,

    /// How many recordings to replay at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Replay only part I of N equal parts, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    flags: ReplayFlags,

    #[command(flatten)]
    reports: ReportArgs,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(mut args: Args) -> Result<u8> {
    let project = Project::current()?;
    let settings = args.audit.settings(&project)?;
    let mut paths = project.recordings_named(&args.recordings)?;
    if let Some(shard) = args.shard {
        paths = shard.select(paths);
    }
    let window = args.watch.then(Window::open).flatten();
    args.flags.pace = args.flags.pace.or(window.as_ref().map(|_| Pace::Recorded));
    let options = Options { viewer: window.as_ref().map(Window::viewer), ..args.flags.options(&project)? };
    let jobs = window.as_ref().map(|_| NonZeroUsize::MIN).or(args.jobs);

    signals::catch_stop()?;
    let orphans = Orphans::adopt();
    let progress = progress_bar(if window.is_some() { 0 } else { paths.len() });
    let mut outcomes = replay_suite(&project, &paths, &options, jobs, |outcome| {
        progress.set_message(one_line(&outcome.name));
        progress.inc(1);
    });
    progress.finish_and_clear();
    drop((window, orphans));

    // Each of these is tried, whatever became of the others.
    let (mut results, mut updates) = (Vec::new(), Vec::new());
    for outcome in &mut outcomes {
        results.push(match outcome.verdict() {
            Verdict::Differs if args.update => {
                stage_update(outcome, &options).map(|staged| updates.extend(staged))
            }
            Verdict::Differs => keep_for_review(&project, outcome, &options),
            Verdict::Same => Pending::discard(&project, &outcome.path),
            Verdict::Error => Ok(()),
        });
    }
    results.push(args.reports.write(&outcomes));
    let settings = settings.filter(|_| !outcomes.is_empty());
    let logged =
        audit::commit_quietly(&project, settings.as_ref(), entry::audit_draft(Kind::Replay, &outcomes));
    // A recording is replaced only once the log has it.
    for (outcome, update) in outcomes.iter_mut().filter(|outcome| outcome.updated).zip(updates) {
        let published = logged.is_ok().then(|| update.publish());
        outcome.updated = matches!(published, Some(Ok(())));
        results.extend(published);
        results.extend(outcome.updated.then(|| Pending::discard(&project, &outcome.path)));
    }
    results.push(print(&outcomes, args.json, if args.diff { Detail::Screens } else { Detail::OneLine }));
    results.push(logged.map(|appended| appended.iter().for_each(audit::tell_of)));

    let failures =
        results.iter().filter_map(|result| result.as_ref().err()).inspect(|error| output::error(error));
    let left = outcomes.iter().filter(|outcome| !outcome.updated).map(Outcome::verdict).max();
    Ok(if failures.count() > 0 { 2 } else { left.map_or(0, Verdict::exit_code) })
}

/// It shows only on a terminal.
fn progress_bar(recordings: usize) -> ProgressBar {
    if recordings < 2 {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("a valid template");
    let bar = ProgressBar::new(recordings as u64).with_style(style);
    bar.tick();
    bar
}

fn stage_update(outcome: &mut Outcome, options: &Options) -> Result<Option<Destination>> {
    match outcome.acceptable_cast(options.keep_going) {
        Ok(cast) => {
            let staged = Destination::holding(&outcome.path, cast)?;
            outcome.updated = true;
            Ok(Some(staged))
        }
        Err(refusal) => {
            outcome.hints.push(format!("not updated; {}", refusal.hint().unwrap_or(refusal.message())));
            Ok(None)
        }
    }
}

fn keep_for_review(project: &Project, outcome: &mut Outcome, options: &Options) -> Result<()> {
    let is_ci = std::env::var("CI").is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
    let Ok(cast) = outcome.acceptable_cast(options.keep_going) else {
        return Pending::discard(project, &outcome.path);
    };
    if is_ci {
        outcome.hints.push("if this change is intended, run the same replay with --update".into());
        return Ok(());
    }
    match Pending::keep(project, outcome, cast, options) {
        Ok(()) => outcome.hints.push("if this change is intended, accept it with `tuirec review`".into()),
        // The verdict stands in a folder that cannot be written to.
        Err(error) => output::warning(format_args!("the run is not kept for review: {}", error.message())),
    }
    Ok(())
}

fn print(outcomes: &[Outcome], as_json: bool, detail: Detail) -> Result<()> {
    if as_json {
        return output::print_json(&report::json(outcomes)).map(drop);
    }
    for outcome in outcomes {
        output::print(terminal::outcome(outcome, detail))?;
    }
    if outcomes.len() != 1 {
        output::print_line(terminal::summary(outcomes))?;
    }
    if detail == Detail::OneLine
        && outcomes.iter().any(|outcome| outcome.verdict() == Verdict::Differs && !outcome.updated)
    {
        output::hint("add --diff to see the screens");
    }
    Ok(())
}
