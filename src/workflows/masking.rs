//! Stores masks in recordings that exist: those that a user gives, and those for a change that a replay found.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::accept::Accepted;
use super::baseline::{Baseline, Replacements};
use super::replay::Pending;
use super::replay::stabilize::{mask_lines, masks_for_changes};
use super::review::PendingRun;
use crate::audit::{Draft, Kind, RecordingDraft};
use crate::base::error::{Error, Result};
use crate::base::scratch::ScratchPath;
use crate::base::text::one_line;
use crate::base::{Mask, Sha256};
use crate::judge::Masks;
use crate::recording::cast::{self, Outline, Reader};
use crate::recording::secrets::Secrets;

/// A recording, and its copy with more masks.
pub(super) struct Masked<'a> {
    pub baseline: &'a Baseline,
    pub cast: &'a Path,
    /// One for each of those masks.
    pub lines: String,
}

/// Replaces each under one entry. A mask weakens a check, so the log tells who added it.
pub(super) fn store(workspace: &mut Workspace, all: &[Masked], reason: Option<&str>) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let (mut replacements, mut draft) = (Replacements::new(&workspace.project), Draft::new(Kind::Stabilize));
    let mut message: String = reason.iter().map(|reason| format!("{reason}\n")).collect();
    for Masked { baseline, cast, lines } in all {
        let name = workspace.project.recording_name(&baseline.path);
        replacements.add(Accepted::annotated(baseline, cast)?)?;
        if let [_] = all {
            let (old, new) = (baseline.sha256, Sha256::of_file(cast)?);
            draft.details = Some(serde_json::json!({ "old_sha256": old, "new_sha256": new }));
        } else {
            message += &format!("{}:\n", one_line(&name));
        }
        message += lines;
        draft.recordings.push(RecordingDraft { name, ..RecordingDraft::default() });
    }
    replacements.log(workspace, Draft { message: Some(message), ..draft })?.publish_all(workspace)
}

fn with_masks(workspace: &Workspace, path: &Path, masks: &[Mask], presets: &[String]) -> Result<ScratchPath> {
    let names = Outline::of(path)?.secrets;
    if Secrets::at_hand(names.iter().chain(&workspace.project.config.secrets)).is_in(&masks) {
        return Err(Error::invalid("the mask would quote a secret"));
    }
    let mut header = Reader::open(path)?.header;
    let recipe = header.recipe.get_or_insert_default();
    recipe.masks.retain(|own| !masks.contains(own));
    recipe.masks.extend_from_slice(masks);
    recipe.presets.retain(|own| !presets.contains(own));
    recipe.presets.extend_from_slice(presets);
    cast::copy_with_header(path, &header)
}

/// Adds these to each recording, and runs nothing.
pub fn add(
    workspace: &mut Workspace,
    paths: &[PathBuf],
    masks: &[Mask],
    presets: &[String],
    reason: Option<&str>,
) -> Result<()> {
    Masks::of_project(&workspace.project)?.with(masks.iter().cloned())?.with_presets(presets)?;
    let lines =
        mask_lines(masks) + &presets.iter().map(|name| format!("--preset {name}\n")).collect::<String>();
    let mut copies = Vec::new();
    for path in paths {
        copies.push((Baseline::as_it_is(path), with_masks(workspace, path, masks, presets)?));
    }
    let all = copies.iter().map(|(baseline, cast)| Masked { baseline, cast, lines: lines.clone() });
    store(workspace, &Vec::from_iter(all), reason)?;
    for path in paths {
        workspace
            .inform(format!("{} now holds these masks.", one_line(&workspace.project.recording_name(path))));
    }
    Ok(())
}

/// Masks the changes with these ids in each recording that has one. A run with other changes stays pending.
pub fn mask_changes(
    workspace: &mut Workspace,
    runs: &mut Vec<PendingRun>,
    ids: &HashSet<String>,
    reason: Option<&str>,
) -> Result<()> {
    let (project, mut plans) = (workspace.project.clone(), Vec::new());
    for (index, run) in runs.iter().enumerate().filter(|(_, run)| run.has_any(ids)) {
        let outcome = run.compare_to_decide(&project)?;
        if run.pending.findings.kept_steps.is_some() || outcome.secrecy.is_withheld {
            return Err(Error::invalid(
                "no mask is made from an edit's run, or from one that shows a secret",
            )
            .at(&run.name)
            .with_hint("`tuirec edit REC --mask REGEX` stores one of your own"));
        }
        let cast = run.pending.cast(&project);
        let (lesson, covered) =
            masks_for_changes(&run.path, &cast, &outcome.masks, ids).map_err(|error| error.at(&run.name))?;
        // The run gets them too, since it may yet be accepted.
        let [recording, cast] =
            [&run.path, &cast].map(|path| with_masks(workspace, path, &lesson.masks(), &[]));
        plans.push((index, run.baseline(), recording?, cast?, lesson, covered));
    }
    let all = plans.iter().map(|(_, baseline, cast, _, lesson, _)| Masked {
        baseline,
        cast,
        lines: mask_lines(&lesson.masks()),
    });
    store(workspace, &Vec::from_iter(all), reason)?;
    for (index, _, _, cast, lesson, covered) in plans.iter().rev() {
        let run = &mut runs[*index];
        workspace.inform(format!("{}: {}", one_line(&run.name), lesson.in_words().unwrap_or_default()));
        let mut findings = run.pending.findings.clone();
        let also = findings.changes.extract_if(.., |change| covered.contains(&change.id));
        for change in Vec::from_iter(also).iter().filter(|change| !ids.contains(&change.id)) {
            workspace.inform(format!("That also covers {} ({}).", change.id, change.summary));
        }
        if findings.changes.is_empty() {
            Pending::discard(&project, &runs.remove(*index).path)?;
        } else {
            let accepted = std::mem::take(&mut run.pending.accepted);
            run.pending =
                Pending::keep(&project, (&run.path, Sha256::of_file(&run.path)?), cast, findings, false)?;
            run.pending.accepted = accepted;
            run.pending.save(&project)?;
        }
    }
    Ok(())
}
