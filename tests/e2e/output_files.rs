//! Files that the user names as the place of some output.

use crate::support::Scratch;

fn with_recording() -> Scratch {
    let scratch = Scratch::new();
    scratch.record("a", "wait-exit", &["echo", "hi"]);
    scratch
}

#[test]
fn no_output_harms_a_recording_or_the_settings_under_any_name() {
    let scratch = with_recording();
    scratch.write("tuirec.toml", "version = 1\n");
    scratch
        .sh("ln -s recordings/a.cast link.txt; ln recordings/a.cast hard.txt; cp recordings/a.cast demo.json")
        .succeeds();
    scratch.sh("ln -s tuirec.toml settings.txt").succeeds();
    for file in ["recordings/a.cast", "link.txt", "hard.txt", "demo.json", "settings.txt"] {
        let before = scratch.read(file);
        for (line, code) in [
            // A probe never breaks its caller.
            ("probe --log FILE", 0),
            ("replay --junit FILE", 2),
            ("diff a a --markdown FILE", 2),
            ("show a --format text -o FILE", 2),
            ("audit show latest --html FILE", 2),
            ("run --exec 'debug FILE' -- cat", 2),
        ] {
            scratch.sh(&format!("tuirec {}", line.replace("FILE", file))).exits(code).says("would replace");
            assert_eq!(scratch.read(file), before, "{line}");
        }
    }
    scratch.sh("tuirec probe --log recordings/new.cast -- echo ran").succeeds().prints("ran");
    assert!(!scratch.path("recordings/new.cast").exists());
}

#[test]
fn trim_replaces_a_file_only_when_told_to_and_never_a_baseline() {
    let scratch = with_recording();
    scratch.write("notes.json", "mine");
    scratch.sh("tuirec trim a -o notes.json").exits(2).says("already exists").says("--overwrite");
    assert_eq!(scratch.read("notes.json"), "mine");
    scratch.sh("tuirec trim a -o notes.json --overwrite && tuirec replay notes.json").succeeds();
    for copy in ["notes.json", "recordings/a.cast"] {
        scratch.sh(&format!("tuirec trim notes.json -o {copy} --overwrite")).exits(2).says("would replace");
    }
}

#[test]
fn a_report_replaces_an_earlier_one_but_not_with_half_of_itself() {
    let scratch = with_recording();
    scratch.write("a.txt", "an earlier and longer screen");
    scratch.sh("tuirec show a -o a.txt").succeeds();
    assert_eq!(scratch.read("a.txt"), "hi\n");
    scratch.write("broken.cast", scratch.read("recordings/a.cast").replacen('\n', "\nnonsense\n", 1));
    scratch.sh("tuirec show broken.cast --format script -o a.txt").exits(2);
    assert_eq!(scratch.read("a.txt"), "hi\n");
}
