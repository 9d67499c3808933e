//! The audit log beside `git gc --prune=now`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::audit::{BRANCH, add, git, messages, verified};
use crate::audit_head::HEAD;
use crate::support::Scratch;

#[test]
fn objects_that_are_pruned_before_the_branch_moves_are_written_again() {
    for mode in [&[], HEAD] {
        let project = Scratch::new();
        add(&project, "first", mode);
        // The signing program runs after the trees are written.
        let sign = r"cat > /dev/null; mkdir .git/once 2> /dev/null && git gc -q --prune=now < /dev/null
            printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo signature";
        project.script(".git/sign", sign);
        git(&project, &["config", "commit.gpgsign", "true"]);
        git(&project, &["config", "gpg.program", ".git/sign"]);
        project.write(".git/attached", "text");
        add(&project, "second", &[mode, &["--attach", ".git/attached"]].concat());
        assert!(project.path(".git/once").exists());
        assert_eq!(verified(&project, mode), (2, 1));
        git(&project, &["fsck", "--strict"]);
    }
}

#[test]
fn an_entry_outlives_a_gc_that_looked_at_the_refs_before_it_was_made() {
    let project = Scratch::new();
    add(&project, "first", &[]);
    git(&project, &["gc", "-q"]);
    project.write(".git/gc.pid", "1 elsewhere");
    add(&project, "second", &[]);
    // What that gc goes on to do.
    project.sh("rm -r .git/objects/?? .git/gc.pid").succeeds();
    assert_eq!(verified(&project, &[]), (2, 1));
    git(&project, &["fsck", "--strict"]);
}

#[test]
fn a_writer_beside_an_endless_gc_loses_nothing() {
    let project = Scratch::new();
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                project.git(&["gc", "-q", "--prune=now"]);
            }
        });
        let written = scope.spawn(|| {
            for number in 0..40 {
                project.write(".git/attached", number.to_string());
                add(&project, "note", &["--attach", ".git/attached"]);
            }
        });
        let written = written.join();
        is_done.store(true, Ordering::Relaxed);
        written.unwrap();
    });
    assert_eq!(verified(&project, &[]), (40, 1));
    git(&project, &["fsck", "--strict"]);
}

#[test]
fn the_hint_for_a_branch_that_has_lost_objects_mends_it() {
    for lost in ["", "^{tree}", ":audits"] {
        let project = Scratch::new();
        for note in ["first", "second", "lost"] {
            add(&project, note, &[]);
        }
        let id = git(&project, &["rev-parse", &format!("{BRANCH}{lost}")]);
        std::fs::remove_file(project.path(&format!(".git/objects/{}/{}", &id[..2], &id[2..]))).unwrap();
        let refused = project.tuirec(&["audit", "add", "-m", "refused"]).exits(2).says("has lost objects");
        project.sh(refused.stderr.split('`').nth(1).unwrap()).succeeds();
        add(&project, "third", &[]);
        assert_eq!(messages(&project, &[]), ["third", "second", "first"]);
        git(&project, &["gc", "-q", "--prune=now"]);
        git(&project, &["fsck", "--strict"]);
    }
}
