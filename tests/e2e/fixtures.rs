//! A fixture's copy: its links, its times, what a clone lacks of it, and its removal.

use std::path::Path;

use crate::support::{Scratch, wait_until};

fn warnings(stderr: &str, scratch: &Scratch) -> String {
    let mut lines: Vec<_> = stderr.lines().filter(|line| line.starts_with("Warning")).collect();
    lines.sort_unstable();
    lines.join("\n").replace(scratch.root.to_str().unwrap(), "ROOT")
}

#[test]
fn no_run_changes_a_file_outside_the_copy_through_a_link() {
    let scratch = Scratch::new();
    for file in ["real", "shared/file", "fx/own", "fx/sub/file"] {
        scratch.write(file, "before\n");
    }
    scratch
        .sh(r#"ln -s ../real shared/onward && cd fx && ln -s "$OLDPWD/real" absolute && ln -s ../shared folder &&
            ln -s "$PWD/own" back && ln -s "$OLDPWD/absent" dangling && ln -s .. parent && ln -s /dev/null null &&
            ln -s ../own sub/inner && ln -s .. sub/top && ln -s sub/top/../real sly"#)
        .succeeds();
    let program = "for f in absolute folder/file folder/onward back dangling null sub/inner sly; do echo run >> $f; done
        echo $(cat absolute) / $(cat folder/file) / $(cat own) / $(ls parent 2>/dev/null)";
    let ran =
        scratch.tuirec(&["record", "a", "--fixture", "fx", "--exec", "wait-exit", "--", "sh", "-c", program]);
    insta::assert_snapshot!(warnings(&ran.succeeds().stderr, &scratch), @r"
    Warning: the link fx/absolute leads to ROOT/real, so each run gets a copy of what is there, which a clone may lack
    Warning: the link fx/back leads to ROOT/fx/own, so in each run it leads to that place in the fixture's copy
    Warning: the link fx/dangling leads to ROOT/absent, so it is left out of each run
    Warning: the link fx/folder leads to ../shared, so each run gets a copy of what is there, which a clone may lack
    Warning: the link fx/folder/onward leads to ../real, so each run gets a copy of what is there, which a clone may lack
    Warning: the link fx/parent leads to .., so it is left out of each run
    Warning: the link fx/sly leads to sub/top/../real, so each run gets a copy of what is there, which a clone may lack
    ");
    scratch.tuirec(&["show", "a"]).prints("before run run run / before run / before run run /");
    scratch.tuirec(&["replay"]).succeeds();
    for file in ["real", "shared/file", "fx/own"] {
        assert_eq!(scratch.read(file), "before\n");
    }
    assert!(!scratch.path("absent").exists());
}

#[test]
fn git_in_the_copy_of_a_worktree_does_not_reach_the_real_repository() {
    let scratch = Scratch::new();
    scratch.git(&["commit", "--allow-empty", "-m", "first"]).succeeds();
    scratch.git(&["worktree", "add", "fx"]).succeeds();
    scratch.write("fx/notes", "");
    let ran =
        scratch.sh("tuirec record a --fixture fx --exec wait-exit -- git branch from-the-copy").succeeds();
    insta::assert_snapshot!(warnings(&ran.stderr, &scratch), @"Warning: the link fx/.git leads to ROOT/.git/worktrees/fx, so it is left out of each run");
    assert_eq!(scratch.git(&["branch", "--list", "from-the-copy"]).succeeds().stdout, "");
}

#[test]
fn a_link_has_the_same_date_as_the_rest() {
    let scratch = Scratch::new();
    scratch.write("fx/file", "");
    scratch.sh("ln -s file fx/link").succeeds();
    let listing = "tuirec run --fixture fx --env TZ=UTC --exec 'wait-exit; screenshot -' -- ls -l link";
    scratch.sh(listing).succeeds().prints("Jan  1  2020 link -> file");
}

#[test]
fn record_names_what_a_clone_will_lack() {
    let scratch = Scratch::new();
    for file in ["fx/kept/.gitkeep", "fx/notes.log", "fx/added.log", "whole/file"] {
        scratch.write(file, "");
    }
    scratch.write(".gitignore", "*.log\n");
    scratch.sh("mkdir fx/empty && git init -q fx/repo && git add -f fx/added.log").succeeds();
    let ran = scratch.sh("tuirec record a --fixture fx -- true").succeeds();
    insta::assert_snapshot!(warnings(&ran.stderr, &scratch), @"Warning: a clone will lack these parts of the fixture, so a replay there may differ: fx/empty (an empty folder), fx/repo/.git (a repository), fx/notes.log (ignored)");
    let ran = scratch.sh("tuirec record b --fixture whole -- true").succeeds();
    assert_eq!(warnings(&ran.stderr, &scratch), "");
}

#[test]
fn a_copy_is_removed_though_the_program_closed_its_folders() {
    let scratch = Scratch::new();
    scratch.write("fx/file", "");
    scratch.script("app", "mkdir -p a/b; touch a/b/c; chmod 0 a/b; chmod a-w a .; pwd");
    let ran = scratch.sh_unprivileged("tuirec run --fixture fx --exec 'wait-exit 0; screenshot -' -- ./app");
    let copy = ran.succeeds().stdout;
    assert!(copy.trim().ends_with("/work") && !Path::new(copy.trim()).parent().unwrap().exists(), "{copy}");
}

#[test]
fn the_copy_of_a_killed_run_is_cleared_by_the_next_one() {
    let scratch = Scratch::new();
    scratch.write("fx/file", "");
    scratch
        .sh(r#"tuirec run --fixture fx --exec wait-exit -- sh -c 'pwd > "$0"; kill -9 $PPID' "$PWD/copy""#);
    let copy = scratch.await_line("copy");
    scratch.sh("tuirec run --fixture fx --exec wait-exit -- true").succeeds();
    // Another test's run may be the one that clears it.
    wait_until("the copy is gone", || !Path::new(copy.trim()).parent().unwrap().exists());
}
