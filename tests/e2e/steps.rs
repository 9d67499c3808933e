//! `tuirec run`, and steps under `record`.

use serde_json::Value;

use crate::support::{Scratch, quirky};

#[test]
fn a_click_a_screenshot_and_the_debug_state() {
    let scratch = Scratch::new();
    let steps =
        "wait 200; click 10 5; screenshot s.txt; screenshot s.svg; screenshot s.png; debug d.json; quit";
    scratch.tuirec(&["run", "--size", "120x40", "--exec", steps, "--", &quirky()]).succeeds();
    assert!(
        scratch.read("s.txt").ends_with("read \\u{1b}[<0;11;6m\n")
            && scratch.read("s.svg").contains("apples")
    );
    assert!(std::fs::read(scratch.path("s.png")).unwrap().starts_with(b"\x89PNG"));
    let state: Value = serde_json::from_str(&scratch.read("d.json")).unwrap();
    assert_eq!([&state["cols"], &state["cursor"]["row"], &state["scrollback_lines"]], [120, 4, 0]);
    assert_eq!([&state["lines"][1], &state["process"]["state"]], ["> apples", "running"]);
    assert!(!scratch.path("recordings").exists() && scratch.entries().is_empty());
}

#[test]
fn a_typo_is_reported_before_anything_starts() {
    let scratch = Scratch::new();
    scratch.write("s.steps", "\u{feff}# a comment\r\n\r\nwait 1; screnshot -\r\n");
    scratch
        .sh("tuirec run --script s.steps -- touch started")
        .exits(2)
        .says("s.steps:3:9")
        .says("`screenshot`");
    assert!(!scratch.path("started").exists());
}

#[test]
fn a_failed_step_exits_with_1_and_shows_the_screen() {
    let scratch = Scratch::new();
    for steps in ["wait-for pears; wait-for plums 100ms", "expect plums", "key q; wait-exit 4"] {
        scratch.tuirec(&["run", "--exec", steps, "--", &quirky()]).exits(1).says("| > apples");
    }
    scratch.sh("tuirec run --exec 'click 1 1' -- cat").exits(1).says("has not turned mouse reports on");
}

#[test]
fn line_submits_a_long_prompt_to_a_program_that_looks_for_pastes() {
    let steps = format!("key i; line {}; expect submitted.200", "x".repeat(200));
    Scratch::new().tuirec(&["run", "--env", "QUIRKS=paste", "--exec", &steps, "--", &quirky()]).succeeds();
}

#[test]
fn a_screenshot_can_hold_the_scrollback() {
    let ran = Scratch::new()
        .sh("tuirec run --size 20x3 --exec 'wait-exit 0; screenshot - all' -- seq 5")
        .succeeds();
    assert_eq!(ran.stdout, "1\n2\n3\n4\n5\n");
}

#[test]
fn a_side_command_is_run_again_by_replay_and_a_quit_compares_no_status() {
    let scratch = Scratch::new();
    scratch.write("fixture/setting", "old\n");
    scratch.script("app", "while read line; do cat setting; done");
    let steps = "line; wait-for old; shell echo new > setting; line; wait-for new; mark done; quit";
    scratch.tuirec(&["record", "a", "--fixture", "fixture", "--exec", steps, "--", "./app"]).succeeds();
    scratch.script("app", "trap 'exit 9' HUP TERM; while read line; do cat setting; done");
    scratch.tuirec(&["replay", "--no-retry"]).succeeds().prints("5 of 5 steps checked");
    assert_eq!(scratch.read("fixture/setting"), "old\n");
}

#[test]
fn a_script_with_no_steps_is_an_error() {
    let scratch = Scratch::new();
    scratch.record("a", "line hi", &["cat"]);
    let before = scratch.read("recordings/a.cast");
    scratch.write("empty.txt", "# Later.\n\n");
    scratch.write("empty.tape", "Set Width 800\n");
    for line in [
        "run --exec '' -- false",
        "run --script empty.tape -- false",
        "record a --overwrite --script empty.txt -- false",
        "edit a --script empty.txt",
        "session do s ' ; '",
    ] {
        scratch.sh(&format!("tuirec {line}")).exits(2).says("there are no steps");
    }
    assert_eq!(scratch.read("recordings/a.cast"), before);
}

#[test]
fn a_duration_in_a_flag_needs_a_unit() {
    let scratch = Scratch::new();
    scratch.record("a", "wait 1; wait-exit 0 30000", &["echo", "hi"]);
    for line in ["replay --timeout 30", "explore --time 60", "trim a --idle-limit 2 -o -", "show a --at 3"] {
        scratch.sh(&format!("tuirec {line}")).exits(2).says("needs a unit");
    }
    scratch.sh("tuirec audit log --since 2001").succeeds().prints("record: a");
    scratch.sh("tuirec audit log --since 7").exits(2).says("such as 7d");
}
