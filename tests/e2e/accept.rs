//! Accepting a difference: `replay --update` and `review`.

use std::process::Stdio;
use std::time::Duration;

use sha2::Digest;

use crate::support::Scratch;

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
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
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
fn a_pending_run_never_replaces_a_recording_that_was_made_after_it() {
    let scratch = after_a_change(&["a"]);
    scratch.replay_changed(&["--no-retry"]).exits(1);
    scratch.sh("tuirec record a --overwrite -- echo newest").succeeds();
    scratch.tuirec(&["review", "--accept-all"]).succeeds().says("has changed since");
    scratch.tuirec(&["show", "a"]).prints("newest");
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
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
        let program = format!("seq 3000; echo {round}; exit 1");
        let mut update =
            scratch.tuirec_command(&["replay", "--update", "--store-command", "--", "sh", "-c", &program]);
        let mut update = update.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // Each round strikes at a later moment.
        std::thread::sleep(Duration::from_millis(round * 4));
        update.kill().and_then(|()| update.wait()).unwrap();
        assert_eq!(scratch.tuirec(&["ls", "--json"]).json()["state"], "complete");
    }
    scratch.sh("tuirec replay && tuirec audit verify").succeeds();
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn git_diff_prints_an_updated_recording_as_its_screens() {
    let scratch = after_a_change(&["a"]);
    scratch.tuirec(&["init"]).succeeds();
    scratch.git(&["add", "."]).succeeds();
    scratch.replay_changed(&["--update", "--no-retry"]).succeeds();
    let diff = scratch.git(&["diff"]).succeeds().stdout;
    let has_line = |sign, text| diff.lines().any(|line| line.starts_with(sign) && line.ends_with(text));
    assert!(has_line('-', "the greeting is hello") && has_line('+', "the greeting is howdy"), "{diff}");
}

/// A recording with no assertion, of a program that is then replaced with `broken`.
fn after_a_break(broken: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.script("app", "echo what is your name; read name; echo and your age; read age; echo thanks");
    scratch.record("a", "line me; line 7; wait-rest", &["./app"]);
    scratch.script("app", broken);
    scratch
}

#[test]
fn a_crash_or_a_hang_is_accepted_only_by_force() {
    let asking = "echo what is your name; read name; echo and your age; read age; echo thanks";
    let cases = [
        (format!("{asking}; kill -SEGV $$"), "the program crashed"),
        (format!("{asking}; sh -c 'kill -ABRT $$'; exit $?"), "the program crashed"),
        (format!("{asking}; echo 'Traceback (most recent call last):'; exit 1"), "the program crashed"),
        (format!("{asking}; while :; do sleep 1; done"), "the program hung"),
        (format!("{asking}; exit 3"), "the program crashed"),
    ];
    for (broken, concern) in cases {
        for accept in ["replay --timeout 1s --update", "review --accept-all"] {
            let scratch = after_a_break(&broken);
            let before = hash(&scratch, "a");
            if accept.starts_with("review") {
                scratch.replay_changed(&[]).exits(1).prints(concern).prints("--force");
            }
            let refused = scratch.sh(&format!("tuirec {accept}")).exits(1).to_string();
            assert!(refused.contains(concern) && refused.contains("--force"), "{refused}");
            assert_eq!(hash(&scratch, "a"), before);
            scratch.sh(&format!("tuirec {accept} --force")).succeeds().says("a is accepted although");
            assert_ne!(hash(&scratch, "a"), before);
        }
    }
}

#[test]
fn keep_going_does_not_accept_a_crash() {
    let scratch = after_a_break("echo Really erase all files; read a; read b; kill -SEGV $$");
    scratch.replay_changed(&["--update", "--keep-going"]).exits(1).prints("the program crashed");
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn the_command_changes_only_with_store_command() {
    for accept in ["--update", "; tuirec review --accept-all"] {
        for (flag, command) in
            [("", "./app"), ("--keep-command", "./app"), ("--store-command", "./candidate")]
        {
            let scratch = after_a_change(&["a"]);
            scratch.script("candidate", "echo the greeting is hi; read name; echo got $name");
            let accepted =
                scratch.sh(&format!("tuirec replay --timeout 1s --bin ./candidate {accept} {flag}"));
            accepted.succeeds().says(&format!("runs `{command}`"));
            assert_eq!(scratch.entries()[0]["recordings"][0]["new_cast"]["sha256"], hash(&scratch, "a"));
            assert_eq!(scratch.tuirec(&["ls", "--json"]).json()["command"], command);
            scratch.replay_changed(&[]).exits(i32::from(command == "./app"));
            scratch.sh("cp candidate app && tuirec replay").succeeds();
        }
    }
}

#[test]
fn a_recording_whose_command_an_earlier_release_replaced_says_so_until_one_is_stored() {
    let scratch = Scratch::new();
    scratch.script("app", "echo hello");
    scratch.sh("cp app candidate && tuirec record a --exec wait-exit -- ./candidate").succeeds();
    let cast = scratch.read("recordings/a.cast");
    scratch.write("recordings/a.cast", cast.replacen(r#""argv""#, r#""first_argv":["./app"],"argv""#, 1));
    let warning = "this runs `./candidate`, since a run of that was accepted; it was recorded with `./app`";
    scratch.sh("tuirec replay --markdown out.md --junit out.xml --html out.html").succeeds().prints(warning);
    assert!(scratch.read("out.md").contains(warning));
    assert!(scratch.read("out.xml").contains(&format!("<system-err>Warning: {warning}")));
    assert!(scratch.read("out.html").contains(&format!(r#""notes":["Warning: {warning}"]"#)));
    assert_eq!(scratch.tuirec(&["replay", "--json"]).json()["results"][0]["warnings"][0], warning);

    scratch.sh("tuirec replay --bin ./app --update --store-command").succeeds();
    assert_eq!(scratch.tuirec(&["replay", "--json"]).json()["results"][0]["warnings"], serde_json::json!([]));
    assert_eq!(scratch.tuirec(&["ls", "--json"]).json()["command"], "./app");
}

#[test]
fn a_failed_assertion_is_never_accepted() {
    let scratch = Scratch::new();
    scratch.script("app", "echo the list shows item 1 of 5; read key");
    scratch.record("a", "expect '1 of 5'; key Enter", &["./app"]);
    scratch.script("app", "echo the list shows item 1 of 4; read key");
    let before = hash(&scratch, "a");
    scratch.replay_changed(&["--update", "--force", "--keep-going"]).exits(1).prints("an assertion failed");
    scratch.replay_changed(&[]).exits(1).prints("never accepted");
    scratch.tuirec(&["review", "--accept-all", "--force"]).exits(1).says("an assertion failed");
    scratch.tuirec(&["review", "--from", "latest", "--accept-all", "--force"]).exits(1);
    assert_eq!(hash(&scratch, "a"), before);
}
