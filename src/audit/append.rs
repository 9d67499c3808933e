//! Adding one entry in one commit.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use chrono::{SubsecRound, Utc};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Tree};

use super::draft::Draft;
use super::entry::{Entry, ReplacedBaseline, VERSION, Who};
use super::evidence::{FileStorer, portable_value, without_machine_paths};
use super::git::{CheckedOutBranch, GitResult, Identity, NewCommit, WriteLock, despite_pruning};
use super::heads;
use super::layout::{self, AUDITS, EntryPaths};
use super::message::{self, Trailers};
use super::settings::{AuditBranch, AuditSettings};
use super::spool::Waiting;
use super::store::{Store, Tip};
use super::work_tree::{ProjectRepo, WorkTree, head_of};
use crate::base::Sha256;
use crate::base::error::{Context, Error, Result};
use crate::project::Project;
use crate::recording::probe::Call;
use crate::recording::secrets::Secrets;

/// Writers hold the write lock, so only another program can make an attempt fail.
const ATTEMPTS: usize = 20;

/// How many of the uncommitted files an entry names.
const LISTED_CHANGES: usize = 10;

/// A project's audit log, open for writing.
pub struct Log {
    pub(super) store: Store,
    project: Project,
    settings: AuditSettings,
}

#[derive(Clone, Debug)]
pub struct Appended {
    pub id: String,
    pub sha256: Sha256,
    target: AuditBranch,
    pub(super) notices: Vec<String>,
}

/// The parts of an entry that do not depend on where the log ends.
struct Prepared {
    entry: Entry,
    diff: Option<String>,
    probes: Vec<Call>,
    secrets: Secrets,
    files: BTreeMap<String, Oid>,
    identity: Identity,
    notices: Vec<String>,
}

/// An entry in a commit that follows `tip`, which has yet to move.
struct PreparedCommit<'repo> {
    sha256: Sha256,
    tip: Tip<'repo>,
    commit: NewCommit<'repo>,
    /// The old tree and the new, which has `paths` too.
    trees: [Oid; 2],
    paths: Vec<String>,
    waiting: Waiting,
    notices: Vec<String>,
}

/// Appends an entry. Gives its id, and what the user should be told.
pub fn log(
    project: &Project,
    found: Option<ProjectRepo>,
    settings: &AuditSettings,
    draft: Draft,
) -> Result<(String, Vec<String>)> {
    let appended = Log::open_in(project, found, settings)?.append(draft)?;
    Ok((appended.id.clone(), appended.into_notices()))
}

impl Appended {
    /// Its notices, and last the one that says where the entry is.
    pub fn into_notices(mut self) -> Vec<String> {
        self.notices.push(format!("Logged as {} on {}.", self.id, self.target));
        self.notices
    }
}

impl Log {
    pub fn open(project: &Project, settings: &AuditSettings) -> Result<Self> {
        Self::open_in(project, None, settings)
    }

    fn open_in(project: &Project, found: Option<ProjectRepo>, settings: &AuditSettings) -> Result<Self> {
        let found = found.and_then(|found| found.0);
        let store = Store::find_or_create(project, found, &settings.target).map_err(not_logged)?;
        Ok(Self { store, project: project.clone(), settings: settings.clone() })
    }

    /// Commits the entry. It is on disk when this returns.
    pub fn append(&self, draft: Draft) -> Result<Appended> {
        let explain = |error| match self.store.tip() {
            Ok(tip) => self.store.repo.explain(&tip.reference, error),
            Err(_) => error,
        };
        self.append_under_lock(&draft).map_err(explain).map_err(not_logged)
    }

    /// What to tell the user about the place of the log.
    pub fn notice(&self) -> Option<String> {
        self.store.notice.clone()
    }

    fn append_under_lock(&self, draft: &Draft) -> Result<Appended> {
        let mut prepared = Some(despite_pruning(|| self.prepare(draft.clone()))?);
        let write_lock = WriteLock::take(&self.store.repo)?;
        for _ in 0..ATTEMPTS {
            // After a failure, the casts that were stored for the entry may be gone too.
            let committed = despite_pruning(|| {
                self.commit(prepared.take().map_or_else(|| self.prepare(draft.clone()), Ok)?)
            })?;
            if !committed.commit.publish(|| self.move_branch(&write_lock, &committed))? {
                continue;
            }
            let PreparedCommit { sha256, commit, waiting, notices, .. } = committed;
            // The entry is made. Without the cache, the next one only takes longer.
            let _ = waiting.remember_taken(&self.store, commit.id, &self.project.root);
            return Ok(Appended {
                id: layout::id_of(sha256),
                sha256,
                target: self.store.target.clone(),
                notices: self.notice().into_iter().chain(notices).chain(waiting.notices).collect(),
            });
        }
        Err(Error::system(format!("another program keeps moving {}", self.store.target)))
    }

