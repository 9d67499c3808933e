//! The project's files as one commit has them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use git2::{FileMode, Oid};

use crate::audit::git::{Repo, as_folder};
use crate::audit::work_tree::folder_in_commits;
use crate::error::Result;
use crate::project::{CONFIG_FILE, Config, Project, variants};
use crate::values::Sha256;
use crate::values::text::BYTE_ORDER_MARK;

/// More links in a row than this are a loop.
const MAX_LINKS: usize = 8;

pub struct Committed<'a> {
    repo: &'a Repo,
    tree: Oid,
    /// The project's folder in the commit.
    base: String,
}

pub struct File {
    /// From the repository's root, after any links.
    path: String,
    blob: Oid,
}

impl<'a> Committed<'a> {
    pub fn new(repo: &'a Repo, project: &Project, commit: Oid) -> Result<Self> {
        Ok(Self { repo, tree: repo.commit(commit)?.tree_id(), base: folder_in_commits(repo, &project.root)? })
    }

    /// The paths, from the project's root, of what a plain `replay` runs.
    pub fn recordings(&self, project: &Project) -> Result<BTreeSet<String>> {
        let top = project.relative(&project.recordings_folder()).display().to_string();
        let tree = self.repo.item(self.tree, &format!("{}{top}", self.base))?.as_ref().and_then(as_folder);
        let (mut folders, mut paths, mut blobs) =
            (Vec::from_iter(tree.map(|tree| (top, tree))), BTreeSet::new(), Vec::new());
        while let Some((folder, tree)) = folders.pop() {
            for item in &self.repo.tree(tree)? {
                let name = String::from_utf8_lossy(item.name_bytes());
                if let Some(below) = as_folder(&item) {
                    folders.push((format!("{folder}/{name}"), below));
                } else if Project::is_recording_file(&name) {
                    paths.insert(format!("{folder}/{name}"));
                    blobs.push(item.id());
                }
            }
        }
        self.repo.fetch_missing(blobs)?;
        Ok(paths)
    }

    /// The baselines that the variants in the commit's `tuirec.toml` call for, and that are not among `recordings`.
    pub fn missing_variants(&self, recordings: &BTreeSet<String>) -> Result<Vec<PathBuf>> {
        let Some(file) = self.file(CONFIG_FILE)? else { return Ok(Vec::new()) };
        let text = String::from_utf8_lossy(&self.content(&file)?).into_owned();
        let config =
            Config::parse(text.trim_start_matches(BYTE_ORDER_MARK)).map_err(|error| error.at(CONFIG_FILE))?;
        let has = |path: &Path| path.to_str().is_some_and(|path| recordings.contains(path));
        let is_variant = |path: &&Path| {
            variants::parts_of(path).is_some_and(|(of, name)| config.variants.contains_key(name) && has(&of))
        };
        let own = recordings.iter().map(Path::new).filter(|path| !is_variant(path));
        let baselines = own
            .flat_map(|path| config.variants.keys().filter_map(|name| variants::baseline_path(path, name)));
        Ok(baselines.filter(|path| !has(path)).collect())
    }

    /// The file at a path from the project's root. `None` also for a link that leaves the repository.
    pub fn file(&self, path: &str) -> Result<Option<File>> {
        let mut next = normalized(&Path::new(&self.base).join(path));
        for _ in 0..MAX_LINKS {
            let Some(path) = next else { break };
            let Some(item) = self.repo.item(self.tree, &path)? else { break };
            if item.filemode() != i32::from(FileMode::Link) {
                let is_file = item.kind() == Some(git2::ObjectType::Blob);
                return Ok(is_file.then(|| File { path, blob: item.id() }));
            }
            let target = String::from_utf8_lossy(self.repo.blob(item.id())?.content()).into_owned();
            next = normalized(&Path::new(&path).with_file_name(target));
        }
        Ok(None)
    }

    pub fn content(&self, file: &File) -> Result<Vec<u8>> {
        Ok(self.repo.blob(file.blob)?.content().to_owned())
    }

    /// The hash that `is_known` takes, of the file as stored or else as checked out; else the first.
    pub fn sha256(&self, file: &File, is_known: impl Fn(Sha256) -> bool) -> Result<Sha256> {
        let stored = Sha256::of(self.repo.blob(file.blob)?.content());
        if is_known(stored) {
            return Ok(stored);
        }
        let checked_out =
            self.repo.checked_out_content(file.blob, &file.path).map(|bytes| Sha256::of(&bytes));
        Ok(checked_out.ok().filter(|hash| is_known(*hash)).unwrap_or(stored))
    }
}

/// Without `.` and `..`. `None` if it is absolute, or climbs out.
fn normalized(path: &Path) -> Option<String> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name.to_str()?),
            Component::ParentDir => drop(names.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(names.join("/"))
}
