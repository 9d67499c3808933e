//! The files that a command's arguments name. Of `sh app.sh`, the hash of `sh` says little.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::program_hashes::program_sha256;
use crate::base::Sha256;
use crate::recording::cast::Recipe;
use crate::recording::secrets::Secrets;
use crate::run::fixture::{LineEnds, fixture_sha256};

/// A larger file is data, which would take longer to hash than to replay.
const MAX_BYTES: u64 = 256 << 20;

/// The hash of a smaller file that holds a secret could give the secret away to someone who guesses.
const GUESSABLE_BYTES: u64 = 64 << 10;

/// What was run, as the audit log names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashedProgram {
    pub path: String,
    pub sha256: Option<Sha256>,
    /// Those that its arguments name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<NamedFile>,
}

impl HashedProgram {
    /// Each path with its hash, the program's own first.
    pub fn hashes(&self) -> impl Iterator<Item = (&str, Sha256)> {
        let own = self.sha256.map(|sha256| (self.path.as_str(), sha256));
        own.into_iter().chain(self.files.iter().map(|file| (file.path.as_str(), file.sha256)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedFile {
    pub path: String,
    pub sha256: Sha256,
}

/// With a fixture, these are its originals. Paths in the project start from its `root`.
pub fn named_files(root: &Path, recipe: &Recipe, secrets: &Secrets) -> Vec<NamedFile> {
    let mut folder = root.to_owned();
    folder.extend(recipe.fixture.iter().chain(&recipe.folder));
    // An argument with a secret in it cannot be filled, and is passed over.
    let arguments = recipe.argv.iter().skip(1).filter_map(|argument| argument.fill(root, |_| None).ok());
    let paths: BTreeSet<PathBuf> = arguments
        .flat_map(|argument| possible_paths(&argument))
        .map(|path| folder.join(path).components().collect())
        .collect();
    let named = |path: PathBuf| {
        let bytes = path.metadata().ok().filter(|file| file.is_file())?.len();
        // The files of /proc say that they are empty, and some never end.
        if bytes == 0 || bytes > MAX_BYTES || (bytes < GUESSABLE_BYTES && holds_secret(&path, secrets)) {
            return None;
        }
        let sha256 = program_sha256(&path)?;
        Some(NamedFile { path: path.strip_prefix(root).unwrap_or(&path).display().to_string(), sha256 })
    };
    paths.into_iter().filter_map(named).collect()
}

/// Notes in the recipe of a run that is about to start what tells its build from another, besides the program's hash.
pub fn note_build(root: &Path, recipe: &mut Recipe, secrets: &Secrets) {
    let is_in_fixture =
        |path: &str| recipe.fixture.as_ref().is_some_and(|top| root.join(path).starts_with(root.join(top)));
    let files = named_files(root, recipe, secrets).into_iter().filter(|file| !is_in_fixture(&file.path));
    recipe.named_files = files.map(|file| (file.path, file.sha256)).collect();
    recipe.fixture_sha256 =
        recipe.fixture.as_ref().and_then(|fixture| fixture_sha256(&root.join(fixture), LineEnds::AsTheyAre));
    recipe.is_checked = false;
}

/// The argument itself, its words if it is a line for a shell, and the value of `--flag=VALUE`.
fn possible_paths(argument: &[u8]) -> Vec<PathBuf> {
    let mut paths = vec![PathBuf::from(OsStr::from_bytes(argument))];
    for word in
        str::from_utf8(argument).ok().and_then(|line| shell_words::split(line).ok()).unwrap_or_default()
    {
        paths.extend(word.split([';', '&', '|', '<', '=']).chain([&*word]).map(PathBuf::from));
    }
    paths
}

fn holds_secret(path: &Path, secrets: &Secrets) -> bool {
    !secrets.is_empty() && fs::read(path).is_ok_and(|content| secrets.redact_bytes(&content) != content)
}
