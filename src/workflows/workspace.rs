//! Where an operation works, and what it has to tell besides its result.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Once};

use crate::audit::{AuditSettings, Draft, ProjectRepo, WorkTree, log};
use crate::base::error::Result;
use crate::base::held_folder::{FolderUse, HeldFolder};
use crate::base::text::one_line;
use crate::base::threads::beside;
use crate::os::{Daemon, DaemonWatch, Orphans, signals};
use crate::project::Project;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Info(String),
    Warning(String),
    /// What to do about the notice before it.
    Hint(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Info(text) => f.write_str(text),
            Self::Warning(text) => write!(f, "Warning: {text}"),
            Self::Hint(text) => write!(f, "Hint: {text}"),
        }
    }
}

pub struct Workspace {
    pub project: Project,
    /// `None` writes no entry.
    pub audit: Option<AuditSettings>,
    /// The process does nothing else, so an operation may take over its signals and its orphans.
    owns_process: bool,
    notices: Vec<Notice>,
    /// For the next entry.
    repo: Option<ProjectRepo>,
}

impl Workspace {
    /// For a server, whose other requests go on meanwhile.
    pub fn new(project: Project, audit: Option<AuditSettings>) -> Self {
        Self { project, audit, owns_process: false, notices: Vec::new(), repo: None }
    }

    /// For a command, which has the process to itself.
    pub fn owning_process(project: Project, audit: Option<AuditSettings>) -> Self {
        Self { owns_process: true, ..Self::new(project, audit) }
    }

    /// What there is to tell so far. An operation that fails leaves its notices too.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub(super) fn inform(&mut self, text: impl Into<String>) {
        self.notices.push(Notice::Info(text.into()));
    }

    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.notices.push(Notice::Warning(text.into()));
    }

    pub(super) fn hint(&mut self, text: impl Into<String>) {
        // One hint may serve many warnings, and follows the last.
        let hint = Notice::Hint(text.into());
        self.notices.retain(|earlier| *earlier != hint);
        self.notices.push(hint);
    }

    /// From now on Ctrl-C asks for a stop, and what is under way is tidied up.
    pub(super) fn catch_stop(&self) -> Result<()> {
        if self.owns_process { signals::catch_stop() } else { Ok(()) }
    }

    /// Hold this while programs run. Dropping it ends the daemons that they left, so drop it before
    /// logging, which may start a signing agent.
    pub(super) fn supervise(&self) -> Result<Option<Orphans>> {
        self.catch_stop()?;
        Ok(self.owns_process.then(Orphans::adopt))
    }

    /// The same for a program that a person uses, whose daemons are theirs to end.
    pub(super) fn watch_daemons(&self) -> Result<Option<DaemonWatch>> {
        self.catch_stop()?;
        Ok(self.owns_process.then(DaemonWatch::start))
    }

    pub(super) fn tell_of_daemons(&mut self, daemons: &[Daemon]) {
        if daemons.is_empty() {
            return;
        }
        let named: Vec<_> =
            daemons.iter().map(|it| format!("{} (pid {})", one_line(&it.name), it.pid)).collect();
        let ids: Vec<_> = daemons.iter().map(|daemon| daemon.pid.to_string()).collect();
        self.warn(format!("the program has left running: {}", named.join(", ")));
        self.hint(format!(
            "a replay may behave differently while that runs; `kill {}` ends it",
            ids.join(" ")
        ));
    }

    /// Removes the drafts that a killed command left beside these recordings, or in the project's folder for them.
    pub(super) fn clear_leftovers(&self, recordings: impl IntoIterator<Item = impl AsRef<Path>>) {
        let real = recordings.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
        let mut folders: BTreeSet<_> = real.filter_map(|path| path.parent().map(Path::to_owned)).collect();
        folders.insert(self.project.recordings_folder());
        folders.iter().for_each(|folder| HeldFolder::clear_abandoned(folder, FolderUse::Drafts));
    }

    /// For the entry of a run that is about to start.
    pub(super) fn observe_work_tree(&self) -> Option<WorkTree> {
        self.audit.is_some().then(|| ProjectRepo::find(&self.project).work_tree(&self.project))
    }

    /// Supervises `runs`, and observes the work tree while they are being prepared. They start no command before
    /// the `Once` is done.
    pub(super) fn around_runs<T>(
        &mut self,
        runs: impl FnOnce(&Project, Arc<Once>) -> T,
    ) -> Result<(T, Option<WorkTree>)> {
        self.catch_stop()?;
        let (project, is_logged, may_start) = (&self.project, self.audit.is_some(), Arc::new(Once::new()));
        let orphans = self.owns_process.then(Orphans::not_yet_adopted);
        let observe = || {
            let mut observed = None;
            may_start.call_once(|| {
                let repo = is_logged.then(|| ProjectRepo::find(project));
                observed = repo.map(|repo| (repo.work_tree(project), repo));
                // Not sooner: `git status` may start the user's file monitor, which is to live on.
                orphans.iter().for_each(Orphans::begin);
            });
            observed.inspect(|(_, repo)| repo.expect_entry())
        };
        let (observed, result) = beside(observe, || runs(project, Arc::clone(&may_start)));
        let work_tree;
        (work_tree, self.repo) = observed.unzip();
        Ok((result, work_tree))
    }

    /// Appends an entry, unless the log is turned off, and gives its id.
    pub(super) fn log(&mut self, draft: Draft) -> Result<Option<String>> {
        let Some(settings) = &self.audit else { return Ok(None) };
        let (id, notices) = log(&self.project, self.repo.take(), settings, draft)?;
        self.notices.extend(notices.into_iter().map(Notice::Info));
        Ok(Some(id))
    }
}
