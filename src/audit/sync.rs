//! Exchanging entries with a git remote. The user's own git does the transport.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::thread;
use std::time::Duration;

use git2::{Commit, MergeOptions, ObjectType, Oid, Tree};
use serde::Serialize;

use super::append::Log;
use super::git::{self, Checkout, GitResult, Identity, Run, Turn, short, wait_for_flock};
use super::layout::AUDITS;
use super::settings::Target;
use super::store::{Store, Tip};
use super::trees;
use super::verify::{self, Problem};
use crate::error::{Error, ErrorKind, Result};

/// In each round of a race one of the clones wins, and the pauses thin the race out.
const ROUNDS: u32 = 50;
const PAUSE_PER_ROUND: Duration = Duration::from_millis(100);

const FETCHED: &str = "refs/tuirec/fetched";

/// Names the repository that is being synced, for the hooks that git runs meanwhile.
const SYNCING: &str = "TUIREC_SYNCING";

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
        if store.target == Target::Head || Checkout::of(&store.repo, &branch)?.is_some() {
            return Err(Error::invalid(format!("the audit log on {} is checked out", store.target))
                .with_hint("a checked-out log travels with `git pull` and `git push`"));
        }
        // A pre-push hook that syncs is run again by this very sync, whose push has all that there is.
        if std::env::var_os(SYNCING).is_some_and(|folder| folder == store.repo.place.common) {
            return Ok(Synced::default());
        }
        let _only_sync = wait_for_flock(&store.repo.state_folder().join("sync"))?;
        let is_named = store.repo.config()?.remotes().any(|name| name == remote);
        // git runs in the repository's folder, and the user's path starts from theirs.
        let path = Path::new(remote).canonicalize().ok().filter(|_| !is_named);
        let address = path.map_or_else(|| remote.into(), OsString::from);
        let seen = store.seen_reference(&address.to_string_lossy());
        if is_named
            && store.repo.refs.resolve(&seen)?.is_none()
            && let Some(tracked) =
                store.repo.refs.resolve(&format!("refs/remotes/{remote}/{}", store.target))?
        {
            store.repo.refs.set(&seen, tracked)?;
        }
        // A log that is only inherited would change under us, as fetching moves the remote-tracking branch.
        let tip = store.tip()?;
        if let (None, Some(inherited)) = (tip.current, &tip.commit) {
            let start = store.repo.refs.resolve(&seen)?.unwrap_or(inherited.id());
            tip.move_to(&Turn::take(&store.repo)?, start, "tuirec audit sync")?;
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
            let refspec = format!("{merged}:{}", self.branch);
            let Err(refused) = self.git("push", &["push", "--quiet", "--no-follow-tags"], &refspec) else {
                self.remember(merged)?;
                return Ok(Synced { sent: self.entries_only_in(Some(merged), theirs)?, ..synced });
            };
            let chance = (RandomState::new().hash_one(round) % 1000) as u32;
            thread::sleep(PAUSE_PER_ROUND * round * chance / 1000);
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
        let listed = self.git("fetch", &["ls-remote"], &self.branch)?;
        let listed = String::from_utf8_lossy(&listed);
        if !listed.lines().any(|line| line.split('\t').nth(1) == Some(&self.branch)) {
            return Ok(None);
        }
        let options = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        self.git("fetch", &options, &format!("+{}:{FETCHED}", self.branch))?;
        let tip = self.store.repo.refs.resolve(FETCHED)?;
        self.store.repo.refs.delete(FETCHED)?;
        Ok(tip)
    }

    fn git(&self, action: &str, command: &[&str], refspec: &str) -> Result<Vec<u8>> {
        let mut git = self.store.repo.git();
        git.env(SYNCING, &self.store.repo.place.common)
            .args(command)
            .arg("--")
            .arg(&self.remote)
            .arg(refspec);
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
            let Some(merged) = self.combine(&tip, theirs)? else { return Ok(None) };
            // Checking takes long, so it is done before our turn. The move fails if an entry came since.
            if ours != theirs {
                self.refuse_new_damage(merged, ours, theirs)?;
            }
            if tip.current == Some(merged)
                || tip.move_to(&Turn::take(&self.store.repo)?, merged, "tuirec audit sync")?
            {
                *received += self.entries_only_in(Some(merged), ours)?;
                if let Some(theirs) = theirs {
                    self.remember(theirs)?;
                }
                return Ok(Some(merged));
            }
        }
    }

    fn combine(&self, tip: &Tip<'_>, theirs: Option<Oid>) -> Result<Option<Oid>> {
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
                return Ok(Some(if has_news { self.carry_over(ours, theirs, seen)? } else { theirs }));
            }
        }
        let (Some(ours), Some(theirs)) = (ours, theirs) else { return Ok(ours.or(theirs)) };
        match self.store.repo.objects.merge_base(ours, theirs).if_found()? {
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
        let repo = &self.store.repo;
        let tree = |commit| self.whole_tree(commit);
        let base = base.map_or_else(|| repo.empty_tree(), tree)?;
        let mut merged = repo
            .objects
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
        let tree = merged.write_tree_to(&git::syncing_handle(repo)?).git()?;
        let parents = parents.iter().map(|parent| repo.commit(*parent)).collect::<Result<Vec<_>>>()?;
        let commit = Identity::of(repo)?.commit(repo, tree, &Vec::from_iter(&parents), message)?;
        git::sync_commit(repo, commit, std::iter::empty())?;
        Ok(commit)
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
