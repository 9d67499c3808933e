//! `tuirec bisect`

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::audit::{self, AuditArgs};
use super::output;
use super::replay::ReplayFlags;
use crate::audit::Kind;
use crate::cast::Outline;
use crate::compare::DifferenceKind;
use crate::error::{Context, Error, Result};
use crate::project::Project;
use crate::pty::{Orphans, signals};
use crate::replay::bisect::{self, Answer, Finding, has_placeholder, with_version};
use crate::replay::{Options, Outcome, replay};
use crate::report::{entry, terminal};
use crate::values::text::one_line;
use crate::values::{ExitStatus, Verdict};

const MORE: &str = "{} stands for the version, in CMD, --bin, --env and --prepare. The exit code is 1 if a \
version differs, 0 if none does, and 2 if none could be tested.

Example:
  tuirec bisect login --versions 1.0,1.1,1.2,2.0 --prepare 'npm i --prefix /tmp/app-{} app@{}' \\
      -- /tmp/app-{}/node_modules/.bin/app";

/// Find the first version of a program that differs from a recording
#[derive(clap::Args)]
#[command(after_help = MORE)]
pub struct Args {
    /// A name or a path
    #[arg(value_name = "REC")]
    recording: PathBuf,

    /// The versions, oldest first
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', required = true)]
    versions: Vec<String>,

    /// A shell command that installs a version. If it fails, the version is skipped
    #[arg(long, value_name = "CMD")]
    prepare: Option<OsString>,

    /// Count only this kind of difference
    #[arg(long, value_name = "KIND")]
    only: Option<DifferenceKind>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    flags: ReplayFlags,

    #[command(flatten)]
    audit: AuditArgs,
}

pub fn run(args: Args) -> Result<u8> {
    let project = Project::current()?;
    let settings = args.audit.settings(&project)?;
    let path = project.recording_path(&args.recording)?;
    Outline::of(&path)?.require_complete(&path)?;
    let options = args.flags.options(&project)?;
    let values = options.env.iter().map(|(_, value)| OsStr::new(value));
    if !options
        .command
        .iter()
        .chain(&options.program)
        .chain(&args.prepare)
        .map(|word| &**word)
        .chain(values)
        .any(has_placeholder)
    {
        return Err(Error::invalid("every version would run the same command")
            .with_hint("put {} where the version goes, in the command after -- or in --prepare"));
    }
    let versions: Vec<_> = args
        .versions
        .iter()
        .map(|version| version.trim().to_owned())
        .filter(|version| !version.is_empty())
        .collect();

    signals::catch_stop()?;
    let orphans = Orphans::adopt();
    let mut tested = Vec::new();
    let answer = bisect::search(&versions, |version| {
        let finding = match args.prepare.as_ref().map_or(Ok(()), |line| prepare(line, version)) {
            Ok(()) => {
                let outcome = replay_version(&project, &path, &options, version);
                let finding = Finding::of(&outcome, args.only);
                tested.push((version.to_owned(), outcome));
                finding
            }
            Err(error) => Finding::Skipped(error.message().to_owned()),
        };
        signals::check_stop()?;
        output::notice(format_args!("{version}: {finding}"));
        Ok(finding)
    })?;
    drop(orphans);

    let verdict = match (&answer.first_different, &answer.last_same) {
        (Some(_), _) => Verdict::Differs,
        (None, Some(_)) => Verdict::Same,
        (None, None) => Verdict::Error,
    };
    let culprit = tested.iter_mut().find(|(version, _)| Some(version) == answer.first_different.as_ref());
    let diff = culprit.map(|(_, outcome)| {
        outcome
            .comparison
            .differences
            .retain(|difference| args.only.is_none_or(|kind| kind == difference.kind));
        terminal::plain_diff(outcome)
    });
    let sentence = one_line(&in_words(&answer));
    match args.json {
        true => output::print_json(&answer)?,
        false => output::print_line(format_args!("{}{sentence}", diff.as_deref().unwrap_or_default()))?,
    };
    let (tested_versions, outcomes): (Vec<_>, Vec<_>) = tested.into_iter().unzip();
    let mut draft = entry::audit_draft(Kind::Bisect, &outcomes);
    for (recording, version) in draft.recordings.iter_mut().zip(&tested_versions) {
        recording.name += &format!("@{version}");
        recording.new_cast.take_if(|_| Some(version) != answer.first_different.as_ref());
    }
    draft.details = Some(serde_json::json!({ "versions": versions, "only": args.only, "answer": answer }));
    (draft.verdict, draft.message, draft.diff) = (Some(verdict), Some(sentence), diff);
    audit::commit(&project, settings.as_ref(), draft).map(|()| verdict.exit_code())
}

/// What it prints goes to stderr, which keeps stdout for the result.
fn prepare(line: &OsStr, version: &str) -> Result<()> {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(with_version(line, &shell_words::quote(version)));
    let status = shell.stdin(Stdio::null()).stdout(std::io::stderr()).status().cannot("run /bin/sh")?;
    match status.success() {
        true => Ok(()),
        false => Err(Error::system(format!("--prepare failed with {}", ExitStatus::from(status)))),
    }
}

fn replay_version(project: &Project, path: &Path, options: &Options, version: &str) -> Outcome {
    let mut options = options.clone();
    options
        .command
        .iter_mut()
        .chain(&mut options.program)
        .for_each(|word| *word = with_version(word, version));
    for (_, value) in &mut options.env {
        *value = with_version(OsStr::new(value), version).to_string_lossy().into_owned();
    }
    replay(project, path, &options)
}

fn in_words(answer: &Answer) -> String {
    let last_same =
        answer.last_same.as_ref().map(|version| format!("the last that is the same is {version}"));
    let last_same = last_same.unwrap_or_else(|| "no version was seen to be the same".into());
    match (&answer.first_different, answer.candidates.as_slice()) {
        (Some(first), [_]) => format!("{first} is the first version that differs; {last_same}"),
        (Some(first), candidates) => {
            format!(
                "the change came with one of {}: only {first} could be tested; {last_same}",
                candidates.join(", ")
            )
        }
        (None, []) => "no version differs".into(),
        (None, _) if answer.last_same.is_none() => "no version could be tested".into(),
        (None, untested) => {
            format!("no version was seen to differ, but {} could not be tested", untested.join(", "))
        }
    }
}
