//! Which recordings passed their last replay in this clone. One that was never replayed here has not.

use std::fs;
use std::path::{Path, PathBuf};

use super::Outcome;
use super::pending::key_of;
use crate::base::Verdict;
use crate::project::Project;

const FOLDER: &str = "passed";

/// An empty file for each, so that two replays at once need no lock.
fn mark(project: &Project, recording: &Path) -> PathBuf {
    project.local_folder().join(FOLDER).join(key_of(project, recording))
}

pub fn has_passed(project: &Project, recording: &Path) -> bool {
    mark(project, recording).exists()
}

/// In a project that cannot be written to, `--failed` replays all.
pub fn note(project: &Project, outcome: &Outcome) {
    let mark = mark(project, &outcome.path);
    if outcome.verdict() != Verdict::Same {
        let _ = fs::remove_file(mark);
    } else if !mark.exists()
        && let Ok(folder) = project.create_local_folder()
    {
        let _ = fs::create_dir_all(folder.join(FOLDER)).and_then(|()| fs::write(mark, ""));
    }
}
