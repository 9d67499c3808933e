//! Outcomes as an entry of the audit log.

use super::details;
use super::terminal::plain_diff;
use crate::audit::{CastFile, Clearance, Decision, Draft, Kind, RecordingDraft};
use crate::replay::{Outcome, overall_verdict};
use crate::secrets::Secrets;
use crate::values::Verdict;

pub fn audit_draft(kind: Kind, outcomes: &[Outcome]) -> Draft {
    let failed = outcomes.iter().filter(|outcome| outcome.verdict() == Verdict::Differs);
    let diff: String = failed
        .map(|outcome| if outcome.leaks_secret { details(outcome) } else { plain_diff(outcome) })
        .collect();
    let mut secrets = Secrets::default();
    outcomes.iter().for_each(|outcome| secrets.add(&outcome.secrets));
    Draft {
        secrets,
        verdict: Some(overall_verdict(outcomes)),
        diff: Some(diff).filter(|diff| !diff.is_empty()),
        probes: outcomes.iter().flat_map(|outcome| outcome.probes.clone()).collect(),
        recordings: outcomes.iter().map(recording_draft).collect(),
        ..Draft::new(kind)
    }
}

fn recording_draft(outcome: &Outcome) -> RecordingDraft {
    // A recording that could not be replayed was not searched for secrets either.
    let was_read = outcome.steps > 0;
    let clearance = if was_read { Clearance::of(outcome.leaks_secret) } else { Clearance::Unread };
    let file = |path: &std::path::Path| CastFile { path: path.to_owned(), clearance };
    let differing = outcome.new_cast.as_ref().filter(|_| outcome.verdict() == Verdict::Differs);
    let is_readable = outcome.path.is_file() && std::fs::File::open(&outcome.path).is_ok();
    RecordingDraft {
        name: outcome.name.clone(),
        command: outcome.command.clone(),
        program: outcome.program.clone(),
        cast: is_readable.then(|| file(&outcome.path)),
        new_cast: differing.map(|cast| file(cast.path())),
        verdict: Some(outcome.verdict()),
        steps: was_read.then_some(outcome.steps),
        checked: was_read.then_some(outcome.comparison.checked),
        retried: outcome.retried,
        error: outcome.error.as_ref().map(|error| error.message().to_owned()),
        decision: outcome.updated.then_some(Decision::Accepted),
    }
}
