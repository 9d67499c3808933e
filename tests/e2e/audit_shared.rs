//! A repository that several users write to.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use crate::audit::{add, clone_of, commit_file};
use crate::support::Scratch;

/// The modes in the git folder, such as `file 444`.
fn modes(project: &Scratch, places: &[&str]) -> BTreeSet<String> {
    let mut modes = BTreeSet::new();
    for place in places {
        for item in walkdir::WalkDir::new(project.path(".git").join(place)) {
            let found = item.unwrap().metadata().unwrap();
            modes.insert(format!(
                "{} {:o}",
                if found.is_dir() { "folder" } else { "file" },
                found.mode() & 0o7777
            ));
        }
    }
    modes
}

#[test]
fn what_tuirec_writes_has_the_modes_that_git_gives() {
    let origin = Scratch::new();
    commit_file(&origin, "README");
    add(&origin, "theirs", &[]);
    for (shared, umask) in
        [("group", "022"), ("true", "077"), ("all", "077"), ("0640", "002"), ("umask", "027")]
    {
        let (project, remote) = (Scratch::without_git(), clone_of(&origin, &["--bare"]));
        let run = |line: &str| project.sh(&format!("umask {umask}; {line}")).succeeds();
        run(&format!("git init -q --shared={shared} && echo text > file && git add file"));
        run("git -c user.name=T -c user.email=t@example.invalid commit -qm first");
        let (objects, others) = (modes(&project, &["objects"]), modes(&project, &["refs", "logs"]));

        run(
            "tuirec probe one; tuirec audit add -m note --attach file; tuirec record a --exec wait-exit -- echo hi",
        );
        run(&format!("tuirec audit sync '{}'", remote.root.display()));
        run("tuirec audit add -m note --audit-branch HEAD");
        // An entry that fails has written objects too.
        run("echo more > file; git config commit.gpgsign true; git config gpg.program false");
        run("! tuirec audit add -m unsigned --attach file");
        assert_eq!(modes(&project, &["objects"]), objects, "{shared}");
        assert_eq!(modes(&project, &["refs", "logs", "tuirec", "index"]), others, "{shared}");
    }
}
