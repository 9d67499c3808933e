//! Exchanging entries with a git remote. The user's own git does the transport.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::process::Output;
use std::thread;
use std::time::Duration;

use git2::{Commit, MergeOptions, Oid};
use serde::Serialize;

use super::append::Log;
use super::checkout::Checkout;
use super::commit::Identity;
use super::layout::AUDITS;
use super::settings::Target;
use super::store::{GitResult, Store, Tip};
use super::turn::{Turn, wait_for_flock};
use super::verify::{self, Problem, short};
use super::{durable, trees};
use crate::error::{Context, Error, ErrorKind, Result};

/// In each round of a race one of the clones wins, and the pauses thin the race out.
const ROUNDS: u32 = 50;
const PAUSE_PER_ROUND: Duration = Duration::from_millis(100);

const FETCHED: &str = "refs/tuirec/fetched";

/// How many entries went each way.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Synced {
    pub received: usize,
    pub sent: usize,
}

struct Exchange<'a> {
    store: &'a Store,
    /// A remote's name, a URL or an absolute path.
    remote: OsString,
    branch: String,
    seen: String,
    accept_rewrite: bool,
}

impl Log {
    /// Merges the remote's log into this one, and pushes the result.
    ///
    /// A log that was rewritten or damaged is refused with [`ErrorKind::StepFailed`].
    pub fn sync(&self, remote: &str, accept_rewrite: bool) -> Result<Synced> {
        let store = &self.store;
        let branch = store.tip()?.reference;
        if store.target == Target::Head || Checkout::of(store, &branch).is_some() {
            return Err(Error::invalid(format!("the audit log on {} is checked out", store.target))
                .with_hint("a checked-out log travels with `git pull` and `git push`"));
        }
        let _only_sync = wait_for_flock(&store.state_folder().join("sync"))?;
        let is_named = store.repo.find_remote(remote).is_ok();
        // git runs in the repository's folder, and the user's path starts from theirs.
        let path = Path::new(remote).canonicalize().ok().filter(|_| !is_named);
        let address = path.map_or_else(|| remote.into(), OsString::from);
        let seen = store.seen_reference(&address.to_string_lossy());
        if is_named
            && store.resolve(&seen)?.is_none()
            && let Some(tracked) = store.resolve(&format!("refs/remotes/{remote}/{}", store.target))?
        {
            store.repo.reference(&seen, tracked, true, "tuirec").git()?;
        }
        // A log that is only inherited would change under us, as fetching moves the remote-tracking branch.
        let tip = store.tip()?;
        if let (None, Some(inherited)) = (tip.current, &tip.commit) {
            let start = store.resolve(&seen)?.unwrap_or(inherited.id());
            Turn::take(store)?.move_ref(&tip, start, "tuirec audit sync")?;
        }
        Exchange { store, remote: address, branch, seen, accept_rewrite }.run()
    }
}