    fn prepare(&self, draft: Draft) -> Result<Prepared> {
        let mut evidence = FileStorer::new(&self.store, &self.project.root, self.settings.max_cast_bytes)?;
        let identity = Identity::of(&self.store.repo)?;
        let mut secrets = draft.secrets;
        secrets.add(&Secrets::at_hand(&self.project.config.secrets));
        let diff = draft.diff.filter(|diff| !diff.is_empty()).map(|diff| secrets.redact(&diff));
        let root = &self.project.root;
        let work_tree = self.work_tree(draft.work_tree, !draft.recordings.is_empty());
        let loosening = draft.options.iter().filter(|option| option.loosens);
        let mut labels = Vec::new();
        for label in self.settings.label_texts().into_iter().chain(draft.labels) {
            labels.extend((!labels.contains(&label)).then_some(label));
        }
        let entry = Entry {
            version: VERSION,
            time: Utc::now(),
            kind: draft.kind.name().to_owned(),
            who: Who { client: self.settings.client.clone(), ..Who::from(&identity) },
            labels,
            verdict: draft.verdict,
            message: draft.message,
            commit: work_tree.commit.map(|commit| commit.to_string()),
            dirty: work_tree.changes.as_ref().map(|changes| !changes.is_empty()),
            uncommitted: work_tree.changes.into_iter().flatten().take(LISTED_CHANGES).collect(),
            settings: work_tree.settings,
            loosened_by: loosening.map(|option| option.name.to_owned()).collect(),
            options: draft
                .options
                .into_iter()
                .map(|option| (option.name.to_owned(), portable_value(option.value, root)))
                .collect(),
            baselines: draft
                .baselines
                .into_iter()
                .map(|baseline| ReplacedBaseline {
                    name: without_machine_paths(&baseline.name, root),
                    ..baseline
                })
                .collect(),
            started_by: self.settings.started_by.clone(),
            tuirec: env!("CARGO_PKG_VERSION").to_owned(),
            recordings: draft
                .recordings
                .into_iter()
                .map(|one| evidence.recording(one))
                .collect::<Result<_>>()?,
            details: draft.details,
            diff_sha256: diff.as_ref().map(|diff| Sha256::of(diff.as_bytes())),
            probes_sha256: None,
            attachments: draft
                .attachments
                .into_iter()
                .map(|one| evidence.attachment(one))
                .collect::<Result<_>>()?,
            nonce: Some(format!("{:016x}", RandomState::new().hash_one(()))),
            parents: Vec::new(),
            unknown: serde_json::Map::new(),
        };
        let entry = redacted(entry, &secrets);
        let FileStorer { files, notices, .. } = evidence;
        Ok(Prepared { entry, diff, probes: draft.probes, secrets, files, identity, notices })
    }

    /// A note has no verdict that the work tree could have shaped, so it does not wait for `git status`.
    fn work_tree(&self, before: Option<WorkTree>, has_runs: bool) -> WorkTree {
        match (before, self.store.projects_repo()) {
            (Some(before), Some(repo)) => before.with_changes_since(repo, &self.project.root),
            (Some(before), None) => before,
            (None, repo) if has_runs => WorkTree::in_repo(repo, &self.project),
            (None, repo) => WorkTree { commit: repo.and_then(head_of), ..WorkTree::default() },
        }
    }

    fn commit(&self, prepared: Prepared) -> Result<PreparedCommit<'_>> {
        let Store { repo, base, .. } = &self.store;
        let tip = self.store.tip()?;
        let waiting = Waiting::in_log(&self.store, tip.commit.as_ref(), &self.project.root)?;
        let probes = self.probe_lines(waiting.calls.iter().chain(&prepared.probes), &prepared.secrets);
        let entry = Entry {
            // Taken under the write lock, so that the order of the times is the order of the chain.
            time: Utc::now().trunc_subsecs(6),
            probes_sha256: probes.as_ref().map(|lines| Sha256::of(lines)),
            parents: heads::find(&self.store, tip.commit.as_ref())?,
            ..prepared.entry
        };
        let json = serde_json::to_string_pretty(&entry).cannot("write JSON")? + "\n";
        let sha256 = Sha256::of(json.as_bytes());

