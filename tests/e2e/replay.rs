//! `tuirec replay` against real programs: what it must catch, and what it must let pass.

use crate::support::{Scratch, Window, differences, is_alive, quirky};

const TOUR: &str = "key j p j l q; wait-exit";

#[test]
#[cfg_attr(tuirec_fallback, ignore = "it has to know what the program waits for")]
fn each_seeded_regression_is_caught_at_its_step() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "", TOUR);
    let same = scratch.tuirec(&["replay", "--json"]).succeeds().json();
    assert_eq!((&same["verdict"], &same["results"][0]["checked"]), (&"same".into(), &6.into()));
    let crash_file = format!("CRASH_FILE={}", scratch.home.join("crashed").display());
    for (regression, first) in [
        ("text", "1 text"),
        ("wide", "1 text"),
        ("colour", "1 style"),
        ("attribute", "1 style"),
        ("cursor", "1 cursor"),
        ("popup", "3 text"),
        ("scrolled", "5 scrollback"),
        ("exit", "6 exit"),
        ("signal", "6 exit"),
        ("hang", "3 timeout"),
    ] {
        let ran = scratch.replay_changed(&["--json", "--env", &format!("QUIRKS={regression}")]).exits(1);
        assert_eq!(differences(&ran)[0], first, "{regression}");
    }
    let crash = ["replay", "--writable=..", "--json", "--env", "QUIRKS=crash-once", "--env", &crash_file];
    assert!(differences(&scratch.tuirec(&crash).exits(1)).contains(&"3 exit".to_owned()));
    scratch.tuirec(&crash).succeeds();
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn the_diff_names_the_step_the_keys_the_cells_and_the_next_command() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "", TOUR);
    let ran = scratch.replay_changed(&["--diff", "--env", "QUIRKS=colour,popup", "--label", "v2"]).exits(1);
    let expected = r#"
  step 1, before any key
  style differs in 1 row: green -> yellow  (- recorded, + now)
     0 │Quirky, a list of things to choose from
  -  1 │> apples
  +  1 │> apples
       │^ ^^^^^^ green -> yellow
     2 │  pears
     3 │  世界

  step 3, after "jp"
  text differs in 1 row  (- recorded, + now)
     2 │> pears
     3 │  世界
  -  4 │[ Saved ]
       │  ^
  +  4 │[ Not saved ]
       │  ^^^^^
     5 │read p
     6 │

2 changes
  6caa0640  `Saved` -> `Not saved` in a, step 3
  c5f408ac  style: green -> yellow in a, step 1
  Hint: if this change is intended, accept it with `tuirec review`
"#;
    assert_eq!(ran.stdout.split_once('\n').unwrap().1, expected);
    scratch.git(&["log", "tuirec/audit"]).prints("replay: DIFFERS a [v2]").prints("green -> yellow");
    scratch.sh("tuirec diff a .tuirec/pending/*.cast").exits(1).prints("[ Not saved ]");
}

#[test]
fn many_differences_of_one_kind_do_not_crowd_out_another() {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        "echo a banner with enough words; for n in $(seq 12); do read line; echo $1$n; done; exit $2",
    );
    scratch.record("a", &"key Enter;".repeat(12), &["./app", "old", "0"]);
    scratch
        .replay_changed(&["--keep-going", "--", "./app", "new", "3"])
        .exits(1)
        .prints("exit status 3")
        .prints("more differences");
}

#[test]
fn the_time_that_drawing_a_flood_takes_is_not_the_programs() {
    let scratch = Scratch::new();
    scratch.tuirec(&["record", "a", "--", "seq", "400000"]).succeeds();
    // As if the recorder's machine had been far faster than this one.
    scratch.sh(r"sed 's/^\[[0-9.]*,/[0,/' recordings/a.cast > fast.cast").succeeds();
    scratch.tuirec(&["replay", "fast.cast", "--no-retry", "--timeout", "500ms"]).succeeds();
}

#[test]
fn the_cursor_position_gets_one_right_answer() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "", "key ?; wait-for '3;7R'; key q");
    assert_eq!(scratch.data_of("a", "a"), ["\x1b[3;7R"]);
    scratch.tuirec(&["replay", "--no-retry"]).succeeds();
}

