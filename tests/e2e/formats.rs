//! What earlier releases stored still opens, and files work as people save them.
//! Never edit tests/fixtures: add a new version beside the old one.

use crate::support::Scratch;

const CAST: &str = "recordings/all-features.cast";

fn project_v1() -> Scratch {
    let scratch = Scratch::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/project-v1/.");
    assert!(scratch.command("cp").args(["-r", fixture, "."]).status().unwrap().success());
    scratch
}

#[track_caller]
fn replays_whole(scratch: &Scratch) {
    let replay = scratch.sh("WORD=fixture-password tuirec replay --no-retry --json").succeeds().json();
    assert_eq!([&replay["results"][0]["steps"], &replay["results"][0]["checked"]], [8, 8]);
    assert_eq!(scratch.entries()[0]["labels"][0], "nightly");
}

#[test]
fn a_project_of_version_1_replays() {
    let scratch = project_v1();
    replays_whole(&scratch);
    assert_eq!(scratch.tuirec(&["audit", "probes", "--json"]).json()["argv"][0], "probed/call");
    scratch.tuirec(&["show", "all-features", "--at", "in"]).prints("16 letters, hello");
}

#[test]
fn windows_line_ends_a_byte_order_mark_and_blank_lines_change_nothing() {
    let scratch = project_v1();
    for file in [CAST, "tuirec.toml"] {
        scratch.write(file, format!("\u{feff}{}", scratch.read(file).replace('\n', "\r\n\r\n")));
    }
    replays_whole(&scratch);
}

#[test]
fn a_file_in_another_encoding_or_with_an_unknown_key_gets_its_cause_named() {
    let scratch = project_v1();
    let utf16 = |file| -> Vec<u8> {
        format!("\u{feff}{}", scratch.read(file)).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    scratch.write(CAST, utf16(CAST));
    scratch.tuirec(&["show", "all-features"]).exits(2).says(CAST).says("UTF-8");
    scratch.write("tuirec.toml", utf16("tuirec.toml"));
    scratch.tuirec(&["ls"]).exits(2).says("tuirec.toml").says("UTF-8");
    scratch.write("tuirec.toml", "mask = ['a']");
    scratch.tuirec(&["ls"]).exits(2).says("unknown field `mask`");
}

#[test]
fn a_closed_pipe_ends_the_output_quietly_and_keeps_the_exit_code() {
    let scratch = Scratch::new();
    scratch.sh("tuirec record a -- seq 5000").succeeds();
    for (arguments, code) in
        [(&["show", "a", "--scrollback"][..], 0), (&["replay", "--diff", "--no-audit", "--", "false"], 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scratch.tuirec_command(arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(code), ""));
    }
}

#[test]
fn a_recording_that_cannot_be_written_is_an_error_that_keeps_what_was() {
    let scratch = Scratch::new();
    scratch.write("taken", "");
    scratch.sh("tuirec record taken/a.cast -- touch started").exits(2).says("taken");
    assert!(!scratch.path("started").exists());
    // A limit on the size of files stands in for a full disk.
    scratch
        .sh("trap '' XFSZ; ulimit -f 4; tuirec record a -- sh -c 'echo first; sleep 0.1; seq 9000'")
        .exits(2)
        .prints("9000")
        .says("incomplete recording");
    scratch.tuirec(&["show", "a", "--scrollback"]).succeeds().prints("first");
}

#[test]
fn each_commands_help_has_an_example() {
    let scratch = Scratch::new();
    let mut commands = vec![String::new()];
    while let Some(command) = commands.pop() {
        let help = scratch.sh(&format!("tuirec {command} -h")).succeeds().stdout;
        assert!(help.contains("Example"), "tuirec {command}");
        // Commands come between the usage and the flags. Arguments start with a bracket.
        let listed = help.split_once("Usage:").unwrap().1.split_once("Options:").unwrap().0.lines();
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| name.starts_with(char::is_alphabetic));
        commands.extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
    }
}
