//! `explore` and `shrink`, on shell scripts and on tests/programs/shelf.rs. Only the ignored tests need a kernel that can confine.

use serde_json::{Value, json};

use crate::support::{Scratch, differences, example};

/// An exploration uses all its time, so the tests start with little. Their faults are a key or two away:
/// how well deep ones are found is for the benchmark.
const SECONDS: [u32; 8] = [1, 2, 4, 8, 15, 30, 60, 120];

fn with_fixture() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("fixture/notes", "a note\n");
    scratch
}

fn record_shelf(scratch: &Scratch, name: &str, faults: &str, steps: &str) {
    let (faults, shelf) = (format!("SHELF_FAULTS={faults}"), example("shelf"));
    let flags = ["--fixture", "fixture", "--env", &faults, "--exec", steps, "--", &shelf];
    scratch.tuirec(&[&["record", name], &flags[..]].concat()).succeeds();
}

fn shelf_with(faults: &str) -> Scratch {
    let scratch = with_fixture();
    record_shelf(&scratch, "base", faults, "key j Enter Escape s t w; wait-idle");
    scratch
}

/// Records `./app`, a script that has these cases for the keys.
fn record_keys(scratch: &Scratch, name: &str, keys: &str, steps: &str) {
    write_keys(scratch, "app", keys);
    scratch.tuirec(&["record", name, "--fixture", "fixture", "--exec", steps, "--", "./app"]).succeeds();
}

fn write_keys(scratch: &Scratch, file: &str, keys: &str) {
    let key = "$(dd bs=64 count=1 2> /dev/null)";
    let start = "stty -icanon -echo -isig; echo x go \"$BANNER\"";
    scratch.script(file, &format!("{start}; while :; do case {key} in {keys} esac; done"));
}

/// Explores for ever longer until the result is `enough`, so that a slow machine finds what a fast one does.
#[track_caller]
fn explore_until(scratch: &Scratch, flags: &str, enough: impl Fn(&Value) -> bool) -> Value {
    let explore =
        |time| scratch.sh(&format!("tuirec explore --json --seed 1 -j 2 --time {time}s {flags}")).json();
    SECONDS.into_iter().map(explore).find(enough).expect("it is found in two minutes")
}

#[track_caller]
fn first_finding(scratch: &Scratch, flags: &str) -> Value {
    explore_until(scratch, flags, |result| result["findings"] != json!([]))["findings"][0].take()
}

/// The steps of a finding, without comments.
fn steps(finding: &Value) -> String {
    let lines =
        finding["script"].as_str().unwrap().lines().map(|line| line.split('#').next().unwrap().trim());
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("; ")
}

