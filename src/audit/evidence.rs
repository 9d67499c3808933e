//! Hashing and storing what a draft refers to. This is the slow part of an append, and runs without the write lock.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use git2::{Commit, ObjectType, Oid};
use serde_json::Value;
use sha2::Digest;

use super::draft::{Attachment, CastFile, Clearance, RecordingDraft};
use super::entry::{AttachedFile, Cast, Recording};
use super::git::GitResult;
use super::layout;
use super::store::Store;
use crate::base::Sha256;
use crate::base::error::{Context, Error, Result};
use crate::base::limits::MAX_LOGGED_CAST_EXPANSION;
use crate::run::session::{HashedProgram, NamedFile};

const BLOCK_BYTES: usize = 1 << 16;

pub struct FileStorer<'a> {
    store: &'a Store,
    tip: Option<Commit<'a>>,
    root: &'a Path,
    max_cast_bytes: u64,
    /// The casts and attachments that the entry needs in its commit, by path.
    pub files: BTreeMap<String, Oid>,
    pub notices: Vec<String>,
}

impl<'a> FileStorer<'a> {
    pub fn new(store: &'a Store, root: &'a Path, max_cast_bytes: u64) -> Result<Self> {
        let tip = store.tip()?.commit;
        Ok(Self { store, tip, root, max_cast_bytes, files: BTreeMap::new(), notices: Vec::new() })
    }

    pub fn recording(&mut self, draft: RecordingDraft) -> Result<Recording> {
        let portable = |text: &str| without_machine_paths(text, self.root);
        let name = portable(&draft.name);
        Ok(Recording {
            command: draft.command.iter().map(|word| portable(word)).collect(),
            program: draft.program.map(|HashedProgram { path, sha256, files }| HashedProgram {
                path: portable(&path),
                sha256,
                files: files
                    .into_iter()
                    .map(|file| NamedFile { path: portable(&file.path), ..file })
                    .collect(),
            }),
            error: draft.error.as_deref().map(portable),
            cast: self.cast(&name, draft.cast)?,
            new_cast: self.cast(&name, draft.new_cast)?,
            name,
            verdict: draft.verdict,
            steps: draft.steps,
            checked: draft.checked,
            retried: draft.retried,
            decision: draft.decision,
            findings: draft.findings,
        })
    }

    pub fn attachment(&mut self, Attachment { name, content }: Attachment) -> Result<AttachedFile> {
        let sha256 = Sha256::of(&content);
        self.files.insert(layout::attachment_path(sha256), self.store.repo.write_blob(&content)?);
        Ok(AttachedFile { name, sha256, bytes: content.len() as u64 })
    }

    fn cast(&mut self, name: &str, file: Option<CastFile>) -> Result<Option<Cast>> {
        let Some(CastFile { path, clearance }) = file else { return Ok(None) };
        // A pipe cannot be read again, and a file may be gone. The other recordings still get their entry.
        let Some(bytes) = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()) else {
            self.notices
                .push(format!("The audit entry lacks a cast of {name}: {} is no file.", path.display()));
            return Ok(None);
        };
        let sha256 = Sha256::of_file(&path)?;
        let place = layout::cast_path(sha256);
        if clearance == Clearance::Unread {
            return Ok(Some(Cast { sha256, bytes, stored: false }));
        }
        let left_out = if clearance == Clearance::ShowsSecret {
            Some("it may hold a secret")
        } else if let Some(stored) = self.store.item(self.tip.as_ref(), &place)? {
            self.files.insert(place, stored.id());
            None
        } else if fits(&path, bytes, self.max_cast_bytes).cannot_on("read", &path)? {
            self.files.insert(place, self.write_blob(&path, bytes, sha256)?);
            None
        } else {
            Some("it is past the limit max_cast_bytes")
        };
        self.notices
            .extend(left_out.map(|why| format!("A cast of {name} is logged by its hash only: {why}.")));
        Ok(Some(Cast { sha256, bytes, stored: left_out.is_none() }))
    }

    /// Streams the file into git, and checks that it is still the one that was hashed.
    fn write_blob(&self, path: &Path, bytes: u64, sha256: Sha256) -> Result<Oid> {
        let objects = self.store.repo.objects.odb().git()?;
        let mut blob =
            objects.writer(usize::try_from(bytes).cannot_on("store", path)?, ObjectType::Blob).git()?;
        let mut hasher = sha2::Sha256::new();
        let mut file =
            BufReader::with_capacity(BLOCK_BYTES, File::open(path).cannot_on("read", path)?.take(bytes));
        while let block @ [_, ..] = file.fill_buf().cannot_on("read", path)? {
            hasher.update(block);
            // git2's writer drops the cause of an error, and libgit2 still has it.
            blob.write_all(block).map_err(|_| git2::Error::last_error(-1)).git()?;
            let length = block.len();
            file.consume(length);
        }
        if hex::encode(hasher.finalize()) != sha256.to_string() {
            return Err(Error::system(format!("{} changed while it was being stored", path.display())));
        }
        self.store.repo.written(blob.finalize().git()?)
    }
}

