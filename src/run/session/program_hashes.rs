//! The hashes of programs. Hashing a large one takes longer than many a replay, so each is remembered until its
//! file changes.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::base::Sha256;
use crate::run::probe::private_folder;
use crate::run::stamp::Stamp;

/// A smaller file is hashed as quickly as its hash is looked up.
const LEAST_REMEMBERED_BYTES: u64 = 256 << 10;

/// A file that has changed this recently could change again and keep its date, on the coarsest file systems.
const COARSEST_DATE: Duration = Duration::from_secs(2);

/// `None` if it cannot be read.
pub fn program_sha256(program: &Path) -> Option<Sha256> {
    let file = program.metadata().ok()?;
    match (file.len() >= LEAST_REMEMBERED_BYTES).then(private_folder) {
        Some(Ok(folder)) => remembered_in(&folder.join("hashes"), program, &file, SystemTime::now()),
        _ => Sha256::of_file(program).ok(),
    }
}

/// `file` is the program's metadata. Each path has one note, so that a new build takes the place of the last.
fn remembered_in(folder: &Path, program: &Path, file: &Metadata, now: SystemTime) -> Option<Sha256> {
    let note = folder.join(Sha256::of(program.as_os_str().as_bytes()).to_string());
    let stamp = Stamp::of(file);
    let version = format!("{} {stamp:?} ", file.dev());
    if let Some(known) =
        fs::read_to_string(&note).ok().and_then(|text| text.strip_prefix(&version)?.parse().ok())
    {
        return Some(known);
    }
    let hash = Sha256::of_file(program).ok()?;
    if stamp.latest_change() + COARSEST_DATE < now {
        // Without the note, the next run only takes longer.
        let _ = write_note(folder, &note, &format!("{version}{hash}"));
    }
    Some(hash)
}

/// By renaming, since a program under test can write in the folder too, and a link there must not be followed.
fn write_note(folder: &Path, note: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist(note).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_remembered_only_for_a_file_that_cannot_change_unseen() {
        let folder = tempfile::tempdir().unwrap();
        let (notes, program) = (folder.path().join("hashes"), folder.path().join("program"));
        let (now, later) = (SystemTime::now(), SystemTime::now() + 100 * COARSEST_DATE);
        let write = |text: &str| fs::write(&program, text).and_then(|()| program.metadata()).unwrap();
        let hash = |file: &Metadata, at| remembered_in(&notes, &program, file, at).unwrap();

        // Metadata from before a write stands for a write that kept the file's date.
        let first = write("one");
        assert_eq!(hash(&first, now), Sha256::of(b"one"));
        write("two");
        assert_eq!(hash(&first, later), Sha256::of(b"two"), "it was too new to be remembered");
        write("six");
        assert_eq!(hash(&first, later), Sha256::of(b"two"), "it is not read again");

        // A build tool may keep the size, and put the time of the last change back.
        let rebuilt = loop {
            write("ten");
            fs::File::open(&program).unwrap().set_modified(first.modified().unwrap()).unwrap();
            let rebuilt = program.metadata().unwrap();
            if Stamp::of(&rebuilt) != Stamp::of(&first) {
                break rebuilt;
            }
        };
        assert_eq!(hash(&rebuilt, later), Sha256::of(b"ten"));
        assert_eq!(fs::read_dir(&notes).unwrap().count(), 1);
    }
}
