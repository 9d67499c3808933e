//! The repository and the branch that hold a project's log.

use git2::{Commit, Oid, TreeEntry};

use super::fallback;
use super::git::{Located, Repo, WriteLock, as_folder, locate};
use super::settings::{AuditBranch, DEFAULT_BRANCH};
use super::work_tree::{Equivalence, folder_in_commits};
use crate::base::Sha256;
use crate::base::error::Result;
use crate::project::Project;

pub struct Store {
    pub repo: Repo,
    pub target: AuditBranch,
    /// The folder in each commit that holds `audits` and `probes`: empty, or ending in `/`.
    pub base: String,
    /// False for the fallback repository, which has nothing of the project but its log.
    pub is_projects_own: bool,
    /// What a writer should be told about the place of the log.
    pub notice: Option<String>,
}

/// Where the log ends now.
pub struct Tip<'repo> {
    /// The ref to move: a branch, or a detached `HEAD`.
    pub reference: String,
    /// Its value, if it exists.
    pub current: Option<Oid>,
    pub commit: Option<Commit<'repo>>,
    /// The remote whose log a fresh clone continues.
    pub inherited_from: Option<String>,
}

impl Tip<'_> {
    /// False if another program has moved the branch first.
    pub fn move_to(&self, write_lock: &WriteLock<'_>, commit: Oid) -> Result<bool> {
        write_lock.move_ref(&self.reference, self.current, commit)
    }
}

impl Store {
    /// The store to read, unless it is a repository that nothing has made yet.
    pub fn find(project: &Project, target: &AuditBranch) -> Result<Option<Self>> {
        let Located::Usable(repo) = locate(&project.root)? else {
            return Ok(fallback::open(project)?.map(|repo| Self::in_fallback(repo, target, None)));
        };
        if let AuditBranch::Branch(branch) = target
            && let Some(earlier) = fallback::open_if_it_alone_has(project, &repo, branch)?
        {
            return Ok(Some(Self::in_fallback(earlier, target, None)));
        }
        Self::in_project(repo, project, target, None).map(Some)
    }

    /// `found` is the project's repository, if that has been looked for.
    pub fn find_or_create(project: &Project, found: Option<Repo>, target: &AuditBranch) -> Result<Self> {
        let reason = match found.map_or_else(|| locate(&project.root), |repo| Ok(Located::Usable(repo)))? {
            Located::Usable(repo) => {
                let notice = fallback::copy_log(project, &repo, branch_in_fallback(target))?;
                return Self::in_project(repo, project, target, notice);
            }
            Located::Nothing => "There is no git repository here".to_owned(),
            Located::Unusable(cause) => format!("tuirec cannot open this repository ({cause})"),
        };
        let notice = format!("{reason}, so the audit log is the repository {}.", fallback::NAME);
        Ok(Self::in_fallback(fallback::open_or_create(project)?, target, Some(notice)))
    }

    fn in_project(
        repo: Repo,
        project: &Project,
        target: &AuditBranch,
        notice: Option<String>,
    ) -> Result<Self> {
        let base = if *target == AuditBranch::Head {
            folder_in_commits(&repo, &project.root)?
        } else {
            String::new()
        };
        Ok(Self { repo, target: target.clone(), base, is_projects_own: true, notice })
    }

    fn in_fallback(repo: Repo, target: &AuditBranch, notice: Option<String>) -> Self {
        let target = AuditBranch::Branch(branch_in_fallback(target).to_owned());
        Self { repo, target, base: String::new(), is_projects_own: false, notice }
    }

    pub fn tip(&self) -> Result<Tip<'_>> {
        let reference = match &self.target {
            AuditBranch::Branch(name) => format!("refs/heads/{name}"),
            AuditBranch::Head => self.repo.checked_out()?,
        };
        let current = self.repo.refs.resolve(&reference)?;
        let (inherited_from, inherited) =
            if current.is_none() { self.remote_tip()?.unzip() } else { (None, None) };
        let commit = current.or(inherited).map(|id| self.repo.commit(id)).transpose();
        let commit = commit.map_err(|error| self.repo.explain(&reference, error))?;
        Ok(Tip { reference, current, commit, inherited_from })
    }

    /// The branch as `origin` has it, or else the first other remote.
    fn remote_tip(&self) -> Result<Option<(String, Oid)>> {
        let AuditBranch::Branch(branch) = &self.target else { return Ok(None) };
        for remote in ["origin"].into_iter().chain(self.repo.config()?.remotes()) {
            if let Some(id) = self.repo.refs.resolve(&format!("refs/remotes/{remote}/{branch}"))? {
                return Ok(Some((remote.to_owned(), id)));
            }
        }
        Ok(None)
    }

    /// The ref that remembers how far `remote` had got. Unlike a remote-tracking branch, it is not
    /// moved by `git fetch`, so it still shows a rewrite afterwards.
    pub fn seen_reference(&self, remote: &str) -> String {
        format!("refs/tuirec/seen/{}", Sha256::of(format!("{remote}\n{}", self.target).as_bytes()).short())
    }

    /// The repository, if the project's commits are in it.
    pub fn projects_repo(&self) -> Option<&Repo> {
        self.is_projects_own.then_some(&self.repo)
    }

    pub fn equivalence(&self) -> Equivalence<'_> {
        Equivalence::new(&self.repo, (self.target == AuditBranch::Head).then_some(&self.base))
    }

    /// The file or folder at one of the log's paths.
    pub fn item(&self, commit: Option<&Commit<'_>>, path: &str) -> Result<Option<TreeEntry<'static>>> {
        let Some(commit) = commit else { return Ok(None) };
        self.repo.item(commit.tree_id(), &format!("{}{path}", self.base))
    }

    pub fn folder(&self, commit: Option<&Commit<'_>>, name: &str) -> Result<Option<Oid>> {
        Ok(self.item(commit, name)?.as_ref().and_then(as_folder))
    }
}

fn branch_in_fallback(target: &AuditBranch) -> &str {
    match target {
        AuditBranch::Branch(name) => name,
        AuditBranch::Head => DEFAULT_BRANCH,
    }
}
