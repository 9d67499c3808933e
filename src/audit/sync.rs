//! Exchanging entries with a git remote. The user's own git does the transport.

use std::ffi::OsStr;
use std::thread;
use std::time::Duration;

use git2::{Commit, MergeOptions, ObjectType, Oid, Tree};
use serde::Serialize;

use super::append::Log;
use super::git::{
    CheckedOutBranch, GitResult, Identity, NewCommit, RemoteRepo, RunGit, WriteLock, despite_pruning, short,
};
use super::layout::AUDITS;
use super::settings::AuditBranch;
use super::store::{Store, Tip};
use super::trees;
use super::verify::{self, Problem};
use crate::base::error::{Error, ErrorKind, Result};

/// Of clones that push at once, one succeeds in each round. Random pauses keep the others from colliding again.
const ROUNDS: u32 = 50;
const PAUSE_PER_ROUND: Duration = Duration::from_millis(100);

/// A `git gc --prune=now` deletes the temporary files of a fetch.
const FETCH_ATTEMPTS: usize = 4;

/// With a peer's number, the ref that keeps a gc from what was fetched until the sync ends.
const FETCHED: &str = "refs/tuirec/fetched-";

/// Names the repository that is being synced, for the hooks that git runs meanwhile.
const SYNCING: &str = "TUIREC_SYNCING";

/// How many entries went each way.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Synced {
    pub received: usize,
    pub sent: usize,
}

/// The part of a sync that concerns one repository.
struct RepoSync<'a> {
    store: &'a Store,
    peer: RemoteRepo,
    branch: &'a str,
    seen: String,
    fetched: String,
    accept_rewrite: bool,
}

/// A commit that has both logs.
enum Combined<'repo> {
    Existing(Oid),
    New(NewCommit<'repo>),
}

impl Combined<'_> {
    fn id(&self) -> Oid {
        match self {
            Self::Existing(id) | Self::New(NewCommit { id, .. }) => *id,
        }
    }
}

impl Log {
    /// Merges the remote's log into this one, and pushes the result.
    ///
    /// A log that was rewritten or damaged is refused with [`ErrorKind::StepFailed`].
    pub fn sync(&self, remote: &str, accept_rewrite: bool) -> Result<Synced> {
        let store = &self.store;
        let branch = store.tip()?.reference;
        if store.target == AuditBranch::Head || CheckedOutBranch::of(&store.repo, &branch)?.is_some() {
            return Err(Error::invalid(format!("the audit log on {} is checked out", store.target))
                .with_hint("a checked-out log travels with `git pull` and `git push`"));
        }
        // A pre-push hook that syncs is run again by this very sync, whose push has all that there is.
        if std::env::var_os(SYNCING).is_some_and(|folder| folder == store.repo.place.common) {
            return Ok(Synced::default());
        }
        let _only_sync = store.repo.lock("sync")?;
        let seen = store.seen_reference(remote);
        if store.repo.has_remote(remote)?
            && store.repo.refs.resolve(&seen)?.is_none()
            && let Some(tracked) =
                store.repo.refs.resolve(&format!("refs/remotes/{remote}/{}", store.target))?
        {
            store.repo.refs.set(&seen, tracked)?;
        }
        let exchange = |(number, peer): (usize, RemoteRepo)| RepoSync {
            store,
            seen: store.seen_reference(&peer.key),
            peer,
            branch: &branch,
            fetched: format!("{FETCHED}{number}"),
            accept_rewrite,
        };
        let exchanges: Vec<_> = store.repo.peers(remote)?.into_iter().enumerate().map(exchange).collect();
        // A log that is only inherited would change under us, as fetching moves the remote-tracking branch.
        let tip = store.tip()?;
        if let (None, Some(inherited)) = (tip.current, &tip.commit) {
            let start = store.repo.refs.resolve(&seen)?.unwrap_or(inherited.id());
            tip.move_to(&WriteLock::take(&store.repo)?, start)?;
        }
        exchange_with_all(&exchanges, &seen)
    }
}

