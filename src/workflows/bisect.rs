//! Finds the first version of a program that differs from a recording.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Workspace;
use super::commits::{self, ScratchClone};
use crate::audit::{GivenOption, Kind};
use crate::base::error::{Context, Error, Result};
use crate::base::text::one_line;
use crate::base::{ExitStatus, Verdict};
use crate::judge::DifferenceKind;
use crate::os::signals;
use crate::project::Project;
use crate::recording::cast::Outline;
use crate::workflows::replay::bisect::{
    self, BisectAnswer, LaterChange, VersionResult, has_placeholder, with_version,
};
use crate::workflows::replay::{Options, Outcome, replay};
use crate::workflows::report::{entry, terminal};

pub struct BisectRequest {
    pub path: PathBuf,
    /// With `{}` where the version goes.
    pub options: Options,
    /// Oldest first.
    pub versions: Vec<String>,
    /// `A..B`, in place of versions.
    pub commits: Option<String>,
    /// A shell command that installs a version.
    pub prepare: Option<OsString>,
    pub only: Option<DifferenceKind>,
}

/// The result, which is not logged yet.
#[must_use]
pub struct UnloggedBisection {
    pub answer: BisectAnswer,
    /// Of the first version that differs.
    pub diff: Option<String>,
    versions: Vec<String>,
    only: Option<DifferenceKind>,
    tested: Vec<(String, Outcome)>,
    options: Vec<GivenOption>,
}

/// `on_tested` gets each version's finding as it comes.
pub fn search(
    workspace: &Workspace,
    request: &BisectRequest,
    mut on_tested: impl FnMut(&str, &VersionResult),
) -> Result<UnloggedBisection> {
    let BisectRequest { path, options, only, .. } = request;
    Outline::of(path)?.require_complete(path)?;
    let words = options.command.iter().chain(&options.program).chain(&request.prepare).map(|word| &**word);
    if request.commits.is_none()
        && !words.chain(options.env.iter().map(|(_, value)| OsStr::new(value))).any(has_placeholder)
    {
        return Err(Error::invalid("every version would run the same command")
            .with_hint("put {} where the version goes, in the command after -- or in --prepare"));
    }
    let trimmed = request.versions.iter().map(|version| version.trim().to_owned());
    let mut versions: Vec<_> = trimmed.filter(|version| !version.is_empty()).collect();
    let (project, _orphans) = (&workspace.project, workspace.supervise()?);
    let checkout = match &request.commits {
        Some(range) => {
            versions = commits::in_range(project, range)?;
            Some(ScratchClone::new(project, path)?)
        }
        None => None,
    };
    let mut search =
        VersionSearch { project, request, checkout, tested: Vec::new(), on_tested: &mut on_tested };
    let mut answer = search.first(&versions, &|outcome| VersionResult::of(outcome, *only))?;
    if only.is_none() {
        answer.worst = search.worst_after(&versions, &answer)?.map(Box::new);
    }
    let outcomes = search.tested.into_iter().filter_map(|(version, outcome)| Some((version, outcome.ok()?)));
    let mut tested = Vec::from_iter(outcomes);

    let mut diff = None;
    let culprit = tested.iter_mut().find(|(version, _)| Some(version) == answer.first_different.as_ref());
    if let Some((_, outcome)) = culprit {
        outcome
            .amend(|raw| raw.comparison.differences.retain(|one| only.is_none_or(|kind| kind == one.kind)));
        diff = Some(terminal::plain_diff(outcome));
    }
    Ok(UnloggedBisection {
        answer,
        diff,
        versions,
        only: *only,
        tested,
        options: entry::given_options(options),
    })
}

struct VersionSearch<'a> {
    project: &'a Project,
    request: &'a BisectRequest,
    checkout: Option<ScratchClone>,
    /// Each version runs once. An error says why it cannot be tested.
    tested: Vec<(String, Result<Outcome>)>,
    on_tested: &'a mut dyn FnMut(&str, &VersionResult),
}

impl VersionSearch<'_> {
    fn outcome_of(&mut self, version: &str) -> Result<&Result<Outcome>> {
        let known = self.tested.iter().position(|(tested, _)| tested == version);
        if known.is_none() {
            let outcome = replay_version(self.project, self.request, self.checkout.as_ref(), version);
            signals::check_stop()?;
            (self.on_tested)(
                version,
                &finding(&outcome, &|outcome| VersionResult::of(outcome, self.request.only)),
            );
            self.tested.push((version.to_owned(), outcome));
        }
        Ok(&self.tested[known.unwrap_or(self.tested.len() - 1)].1)
    }

    fn first(
        &mut self,
        versions: &[String],
        judge: &dyn Fn(&Outcome) -> VersionResult,
    ) -> Result<BisectAnswer> {
        let (project, has_commits) = (self.project, self.checkout.is_some());
        let mut test = |version: &str| Ok(finding(self.outcome_of(version)?, judge));
        let mut answer = bisect::search(versions, &mut test)?;
        // A merge has the change from one of the commits that it brought in, unless merging them made it.
        while let ([merge], true) = (&answer.candidates[..], has_commits && answer.last_same.is_some()) {
            let within = bisect::search(&commits::merged_by(project, merge)?, &mut test)?;
            if within.first_different.is_none() {
                break;
            }
            let skipped = [answer.skipped, within.skipped.clone()].concat();
            answer =
                BisectAnswer { last_same: within.last_same.clone().or(answer.last_same), skipped, ..within };
        }
        Ok(answer)
    }

    /// The first difference is often a version number, long before the crash that a user is looking for.
    fn worst_after(&mut self, versions: &[String], answer: &BisectAnswer) -> Result<Option<LaterChange>> {
        let Some((first, newest)) = answer.first_different.as_ref().zip(versions.last()) else {
            return Ok(None);
        };
        let changes = self.outcome_of(newest)?.as_ref().map(Outcome::changes).unwrap_or_default();
        let Some(worst) = changes.into_iter().find(|change| change.is_major) else { return Ok(None) };
        let judge = |outcome: &Outcome| VersionResult::of_change(outcome, &worst);
        if finding(self.outcome_of(first)?, &judge) == VersionResult::Differs {
            return Ok(None);
        }
        Ok(Some(LaterChange { answer: self.first(versions, &judge)?, summary: worst.summary }))
    }
}

