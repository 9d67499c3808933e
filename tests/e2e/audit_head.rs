//! The audit log on a branch that is checked out.

use crate::audit::{BRANCH, add, clone_of, commit_file, entries, git, verified};
use crate::support::{Ran, Scratch};

pub const HEAD: &[&str] = &["--audit-branch", "HEAD"];

fn status(project: &Scratch) -> String {
    git(project, &["status", "--porcelain"])
}

#[test]
fn only_the_entry_is_committed_and_staged_work_stays_staged() {
    for has_commits in [false, true] {
        let project = Scratch::new();
        if has_commits {
            commit_file(&project, "old");
            project.write("old", "new");
        }
        project.write("staged", "1");
        git(&project, &["add", "staged"]);
        project.write("staged", "2");
        project.write("untracked", "");
        let before = status(&project);

        let id = add(&project, "note", HEAD);
        assert_eq!(status(&project), before);
        let committed = git(&project, &["show", "--name-only", "--format="]);
        assert!(committed.ends_with(&format!("{id}.json")) && committed.lines().count() == 1, "{committed}");
        assert!(project.read(&committed).contains("\"note\""));
        assert_eq!(git(&project, &["branch", "--format=%(refname:short)"]), "main");
        assert_eq!(verified(&project, HEAD), (1, 1));
    }
}

#[test]
fn the_log_verifies_and_joins_up_after_a_merge_a_rebase_or_a_squash() {
    let ways: [&[&[&str]]; 3] = [
        &[&["merge", "--no-edit", "topic"]],
        &[&["rebase", "topic"]],
        &[&["merge", "--squash", "topic"], &["commit", "-m", "squashed"]],
    ];
    for commands in ways {
        let project = Scratch::new();
        add(&project, "base", HEAD);
        git(&project, &["checkout", "-qb", "topic"]);
        add(&project, "topic 1", HEAD);
        commit_file(&project, "feature");
        add(&project, "topic 2", HEAD);
        git(&project, &["checkout", "-q", "main"]);
        add(&project, "main", HEAD);
        for command in commands {
            git(&project, command);
        }
        assert_eq!(verified(&project, HEAD), (4, 2));

        for project in [clone_of(&project, &["--depth", "1"]), project] {
            add(&project, "joined", HEAD);
            assert_eq!(entries(&project, HEAD)[0]["parents"].as_array().unwrap().len(), 2);
            assert_eq!(verified(&project, HEAD), (5, 1));
            assert_eq!(status(&project), "");
        }
    }
}

#[test]
fn each_project_of_a_repository_has_its_own_log() {
    let repository = Scratch::new();
    for name in ["one", "twö 2", "one"] {
        repository.write(&format!("{name}/tuirec.toml"), "[audit]\nbranch = 'HEAD'\n");
        let run =
            |arguments| Ran::of(repository.tuirec_command(arguments).current_dir(repository.path(name)));
        run(&["audit", "add", "-m", "note"]).succeeds();
        run(&["audit", "verify"]).succeeds();
    }
    assert_eq!(git(&repository, &["ls-files", "one/audits"]).lines().count(), 2);
    assert_eq!(git(&repository, &["ls-files", "twö 2/audits"]).lines().count(), 1);
}

#[test]
fn a_detached_head_takes_entries() {
    let project = Scratch::new();
    commit_file(&project, "a");
    git(&project, &["checkout", "-q", "--detach"]);
    add(&project, "note", HEAD);
    assert_eq!(git(&project, &["log", "--format=%s", "main..HEAD"]), "note: note");
    assert_eq!(status(&project), "");
}

#[test]
fn a_work_tree_that_shows_the_logs_branch_stays_in_step() {
    let project = Scratch::new();
    add(&project, "one", &[]);
    git(&project, &["worktree", "add", "-q", "../review", BRANCH]);
    add(&project, "two", &[]);
    assert_eq!(git(&project, &["-C", "../review", "status", "--porcelain"]), "");
    assert_eq!(git(&project, &["-C", "../review", "ls-files"]).lines().count(), 2);
    assert_eq!(verified(&project, &[]), (2, 1));
}

#[test]
fn a_merge_in_progress_is_left_alone() {
    let project = Scratch::new();
    commit_file(&project, "a");
    git(&project, &["checkout", "-qb", "topic"]);
    commit_file(&project, "b");
    git(&project, &["checkout", "-q", "main"]);
    git(&project, &["merge", "--no-ff", "--no-commit", "topic"]);
    project.tuirec(&[&["audit", "add", "-m", "x"], HEAD].concat()).exits(2).says("merge is in progress");
    assert_eq!(status(&project), "A  b");
}
