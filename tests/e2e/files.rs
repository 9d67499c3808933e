//! The files that a program leaves behind.

use insta::assert_snapshot;

use crate::support::{Ran, Scratch, Window};

const STEPS: &str = "wait-for ready; line go; wait-exit";

/// A program whose screen is always the same, and that runs `saving` after a line.
fn app(scratch: &Scratch, saving: &str) {
    scratch.script("app", &format!("echo ready; read line\n{saving}\necho saved"));
}

fn recorded_with(flags: &[&str], saving: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("fx/notes.txt", "milk\n");
    app(&scratch, saving);
    scratch
        .tuirec(&[&["record", "r", "--fixture", "fx", "--exec", STEPS], flags, &["--", "./app"]].concat())
        .succeeds();
    scratch
}

fn recorded(saving: &str) -> Scratch {
    recorded_with(&[], saving)
}

fn replay(scratch: &Scratch) -> Ran {
    scratch.tuirec(&["replay", "r", "--json"])
}

/// Replays another program, which must differ.
#[track_caller]
fn broken(scratch: &Scratch, saving: &str) -> String {
    app(scratch, saving);
    replay(scratch).exits(1).findings()
}

/// Shell that is true in the first of each `period` runs.
fn once_in(scratch: &Scratch, period: usize) -> String {
    let counter = scratch.home.join("runs");
    std::fs::write(&counter, "").unwrap();
    scratch.write("tuirec.toml", "writable = ['~/runs']");
    format!("echo >> {0}; [ $(($(wc -l < {0}) % {period})) = 1 ]", counter.display())
}

