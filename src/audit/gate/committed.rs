//! The project's files as one commit has them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use git2::{FileMode, Oid};

use crate::audit::git::{Repo, as_folder};
use crate::audit::work_tree::folder_in_commits;
use crate::base::Sha256;
use crate::base::error::Result;
use crate::base::text::BYTE_ORDER_MARK;
use crate::project::{CONFIG_FILE, Config, Project, variants};

/// More links in a row than this are a loop.
const MAX_LINKS: usize = 8;

pub struct Committed<'a> {
    repo: &'a Repo,
    tree: Oid,
    /// The project's folder in the commit.
    base: String,
}

pub struct CommittedFile {
    /// From the repository's root, after any links.
    path: String,
    blob: Oid,
}

/// What a path leads to.
enum TreeItem {
    File(CommittedFile),
    /// With its path from the repository's root, after any links.
    Folder(PathBuf, Oid),
    /// A submodule, or a link to what the commit lacks.
    Elsewhere,
    Nothing,
}

/// What a plain `replay` runs, as paths from the project's root.
#[derive(Default)]
pub struct Suite {
    pub recordings: BTreeSet<String>,
    /// Submodules, and links that lead out of the commit. It cannot tell which recordings they hold.
    pub elsewhere: BTreeSet<String>,
    /// The folders that were listed, after any links.
    listed: Vec<PathBuf>,
    /// Those of `recordings`, which a partial clone fetches in one request.
    blobs: Vec<Oid>,
}

impl<'a> Committed<'a> {
    pub fn new(repo: &'a Repo, project: &Project, commit: Oid) -> Result<Self> {
        Ok(Self { repo, tree: repo.commit(commit)?.tree_id(), base: folder_in_commits(repo, &project.root)? })
    }

    pub fn suite(&self, project: &Project) -> Result<Suite> {
        let mut suite = Suite::default();
        let top = project.relative(&project.recordings_folder()).display().to_string();
        self.follow(top, &mut suite)?;
        self.repo.fetch_missing(suite.blobs.iter().copied()).map(|()| suite)
    }

    /// As in [`Project::recordings_in`], a link that leads into or above a listed folder is not followed.
    fn follow(&self, path: String, suite: &mut Suite) -> Result<()> {
        match self.find(&path)? {
            TreeItem::Folder(real, tree)
                if !suite.listed.iter().any(|it| it.starts_with(&real) || real.starts_with(it)) =>
            {
                suite.listed.push(real);
                return self.list(&path, tree, suite);
            }
            TreeItem::Elsewhere => _ = suite.elsewhere.insert(path),
            _ => {}
        }
        Ok(())
    }

    fn list(&self, folder: &str, tree: Oid, suite: &mut Suite) -> Result<()> {
        for item in &self.repo.tree(tree)? {
            let name = String::from_utf8_lossy(item.name_bytes());
            let path = format!("{folder}/{name}");
            if let Some(below) = as_folder(&item) {
                self.list(&path, below, suite)?;
            } else if Project::is_recording_file(&name) {
                suite.recordings.insert(path);
                suite.blobs.push(item.id());
            } else if [FileMode::Link, FileMode::Commit].map(i32::from).contains(&item.filemode()) {
                self.follow(path, suite)?;
            }
        }
        Ok(())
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
    pub fn file(&self, path: &str) -> Result<Option<CommittedFile>> {
        Ok(if let TreeItem::File(file) = self.find(path)? { Some(file) } else { None })
    }

    /// Follows a path from the project's root as the kernel would in a checkout.
    fn find(&self, path: &str) -> Result<TreeItem> {
        let mut rest = Path::new(&self.base).join(path);
        let (mut real, mut trees, mut links) = (PathBuf::new(), vec![self.tree], 0);
        loop {
            let Some(&tree) = trees.last() else { return Ok(TreeItem::Elsewhere) };
            let mut parts = rest.components();
            let (next, mut after) = (parts.next(), parts.as_path().to_owned());
            match next {
                None => return Ok(TreeItem::Folder(real, tree)),
                Some(Component::CurDir) => {}
                Some(Component::ParentDir) => _ = (real.pop(), trees.pop()),
                Some(Component::RootDir | Component::Prefix(_)) => return Ok(TreeItem::Elsewhere),
                Some(Component::Normal(name)) => {
                    let Some(item) = self.repo.item(tree, &name.to_string_lossy())? else {
                        return Ok(if links > 0 { TreeItem::Elsewhere } else { TreeItem::Nothing });
                    };
                    if let Some(below) = as_folder(&item) {
                        real.push(name);
                        trees.push(below);
                    } else if item.filemode() == i32::from(FileMode::Commit) {
                        return Ok(TreeItem::Elsewhere);
                    } else if item.filemode() == i32::from(FileMode::Link) && links < MAX_LINKS {
                        links += 1;
                        after =
                            Path::new(OsStr::from_bytes(self.repo.blob(item.id())?.content())).join(after);
                    } else if item.filemode() == i32::from(FileMode::Link) || after != Path::new("") {
                        return Ok(TreeItem::Nothing);
                    } else {
                        return Ok(TreeItem::File(CommittedFile {
                            path: real.join(name).display().to_string(),
                            blob: item.id(),
                        }));
                    }
                }
            }
            rest = after;
        }
    }

    pub fn content(&self, file: &CommittedFile) -> Result<Vec<u8>> {
        Ok(self.repo.blob(file.blob)?.content().to_owned())
    }

    /// The hash that `is_known` takes, of the file as stored or else as checked out; else the first.
    pub fn sha256(&self, file: &CommittedFile, is_known: impl Fn(Sha256) -> bool) -> Result<Sha256> {
        let stored = Sha256::of(self.repo.blob(file.blob)?.content());
        if is_known(stored) {
            return Ok(stored);
        }
        let checked_out =
            self.repo.checked_out_content(file.blob, &file.path).map(|bytes| Sha256::of(&bytes));
        Ok(checked_out.ok().filter(|hash| is_known(*hash)).unwrap_or(stored))
    }
}
