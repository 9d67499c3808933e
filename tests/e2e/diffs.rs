//! Diffs stay small when rows come, and when a screen is drawn anew.

use crate::support::{Scratch, differences};

/// Prints `$BANNER`, and then answers each line with itself, or `$WRONG` with `oops`.
const ECHO: &str = r#"printf "$BANNER"
while printf '> '; read -r line; do [ "$line" = "$WRONG" ] && line=oops; echo "= $line"; done"#;

fn record_echo(scratch: &Scratch, banner: &str, steps: &str) {
    scratch.script("echo", ECHO);
    let banner = format!("BANNER={banner}");
    scratch
        .tuirec(&["record", "a", "--size", "40x6", "--env", &banner, "--exec", steps, "--", "./echo"])
        .succeeds();
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn rows_that_push_the_prompt_down_are_one_difference() {
    let scratch = Scratch::new();
    let steps: String = (1..=5).map(|n| format!("; line {n}; wait-for '= {n}'")).collect();
    record_echo(
        &scratch,
        r"a banner that has most of the words\n",
        &format!("wait-for >; mark start{steps}"),
    );
    let longer = r"BANNER=a banner that has most of the words\ntip\n\nnews\n";
    let pushed = scratch.replay_changed(&["--json", "--env", longer]).exits(1);
    assert_eq!(differences(&pushed), ["1 text"]);
    assert!(pushed.json()["results"][0]["stopped"].is_null());
    let broken = scratch.replay_changed(&["--json", "--env", longer, "--env", "WRONG=4"]).exits(1).json();
    let [_, text, assertion] = &broken["results"][0]["differences"].as_array().unwrap()[..] else {
        panic!("{broken}")
    };
    assert_eq!([&text["rows"][0]["actual"]["text"], &assertion["subject"]], ["= oops", "wait-for = 4"]);
}

#[test]
fn a_redesigned_screen_is_printed_as_two_screens() {
    let scratch = Scratch::new();
    record_echo(&scratch, r"Tasks\n1 feed dog\n2 buy milk\nq quit\n", "wait-for >");
    let boxed = r"BANNER=+-- Today --+\n| [ ] walk  |\n| [x] read  |\n+-----------+\n";
    let ran = scratch.replay_changed(&["--diff", "--env", boxed]).exits(1);
    let diff = ran.stdout.split("\n\n").find(|part| part.contains("recorded:")).unwrap_or(&ran.stdout);
    insta::assert_snapshot!(diff.replace("\n  ", "\n").trim_start(), @r"
    step 1 (the end), before any key
    most of the screen differs
    recorded:
    -   0 │Tasks
    -   1 │1 feed dog
    -   2 │2 buy milk
    -   3 │q quit
    -   4 │>
    now:
    +   0 │+-- Today --+
    +   1 │| [ ] walk  |
    +   2 │| [x] read  |
    +   3 │+-----------+
    +   4 │>
    ");
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn a_dialog_after_inserted_rows_still_stops_the_replay() {
    let scratch = Scratch::new();
    record_echo(&scratch, r"one two\nthree four\nfive six\n", "wait-for >; line 1; wait-for '= 1'; line 2");
    scratch.script("dialog", r"printf 'one two\nthree four\nfive six\ntip\n> '; read -r line; printf '\033[H\033[2JDelete all? '; cat");
    let result = &scratch.replay_changed(&["--json", "--bin", "./dialog"]).exits(1).json()["results"][0];
    assert_eq!(result["stopped"]["reason"], "lost-step");
}

#[test]
fn a_diff_that_could_check_only_the_end_is_no_pass() {
    let scratch = Scratch::new();
    for (name, end) in [("a", "done"), ("b", "broken")] {
        let events = format!(r#"[0, "o", "1"] | [0.001, "i", "x"] | [0.001, "o", "{end}"] | [1, "x", "0"]"#);
        let header = r#"{"version": 3, "term": {"cols": 20, "rows": 4}}"#;
        scratch.write(&format!("{name}.cast"), format!("{header}\n{}\n", events.replace(" | ", "\n")));
    }
    scratch.sh("tuirec diff a.cast a.cast").exits(2).says("no input could be checked");
    scratch.sh("tuirec diff a.cast b.cast").exits(1).prints("broken");
}