#[test]
fn an_arrow_is_one_read_and_escape_then_a_key_are_two() {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        r"stty raw -echo; printf ready; for i in 1 2 3; do dd bs=9 count=1 2>&-; echo .; done | od -An -c",
    );
    Window::open(&scratch, "tuirec record a -- ./app")
        .shows("ready")
        .press("\x1b[A")
        .press("\x1b")
        .press("j")
        .exits(0);
    scratch.tuirec(&["show", "a"]).prints(r"033   [   A   .  \n 033   .  \n   j   .");
    scratch.tuirec(&["replay", "--no-retry"]).succeeds();
}

#[test]
fn a_program_that_takes_fast_keys_for_a_paste_still_gets_its_enter() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "paste", "key i; line hello; expect submitted; key q");
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn a_program_that_drops_type_ahead_needs_no_second_run() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "deaf", "key p; wait 1s; key j q");
    scratch.tuirec(&["replay", "--no-retry"]).succeeds();
}

#[test]
fn a_half_typed_command_is_not_run_by_the_end_of_a_replay() {
    let scratch = Scratch::new();
    scratch.record("a", "type touch marker", &["sh"]);
    scratch.tuirec(&["replay"]).succeeds();
    assert!(!scratch.path("marker").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_children_of_one_run_are_no_zombies_in_the_next() {
    let scratch = Scratch::new();
    let zombies = r#"cat /proc/[0-9]*/stat 2> /dev/null | grep -c "(sleep) Z $PPID ""#;
    scratch.script("app", &format!("echo zombies: $({zombies}); sleep 600 & echo ready; read _"));
    scratch.record("r", "expect 'zombies: 0'; expect ready; wait-idle", &["./app"]);
    scratch.tuirec(&["replay", "r", "--repeat", "3", "--jobs", "1"]).succeeds();
}

#[test]
fn a_program_that_ignores_signals_is_gone_with_its_children_after_a_time_out() {
    let scratch = Scratch::new();
    scratch.record("a", "wait-exit", &["echo", "hi"]);
    scratch.script(
        "stubborn",
        "trap '' HUP TERM; echo hi; sleep 600 & a=$!; setsid sleep 600 & echo $$ $a $! >> pids; wait",
    );
    let ran = scratch.replay_changed(&["--json", "--writable=.", "--", "./stubborn"]).exits(1);
    assert_eq!(differences(&ran), ["1 timeout", "1 assertion"]);
    assert_eq!(scratch.read("pids").split_whitespace().map(is_alive).collect::<Vec<_>>(), [false; 6]);
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "it has to know what the program waits for")]
fn random_delays_are_same_fifty_times_of_fifty() {
    let scratch = Scratch::new();
    scratch.write("fixture/.gitkeep", "");
    // A fixed delay amid the random ones. Beside two that happened to be short, long ones would rightly count as lag.
    let record = [
        "record",
        "0",
        "--fixture",
        "fixture",
        "--env",
        "QUIRKS=delayed",
        "--exec",
        "key j p q; wait-exit",
        "--",
    ];
    scratch.tuirec(&[&record[..], &[&quirky()]].concat()).succeeds();
    scratch.sh("for i in $(seq 49); do cp recordings/0.cast recordings/$i.cast; done").succeeds();
    scratch
        .tuirec(&["replay", "--jobs", "10", "--env", "QUIRKS=slow"])
        .succeeds()
        .prints("50 recordings: 50 same");
}

#[test]
fn a_resize_through_a_wide_character_replays() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "", "resize 3x24; key j; resize 2x2; resize 80x24; key q");
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn a_recording_passes_in_another_clone_under_another_user_locale_and_zone() {
    let (here, there) = (Scratch::new(), Scratch::without_git());
    here.write("fixture/notes", "kept\n");
    here.script(
        "bin/app",
        r#"echo "$0 $PWD $HOME $USER $LANG $TERM"; date -d @0; ls -l notes | cut -c1-10; cat notes made"#,
    );
    here.sh("cd bin && USER=one TZ=Asia/Tokyo tuirec record a --fixture ../fixture --setup 'echo set up > made' --exec wait-exit -- ./app")
        .succeeds();
    here.command("cp").arg("-r").arg(&here.root).arg(there.path("longer name")).status().unwrap();
    there.sh("cd 'longer name/fixture' && umask 077 && USER=two LANG=C TZ=America/Lima TERM=dumb tuirec replay --diff").succeeds();
}