#[test]
fn a_program_that_saves_garbage_or_deletes_its_file_differs() {
    let scratch = recorded("echo eggs >> notes.txt");
    replay(&scratch).succeeds();
    assert_snapshot!(broken(&scratch, "echo junk >> notes.txt"), @"
    4 file: the file notes.txt differs
        milk
      - eggs
      + junk
    ");
    assert_snapshot!(broken(&scratch, "rm notes.txt"), @"
    4 file: the file notes.txt was removed
      - milk
      - eggs
    ");
    assert_snapshot!(broken(&scratch, ":"), @"
    4 file: the file notes.txt is no longer written
        milk
      - eggs
    ");
    assert_snapshot!(broken(&scratch, r"printf '\0\1' > notes.txt"), @"
    4 file: the file notes.txt differs
      - milk
      - eggs
      + (2 bytes, SHA-256 b413f47d13ee)
    ");
}

#[test]
fn modes_links_folders_and_strays_count() {
    let scratch =
        recorded("(umask 077; echo k > key); ln -s notes.txt last; mkdir out; mkfifo pipe; rm notes.txt");
    replay(&scratch).succeeds();
    assert_snapshot!(broken(&scratch, "echo k > key; ln -s key last; mkfifo pipe; : > core"), @"
    4 file: the file key has another mode: 600 -> 644
    4 file: the file last differs
      - (a link) notes.txt
      + (a link) key
    4 file: the file notes.txt is no longer removed
      + (5 bytes, not read)
    4 file: the file out is no longer created
      - (a folder)
    4 file: the file core is new
      + (an empty file)
    ");
}

#[test]
fn a_file_that_is_written_as_it_was_is_no_change_but_a_first_change_is() {
    let scratch = recorded_with(&["--setup", "echo a > made"], ":");
    app(&scratch, "echo milk > notes.txt; echo a > made");
    replay(&scratch).succeeds();
    assert_snapshot!(broken(&scratch, "echo silk > notes.txt; touch -d 2020-01-01T00:00:00Z notes.txt; echo b > made"), @"
    4 file: the file made was changed, which it was not in the recording
      - a
      + b
    4 file: the file notes.txt was changed, which it was not in the recording
      - milk
      + silk
    ");
}

#[test]
fn flags_choose_the_files() {
    let saving = |word: &str| {
        format!(
            "mkdir -p .git sub .home/.app; for f in .git/x sub/a.log .home/history .home/.app/rc; do echo {word} > $f; done"
        )
    };
    let scratch = recorded_with(&["--files", ".home/.app", "--ignore-files", "*.log"], &saving("old"));
    assert_snapshot!(broken(&scratch, &saving("new")), @"
    4 file: the file .home/.app/rc differs
      - old
      + new
    ");
    scratch.write("tuirec.toml", "ignore_files = ['rc']");
    replay(&scratch).succeeds();
    scratch
        .tuirec(&["run", "--files", "a[", "--exec", "quit", "--", "true"])
        .exits(2)
        .says("`a[` is not a valid glob");
}

#[test]
fn a_file_that_is_named_in_full_is_watched_also_under_cwd() {
    let scratch = Scratch::new();
    scratch.write("sub/.gitkeep", "");
    app(&scratch, "echo good > out.txt");
    scratch
        .sh(&format!(
            r#"tuirec record r --cwd sub --files "$(pwd -P)/sub/out.txt" --exec '{STEPS}' -- ./app"#
        ))
        .succeeds();
    assert_snapshot!(broken(&scratch, "echo bad > out.txt"), @"
    4 file: the file out.txt differs
      - good
      + bad
    ");
}

#[test]
fn with_no_fixture_a_named_file_counts_and_an_ignored_one_does_not() {
    let scratch = Scratch::new();
    app(&scratch, "echo good > out.txt; echo $$ > other");
    scratch
        .tuirec(&["record", "r", "--files", "*.txt", "--ignore-files=other", "--exec", STEPS, "--", "./app"])
        .succeeds();
    replay(&scratch).succeeds();
    // The file of the last run is still there, and must not stand in for this run's.
    assert_snapshot!(broken(&scratch, ":"), @"
    4 file: the file out.txt is no longer created
      - good
    ");
    assert_snapshot!(broken(&scratch, "echo bad > out.txt"), @"
    4 file: the file out.txt differs
      - good
      + bad
    ");
}

#[test]
fn masks_and_secrets_apply() {
    let scratch = Scratch::new();
    scratch.write("fx/.keep", "");
    app(&scratch, r#"echo "job $$ in $PWD for $PW: ok" > job-$$.txt"#);
    let record = format!(
        r"PW=hunter2secret tuirec record r --fixture fx --secret PW --mask 'job.\d+' --exec '{STEPS}' -- ./app"
    );
    scratch.sh(&record).succeeds();
    let replay = || scratch.sh("PW=another-longer-one tuirec replay r --no-retry --diff");
    replay().succeeds();
    app(&scratch, r#"echo "job $$ in $PWD for $PW: FAILED" > job-$$.txt"#);
    replay().exits(1).prints("FAILED");
    scratch.holds_nowhere("hunter2secret");
    scratch.holds_nowhere("another-longer-one");
}

#[test]
fn garbage_in_some_runs_is_a_difference() {
    let scratch = recorded("echo eggs > notes.txt");
    for period in [2, 3] {
        let saving = format!("echo eggs > notes.txt; {} && echo junk > notes.txt", once_in(&scratch, period));
        app(&scratch, &saving);
        let ran = scratch.tuirec(&["replay", "r"]).exits(1);
        ran.prints(&format!("the file notes.txt differs (in 2 of {} runs)", period + 1));
    }
}

#[test]
fn a_save_on_a_timer_is_waited_for() {
    let scratch = Scratch::new();
    scratch.write("fx/.keep", "");
    let autosave = |word: &str| format!("(sleep 0.5; echo {word} > draft) & read line; kill $! 2> /dev/null");
    app(&scratch, &autosave("good"));
    let steps = "wait-for ready; line go; wait 2s; line quit; wait-exit";
    scratch.tuirec(&["record", "r", "--fixture", "fx", "--exec", steps, "--", "./app"]).succeeds();
    scratch.tuirec(&["replay", "r", "--no-retry"]).succeeds();
    assert_snapshot!(broken(&scratch, &autosave("bad")), @"
    9 file: the file draft differs
      - good
      + bad
    ");
}

#[test]
fn an_accepted_run_carries_its_files_and_diff_compares_them() {
    let scratch = recorded("echo eggs > notes.txt");
    scratch.write("old.cast", scratch.read("recordings/r.cast"));
    app(&scratch, "echo flour > notes.txt");
    scratch.tuirec(&["replay", "r", "--update"]).prints("updated");
    replay(&scratch).succeeds();
    assert_snapshot!(scratch.tuirec(&["diff", "old.cast", "r", "--json"]).exits(1).findings(), @"
    4 file: the file notes.txt differs
      - eggs
      + flour
    ");
    assert!(broken(&scratch, "echo eggs > notes.txt").contains("- flour"));
}

#[test]
fn every_report_shows_the_diff() {
    let scratch = recorded("echo eggs > notes.txt");
    app(&scratch, "echo junk-17 > notes.txt");
    let flags = ["replay", "r", "--diff", "--junit", "j.xml", "--markdown", "m.md", "--html", "h.html"];
    scratch.tuirec(&flags).exits(1).prints("+ junk-17");
    for report in ["j.xml", "m.md", "h.html"] {
        assert!(scratch.read(report).contains("+ junk-17"), "{report}");
    }
    let id = scratch.entries()[0]["id"].as_str().unwrap().to_owned();
    scratch.tuirec(&["audit", "show", &id]).prints("+ junk-17");
}

#[test]
fn a_recording_typed_by_hand_and_a_named_session_have_files_too() {
    let scratch = Scratch::new();
    scratch.write("fx/.keep", "");
    app(&scratch, "echo $line > out");
    let mut window = Window::open(&scratch, "tuirec record hand --fixture fx -- ./app");
    window.shows("ready").press("go\r").exits(0);
    scratch.tuirec(&["session", "start", "s", "--fixture", "fx", "--", "./app"]).succeeds();
    scratch.tuirec(&["session", "do", "s", "wait-for ready; wait-idle; line go; wait-exit"]).succeeds();
    scratch.tuirec(&["session", "close", "s"]).succeeds();
    scratch.tuirec(&["replay"]).succeeds();
    app(&scratch, "echo junk > out");
    for name in ["hand", "s"] {
        scratch.tuirec(&["replay", name]).exits(1).prints("the file out differs");
    }
}

#[test]
fn format_2_is_stated_only_where_needed_and_format_1_gets_no_verdict_on_files() {
    let scratch = Scratch::new();
    scratch.write("fx/.keep", "");
    let record = |saving: &str| {
        app(&scratch, saving);
        let steps = "wait-idle; line go; wait-idle";
        scratch
            .tuirec(&["record", "r", "--overwrite", "--fixture", "fx", "--exec", steps, "--", "./app"])
            .succeeds();
        scratch.read("recordings/r.cast")
    };
    let cast = record("echo good > out");
    assert!(cast.contains(r#""format":2"#));
    let without_files: String =
        cast.split_inclusive('\n').filter(|line| !line.contains(r#", "l", "#)).collect();
    scratch.write("recordings/r.cast", without_files.replace(r#""format":2"#, r#""format":1"#));
    replay(&scratch).succeeds();
}

#[test]
fn with_no_fixture_harm_to_a_file_that_the_recording_left_alone_is_a_difference() {
    let scratch = Scratch::new();
    scratch.write("notes/other.txt", "kept\n");
    scratch.script("app", "echo ready; read line");
    scratch.record("r", "wait-for ready; line a; wait-exit", &["./app"]);
    let findings = |harm: &str| {
        scratch.script("app", &format!("echo ready; read line; {harm}"));
        scratch.tuirec(&["replay", "--json"]).findings()
    };
    assert!(findings("rm -r notes").contains("the file notes/other.txt was removed"));
    assert!(findings("echo junk > notes/other.txt").contains("the file notes/other.txt"));
    assert_eq!(findings("echo kept > notes/other.txt; echo new > cache"), "");
    assert_eq!(scratch.read("notes/other.txt"), "kept\n");
}

#[test]
fn with_no_fixture_what_a_setup_command_has_just_done_is_no_harm_and_hides_none() {
    let scratch = Scratch::new();
    scratch.write("kept", "k");
    scratch.script("app", r#"echo ready; read line; eval "$ALSO""#);
    let setup = "--setup 'rm -f cache; echo started >> log'";
    scratch
        .sh(&format!("tuirec record r {setup} --exec 'wait-for ready; line a; wait-exit' -- ./app"))
        .succeeds();
    scratch.write("cache", "c");
    scratch.tuirec(&["replay", "--repeat", "3"]).succeeds();
    scratch.tuirec(&["replay", "--env", "ALSO=rm kept"]).exits(1).prints("the file kept was removed");
    scratch.tuirec(&["replay", "--env", "ALSO=echo more >> log"]).exits(1).prints("the file log");
}

#[test]
fn with_no_fixture_a_program_that_clears_a_folder_may_remove_a_newer_file_there_and_no_other() {
    let scratch = Scratch::new();
    scratch.write("out/a.tmp", "a");
    scratch.write("kept", "k");
    scratch.script("app", "echo ready; read line; rm out/*.tmp $ALSO");
    scratch.record("r", "wait-for ready; line a; wait-exit", &["./app"]);
    scratch.write("out/b.tmp", "b");
    scratch.tuirec(&["replay", "--repeat", "3"]).succeeds();
    scratch.tuirec(&["replay", "--env", "ALSO=kept"]).exits(1).prints("the file kept was removed");
}