#[test]
fn a_finding_is_short_fails_on_the_new_build_and_passes_on_the_old_whatever_the_banner() {
    let scratch = with_fixture();
    scratch.write("tuirec.toml", "env = { BANNER = '1.0', FIRST = 'Emma' }");
    let keys = r#"x) [ "$menu" ] || echo 'y year'; menu=open ;; y) [ "$menu" ] && echo "$FIRST" ;;"#;
    record_keys(&scratch, "r", keys, "key x; expect year");
    let new = "--unconfined --env BANNER=2.0 --env FIRST=Middlemarch --html page.html";
    let result = explore_until(&scratch, new, |result| result["findings"] != json!([]));
    assert_eq!(result["known"][0]["summary"], "`1.0` -> `2.0`");
    let [finding] = &result["findings"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_eq!((steps(finding).as_str(), &finding["partly_shrunk"]), ("key x; key y", &json!(false)));
    let page = scratch.read("page.html");
    assert!(page.contains("Middlemarch"));
    let keeping = page.split("project's root: `").nth(1).unwrap().split('`').next().unwrap();
    scratch.sh(&format!("{keeping} && mv recordings/text-*.cast kept.cast")).succeeds();
    assert_eq!(scratch.read("kept.cast"), scratch.read(finding["recording"].as_str().unwrap()));

    let entry = scratch.entries().remove(0);
    assert_eq!([&entry["kind"], &entry["verdict"]], ["explore", "differs"]);
    scratch.tuirec(&["audit", "verify"]).succeeds();

    let recording = finding["recording"].as_str().unwrap();
    scratch.tuirec(&["replay", recording]).succeeds();
    let failed = scratch.tuirec(&["replay", recording, "--json", "--env", "FIRST=Middlemarch"]).exits(1);
    assert_eq!(differences(&failed), ["3 text"]);

    assert_eq!(first_finding(&scratch, new)["recording"], recording, "the seed repeats the run");
}

#[test]
fn a_build_that_has_only_the_known_change_passes_with_one_entry() {
    let scratch = shelf_with("");
    let result = explore_until(&scratch, "--unconfined --no-audit --env SHELF_FAULTS=version", |result| {
        result["actions"].as_u64() > Some(100)
    });
    assert_eq!((&result["verdict"], &result["findings"]), (&json!("same"), &json!([])));
    scratch.sh("tuirec explore --unconfined --time 100ms").succeeds().prints("0 findings after");
    assert_eq!(Vec::from_iter(scratch.entries().iter().map(|it| &it["kind"])), ["explore", "record"]);
}

#[test]
fn what_varies_in_the_old_build_is_no_finding_and_hides_no_fault() {
    let scratch = with_fixture();
    record_keys(&scratch, "r", "x) echo $$ ;; y) echo yes ;;", "key y; expect yes");
    write_keys(&scratch, "new", "x) echo $$ ;; y) echo yes ;; [a-w]) echo broken ;;");
    let result = explore_until(&scratch, "--unconfined --bin ./new", |result| {
        result["dismissed"]["varying"] != 0 && result["findings"] != json!([])
    });
    let [finding] = &result["findings"].as_array().unwrap()[..] else { panic!("{result}") };
    assert_eq!((&finding["summary"], &finding["steps"]), (&json!("`broken` is new"), &json!(1)));
}

#[test]
fn an_answer_at_a_prompt_a_suspension_and_no_colour_are_tried() {
    let program = |cases: &str, start: &str| {
        format!(
            "{start}; while :; do printf '[s]ync or [l]ist: '; read -r line; case $line in {cases} esac; done"
        )
    };
    let old = program("l) echo none ;; s) echo synced ;;", "trap '' INT TSTP");
    for (new, expected) in [
        (old.replace("synced", "failed"), "line s"),
        (format!("trap 'echo lost' CONT; {old}"), "key Ctrl+Z; signal CONT"),
        (format!("echo ${{NO_COLOR:+plain}} | tr -d '\\n'; {old}"), ""),
    ] {
        let scratch = with_fixture();
        scratch.script("app", &old);
        scratch.script("new", &new);
        scratch.sh("tuirec record r --fixture fixture --exec 'key l Enter; expect none' -- ./app").succeeds();
        let finding = first_finding(&scratch, "--unconfined --bin ./new");
        assert_eq!(steps(&finding), expected);
        let recording = finding["recording"].as_str().unwrap();
        assert_eq!(scratch.read(recording).contains("NO_COLOR"), expected.is_empty());
        scratch.tuirec(&["replay", recording]).succeeds();
        scratch.tuirec(&["replay", recording, "--bin", "./new"]).exits(1);
    }
}

#[test]
fn a_prompt_is_answered_with_a_word_of_the_screen() {
    let program = |answer: &str| {
        format!(
            "echo Persuasion; while printf '> '; read -r line; do [ \"$line\" = Persuasion ] && echo {answer}; done"
        )
    };
    let scratch = with_fixture();
    scratch.script("app", &program("1817"));
    scratch.script("new", &program("unknown"));
    scratch.sh("tuirec record r --fixture fixture --exec 'expect >' -- ./app").succeeds();
    assert_eq!(steps(&first_finding(&scratch, "--unconfined --bin ./new")), "line Persuasion");
}

#[test]
fn work_that_does_not_end_is_interrupted_and_a_hang_may_echo() {
    let program = |on_interrupt: &str| {
        format!(
            "trap '{on_interrupt}' INT; while :; do printf '> '; read -r line && stop= && until [ \"$stop\" ]; do sleep 1; done; done"
        )
    };
    let scratch = with_fixture();
    scratch.script("app", &program("[ \"${stop-idle}\" ] || stop=yes"));
    scratch.script("new", &program(":"));
    scratch.sh("tuirec record r --fixture fixture --exec 'expect >' -- ./app").succeeds();
    let finding = first_finding(&scratch, "--unconfined --timeout 2s --bin ./new");
    assert!(steps(&finding).ends_with("key Ctrl+C"), "{finding}");
    let recording = finding["recording"].as_str().unwrap();
    scratch.tuirec(&["replay", recording]).succeeds();
    scratch.tuirec(&["replay", recording, "--timeout", "2s", "--bin", "./new"]).exits(1);
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "only a virtual clock tells that a program slept")]
fn text_that_only_the_new_build_shows_for_a_moment_is_found() {
    let keys = |sign: &str| {
        format!(r"x) printf '\r{sign}'; sleep 0.1; printf '\r\033[K%s' $((n += 1)) ;; y) echo yes ;;")
    };
    let scratch = with_fixture();
    record_keys(&scratch, "r", &keys(""), "key y; expect yes");
    write_keys(&scratch, "new", &keys("@"));
    let finding = first_finding(&scratch, "--unconfined --bin ./new");
    assert!(finding["summary"].as_str().unwrap().contains("shows for a moment"), "{finding}");
}

