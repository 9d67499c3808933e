//! The tools for recordings and the log. The doc comments of their parameters are what the agent reads.

use std::collections::HashSet;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::context::{ServerContext, ToolReply};
use crate::audit::{EntryFilter, LogReader};
use crate::base::error::{Context, Error, Result};
use crate::base::text::count;
use crate::judge::{Concern, Consent};
use crate::project::Project;
use crate::run::steps::Script;
use crate::ui::report::suite;
use crate::workflows::accept::Terms;
use crate::workflows::edit::{self, Edited, StepSource};
use crate::workflows::replay::Options;
use crate::workflows::replay::command::{self, ReplayRequest, Replayed};
use crate::workflows::report::changes;
use crate::workflows::report::terminal::{self, Detail};
use crate::workflows::review::{self, PendingRun, Selection};
use crate::workflows::sessions::Cancellation;
use crate::workflows::{Workspace, masking, stabilize};

const DEFAULT_ENTRIES: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct ReplayParameters {
    /// Names, paths or folders. Left out, all of the project's recordings.
    #[serde(default)]
    recordings: Vec<PathBuf>,
    /// Replay only these variants of tuirec.toml; `default` is the recordings themselves.
    #[serde(default)]
    variants: Vec<String>,
    /// Accept what differs at once, without a review. A variant gets its first baseline in this way.
    #[serde(default)]
    update: bool,
    /// New steps for the one recording that is named: all of them, written as for `run_steps`. They run with its own
    /// settings and replace it, unless one fails. `list` with `steps_of` gives the old ones.
    edit: Option<String>,
    /// With `update`: also store this run's command, if it is another.
    #[serde(default)]
    store_command: bool,
    #[serde(default, rename = "keep_command")]
    #[schemars(skip)]
    _keep_command: bool,
    /// With `update`: accept also a crash, a hang, or a run that loses its way.
    #[serde(default)]
    force: bool,
    /// Labels for the audit entry.
    #[serde(default)]
    labels: Vec<String>,
    #[serde(flatten)]
    flags: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewParameters {
    /// Left out, all that wait for a review.
    #[serde(default)]
    recordings: Vec<PathBuf>,
    /// The ids of changes to accept. A recording is replaced once all of its changes are accepted.
    #[serde(default)]
    accept: Vec<String>,
    /// The ids of changes that are only noise. Each gets a mask in its recordings.
    #[serde(default)]
    mask: Vec<String>,
    /// Replace each recording with its pending run.
    #[serde(default)]
    accept_all: bool,
    /// Drop each pending run.
    #[serde(default)]
    reject_all: bool,
    /// Review the runs of these audit entries, such as one from CI.
    #[serde(default)]
    from: Vec<String>,
    /// Also store the command of a run that had another.
    #[serde(default)]
    store_command: bool,
    #[serde(default, rename = "keep_command")]
    #[schemars(skip)]
    _keep_command: bool,
    /// Accept also a crash, a hang, or a run that lost its way.
    #[serde(default)]
    force: bool,
    /// The reason, for the audit entry.
    message: Option<String>,
    /// Labels for the audit entry.
    #[serde(default)]
    labels: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stabilize {
    /// A name or a path.
    recording: PathBuf,
    /// How many replays have to agree. The default is 3.
    runs: Option<NonZeroUsize>,
    /// Say what would be stored, and store nothing.
    #[serde(default)]
    dry_run: bool,
    /// Writes under these paths are real. All others are thrown away.
    #[serde(default)]
    writable: Vec<PathBuf>,
    /// Labels for the audit entry.
    #[serde(default)]
    labels: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditLog {
    /// Show this entry with its diff, in place of the list. `latest` is the newest.
    id: Option<String>,
    /// List only entries that have all of these labels.
    #[serde(default)]
    labels: Vec<String>,
    /// How many to list, newest first. The default is 20.
    limit: Option<usize>,
}

/// The screens of the first run that has each set of changes, and what speaks against accepting any.
fn screens_of(project: &Project, runs: &[PendingRun]) -> Result<String> {
    let (mut text, mut shown) = (String::new(), HashSet::new());
    for run in runs {
        if !run.has_only(&shown) {
            text += &format!("\n{}", run.compare(project)?);
            shown.extend(run.changes().iter().map(|change| change.id.clone()));
        }
        if !run.concerns().is_empty() {
            text += &format!("Warning: in {}, {}\n", run.name, Concern::in_words(run.concerns()));
        }
    }
    Ok(text)
}

/// Adds the recordings that still fail to `text`.
fn accept(
    workspace: &mut Workspace,
    runs: Vec<PendingRun>,
    request: &ReviewParameters,
    text: &mut String,
) -> Result<()> {
    let all =
        runs.iter().flat_map(PendingRun::changes).map(|change| &change.id).filter(|_| request.accept_all);
    let (ids, mut left) = (all.chain(&request.accept).cloned().collect(), runs);
    let chosen = review::take_accepted(&workspace.project, &mut left, &ids)?;
    if !left.is_empty() {
        let names: Vec<_> = left.into_iter().map(|run| run.name).collect();
        *text += &format!("Still failing, with changes that are not accepted: {}.", names.join(", "));
    }
    let terms = Terms { consent: Consent::of(request.force, false), store_command: request.store_command };
    match review::accept(workspace, &chosen, terms, request.message.as_deref())? {
        0 => Ok(()),
        refused => Err(Error::invalid(format!("refused {}", count(refused, "run")))),
    }
}

impl ServerContext {
    fn edit(&self, steps: &str, replay: &ReplayParameters, cancellation: &Cancellation) -> Result<ToolReply> {
        let has_settings = replay.flags.keys().any(|name| name != "writable") || !replay.variants.is_empty();
        let ([recording], false) = (&replay.recordings[..], has_settings) else {
            return Err(Error::invalid("`edit` takes one recording, and runs it with its own settings"));
        };
        let (script, mut workspace) =
            (Script::parse(steps, "edit")?.non_empty()?, self.workspace(&replay.labels)?);
        let (path, mut printed) = (workspace.project.recording_path(recording)?, Vec::new());
        let mut request = edit::EditRequest {
            change: StepSource::Script(&script),
            folder: self.folder.clone(),
            writable: self.replay_flags.parse(&replay.flags)?.writable,
            message: None,
            interrupter: Some(Arc::clone(&cancellation.flag)),
            print: &mut |bytes| printed.write_all(bytes).cannot("keep the screen"),
        };
        let edited = edit::edit(&mut workspace, &path, &mut request);
        let report: String = edited.iter().flatten().map(Edited::report).collect();
        let text = String::from_utf8_lossy(&printed).into_owned() + &terminal::without_colour(&report);
        ToolReply::of(text, workspace, edited.err().as_slice())
    }

    pub(super) fn replay(&self, replay: ReplayParameters, cancellation: &Cancellation) -> Result<ToolReply> {
        if let Some(steps) = &replay.edit {
            return self.edit(steps, &replay, cancellation);
        }
        let mut workspace = self.workspace(&replay.labels)?;
        let named = workspace.project.recordings_named(&replay.recordings)?;
        let paths = workspace.project.with_variants(named, &replay.variants)?;
        let interrupter = Some(Arc::clone(&cancellation.flag));
        let options = Options { interrupter, ..self.replay_flags.parse(&replay.flags)? };
        let consent = Consent::of(replay.force, options.keep_going);
        let update = replay.update.then_some(Terms { consent, store_command: replay.store_command });
        let ran = command::run(&mut workspace, ReplayRequest { paths, options, jobs: None, update }, |_| {})?;
        // Nothing is replaced for a caller that has cancelled.
        cancellation.check()?;
        let Replayed { outcomes, failures } = ran.conclude(&mut workspace, |_| Ok(()));
        let mut text = terminal::without_colour(&suite::render(&outcomes, Detail::Screens));
        if outcomes.len() == 1 {
            text += &format!("{}.", terminal::summary(&outcomes));
        }
        ToolReply::of(text, workspace, &failures)
    }

    pub(super) fn review(&self, request: ReviewParameters, cancellation: &Cancellation) -> Result<ToolReply> {
        let decisions = [!request.accept.is_empty(), request.accept_all, request.reject_all];
        if decisions.iter().filter(|is_given| **is_given).count() > 1 {
            return Err(Error::invalid("give only one of `accept`, `accept_all` and `reject_all`"));
        }
        if !request.mask.is_empty() && (request.accept_all || request.reject_all) {
            return Err(Error::invalid("`mask` cannot be given with `accept_all` or `reject_all`"));
        }
        let mut workspace = self.workspace(&request.labels)?;
        let named = request.recordings.iter().map(|name| workspace.project.recording_path(name));
        let recordings = workspace.project.with_variants(named.collect::<Result<_>>()?, &[])?;
        let named = [&request.accept[..], &request.mask].concat();
        let selection = Selection { recordings, entries: &request.from, changes: &named };
        let mut runs =
            review::waiting(&mut workspace, &selection, |project| LogReader::open(project, &self.log))?;
        if runs.is_empty() {
            return ToolReply::of("Nothing is waiting for a review.".to_owned(), workspace, &[]);
        }
        cancellation.check()?;
        let mut text = terminal::without_colour(&changes::list(&review::changes_of(&runs)));
        let ids = request.mask.iter().cloned().collect();
        masking::mask_changes(&mut workspace, &mut runs, &ids, request.message.as_deref())?;
        let decided = if request.reject_all {
            review::reject(&mut workspace, &runs, request.message.as_deref())
        } else if decisions.contains(&true) {
            accept(&mut workspace, runs, &request, &mut text)
        } else {
            text += &screens_of(&workspace.project, &runs)?;
            Ok(())
        };
        ToolReply::of(text, workspace, decided.err().as_slice())
    }

    pub(super) fn stabilize(&self, request: Stabilize, cancellation: &Cancellation) -> Result<ToolReply> {
        let mut workspace = self.workspace(&request.labels)?;
        let path = workspace.project.recording_path(&request.recording)?;
        let runs = request.runs.unwrap_or(stabilize::RUNS);
        let options = Options {
            folder: self.folder.clone(),
            writable: request.writable,
            interrupter: Some(Arc::clone(&cancellation.flag)),
            ..Options::default()
        };
        let all = stabilize::learn(&workspace, &[path], &options, runs, |_| {})?;
        cancellation.check()?;
        if !request.dry_run {
            stabilize::store(&mut workspace, &all)?;
        }
        match all[0].summary(request.dry_run) {
            Ok(summary) => ToolReply::of(all[0].details() + &summary, workspace, &[]),
            Err(error) => ToolReply::of(all[0].details(), workspace, &[error]),
        }
    }

    pub(super) fn audit_log(&self, query: AuditLog, _: &Cancellation) -> Result<ToolReply> {
        let reader = LogReader::open(&self.project()?, &self.log)?;
        if let Some(id) = query.id {
            let logged = reader.find(&id)?;
            let entry = serde_json::to_string(&logged).cannot("write JSON")?;
            return Ok(ToolReply::text(format!("{entry}\n{}", reader.diff(&logged)?.unwrap_or_default())));
        }
        let newest = EntryFilter::newest(query.limit.unwrap_or(DEFAULT_ENTRIES));
        let entries = reader.list(&EntryFilter { labels: query.labels, ..newest })?.items;
        let lines = entries
            .iter()
            .map(|logged| format!("{} {} {}\n", logged.id, logged.entry.time, logged.entry.subject()));
        Ok(ToolReply::text(if entries.is_empty() {
            "There are no such entries.".to_owned()
        } else {
            lines.collect()
        }))
    }
}