#[test]
fn what_varies_gets_a_suggestion_and_passes_under_each_kind_of_mask() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "pid", "key j q");
    scratch.replay_changed(&[]).exits(1).prints("add --preset pid");
    for mask in [["--mask", r"pid \d+"], ["--preset", "pid"], ["--mask-rect", "4,0,20x1"]] {
        scratch.tuirec(&[&["replay"], &mask[..]].concat()).succeeds();
    }
    scratch.tuirec(&["stabilize", "a"]).succeeds().prints("--mask");
    scratch.tuirec(&["replay"]).succeeds();
    scratch.replay_changed(&["--env", "QUIRKS=pid,text"]).exits(1);
}

#[test]
fn a_masked_spinner_blocks_nothing() {
    let scratch = Scratch::new();
    scratch.write("tuirec.toml", "masks = [{ row = 0, col = 59, width = 1, height = 1 }]");
    scratch.record_quirky("a", "spinner", "key j k q");
    scratch.tuirec(&["replay", "--no-retry"]).succeeds().prints("4 of 4 steps checked");
}

#[test]
fn another_recorders_cast_replays_with_its_replies_told_from_its_keys() {
    let scratch = Scratch::new();
    scratch.script("app", r"stty raw -echo; printf '\033[c'; head -c7 > /dev/null; printf 'key? '; head -c1");
    let events = r#"[0.1,"o","\u001b[c"]
        [0.11,"i","\u001b[?1;2c"]
        [0.12,"o","key? "]
        [1.0,"i","z"]
        [1.01,"o","z"]"#;
    scratch.write(
        "old.cast",
        format!("{}\n{events}", r#"{"version":2,"width":80,"height":24,"command":"./app"}"#),
    );
    scratch.tuirec(&["replay", "old.cast", "--no-retry"]).succeeds().prints("2 of 2 steps");
}

#[test]
fn watching_shows_the_program_and_gives_the_terminal_back() {
    let scratch = Scratch::new();
    scratch.record_quirky("a", "", TOUR);
    let mut window = Window::open(&scratch, "tuirec replay --watch");
    window.exits(0);
    assert!(window.has_received(b"[ Saved ]") && !window.text().contains("Quirky"));
}

#[test]
fn the_shipped_recordings_replay() {
    let scratch = Scratch::new();
    let mut copy = scratch.command("cp");
    copy.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-r", "recordings", "examples"]).arg(&scratch.root);
    assert!(copy.status().unwrap().success());
    scratch.tuirec(&["replay", "--diff"]).succeeds().prints("2 recordings: 2 same");
}

#[test]
fn what_a_killed_run_left_in_the_temporary_folder_is_private_and_is_cleared() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    scratch.write("tmp/.keep", "");
    // Once tuirec has sent a key, its folder is complete.
    scratch.script("app", r#"echo hello; read line; if [ "$KILL" ]; then kill -KILL $PPID; fi"#);
    scratch.record("a", "key Enter; wait-exit", &["./app"]);
    let record = "record a --env KILL=1 --overwrite --exec 'key Enter; wait-exit' -- ./app";
    for killed in ["replay a --env KILL=1", record] {
        scratch.sh(&format!("TMPDIR=$PWD/tmp tuirec {killed}; true"));
        let left =
            std::fs::read_dir(scratch.path("tmp")).unwrap().map(|entry| entry.unwrap().metadata().unwrap());
        let modes: Vec<_> = left.filter(|it| it.is_dir()).map(|it| it.permissions().mode() & 0o777).collect();
        assert_eq!(modes, [0o700], "{killed}");
        scratch.sh("TMPDIR=$PWD/tmp tuirec replay a").succeeds();
        assert_eq!(scratch.sh("ls -A tmp").stdout, ".keep\n");
    }
}
