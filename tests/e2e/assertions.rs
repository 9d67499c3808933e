//! Steps that are stored, and evaluated at each replay.

use insta::assert_snapshot;

use crate::support::Scratch;

/// Prints `ready`, runs `reaction` after a line, and exits after another.
fn app(scratch: &Scratch, reaction: &str) {
    scratch.script("app", &format!("echo ready; read line\n{reaction}\nread line"));
}

fn recorded(flags: &[&str], reaction: &str, steps: &str) -> Scratch {
    let scratch = Scratch::new();
    app(&scratch, reaction);
    let steps = format!("wait-for ready; line go; {steps}");
    scratch.tuirec(&[&["record", "r", "--exec", &steps], flags, &["--", "./app"]].concat()).succeeds();
    scratch.tuirec(&["replay", "r"]).succeeds();
    scratch
}

#[track_caller]
fn broken(scratch: &Scratch, reaction: &str) -> String {
    app(scratch, reaction);
    scratch.replay_changed(&["r", "--json"]).exits(1).findings()
}

#[test]
fn an_accepted_run_keeps_the_assertions() {
    let scratch =
        recorded(&[], "echo 1 of 5", "wait-for of; expect '1 of 5'; check echo fine; line; wait-exit 0");
    let stored = scratch.data_of("r", "v");
    app(&scratch, "echo 1 of 5 done");
    scratch.replay_changed(&["r", "--update"]).prints("updated");
    assert_eq!((scratch.data_of("r", "v"), stored.len()), (stored, 5));
    assert!(broken(&scratch, "echo 2 of 5 done").contains("`expect 1 of 5` fails"));
}

#[test]
fn a_mask_hides_nothing_from_an_assertion() {
    let scratch = recorded(&["--mask", r"status: \w+"], "echo status: OK", "wait-for 'status: OK'");
    assert_snapshot!(broken(&scratch, "echo status: FAILED"), @"4 assertion: `wait-for status: OK` fails: the screen does not match");
}

#[test]
fn an_expect_is_not_satisfied_by_the_screen_before_the_key() {
    let scratch = recorded(&["--mask", "ready|gone"], ":", "expect ready");
    assert!(broken(&scratch, r"printf '\033[Hgone \n\n'").contains("`expect ready` fails"));
}

