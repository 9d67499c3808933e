//! Accepting a difference: `replay --update` and `review`.

use std::process::Stdio;
use std::time::Duration;

use sha2::Digest;

use crate::support::{Scratch, Window};

/// Recordings of a program that has changed its greeting since.
fn after_a_change(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    let app = |greeting| format!("echo the greeting is {greeting}; read name; echo got $name");
    scratch.script("app", &app("hello"));
    for name in names {
        let record = [
            "record",
            name,
            "--mask",
            "x+",
            "--exec",
            "wait 700; mark here; line me; wait-exit",
            "--",
            "./app",
        ];
        scratch.tuirec(&record).succeeds();
    }
    scratch.script("app", &app("howdy"));
    scratch
}

fn hash(scratch: &Scratch, name: &str) -> String {
    hex::encode(sha2::Sha256::digest(scratch.read(&format!("recordings/{name}.cast"))))
}

#[test]
fn an_update_keeps_input_timing_markers_and_masks_and_logs_both_hashes() {
    let scratch = after_a_change(&["a"]);
    let (old_hash, inputs) = (hash(&scratch, "a"), scratch.data_of("a", "i"));
    scratch.replay_changed(&["--update"]).succeeds().prints("updated");
    let logged = &scratch.entries()[0]["recordings"][0];
    assert_eq!([&logged["cast"]["sha256"], &logged["new_cast"]["sha256"]], [&old_hash, &hash(&scratch, "a")]);
    assert_eq!(logged["decision"], "accepted");
    assert_eq!((scratch.data_of("a", "i"), scratch.data_of("a", "m")), (inputs, vec!["here".into()]));
    assert!(scratch.read("recordings/a.cast").contains(r#""masks":["x+"]"#));
    assert!(scratch.tuirec(&["ls", "--json"]).json()["duration"].as_f64().unwrap() >= 0.7);
    scratch.tuirec(&["replay", "--no-retry"]).succeeds();
}

#[test]
fn an_update_refuses_a_run_that_lost_step_unless_told_to_keep_going() {
    let scratch = after_a_change(&["a"]);
    scratch.script("app", "echo Really erase all your files?; read answer");
    let before = hash(&scratch, "a");
    scratch.replay_changed(&["--update"]).exits(1).prints("not updated");
    assert_eq!(hash(&scratch, "a"), before);
    scratch.replay_changed(&["--update", "--keep-going"]).succeeds();
    scratch.tuirec(&["show", "a"]).prints("Really erase");
}

#[test]
fn review_accepts_rejects_and_skips() {
    let scratch = after_a_change(&["a", "b", "c"]);
    scratch.replay_changed(&["--no-retry"]).exits(1);
    assert!(!scratch.git(&["status", "--porcelain"]).stdout.contains(".tuirec"));
    scratch.tuirec(&["review"]).exits(2).says("--accept-all");
    let mut window = Window::open(&scratch, "tuirec review");
    window
        .shows("howdy")
        .shows("(1/3)")
        .send("a\r")
        .shows("(2/3)")
        .send("r\r")
        .shows("(3/3)")
        .send("s\r")
        .exits(0);
    let decisions: Vec<_> =
        scratch.entries()[..2].iter().map(|entry| entry["recordings"][0]["decision"].clone()).collect();
    assert_eq!(decisions, ["rejected", "accepted"]);
    scratch.tuirec(&["review", "--accept-all"]).succeeds();
    for (name, greeting) in [("a", "howdy"), ("b", "hello"), ("c", "howdy")] {
        scratch.tuirec(&["show", name]).prints(greeting);
    }
    scratch.tuirec(&["review"]).succeeds().says("Nothing is waiting");
}

#[test]
fn a_pending_run_never_replaces_a_recording_that_was_made_after_it() {
    let scratch = after_a_change(&["a"]);
    scratch.replay_changed(&["--no-retry"]).exits(1);
    scratch.sh("tuirec record a --overwrite -- echo newest").succeeds();
    scratch.tuirec(&["review", "--accept-all"]).succeeds().says("has changed since");
    scratch.tuirec(&["show", "a"]).prints("newest");
}

#[test]
fn in_ci_nothing_is_kept_or_updated_unless_asked_for() {
    let scratch = after_a_change(&["a"]);
    scratch.sh("CI=true tuirec replay --no-retry --timeout 1s").exits(1).prints("--update");
    scratch.tuirec(&["review", "--accept-all"]).says("Nothing is waiting");
    scratch.sh("CI=true tuirec replay --no-retry --timeout 1s --update && tuirec replay").succeeds();
}

#[test]
fn an_update_that_cannot_be_logged_or_written_changes_nothing() {
    let scratch = after_a_change(&["a"]);
    let before = hash(&scratch, "a");
    scratch.write(".git/refs/heads/tuirec/audit.lock", "");
    scratch.replay_changed(&["--update", "--no-retry"]).exits(2).prints("DIFFERS").says("audit.lock");
    // A limit on the size of files stands in for a full disk.
    scratch
        .sh("trap '' XFSZ; ulimit -f 0; tuirec replay --update --no-audit")
        .exits(2)
        .prints("File too large");
    assert_eq!(hash(&scratch, "a"), before);
    assert_eq!(std::fs::read_dir(scratch.path("recordings")).unwrap().count(), 1);
}

#[test]
fn an_update_that_is_killed_leaves_the_old_recording_or_the_new_one() {
    let scratch = Scratch::new();
    scratch.sh("tuirec record a -- sh -c 'seq 3000; exit 1'").succeeds();
    for round in 0..40 {
        let program = format!("seq 3000; exit {}", round + 2);
        let mut update = scratch.tuirec_command(&["replay", "--update", "--", "sh", "-c", &program]);
        let mut update = update.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Each round strikes at a later moment.
        std::thread::sleep(Duration::from_millis(round * 4));
        update.kill().and_then(|()| update.wait()).unwrap();
        assert_eq!(scratch.tuirec(&["ls", "--json"]).json()["state"], "complete");
    }
    scratch.sh("tuirec replay && tuirec audit verify").succeeds();
}

#[test]
fn git_diff_prints_an_updated_recording_as_its_screens() {
    let scratch = after_a_change(&["a"]);
    scratch.tuirec(&["init"]).succeeds();
    scratch.git(&["add", "."]).succeeds();
    scratch.replay_changed(&["--update", "--no-retry"]).succeeds();
    let diff = scratch.git(&["diff"]).succeeds().stdout;
    let has_line = |sign, text| diff.lines().any(|line| line.starts_with(sign) && line.ends_with(text));
    assert!(has_line('-', "the greeting is hello") && has_line('+', "the greeting is howdy"), "{diff}");
}