impl Exchange<'_> {
    fn run(&self) -> Result<Synced> {
        let mut synced = Synced::default();
        let mut theirs = self.fetch()?;
        for round in 1..=ROUNDS {
            let Some(merged) = self.merge(theirs, &mut synced.received)? else { return Ok(synced) };
            if Some(merged) == theirs {
                return Ok(synced);
            }
            let pushed =
                self.git(&["push", "--quiet", "--no-follow-tags"], &format!("{merged}:{}", self.branch))?;
            if pushed.status.success() {
                self.remember(merged)?;
                return Ok(Synced { sent: self.entries_only_in(Some(merged), theirs)?, ..synced });
            }
            let chance = (RandomState::new().hash_one(round) % 1000) as u32;
            thread::sleep(PAUSE_PER_ROUND * round * chance / 1000);
            let before = std::mem::replace(&mut theirs, self.fetch()?);
            // The winner of a race may still have held the remote's lock at the first look.
            if before == theirs && round > 1 {
                return Err(git_failed("push", &pushed));
            }
        }
        Err(Error::system("cannot push the audit log: others keep pushing first").with_hint("try again"))
    }

    /// The remote's tip, if it has the branch.
    fn fetch(&self) -> Result<Option<Oid>> {
        let listed = self.git(&["ls-remote"], &self.branch)?;
        if !listed.status.success() {
            return Err(git_failed("fetch", &listed));
        }
        let listed = String::from_utf8_lossy(&listed.stdout);
        if !listed.lines().any(|line| line.split('\t').nth(1) == Some(&self.branch)) {
            return Ok(None);
        }
        let options = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let fetched = self.git(&options, &format!("+{}:{FETCHED}", self.branch))?;
        if !fetched.status.success() {
            return Err(git_failed("fetch", &fetched));
        }
        let mut reference = self.store.repo.find_reference(FETCHED).git()?;
        let tip = reference.peel_to_commit().git()?.id();
        reference.delete().git()?;
        Ok(Some(tip))
    }

    fn git(&self, command: &[&str], refspec: &str) -> Result<Output> {
        self.store
            .git_command()
            .args(command)
            .arg("--")
            .arg(&self.remote)
            .arg(refspec)
            .output()
            .cannot("run git")
    }

    /// Moves the branch to a commit that has both logs. `None` if neither side has one.
    fn merge(&self, theirs: Option<Oid>, received: &mut usize) -> Result<Option<Oid>> {
        loop {
            let tip = self.store.tip()?;
            let ours = tip.commit.as_ref().map(Commit::id);
            let Some(merged) = self.combine(&tip, theirs)? else { return Ok(None) };
            // Checking takes long, so it is done before our turn. The move fails if an entry came since.
            if ours != theirs {
                self.refuse_new_damage(merged, ours, theirs)?;
            }
            if tip.current == Some(merged)
                || Turn::take(self.store)?.move_ref(&tip, merged, "tuirec audit sync")?
            {
                *received += self.entries_only_in(Some(merged), ours)?;
                theirs.map_or(Ok(()), |theirs| self.remember(theirs))?;
                return Ok(Some(merged));
            }
        }
    }

    fn combine(&self, tip: &Tip<'_>, theirs: Option<Oid>) -> Result<Option<Oid>> {
        let ours = tip.commit.as_ref().map(Commit::id);
        // If our own branch has dropped the commit too, the rewrite was made or accepted here.
        if let Some(seen) = self.store.resolve(&self.seen)?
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
                return Ok(Some(if has_news { self.carry_over(ours, theirs, seen)? } else { theirs }));
            }
        }
        let (Some(ours), Some(theirs)) = (ours, theirs) else { return Ok(ours.or(theirs)) };
        match self.store.repo.merge_base(ours, theirs).if_found()? {
            Some(base) if base == theirs => Ok(Some(ours)),
            Some(base) if base == ours => Ok(Some(theirs)),
            base => self
                .commit_merge(base, ours, theirs, &[ours, theirs], "sync: merge two audit logs\n")
                .map(Some),
        }
    }

    fn carry_over(&self, ours: Oid, theirs: Oid, seen: Oid) -> Result<Oid> {
        let commit = self.commit_merge(
            Some(seen),
            ours,
            theirs,
            &[theirs],
            "sync: add entries to a rewritten audit log\n",
        )?;
        match self.entries_only_in(Some(ours), Some(commit))? {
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
    ) -> Result<Oid> {
        let repo = durable::syncing_handle(self.store)?;
        let tree = |commit| repo.find_commit(commit).and_then(|commit| commit.tree()).git();
        let base = base.map_or_else(|| trees::empty(&repo), tree)?;
        let mut merged = repo
            .merge_trees(&base, &tree(ours)?, &tree(theirs)?, Some(MergeOptions::new().find_renames(false)))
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
        let tree = merged.write_tree_to(&repo).git()?;
        let parents = parents
            .iter()
            .map(|parent| self.store.repo.find_commit(*parent).git())
            .collect::<Result<Vec<_>>>()?;
        let commit =
            Identity::of(self.store)?.commit(self.store, tree, &Vec::from_iter(&parents), message)?;
        durable::sync_commit(&self.store.repo, commit, std::iter::empty())?;
        Ok(commit)
    }

    /// Damage that one side lacks comes from the other. What both have stops no exchange.
    fn refuse_new_damage(&self, merged: Oid, ours: Option<Oid>, theirs: Option<Oid>) -> Result<()> {
        let problems = |commit| verify::problems_at(self.store, &self.store.repo.find_commit(commit).git()?);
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
            Ok(tip == commit || self.store.repo.graph_descendant_of(tip, commit).git()?)
        })
    }

    fn entries_only_in(&self, commit: Option<Oid>, other: Option<Oid>) -> Result<usize> {
        let audits = |commit: Option<Oid>| {
            let commit = commit.map(|commit| self.store.repo.find_commit(commit)).transpose().git()?;
            self.store.folder(commit.as_ref(), AUDITS)
        };
        let files = trees::only_in(&self.store.repo, AUDITS, audits(commit)?, audits(other)?)?;
        Ok(files.iter().filter(|file| file.is_entry()).count())
    }

    fn remember(&self, remote_tip: Oid) -> Result<()> {
        self.store.repo.reference(&self.seen, remote_tip, true, "tuirec").git().map(drop)
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::StepFailed, message)
}

fn git_failed(action: &str, output: &Output) -> Error {
    Error::system(format!(
        "cannot {action} the audit log: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    ))
    .with_hint("no entry was lost; REMOTE is the name of a git remote, a URL or a path")
}
