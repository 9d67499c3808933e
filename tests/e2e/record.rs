//! `tuirec record`, at a terminal and without one.

use rustix::process::Signal;

use crate::support::{Scratch, Window, is_alive, kill, quirky, wait_until};

#[test]
fn a_character_split_between_writes_is_whole_in_the_cast() {
    let scratch = Scratch::new();
    scratch.sh(r#"tuirec record a -- sh -c "printf '\342\202'; sleep 0.1; printf '\254'""#).succeeds();
    assert_eq!(scratch.data_of("a", "o"), ["€"]);
}

#[test]
fn bytes_that_are_not_utf8_pass_both_ways_and_are_sent_again() {
    let scratch = Scratch::new();
    scratch.script("app", r"stty raw -echo; printf '\377ready'; head -c1 | od -An -tx1");
    let mut window = Window::open(&scratch, "tuirec record a -- ./app");
    window.shows("ready").press([0xe9]).shows(" e9").exits(0);
    assert!(window.has_received(b"\xffready"));
    assert_eq!(scratch.data_of("a", "b"), [r#"[{"hex":"e9"}]"#]);
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn the_last_output_is_never_lost() {
    let scratch = Scratch::new();
    scratch.sh("for i in $(seq 200); do tuirec record $i --no-audit -- printf done || exit; done").succeeds();
    for number in 1..=200 {
        let mut events = scratch.events(&number.to_string());
        events.retain(|(code, _)| code != "n" && code != "l");
        assert_eq!(events, [("o".into(), "done".into()), ("x".into(), "0".into())]);
    }
    scratch.tuirec(&["record", "long", "--", "seq", "100000"]).succeeds();
    assert!(scratch.data_of("long", "o").concat().ends_with("99999\r\n100000\r\n"));
    assert_eq!(scratch.events("long").last().unwrap().0, "x");
}

#[test]
fn a_pasted_megabyte_arrives_whole_at_record_and_at_replay() {
    let scratch = Scratch::new();
    let paste: String = (0..131_072).map(|number| format!("{number:07}\n")).collect();
    // Under such a flood the kernel drops some of its own echo, so only what `cat` got is certain.
    scratch.script("app", r"stty -echo -icanon; echo ready; head -c 1048576 | tee got; echo end");
    Window::open(&scratch, "tuirec record a -- ./app").shows("ready").press(&paste).shows("end").exits(0);
    assert!(scratch.read("got") == paste);
    scratch.write("got", "");
    scratch.tuirec(&["replay", "--diff", "--writable", "got"]).succeeds();
    assert!(scratch.read("got") == paste);
}

#[test]
fn a_background_child_that_keeps_the_terminal_does_not_keep_the_recorder() {
    let scratch = Scratch::new();
    scratch.script("app", "trap '' HUP; sleep 600 & echo $! > child; echo bye");
    Window::open(&scratch, "tuirec record a -- ./app").exits(0);
    let child = scratch.read("child");
    assert!(is_alive(&child), "what a person leaves in the background lives on");
    kill(child, Signal::KILL);
    assert_eq!(scratch.data_of("a", "x"), ["0"]);
}

#[test]
fn a_signal_gives_the_terminal_back_and_leaves_a_cast_that_replays() {
    for signal in [Signal::TERM, Signal::HUP] {
        let scratch = Scratch::new();
        scratch.write("fixture/.gitkeep", "");
        scratch.script("app", r#"printf '\033[?1049hready'; echo $PPID > "$1"; exec cat"#);
        let mut window =
            Window::open(&scratch, r#"tuirec record a --fixture fixture -- ./app "$PWD/recorder""#);
        window.shows("ready");
        kill(scratch.await_line("recorder"), signal);
        window.exits(2);
        assert!(!window.is_on_alternate_screen());
        assert_eq!(scratch.data_of("a", "e"), ["signal"]);
        scratch.tuirec(&["replay", "--writable", "recorder"]).succeeds();
    }
}

#[test]
fn a_signal_at_start_up_or_a_missing_program_leaves_the_terminal_as_it_was() {
    let scratch = Scratch::new();
    Window::open(&scratch, "tuirec record a -- sh -c 'kill $PPID; sleep 60'").exits(2);
    scratch.tuirec(&["show", "a"]).succeeds();
    Window::open(&scratch, "tuirec record b -- no-such-program").shows("not found on PATH").exits(2);
    assert!(!scratch.path("recordings/b.cast").exists());
}

#[test]
fn with_no_terminal_late_output_is_recorded_at_a_real_size_without_spinning() {
    let scratch = Scratch::new();
    // The recorder's voluntary and forced context switches, and its time on a processor in ticks.
    scratch.script(
        "app",
        r#"turns() { awk '/ctxt/ { n += $2 } END { print n }' /proc/$PPID/status; }
        ticks() { awk '{ print $14 + $15 }' /proc/$PPID/stat; }
        a=$(turns) b=$(ticks); sleep 1; echo $(($(turns) - a + $(ticks) - b)); stty size"#,
    );
    scratch.tuirec(&["record", "a", "--", "./app"]).succeeds();
    let shown = scratch.tuirec(&["show", "a"]).stdout;
    let (activity, size) = shown.split_once('\n').unwrap();
    assert!(activity.parse::<u32>().unwrap() < 30, "{shown}");
    assert_eq!(size, "24 80\n");
}

#[test]
fn a_resize_is_one_event_and_replays_at_its_step() {
    let scratch = Scratch::new();
    scratch.script("app", "echo ready; while read line; do stty size; done");
    let mut window = Window::open(&scratch, "tuirec record a -- ./app");
    window.shows("ready").press("\r").shows("24 80").resize(60, 20);
    wait_until("the resize is recorded", || scratch.read("recordings/a.cast").contains("60x20"));
    window.press("\r").shows("20 60").press("\x04").exits(0);
    assert_eq!(scratch.data_of("a", "r"), ["60x20"]);
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn the_terminals_replies_are_no_keys_and_replay_answers_as_it_did() {
    let scratch = Scratch::new();
    scratch.script("app", r"stty raw -echo; printf '\033[casked'; head -c7 | tr -d '\033'; head -c1");
    let mut window = Window::open(&scratch, "tuirec record a -- ./app");
    window.shows("asked").send("\x1b[?1;2c").shows("[?1;2c").press("k").exits(0);
    assert_eq!(
        (scratch.data_of("a", "a"), scratch.data_of("a", "i")),
        (vec!["\x1b[?1;2c".into()], vec!["k".into()])
    );
    scratch.tuirec(&["replay", "--no-retry"]).succeeds();

    for viewer in ["tuirec show a --format ansi", "tuirec play a --speed 20"] {
        let mut window = Window::open(&scratch, viewer);
        window.exits(0);
        assert!(window.has_received(b"asked") && !window.has_received(b"\x1b[c"), "{viewer}");
    }
}

#[test]
fn the_recorders_keys_work_also_with_kitty_keys_on() {
    let scratch = Scratch::new();
    let mut window = Window::open(&scratch, &format!("tuirec record a --env QUIRKS=kitty -- '{}'", quirky()));
    window.shows("apples").press("\x1b[92;5u").press("m").press("\x1c").press("\x1c").shows(r"read \u{1c}");
    window.press("q").exits(0);
    assert_eq!(scratch.data_of("a", "m"), ["mark-1"]);
}

#[test]
fn a_recording_is_replaced_only_on_request_and_only_by_a_program_that_starts() {
    let scratch = Scratch::new();
    scratch.sh("tuirec record a -- echo one").succeeds();
    scratch.sh("tuirec record a -- echo two").exits(2).says("--overwrite");
    scratch.sh("tuirec record a --overwrite -- ./missing").exits(2);
    scratch.tuirec(&["show", "a"]).prints("one");
    scratch.sh("tuirec record a --overwrite --return --format v2 -- sh -c 'echo two; exit 7'").exits(7);
    assert!(scratch.read("recordings/a.cast").starts_with(r#"{"version":2,"#));
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn a_killed_recorder_leaves_a_cast_that_shows_and_never_passes() {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        "echo so far; until grep -q far recordings/a.cast; do sleep 0.01; done; kill -9 $PPID",
    );
    scratch.tuirec(&["record", "a", "--", "./app"]);
    scratch.tuirec(&["show", "a"]).succeeds().prints("so far").says("incomplete");
    scratch.tuirec(&["replay"]).exits(2).prints("incomplete");
}

#[test]
fn a_recording_that_a_failing_rust_test_leaves_never_passes() {
    let scratch = Scratch::new();
    let start = |name: &str| {
        let command = tuirec::Command::new("sh").args(["-c", "echo broken; cat"]);
        let mut terminal = command.current_dir(&scratch.root).record(name).start().unwrap();
        terminal.run("wait-for broken").unwrap();
        terminal
    };
    start("failed").run("expect fine").unwrap_err();
    std::panic::catch_unwind(|| assert_eq!(start("panicked").screen().text(), "fine")).unwrap_err();
    let mut recovered = start("recovered");
    recovered.run("expect fine").or_else(|_| recovered.run("expect broken")).unwrap();
    drop(recovered);

    for name in ["failed", "panicked"] {
        scratch.tuirec(&["replay", name]).exits(2).prints("the recording failed");
    }
    scratch.tuirec(&["replay", "recovered"]).succeeds();
}

#[test]
fn a_failing_rust_test_leaves_the_earlier_recording_in_its_place() {
    let scratch = Scratch::new();
    scratch.record("a", "wait-exit", &["echo", "good"]);
    let good = scratch.read("recordings/a.cast");
    let command = tuirec::Command::new("sh").args(["-c", "echo newer; cat"]).current_dir(&scratch.root);
    let start = || {
        let mut terminal = command.clone().record("a").start().unwrap();
        terminal.run("wait-for newer").unwrap();
        terminal
    };
    start().run("expect fine").unwrap_err();
    std::panic::catch_unwind(|| assert_eq!(start().screen().text(), "fine")).unwrap_err();
    let mut finished = start();
    finished.run("expect fine").unwrap_err();
    finished.finish().unwrap();
    let running = start();
    assert_eq!(scratch.read("recordings/a.cast"), good);
    scratch.tuirec(&["show", ".tuirec/failed/a.cast"]).succeeds().prints("newer");

    drop(running);
    scratch.sh("tuirec replay a && tuirec show a").succeeds().prints("newer");
    scratch.write("notes.txt", "mine");
    assert!(command.record("notes.txt").start().unwrap_err().message().contains("no recording"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_that_a_person_leaves_is_named_and_one_that_they_stop_is_gone() {
    let scratch = Scratch::new();
    let app = r#"daemon() { (env -i setsid sh -c 'echo $$ > $0; exec sleep 600' $1 < /dev/null > /dev/null 2>&1 &)
            until [ -s $1 ] && grep -q sleep /proc/$(cat $1)/comm; do sleep 0.01; done; }
        daemon stopped; kill $(cat stopped); while kill -0 $(cat stopped) 2> /dev/null; do sleep 0.01; done
        daemon left; exit 3"#;
    scratch.script("app", app);
    Window::open(&scratch, "tuirec record a --return -- ./app 2> said").exits(3);
    let (pid, said) = (scratch.read("left"), scratch.read("said"));
    assert!(is_alive(&pid));
    kill(&pid, Signal::KILL);
    assert!(said.contains(&format!("has left running: sleep (pid {})\n", pid.trim())), "{said}");
}
