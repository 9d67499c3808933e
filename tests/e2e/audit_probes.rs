//! Probe calls made outside a session get into the log exactly once.

use std::fs;

use serde_json::json;

use crate::audit::{BRANCH, add, clone_of, git};
use crate::support::Scratch;

const SPOOL: &str = "probes/git.jsonl";

fn call(pid: u32) -> String {
    format!(
        r#"{{"time":"2026-01-01T00:00:{pid:02}Z","name":"git","pid":{pid},"ppid":1,"cwd":"/","argv":["a b"]}}"#
    ) + "\n"
}

fn spool(project: &Scratch, text: &str) {
    project.write(SPOOL, fs::read_to_string(project.path(SPOOL)).unwrap_or_default() + text);
}

fn pids(project: &Scratch, id: &[&str]) -> Vec<u64> {
    let calls = project.tuirec(&[&["audit", "probes", "--json"], id].concat()).succeeds().json_lines();
    calls.iter().map(|call| call["pid"].as_u64().unwrap()).collect()
}

/// The calls that a new entry takes in.
fn taken(project: &Scratch) -> Vec<u64> {
    pids(project, &[&add(project, "note", &[])])
}

#[test]
fn each_call_is_taken_in_once() {
    let project = Scratch::new();
    spool(&project, &(call(1) + &call(2)));
    assert_eq!(pids(&project, &[]), [1, 2]);
    assert_eq!(taken(&project), [1, 2]);
    assert!(taken(&project).is_empty());

    spool(&project, &call(3));
    assert_eq!(pids(&project, &[]), [1, 2, 3]);
    fs::remove_dir_all(project.path(".git/tuirec")).unwrap();
    assert_eq!(taken(&project), [3]);

    // The entry that had the call is dropped.
    git(&project, &["branch", "-f", BRANCH, &format!("{BRANCH}~1")]);
    assert_eq!(taken(&project), [3]);

    // Another file, no shorter, takes the place of the first.
    project.write(SPOOL, [4, 5, 3, 6].map(call).concat());
    assert_eq!(taken(&project), [4, 5, 6]);

    let clone = clone_of(&project, &[]);
    spool(&clone, &(project.read(SPOOL) + &call(7)));
    assert_eq!(taken(&clone), [7]);
    assert_eq!(pids(&clone, &[]), [1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn broken_and_cut_off_lines_block_nothing() {
    let project = Scratch::new();
    let second = call(2);
    let (start, end) = second.split_at(30);
    spool(&project, &format!("not JSON\n\n{}{start}", call(1)));
    project.tuirec(&["audit", "add", "-m", "note"]).succeeds().says("1 broken line in probes/git.jsonl");
    assert_eq!(pids(&project, &["latest"]), [1]);
    spool(&project, &format!("{end}{start}{}", call(3)));
    assert_eq!(taken(&project), [2, 3]);
}

#[test]
fn a_logged_call_has_its_folder_from_the_project_root() {
    let project = Scratch::new();
    spool(&project, &call(1).replace("\"/\"", &json!(project.path("src")).to_string()));
    add(&project, "note", &[]);
    fs::remove_dir_all(project.path(".git/tuirec")).unwrap();
    assert_eq!(project.tuirec(&["audit", "probes", "--json"]).json()["cwd"], "src");
}

#[test]
fn a_waiting_call_loses_a_secret_that_was_declared_after_it() {
    let project = Scratch::new();
    project.sh("tuirec probe --name deploy --token hunter2-hunter2").succeeds();
    project.write("tuirec.toml", "secrets = ['TOKEN']");
    project.sh("TOKEN=hunter2-hunter2 tuirec audit add -m note").succeeds();

    // With neither the cache nor the secret at hand, the call is still known to be in the log.
    fs::remove_dir_all(project.path(".git/tuirec")).unwrap();
    assert!(taken(&project).is_empty());
    let call = project.tuirec(&["audit", "probes", "--json"]).json();
    assert_eq!(call["argv"], json!(["--name", "deploy", "--token", "***************"]));
}
