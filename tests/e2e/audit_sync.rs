//! Clones that share one audit log.

use std::thread;

use serde_json::json;

use crate::audit::{BRANCH, add, clone_of, commit_file, entries, git, messages, verified};
use crate::support::{Ran, Scratch};

/// A repository to push to, with `main` checked out.
fn origin_with(notes: &[&str]) -> Scratch {
    let origin = Scratch::new();
    commit_file(&origin, "README");
    for note in notes {
        add(&origin, note, &[]);
    }
    origin
}

fn sync(project: &Scratch, flags: &[&str]) -> Ran {
    project.tuirec(&[&["audit", "sync", "--json"], flags].concat())
}

fn tip(project: &Scratch) -> String {
    git(project, &["rev-parse", BRANCH])
}

/// Runs a shell command on the log's branch.
fn on_the_log(project: &Scratch, command: &str) {
    git(project, &["checkout", "-q", BRANCH]);
    let script =
        format!("git() {{ command git -c user.name=T -c user.email=t@example.invalid \"$@\"; }}; {command}");
    Ran::of(project.command("sh").args(["-ec", &script])).succeeds();
    git(project, &["checkout", "-q", "main"]);
}

#[test]
fn a_fresh_clone_continues_the_log() {
    let origin = origin_with(&["one", "two"]);
    for options in [&[][..], &["--depth", "1", "--no-single-branch"]] {
        let clone = clone_of(&origin, options);
        assert_eq!(verified(&clone, &[]), (2, 1));
        add(&clone, "three", &[]);
        assert_eq!(messages(&clone, &[]), ["three", "two", "one"]);
        assert_eq!(verified(&clone, &[]), (3, 1));
    }
}

#[test]
fn clones_that_each_appended_merge() {
    let origin = origin_with(&["base"]);
    let (one, two) = (clone_of(&origin, &[]), clone_of(&origin, &["--depth", "1", "--no-single-branch"]));
    add(&one, "one", &[]);
    add(&two, "two", &[]);
    assert_eq!(sync(&one, &[]).succeeds().json(), json!({ "received": 0, "sent": 1 }));
    assert_eq!(sync(&two, &[]).succeeds().json(), json!({ "received": 1, "sent": 1 }));
    one.tuirec(&["audit", "sync"]).succeeds().prints("Received 1 entry, sent 0.");
    assert_eq!([tip(&one), tip(&two)], [tip(&origin), tip(&origin)]);
    assert_eq!(verified(&one, &[]), (3, 2));

    add(&one, "joined", &[]);
    assert_eq!(entries(&one, &[])[0]["parents"].as_array().unwrap().len(), 2);
    assert_eq!(verified(&one, &[]), (4, 1));
    git(&two, &["fsck", "--strict"]);
}

#[test]
fn shards_with_shallow_checkouts_sync_at_once() {
    for notes in [&[][..], &["earlier run"]] {
        let origin = origin_with(notes);
        let shards: Vec<_> = (0..6).map(|_| clone_of(&origin, &["--depth", "1"])).collect();
        thread::scope(|scope| {
            for shard in &shards {
                scope.spawn(|| {
                    add(shard, "shard", &[]);
                    sync(shard, &[]).succeeds();
                });
            }
        });
        assert_eq!(verified(&origin, &[]).0, 6 + notes.len() as u64);
    }
}

#[test]
fn a_rewritten_remote_is_refused_also_after_git_fetch() {
    let rewrites: [&[&str]; 2] = [&["branch", "-f", BRANCH, "tuirec/audit~1"], &["branch", "-D", BRANCH]];
    for rewrite in rewrites {
        let origin = origin_with(&["one", "two"]);
        let (appended, untouched) = (clone_of(&origin, &[]), clone_of(&origin, &[]));
        add(&appended, "three", &[]);
        git(&origin, rewrite);
        git(&appended, &["fetch", "-q", "--prune"]);
        let state = || (git(&origin, &["show-ref"]), tip(&appended));
        let before = state();
        for clone in [&appended, &untouched, &appended, &untouched] {
            sync(clone, &[]).exits(1).says("was rewritten");
        }
        assert_eq!(state(), before);
        assert_eq!(messages(&untouched, &[]), ["two", "one"]);
    }
}

#[test]
fn damage_travels_in_neither_direction() {
    let damage = "sed -i.old s/one/uno/ audits/*/*/*.json; git commit -qam edit; git clean -qf";
    let origin = origin_with(&["one"]);
    let (clean, damaged) = (clone_of(&origin, &[]), clone_of(&origin, &[]));
    let before = tip(&origin);
    on_the_log(&damaged, damage);
    sync(&damaged, &[]).exits(1).says("this clone's audit log does not verify");
    assert_eq!(tip(&origin), before);

    on_the_log(&origin, damage);
    sync(&clean, &[]).exits(1).says("the remote's audit log does not verify");
    assert_eq!(verified(&clean, &[]), (1, 1));
}

