//! The one way to replace a baseline: only if the file is still the one that the new run was made from, only
//! after the audit entry is written, and atomically. The types allow no other order.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::accept::Accepted;
use super::{Workspace, text_form};
use crate::audit::{self, Draft};
use crate::base::Sha256;
use crate::base::error::{Error, Result};
use crate::project::Project;
use crate::recording::cast::{Destination, Outline};
use crate::recording::secrets;

/// A recording's place, and what it held when an operation began.
#[derive(Clone, Debug)]
pub struct Baseline {
    pub path: PathBuf,
    /// `None` if there was no file to read.
    pub sha256: Option<Sha256>,
}

impl Baseline {
    pub fn as_it_is(path: &Path) -> Self {
        // Reading a pipe would wait, or use it up.
        let sha256 = if path.is_file() { Sha256::of_file(path).ok() } else { None };
        Self { path: path.to_owned(), sha256 }
    }

    pub fn require_unchanged(&self, project: &Project) -> Result<()> {
        if Self::as_it_is(&self.path).sha256 == self.sha256 {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{} was changed by another command while this one ran, and is left as that one wrote it",
            project.relative(&self.path).display()
        ))
        .with_hint("run this command again"))
    }
}

/// Baselines that are about to be replaced. It holds no open file for each, so there can be any number.
pub struct Replacements {
    project: Project,
    /// Keeps other writers out from the first check to the last rename.
    lock: Option<File>,
    planned: Vec<Accepted>,
    /// The same for the entry, by which `audit check` knows that tuirec wrote these files.
    written: Vec<audit::ReplacedBaseline>,
}

/// Replacements that the log has.
#[must_use]
pub struct Logged {
    replacements: Replacements,
    entry_id: Option<String>,
}

impl Replacements {
    pub fn new(project: &Project) -> Self {
        Self { project: project.clone(), lock: None, planned: Vec::new(), written: Vec::new() }
    }

    /// Checks all that can be known before the entry is written.
    pub fn add(&mut self, accepted: Accepted) -> Result<()> {
        let (baseline, cast) = (accepted.baseline(), accepted.cast());
        let outline = Outline::of(cast)?;
        outline.require_complete(&baseline.path)?;
        if secrets::is_marked(&outline.header) && self.project.may_commit(&baseline.path) {
            let name = self.project.relative(&baseline.path).display();
            return Err(secrets::shown_in_pieces(&format!("it cannot become {name}")));
        }
        if self.lock.is_none() {
            // On a file system that has no locks, the check just before the rename is what remains.
            self.lock = File::open(&self.project.root).ok().filter(|root| root.lock().is_ok());
        }
        baseline.require_unchanged(&self.project)?;
        // This also finds out whether the place can be written to.
        let sha256 = Destination::holding(&baseline.path, cast)?.sha256()?;
        let name = self.project.recording_name(&baseline.path);
        self.written.push(audit::ReplacedBaseline { name, sha256, replaced: baseline.sha256 });
        self.planned.push(accepted);
        Ok(())
    }

    pub fn log(self, workspace: &mut Workspace, draft: Draft) -> Result<Logged> {
        let draft = Draft { baselines: self.written.clone(), ..draft };
        workspace.log(draft).map(|entry_id| Logged { replacements: self, entry_id })
    }
}

impl Logged {
    /// `None` if the log is turned off.
    pub fn entry_id(&self) -> Option<&str> {
        self.entry_id.as_deref()
    }

    /// Gives a result for each, in the order in which they were added. One failure does not stop the others.
    pub fn publish(self, workspace: &mut Workspace) -> Vec<Result<()>> {
        let Replacements { project, planned, .. } = &self.replacements;
        let publish = |accepted: &Accepted| {
            let (baseline, cast) = (accepted.baseline(), accepted.cast());
            let destination = Destination::holding(&baseline.path, cast)?;
            // An editor or `git checkout` does not take the lock.
            baseline.require_unchanged(project)?;
            destination.publish()?;
            accepted.tell(workspace);
            text_form::refresh(project, &baseline.path)
        };
        planned.iter().map(publish).collect()
    }

    /// The same, with the first failure as the result.
    pub fn publish_all(self, workspace: &mut Workspace) -> Result<()> {
        self.publish(workspace).into_iter().collect()
    }
}

/// Replaces one baseline, under the entry `draft`.
pub fn replace(workspace: &mut Workspace, accepted: Accepted, draft: Draft) -> Result<()> {
    let mut replacements = Replacements::new(&workspace.project);
    replacements.add(accepted)?;
    replacements.log(workspace, draft)?.publish_all(workspace)
}