/// Whether a cast is within `limit` when compressed. It stops reading once it knows.
fn fits(path: &Path, bytes: u64, limit: u64) -> io::Result<bool> {
    if bytes <= limit || bytes > limit.saturating_mul(MAX_LOGGED_CAST_EXPANSION) {
        return Ok(bytes <= limit);
    }
    let compressed = zstd::stream::read::Encoder::new(File::open(path)?, 1)?;
    Ok(io::copy(&mut compressed.take(limit + 1), &mut io::sink())? <= limit)
}

/// Makes paths in the project relative to its root, and starts those in the home folder with `~`.
pub fn without_machine_paths(text: &str, root: &Path) -> String {
    let text = replace_folder(text, root, "", ".");
    std::env::home_dir().map_or(text.clone(), |home| replace_folder(&text, &home, "~/", "~"))
}

/// The same for each text in a value.
pub fn portable_value(value: Value, root: &Path) -> Value {
    match value {
        Value::String(text) => without_machine_paths(&text, root).into(),
        Value::Array(items) => items.into_iter().map(|item| portable_value(item, root)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.into_iter().map(|(key, field)| (key, portable_value(field, root))).collect())
        }
        other => other,
    }
}

fn replace_folder(text: &str, folder: &Path, before_file: &str, alone: &str) -> String {
    let folder = folder.to_string_lossy();
    let folder = folder.trim_end_matches('/');
    if folder.is_empty() {
        return text.to_owned();
    }
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '~');
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(folder) {
        result.push_str(before);
        rest = after;
        if result.ends_with(in_name) || after.starts_with(in_name) {
            result.push_str(folder);
        } else if let Some(file) = after.strip_prefix('/').filter(|file| file.starts_with(in_name)) {
            result.push_str(before_file);
            rest = file;
        } else {
            result.push_str(alone);
        }
    }
    result + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folders_are_replaced() {
        for (text, expected) in [
            ("/srv/app", "."),
            ("cannot read /srv/app/a.cast: no /srv/app/b", "cannot read a.cast: no b"),
            ("--dir=/srv/app/", "--dir=./"),
            ("/srv/application /net/srv/app/x", "/srv/application /net/srv/app/x"),
        ] {
            assert_eq!(replace_folder(text, Path::new("/srv/app"), "", "."), expected);
        }
        assert_eq!(replace_folder("/usr/bin/vi", Path::new("/"), "", "."), "/usr/bin/vi");
    }

    #[test]
    fn an_option_that_is_a_table_loses_its_paths_too() {
        let handlers = |steps| serde_json::json!([{ "regex": "Tip", "steps": steps }]);
        assert_eq!(
            portable_value(handlers("shell /srv/app/fix"), Path::new("/srv/app")),
            handlers("shell fix")
        );
    }
}
