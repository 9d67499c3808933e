//! What a confined program needs around it. docs/confinement.md says what it can and cannot do.

use std::ffi::OsStr;

use super::fixture::FixtureCopy;
use crate::error::{Context, Error, Result};
use crate::held_folder::HeldFolder;
use crate::pty::{self, Allowed, Invocation};

/// Fails if the kernel cannot keep a program's writes, connections and signals in.
pub fn check_available() -> Result<()> {
    pty::check_confinement()
        .map_err(|lack| Error::system(format!("this system cannot confine a program: {lack}")))
}

/// Dropping it removes the program's temporary files.
pub struct Confinement {
    _temporary: HeldFolder,
}

impl Confinement {
    /// Lets all that `invocation` starts write in `copy` and in a TMPDIR of its own, besides what is `allowed`.
    pub fn of(invocation: &mut Invocation, copy: &FixtureCopy, mut allowed: Allowed) -> Result<Self> {
        check_available()?;
        // Beside the copy and not in it, where even `ls -la` would show one more link to a folder.
        let parent = FixtureCopy::parent()?;
        let temporary = HeldFolder::temporary_in(&parent).cannot_on("write in", &parent)?;
        invocation.env.entry(OsStr::new("TMPDIR").into()).or_insert_with(|| temporary.path().into());
        allowed.folders.extend([copy.top(), temporary.path()].map(Into::into));
        invocation.confined_to = Some(allowed);
        Ok(Self { _temporary: temporary })
    }
}