#[test]
fn what_shows_only_between_two_steps_is_asserted_too() {
    let loading = r"printf Loading; sleep 0.5; printf '\rDone   \n'";
    let scratch = recorded(&[], loading, "wait-for Loading; expect Loading; wait-gone Loading");
    assert_snapshot!(broken(&scratch, "echo Done"), @"
    4 assertion: `wait-for Loading` fails: the screen does not match
    4 assertion: `expect Loading` fails: the screen does not match
    ");
}

#[test]
fn wait_output_is_not_satisfied_by_the_echo_and_sees_what_scrolled_off() {
    let scratch = recorded(&["--mask", "go|no"], "echo go; seq 100", "wait-output go; wait-for 100");
    assert!(broken(&scratch, "echo no; seq 100").contains("`wait-output go` fails"));
}

#[test]
fn wait_exit_holds_the_status() {
    let scratch = recorded(&[], "exit 0", "wait-exit 0");
    assert_snapshot!(broken(&scratch, "exit 3"), @"
    4 assertion: `wait-exit 0` fails: the program ended with exit status 3
    4 exit: exit status 0 -> exit status 3
    ");
}

#[test]
fn a_failing_shell_step_is_a_difference_that_bisect_blames() {
    let scratch = recorded(
        &["--ignore-files=out"],
        "echo good > out; echo saved",
        "wait-for saved; shell grep -q good out",
    );
    for (version, word) in [(1, "good"), (2, "good"), (3, "bad")] {
        scratch.script(
            &format!("v{version}"),
            &format!("echo ready; read line; echo {word} > out; echo saved; read line"),
        );
    }
    assert_snapshot!(scratch.tuirec(&["replay", "r", "--bin", "./v3", "--json"]).exits(1).findings(), @"4 assertion: `shell grep -q good out` fails: exit status 1");
    let answer = scratch.tuirec(&["bisect", "r", "--bin", "./v{}", "--json", "--versions", "1,2,3"]).json();
    assert_eq!(answer["first_different"], "3", "{answer}");
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn check_compares_status_and_output_under_the_masks() {
    let saving = |word: &str| format!("echo pid $$ > out; echo {word} >> out; echo saved");
    let scratch = recorded(
        &["--mask", r"pid \d+", "--ignore-files={out,core}"],
        &saving("good"),
        "wait-for saved; check cat out; check test -e core",
    );
    scratch.write("old.cast", scratch.read("recordings/r.cast"));
    let found = broken(&scratch, &format!(": > core; {}", saving("bad")));
    assert_snapshot!(regex::Regex::new(r"pid \d+").unwrap().replace_all(&found, "pid N"), @"
    4 assertion: `check cat out` fails: its output differs
        pid N
      - good
      + bad
    5 assertion: `check test -e core` fails: exit status 1 -> 0
    ");
    let steps = "wait-for ready; line go; wait-for saved; check cat out; check test -e core";
    scratch.record("new", steps, &["./app"]);
    assert_eq!(scratch.tuirec(&["diff", "old.cast", "new", "--json"]).exits(1).findings(), found);
    scratch.tuirec(&["run", "--exec", "check no-such-program", "--", "cat"]).exits(1).says("not found");
}

#[test]
fn diff_holds_the_second_recording_to_the_assertions_of_the_first() {
    let scratch = recorded(&["--mask", r"\d of"], "echo 1 of 5", "expect '1 of 5'");
    app(&scratch, "echo 2 of 5");
    scratch.record("new", "wait-for ready; line go; wait-for of", &["./app"]);
    assert_snapshot!(scratch.tuirec(&["diff", "r", "new", "--json"]).exits(1).findings(), @"4 assertion: `expect 1 of 5` fails: the screen does not match");
}

#[test]
fn steps_that_failed_in_a_session_that_went_on_assert_nothing() {
    let scratch = Scratch::new();
    app(&scratch, "echo done");
    scratch.tuirec(&["session", "start", "r", "--", "./app"]).succeeds();
    let perform = |steps| scratch.tuirec(&["session", "do", "r", steps]);
    perform("wait-for ready; shell test -f nope").exits(1);
    perform("expect nonsense").exits(1);
    perform("wait-idle; line go; wait-for done; shell test ! -f core").succeeds();
    scratch.tuirec(&["session", "close", "r"]).succeeds();
    scratch.tuirec(&["replay", "r"]).succeeds();
    assert!(broken(&scratch, ": > core; echo done").contains("`shell test ! -f core` fails"));
}

#[test]
fn assert_only_judges_a_program_that_never_stands_still() {
    let dashboard = |word: &str| format!("while :; do printf '\\r{word} %s' $(date +%N); sleep 0.02; done");
    let scratch =
        recorded(&["--assert-only"], &dashboard("healthy"), "wait-for healthy; key x; expect healthy");
    assert_snapshot!(broken(&scratch, &dashboard("FAILING")), @"4 assertion: `wait-for healthy` fails: the screen does not match");
    assert!(broken(&scratch, "echo healthy; kill -SEGV $$").contains("SEGV"));

    scratch.tuirec(&["record", "none", "--assert-only", "--exec", "line a", "--", "cat"]).succeeds();
    scratch.tuirec(&["replay", "none"]).exits(2).prints("no assertion");
}

#[test]
fn assertions_are_not_steps() {
    let steps = |steps| {
        let scratch = recorded(&[], "echo done", steps);
        scratch.tuirec(&["replay", "r", "--json"]).json()["results"][0]["steps"].clone()
    };
    assert_eq!(steps("wait-for done; expect done; line; wait-exit 0"), steps("wait-idle; line; wait-idle"));
}