/// Takes the entries of all before it sends any. `seen_of_remote` is the ref of the remote as a whole.
fn exchange_with_all(exchanges: &[RepoSync<'_>], seen_of_remote: &str) -> Result<Synced> {
    let tips = exchanges.iter().map(RepoSync::fetch).collect::<Result<Vec<_>>>()?;
    let mut synced = Synced::default();
    if let [first, _, ..] = exchanges {
        first.pass_seen_to_peers(seen_of_remote, exchanges, &tips)?;
        for (exchange, tip) in exchanges.iter().zip(&tips) {
            exchange.merge(*tip, &mut synced.received)?;
        }
    }
    for (exchange, tip) in exchanges.iter().zip(tips) {
        let sent = exchange.run(tip, &mut synced.received)?;
        synced.sent = synced.sent.max(sent);
    }
    Ok(synced)
}

impl Drop for RepoSync<'_> {
    fn drop(&mut self) {
        // There is none if the peer has no log, and the next sync overwrites one that stays.
        let _ = self.store.repo.refs.delete(&self.fetched);
    }
}

impl RepoSync<'_> {
    /// What was seen under a remote's name may have come from any of its repositories, as git keeps one tracking
    /// branch for all. So only its loss from all of them is a rewrite.
    fn pass_seen_to_peers(
        &self,
        seen_of_remote: &str,
        exchanges: &[Self],
        tips: &[Option<Oid>],
    ) -> Result<()> {
        let repo = &self.store.repo;
        let Some(seen) = repo.refs.resolve(seen_of_remote)? else { return Ok(()) };
        let has_it = tips.iter().map(|tip| self.includes(*tip, seen)).collect::<Result<Vec<_>>>()?;
        if !has_it.contains(&true) && repo.refs.resolve(&self.seen)?.is_none() {
            exchanges.iter().try_for_each(|exchange| exchange.remember(seen))?;
        }
        repo.refs.delete(seen_of_remote)
    }

    /// Merges `theirs` and pushes. Gives how many entries were sent.
    fn run(&self, mut theirs: Option<Oid>, received: &mut usize) -> Result<usize> {
        let Some(destination) = &self.peer.destination else { return Ok(0) };
        for round in 1..=ROUNDS {
            let merged = self.merge(theirs, received)?;
            let Some(merged) = merged.filter(|_| merged != theirs) else { return Ok(0) };
            let (push, refspec) =
                (["push", "--quiet", "--no-follow-tags"], format!("{merged}:{}", self.branch));
            let Err(refused) = self.git("push", &push, destination, &refspec) else {
                self.remember(merged)?;
                return self.entries_only_in(Some(merged), theirs);
            };
            thread::sleep((PAUSE_PER_ROUND * round).mul_f64(fastrand::f64()));
            let before = std::mem::replace(&mut theirs, self.fetch()?);
            // The winner of a race may still have held the remote's lock at the first look.
            if before == theirs && round > 1 {
                return Err(refused);
            }
        }
        Err(Error::system("cannot push the audit log: others keep pushing first").with_hint("try again"))
    }

    /// The remote's tip, if it has the branch.
    fn fetch(&self) -> Result<Option<Oid>> {
        let listed = self.git("fetch", &["ls-remote"], &self.peer.source, self.branch)?;
        let listed = String::from_utf8_lossy(&listed);
        if !listed.lines().any(|line| line.split('\t').nth(1) == Some(self.branch)) {
            return Ok(None);
        }
        // As a pack, which git keeps from a gc until the ref is set. Loose objects could be pruned.
        let mut fetch = vec!["-c", "fetch.unpackLimit=1", "fetch", "--quiet"];
        fetch.extend(["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]);
        fetch.extend(self.peer.maps_to_branches.then_some("--refmap="));
        let refspec = format!("+{}:{}", self.branch, self.fetched);
        let attempt = || self.git("fetch", &fetch, &self.peer.source, &refspec);
        (1..FETCH_ATTEMPTS).fold(attempt(), |fetched, _| fetched.or_else(|_| attempt()))?;
        self.store.repo.refs.resolve(&self.fetched)
    }

    fn git(&self, action: &str, command: &[&str], address: &OsStr, refspec: &str) -> Result<Vec<u8>> {
        let mut git = self.store.repo.git();
        git.env(SYNCING, &self.store.repo.place.common).args(command).arg("--").arg(address).arg(refspec);
        git.run().map_err(|error| {
            error
                .at(format_args!("cannot {action} the audit log"))
                .with_hint("no entry was lost; REMOTE is the name of a git remote, a URL or a path")
        })
    }

    /// Moves the branch to a commit that has both logs. `None` if neither side has one.
    fn merge(&self, theirs: Option<Oid>, received: &mut usize) -> Result<Option<Oid>> {
        loop {
            let tip = self.store.tip()?;
            let ours = tip.commit.as_ref().map(Commit::id);
            let Some(combined) = despite_pruning(|| self.combine(&tip, theirs))? else { return Ok(None) };
            let merged = combined.id();
            // Checking takes long, so it is done without the write lock. The move fails if an entry came since.
            if ours != theirs {
                let checked = self.refuse_new_damage(merged, ours, theirs);
                if checked.is_err() && matches!(&combined, Combined::New(commit) if commit.restore()?) {
                    continue;
                }
                checked?;
            }
            let has_moved = tip.current == Some(merged) || {
                let write_lock = WriteLock::take(&self.store.repo)?;
                let move_branch = || tip.move_to(&write_lock, merged);
                match &combined {
                    Combined::Existing(_) => move_branch()?,
                    Combined::New(commit) => commit.publish(move_branch)?,
                }
            };
            if has_moved {
                *received += self.entries_only_in(Some(merged), ours)?;
                if let Some(theirs) = theirs {
                    self.remember(theirs)?;
                }
                return Ok(Some(merged));
            }
        }
    }

    fn combine(&self, tip: &Tip<'_>, theirs: Option<Oid>) -> Result<Option<Combined<'_>>> {
        let ours = tip.commit.as_ref().map(Commit::id);
        // If our own branch has dropped the commit too, the rewrite was made or accepted here.
        if let Some(seen) = self.store.repo.refs.resolve(&self.seen)?
            && !self.includes(theirs, seen)?
            && (tip.current.is_none() || self.includes(ours, seen)?)
        {
            if !self.accept_rewrite {
                return Err(refusal(format!(
                    "the remote's audit log was rewritten: it no longer has commit {}",
                    short(seen)
                ))
                .with_hint("nothing was changed; if a cast was purged on purpose, pass --accept-rewrite"));
            }
            if let (Some(ours), Some(theirs)) = (ours, theirs) {
                // Our own entries move onto theirs. A merge would bring the old commits back.
                let has_news = self.entries_only_in(Some(ours), Some(theirs))? > 0;
                return Ok(Some(if has_news {
                    self.move_onto_rewrite(ours, theirs, seen)?
                } else {
                    Combined::Existing(theirs)
                }));
            }
        }
        let (Some(ours), Some(theirs)) = (ours, theirs) else {
            return Ok(ours.or(theirs).map(Combined::Existing));
        };
        match self.store.repo.objects.merge_base(ours, theirs).if_found()? {
            Some(base) if base == theirs => Ok(Some(Combined::Existing(ours))),
            Some(base) if base == ours => Ok(Some(Combined::Existing(theirs))),
            base => self
                .commit_merge(base, ours, theirs, &[ours, theirs], "sync: merge two audit logs\n")
                .map(Some),
        }
    }

    fn move_onto_rewrite(&self, ours: Oid, theirs: Oid, seen: Oid) -> Result<Combined<'_>> {
        let commit = self.commit_merge(
            Some(seen),
            ours,
            theirs,
            &[theirs],
            "sync: add entries to a rewritten audit log\n",
        )?;
        match self.entries_only_in(Some(ours), Some(commit.id()))? {
            0 => Ok(commit),
            _ => Err(refusal("the remote's rewritten audit log lacks entries that it had".to_owned())
                .with_hint(format!("to restore them: git push --force REMOTE {}", self.store.target))),
        }
    }

    fn commit_merge(
        &self,
        base: Option<Oid>,
        ours: Oid,
        theirs: Oid,
        parents: &[Oid],
        message: &str,
    ) -> Result<Combined<'_>> {
        let repo = &self.store.repo;
        let tree = |commit| self.whole_tree(commit);
        let base = base.map_or_else(|| repo.empty_tree(), tree)?;
        let (ours, theirs) = (tree(ours)?, tree(theirs)?);
        let mut merged = repo
            .objects
            .merge_trees(&base, &ours, &theirs, Some(MergeOptions::new().find_renames(false)))
            .git()?;
        // A file's name follows from its content, so only an edit can make two sides disagree.
        if let Some(conflict) = merged.conflicts().git()?.next().transpose().git()? {
            let path = conflict.our.or(conflict.their).map(|file| file.path).unwrap_or_default();
            return Err(refusal(format!(
                "the two audit logs disagree on {}",
                String::from_utf8_lossy(&path)
            ))
            .with_hint("run `tuirec audit verify` here and in a fresh clone"));
        }
        let tree =
            repo.written_tree(merged.write_tree_to(&repo.objects).git()?, &[ours.id(), theirs.id()])?;
        let parents = parents.iter().map(|parent| repo.commit(*parent)).collect::<Result<Vec<_>>>()?;
        Identity::of(repo)?.commit(repo, tree, &Vec::from_iter(&parents), message).map(Combined::New)
    }

    /// A commit's tree, with all that a partial clone lacked of it: libgit2 merges only what is here.
    fn whole_tree(&self, commit: Oid) -> Result<Tree<'_>> {
        let repo = &self.store.repo;
        let root = repo.commit(commit)?.tree_id();
        let (mut folders, mut files) = (vec![root], Vec::new());
        while let Some(folder) = folders.pop() {
            for item in &repo.tree(folder)? {
                match item.kind() {
                    Some(ObjectType::Tree) => folders.push(item.id()),
                    Some(ObjectType::Blob) => files.push(item.id()),
                    _ => {}
                }
            }
        }
        repo.fetch_missing(files)?;
        repo.tree(root)
    }

    /// Refuses a merge that would bring damage to a side that lacks it. Damage that both sides have is let pass.
    fn refuse_new_damage(&self, merged: Oid, ours: Option<Oid>, theirs: Option<Oid>) -> Result<()> {
        let problems = |commit| verify::problems_at(self.store, &self.store.repo.commit(commit)?);
        let found = problems(merged)?;
        if found.is_empty() {
            return Ok(());
        }
        for (side, source) in [(ours, "the remote's"), (theirs, "this clone's")] {
            let known = side.map(problems).transpose()?.unwrap_or_default();
            let is_known =
                |new: &Problem| known.iter().any(|old| old.entry == new.entry && old.kind == new.kind);
            if let Some(problem) = found.iter().find(|problem| !is_known(problem)) {
                return Err(refusal(format!("{source} audit log does not verify: {problem}"))
                    .with_hint("nothing was changed; restore the entry there with `git revert`"));
            }
        }
        Ok(())
    }

    fn includes(&self, tip: Option<Oid>, commit: Oid) -> Result<bool> {
        tip.map_or(Ok(false), |tip| {
            Ok(tip == commit || self.store.repo.objects.graph_descendant_of(tip, commit).git()?)
        })
    }

    fn entries_only_in(&self, commit: Option<Oid>, other: Option<Oid>) -> Result<usize> {
        let audits = |commit: Option<Oid>| {
            let commit = commit.map(|commit| self.store.repo.commit(commit)).transpose()?;
            self.store.folder(commit.as_ref(), AUDITS)
        };
        let files = trees::only_in(&self.store.repo, AUDITS, audits(commit)?, audits(other)?)?;
        Ok(files.iter().filter(|file| file.is_entry()).count())
    }

    fn remember(&self, remote_tip: Oid) -> Result<()> {
        self.store.repo.refs.set(&self.seen, remote_tip)
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::StepFailed, message)
}
