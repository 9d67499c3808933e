//! What several runs come to, and that a replay and a `diff` of its run agree.

use crate::support::{Ran, Scratch, differences};

/// Records `good`, and then puts `new` in its place. In that, `$run` counts the runs from 1.
fn replayed(good: &str, steps: &str, new: &str) -> (Scratch, Ran) {
    let scratch = Scratch::new();
    scratch.write("fx/.home/.apprc", "colour on\n");
    scratch.script("app", good);
    scratch.tuirec(&["record", "r", "--fixture", "fx", "--exec", steps, "--", "./app"]).succeeds();
    let counter = scratch.home.join("runs");
    std::fs::write(&counter, "").unwrap();
    scratch.write("tuirec.toml", "writable = ['~/runs']");
    scratch.script("app", &format!("echo >> {0}; run=$(wc -l < {0})\n{new}", counter.display()));
    let ran = scratch.replay_changed(&["--json"]);
    (scratch, ran)
}

const ASKS: &str = "echo the total is $total; read line; echo done";

#[test]
fn a_mismatch_is_excused_only_if_seven_more_runs_lack_it() {
    let wrong_in = |runs: &str| {
        let new = format!("case $run in {runs}) total=8;; *) total=7;; esac; {ASKS}");
        replayed(&format!("total=7; {ASKS}"), "line a; wait-exit", &new)
    };
    let once = &wrong_in("1").1.succeeds().json()["results"][0];
    assert_eq!((&once["retried"], &once["runs"]), (&true.into(), &8.into()));

    let (scratch, twice) = wrong_in("1|8|9|11");
    let runs = &twice.exits(1).json()["results"][0]["differences"][0]["runs"];
    assert_eq!(runs, &serde_json::json!({ "showed": 2, "of": 8 }));
    scratch.replay_changed(&[]).exits(1).prints("(in 2 of 3 runs)");
}

#[test]
fn a_crash_in_a_later_run_counts() {
    let saves = "echo ready; read line; echo $value > out";
    let new = format!("value=$((run == 1)); {saves}; [ $run != 2 ] || kill -SEGV $$");
    let (_, ran) = replayed(&format!("value=0; {saves}"), "line a; wait-exit any", &new);
    assert!(ran.exits(1).findings().contains("exit status 0 -> killed by SIGSEGV"));
}

#[test]
fn one_stall_neither_hides_the_changes_nor_is_reported() {
    let app = |last: &str| format!("stty -icanon; echo ready; head -c1; echo ' {last}'; head -c1");
    let new =
        format!("[ $run = 2 ] && stty -icanon && echo ready && while :; do sleep 9; done\n{}", app("new"));
    let (_, ran) = replayed(&app("old"), "wait-for ready; key a; key b; wait-exit", &new);
    assert_eq!(differences(&ran.exits(1)), ["2 text"]);
}

#[test]
fn nothing_about_a_file_is_learnt_from_the_new_build() {
    let random = "$(od -An -N4 -tu4 /dev/urandom)";
    let cases = [
        ("echo balance 1500 > out".to_owned(), format!("echo balance {random} > out")),
        ("seq 99 | gzip -n > out".into(), "head -c $(seq 99 | gzip -n | wc -c) /dev/urandom > out".into()),
        ("seq 20 > out".into(), "seq 20 | sort -R > out".into()),
    ];
    for (good, broken) in cases {
        let [good, broken] = [good, broken].map(|saving| format!("echo ready; read line; {saving}"));
        let ran = replayed(&good, "line a; wait-exit", &broken).1.exits(1).prints("tuirec stabilize r");
        assert_eq!(differences(&ran), ["3 file"]);
    }
}

