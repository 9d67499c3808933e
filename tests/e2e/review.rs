//! Reviewing changes, not recordings.

use insta::assert_snapshot;

use crate::support::{Scratch, Window};

/// A list with a title in a border. With `bug`, it counts the item `x7` twice.
fn write_app(scratch: &Scratch, title: &str, bug: bool) {
    let extra = if bug { r#"[ "$item" = x7 ] && n=2"# } else { ":" };
    let border = "─".repeat(20 - title.len());
    let list =
        format!("echo '{title} of today {border}┐'; echo type an item to add it; read item; n=1; {extra}");
    scratch.script("app", &format!("{list}; echo the list has $n of $item; read end"));
}

/// The title has changed in all of the recordings `r1`, `r2` and so on, and a bug shows in `r7`.
fn suite(numbers: impl IntoIterator<Item = usize>) -> Scratch {
    let scratch = Scratch::new();
    write_app(&scratch, "Tasks", false);
    for number in numbers {
        scratch.record(&format!("r{number}"), &format!("line x{number}; key Enter; wait-exit"), &["./app"]);
    }
    write_app(&scratch, "Reminders", true);
    scratch
}

fn change_ids(scratch: &Scratch, line: &str) -> Vec<String> {
    let changes = scratch.sh(line).exits(1).json()["changes"].clone();
    changes.as_array().unwrap().iter().map(|change| change["id"].as_str().unwrap().to_owned()).collect()
}

fn failing(scratch: &Scratch) -> Vec<String> {
    let results = scratch.tuirec(&["replay", "--json", "--no-audit"]).json()["results"].clone();
    let differing = results.as_array().unwrap().iter().filter(|result| result["verdict"] != "same");
    differing.map(|result| result["recording"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn a_header_that_changed_in_16_recordings_is_accepted_and_the_bug_in_one_still_fails() {
    let scratch = suite(1..=16);
    let ran = scratch.tuirec(&["replay", "--diff", "--markdown", "out.md"]).exits(1);
    let lead = ran.stdout.split("\n\n").next().unwrap();
    assert_snapshot!(lead, @r"
    2 changes
      2fa15b52  `Tasks` -> `Reminders` in 16 recordings
      7f09de05  `1` -> `2` in r7, step 4
    ");
    assert_eq!(ran.stdout.matches("│Reminders of today").count(), 2, "only r1 and r7 show screens\n{ran}");
    assert_snapshot!(scratch.read("out.md").lines().take(6).collect::<Vec<_>>().join("\n"), @r"
    ## ❌ tuirec: 16 recordings: 16 different

    | Change | What | Where |
    |---|---|---|
    | `2fa15b52` | `` `Tasks` -> `Reminders` `` | `16 recordings` |
    | `7f09de05` | `` `1` -> `2` `` | `r7, step 4` |
    ");

    let header = lead.lines().nth(1).unwrap().split_whitespace().next().unwrap();
    scratch
        .tuirec(&["review", "--accept", header, "-m", "Tasks are now Reminders"])
        .succeeds()
        .says("Still failing, with changes that are not accepted: r7.");
    let entry = &scratch.entries()[0];
    assert_eq!(entry["message"], "accepted: Tasks are now Reminders");
    assert_eq!(entry["recordings"].as_array().unwrap().len(), 15);
    assert_eq!(failing(&scratch), ["r7"]);
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn a_change_has_one_id_in_any_selection_and_an_unknown_id_accepts_nothing() {
    let scratch = suite([1, 2, 7]);
    let all = change_ids(&scratch, "tuirec replay --json");
    assert_eq!(change_ids(&scratch, "tuirec replay r2 --json"), all[..1]);
    assert_eq!(change_ids(&scratch, "tuirec replay r7 --json"), all);
    scratch.tuirec(&["review", "--accept", &all[0], "--accept", "0badc0de"]).exits(2).says("0badc0de");
    scratch.tuirec(&["review", "--accept", &all[1]]).succeeds();
    assert_eq!(failing(&scratch), ["r1", "r2", "r7"]);
    scratch.tuirec(&["review", "--accept", &all[0], "--accept", &all[1]]).succeeds();
    assert_eq!(failing(&scratch), [""; 0]);
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn on_a_terminal_it_asks_about_each_change_once() {
    let scratch = suite([1, 2, 7]);
    scratch.tuirec(&["replay"]).exits(1);
    assert!(!scratch.git(&["status", "--porcelain"]).stdout.contains(".tuirec"));
    scratch.tuirec(&["review"]).exits(2).prints("the list has 2 of x7").says("--accept-all");
    Window::open(&scratch, "tuirec review").shows("(1/2)").send("s\r").shows("(2/2)").send("q\r").exits(0);
    let mut window = Window::open(&scratch, "tuirec review");
    window
        .shows("Reminders of today")
        .shows("(1/2)")
        .send("a\r")
        .shows("has 2 of x7")
        .shows("(2/2)")
        .send("r\r")
        .exits(0);
    let decisions = scratch.entries()[..2].iter().map(|it| it["message"].clone()).collect::<Vec<_>>();
    assert_eq!(decisions, ["rejected", "accepted"]);
    scratch.tuirec(&["review"]).succeeds().says("Nothing is waiting");
    assert_eq!(failing(&scratch), ["r7"]);
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "with no private view, a run stops at its first mismatch")]
fn a_run_of_ci_is_accepted_in_another_clone() {
    let scratch = suite([1, 2, 7]);
    scratch.git(&["add", "."]).succeeds();
    scratch.git(&["commit", "-qm", "Rename tasks"]).succeeds();
    let clones =
        "git clone -q --bare . ../origin && for it in ci mine yours; do git clone -q ../origin ../$it; done";
    scratch.sh(clones).succeeds();
    let ran = scratch.sh("cd ../ci && CI=true tuirec replay; tuirec audit sync").succeeds();
    let header = ran.stdout.lines().nth(1).unwrap().split_whitespace().next().unwrap();
    let hinted = ran.stdout.split("in your clone: `").nth(1).unwrap().split('`').next().unwrap();

    let lines =
        [format!("cd ../mine && {hinted}"), "cd ../yours && tuirec audit sync && tuirec review".to_owned()];
    for line in lines {
        // Nothing is run, so the reviewer needs no build.
        let changed =
            scratch.sh(&format!("{{ {line} --accept {header}; }} >&2 && git diff --name-only")).succeeds();
        assert_eq!(changed.stdout, "recordings/r1.cast\nrecordings/r2.cast\n");
    }
    scratch.sh("cd ../mine && tuirec replay r1 r2 && ! tuirec replay r7").succeeds();
    scratch
        .sh(&format!("cd ../mine && {hinted} --reject-all"))
        .says("r1 is left out: the recording here is not the one that was replayed");
}

#[test]
fn a_crash_in_ci_needs_force_in_a_clone_too() {
    let scratch = Scratch::new();
    scratch.sh("tuirec record a -- true && ! CI=1 tuirec replay -- sh -c 'kill -SEGV $$'").succeeds();
    let before = scratch.read("recordings/a.cast");
    scratch.tuirec(&["review", "--from", "latest", "--accept-all"]).exits(1).says("the program crashed");
    assert_eq!(scratch.read("recordings/a.cast"), before);
}
