//! Recordings for people: `tuirec trim`, pauses, tapes of VHS, and the text form.

use crate::support::{Scratch, Window};

fn with_demo() -> Scratch {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        r#"echo first; read a; printf '\033[2J\033[H\033[31m%s\n' second; read b; echo "got $b"; read c"#,
    );
    let steps = "line mistake; wait-for second; mark start; wait 400ms; line hunter2; wait-for got; mark stop; line; wait-exit";
    scratch.record("demo", steps, &["./app"]);
    scratch
}

fn seconds(scratch: &Scratch, name: &str) -> f64 {
    let events = scratch
        .read(name)
        .lines()
        .skip(1)
        .map(|line| line.parse::<serde_json::Value>().unwrap())
        .collect::<Vec<_>>();
    events.iter().map(|event| event[0].as_f64().unwrap()).sum()
}

#[test]
fn a_cut_starts_and_ends_with_the_screens_that_were_there_and_holds_nothing_else() {
    let scratch = with_demo();
    let screen = |name, at| scratch.tuirec(&["show", name, "--at", at, "--format", "json"]).succeeds().json();
    for (from, to) in [("start", "stop"), ("step:12", "step:14"), ("start", "end")] {
        scratch
            .tuirec(&["trim", "demo", "--from", from, "--to", to, "-o", "cut.cast", "--overwrite"])
            .succeeds()
            .says("no test");
        // Not by its time, since a key's echo may come in the same microsecond.
        scratch.sh("head -n 2 cut.cast > first.cast").succeeds();
        assert_eq!(screen("first.cast", "end"), screen("demo", from));
        assert_eq!(screen("cut.cast", "end"), screen("demo", to));
        assert!(!scratch.read("cut.cast").contains("first"));
    }
    scratch.sh("tuirec trim demo --from stop --to start -o x.cast").exits(2).says("--from comes after");
    scratch.sh("tuirec trim demo --from 1h -o x.cast").exits(2).says("--from comes after");
    scratch.sh("tuirec trim demo -o x.gif").exits(2).says("cannot make a .gif");
    scratch.sh("tuirec trim cut.cast -o cut.cast").exits(2).says("would replace");
    scratch.sh("tuirec trim cut.cast -o recordings/demo.cast").exits(2).says("would replace");
}

#[test]
fn a_copy_with_shorter_pauses_or_without_its_end_is_still_a_test() {
    let scratch = with_demo();
    let checked =
        |name| scratch.tuirec(&["replay", name, "--json"]).succeeds().json()["results"][0]["checked"].clone();
    scratch.sh("tuirec trim demo --idle-limit 0 -o quick.cast").succeeds();
    assert!(seconds(&scratch, "quick.cast") < seconds(&scratch, "recordings/demo.cast") - 0.3);
    assert_eq!(checked("quick.cast"), checked("demo"));

    scratch.sh("cat recordings/demo.cast | tuirec trim - --to stop -o short.cast.zst").succeeds();
    scratch.tuirec(&["replay", "short.cast.zst"]).succeeds();
    scratch.sh("sed -i s/got/lost/ app; tuirec replay short.cast.zst --timeout 1s").exits(1);
}