#[test]
fn settings_in_the_fixtures_home_are_compared_and_caches_and_histories_are_not() {
    let app = |setting: &str| {
        let remembering = "mkdir ~/.cache; echo $$ > ~/.cache/app; echo $$ > ~/.app_history";
        format!("echo ready; read line; echo {setting} > ~/.apprc; {remembering}")
    };
    replayed(&app("colour off"), "line a; wait-exit", &app("colour off")).1.succeeds();
    let (scratch, ran) = replayed(&app("colour off"), "line a; wait-exit", &app("garbage"));
    assert!(ran.exits(1).findings().starts_with("3 file: the file .home/.apprc differs"));

    // An earlier release did not watch HOME.
    let cast = scratch.read("recordings/r.cast").replace(r#","compares_home":true"#, "");
    let lines = cast.split_inclusive('\n');
    scratch.write("recordings/r.cast", String::from_iter(lines.filter(|line| !line.contains(".apprc"))));
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn a_diff_of_the_run_finds_what_the_replay_found() {
    let app = |after_a: &str| format!("stty -icanon -echo; echo ready; head -c1; {after_a}\nhead -c1");
    let frame = r"printf '\033[?2026h done";
    let cases = [
        (format!("{frame}'"), "2 mode"),
        (
            format!(
                r"{frame}\033[?2026l'; sleep .2; printf '\0337\nUpgrade!'; sleep .3; printf '\033[2K\0338'"
            ),
            "2 text",
        ),
        (format!(r"{frame}\033[?2026l'; while :; do sleep 9; done"), "3 timeout"),
        (format!(r"{frame}\033[?2026l'; exit 3"), "2 exit"),
    ];
    for (broken, first) in cases {
        let good = app(&format!(r"{frame}\033[?2026l'"));
        let (scratch, ran) =
            replayed(&good, "wait-for ready; key a; wait 2s; key b; wait-exit", &app(&broken));
        let ran = ran.exits(1);
        assert_eq!(differences(&ran)[0], first, "{ran}");
        assert_eq!(
            scratch.sh("tuirec diff r .tuirec/pending/*.cast --json").exits(1).findings(),
            ran.findings()
        );
    }
}

#[test]
fn lag_and_a_busy_loop_are_differences_also_for_a_recording_that_holds_no_cost() {
    let app = |start: &str, at_key: &str| {
        format!(
            "stty -icanon -echo; {start}\necho ready; while key=$(head -c1); [ $key != q ]; do {at_key}; echo $key; done"
        )
    };
    let subjects = |new: &str| -> Vec<_> {
        let result = replayed(&app(":", ":"), "wait-for ready; key a b c; wait-for c", new).1.json();
        result["results"][0]["differences"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["subject"].clone())
            .collect()
    };
    assert_eq!(subjects(&app(":", "sleep 0.15")), ["cost: waiting"]);
    assert_eq!(subjects(&app("while :; do :; done &", ":")), ["cost: idle"]);
    assert_eq!(subjects(&app(":", "n=0; while [ $n -lt 100000 ]; do n=$((n + 1)); done")), [""; 0]);
}

#[test]
fn a_program_that_stops_reading_at_the_last_key_differs_and_one_that_polls_does_not() {
    let app = |mode: &str, at_x: &str| {
        format!(
            "stty -icanon -echo {mode}; echo ready; while :; do case $(dd bs=64 count=1 2>&-) in x) {at_x};; esac; done"
        )
    };
    let replay = |new: &str| replayed(&app("", ":"), "wait-for ready; key x; wait-idle", new).1;
    for (fault, finding) in [
        ("exec sleep 1000", "2 timeout"),
        ("while :; do sleep 0.1; done", "2 timeout"),
        ("kill -STOP $$", "2 timeout"),
        ("while :; do :; done", "2 cost"),
    ] {
        assert_eq!(differences(&replay(&app("", fault)).exits(1)), [finding], "{fault}");
    }
    replay(&app("", "sleep 0.5")).succeeds();
    replay("stty -icanon -echo min 0; echo ready; while sleep 0.05; do dd bs=64 count=1 >&- 2>&-; done")
        .succeeds();
}
