//! `--when`: screens that may or may not come.

use serde_json::json;

use crate::support::{Scratch, differences};

/// Shows a tip before the key that `$TIP` counts to, until `n` dismisses it.
const APP: &str = r#"stty raw -echo
key() { dd bs=1 count=1 2>/dev/null; }
typed=
while :; do
    if [ "$TIP" = "${#typed}" ]; then
        printf '\033[H\033[2JDid you know? Upgrade now [y/n]'
        [ "$(key)" = n ] || exit 9
    fi
    printf '\033[H\033[2J%s: %s' "${TITLE:-You have typed}" "$typed"
    next=$(key); [ "$next" = q ] && exit 0
    typed=$typed$next
done"#;

const WHEN: &str = "--when 'Did you know' 'wait-for Upgrade; key n'";

fn project(flags: &str, steps: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.script("app", APP);
    scratch.sh(&format!("tuirec record a {flags} --exec '{steps}; wait-exit 0' -- ./app")).succeeds();
    scratch
}

#[test]
fn a_handler_answers_a_screen_that_the_recording_lacks_and_nothing_else_does() {
    let scratch = project("", "key a b q");
    let unhandled = scratch.sh("tuirec replay --json --env TIP=1").exits(1).json();
    assert_eq!(unhandled["results"][0]["stopped"], json!({ "step": 2, "reason": "lost-step" }));
    let handled = scratch.sh(&format!("tuirec replay --json --env TIP=1 {WHEN}")).succeeds().json();
    assert_eq!(handled["results"][0]["handled"], json!([{ "step": 2, "regex": "Did you know" }]));
    scratch
        .sh(&format!("tuirec replay --env TIP=0 {WHEN}"))
        .succeeds()
        .prints("step 1: handled `Did you know`");

    let broken = scratch.sh(&format!("tuirec replay --json --env TIP=1 --env 'TITLE=You have lost' {WHEN}"));
    assert_eq!(differences(&broken.exits(1)), ["1 text"]);
    let wrong_key = scratch.sh("tuirec replay --json --env TIP=1 --when 'Did you know' 'key y'").exits(1);
    assert!(differences(&wrong_key).contains(&"2 exit".to_owned()), "{wrong_key}");
}

#[test]
fn what_a_handler_did_while_recording_is_no_step() {
    let scratch = project(&format!("--env TIP=1 {WHEN}"), "key a b; wait-for typed: ab; key q");
    assert!(scratch.read("recordings/a.cast").contains(r#""format":2"#));
    for tip in ["0", "1", "2", "never"] {
        let replay =
            scratch.sh(&format!("tuirec replay --json --no-retry --env TIP={tip}")).succeeds().json();
        assert_eq!([&replay["results"][0]["steps"], &replay["results"][0]["checked"]], [4, 4]);
    }
}

#[test]
fn a_screen_that_the_recording_has_gets_the_recorded_keys() {
    let scratch = project("--env TIP=1", "key a n b q");
    let replay = scratch.sh(&format!("tuirec replay --json --no-retry {WHEN}")).succeeds().json();
    assert_eq!(replay["results"][0]["handled"], json!([]));
}

#[test]
fn the_projects_handlers_serve_scripts_and_sessions() {
    let scratch = project("", "key q");
    scratch.write("tuirec.toml", "when = [{ regex = 'Did you know', steps = 'key n' }]");
    scratch
        .sh("tuirec run --env TIP=1 --exec 'key a b; expect typed: ab' -- ./app")
        .succeeds()
        .says("Did you know");
    scratch.sh("tuirec session start s --env TIP=0 -- ./app").succeeds();
    let done = scratch.sh("tuirec session do s 'key a; expect typed: a'");
    scratch.sh("tuirec session close s && tuirec replay s --env TIP=never").succeeds();
    done.succeeds();
}

#[test]
fn a_bad_handler_is_refused_before_the_program_starts() {
    let scratch = Scratch::new();
    for (handler, cause) in
        [("'(' 'key n'", "unclosed"), ("x 'kye n'", "did you mean `key`"), ("x quit", "only type")]
    {
        scratch.sh(&format!("tuirec record a --when {handler} -- touch started")).exits(2).says(cause);
    }
    assert!(!scratch.path("started").exists());
}
