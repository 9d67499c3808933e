//! The state that a program keeps in a JSON file.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{Scratch, Window};

/// After each line it runs `writing`, in which `$line` is that line. The screen shows only the echo.
fn app(scratch: &Scratch, writing: &str) {
    let first = r#"echo '{"focus": "editor", "rows": [1, 2]}' > "$TUIREC_STATE""#;
    scratch.script("app", &format!("{first}; echo ready\nwhile read line; do {writing}; done"));
}

const GOOD: &str = r#"echo "{\"focus\": \"$line\", \"rows\": [1, 2]}" > "$TUIREC_STATE""#;

fn recorded(writing: &str, flags: &[&str], steps: &str) -> Scratch {
    let scratch = Scratch::new();
    app(&scratch, writing);
    let steps = format!("wait-for ready; {steps}");
    scratch
        .tuirec(&[&["record", "r", "--state", "s.json", "--exec", &steps], flags, &["--", "./app"]].concat())
        .succeeds();
    scratch
}

#[test]
fn a_change_that_no_screen_shows_is_told_once_by_its_pointer() {
    let scratch = recorded(GOOD, &[], "line menu; mark a; mark b");
    scratch.write("old.cast", scratch.read("recordings/r.cast"));
    scratch.tuirec(&["replay", "r"]).succeeds();
    app(&scratch, &GOOD.replace("$line", "sidebar").replace("[1, 2]", "[0, 1, 2]"));
    let found = scratch.replay_changed(&["r", "--json"]).exits(1).findings();
    assert_snapshot!(found, @r#"
    6 state: state /focus: "menu" -> "sidebar", and 1 more change
      ~ /focus: "menu" -> "sidebar"
      ~ /rows/0: (absent) -> 0
    "#);
    scratch.replay_changed(&["r", "--update"]).prints("updated");
    scratch.tuirec(&["replay", "r"]).succeeds();
    assert_eq!(scratch.tuirec(&["diff", "old.cast", "r", "--json"]).exits(1).findings(), found);
}

#[test]
fn a_half_written_file_is_waited_for_and_a_broken_or_stale_one_differs() {
    let slow =
        r#"{ printf '{"focus": '; sleep 0.3; echo "\"$line\", \"rows\": [1, 2]}"; } > "$TUIREC_STATE""#;
    let scratch = recorded(slow, &[], r#"line menu; expect-state /focus '"menu"'; mark a"#);
    scratch.tuirec(&["replay", "r", "--no-retry"]).succeeds();
    app(&scratch, r#"printf '{"focus": ' > "$TUIREC_STATE""#);
    assert_snapshot!(scratch.replay_changed(&["r", "--json"]).exits(1).findings(), @r#"
    6 state: the state file was not written, or is not whole JSON
    6 assertion: `expect-state /focus "menu"` fails: the state file was not written, or is not whole JSON
    "#);

    let scratch = recorded(":", &[], "line menu");
    scratch.script("app", "echo ready; while read line; do :; done");
    assert_snapshot!(scratch.replay_changed(&["r", "--json"]).exits(1).findings(), @"1 state: the state file was not written, or is not whole JSON");
}

#[test]
fn a_mask_leaves_out_one_value_and_no_other() {
    let writing = GOOD.replace("[1, 2]", "$$");
    let scratch = recorded(&writing, &["--mask", "/rows: .*"], "line menu");
    scratch.tuirec(&["replay", "r", "--no-retry"]).succeeds();
    app(&scratch, &writing.replace("$line", "x"));
    assert_snapshot!(scratch.replay_changed(&["r", "--json"]).exits(1).findings(), @r#"6 state: state /focus: "menu" -> "x""#);
}

#[test]
fn steps_show_the_state_and_assert_on_it() {
    let scratch = Scratch::new();
    app(&scratch, GOOD);
    let run = |steps: &str| scratch.tuirec(&["run", "--state", "s.json", "--exec", steps, "--", "./app"]);
    let debug = run("wait-for ready; line menu; expect-state /rows [1, 2]; debug -").succeeds().json();
    assert_eq!(debug["state"], json!({"focus": "menu", "rows": [1, 2]}));
    run(r#"wait-for ready; expect-state /focus '"menu"'"#).exits(1).says(r#"it is "editor""#);
    run("expect-state /focus menu").exits(2).says("is not JSON");
    run("expect-state focus 1").exits(2).says("starts with /");
    scratch.tuirec(&["run", "--exec", "expect-state /a 1", "--", "cat"]).says("--state");
}

#[test]
fn a_recording_typed_by_hand_has_the_state_and_no_part_of_a_secret() {
    let scratch = Scratch::new();
    let keys = r#"stty raw -echo; printf ready; typed=
        while key=$(dd bs=1 count=1 2> /dev/null); [ "$key" != . ]; do
            typed=$typed$key; echo "{\"typed\": \"$typed\", \"mode\": \"$MODE\"}" > "$TUIREC_STATE"; printf "\r%s" ${#typed}
        done"#;
    scratch.script("app", keys);
    scratch.write("tuirec.toml", "state = 's.json'");
    let mut window = Window::open(&scratch, "PW=wxyz12 tuirec record r --secret PW -- ./app");
    window.shows("ready");
    for (index, key) in "awxyz12b".chars().enumerate() {
        window.press(key.to_string()).shows(&format!("{}eady", index + 1));
    }
    window.press(".").exits(0);
    std::fs::remove_file(scratch.path("s.json")).unwrap();
    scratch.holds_nowhere("awx");
    scratch.sh("PW=wxyz12 tuirec replay r").succeeds();
    scratch
        .sh("PW=wxyz12 tuirec replay r --timeout 1s --env MODE=odd")
        .exits(1)
        .prints(r#"/mode: "" -> "odd""#);
}

#[test]
#[ignore = "needs Python with Textual"]
fn the_textual_example_reports_its_focus() {
    let scratch = Scratch::new();
    let source = include_str!("../../examples/textual/notes.py");
    scratch.write("notes.py", source);
    let steps =
        r#"wait-for shopping; type hi; expect-state /text '"hi"'; key Tab; expect-state /focus '"sidebar"'"#;
    scratch
        .tuirec(&["record", "r", "--state", "state.json", "--exec", steps, "--", "python3", "notes.py"])
        .succeeds();
    scratch.tuirec(&["replay", "r", "--diff"]).succeeds();
    // A container of another kind draws the same screen.
    scratch.write("notes.py", source.replace("import Horizontal", "import HorizontalGroup as Horizontal"));
    scratch
        .tuirec(&["replay", "r"])
        .exits(1)
        .prints(r#"/widgets/children/0/type: "Horizontal" -> "HorizontalGroup""#);
}