fn finding(outcome: &Result<Outcome>, judge: &dyn Fn(&Outcome) -> VersionResult) -> VersionResult {
    outcome.as_ref().map_or_else(|error| VersionResult::Skipped(error.message().to_owned()), judge)
}

impl UnloggedBisection {
    pub fn sentence(&self) -> String {
        let later = self.answer.worst.as_deref().map(|LaterChange { summary, answer }| {
            format!(". The worst change came with {}: {summary}", answer.candidates.join(" or "))
        });
        one_line(&(in_words(&self.answer) + &later.unwrap_or_default()))
    }

    /// Writes the entry, and gives its verdict.
    pub fn log(self, workspace: &mut Workspace) -> Result<Verdict> {
        let (sentence, Self { answer, diff, versions, only, tested, options }) = (self.sentence(), self);
        let verdict = match (&answer.first_different, &answer.last_same) {
            (Some(_), _) => Verdict::Differs,
            (None, Some(_)) if answer.candidates.is_empty() => Verdict::Same,
            // The change may be in the newest versions, which could not be tested.
            (None, _) => Verdict::Error,
        };
        let (tested_versions, outcomes): (Vec<_>, Vec<_>) = tested.into_iter().unzip();
        let mut draft = entry::audit_draft(Kind::Bisect, &outcomes);
        for (recording, version) in draft.recordings.iter_mut().zip(&tested_versions) {
            recording.name += &format!("@{version}");
            if Some(version) != answer.first_different.as_ref() {
                recording.new_cast = None;
            }
        }
        draft.options = options;
        draft.details = Some(serde_json::json!({ "versions": versions, "only": only, "answer": answer }));
        (draft.verdict, draft.message, draft.diff) = (Some(verdict), Some(sentence), diff);
        workspace.log(draft).map(|_| verdict)
    }
}

/// What it prints goes to stderr, which keeps stdout for the result.
fn prepare(line: &OsStr, version: &str, folder: &Path) -> Result<()> {
    let mut shell = Command::new("/bin/sh");
    shell.current_dir(folder).arg("-c").arg(with_version(line, &shell_words::quote(version)));
    let status = shell.stdin(Stdio::null()).stdout(std::io::stderr()).status().cannot("run /bin/sh")?;
    match status.success() {
        true => Ok(()),
        false => Err(Error::system(format!("--prepare failed with {}", ExitStatus::from(status)))),
    }
}

/// An error says why the version cannot be tested.
fn replay_version(
    project: &Project,
    request: &BisectRequest,
    checkout: Option<&ScratchClone>,
    version: &str,
) -> Result<Outcome> {
    let (mut options, mut path) = (request.options.clone(), request.path.clone());
    if let Some(checkout) = checkout {
        checkout.switch_to(version)?;
        (options.folder, path) =
            (checkout.place_of(project, &options.folder), checkout.place_of(project, &path));
    }
    request.prepare.iter().try_for_each(|line| prepare(line, version, &options.folder))?;
    for word in options.command.iter_mut().chain(&mut options.program) {
        *word = with_version(word, version);
    }
    for (_, value) in &mut options.env {
        *value = with_version(OsStr::new(value), version).to_string_lossy().into_owned();
    }
    let mut outcome = replay(checkout.map_or(project, |checkout| &checkout.project), &path, &options);
    outcome.amend(|raw| (raw.name, raw.path) = (project.recording_name(&request.path), request.path.clone()));
    Ok(outcome)
}

fn in_words(answer: &BisectAnswer) -> String {
    let last_same =
        answer.last_same.as_ref().map(|version| format!("the last that is the same is {version}"));
    let last_same = last_same.unwrap_or_else(|| "no version was seen to be the same".into());
    match (&answer.first_different, answer.candidates.as_slice()) {
        (Some(first), [_]) => format!("{first} is the first version that differs; {last_same}"),
        (Some(first), candidates) => {
            let candidates = candidates.join(", ");
            format!("the change came with one of {candidates}: only {first} could be tested; {last_same}")
        }
        (None, []) => "no version differs".into(),
        (None, _) if answer.last_same.is_none() => "no version could be tested".into(),
        (None, untested) => {
            format!("no version was seen to differ, but {} could not be tested", untested.join(", "))
        }
    }
}
