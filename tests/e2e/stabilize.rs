//! `stabilize` masks what varies, and never a bug.

use crate::support::{Scratch, differences};

/// A table with a random id, a random number alone on a row and a total alone on another.
const APP: &str = r#"random() { od -An -N$1 -t$2 /dev/urandom | tr -d ' '; }
run=$(( $(cat "$RUNS" 2>/dev/null || echo 0) + 1 )); [ -z "$RUNS" ] || echo $run > "$RUNS"
[ -z "$RUNS" ] || [ $((run % 3)) != 1 ] || STATUS=FAILED
echo "The state of all the jobs that are known today"
echo "│ $(random 4 x4) │ ${FIRST:-build} │"
echo "│ ${ID:-00c0ffee} │ deploy │"
random 4 u4
echo "${TOTAL:-42}"
echo "status: ${STATUS:-ok}"
read word
printf '\033[H\033[2JThe one job that is left is this one\n'
echo "│ ${LAST:-0badf00d} │ build │"
read word"#;

fn project(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.script("app", APP);
    scratch.sh(&format!("tuirec record a {flags} --exec 'wait 100ms; key Enter; wait 100ms; key Enter; wait-exit' -- ./app")).succeeds();
    scratch
}

#[test]
fn only_what_varied_is_masked_and_only_where_and_when_it_did() {
    let scratch = project("");
    scratch.sh("tuirec replay --no-audit").exits(1);
    insta::assert_snapshot!(scratch.sh("tuirec stabilize").succeeds().stdout, @r"
    --mask '^\W*(?<mask>[0-9a-fA-F]{8})\b' --mask-steps 1 --mask-rows 1
    --mask '^\W*(?<mask>\d+)' --mask-steps 1 --mask-rows 3
    ");
    scratch.sh("tuirec replay --no-retry --repeat 5").succeeds();
    for (change, found) in [
        ("FIRST=bxild", "1 text"),
        ("ID=deadbeef", "1 text"),
        ("TOTAL=43", "1 text"),
        ("STATUS=FAILED", "1 text"),
        ("LAST=12345678", "2 text"),
    ] {
        assert_eq!(
            differences(&scratch.sh(&format!("tuirec replay --json --env {change}")).exits(1)),
            [found],
            "{change}"
        );
    }
}

#[test]
fn a_change_that_every_run_has_is_a_difference_and_nothing_is_stored() {
    for flags in ["", "--stabilize"] {
        let scratch = project(flags);
        let before = scratch.read("recordings/a.cast");
        scratch
            .sh("STATUS=FAILED tuirec stabilize a")
            .exits(1)
            .prints("status: FAILED")
            .says("nothing was stored in a");
        assert_eq!(scratch.read("recordings/a.cast"), before);
    }
}

#[test]
fn a_fault_that_comes_and_goes_gets_neither_a_mask_nor_a_hold() {
    let scratch = project("--stabilize");
    let before = scratch.read("recordings/a.cast");
    scratch.sh("RUNS=$HOME/runs tuirec stabilize a --writable ~").exits(1).prints("status: FAILED");
    assert_eq!(scratch.read("recordings/a.cast"), before);
    scratch
        .sh("RUNS=$HOME/runs tuirec replay --writable ~ --repeat 20 --diff")
        .exits(1)
        .prints("status: FAILED");
}

#[test]
fn a_suite_is_one_entry_and_a_refusal_does_not_keep_the_others_from_being_stored() {
    let scratch = project("");
    scratch.record("b", "wait-exit", &["sh", "-c", "echo The process is pid $$"]);
    scratch.record("c", "wait-exit", &["sh", "-c", "echo The word is ${WORD:-old}"]);
    scratch
        .sh("WORD=new tuirec stabilize")
        .exits(1)
        .says("a passed")
        .says("b passed")
        .says("nothing was stored in c");
    assert_eq!(scratch.entries()[0]["recordings"].as_array().unwrap().len(), 2);
    scratch.sh("tuirec replay").succeeds();
}

#[test]
fn todays_date_is_still_compared_since_a_replay_has_the_recordings() {
    let scratch = Scratch::new();
    scratch.script("app", r#"echo "Today is ${TODAY:-$(date -u +%F)}""#);
    scratch.sh("tuirec record a --stabilize --exec wait-exit -- ./app").succeeds().says("Nothing varied");
    scratch.sh("tuirec replay --env TODAY=2099-01-01").exits(1);
}

#[test]
fn a_program_that_starts_later_passes_as_it_does_in_a_replay() {
    let scratch = Scratch::new();
    scratch.record("a", "wait-exit", &["sh", "-c", "sleep ${NAP:-0}; echo ready"]);
    scratch.sh("NAP=0.9 tuirec stabilize a --runs 1").succeeds().says("Nothing was stored");
}

#[test]
fn a_screen_that_never_stands_still_checks_nothing_and_is_an_error() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "spinner", "wait 1s");
    // On a busy machine the spinner does stand still now and then, so its frames are spaced evenly.
    let evenly = r#"s/^\[[0-9.]+, *"o"/[0.02,"o"/; t; s/^\[[0-9.]+,/[0,/"#;
    scratch.sh(&format!("sed -Ei '{evenly}' recordings/a.cast")).succeeds();
    scratch.sh("tuirec replay -- cat").exits(2).prints("nothing could be checked");
    scratch.sh("tuirec stabilize && tuirec replay").succeeds();
    scratch.sh("tuirec replay --timeout 300ms --env QUIRKS=spinner,text").exits(1);
}
