//! A recording that two branches have changed. Its screens come from a run of the merged build, so either side
//! will do, as long as both have the same steps.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::accept::Accepted;
use super::baseline::{self, Baseline};
use crate::audit::{Draft, Kind, RecordingDraft};
use crate::base::error::{Error, Result};
use crate::base::scratch::ScratchPath;
use crate::recording::cast::{self, CONFLICT_START, Event, Reader};

/// Puts our side of each conflict among `paths` in its place, with the masks of both sides.
pub fn resolve(workspace: &mut Workspace, paths: &[PathBuf]) -> Result<()> {
    for path in paths.iter().filter(|path| path.is_file()) {
        let baseline = Baseline::as_it_is(path);
        let Some(sides) = std::fs::read(path).ok().and_then(|bytes| sides(&bytes)) else { continue };
        let (name, ours) = (workspace.project.recording_name(path), ScratchPath::holding("cast", &sides[0])?);
        let [our, their] = sides.map(|side| Reader::new(Cursor::new(side), path));
        let (mut our, mut their) = (our?, their?);
        if steps(&mut our)? != steps(&mut their)? {
            return Err(other_steps(workspace.project.relative(path)));
        }
        let mut header = our.header;
        if let Some((recipe, other)) = header.recipe.as_mut().zip(their.header.recipe) {
            let added: Vec<_> = other.masks.into_iter().filter(|mask| !recipe.masks.contains(mask)).collect();
            recipe.masks.extend(added);
        }
        let (cast, mut draft) = (cast::copy_with_header(&ours, &header)?, Draft::new(Kind::Edit));
        draft.message = Some("took our side of a merge conflict".to_owned());
        draft.recordings.push(RecordingDraft { name: name.clone(), ..RecordingDraft::default() });
        baseline::replace(workspace, Accepted::new_recording(&baseline, &cast), draft)?;
        workspace.inform(format!(
            "{name} had a merge conflict, which this replay resolves. `git add` it afterwards."
        ));
    }
    Ok(())
}

fn other_steps(path: &Path) -> Error {
    let file = shell_words::quote(&path.to_string_lossy()).into_owned();
    Error::invalid(format!("the two sides of the merge conflict in {} have other steps", path.display()))
        .with_hint(format!(
            "choose one with `git checkout --ours {file}` or `--theirs`, and run this command again"
        ))
}

/// What was done to the program, and asserted of it.
fn steps(reader: &mut Reader) -> Result<Vec<Event>> {
    let mut steps = Vec::new();
    while let Some(timed) = reader.next_event()? {
        let is_assertion = matches!(&timed.event, Event::Assertion(one) if !one.assertion.is_result());
        steps.extend((timed.event.is_step() || is_assertion).then_some(timed.event));
    }
    Ok(steps)
}

/// Ours and theirs. `None` for a file with no conflict.
fn sides(bytes: &[u8]) -> Option<[Vec<u8>; 2]> {
    let (mut sides, mut takes, mut has_conflict) = ([Vec::new(), Vec::new()], [true, true], false);
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.get(..CONFLICT_START.len()) {
            Some(CONFLICT_START) => (takes, has_conflict) = ([true, false], true),
            Some(b"|||||||") => takes = [false, false],
            Some(b"=======") => takes = [false, true],
            Some(b">>>>>>>") => takes = [true, true],
            _ => sides
                .iter_mut()
                .zip(takes)
                .filter(|(_, takes)| *takes)
                .for_each(|(side, _)| side.extend(line)),
        }
    }
    has_conflict.then_some(sides)
}
