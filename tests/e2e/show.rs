//! `tuirec show` and `tuirec ls`.

use serde_json::json;

use crate::support::{Scratch, Window};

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
    for moment in ["middle", "step:1", "step:2", "1.2s", "100ms"] {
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
    scratch
        .tuirec(&["show", "demo", "--format", "text", "-o", "recordings/demo.cast"])
        .exits(2)
        .says("would replace");
    assert_eq!(scratch.read("recordings/demo.cast"), DEMO);
}

#[test]
fn a_blank_last_screen_leads_on_to_the_one_before() {
    let scratch = with_demo();
    assert_eq!(scratch.tuirec(&["show", "demo"]).succeeds().stderr, "");
    scratch.write("recordings/demo.cast", DEMO.replace("four", r"\u001b[2J"));
    assert_eq!(scratch.tuirec(&["show", "demo"]).succeeds().says("`--at step:2`").stdout.trim(), "");
    assert_eq!(scratch.tuirec(&["show", "demo", "--at", "step:2"]).succeeds().stdout, "one\ntwo\n");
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

#[test]
fn a_recording_can_come_through_any_pipe_also_where_it_is_read_twice() {
    let scratch = with_demo();
    scratch.sh("mkfifo named.cast").succeeds();
    for arguments in ["--at middle", "--format steps", "--format gif"] {
        let from_file = scratch.sh(&format!("tuirec show demo {arguments}")).stdout;
        for line in [
            "cat recordings/demo.cast | tuirec show -",
            "cat recordings/demo.cast | tuirec show /dev/fd/3 3<&0",
            "cat recordings/demo.cast > named.cast & tuirec show named.cast",
        ] {
            assert_eq!(scratch.sh(&format!("{line} {arguments}")).stdout, from_file, "{line} {arguments}");
        }
    }
    scratch.sh("cat recordings/demo.cast | tuirec diff demo -").succeeds();
    scratch.sh("sed s/four/five/ recordings/demo.cast | tuirec diff - demo --html page.html").exits(1);
    assert!(scratch.read("page.html").contains("five\\u003c/text>"));
    scratch.sh("cat recordings/demo.cast | tuirec diff - -").exits(2).says("is named twice");
    scratch.sh("sed 3s/^/x/ recordings/demo.cast | tuirec show -").exits(2).says("/dev/stdin: line 3: ");
}

#[test]
fn a_piped_recording_replays_and_cannot_be_replaced() {
    let scratch = Scratch::new();
    scratch.record("a", "wait-exit", &["echo", "old"]);
    let piped = |command: &str| scratch.sh(&format!("cat recordings/a.cast | tuirec {command}"));
    piped("replay -").succeeds();
    piped("replay - --no-retry --diff -- echo new").exits(1).prints("new");
    scratch.tuirec(&["review"]).succeeds().says("Nothing is waiting");
    piped("replay - --no-retry --update -- echo new").exits(2).says("not a regular file");
}

#[test]
fn play_reads_a_pipe_and_still_has_the_keyboard() {
    let scratch = with_demo();
    let mut window = Window::open(&scratch, "cat recordings/demo.cast | tuirec play - --at middle");
    window.shows("two").shows("Space pause").send("q").exits(0);
    Window::open(&scratch, "tuirec show -").shows("standard input is a terminal").exits(2);
}

#[test]
fn an_unknown_extension_is_refused_and_nothing_is_written() {
    let scratch = with_demo();
    for name in ["x.mp4", "x.JPG", "x.webp", "x.html"] {
        scratch.tuirec(&["show", "demo", "-o", name]).exits(2).says(".txt, .ansi, .json, .svg and .png");
        assert!(!scratch.path(name).exists());
    }
    for name in ["x", "x.txt", "x.golden", "v1.2"] {
        scratch.tuirec(&["show", "demo", "-o", name]).succeeds();
        assert_eq!(scratch.read(name), "two\nthree\nfour\n");
    }
}

#[test]
fn a_header_with_no_size_is_shown_with_a_notice() {
    let scratch = with_demo();
    scratch.write("none.cast", DEMO.replace(r#"20,"rows":3"#, r#"0,"rows":0"#));
    scratch.tuirec(&["show", "none.cast"]).succeeds().prints("one\ntwo\nthree\n").says("drawn at 80x24");
}

/// A GIF's frames as a viewer shows them, each with its time in hundredths of a second.
#[cfg(feature = "images")]
fn frames(scratch: &Scratch, name: &str) -> Vec<(u16, Vec<Vec<[u8; 3]>>)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(std::fs::File::open(scratch.path(name)).unwrap()).unwrap();
    let mut lines = vec![vec![[0; 3]; decoder.width().into()]; decoder.height().into()];
    let mut frames = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        for (at, [rgb @ .., alpha]) in frame.buffer.as_chunks::<4>().0.iter().enumerate() {
            let [left, top, width] = [frame.left, frame.top, frame.width].map(usize::from);
            if *alpha > 0 {
                lines[top + at / width][left + at % width] = *rgb;
            }
        }
        frames.push((frame.delay, lines.clone()));
    }
    frames
}

#[test]
#[cfg(feature = "images")]
fn a_gif_starts_with_content_in_the_colours_of_the_theme_and_of_the_program() {
    let scratch = Scratch::without_git();
    let palette = "#000000:#aa0001:#000000:#000000:#000000:#000000:#000000:#000000";
    let header = json!({"version": 2, "width": 4, "height": 1, "theme": {"fg": "#010101", "bg": "#fdf6e3", "palette": palette}});
    let events = r#"[0, "o", "\u001b[2J"]
[3, "o", "█\u001b[91m█"]
[4, "o", "\u001b]11;#000080\u0007"]"#;
    scratch.write("a.cast", format!("{header}\n{events}"));
    scratch.tuirec(&["show", "a.cast", "-o", "a.gif"]).succeeds();
    let seen =
        frames(&scratch, "a.gif").into_iter().map(|(time, lines)| (time, [0, 15, 25].map(|x| lines[15][x])));
    let (text, red) = ([1, 1, 1], [0xaa, 0, 1]);
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [(100, [[0xfd, 0xf6, 0xe3], text, red]), (300, [[0, 0, 0x80], text, red])]
    );
    scratch.tuirec(&["show", "a.cast", "--at", "3s", "--format", "svg"]).prints("#aa0001");
}