#[test]
fn a_purge_is_followed_on_request_and_not_undone() {
    let origin = origin_with(&["one"]);
    origin.write("leak", "hunter2");
    add(&origin, "two", &["--attach", "leak"]);
    let leak = git(&origin, &["hash-object", "leak"]);
    let clone = clone_of(&origin, &[]);
    add(&clone, "three", &[]);
    on_the_log(&origin, "git rm -qr audits/attachments; git commit -q --amend --no-edit");

    sync(&clone, &[]).exits(1).says("--accept-rewrite");
    sync(&clone, &["--accept-rewrite"]).succeeds();
    sync(&clone, &[]).succeeds();
    assert_eq!(verified(&origin, &[]), (3, 1));
    assert!(!git(&origin, &["rev-list", "--objects", BRANCH]).contains(&leak));

    git(&origin, &["branch", "-f", BRANCH, "tuirec/audit~2"]);
    sync(&clone, &["--accept-rewrite"]).exits(1).says("lacks entries");
    assert_eq!(verified(&clone, &[]), (3, 1));
}

#[test]
fn a_project_with_no_repository_syncs_to_a_path() {
    let project = Scratch::without_git();
    git(&project, &["init", "-q", "--bare", "../remote.git"]);
    add(&project, "one", &[]);
    sync(&project, &["../remote.git"]).succeeds();
    assert_eq!(git(&project, &["--git-dir=../remote.git", "log", "--format=%s", BRANCH]), "note: one");
}

#[test]
fn what_cannot_be_synced_says_why() {
    let origin = origin_with(&[]);
    sync(&origin, &[]).exits(2).says("cannot fetch the audit log");
    sync(&origin, &["--audit-branch", "HEAD"]).exits(2).says("git push");

    let clone = clone_of(&origin, &[]);
    assert_eq!(sync(&clone, &[]).succeeds().json(), json!({ "received": 0, "sent": 0 }));
    add(&clone, "one", &[]);
    origin.script(".git/hooks/pre-receive", "echo closed for the night >&2; exit 1");
    sync(&clone, &[]).exits(2).says("closed for the night");
}

#[test]
fn a_remote_is_fetched_from_its_url_and_pushed_to_each_of_its_push_urls() {
    let upstream = origin_with(&["base"]);
    let forks = [origin_with(&[]), origin_with(&["of the fork"])];
    let clone = clone_of(&upstream, &[]);
    for fork in &forks {
        git(&clone, &["config", "--add", "remote.origin.pushurl", fork.root.to_str().unwrap()]);
    }
    for round in 1..=3 {
        add(&clone, "ours", &[]);
        add(&upstream, "theirs", &[]);
        sync(&clone, &[]).succeeds();
        assert_eq!(forks.each_ref().map(tip), [tip(&clone), tip(&clone)]);
        assert_eq!([verified(&clone, &[]).0, verified(&upstream, &[]).0], [2 + 2 * round, 1 + round]);
    }
    assert_eq!(sync(&clone, &[]).succeeds().json(), json!({ "received": 0, "sent": 0 }));
    for rewritten in [&forks[1], &upstream] {
        let whole = tip(rewritten);
        git(rewritten, &["branch", "-f", BRANCH, &format!("{BRANCH}~")]);
        sync(&clone, &[]).exits(1).says("was rewritten");
        git(rewritten, &["branch", "-f", BRANCH, &whole]);
    }
}

#[test]
fn a_rewrite_from_before_a_push_url_was_set_is_still_seen() {
    let origin = origin_with(&["one", "two"]);
    let clone = clone_of(&origin, &[]);
    sync(&clone, &[]).succeeds();
    git(&origin, &["branch", "-f", BRANCH, &format!("{BRANCH}~")]);
    git(&clone, &["config", "remote.origin.pushurl", origin.root.to_str().unwrap()]);
    for _ in 0..2 {
        sync(&clone, &[]).exits(1).says("was rewritten");
    }
}

#[test]
fn a_mirror_gets_only_the_log_and_overwrites_no_entry_here() {
    for options in [&[][..], &["--mirror"]] {
        let origin = origin_with(&["base"]);
        let clone = clone_of(&origin, options);
        git(&clone, &["config", "remote.origin.mirror", "true"]);
        git(&clone, &["branch", "private"]);
        for round in 1..=2 {
            add(&clone, "ours", &[]);
            add(&origin, "theirs", &[]);
            assert_eq!(sync(&clone, &[]).succeeds().json(), json!({ "received": 1, "sent": 1 }));
            assert_eq!(verified(&origin, &[]).0, 1 + 2 * round);
        }
        assert_eq!(git(&origin, &["branch", "--list", "private"]), "");
    }
}
