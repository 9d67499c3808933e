//! A baseline is replaced only by a run that succeeded, after its entry, and if nobody else has replaced it.

use std::fs;
use std::process::Stdio;

use crate::support::{Ran, Scratch, wait_until};

const LOG_LOCK: &str = ".git/refs/heads/tuirec/audit.lock";

fn with_a_good_recording() -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.record("f", "wait-for OK", &["sh", "-c", "echo OK; cat"]);
    let good = scratch.read("recordings/f.cast");
    (scratch, good)
}

#[test]
fn a_failed_run_does_not_replace_a_recording_and_is_kept_aside() {
    let (scratch, good) = with_a_good_recording();
    scratch
        .sh("tuirec record f --overwrite --exec 'wait-for OK 300ms' -- sh -c 'echo FAILED; cat'")
        .exits(1)
        .says("recordings/f.cast is not replaced. This run is kept as .tuirec/failed/f.cast.");
    assert_eq!(scratch.read("recordings/f.cast"), good);
    scratch.tuirec(&["show", ".tuirec/failed/f.cast"]).succeeds().prints("FAILED");
    assert_eq!(scratch.git(&["status", "--porcelain", "-uall"]).stdout, "?? recordings/f.cast\n");
}

#[test]
fn neither_does_one_that_is_interrupted_or_killed_or_that_cannot_be_logged() {
    let (scratch, good) = with_a_good_recording();
    for signal in ["TERM", "KILL"] {
        let line =
            format!("tuirec record f --overwrite --exec wait-exit -- sh -c 'kill -{signal} $PPID; cat'");
        assert_ne!(scratch.sh(&line).code, Some(0));
    }
    scratch.write(LOG_LOCK, "");
    scratch.sh("tuirec record f --overwrite -- echo new").exits(2).says(".tuirec/failed/f.cast");
    assert_eq!(scratch.read("recordings/f.cast"), good);
}

#[test]
fn a_first_recording_whose_steps_failed_never_passes() {
    for program in ["echo FAILED; cat", "echo FAILED"] {
        let scratch = Scratch::new();
        let record = ["record", "f", "--overwrite", "--exec", "wait-for OK 300ms", "--", "sh", "-c", program];
        scratch.tuirec(&record).exits(1).says("marked as failed");
        assert_eq!(scratch.tuirec(&["ls", "--json"]).json()["state"], "failed");
        scratch.tuirec(&["replay", "--update"]).exits(2).prints("the recording failed");
        scratch.tuirec(&["diff", "f", "f"]).exits(2);
        scratch.tuirec(&["show", "f"]).succeeds().prints("FAILED");
    }
}

#[test]
fn the_late_one_of_two_writers_refuses() {
    let late_ones: [&[&str]; 2] =
        [&["replay", "f", "--update", "--no-retry"], &["record", "f", "--overwrite", "--exec", "wait-exit"]];
    for late in late_ones {
        for early in ["record f --overwrite -- echo early", "replay f --update --no-retry -- echo early"] {
            let scratch = Scratch::new();
            scratch.sh("tuirec record f -- echo first").succeeds();
            let program = "echo > started; until [ -e go ]; do sleep 0.01; done; echo late";
            let timeout: &[&str] =
                if late[0] == "replay" { &["--timeout", "60s", "--writable", "."] } else { &[] };
            let mut command = scratch.tuirec_command(&[late, timeout, &["--", "sh", "-c", program]].concat());
            let running = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            scratch.await_line("started");
            scratch.sh(&format!("tuirec {early}")).succeeds();
            let newer = scratch.read("recordings/f.cast");
            scratch.write("go", "");
            let ran = Ran::from(running.wait_with_output().unwrap()).exits(2);
            assert!(ran.to_string().contains("recordings/f.cast was changed by another command"), "{ran}");
            assert_eq!(scratch.read("recordings/f.cast"), newer);
        }
    }
}

#[test]
fn more_recordings_are_updated_than_files_can_be_open() {
    let scratch = Scratch::new();
    scratch.script("app", "echo old");
    scratch.sh("tuirec record 0 -- ./app").succeeds();
    let cast = scratch.read("recordings/0.cast");
    (1..100).for_each(|number| scratch.write(&format!("recordings/{number}/a.cast"), &cast));
    scratch.script("app", "echo new");
    scratch.sh("ulimit -n 64; tuirec replay --update --no-retry").succeeds();
    let casts = scratch.sh("grep -rl 'new.r.n' recordings | wc -l");
    assert_eq!(casts.stdout.trim(), "100");
    assert_eq!(scratch.entries()[0]["recordings"].as_array().unwrap().len(), 100);
}

#[test]
fn stabilize_and_close_change_nothing_without_their_entry_and_can_be_repeated() {
    let scratch = Scratch::new();
    scratch.record("f", "wait-exit", &["sh", "-c", "echo the server has started, and its pid is $$"]);
    scratch.sh("tuirec session start s -- cat && tuirec session do s 'line typed'").succeeds();
    let before = scratch.read("recordings/f.cast");
    scratch.write(LOG_LOCK, "");
    scratch.tuirec(&["stabilize", "f"]).exits(2).says("audit.lock");
    scratch.tuirec(&["session", "close", "s"]).exits(2).says("can be closed again");
    assert_eq!(scratch.read("recordings/f.cast"), before);
    assert_eq!(fs::read_dir(scratch.path("recordings")).unwrap().count(), 1);

    fs::remove_file(scratch.path(LOG_LOCK)).unwrap();
    scratch.sh("tuirec stabilize f && tuirec session close s && tuirec replay").succeeds();
    scratch.tuirec(&["show", "s"]).prints("typed");
}

#[test]
fn a_session_replaces_its_recording_only_when_told_to() {
    let scratch = Scratch::new();
    for (word, flag) in [("one", ""), ("two", ""), ("three", "--overwrite")] {
        let steps = format!("tuirec session do s 'line {word}' && tuirec session close s {flag}");
        scratch.sh(&format!("tuirec session start s -- cat && {steps}")).succeeds();
    }
    assert_eq!(scratch.sh("ls recordings").stdout, "s-2.cast\ns.cast\n");
    scratch.tuirec(&["show", "s"]).prints("three");
}

#[test]
fn git_does_not_see_the_draft_of_a_killed_command_and_the_next_one_clears_it() {
    let (scratch, _) = with_a_good_recording();
    scratch.write("fx/file", "");
    // The draft of a new recording is there while its setup runs.
    scratch.sh("tuirec record g --fixture fx --setup 'kill -9 $PPID' -- true");
    let drafts = || fs::read_dir(scratch.path("recordings")).unwrap().count() - 1;
    assert_eq!(drafts(), 1);
    assert_eq!(
        scratch.git(&["status", "--porcelain", "-uall", "recordings"]).stdout,
        "?? recordings/f.cast\n"
    );
    wait_until("the draft is cleared", || scratch.tuirec(&["review"]).code == Some(0) && drafts() == 0);
}

#[test]
fn a_project_that_cannot_be_written_to_passes_despite_an_old_pending_run() {
    let scratch = Scratch::new();
    scratch.sh("tuirec record f -- echo old && ! tuirec replay -- echo new").succeeds();
    let ran = scratch.sh_unprivileged("chmod -R a-w .; ! touch x && tuirec replay --no-audit");
    scratch.sh("chmod -R u+w .").succeeds();
    assert!(!ran.succeeds().stderr.contains("Error"));
}
