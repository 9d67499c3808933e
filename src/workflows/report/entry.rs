//! Outcomes as an entry of the audit log.

use serde_json::{Value, json};

use super::terminal::{Detail, findings, without_colour};
use super::{changes, details};
use crate::audit::{CastFile, Clearance, Draft, GivenOption, Kind, RecordingDraft, ReviewDecision};
use crate::base::Verdict;
use crate::recording::secrets::Secrets;
use crate::workflows::replay::{Options, Outcome, Pace, overall_verdict};

/// A mistyped name is left out: nothing ran, and there is no recording to tell of.
pub fn replay_draft(outcomes: &[Outcome], options: &Options) -> Draft {
    let existing = outcomes
        .iter()
        .filter(|outcome| outcome.recorded.steps > 0 || outcome.path.symlink_metadata().is_ok());
    let draft = audit_draft(Kind::Replay, existing);
    let diff =
        draft.diff.as_ref().map(|diff| changes::news(&changes::of(outcomes)).unwrap_or_default() + diff);
    Draft { options: given_options(options), diff, ..draft }
}

/// Each field is named here, so that a new option does not compile until it is logged and judged.
/// One loosens if a commit that a plain replay finds broken can be `same` with it.
pub fn given_options(options: &Options) -> Vec<GivenOption> {
    let Options {
        program,
        command,
        wrapper,
        env,
        live,
        confine,
        writable,
        masks,
        presets,
        only,
        timeout,
        pace,
        no_retry,
        keep_going,
        repeat,
        when,
        // These shape no verdict.
        folder: _,
        viewer: _,
        trace: _,
        on_waiting: _,
        may_start: _,
        on_run: _,
        is_sealed: _,
        secrets: _,
        interrupter: _,
    } = options;
    let loosening = [
        ("bin", json!(program.as_ref().map(|program| program.to_string_lossy()))),
        ("command", command.iter().map(|word| word.to_string_lossy()).collect()),
        ("wrap", wrapper.iter().map(|word| word.to_string_lossy()).collect()),
        ("env", env.iter().map(|(name, value)| format!("{name}={value}")).collect()),
        ("live", json!(live)),
        // A write that would have been a difference fails, perhaps unseen.
        ("confine", json!(confine)),
        ("mask", json!(masks)),
        ("preset", json!(presets)),
        ("only", json!(only)),
        ("when", json!(when)),
    ];
    let harmless = [
        ("timeout", json!(timeout.map(|timeout| humantime::format_duration(timeout).to_string()))),
        ("pace", json!((*pace == Pace::Recorded).then_some("recorded"))),
        ("writable", writable.iter().map(|path| path.to_string_lossy()).collect()),
        ("no-retry", json!(no_retry)),
        ("repeat", json!(repeat)),
        ("keep-going", json!(keep_going)),
    ];
    let loosening = loosening.map(|(name, value)| GivenOption { name, value, loosens: true });
    let harmless = harmless.map(|(name, value)| GivenOption { name, value, loosens: false });
    let defaults = [Value::Null, json!(false), json!([])];
    loosening.into_iter().chain(harmless).filter(|option| !defaults.contains(&option.value)).collect()
}

pub fn audit_draft<'a>(kind: Kind, outcomes: impl IntoIterator<Item = &'a Outcome>) -> Draft {
    let outcomes = Vec::from_iter(outcomes);
    let failed = outcomes.iter().filter(|outcome| outcome.verdict() == Verdict::Differs);
    let shared = changes::group(failed.clone().map(|outcome| (outcome.name.as_str(), outcome.changes())));
    let list = (!shared.is_empty()).then(|| changes::list(&shared) + "\n");
    let each = failed.map(|outcome| {
        if outcome.secrecy.is_withheld { details(outcome) } else { findings(outcome, Detail::Whole) }
    });
    let diff = without_colour(&String::from_iter(list.into_iter().chain(each)));
    let mut secrets = Secrets::default();
    outcomes.iter().for_each(|outcome| secrets.add(&outcome.secrecy.secrets));
    Draft {
        secrets,
        verdict: Some(overall_verdict(outcomes.iter().copied())),
        diff: Some(diff).filter(|diff| !diff.is_empty()),
        probes: outcomes.iter().flat_map(|outcome| outcome.run.probes.clone()).collect(),
        recordings: outcomes.into_iter().map(recording_draft).collect(),
        ..Draft::new(kind)
    }
}

fn recording_draft(outcome: &Outcome) -> RecordingDraft {
    // A recording that could not be replayed was not searched for secrets either.
    let was_read = outcome.recorded.steps > 0;
    let clearance = if was_read { Clearance::of(outcome.secrecy.is_withheld) } else { Clearance::Unread };
    let file = |path: &std::path::Path| CastFile { path: path.to_owned(), clearance };
    let differing =
        outcome.run.cast.as_ref().filter(|_| outcome.verdict() == Verdict::Differs || outcome.updated);
    let is_readable = outcome.path.is_file() && std::fs::File::open(&outcome.path).is_ok();
    RecordingDraft {
        name: outcome.name.clone(),
        command: outcome.run.command.clone(),
        program: outcome.run.program.clone(),
        cast: is_readable.then(|| file(&outcome.path)),
        new_cast: differing.map(|cast| file(cast.path())),
        verdict: Some(outcome.verdict()),
        steps: was_read.then_some(outcome.recorded.steps),
        checked: was_read.then_some(outcome.comparison.checked),
        retried: outcome.course.retried,
        error: outcome.error.as_ref().map(|error| error.message().to_owned()),
        decision: outcome.updated.then_some(ReviewDecision::Accepted),
        findings: None,
    }
}