#[test]
fn files_clicks_and_hangs_are_compared_too() {
    for (keys, fault, kind) in [
        ("x) echo a > saved ;;", "x) echo b > saved ;;", "file"),
        ("*'[<0;'*M) echo a ;;", "*'[<0;'*M) echo b ;;", "text"),
        ("x) echo a ;;", "x) exec sleep 1000 ;;", "timeout"),
    ] {
        let scratch = with_fixture();
        scratch.write("tuirec.toml", r#"env = { BANNER = "\u001b[?1000h\u001b[?1006h" }"#);
        record_keys(&scratch, "r", keys, "expect go");
        write_keys(&scratch, "new", fault);
        let finding = first_finding(&scratch, "--unconfined --bin ./new");
        assert_eq!((&finding["kind"], &finding["steps"]), (&json!(kind), &json!(1)), "{finding}");
    }
}

#[test]
fn one_build_is_searched_for_crashes_tracebacks_hangs_and_a_broken_terminal() {
    for (action, summary) in [
        ("kill -SEGV $$", "crashed"),
        ("echo 'Traceback (most recent call last):'", "Traceback"),
        ("exec sleep 1000", "does not answer"),
        (r"stty sane; printf '\033[?1000h'; exit", "mouse"),
    ] {
        let scratch = with_fixture();
        record_keys(&scratch, "r", &format!("x) {action} ;; y) echo yes ;;"), "key y; expect yes");
        let finding = first_finding(&scratch, "--unconfined");
        assert!(finding["summary"].as_str().unwrap().contains(summary), "{finding}");
        assert_eq!(finding["steps"], 1, "{finding}");
    }
}

#[test]
fn without_a_fixture_nothing_runs() {
    let scratch = Scratch::new();
    scratch.script("app", "touch ran");
    scratch.record("bare", "wait-exit 0", &["./app"]);
    scratch.sh("rm ran; tuirec explore --unconfined --writable .").exits(2).says("bare has no fixture");
    scratch
        .sh("tuirec shrink bare --unconfined --writable . --bin ./app -o short")
        .exits(2)
        .says("bare has no fixture");
    assert!(!scratch.path("ran").exists());
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn a_key_that_removes_a_file_outside_the_copy_is_refused() {
    let scratch = with_fixture();
    scratch.write("precious", "mine");
    let removal = format!("rm '{}' 2> /dev/null", scratch.path("precious").display());
    record_keys(&scratch, "r", "y) echo yes ;;", "key y; expect yes");
    write_keys(&scratch, "new", &format!("x) {removal} || echo refused ;; y) echo yes ;;"));
    let finding = first_finding(&scratch, "--bin ./new");
    assert_eq!((steps(&finding).as_str(), &finding["summary"]), ("key x", &json!("`refused` is new")));
    let recording = finding["recording"].as_str().unwrap();
    scratch.tuirec(&["shrink", recording, "--bin", "./new", "-o", "kept"]).succeeds();
    assert_eq!(scratch.read("precious"), "mine");
}

#[test]
fn a_secret_is_typed_only_at_its_prompt_and_is_in_no_finding() {
    const SECRET: &str = "hunter2-and-more";
    let scratch = with_fixture();
    let login = "stty -echo; printf 'Password: '; read password; stty -icanon -isig; echo 'x go'";
    let keys = |x: &str| {
        format!("{login}; while :; do [ $(dd bs=64 count=1 2> /dev/null) = x ] && {x}; done 2> /dev/null")
    };
    scratch.script("app", &keys("echo fine"));
    scratch.script("new", &keys(r#"echo "oops $password""#));
    let with_secret = |line: &str| scratch.sh(&format!("PASS={SECRET} tuirec {line}"));
    with_secret(
        "record r --fixture fixture --exec 'expect Password; secret PASS; key Enter; expect go' -- ./app",
    )
    .succeeds();
    let explore =
        |time| with_secret(&format!("explore --unconfined --bin ./new --html page.html --time {time}s"));
    let ran = SECONDS.into_iter().map(explore).find(|ran| ran.stdout.contains("FOUND")).unwrap();
    assert!(!ran.stdout.contains(SECRET) && !ran.stderr.contains(SECRET));
    scratch.holds_nowhere(SECRET);
}

#[test]
fn forty_steps_are_shrunk_to_the_three_that_the_fault_needs() {
    let (scratch, idle) = (with_fixture(), "Enter q ".repeat(9));
    record_shelf(&scratch, "long", "", &format!("key s t j {idle} d y {idle}"));
    let shrink = "tuirec shrink long --unconfined -o short --env SHELF_FAULTS=version,deletes-first";
    let ran = scratch.sh(&format!("{shrink} --json")).succeeds().says("steps to 3,");
    assert_eq!(steps(&ran.json()), "key j; key d; key y");
    assert_eq!(scratch.entries()[0]["kind"], "shrink");
    scratch.tuirec(&["replay", "short"]).succeeds();
    scratch.tuirec(&["replay", "short", "--env", "SHELF_FAULTS=deletes-first"]).exits(1);

    let kept = scratch.read("recordings/short.cast");
    scratch.sh(shrink).exits(2).says("--overwrite");
    assert_eq!(scratch.read("recordings/short.cast"), kept);
}

#[test]
fn shrinking_keeps_the_chosen_change_and_says_when_there_is_none() {
    let scratch = with_fixture();
    record_shelf(&scratch, "r", "", "key Space j ? n n; wait-idle");
    let new = "--env SHELF_FAULTS=mark-colour,help-last-page";
    let changes = scratch.sh(&format!("tuirec replay r --json {new}")).exits(1).json()["changes"].take();
    let word = changes.as_array().unwrap().iter().find(|change| change["kind"] == "text").unwrap();
    let shrink =
        |flags: &str| scratch.sh(&format!("tuirec shrink r --unconfined --overwrite -o short {flags}"));
    assert_eq!(steps(&shrink(&format!("--json {new}")).succeeds().json()), "key Space");
    let id = word["id"].as_str().unwrap();
    assert_eq!(shrink(&format!("--json {new} --change {id}")).succeeds().json()["steps"], 3);
    shrink(&format!("{new} --change 0000")).exits(2).says(id);
    shrink("--env SHELF_FAULTS=sort-year").exits(2).says("shows no change");
    shrink("").exits(2).says("needs a new build");
}

#[test]
fn an_exploration_that_made_no_action_is_no_pass() {
    let ran =
        shelf_with("").sh("tuirec explore --unconfined --json --time 0").exits(2).says("no action was made");
    assert_eq!((&ran.json()["verdict"], &ran.json()["actions"]), (&json!("error"), &json!(0)));
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "the recorded build runs unasked only where it can be isolated")]
fn flicker_and_work_at_a_key_that_nobody_recorded_are_found() {
    let scratch = with_fixture();
    let keys = |before: &str| format!(r#"x) printf '{before}\033[Hx go %s' $((n += 1)) ;; y) echo yes ;;"#);
    record_keys(&scratch, "r", &keys(""), "key y; expect yes");
    write_keys(&scratch, "new", &keys(r"\033[3J"));
    let finding = first_finding(&scratch, "--unconfined --bin ./new");
    assert_eq!((&finding["kind"], steps(&finding).as_str()), (&json!("drawing"), "key x"));

    let (scratch, costly) = (with_fixture(), example("costly"));
    scratch.write("fixture/cost", "");
    let flags = ["--fixture=fixture", "--env=COST=", "--exec", "wait-for ready", "--", &costly];
    scratch.tuirec(&[&["record", "r"], &flags[..]].concat()).succeeds();
    let finding = first_finding(&scratch, "--unconfined --env COST=key_ms=60");
    assert_eq!(finding["kind"], "cost");
    let recording = finding["recording"].as_str().unwrap();
    scratch.tuirec(&["replay", recording]).succeeds();
    scratch.tuirec(&["replay", recording, "--env", "COST=key_ms=60"]).exits(1);
}
