//! `tuirec replay`

mod flags;
mod on_change;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;

pub use flags::{ProgramFlags, ReplayFlags};

use self::on_change::FileWatcher;
use self::watch::Window;
use super::audit::AuditArgs;
use super::reports::ReportArgs;
use super::{output, progress};
use crate::base::Verdict;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::judge::{Consent, DifferenceKind};
use crate::os::signals;
use crate::project::Project;
use crate::ui::report;
use crate::workflows::Workspace;
use crate::workflows::accept::Terms;
use crate::workflows::replay::command as replay;
use crate::workflows::replay::{Options, Outcome, Pace, Shard, passed};
use crate::workflows::report::terminal::Detail;

const EXAMPLES: &str = "Examples:
  tuirec replay --diff
  tuirec replay login --diff --bin target/debug/app --label v2.1
  tuirec replay --shard 2/4 --junit report.xml --html report.html";

/// Feed recorded input to a program, and compare its screens with the recorded ones
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    suite: SuiteArgs,

    #[command(flatten)]
    flags: ReplayFlags,

    #[command(flatten)]
    audit: AuditArgs,
}

#[derive(clap::Args)]
struct SuiteArgs {
    /// Names, paths or folders [default: all of recordings/]
    #[arg(value_name = "REC")]
    recordings: Vec<PathBuf>,

    /// Print the screens that differ
    #[arg(long)]
    diff: bool,

    /// Let only these kinds of difference decide the verdict; others are notices
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    only: Vec<DifferenceKind>,

    /// Accept what differs: replace the recording with this run
    #[arg(long)]
    update: bool,

    /// With --update: also store this run's command, if it is another, as with --bin
    #[arg(long, requires = "update")]
    store_command: bool,

    /// The default
    #[arg(long, hide = true, requires = "update", conflicts_with = "store_command")]
    keep_command: bool,

    /// With --update: accept also a crash, a hang, or a run that loses its way. Implies --keep-going
    #[arg(long, requires = "update")]
    force: bool,

    /// Replay only the recordings that did not pass their last replay here
    #[arg(long)]
    failed: bool,

    /// Replay again whenever something under PATH changes, with no audit entries (repeatable)
    #[arg(long, value_name = "PATH", conflicts_with_all = ["update", "watch"])]
    on_change: Vec<PathBuf>,

    /// Replay only this variant of tuirec.toml; `default` is the recordings themselves (repeatable)
    #[arg(long = "variant", value_name = "NAME")]
    variants: Vec<String>,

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
    reports: ReportArgs,
}

pub fn run(Args { suite, mut flags, audit }: Args) -> Result<u8> {
    let mut workspace = audit.workspace()?;
    let window = suite.watch.then(Window::open).flatten();
    flags.pace = flags.pace.or(window.as_ref().map(|_| Pace::Recorded));
    let options = Options {
        viewer: window.as_ref().map(Window::viewer),
        only: suite.only.clone(),
        ..flags.options(&workspace.project)?
    };
    if suite.on_change.is_empty() {
        return replay_once(&suite, &mut workspace, options, window);
    }
    let changes = FileWatcher::under(&suite.on_change, options.writable_in(&workspace.project))?;
    signals::catch_stop()?;
    loop {
        // The settings and the recordings may be among what has changed.
        let code = Project::current().and_then(|project| {
            replay_once(&suite, &mut Workspace::owning_process(project, None), options.clone(), None)
        });
        let code = code.inspect_err(output::error).unwrap_or_else(|error| error.exit_code());
        output::notice("Waiting for a change. Ctrl-C ends this.");
        if !changes.wait() {
            return Ok(code);
        }
    }
}

fn replay_once(
    args: &SuiteArgs,
    workspace: &mut Workspace,
    options: Options,
    window: Option<Window>,
) -> Result<u8> {
    let named = super::source::paths_of(&workspace.project, &args.recordings)?;
    let mut paths = workspace.project.with_variants(named, &args.variants)?;
    if let Some(shard) = args.shard {
        paths = shard.select(paths);
    }
    if args.failed {
        paths.retain(|path| !passed::has_passed(&workspace.project, path));
        if paths.is_empty() {
            output::notice("Every recording passed its last replay.");
        }
    }
    let jobs = window.as_ref().map(|_| NonZeroUsize::MIN).or(args.jobs);
    let consent = Consent::of(args.force, options.keep_going);
    let update = args.update.then_some(Terms { consent, store_command: args.store_command });

    let progress = progress::bar(if window.is_some() { 0 } else { paths.len() });
    let ran = replay::run(workspace, replay::ReplayRequest { paths, options, jobs, update }, |outcome| {
        progress.set_message(one_line(&outcome.name));
        progress.inc(1);
    })?;
    progress.finish_and_clear();
    drop(window);

    let mut replayed = ran.conclude(workspace, |outcomes| args.reports.write(outcomes));
    let detail = if args.diff { Detail::Screens } else { Detail::OneLine };
    replayed.failures.extend(print(&replayed.outcomes, args.json, detail).err());
    output::notices(workspace.take_notices());
    replayed.failures.iter().for_each(output::error);
    Ok(replayed.verdict().exit_code())
}

fn print(outcomes: &[Outcome], as_json: bool, detail: Detail) -> Result<()> {
    if as_json {
        return output::print_json(&report::json(outcomes)).map(drop);
    }
    output::print(report::suite::render(outcomes, detail))?;
    if detail == Detail::OneLine
        && outcomes.iter().any(|outcome| outcome.verdict() == Verdict::Differs && !outcome.updated)
    {
        output::hint("add --diff to see the screens");
    }
    Ok(())
}