        let paths = EntryPaths::new(sha256, entry.time);
        let mut files = Vec::new();
        for (path, blob) in &prepared.files {
            if self.store.item(tip.commit.as_ref(), path)?.is_none() {
                files.push((format!("{base}{path}"), *blob));
            }
        }
        // The entry goes last, so that a work tree never has it without its files.
        for (path, text) in [
            (paths.diff, prepared.diff.as_ref().map(String::as_bytes)),
            (paths.probes, probes.as_deref()),
            (paths.entry, Some(json.as_bytes())),
        ] {
            if let Some(text) = text {
                files.push((format!("{base}{path}"), repo.write_blob(text)?));
            }
        }

        let old =
            tip.commit.as_ref().map_or_else(|| repo.empty_tree(), |commit| repo.tree(commit.tree_id()))?;
        let tree = self.tree_with(&old, &files)?;
        let audits = tree.get_path(format!("{base}{AUDITS}").as_ref()).git()?.id();
        let text = message::compose(
            &entry,
            prepared.diff.as_deref(),
            &Trailers { entry: sha256, tree: audits },
            base,
        );
        let commit = prepared.identity.commit(repo, tree.id(), &Vec::from_iter(&tip.commit), &text)?;
        Ok(PreparedCommit {
            sha256,
            tip,
            commit,
            trees: [old.id(), tree.id()],
            paths: files.into_iter().map(|(path, _)| path).collect(),
            waiting,
            notices: prepared.notices,
        })
    }

    /// A call that waited in `probes/` may hold a secret that its probe did not know of.
    fn probe_lines<'a>(&self, calls: impl Iterator<Item = &'a Call>, secrets: &Secrets) -> Option<Vec<u8>> {
        let mut lines = Vec::new();
        for mut call in calls.cloned() {
            secrets.redact_call(&mut call);
            call.cwd = without_machine_paths(&call.cwd, &self.project.root);
            lines.extend(call.to_line());
        }
        Some(lines).filter(|lines| !lines.is_empty())
    }

    fn tree_with(&self, old: &Tree<'_>, files: &[(String, Oid)]) -> Result<Tree<'_>> {
        let repo = &self.store.repo;
        let mut update = TreeUpdateBuilder::new();
        for (path, blob) in files {
            // In a partial clone, this fetches the folders that are about to be rewritten.
            repo.item(old.id(), path)?;
            update.upsert(path.as_str(), *blob, FileMode::Blob);
        }
        repo.tree(repo.written_tree(update.create_updated(&repo.objects, old).git()?, &[old.id()])?)
    }

    /// False if another program has moved it first.
    fn move_branch(&self, write_lock: &WriteLock<'_>, committed: &PreparedCommit<'_>) -> Result<bool> {
        let (repo, tip, commit) = (&self.store.repo, &committed.tip, committed.commit.id);
        if let (Some(remote), Some(start)) = (&tip.inherited_from, &tip.commit) {
            // Note where the remote was, so that `audit sync` sees a rewrite also after a `git fetch`.
            let seen = self.store.seen_reference(remote);
            if repo.refs.resolve(&seen)?.is_none() {
                repo.refs.set(&seen, start.id())?;
            }
        }
        let Some(checkout) = CheckedOutBranch::of(repo, &tip.reference)? else {
            return tip.move_to(write_lock, commit);
        };
        // Once the index is locked, nobody can switch branches any more.
        checkout.add(write_lock, committed.trees, committed.paths.clone(), || {
            Ok(self.store.tip()?.reference == tip.reference && tip.move_to(write_lock, commit)?)
        })
    }
}

impl From<&Identity> for Who {
    fn from(identity: &Identity) -> Self {
        Self { name: identity.name(), email: identity.email(), client: None }
    }
}

impl std::fmt::Display for Who {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} <{}>", self.name, self.email)?;
        self.client.iter().try_for_each(|client| write!(f, " through {client}"))
    }
}

fn redacted(entry: Entry, secrets: &Secrets) -> Entry {
    let mut redacted = entry.clone();
    secrets.redact_fields(&mut redacted);
    for text in redacted.labels.iter_mut().chain(&mut redacted.message) {
        *text = secrets.redact(text);
    }
    // Entries are looked up by these, and the project's own history has the names anyway.
    for (redacted, recording) in redacted.recordings.iter_mut().zip(entry.recordings) {
        redacted.name = recording.name;
    }
    Entry { kind: entry.kind, ..redacted }
}

fn not_logged(error: Error) -> Error {
    let hint = error.hint().unwrap_or("mend that and run the command again, or pass --no-audit").to_owned();
    error.at("cannot write the audit log").with_hint(hint)
}