#[test]
fn a_redacted_copy_has_the_text_nowhere() {
    let scratch = with_demo();
    scratch.sh(r"tuirec trim demo --redact 'hunter\d' --redact 'ap+' -o public.cast").succeeds();
    insta::assert_snapshot!(scratch.tuirec(&["show", "public.cast"]).stdout, @r"
    second
    *******
    got *******
    ");
    let public = scratch.read("public.cast");
    assert!(!public.contains("app") && !public.contains("\"h\""), "{public}");
}

#[test]
fn a_tape_records_as_a_test_and_names_what_it_passes_over() {
    let scratch = Scratch::new();
    scratch.write(
        "setup.tape",
        r#"Hide Type@0ms 'echo hidden; sleep 0.3; printf "\033[2J\033[H"' Enter Wait Show"#,
    );
    let tape = "\u{feff}Output demo.gif\r\nSet Shell sh\r\nSet Theme 'Dracula'\r\nRequire sh\r\nEnv WHO 'you'\r\n\
        Source setup.tape\r\nType 'echo $WHOO' Backspace Enter\r\nWait+Screen /you/ Screenshot end.txt Ctrl+D";
    scratch.write("demo.tape", tape);
    let recorded = scratch.sh("tuirec record demo --script demo.tape").succeeds();
    recorded.says("Passed over in the tape: Output demo.gif, Set Theme.");
    assert_eq!(scratch.read("end.txt"), "> echo $WHO\nyou\n>\n");
    scratch.tuirec(&["replay"]).succeeds();
    let played = scratch.tuirec(&["play", "demo", "--speed", "100"]).succeeds().prints("you");
    assert!(!played.stdout.contains("hidden"), "{played}");

    scratch.write("needs.tape", "Require no-such-program Enter");
    scratch.sh("tuirec record needs --script needs.tape").exits(2).says("requires `no-such-program`");
}

#[test]
fn a_pause_leaves_out_its_keys_and_output_and_goes_on_with_the_screen_as_it_is() {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        r#"echo kept; read a; echo "private $a"; read b; printf '\033[2H\033[Jnow\n'; read c; echo "bye $c""#,
    );
    let mut window = Window::open(&scratch, "tuirec record a -- ./app");
    window.shows("kept").send("\x1cpxyzzy\r").shows("private xyzzy").send("\r").shows("now");
    window.send("\x1cpyou\r").shows("bye you").exits(0);
    assert!(window.has_received(b"\x1b]12;#ffb000\x07"));
    let cast = scratch.read("recordings/a.cast");
    assert!(!cast.contains("xyzzy") && !cast.contains("private") && cast.contains(r#""format":2"#), "{cast}");
    assert_eq!(scratch.tuirec(&["show", "a"]).stdout, "kept\nnow\nyou\nbye you\n");
    scratch.tuirec(&["replay"]).exits(2).prints("the recording was paused");
}

#[test]
fn the_text_form_names_colours_and_a_new_step_changes_no_other_line() {
    let scratch = Scratch::new();
    scratch.script("app", r#"printf '\033[1;32mok\033[m ok \033[38;5;208;44mhot\033[m\n'; while read a; do printf '\033[2H\033[J%s\n' $a; done"#);
    let text_of = |name, steps| {
        scratch.record(name, steps, &["./app"]);
        scratch.tuirec(&["show", name, "--format", "steps"]).succeeds().stdout
    };
    let (short, long) = (text_of("short", "paste 'b\n'"), text_of("long", "paste 'a\n'; paste 'b\n'"));
    let expected = r#"  |ok ok hot  {bold green: "ok"; orange (#ff8700) on blue: "hot"}
> "b" Enter
the end
  |b
still running (ended by end)
"#;
    assert_eq!(short.split_once("\n\n").unwrap().1, expected);
    let mut lines_of_long = long.lines();
    assert!(short.lines().all(|line| lines_of_long.any(|kept| kept == line)), "{long}");
}

#[test]
fn the_text_form_beside_a_recording_is_kept_current_and_a_stale_one_fails_the_replay() {
    const TEXT: &str = "recordings/a.cast.txt";
    let scratch = Scratch::new();
    scratch.record("a", "wait-exit", &["echo", "old"]);
    assert!(!scratch.path(TEXT).exists());
    scratch.write("tuirec.toml", "text_form = true");
    scratch.sh("tuirec replay").exits(2).prints("a.cast.txt is missing");
    scratch.sh("tuirec replay --update && tuirec record b -- echo new && tuirec replay").succeeds();
    scratch.write(TEXT, scratch.read(TEXT).replace('\n', "\r\n"));
    scratch.sh("tuirec replay").succeeds();
    scratch.write(TEXT, scratch.read(TEXT).replace("|old", "|other"));
    scratch.sh("tuirec replay").exits(2).prints("a.cast.txt does not match its recording");
    scratch.sh("tuirec replay a --update -- echo new").succeeds();
    assert!(scratch.read(TEXT).contains("  |new\n"));
}

#[test]
fn files_state_and_assertions_are_in_the_text_form_and_a_cut_says_that_it_loses_the_files() {
    let scratch = Scratch::new();
    scratch.write("fx/list", "milk\n");
    scratch.script(
        "app",
        r#"echo '{"n":1}' > s.json; echo ready; read a; echo eggs >> list; echo saved; read b"#,
    );
    let steps = "expect ready; mark m; line; wait-for saved";
    scratch.sh(&format!("tuirec record a --fixture fx --state s.json --exec '{steps}' -- ./app")).succeeds();
    let text = scratch.sh("tuirec show a --format steps").stdout;
    for part in
        ["asserts: expect ready\n", "state\n  +{\n  +  \"n\": 1\n", "file changed: list\n", "\n  +eggs\n"]
    {
        assert!(text.contains(part), "{part}\n{text}");
    }
    scratch.sh("tuirec trim a --to m -o cut.cast && tuirec replay cut.cast").succeeds().says("compares none");
}

#[test]
fn a_recording_that_the_suite_links_to_is_not_replaced() {
    let scratch = with_demo();
    scratch
        .sh("cp recordings/demo.cast shared.cast && ln -s ../shared.cast recordings/linked.cast")
        .succeeds();
    for copy in ["recordings/linked.cast", "shared.cast"] {
        scratch.tuirec(&["trim", "demo", "--to", "start", "-o", copy]).exits(2).says("would replace");
        assert_eq!(scratch.read("shared.cast"), scratch.read("recordings/demo.cast"));
    }
}
