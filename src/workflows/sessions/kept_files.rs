//! Keeps the copy of a session's fixture between its runs.
//!
//! Programs find their history by the folder's path, so the copy comes back to the same place in `/tmp`.
//! Meanwhile it is in the session's folder, where it survives a restart of the machine.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::helper_programs::output_of;
use super::store::SessionFolder;
use crate::base::error::{Context, Result};

fn shelf(place: &SessionFolder) -> PathBuf {
    place.folder.join("files")
}

/// `/tmp` is often a file system of its own, which a rename cannot leave.
fn move_to(from: &Path, to: &Path) -> Result<()> {
    output_of(Command::new("mv").arg("--").args([from, to])).map(drop)
}

/// `copy` is the folder that holds the program's.
pub fn put_away(place: &SessionFolder, copy: &Path) -> Result<()> {
    let shelf = shelf(place);
    fs::create_dir_all(&shelf).cannot_on("create", &shelf)?;
    move_to(copy, &shelf)
}

/// Gives the place of the copy, if there was one.
pub fn bring_back(place: &SessionFolder, temporary: &Path) -> Result<Option<PathBuf>> {
    let Some(kept) = fs::read_dir(shelf(place)).into_iter().flatten().flatten().next() else {
        return Ok(None);
    };
    let copy = temporary.join(kept.file_name());
    // This fails if someone else has taken the name meanwhile.
    DirBuilder::new().mode(0o700).create(&copy).cannot_on("create", &copy)?;
    for entry in fs::read_dir(kept.path()).cannot_on("read", &kept.path())?.flatten() {
        move_to(&entry.path(), &copy)?;
    }
    fs::remove_dir(kept.path()).cannot_on("remove", &kept.path())?;
    Ok(Some(copy))
}
