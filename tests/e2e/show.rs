//! `tuirec show` and `tuirec ls`.

use serde_json::json;

use crate::support::Scratch;

const DEMO: &str = r#"{"version":3,"term":{"cols":20,"rows":3},"command":"demo --now"}
[0.1,"o","one\r\ntwo\r\n"]
[0.9,"m","middle"]
[0.5,"i","x"]
[0.5,"o","\u001b[6n\u001b]52;c;aGk=\u0007three\r\n\u001b[31mfour\u001b[m"]
[0.1,"x","0"]
"#;

fn with_demo() -> Scratch {
    let scratch = Scratch::without_git();
    scratch.write("recordings/demo.cast", DEMO);
    scratch
}

#[test]
fn each_kind_of_moment_has_its_screen() {
    let scratch = with_demo();
    let show = |flags: &[&str]| scratch.tuirec(&[&["show", "demo"], flags].concat());
    assert_eq!(show(&[]).succeeds().stdout, "two\nthree\nfour\n");
    assert_eq!(show(&["--scrollback"]).succeeds().stdout, "one\ntwo\nthree\nfour\n");
    for moment in ["middle", "step:1", "step:2", "1.2s", "100"] {
        assert_eq!(show(&["--at", moment]).succeeds().stdout, "one\ntwo\n", "{moment}");
    }
    show(&["--at", "midle"]).exits(2).says("its markers are: middle");
    show(&["--at", "step:4"]).exits(2).says("the last is step 3");
}

#[test]
fn ansi_has_the_colours_and_no_other_sequence() {
    let shown = with_demo().tuirec(&["show", "demo", "--format", "ansi"]).succeeds();
    assert_eq!(shown.stdout, "two\nthree\n\x1b[0;31mfour\x1b[0m\n");
}

#[test]
fn the_output_file_picks_the_format_and_is_never_the_recording() {
    let scratch = with_demo();
    scratch.tuirec(&["show", "demo", "--scrollback", "-o", "end.json"]).succeeds();
    let screen: serde_json::Value = serde_json::from_str(&scratch.read("end.json")).unwrap();
    assert_eq!(screen["lines"], json!(["two", "three", "four"]));
    assert_eq!(screen["scrollback"], json!(["one"]));
    assert_eq!(screen["cursor"], json!({"row": 2, "col": 4, "visible": true}));
    scratch.tuirec(&["show", "demo", "-o", "recordings/demo.cast"]).exits(2).says("would replace");
    assert_eq!(scratch.read("recordings/demo.cast"), DEMO);
}

#[test]
fn a_cut_off_recording_shows_what_it_has_with_a_warning() {
    let scratch = with_demo();
    scratch.write("recordings/cut.cast", &DEMO[..DEMO.find("three").unwrap()]);
    scratch.tuirec(&["show", "cut"]).succeeds().prints("one\ntwo\n").says("line 5 is cut off");
}

#[test]
fn ls_lists_broken_and_incomplete_recordings_with_the_rest() {
    let scratch = with_demo();
    scratch.write("recordings/broken.cast", DEMO.replace("[0.9", "oops"));
    scratch.write("recordings/cut.cast", &DEMO[..DEMO.len() - 4]);
    let listed = scratch.tuirec(&["ls", "--json"]).succeeds().json_lines();
    let states: Vec<_> = listed.iter().map(|row| [&row["name"], &row["state"]]).collect();
    assert_eq!(states, [["broken", "broken"], ["cut", "incomplete"], ["demo", "complete"]]);
    assert_eq!((&listed[2]["steps"], &listed[2]["duration"]), (&json!(3), &json!(2.1)));
    let table = scratch.tuirec(&["ls"]).succeeds();
    table.prints("broken.cast: line 3").prints("demo    20x3  2.1s      3      complete    demo --now\n");
    Scratch::without_git().tuirec(&["ls"]).succeeds().says("There are no recordings");
}