#[test]
#[cfg(feature = "images")]
fn a_gif_shows_the_keys_for_a_moment_in_a_row_of_their_own() {
    let scratch = Scratch::without_git();
    let header = r#"{"version":3,"term":{"cols":20,"rows":1}}"#;
    scratch.write("a.cast", format!("{header}\n[0,\"o\",\"a\"]\n[1,\"i\",\"\\r\"]\n[2,\"o\",\"b\"]"));
    scratch.tuirec(&["show", "a.cast", "-o", "a.gif", "--keys"]).succeeds();
    let has_caption = |lines: &[Vec<[u8; 3]>]| lines[40].iter().any(|pixel| *pixel != lines[0][0]);
    let seen: Vec<_> =
        frames(&scratch, "a.gif").iter().map(|(time, lines)| (*time, has_caption(lines))).collect();
    assert_eq!(seen, [(100, false), (150, true), (50, false), (300, false)]);
}

#[test]
#[cfg(feature = "images")]
fn a_character_that_no_font_has_is_named() {
    let scratch = with_demo();
    scratch.write("odd.cast", DEMO.replace("four", "\u{10fffd}"));
    for name in ["a.png", "a.gif"] {
        scratch.tuirec(&["show", "odd.cast", "-o", name]).succeeds().says("(U+10FFFD)");
        assert_eq!(scratch.tuirec(&["show", "demo", "-o", name]).succeeds().stderr, "");
    }
}
